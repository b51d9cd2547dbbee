//! Values with operators, so that a formula in this folder reads as one.

use std::cell::{RefCell, RefMut};
use std::ops;

use crate::eval::float_from_bits;
use crate::ir::Binary::{self, *};
use crate::ir::{Conversion, Predicate, Type, Unary, Value};
use crate::{Builder, Signedness};

/// Constants for `F32` and for `F64`.
pub struct Table {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

/// A builder that several expressions share. The trait hides the lifetime of the borrow.
pub trait Shared {
    fn builder(&self) -> RefMut<'_, Builder>;
}

impl Shared for RefCell<&mut Builder> {
    fn builder(&self) -> RefMut<'_, Builder> {
        RefMut::map(self.borrow_mut(), |builder| &mut **builder)
    }
}

/// A value of any type. Integers are signed, except that `>>` brings in zeros.
#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub shared: &'a dyn Shared,
    pub value: Value,
}

/// An expression, or a number that takes the type of the expression that it meets.
pub trait Operand<'a>: Copy {
    fn like(self, other: Expr<'a>) -> Expr<'a>;
}

impl<'a> Operand<'a> for Expr<'a> {
    fn like(self, _: Expr<'a>) -> Expr<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn like(self, other: Expr<'a>) -> Expr<'a> {
        other.build(|b| b.float(b.ty(other.value), self))
    }
}

impl<'a> Operand<'a> for i64 {
    fn like(self, other: Expr<'a>) -> Expr<'a> {
        other.build(|b| b.int(b.ty(other.value), self))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $integer:ident $float:ident,)*) => {$(
        impl<'a, T: Operand<'a>> ops::$trait<T> for Expr<'a> {
            type Output = Expr<'a>;

            fn $method(self, other: T) -> Expr<'a> {
                self.binary(if self.ty().is_float() { $float } else { $integer }, other)
            }
        }
    )*};
}

operators! {
    Add add Add FAdd,
    Sub sub Sub FSub,
    Mul mul Mul FMul,
    Div div SDiv FDiv,
    BitAnd bitand And And,
    BitOr bitor Or Or,
    BitXor bitxor Xor Xor,
    Shl shl Shl Shl,
    Shr shr LShr LShr,
}

impl<'a> ops::Neg for Expr<'a> {
    type Output = Expr<'a>;

    fn neg(self) -> Expr<'a> {
        if self.ty().is_float() { self.unary(Unary::FNeg) } else { 0.like(self) - self }
    }
}

impl<'a> ops::Not for Expr<'a> {
    type Output = Expr<'a>;

    fn not(self) -> Expr<'a> {
        self ^ -1
    }
}

