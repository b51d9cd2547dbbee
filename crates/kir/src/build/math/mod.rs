//! The math library, written once for every back end.
//!
//! Each function is one formula for `F32` and `F64`, with constants for each. Narrower floats are
//! computed in `F32`. `docs/math.md` has the measured errors.

mod approximate;
mod bessel;
mod complex;
mod constants;
mod error_function;
mod exact;
mod exponential;
mod expr;
mod gamma;
mod logarithm;
mod power;
mod rounding;
mod trigonometry;
mod two_over_pi;
mod wide;

use std::cell::RefCell;

use bessel::Order;
pub use complex::ComplexFunction;
use expr::{Expr, Operand};
pub use rounding::{Arithmetic, Direction, Rounding};
use smallvec::SmallVec;
use trigonometry::in_half_turns;

use super::Builder;
use crate::ir::{Binary, Type, Value};

/// A function of the math library. Special values are those of the function of the same name in C,
/// or else in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Function {
    Round,
    Sqrt,
    Rsqrt,
    Cbrt,
    Exp,
    Exp2,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Erfc,
    Atan2,
    Pow,
    /// A float to an integer power.
    Powi,
    /// C's `fmod`.
    Remainder,
    /// C's `remainder`.
    NearestRemainder,
    Reciprocal,
    /// `1 / cbrt(x)`.
    Rcbrt,
    Exp10,
    Powr,
    /// The root of an `I32` degree.
    Rootn,
    SinPi,
    CosPi,
    TanPi,
    AsinPi,
    AcosPi,
    AtanPi,
    Atan2Pi,
    /// `e^(x^2) erfc(x)`.
    Erfcx,
    /// The inverse of `Erf`.
    Erfinv,
    /// The inverse of `Erfc`.
    Erfcinv,
    /// The standard normal distribution function.
    NormalCdf,
    /// Its inverse.
    NormalQuantile,
    /// C's `tgamma`.
    Gamma,
    /// C's `lgamma`.
    LogGamma,
    J0,
    J1,
    Y0,
    Y1,
    /// The modified Bessel function of order 0.
    I0,
    /// That of order 1.
    I1,
    Logb,
    /// Its result is an `I32`.
    Ilogb,
    /// `x * 2^y` for a float `y`.
    Scalb,
    NextAfter,
    /// The least float above.
    NextUp,
    /// The greatest float below.
    NextDown,
    Fdim,
    MaxMag,
    MinMag,
    /// IEEE 754's `minimumNumber`: -0 is below +0, and a signalling NaN loses too.
    MinimumNumber,
    /// Its `maximumNumber`.
    MaximumNumber,
}

/// A function with two results. Each is a float of the first argument's type, or an `I32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairFunction {
    /// The sine and the cosine.
    SinCos,
    /// Those of `πx`.
    SinCosPi,
    /// The significand and the exponent, as C's `frexp` gives them.
    Frexp,
    /// The fraction and the whole part, as C's `modf` does.
    Modf,
    /// What lies above the floor, and the floor, as OpenCL's `fract` does.
    Fract,
    /// C's `remainder`, and the quotient's sign and low seven bits.
    Remquo,
    /// `log |Γ(x)|` and the sign of `Γ(x)`, which is 0 at a pole.
    LogGamma,
}

/// How close a function must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    /// Within its documented bound.
    Full,
    /// As `fastmath<afn>` allows.
    Approximate,
}

impl Builder {
    /// `function` of one or two scalars. A float result has the type of the first.
    pub fn math(&mut self, function: Function, accuracy: Accuracy, args: &[Value]) -> Value {
        let ty = self.ty(args[0]);
        self.formula([args[0], args[args.len() - 1]], |[x, y]| {
            if function.keeps_its_type() {
                return [accurate(function, x, y)];
            }
            let [x, y] = [x, y].map(widened);
            let may_approximate = accuracy == Accuracy::Approximate && !x.is_double();
            let short = may_approximate.then(|| approximate::approximate(function, x, y)).flatten();
            [restored(short.unwrap_or_else(|| accurate(function, x, y)), ty)]
        })[0]
    }

    /// Both results of `function` of one or two scalars.
    pub fn math_pair(&mut self, function: PairFunction, args: &[Value]) -> [Value; 2] {
        let ty = self.ty(args[0]);
        self.formula([args[0], args[args.len() - 1]], |[x, y]| {
            let results = match function {
                PairFunction::SinCos => trigonometry::sin_cos(widened(x)),
                PairFunction::SinCosPi => trigonometry::sin_cos_pi(widened(x)),
                PairFunction::Frexp => exact::frexp(widened(x)),
                PairFunction::Modf => exact::modf(x),
                PairFunction::Fract => exact::fract(x),
                PairFunction::Remquo => exact::remquo(widened(x), widened(y)),
                PairFunction::LogGamma => gamma::log_gamma(widened(x)),
            };
            results.map(|result| restored(result, ty))
        })
    }

    /// The sine and the cosine of a scalar, for little more than the price of one.
    pub fn sin_cos(&mut self, accuracy: Accuracy, x: Value) -> [Value; 2] {
        if accuracy == Accuracy::Approximate && self.ty(x) != Type::F64 {
            return [Function::Sin, Function::Cos].map(|one| self.math(one, accuracy, &[x]));
        }
        self.math_pair(PairFunction::SinCos, &[x])
    }

    /// The Euclidean length of one or more scalars: C's `hypot`, for two.
    pub fn length(&mut self, components: &[Value]) -> Value {
        self.of_vector(components, power::length)
    }

    /// The reciprocal of [`Self::length`].
    pub fn inverse_length(&mut self, components: &[Value]) -> Value {
        self.of_vector(components, power::inverse_length)
    }

