//! Keeps other instructions away from the result of a matrix product until it is there.

use smallvec::SmallVec;
use wavelift_isa::{Inst, Op};
use wavelift_target::{Chip, Feature, MatrixCore};

use crate::footprint::{Footprint, Registers};
use crate::linear::Line;

#[derive(Clone, Copy)]
struct Product {
    op: Op,
    sums: Registers,
    /// The wait states until any instruction may touch the sums; on RDNA, vector instructions.
    left: u8,
}

/// The products that may be unfinished.
#[derive(Clone, Default)]
pub(super) struct Products(SmallVec<[Product; 2]>);

impl Products {
    pub(super) fn merge(&mut self, other: &Products) -> bool {
        let mut is_new = false;
        for product in &other.0 {
            match self
                .0
                .iter_mut()
                .find(|known| (known.op, known.sums) == (product.op, product.sums))
            {
                Some(known) if known.left >= product.left => continue,
                Some(known) => *known = *product,
                None => self.0.push(*product),
            }
            is_new = true;
        }
        is_new
    }

    /// Emits what must come before an instruction, and says how many wait states that is.
    #[inline]
    pub(super) fn before(&mut self, next: &Footprint, chip: &Chip, out: &mut Vec<Line>) -> u8 {
        let info = next.inst.op.info();
        if self.0.is_empty() && info.matrix.is_none() {
            return 0;
        }
        let on_cdna = chip.has(Feature::Mfma);
        let needed = self.0.iter().map(|product| product.delays(next, on_cdna)).max().unwrap_or(0);
        match on_cdna {
            true => out.extend(nops(needed).map(Line::Inst)),
            false => out.extend(
                (needed > 0).then(|| Line::Inst(Inst::new(Op::VNop, &[], &[]).shortened(chip))),
            ),
        }
        let passed = needed + u8::from(on_cdna || info.format.is_valu());
        self.0.retain(|product| {
            product.left = product.left.saturating_sub(passed);
            product.left > 0 && (info.matrix.is_none() || product.sums != next.writes[0])
        });
        if let Some(product) = info.matrix {
            let left = match product.core {
                MatrixCore::Mfma => product.passes(chip) + 3 + u8::from(chip.has(Feature::Mfma4)),
                _ => 1,
            };
            self.0.push(Product { op: next.inst.op, sums: next.writes[0], left });
        }
        needed
    }
}

impl Product {
    fn delays(&self, Footprint { inst, reads, writes }: &Footprint, on_cdna: bool) -> u8 {
        let is_factor = inst.op.info().matrix.is_some() && self.sums.meets(&reads[..2]);
        let continues = inst.op == self.op && [reads[2], writes[0]] == [self.sums; 2];
        match inst.op.info().matrix {
            _ if is_factor => self.left,
            _ if !on_cdna => 0,
            // The smallest products end before their sums can be passed on.
            Some(product) if continues => self.left.min(2 * u8::from(product.size == 4)),
            _ if self.sums.meets(reads) || self.sums.meets(writes) => self.left,
            _ => 0,
        }
    }
}

/// The nops that make so many wait states.
fn nops(states: u8) -> impl Iterator<Item = Inst> {
    const LONGEST: u8 = 8;
    let starts = (0..states).step_by(LONGEST.into());
    starts.map(move |start| Inst::control(Op::SNop, i32::from((states - start).min(LONGEST)) - 1))
}
