//! Float arithmetic and conversions. Signs and magnitudes become source modifiers.

use wavelift_isa::Op::{self, *};
use wavelift_isa::{Format, Modifiers};
use wavelift_kir::Binary::{self, *};
use wavelift_kir::{self as kir, Conversion, Type, Unary, Value, float_from_bits};

use super::{Place, Selector, spread, word};
use crate::mir::{Arg, Bank, Node};

/// The one of these instructions, for f16, f32, f64 and packed f16, that suits `ty`.
fn by_type(ty: Type, [half, single, double, packed]: [Op; 4]) -> Op {
    match ty {
        Type::F16 => half,
        Type::F32 => single,
        Type::F64 => double,
        _ => packed,
    }
}

/// The instructions for two values and for three, if any chip has them.
fn min_max_instructions(op: Binary, ty: Type) -> (Op, Option<Op>) {
    let (two, [half, single], packed) = match op {
        MinNum => ([VMinF16, VMinF32, VMinF64, VPkMinF16], [VMin3F16, VMin3F32], None),
        MaxNum => ([VMaxF16, VMaxF32, VMaxF64, VPkMaxF16], [VMax3F16, VMax3F32], None),
        Minimum => (
            [VMinimumF16, VMinimumF32, VMinimumF64, VPkMinimumF16],
            [VMinimum3F16, VMinimum3F32],
            Some(VPkMinimum3F16),
        ),
        _ => (
            [VMaximumF16, VMaximumF32, VMaximumF64, VPkMaximumF16],
            [VMaximum3F16, VMaximum3F32],
            Some(VPkMaximum3F16),
        ),
    };
    let three = match ty {
        Type::F16 => Some(half),
        Type::F32 => Some(single),
        Type::F64 => None,
        _ => packed,
    };
    (by_type(ty, two), three)
}

/// The reciprocal of a divisor whose fraction is all ones lies just past a tie, and Newton's step
/// stops short of it, which misrounds the quotient. Adding 2^-47 to the step's error carries it over,
/// and spoils no other f32 quotient, whichever of the two nearest floats `v_rcp_f32` gives.
const TIE_BREAKER: f32 = 1.0 / (1u64 << 47) as f32;

