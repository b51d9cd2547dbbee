//! The rough operations, within the 1 ulp that the math functions count on.
//!
//! OpenCL allows its own `exp2`, `log2` and `rsqrt` 2 or 3 ulp, so these are built from `fma`.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

use wavelift_kir::Binary::{
    AShr, Add, CopySign, FAdd, FDiv, FMul, FSub, Ldexp, MaxNum, MinNum, Shl, Sub,
};
use wavelift_kir::{Builder, Conversion, Predicate, Type, Unary, Value};

/// One step of Newton's iteration on `1 / sqrt(x)`.
pub(super) fn rsqrt(b: &mut Builder, x: Value) -> Value {
    let (one, root) = (b.float(b.ty(x), 1.0), b.unary(Unary::Sqrt, x));
    let y = b.binary(FDiv, one, root);
    let (high, low) = exact_product(b, x, y);
    let error = minus_product(b, one, high, y);
    let error = minus_product(b, error, low, y);
    let half = b.binary_float(FMul, y, 0.5);
    let refined = b.fma(half, error, y);
    // For 0 and infinity the first guess is exact, and the step makes a NaN.
    let is_special = b.compare(Predicate::NAN, refined, refined);
    b.select(is_special, y, refined)
}

/// Taylor's series on the fraction, which is at most a half.
pub(super) fn exp2(b: &mut Builder, x: Value) -> Value {
    let clamped = b.binary_float(MaxNum, x, -160.0);
    let clamped = b.binary_float(MinNum, clamped, 130.0);
    let whole = b.unary(Unary::RoundEven, clamped);
    let fraction = b.binary(FSub, clamped, whole);
    let term = |n: usize| (1..=n).map(|k| LN_2 / k as f64).product::<f64>();
    let power = polynomial(b, fraction, std::array::from_fn::<_, 9, _>(term));
    let exponent = b.convert(Conversion::ToSigned, whole, Type::I32);
    let result = b.binary(Ldexp, power, exponent);
    let is_nan = b.compare(Predicate::NAN, x, x);
    b.select(is_nan, x, result)
}

/// With `x = 2^e * m` and `s = (m - 1) / (m + 1)`, this is `e + 2 atanh(s) / ln 2`.
pub(super) fn log2(b: &mut Builder, x: Value) -> Value {
    const SCALE: f64 = 2.0 / LN_2;
    let bits = b.bitcast(x, Type::I32);
    let biased = b.binary_int(Add, bits, -i64::from((FRAC_1_SQRT_2 as f32).to_bits()));
    let exponent = b.binary_int(AShr, biased, 23);
    let field = b.binary_int(Shl, exponent, 23);
    let m = b.binary(Sub, bits, field);
    let m = b.bitcast(m, Type::F32);

    // The residual makes up for a division that is not correctly rounded.
    let [one, two] = [1.0, 2.0].map(|value| b.float(Type::F32, value));
    let (f, divisor) = (b.binary(FSub, m, one), b.binary(FAdd, m, one));
    let inverse = b.binary(FDiv, one, divisor);
    let s = b.binary(FMul, f, inverse);
    let residual = minus_product(b, f, s, two);
    let residual = minus_product(b, residual, s, f);
    let s_low = b.binary(FMul, residual, inverse);

    let scale = b.float(Type::F32, SCALE);
    let (high, low) = exact_product(b, s, scale);
    let low = b.fma(s_low, scale, low);
    let term =
        |n| if n == 0 { SCALE - f64::from(SCALE as f32) } else { SCALE / (2 * n + 1) as f64 };
    let square = b.binary(FMul, s, s);
    let tail = polynomial(b, square, std::array::from_fn::<_, 6, _>(term));
    let low = b.fma(s, tail, low);
    let whole = b.convert(Conversion::FromSigned, exponent, Type::F32);
    let sum = b.binary(FAdd, whole, high);
    let taken = b.binary(FSub, sum, whole);
    let lost = b.binary(FSub, high, taken);
    let low = b.binary(FAdd, low, lost);
    let mut result = b.binary(FAdd, sum, low);

    for (test, limit, special) in [
        (Predicate::FLT, f32::MIN_POSITIVE.into(), f64::NEG_INFINITY),
        (Predicate::FEQ, f64::INFINITY, f64::INFINITY),
        (Predicate::FGE.inverted(), 0.0, f64::NAN),
    ] {
        let [limit, special] = [limit, special].map(|value| b.float(Type::F32, value));
        let applies = b.compare(test, x, limit);
        result = b.select(applies, special, result);
    }
    result
}

