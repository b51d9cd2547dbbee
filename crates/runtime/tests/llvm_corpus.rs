//! The simulator earns trust by running LLVM's builds of the corpus.

use std::fs;

use wavelift_isa::object::CodeObject;
use wavelift_isa::{Inst, Issue, Op, decode_all};
use wavelift_runtime::{Case, Error, FaultKind, Simulator};
use wavelift_testkit::{CorpusKernel, LlvmRoute, corpus_group, temp_dir};

/// Builds the kernels as one module, since starting LLVM's tools takes longer than their work.
fn build(route: &LlvmRoute, kernels: &[CorpusKernel], chip: &str, tuned: bool) -> Vec<u8> {
    const OPEN: &str = "module attributes {gpu.container_module} {\n  gpu.module @kernels {\n";
    const CLOSE: &str = "  }\n}\n";
    let body = |text: String| Some(text.split_once(OPEN)?.1.strip_suffix(CLOSE)?.to_owned());
    let bodies: String =
        kernels.iter().map(|kernel| body(kernel.text()).expect(&kernel.name)).collect();
    let dir = temp_dir();
    let source = dir.path().join("corpus.mlir");
    fs::write(&source, [OPEN, &bodies, CLOSE].concat()).unwrap();
    let built = route.build(&source, chip, tuned, dir.path());
    fs::read(built.unwrap_or_else(|error| panic!("{error}"))).unwrap()
}

fn run_corpus(chip: &str) {
    let Some(route) = LlvmRoute::find() else { return };
    let mut kernels = ["core", "extra"].map(corpus_group).concat();
    assert!(kernels.len() >= 40);
    // Upstream leaves a buffer's float add native where there is none, and `llc` aborts.
    if ["gfx900", "gfx906"].contains(&chip) {
        kernels.retain(|kernel| kernel.name != "buffer_atomics");
    }
    for tuned in [false, true] {
        // LLVM takes longer over this one than over all the others, so it is built for few chips.
        if tuned || !["gfx900", "gfx942", "gfx1030", "gfx1100"].contains(&chip) {
            kernels.retain(|kernel| kernel.name != "spill");
        }
        let object = build(&route, &kernels, chip, tuned);
        // The checker earns its trust here too, since building is most of the cost.
        let findings = wavelift_check::check(&CodeObject::parse(&object).unwrap());
        assert_eq!(findings.iter().find(|finding| !finding.rule.is_advice()), None);
        for kernel in &kernels {
            let case = Case::read(&kernel.case()).unwrap();
            match case.run(&mut Simulator::new().seed(tuned.into()), &object) {
                Ok(verdict) => {
                    assert!(verdict.passed() && verdict.checked > 0, "tuned {tuned}: {verdict}")
                }
                Err(error) => panic!("{}, tuned {tuned}: {error}", kernel.name),
            }
        }
    }
}

macro_rules! on_chips {
    ($($chip:ident)*) => {
        $(#[test]
        fn $chip() {
            run_corpus(stringify!($chip));
        })*
    };
}

on_chips!(gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1151 gfx1200 gfx1201);

/// Copies of a code object, in each of which one wait for memory has become a nop.
fn without_each_wait(bytes: &[u8]) -> Vec<(u64, Vec<u8>)> {
    use Op::*;
    let object = CodeObject::parse(bytes).unwrap();
    let (chip, kernel) = (object.target.chip, &object.kernels[0]);
    let start = kernel.code.as_ptr().addr() - bytes.as_ptr().addr();
    let nop = Inst::control(SNop, 0).encode(chip).unwrap()[0].to_le_bytes();
    let waits = [SWaitcnt, SWaitLoadcnt, SWaitDscnt, SWaitKmcnt, SWaitLoadcntDscnt];
    decode_all(chip, kernel.code)
        .filter(|(_, issue)| matches!(issue, Ok(Issue::Single(inst)) if waits.contains(&inst.op)))
        .map(|(offset, _)| {
            let mut patched = bytes.to_vec();
            patched[start + offset..][..4].copy_from_slice(&nop);
            (kernel.entry_address + offset as u64, patched)
        })
        .collect()
}

/// These kernels have no fence, so LLVM puts a wait only where a register needs it.
#[test]
fn every_wait_of_llvm_is_missed() {
    let Some(route) = LlvmRoute::find() else { return };
    let mut kernels = corpus_group("core");
    kernels.retain(|kernel| ["saxpy", "maxpool_f32", "shuffle_reduce"].contains(&&*kernel.name));
    let mut removed = 0;
    for kernel in &kernels {
        let case = Case::read(&kernel.case()).unwrap();
        for chip in ["gfx942", "gfx1100", "gfx1201"] {
            for (address, object) in
                without_each_wait(&build(&route, std::slice::from_ref(kernel), chip, true))
            {
                let Err(Error::Fault(fault)) = case.run(&mut Simulator::new(), &object) else {
                    panic!("{} on {chip} runs without its wait at {address:#x}", kernel.name);
                };
                assert_eq!(fault.kind(), FaultKind::MissingWait, "{fault}");
                removed += 1;
            }
        }
    }
    assert!(removed > 50, "only {removed} waits were found");
}