impl Selector<'_> {
    pub(super) fn float_unary(&mut self, value: Value, op: Unary) -> Place {
        let ty = self.kernel.ty(value);
        let [half, single, double] = match op {
            Unary::FNeg => {
                return self
                    .on_sign(value, |this, top, sign| this.on_words(Xor, top, Arg::Const(sign)));
            }
            Unary::FAbs => {
                return self
                    .on_sign(value, |this, top, sign| this.on_words(And, top, Arg::Const(!sign)));
            }
            Unary::Floor => [VFloorF16, VFloorF32, VFloorF64],
            Unary::Ceil => [VCeilF16, VCeilF32, VCeilF64],
            Unary::Truncate => [VTruncF16, VTruncF32, VTruncF64],
            Unary::RoundEven => [VRndneF16, VRndneF32, VRndneF64],
            Unary::RoughRcp => [VRcpF16, VRcpF32, VRcpF64],
            Unary::RoughRsqrt => [VRsqF16, VRsqF32, VRsqF64],
            Unary::RoughSqrt => [VSqrtF16, VSqrtF32, VSqrtF64],
            Unary::RoughExp2 if ty == Type::F32 => [VExpF32; 3],
            Unary::RoughLog2 if ty == Type::F32 => [VLogF32; 3],
            Unary::RoughCosine if ty == Type::F32 => [VCosF32; 3],
            Unary::RoughSine if ty == Type::F32 => [VSinF32; 3],
            _ => unreachable!("lowering leaves no {op:?} on {ty}"),
        };
        spread(
            self.with_modifiers(by_type(ty, [half, single, double, half]), self.kernel.args(value)),
        )
    }

    /// Changes the dword of the first argument that has the sign. `change` gets it and its sign bits.
    fn on_sign(&mut self, value: Value, change: impl FnOnce(&mut Self, Arg, u32) -> Arg) -> Place {
        let (ty, mut place) = (self.kernel.ty(value), self.place_of(value, 0));
        let sign = match ty.bits() {
            _ if ty.is_packed() => 0x8000_8000,
            16 => 0x8000,
            _ => 0x8000_0000,
        };
        let top = self.dwords(ty) - 1;
        place[top] = change(self, place[top], sign);
        place
    }

    pub(super) fn float_binary(&mut self, value: Value, op: Binary) -> Place {
        let (ty, args) = (self.kernel.ty(value), self.kernel.args(value));
        spread(match op {
            _ if let Some(mixed) = self.mixed(value) => mixed,
            FAdd => self.with_modifiers(by_type(ty, [VAddF16, VAddF32, VAddF64, VPkAddF16]), args),
            FMul => self.with_modifiers(by_type(ty, [VMulF16, VMulF32, VMulF64, VPkMulF16]), args),
            FSub => {
                let mut node =
                    self.modified(by_type(ty, [VSubF16, VSubF32, VAddF64, VPkAddF16]), args);
                if matches!(node.op, VAddF64 | VPkAddF16) {
                    negate(&mut node, 1);
                }
                self.vector_node(node)[0]
            }
            FDiv => self.divide(value),
            Ldexp => self.with_modifiers(if ty == Type::F64 { VLdexpF64 } else { VLdexpF32 }, args),
            CopySign => {
                let from = self.place_of(value, 1)[self.dwords(ty) - 1];
                return self.on_sign(value, |this, top, sign| {
                    this.vector(VBfiB32, &[Arg::Const(!sign), top, from])
                });
            }
            _ => self.min_max(value, op),
        })
    }

    pub(super) fn fma(&mut self, value: Value) -> Place {
        let op = by_type(self.kernel.ty(value), [VFmaF16, VFmaF32, VFmaF64, VPkFmaF16]);
        spread(
            self.mixed(value).unwrap_or_else(|| self.with_modifiers(op, self.kernel.args(value))),
        )
    }

    fn min_max(&mut self, value: Value, op: Binary) -> Arg {
        let ty = self.kernel.ty(value);
        let (two, three) = min_max_instructions(op, ty);
        // The packed instruction serves one f16 too.
        let packed = min_max_instructions(op, Type::F16x2).1.filter(|_| ty == Type::F16);
        let three = three.into_iter().chain(packed).find(|op| op.exists_on(self.chip));
        for (inner, c) in self.either_order(value) {
            let fused = match (three, self.absorb(value, inner, op)) {
                (Some(three), Some((a, b))) => Some((three, [a, b, c])),
                _ => self.clamp(value, op, inner, c),
            };
            if let Some((fused, args)) = fused {
                self.notes[value.index()].is_fused = true;
                return self.with_modifiers(fused, &args);
            }
        }
        let (a, b) = (self.kernel.arg(value, 0), self.kernel.arg(value, 1));
        match three {
            Some(three) if !two.exists_on(self.chip) => self.with_modifiers(three, &[a, b, b]),
            _ => self.with_modifiers(two, &[a, b]),
        }
    }

    /// `minnum(maxnum(x, low), high)` as a median, which gives `low` for a NaN as well.
    fn clamp(
        &self,
        value: Value,
        op: Binary,
        inner: Value,
        high: Value,
    ) -> Option<(Op, [Value; 3])> {
        let (x, low) = self.absorb(value, inner, MaxNum)?;
        let number = |bound| Some(float_from_bits(self.kernel.constant(bound)?, Type::F32));
        let is_clamp =
            op == MinNum && self.kernel.ty(value) == Type::F32 && number(low)? < number(high)?;
        is_clamp.then_some((VMed3F32, [x, low, high]))
    }

    /// The sequence that the `div` instructions were made for: scale both away from the ends of the
    /// range, refine a reciprocal and the quotient, then undo the scale and mend the special cases.
    fn divide(&mut self, value: Value) -> Arg {
        let is_double = self.kernel.ty(value) == Type::F64;
        let ([scale, rcp, fma, multiply, last_fma, fixup], one) = if is_double {
            let one = self.whole([Arg::Const(0), Arg::Const(0x3ff0_0000)], wavelift_isa::Type::F64);
            ([VDivScaleF64, VRcpF64, VFmaF64, VMulF64, VDivFmasF64, VDivFixupF64], one)
        } else {
            (
                [VDivScaleF32, VRcpF32, VFmaF32, VMulF32, VDivFmasF32, VDivFixupF32],
                Arg::Const(1f32.to_bits()),
            )
        };
        // `v_div_scale` must name one register twice, so neither can be left to the constant bus.
        let [n, d] = [0, 1]
            .map(|i| Arg::from(self.tuple(super::parts(&self.place_of(value, i)), Bank::Vector)));
        let scaled_d = self.vector_without_mask(scale, &[d, d, n]);
        let residual = |this: &mut Self, estimate, of| {
            let mut node = Node::new(fma, &[], &[scaled_d, estimate, of]);
            negate(&mut node, 0);
            this.vector_node(node)[0]
        };
        let mut reciprocal = self.vector(rcp, &[scaled_d]);
        let [scaled_n, rescales] = self.vector_node(Node::new(scale, &[], &[n, d, n]));
        for _ in 0..if is_double { 2 } else { 1 } {
            let mut error = residual(self, reciprocal, one);
            if !is_double {
                error = self.vector(VAddF32, &[Arg::Const(TIE_BREAKER.to_bits()), error]);
            }
            reciprocal = self.vector(fma, &[error, reciprocal, reciprocal]);
        }
        if is_double {
            reciprocal = self.past_the_tie(reciprocal, scaled_d);
        }
        let mut quotient = self.vector(multiply, &[scaled_n, reciprocal]);
        if !is_double {
            let error = residual(self, quotient, scaled_n);
            quotient = self.vector(fma, &[error, reciprocal, quotient]);
        }
        let error = residual(self, quotient, scaled_n);
        let quotient = self.vector(last_fma, &[error, reciprocal, quotient, rescales]);
        self.vector(fixup, &[quotient, d, n])
    }

    /// Sets the last bit of an f64 reciprocal if the divisor's fraction is all ones: see [`TIE_BREAKER`].
    fn past_the_tie(&mut self, reciprocal: Arg, divisor: Arg) -> Arg {
        let ([low, high], divisor) = (super::spread(reciprocal), super::spread(divisor));
        let top = self.vector(VOrB32, &[Arg::Const(0xfff0_0000), divisor[1]]);
        let ones = self.vector(VAndB32, &[top, divisor[0]]);
        let odd_if_all = self.vector(VMaxU32, &[Arg::Const(!1), ones]);
        let low = self.vector(VAndOrB32, &[odd_if_all, Arg::Const(1), low]);
        self.tuple(&[low, high], Bank::Vector).into()
    }

    pub(super) fn convert(&mut self, value: Value, conversion: Conversion) -> Place {
        let a = self.kernel.arg(value, 0);
        let op = match (conversion, self.kernel.ty(a), self.kernel.ty(value)) {
            (Conversion::Bitcast, ..) => {
                self.notes[value.index()].is_extended =
                    self.notes[a.index()].is_extended && !self.notes[value.index()].wants_sign;
                return self.place(a);
            }
            (Conversion::Truncate, ..) => return self.place(a),
            (Conversion::ZeroExtend, ..) => return word(self.extend(a, false)),
            (Conversion::SignExtend, ..) => return word(self.extend(a, true)),
            (Conversion::Float, Type::F16, _) if let Some(wide) = self.widened_high_half(a) => {
                return word(wide);
            }
            (Conversion::Float, _, Type::F16) if let Some(half) = self.half_of_short(value) => {
                return word(half);
            }
            (Conversion::FromUnsigned, _, Type::F32) if let Some(float) = self.float_of_byte(a) => {
                return word(float);
            }
            (Conversion::Float, _, Type::Bf16) => {
                return word(self.with_modifiers(VCvtPkBf16F32, &[a, a]));
            }
            (Conversion::Float, Type::F16, _) => VCvtF32F16,
            (Conversion::Float, Type::F64, _) => VCvtF32F64,
            (Conversion::Float, _, Type::F16) => VCvtF16F32,
            (Conversion::Float, ..) => VCvtF64F32,
            (Conversion::FromSigned, _, Type::F32) => VCvtF32I32,
            (Conversion::FromSigned, ..) => VCvtF64I32,
            (Conversion::FromUnsigned, _, Type::F32) => VCvtF32U32,
            (Conversion::FromUnsigned, ..) => VCvtF64U32,
            (Conversion::ToSigned, Type::F32, _) => VCvtI32F32,
            (Conversion::ToSigned, ..) => VCvtI32F64,
            (Conversion::ToUnsigned, Type::F32, _) => VCvtU32F32,
            (Conversion::ToUnsigned, ..) => VCvtU32F64,
        };
        let result = self.with_modifiers(op, &[a]);
        // What is done with a uniform integer next is cheaper on the scalar unit.
        let is_uniform_integer =
            self.kernel.ty(value) == Type::I32 && !self.uniformity.is_divergent(value);
        spread(if is_uniform_integer { self.in_scalar(result) } else { result })
    }

    /// Two floats rounded to 16 bits and packed by one instruction, if the chip has it.
    pub(super) fn rounded_pair(&mut self, halves: [Value; 2]) -> Option<Arg> {
        let kernel = self.kernel;
        let op = if kernel.ty(halves[0]) == Type::F16 { VCvtPkF16F32 } else { VCvtPkBf16F32 };
        if !op.exists_on(self.chip) {
            return None;
        }
        let [low, high] = halves.map(|half| {
            kernel.as_conversion(half, Conversion::Float).filter(|&it| kernel.ty(it) == Type::F32)
        });
        Some(self.with_modifiers(op, &[low?, high?]))
    }

    /// The `F16` `value` straight from a 16-bit integer, which the `F32` between them holds exactly.
    fn half_of_short(&mut self, value: Value) -> Option<Arg> {
        let single = Some(self.kernel.arg(value, 0)).filter(|&it| self.can_absorb(value, it))?;
        let integer = [Conversion::FromSigned, Conversion::FromUnsigned]
            .into_iter()
            .find_map(|conversion| self.kernel.as_conversion(single, conversion))?;
        let is_signed = self.kernel.op(single) == kir::Op::Convert(Conversion::FromSigned);
        let (range, word) = (self.kernel.range(integer), self.word(integer));
        let fits = if is_signed { range.fits_signed(16) } else { range.fits_unsigned(16) };
        let op = if is_signed { VCvtF16I16 } else { VCvtF16U16 };
        (fits && word.is_vector()).then(|| self.vector(op, &[word]))
    }

    /// The `F32` of an `integer` that is one byte of a register, with no need to isolate that.
    fn float_of_byte(&mut self, integer: Value) -> Option<Arg> {
        let kernel = self.kernel;
        let narrow = kernel.as_conversion(integer, Conversion::ZeroExtend);
        let unmasked = match kernel.as_binary_with_constant(integer, And) {
            Some((unmasked, 0xff)) => unmasked,
            _ => narrow.filter(|&it| kernel.ty(it) == Type::I8).unwrap_or(integer),
        };
        let (whole, byte) = match kernel.as_binary_with_constant(unmasked, LShr) {
            Some((whole, start @ (8 | 16 | 24))) => (whole, start as usize / 8),
            _ => (unmasked, 0),
        };
        let op = [VCvtF32Ubyte0, VCvtF32Ubyte1, VCvtF32Ubyte2, VCvtF32Ubyte3][byte];
        let saves = whole != integer && self.word(whole).is_vector();
        (saves && kernel.range(integer).fits_unsigned(8))
            .then(|| self.vector(op, &[self.word(whole)]))
    }

    /// Emits `op` of `args`.
    pub(super) fn with_modifiers(&mut self, op: Op, args: &[Value]) -> Arg {
        let node = self.modified(op, args);
        self.vector_node(node)[0]
    }

    /// `op` of `args`, with the negations, magnitudes and high halves among them as its modifiers.
    fn modified(&mut self, op: Op, args: &[Value]) -> Node {
        let kernel = self.kernel;
        let mut node = Node::new(op, &[], &[]);
        for (i, (&(mut arg), slot)) in
            args.iter().zip(op.info().src.into_iter().flatten()).enumerate()
        {
            if kernel.op(arg) == kir::Op::Unary(Unary::FNeg) {
                negate(&mut node, i);
                arg = kernel.arg(arg, 0);
            }
            if kernel.op(arg) == kir::Op::Unary(Unary::FAbs) && op.format() != Format::Packed {
                node.modifiers.abs |= 1 << i;
                arg = kernel.arg(arg, 0);
            }
            if kernel.ty(arg) == Type::F16
                && kernel.op(arg) == kir::Op::High
                && self.word_of(arg, 0).is_vector()
                && op.selects_halves(self.chip)
            {
                node.modifiers.op_sel |= 1 << i;
                arg = kernel.arg(arg, 0);
            }
            node.src[i] = self.whole(self.place(arg), slot.ty);
        }
        node
    }
}

/// Flips the sign of source `i`, in both halves if it is packed.
fn negate(node: &mut Node, i: usize) {
    let Modifiers { neg, neg_hi, .. } = &mut node.modifiers;
    *neg ^= 1 << i;
    if node.op.format() == Format::Packed {
        *neg_hi ^= 1 << i;
    }
}
