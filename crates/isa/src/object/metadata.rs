//! The note that tells a launcher each kernel's arguments and needs.

use std::fmt::Write;

use wavelift_target::{ArgumentType, Feature, TargetId};

use super::kernel::{Argument, ArgumentKind, Kernel, Resources, Signature};
use super::value::{Packer, Value};

/// The version of the metadata that belongs to code object versions 5 and 6.
const VERSION: [u8; 2] = [1, 2];

/// The `.type_name` that tells an [`ArgumentKind::WorkgroupOffset`] from other values. The type of
/// the memref that it is the offset of stands in its `.name`.
const WORKGROUP_OFFSET: &str = "workgroup_offset";

pub(super) const PRINTF_FORMATS: &str = "amdhsa.printf";

/// The metadata of `kernels`. Keys are in alphabetical order, as LLVM has them.
pub(super) fn pack(target: TargetId, kernels: &[&Kernel]) -> Vec<u8> {
    const USUAL_BYTES: usize = 768;
    let mut out = Packer::with_capacity(USUAL_BYTES * (kernels.len() + 1));
    let formats = kernels.iter().find_map(|kernel| kernel.signature.printf_formats.as_deref());
    out.map(3 + usize::from(formats.is_some())).text("amdhsa.kernels").list(kernels.len());
    for kernel in kernels {
        pack_kernel(&mut out, kernel, target);
    }
    if let Some(formats) = formats {
        out.text(PRINTF_FORMATS).list(formats.len());
        formats.iter().for_each(|format| _ = out.text(format));
    }
    out.text("amdhsa.target").text(&format!("amdgcn-amd-amdhsa--{target}"));
    out.text("amdhsa.version").list(2).int(VERSION[0]).int(VERSION[1]);
    out.finish()
}

fn pack_kernel(out: &mut Packer, kernel: &Kernel, TargetId { chip, .. }: TargetId) {
    let Kernel { name, resources, signature, .. } = kernel;
    let registers = kernel.registers(chip);
    let (agprs, wgp) = (chip.has(Feature::Agprs), chip.has(Feature::WorkgroupProcessor));
    let optional = [agprs, wgp, signature.required_block.is_some()];
    out.map(15 + optional.into_iter().filter(|&present| present).count());
    if agprs {
        out.text(".agpr_count").int(resources.agprs);
    }
    out.text(".args").list(signature.arguments.len());
    let explicit = signature.arguments.iter().filter(|it| !it.kind.is_hidden()).count();
    let mut types = by_place(&signature.argument_types, explicit);
    let mut spelling = String::with_capacity(64);
    for &Argument { offset, size, kind } in &signature.arguments {
        let source_type = types.next().flatten().map(|ty| {
            spelling.clear();
            write!(spelling, "{ty}").expect("a string takes any text");
            spelling.as_str()
        });
        let named = usize::from(source_type.is_some());
        match kind {
            ArgumentKind::GlobalBuffer => out.map(4 + named).text(".address_space").text("global"),
            ArgumentKind::WorkgroupPointer => {
                out.map(5 + named).text(".address_space").text("local")
            }
            ArgumentKind::WorkgroupOffset => out.map(4 + named),
            _ => out.map(3 + named),
        };
        let (name, type_name) = match kind {
            ArgumentKind::WorkgroupOffset => (source_type, Some(WORKGROUP_OFFSET)),
            _ => (None, source_type),
        };
        if let Some(name) = name {
            out.text(".name").text(name);
        }
        out.text(".offset").int(offset);
        if kind == ArgumentKind::WorkgroupPointer {
            out.text(".pointee_align").int(16u32);
        }
        out.text(".size").int(size);
        if let Some(type_name) = type_name {
            out.text(".type_name").text(type_name);
        }
        out.text(".value_kind").text(kind.name());
    }
    let widest = signature.arguments.iter().map(|argument| argument.size.next_power_of_two()).max();
    out.text(".group_segment_fixed_size").int(resources.lds_bytes);
    out.text(".kernarg_segment_align").int(widest.unwrap_or(0).max(8));
    out.text(".kernarg_segment_size").int(signature.kernarg_bytes);
    out.text(".max_flat_workgroup_size").int(signature.max_block_threads);
    out.text(".name").text(name);
    out.text(".private_segment_fixed_size").int(resources.scratch_bytes);
    if let Some([x, y, z]) = signature.required_block {
        out.text(".reqd_workgroup_size").list(3).int(x).int(y).int(z);
    }
    out.text(".sgpr_count").int(registers.sgprs);
    out.text(".sgpr_spill_count").int(resources.sgpr_spills);
    out.text(".symbol").text(&format!("{name}.kd"));
    out.text(".uniform_work_group_size").int(1);
    out.text(".uses_dynamic_stack").bool(false);
    out.text(".vgpr_count").int(registers.vgprs);
    out.text(".vgpr_spill_count").int(resources.vgpr_spills);
    out.text(".wavefront_size").int(chip.wave_size.lanes());
    if wgp {
        out.text(".workgroup_processor_mode").int(u8::from(!kernel.entry.cu_mode));
    }
}

