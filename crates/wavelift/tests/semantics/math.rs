//! The math library against the `libm` crate: special values exactly, and the rest within the
//! bounds of docs/math.md.

use std::f64::consts::FRAC_PI_2;

use wavelift_runtime::Element::{self, *};
use wavelift_runtime::{Array, Case};

use crate::engine::{Engine, Random, engines, kernel, report};

const FLOATS: [Element; 4] = [F16, Bf16, F32, F64];
const BLOCK: usize = 64;

pub const UNARY: [(&str, fn(f64) -> f64); 23] = [
    ("acos", libm::acos),
    ("acosh", |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    ("asin", libm::asin),
    ("asinh", libm::asinh),
    ("atan", libm::atan),
    ("atanh", libm::atanh),
    ("cbrt", libm::cbrt),
    ("cos", libm::cos),
    ("cosh", libm::cosh),
    ("erf", libm::erf),
    ("erfc", libm::erfc),
    ("exp", libm::exp),
    ("exp2", libm::exp2),
    ("expm1", libm::expm1),
    ("log", libm::log),
    ("log10", libm::log10),
    ("log1p", libm::log1p),
    ("log2", libm::log2),
    ("rsqrt", |x| 1.0 / x.sqrt()),
    ("sin", libm::sin),
    ("sinh", libm::sinh),
    ("tan", libm::tan),
    ("tanh", libm::tanh),
];

/// The bound in ulp that the manual gives for f32 and f64.
pub fn documented_bound(name: &str) -> f64 {
    let manual = include_str!("../../../../docs/math.md");
    let row = manual.lines().find_map(|line| line.strip_prefix(&format!("| `{name}` | ")));
    row.and_then(|row| row.split(' ').next()?.parse().ok()).expect(name)
}

/// For f64 this allows for the reference's own error too.
fn bound(name: &str, element: Element) -> f64 {
    match element {
        F32 => documented_bound(name),
        F64 => documented_bound(name) + 1.0,
        _ => 1.0,
    }
}

pub fn rounded(element: Element, x: f64) -> f64 {
    element.float_value(element.float_bits(x).unwrap()).unwrap()
}

pub fn special_values(element: Element) -> Vec<f64> {
    let [one, infinity] = [1.0, f64::INFINITY].map(|x| element.float_bits(x).unwrap());
    let edges =
        [0, 1, 1 << infinity.trailing_zeros(), one - 1, one, one + 1, infinity - 1, infinity];
    let edges = edges.map(|bits| element.float_value(bits).unwrap());
    edges.into_iter().chain([0.5, 2.0, 2.5, 3.0, f64::NAN]).flat_map(|x| [x, -x]).collect()
}

/// Any bits, small, usual and large numbers, and numbers near 1 and near a quarter turn.
fn sample(element: Element, random: &mut Random) -> f64 {
    let unit = random.bits() as i64 as f64 / 2f64.powi(63);
    let scale = 2f64.powi(random.below(50) as i32);
    let any = element.float_value(random.bits() >> (64 - 8 * element.size())).unwrap();
    let turns = (unit * scale).round() * FRAC_PI_2;
    let choices = [
        any,
        any,
        unit,
        unit * 4.0,
        unit * 110.0,
        unit * 760.0,
        unit / scale,
        1.0 + unit / scale,
        turns,
    ];
    rounded(element, random.pick(&choices))
}

pub fn is_close(element: Element, got: f64, exact: f64, bound: f64) -> bool {
    let want = rounded(element, exact);
    if exact.is_nan() || got.is_nan() {
        return exact.is_nan() && got.is_nan();
    }
    if exact == 0.0 || want.is_infinite() || bound == 0.0 {
        return got.to_bits() == want.to_bits();
    }
    let bits = element.float_bits(want.abs()).unwrap().max(1);
    let [below, above] = [bits - 1, bits + 1].map(|bits| element.float_value(bits).unwrap());
    let ulp = if above.is_finite() {
        above - element.float_value(bits).unwrap()
    } else {
        want.abs() - below
    };
    (got - exact).abs() <= bound * ulp && got.is_sign_negative() == exact.is_sign_negative()
}

/// What `body` makes of `%x` and `%y` in each thread, as `%r` of the type of `%x`.
fn evaluate(engine: Engine, body: &str, xs: Array, ys: Array) -> Result<Vec<u64>, String> {
    let count = xs.bits().len();
    let [x_list, y_list] = [&xs, &ys].map(|array| format!("memref<{}>", array.type_name()));
    let body = format!(
        "%i = gpu.global_id x
         %x = memref.load %xs[%i] : {x_list}
         %y = memref.load %ys[%i] : {y_list}
         {body}
         memref.store %r, %xs[%i] : {x_list}"
    );
    let source = kernel(
        &format!("%xs: {x_list}, %ys: {y_list}"),
        "kernel",
        &body.replace('T', xs.element().name()),
    );
    let block = (1..=BLOCK).rfind(|&block| count.is_multiple_of(block)).unwrap_or(1);
    let case =
        Case::new("k", [(count / block) as u32, 1, 1], [block as u32, 1, 1]).buffer(xs).buffer(ys);
    Ok(engine.run(&source, &case)?.buffer(0).unwrap().bits().collect())
}

fn floats(element: Element, values: impl Iterator<Item = f64>) -> Array {
    Array::from_bits(element, values.map(|x| element.float_bits(x).unwrap()))
}

/// Runs checks, each on an interpreter and a chip, and gathers their failures.
#[derive(Default)]
struct Checks {
    turn: usize,
    failures: Vec<String>,
}

impl Checks {
    /// `is_right` gets the two arguments and the result. `%y` has the type `second`.
    fn run(
        &mut self,
        body: &str,
        [element, second]: [Element; 2],
        points: &[[f64; 2]],
        is_right: impl Fn(f64, f64, f64) -> bool,
    ) {
        self.turn += 1;
        let engines = engines(self.turn / 3);
        let chosen = [engines[self.turn / 4 % 2], engines[2 + self.turn % (engines.len() - 2)]];
        let ys = points.iter().map(|&[_, y]| second.float_bits(y).unwrap_or(y as i64 as u64));
        let (xs, ys) =
            (floats(element, points.iter().map(|&[x, _]| x)), Array::from_bits(second, ys));
        for engine in chosen {
            let wrong = |(&[x, y], bits): (&[f64; 2], u64)| {
                let got = element.float_value(bits).unwrap();
                (!is_right(x, y, got)).then(|| format!("{x:e} and {y:e} give {got:e}"))
            };
            let failure = evaluate(engine, body, xs.clone(), ys.clone())
                .map_or_else(Some, |results| points.iter().zip(results).find_map(wrong));
            self.failures.extend(
                failure.map(|failure| format!("{engine}, {}: {body}: {failure}", element.name())),
            );
        }
    }
}

pub fn single_points(element: Element) -> Vec<[f64; 2]> {
    let mut random = Random(1);
    let samples = std::iter::repeat_with(|| sample(element, &mut random));
    // Of all f32 and of all f64, these two are the nearest to a multiple of a quarter turn.
    let hardest = [16367173.0 * 2f64.powi(72), 6381956970095103.0 * 2f64.powi(797)];
    let known = special_values(element).into_iter().chain(hardest.map(|x| rounded(element, x)));
    known.chain(samples).take(BLOCK * element.size() * 2).map(|x| [x, 0.0]).collect()
}

pub fn pairs(element: Element) -> Vec<[f64; 2]> {
    let (special, mut random) = (special_values(element), Random(2));
    let known = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y]));
    let samples = std::iter::repeat_with(|| [(); 2].map(|()| sample(element, &mut random)));
    known.chain(samples).take(24 * BLOCK).collect()
}

