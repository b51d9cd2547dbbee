//! The error function and its complement.

use super::constants::{ERF_SERIES, ERFC_SERIES, LOG_ERFC_SERIES};
use super::exponential::Exponential;
use super::expr::Expr;
use super::wide::Wide;
use crate::ir::Unary;

/// `erfc(|x|)`.
fn tail(x: Expr) -> Expr {
    // Beyond this even an f64 is 0.
    let a = x.abs().at_most(28.0);
    let decay = Exponential::of(Wide::product(a, -a));
    let factor = (a - 3.0).over(a + 3.0).polynomial(&ERFC_SERIES);
    let significand = decay.significand().rounded();
    significand.fma(factor, significand).over(a.fma(2.0, 1.0)).ldexp(decay.exponent)
}

pub fn erfc(x: Expr) -> Expr {
    let tail = tail(x);
    tail.unless(x.lt(0.0), -tail + 2.0)
}

pub fn erf(x: Expr) -> Expr {
    let a = x.abs();
    let tail = match x.is_double() {
        true => tail(x),
        // Beside 1, the tail needs few digits.
        false => (a.at_most(4.0) - 1.0).polynomial(&LOG_ERFC_SERIES).unary(Unary::RoughExp2),
    };
    (-tail + 1.0).unless(a.lt(1.0), a.fma((a * a).polynomial(&ERF_SERIES), a)).with_sign_of(x)
}
