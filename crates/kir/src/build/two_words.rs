//! Integers of 128 bits, as two `I64`, the low one first.

use crate::Binary::{self, *};
use crate::{Builder, Conversion, Domain, Predicate, Signedness, Type, Unary, Value};

type Wide = [Value; 2];

pub(super) fn binary(b: &mut Builder, op: Binary, x: Wide, y: Wide) -> Wide {
    let by_halves = |b: &mut Builder| [0, 1].map(|i| b.binary(op, x[i], y[i]));
    match op {
        Add | Sub => {
            let [low, high] = by_halves(b);
            let (less, greater) = if op == Add { (low, x[0]) } else { (x[0], y[0]) };
            let carries = b.compare(Predicate::ULT, less, greater);
            let carry = b.zero_extend(carries, Type::I64);
            [low, b.binary(op, high, carry)]
        }
        Mul => {
            let crossed = [b.binary(Mul, x[0], y[1]), b.binary(Mul, x[1], y[0])];
            let carried = b.binary(UMulHigh, x[0], y[0]);
            let high = crossed.into_iter().fold(carried, |sum, term| b.binary(Add, sum, term));
            [b.binary(Mul, x[0], y[0]), high]
        }
        Shl | LShr | AShr => shift(b, op, x, y[0]),
        UDiv | URem => divide(b, x, y)[usize::from(op == URem)],
        SDiv | SRem => {
            let [x_is_negative, y_is_negative] = [x, y].map(|it| is_negative(b, it));
            let (x, y) = (negated_if(b, x_is_negative, x), negated_if(b, y_is_negative, y));
            let [quotient, remainder] = divide(b, x, y);
            let signs_differ = b.binary(Xor, x_is_negative, y_is_negative);
            match op {
                SDiv => negated_if(b, signs_differ, quotient),
                _ => negated_if(b, x_is_negative, remainder),
            }
        }
        UMin | UMax | SMin | SMax => {
            let less = if matches!(op, UMin | UMax) { Predicate::ULT } else { Predicate::SLT };
            let wins =
                compare(b, if matches!(op, UMin | SMin) { less } else { less.swapped() }, x, y);
            select(b, wins, x, y)
        }
        _ => by_halves(b),
    }
}

pub(super) fn compare(b: &mut Builder, predicate: Predicate, x: Wide, y: Wide) -> Value {
    let by_low = b.compare(Predicate { domain: Domain::Unsigned, ..predicate }, x[0], y[0]);
    let (is_tied, by_high) =
        (b.compare(Predicate::EQ, x[1], y[1]), b.compare(predicate, x[1], y[1]));
    b.select(is_tied, by_low, by_high)
}

fn select(b: &mut Builder, condition: Value, x: Wide, y: Wide) -> Wide {
    [0, 1].map(|i| b.select(condition, x[i], y[i]))
}

fn is_negative(b: &mut Builder, x: Wide) -> Value {
    b.compare_int(Predicate::SLT, x[1], 0)
}

fn negated_if(b: &mut Builder, condition: Value, x: Wide) -> Wide {
    let zero = b.int(Type::I64, 0);
    let negated = binary(b, Sub, [zero; 2], x);
    select(b, condition, negated, x)
}

/// By the low seven bits of an `I64`.
fn shift(b: &mut Builder, op: Binary, x: Wide, count: Value) -> Wide {
    // Bits leave one half, the giver, and enter the other.
    let (giver, taker, along, against) =
        if op == Shl { (x[0], x[1], Shl, LShr) } else { (x[1], x[0], LShr, Shl) };
    let (within, crosses) = (b.binary_int(And, count, 63), b.binary_int(And, count, 64));
    // Two steps, because a shift by 64 would be one by 0.
    let (nudged, rest) = (b.binary_int(against, giver, 1), b.binary_int(Xor, within, 63));
    let (given, kept) = (b.binary(against, nudged, rest), b.binary(along, taker, within));
    let (moved, joined) = (b.binary(op, giver, within), b.binary(Or, kept, given));
    let filler = if op == AShr { b.binary_int(AShr, giver, 63) } else { b.int(Type::I64, 0) };
    let crosses = b.compare_int(Predicate::NE, crosses, 0);
    let [giver, taker] = select(b, crosses, [filler, moved], [moved, joined]);
    if op == Shl { [giver, taker] } else { [taker, giver] }
}