/// For each of a kernel's so many places, the type of the argument that starts there.
fn by_place(types: &[ArgumentType], places: usize) -> impl Iterator<Item = Option<&ArgumentType>> {
    types.iter().flat_map(move |ty| {
        let own = if places == types.len() { 1 } else { ty.expanded_places() };
        (0..own).map(move |place| (place == 0).then_some(ty))
    })
}

/// The types that `entries` name, if they name one for every argument that the caller gives.
fn argument_types(entries: &[Value], arguments: &[Argument]) -> Vec<ArgumentType> {
    let explicit = entries.iter().zip(arguments).filter(|(_, it)| !it.kind.is_hidden());
    let named: Vec<Option<ArgumentType>> = explicit
        .map(|(entry, it)| {
            let key = if it.kind == ArgumentKind::WorkgroupOffset { ".name" } else { ".type_name" };
            Entry(entry).text(key).ok().map(ArgumentType::from_name)
        })
        .collect();
    let types: Vec<ArgumentType> = named.iter().flatten().cloned().collect();
    let is_whole = by_place(&types, named.len()).eq(named.iter().map(Option::as_ref));
    if is_whole { types } else { Vec::new() }
}

/// One kernel's entry. An error is the key that is missing or wrong.
pub(super) struct Entry<'a>(pub(super) &'a Value);

impl<'a> Entry<'a> {
    fn number(&self, key: &'static str) -> Result<u32, &'static str> {
        self.0.get(key).and_then(Value::as_u32).ok_or(key)
    }

    pub(super) fn text(&self, key: &'static str) -> Result<&'a str, &'static str> {
        self.0.get(key).and_then(Value::as_text).ok_or(key)
    }

    fn list(&self, key: &'static str) -> Result<&'a [Value], &'static str> {
        self.0.get(key).map_or(Some(&[][..]), Value::as_list).ok_or(key)
    }

    pub(super) fn signature(&self) -> Result<Signature, &'static str> {
        let argument = |value| {
            let entry = Entry(value);
            let kind = match entry.text(".type_name") {
                Ok(WORKGROUP_OFFSET) => ArgumentKind::WorkgroupOffset,
                _ => ArgumentKind::from_name(entry.text(".value_kind")?),
            };
            Ok(Argument { offset: entry.number(".offset")?, size: entry.number(".size")?, kind })
        };
        const BLOCK: &str = ".reqd_workgroup_size";
        let block: Option<Vec<u32>> = self.list(BLOCK)?.iter().map(Value::as_u32).collect();
        let entries = self.list(".args")?;
        let arguments: Vec<Argument> = entries.iter().map(argument).collect::<Result<_, _>>()?;
        Ok(Signature {
            argument_types: argument_types(entries, &arguments),
            arguments,
            kernarg_bytes: self.number(".kernarg_segment_size")?,
            required_block: match block.as_deref() {
                Some([] | [0, 0, 0]) => None,
                Some(&[x, y, z]) => Some([x, y, z]),
                _ => return Err(BLOCK),
            },
            max_block_threads: self.number(".max_flat_workgroup_size")?,
            printf_formats: None,
        })
    }

    pub(super) fn resources(&self) -> Result<Resources, &'static str> {
        Ok(Resources {
            vgprs: self.number(".vgpr_count")?,
            agprs: self.number(".agpr_count").unwrap_or(0),
            sgprs: self.number(".sgpr_count")?,
            lds_bytes: self.number(".group_segment_fixed_size")?,
            scratch_bytes: self.number(".private_segment_fixed_size")?,
            sgpr_spills: self.number(".sgpr_spill_count").unwrap_or(0),
            vgpr_spills: self.number(".vgpr_spill_count").unwrap_or(0),
        })
    }

    pub(super) fn uses_dynamic_stack(&self) -> bool {
        self.0.get(".uses_dynamic_stack") == Some(&Value::Bool(true))
    }
}
