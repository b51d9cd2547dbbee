//! Generic targets, whose code runs on each chip of a family, and RDNA's CU mode.

use wavelift::{Compiler, Target, assemble, disassemble};
use wavelift_isa::object::CodeObject;
use wavelift_runtime::{Case, Simulator};
use wavelift_target::Chip;
use wavelift_testkit::{LlvmMc, corpus_group, joined};

use crate::support::{Mode, Program, built_by_llc, compile, module};

fn runs_the_core_kernels(code_object: &[u8], chips: &[&'static Chip]) {
    assert_eq!(wavelift::check(code_object).unwrap(), []);
    for (kernel, chip) in corpus_group("core").iter().zip(chips.iter().cycle()) {
        let case = Case::read(&kernel.case()).unwrap();
        let verdict = case.run(&mut Simulator::new().on(chip), code_object).unwrap();
        assert!(verdict.passed(), "{} on {}: {verdict}", kernel.name, chip.name);
    }
}

#[test]
fn the_code_of_a_family_is_right_on_its_chips() {
    let source = joined(&corpus_group("core"), 1);
    for family in Chip::generic() {
        let Program(bytes) = compile(&source, family.name, Mode::Device);
        runs_the_core_kernels(&bytes, &family.members().collect::<Vec<_>>());

        let text = disassemble(&bytes).unwrap();
        assert!(assemble(&text, family.name.parse().unwrap()).unwrap().code_object() == bytes);
        let Some(linked) = LlvmMc::find(family.name).and_then(|mc| mc.link(&text)) else {
            continue;
        };
        // The header's ABI version, and its flags with the family's version.
        assert_eq!((bytes[8], &bytes[48..52]), (linked[8], &linked[48..52]), "{}", family.name);
        let [ours, theirs] = [&bytes, &linked].map(|it| CodeObject::parse(it).unwrap());
        assert_eq!(ours.version, 6);
        for (a, b) in ours.kernels.iter().zip(&theirs.kernels) {
            assert!(a.code == b.code, "{} for {}", a.name, family.name);
            assert_eq!(a.descriptor.with_entry_offset(0), b.descriptor.with_entry_offset(0));
        }
    }
}

#[test]
fn it_is_refused_outside_its_family() {
    let Program(bytes) =
        compile(&module("gpu.func @k() kernel { gpu.return }"), "gfx11-generic", Mode::Device);
    let mut simulator = Simulator::new().on(Chip::by_name("gfx1200").unwrap());
    let error = Case::new("k", [1; 3], [1; 3]).run(&mut simulator, &bytes).err().unwrap();
    assert!(error.to_string().contains("built for gfx11-generic, not gfx1200"), "{error}");
}

#[test]
fn llvms_code_for_a_family_runs() {
    for family in Chip::generic() {
        let source = "define amdgpu_kernel void @k() { ret void }
            !llvm.module.flags = !{!0}
            !0 = !{i32 1, !\"amdhsa_code_object_version\", i32 600}";
        let Some(program) = built_by_llc(source, family.name) else { return };
        assert_eq!(Target::of_code_object(&program.0).unwrap().unwrap().chip(), family.name);
        program.try_run(&Case::new("k", [1; 3], [1; 3]), 1).unwrap();
    }
}

#[test]
fn the_core_kernels_are_right_in_cu_mode() {
    let source = joined(&corpus_group("core"), 1);
    for chip in ["gfx1030", "gfx1100", "gfx1201"] {
        let compiled = Compiler::new(chip.parse().unwrap()).cu_mode(true).compile(&source).unwrap();
        assert!(!compiled.assembly().contains(".amdhsa_workgroup_processor_mode 1"));
        runs_the_core_kernels(compiled.code_object(), &[Chip::by_name(chip).unwrap()]);
    }
}

#[test]
fn in_cu_mode_a_workgroup_shares_its_cache() {
    for (chip, invalidation) in [("gfx1100", "buffer_gl0_inv"), ("gfx1200", "global_inv")] {
        for (feature, spans_two) in [("+cumode", false), ("-cumode", true)] {
            let source = format!(
                "define amdgpu_kernel void @k(ptr addrspace(1) %p) \"target-features\"=\"{feature}\" {{
                   %x = load atomic i32, ptr addrspace(1) %p syncscope(\"workgroup\") acquire, align 4
                   %q = getelementptr i32, ptr addrspace(1) %p, i32 %x
                   store i32 1, ptr addrspace(1) %q
                   ret void
                 }}"
            );
            for program in [Some(compile(&source, chip, Mode::Device)), built_by_llc(&source, chip)]
                .iter()
                .flatten()
            {
                let text = disassemble(&program.0).unwrap();
                assert_eq!(text.contains(invalidation), spans_two, "{text}");
                assert_eq!(
                    text.contains(".amdhsa_workgroup_processor_mode 1"),
                    spans_two,
                    "{text}"
                );
            }
        }
    }
}
