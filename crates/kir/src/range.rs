//! What is known of an integer's value: an interval that may wrap, and its low zero bits.
//!
//! Ranges are what let 64-bit `index` arithmetic run in 32 bits.

use crate::ir::{Binary, Type};

/// The values `start`, `start + 1` and so on to `start + span`, wrapping round the type's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    start: u64,
    span: u64,
    ty: Type,
    zeros: u8,
}

impl Range {
    /// Any value of `ty`.
    #[inline]
    pub const fn full(ty: Type) -> Range {
        Range { start: 0, span: ty.mask(), ty, zeros: 0 }
    }

    /// Only `bits`.
    #[inline]
    pub const fn exactly(bits: u64, ty: Type) -> Range {
        Range { start: bits, span: 0, ty, zeros: bits.trailing_zeros() as u8 }
    }

    /// What the integers from `min` to `max` wrap to in `ty`.
    #[inline]
    pub fn between(min: impl Into<i128>, max: impl Into<i128>, ty: Type) -> Range {
        let (min, max) = (min.into(), max.into());
        match max.checked_sub(min) {
            Some(span) if (0..ty.mask().into()).contains(&span) => {
                Range { start: min as u64 & ty.mask(), span: span as u64, ty, zeros: 0 }
            }
            _ => Range::full(ty),
        }
    }

    /// This range, of values with at least so many low zero bits.
    #[inline]
    pub fn with_zeros(self, zeros: u32) -> Range {
        Range { zeros: zeros.min(64) as u8, ..self }
    }

    /// How many low bits are zero.
    #[inline]
    pub const fn zeros(self) -> u32 {
        self.zeros as u32
    }

    /// Its one value, if it has only one.
    #[inline]
    pub const fn single(self) -> Option<u64> {
        if self.zeros() >= self.ty.bits() {
            Some(0)
        } else if self.span == 0 {
            Some(self.start)
        } else {
            None
        }
    }

    /// Its least and greatest value, read as unsigned.
    #[inline]
    pub const fn unsigned(self) -> (u64, u64) {
        let mask = self.ty.mask();
        if self.span <= mask - self.start {
            (self.start, self.start + self.span)
        } else {
            (0, mask)
        }
    }

    /// Its greatest value, read as unsigned.
    #[inline]
    pub const fn max(self) -> u64 {
        self.unsigned().1
    }

    /// Its least and greatest value, read as signed.
    #[inline]
    pub const fn signed(self) -> (i64, i64) {
        // Flipping the sign bit turns the signed order into the unsigned one.
        let sign = self.ty.sign_bit();
        let (min, max) = Range { start: self.start ^ sign, ..self }.unsigned();
        (self.ty.signed(min ^ sign), self.ty.signed(max ^ sign))
    }

    /// Whether every value is an unsigned number of so many bits.
    #[inline]
    pub const fn fits_unsigned(self, bits: u32) -> bool {
        self.max() >> bits == 0
    }

    /// Whether every value is a signed number of so many bits.
    #[inline]
    pub const fn fits_signed(self, bits: u32) -> bool {
        let (min, max) = self.signed();
        min >= -(1 << (bits - 1)) && max < 1 << (bits - 1)
    }

    /// Whether the sign bit is always clear.
    #[inline]
    pub const fn is_non_negative(self) -> bool {
        self.max() < self.ty.sign_bit()
    }

    /// The bits that may be set.
    #[inline]
    pub const fn possible_bits(self) -> u64 {
        if self.span == 0 {
            return self.start;
        }
        fill_below(self.max()) & u64::MAX.unbounded_shl(self.zeros())
    }

    /// Whether `bits` is one of its values.
    pub const fn contains(self, bits: u64) -> bool {
        bits.wrapping_sub(self.start) & self.ty.mask() <= self.span
            && bits.trailing_zeros() >= self.zeros()
    }

