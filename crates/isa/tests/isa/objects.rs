//! Code objects: ours as LLVM's tools read and rebuild them, and LLVM's as we read and rebuild them.

use std::fs;

use wavelift_isa::object::*;
use wavelift_isa::text::{assemble, disassemble};
use wavelift_isa::{Inst, Op, decode_all};
use wavelift_target::{Chip, Feature, TargetId};
use wavelift_testkit::{LlvmMc, LlvmRoute, Random, Tool, corpus, temp_dir};

use crate::chip;

/// Kernels that between them use every field of [`Kernel`], and names that need quotes.
fn kernels(chip: &Chip) -> Vec<Kernel> {
    let mut code = Vec::new();
    for inst in [
        Inst::control(Op::SCbranchScc0, 1),
        Inst::control(Op::SBranch, -2),
        Inst::control(Op::SEndpgm, 0),
    ] {
        inst.encode_into(chip, &mut code).unwrap();
    }
    let manual_scratch = !chip.has(Feature::ArchitectedScratch);
    let argument = |offset, size, kind| Argument { offset, size, kind };
    let full = Kernel {
        name: "module.kernel".into(),
        code: code.repeat(30),
        constants: vec![7; 20],
        data: None,
        to_data: None,
        resources: Resources {
            vgprs: 37,
            agprs: if chip.has(Feature::Agprs) { 50 } else { 0 },
            sgprs: chip.sgprs,
            lds_bytes: chip.lds_bytes,
            scratch_bytes: 72,
            sgpr_spills: 3,
            vgpr_spills: 18,
        },
        entry: EntryState {
            private_segment_buffer: manual_scratch,
            dispatch_pointer: true,
            kernarg_pointer: true,
            flat_scratch_init: manual_scratch,
            workgroup_ids: [false, true, true],
            last_thread_id: 2,
            queue_pointer: true,
            dispatch_id: true,
            cu_mode: false,
            subnormals_f32: SubnormalMode::Flush,
            subnormals_f16_f64: SubnormalMode::FlushResults,
        },
        signature: Signature {
            printf_formats: None,
            arguments: vec![
                argument(0, 8, ArgumentKind::GlobalBuffer),
                argument(8, 2, ArgumentKind::ByValue),
                argument(20, 4, ArgumentKind::HiddenBlockCount(1)),
            ],
            kernarg_bytes: 272,
            argument_types: Vec::new(),
            required_block: Some([8, 4, 2]),
            max_block_threads: 64,
        },
    };
    let bare = |name: &str| Kernel { name: name.into(), code: code.clone(), ..Kernel::default() };
    vec![bare("n"), full, bare("it's a 2nd; kernel"), bare("v0")]
}

/// All that must survive being printed and built again. Addresses need not.
fn contents(bytes: &[u8]) -> impl PartialEq + std::fmt::Debug {
    let object = CodeObject::parse(bytes).unwrap();
    let kernels: Vec<_> = (object.kernels.into_iter())
        .map(|k| {
            (k.name, k.code.to_vec(), k.descriptor.with_entry_offset(0), k.signature, k.resources)
        })
        .collect();
    (object.target, object.version, kernels)
}

fn targets() -> Vec<TargetId> {
    let with_modes =
        ["gfx942:sramecc+:xnack-", "gfx90a:sramecc-", "gfx900:xnack+", "gfx906:xnack-"];
    Chip::all().iter().map(TargetId::new).chain(with_modes.map(|id| id.parse().unwrap())).collect()
}

#[test]
fn what_is_written_is_read_back() {
    for target in targets() {
        let kernels = kernels(target.chip);
        let bytes = write(target, &kernels).unwrap();
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!((object.target, object.version), (target, 5));
        for (written, read) in kernels.iter().zip(&object.kernels) {
            assert_eq!(
                (&written.name, &written.code[..], &written.signature),
                (&read.name, read.code, &read.signature)
            );
            assert_eq!(read.entry_address % 256, 0);
        }
        let text = disassemble(&object);
        assert!(
            assemble(&text, target.chip.into()).unwrap().code_object == bytes,
            "{target}:\n{text}"
        );
    }
}

