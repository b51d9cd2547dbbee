//! Prints a whole code object, so that assembling the text gives the same code, descriptors and
//! metadata again.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};

use wavelift_target::Chip;

use super::cursor::is_word_byte;
use super::{data, yaml};
use crate::object::{
    CODE_ALIGNMENT, CodeObject, DIRECTIVES, Descriptor, Function, LoadedData, LoadedKernel,
    Registers, pad,
};
use crate::{Immediate, Inst, Issue, Op, Operand, decode_all};

/// How many instructions before an addition the program counter is looked for.
const ORIGIN_REACH: usize = 16;

/// The assembly text of `object`. What is not a known instruction becomes `.long` and a comment.
pub fn disassemble(object: &CodeObject) -> String {
    let mut out = String::new();
    print_object(&mut out, object).expect("a string takes any text");
    out
}

pub(super) fn symbol(name: &str) -> impl Display {
    let plain = name.bytes().all(is_word_byte)
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    // `llvm-mc` knows two escapes in a label and none after `.amdhsa_kernel`, so they are used only
    // where they must be. Even a newline stands for itself.
    let needs_escapes = name.contains('"') || name.contains("\\\\") || name.ends_with('\\');
    let escaped = move || match needs_escapes {
        true => name.replace('\\', "\\\\").replace('"', "\\\""),
        false => name.into(),
    };
    fmt::from_fn(move |f| if plain { f.write_str(name) } else { write!(f, "\"{}\"", escaped()) })
}

fn print_object(out: &mut String, object: &CodeObject) -> fmt::Result {
    let kernels: HashMap<u64, _> =
        object.kernels.iter().map(|kernel| (kernel.entry_address, kernel)).collect();
    writeln!(out, "\t.amdgcn_target \"amdgcn-amd-amdhsa--{}\"", object.target)?;
    writeln!(out, "\t.amdhsa_code_object_version {}", object.version)?;
    let (bytes, pointers) =
        object.data.as_ref().map_or((0, 0), |it| (it.data.bytes.len(), it.data.pointers.len()));
    if object.data_bytes > (object.kernels.len() * Descriptor::SIZE + bytes) as u64
        || object.relocations.len() > pointers
    {
        writeln!(out, "; The code object also has data, which this text leaves out.")?;
    }
    writeln!(out, "\t.text")?;

    let mut chip = object.target.chip.clone();
    for (index, function) in object.functions.iter().enumerate() {
        let kernel = kernels.get(&function.address);
        chip.wave_size = kernel.map_or(chip.wave_size, |kernel| kernel.descriptor.wave_size());
        let name = symbol(function.name);
        let alignment = if kernel.is_some() { CODE_ALIGNMENT } else { 4 };
        writeln!(out, "\n\t.protected {name}\n\t.globl {name}\n\t.p2align {}", alignment.ilog2())?;
        writeln!(out, "\t.type {name},@function\n{name}:")?;
        print_code(out, function, index, object.data.as_ref(), &chip)?;
        writeln!(out, ".Lend{index}:\n\t.size {name}, .Lend{index}-{name}")?;

        let end = function.address + function.code.len() as u64;
        let after = object.bytes_at(end).unwrap_or_default();
        let next = object.functions.get(index + 1).map(|next| next.address);
        let gap = next.and_then(|next| after.get(..(next - end) as usize)).unwrap_or(after);
        // Aligning the next kernel brings its padding back.
        let mut padding = Vec::new();
        if next.is_some_and(|next| kernels.contains_key(&next)) {
            pad(&mut padding, end.wrapping_neg() as usize % CODE_ALIGNMENT, Op::SNop, &chip);
        }
        if gap != padding {
            print_data(out, gap)?;
        }
    }

    if !object.kernels.is_empty() {
        writeln!(out, "\n\t.section .rodata,\"a\",@progbits")?;
    }
    for kernel in &object.kernels {
        let function = object
            .functions
            .binary_search_by_key(&kernel.entry_address, |function| function.address);
        let name = function.map_or(kernel.name.as_str(), |index| object.functions[index].name);
        print_descriptor(out, name, kernel, object.target.chip)?;
    }
    if let Some(loaded) = &object.data {
        data::print(out, &loaded.data)?;
    }
    if let Some(metadata) = &object.metadata {
        writeln!(out, "\n\t.amdgpu_metadata")?;
        yaml::print(out, metadata)?;
        writeln!(out, "\t.end_amdgpu_metadata")?;
    }
    Ok(())
}

