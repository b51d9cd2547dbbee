//! What a store or an atomic makes of the bytes that it finds.

use wavelift_isa::AtomicOp;

use crate::alu::{Floats, Format, Mode};

/// The operands of one lane: up to four registers of a store, or the two values of an atomic.
pub(crate) type Data = u128;

/// A change to memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    Store,
    /// The mode is that of the unit that does the arithmetic, which need not be the wave's.
    Atomic(AtomicOp, Mode),
}

/// The little-endian number in up to 16 bytes.
#[inline]
pub(crate) fn read(bytes: &[u8]) -> Data {
    if let Ok(word) = bytes.try_into() {
        return u32::from_le_bytes(word).into();
    }
    let mut wide = [0; 16];
    wide[..bytes.len()].copy_from_slice(bytes);
    Data::from_le_bytes(wide)
}

impl Update {
    /// Changes `bytes`, and returns what they held.
    pub fn apply(self, bytes: &mut [u8], data: Data) -> Data {
        let old = read(bytes);
        let new = match self {
            Update::Store => data,
            Update::Atomic(op, mode) => {
                let bits = 8 * bytes.len() as u32;
                let operand = |i: u32| (data >> (i * bits)) as u64 & u64::MAX >> (64 - bits);
                combine(op, mode, bits, old as u64, operand(0), operand(1)).into()
            }
        };
        bytes.copy_from_slice(&new.to_le_bytes()[..bytes.len()]);
        old
    }
}

fn combine(op: AtomicOp, mode: Mode, bits: u32, old: u64, data: u64, second: u64) -> u64 {
    let signed = |x: &u64| (x << (64 - bits)) as i64;
    let format = if bits == 64 { Format::F64 } else { Format::F32 };
    let float = |format, at: u32, function: fn(Floats, f64, f64) -> f64| {
        let floats = Floats { format, mode, seed: 0 };
        let result = function(floats, mode.read(format, old >> at), mode.read(format, data >> at));
        mode.write(format, if result.is_nan() { f64::NAN } else { result }) << at
    };
    match op {
        AtomicOp::Swap => data,
        AtomicOp::CmpSwap if old == second => data,
        AtomicOp::FCmpSwap if format.widen(old) == format.widen(second) => data,
        AtomicOp::CmpSwap | AtomicOp::FCmpSwap => old,
        AtomicOp::Add => old.wrapping_add(data),
        AtomicOp::Sub => old.wrapping_sub(data),
        AtomicOp::ReverseSub => data.wrapping_sub(old),
        AtomicOp::SubClamp => old.saturating_sub(data),
        AtomicOp::CondSub => old.checked_sub(data).unwrap_or(old),
        AtomicOp::Inc if old >= data => 0,
        AtomicOp::Inc => old + 1,
        AtomicOp::Dec if old == 0 || old > data => data,
        AtomicOp::Dec => old - 1,
        AtomicOp::SMin => std::cmp::min_by_key(old, data, signed),
        AtomicOp::SMax => std::cmp::max_by_key(old, data, signed),
        AtomicOp::UMin => old.min(data),
        AtomicOp::UMax => old.max(data),
        AtomicOp::And => old & data,
        AtomicOp::Or => old | data,
        AtomicOp::Xor => old ^ data,
        AtomicOp::MaskOr => old & !data | second,
        AtomicOp::FAdd => float(format, 0, Floats::add),
        AtomicOp::FMin => float(format, 0, Floats::min),
        AtomicOp::FMax => float(format, 0, Floats::max),
        AtomicOp::PkAddF16 => {
            float(Format::F16, 0, Floats::add) | float(Format::F16, 16, Floats::add)
        }
        AtomicOp::PkAddBf16 => {
            float(Format::Bf16, 0, Floats::add) | float(Format::Bf16, 16, Floats::add)
        }
    }
}
