//! Conversions of narrow floats give one answer on every chip, with an instruction or without.

use wavelift_runtime::{Array, Case, Element};
use wavelift_target::NarrowFloat;

use crate::conversions::{self, conversions};
use crate::support::{Failures, Mode, array, compile, explain, module, try_compile};

fn assert_right(chip: &str, is_exhaustive: bool) {
    let (all, mut failures) = (conversions(is_exhaustive), Failures::default());
    assert!(all.len() > 40);
    for conversion in all.chunks(1) {
        let (case, program) =
            (&conversion[0].case, compile(&conversions::module(conversion), chip, Mode::Device));
        failures.note(&case.launch.kernel, program.try_run(case, 0).map(drop));
        assert_eq!(wavelift::check(&program.0).unwrap(), []);
    }
    failures.assert_none();
}

mod at_every_edge {
    use crate::support::on_every_chip;

    fn check(chip: &str) {
        super::assert_right(chip, false);
    }

    on_every_chip!(check);
}

/// Between them these have every instruction, and gfx942 does all the other formats in software.
mod of_every_value {
    use crate::support::on_every_chip;

    fn check(chip: &str) {
        super::assert_right(chip, true);
    }

    on_every_chip!(check: gfx942 gfx950 gfx1201);
}

/// Runs `body` on each of some `%x` and `%y`, for its `%r`.
fn assert_gives(body: &str, [x, y]: [Array; 2], expected: Array) {
    let count = x.bits().len();
    let [xs, ys, rs] =
        [&x, &y, &expected].map(|it| format!("memref<{count}x{}>", it.element().name()));
    let source = module(&format!(
        "gpu.func @k(%xs: {xs}, %ys: {ys}, %rs: {rs}) kernel {{
           %i = gpu.global_id x
           %x = memref.load %xs[%i] : {xs}
           %y = memref.load %ys[%i] : {ys}
           {body}
           memref.store %r, %rs[%i] : {rs}
           gpu.return
         }}"
    ));
    let blank = Array::from_bits(expected.element(), vec![1; count]);
    let case =
        Case::new("k", [1; 3], [count as u32, 1, 1]).buffer(x).buffer(y).checked(blank, expected);
    for chip in ["gfx90a", "gfx942", "gfx950", "gfx1201"] {
        assert_eq!(
            compile(&source, chip, Mode::Device).try_run(&case, 0).err(),
            None,
            "{chip}: {body}"
        );
    }
}

#[test]
fn arithmetic_rounds_once() {
    type Function = fn(f64, f64) -> f64;
    let functions: [(&str, Function); 4] = [
        ("addf", |x, y| x + y),
        ("subf", |x, y| x - y),
        ("mulf", |x, y| x * y),
        ("divf", |x, y| x / y),
    ];
    for ty in [Element::F8E4M3Fn, Element::F8E5M2, Element::F8E4M3Fnuz, Element::F8E5M2Fnuz] {
        let codes = [|n| n % 256, |n| n * 37 / 4 % 256]
            .map(|code: fn(u64) -> u64| Array::from_bits(ty, (0..1024).map(code)));
        for (name, function) in functions {
            let [x, y] =
                codes.each_ref().map(|it| it.bits().map(|bits| ty.float_value(bits).unwrap()));
            let expected = array(ty, x.zip(y).map(|(x, y)| function(x, y)));
            assert_gives(
                &format!("%r = arith.{name} %x, %y : {}", ty.name()),
                codes.clone(),
                expected,
            );
        }
    }
}

#[test]
fn integers_and_scales_that_are_wide_floats() {
    let integers = || array(Element::I32, [0.0, 17.0, 19.0, -27.0, 464.0, 465.0]);
    let rounded = |last| array(Element::F8E4M3Fn, [0.0, 16.0, 20.0, -28.0, 448.0, last]);
    assert_gives(
        "%r = arith.sitofp %x : i32 to f8E4M3FN",
        [integers(), integers()],
        rounded(f64::NAN),
    );
    let back = array(Element::I32, [0.0, 16.0, 20.0, -28.0, 448.0, -1.0]);
    assert_gives("%r = arith.fptosi %x : f8E4M3FN to i32", [rounded(-1.75), integers()], back);

    // Only the exponent of a scale counts.
    let scales = array(Element::F32, [1.0, 1.9, -2.0, 0.3, 4.0, f64::INFINITY]);
    let scaled = array(Element::F32, [0.0, 16.0, 40.0, -7.0, 1792.0, f64::NAN]);
    assert_gives(
        "%r = arith.scaling_extf %x, %y : f8E4M3FN, f32 to f32",
        [rounded(1.0), scales],
        scaled,
    );
}

fn kernel_with(operation: &str) -> String {
    module(&format!(
        "gpu.func @k(%f: f32, %e: f8E8M0FNU, %n: f8E5M2, %i: i32, %m: memref<f8E5M2>) kernel {{
           {operation}
           memref.store %r, %m[] : memref<f8E5M2>
           gpu.return
         }}"
    ))
}

#[test]
fn explain_says_how_each_is_done() {
    let plain = kernel_with("%r = arith.truncf %f : f32 to f8E5M2");
    let scaled = kernel_with("%r = arith.scaling_truncf %f, %e : f32, f8E8M0FNU to f8E5M2");
    for (source, chip, words) in [
        (&plain, "gfx1201", "conversion from f32 to f8E5M2 is one instruction on gfx1201"),
        (&plain, "gfx942", "its instructions have other formats"),
        (&plain, "gfx1100", "is done in software on gfx1100"),
        (&scaled, "gfx950", "is one instruction on gfx950"),
        (&scaled, "gfx1201", "arithmetic and the instruction for f32"),
    ] {
        let said = explain(source, chip, Mode::Device);
        assert!(said.contains(words), "{said}");
        let has_instruction =
            compile(source, chip, Mode::Device).lines().iter().any(|it| it.contains("_bf8_"));
        assert_eq!(has_instruction, !said.contains("software"), "{chip}");
    }
}

#[test]
fn what_has_no_one_meaning_is_refused() {
    for (operation, words) in [
        ("%r = math.exp %n : f8E5M2", "computes with `f8E5M2`"),
        ("%r = arith.truncf %f upward : f32 to f8E5M2", "rounding mode"),
        (
            "%w = rocdl.cvt.f32.bf8 %i[0] : f32  %r = arith.truncf %w : f32 to f8E5M2",
            "this device has none",
        ),
        (
            "%w = arith.truncf %f : f32 to f8E3M4  %r = arith.bitcast %w : f8E3M4 to f8E5M2",
            "`f8E3M4`",
        ),
    ] {
        let error =
            try_compile(&kernel_with(operation), "gfx1100", Mode::Device).err().expect(operation);
        assert!(error.contains(words), "{error}");
    }
}

/// The other tests take their values from `NarrowFloat`. These are from OCP's and AMD's tables.
#[test]
fn the_formats_have_their_published_ranges() {
    let ranges = [
        (448.0, -9),
        (57344.0, -16),
        (240.0, -10),
        (57344.0, -17),
        (7.5, -3),
        (28.0, -4),
        (6.0, -1),
    ];
    for (format, (largest, least)) in NarrowFloat::ALL.into_iter().zip(ranges) {
        assert_eq!(
            [format.largest(), 1].map(|code| format.decode(code)),
            [largest, 2f64.powi(least)]
        );
    }
}
