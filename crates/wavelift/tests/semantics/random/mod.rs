//! Random programs: our code on the simulator against the interpreter on kir that is not optimised.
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

use crate::engine::{Engine, one_chip, programs, report};

/// `case`, expecting what the interpreter leaves in every buffer when nothing is optimised.
fn with_reference(source: &str, case: &Case, size: WaveSize) -> Result<Case, String> {
    let verdict = Engine::Interpreter(size, Optimisation::Minimal).run(source, case)?;
    let mut case = case.clone();
    for expectation in &mut case.expectations {
        expectation.array = verdict.buffer(expectation.argument).unwrap().clone();
    }
    Ok(case)
}

/// Shrinks a program on which `engine` fails, and says where the result is.
fn shrunk(number: u64, engine: Engine, first: String) -> String {
    let (source, case) = generator::program(number);
    let failure = |source: &str| {
        engine.failure(source, &with_reference(source, &case, engine.wave_size()).ok()?)
    };
    // Digits aside, it must still fail in the same words.
    let gist = |failure: &str| {
        let line = failure.chars().take_while(|&c| c != '\n');
        line.filter(char::is_ascii_alphabetic).take(24).collect::<String>()
    };
    let small = shrink::shrink(&source, |source| {
        failure(source).is_some_and(|failure| gist(&failure) == gist(&first))
    });
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("program-{number}.mlir"));
    fs::write(&path, &small).unwrap();
    format!("{}: {}", path.display(), failure(&small).unwrap_or(first))
}

fn check(number: u64) -> Option<String> {
    let (source, case) = generator::program(number);
    let mut references = [None, None];
    one_chip(number as usize).into_iter().find_map(|chip| {
        let expected = references[usize::from(chip.wave_size == WaveSize::Wave64)]
            .get_or_insert_with(|| {
                with_reference(&source, &case, chip.wave_size)
                    .unwrap_or_else(|error| panic!("program {number}: {error}"))
            });
        let failure = Engine::Simulator(chip).failure(&source, expected)?;
        // If the optimised kir is wrong already, the back end is not to blame.
        let optimised = Engine::Interpreter(chip.wave_size, Optimisation::Full);
        Some(match optimised.failure(&source, expected) {
            Some(failure) => shrunk(number, optimised, failure),
            None => shrunk(number, Engine::Simulator(chip), failure),
        })
    })
}

#[test]
fn random_programs() {
    report(&programs(0..500).filter_map(check).take(4).collect::<Vec<_>>());
}

#[test]
fn mlir_accepts_the_programs() {
    let Some(opt) = wavelift_testkit::Tool::llvm("mlir-opt") else { return };
    let modules: String =
        (0..40).map(|number| format!("module {{ {} }}", generator::program(number).0)).collect();
    assert!(opt.stdout(["-"], modules).contains("gpu.func"));
}
