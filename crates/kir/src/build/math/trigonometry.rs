//! The circular functions and their inverses.

use std::f64::consts::FRAC_2_PI;

use smallvec::SmallVec;

use super::constants::{
    ASIN_SERIES, ATAN_SERIES, COS_SERIES, HALF_PI, INVERSE_PI, PI, SIN_SERIES, TWO_OVER_PI,
};
use super::expr::{Expr, Operand};
use super::wide::Wide;
use crate::ir::Binary::AShr;
use crate::ir::{Conversion, Type};

/// `I32`s, the most significant first.
type Words<'a> = SmallVec<[Expr<'a>; 40]>;

/// The sine and the cosine of what `|x|` has beyond a whole number of quarter turns, and that number.
fn reduced<'a>(x: Expr<'a>) -> [Expr<'a>; 3] {
    let (a, half_pi) = (x.abs(), x.table(&HALF_PI));
    let quarters = (a * FRAC_2_PI).nearest_whole();
    let second = Wide::product(quarters, (-half_pi[1]).like(x));
    let rest = Wide::sum(quarters.fma(-half_pi[0], a), second.high);
    let near =
        [rest.high, rest.low + quarters.fma(-half_pi[2], second.low), quarters.to(Type::I32)];

    // Three parts of π are not enough beyond this.
    let is_far = a.gt(2f64.powi(x.by_type(16, 30))) & a.is_finite();
    let [high, low, quarters] = is_far.branch(|| reduced_far(a), near);
    let [sine, cosine] = near_zero(Wide::ordered_sum(high, low));
    [sine, cosine, quarters]
}

/// The sine and the cosine of at most an eighth of a turn.
fn near_zero(Wide { high, low }: Wide) -> [Expr; 2] {
    let z = high * high;
    let sine = high + (z * high).fma(z.polynomial(&SIN_SERIES), low);
    let cosine = z.fma(z.fma(z.polynomial(&COS_SERIES), -0.5), -high * low) + 1.0;
    [sine, cosine]
}

/// Payne and Hanek's reduction: multiplies the significand by only those bits of 2/π that give
/// neither whole turns nor negligible ones. Returns the angle's two parts, and the quarter turns.
fn reduced_far<'a>(a: Expr<'a>) -> [Expr<'a>; 3] {
    let (top, field) = (a.top_word(), a.by_type(23, 20));
    let mut significand = Words::from_slice(&[top & ((1 << field) - 1) | 1 << field]);
    if a.is_double() {
        significand.push(a.bits().halves()[0]);
    }
    // The first bit that matters is the one that gives the last bit of `a` a half turn.
    let first_bit = (top >> field) + (62 - a.by_type(127 + 23, 1023 + 52));
    let window = bits_of_two_over_pi(first_bit, a.by_type(3, 6), a.by_type(3, 5));
    let mut turns = low_product(&significand, &window);

    let quarters = (turns[0] + (1 << 29)) >> 30;
    turns[0] = turns[0] - (quarters << 30);
    let (bits, [first, second, ..]) = (a.by_type(16, 32), [turns[0], turns[1], turns[2]]);
    let pieces = match a.is_double() {
        true => [first, second, turns[2], turns[3]],
        false => [first.binary(AShr, 16), first & 0xffff, second >> 16, second & 0xffff],
    };
    let weight = |i: usize| 2f64.powi(2 - bits * (i as i32 + 1));
    let mut fraction = Wide::exactly(pieces[0].to(a.ty()) * weight(0));
    for (i, piece) in pieces.into_iter().enumerate().skip(1) {
        let piece = a.build(|b| b.convert(Conversion::FromUnsigned, piece.value, b.ty(a.value)));
        fraction = fraction + Wide::exactly(piece * weight(i));
    }
    let angle = fraction * Wide::constant(&HALF_PI, a);
    [angle.high, angle.low, quarters]
}

/// `count` words of the table from `first_bit` on, which is in one of the `2^stages` words after the
/// first. Selects take the place of a table in memory.
fn bits_of_two_over_pi(first_bit: Expr, count: usize, stages: u32) -> Words {
    let (skipped, shift) = ((first_bit >> 5) - 1, first_bit & 31);
    let mut words: Words =
        TWO_OVER_PI[1..].iter().map(|&word| i64::from(word).like(shift)).collect();
    for step in (0..stages).rev().map(|stage| 1 << stage) {
        let skips = (skipped & step as i64).ne(0);
        words = (0..count + step).map(|i| words[i].unless(skips, words[i + step])).collect();
    }
    // Two shifts, since one of 32 would shift by nothing.
    words.windows(2).map(|pair| pair[0] << shift | pair[1] >> 1 >> (shift ^ 31)).collect()
}

