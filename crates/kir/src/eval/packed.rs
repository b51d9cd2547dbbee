//! The operations on numbers that are packed in dwords: dot products, and conversions of narrow floats.

use wavelift_target::{Dot, MatrixElement, NarrowFloat, next_seed};

use super::{float_from_bits, float_to_bits};
use crate::ir::{RecodeArgs, Recoding, Type};

/// The element that starts at bit `at` of some dwords. An f64 holds any exactly.
pub(crate) fn element(dwords: &[u64], at: u32, element: MatrixElement, is_unsigned: bool) -> f64 {
    let word = |i: u32| dwords.get(i as usize).copied().unwrap_or(0);
    let unused = 64 - element.bits();
    let at_top = (word(at / 32) | word(at / 32 + 1) << 32) >> (at % 32) << unused;
    let bits = at_top >> unused;
    match (element, Type::of_element(element)) {
        (MatrixElement::Narrow(format), _) => format.decode(bits as u8),
        (MatrixElement::Xf32, Some(ty)) if !float_from_bits(bits, ty).is_nan() => {
            float_from_bits(bits >> 13 << 13, ty)
        }
        (_, Some(ty)) => float_from_bits(bits, ty),
        _ if is_unsigned => bits as f64,
        _ => (at_top as i64 >> unused) as f64,
    }
}

pub(super) fn dot(dot: Dot, args: &[u64]) -> u32 {
    let factor = |i: usize, k: u32| {
        element(&args[i..=i], k * dot.factors[i].bits(), dot.factors[i], dot.unsigned[i])
    };
    let products = (0..dot.length()).map(|k| factor(0, k) * factor(1, k));
    let sum = products.sum::<f64>() + element(&args[2..], 0, dot.sum, dot.unsigned[2]);
    match (Type::of_element(dot.sum), dot.clamps) {
        (Some(ty), true) => float_to_bits(if sum > 0.0 { sum.min(1.0) } else { 0.0 }, ty) as u32,
        (Some(ty), false) => float_to_bits(sum, ty) as u32,
        (None, true) if dot.unsigned[2] => sum as u32,
        (None, true) => sum as i32 as u32,
        (None, false) => sum as i64 as u32,
    }
}

/// Its dword, and whether all values stayed finite. The others depend on the mode of the wave.
pub(crate) fn recode(recoding: Recoding, args: &[u64]) -> (u32, bool) {
    let (recode, RecodeArgs { values, seed, scale, old }) = (recoding.recode, recoding.split(args));
    let (narrow, wide) = (recode.narrow, Type::of_element(recode.wide).unwrap_or(Type::F32));
    let scale = scale.map_or(1.0, |bits| NarrowFloat::E8M0.decode((bits >> 23) as u8));
    let mut seed = seed.map(|bits| bits as u32);
    let (mut dwords, mut is_finite) = ([0; 33], true);
    dwords[0] = old.unwrap_or(0) as u32 & !recoding.written();
    for i in 0..recode.count.into() {
        let (at, bits, value) = if recode.narrows() {
            let given = element(values, i * wide.bits(), recode.wide, false);
            let value = (given / scale).copysign(given);
            let code = seed.map_or(narrow.encode(value), |it| narrow.encode_stochastic(value, it));
            seed = seed.map(next_seed);
            (recoding.narrow_start(i), code.into(), narrow.decode(code))
        } else {
            let given =
                element(values, recoding.narrow_start(i), MatrixElement::Narrow(narrow), false);
            let bits = float_to_bits(given * scale, wide);
            (i * wide.bits(), bits, float_from_bits(bits, wide))
        };
        is_finite &= value.is_finite();
        dwords[at as usize / 32] |= (bits << (at % 32)) as u32;
        dwords[at as usize / 32 + 1] |= (bits << (at % 32) >> 32) as u32;
    }
    (dwords[usize::from(recoding.dword)], is_finite)
}