    /// An interval of integers, near zero, that wraps to this range.
    #[inline]
    fn unwrapped(self) -> (i128, i128) {
        let min = i128::from(self.ty.signed(self.start));
        (min, min + i128::from(self.span))
    }

    /// A range with the values of both.
    pub fn union(self, other: Range) -> Range {
        let ((a, b), (c, d)) = (self.unwrapped(), other.unwrapped());
        Range::between(a.min(c), b.max(d), self.ty).with_zeros(self.zeros().min(other.zeros()))
    }

    /// The low bits that fit `ty`.
    pub fn truncated(self, ty: Type) -> Range {
        let (min, max) = self.unwrapped();
        Range::between(min, max, ty).with_zeros(self.zeros())
    }

    /// The same unsigned numbers in `ty`.
    pub fn zero_extended(self, ty: Type) -> Range {
        let (min, max) = self.unsigned();
        Range::between(min, max, ty).with_zeros(self.zeros())
    }

    /// The same signed numbers in `ty`.
    pub fn sign_extended(self, ty: Type) -> Range {
        let (min, max) = self.signed();
        Range::between(min, max, ty).with_zeros(self.zeros())
    }

    /// The `I64` with these halves.
    pub fn pair(low: Range, high: Range) -> Range {
        let ((low_min, low_max), (high_min, high_max)) = (low.unsigned(), high.unwrapped());
        let (min, max) =
            ((high_min << 32) + i128::from(low_min), (high_max << 32) + i128::from(low_max));
        Range::between(min, max, Type::I64).with_zeros(low.zeros().min(32))
    }

    /// The high half of an `I64`.
    pub fn high_half(self) -> Range {
        let (min, max) = self.unwrapped();
        Range::between(min >> 32, max >> 32, Type::I32).with_zeros(self.zeros().saturating_sub(32))
    }

    /// The results of `op` on a value of each.
    pub fn binary(op: Binary, a: Range, b: Range) -> Range {
        let ty = a.ty;
        let common_zeros = a.zeros().min(b.zeros());
        match op {
            Binary::Add | Binary::Sub => {
                let ((a_min, a_max), (b_min, b_max)) = (a.unwrapped(), b.unwrapped());
                let (low, high) = if op == Binary::Add { (b_min, b_max) } else { (-b_max, -b_min) };
                Range::between(a_min + low, a_max + high, ty).with_zeros(common_zeros)
            }
            Binary::Mul => {
                product(a.unwrapped(), b.unwrapped(), ty).with_zeros(a.zeros() + b.zeros())
            }
            Binary::Shl => {
                let (least, most) = b.shift_counts();
                product(a.unwrapped(), (1 << least, 1 << most), ty).with_zeros(a.zeros() + least)
            }
            Binary::LShr => {
                let ((min, max), (least, most)) = (a.unsigned(), b.shift_counts());
                Range::between(min >> most, max >> least, ty)
                    .with_zeros(a.zeros().saturating_sub(most))
            }
            Binary::AShr => {
                let ((min, max), (least, most)) = (a.signed(), b.shift_counts());
                Range::between((min >> least).min(min >> most), (max >> least).max(max >> most), ty)
            }
            Binary::And => {
                let max = a.max().min(b.max()).min(a.possible_bits() & b.possible_bits());
                Range::between(0, max, ty).with_zeros(a.zeros().max(b.zeros()))
            }
            Binary::Or | Binary::Xor => {
                let min = if op == Binary::Or { a.unsigned().0.max(b.unsigned().0) } else { 0 };
                let max =
                    (a.possible_bits() | b.possible_bits()).min(a.max().saturating_add(b.max()));
                Range::between(min, max, ty).with_zeros(common_zeros)
            }
            Binary::UMulHigh => {
                let max = (u128::from(a.max()) * u128::from(b.max())) >> ty.bits();
                Range::between(0, max as u64, ty)
            }
            Binary::UDiv => {
                let ((a_min, a_max), (b_min, b_max)) = (a.unsigned(), b.unsigned());
                Range::between(a_min / b_max.max(1), a_max / b_min.max(1), ty)
            }
            Binary::URem => Range::between(0, a.max().min(b.max().saturating_sub(1)), ty),
            Binary::SDiv if b.signed().0 > 0 => {
                let ((min, max), least) = (a.signed(), b.signed().0);
                Range::between((min / least).min(0), (max / least).max(0), ty)
            }
            Binary::SRem => {
                let ((min, max), (b_min, b_max)) = (a.signed(), b.signed());
                let limit = b_min.unsigned_abs().max(b_max.unsigned_abs()).saturating_sub(1) as i64;
                Range::between(min.clamp(-limit, 0), max.clamp(0, limit), ty)
            }
            Binary::UMin | Binary::UMax => {
                let pick = if op == Binary::UMin { u64::min } else { u64::max };
                let ((a_min, a_max), (b_min, b_max)) = (a.unsigned(), b.unsigned());
                Range::between(pick(a_min, b_min), pick(a_max, b_max), ty).with_zeros(common_zeros)
            }
            Binary::SMin | Binary::SMax => {
                let pick = if op == Binary::SMin { i64::min } else { i64::max };
                let ((a_min, a_max), (b_min, b_max)) = (a.signed(), b.signed());
                Range::between(pick(a_min, b_min), pick(a_max, b_max), ty).with_zeros(common_zeros)
            }
            _ => Range::full(ty),
        }
    }

