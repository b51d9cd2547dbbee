//! The errata that one instruction shows by itself, whatever comes before it.
//!
//! `docs/errata.md` has the source of each.

use wavelift_isa::{AccessKind, AtomicOp, CachePolicy, Format, Inst, Issue, Op, Operand};
use wavelift_target::{CacheModel, Chip, Feature};

use crate::descriptor::Allowance;
use crate::finding::{Findings, Rule};
use crate::graph::Node;

pub(super) fn check(node: &Node, chip: &Chip, allowance: &Allowance, findings: &mut Findings) {
    let inst = node.inst();
    let access = inst.op.info().access.filter(|_| node.format().is_vmem()).map(|it| it.kind);

    if chip.has(Feature::DualParityHazard)
        && let Issue::Dual(first, second) = &node.issue
        && let Some((a, b)) = (0..2).find_map(|i| of_one_parity(first.src[i], second.src[i]))
    {
        let message = format_args!(
            "it may miss a recent write to v{a} or v{b}, which have the same parity; issue its halves apart"
        );
        findings.at(Rule::DualParity, node, message);
    }
    if chip.has(Feature::PackedSelectBug) && takes_low_then_high(inst) {
        let message = "its low result may read the second source as 0; swap the first two sources";
        findings.at(Rule::PackedSelect, node, message);
    }
    if chip.has(Feature::ByteConversionBug)
        && matches!(inst.op, Op::VCvtF32Fp8 | Op::VCvtF32Bf8)
        && inst.extension == wavelift_isa::Extension::None
    {
        findings.at(Rule::Operands, node, "it is unreliable without SDWA; add `src0_sel:BYTE_0`");
    }
    if chip.has(Feature::ShiftLastRegisterBug) && counts_in_last_register(inst, allowance) {
        // LLVM 22 avoids it only on CDNA2.
        let rule = if chip.caches == CacheModel::Cdna2 { Rule::Operands } else { Rule::ShiftCount };
        findings.at(rule, node, "its count is in the last vector register that the wave has");
    }
    if chip.has(Feature::NegativeScratchOffsetBug)
        && node.format() == Format::Scratch
        && inst.src[Inst::BASE].is_some()
        && inst.imm < 0
    {
        let message = "it may fault; subtract the offset from the register first";
        findings.at(Rule::ScratchOffset, node, message);
    }
    if chip.has(Feature::WriteThroughStores)
        && access == Some(AccessKind::Store)
        && !inst.cache.contains(CachePolicy::SC0 | CachePolicy::SC1)
    {
        findings.at(Rule::WriteThrough, node, "it needs `sc0 sc1`");
    }
    if chip.has(Feature::AtomicsNeedCas)
        && matches!(access, Some(AccessKind::Atomic(op)) if op != AtomicOp::CmpSwap)
    {
        findings.at(Rule::NativeAtomic, node, "it is not reliable; use a compare-and-swap loop");
    }
}

fn of_one_parity(a: Operand, b: Operand) -> Option<(u8, u8)> {
    match (a, b) {
        (Operand::Vgpr(a), Operand::Vgpr(b)) if (a ^ b) & 1 == 0 => Some((a, b)),
        _ => None,
    }
}

/// Whether a low f32 result takes the low dword of its first source and the high one of its second.
fn takes_low_then_high(inst: &Inst) -> bool {
    let takes_high = [0, 1].map(|source| inst.modifiers.op_sel >> source & 1 == 1);
    matches!(inst.op, Op::VPkAddF32 | Op::VPkMulF32 | Op::VPkFmaF32) && takes_high == [false, true]
}

/// Accumulation registers that follow it do not help.
fn counts_in_last_register(inst: &Inst, allowance: &Allowance) -> bool {
    let Operand::Vgpr(count) = inst.src[0] else { return false };
    matches!(inst.op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64)
        && count % 8 == 7
        && u32::from(count) + 1 == allowance.vgprs
}
