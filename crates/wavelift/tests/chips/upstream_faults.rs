//! The inputs on which upstream MLIR fails: each is right on every chip, or gets a clear error.

use std::collections::BTreeSet;
use std::fs;

use wavelift_runtime::Element::{self, *};
use wavelift_runtime::{Argument, Array, Case, Tolerance};
use wavelift_testkit::corpus_dir;

use crate::support::{Failures, Mode, array, bits, lanes, on_every_chip, try_compile};

#[expect(clippy::large_enum_variant, reason = "there is one at a time")]
enum Expected {
    Values(Case),
    /// An error with these words.
    Refusal(&'static str),
}

trait Arguments {
    fn number(self, element: Element, value: f64) -> Case;
    /// A memref of 64 elements, given by their index.
    fn memref(
        self,
        element: Element,
        before: impl Fn(u32) -> f64,
        after: impl Fn(u32) -> f64,
    ) -> Case;
    /// A memref of 64 elements that hold their index, of which those in `changed` end with `value`.
    fn changes(self, element: Element, changed: &[(u32, f64)]) -> Case;
}

impl Arguments for Case {
    fn number(self, element: Element, value: f64) -> Case {
        self.scalar(element, bits(element, value))
    }

    fn memref(
        self,
        element: Element,
        before: impl Fn(u32) -> f64,
        after: impl Fn(u32) -> f64,
    ) -> Case {
        self.checked(array(element, (0..64).map(before)), array(element, (0..64).map(after)))
    }

    fn changes(self, element: Element, changed: &[(u32, f64)]) -> Case {
        let after = |i: u32| {
            changed.iter().find(|&&(place, _)| place == i).map_or(i.into(), |&(_, value)| value)
        };
        self.memref(element, f64::from, after)
    }
}

/// The kernels run one workgroup of 64 threads, in waves of `wave` lanes.
fn expected(name: &str, wave: u32) -> Expected {
    let case = Case::new(name, [1; 3], [64, 1, 1]);
    let index = f64::from;
    let pair = |element| Argument::Scalar(array(element, [1.0, -2.0]));
    let sum = |i: u32, size: u32| (i / size * size..).take(size as usize).map(index).sum::<f64>();
    let last_of_wave = |i: u32| index(i | (wave - 1));
    // The unsigned maximum is -1, and differs from the others in both halves.
    let wide = |i: u32| if i == 5 { -1.0 } else { index(i) * 2f64.powi(31) };
    Expected::Values(match name {
        "all_reduce_i64" => case.memref(I64, wide, |_| -1.0),
        "all_reduce_in_loop" => {
            case.memref(F32, index, |_| 2016.0 * 64.0 * 64.0).argument(Argument::Index(3))
        }
        "all_reduce_not_uniform" => case.memref(F32, index, |_| 2016.0),
        "atomic_addf_bf16" => case.number(Bf16, 1.5).memref(Bf16, index, |i| index(i) + 1.5),
        "atomic_maximumf_f16" => {
            let or_nan = |i: u32, value: f64| if i.is_multiple_of(5) { f64::NAN } else { value };
            case.number(F16, 20.0).memref(
                F16,
                |i| or_nan(i, index(i)),
                |i| or_nan(i, index(i.max(20))),
            )
        }
        "atomic_mulf_f32" | "generic_rmw_f32" => {
            case.number(F32, -2.5).memref(F32, index, |i| index(i) * -2.5)
        }
        "atomic_muli_i32" => case.number(I32, -3.0).memref(I32, index, |i| index(i) * -3.0),
        "buffer_fadd_v2bf16" => {
            case.argument(pair(Bf16)).number(I32, 6.0).changes(Bf16, &[(6, 70.0), (7, -121.0)])
        }
        "buffer_fadd_v2f16" => {
            case.argument(pair(F16)).number(I32, 6.0).changes(F16, &[(6, 70.0), (7, -121.0)])
        }
        "buffer_fmax_f64" => case.number(F64, 9.5).number(I32, 7.0).changes(F64, &[(7, 9.5)]),
        "buffer_fmax_in_if" => case
            .number(F32, 9.5)
            .number(I32, 7.0)
            .argument(Argument::Index(3))
            .changes(F32, &[(7, 9.5)]),
        "exp_f64" => {
            let mut case = case.memref(F64, |i| index(i) - 30.5, |i| (index(i) - 30.5).exp());
            case.expectations[0].tolerance = Tolerance { rtol: 4.0 * f64::EPSILON, atol: 0.0 };
            case
        }
        "fadd_gfx900" => case.number(F32, 0.5).changes(F32, &[(7, 39.0)]).number(I32, 7.0),
        "fmax_f64_gfx1100" => case.number(F64, 9.5).changes(F64, &[(7, 9.5)]).number(I32, 7.0),
        "four_gib_gfx942" => return Expected::Refusal("4 GiB"),
        "index_wrap_gfx942" => {
            case.number(F32, 1.0).checked(array(F32, [2.0; 4]), array(F32, [2.0; 4]))
        }
        "memref_addf_gfx942" => {
            case.number(F32, 0.5).changes(F32, &[(7, 39.0)]).argument(Argument::Index(7))
        }
        "nan_gfx942" => case.changes(F32, &[]).number(I32, 7.0),
        "scf_if_gfx942" => case
            .number(F32, 9.5)
            .changes(F32, &[(7, 9.5)])
            .number(I32, 7.0)
            .argument(Argument::Scalar(Array::from_bits(Bool, [1]))),
        "shuffle_up_valid" => {
            case.memref(I32, index, |i| if i % wave == 0 { -1.0 } else { index(i - 1) })
        }
        "shuffle_xor16" if wave < 64 => return Expected::Refusal("width"),
        "shuffle_xor16" => case.memref(F32, index, |i| index(i ^ 16)),
        "subgroup_reduce_cluster32" => case.memref(I32, index, |i| sum(i, 32)),
        "subgroup_reduce_f16" => case.memref(F16, index, last_of_wave),
        "subgroup_reduce_f64" => case.memref(F64, index, |i| sum(i, wave)),
        "subgroup_reduce_i64" => case.memref(I64, wide, |i| if i < wave { -1.0 } else { wide(63) }),
        _ => panic!("{name} has no expected result"),
    })
}

fn check(name: &str, source: &str, chip: &str, mode: Mode) -> Result<(), String> {
    use Expected::*;
    match (expected(name, lanes(chip)), try_compile(source, chip, mode)) {
        (Values(case), Ok(program)) => program.try_run(&case, 0).map(drop),
        (Refusal(words), Err(error)) if error.contains(words) => Ok(()),
        (_, Err(error)) => Err(error),
        (Refusal(_), Ok(_)) => Err("it must be refused".into()),
    }
}

fn check_all(chip: &str) {
    let files = fs::read_dir(corpus_dir().join("upstream-faults")).unwrap();
    let paths: BTreeSet<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(paths.len() >= 26);
    let mut failures = Failures::default();
    for path in paths {
        let (name, source) =
            (path.file_stem().unwrap().to_string_lossy(), fs::read_to_string(&path).unwrap());
        for mode in Mode::ALL {
            failures.note(format_args!("{name}, {mode:?}"), check(&name, &source, chip, mode));
        }
    }
    failures.assert_none();
}

on_every_chip!(check_all);
