//! What is known of an integer's value: an interval that may wrap, and the bits that are zero.
//!
//! Intervals let 64-bit arithmetic run in 32 bits. Known bits show where an `or` or a `xor` is a sum.
//! A range holds on every path, since a value is shared and may be computed where it is not needed.

use crate::ir::{Binary, Type};

/// The values `start`, `start + 1` and so on to `start + span`, wrapping round the type's width,
/// that have no bit outside `possible`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    start: u64,
    span: u64,
    possible: u64,
    ty: Type,
}

impl Range {
    /// Any value of `ty`.
    #[inline]
    pub const fn full(ty: Type) -> Range {
        Range { start: 0, span: ty.mask(), possible: ty.mask(), ty }
    }

    /// Only `bits`.
    #[inline]
    pub const fn exactly(bits: u64, ty: Type) -> Range {
        Range { start: bits, span: 0, possible: bits, ty }
    }

    /// What the integers from `min` to `max` wrap to in `ty`.
    #[inline(always)]
    pub fn between(min: impl Into<i128>, max: impl Into<i128>, ty: Type) -> Range {
        let (min, max) = (min.into(), max.into());
        match max.checked_sub(min) {
            Some(span) if (0..ty.mask().into()).contains(&span) => {
                Range { start: min as u64 & ty.mask(), span: span as u64, ..Range::full(ty) }
            }
            _ => Range::full(ty),
        }
    }

    /// The values from `start` to `span` beyond it, which may wrap. `None` is a span beyond 64 bits.
    #[inline(always)]
    fn spanning(start: u64, span: Option<u64>, ty: Type) -> Range {
        match span {
            Some(span) if span < ty.mask() => {
                Range { start: start & ty.mask(), span, ..Range::full(ty) }
            }
            _ => Range::full(ty),
        }
    }

    /// This range, of values with at least so many low zero bits.
    #[inline]
    pub fn with_zeros(self, zeros: u32) -> Range {
        self.within_bits(u64::MAX.unbounded_shl(zeros))
    }

    /// This range, of values with no bit outside `bits`.
    #[inline(always)]
    pub fn within_bits(self, bits: u64) -> Range {
        let possible = self.possible & bits;
        let Some(end) = self.start.checked_add(self.span).filter(|&end| end <= self.ty.mask())
        else {
            return Range { possible, ..self };
        };
        // Clearing the bits that are below every possible one skips no value.
        let end = end.min(possible) & (possible | possible.wrapping_neg());
        Range { span: end.saturating_sub(self.start), possible, ..self }
    }

    /// The type of its values.
    #[inline]
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// Whether nothing is known.
    #[inline]
    pub fn is_full(self) -> bool {
        self == Range::full(self.ty)
    }

    /// A range for values that are in both.
    pub fn tighter(self, other: Range) -> Range {
        let shorter = if other.span < self.span { other } else { self };
        shorter.within_bits(self.possible & other.possible)
    }

