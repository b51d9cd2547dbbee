//! Complex functions: against their textbook formulas where those are well behaved, and against the
//! special values of C's Annex G.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI};

use num_complex::Complex64;
use wavelift_runtime::Element::{self, *};

use super::{Call, Checks, bits, llvm_type, number};
use crate::engine::Random;
use crate::math::{documented_bound, is_close, rounded};

fn packed(element: Element, [re, im]: [f64; 2]) -> u128 {
    bits(element, re) | bits(element, im) << (8 * element.size())
}

fn parts(element: Element, bits: u128) -> [f64; 2] {
    [bits, bits >> (8 * element.size())].map(|part| number(element, part))
}

fn call(name: &str, element: Element, ty: &str, count: usize) -> Call {
    Call::new(&format!("__ocml_{name}_{}", element.name()), ty, &[ty; 2][..count])
}

#[test]
fn ordinary_values() {
    let functions: [(&str, fn(Complex64, Complex64) -> Complex64); 16] = [
        ("csqrt", |z, _| z.sqrt()),
        ("cexp", |z, _| z.exp()),
        ("clog", |z, _| z.ln()),
        ("csin", |z, _| z.sin()),
        ("ccos", |z, _| z.cos()),
        ("ctan", |z, _| z.tan()),
        ("csinh", |z, _| z.sinh()),
        ("ccosh", |z, _| z.cosh()),
        ("ctanh", |z, _| z.tanh()),
        ("casin", |z, _| z.asin()),
        ("cacos", |z, _| z.acos()),
        ("catan", |z, _| z.atan()),
        ("casinh", |z, _| z.asinh()),
        ("cacosh", |z, _| z.acosh()),
        ("catanh", |z, _| z.atanh()),
        ("cdiv", |z, w| z / w),
    ];
    let (mut checks, mut random) = (Checks::default(), Random(5));
    for (element, ty) in [(F32, "<2 x float>"), (F64, "{ double, double }")] {
        let mut part =
            |scale: f64| rounded(element, random.bits() as i64 as f64 / 2f64.powi(63) * scale);
        let scales = [1.0, 3.0, 30.0].repeat(64).into_iter();
        let points: Vec<_> = scales
            .map(|scale| [(); 4].map(|()| packed(element, [part(scale), part(scale)])))
            .collect();
        for (name, exact) in functions {
            // The formulas lose some digits of an f64.
            let ulp = if element == F32 { 2f64.powi(-23) } else { 2f64.powi(-40) };
            let tolerance = documented_bound(name) * ulp;
            checks.each(
                &call(name, element, ty, 1 + usize::from(name == "cdiv")),
                &points,
                |[z, w, ..], [got, _]| {
                    let [z, w, got] = [z, w, got]
                        .map(|it| parts(element, it))
                        .map(|[re, im]| Complex64::new(re, im));
                    (got - exact(z, w)).norm() <= tolerance * exact(z, w).norm()
                },
            );
        }
        let modulus = Call { result: llvm_type(element).into(), ..call("cabs", element, ty, 1) };
        checks.each(&modulus, &[[packed(element, [-3.0, 4.0]); 4]], |_, [got, _]| {
            number(element, got) == 5.0
        });
    }
    checks.finish();
}

#[test]
fn special_values_and_branch_cuts() {
    let (inf, nan, big) = (f64::INFINITY, f64::NAN, 2f64.powi(127));
    let cut = 2f64.acosh();
    let table: [(&str, &[[[f64; 2]; 2]]); 9] = [
        (
            "csqrt",
            &[
                [[-4.0, -0.0], [0.0, -2.0]],
                [[-0.0, 0.0], [0.0, 0.0]],
                [[nan, inf], [inf, inf]],
                [[-inf, 1.0], [0.0, inf]],
                [[0.0, big], [2f64.powi(63); 2]],
            ],
        ),
        (
            "cexp",
            &[
                [[inf, 0.0], [inf, 0.0]],
                [[nan, -0.0], [nan, -0.0]],
                [[1.0, inf], [nan, nan]],
                [[-inf, 2.0], [-0.0, 0.0]],
                [[inf, nan], [inf, nan]],
            ],
        ),
        (
            "clog",
            &[
                [[-0.0, 0.0], [-inf, PI]],
                [[1.0, -0.0], [0.0, -0.0]],
                [[nan, inf], [inf, nan]],
                [[big, big], [127.5 * LN_2, FRAC_PI_4]],
            ],
        ),
        ("csinh", &[[[0.0, 0.0], [0.0, 0.0]], [[inf, 0.0], [inf, 0.0]], [[inf, 2.0], [-inf, inf]]]),
        (
            "ccosh",
            &[[[0.0, 0.0], [1.0, 0.0]], [[-inf, 0.0], [inf, -0.0]], [[inf, nan], [inf, nan]]],
        ),
        (
            "ctanh",
            &[[[-inf, 1.0], [-1.0, 0.0]], [[nan, 0.0], [nan, 0.0]], [[1.0, inf], [nan, nan]]],
        ),
        (
            "cacos",
            &[
                [[2.0, 0.0], [0.0, -cut]],
                [[-2.0, -0.0], [PI, cut]],
                [[0.0, nan], [FRAC_PI_2, nan]],
                [[-inf, inf], [3.0 * FRAC_PI_4, -inf]],
            ],
        ),
        (
            "casinh",
            &[
                [[-0.0, 2.0], [-cut, FRAC_PI_2]],
                [[inf, 1.0], [inf, 0.0]],
                [[nan, 0.0], [nan, 0.0]],
                [[big, 0.0], [128.0 * LN_2, 0.0]],
            ],
        ),
        (
            "catanh",
            &[
                [[1.0, 0.0], [inf, 0.0]],
                [[inf, -1.0], [0.0, -FRAC_PI_2]],
                [[0.0, nan], [0.0, nan]],
                [[2.0, -0.0], [0.5f64.atanh(), -FRAC_PI_2]],
            ],
        ),
    ];
    let quotients = [
        [[big, big], [big, big], [1.0, 0.0]],
        [[1.0, -2.0], [0.0, 0.0], [inf, -inf]],
        [[inf, nan], [1.0, 1.0], [inf, -inf]],
        [[1.0, 2.0], [inf, nan], [0.0, 0.0]],
        [[inf, 0.0], [0.0, inf], [nan, nan]],
    ];
    let mut checks = Checks::default();
    for element in [F32, F64] {
        let ty = format!("<2 x {}>", llvm_type(element));
        let of_one = table
            .iter()
            .map(|&(name, rows)| (name, rows.iter().map(|&[z, want]| [z, z, want]).collect()));
        for (name, rows) in of_one.chain([("cdiv", quotients.to_vec())]) {
            let threads: Vec<_> = rows
                .iter()
                .map(|&[z, w, _]| Some([z, w, z, z].map(|it| packed(element, it))))
                .collect();
            checks.threads(
                &call(name, element, &ty, 1 + usize::from(name == "cdiv")),
                &threads,
                |_, row, [got, _]| {
                    parts(element, got)
                        .into_iter()
                        .zip(rows[row][2])
                        .all(|(got, want)| is_close(element, got, want, 3.0))
                },
            );
        }
    }
    checks.finish();
}
