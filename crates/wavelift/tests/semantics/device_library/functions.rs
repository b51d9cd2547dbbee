//! The functions that round, against the `libm` crate and plain formulas in f64, within the bounds of
//! docs/math.md.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};

use wavelift_runtime::Element::{self, *};

use super::{Call, Checks, FLOATS, bits, is_same, number};
use crate::math::{
    UNARY, documented_bound, is_close, pairs, rounded, single_points, special_values,
};

/// Those that MLIR lacks, each with the error of its reference in ulp of f64.
const OTHERS: [(&str, fn(f64) -> f64, f64); 21] = [
    ("acospi", |x| x.acos() / PI, 2.0),
    ("asinpi", |x| x.asin() / PI, 2.0),
    ("atanpi", |x| x.atan() / PI, 2.0),
    ("cospi", cos_pi, 2.0),
    ("sinpi", sin_pi, 2.0),
    ("tanpi", |x| sin_pi(x) / cos_pi(x), 4.0),
    ("exp10", |x| libm::pow(10.0, x), 1.0),
    ("rcbrt", |x| 1.0 / libm::cbrt(x), 2.0),
    ("erfcx", erfcx, 6.0),
    ("erfinv", erfinv, 3.0),
    ("erfcinv", erfcinv, 3.0),
    ("ncdf", normal_cdf, 5.0),
    ("ncdfinv", |p| -SQRT_2 * erfcinv(2.0 * p) + 0.0, 4.0),
    ("tgamma", libm::tgamma, 12.0),
    ("lgamma", libm::lgamma, 8.0),
    ("j0", libm::j0, 4.0),
    ("j1", |x| libm::j1(x.abs()) * x.signum(), 4.0),
    ("y0", libm::y0, 4.0),
    ("y1", libm::y1, 4.0),
    ("i0", |x| bessel_i(0.0, x), 100.0),
    ("i1", |x| bessel_i(1.0, x), 100.0),
];

fn sin_pi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let (half, sign) = if turn < 1.0 { (turn, 1.0) } else { (turn - 1.0, -1.0) };
    (sign * libm::sin(PI * half.min(1.0 - half)) + 0.0) * x.signum()
}

fn cos_pi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    sin_pi(0.5 - turn.min(2.0 - turn))
}

fn erfcx(x: f64) -> f64 {
    if x > 26.0 {
        let series = (1..12).rfold(1.0, |rest, n| 1.0 - (f64::from(n) - 0.5) / (x * x) * rest);
        return series * (FRAC_2_SQRT_PI / 2.0) / x;
    }
    let x = x.clamp(-27.0, 26.0);
    libm::exp(x * x) * (1.0 + x.mul_add(x, -(x * x))) * libm::erfc(x)
}

/// The second term makes up for the rounding of the argument.
fn normal_cdf(x: f64) -> f64 {
    let x = x.clamp(-40.0, 40.0);
    let a = -x * FRAC_1_SQRT_2;
    let lost = (-x).mul_add(FRAC_1_SQRT_2, -a) + x * 4.833_646_656_726_457e-17;
    (libm::erfc(a) - lost * FRAC_2_SQRT_PI * libm::exp(-a * a)).abs() / 2.0
}

/// The least float that is not negative and of which `is_past` holds.
fn bisect(is_past: impl Fn(f64) -> bool) -> f64 {
    let before = (0..63).rfold(0, |bits: u64, bit| {
        let next = f64::from_bits(bits | 1 << bit);
        if next < 30.0 && !is_past(next) { next.to_bits() } else { bits }
    });
    f64::from_bits(before + 1)
}

fn erfinv(x: f64) -> f64 {
    match x.abs() {
        0.0 => x,
        ..0.5 => bisect(|y| libm::erf(y) >= x.abs()).copysign(x),
        a => erfcinv(1.0 - a).copysign(x),
    }
}

fn erfcinv(y: f64) -> f64 {
    match y {
        0.0 => f64::INFINITY,
        // In logarithms, since a subnormal erfc has too few digits.
        0.0..1e-300 => bisect(|x| libm::log(erfcx(x)) - x * x <= libm::log(y)),
        0.0..=0.5 => bisect(|x| libm::erfc(x) <= y),
        0.5..=2.0 => erfinv(1.0 - y),
        _ => f64::NAN,
    }
}

fn bessel_i(order: f64, x: f64) -> f64 {
    let half = x.clamp(-800.0, 800.0) / 2.0;
    let first = if order == 0.0 { 1.0 } else { half };
    let terms = (1..1000).map(f64::from).scan(first, |term, k| {
        *term *= half / k * half / (k + order);
        Some(*term)
    });
    terms.fold(first, |sum, term| sum + term)
}

