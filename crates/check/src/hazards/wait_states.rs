//! The pairs of instructions that need wait states between them.
//!
//! `docs/checker.md` lists the rows in this order, each with its place in AMD's guides.

use std::cmp::Reverse;

use wavelift_isa::{
    Extension, Flag, Format, HardwareField, Immediate, Inst, Modifiers, Op, Operand, SdwaSelect,
    Special,
};
use wavelift_target::{Chip, Feature};

use super::{shared, too_close};
use crate::finding::{Findings, Rule};
use crate::graph::{Graph, Node};
use crate::registers::{self, Register};

/// One pair of instructions that must be kept apart.
struct Hazard {
    /// How many a chip needs, which is 0 if it lacks the hazard.
    wait_states: fn(&Chip) -> u8,
    /// What the earlier instruction does, and what the later one does.
    cause: &'static str,
    /// Whether the pair of an earlier and a later instruction has it.
    between: fn(&Node, &Node, &Chip) -> bool,
}

fn with<const N: u8>(chip: &Chip, feature: Feature) -> u8 {
    if chip.has(feature) { N } else { 0 }
}

fn on_gfx9<const N: u8>(chip: &Chip) -> u8 {
    with::<N>(chip, Feature::ManualWaitStates)
}

fn on_cdna1<const N: u8>(chip: &Chip) -> u8 {
    with::<N>(chip, Feature::SumsOnlyInAgprs)
}

fn from_cdna3<const N: u8>(chip: &Chip) -> u8 {
    with::<N>(chip, Feature::ForwardingHazards)
}

