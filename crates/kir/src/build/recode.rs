//! Conversions of packed narrow floats, and the arithmetic that stands in for their instructions.

use wavelift_target::{MatrixElement, NarrowFloat, Recode, RecodePlan};

use super::{Builder, Values};
use crate::eval::packed;
use crate::ir::Binary::*;
use crate::ir::{Compound, Flushing, Op, Predicate, RecodeArgs, Recoding, Type, Value};
use crate::range::Range;

/// The stored bits of an f32's significand.
const DIGITS: u32 = 23;
const INFINITY: i64 = 0x7f80_0000;
const NAN: u32 = 0x7fc0_0000;

/// The bits of the f32 that is the least normal value of `format`.
fn least_normal(format: NarrowFloat) -> i64 {
    i64::from(128 - format.bias()) << DIGITS
}

/// What a normal code lacks of an f32's bits, once its significand has been moved to the same place.
fn rebias(format: NarrowFloat) -> i64 {
    least_normal(format) - (1 << DIGITS)
}

impl Builder {
    /// The dwords that `recode` makes of `args`, with its narrow values in `field`.
    pub fn recode(&mut self, recode: Recode, field: u8, args: &[Value]) -> Values {
        let dwords = 0..recode.dwords()[1] as u8;
        dwords.map(|dword| self.recoded_dword(Recoding { recode, field, dword }, args)).collect()
    }

    pub(super) fn recoded_dword(&mut self, recoding: Recoding, args: &[Value]) -> Value {
        let constants: Option<Vec<u64>> = args.iter().map(|&arg| self.constant(arg)).collect();
        if let Some((bits, true)) = constants.map(|bits| packed::recode(recoding, &bits))
            && self.signature.flushing == Flushing::default()
        {
            return self.u32(bits);
        }
        self.over_old(recoding, args, 0)
    }

    /// The conversion, whose bits `replaced` nothing reads. Once a chain of them has written every
    /// field, the first needs no old value, and so no register to be set.
    fn over_old(&mut self, recoding: Recoding, args: &[Value], replaced: u32) -> Value {
        let (mut args, replaced) = (Values::from_slice(args), replaced | recoding.written());
        if let Some(old) = recoding.split(&args).old.filter(|_| self.optimises()) {
            args.pop();
            match self.op(old) {
                _ if replaced == u32::MAX => {}
                Op::Compound(Compound::Recode(earlier)) if earlier.written() & replaced == 0 => {
                    let own = Values::from_slice(self.args(old));
                    args.push(self.over_old(earlier, &own, replaced));
                }
                _ => args.push(old),
            }
        }
        self.pure(
            Op::Compound(Compound::Recode(recoding)),
            Type::I32,
            &args,
            Range::full(Type::I32),
        )
    }

    /// What a [`Compound::Recode`] gives, by a plan that is not its own instruction.
    pub(super) fn expand_recode(
        &mut self,
        recoding: Recoding,
        args: &[Value],
        plan: RecodePlan,
    ) -> Value {
        let args = recoding.split(args);
        match recoding.recode.narrows() {
            true => self.expand_narrowing(recoding, args, plan),
            false => self.expand_widening(recoding, args, plan),
        }
    }

    fn expand_widening(
        &mut self,
        recoding: Recoding,
        args: RecodeArgs<Value>,
        plan: RecodePlan,
    ) -> Value {
        let Recoding { recode, field, dword } = recoding;
        let in_dword = (32 / recode.wide.bits()).min(recode.count.into());
        let first = u32::from(dword) * in_dword;
        let in_f32 = Recode { wide: MatrixElement::F32, is_scaled: false, ..recode };
        let widen = |i: u32| {
            let bits = if plan == RecodePlan::ThroughF32 {
                self.recode(in_f32, field, args.values)[i as usize]
            } else {
                let code =
                    self.bits_among(args.values, recoding.narrow_start(i), recode.narrow.bits());
                self.decode(recode.narrow, code)
            };
            let value = self.bitcast(bits, Type::F32);
            let value = self.scaled(value, args.scale, false);
            self.resize_float(value, Type::of_element(recode.wide).unwrap_or(Type::F32))
        };
        let floats: Values = (first..first + in_dword).map(widen).collect();
        self.dword_of_floats(&floats)
    }

