//! What each operation on scalars gives, worked out without any of the compiler's code.

use crate::scalar::Scalar::{self, *};
use crate::scalar::{ALL, FLOATS, INTS, INTS_AND_INDEX};

/// What a result must be.
#[derive(Clone, Copy, Debug)]
pub enum Want {
    /// These bits, or any NaN for a NaN.
    Bits(u64),
    /// A float within so many units in the last place of this value.
    Near(f64, f64),
    /// The operation is undefined, or poison.
    Anything,
}

pub struct Operation {
    /// It defines `%r` from `%a`, `%b` and `%c`, whose types are `$a`, `$b`, `$c` and `$r`.
    pub text: String,
    pub operands: Vec<Scalar>,
    pub result: Scalar,
    pub takes_vectors: bool,
    pub want: Box<dyn Fn(&[u64]) -> Want>,
}

fn operation(
    text: String,
    operands: &[Scalar],
    result: Scalar,
    want: impl Fn(&[u64]) -> Want + 'static,
) -> Operation {
    let takes_vectors = !text.contains("index.") && !text.contains("affine.");
    Operation { text, operands: operands.into(), result, takes_vectors, want: Box::new(want) }
}

fn floor_div(a: i128, b: i128) -> Option<i128> {
    Some(a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0)))
}

fn ceil_div(a: i128, b: i128) -> Option<i128> {
    floor_div(-a, b).map(|quotient| -quotient)
}

/// The names in `arith` and in `index`, whether it reads signs, and its value at a width.
type IntegerRow = (&'static str, &'static str, bool, fn(i128, i128, i128) -> Option<i128>);

const INTEGER_BINARY: &[IntegerRow] = &[
    ("addi", "add", true, |a, b, _| Some(a + b)),
    ("subi", "sub", true, |a, b, _| Some(a - b)),
    ("muli", "mul", true, |a, b, _| Some(a * b)),
    ("divsi", "divs", true, |a, b, _| a.checked_div(b)),
    ("divui", "divu", false, |a, b, _| a.checked_div(b)),
    ("remsi", "rems", true, |a, b, _| a.checked_rem(b)),
    ("remui", "remu", false, |a, b, _| a.checked_rem(b)),
    ("ceildivsi", "ceildivs", true, |a, b, _| ceil_div(a, b)),
    ("ceildivui", "ceildivu", false, |a, b, _| ceil_div(a, b)),
    ("floordivsi", "floordivs", true, |a, b, _| floor_div(a, b)),
    ("andi", "and", true, |a, b, _| Some(a & b)),
    ("ori", "or", true, |a, b, _| Some(a | b)),
    ("xori", "xor", true, |a, b, _| Some(a ^ b)),
    ("shli", "shl", false, |a, b, width| (b < width).then(|| a << b)),
    ("shrui", "shru", false, |a, b, width| (b < width).then(|| a >> b)),
    ("shrsi", "shrs", true, |a, b, width| (0..width).contains(&b).then(|| a >> b)),
    ("minsi", "mins", true, |a, b, _| Some(a.min(b))),
    ("maxsi", "maxs", true, |a, b, _| Some(a.max(b))),
    ("minui", "minu", false, |a, b, _| Some(a.min(b))),
    ("maxui", "maxu", false, |a, b, _| Some(a.max(b))),
];

fn read(ty: Scalar, bits: u64, is_signed: bool) -> i128 {
    if is_signed { ty.signed(bits) } else { bits.into() }
}

fn truth(holds: bool) -> Want {
    Want::Bits(holds.into())
}

pub fn integer_arithmetic() -> Vec<Operation> {
    let mut all = Vec::new();
    for &ty in INTS_AND_INDEX {
        for &(name, index_name, is_signed, compute) in INTEGER_BINARY {
            let want = move |x: &[u64]| {
                let (a, b) = (read(ty, x[0], is_signed), read(ty, x[1], is_signed));
                let overflows = name.contains("divs") && (a, b) == (-1 << (ty.width() - 1), -1);
                let value = compute(a, b, ty.width().into()).filter(|_| !overflows);
                value.map_or(Want::Anything, |value| Want::Bits(ty.wrap(value)))
            };
            let mut texts = vec![format!("%r = arith.{name} %a, %b : $a")];
            match (ty, name.split_at(3)) {
                (Index, _) => texts.push(format!("%r = index.{index_name} %a, %b")),
                (_, (end @ ("min" | "max"), sign)) => {
                    texts.push(format!(
                        "%r = llvm.intr.{}{end}(%a, %b) : ($a, $a) -> $a",
                        &sign[..1]
                    ));
                }
                _ => {}
            }
            all.extend(texts.into_iter().map(|text| operation(text, &[ty, ty], ty, want)));
        }
    }
    all
}