/// As many of the low words of `a * b` as `b` has.
fn low_product<'a>(a: &[Expr<'a>], b: &[Expr<'a>]) -> Words<'a> {
    let widen = |word: Expr<'a>| word.build(|b| b.zero_extend(word.value, Type::I64));
    let zero = 0.like(b[0]);
    let mut product = Words::from_elem(zero, b.len());
    for (place, &factor) in a.iter().rev().enumerate() {
        let mut carry = zero;
        for (word, &other) in product.iter_mut().zip(&b[place..]).rev() {
            [*word, carry] = (widen(factor) * widen(other) + widen(*word) + widen(carry)).halves();
        }
    }
    product
}

/// The sine of an angle, from what [`reduced`] gives for it.
fn by_quadrant<'a>(sine: Expr<'a>, cosine: Expr<'a>, quarters: Expr<'a>) -> Expr<'a> {
    let value = sine.unless((quarters & 1).ne(0), cosine);
    value.negated_if((quarters & 2).ne(0))
}

/// An odd function of `x`, from its value at `|x|`.
fn odd<'a>(value: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    value.negated_if(x.is_minus())
}

pub fn sin_cos(x: Expr) -> [Expr; 2] {
    let [sine, cosine, quarters] = reduced(x);
    [odd(by_quadrant(sine, cosine, quarters), x), by_quadrant(sine, cosine, quarters + 1)]
}

pub fn tan(x: Expr) -> Expr {
    let [sine, cosine, quarters] = reduced(x);
    let is_turned = (quarters & 1).ne(0);
    odd(sine.unless(is_turned, -cosine).over(cosine.unless(is_turned, sine)), x)
}

/// The sine and the cosine of `πx`. Whole quarter turns come off exactly.
pub fn sin_cos_pi(x: Expr) -> [Expr; 2] {
    let within_turn = (x.abs() * 0.5).floor().fma(-2.0, x.abs());
    let quarters = (within_turn * 2.0).nearest_whole();
    let rest = Wide::exactly(quarters.fma(-0.5, within_turn));
    let [sine, cosine] = near_zero(rest * Wide::constant(&PI, x));
    // Adding 0 makes each zero positive.
    let ahead = |by: i64| by_quadrant(sine, cosine, quarters.to(Type::I32) + by) + 0.0;
    [odd(ahead(0), x), ahead(1)]
}

/// `tan(πx)`. The signs of the two zeros give those of its zeros and poles.
pub fn tan_pi(x: Expr) -> Expr {
    let [sine, cosine] = sin_cos_pi(x);
    sine / cosine
}

/// `angle / π`.
pub fn in_half_turns(angle: Expr) -> Expr {
    (Wide::exactly(angle) * Wide::constant(&INVERSE_PI, angle)).rounded().with_sign_of(angle)
}

/// `quarters * π/2 - angle`.
fn back_from(quarters: f64, angle: Expr) -> Expr {
    let half_pi = angle.table(&HALF_PI);
    -(angle - quarters * half_pi[1]) + quarters * half_pi[0]
}

/// Whether `|x|` is above a half; and its arcsine if not, or else half of its arccosine.
fn arc<'a>(x: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
    let (a, is_large) = (x.abs(), x.abs().gt(0.5));
    let z = (a * a).unless(is_large, a.fma(-0.5, 0.5));
    let s = a.unless(is_large, z.sqrt());
    (is_large, s.fma(z * z.polynomial(&ASIN_SERIES), s))
}

pub fn asin(x: Expr) -> Expr {
    let (is_large, angle) = arc(x);
    angle.unless(is_large, back_from(1.0, angle * 2.0)).with_sign_of(x)
}

pub fn acos(x: Expr) -> Expr {
    let (is_large, angle) = arc(x);
    let near_an_end = (angle * 2.0).unless(x.lt(0.0), back_from(2.0, angle * 2.0));
    back_from(1.0, angle.with_sign_of(x)).unless(is_large, near_an_end)
}

/// The arctangent of a number from 0 to 1.
fn angle_of(ratio: Expr) -> Expr {
    let z = ratio * ratio;
    ratio.fma(z * z.polynomial(&ATAN_SERIES), ratio)
}

pub fn atan(x: Expr) -> Expr {
    let (a, is_steep) = (x.abs(), x.abs().gt(1.0));
    let angle = angle_of(a.unless(is_steep, a.at_most(1e30).reciprocal()));
    angle.unless(is_steep, back_from(1.0, angle)).with_sign_of(x)
}

/// The angle to the nearest axis, and then that of the axis.
pub fn atan2<'a>(y: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = rise.gt(run);
    let ratio = rise.unless(is_steep, run) / run.unless(is_steep, rise);
    // Two zeros and two infinities have no quotient.
    let angle = angle_of(ratio.unless(rise.eq(run), x.pick(run.eq(0.0), 0.0, 1.0)));
    let flat = angle.unless(x.is_minus(), back_from(2.0, angle));
    flat.unless(is_steep, back_from(1.0, angle.with_sign_of(x))).with_sign_of(y)
}
