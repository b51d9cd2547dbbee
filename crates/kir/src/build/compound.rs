//! The operations that AMD's chips have one instruction for, and what stands in for them elsewhere.

use wavelift_target::{Chip, RecodePlan};

use super::Builder;
use crate::eval::{float_from_bits, float_to_bits};
use crate::ir::Binary::*;
use crate::ir::{Compound, Op, Predicate, Type, Unary, Value};
use crate::range::Range;

impl Builder {
    /// `op` of `args`. Where it lists `F32`, it takes narrower floats too.
    pub fn compound(&mut self, op: Compound, args: &[Value]) -> Value {
        match op {
            Compound::Dot(dot) => return self.dot(dot, args),
            Compound::Recode(recoding) => return self.recoded_dword(recoding, args),
            _ => {}
        }
        let from = self.ty(args[0]);
        if matches!(from, Type::F16 | Type::Bf16) {
            if op == Compound::Fraction {
                return self.expand(op, args);
            }
            let wide: super::Values =
                args.iter().map(|&x| self.resize_float(x, Type::F32)).collect();
            let result = self.compound(op, &wide);
            return if self.ty(result) == Type::F32 {
                self.resize_float(result, from)
            } else {
                result
            };
        }
        if (op, from) == (Compound::Median, Type::F64) {
            return self.expand(op, args);
        }
        let (ty, range) = match op {
            Compound::Exponent => (Type::I32, Range::between(-1073, 1024, Type::I32)),
            Compound::PackTowardZero => (Type::F16x2, Range::full(Type::F16x2)),
            _ => (from, Range::full(from)),
        };
        let op = Op::Compound(op);
        self.fold(op, ty, args).unwrap_or_else(|| self.pure(op, ty, args, range))
    }

    /// The same, from what `chip` has instructions for.
    pub fn compound_on(&mut self, chip: &Chip, op: Compound, args: &[Value]) -> Value {
        match op {
            Compound::Dot(dot) if !chip.has_dot(dot) => self.expand_dot(dot, args),
            Compound::Recode(it) => match chip.plan_recode(it.recode) {
                RecodePlan::Native => self.compound(op, args),
                plan => self.expand_recode(it, args, plan),
            },
            _ => self.compound(op, args),
        }
    }

    /// An integer of any type, with its bits in reverse order.
    pub fn reverse_bits(&mut self, a: Value) -> Value {
        let ty = self.ty(a);
        if ty == Type::I64 {
            let [high, low] = [self.low(a), self.high(a)].map(|half| self.reverse_bits(half));
            return self.pair(low, high);
        }
        let word = self.zero_extend(a, Type::I32);
        let reversed = self.compound(Compound::ReverseBits, &[word]);
        let lowered = self.binary_int(LShr, reversed, (32 - ty.bits()).into());
        self.truncate(lowered, ty)
    }

    /// What [`Self::compound`] gives, from the other operations.
    pub fn expand(&mut self, op: Compound, args: &[Value]) -> Value {
        let a = args[0];
        match op {
            Compound::PermuteBytes => {
                let bytes = self.pair(args[1], a);
                let picked = [0, 1, 2, 3].map(|i| self.picked_byte(bytes, args[2], i));
                self.word_of(&picked)
            }
            Compound::ReverseBits => [1, 2, 4, 8, 16].into_iter().fold(a, |word, width| {
                let lower = i64::from(u32::MAX / ((1 << width) + 1));
                let (low, shifted) =
                    (self.binary_int(And, word, lower), self.binary_int(LShr, word, width));
                let (up, down) =
                    (self.binary_int(Shl, low, width), self.binary_int(And, shifted, lower));
                self.binary(Or, up, down)
            }),
            Compound::PackTowardZero => {
                let [low, high] = [a, args[1]].map(|x| self.half_toward_zero(x));
                self.pair(low, high)
            }
            Compound::Dot(dot) => self.expand_dot(dot, args),
            Compound::Recode(it) => self.expand_recode(it, args, RecodePlan::Software),
            Compound::Median => self.median(a, args[1], args[2]),
            Compound::Mantissa => self.mantissa_and_exponent(a).0,
            Compound::Exponent => self.mantissa_and_exponent(a).1,
            Compound::Fraction => {
                let (ty, floor) = (self.ty(a), self.unary(Unary::Floor, a));
                let (rest, one) = (self.binary(FSub, a, floor), float_to_bits(1.0, ty));
                let [one, below] = [one, one - 1].map(|bits| self.bits(ty, bits));
                let is_whole = self.compare(Predicate::FEQ, rest, one);
                self.select(is_whole, below, rest)
            }
        }
    }

