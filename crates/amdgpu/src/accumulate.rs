//! Moves the sums of matrix products to accumulation registers and back, on CDNA1, which can add
//! nowhere else.
//!
//! A wave there has as many of those as it has vector registers, so `aN` stands in for `vN` at no
//! cost. Sums go over at their first product, or before a loop in which nothing else touches them,
//! and come back when something else needs their registers.

use wavelift_isa::object::Resources;
use wavelift_isa::{Flag, Inst, Op, Operand};
use wavelift_target::Chip;

use crate::footprint::{Footprint, Registers};
use crate::linear::{Code, Line};

/// The registers that a product updates in place.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Sums {
    first: u8,
    registers: Registers,
}

/// Sums that are in accumulation registers.
struct Held {
    sums: Sums,
    /// They stay there at least until this line, which follows the loop that keeps them.
    until: usize,
}

pub(crate) fn accumulate(code: &mut Code, resources: &mut Resources, chip: &Chip) {
    if code.lines.iter().all(|line| Sums::of(line, chip).is_none()) {
        return;
    }
    let (lines, out) = (std::mem::take(&mut code.lines), &mut code.lines);
    let mut held: Vec<Held> = Vec::new();
    for (number, mut line) in lines.iter().copied().enumerate() {
        let (wanted, length) = match line {
            Line::LoopStart(_) => kept_through_loop(&lines[number..], chip),
            _ => (Vec::from_iter(Sums::of(&line, chip)), 0),
        };
        let must_return = |Held { sums, until }: &mut Held| {
            let is_cut_off = changes_lanes_or_path(&line) && !wanted.contains(sums);
            *until <= number && (is_cut_off || sums.is_disturbed_by(&line, chip))
        };
        for Held { sums, .. } in held.extract_if(.., must_return) {
            out.extend(sums.moves(Op::VAccvgprReadB32, [Operand::Vgpr, Operand::Agpr], chip));
        }
        for &sums in &wanted {
            let until = number + length;
            if let Some(known) = held.iter_mut().find(|known| known.sums == sums) {
                known.until = known.until.max(until);
                continue;
            }
            held.push(Held { sums, until });
            out.extend(sums.moves(Op::VAccvgprWriteB32, [Operand::Agpr, Operand::Vgpr], chip));
            resources.agprs = resources.agprs.max(u32::from(sums.first) + sums.count());
        }
        if let (Line::Inst(product), [sums]) = (&mut line, &wanted[..]) {
            [product.dst[0], product.src[2]] = [Operand::Agpr(sums.first); 2];
        }
        out.push(line);
    }
}

/// A move copies only the active lanes, so sums must return under the `exec` that they went with.
fn changes_lanes_or_path(line: &Line) -> bool {
    match line {
        Line::Label(_) | Line::LoopStart(_) | Line::Branch(..) => true,
        _ => line
            .inst()
            .is_some_and(|inst| inst.dst[0] == Operand::EXEC || inst.op.has(Flag::WritesExec)),
    }
}

/// The sums that only their own products touch in the loop that `lines` start with, and the length
/// of that loop. One that lanes leave at different times keeps none, since it ends with no lane.
fn kept_through_loop(lines: &[Line], chip: &Chip) -> (Vec<Sums>, usize) {
    let branch_to = |label| {
        lines.iter().enumerate().find_map(|(number, line)| match *line {
            Line::Branch(op, to) if to == label => Some((number, op)),
            _ => None,
        })
    };
    let Line::LoopStart(start) = lines[0] else { unreachable!("a loop starts here") };
    let (back, op) = branch_to(start).expect("a loop ends with a branch to its start");
    let (length, test) = match (op, lines.get(back + 1)) {
        (Op::SBranch, Some(&Line::Label(end))) => (back + 2, branch_to(end).map(|exit| exit.1)),
        _ => (back + 1, Some(op)),
    };
    let mut kept = Vec::new();
    if matches!(test, Some(Op::SCbranchScc0 | Op::SCbranchScc1)) {
        for sums in lines[..length].iter().filter_map(|line| Sums::of(line, chip)) {
            if !kept.contains(&sums) {
                kept.push(sums);
            }
        }
        kept.retain(|sums| !lines[..length].iter().any(|line| sums.is_disturbed_by(line, chip)));
    }
    (kept, length)
}

impl Sums {
    fn of(line: &Line, chip: &Chip) -> Option<Sums> {
        let product = line.inst().filter(|inst| inst.op.info().matrix.is_some())?;
        let Operand::Vgpr(first) = product.dst[0] else { return None };
        Some(Sums { first, registers: Footprint::of(product, chip).writes[0] })
    }

    fn count(self) -> u32 {
        (self.registers.end - self.registers.start).into()
    }

    /// Whether `line` touches them, other than by adding a product to exactly these.
    fn is_disturbed_by(self, line: &Line, chip: &Chip) -> bool {
        let Some(Footprint { reads, writes, .. }) = line.inst().map(|it| Footprint::of(it, chip))
        else {
            return false;
        };
        match Sums::of(line, chip) == Some(self) {
            true => self.registers.meets(&reads[..2]),
            false => self.registers.meets(&reads) || self.registers.meets(&writes),
        }
    }

    fn moves(
        self,
        op: Op,
        [to, from]: [fn(u8) -> Operand; 2],
        chip: &Chip,
    ) -> impl Iterator<Item = Line> {
        let numbers = (0..self.count() as u8).map(move |i| self.first + i);
        numbers.map(move |n| Line::Inst(Inst::new(op, &[to(n)], &[from(n)]).shortened(chip)))
    }
}