#[test]
fn functions_of_one_argument() {
    let mut checks = Checks::default();
    for (name, exact) in UNARY {
        for element in FLOATS {
            let bound = bound(name, element);
            let is_right = |x, _, got| is_close(element, got, exact(x), bound);
            checks.run(
                &format!("%r = math.{name} %x : T"),
                [element; 2],
                &single_points(element),
                is_right,
            );
        }
    }
    for (results, name, exact) in
        [("%r, %c", "sin", libm::sin as fn(f64) -> f64), ("%s, %r", "cos", libm::cos)]
    {
        let is_right = |x, _, got| is_close(F32, got, exact(x), bound(name, F32));
        checks.run(
            &format!("{results} = math.sincos %x : T"),
            [F32; 2],
            &single_points(F32),
            is_right,
        );
    }
    report(&checks.failures);
}

#[test]
fn functions_of_two_arguments() {
    let mut checks = Checks::default();
    for element in FLOATS {
        let functions: [(&str, fn(f64, f64) -> f64, f64); 3] = [
            ("math.powf", libm::pow, bound("pow", element)),
            ("math.atan2", libm::atan2, bound("atan2", element)),
            ("arith.remf", libm::fmod, 0.0),
        ];
        for (name, exact, bound) in functions {
            let is_right = |x, y, got| is_close(element, got, exact(x, y), bound);
            checks.run(&format!("%r = {name} %x, %y : T"), [element; 2], &pairs(element), is_right);
        }
    }
    report(&checks.failures);
}

