//! Faults that only hardware would show, in shapes that the corpus and the random programs lack.

use wavelift_runtime::{Array, Case, Element, Simulator};

use crate::{MAIN_CHIPS, compiler};

fn kernel(arguments: &str, body: &str) -> String {
    format!(
        "gpu.module @m {{ gpu.func @k({arguments}) kernel {{ %i = gpu.thread_id x\n{body}\ngpu.return }} }}"
    )
}

/// The compiler usually reads a result at once, so the far end of a hazard's reach needs a test.
#[test]
fn a_transcendental_result_is_kept_from_its_use_at_every_distance() {
    for distance in 0..8 {
        let chain: String = (0..distance)
            .map(|n| format!("%y{} = arith.mulf %y{n}, %y{n} : f32\n", n + 1))
            .collect();
        let body = format!(
            "%y0 = memref.load %x[%i] : memref<64xf32>
             %e = math.exp2 %y0 fastmath<afn> : f32
             {chain}%r = arith.addf %e, %y{distance} : f32
             memref.store %r, %x[%i] : memref<64xf32>"
        );
        for chip in ["gfx942", "gfx1100"] {
            let compiled = compiler(chip).compile(&kernel("%x: memref<64xf32>", &body)).unwrap();
            assert_eq!(
                wavelift::check(compiled.code_object()),
                Ok(Vec::new()),
                "{distance} on {chip}"
            );
        }
    }
}

/// Scalar instructions take no notice of `exec`. Here they would load from far outside the buffer,
/// and loop for ever, if an arm that no lane takes were not skipped.
#[test]
fn an_arm_that_no_lane_takes_has_no_scalar_effect() {
    let untaken = "%far = memref.load %table[%n] : memref<64xi32>
        %last = scf.while (%v = %far) : (i32) -> i32 {
          %more = arith.cmpi ne, %v, %limit : i32
          scf.condition(%more) %v : i32
        } do {
        ^body(%v: i32):
          %next = arith.muli %v, %v : i32
          scf.yield %next : i32
        }
        memref.store %last, %x[%i] : memref<64xi32>";
    let taken = "memref.store %limit, %x[%i] : memref<64xi32>";
    let words = |word| Array::from_bits(Element::I32, [word; 64]);
    let case = Case::new("k", [1; 3], [64, 1, 1])
        .scalar(Element::I64, 1 << 20)
        .scalar(Element::I32, 7)
        .buffer(words(2))
        .checked(words(0), words(7));
    for (test, [first, second]) in [("slt", [taken, untaken]), ("sge", [untaken, taken])] {
        let body = format!(
            "%own = memref.load %x[%i] : memref<64xi32>
             %test = arith.cmpi {test}, %own, %limit : i32
             scf.if %test {{ {first} }} else {{ {second} }}"
        );
        let source =
            kernel("%n: index, %limit: i32, %table: memref<64xi32>, %x: memref<64xi32>", &body);
        for chip in MAIN_CHIPS {
            let compiled = compiler(chip).compile(&source).unwrap();
            let verdict =
                case.run(&mut Simulator::new().instruction_limit(10_000), compiled.code_object());
            assert!(
                verdict.as_ref().is_ok_and(|verdict| verdict.passed()),
                "{test} on {chip}: {verdict:?}"
            );
        }
    }
}