macro_rules! comparisons {
    ($($method:ident $integer:ident $float:ident,)*) => {$(
        pub fn $method(self, other: impl Operand<'a>) -> Expr<'a> {
            let predicate = if self.ty().is_float() { Predicate::$float } else { Predicate::$integer };
            let other = other.like(self);
            self.build(|b| b.compare(predicate, self.value, other.value))
        }
    )*};
}

impl<'a> Expr<'a> {
    comparisons! { eq EQ FEQ, ne NE FNE, lt SLT FLT, le SLE FLE, gt SGT FGT, ge SGE FGE, }

    /// Another value of the same builder.
    pub fn with(self, value: Value) -> Expr<'a> {
        Expr { value, ..self }
    }

    pub fn build(self, make: impl FnOnce(&mut Builder) -> Value) -> Expr<'a> {
        self.with(make(&mut self.shared.builder()))
    }

    pub fn ty(self) -> Type {
        self.shared.builder().ty(self.value)
    }

    pub fn is_double(self) -> bool {
        self.ty() == Type::F64
    }

    /// The first for an `F32`, and the second for an `F64`.
    pub fn by_type<T>(self, single: T, double: T) -> T {
        if self.is_double() { double } else { single }
    }

    pub fn table(self, table: &Table) -> &'static [f64] {
        self.by_type(table.single, table.double)
    }

    /// Its value, if it is a constant.
    pub fn known(self) -> Option<f64> {
        let (ty, bits) = (self.ty(), self.shared.builder().constant(self.value)?);
        Some(if ty.is_float() { float_from_bits(bits, ty) } else { ty.signed(bits) as f64 })
    }

    pub fn unary(self, op: Unary) -> Expr<'a> {
        self.build(|b| b.unary(op, self.value))
    }

    pub fn binary(self, op: Binary, other: impl Operand<'a>) -> Expr<'a> {
        let other = other.like(self);
        self.build(|b| b.binary(op, self.value, other.value))
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Expr<'a> {
        let (factor, addend) = (factor.like(self), addend.like(self));
        self.build(|b| b.fma(self.value, factor.value, addend.value))
    }

    /// `other` where `condition` holds, and this elsewhere.
    pub fn unless(self, condition: Expr<'a>, other: impl Operand<'a>) -> Expr<'a> {
        let other = other.like(self);
        self.build(|b| b.select(condition.value, other.value, self.value))
    }

    /// A constant of this type: the first where `condition` holds, and the second elsewhere.
    pub fn pick<T: Operand<'a>>(self, condition: Expr<'a>, a: T, b: T) -> Expr<'a> {
        b.like(self).unless(condition, a)
    }

    pub fn abs(self) -> Expr<'a> {
        self.unary(Unary::FAbs)
    }

    pub fn sqrt(self) -> Expr<'a> {
        self.unary(Unary::Sqrt)
    }

    pub fn nearest_whole(self) -> Expr<'a> {
        self.unary(Unary::RoundEven)
    }

    pub fn floor(self) -> Expr<'a> {
        self.unary(Unary::Floor)
    }

    /// `-self` where `condition` holds.
    pub fn negated_if(self, condition: Expr<'a>) -> Expr<'a> {
        self.unless(condition, -self)
    }

    pub fn with_sign_of(self, other: Expr<'a>) -> Expr<'a> {
        self.binary(CopySign, other)
    }

    /// `self * 2^exponent`, for an `I32` exponent.
    pub fn ldexp(self, exponent: Expr<'a>) -> Expr<'a> {
        self.binary(Ldexp, exponent)
    }

    /// At most `limit`. A NaN stays.
    pub fn at_most(self, limit: f64) -> Expr<'a> {
        self.unless(self.gt(limit), limit)
    }

    /// At least `limit`. A NaN stays.
    pub fn at_least(self, limit: f64) -> Expr<'a> {
        self.unless(self.lt(limit), limit)
    }

    pub fn is_nan(self) -> Expr<'a> {
        self.build(|b| b.compare(Predicate::NAN, self.value, self.value))
    }

    pub fn is_finite(self) -> Expr<'a> {
        self.abs().lt(f64::INFINITY)
    }

    pub fn is_infinite(self) -> Expr<'a> {
        self.abs().eq(f64::INFINITY)
    }

    /// Whether the kernel's arithmetic on this type has subnormals, as a constant.
    pub fn keeps_subnormals(self) -> Expr<'a> {
        self.build(|b| b.boolean(!b.signature.flushing.covers(b.ty(self.value))))
    }

    /// Whether a number that is not negative must be scaled up to be normal.
    pub fn is_below_normal(self) -> Expr<'a> {
        if self.shared.builder().as_widened_f16(self.value).is_some() {
            return self.build(|b| b.boolean(false));
        }
        self.lt(self.by_type(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)) & self.keeps_subnormals()
    }

    /// Whether it has no fraction. An infinity has none.
    pub fn is_whole(self) -> Expr<'a> {
        self.nearest_whole().eq(self)
    }

    /// Whether its sign bit is set.
    pub fn is_minus(self) -> Expr<'a> {
        self.top_word().lt(0)
    }

    /// The same number as another type. An integer is signed, and a float goes towards zero.
    pub fn to(self, ty: Type) -> Expr<'a> {
        let from_float = self.ty().is_float();
        self.build(|b| match (from_float, ty.is_float()) {
            (true, true) => b.resize_float(self.value, ty),
            (true, false) => b.convert(Conversion::ToSigned, self.value, ty),
            (false, true) => b.convert(Conversion::FromSigned, self.value, ty),
            (false, false) => b.resize(self.value, ty, Signedness::Signed),
        })
    }

    pub fn bits(self) -> Expr<'a> {
        self.build(|b| b.bitcast(self.value, b.ty(self.value).as_integer()))
    }

    /// The float whose bits are this one's plus the `I32` `steps`: so many floats further from 0.
    pub fn stepped(self, steps: Expr<'a>) -> Expr<'a> {
        let (ty, bits) = (self.ty(), self.bits());
        let moved = bits + steps.to(bits.ty());
        self.build(|b| b.bitcast(moved.value, ty))
    }

    /// The low and the high half of an `I64`.
    pub fn halves(self) -> [Expr<'a>; 2] {
        [self.build(|b| b.low(self.value)), self.build(|b| b.high(self.value))]
    }

    /// The 32 bits that hold the sign and the exponent.
    pub fn top_word(self) -> Expr<'a> {
        if self.is_double() { self.bits().halves()[1] } else { self.bits() }
    }

    /// For a positive finite float, the `I32` `e` that puts `self / 2^e` in `least..2 * least`.
    pub fn exponent(self, least: f64) -> Expr<'a> {
        const BOOST: i64 = 64;
        let is_tiny = self.is_below_normal();
        let normal = self * self.pick(is_tiny, 2f64.powi(BOOST as i32), 1.0);
        let e =
            (normal.top_word() - least.like(self).top_word()).binary(AShr, self.by_type(23, 20));
        e - e.pick(is_tiny, BOOST, 0)
    }

    /// `1 / self` within about 1 ulp, where both are normal numbers.
    pub fn reciprocal(self) -> Expr<'a> {
        let improve = |r: Expr<'a>| (-self).fma(r, 1.0).fma(r, r);
        let rough = self.unary(Unary::RoughRcp);
        if self.is_double() { improve(improve(rough)) } else { rough }
    }

    /// `self / divisor`, nearly correctly rounded, where nothing overflows or is subnormal.
    pub fn over(self, divisor: Expr<'a>) -> Expr<'a> {
        let inverse = divisor.reciprocal();
        let quotient = self * inverse;
        (-quotient).fma(divisor, self).fma(inverse, quotient)
    }

    /// A polynomial in this value, by Horner's rule.
    pub fn polynomial(self, coefficients: &Table) -> Expr<'a> {
        let terms = self.table(coefficients).iter().rev().map(|c| c.like(self));
        terms.reduce(|sum, next| sum.fma(self, next)).unwrap_or(self)
    }

    /// What `rare` builds where this condition holds, and `usual` elsewhere. Unlike a select, it
    /// skips the work of `rare`.
    pub fn branch<const N: usize>(
        self,
        rare: impl FnOnce() -> [Expr<'a>; N],
        usual: [Expr<'a>; N],
    ) -> [Expr<'a>; N] {
        self.either(rare, || usual)
    }

    /// What `first` builds where this condition holds, and what `second` builds elsewhere.
    pub fn either<const N: usize>(
        self,
        first: impl FnOnce() -> [Expr<'a>; N],
        second: impl FnOnce() -> [Expr<'a>; N],
    ) -> [Expr<'a>; N] {
        if let Some(known) = self.known() {
            return if known == 0.0 { second() } else { first() };
        }
        self.shared.builder().begin_if(self.value);
        let yields = first().map(|x| x.value);
        self.shared.builder().begin_else(&yields);
        let yields = second().map(|x| x.value);
        let results = self.shared.builder().end_if(&yields);
        std::array::from_fn(|i| self.with(results[i]))
    }
}

/// Applies `step` to `first` for as long as `goes_on` holds, which must not be for ever.
pub fn iterate<'a, const N: usize>(
    first: [Expr<'a>; N],
    goes_on: impl FnOnce([Expr<'a>; N]) -> Expr<'a>,
    step: impl FnOnce([Expr<'a>; N]) -> [Expr<'a>; N],
) -> [Expr<'a>; N] {
    let (any, values) = (first[0], |exprs: [Expr; N]| exprs.map(|x| x.value));
    let carried = any.shared.builder().begin_loop(&values(first));
    any.shared.builder().assume_finite();
    let state = std::array::from_fn(|i| any.with(carried[i]));
    let is_done = !goes_on(state);
    any.shared.builder().exit_if(is_done.value, &carried);
    let next = values(step(state));
    let finals = any.shared.builder().end_loop(&next);
    std::array::from_fn(|i| any.with(finals[i]))
}
