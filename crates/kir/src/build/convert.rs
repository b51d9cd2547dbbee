//! Changes of type, reduced to the few that [`Conversion`] lists.

use super::{Builder, Optimisation, Signedness};
use crate::ir::{Binary, Conversion, Op, Predicate, Type, Unary, Value};
use crate::range::Range;

impl Builder {
    /// `a` as a `to`. It takes any scalar types that suit the conversion.
    pub fn convert(&mut self, conversion: Conversion, a: Value, to: Type) -> Value {
        match conversion {
            Conversion::ZeroExtend => self.zero_extend(a, to),
            Conversion::SignExtend => self.sign_extend(a, to),
            Conversion::Truncate => self.truncate(a, to),
            Conversion::Bitcast => self.bitcast(a, to),
            Conversion::Float => self.resize_float(a, to),
            Conversion::FromSigned => self.integer_to_float(a, to, Signedness::Signed),
            Conversion::FromUnsigned => self.integer_to_float(a, to, Signedness::Unsigned),
            Conversion::ToSigned | Conversion::ToUnsigned => {
                let a = if self.ty(a) == Type::F64 { a } else { self.resize_float(a, Type::F32) };
                let wide = if to == Type::I64 { to } else { Type::I32 };
                let integer = self.plain(conversion, a, wide, Range::full(wide));
                self.truncate(integer, to)
            }
        }
    }

    /// The integer `a`, extended or truncated to `to`.
    pub fn resize(&mut self, a: Value, to: Type, signedness: Signedness) -> Value {
        match signedness {
            _ if to.bits() <= self.ty(a).bits() => self.truncate(a, to),
            Signedness::Signed => self.sign_extend(a, to),
            Signedness::Unsigned => self.zero_extend(a, to),
        }
    }

    /// The same unsigned number in a type that is no narrower.
    pub fn zero_extend(&mut self, a: Value, to: Type) -> Value {
        match (self.ty(a), to) {
            (from, _) if from == to => a,
            (Type::I1, _) => {
                let (one, zero) = (self.int(to, 1), self.int(to, 0));
                self.select(a, one, zero)
            }
            (_, Type::I64) => {
                let (low, high) = (self.zero_extend(a, Type::I32), self.u32(0));
                self.pair(low, high)
            }
            (from, Type::I32) => match self.as_conversion(a, Conversion::Truncate) {
                Some(whole) => self.binary_int(Binary::And, whole, from.mask() as i64),
                None => self.plain(Conversion::ZeroExtend, a, to, self.range(a).zero_extended(to)),
            },
            _ => {
                let wide = self.zero_extend(a, Type::I32);
                self.truncate(wide, to)
            }
        }
    }

    /// The same signed number in a type that is no narrower.
    pub fn sign_extend(&mut self, a: Value, to: Type) -> Value {
        match (self.ty(a), to) {
            (from, _) if from == to => a,
            (Type::I1, _) => {
                let (ones, zero) = (self.int(to, -1), self.int(to, 0));
                self.select(a, ones, zero)
            }
            (_, Type::I64) => {
                let low = self.sign_extend(a, Type::I32);
                let high = self.binary_int(Binary::AShr, low, 31);
                self.pair(low, high)
            }
            (from, Type::I32) => match self.as_conversion(a, Conversion::Truncate) {
                Some(whole) if self.range(whole).fits_signed(from.bits()) => whole,
                _ => self.plain(Conversion::SignExtend, a, to, self.range(a).sign_extended(to)),
            },
            _ => {
                let wide = self.sign_extend(a, Type::I32);
                self.truncate(wide, to)
            }
        }
    }

    /// The cheapest `I32` whose low bits are `a`.
    pub(super) fn any_extend(&mut self, a: Value) -> Value {
        match (self.constant(a), self.as_conversion(a, Conversion::Truncate)) {
            (Some(bits), _) => self.int(Type::I32, self.ty(a).signed(bits)),
            (_, Some(whole)) => whole,
            _ => self.zero_extend(a, Type::I32),
        }
    }

    /// The low bits of the integer `a`.
    pub fn truncate(&mut self, a: Value, to: Type) -> Value {
        if self.ty(a) == to {
            return a;
        }
        let mut word = if self.ty(a) == Type::I64 { self.low(a) } else { self.any_extend(a) };
        if to == Type::I32 {
            return word;
        }
        if to == Type::I1 {
            let bit = self.binary_int(Binary::And, word, 1);
            return self.compare_int(Predicate::NE, bit, 0);
        }
        if let Some((unmasked, mask)) = self.as_binary_with_constant(word, Binary::And)
            && mask & to.mask() == to.mask()
        {
            word = unmasked;
        }
        match self.op(word) {
            Op::Convert(Conversion::ZeroExtend | Conversion::SignExtend)
                if self.ty(self.arg(word, 0)) == to =>
            {
                self.arg(word, 0)
            }
            _ => self.plain(Conversion::Truncate, word, to, self.range(word).truncated(to)),
        }
    }

