//! The kinds of atomic that only LLVM IR has, and what its metadata allows.

use wavelift_kir::{Address, Assumptions, AtomicKind, Binary, Scope, Space, Type};

use crate::harness::{Test, chip, chips};

#[test]
fn every_kind_is_right_as_an_instruction_and_as_a_loop() {
    use AtomicKind::*;
    for chip in chips() {
        for kind in [Nand, Increment, Decrement, SubIfEnough, SubSaturating] {
            let mut t = Test::new(chip);
            let (start, zero, own) = (t.dynamic_workgroup_memory(4), t.u32(0), t.thread(4));
            let shared = Address::new(Space::Workgroup, zero, t.binary(Binary::Add, start, own), 4);
            for (ty, assumptions) in [Type::I8, Type::I32, Type::I64]
                .into_iter()
                .flat_map(|ty| [(ty, Assumptions::NONE), (ty, Assumptions::Instruction)])
            {
                let [old, operand] = [3, 4].map(|row| {
                    let bits = t.input(row, ty);
                    t.binary_int(Binary::And, bits, 3)
                });
                let global = t.place(0, 7);
                for mut place in
                    [global, shared].into_iter().take(if ty == Type::I64 { 1 } else { 2 })
                {
                    place.flags.assumptions = assumptions;
                    t.store_exactly(place, Scope::System, &[old]);
                    let values = [
                        t.atomic(place, Scope::System, kind, operand),
                        t.atomic(place, Scope::System, kind, old),
                    ];
                    values.into_iter().for_each(|value| t.output(value));
                }
            }
            t.run();
        }
    }
}

/// What `--explain` advises for an atomic, or "" if it is one instruction.
fn remedy(
    name: &str,
    (kind, ty): (AtomicKind, Type),
    scope: Scope,
    [fine, remote, flush]: [bool; 3],
) -> String {
    let mut t = Test::new(chip(name));
    let (mut place, operand) = (t.place(1, 0), t.bits(ty, 0x4000_0000));
    place.flags.assumptions = Assumptions::Metadata {
        no_fine_grained_memory: fine,
        no_remote_memory: remote,
        may_flush: flush,
    };
    t.atomic(place, scope, kind, operand);
    let outcome = t.run();
    let remedy = outcome.compiled.remarks[0].remedy.clone().unwrap_or_default();
    assert_eq!(outcome.count(&["cmpswap"]), usize::from(!remedy.is_empty()));
    remedy
}

#[test]
fn metadata_decides_as_in_llvm() {
    let (or, sum) = ((AtomicKind::Or, Type::I32), (AtomicKind::Add, Type::F32));
    let (none, near, coarse) = ([false; 3], [false, true, false], [true, false, false]);
    for (name, atomic, scope, metadata, advice) in [
        ("gfx1100", (AtomicKind::Add, Type::I32), Scope::System, none, ""),
        ("gfx1100", or, Scope::Workgroup, none, "`!amdgpu.no.remote.memory` or `!amdgpu.no.fine"),
        ("gfx1100", or, Scope::System, near, ""),
        ("gfx1100", sum, Scope::Device, near, "`!amdgpu.no.fine.grained.memory` would"),
        ("gfx1100", sum, Scope::System, coarse, ""),
        (
            "gfx90a",
            sum,
            Scope::Device,
            none,
            "`!amdgpu.no.fine.grained.memory` with `!amdgpu.ignore",
        ),
        ("gfx90a", sum, Scope::Device, coarse, "`!amdgpu.ignore.denormal.mode` would"),
        ("gfx90a", sum, Scope::Device, [true, false, true], ""),
        ("gfx942", sum, Scope::Device, none, ""),
        ("gfx942", sum, Scope::System, none, "`!amdgpu.no.remote.memory` or"),
        ("gfx1201", sum, Scope::System, near, ""),
    ] {
        let found = remedy(name, atomic, scope, metadata);
        assert!(
            found.starts_with(advice) && found.is_empty() == advice.is_empty(),
            "{name}: {found}"
        );
    }
}
