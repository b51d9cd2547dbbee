//! Files as upstream's passes emit them, with their host code, compile unedited and are right.

use wavelift_runtime::Case;
use wavelift_target::Chip;
use wavelift_testkit::{Tool, corpus_group};

use crate::engine::{Engine, kernel, one_chip, report};
use crate::scalar::Scalar::I32;

fn simulators<const N: usize>(names: [&str; N]) -> [Engine; N] {
    names.map(|name| Engine::Simulator(Chip::by_name(name).unwrap()))
}

#[test]
fn programs_from_linalg() {
    let (kernels, opt) =
        (["frontend", "linalg"].map(corpus_group).concat(), Tool::llvm("mlir-opt"));
    assert!(kernels.len() >= 15);
    let mut failures = Vec::new();
    for kernel in kernels {
        let (source, case) = (kernel.text(), Case::read(&kernel.case()).unwrap());
        let generic = opt.as_ref().map(|opt| opt.stdout(["--mlir-print-op-generic"], &source));
        let engines = simulators(["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]);
        let runs = engines
            .into_iter()
            .map(|engine| (engine, &source))
            .chain(generic.iter().map(|generic| (engines[1], generic)));
        let runs = runs.filter(|(engine, _)| case.suits(&engine.to_string()));
        let failed = runs.filter_map(|(engine, source)| engine.failure(source, &case));
        failures.extend(failed.map(|failure| format!("{}: {failure}", kernel.name)));
    }
    report(&failures);
}

#[test]
fn host_code_may_be_in_any_dialect() {
    let host = r#"func.func @host(%m: memref<4xi32>, %c: i1) {
      scf.if %c {
        linalg.fill {note = "}"} ins(%later : i32) outs(%m : memref<4xi32>) // }
      }
      return
    }"#;
    let body = "%i = gpu.thread_id x  %v = arith.index_cast %i : index to i32  memref.store %v, %m[%i] : memref<4xi32>";
    let source = format!("{host}\n{}", kernel("%m: memref<4xi32>", "kernel", body));
    let case = Case::new("k", [1; 3], [4, 1, 1]).checked(I32.array([9; 4]), I32.array(0..4));
    let [engine] = simulators(["gfx942"]);
    assert_eq!(engine.failure(&source, &case), None);

    // What a kernel needs must be understood, and so must all that `opt` is to print.
    let caller = "func.func @k(%m: memref<4xi32>, %c: i1) attributes {gpu.kernel} { call @host(%m, %c) : (memref<4xi32>, i1) -> () return }";
    assert!(engine.failure(&format!("{host} {caller}"), &case).unwrap().contains("`linalg.fill`"));
    assert!(wavelift_mlir::read(&source).is_err());
}

#[test]
fn an_assertion_stops_the_kernel_only_if_a_thread_that_reaches_it_fails() {
    let body = r#"%i = gpu.thread_id x
      %v = memref.load %m[%i] : memref<3xi32>
      %zero = arith.constant 0 : i32
      %is_set = arith.cmpi ne, %v, %zero : i32
      scf.if %is_set {
        %is_positive = arith.cmpi sgt, %v, %zero : i32
        cf.assert %is_positive, "positive"
      }"#;
    let source = kernel("%m: memref<3xi32>", "kernel", body);
    for engine in crate::engine::engines(0) {
        let run = |values: [u64; 3]| {
            engine.failure(&source, &Case::new("k", [1; 3], [3, 1, 1]).buffer(I32.array(values)))
        };
        assert_eq!((run([0, 0, 0]), run([1, 0, 2])), (None, None));
        assert!(run([1, 0, 0xffff_ffff]).unwrap().contains("stopped itself"), "{engine}");
    }
}

/// A pipeline may hand over at any point on its way to LLVM.
#[test]
fn programs_after_more_of_upstreams_passes() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let pipelines = [
        "-convert-vector-to-scf",
        "-convert-vector-to-scf=target-rank=0 -lower-affine -convert-scf-to-cf",
        "-lower-vector-multi-reduction -convert-vector-to-scf=full-unroll",
        "-fold-memref-alias-ops -expand-strided-metadata -affine-expand-index-ops -scf-for-to-while",
    ];
    let (mut failures, mut with_type_casts) = (Vec::new(), 0);
    // These passes make invalid IR of a `vector.mask`.
    let mut kernels = corpus_group("linalg");
    kernels.retain(|kernel| !kernel.text().contains("vector.mask "));
    for (turn, kernel) in kernels.into_iter().enumerate() {
        let case = Case::read(&kernel.case()).unwrap();
        for (engine, passes) in
            one_chip(turn).into_iter().map(Engine::Simulator).cycle().zip(pipelines)
        {
            let source = opt.stdout(passes.split(' '), kernel.text());
            with_type_casts += usize::from(source.contains("vector.type_cast"));
            let failure = engine.failure(&source, &case);
            failures.extend(failure.map(|failure| format!("{}, {passes}: {failure}", kernel.name)));
        }
    }
    report(&failures);
    assert!(with_type_casts >= 10);
}
