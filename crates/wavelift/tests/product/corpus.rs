//! Every kernel of the corpus gives its expected values, on every chip and with every option.

use std::num::NonZeroUsize;

use wavelift::{Case, Compiler, Device, FloatAtomics, MemrefAbi, Target};
use wavelift_isa::object::CodeObject;
use wavelift_isa::{Inst, Issue, Op, decode_all};
use wavelift_testkit::{CorpusKernel, corpus, corpus_group, joined};

use crate::{ATOMICS, MAIN_CHIPS, compiler, on_main_chips};

/// The checker must have nothing to say, and the simulator must give the expected values.
pub fn run(kernel: &CorpusKernel, code_object: &[u8], target: &str) -> Result<(), String> {
    let warnings = wavelift::check(code_object).map_err(|error| error.to_string())?;
    assert_eq!(warnings, [], "{} on {target}", kernel.name);
    simulate(kernel, code_object, target)
}

fn simulate(kernel: &CorpusKernel, code_object: &[u8], target: &str) -> Result<(), String> {
    let device = Device::Simulator(target.parse().unwrap());
    let verdict = Case::read(kernel.case()).unwrap().run(code_object, device);
    match verdict.map_err(|error| error.to_string())? {
        verdict if verdict.passed() => Ok(()),
        verdict => Err(verdict.to_string()),
    }
}

