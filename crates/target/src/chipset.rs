//! The `chipset` option of upstream MLIR's passes, and what those passes decide from it.
//!
//! Their output must be upstream's, so where upstream compares version numbers, this does too.

use std::str::FromStr;

use crate::atomic::{AtomicKind, AtomicQuery, AtomicType, Space, missing_instruction};
use crate::chip::Chip;
use crate::feature::Feature;
use crate::id::TargetIdError;

/// A chip as upstream names it, which need not be in the table.
#[derive(Clone, Copy, Debug)]
pub struct Chipset {
    /// Major, minor and stepping.
    version: (u32, u32, u32),
    /// Its own row, or else that of the nearest older chip of its generation.
    chip: &'static Chip,
}

/// How upstream lowers a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierForm {
    /// As inline assembly, so that LLVM adds no wait for global memory.
    Assembly,
    /// As one instruction.
    Single,
    /// As a signal and a wait.
    Split,
}

fn version(name: &str) -> Option<(u32, u32, u32)> {
    let digits = name.strip_prefix("gfx")?;
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let mut rest = rest.chars().map(|digit| digit.to_digit(16));
    Some((major.parse().ok()?, rest.next()??, rest.next()??))
}

impl FromStr for Chipset {
    type Err = TargetIdError;

    fn from_str(name: &str) -> Result<Chipset, TargetIdError> {
        let found = version(name).and_then(|own| {
            let rows = Chip::all().iter().chain(Chip::without_back_end());
            let rows = rows.filter_map(|chip| Some((version(chip.name)?, chip)));
            // The oldest row stands for all before it, as for the default, gfx000.
            let (_, chip) = rows
                .filter(|&(row, _)| row.0 == own.0.max(8) && (row <= own || own.0 <= 8))
                .max_by_key(|&(row, _)| row)?;
            Some(Chipset { version: own, chip })
        });
        found.ok_or_else(|| TargetIdError::UnknownChip(name.into()))
    }
}

impl Chipset {
    /// Whether a raw buffer atomic must be a loop. Unlike `compile`, upstream takes any instruction
    /// that exists, whatever it does with subnormals or with fine-grained memory.
    pub fn emulates(&self, kind: AtomicKind, ty: AtomicType) -> bool {
        let query = AtomicQuery::under(crate::Atomics::Relaxed, (kind, ty), Space::Buffer, false);
        self.chip.has(Feature::AtomicsNeedCas) || missing_instruction(self.chip, query).is_some()
    }

    /// Whether upstream converts raw buffer accesses.
    pub fn has_raw_buffers(&self) -> bool {
        self.version.0 >= 9
    }

    /// The last word of a descriptor.
    pub fn buffer_flags(&self, bounds_check: bool) -> u32 {
        self.chip.buffer_flags(bounds_check)
    }

    /// The size that turns the bounds check off, where no flag does.
    pub fn unchecked_buffer_size(&self) -> Option<i64> {
        self.chip.has(Feature::WideBuffers).then_some((1 << 45) - 1)
    }

    /// Whether a descriptor's stride can swizzle the cache.
    pub fn swizzles_cache(&self) -> bool {
        ((9, 4, 2)..(10, 0, 0)).contains(&self.version)
    }

    /// What a barrier becomes.
    pub fn barrier(&self) -> BarrierForm {
        match self.version {
            _ if self.chip.has(Feature::SplitBarrier) => BarrierForm::Split,
            version if version < (9, 0, 0xa) => BarrierForm::Assembly,
            _ => BarrierForm::Single,
        }
    }

    /// The operand of an `s_waitcnt` for these counts, unless each counter has its own instruction.
    pub fn wait_bits(&self, memory: u64, export: u64, lds: u64) -> Option<u64> {
        let (export, wide) = (export.min(7), memory.min(63));
        let split = wide & 15 | wide >> 4 << 14;
        Some(match self.version.0 {
            ..9 => memory.min(15) | export << 4 | lds.min(15) << 8,
            9 => split | export << 4 | lds.min(15) << 8,
            10 => split | export << 4 | lds.min(63) << 8,
            11 => export | lds.min(63) << 4 | wide << 10,
            _ => return None,
        })
    }
}