    fn expand_narrowing(
        &mut self,
        recoding: Recoding,
        args: RecodeArgs<Value>,
        plan: RecodePlan,
    ) -> Value {
        let Recoding { recode, field, dword } = recoding;
        let RecodeArgs { values, mut seed, scale, old } = args;
        let given_and_scaled = |b: &mut Builder, i: u32| {
            let given = b.float_among(values, recode.wide, i);
            let given = b.resize_float(given, Type::F32);
            [given, b.scaled(given, scale, true)].map(|float| b.bitcast(float, Type::I32))
        };
        if plan == RecodePlan::ThroughF32 {
            let mut args: Values =
                (0..recode.count.into()).map(|i| given_and_scaled(self, i)[1]).collect();
            args.extend(seed.into_iter().chain(old));
            let in_f32 = Recode { wide: MatrixElement::F32, is_scaled: false, ..recode };
            return self.recode(in_f32, field, &args)[0];
        }
        let old = old.unwrap_or_else(|| self.u32(0));
        let mut word = self.binary_int(And, old, (!recoding.written()).into());
        for i in 0..recode.count.into() {
            let at = i64::from(recoding.narrow_start(i)) - 32 * i64::from(dword);
            if (1 - i64::from(recode.narrow.bits())..32).contains(&at) {
                let [given, scaled] = given_and_scaled(self, i);
                let code = self.encode(recode.narrow, scaled, given, seed);
                let placed = self.binary_int(if at < 0 { LShr } else { Shl }, code, at.abs());
                word = self.binary(Or, word, placed);
            }
            seed = seed.map(|seed| self.next_seed(seed));
        }
        word
    }

    /// The step of `v_prng_b32`.
    pub fn next_seed(&mut self, seed: Value) -> Value {
        let (doubled, top) = (self.binary_int(Shl, seed, 1), self.binary_int(AShr, seed, 31));
        let taps = self.binary_int(And, top, wavelift_target::next_seed(1 << 31).into());
        self.binary(Xor, doubled, taps)
    }

    /// A float times, or over, the scale in the exponent field of the `I32` `scale`.
    pub(super) fn scaled(&mut self, value: Value, scale: Option<Value>, divides: bool) -> Value {
        let Some(scale) = scale else { return value };
        let field = self.binary_int(LShr, scale, DIGITS.into());
        let (field, bias) = (self.binary_int(And, field, 0xff), self.u32(127));
        if field == bias {
            return value;
        }
        let power =
            if divides { self.binary(Sub, bias, field) } else { self.binary(Sub, field, bias) };
        let (scaled, nan) =
            (self.binary(Ldexp, value, power), self.float(self.ty(value), f64::NAN));
        let is_nan = self.compare_int(Predicate::EQ, field, 0xff);
        self.select(is_nan, nan, scaled)
    }

    /// The bits of the `F32` that the low bits of `code` stand for. No step meets a subnormal f32.
    fn decode(&mut self, format: NarrowFloat, code: Value) -> Value {
        let sign = i64::from(format.sign());
        let magnitude = self.binary_int(And, code, sign - 1);
        let aligned = self.binary_int(Shl, magnitude, (DIGITS - format.mantissa_bits()).into());
        let normal = self.binary_int(Add, aligned, rebias(format));
        // That took a subnormal code for a normal one. Twice it, less the least normal value, is
        // right for those, and for the others is too much.
        let (float, two) = (self.bitcast(normal, Type::F32), self.float(Type::F32, 2.0));
        let less = self.bits(Type::F32, least_normal(format) as u64 | 1 << 31);
        let subnormal = self.fma(float, two, less);
        let subnormal = self.bitcast(subnormal, Type::I32);
        let mut bits = self.binary(UMin, normal, subnormal);

        let mut replace = |b: &mut Builder, predicate, tested, code: u8, with: u32| {
            let (holds, with) = (b.compare_int(predicate, tested, code.into()), b.u32(with));
            bits = b.select(holds, with, bits);
        };
        match format {
            NarrowFloat::E4M3 => replace(self, Predicate::EQ, magnitude, format.nan(), NAN),
            NarrowFloat::E5M2 => {
                replace(self, Predicate::EQ, magnitude, format.overflow(), INFINITY as u32);
                replace(self, Predicate::UGT, magnitude, format.overflow(), NAN);
            }
            _ if format.is_fnuz() => {
                let byte = self.binary_int(And, code, 0xff);
                replace(self, Predicate::EQ, byte, format.nan(), NAN);
            }
            _ => {}
        }
        let at_top = self.binary_int(Shl, code, (32 - format.bits()).into());
        let sign = self.binary_int(And, at_top, 1 << 31);
        self.binary(Or, bits, sign)
    }

