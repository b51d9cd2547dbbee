//! The corpus means the same in the interpreter, and in whatever form `mlir-opt` prints it.

use wavelift_kir::Optimisation;
use wavelift_runtime::Case;
use wavelift_target::WaveSize;
use wavelift_testkit::{Tool, corpus};

use crate::engine::{Engine, one_chip, report};

#[test]
fn the_interpreter_runs_the_corpus() {
    let mut failures = Vec::new();
    for kernel in corpus() {
        let case = Case::read(&kernel.case()).unwrap();
        for (size, optimisation) in
            [(WaveSize::Wave32, Optimisation::Full), (WaveSize::Wave64, Optimisation::Minimal)]
        {
            let failure = Engine::Interpreter(size, optimisation).failure(&kernel.text(), &case);
            failures.extend(failure.map(|failure| format!("{}: {failure}", kernel.name)));
        }
    }
    report(&failures);
}

#[test]
fn generic_form_with_locations_gives_the_same_code() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let compiler = wavelift::Compiler::new("gfx942".parse().unwrap());
    for kernel in corpus() {
        // MLIR simplifies affine maps as it reads them, so both forms come from it.
        let custom = opt.stdout(["-"], kernel.text());
        let generic =
            opt.stdout(["--mlir-print-op-generic", "--mlir-print-debuginfo"], kernel.text());
        let [custom, generic] =
            [custom, generic].map(|text| compiler.compile(&text).unwrap().into_code_object());
        assert!(custom == generic, "{}", kernel.name);
    }
}

#[test]
fn loops_lowered_to_branches_give_the_same_values() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let mut failures = Vec::new();
    for (number, kernel) in corpus().into_iter().enumerate() {
        let (source, case) = (
            opt.stdout(["--convert-scf-to-cf", "--canonicalize"], kernel.text()),
            Case::read(&kernel.case()).unwrap(),
        );
        let failed = one_chip(number)
            .into_iter()
            .map(Engine::Simulator)
            .filter_map(|engine| engine.failure(&source, &case));
        failures.extend(failed.map(|failure| format!("{}: {failure}", kernel.name)));
    }
    report(&failures);
}