fn print_code(
    out: &mut String,
    function: &Function,
    index: usize,
    data: Option<&LoadedData>,
    chip: &Chip,
) -> fmt::Result {
    let code: Vec<_> = decode_all(chip, function.code).collect();
    // A branch that leads to no instruction of this function keeps its number.
    let target = |at: usize, inst: &Inst| {
        let is_branch = inst.op.info().immediate == Immediate::Branch && inst.op != Op::SCallB64;
        let target = (at + 4).checked_add_signed(4 * inst.imm as isize).filter(|_| is_branch)?;
        code.binary_search_by_key(&target, |&(at, _)| at).is_ok().then_some(target)
    };
    let mut labels: Vec<usize> = (code.iter())
        .filter_map(
            |(at, issue)| {
                if let Ok(Issue::Single(inst)) = issue { target(*at, inst) } else { None }
            },
        )
        .collect();
    labels.sort_unstable();
    labels.dedup();

    // How far into the data an addition to the program counter leads, counted as `@rel32` does.
    let into_data = |place: usize, inst: &Inst| {
        let (Op::SAddU32, Operand::Literal(distance), data) = (inst.op, inst.src[1], data?) else {
            return None;
        };
        let is_origin =
            |it: &&(usize, _)| matches!(it.1, Ok(Issue::Single(Inst { op: Op::SGetpcB64, .. })));
        let origin = code[place.saturating_sub(ORIGIN_REACH)..place].iter().rfind(is_origin)?.0 + 4;
        let to = function.address.wrapping_add(origin as u64 + u64::from(distance));
        let offset = to.checked_sub(data.address).filter(|&it| it <= data.data.size)?;
        Some(offset + (code[place].0 + 4 - origin) as u64)
    };
    for (place, (at, issue)) in code.iter().enumerate() {
        if let Ok(label) = labels.binary_search(at) {
            writeln!(out, ".L{index}_{label}:")?;
        }
        match issue {
            Ok(Issue::Single(inst)) if let Some(target) = target(*at, inst) => {
                let label = labels.partition_point(|&label| label < target);
                writeln!(out, "\t{} .L{index}_{label}", inst.op.mnemonic(chip.encoding))?;
            }
            Ok(Issue::Single(inst)) if let Some(addend) = into_data(place, inst) => {
                let text = inst.display(chip).to_string();
                let (start, _) = text.rsplit_once(' ').unwrap_or_default();
                writeln!(out, "\t{start} {}@rel32@lo+{addend}", data::START)?;
            }
            Ok(issue) => writeln!(out, "\t{}", issue.display(chip))?,
            Err(error) => {
                writeln!(out, "\t; {error}")?;
                let end = code.get(place + 1).map_or(function.code.len(), |&(next, _)| next);
                print_data(out, &function.code[*at..end])?;
            }
        }
    }
    Ok(())
}

pub(super) fn print_data(out: &mut String, bytes: &[u8]) -> fmt::Result {
    let (words, rest) = bytes.as_chunks::<4>();
    for run in words.chunk_by(|a, b| a == b) {
        match (run.len(), u32::from_le_bytes(run[0])) {
            (1, word) => writeln!(out, "\t.long {word:#010x}")?,
            (count, word) => writeln!(out, "\t.fill {count}, 4, {word:#010x}")?,
        }
    }
    rest.iter().try_for_each(|byte| writeln!(out, "\t.byte {byte:#04x}"))
}

fn print_descriptor(
    out: &mut String,
    name: &str,
    kernel: &LoadedKernel,
    chip: &Chip,
) -> fmt::Result {
    let descriptor = kernel.descriptor;
    writeln!(out, "\t.p2align {}\n\t.amdhsa_kernel {}", Descriptor::SIZE.ilog2(), symbol(name))?;
    for directive in DIRECTIVES.iter().filter(|directive| (directive.exists_on)(chip)) {
        writeln!(out, "\t\t.amdhsa_{} {}", directive.name, descriptor.get(directive.bits))?;
    }

    // The metadata has the exact counts, which the descriptor rounds up. They are shown if they
    // round to the same.
    let rounded = descriptor.registers(chip);
    let exact =
        Registers { vgprs: kernel.resources.vgprs, sgprs: kernel.resources.sgprs, ..rounded };
    let mut rebuilt = descriptor;
    rebuilt.set_registers(exact, chip);
    let registers = if rebuilt == descriptor { exact } else { rounded };
    let sgprs = registers.sgprs.saturating_sub(chip.reserved_sgprs()).min(chip.sgprs);
    writeln!(out, "\t\t.amdhsa_next_free_vgpr {}", registers.vgprs)?;
    writeln!(out, "\t\t.amdhsa_next_free_sgpr {sgprs}")?;
    if let Some(offset) = registers.accumulation_offset {
        writeln!(out, "\t\t.amdhsa_accum_offset {offset}")?;
    }
    writeln!(out, "\t.end_amdhsa_kernel")
}