/// Where a function has zeros that it does not resolve, the size that its error is beside.
fn height(name: &str, x: f64) -> f64 {
    match name {
        "j0" | "j1" | "y0" | "y1" if x.abs() > 0.5 => x.abs().sqrt().recip(),
        "lgamma" if x < -1.0 => 1.0,
        _ => 0.0,
    }
}

fn bound(row: &str, element: Element, reference_error: f64) -> f64 {
    match element {
        F16 => 1.0,
        F32 => documented_bound(row),
        _ => documented_bound(row) + reference_error,
    }
}

fn points(element: Element) -> Vec<[f64; 1]> {
    let steps = (-96..96).map(|step| f64::from(step) / 8.0);
    let near_ends = (1..64).flat_map(|n| [2f64.powi(-17 * n), 1.0 - 2f64.powi(-n)]);
    let sampled = single_points(element).into_iter().map(|[x, _]| x);
    sampled.chain(steps).chain(near_ends).map(|x| [rounded(element, x)]).collect()
}

#[test]
fn functions_of_one_argument() {
    let mut checks = Checks::default();
    for (name, exact, error) in
        UNARY.map(|(name, exact)| (name, exact, 1.0)).into_iter().chain(OTHERS)
    {
        for element in FLOATS {
            let bound = bound(name, element, error);
            checks.numbers(name, (element, [element]), &points(element), |[x], got| {
                let (want, height) = (exact(x), height(name, x));
                is_close(element, got, want, bound)
                    || height > 0.0 && is_close(element, height + (got - want), height, bound)
            });
        }
    }
    checks.finish();
}

fn powr(x: f64, y: f64) -> f64 {
    if (x.ln() * y).is_nan() { f64::NAN } else { libm::pow(x.abs(), y) }
}

/// The second factor makes up for the rounding of `1 / n`.
fn root(x: f64, n: f64) -> f64 {
    let (is_odd, lost) = (n % 2.0 != 0.0, (-n).mul_add(n.recip(), 1.0) / n);
    let magnitude =
        libm::pow(x.abs(), n.recip()) * (1.0 + lost * x.abs().ln().clamp(-800.0, 800.0));
    match () {
        () if n == 0.0 || x < 0.0 && !is_odd => f64::NAN,
        () if is_odd => magnitude.copysign(x),
        () => magnitude,
    }
}

fn inverse_hypot(x: f64, y: f64) -> f64 {
    let scale = if x.abs().max(y.abs()) > 1.0 { 0.25 } else { 2f64.powi(60) };
    scale / libm::hypot(x * scale, y * scale)
}

#[test]
fn functions_of_two_arguments() {
    let mut checks = Checks::default();
    let of_floats: [(&str, &str, fn(f64, f64) -> f64); 6] = [
        ("pow", "pow", libm::pow),
        ("powr", "pow", powr),
        ("atan2", "atan2", libm::atan2),
        ("atan2pi", "atan2pi", |y, x| libm::atan2(y, x) / PI),
        ("hypot", "hypot", libm::hypot),
        ("rhypot", "rhypot", inverse_hypot),
    ];
    let integers = [0, 1, -1, 2, -2, 3, -3, 17, -100, (1 << 24) + 1, i32::MAX, i32::MIN];
    for element in FLOATS {
        for (name, row, exact) in of_floats {
            let bound = bound(row, element, 2.0);
            checks.numbers(name, (element, [element; 2]), &pairs(element), |[x, y], got| {
                is_close(element, got, exact(x, y), bound)
            });
        }
        let xs = single_points(element).into_iter().take(64);
        let points: Vec<_> = xs.flat_map(|[x, _]| integers.map(|n| [x, n.into()])).collect();
        for (name, row, exact) in
            [("pown", "pow", libm::pow as fn(f64, f64) -> f64), ("rootn", "rootn", root)]
        {
            let bound = bound(row, element, 2.0);
            checks.numbers(name, (element, [element, I32]), &points, |[x, n], got| {
                is_close(element, got, exact(x, n), bound)
            });
        }
    }
    checks.finish();
}

#[test]
fn lengths_of_three_and_four() {
    let mut checks = Checks::default();
    for element in FLOATS {
        let pairs = pairs(element);
        let four: Vec<_> =
            pairs.iter().zip(&pairs[7..]).map(|(&[x, y], &[z, w])| [x, y, z, w]).collect();
        let three: Vec<_> = four.iter().map(|&[x, y, _, w]| [x, y, w]).collect();
        for prefix in ["", "r"] {
            let bound = bound(&format!("{prefix}len4"), element, 3.0);
            let is_right = |point: &[f64], got| {
                let scale = if point.iter().any(|x| x.abs() > 1.0) { 0.25 } else { 2f64.powi(60) };
                let length = point.iter().map(|x| x * scale).fold(0.0, libm::hypot);
                is_close(
                    element,
                    got,
                    if prefix == "r" { scale / length } else { length / scale },
                    bound,
                )
            };
            let names = [3, 4].map(|count| format!("{prefix}len{count}"));
            checks.numbers(&names[0], (element, [element; 3]), &three, |x, got| is_right(&x, got));
            checks.numbers(&names[1], (element, [element; 4]), &four, |x, got| is_right(&x, got));
        }
    }
    checks.finish();
}

