//! Conversions and arithmetic that round other than to the nearest even float.
//!
//! Each takes the nearest result, finds exactly on which side of it the true one lies, and steps to
//! the neighbour if the mode wants that one. The side is the sign of a residual, which is computed on
//! significands so that it cannot vanish. Where the nearest result is right for every mode, as with an
//! infinite argument, the residual is 0 or NaN.

use super::exact::frexp;
use super::expr::Expr;
use super::wide::Wide;
use super::widened;
use crate::ir::Binary::{AShr, SMax};
use crate::ir::{Conversion, Predicate, Type, Value};
use crate::{Builder, Signedness};

/// Which of the two floats around an inexact result is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// The nearer, and of two as near the even one.
    NearestEven,
    /// The nearer, and of two as near the one further from 0.
    NearestAway,
    /// The one on this side.
    Toward(Direction),
}

/// A side to round to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// That of 0.
    Zero,
    /// That of +∞.
    Positive,
    /// That of -∞.
    Negative,
}

/// An operation that IEEE 754 rounds correctly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Fma,
}

impl Builder {
    /// The scalar float `x` as a `to`.
    pub fn round_float(&mut self, x: Value, to: Type, rounding: Rounding) -> Value {
        self.formula([x], |[x]| [narrowed(x, to, rounding)])[0]
    }

    /// The integer `x` as the float type `to`.
    pub fn round_integer(
        &mut self,
        x: Value,
        signedness: Signedness,
        to: Type,
        direction: Direction,
    ) -> Value {
        let word = if self.ty(x) == Type::I64 { Type::I64 } else { Type::I32 };
        let x = self.resize(x, word, signedness);
        let wide = if to == Type::F64 { to } else { Type::F32 };
        let [float] = self.formula([x], |[x]| [from_integer(x, signedness, wide, direction)]);
        self.round_float(float, to, Rounding::Toward(direction))
    }

    /// `op` of its one to three scalars, rounded once in `direction`.
    pub fn directed(&mut self, op: Arithmetic, direction: Direction, args: &[Value]) -> Value {
        let ty = self.ty(args[0]);
        let args = [0, 1, 2].map(|i| args[i.min(args.len() - 1)]);
        let [wide] = self.formula(args, |args| [arithmetic(op, direction, args.map(widened))]);
        // Rounding twice in one direction is as rounding once.
        self.round_float(wide, ty, Rounding::Toward(direction))
    }
}

/// The nearest float to a result, and whether that is further from 0 than the result, or nearer.
struct Nearest<'a> {
    value: Expr<'a>,
    went_out: Expr<'a>,
    went_in: Expr<'a>,
}

impl<'a> Nearest<'a> {
    /// `residual` has the sign of the true result less `value`.
    fn new(value: Expr<'a>, residual: Expr<'a>) -> Nearest<'a> {
        let outward = residual.negated_if(value.is_minus());
        Nearest { value, went_out: outward.lt(0.0), went_in: outward.gt(0.0) }
    }

    fn toward(self, direction: Direction) -> Expr<'a> {
        let inward = self.went_out.to(Type::I32);
        let outward = -self.went_in.to(Type::I32);
        self.value.stepped(match direction {
            Direction::Zero => inward,
            Direction::Positive => outward.unless(self.value.is_minus(), inward),
            Direction::Negative => inward.unless(self.value.is_minus(), outward),
        })
    }
}

fn narrowed(x: Expr, to: Type, rounding: Rounding) -> Expr {
    let (from, value) = (x.ty(), x.to(to));
    if rounding == Rounding::NearestEven || from == to || from.bits() < to.bits() {
        return value;
    }
    // Neither 16-bit type holds the other's values.
    let exact = widened(x).abs();
    let rounded = value.to(exact.ty()).abs();
    let nearest = Nearest { value, went_out: rounded.gt(exact), went_in: rounded.lt(exact) };
    if let Rounding::Toward(direction) = rounding {
        return nearest.toward(direction);
    }
    let outer = value.stepped(-nearest.went_in.to(Type::I32));
    value.unless((exact - rounded).eq(outer.to(exact.ty()).abs() - exact), outer)
}