#[test]
fn powers_with_integer_and_constant_exponents() {
    let mut checks = Checks::default();
    for (element, integer) in [(F16, I8), (F32, I32), (F32, I64), (F64, I32), (F64, I64)] {
        let bound = bound("pow", element);
        let most = 2f64.powi((8 * integer.size() as i32).min(54) - 1);
        let exponents =
            [0.0, 1.0, -1.0, 2.0, -3.0, 17.0, -100.0, most - 1.0, -most, (most / 64.0 + 1.0)];
        let points: Vec<_> =
            special_values(element).into_iter().flat_map(|x| exponents.map(|n| [x, n])).collect();
        let is_right = |x, n, got| is_close(element, got, libm::pow(x, n), bound);
        checks.run(
            &format!("%r = math.fpowi %x, %y : T, {}", integer.name()),
            [element, integer],
            &points,
            is_right,
        );
    }
    for y in [-1.0, 0.0, 0.5, 1.0, 2.0, 3.0, 7.0] {
        let body = format!("%c = arith.constant {y:?} : T\n%r = math.powf %x, %c : T");
        checks.run(&body, [F32; 2], &single_points(F32), |x, _, got| {
            is_close(F32, got, libm::pow(x, y), bound("pow", F32))
        });
    }
    let whole: Vec<[f64; 2]> =
        (2..=10).flat_map(|x| (0..=7).map(move |y| [x, y].map(f64::from))).collect();
    for element in [F32, F64] {
        checks.run("%r = math.powf %x, %y : T", [element; 2], &whole, |x, y, got| {
            got == x.powi(y as i32)
        });
    }
    report(&checks.failures);
}

#[test]
fn constant_arguments_give_the_same_values() {
    let mut checks = Checks::default();
    for (name, exact) in UNARY {
        for x in [0.75, 1.0e22] {
            let body = format!("%c = arith.constant {x:.2} : T\n%r = math.{name} %c : T");
            checks.run(&body, [F64; 2], &[[x, 0.0]], |x, _, got| {
                is_close(F64, got, exact(x), bound(name, F64))
            });
        }
    }
    for (x, y) in [(7.5, 2.0), (1.0, 2.0), (1.0, 0.0)] {
        let body = format!(
            "%a = arith.constant {x:?} : T\n%b = arith.constant {y:?} : T\n%r = arith.remf %a, %b : T"
        );
        checks.run(&body, [F32; 2], &[[x, y]], |x, y, got| is_close(F32, got, x % y, 0.0));
    }
    report(&checks.failures);
}

#[test]
fn approximate_functions_are_near() {
    let mut checks = Checks::default();
    let points: Vec<[f64; 2]> =
        (1..=128).map(|n| [f64::from(n) / 8.0, f64::from(n % 9) - 3.5]).collect();
    let is_near = |got: f64, exact: f64| (got - exact).abs() <= 4e-6 * exact.abs();
    let short = UNARY
        .into_iter()
        .filter(|(name, _)| "exp exp2 log log2 log10 rsqrt tanh".split(' ').any(|n| n == *name));
    for (name, exact) in short.chain([("sqrt", f64::sqrt as fn(f64) -> f64)]) {
        checks.run(
            &format!("%r = math.{name} %x fastmath<afn> : T"),
            [F32; 2],
            &points,
            |x, _, got| is_near(got, exact(x)),
        );
    }
    let turns: Vec<[f64; 2]> = (-96..96).map(|step| [f64::from(step) * 0.171_875; 2]).collect();
    for (body, exact) in [
        ("%r = math.sin %x fastmath<afn> : T", f64::sin as fn(f64) -> f64),
        ("%r = math.cos %x fastmath<afn> : T", f64::cos),
        ("%s, %r = math.sincos %x fastmath<afn> : T", f64::cos),
    ] {
        let is_near = |x: f64, _, got: f64| (got - exact(x)).abs() < 4e-7 * (1.0 + x.abs());
        checks.run(body, [F32; 2], &turns, is_near);
    }
    checks.run("%r = math.powf %x, %y fastmath<afn> : T", [F32; 2], &points, |x, y, got| {
        is_near(got, x.powf(y))
    });
    report(&checks.failures);
}

#[test]
fn integer_powers_wrap() {
    let numbers = [0i64, 1, -1, 2, -2, 3, 7, 31, 127, -127, -128];
    let points: Vec<[i64; 2]> = numbers
        .iter()
        .flat_map(|&x| numbers.map(|n| [x, n]))
        .filter(|&[x, n]| x != 0 || n >= 0)
        .collect();
    for (turn, element) in [I8, I32, I64].into_iter().enumerate() {
        let power = |x: i64, n: i64| {
            if n < 0 && x.abs() != 1 { 0 } else { x.wrapping_pow(n.unsigned_abs() as u32) }
        };
        let list = |value: &dyn Fn(i64, i64) -> i64| {
            Array::from_bits(element, points.iter().map(|&[x, n]| value(x, n) as u64))
        };
        for (body, want) in [
            ("%r = math.ipowi %x, %y : T", list(&power)),
            ("%n = arith.constant 5 : T\n%r = math.ipowi %x, %n : T", list(&|x, _| power(x, 5))),
        ] {
            for engine in engines(turn) {
                let got = evaluate(engine, body, list(&|x, _| x), list(&|_, n| n));
                assert_eq!(got, Ok(want.bits().collect()), "{engine}, {element:?}: {body}");
            }
        }
    }
}