    /// The code for the `F32` with these `bits`, and the sign of `signed`.
    fn encode(
        &mut self,
        format: NarrowFloat,
        bits: Value,
        signed: Value,
        seed: Option<Value>,
    ) -> Value {
        let dropped = i64::from(DIGITS - format.mantissa_bits());
        let whole = self.binary_int(And, bits, i32::MAX.into());
        // Whatever is too large, and NaN, becomes the value that the code for an overflow would have.
        let limit = (i64::from(format.overflow()) << dropped) + rebias(format);
        let magnitude = self.binary_int(UMin, whole, limit);
        let exponent = self.binary_int(And, magnitude, INFINITY);
        let binade = self.binary_int(UMax, exponent, least_normal(format));
        let units = match seed {
            // The last place of the sum is that of the format, so the adder rounds.
            None => {
                let large = self.binary_int(Add, binade, dropped << DIGITS);
                let [x, y] = [magnitude, large].map(|bits| self.bitcast(bits, Type::F32));
                let sum = self.binary(FAdd, x, y);
                let sum = self.bitcast(sum, Type::I32);
                self.binary(Sub, sum, large)
            }
            Some(seed) => {
                let stored = self.binary_int(And, magnitude, (1 << DIGITS) - 1);
                let significand = self.binary_int(Or, stored, 1 << DIGITS);
                let below = self.binary(Sub, binade, exponent);
                let below = self.binary_int(LShr, below, DIGITS.into());
                let below = self.binary_int(UMin, below, 31);
                let aligned = self.binary(LShr, significand, below);
                let noise = self.binary_int(LShr, seed, 32 - dropped);
                let sum = self.binary(Add, aligned, noise);
                self.binary_int(LShr, sum, dropped)
            }
        };
        let binades = self.binary_int(LShr, binade, dropped);
        let biased = self.binary(Add, binades, units);
        let code = self.binary_int(Sub, biased, least_normal(format) >> dropped);
        let mut code = self.binary_int(And, code, (2 * i64::from(format.sign())) - 1);
        if format.nan() != format.overflow() {
            let (is_nan, nan) =
                (self.compare_int(Predicate::UGT, whole, INFINITY), self.u32(format.nan().into()));
            code = self.select(is_nan, nan, code);
        }
        let sign = self.binary_int(LShr, signed, (32 - format.bits()).into());
        let sign = self.binary_int(And, sign, format.sign().into());
        let signed = self.binary(Or, code, sign);
        if !format.is_fnuz() {
            return signed;
        }
        let is_zero = self.compare_int(Predicate::EQ, code, 0);
        self.select(is_zero, code, signed)
    }

    /// Float number `i` of those that are packed in some dwords.
    pub(super) fn float_among(
        &mut self,
        dwords: &[Value],
        element: MatrixElement,
        i: u32,
    ) -> Value {
        match Type::of_element(element).unwrap_or(Type::F32) {
            Type::F32 => self.bitcast(dwords[i as usize], Type::F32),
            ty => self.field(dwords[i as usize / 2], ty, i as usize % 2),
        }
    }

    /// The `I32` that holds an `F32`, or one or two floats of 16 bits.
    pub(super) fn dword_of_floats(&mut self, floats: &[Value]) -> Value {
        match *floats {
            [float] => {
                let bits = self.bitcast(float, self.ty(float).as_integer());
                self.zero_extend(bits, Type::I32)
            }
            _ => self.word_of(floats),
        }
    }
}