fn from_integer(x: Expr, signedness: Signedness, to: Type, direction: Direction) -> Expr {
    let is_signed = signedness == Signedness::Signed;
    let magnitude = if is_signed { x.negated_if(x.lt(0)) } else { x };
    let float = x.build(|b| b.convert(Conversion::FromUnsigned, magnitude.value, to));
    let back = x.build(|b| b.convert(Conversion::ToUnsigned, float.value, b.ty(x.value)));
    let fits = float.lt(2f64.powi(x.ty().bits() as i32));
    let holds = |predicate| x.build(|b| b.compare(predicate, back.value, magnitude.value));
    let value = if is_signed { float.negated_if(x.lt(0)) } else { float };
    let (went_out, went_in) = (!fits | holds(Predicate::UGT), fits & holds(Predicate::ULT));
    Nearest { value, went_out, went_in }.toward(direction)
}

fn arithmetic<'a>(op: Arithmetic, direction: Direction, [a, b, c]: [Expr<'a>; 3]) -> Expr<'a> {
    // Only downward does an exact sum of 0 give -0, as the mirror image of the upward sum does.
    let is_mirrored = direction == Direction::Negative;
    match op {
        Arithmetic::Sub => arithmetic(Arithmetic::Add, direction, [a, -b, c]),
        Arithmetic::Add if is_mirrored => -sum(-a, -b).toward(Direction::Positive),
        Arithmetic::Fma if is_mirrored => -fused(-a, b, -c).toward(Direction::Positive),
        Arithmetic::Add => sum(a, b).toward(direction),
        Arithmetic::Fma => fused(a, b, c).toward(direction),
        Arithmetic::Mul => product(a, b).toward(direction),
        Arithmetic::Div => quotient(a, b).toward(direction),
        Arithmetic::Sqrt => square_root(a).toward(direction),
    }
}

fn sum<'a>(a: Expr<'a>, b: Expr<'a>) -> Nearest<'a> {
    let is_swapped = a.abs().lt(b.abs());
    let Wide { high, low } = Wide::ordered_sum(a.unless(is_swapped, b), b.unless(is_swapped, a));
    Nearest::new(high, low)
}

fn product<'a>(a: Expr<'a>, b: Expr<'a>) -> Nearest<'a> {
    let (value, [a, a_exponent], [b, b_exponent]) = (a * b, frexp(a), frexp(b));
    Nearest::new(value, a.fma(b, -value.ldexp(-(a_exponent + b_exponent))))
}

fn quotient<'a>(a: Expr<'a>, b: Expr<'a>) -> Nearest<'a> {
    let (value, [a, a_exponent], [b, b_exponent]) = (a / b, frexp(a), frexp(b));
    let left = (-value.ldexp(b_exponent - a_exponent)).fma(b, a);
    Nearest::new(value, left.negated_if(b.is_minus()))
}

fn square_root(a: Expr) -> Nearest {
    let half = frexp(a)[1].binary(AShr, 1);
    let root = a.sqrt().ldexp(-half);
    Nearest::new(a.sqrt(), (-root).fma(root, a.ldexp(half * -2)))
}

/// A term that is far below the other counts only by its sign, so it is brought closer, and nothing
/// underflows. The error of that fma is then Boldo and Muller's.
fn fused<'a>(a: Expr<'a>, b: Expr<'a>, c: Expr<'a>) -> Nearest<'a> {
    let (value, digits) = (a.fma(b, c), a.by_type(24, 53));
    let ([a, a_exponent], [b, b_exponent], [c, c_exponent]) = (frexp(a), frexp(b), frexp(c));
    let of_product = a_exponent + b_exponent;
    let scale = of_product.binary(SMax, c_exponent - (digits + 4)).unless(c.eq(0.0), of_product);
    let c = c.ldexp((c_exponent - scale).binary(SMax, -2 * digits - 4));

    let (near, product) = (a.fma(b, c), Wide::product(a, b));
    let small = Wide::sum(c, product.low);
    let large = Wide::sum(product.high, small.high);
    let error = (large.high - near) + large.low + small.low;
    // They differ if the result is subnormal or has overflowed.
    let scaled = value.ldexp(-scale);
    let residual = error.unless(near.ne(scaled), near - scaled);
    Nearest::new(value, residual.unless(product.high.eq(0.0), 0.0))
}
