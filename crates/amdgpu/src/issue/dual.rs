//! Dual issue, which needs the two instructions to read from different register banks.

use wavelift_isa::{Extension, Form, Inst, Operand};
use wavelift_target::{Chip, Feature};

pub(super) fn can_pair(inst: &Inst) -> bool {
    inst.form == Form::Short
        && inst.op.info().dual_opcode.is_some()
        && inst.extension == Extension::None
}

/// A pair writes one even and one odd register.
#[inline]
pub(super) fn differ_in_parity(a: &Inst, b: &Inst) -> bool {
    matches!((a.dst[0], b.dst[0]), (Operand::Vgpr(a), Operand::Vgpr(b)) if (a ^ b) & 1 == 1)
}

/// An order of the two, and of their sources, in which they can be encoded together.
pub(super) fn arranged(a: &Inst, b: &Inst, chip: &Chip) -> Option<[Inst; 2]> {
    let swapped =
        |inst: &Inst| inst.swapped().filter(|other| other.src[1].is_vector() && can_pair(other));
    // The encoding allows four banks, but RDNA3 may then miss that a source has yet to be written.
    let banks = if chip.has(Feature::DualParityHazard) { 2 } else { 4 };
    let clash = |a, b| match (a, b) {
        (Operand::Vgpr(a), Operand::Vgpr(b)) => a % banks == b % banks,
        _ => false,
    };
    let either_way = |a: &Inst, b: &Inst| match (0..3).any(|i| clash(a.src[i], b.src[i])) {
        false if a.can_issue_with(b, chip) => Some([*a, *b]),
        false if b.can_issue_with(a, chip) => Some([*b, *a]),
        _ => None,
    };
    let with_b = |a: &Inst| either_way(a, b).or_else(|| either_way(a, &swapped(b)?));
    with_b(a).or_else(|| with_b(&swapped(a)?))
}
