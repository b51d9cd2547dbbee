//! Packs bytes and halves with `v_perm_b32`.
//!
//! Masks, shifts by whole bytes and extensions only move bytes about. If an `Or` of such values has all
//! its bytes from two registers, one instruction picks them there, and the steps between may die.

use wavelift_kir::Binary::{And, LShr, Or, Shl};
use wavelift_kir::{Conversion, Op, Value};

use super::Selector;
use crate::mir::Arg;

/// How far a byte is followed back.
const SEARCH_DEPTH: u32 = 6;
/// The selector for a byte of zeros.
const ZERO: u8 = 12;

/// Where the bytes of a value lie.
#[derive(Clone, Copy)]
struct Origin {
    /// For each, a register and a byte of it, unless it is 0.
    bytes: [Option<(Arg, u8)>; 4],
    /// How many instructions only serve to bring them together.
    steps: u32,
}

impl Origin {
    fn moved(self, from: impl Fn(usize) -> Option<usize>) -> Origin {
        Origin { bytes: std::array::from_fn(|i| *self.bytes.get(from(i)?)?), ..self }
    }

    fn merged(self, other: Origin) -> Option<Origin> {
        let are_apart = (0..4).all(|i| self.bytes[i].is_none() || other.bytes[i].is_none());
        let byte = |i: usize| self.bytes[i].or(other.bytes[i]);
        are_apart.then(|| Origin { bytes: [0, 1, 2, 3].map(byte), steps: self.steps + other.steps })
    }

    /// The sources of the instruction, if two registers are enough.
    fn sources(self) -> Option<[Arg; 3]> {
        let mut registers = self.bytes.iter().flatten().map(|byte| byte.0);
        let low = registers.next()?;
        let high = registers.find(|&other| other != low).unwrap_or(low);
        let selector =
            self.bytes.map(|byte| byte.map_or(ZERO, |(from, i)| i + 4 * u8::from(from != low)));
        let is_enough = registers.all(|other| other == low || other == high);
        is_enough.then_some([high, low, Arg::Const(u32::from_le_bytes(selector))])
    }
}

impl Selector<'_> {
    /// The `Or` `value` as one instruction, if that saves more than fusing it with one other would.
    pub(super) fn gather_bytes(&mut self, value: Value) -> Option<Arg> {
        let [first, second] = [0, 1].map(|i| {
            let arg = self.kernel.arg(value, i);
            [self.origin(value, arg, SEARCH_DEPTH), self.as_it_lies(arg)]
        });
        let saves = |&(i, j): &(usize, usize)| first[i].steps + second[j].steps >= 2;
        let mut ways = [(0, 0), (1, 0), (0, 1)].into_iter().filter(saves);
        let sources = ways.find_map(|(i, j)| first[i].merged(second[j])?.sources())?;
        Some(self.vector(wavelift_isa::Op::VPermB32, &sources))
    }

    fn as_it_lies(&self, value: Value) -> Origin {
        let (word, ty) = (self.word(value), self.kernel.ty(value));
        let possible =
            if ty.is_integer() { self.kernel.range(value).possible_bits() } else { ty.mask() };
        let bytes = [0, 1, 2, 3].map(|i| (possible >> (8 * i) & 0xff != 0).then_some((word, i)));
        Origin { bytes, steps: 0 }
    }

    /// The bytes of `value`, which has at most four, as far back as they can be followed.
    fn origin(&self, root: Value, value: Value, depth: u32) -> Origin {
        let kernel = self.kernel;
        let is_open = depth > 0
            && kernel.region_of(value) == kernel.region_of(root)
            && self.word(value).is_vector()
            && kernel
                .args(value)
                .first()
                .is_some_and(|&arg| (8..=32).contains(&kernel.ty(arg).bits()));
        let followed = if is_open { self.through(root, value, depth - 1) } else { None };
        followed.unwrap_or_else(|| self.as_it_lies(value))
    }

    fn through(&self, root: Value, value: Value, depth: u32) -> Option<Origin> {
        let kernel = self.kernel;
        let inner = |i| self.origin(root, kernel.arg(value, i), depth);
        let constant = kernel.args(value).get(1).and_then(|&second| kernel.constant(second));
        let (size, places) =
            (kernel.ty(value).bytes() as usize, constant.unwrap_or(0) as usize / 8);
        let origin = match (kernel.op(value), constant) {
            (Op::Binary(Or), None) => inner(0).merged(inner(1))?,
            (Op::Binary(Shl), Some(8 | 16 | 24)) => inner(0).moved(|i| i.checked_sub(places)),
            (Op::Binary(LShr), Some(8 | 16 | 24)) => inner(0).moved(|i| Some(i + places)),
            (Op::Binary(And), Some(mask))
                if mask.to_le_bytes().iter().all(|&it| matches!(it, 0 | 0xff)) =>
            {
                inner(0).moved(|i| (mask >> (8 * i) & 1 == 1).then_some(i))
            }
            (Op::High, _) => inner(0).moved(|i| Some(i + 2)),
            (
                Op::Low
                | Op::Convert(Conversion::ZeroExtend | Conversion::Truncate | Conversion::Bitcast),
                _,
            ) => inner(0).moved(|i| (i < size).then_some(i)),
            _ => return None,
        };
        let is_free = self.word(value) == self.word_of(value, 0);
        let steps =
            if self.uses.count(value) == 1 { origin.steps + u32::from(!is_free) } else { 0 };
        Some(Origin { steps, ..origin })
    }
}