    fn picked_byte(&mut self, bytes: Value, selectors: Value, i: usize) -> Value {
        let selector = self.field(selectors, Type::I8, i);
        let selector = self.zero_extend(selector, Type::I32);
        // A shift takes its count modulo 64, which drops the 8 of a selector for a sign.
        let [byte, half] = [3, 4].map(|scale| {
            let count = self.binary_int(Shl, selector, scale);
            let count = self.zero_extend(count, Type::I64);
            let shifted = self.binary(LShr, bytes, count);
            self.low(shifted)
        });
        let at_top = self.binary_int(Shl, half, 16);
        let sign = self.binary_int(AShr, at_top, 31);
        let mut picked = self.u32(0xff);
        for (end, value) in [(13, self.u32(0)), (12, sign), (8, byte)] {
            let applies = self.compare_int(Predicate::ULT, selector, end);
            picked = self.select(applies, value, picked);
        }
        self.truncate(picked, Type::I8)
    }

    fn half_toward_zero(&mut self, x: Value) -> Value {
        let nearest = self.resize_float(x, Type::F16);
        let back = self.resize_float(nearest, Type::F32);
        let [back, x] = [back, x].map(|value| self.unary(Unary::FAbs, value));
        let went_up = self.compare(Predicate::FGT, back, x);
        let (bits, step) = (self.bitcast(nearest, Type::I16), self.zero_extend(went_up, Type::I16));
        let bits = self.binary(Sub, bits, step);
        self.bitcast(bits, Type::F16)
    }

    fn median(&mut self, a: Value, b: Value, c: Value) -> Value {
        let (low, high) = (self.binary(MinNum, a, b), self.binary(MaxNum, a, b));
        let (least, capped) = (self.binary(MinNum, low, c), self.binary(MinNum, high, c));
        let middle = self.binary(MaxNum, low, capped);
        let (first, second) =
            (self.compare(Predicate::NAN, a, b), self.compare(Predicate::NAN, c, c));
        let any_nan = self.binary(Or, first, second);
        self.select(any_nan, least, middle)
    }

    fn mantissa_and_exponent(&mut self, x: Value) -> (Value, Value) {
        const BOOST: i64 = 64;
        let ty = self.ty(x);
        let [half, infinity] = [0.5, f64::INFINITY].map(|value| float_to_bits(value, ty));
        let digits = infinity.trailing_zeros();
        let [zero, least, end] = [0, 1 << digits, infinity].map(|bits| self.bits(ty, bits));

        let magnitude = self.unary(Unary::FAbs, x);
        let is_subnormal = self.compare(Predicate::FLT, magnitude, least);
        let boosted =
            self.binary_float(FMul, x, float_from_bits(half + ((BOOST as u64 + 1) << digits), ty));
        let normal = self.select(is_subnormal, boosted, x);
        let bits = self.bitcast(normal, ty.as_integer());
        let others = self.binary_int(And, bits, !infinity as i64);
        let mantissa = self.binary_int(Or, others, half as i64);
        let mantissa = self.bitcast(mantissa, ty);

        let field = self.binary_int(And, bits, infinity as i64);
        let field = self.binary_int(LShr, field, digits.into());
        let field = self.truncate(field, Type::I32);
        let [more, usual] =
            [BOOST, 0].map(|extra| self.int(Type::I32, (half >> digits) as i64 + extra));
        let bias = self.select(is_subnormal, more, usual);
        let exponent = self.binary(Sub, field, bias);

        let is_nonzero = self.compare(Predicate::FGT, magnitude, zero);
        let is_finite = self.compare(Predicate::FLT, magnitude, end);
        let (is_ordinary, none) = (self.binary(And, is_nonzero, is_finite), self.u32(0));
        (self.select(is_ordinary, mantissa, x), self.select(is_ordinary, exponent, none))
    }
}
