//! Random programs: our code on the simulator, and the optimised kir, against the plain kir.
//!
//! A program that fails is shrunk, and left with the target's temporary files.

mod arithmetic;
mod control;
mod generator;
mod memory;
mod shrink;

use std::fs;
use std::path::Path;

use wavelift_kir::Optimisation;
use wavelift_runtime::Case;
use wavelift_target::WaveSize;

use crate::engine::{Engine, chips, programs, report};

/// `case`, expecting what the interpreter leaves in every buffer when nothing is optimised.
fn with_reference(source: &str, case: &Case, size: WaveSize) -> Result<Case, String> {
    let verdict = Engine::Interpreter(size, Optimisation::Minimal).run(source, case)?;
    let mut case = case.clone();
    for expectation in &mut case.expectations {
        expectation.array = verdict.buffer(expectation.argument).unwrap().clone();
    }
    Ok(case)
}

fn check(number: u64) -> Option<String> {
    let (source, case) = generator::program(number);
    for size in [WaveSize::Wave32, WaveSize::Wave64] {
        let expected = with_reference(&source, &case, size)
            .unwrap_or_else(|error| panic!("program {number}: {error}\n{source}"));
        let simulators = chips(number as usize)
            .into_iter()
            .map(Engine::Simulator)
            .filter(|engine| engine.wave_size() == size);
        let Some((engine, first)) = simulators
            .chain([Engine::Interpreter(size, Optimisation::Full)])
            .find_map(|engine| Some((engine, engine.failure(&source, &expected)?)))
        else {
            continue;
        };
        let failure =
            |source: &str| engine.failure(source, &with_reference(source, &case, size).ok()?);
        // Digits aside, it must still fail in the same words.
        let gist = |failure: &str| {
            failure
                .chars()
                .take_while(|&c| c != '\n')
                .filter(char::is_ascii_alphabetic)
                .take(24)
                .collect::<String>()
        };
        let small = shrink::shrink(&source, |source| {
            failure(source).is_some_and(|failure| gist(&failure) == gist(&first))
        });
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("program-{number}.mlir"));
        fs::write(&path, &small).unwrap();
        return Some(format!("{}: {}", path.display(), failure(&small).unwrap_or(first)));
    }
    None
}

#[test]
fn random_programs() {
    report(&programs(0..200).filter_map(check).take(4).collect::<Vec<_>>());
}

#[test]
fn mlir_accepts_the_programs() {
    let Some(opt) = wavelift_testkit::Tool::llvm("mlir-opt") else { return };
    let modules: String =
        (0..40).map(|number| format!("module {{ {} }}", generator::program(number).0)).collect();
    assert!(opt.stdout(["-"], modules).contains("gpu.func"));
}
