//! LLVM's tools as judges of what the compiler writes, and the round trip through our own.

use std::fs;

use wavelift::{Target, assemble, disassemble};
use wavelift_isa::decode_all;
use wavelift_isa::object::CodeObject;
use wavelift_testkit::{LlvmMc, Tool, corpus, joined, temp_dir};

use crate::{ATOMICS, compiler, on_main_chips};

#[test]
fn disassembling_and_assembling_gives_the_same_file() {
    let source = joined(&corpus(), 1);
    for target in Target::all() {
        let bytes = compiler(target.chip()).compile(&source).unwrap().into_code_object();
        let text = disassemble(&bytes).unwrap();
        assert!(!text.contains("\t; "), "{target}: something does not decode");
        assert!(assemble(&text, target).unwrap().code_object() == bytes, "{target}");
    }
}

fn llvm_mc_builds_the_same(chip: &str) {
    let Some(mc) = LlvmMc::find(chip) else { return };
    let source = joined(&corpus(), 1);
    for atomics in ATOMICS {
        let compiled = compiler(chip).atomics(atomics).compile(&source).unwrap();
        let Some(linked) = mc.link(&compiled.assembly()) else { return };
        let [ours, theirs] =
            [compiled.code_object(), &linked].map(|bytes| CodeObject::parse(bytes).unwrap());
        assert_eq!(
            (ours.target, ours.version, ours.kernels.len()),
            (theirs.target, theirs.version, theirs.kernels.len())
        );
        for (a, b) in ours.kernels.iter().zip(&theirs.kernels) {
            let context = format!("{} under {atomics:?}", a.name);
            let [mine, llvms] = [a, b].map(|kernel| decode_all(ours.target.chip, kernel.code));
            assert_eq!(mine.zip(llvms).find(|(mine, llvms)| mine != llvms), None, "{context}");
            assert!(a.code == b.code, "{context}");
            assert_eq!(
                a.descriptor.with_entry_offset(0),
                b.descriptor.with_entry_offset(0),
                "{context}"
            );
            assert_eq!((&a.name, &a.signature, a.resources), (&b.name, &b.signature, b.resources));
        }
    }
}
on_main_chips!(llvm_mc_builds_the_same);

fn objdump_and_readelf_accept(chip: &str) {
    let find = |name| {
        if LlvmMc::is_dropped(chip) { Tool::llvm_version(name, 19) } else { Tool::llvm(name) }
    };
    let (Some(objdump), Some(readelf)) = (find("llvm-objdump"), find("llvm-readelf")) else {
        return;
    };
    let compiled = compiler(chip).compile(&joined(&corpus(), 1)).unwrap();
    let dir = temp_dir();
    let path = dir.path().join("corpus.hsaco");
    fs::write(&path, compiled.code_object()).unwrap();
    let read = |tool: &Tool, flags: &[&str]| {
        let output = tool.command().args(flags).arg(&path).output().unwrap();
        assert!(output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        String::from_utf8(output.stdout).unwrap()
    };

    let listing = read(&objdump, &["-d"]);
    let undecoded = listing.lines().find(|line| {
        [".long", ".byte", "unknown", "invalid"].iter().any(|word| line.contains(word))
    });
    assert_eq!(undecoded, None);
    let notes = read(&readelf, &["--notes"]);
    assert!(notes.contains("AMDGPU Metadata:") && !notes.contains("Invalid"), "{notes}");
    for kernel in compiled.kernels() {
        assert!(listing.contains(&format!("<{}>:", kernel.name)));
        assert!(notes.contains(&format!(" {}.kd\n", kernel.name)));
    }
}
on_main_chips!(objdump_and_readelf_accept);

#[test]
fn statistics_count_what_is_in_the_code_object() {
    let compiled = compiler("gfx942").compile(&joined(&corpus(), 1)).unwrap();
    let object = CodeObject::parse(compiled.code_object()).unwrap();
    for (stats, kernel) in compiled.kernels().iter().zip(&object.kernels) {
        let instructions = decode_all(object.target.chip, kernel.code).count();
        assert_eq!(
            (stats.instructions as usize, stats.code_bytes as usize),
            (instructions, kernel.code.len())
        );
        assert_eq!((stats.vgprs, stats.sgprs), (kernel.resources.vgprs, kernel.resources.sgprs));
    }
}