    /// The least and the greatest count that a shift by one of these values has.
    fn shift_counts(self) -> (u32, u32) {
        let ((min, max), last) = (self.unsigned(), self.ty.bits() - 1);
        if max <= last.into() { (min as u32, max as u32) } else { (0, last) }
    }
}

/// `bits`, and every bit below its highest.
const fn fill_below(bits: u64) -> u64 {
    u64::MAX.unbounded_shr(bits.leading_zeros())
}

fn product(a: (i128, i128), b: (i128, i128), ty: Type) -> Range {
    let (mut min, mut max) = (i128::MAX, i128::MIN);
    for (x, y) in [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)] {
        let corner = match (i64::try_from(x), i64::try_from(y)) {
            (Ok(x), Ok(y)) => i128::from(x) * i128::from(y),
            _ => return Range::full(ty),
        };
        (min, max) = (min.min(corner), max.max(corner));
    }
    Range::between(min, max, ty)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::integer_binary;

    /// Ranges round the places where 8-bit arithmetic wraps.
    fn samples() -> Vec<Range> {
        let mut ranges = Vec::new();
        for start in [0, 1, 3, 8, 100, 126, 128, 130, 250, 255] {
            for span in [0, 1, 6, 40, 255] {
                let range = Range::between(start, start + span, Type::I8);
                ranges.push(range);
                ranges.extend((span > 1).then(|| range.with_zeros(2)));
            }
        }
        ranges
    }

    fn members(range: Range) -> Vec<u64> {
        let all: Vec<u64> = (0..256).filter(|&bits| range.contains(bits)).collect();
        let ends = [range.start, (range.start + range.span) & 255];
        let step = all.len().div_ceil(12);
        all.into_iter()
            .step_by(step)
            .chain(ends.into_iter().filter(|&end| range.contains(end)))
            .collect()
    }

    #[test]
    fn a_result_is_in_the_range_of_its_operation() {
        use Binary::*;
        let samples: Vec<_> = samples().into_iter().map(|range| (range, members(range))).collect();
        let ops = [Add, Sub, Mul, UMulHigh, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr];
        for op in ops.into_iter().chain([UMin, UMax, SMin, SMax]) {
            for ((a, xs), (b, ys)) in
                samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b)))
            {
                let range = Range::binary(op, *a, *b);
                for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                    let Some(result) = integer_binary(op, Type::I8, x, y) else { continue };
                    assert!(range.contains(result), "{op:?} {x} {y} of {a:?} {b:?}: {range:?}");
                }
            }
        }
    }
}
