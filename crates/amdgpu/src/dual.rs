//! Pairs vector instructions that RDNA3 and later can issue together.
//!
//! A partner may move up past a few instructions that it has nothing to do with.

use wavelift_isa::{Extension, Flag, Form, Inst, Operand};
use wavelift_target::{Chip, Feature};

use crate::footprint::Footprint;
use crate::linear::{Code, Line};

/// How many later instructions may be a partner.
const REACH: usize = 8;

pub(crate) fn pair(code: &mut Code, chip: &Chip) {
    if !chip.has(Feature::DualIssue) {
        return;
    }
    for i in 0..code.lines.len() {
        if let Some((distance, [x, y])) = find_partner(&code.lines[i..], chip) {
            code.lines[i + 1..=i + distance].rotate_right(1);
            (code.lines[i], code.lines[i + 1]) = (Line::FirstOfPair(x), Line::SecondOfPair(y));
        }
    }
}

fn can_pair(inst: &Inst) -> bool {
    inst.form == Form::Short
        && inst.op.info().dual_opcode.is_some()
        && inst.extension == Extension::None
}

/// How far on the partner of the first line is, and the two as they must be encoded.
fn find_partner(lines: &[Line], chip: &Chip) -> Option<(usize, [Inst; 2])> {
    let Line::Inst(first) = &lines[0] else { return None };
    if !can_pair(first) {
        return None;
    }
    for (distance, line) in lines.iter().enumerate().take(REACH + 1).skip(1) {
        let Line::Inst(second) = line else { return None };
        let info = second.op.info();
        // What follows a load may be waiting for it, and what follows a store is in no hurry.
        if second.dst[0] == Operand::EXEC
            || info.has(Flag::WritesExec)
            || !(info.format.is_valu() || info.dst[0].is_some() && info.format.is_salu())
        {
            return None;
        }
        if can_pair(second)
            && bank(first.dst[0], 2) != bank(second.dst[0], 2)
            && is_independent(second, &lines[..distance], chip)
            && let Some(pair) = arranged(first, second, chip)
        {
            return Some((distance, pair));
        }
    }
    None
}

fn bank(operand: Operand, banks: u8) -> Option<u8> {
    match operand {
        Operand::Vgpr(number) => Some(number % banks),
        _ => None,
    }
}

/// Whether `inst` may come before all of `earlier`.
fn is_independent(inst: &Inst, earlier: &[Line], chip: &Chip) -> bool {
    let own = Footprint::of(inst, chip);
    earlier.iter().filter_map(Line::inst).all(|other| {
        let other = Footprint::of(other, chip);
        !own.writes[0].meets(&other.reads)
            && other
                .writes
                .iter()
                .all(|written| !written.meets(&own.reads) && !written.meets(&own.writes))
    })
}

/// An order of the two, and of their sources, in which they read from different banks.
fn arranged(a: &Inst, b: &Inst, chip: &Chip) -> Option<[Inst; 2]> {
    let variants = |inst: &Inst| {
        [Some(*inst), inst.swapped().filter(|other| other.src[1].is_vector() && can_pair(other))]
    };
    let pairs = variants(a)
        .into_iter()
        .flatten()
        .flat_map(|a| variants(b).into_iter().flatten().map(move |b| [a, b]));
    pairs
        .filter(|[a, b]| {
            (0..2).all(|i| bank(a.src[i], 4).is_none_or(|own| bank(b.src[i], 4) != Some(own)))
        })
        .flat_map(|[a, b]| [[a, b], [b, a]])
        .find(|[x, y]| x.check_dual(y, chip).is_ok())
}