    /// The bits of `a` as another type of the same width.
    pub fn bitcast(&mut self, a: Value, to: Type) -> Value {
        let a = match self.as_conversion(a, Conversion::Bitcast) {
            Some(original) if self.ty(a) != to => original,
            _ => a,
        };
        if self.ty(a) == to { a } else { self.plain(Conversion::Bitcast, a, to, Range::full(to)) }
    }

    /// The `I64`, or the pair of 16-bit floats, with these halves.
    pub fn pair(&mut self, low: Value, high: Value) -> Value {
        let ty = self.ty(low).paired().unwrap_or(Type::Void);
        if let Some(constant) = self.fold(Op::Pair, ty, &[low, high]) {
            return constant;
        }
        if matches!((self.op(low), self.op(high)), (Op::Low, Op::High))
            && self.arg(low, 0) == self.arg(high, 0)
        {
            return self.arg(low, 0);
        }
        if ty.is_packed()
            && let Some(word) = self.word_with_fields(&[low, high])
        {
            return self.bitcast(word, ty);
        }
        let range = match self.as_binary_with_constant(high, Binary::AShr) {
            _ if ty != Type::I64 => Range::full(ty),
            Some((extended, 31)) if extended == low => self.range(low).sign_extended(ty),
            _ => Range::pair(self.range(low), self.range(high)),
        };
        self.pure(Op::Pair, ty, &[low, high], range)
    }

    /// The low half of an `I64` or of a pair of floats.
    pub fn low(&mut self, pair: Value) -> Value {
        let half = self.ty(pair).half().unwrap_or(Type::Void);
        let recomputes = self.optimisation == Optimisation::Full && self.rewrite_depth < 6;
        let simpler = match self.op(pair) {
            Op::Pair => Some(self.arg(pair, 0)),
            Op::Const(bits) => Some(self.bits(half, bits)),
            // The low half of these depends only on the low halves of their arguments.
            Op::Binary(op) if half == Type::I32 && recomputes => self.rewrite(|this| {
                use Binary::*;
                let (a, b) = (this.arg(pair, 0), this.arg(pair, 1));
                let by_halves = matches!(op, Add | Sub | Mul | And | Or | Xor);
                (by_halves || op == Shl && this.range(b).max() < 32).then(|| {
                    let (a, b) = (this.low(a), this.low(b));
                    this.binary(op, a, b)
                })
            }),
            _ => None,
        };
        simpler
            .unwrap_or_else(|| self.pure(Op::Low, half, &[pair], self.range(pair).truncated(half)))
    }

    /// The high half of an `I64` or of a pair of floats.
    pub fn high(&mut self, pair: Value) -> Value {
        let half = self.ty(pair).half().unwrap_or(Type::Void);
        match self.op(pair) {
            Op::Pair => self.arg(pair, 1),
            Op::Const(bits) => self.bits(half, bits >> half.bits()),
            _ if half == Type::I32 => {
                self.pure(Op::High, half, &[pair], self.range(pair).high_half())
            }
            _ => self.pure(Op::High, half, &[pair], Range::full(half)),
        }
    }

    /// The `to` that is nearest to the float `a`.
    pub fn resize_float(&mut self, a: Value, to: Type) -> Value {
        let from = self.ty(a);
        if from == to {
            return a;
        }
        if let Some(constant) = self.fold(Op::Convert(Conversion::Float), to, &[a]) {
            return constant;
        }
        if let Some(narrower) = self.as_conversion(a, Conversion::Float)
            && self.ty(narrower).bits() < from.bits()
            && (self.ty(narrower) == to || from == Type::F64)
        {
            return self.resize_float(narrower, to);
        }
        match (from, to) {
            (Type::Bf16, Type::F32) => {
                let bits = self.bitcast(a, Type::I16);
                let word = self.any_extend(bits);
                let word = self.binary_int(Binary::Shl, word, 16);
                self.bitcast(word, to)
            }
            (Type::F32, Type::Bf16) if !self.signature.rounds_to_bf16 => self.round_to_bf16(a),
            (Type::F32, Type::F16) if let Some(half) = self.rewrite(|this| this.in_f16(a)) => half,
            (Type::F32, _) | (_, Type::F32) => {
                self.plain(Conversion::Float, a, to, Range::full(to))
            }
            (Type::F64, _) => {
                let single = self.round_to_odd(a);
                self.resize_float(single, to)
            }
            _ => {
                let single = self.resize_float(a, Type::F32);
                self.resize_float(single, to)
            }
        }
    }

