//! The math library, written once for every back end.
//!
//! Each function is one formula for `F32` and `F64`, with constants for each. Narrower floats are
//! computed in `F32`. `docs/math.md` has the measured errors.

mod approximate;
mod constants;
mod error_function;
mod exponential;
mod expr;
mod logarithm;
mod power;
mod trigonometry;
mod wide;

use std::cell::RefCell;

use expr::Expr;

use super::Builder;
use crate::ir::{Type, Value};

/// A function of the math library. Special values are those of the C function of the same name.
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
    /// `function` of one or two scalars. The result has the float type of the first.
    pub fn math(&mut self, function: Function, accuracy: Accuracy, args: &[Value]) -> Value {
        let ty = self.ty(args[0]);
        self.formula([args[0], args[args.len() - 1]], |[x, y]| {
            if function == Function::Round {
                return power::round(x);
            }
            let [x, y] = [x, y].map(widened);
            let may_approximate = accuracy == Accuracy::Approximate && !x.is_double();
            let short = may_approximate.then(|| approximate::approximate(function, x, y)).flatten();
            short.unwrap_or_else(|| accurate(function, x, y)).to(ty)
        })
    }

    /// The sine and the cosine of a scalar, for little more than the price of one.
    pub fn sin_cos(&mut self, accuracy: Accuracy, x: Value) -> [Value; 2] {
        if accuracy == Accuracy::Approximate && self.ty(x) != Type::F64 {
            return [Function::Sin, Function::Cos].map(|one| self.math(one, accuracy, &[x]));
        }
        let (ty, shared) = (self.ty(x), RefCell::new(self));
        trigonometry::sin_cos(widened(Expr { shared: &shared, value: x })).map(|y| y.to(ty).value)
    }

    /// `x^n` for integers, which wraps. A negative power is 0 unless `x` is 1 or -1.
    pub fn integer_power(&mut self, x: Value, n: Value) -> Value {
        self.formula([x, n], |[x, n]| power::integer_power(x, n))
    }

    fn formula(
        &mut self,
        args: [Value; 2],
        build: impl for<'a> FnOnce([Expr<'a>; 2]) -> Expr<'a>,
    ) -> Value {
        let shared = RefCell::new(self);
        build(args.map(|value| Expr { shared: &shared, value })).value
    }
}

fn widened(x: Expr) -> Expr {
    if matches!(x.ty(), Type::F16 | Type::Bf16) { x.to(Type::F32) } else { x }
}

fn accurate<'a>(function: Function, x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    match function {
        Function::Round => power::round(x),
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
        Function::Remainder => power::remainder(x, y),
    }
}
