//! Narrow floats one by one. Each is the low bits of an `I8`, whose other bits are any.
//!
//! The instructions work on packed values, so these methods find the dwords that values were taken
//! from, and give values that are known to lie side by side.

use wavelift_target::{MatrixElement, NarrowFloat, Recode, Way};

use super::{Builder, Signedness, Values};
use crate::ir::Binary::{And, LShr, Or, Shl};
use crate::ir::{Conversion, Op, Predicate, Type, Value};

/// How far back some bits are followed.
const SEARCH_DEPTH: u32 = 10;
/// Fewer values of six bits are not worth an instruction that converts 32.
const SHORTEST_BLOCK: usize = 8;
const BLOCK: usize = 32;
const ONE: u32 = 0x3f80_0000;

fn wide_element(ty: Type) -> MatrixElement {
    match ty {
        Type::F16 => MatrixElement::F16,
        Type::Bf16 => MatrixElement::Bf16,
        _ => MatrixElement::F32,
    }
}

impl Builder {
    /// An `I32` whose low `bits` start at bit `at` of some dwords.
    pub(super) fn bits_among(&mut self, dwords: &[Value], at: u32, bits: u32) -> Value {
        let (index, start) = (at as usize / 32, at % 32);
        let low = self.binary_int(LShr, dwords[index], start.into());
        if start + bits <= 32 {
            return low;
        }
        let high = self.binary_int(Shl, dwords[index + 1], (32 - start).into());
        self.binary(Or, low, high)
    }

    /// The values of so many bits, at most 8, that some dwords start with.
    pub fn unpack_bits(&mut self, dwords: &[Value], bits: u32, count: usize) -> Values {
        let each = |i: u32| {
            let wide = self.bits_among(dwords, i * bits, bits);
            self.truncate(wide, Type::I8)
        };
        (0..count as u32).map(each).collect()
    }

    /// The dwords that hold the low `bits` of each value, without gaps. Zeros fill the last.
    pub fn pack_bits(&mut self, values: &[Value], bits: u32) -> Values {
        let bits = bits as usize;
        let dword = |start: usize| {
            // Each piece is a value, its first bit that lies here, how many do, and where.
            let pieces = (start / bits..(start + 32).div_ceil(bits).min(values.len())).map(|i| {
                let (from, to) = ((i * bits).max(start), (i * bits + bits).min(start + 32));
                (values[i], (from - i * bits) as u32, (to - from) as u32, (from - start) as u32)
            });
            let origin = |(value, first, count, at)| {
                self.origin_of_bits(value, first, count).filter(|it| it.1 == at).map(|it| it.0)
            };
            let whole = pieces.clone().map(origin).reduce(|a, b| a.filter(|_| a == b)).flatten();
            if let Some(word) = whole.filter(|_| start + 32 <= values.len() * bits) {
                return word;
            }
            let zero = self.u32(0);
            pieces.fold(zero, |word, (value, first, count, at)| {
                let wide = self.any_extend(value);
                let lowered = self.binary_int(LShr, wide, first.into());
                let own = self.binary_int(And, lowered, (1 << count) - 1);
                let placed = self.binary_int(Shl, own, at.into());
                self.binary(Or, word, placed)
            })
        };
        (0..values.len() * bits).step_by(32).map(dword).collect()
    }

    /// The `I32` that `count` bits of `value` from `first` on were moved from, and where they are there.
    fn origin_of_bits(&self, mut value: Value, mut first: u32, count: u32) -> Option<(Value, u32)> {
        let mut origin = None;
        for _ in 0..SEARCH_DEPTH {
            if self.ty(value) == Type::I32 {
                origin = Some((value, first));
            }
            let mask = ((1 << count) - 1) << first;
            let constant = self.args(value).get(1).and_then(|&second| self.constant(second));
            let by = constant.unwrap_or(0) as u32;
            first = match (self.op(value), constant) {
                (Op::Convert(Conversion::Truncate | Conversion::ZeroExtend), _)
                    if mask & !self.ty(self.arg(value, 0)).mask() == 0 =>
                {
                    first
                }
                (Op::Binary(LShr), Some(..32)) if first + by + count <= 32 => first + by,
                (Op::Binary(Shl), Some(..32)) if by <= first => first - by,
                (Op::Binary(And), Some(kept)) if kept & mask == mask => first,
                _ if let Some(source) = self.sole_source(value, mask) => {
                    value = source;
                    continue;
                }
                _ => break,
            };
            value = self.arg(value, 0);
        }
        origin
    }