pub fn integer_tests_and_counts() -> Vec<Operation> {
    let mut all = Vec::new();
    for &ty in INTS_AND_INDEX {
        for name in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"] {
            let want = move |x: &[u64]| {
                let [a, b] = [x[0], x[1]].map(|bits| read(ty, bits, name.starts_with('s')));
                truth(relation(&name[name.len() - 2..], a, b))
            };
            all.push(operation(
                format!("%r = arith.cmpi {name}, %a, %b : $a"),
                &[ty, ty],
                I1,
                want,
            ));
            if ty == Index {
                all.push(operation(format!("%r = index.cmp {name}(%a, %b)"), &[ty, ty], I1, want));
            }
        }
        let unary: [(&str, fn(Scalar, u64) -> i128); 4] = [
            ("absi", |ty, a| ty.signed(a).abs()),
            ("ctlz", |ty, a| (a.leading_zeros() + ty.width() - 64).into()),
            ("cttz", |ty, a| a.trailing_zeros().min(ty.width()).into()),
            ("ctpop", |_, a| a.count_ones().into()),
        ];
        for (name, compute) in unary {
            all.push(operation(format!("%r = math.{name} %a : $a"), &[ty], ty, move |x| {
                Want::Bits(ty.wrap(compute(ty, x[0])))
            }));
        }
        let carries =
            move |x: &[u64]| truth((u128::from(x[0]) + u128::from(x[1])) >> ty.width() != 0);
        all.push(operation(
            "%sum, %r = arith.addui_extended %a, %b : $a, $r".into(),
            &[ty, ty],
            I1,
            carries,
        ));
        for (name, is_signed) in [("mulsi", true), ("mului", false)] {
            let high = move |x: &[u64]| {
                Want::Bits(ty.wrap(
                    read(ty, x[0], is_signed).wrapping_mul(read(ty, x[1], is_signed)) >> ty.width(),
                ))
            };
            all.push(operation(
                format!("%low, %r = arith.{name}_extended %a, %b : $a"),
                &[ty, ty],
                ty,
                high,
            ));
        }
    }
    for &ty in ALL {
        let pick = |x: &[u64]| Want::Bits(if x[0] != 0 { x[1] } else { x[2] });
        all.push(operation(
            "%r = arith.select %a, %b, %c : $a, $b".into(),
            &[I1, ty, ty],
            ty,
            pick,
        ));
    }
    let affine: [(&str, &str, fn(i128, i128) -> Option<i128>); 8] = [
        ("apply", "d * 3 - s + 5", |d, s| Some(d * 3 - s + 5)),
        ("apply", "d floordiv s", |d, s| floor_div(d, s).filter(|_| s > 0)),
        ("apply", "d ceildiv s", |d, s| ceil_div(d, s).filter(|_| s > 0)),
        ("apply", "d mod s", |d, s| (s > 0).then(|| d.rem_euclid(s))),
        ("apply", "d mod 8 + s floordiv 4", |d, s| Some(d.rem_euclid(8) + s.div_euclid(4))),
        ("apply", "-(d mod 3) + s ceildiv 16", |d, s| Some(ceil_div(s, 16)? - d.rem_euclid(3))),
        ("min", "d, s, 7", |d, s| Some(d.min(s).min(7))),
        ("max", "d, s", |d, s| Some(d.max(s))),
    ];
    for (name, results, compute) in affine {
        let text = format!("%r = affine.{name} affine_map<(d)[s] -> ({results})>(%a)[%b]");
        all.push(operation(text, &[Index, Index], Index, move |x| {
            compute(Index.signed(x[0]), Index.signed(x[1]))
                .map_or(Want::Anything, |value| Want::Bits(value as u64))
        }));
    }
    all
}

fn relation<T: PartialOrd>(name: &str, a: T, b: T) -> bool {
    match name {
        "eq" => a == b,
        "ne" => a != b,
        "lt" => a < b,
        "le" => a <= b,
        "gt" => a > b,
        _ => a >= b,
    }
}