static HAZARDS: &[Hazard] = &[
    Hazard {
        wait_states: on_gfx9::<2>,
        cause: "sets the hardware register that this one uses",
        between: |first, second, _| {
            let used = hardware_field(second).map(|field| field.register);
            field_set_by(first).is_some_and(|field| Some(field.register) == used)
        },
    },
    Hazard {
        wait_states: on_gfx9::<2>,
        cause: "sets `vskip`, which decides whether this one runs",
        between: |first, second, _| {
            const VSKIP: u8 = 28;
            let covers_vskip = |HardwareField { register, offset, width }| {
                register == HardwareField::MODE && (offset..offset + width).contains(&VSKIP)
            };
            field_set_by(first).is_some_and(covers_vskip)
                && !second.format().is_salu()
                && second.format() != Format::Smem
        },
    },
    Hazard {
        wait_states: on_gfx9::<5>,
        cause: "writes the mask whose `vccz` or `execz` this one reads",
        between: |first, second, _| {
            let reads = |flag| {
                second.format().is_valu() && second.inst().src.contains(&Operand::Special(flag))
            };
            reads(Special::Vccz) && valu_writes(first, Register::is_vcc)
                || reads(Special::Execz) && valu_writes(first, Register::is_exec)
        },
    },
    Hazard {
        wait_states: on_gfx9::<4>,
        cause: "writes, from the vector unit, the register that selects this one's lane",
        between: |first, second, chip| {
            matches!(second.op(), Op::VReadlaneB32 | Op::VWritelaneB32)
                && valu_writes_source(first, second, 1, chip)
        },
    },
    Hazard {
        wait_states: on_gfx9::<4>,
        cause: "writes `vcc` from the vector unit",
        between: |first, second, _| {
            matches!(second.op(), Op::VDivFmasF32 | Op::VDivFmasF64)
                && valu_writes(first, Register::is_vcc)
        },
    },
    Hazard {
        wait_states: |chip| on_gfx9::<1>(chip) + from_cdna3::<1>(chip),
        cause: "may still be reading the wide data that this one overwrites",
        between: |first, second, chip| {
            second.format().is_valu()
                && !is_held_back(first)
                && overwrites_data(first, second, chip)
        },
    },
    Hazard {
        wait_states: on_gfx9::<5>,
        cause: "writes, from the vector unit, a scalar register that this memory access reads",
        between: |first, second, _| second.format().is_vmem() && passes_scalar(first, second),
    },
    Hazard {
        wait_states: on_gfx9::<1>,
        cause: "writes `m0`",
        between: |first, second, _| {
            let op = second.op();
            let is_sensitive =
                op.format().is_salu() && op.has(Flag::ReadsM0) && !op.has(Flag::WritesM0)
                    || op.has(Flag::ToLds);
            is_sensitive && first.format().is_salu() && first.writes.contains(&Register::M0)
        },
    },
    Hazard {
        wait_states: on_gfx9::<2>,
        cause: "writes a register that this one reads through DPP",
        between: |first, second, _| {
            is_dpp(second)
                && valu_writes(first, |register| {
                    register.is_vector() && second.reads.contains(&register)
                })
        },
    },
    Hazard {
        wait_states: on_gfx9::<5>,
        cause: "writes `exec` from the vector unit, before DPP",
        between: |first, second, _| is_dpp(second) && valu_writes(first, Register::is_exec),
    },
    Hazard {
        wait_states: from_cdna3::<2>,
        cause: "writes, from the vector unit, a scalar register that this one reads",
        between: |first, second, chip| match takes_carry(second) {
            true => (0..2).any(|i| {
                !second.inst().src[i].is_vector() && valu_writes_source(first, second, i, chip)
            }),
            false => second.format().is_valu() && passes_scalar(first, second),
        },
    },
    Hazard {
        wait_states: from_cdna3::<4>,
        cause: "writes `exec` from the vector unit, before an access to lanes",
        between: |first, second, _| {
            let lanes =
                matches!(second.op(), Op::VReadlaneB32 | Op::VReadfirstlaneB32 | Op::VWritelaneB32)
                    || swaps_lanes(second);
            lanes && valu_writes(first, Register::is_exec)
        },
    },
    Hazard {
        wait_states: from_cdna3::<1>,
        cause: "writes the register that this one reads a lane of",
        between: |first, second, chip| {
            matches!(second.op(), Op::VReadlaneB32 | Op::VReadfirstlaneB32)
                && valu_writes_source(first, second, 0, chip)
        },
    },
    Hazard {
        wait_states: from_cdna3::<1>,
        cause: "writes part of a register that this one reads",
        between: |first, second, _| {
            let touches = |register: Register| {
                register.is_vector()
                    && (second.reads.contains(&register)
                        || (writes_part(second.inst()) || inserts(second))
                            && second.writes.contains(&register))
            };
            writes_part(first.inst()) && second.format().is_valu() && valu_writes(first, touches)
        },
    },
    Hazard {
        wait_states: from_cdna3::<1>,
        cause: "is a transcendental whose result this one reads",
        between: |first, second, _| {
            let ordinary = second.format().is_valu() && !second.op().has(Flag::Transcendental);
            first.op().has(Flag::Transcendental)
                && ordinary
                && shared(&first.writes, &second.reads).is_some()
        },
    },
    Hazard {
        wait_states: from_cdna3::<2>,
        cause: "writes a register whose lanes this one swaps",
        between: |first, second, _| {
            swaps_lanes(second) && valu_writes(first, |register| second.writes.contains(&register))
        },
    },
    Hazard {
        wait_states: |chip| with::<3>(chip, Feature::UnifiedRegisters),
        cause: "is a dot product whose result this one touches",
        between: |first, second, chip| {
            // A chain of one kind of dot product can pass its sum on at once.
            let is_touched = || match first.op() == second.op() {
                true => (0..2).any(|i| valu_writes_source(first, second, i, chip)),
                false => valu_writes(first, |register| {
                    second.reads.contains(&register) || second.writes.contains(&register)
                }),
            };
            first.op().name().starts_with("v_dot") && is_touched()
        },
    },
    Hazard {
        wait_states: |chip| with::<2>(chip, Feature::Mfma2),
        cause: "is a product of f64, whose unit this one needs",
        between: |first, second, _| {
            first.op().info().matrix.is_some_and(|product| product.sums.bits() == 64)
                && matches!(second.op(), Op::VFmaF64 | Op::VFmacF64)
        },
    },
    Hazard {
        wait_states: on_cdna1::<2>,
        cause: "writes the register that this one copies to an accumulation register",
        between: |first, second, chip| {
            second.op() == Op::VAccvgprWriteB32 && valu_writes_source(first, second, 0, chip)
        },
    },
    Hazard {
        wait_states: on_cdna1::<3>,
        cause: "writes the accumulation register that this one reads",
        between: |first, second, chip| {
            second.op() == Op::VAccvgprReadB32 && valu_writes_source(first, second, 0, chip)
        },
    },
    Hazard {
        wait_states: on_cdna1::<4>,
        cause: "writes `exec` from the vector unit, before a write to an accumulation register",
        between: |first, second, _| {
            second.op() == Op::VAccvgprWriteB32 && valu_writes(first, Register::is_exec)
        },
    },
    Hazard {
        wait_states: on_cdna1::<2>,
        cause: "copies an accumulation register into an operand of this memory access",
        between: |first, second, _| {
            let accesses = second.format().is_vmem() || second.format() == Format::Ds;
            first.op() == Op::VAccvgprReadB32
                && accesses
                && shared(&first.writes, &second.reads).is_some()
        },
    },
    Hazard {
        wait_states: |chip| with::<1>(chip, Feature::StateReadHazard),
        cause: "changes the state that this one reads",
        between: |first, second, _| {
            const STATUS: u8 = 2;
            const STATE_PRIV: u8 = 4;
            let read = hardware_field(second).filter(|_| second.op() == Op::SGetregB32);
            matches!(
                (first.op(), read.map(|field| field.register)),
                (Op::SSethalt, Some(STATUS | STATE_PRIV)) | (Op::SSetprio, Some(STATE_PRIV))
            )
        },
    },
];

/// LLVM does not keep the first two pairs apart, and the guides allow the third.
static DISPUTED: &[Hazard] = &[
    Hazard {
        wait_states: from_cdna3::<1>,
        cause: "converts into another part of the same register",
        between: |first, second, _| {
            inserts(first) && inserts(second) && first.inst().dst == second.inst().dst
        },
    },
    Hazard {
        wait_states: on_gfx9::<1>,
        cause: "may still be reading the wide data that this one loads over",
        between: |first, second, chip| {
            !second.format().is_valu()
                && !is_held_back(first)
                && overwrites_data(first, second, chip)
        },
    },
    Hazard {
        wait_states: from_cdna3::<2>,
        cause: "writes the carry that this one takes",
        between: |first, second, chip| {
            takes_carry(second) && valu_writes_source(first, second, 2, chip)
        },
    },
];