    /// `x^n` for integers, which wraps. A negative power is 0 unless `x` is 1 or -1.
    pub fn integer_power(&mut self, x: Value, n: Value) -> Value {
        self.formula([x, n], |[x, n]| [power::integer_power(x, n)])[0]
    }

    fn of_vector(
        &mut self,
        components: &[Value],
        function: for<'a> fn(Expr<'a>, &[Expr<'a>]) -> Expr<'a>,
    ) -> Value {
        self.formula([components[0]], |[first]| {
            let others: SmallVec<[_; 3]> =
                components[1..].iter().map(|&x| widened(first.with(x))).collect();
            [function(widened(first), &others).to(first.ty())]
        })[0]
    }

    fn formula<const ARGS: usize, const RESULTS: usize>(
        &mut self,
        args: [Value; ARGS],
        build: impl for<'a> FnOnce([Expr<'a>; ARGS]) -> [Expr<'a>; RESULTS],
    ) -> [Value; RESULTS] {
        let shared = RefCell::new(self);
        build(args.map(|value| Expr { shared: &shared, value })).map(|result| result.value)
    }
}

fn widened(x: Expr) -> Expr {
    if matches!(x.ty(), Type::F16 | Type::Bf16) { x.to(Type::F32) } else { x }
}

/// A result as the type `ty` of the arguments, if it is a float.
fn restored(result: Expr, ty: Type) -> Expr {
    if result.ty().is_float() { result.to(ty) } else { result }
}

impl Function {
    /// Whether a 16-bit float gains nothing from a wider type, or would be wrong in one.
    fn keeps_its_type(self) -> bool {
        use Function::*;
        matches!(self, Round | NextAfter | NextUp | NextDown | Fdim)
            || matches!(self, MaxMag | MinMag | MinimumNumber | MaximumNumber)
    }
}

fn accurate<'a>(function: Function, x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    match function {
        Function::Round => exact::round(x),
        Function::Sqrt => x.sqrt(),
        Function::Rsqrt => power::rsqrt(x),
        Function::Cbrt => power::cbrt(x),
        Function::Exp => exponential::exp(x),
        Function::Exp2 => exponential::exp2(x),
        Function::Expm1 => exponential::expm1(x),
        Function::Log => logarithm::log(x),
        Function::Log2 => logarithm::log2(x),
        Function::Log10 => logarithm::log10(x),
        Function::Log1p => logarithm::log1p(x),
        Function::Sin => trigonometry::sin_cos(x)[0],
        Function::Cos => trigonometry::sin_cos(x)[1],
        Function::Tan => trigonometry::tan(x),
        Function::Asin => trigonometry::asin(x),
        Function::Acos => trigonometry::acos(x),
        Function::Atan => trigonometry::atan(x),
        Function::Sinh => exponential::sinh(x),
        Function::Cosh => exponential::cosh(x),
        Function::Tanh => exponential::tanh(x),
        Function::Asinh => logarithm::asinh(x),
        Function::Acosh => logarithm::acosh(x),
        Function::Atanh => logarithm::atanh(x),
        Function::Erf => error_function::erf(x),
        Function::Erfc => error_function::erfc(x),
        Function::Atan2 => trigonometry::atan2(x, y),
        Function::Pow => power::pow(x, y),
        Function::Powi => power::powi(x, y),
        Function::Remainder => exact::remainder(x, y),
        Function::NearestRemainder => exact::remquo(x, y)[0],
        Function::Reciprocal => 1.0.like(x) / x,
        Function::Rcbrt => 1.0.like(x) / power::cbrt(x),
        Function::Exp10 => exponential::exp10(x),
        Function::Powr => power::powr(x, y),
        Function::Rootn => power::root(x, y),
        Function::SinPi => trigonometry::sin_cos_pi(x)[0],
        Function::CosPi => trigonometry::sin_cos_pi(x)[1],
        Function::TanPi => trigonometry::tan_pi(x),
        Function::AsinPi => in_half_turns(trigonometry::asin(x)),
        Function::AcosPi => in_half_turns(trigonometry::acos(x)),
        Function::AtanPi => in_half_turns(trigonometry::atan(x)),
        Function::Atan2Pi => in_half_turns(trigonometry::atan2(x, y)),
        Function::Erfcx => error_function::erfcx(x),
        Function::Erfinv => error_function::erfinv(x),
        Function::Erfcinv => error_function::erfcinv(x),
        Function::NormalCdf => error_function::normal_cdf(x),
        Function::NormalQuantile => error_function::normal_quantile(x),
        Function::Gamma => gamma::gamma(x),
        Function::LogGamma => gamma::log_gamma(x)[0],
        Function::J0 => bessel::j(Order::Zero, x),
        Function::J1 => bessel::j(Order::One, x),
        Function::Y0 => bessel::y(Order::Zero, x),
        Function::Y1 => bessel::y(Order::One, x),
        Function::I0 => bessel::i(Order::Zero, x),
        Function::I1 => bessel::i(Order::One, x),
        Function::Logb => exact::logb(x),
        Function::Ilogb => exact::ilogb(x),
        Function::Scalb => exact::scalb(x, y),
        Function::NextAfter => exact::next_after(x, y),
        Function::NextUp => exact::next_after(x, f64::INFINITY.like(x)),
        Function::NextDown => exact::next_after(x, f64::NEG_INFINITY.like(x)),
        Function::Fdim => exact::positive_difference(x, y),
        Function::MaxMag => exact::max_magnitude(x, y),
        Function::MinMag => exact::min_magnitude(x, y),
        Function::MinimumNumber => exact::among_numbers(Binary::Minimum, x, y),
        Function::MaximumNumber => exact::among_numbers(Binary::Maximum, x, y),
    }
}