/// `sum + error`, where `sum` is its nearest f64, as an f64 that rounds to a narrower type alike.
fn sticky(sum: f64, error: f64) -> f64 {
    match error {
        _ if sum.to_bits() & 1 == 1 || !sum.is_finite() => sum,
        _ if error > 0.0 => sum.next_up(),
        _ if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}

fn fused(ty: Scalar, a: f64, b: f64, c: f64) -> f64 {
    let sum = a.mul_add(b, c);
    // Below f64 the product is exact, and this is the exact error of the sum.
    let (large, small) = if (a * b).abs() > c.abs() { (a * b, c) } else { (c, a * b) };
    if ty == F64 { sum } else { sticky(sum, small - (sum - large)) }
}

fn extreme(a: f64, b: f64, is_max: bool) -> f64 {
    if a.is_nan() || b.is_nan() {
        f64::NAN
    } else if a.total_cmp(&b).is_gt() == is_max {
        a
    } else {
        b
    }
}

pub fn float_arithmetic() -> Vec<Operation> {
    let mut all = Vec::new();
    for &ty in FLOATS {
        let mut exact = |text: String, count: usize, compute: fn(Scalar, &[f64]) -> f64| {
            let either_zero = text.contains("num");
            all.push(operation(text, &vec![ty; count], ty, move |x| {
                let values: Vec<f64> = x.iter().map(|&bits| ty.value(bits)).collect();
                let are_zeros = either_zero && values == [0.0, 0.0] && x[0] != x[1];
                if are_zeros {
                    Want::Near(0.0, 0.0)
                } else {
                    Want::Bits(ty.round(compute(ty, &values)))
                }
            }));
        };
        let unary = |name| format!("%r = {name} %a : $a");
        let binary = |name| format!("%r = {name} %a, %b : $a");
        exact(binary("arith.addf"), 2, |_, x| x[0] + x[1]);
        exact(binary("arith.subf"), 2, |_, x| x[0] - x[1]);
        exact(binary("arith.mulf"), 2, |_, x| x[0] * x[1]);
        exact(binary("arith.divf"), 2, |_, x| x[0] / x[1]);
        exact(binary("math.copysign"), 2, |_, x| x[0].copysign(x[1]));
        let extremes: [(&str, fn(Scalar, &[f64]) -> f64); 4] = [
            ("maximum", |_, x| extreme(x[0], x[1], true)),
            ("minimum", |_, x| extreme(x[0], x[1], false)),
            ("maxnum", |_, x| x[0].max(x[1])),
            ("minnum", |_, x| x[0].min(x[1])),
        ];
        for (name, compute) in extremes {
            exact(format!("%r = arith.{name}f %a, %b : $a"), 2, compute);
            exact(format!("%r = llvm.intr.{name}(%a, %b) : ($a, $a) -> $a"), 2, compute);
        }
        exact(unary("arith.negf"), 1, |_, x| -x[0]);
        exact(unary("math.absf"), 1, |_, x| x[0].abs());
        exact(unary("math.sqrt"), 1, |_, x| x[0].sqrt());
        exact(unary("math.floor"), 1, |_, x| x[0].floor());
        exact(unary("math.ceil"), 1, |_, x| x[0].ceil());
        exact(unary("math.trunc"), 1, |_, x| x[0].trunc());
        exact(unary("math.round"), 1, |_, x| x[0].round());
        exact(unary("math.roundeven"), 1, |_, x| x[0].round_ties_even());
        exact("%r = math.fma %a, %b, %c : $a".into(), 3, |ty, x| fused(ty, x[0], x[1], x[2]));
        exact("%r = math.clampf %a to [%b, %c] : $a".into(), 3, |_, x| {
            extreme(extreme(x[0], x[2], false), x[1], true)
        });
    }
    all
}

/// The functions that are not exact, with the error that docs/operations.md allows each in f32.
pub const BOUNDED: [(&str, f64, fn(f64) -> f64); 6] = [
    ("rsqrt", 2.0, |x| 1.0 / x.sqrt()),
    ("exp", 2.0, f64::exp),
    ("exp2", 1.0, f64::exp2),
    ("log", 3.0, f64::ln),
    ("log2", 2.0, f64::log2),
    ("log10", 3.0, f64::log10),
];

pub fn bounded_functions() -> Vec<Operation> {
    let mut all = Vec::new();
    for &ty in FLOATS {
        for (name, ulps, compute) in
            BOUNDED.into_iter().filter(|&(name, ..)| ty != F64 || name == "rsqrt")
        {
            let ulps = if ty.width() == 16 { 1.0 } else { ulps };
            all.push(operation(format!("%r = math.{name} %a : $a"), &[ty], ty, move |x| {
                Want::Near(compute(ty.value(x[0])), ulps)
            }));
        }
    }
    all
}

pub fn float_tests() -> Vec<Operation> {
    let mut all = Vec::new();
    for &ty in FLOATS {
        for name in "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split(' ')
        {
            all.push(operation(
                format!("%r = arith.cmpf {name}, %a, %b : $a"),
                &[ty, ty],
                I1,
                move |x| {
                    let (a, b) = (ty.value(x[0]), ty.value(x[1]));
                    truth(match name {
                        "true" | "false" => name == "true",
                        _ if a.is_nan() || b.is_nan() => name.starts_with('u'),
                        "ord" | "uno" => name == "ord",
                        _ => relation(&name[1..], a, b),
                    })
                },
            ));
        }
        let classes: [(&str, fn(f64, f64) -> bool); 4] = [
            ("isnan", |x, _| x.is_nan()),
            ("isinf", |x, _| x.is_infinite()),
            ("isfinite", |x, _| x.is_finite()),
            ("isnormal", |x, least| x.is_finite() && x.abs() >= least),
        ];
        for (name, test) in classes {
            let least_normal = ty.value(1 << ty.fraction_width());
            all.push(operation(format!("%r = math.{name} %a : $a"), &[ty], I1, move |x| {
                truth(test(ty.value(x[0]), least_normal))
            }));
        }
    }
    all
}

/// The float that `mode` picks among the two around `value`.
fn directed(value: f64, to: Scalar, mode: &str) -> u64 {
    let nearest = to.round(value);
    if value.is_nan() || to.value(nearest) == value {
        return nearest;
    }
    let inner = nearest - u64::from(to.value(nearest).abs() > value.abs());
    let goes_out = match mode {
        "toward_zero" => false,
        "upward" => value > 0.0,
        "downward" => value < 0.0,
        _ if to.value(inner) + to.value(inner + 1) == 2.0 * value => true,
        _ => return nearest,
    };
    inner + u64::from(goes_out)
}

pub fn casts() -> Vec<Operation> {
    let mut all = Vec::new();
    for (&from, &to) in ALL.iter().flat_map(|from| ALL.iter().map(move |to| (from, to))) {
        let text = |name: &str| format!("%r = {name} %a : $a to $r");
        let (is_wider, is_narrower) = (to.width() > from.width(), to.width() < from.width());
        for (is_signed, sign) in [(true, 's'), (false, 'u')] {
            let resize = move |x: &[u64]| Want::Bits(to.wrap(read(from, x[0], is_signed)));
            let mut names = Vec::new();
            match (INTS.contains(&from), INTS.contains(&to)) {
                (true, true) if is_wider => names.push(format!("arith.ext{sign}i")),
                (true, true) if is_narrower && is_signed => names.push("arith.trunci".into()),
                (true, _) | (_, true) if from == Index || to == Index => {
                    names.push(format!("arith.index_cast{}", if is_signed { "" } else { "ui" }));
                    names.push(format!("index.cast{sign}"));
                }
                (true, _) if to.is_float() => all.push(operation(
                    text(&format!("arith.{sign}itofp")),
                    &[from],
                    to,
                    move |x| {
                        let whole = read(from, x[0], is_signed);
                        let error = if to == F64 { 0 } else { whole - whole as f64 as i128 };
                        Want::Bits(to.round(sticky(whole as f64, error as f64)))
                    },
                )),
                (_, true) if from.is_float() => all.push(operation(
                    text(&format!("arith.fpto{sign}i")),
                    &[from],
                    to,
                    move |x| {
                        let whole = from.value(x[0]) as i128;
                        let fits = !from.value(x[0]).is_nan()
                            && read(to, to.wrap(whole), is_signed) == whole;
                        if fits { Want::Bits(to.wrap(whole)) } else { Want::Anything }
                    },
                )),
                _ => {}
            }
            all.extend(names.iter().map(|name| operation(text(name), &[from], to, resize)));
        }
        if from.is_float() && to.is_float() && (is_wider || is_narrower) {
            let name = if is_wider { "arith.extf" } else { "arith.truncf" };
            all.push(operation(text(name), &[from], to, move |x| {
                Want::Bits(to.round(from.value(x[0])))
            }));
            for mode in ["toward_zero", "upward", "downward", "to_nearest_away"]
                .into_iter()
                .filter(|_| is_narrower)
            {
                let text = format!("%r = arith.truncf %a {mode} : $a to $r");
                all.push(operation(text, &[from], to, move |x| {
                    Want::Bits(directed(from.value(x[0]), to, mode))
                }));
            }
        }
        if !is_wider && !is_narrower && from != to && from != Index && to != Index {
            all.push(operation(text("arith.bitcast"), &[from], to, |x| Want::Bits(x[0])));
        }
    }
    all
}

impl Want {
    pub fn accepts(self, ty: Scalar, got: u64) -> bool {
        match self {
            Want::Anything => true,
            Want::Bits(bits) => {
                got == bits || ty.is_float() && ty.value(got).is_nan() && ty.value(bits).is_nan()
            }
            Want::Near(value, _) if !ty.value(ty.round(value)).is_finite() => {
                Want::Bits(ty.round(value)).accepts(ty, got)
            }
            Want::Near(value, ulps) => {
                let nearest = ty.round(value.abs()).min(ty.round(f64::INFINITY) - 2);
                (ty.value(got) - value).abs() <= ulps * (ty.value(nearest + 1) - ty.value(nearest))
            }
        }
    }
}