    /// The bits of the `F32` whose exponent is that of a scale, or of any float.
    pub fn scale_operand(&mut self, scale: Value) -> Value {
        if self.ty(scale) != Type::I8 {
            let single = self.single_for_narrowing(scale);
            return self.bitcast(single, Type::I32);
        }
        let wide = self.zero_extend(scale, Type::I32);
        self.binary_int(Shl, wide, 23)
    }

    /// An `F32` that rounds to any narrow float as `x` does.
    fn single_for_narrowing(&mut self, x: Value) -> Value {
        if self.ty(x) == Type::F64 { self.round_to_odd(x) } else { self.resize_float(x, Type::F32) }
    }

    /// A float that rounds to any narrow one as the integer `a` does.
    pub fn integer_for_narrowing(&mut self, a: Value, signedness: Signedness) -> Value {
        let a = if self.ty(a) == Type::I64 { self.with_sticky_bit(a, signedness) } else { a };
        let conversion = match signedness {
            Signedness::Signed => Conversion::FromSigned,
            Signedness::Unsigned => Conversion::FromUnsigned,
        };
        self.convert(conversion, a, if self.ty(a).bits() <= 16 { Type::F32 } else { Type::F64 })
    }

    /// The `to` that is nearest to a float times, or over, a [`Self::scale_operand`].
    pub fn scale_float(&mut self, x: Value, scale: Value, divides: bool, to: Type) -> Value {
        let exact = self.resize_float(x, Type::F64);
        let scaled = self.scaled(exact, Some(scale), divides);
        self.resize_float(scaled, to)
    }

    /// Values of `format` as floats of type `to`, each times its [`Self::scale_operand`] if there are any.
    pub fn widen_floats(
        &mut self,
        codes: &[Value],
        format: NarrowFloat,
        scales: &[Value],
        to: Type,
    ) -> Values {
        if to == Type::F64 || format == NarrowFloat::E8M0 {
            let singles = match format {
                NarrowFloat::E8M0 => codes.iter().map(|&code| self.value_of_scale(code)).collect(),
                _ => self.widen_floats(codes, format, &[], Type::F32),
            };
            let each = |(i, single)| {
                let wide = if to == Type::F64 { self.resize_float(single, to) } else { single };
                let scaled = self.scaled(wide, scales.get::<usize>(i).copied(), false);
                self.resize_float(scaled, to)
            };
            return singles.into_iter().enumerate().map(each).collect();
        }
        let (mut floats, bits) = (Values::new(), format.bits());
        while floats.len() < codes.len() {
            let (scale, run) = self.run_with_one_scale(format, scales, floats.len(), codes.len());
            let codes = &codes[floats.len()..][..run];
            let wide = if scale.is_some() { wide_element(to) } else { MatrixElement::F32 };
            let mut recode = Recode {
                way: Way::Widen,
                count: 1,
                narrow: format,
                wide,
                is_scaled: scale.is_some(),
            };
            let origin = |i: usize| {
                self.origin_of_bits(*codes.get(i)?, 0, bits).filter(|it| it.1 % bits == 0)
            };
            let (first, second) = (origin(0).filter(|_| bits != 6), origin(1));
            let (word, start) = first.unwrap_or_else(|| (self.any_extend(codes[0]), 0));
            let has_partner = start % (2 * bits) == 0 && second == Some((word, start + bits));
            let (mut args, wanted) = if bits == 6 && run >= SHORTEST_BLOCK {
                recode.count = BLOCK as u8;
                (self.pack_bits(codes, bits), 0..run as u32)
            } else {
                let has_partner = has_partner && bits != 6;
                recode.count = 1 + u8::from(has_partner || bits == 4);
                let own = start % recode.narrow_bits() / bits;
                (Values::from_slice(&[word]), own..own + 1 + u32::from(has_partner))
            };
            args.resize(recode.dwords()[0] as usize, self.u32(0));
            args.extend(scale);
            let dwords = self.recode(recode, (start / recode.narrow_bits()) as u8, &args);
            for i in wanted {
                let float = self.float_among(&dwords, wide, i);
                floats.push(self.resize_float(float, to));
            }
        }
        floats
    }

