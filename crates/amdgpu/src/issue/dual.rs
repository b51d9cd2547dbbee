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
    let variants = |inst: &Inst| {
        let swapped = inst.swapped().filter(|other| other.src[1].is_vector() && can_pair(other));
        [Some(*inst), swapped].into_iter().flatten()
    };
    // The encoding allows four banks, but RDNA3 may then miss that a source has yet to be written.
    let banks = if chip.has(Feature::DualParityHazard) { 2 } else { 4 };
    let clash = |a, b| match (a, b) {
        (Operand::Vgpr(a), Operand::Vgpr(b)) => a % banks == b % banks,
        _ => false,
    };
    variants(a)
        .flat_map(|a| variants(b).map(move |b| [a, b]))
        .filter(|[a, b]| !clash(a.src[0], b.src[0]) && !clash(a.src[1], b.src[1]))
        .filter(|[a, b]| !clash(a.src[2], b.src[2]))
        .flat_map(|[a, b]| [[a, b], [b, a]])
        .find(|[x, y]| x.check_dual(y, chip).is_ok())
}
