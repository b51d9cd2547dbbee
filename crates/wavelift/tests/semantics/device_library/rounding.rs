//! Arithmetic and conversions with a rounding mode, bit for bit against software floats.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use wavelift_runtime::Element::{self, *};

use super::{Call, Checks, bits, llvm_type};
use crate::engine::Random;
use crate::math::{pairs, single_points, special_values};

const MODES: [(&str, Round); 4] = [
    ("rte", Round::NearestTiesToEven),
    ("rtz", Round::TowardZero),
    ("rtp", Round::TowardPositive),
    ("rtn", Round::TowardNegative),
];

fn is_right<F: Float>(got: u128, want: F) -> bool {
    got == want.to_bits() || want.is_nan() && F::from_bits(got).is_nan()
}

/// Special values, any values, and addends that cancel the product or lie at any distance from it.
fn triples<F: Float>(element: Element) -> Vec<[u128; 4]> {
    let (special, mut random) = (special_values(element), Random(3));
    let pairs = pairs(element).into_iter().map(|pair| pair.map(|x| F::from_bits(bits(element, x))));
    let with_addends = |[x, y]: [F; 2]| {
        let (product, digits) = ((x * y).value, F::PRECISION as i32);
        let distance = random.below(6 * F::PRECISION) as i32 - 4 * digits;
        let any = F::from_bits(bits(element, random.pick(&special)));
        let apart =
            F::from_bits(product.to_bits() ^ u128::from(random.bits() % 8)).scalbn(distance);
        [any, -product, apart, -apart].map(|z| [x, y, z, z].map(F::to_bits))
    };
    pairs.flat_map(with_addends).collect()
}

/// The nearest root, or its neighbour: the square of either is exact in 113 bits.
fn square_root<F: Float + FloatConvert<Quad>>(element: Element, x: F, mode: Round) -> F {
    let root = F::from_bits(bits(element, super::number(element, x.to_bits()).sqrt()));
    let [wide, x]: [Quad; 2] = [root, x].map(|it| it.convert(&mut false).value);
    let square = (wide * wide).value;
    match mode {
        Round::TowardPositive if square < x => root.next_up().value,
        Round::TowardZero | Round::TowardNegative if square > x => root.next_down().value,
        _ => root,
    }
}

fn arithmetic<F: Float + FloatConvert<Quad>>(element: Element) {
    let mut checks = Checks::default();
    let triples = triples::<F>(element);
    let pairs: Vec<_> = triples.iter().step_by(4).copied().collect();
    for (suffix, mode) in MODES {
        let operations: [(&str, usize, &dyn Fn(F, F, F) -> F); 6] = [
            ("sqrt", 1, &|x, _, _| square_root(element, x, mode)),
            ("add", 2, &|x, y, _| x.add_r(y, mode).value),
            ("sub", 2, &|x, y, _| x.sub_r(y, mode).value),
            ("mul", 2, &|x, y, _| x.mul_r(y, mode).value),
            ("div", 2, &|x, y, _| x.div_r(y, mode).value),
            ("fma", 3, &|x, y, z| x.mul_add_r(y, z, mode).value),
        ];
        for (name, count, exact) in operations {
            let call = Call::math(&format!("{name}_{suffix}"), element, &[element; 3][..count]);
            checks.each(
                &call,
                if count == 3 { &triples } else { &pairs },
                |arguments, [got, _]| {
                    let [x, y, z, _] = arguments.map(F::from_bits);
                    is_right(got, exact(x, y, z))
                },
            );
        }
    }
    checks.finish();
}

#[test]
fn arithmetic_in_f16() {
    arithmetic::<Half>(F16);
}

#[test]
fn arithmetic_in_f32() {
    arithmetic::<Single>(F32);
}

#[test]
fn arithmetic_in_f64() {
    arithmetic::<Double>(F64);
}

fn narrow<From: FloatConvert<To>, To: Float>(checks: &mut Checks, from: Element, to: Element) {
    let known = special_values(to).into_iter().flat_map(|x| [x, x * 0.3, x * 1.000_001, x * 1.001]);
    let values = single_points(from).into_iter().map(|[x, _]| x).chain(known);
    let points: Vec<_> = values.map(|x| [bits(from, x); 4]).collect();
    for (suffix, mode) in MODES {
        let call = Call::math(&format!("cvt{suffix}_{}", to.name()), to, &[from]);
        checks.each(&call, &points, |[x, ..], [got, _]| {
            is_right(got, From::from_bits(x).convert_r(mode, &mut false).value)
        });
    }
}

fn from_integers<To: Float>(checks: &mut Checks, to: Element) {
    let mut random = Random(4);
    let near_powers = (0..64).flat_map(|n| [(1u64 << n) - 1, 1 << n, (1 << n) + 1]);
    let any = (0..128).map(|n| random.bits() >> (n % 64));
    let points: Vec<_> =
        near_powers.chain(any).flat_map(|x| [x, !x]).map(|x| [x.into(); 4]).collect();
    let integers: [(&str, &str, fn(u128) -> i128); 4] = [
        ("s32", "i32", |x| (x as i32).into()),
        ("u32", "i32", |x| (x as u32).into()),
        ("s64", "i64", |x| (x as i64).into()),
        ("u64", "i64", |x| x as i128),
    ];
    for (from, ty, value) in integers {
        for &(suffix, mode) in &MODES[1..] {
            let name = format!("__ocml_cvt{suffix}_{}_{from}", to.name());
            checks.each(&Call::new(&name, llvm_type(to), &[ty]), &points, |[x, ..], [got, _]| {
                is_right(got, To::from_i128_r(value(x), mode).value)
            });
        }
    }
}

#[test]
fn conversions() {
    let mut checks = Checks::default();
    narrow::<Single, Half>(&mut checks, F32, F16);
    narrow::<Double, Half>(&mut checks, F64, F16);
    narrow::<Double, Single>(&mut checks, F64, F32);
    from_integers::<Single>(&mut checks, F32);
    from_integers::<Double>(&mut checks, F64);
    checks.finish();
}