    /// How many low bits are zero.
    #[inline]
    pub const fn zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    /// Its one value, if it has only one.
    #[inline]
    pub const fn single(self) -> Option<u64> {
        if self.possible == 0 {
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
        fill_below(self.max()) & self.possible
    }

    /// Whether no value of one has a bit in common with a value of the other.
    #[inline]
    pub const fn is_disjoint(self, other: Range) -> bool {
        self.possible_bits() & other.possible_bits() == 0
    }

    /// Whether `bits` is one of its values.
    pub const fn contains(self, bits: u64) -> bool {
        bits.wrapping_sub(self.start) & self.ty.mask() <= self.span && bits & !self.possible == 0
    }

    /// An interval of integers, near zero, that wraps to this range.
    #[inline]
    fn unwrapped(self) -> (i128, i128) {
        let min = i128::from(self.ty.signed(self.start));
        (min, min + i128::from(self.span))
    }

    /// A range with the values of both.
    pub fn union(self, other: Range) -> Range {
        if self.is_full() && self.ty == other.ty {
            return self;
        }
        let ((a, b), (c, d)) = (self.unwrapped(), other.unwrapped());
        let either = self.possible_bits() | other.possible_bits();
        Range::between(a.min(c), b.max(d), self.ty).within_bits(either)
    }

    /// The low bits that fit `ty`.
    pub fn truncated(self, ty: Type) -> Range {
        let start = self.ty.signed(self.start) as u64;
        Range::spanning(start, Some(self.span), ty).within_bits(self.possible_bits())
    }

    /// The same unsigned numbers in `ty`.
    pub fn zero_extended(self, ty: Type) -> Range {
        let (min, max) = self.unsigned();
        Range::between(min, max, ty).within_bits(self.possible_bits())
    }

    /// The same signed numbers in `ty`.
    pub fn sign_extended(self, ty: Type) -> Range {
        let (min, max) = self.signed();
        Range::between(min, max, ty).within_bits(self.ty.signed(self.possible_bits()) as u64)
    }

    /// The `I64` with these halves.
    pub fn pair(low: Range, high: Range) -> Range {
        let ((low_min, low_max), (high_min, high_max)) = (low.unsigned(), high.unwrapped());
        let (min, max) =
            ((high_min << 32) + i128::from(low_min), (high_max << 32) + i128::from(low_max));
        Range::between(min, max, Type::I64)
            .within_bits(high.possible_bits() << 32 | low.possible_bits())
    }

    /// The high half of an `I64`.
    pub fn high_half(self) -> Range {
        let (min, max) = self.unwrapped();
        Range::between(min >> 32, max >> 32, Type::I32).within_bits(self.possible_bits() >> 32)
    }

    /// The results of `op` on a value of each.
    pub fn binary(op: Binary, a: Range, b: Range) -> Range {
        // With a copy for each of the commonest operations, nothing asks again which it is.
        match op {
            Binary::Add => Range::of_binary(Binary::Add, a, b),
            Binary::Mul => Range::of_binary(Binary::Mul, a, b),
            Binary::Shl => Range::of_binary(Binary::Shl, a, b),
            Binary::And => Range::of_binary(Binary::And, a, b),
            Binary::Or => Range::of_binary(Binary::Or, a, b),
            Binary::Xor => Range::of_binary(Binary::Xor, a, b),
            _ => Range::of_binary(op, a, b),
        }
    }

    #[inline(always)]
    fn of_binary(op: Binary, a: Range, b: Range) -> Range {
        Range::interval(op, a, b).within_bits(Range::bits(op, a, b))
    }

    /// The bits that may be set in those results.
    #[inline(always)]
    fn bits(op: Binary, a: Range, b: Range) -> u64 {
        use Binary::*;
        let (x, y) = (a.possible_bits(), b.possible_bits());
        let above = |zeros: u32| u64::MAX.unbounded_shl(zeros);
        match (op, b.shift_counts()) {
            // A carry can reach a bit only if it does so when every possible bit is set.
            (Add, _) => x | y | x.wrapping_add(y),
            (Sub, _) => above((x | y).trailing_zeros()),
            (Mul, _) => above(a.zeros() + b.zeros()),
            (And, _) => x & y,
            (Or | Xor | UMin | UMax | SMin | SMax, _) => x | y,
            (Shl, (least, most)) if least == most => x << least,
            (LShr, (least, most)) if least == most => x >> least,
            (AShr, (least, most)) if least == most => (a.ty.signed(x) >> least) as u64,
            (Shl, (least, _)) => above(a.zeros() + least),
            (LShr | AShr, (_, most)) => above(a.zeros().saturating_sub(most)),
            _ => u64::MAX,
        }
    }

    /// An interval that holds them.
    #[inline(always)]
    fn interval(op: Binary, a: Range, b: Range) -> Range {
        let ty = a.ty;
        match op {
            Binary::Add => {
                Range::spanning(a.start.wrapping_add(b.start), a.span.checked_add(b.span), ty)
            }
            Binary::Sub => {
                let start = a.start.wrapping_sub(b.start).wrapping_sub(b.span);
                Range::spanning(start, a.span.checked_add(b.span), ty)
            }
            // In 32 bits no product overflows on the way.
            Binary::Mul if ty == Type::I32 && b.span == 0 && b.is_non_negative() => {
                Range::spanning(a.start * b.start, Some(a.span * b.start), ty)
            }
            Binary::Shl if ty == Type::I32 && b.span == 0 && b.start < 32 => {
                Range::spanning(a.start << b.start, Some(a.span << b.start), ty)
            }
            Binary::Mul => product(a.unwrapped(), b.unwrapped(), ty),
            Binary::Shl => {
                let (least, most) = b.shift_counts();
                product(a.unwrapped(), (1 << least, 1 << most), ty)
            }
            Binary::LShr => {
                let ((min, max), (least, most)) = (a.unsigned(), b.shift_counts());
                Range::between(min >> most, max >> least, ty)
            }
            Binary::AShr => {
                let ((min, max), (least, most)) = (a.signed(), b.shift_counts());
                Range::between((min >> least).min(min >> most), (max >> least).max(max >> most), ty)
            }
            Binary::And => {
                // A mask that clears only low bits rounds down.
                let rounds = |mask: &u64| a.possible_bits() & !mask < mask & mask.wrapping_neg();
                let min = b.single().filter(rounds).map_or(0, |mask| a.unsigned().0 & mask);
                Range::between(min, a.max().min(b.max()), ty)
            }
            Binary::Or | Binary::Xor => {
                let min = if op == Binary::Or { a.unsigned().0.max(b.unsigned().0) } else { 0 };
                let max = a.max().saturating_add(b.max()).min(ty.mask());
                Range::between(min, max, ty)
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
                Range::between(pick(a_min, b_min), pick(a_max, b_max), ty)
            }
            Binary::SMin | Binary::SMax => {
                let pick = if op == Binary::SMin { i64::min } else { i64::max };
                let ((a_min, a_max), (b_min, b_max)) = (a.signed(), b.signed());
                Range::between(pick(a_min, b_min), pick(a_max, b_max), ty)
            }
            _ => Range::full(ty),
        }
    }

    /// The least and the greatest count that a shift by one of these values has.
    #[inline(always)]
    fn shift_counts(self) -> (u32, u32) {
        let ((min, max), last) = (self.unsigned(), self.ty.bits() - 1);
        if max <= last.into() { (min as u32, max as u32) } else { (0, last) }
    }
}

/// `bits`, and every bit below its highest.
#[inline]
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
                if span > 1 {
                    ranges.extend([range.with_zeros(2), range.within_bits(0b1001_0110)]);
                }
            }
        }
        ranges
    }

    fn members(range: Range) -> Vec<u64> {
        let all: Vec<u64> = (0..256).filter(|&bits| range.contains(bits)).collect();
        let ends = [range.start, (range.start + range.span) & 255];
        let step = all.len().div_ceil(12).max(1);
        all.into_iter()
            .step_by(step)
            .chain(ends.into_iter().filter(|&end| range.contains(end)))
            .collect()
    }

    #[test]
    fn knowing_bits_loses_no_value() {
        for range in samples() {
            for bits in [0, 1, 6, 0x0f, 0x55, 0x80, 0xf0, 0xfe] {
                let mut kept =
                    (0..256).filter(|&value| range.contains(value) && value & !bits == 0);
                assert!(
                    kept.all(|value| range.within_bits(bits).contains(value)),
                    "{range:?} {bits}"
                );
            }
        }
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
