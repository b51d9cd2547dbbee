//! Attachments and module flags. A node is written where it is used, unless it refers to itself.

use std::fmt::{self, Formatter};

use super::Printer;
use super::constants::write_float;
use super::text::{commas, quoted};
use crate::{EntityRef, FlagValue, FloatKind, IntRange, Marks, Memories, MetadataId, Unroll};

impl Printer<'_> {
    /// Each has `separator` before it.
    pub(super) fn write_attachments(
        &self,
        f: &mut Formatter,
        id: MetadataId,
        separator: &str,
    ) -> fmt::Result {
        let metadata = &self.module.metadata[id];
        for (mark, name) in Marks::NAMES.into_iter().filter(|it| metadata.marks.contains(it.0)) {
            let content = if mark == Marks::NONTEMPORAL { "i32 1" } else { "" };
            write!(f, "{separator}!{name} !{{{content}}}")?;
        }
        if !metadata.ranges.is_empty() {
            let bounds = metadata.ranges.iter().flat_map(|&IntRange { ty, start, end }| {
                [start, end].map(|bits| format!("{} {}", self.ty(ty), self.integer(ty, bits)))
            });
            write_list(f, separator, "range", bounds)?;
        }
        if let Some(ulps) = metadata.fpmath {
            let ulps = fmt::from_fn(|f| write_float(f, FloatKind::Float, ulps.to_bits().into()));
            write!(f, "{separator}!fpmath !{{float {ulps}}}")?;
        }
        if !metadata.excluded_spaces.is_empty() {
            let bounds = metadata.excluded_spaces.iter().flat_map(|it| [it.start, it.end]);
            write_list(f, separator, "noalias.addrspace", bounds.map(|it| format!("i32 {it}")))?;
        }
        let tag = |name| format!("!{{!\"amdgpu-synchronize-as\", !\"{name}\"}}");
        match metadata.synchronised {
            Memories::GLOBAL => write!(f, "{separator}!mmra {}", tag("global"))?,
            Memories::LOCAL => write!(f, "{separator}!mmra {}", tag("local"))?,
            both if both.is_all() => {
                write_list(f, separator, "mmra", ["global", "local"].map(tag))?
            }
            _ => {}
        }
        if metadata.unroll.is_some() {
            write!(f, "{separator}!llvm.loop !{}", self.loop_node(id))?;
        }
        if let Some(sizes) = metadata.work_group_size {
            write_list(f, separator, "reqd_work_group_size", sizes.map(|it| format!("i32 {it}")))?;
        }
        metadata.verbatim.iter().try_for_each(|text| write!(f, "{separator}{text}"))
    }

    /// The module's flags have the first numbers.
    fn loop_node(&self, id: MetadataId) -> usize {
        self.module.flags.len() + self.loops.partition_point(|other| other.index() < id.index())
    }

    pub(super) fn write_nodes(&self, f: &mut Formatter) -> fmt::Result {
        let flags = &self.module.flags;
        if !flags.is_empty() {
            f.write_str("\n!llvm.module.flags = !{")?;
            commas(f, (0..flags.len()).map(|number| format!("!{number}")))?;
            f.write_str("}\n\n")?;
        }
        for (number, flag) in flags.iter().enumerate() {
            write!(f, "!{number} = !{{i32 {}, !{}, ", flag.behaviour, quoted(&*flag.name))?;
            match &flag.value {
                FlagValue::Int(value) => writeln!(f, "i32 {value}}}")?,
                FlagValue::String(value) => writeln!(f, "!{}}}", quoted(&**value))?,
            }
        }
        for (id, metadata) in &self.module.metadata {
            let hint = match metadata.unroll {
                None => continue,
                Some(Unroll::Disable) => "disable\"".into(),
                Some(Unroll::Enable) => "enable\"".into(),
                Some(Unroll::Full) => "full\"".into(),
                Some(Unroll::Count(count)) => format!("count\", i32 {count}"),
            };
            let number = self.loop_node(id);
            writeln!(f, "!{number} = distinct !{{!{number}, !{{!\"llvm.loop.unroll.{hint}}}}}")?;
        }
        self.write_printf_formats(f)
    }

    /// Named metadata can only list numbered nodes.
    fn write_printf_formats(&self, f: &mut Formatter) -> fmt::Result {
        let formats = &self.module.printf_formats;
        if formats.is_empty() {
            return Ok(());
        }
        let first = self.module.flags.len() + self.loops.len();
        f.write_str("\n!llvm.printf.fmts = !{")?;
        commas(f, (first..first + formats.len()).map(|number| format!("!{number}")))?;
        f.write_str("}\n")?;
        let mut nodes = formats.iter().zip(first..);
        nodes.try_for_each(|(it, number)| writeln!(f, "!{number} = !{{!{}}}", quoted(&**it)))
    }
}

fn write_list(
    f: &mut Formatter,
    separator: &str,
    name: &str,
    operands: impl IntoIterator<Item = String>,
) -> fmt::Result {
    write!(f, "{separator}!{name} !{{")?;
    commas(f, operands)?;
    f.write_str("}")
}