/// The unsigned quotient and remainder, by long division: one round for each bit of the quotient.
fn divide(b: &mut Builder, x: Wide, y: Wide) -> [Wide; 2] {
    let (zero, one) = (b.int(Type::I64, 0), b.int(Type::I64, 1));
    if x[1] == zero && y[1] == zero {
        return [UDiv, URem].map(|op| [b.binary(op, x[0], y[0]), zero]);
    }
    let [x_zeros, y_zeros] = [x, y].map(|it| count_bits(b, Unary::LeadingZeros, it));
    let lead = b.binary(Sub, y_zeros, x_zeros);
    let lead = b.binary(SMax, lead, zero);
    let (aligned, rounds) = (shift(b, Shl, y, lead), b.truncate(lead, Type::I32));

    let carried = b.begin_loop(&[zero, zero, x[0], x[1], aligned[0], aligned[1], rounds]);
    b.assume_finite();
    let [quotient, rest, divisor] = [0, 2, 4].map(|i| [carried[i], carried[i + 1]]);
    let (fits, reduced) =
        (compare(b, Predicate::UGE, rest, divisor), binary(b, Sub, rest, divisor));
    let (rest, [low, high]) = (select(b, fits, reduced, rest), shift(b, Shl, quotient, one));
    let digit = b.zero_extend(fits, Type::I64);
    let quotient = [b.binary(Or, low, digit), high];
    let is_last = b.compare_int(Predicate::EQ, carried[6], 0);
    b.exit_if(is_last, [quotient, rest].as_flattened());
    let (divisor, rounds) = (shift(b, LShr, divisor, one), b.binary_int(Sub, carried[6], 1));
    let finals = b.end_loop(&[[quotient, rest, divisor].as_flattened(), &[rounds]].concat());
    [0, 2].map(|i| [finals[i], finals[i + 1]])
}

/// As an `I64`.
pub(super) fn count_bits(b: &mut Builder, op: Unary, x: Wide) -> Value {
    let [first, second] = if op == Unary::LeadingZeros { [x[1], x[0]] } else { x };
    let [own, further] = [first, second].map(|half| b.unary(op, half));
    let total = b.binary(Add, own, further);
    if op == Unary::CountOnes {
        return total;
    }
    let goes_on = b.compare_int(Predicate::EQ, first, 0);
    b.select(goes_on, total, own)
}

/// The top 64 bits round as the whole does, once the lowest says whether any below is set.
pub(super) fn to_float(b: &mut Builder, x: Wide, to: Type, signedness: Signedness) -> Value {
    let is_negative =
        if signedness == Signedness::Signed { is_negative(b, x) } else { b.boolean(false) };
    let magnitude = negated_if(b, is_negative, x);
    let (zeros, width) = (b.unary(Unary::LeadingZeros, magnitude[1]), b.int(Type::I64, 64));
    let ([lost, top], dropped) = (shift(b, Shl, magnitude, zeros), b.binary(Sub, width, zeros));
    let is_inexact = b.compare_int(Predicate::NE, lost, 0);
    let sticky = b.zero_extend(is_inexact, Type::I64);
    let top = b.binary(Or, top, sticky);
    let (float, exponent) =
        (b.convert(Conversion::FromUnsigned, top, to), b.truncate(dropped, Type::I32));
    let float = b.binary(Ldexp, float, exponent);
    let negated = b.unary(Unary::FNeg, float);
    b.select(is_negative, negated, float)
}

/// Each step is exact in f64.
pub(super) fn from_float(b: &mut Builder, x: Value) -> Wide {
    let x = b.resize_float(x, Type::F64);
    let magnitude = b.unary(Unary::FAbs, x);
    let scaled = b.binary_float(FMul, magnitude, 2f64.powi(-64));
    let (high, factor) = (b.unary(Unary::Truncate, scaled), b.float(Type::F64, -(2f64.powi(64))));
    let low = b.fma(high, factor, magnitude);
    let halves = [low, high].map(|half| b.convert(Conversion::ToUnsigned, half, Type::I64));
    let zero = b.float(Type::F64, 0.0);
    let is_negative = b.compare(Predicate::FLT, x, zero);
    negated_if(b, is_negative, halves)
}
