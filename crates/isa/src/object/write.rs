//! Puts compiled kernels into one code object.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use wavelift_target::{Chip, Data, Encoding, Feature, TargetId};

use super::descriptor::Descriptor;
use super::elf::{Image, Reference, Symbol};
use super::kernel::Kernel;
use super::{CODE_ALIGNMENT, metadata};
use crate::{Inst, Op};

/// The code object version that wavelift writes: the oldest that can name `chip`.
pub fn version(chip: &wavelift_target::Chip) -> u8 {
    if chip.is_generic() { 6 } else { 5 }
}

/// Why a kernel cannot go into a code object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriteError {
    /// Which of the kernels it is.
    pub index: usize,
    /// What is wrong with it.
    pub why: &'static str,
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.why)
    }
}

impl std::error::Error for WriteError {}

/// The loadable code object that holds `kernels`, in this order.
pub fn write<'a>(
    target: TargetId,
    kernels: impl IntoIterator<Item = &'a Kernel>,
) -> Result<Vec<u8>, WriteError> {
    let chip = target.chip;
    let kernels: Vec<&Kernel> = kernels.into_iter().collect();
    let names: HashSet<&str> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    let mut seen = HashSet::with_capacity(kernels.len());
    let padded_size = |kernel: &&Kernel| kernel.code.len().next_multiple_of(CODE_ALIGNMENT);
    let (filler, line, lines) = end_padding(chip);
    let mut text =
        Vec::with_capacity(kernels.iter().map(padded_size).sum::<usize>() + line * lines);
    let mut symbols = Vec::with_capacity(kernels.len());
    let (mut data, mut starts, mut references) = (Data::default(), Vec::new(), Vec::new());
    for (index, kernel) in kernels.iter().enumerate() {
        let name = kernel.name.as_str();
        if !seen.insert(name) || name.strip_suffix(".kd").is_some_and(|stem| names.contains(stem)) {
            return Err(WriteError { index, why: "another kernel has a symbol of this name" });
        }
        check(kernel, chip).map_err(|why| WriteError { index, why })?;
        let offset = text.len().next_multiple_of(CODE_ALIGNMENT);
        pad(&mut text, offset, Op::SNop, chip);
        text.extend_from_slice(&kernel.code);
        if !kernel.constants.is_empty() {
            pad(&mut text, offset + Kernel::constants_offset(kernel.code.len()), Op::SNop, chip);
            text.extend_from_slice(&kernel.constants);
        }
        if let Some(own) = &kernel.data {
            if !starts.iter().any(|&(known, _)| Arc::ptr_eq(known, own)) {
                let mut taken: HashSet<&str> = data.variables.iter().map(|it| &*it.name).collect();
                let is_kernel =
                    |name: &str| names.contains(name.strip_suffix(".kd").unwrap_or(name));
                if own.variables.iter().any(|it| {
                    is_kernel(&it.name) || it.name.contains('\0') || !taken.insert(&it.name)
                }) {
                    return Err(WriteError {
                        index,
                        why: "a global of its module has a name that no new symbol can",
                    });
                }
                let start = data
                    .append(own)
                    .ok_or(WriteError { index, why: "the globals take more than 512 MiB" })?;
                starts.push((own, start));
            }
            let start = starts.iter().find(|it| Arc::ptr_eq(it.0, own)).map_or(0, |it| it.1);
            references.extend(kernel.to_data.map(|it| Reference {
                literal: offset + it.literal,
                addend: start as i64 + (it.literal - it.origin) as i64,
                is_high: false,
            }));
        }
        let descriptor = Some(Descriptor::new(kernel, chip));
        symbols.push(Symbol { name, offset, size: kernel.code.len(), descriptor });
    }
    let end = text.len().next_multiple_of(line) + line * lines;
    pad(&mut text, end, filler, chip);
    let metadata = metadata::pack(target, &kernels);
    let (text, symbols, metadata) = (&text, &symbols, &metadata);
    Ok(Image {
        target,
        version: version(target.chip),
        text,
        symbols,
        metadata,
        data: &data,
        references: &references,
    }
    .link())
}

/// Refuses what the descriptor's fields would silently cut short.
fn check(kernel: &Kernel, chip: &Chip) -> Result<(), &'static str> {
    let Kernel { name, code, constants, resources, entry, .. } = kernel;
    let agprs = if chip.has(Feature::Agprs) { 256 } else { 0 };
    let manual_scratch = entry.private_segment_buffer || entry.flat_scratch_init;
    let faults = [
        (
            name.is_empty() || name.contains('\0'),
            "a kernel's name cannot be empty, or hold a zero byte",
        ),
        (code.is_empty() || code.len() % 4 != 0, "the code is not a whole number of dwords"),
        (constants.len() % 4 != 0, "the constants are not a whole number of dwords"),
        (resources.vgprs > 256 || resources.agprs > agprs, "it has too many vector registers"),
        (resources.sgprs > chip.sgprs, "it has too many scalar registers"),
        (resources.lds_bytes > chip.lds_bytes, "it has more LDS than the chip"),
        (entry.last_thread_id > 2, "a thread has only three ids"),
        (
            manual_scratch && chip.has(Feature::ArchitectedScratch),
            "the chip sets up scratch itself",
        ),
    ];
    faults.into_iter().find(|&(fault, _)| fault).map_or(Ok(()), |(_, why)| Err(why))
}

/// Hardware fetches ahead of the last instruction. This is what it must find there, the size of a
/// cache line, and for how many lines.
fn end_padding(chip: &Chip) -> (Op, usize, usize) {
    match chip.encoding {
        Encoding::Gfx9 if chip.has(Feature::UnifiedRegisters) => (Op::SNop, 64, 16),
        Encoding::Gfx9 => (Op::SNop, 4, 0),
        Encoding::Gfx10 => (Op::SCodeEnd, 64, 3),
        Encoding::Gfx11 | Encoding::Gfx12 => (Op::SCodeEnd, 128, 3),
    }
}

/// Repeats `filler`, an instruction of one dword that `chip` has, until `text` has `len` bytes.
pub(crate) fn pad(text: &mut Vec<u8>, len: usize, filler: Op, chip: &Chip) {
    let word = Inst::control(filler, 0).encode(chip).map_or(0, |encoded| encoded[0]);
    let start = text.len();
    text.resize(start + len.saturating_sub(start).next_multiple_of(4), 0);
    text[start..].as_chunks_mut().0.fill(word.to_le_bytes());
}
