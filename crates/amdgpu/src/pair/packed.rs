//! Packed f32 arithmetic, whose operands are aligned pairs of registers. Each result picks either
//! half of each source.

use wavelift_isa::object::Resources;
use wavelift_isa::{Extension, Inst, Modifiers, Op, Operand};
use wavelift_target::{Chip, Feature};

/// The packed instruction for `op`, and the sources that it must negate.
fn packed_form(op: Op) -> Option<(Op, u8)> {
    Some(match op {
        Op::VAddF32 => (Op::VPkAddF32, 0),
        Op::VSubF32 => (Op::VPkAddF32, 0b10),
        Op::VSubrevF32 => (Op::VPkAddF32, 0b01),
        Op::VMulF32 => (Op::VPkMulF32, 0),
        Op::VFmaF32 | Op::VFmacF32 => (Op::VPkFmaF32, 0),
        _ => return None,
    })
}

pub(super) fn can_pair(inst: &Inst) -> bool {
    packed_form(inst.op).is_some() && inst.modifiers.abs == 0 && inst.extension == Extension::None
}

/// One instruction that does both, if their registers happen to lie in pairs.
pub(super) fn joined(a: &Inst, b: &Inst, resources: &Resources, chip: &Chip) -> Option<Inst> {
    let (result, a_half, _) = common_pair(a.dst[0], b.dst[0], resources)?;
    let (low, high) = if a_half == 0 { (a, b) } else { (b, a) };
    [Some(*high), high.swapped()].into_iter().flatten().find_map(|high| {
        let ((op, low_negated), (high_op, high_negated)) =
            (packed_form(low.op)?, packed_form(high.op)?);
        let mut both = Inst::new(op, &[result], &[]);
        both.modifiers.neg = low.modifiers.neg ^ low_negated;
        both.modifiers.neg_hi = high.modifiers.neg ^ high_negated;
        both.modifiers.op_sel_hi = 0;
        for i in (0..3).filter(|&i| low.src[i].is_some()) {
            let (pair, low_half, high_half) = common_pair(low.src[i], high.src[i], resources)?;
            both.src[i] = pair;
            both.modifiers.op_sel |= low_half << i;
            both.modifiers.op_sel_hi |= high_half << i;
        }
        if chip.has(Feature::PackedSelectBug) && both.modifiers.op_sel & 0b11 == 0b10 {
            commute(&mut both);
        }
        (op == high_op).then_some(both)
    })
}

/// Exchanges the first two sources, each with its modifiers. No result changes.
fn commute(packed: &mut Inst) {
    packed.src.swap(0, 1);
    let Modifiers { op_sel, op_sel_hi, neg, neg_hi, .. } = &mut packed.modifiers;
    for bits in [op_sel, op_sel_hi, neg, neg_hi] {
        *bits = *bits & !0b11 | (*bits & 1) << 1 | *bits >> 1 & 1;
    }
}

/// The pair that holds both operands, and which half of it each is.
fn common_pair(a: Operand, b: Operand, resources: &Resources) -> Option<(Operand, u8, u8)> {
    // The half that neither names is read too, so the kernel must own it.
    let halves = |a: u8, b: u8, count: u32| {
        (a | 1 == b | 1 && u32::from(a | 1) < count).then_some((a & 1, b & 1))
    };
    match (a, b) {
        (Operand::Vgpr(a), Operand::Vgpr(b)) => {
            halves(a, b, resources.vgprs).map(|(x, y)| (Operand::Vgpr(a & !1), x, y))
        }
        (Operand::Sgpr(a), Operand::Sgpr(b)) => {
            halves(a, b, resources.sgprs).map(|(x, y)| (Operand::Sgpr(a & !1), x, y))
        }
        (Operand::Int(0..) | Operand::Float(_), _) if a == b => Some((a, 0, 0)),
        _ => None,
    }
}
