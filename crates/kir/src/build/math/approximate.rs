//! The short sequences that `fastmath<afn>` allows for an `F32`. They flush subnormals.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};

use super::Function;
use super::expr::Expr;
use super::power::pow_from;
use crate::ir::Unary::{
    RoughExp2, RoughLog2, RoughRcp, RoughRsqrt, RoughSine, RoughSqrt, RoundEven,
};

/// `function` of `x`, if it has a short sequence. `y` is the second argument of those with two.
pub fn approximate<'a>(function: Function, x: Expr<'a>, y: Expr<'a>) -> Option<Expr<'a>> {
    Some(match function {
        Function::Reciprocal => x.unary(RoughRcp),
        Function::Sqrt => x.unary(RoughSqrt),
        Function::Rsqrt => x.unary(RoughRsqrt),
        Function::Exp2 => x.unary(RoughExp2),
        Function::Exp => (x * LOG2_E).unary(RoughExp2),
        Function::Exp10 => (x * LOG2_10).unary(RoughExp2),
        Function::Log2 => x.unary(RoughLog2),
        Function::Log => x.unary(RoughLog2) * LN_2,
        Function::Log10 => x.unary(RoughLog2) * LOG10_2,
        Function::Pow => pow_from(x, y, || (x.abs().unary(RoughLog2) * y).unary(RoughExp2)),
        Function::Sin => sine_of_turns(x * TAU.recip()),
        Function::Cos => sine_of_turns(x.fma(TAU.recip(), 0.25)),
        Function::Tanh => {
            ((x * (2.0 * LOG2_E)).unary(RoughExp2) + 1.0).unary(RoughRcp).fma(-2.0, 1.0)
        }
        _ => return None,
    })
}

/// The instruction takes only so many turns on gfx9, so the whole ones go first.
fn sine_of_turns(turns: Expr) -> Expr {
    (turns - turns.unary(RoundEven)).unary(RoughSine)
}
