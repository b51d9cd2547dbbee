//! Random programs: our code on the simulator against the interpreter on kir that is not optimised.
//!
//! A program that fails is shrunk, and left with the target's temporary files.

mod amd;
mod approximate;
mod arithmetic;
mod arrays;
mod calls;
mod control;
mod counters;
pub mod generator;
mod indices;
mod lanes;
mod llvm;
mod matrix;
mod memory;
mod narrow;
mod shrink;
mod staging;
mod tiles;
mod views;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use wavelift_kir::Optimisation;
use wavelift_runtime::Case;
use wavelift_target::{Chip, WaveSize};
use wavelift_testkit::Tool;

use crate::engine::{Engine, one_chip, programs, report};

/// `case`, expecting what the interpreter leaves in every buffer when nothing is optimised.
pub fn with_reference(source: &str, case: &Case, size: WaveSize) -> Result<Case, String> {
    let verdict = Engine::Interpreter(size, Optimisation::Minimal).run(source, case)?;
    let mut case = case.clone();
    for expectation in &mut case.expectations {
        expectation.array = verdict.buffer(expectation.argument).unwrap().clone();
    }
    Ok(case)
}

/// Shrinks a program whose case `run` fails, and says where the result is.
fn shrunk(
    number: u64,
    chip: &'static Chip,
    first: String,
    run: impl Fn(&str, &Case) -> Option<String>,
) -> String {
    let (source, case) = generator::program(number, chip);
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("program-{number}.mlir"));
    // Shrinking can take minutes.
    fs::write(&path, &source).unwrap();
    eprintln!("program {number} for {} is being shrunk: {first:.600}", chip.name);
    let failure = |source: &str| run(source, &with_reference(source, &case, chip.wave_size).ok()?);
    // Digits aside, it must still fail in the same words.
    let gist = |failure: &str| {
        let line = failure.chars().take_while(|&c| c != '\n');
        line.filter(char::is_ascii_alphabetic).take(24).collect::<String>()
    };
    let small = shrink::shrink(&source, |source| {
        failure(source).is_some_and(|failure| gist(&failure) == gist(&first))
    });
    fs::write(&path, &small).unwrap();
    format!("{}: {}", path.display(), failure(&small).unwrap_or(first))
}

/// Two programs of five get too few registers, which takes them through the spiller.
fn engine_for(number: u64, chip: &'static Chip) -> Engine {
    register_limit(number).map_or(Engine::Simulator(chip), |limit| Engine::Squeezed(chip, limit))
}

pub fn register_limit(number: u64) -> Option<u32> {
    [0, 24 + (number / 5 % 41) as u32].get(number as usize % 5).copied()
}

fn check(number: u64) -> Option<String> {
    one_chip(number as usize).into_iter().find_map(|chip| {
        let (source, case) = generator::program(number, chip);
        let expected = with_reference(&source, &case, chip.wave_size)
            .unwrap_or_else(|error| panic!("program {number} for {}: {error}", chip.name));
        let ours = engine_for(number, chip);
        let failure = ours.failure(&source, &expected)?;
        // If the optimised kir is wrong already, the back end is not to blame.
        let optimised = Engine::Interpreter(chip.wave_size, Optimisation::Full);
        let (engine, failure) = match optimised.failure(&source, &expected) {
            Some(failure) => (optimised, failure),
            None => (ours, failure),
        };
        Some(shrunk(number, chip, failure, |source, case| engine.failure(source, case)))
    })
}

#[test]
fn random_programs() {
    report(&programs(0..500).filter_map(check).take(4).collect::<Vec<_>>());
}

/// The text of a program for the chip whose turn it is.
fn text_of(number: u64) -> String {
    generator::program(number, one_chip(number as usize)[0]).0
}