/// Runs each kernel as each of `compilers` builds it. Code that has already run is not run again.
fn assert_right(target: &str, compilers: Vec<(String, Compiler)>) {
    let kernels = corpus();
    assert!(kernels.len() >= 40);
    let mut failures = Vec::new();
    for kernel in &kernels {
        let mut seen = Vec::new();
        for (options, compiler) in &compilers {
            let outcome = match compiler
                .compile(&kernel.text())
                .map(|compiled| compiled.into_code_object())
            {
                Ok(bytes) if seen.contains(&bytes) => continue,
                Ok(bytes) => run(kernel, seen.push_mut(bytes), target),
                Err(error) => Err(error.to_string()),
            };
            failures.extend(
                outcome.err().map(|why| format!("{} on {target}, {options}: {why}", kernel.name)),
            );
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn under_each_mode_of_atomics(chip: &str) {
    let modes = ATOMICS.map(|atomics| (format!("{atomics:?}"), compiler(chip).atomics(atomics)));
    assert_right(chip, modes.into());
}
on_main_chips!(under_each_mode_of_atomics);

fn with_descriptors_and_loops(chip: &str) {
    let compiler =
        compiler(chip).memref_abi(MemrefAbi::Descriptor).float_atomics(FloatAtomics::Emulated);
    assert_right(chip, vec![("descriptors and loops".into(), compiler)]);
}
on_main_chips!(with_descriptors_and_loops: gfx942 gfx1100);

fn in_conservative_mode(chip: &str) {
    assert_right(chip, vec![("conservative".into(), compiler(chip).conservative(true))]);
}
on_main_chips!(in_conservative_mode: gfx942 gfx1200);

fn code_and_descriptors(code_object: &[u8]) -> Vec<(Vec<u8>, [u8; 64])> {
    let kernels = CodeObject::parse(code_object).unwrap().kernels;
    kernels
        .iter()
        .map(|kernel| (kernel.code.to_vec(), kernel.descriptor.with_entry_offset(0).0))
        .collect()
}

/// Most siblings get the very code of a main chip, which has run. The rest of the code runs here.
#[test]
fn on_siblings_and_in_other_modes() {
    let kernels = corpus();
    let source = joined(&kernels, 1);
    let build = |target: &str| compiler(target).compile(&source).unwrap().into_code_object();
    let mut seen: Vec<_> =
        MAIN_CHIPS.iter().flat_map(|chip| code_and_descriptors(&build(chip))).collect();
    let modes =
        ["gfx942:sramecc+:xnack-", "gfx90a:sramecc-:xnack+", "gfx906:sramecc-"].map(String::from);
    let siblings = Target::all()
        .map(|target| target.to_string())
        .filter(|chip| !MAIN_CHIPS.contains(&&**chip));
    for target in siblings.chain(modes) {
        let bytes = build(&target);
        assert_eq!(Target::of_code_object(&bytes).unwrap().unwrap().to_string(), target);
        for (index, (kernel, code)) in kernels.iter().zip(code_and_descriptors(&bytes)).enumerate()
        {
            if index == 0 || !seen.contains(&code) {
                run(kernel, &bytes, &target)
                    .unwrap_or_else(|why| panic!("{} on {target}: {why}", kernel.name));
                seen.push(code);
            }
        }
    }
}

#[test]
fn the_bytes_depend_on_nothing_but_the_input() {
    let kernels = corpus();
    let source = joined(&kernels, 1);
    for chip in ["gfx942", "gfx1100"] {
        let with_jobs = |jobs| compiler(chip).jobs(NonZeroUsize::new(jobs).unwrap());
        let whole = with_jobs(1).compile(&source).unwrap().into_code_object();
        for compiler in [with_jobs(2), with_jobs(7).explain(true)] {
            for _ in 0..2 {
                assert!(compiler.compile(&source).unwrap().code_object() == whole);
            }
        }
        // Nor does a kernel depend on what its thread compiled before.
        for (kernel, together) in kernels.iter().zip(code_and_descriptors(&whole)) {
            let alone = compiler(chip).compile(&kernel.text()).unwrap();
            assert!(code_and_descriptors(alone.code_object()) == [together], "{}", kernel.name);
        }
    }
}

fn core_kernel(name: &str) -> CorpusKernel {
    corpus_group("core").into_iter().find(|kernel| kernel.name == name).unwrap()
}

/// These kernels have no fence, so each of their waits is for a register. That all are missed shows
/// both that the simulator is strict and that the compiler waits no more often than it must.
#[test]
fn each_wait_is_needed() {
    use Op::*;
    let waits = [SWaitcnt, SWaitLoadcnt, SWaitDscnt, SWaitKmcnt, SWaitLoadcntDscnt];
    let mut removed = 0;
    for kernel in ["saxpy", "maxpool_f32", "vec4_elementwise"].map(core_kernel) {
        for name in ["gfx942", "gfx1100", "gfx1200"] {
            let bytes = compiler(name).compile(&kernel.text()).unwrap().into_code_object();
            let object = CodeObject::parse(&bytes).unwrap();
            let (chip, code) = (object.target.chip, object.kernels[0].code);
            let nop = Inst::control(SNop, 0).encode(chip).unwrap()[0].to_le_bytes();
            for (offset, issue) in decode_all(chip, code) {
                if matches!(issue, Ok(Issue::Single(inst)) if waits.contains(&inst.op)) {
                    let mut patched = bytes.clone();
                    patched[code.as_ptr().addr() - bytes.as_ptr().addr() + offset..][..4]
                        .copy_from_slice(&nop);
                    assert!(wavelift::check(&patched).is_err());
                    let outcome = simulate(&kernel, &patched, name);
                    assert!(
                        outcome.as_ref().is_err_and(|why| why.contains("wait")),
                        "{} on {name}, without the wait at {offset:#x}: {outcome:?}",
                        kernel.name
                    );
                    removed += 1;
                }
            }
        }
    }
    assert!(removed >= 18, "only {removed} waits were found");
}

#[test]
fn the_maximum_of_nine_values_is_four_instructions() {
    for (kernel, chip, mnemonic) in [
        ("maxpool_f32", "gfx950", "v_maximum3_f32"),
        ("maxpool_f32", "gfx1200", "v_maximum3_f32"),
        ("maxpool_f16", "gfx1200", "v_maximum3_f16"),
        ("maxpool_v2f16", "gfx950", "v_pk_maximum3_f16"),
    ] {
        let assembly = compiler(chip).compile(&core_kernel(kernel).text()).unwrap().assembly();
        let mnemonics = assembly.lines().filter_map(|line| line.split_whitespace().next());
        let maxima: Vec<_> =
            mnemonics.filter(|word| word.starts_with("v_") && word.contains("max")).collect();
        assert_eq!(maxima, [mnemonic; 4], "{kernel} on {chip}");
    }
}
