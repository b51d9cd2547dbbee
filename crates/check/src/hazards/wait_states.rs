//! The pairs of instructions that gfx9 and CDNA need wait states between.

use wavelift_isa::{
    Extension, Flag, Format, HardwareField, Immediate, Inst, Modifiers, Op, Operand, SdwaSelect,
    Special,
};
use wavelift_target::{Chip, Feature};

use super::{Look, look_back, shared};
use crate::finding::{Findings, Rule};
use crate::graph::{Graph, Node};
use crate::registers::{self, Register};

/// One pair of instructions that must be kept apart.
struct Hazard {
    wait_states: u8,
    applies: fn(&Chip) -> bool,
    /// What the earlier instruction does, and what the later one does.
    cause: &'static str,
    /// Whether the pair of an earlier and a later instruction has it.
    between: fn(&Node, &Node, &Chip) -> bool,
}

fn every(_: &Chip) -> bool {
    true
}

fn cdna3(chip: &Chip) -> bool {
    chip.has(Feature::ForwardingHazards)
}

fn cdna1(chip: &Chip) -> bool {
    chip.has(Feature::Agprs) && !chip.has(Feature::UnifiedRegisters)
}

static HAZARDS: &[Hazard] = &[
    Hazard {
        wait_states: 2,
        applies: every,
        cause: "sets the hardware register that this one uses",
        between: |first, second, _| {
            first.inst().dst[0] == Operand::None
                && hardware_register(first).is_some_and(|id| hardware_register(second) == Some(id))
        },
    },
    Hazard {
        wait_states: 5,
        applies: every,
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
        wait_states: 4,
        applies: every,
        cause: "writes, from the vector unit, the register that selects this one's lane",
        between: |first, second, chip| {
            matches!(second.op(), Op::VReadlaneB32 | Op::VWritelaneB32)
                && valu_writes_source(first, second, 1, chip)
        },
    },
    Hazard {
        wait_states: 4,
        applies: every,
        cause: "writes `vcc` from the vector unit",
        between: |first, second, _| {
            matches!(second.op(), Op::VDivFmasF32 | Op::VDivFmasF64)
                && valu_writes(first, Register::is_vcc)
        },
    },
    Hazard {
        wait_states: 1,
        applies: every,
        cause: "may still be reading the wide data that this one overwrites",
        between: overwrites_wide_data,
    },
    Hazard {
        wait_states: 2,
        applies: cdna3,
        cause: "may still be reading the wide data that this one overwrites",
        between: overwrites_wide_data,
    },
    Hazard {
        wait_states: 5,
        applies: every,
        cause: "writes, from the vector unit, a scalar register that this memory access reads",
        between: |first, second, _| {
            second.format().is_vmem()
                && valu_writes(first, |register| {
                    !register.is_vector() && second.reads.contains(&register)
                })
        },
    },
    Hazard {
        wait_states: 1,
        applies: every,
        cause: "writes `m0`",
        between: |first, second, _| {
            let is_sensitive = second.op().has(Flag::ReadsM0) && !second.op().has(Flag::WritesM0);
            is_sensitive && first.format().is_salu() && first.writes.contains(&Register::M0)
        },
    },
    Hazard {
        wait_states: 2,
        applies: every,
        cause: "writes a register that this one reads through DPP",
        between: |first, second, _| {
            is_dpp(second)
                && valu_writes(first, |register| {
                    register.is_vector() && second.reads.contains(&register)
                })
        },
    },
    Hazard {
        wait_states: 5,
        applies: every,
        cause: "writes `exec` from the vector unit, before DPP",
        between: |first, second, _| is_dpp(second) && valu_writes(first, Register::is_exec),
    },
    Hazard {
        wait_states: 2,
        applies: cdna1,
        cause: "writes the register that this one copies to an accumulation register",
        between: |first, second, chip| {
            second.op() == Op::VAccvgprWriteB32 && valu_writes_source(first, second, 0, chip)
        },
    },
    Hazard {
        wait_states: 3,
        applies: cdna1,
        cause: "writes the accumulation register that this one reads",
        between: |first, second, chip| {
            second.op() == Op::VAccvgprReadB32 && valu_writes_source(first, second, 0, chip)
        },
    },
    Hazard {
        wait_states: 4,
        applies: cdna1,
        cause: "writes `exec` from the vector unit, before a write to an accumulation register",
        between: |first, second, _| {
            second.op() == Op::VAccvgprWriteB32 && valu_writes(first, Register::is_exec)
        },
    },
    Hazard {
        wait_states: 2,
        applies: cdna1,
        cause: "copies an accumulation register into an operand of this memory access",
        between: |first, second, _| {
            let accesses = second.format().is_vmem() || second.format() == Format::Ds;
            first.op() == Op::VAccvgprReadB32
                && accesses
                && shared(&first.writes, &second.reads).is_some()
        },
    },
    Hazard {
        wait_states: 3,
        applies: |chip| chip.has(Feature::UnifiedRegisters),
        cause: "is a dot product whose result this one touches",
        between: |first, second, chip| {
            let factors: Vec<_> =
                (0..2).flat_map(|i| registers::source(second.inst(), i, chip)).collect();
            // A chain of one kind of dot product can pass its sum on at once.
            let touched = if first.op() == second.op() {
                factors
            } else {
                [&second.reads[..], &second.writes].concat()
            };
            first.op().name().starts_with("v_dot") && shared(&first.writes, &touched).is_some()
        },
    },
    Hazard {
        wait_states: 1,
        applies: cdna3,
        cause: "is a transcendental whose result this one reads",
        between: |first, second, _| {
            let ordinary = second.format().is_valu() && !second.op().has(Flag::Transcendental);
            first.op().has(Flag::Transcendental)
                && ordinary
                && shared(&first.writes, &second.reads).is_some()
        },
    },
    Hazard {
        wait_states: 1,
        applies: cdna3,
        cause: "writes part of a register that this one reads",
        between: |first, second, _| {
            let touches = |register: Register| {
                register.is_vector()
                    && (second.reads.contains(&register)
                        || writes_part(second.inst()) && second.writes.contains(&register))
            };
            writes_part(first.inst()) && second.format().is_valu() && valu_writes(first, touches)
        },
    },
    Hazard {
        wait_states: 2,
        applies: cdna3,
        cause: "writes, from the vector unit, a scalar register that this one reads",
        between: |first, second, _| {
            second.format().is_valu()
                && valu_writes(first, |register| {
                    !register.is_vector() && second.reads.contains(&register)
                })
        },
    },
    Hazard {
        wait_states: 1,
        applies: cdna3,
        cause: "writes the register that this one reads a lane of",
        between: |first, second, chip| {
            matches!(second.op(), Op::VReadlaneB32 | Op::VReadfirstlaneB32)
                && valu_writes_source(first, second, 0, chip)
        },
    },
    Hazard {
        wait_states: 4,
        applies: cdna3,
        cause: "writes `exec` from the vector unit, before an access to lanes",
        between: |first, second, _| {
            let lanes =
                matches!(second.op(), Op::VReadlaneB32 | Op::VReadfirstlaneB32 | Op::VWritelaneB32)
                    || swaps_lanes(second);
            lanes && valu_writes(first, Register::is_exec)
        },
    },
    Hazard {
        wait_states: 2,
        applies: cdna3,
        cause: "writes a register whose lanes this one swaps",
        between: |first, second, _| {
            swaps_lanes(second) && valu_writes(first, |register| second.writes.contains(&register))
        },
    },
];