    fn round_to_bf16(&mut self, a: Value) -> Value {
        let bits = self.bitcast(a, Type::I32);
        let kept = self.binary_int(Binary::LShr, bits, 16);
        let odd = self.binary_int(Binary::And, kept, 1);
        let biased = self.binary(Binary::Add, bits, odd);
        let rounded = self.binary_int(Binary::Add, biased, 0x7fff);
        let quiet = self.binary_int(Binary::Or, bits, 0x40_0000);
        let is_nan = self.compare(Predicate::NAN, a, a);
        let word = self.select(is_nan, quiet, rounded);
        let word = self.binary_int(Binary::LShr, word, 16);
        let half = self.truncate(word, Type::I16);
        self.bitcast(half, Type::Bf16)
    }

    /// An `F32` that rounds to 16 bits as the `F64` `a` does: if inexact, its last bit is set.
    pub(super) fn round_to_odd(&mut self, a: Value) -> Value {
        let nearest = self.resize_float(a, Type::F32);
        let back = self.resize_float(nearest, Type::F64);
        let inexact = self.compare(Predicate::FNE, back, a);
        let [back, a] = [back, a].map(|value| self.unary(Unary::FAbs, value));
        let went_up = self.compare(Predicate::FGT, back, a);
        let bits = self.nudge_to_odd(nearest, inexact, went_up);
        self.bitcast(bits, Type::F32)
    }

    /// The bits of the odd float next to the exact value that was rounded to `nearest`.
    pub fn nudge_to_odd(&mut self, nearest: Value, inexact: Value, went_up: Value) -> Value {
        let ty = self.ty(nearest).as_integer();
        let bits = self.bitcast(nearest, ty);
        let (down, sticky) = (self.sign_extend(went_up, ty), self.zero_extend(inexact, ty));
        let truncated = self.binary(Binary::Add, bits, down);
        self.binary(Binary::Or, truncated, sticky)
    }

    fn integer_to_float(&mut self, a: Value, to: Type, mut signedness: Signedness) -> Value {
        if matches!(self.op(a), Op::Select)
            && self.args(a)[1..].iter().all(|&arm| self.constant(arm).is_some())
        {
            let arms = [1, 2].map(|i| self.integer_to_float(self.arg(a, i), to, signedness));
            return self.select(self.arg(a, 0), arms[0], arms[1]);
        }
        let range = self.range(a);
        let mut a = a;
        if range.is_non_negative() {
            signedness = Signedness::Unsigned;
        }
        let fits_word = match signedness {
            Signedness::Signed => range.fits_signed(32),
            Signedness::Unsigned => range.fits_unsigned(32),
        };
        if fits_word {
            a = self.resize(a, Type::I32, signedness);
        } else if to == Type::Bf16 {
            a = self.with_sticky_bit(a, signedness);
        }
        // Every integer that is inexact in f32 is infinite in f16, so rounding twice is harmless.
        let first = if matches!(to, Type::F16 | Type::F32) { Type::F32 } else { Type::F64 };
        let conversion = match signedness {
            Signedness::Signed => Conversion::FromSigned,
            Signedness::Unsigned => Conversion::FromUnsigned,
        };
        let float = self.plain(conversion, a, first, Range::full(first));
        self.resize_float(float, to)
    }

    /// An `I64` that is exact in f64, and rounds to any narrower float as `a` does.
    pub fn with_sticky_bit(&mut self, a: Value, signedness: Signedness) -> Value {
        let lost = self.binary_int(Binary::And, a, 0x7ff);
        let carried = self.binary_int(Binary::Add, lost, 0x7ff);
        let marked = self.binary(Binary::Or, a, carried);
        let coarse = self.binary_int(Binary::And, marked, !0x7ff);
        let bias = if signedness == Signedness::Signed { 1 << 52 } else { 0 };
        let biased = self.binary_int(Binary::Add, a, bias);
        let is_exact = self.compare_int(Predicate::ULT, biased, 1 << 53);
        self.select(is_exact, a, coarse)
    }

    fn plain(&mut self, conversion: Conversion, a: Value, to: Type, range: Range) -> Value {
        let op = Op::Convert(conversion);
        self.fold(op, to, &[a]).unwrap_or_else(|| self.pure(op, to, &[a], range))
    }
}