#[test]
fn second_results_are_stored() {
    let mut checks = Checks::default();
    for element in FLOATS {
        let points: Vec<_> = points(element).into_iter().map(|[x]| [bits(element, x); 4]).collect();
        let call = |name| Call { stores: true, ..Call::math(name, element, &[element]) };
        let both: [(&str, [fn(f64) -> f64; 2]); 2] =
            [("sincos", [libm::sin, libm::cos]), ("sincospi", [sin_pi, cos_pi])];
        for (name, exact) in both {
            let bound = bound("sin", element, 2.0);
            checks.each(&call(name), &points, |[x, ..], got| {
                let x = number(element, x);
                (0..2).all(|i| is_close(element, number(element, got[i]), exact[i](x), bound))
            });
        }
        let bound = bound("lgamma", element, 8.0);
        checks.each(&call("lgamma_r"), &points, |[x, ..], [log, sign]| {
            let x = number(element, x);
            let has_sign = x > 0.0 || x > x.floor();
            let want = if has_sign { libm::lgamma_r(x).1 } else { 0 };
            sign as i32 == want
                && (x < -1.0 || is_close(element, number(element, log), libm::lgamma(x), bound))
        });
    }
    checks.finish();
}

#[test]
fn results_that_floats_hold_are_exact() {
    let infinity = f64::INFINITY;
    let mut checks = Checks::default();
    for element in [F32, F64] {
        let factorials = (1..=11).map(|n| [n, (1..n).product()].map(f64::from)).collect();
        let tens = (0..=10).map(|n| [n.into(), 10f64.powi(n)]).collect();
        let of_one: [(&str, Vec<[f64; 2]>); 13] = [
            ("tgamma", factorials),
            ("exp10", tens),
            ("lgamma", vec![[1.0, 0.0], [2.0, 0.0]]),
            ("sinpi", vec![[0.5, 1.0], [1.5, -1.0], [3.0, 0.0], [-3.0, -0.0]]),
            ("cospi", vec![[0.0, 1.0], [1.0, -1.0], [1.5, 0.0], [1e30, 1.0]]),
            ("asinpi", vec![[1.0, 0.5], [-1.0, -0.5]]),
            ("acospi", vec![[1.0, 0.0], [0.0, 0.5], [-1.0, 1.0]]),
            ("atanpi", vec![[infinity, 0.5], [-1.0, -0.25]]),
            ("ncdf", vec![[0.0, 0.5], [infinity, 1.0]]),
            ("erfcx", vec![[0.0, 1.0]]),
            ("rcbrt", vec![[-8.0, -0.5]]),
            ("j0", vec![[0.0, 1.0]]),
            ("i0", vec![[0.0, 1.0]]),
        ];
        for (name, rows) in of_one {
            let points: Vec<_> = rows.iter().map(|&[x, _]| [x]).collect();
            checks.numbers(name, (element, [element]), &points, |[x], got| {
                rows.iter().any(|&[own, want]| own == x && is_same(got, want))
            });
        }
        let special = special_values(element).into_iter().filter(|x| *x == 0.0 || x.is_infinite());
        let axes: Vec<_> =
            special.clone().flat_map(|y| special.clone().map(move |x| [y, x])).collect();
        checks.numbers("atan2pi", (element, [element; 2]), &axes, |[y, x], got| {
            is_same(got, (y.atan2(x) / PI * 4.0).round() / 4.0)
        });
    }
    checks.finish();
}

#[test]
fn native_functions_are_near() {
    let mut checks = Checks::default();
    let points: Vec<[f64; 1]> = (1..=64).map(|n| [f64::from(n) / 16.0]).collect();
    let others: [(&str, fn(f64) -> f64); 3] =
        [("sqrt", f64::sqrt), ("recip", f64::recip), ("exp10", libm::exp10)];
    let is_native =
        |name: &str| "sin cos exp exp2 log log2 log10 rsqrt".split(' ').any(|it| it == name);
    for (name, exact) in UNARY.into_iter().filter(|(name, _)| is_native(name)).chain(others) {
        for (element, tolerance) in FLOATS.into_iter().zip([1e-3, 2e-6, 1e-15]) {
            checks.numbers(&format!("native_{name}"), (element, [element]), &points, |[x], got| {
                (got - exact(x)).abs() <= tolerance * exact(x).abs().max(1.0)
            });
        }
    }
    checks.finish();
}
