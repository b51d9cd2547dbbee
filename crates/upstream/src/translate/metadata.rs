//! The attributes that become attachments, and the flags of a module.

use wavelift_base::Result;
use wavelift_llvm::{FlagValue, Marks, Memories, Metadata, MetadataId, ModuleFlag, Unroll};
use wavelift_mlir::{Attr, AttrKind, key};

use super::names::is_defined;
use super::{Purpose, Translator};

const MARKS: [(&str, Marks); 5] = [
    ("invariant", Marks::INVARIANT_LOAD),
    ("nontemporal", Marks::NONTEMPORAL),
    ("rocdl.ignore_denormal_mode", Marks::IGNORE_DENORMAL_MODE),
    ("rocdl.no_fine_grained_memory", Marks::NO_FINE_GRAINED_MEMORY),
    ("rocdl.no_remote_memory", Marks::NO_REMOTE_MEMORY),
];

/// How two modules' flags are merged, in the order of LLVM's numbers from 1.
const BEHAVIOURS: [&str; 8] =
    ["error", "warning", "require", "override", "append", "append_unique", "max", "min"];

/// Taking all domains for one sets fewer accesses apart, and never more. A long list says nothing.
fn scopes(list: &[wavelift_mlir::Attr]) -> Vec<wavelift_llvm::AliasScope> {
    let list = if list.len() <= wavelift_llvm::AliasScope::MOST { list } else { &[] };
    list.iter().map(|scope| wavelift_llvm::AliasScope { id: scope.number(), domain: 0 }).collect()
}

impl Translator<'_> {
    fn add_metadata(&mut self, metadata: Metadata) -> MetadataId {
        let is_empty = metadata == Metadata::default();
        if is_empty { MetadataId::NONE } else { self.module.metadata.push(metadata) }
    }

    /// The attachments of the current operation. Those that are left out only allow more.
    pub(super) fn metadata(&mut self) -> MetadataId {
        let (ir, mut metadata) = (self.ir, Metadata::default());
        for entry in ir.attrs(self.op) {
            match (ir.text(entry.name), ir.attr_kind(entry.value)) {
                ("llvm.mmra", _) => metadata.synchronised = self.memories(entry.value),
                ("alias_scopes", AttrKind::Array(list)) => metadata.scopes = scopes(list),
                ("noalias_scopes", AttrKind::Array(list)) => {
                    metadata.excluded_scopes = scopes(list)
                }
                ("loop_annotation", _) => metadata.unroll = self.unroll(entry.value),
                ("rocdl.last_use", _) => metadata.verbatim.push("!amdgpu.last.use !{}".into()),
                ("branch_weights", &AttrKind::DenseArray(weights, _)) => {
                    let weights: String =
                        ir.ints(weights).iter().map(|it| format!(", i32 {it}")).collect();
                    let text = format!("!prof !{{!\"branch_weights\"{weights}}}");
                    metadata.verbatim.extend((!weights.is_empty()).then(|| text.into()));
                }
                (name, AttrKind::Unit) => {
                    metadata.marks.extend(MARKS.iter().filter(|it| it.0 == name).map(|it| it.1));
                }
                _ => {}
            }
        }
        self.add_metadata(metadata)
    }

    /// The memories that one tag or a list of them narrows a fence to.
    fn memories(&self, tags: Attr) -> Memories {
        let memory = |&tag: &Attr| {
            let mut strings =
                self.ir.dialect_body(tag, "llvm.mmra_tag")?.split('"').skip(1).step_by(2);
            match (strings.next()?, strings.next()?) {
                ("amdgpu-synchronize-as", "local") => Some(Memories::LOCAL),
                ("amdgpu-synchronize-as", "global") => Some(Memories::GLOBAL),
                _ => None,
            }
        };
        self.ir.as_array(tags).unwrap_or(&[tags]).iter().filter_map(memory).collect()
    }

    fn unroll(&self, annotation: Attr) -> Option<Unroll> {
        let options = self.ir.parameter(annotation, "unroll")?;
        let option = |name| wavelift_mlir::parameter(options, name);
        match (option("disable"), option("full"), option("count")) {
            (Some("true"), ..) => Some(Unroll::Disable),
            (_, Some("true"), _) => Some(Unroll::Full),
            (_, _, Some(count)) => count.parse().ok().map(Unroll::Count),
            (disable, ..) => disable.map(|_| Unroll::Enable),
        }
    }

    /// The size of a block that the current function requires.
    pub(super) fn function_metadata(&mut self) -> Result<MetadataId> {
        let known = (self.purpose == Purpose::Kernels).then_some("gpu.known_block_size");
        let mut names =
            ["rocdl.reqd_work_group_size", "reqd_work_group_size"].into_iter().chain(known);
        let found = names.find_map(|name| self.attr(name)).filter(|_| is_defined(self.ir, self.op));
        let Some(sizes) = found else { return Ok(MetadataId::NONE) };
        let sizes = match *self.ir.attr_kind(sizes) {
            AttrKind::DenseArray(sizes, _) => <[i64; 3]>::try_from(self.ir.ints(sizes)).ok(),
            _ => None,
        };
        let is_size = |size: &i64| (1..=i64::from(i32::MAX)).contains(size);
        let Some(sizes) = sizes.filter(|sizes| sizes.iter().all(is_size)) else {
            return self.refuse("requires a wrong size of a block", "give three positive sizes");
        };
        let work_group_size = Some(sizes.map(|size| size as u32));
        Ok(self.add_metadata(Metadata { work_group_size, ..Metadata::default() }))
    }

    /// Adds the entries of the current `llvm.module_flags` that the module lacks.
    pub(super) fn module_flags(&mut self) -> Result<()> {
        let ir = self.ir;
        let entries = ir.attr(self.op, key::FLAGS).and_then(|list| ir.as_array(list));
        let mut names: rustc_hash::FxHashSet<_> =
            self.module.flags.iter().map(|it| it.name.clone()).collect();
        for &entry in entries.unwrap_or_default() {
            let Some(flag) = ir.dialect_body(entry, "llvm.mlir.module_flag").and_then(module_flag)
            else {
                let cause =
                    format!("has `{}`, which wavelift cannot translate", ir.show_attr(entry));
                return self.refuse(&cause, self.way_round());
            };
            if names.insert(flag.name.clone()) {
                self.module.flags.push(flag);
            }
        }
        Ok(())
    }
}

/// From `error, "name", 5 : i32`, or likewise with a string.
fn module_flag(body: &str) -> Option<ModuleFlag> {
    let (behaviour, rest) = body.split_once(',')?;
    let (name, value) = rest.trim_ascii_start().strip_prefix('"')?.split_once('"')?;
    let value = value.trim_ascii_start().strip_prefix(',')?.trim_ascii();
    let value = match value.strip_prefix('"') {
        Some(text) => FlagValue::String(text.strip_suffix('"')?.into()),
        None => FlagValue::Int(value.split(':').next()?.trim_ascii().parse().ok()?),
    };
    let position = BEHAVIOURS.iter().position(|&word| word == behaviour.trim_ascii())?;
    Some(ModuleFlag { behaviour: position as u32 + 1, name: name.into(), value })
}
