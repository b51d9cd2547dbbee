//! IEEE 754 arithmetic from what a device has.

use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Builder, Op, Predicate, Type, Unary, Value, Values};

use super::{Lowering, Result, rough};
use crate::opencl::unsupported;

impl Lowering<'_> {
    /// A `Unary`, a `Binary` or an `Fma` on floats of any type.
    pub(super) fn float(&mut self, op: Op, args: &[Value]) -> Result<Value> {
        let ty = self.b.ty(args[0]);
        let is_narrow = !matches!(ty, Type::F32 | Type::F64);
        let is_basic = matches!(op, Op::Binary(FAdd | FSub | FMul) | Op::Fma);
        match op {
            Op::Unary(Unary::FNeg | Unary::FAbs) | Op::Binary(CopySign) if is_narrow => {
                Ok(on_sign_bits(&mut self.b, op, args))
            }
            _ if ty.is_packed() => {
                let lows: Values = args.iter().map(|&arg| self.b.low(arg)).collect();
                let highs: Values = args.iter().map(|&arg| self.b.high(arg)).collect();
                let (low, high) = (self.float(op, &lows)?, self.float(op, &highs)?);
                Ok(self.b.pair(low, high))
            }
            _ if ty == Type::F16 && is_basic && self.settings.device.f16 => {
                Ok(self.b.apply(op, ty, args))
            }
            // f32 has over twice the digits, so rounding twice is as rounding once.
            _ if is_narrow => {
                let wide: Values = args.iter().map(|&arg| widened(&mut self.b, arg)).collect();
                let result = match (op, &wide[..]) {
                    (Op::Fma, &[x, y, z]) => fma_rounded_to_odd(&mut self.b, x, y, z),
                    _ => self.wide_float(op, &wide)?,
                };
                Ok(self.b.resize_float(result, ty))
            }
            _ => {
                if ty == Type::F32 && !self.settings.device.f32_subnormals {
                    self.lacks("CL_FP_DENORM", "f32 arithmetic may flush subnormals to zero", None);
                }
                self.wide_float(op, args)
            }
        }
    }

    fn wide_float(&mut self, op: Op, args: &[Value]) -> Result<Value> {
        let (x, ty) = (args[0], self.b.ty(args[0]));
        Ok(match op {
            Op::Binary(op @ (Minimum | Maximum)) => {
                let became = format!("this IEEE {op:?} is comparisons and selects");
                let because = "OpenCL's `fmin` and `fmax` drop a NaN";
                let remedy = "`minnumf` or `maxnumf` is one call, if NaN cannot occur";
                if matches!(self.old.op(self.at), Op::Binary(_)) {
                    self.remark(false, became.replace(" M", " m"), because, Some(remedy));
                }
                ieee_min_max(&mut self.b, op, x, args[1])
            }
            Op::Binary(FDiv) | Op::Unary(Unary::Sqrt) => self.correctly_rounded(op, args),
            Op::Unary(Unary::RoughSqrt) => self.correctly_rounded(Op::Unary(Unary::Sqrt), args),
            Op::Unary(Unary::RoughRcp) => {
                let one = self.b.float(ty, 1.0);
                self.correctly_rounded(Op::Binary(FDiv), &[one, x])
            }
            Op::Unary(Unary::RoughRsqrt) => rough::rsqrt(&mut self.b, x),
            Op::Unary(Unary::RoughExp2) if ty == Type::F32 => rough::exp2(&mut self.b, x),
            Op::Unary(Unary::RoughLog2) if ty == Type::F32 => rough::log2(&mut self.b, x),
            Op::Unary(Unary::RoughSine) => rough::sine(&mut self.b, x),
            Op::Unary(Unary::RoughCosine) => rough::cosine(&mut self.b, x),
            Op::Unary(op) if op.is_rough() => return Err(unsupported(self.old, self.at)),
            _ => self.b.apply(op, ty, args),
        })
    }

    /// A quotient or a square root. In f32, OpenCL only promises a few ulp.
    fn correctly_rounded(&mut self, op: Op, args: &[Value]) -> Value {
        let (ty, device) = (self.b.ty(args[0]), self.settings.device);
        if ty == Type::F32 && !device.exact_f32_division {
            if device.f64 {
                let wide: Values =
                    args.iter().map(|&x| self.b.resize_float(x, Type::F64)).collect();
                let result = self.b.apply(op, Type::F64, &wide);
                return self.b.resize_float(result, ty);
            }
            let consequence = "f32 division and square root may be off by 3 ulp";
            self.lacks("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT", consequence, None);
        }
        self.b.apply(op, ty, args)
    }
}

/// `x`, as an `F32` if it is a narrower float.
pub(super) fn widened(b: &mut Builder, x: Value) -> Value {
    if matches!(b.ty(x), Type::F16 | Type::Bf16) { b.resize_float(x, Type::F32) } else { x }
}

/// The `Minimum` or `Maximum` of two `F32` or `F64`.
pub(super) fn ieee_min_max(b: &mut Builder, op: Binary, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let (wins, merge) = if op == Minimum { (Predicate::FLT, Or) } else { (Predicate::FGT, And) };
    let x_wins = b.compare(wins, x, y);
    let winner = b.select(x_wins, x, y);
    // Equal floats differ at most in the sign of a zero.
    let [x_bits, y_bits] = [x, y].map(|value| b.bitcast(value, ty.as_integer()));
    let merged = b.binary(merge, x_bits, y_bits);
    let (tie, is_tie) = (b.bitcast(merged, ty), b.compare(Predicate::FEQ, x, y));
    let ordered = b.select(is_tie, tie, winner);
    let (is_nan, nan) = (b.compare(Predicate::NAN, x, y), b.float(ty, f64::NAN));
    b.select(is_nan, nan, ordered)
}

/// `FNeg`, `FAbs` or `CopySign` of 16-bit floats or pairs of them.
fn on_sign_bits(b: &mut Builder, op: Op, args: &[Value]) -> Value {
    const SIGNS: i64 = 0x8000_8000;
    let ty = b.ty(args[0]);
    let bits = b.bitcast(args[0], ty.as_integer());
    let mut result = match op {
        Op::Unary(Unary::FNeg) => b.binary_int(Xor, bits, SIGNS),
        _ => b.binary_int(And, bits, !SIGNS),
    };
    if let Some(&sign) = args.get(1) {
        let sign = b.bitcast(sign, ty.as_integer());
        let sign = b.binary_int(And, sign, SIGNS);
        result = b.binary(Or, result, sign);
    }
    b.bitcast(result, ty)
}

/// An `F32` that rounds to f16 as the exact `x * y + z` of three f16 values does.
///
/// The product is exact. If the sum is not, its last bit is set, so that it cannot pass for a tie.
fn fma_rounded_to_odd(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let product = b.binary(FMul, x, y);
    let sum = b.binary(FAdd, product, z);
    let z_part = b.binary(FSub, sum, product);
    let product_part = b.binary(FSub, sum, z_part);
    let errors = (b.binary(FSub, product, product_part), b.binary(FSub, z, z_part));
    let error = b.binary(FAdd, errors.0, errors.1);
    let (direction, zero) = (b.binary(FMul, error, sum), b.float(Type::F32, 0.0));
    let inexact = b.compare(Predicate::FNE, error, zero);
    let went_up = b.compare(Predicate::FLT, direction, zero);
    let bits = b.nudge_to_odd(sum, inexact, went_up);
    b.bitcast(bits, Type::F32)
}