#[test]
fn the_programs_use_every_operation() {
    let page = include_str!("../../../../../docs/operations.md");
    let table =
        page.split_once("<!-- operations -->").unwrap().1.split_once("<!-- end -->").unwrap().0;
    let mut unused = BTreeSet::new();
    for row in table.lines().filter(|row| row.contains('`')) {
        let cells: Vec<&str> = row.split('`').collect();
        unused.extend(cells[3].split(' ').map(|name| format!("{}.{name}", cells[1])));
    }
    assert!(unused.contains("arith.addi") && unused.len() > 200);
    // Other spellings, approximations, pointers and what MLIR 22 lacks have tests of their own.
    let elsewhere = "llvm. stream. gpu.terminator gpu.printf gpu.ballot memref.extract_aligned arith.convertf \
        arith.flush_denormals arith.maximumnumf arith.minimumnumf arith.subui_extended rocdl.cos \
        rocdl.cvt. rocdl.exp2 rocdl.fmed3 rocdl.log rocdl.rcp rocdl.rsq rocdl.sin rocdl.sqrt rocdl.tanh \
        rocdl.wave. rocdl.ds_ rocdl.update.dpp rocdl.mfma. rocdl.wmma. rocdl.raw. rocdl.make.buffer \
        rocdl.load. rocdl.global.load. rocdl.ds.read. rocdl.permlane16.swap rocdl.permlane32.swap";
    let products = "amdgpu.dot gpu.subgroup_mma_ rocdl.dot4. rocdl.fdot rocdl.sdot rocdl.smfmac. \
        rocdl.sudot rocdl.swmmac. rocdl.udot amdgpu.ext_packed_ amdgpu.packed_ amdgpu.scaled_ext_";
    unused.retain(|name| !products.split(' ').any(|start| name.starts_with(start)));
    unused.retain(|name| !elsewhere.split(' ').any(|start| name.starts_with(start)));
    // One chip alone has some operations.
    let newest = Chip::by_name("gfx950").unwrap();
    for text in (0..600).map(text_of).chain((0..200).map(|n| generator::program(n, newest).0)) {
        for word in text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)) {
            unused.remove(word);
        }
    }
    assert!(unused.is_empty(), "no program has {unused:?}");
}

/// Patterns of MLIR 22 that change what a program means.
const FAULTY_PATTERNS: [&str; 6] = [
    // They leave loops that nothing reaches, in which other patterns crash or never end.
    "SimplifyConstCondBranchPred",
    "SimplifyCondBranchFromCondBranchOnSameCondition",
    // They forget that the first cast may truncate.
    "IndexCastOfIndexCast",
    "IndexCastUIOfIndexCastUI",
    // Where the mask is off, it gives the source in place of the accumulator.
    "ElideUnitDimsInMultiDimReduction",
    // It makes an invalid extension of an `index`.
    "MulSIExtendedRHSOne",
];

/// The interpreter shares the importer with the back end. Upstream's folders and patterns do not.
#[test]
fn mlir_rewrites_them_to_the_same_values() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let faulty = FAULTY_PATTERNS.map(|name| format!("(anonymous namespace)::{name}"));
    let canonicalize = format!("-canonicalize=disable-patterns={{{}}}", faulty.join(","));
    let check = |number: u64| {
        let chip = one_chip(number as usize)[0];
        let failure = |source: &str, case: &Case| {
            let output = opt.output([&canonicalize, "-cse"], source);
            if !output.status.success() {
                return Some(format!("mlir-opt: {:.200}", String::from_utf8_lossy(&output.stderr)));
            }
            Engine::Simulator(chip).failure(str::from_utf8(&output.stdout).unwrap(), case)
        };
        let (source, case) = generator::program(number, chip);
        // Only later releases of MLIR have these.
        if source.contains("rocdl.asyncmark") {
            return None;
        }
        let first = failure(&source, &with_reference(&source, &case, chip.wave_size).unwrap())?;
        Some(shrunk(number, chip, first, failure))
    };
    report(&programs(0..100).filter_map(check).take(4).collect::<Vec<_>>());
}
