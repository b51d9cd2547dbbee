//! What only LLVM IR can ask for, as `llc` compiles it: the simulator must give the values that
//! LLVM's AMDGPU guide describes, and the checker must accept the code.

mod intrinsics;
mod launches;

use std::fs;

use wavelift_isa::object::CodeObject;
use wavelift_testkit::{Tool, temp_dir};

const CHIPS: [&str; 5] = ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

/// LLVM's code object for `module`, which the checker has accepted; none without LLVM.
fn build(module: &str, chip: &str, level: &str) -> Option<Vec<u8>> {
    let (llc, lld, dir) = (Tool::llvm("llc")?, Tool::llvm("ld.lld")?, temp_dir());
    let [relocatable, linked] =
        ["k.o", "k.hsaco"].map(|name| dir.path().join(name).display().to_string());
    let target = ["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={chip}")];
    llc.stdout(target.iter().chain(&[level, "-filetype=obj", "-o", &relocatable]), module);
    lld.stdout(["-shared", &relocatable, "-o", &linked], "");
    let bytes = fs::read(linked).unwrap();
    let findings = wavelift_check::check(&CodeObject::parse(&bytes).unwrap());
    assert_eq!(findings.iter().find(|finding| !finding.rule.is_advice()), None, "{chip} {level}");
    Some(bytes)
}