    /// The values of `format` nearest to some floats, each over its scale if there are any.
    pub fn narrow_floats(
        &mut self,
        floats: &[Value],
        format: NarrowFloat,
        scales: &[Value],
    ) -> Values {
        if self.ty(floats[0]) == Type::F64 || format == NarrowFloat::E8M0 {
            let each = |(i, &float)| {
                let float = if self.ty(float) == Type::F64 {
                    float
                } else {
                    self.resize_float(float, Type::F32)
                };
                let scaled = self.scaled(float, scales.get::<usize>(i).copied(), true);
                let single = self.single_for_narrowing(scaled);
                if scales.is_empty() {
                    return single;
                }
                // A scale that is NaN must leave the sign, as in the instructions. No conversion
                // promises that of a NaN, so it is copied last.
                let sign = if self.ty(float) == Type::F64 {
                    let bits = self.bitcast(float, Type::I64);
                    let high = self.high(bits);
                    self.bitcast(high, Type::F32)
                } else {
                    float
                };
                self.binary(crate::Binary::CopySign, single, sign)
            };
            let singles: Values = floats.iter().enumerate().map(each).collect();
            return match format {
                NarrowFloat::E8M0 => {
                    singles.iter().map(|&single| self.scale_below(single)).collect()
                }
                _ => self.narrow_floats(&singles, format, &[]),
            };
        }
        let (mut codes, bits) = (Values::new(), format.bits());
        while codes.len() < floats.len() {
            // These conversions write the fields of one result.
            let (mut dwords, mut places, mut field) = (Values::new(), Vec::new(), 0);
            loop {
                let done = codes.len() + places.len();
                let (scale, run) = self.run_with_one_scale(format, scales, done, floats.len());
                let count = match bits {
                    6 if run >= SHORTEST_BLOCK => BLOCK,
                    6 => 1,
                    _ => 2,
                };
                let ty = if scale.is_some() && count > 1 { self.ty(floats[0]) } else { Type::F32 };
                let (wide, is_scaled) = (wide_element(ty), scale.is_some());
                let recode = Recode {
                    way: Way::Nearest,
                    count: count as u8,
                    narrow: format,
                    wide,
                    is_scaled,
                };
                let own = (0..count).map(|i| self.resize_float(floats[done + i.min(run - 1)], ty));
                let own: Values = own.collect();
                let chunks = own.chunks(32 / ty.bits() as usize);
                let mut args: Values = chunks.map(|chunk| self.dword_of_floats(chunk)).collect();
                args.extend(scale.into_iter().chain(dwords.first().copied()));
                dwords = self.recode(recode, field, &args);
                let start = u32::from(field) * recode.narrow_bits();
                places.extend((0..count.min(run) as u32).map(|i| start + i * bits));
                field += 1;
                if bits == 6
                    || u32::from(field) == recode.fields()
                    || done + count.min(run) == floats.len()
                {
                    break;
                }
            }
            for at in places {
                let wide = self.bits_among(&dwords, at, bits);
                codes.push(self.truncate(wide, Type::I8));
            }
        }
        codes
    }

    /// The scale of value `first`, and how many from there on share it, up to a block. The
    /// instructions for fewer than eight bits always take one.
    fn run_with_one_scale(
        &mut self,
        format: NarrowFloat,
        scales: &[Value],
        first: usize,
        end: usize,
    ) -> (Option<Value>, usize) {
        let scale = scales.get(first).copied();
        let run = (first..end).take(BLOCK).take_while(|&i| scales.get(i).copied() == scale).count();
        (scale.or_else(|| (format.bits() < 8).then(|| self.u32(ONE))), run)
    }

    fn value_of_scale(&mut self, code: Value) -> Value {
        let (normal, nan) = (self.scale_operand(code), self.u32(0x7fc0_0000));
        // The least scale is a subnormal f32.
        let finite = self.binary_int(crate::Binary::UMax, normal, 1 << 22);
        let is_nan = self.compare_int(Predicate::EQ, normal, 0xff << 23);
        let bits = self.select(is_nan, nan, finite);
        self.bitcast(bits, Type::F32)
    }

    fn scale_below(&mut self, single: Value) -> Value {
        let bits = self.bitcast(single, Type::I32);
        let exponent = self.binary_int(LShr, bits, 23);
        self.truncate(exponent, Type::I8)
    }
}