/// No hazard lasts longer than this.
const LONGEST: u8 = 5;

pub(super) fn check(graph: &Graph, index: usize, findings: &mut Findings) {
    let (chip, second) = (graph.chip, &graph.nodes[index]);
    let worst = |first: &Node, passed: u8| {
        let pending =
            HAZARDS.iter().filter(|hazard| hazard.wait_states > passed && (hazard.applies)(chip));
        pending
            .filter(|hazard| (hazard.between)(first, second, chip))
            .max_by_key(|hazard| hazard.wait_states)
    };
    let found = look_back(graph, index, 0, |first, passed| match passed + wait_states(first) {
        _ if worst(first, passed).is_some() => Look::Found,
        passed @ ..LONGEST => Look::Past(passed),
        _ => Look::Clear,
    });
    if let Some((first, passed)) = found
        && let Some(Hazard { wait_states, cause, .. }) = worst(first, passed)
    {
        let message = format_args!(
            "`{}` at {:#x} {cause}, with {passed} of {wait_states} wait states between them; it needs `s_nop {}`",
            first.issue.display(chip),
            first.address,
            wait_states - passed - 1
        );
        findings.at(Rule::WaitStates, second, message);
    }
}

pub(super) fn wait_states(node: &Node) -> u8 {
    if node.op() == Op::SNop { (node.inst().imm & 15) as u8 + 1 } else { 1 }
}

fn valu_writes(node: &Node, test: impl Fn(Register) -> bool) -> bool {
    node.format().is_valu() && node.writes.iter().copied().any(test)
}

fn valu_writes_source(first: &Node, second: &Node, source: usize, chip: &Chip) -> bool {
    valu_writes(first, |written| {
        registers::source(second.inst(), source, chip).any(|read| read == written)
    })
}

fn hardware_register(node: &Node) -> Option<u8> {
    (node.op().info().immediate == Immediate::HardwareRegister)
        .then(|| HardwareField::unpack(node.inst().imm).register)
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
        _ => {
            inst.op.format() == Format::Valu && inst.modifiers.op_sel & Modifiers::DST_HIGH != 0
                || inst.op == Op::VFmaMixhiF16
        }
    }
}

/// A store reads data of more than 64 bits late, unless a scalar offset register holds it back.
fn overwrites_wide_data(first: &Node, second: &Node, chip: &Chip) -> bool {
    let store = first.inst();
    first.format().is_vmem()
        && store.src_dwords(Inst::DATA, chip) > 2
        && !store.src[Inst::EXTRA].is_scalar_register()
        && valu_writes_source(second, first, Inst::DATA, chip)
}