#[test]
fn llvm_builds_the_same_descriptors_and_metadata() {
    for target in targets() {
        let Some(mc) = LlvmMc::find(&target.to_string()) else { continue };
        let ours = write(target, &kernels(target.chip)).unwrap();
        let Some(theirs) = mc.link(&disassemble(&CodeObject::parse(&ours).unwrap())) else {
            return;
        };
        assert_eq!(contents(&ours), contents(&theirs));
    }
}

#[test]
fn llvm_reads_our_files() {
    let Some(readelf) = Tool::llvm("llvm-readelf") else { return };
    let dir = temp_dir();
    let path = dir.path().join("kernels.hsaco");
    let target: TargetId = "gfx942:sramecc+:xnack-".parse().unwrap();
    fs::write(&path, write(target, &kernels(target.chip)).unwrap()).unwrap();
    let output = readelf.command().args(["--all", "--hash-symbols"]).arg(&path).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("gfx942, xnack-, sramecc+") && !text.contains("Invalid"), "{text}");
    assert!(text.contains("amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-"), "{text}");
    let hashed = text.split("Symbol table of .hash").nth(1).unwrap();
    assert!(
        ["module.kernel.kd", "v0.kd", "n.kd"].iter().all(|name| hashed.contains(name)),
        "{hashed}"
    );
}

#[test]
fn what_a_descriptor_cannot_say_is_refused() {
    let chip = chip("gfx1100");
    let refusal = |change: fn(&mut Kernel)| {
        let mut kernels = kernels(chip);
        change(&mut kernels[3]);
        let error = write(chip.into(), &kernels).unwrap_err();
        assert_eq!(error.index, 3);
        error.why
    };
    assert!(refusal(|kernel| kernel.name = "n".into()).contains("another kernel"));
    assert!(refusal(|kernel| kernel.name = "n.kd".into()).contains("another kernel"));
    assert!(refusal(|kernel| kernel.name = "a\0b".into()).contains("zero byte"));
    assert!(refusal(|kernel| kernel.resources.vgprs = 257).contains("vector registers"));
    assert!(refusal(|kernel| kernel.resources.lds_bytes = 65537).contains("LDS"));
}

#[test]
fn damaged_files_are_read_or_refused() {
    let chip = chip("gfx942");
    let whole = write(chip.into(), &kernels(chip)).unwrap();
    let mut random = Random::new(7);
    let mut refused = 0;
    for _ in 0..5000 {
        let mut bytes = whole.clone();
        for _ in 0..1 + random.below(4) {
            let (at, any) = (random.below(bytes.len()), random.bits() as u8);
            let run = random.pick(&[1, 1, 8]).min(bytes.len() - at);
            bytes[at..at + run].fill(random.pick(&[0, 0xff, any]));
        }
        if random.below(20) == 0 {
            bytes.truncate(random.below(bytes.len()));
        }
        match CodeObject::parse(&bytes) {
            Ok(object) => assert!(disassemble(&object).contains(".text")),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 500, "{refused}");
}

/// Each corpus kernel is built for one of these, in turn.
const LLVM_CHIPS: [&str; 5] = ["gfx942", "gfx1100", "gfx1200", "gfx1030", "gfx950"];

#[test]
fn llvms_builds_decode_and_assemble_again() {
    let Some(route) = LlvmRoute::find() else { return };
    let dir = temp_dir();
    for (kernel, name) in corpus().iter().zip(LLVM_CHIPS.into_iter().cycle()) {
        let path = route.build(&kernel.source(), name, true, dir.path()).unwrap();
        let (bytes, target) = (fs::read(&path).unwrap(), TargetId::new(chip(name)));
        let object = CodeObject::parse(&bytes).unwrap();
        for (at, issue) in decode_all(target.chip, object.kernels[0].code) {
            issue.unwrap_or_else(|error| panic!("{} on {name}, at {at:#x}: {error}", kernel.name));
        }
        for text in [disassemble(&object), fs::read_to_string(path.with_extension("s")).unwrap()] {
            let rebuilt = assemble(&text, target).unwrap_or_else(|errors| {
                panic!(
                    "{} on {name}: {} at `{}`",
                    kernel.name,
                    errors[0],
                    &text[errors[0].span.clone()]
                )
            });
            assert_eq!(
                contents(&rebuilt.code_object),
                contents(&bytes),
                "{} on {name}",
                kernel.name
            );
        }
    }
}
