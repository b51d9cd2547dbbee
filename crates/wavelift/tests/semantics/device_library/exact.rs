//! The functions whose results are exact, bit for bit.

use wavelift_runtime::Element::{self, *};

use super::{Call, Checks, FLOATS, bits, is_same, llvm_type, number};
use crate::math::{pairs, rounded, single_points};

fn singles(element: Element) -> Vec<[f64; 1]> {
    single_points(element).into_iter().map(|[x, _]| [x]).collect()
}

fn least_normal(element: Element) -> f64 {
    number(element, 1 << bits(element, f64::INFINITY).trailing_zeros())
}

fn next_after(element: Element, x: f64, y: f64) -> f64 {
    match x.partial_cmp(&y) {
        None => f64::NAN,
        Some(_) if x == y => y,
        Some(_) if x == 0.0 => number(element, 1).copysign(y),
        Some(_) if (x < y) == (x > 0.0) => number(element, bits(element, x) + 1),
        Some(_) => number(element, bits(element, x) - 1),
    }
}

fn logb(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() { x.abs().log2() } else { libm::ilogb(x).into() }
}

#[test]
fn functions_of_one_argument() {
    let mut checks = Checks::default();
    for element in FLOATS {
        let functions: [(&str, &dyn Fn(f64) -> f64); 11] = [
            ("fabs", &f64::abs),
            ("floor", &f64::floor),
            ("ceil", &f64::ceil),
            ("trunc", &f64::trunc),
            ("rint", &f64::round_ties_even),
            ("nearbyint", &f64::round_ties_even),
            ("round", &f64::round),
            ("sqrt", &f64::sqrt),
            ("logb", &logb),
            ("succ", &|x| next_after(element, x, f64::INFINITY)),
            ("pred", &|x| next_after(element, x, f64::NEG_INFINITY)),
        ];
        for (name, exact) in functions {
            checks.numbers(name, (element, [element]), &singles(element), |[x], got| {
                is_same(got, rounded(element, exact(x)))
            });
        }
    }
    checks.finish();
}

#[test]
fn classes_and_exponents() {
    let mut checks = Checks::default();
    for element in FLOATS {
        let is_normal = |x: f64| x.is_finite() && x.abs() >= least_normal(element);
        let class = |x: f64| {
            let classes = [x.is_nan(), x.is_infinite(), x == 0.0, !is_normal(x), true];
            classes.iter().position(|&holds| holds).unwrap() as i32
        };
        let functions: [(&str, &dyn Fn(f64) -> i32); 7] = [
            ("isnan", &|x| x.is_nan().into()),
            ("isinf", &|x| x.is_infinite().into()),
            ("isfinite", &|x| x.is_finite().into()),
            ("isnormal", &|x| is_normal(x).into()),
            ("signbit", &|x| (bits(element, x) >> (8 * element.size() - 1)) as i32),
            ("fpclassify", &class),
            ("ilogb", &|x| if x.is_nan() { i32::MAX } else { libm::ilogb(x) }),
        ];
        for (name, exact) in functions {
            checks.numbers(name, (I32, [element]), &singles(element), |[x], got| {
                got == f64::from(exact(x))
            });
        }
        let name = format!("__ocml_nan_{}", element.name());
        let call = Call::new(&name, llvm_type(element), &[&element.name().replace('f', "i")]);
        checks.each(&call, &[[0; 4], [5; 4]], |[code, ..], [got, _]| {
            got == bits(element, f64::NAN) | code
        });
    }
    checks.finish();
}

fn by_magnitude(x: f64, y: f64, first_wins: bool, otherwise: f64) -> f64 {
    match x.abs() < y.abs() || x.abs() > y.abs() {
        true if first_wins => x,
        true => y,
        false => otherwise,
    }
}