/// The sine of a quarter turn less.
pub(super) fn cosine(b: &mut Builder, turns: Value) -> Value {
    let (quarter, turns) = (b.float(Type::F32, 0.25), within_half_turn(b, turns));
    let magnitude = b.unary(Unary::FAbs, turns);
    let rest = b.binary(FSub, quarter, magnitude);
    sine(b, rest)
}

/// A zero keeps its sign.
fn within_half_turn(b: &mut Builder, turns: Value) -> Value {
    let whole = b.unary(Unary::RoundEven, turns);
    let whole = b.binary_float(FAdd, whole, 0.0);
    b.binary(FSub, turns, whole)
}

/// Taylor's series on the distance to the nearest zero, which is at most a quarter turn.
pub(super) fn sine(b: &mut Builder, turns: Value) -> Value {
    let turns = within_half_turn(b, turns);
    let (half, magnitude) = (b.float(Type::F32, 0.5), b.unary(Unary::FAbs, turns));
    let rest = b.binary(FSub, half, magnitude);
    let distance = b.binary(MinNum, magnitude, rest);
    let x = b.binary(CopySign, distance, turns);
    let term = |n: usize| {
        (1..=2 * n + 1).map(|k| TAU / k as f64).product::<f64>() * (-1f64).powi(n as i32)
    };
    let square = b.binary(FMul, x, x);
    let series = polynomial(b, square, std::array::from_fn::<_, 6, _>(term));
    b.binary(FMul, x, series)
}

/// Horner's rule, with the constant coefficient first.
fn polynomial<const N: usize>(b: &mut Builder, x: Value, coefficients: [f64; N]) -> Value {
    let coefficients = coefficients.map(|value| b.float(Type::F32, value));
    coefficients.into_iter().rev().reduce(|sum, next| b.fma(sum, x, next)).unwrap_or(x)
}

/// `x * y` as the rounded product and what that lacks.
fn exact_product(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let high = b.binary(FMul, x, y);
    let minus_high = b.unary(Unary::FNeg, high);
    (high, b.fma(x, y, minus_high))
}

/// `from - x * y`, rounded once.
fn minus_product(b: &mut Builder, from: Value, x: Value, y: Value) -> Value {
    let minus_x = b.unary(Unary::FNeg, x);
    b.fma(minus_x, y, from)
}

#[cfg(test)]
mod tests {
    use wavelift_kir::{Optimisation, Signature};
    use wavelift_target::WaveSize;

    use super::*;

    /// The builder folds each function of a constant, which gives what a device would compute.
    #[test]
    fn each_is_within_one_ulp() {
        type Pair = (fn(&mut Builder, Value) -> Value, fn(f64) -> f64);
        let pairs: [Pair; 3] = [(exp2, f64::exp2), (log2, f64::log2), (rsqrt, |x| 1.0 / x.sqrt())];
        let special = [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX];
        let everywhere = (0..u32::MAX).step_by(1_000_003).map(f32::from_bits);
        let near_one = (0..6000).map(|step| 0.45 + step as f32 * 1.731e-4);
        for x in everywhere.chain(near_one).chain(special).filter(|x| !x.is_subnormal()) {
            let mut b = Builder::new(Signature::new("k", WaveSize::Wave32), Optimisation::Full);
            for (i, (built, exact)) in pairs.into_iter().enumerate() {
                let argument = b.float(Type::F32, x.into());
                let result = built(&mut b, argument);
                let got = f32::from_bits(b.constant(result).unwrap() as u32);
                let want = exact(x.into());
                let encloses = f64::from(got.next_down()) < want && want < got.next_up().into();
                let is_right = encloses || got == want as f32 || got.is_nan() && want.is_nan();
                assert!(is_right, "function {i} of {x:e} gave {got:e}, not {want:e}");
            }
        }
    }
}
