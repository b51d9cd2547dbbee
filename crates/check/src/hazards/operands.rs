//! The registers that one instruction can name, but does not work with.

use wavelift_isa::{Flag, Issue, Op, Type};
use wavelift_target::{Chip, Feature, MatrixCore, WaveSize};

use super::shared;
use crate::finding::{Findings, Rule};
use crate::graph::Node;
use crate::registers::{self, Register};

pub(super) fn check(node: &Node, chip: &Chip, findings: &mut Findings) {
    if let Some(fault) = fault(node, chip) {
        findings.at(Rule::Operands, node, fault);
    }
    if let Some(register) = overwritten_by_first_pass(node, chip) {
        let message =
            format_args!("its first 32 lanes overwrite {register}, which the other 32 then read");
        findings.at(Rule::Disputed, node, message);
    }
    if let Issue::Dual(first, second) = &node.issue
        && chip.has(Feature::OrderedDualIssue)
        && let Some(register) =
            shared(&registers::writes(first, chip), &registers::reads(second, chip))
    {
        let message = format_args!("its first half overwrites {register}, which its second reads");
        findings.at(Rule::Disputed, node, message);
    }
}

fn fault(node: &Node, chip: &Chip) -> Option<String> {
    let inst = node.inst();
    let overlaps_factor = || {
        let mut factors = (0..2).flat_map(|i| registers::source(inst, i, chip));
        let register = factors.find(|factor| factor.is_vector() && node.writes.contains(factor))?;
        Some(format!("its result overlaps the factor in {register}"))
    };
    let core = inst.op.info().matrix.map(|product| product.core);
    match inst.op {
        Op::VMadU64U32 | Op::VMadI64I32 if chip.has(Feature::MadOverlapBug) => overlaps_factor(),
        _ if core == Some(MatrixCore::RepeatingWmma) => overlaps_factor(),
        op if op.has(Flag::Transcendental) && node.writes.iter().any(|it| it.is_vcc()) => {
            Some("a scalar transcendental cannot write `vcc`".into())
        }
        _ => None,
    }
}

/// RDNA runs a wave of 64 as two halves, each of which writes its own half of a mask.
fn overwritten_by_first_pass(node: &Node, chip: &Chip) -> Option<Register> {
    if chip.wave_size == WaveSize::Wave32 || !chip.has(Feature::WorkgroupProcessor) {
        return None;
    }
    let (inst, info) = (node.inst(), node.op().info());
    let mask = (0..2).find(|&i| info.dst[i].is_some_and(|slot| slot.ty == Type::Mask))?;
    let low = Register::tuple(inst.dst[mask], 1).next()?;
    (0..3)
        .filter(|&i| info.src[i].is_some_and(|slot| slot.ty != Type::Mask))
        .flat_map(|i| registers::source(inst, i, chip))
        .find(|&register| register == low)
}