#[test]
fn functions_of_two_arguments() {
    // C leaves open which of two zeros is the larger.
    let min =
        |x: f64, y: f64| if x == y { std::cmp::min_by(x, y, f64::total_cmp) } else { x.min(y) };
    let max = |x: f64, y: f64| -min(-x, -y);
    let scalb =
        |x: f64, y: f64| if y.is_finite() { libm::scalbn(x, y as i32) } else { x * y.exp2() };
    let mut checks = Checks::default();
    for element in FLOATS {
        let functions: [(&str, &dyn Fn(f64, f64) -> f64); 12] = [
            ("fmod", &libm::fmod),
            ("remainder", &libm::remainder),
            ("fdim", &libm::fdim),
            ("copysign", &|x, y| {
                x.copysign(if y.is_nan() { number(element, bits(element, y)) } else { y })
            }),
            ("nextafter", &|x, y| next_after(element, x, y)),
            ("fmin", &min),
            ("min", &min),
            ("fmax", &max),
            ("max", &max),
            ("minmag", &|x, y| by_magnitude(x, y, x.abs() < y.abs(), min(x, y))),
            ("maxmag", &|x, y| by_magnitude(x, y, x.abs() > y.abs(), max(x, y))),
            ("scalb", &scalb),
        ];
        for (name, exact) in functions {
            checks.numbers(name, (element, [element; 2]), &pairs(element), |[x, y], got| {
                is_same(got, rounded(element, exact(x, y)))
            });
        }
        let exponents = [0, 1, -20, 150, -150, 2100, -1074, i32::MAX, i32::MIN];
        let points: Vec<_> = singles(element)[..64]
            .iter()
            .flat_map(|&[x]| exponents.map(|n| [x, n.into()]))
            .collect();
        for name in ["ldexp", "scalbn"] {
            checks.numbers(name, (element, [element, I32]), &points, |[x, n], got| {
                is_same(got, rounded(element, scalb(x, n)))
            });
        }
        for name in ["fma", "mad", "fmuladd"] {
            checks.numbers(name, (element, [element; 3]), &[[2.0, 3.0, 5.0]], |_, got| got == 11.0);
        }
    }
    checks.finish();
}

fn fract(element: Element, x: f64) -> [f64; 2] {
    let fraction = rounded(element, x - x.floor()).clamp(0.0, next_after(element, 1.0, 0.0));
    [if x == 0.0 || x.is_infinite() { 0f64.copysign(x) } else { fraction }, x.floor()]
}

#[test]
fn second_results_are_stored() {
    let remquo = |x, y| {
        let (rest, quotient) = libm::remquo(x, y);
        [rest, (quotient % 128).into()]
    };
    let mut checks = Checks::default();
    for element in FLOATS {
        let ties = (0..300).map(|n| [f64::from(n), -2.0]);
        let points: Vec<_> = pairs(element)
            .into_iter()
            .chain(ties)
            .map(|[x, y]| [x, y, 0.0, 0.0].map(|it| bits(element, it)))
            .collect();
        let functions: [(&str, usize, Element, &dyn Fn(f64, f64) -> [f64; 2]); 4] = [
            ("frexp", 1, I32, &|x, _| [libm::frexp(x).0, libm::frexp(x).1.into()]),
            ("modf", 1, element, &|x, _| libm::modf(x).into()),
            ("fract", 1, element, &|x, _| fract(element, x)),
            ("remquo", 2, I32, &remquo),
        ];
        for (name, count, stored, exact) in functions {
            let call = Call { stores: true, ..Call::math(name, element, &[element; 2][..count]) };
            checks.each(&call, &points, |[x, y, ..], [first, second]| {
                let want = exact(number(element, x), number(element, y));
                is_same(number(element, first), want[0]) && is_same(number(stored, second), want[1])
            });
        }
    }
    checks.finish();
}

#[test]
fn pairs_of_halves_go_element_by_element() {
    let (halves, ints) = ("<2 x half>", "<2 x i32>");
    let of_halves = |[low, high]: [f64; 2]| bits(F16, low) | bits(F16, high) << 16;
    let of_ints = |[low, high]: [i32; 2]| u128::from(low as u32) | u128::from(high as u32) << 32;
    let [x, y, nan] = [[3.0, -20.0], [2.0, 3.0], [f64::NAN, 1.0]].map(of_halves);
    let mut checks = Checks::default();
    for (name, result, parameters, arguments, want) in [
        ("fma", halves, &[halves; 3][..], [x, y, x], [of_halves([9.0, -80.0]), 0]),
        ("fmax", halves, &[halves; 2], [x, y, 0], [of_halves([3.0, 3.0]), 0]),
        ("pow", halves, &[halves; 2], [x, y, 0], [of_halves([9.0, -8000.0]), 0]),
        ("ldexp", halves, &[halves, ints], [x, of_ints([1, -2]), 0], [of_halves([6.0, -5.0]), 0]),
        ("ilogb", ints, &[halves], [x, 0, 0], [of_ints([1, 4]), 0]),
        ("isnan", "<2 x i16>", &[halves], [nan, 0, 0], [0xffff, 0]),
        ("frexp", halves, &[halves], [x, 0, 0], [of_halves([0.75, -0.625]), of_ints([2, 5])]),
        ("modf", halves, &[halves], [x, 0, 0], [of_halves([0.0, -0.0]), x]),
        ("remquo", halves, &[halves; 2], [x, y, 0], [of_halves([-1.0, 1.0]), of_ints([2, -7])]),
    ] {
        let call = Call {
            stores: want[1] != 0,
            ..Call::new(&format!("__ocml_{name}_2f16"), result, parameters)
        };
        checks.each(&call, &[[arguments[0], arguments[1], arguments[2], 0]], |_, got| got == want);
    }
    checks.finish();
}
