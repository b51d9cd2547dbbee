//! Finds two vector instructions that the chip can do at once: as a dual issue on RDNA3 and later,
//! or as one packed f32 instruction on CDNA2 and later.
//!
//! A partner may move up past a few instructions that it has nothing to do with.

mod dual;

use wavelift_isa::{Flag, Inst, Operand};
use wavelift_target::{Chip, Feature};

use crate::footprint::Footprint;
use crate::linear::{Code, Line};

/// How many later instructions may be a partner.
const REACH: usize = 8;

pub(crate) fn pair(code: &mut Code, chip: &Chip) {
    if chip.has(Feature::DualIssue) {
        pair_with(&mut code.lines, chip, dual::can_pair, |a, b| {
            dual::arranged(a, b, chip).map(|[x, y]| [Line::FirstOfPair(x), Line::SecondOfPair(y)])
        });
    }
}

#[inline]
fn pair_with(
    lines: &mut [Line],
    chip: &Chip,
    can_pair: impl Fn(&Inst) -> bool,
    join: impl Fn(&Inst, &Inst) -> Option<[Line; 2]>,
) {
    for i in 0..lines.len() {
        let Line::Inst(first) = &lines[i] else { continue };
        if !can_pair(first) {
            continue;
        }
        let passable = lines[i + 1..].iter().take(REACH).take_while(|line| can_be_passed(line));
        let found = (1..).zip(passable).find_map(|(distance, line)| match line {
            Line::Inst(second) if can_pair(second) && has_other_parity(first, second) => {
                let is_free = is_independent(second, &lines[i..i + distance], chip);
                Some((distance, is_free.then(|| join(first, second))??))
            }
            _ => None,
        });
        if let Some((distance, pair)) = found {
            lines[i + 1..=i + distance].rotate_right(1);
            lines[i..i + 2].copy_from_slice(&pair);
        }
    }
}

/// Only arithmetic is passed: what follows a load may be waiting for it.
fn can_be_passed(line: &Line) -> bool {
    let Some(inst) = line.inst() else { return matches!(line, Line::Nothing) };
    let info = inst.op.info();
    let computes = info.format.is_valu() || info.format.is_salu() && info.dst[0].is_some();
    computes && inst.dst[0] != Operand::EXEC && !info.has(Flag::WritesExec)
}

/// Both kinds of pair write one even and one odd register.
fn has_other_parity(a: &Inst, b: &Inst) -> bool {
    matches!((a.dst[0], b.dst[0]), (Operand::Vgpr(a), Operand::Vgpr(b)) if (a ^ b) & 1 == 1)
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
