//! Takes instructions out of LLVM's code, and asks the checker about what is left.

use std::fs;
use std::path::Path;

use wavelift_isa::object::CodeObject;
use wavelift_isa::text::{assemble, disassemble};
use wavelift_target::Feature;
use wavelift_testkit::{LlvmRoute, temp_dir};

/// The kinds of instruction that are removed, each with the words that mark it.
pub const KINDS: [(&str, &[&str]); 3] = [
    ("scalar and LDS waits", &["lgkmcnt", "s_wait_kmcnt", "_dscnt"]),
    ("vector memory waits", &["vmcnt", "s_waitcnt_vscnt", "s_wait_loadcnt", "s_wait_storecnt"]),
    ("hazard nops and waits", &["s_nop", "s_waitcnt_depctr", "s_wait_alu"]),
];

pub fn llvm_text(route: &LlvmRoute, source: &Path, chip: &str) -> String {
    let dir = temp_dir();
    let bytes = fs::read(route.build(source, chip, true, dir.path()).unwrap()).unwrap();
    let object = CodeObject::parse(&bytes).unwrap();
    // Where hardware needs no wait states, a nop only aligns a loop.
    let keeps_nops = object.target.chip.has(Feature::ManualWaitStates);
    disassemble(&object).replace("\ts_nop 0\n", if keeps_nops { "\ts_nop 0\n" } else { "" })
}

pub fn is_refused_without(text: &str, chip: &str, remove: impl Fn(usize, &str) -> bool) -> bool {
    let kept: Vec<_> = text
        .lines()
        .enumerate()
        .filter(|&(number, line)| !remove(number, line))
        .map(|(_, line)| line)
        .collect();
    let assembly = assemble(&kept.join("\n"), chip.parse().unwrap()).unwrap();
    let findings = wavelift_check::check(&CodeObject::parse(&assembly.code_object).unwrap());
    findings.iter().any(|finding| !finding.rule.is_advice())
}

pub fn is_of(words: &[&str], line: &str) -> bool {
    words.iter().any(|word| line.contains(word))
}