/// The guides and LLVM 22 exempt this store, which hardware was then seen to get wrong.
static STORE_DATA: &[Hazard] = &[Hazard {
    wait_states: |chip| with::<1>(chip, Feature::OffsetStoreHazard),
    cause: "may still be reading the wide data that this one overwrites",
    between: |first, second, chip| {
        second.format().is_valu() && is_held_back(first) && overwrites_data(first, second, chip)
    },
}];

pub(super) fn check(graph: &Graph, findings: &mut Findings) {
    let chip = graph.chip;
    let tables =
        [(Rule::WaitStates, HAZARDS), (Rule::Disputed, DISPUTED), (Rule::StoreData, STORE_DATA)];
    for (rule, hazards) in tables {
        let mut hazards: Vec<_> =
            hazards.iter().map(|hazard| ((hazard.wait_states)(chip), hazard)).collect();
        hazards.retain(|&(wait_states, _)| wait_states > 0);
        hazards.sort_by_key(|&(wait_states, _)| Reverse(wait_states));
        let Some(&(longest, _)) = hazards.first() else { continue };
        for (index, second) in graph.nodes.iter().enumerate() {
            let worst = |first: &Node| {
                hazards.iter().find(|(_, hazard)| (hazard.between)(first, second, chip))
            };
            let needed = |first: &Node| worst(first).map_or(0, |&(wait_states, _)| wait_states);
            if let Some((first, passed)) = too_close(graph, index, longest, needed)
                && let Some((wait_states, Hazard { cause, .. })) = worst(first)
            {
                let message = format_args!(
                    "`{}` at {:#x} {cause}, with {passed} of {wait_states} wait states between them; it needs `s_nop {}`",
                    first.issue.display(chip),
                    first.address,
                    wait_states - passed - 1
                );
                findings.at(rule, second, message);
            }
        }
    }
}

fn valu_writes(node: &Node, test: impl Fn(Register) -> bool) -> bool {
    node.format().is_valu() && node.writes.iter().copied().any(test)
}

fn valu_writes_source(first: &Node, second: &Node, source: usize, chip: &Chip) -> bool {
    valu_writes(first, |written| {
        registers::source(second.inst(), source, chip).any(|read| read == written)
    })
}

/// Whether the vector unit writes a scalar register that `second` reads.
fn passes_scalar(first: &Node, second: &Node) -> bool {
    valu_writes(first, |register| !register.is_vector() && second.reads.contains(&register))
}

fn hardware_field(node: &Node) -> Option<HardwareField> {
    (node.op().info().immediate == Immediate::HardwareRegister)
        .then(|| HardwareField::unpack(node.inst().imm))
}

fn field_set_by(node: &Node) -> Option<HardwareField> {
    hardware_field(node).filter(|_| node.op() != Op::SGetregB32)
}

fn takes_carry(node: &Node) -> bool {
    matches!(node.op(), Op::VAddCoCiU32 | Op::VSubCoCiU32 | Op::VSubrevCoCiU32)
}

/// Whether it converts into one field of a register, and keeps the others.
fn inserts(node: &Node) -> bool {
    node.op().info().recode.is_some_and(|recode| recode.inserts())
}

fn is_dpp(node: &Node) -> bool {
    matches!(node.inst().extension, Extension::Dpp16(_))
}

fn swaps_lanes(node: &Node) -> bool {
    matches!(node.op(), Op::VPermlane16SwapB32 | Op::VPermlane32SwapB32)
}

/// Whether its result is shifted into place after the forwarding path.
fn writes_part(inst: &Inst) -> bool {
    match inst.extension {
        Extension::Sdwa(sdwa) => sdwa.dst != SdwaSelect::Dword,
        _ if let Some(recode) = inst.op.info().recode => {
            inst.modifiers.op_sel >> 2 != 0 || recode.narrows() && recode.narrow.bits() == 4
        }
        _ => {
            inst.op.format() == Format::Valu && inst.modifiers.op_sel & Modifiers::DST_HIGH != 0
                || inst.op == Op::VFmaMixhiF16
        }
    }
}

/// Whether it is a store with a scalar offset register, which holds the next instruction back.
fn is_held_back(node: &Node) -> bool {
    node.inst().src[Inst::EXTRA].is_scalar_register()
        && node.op().info().access.is_some_and(|access| !access.is_atomic())
}

/// Whether `second` overwrites data of more than 64 bits, which `first` reads late.
fn overwrites_data(first: &Node, second: &Node, chip: &Chip) -> bool {
    let store = first.inst();
    first.format().is_vmem()
        && store.src_dwords(Inst::DATA, chip) > 2
        && registers::source(store, Inst::DATA, chip).any(|data| second.writes.contains(&data))
}
