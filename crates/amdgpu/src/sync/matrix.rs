//! Keeps other instructions away from the result of a matrix product until it is there.

use smallvec::SmallVec;
use wavelift_isa::{Format, Inst, Op};
use wavelift_target::{Chip, Feature, MatrixCore, MatrixElement, MatrixProduct};

use super::retain;
use crate::footprint::{Footprint, Registers};
use crate::linear::Line;

#[derive(Clone, Copy)]
struct Product {
    op: Op,
    /// One instruction may take more or fewer, by its formats.
    passes: u8,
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
            match self.0.iter_mut().find(|known| {
                (known.op, known.passes, known.sums) == (product.op, product.passes, product.sums)
            }) {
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
        let own = next.inst.product(chip);
        let needed =
            self.0.iter().fold(0, |most, product| product.delays(next, own, chip).max(most));
        match on_cdna {
            _ if needed == 0 => {}
            true => out.extend(nops(needed).map(Line::Inst)),
            false => out.push(Line::Inst(Inst::new(Op::VNop, &[], &[]).shortened(chip))),
        }
        let passed = needed + u8::from(on_cdna || info.format.is_valu());
        retain(&mut self.0, |product| {
            product.left = product.left.saturating_sub(passed);
            product.left > 0 && (info.matrix.is_none() || product.sums != next.writes[0])
        });
        if let Some(product) = own {
            let left = duration(product, chip);
            let (op, passes) = (next.inst.op, product.passes(chip));
            self.0.push(Product { op, passes, sums: next.writes[0], left });
        }
        needed
    }
}

/// What is `left` of a product as it starts.
fn duration(product: MatrixProduct, chip: &Chip) -> u8 {
    match (product.core, product.sums) {
        (_, MatrixElement::F64) if product.size == 4 => 9,
        (_, MatrixElement::F64) => 19,
        (MatrixCore::Mfma, _) => product.passes(chip) + 3 + u8::from(chip.may_have(Feature::Mfma4)),
        _ => 1,
    }
}

impl Product {
    #[inline]
    fn delays(&self, next: &Footprint, product: Option<MatrixProduct>, chip: &Chip) -> u8 {
        let Footprint { inst, reads, writes } = next;
        let on_registers = match product {
            Some(product) => self.delays_product(next, product, chip),
            None if chip.has(Feature::Mfma)
                && (self.sums.meets(reads) || self.sums.meets(writes)) =>
            {
                self.left
            }
            None => 0,
        };
        let Some(own) = self.op.info().matrix.filter(|it| it.sums == MatrixElement::F64) else {
            return on_registers;
        };
        // It borrows the unit of `v_fma_f64`, and CDNA2 miscounts it before an access.
        let accesses = inst.op.format().is_vmem() || inst.op.format() == Format::Ds;
        let apart = match inst.op {
            Op::VFmaF64 | Op::VFmacF64 => 2,
            _ => u8::from(accesses && !chip.has(Feature::Mfma3)),
        };
        on_registers.max(apart.saturating_sub(duration(own, chip) - self.left))
    }

    fn delays_product(&self, next: &Footprint, product: MatrixProduct, chip: &Chip) -> u8 {
        let (Footprint { inst, reads, writes }, addend) = (next, product.addend());
        let is_factor = self.sums.meets(&reads[..addend]) || self.sums.meets(&reads[addend + 1..]);
        let continues = (inst.op, product.passes(chip)) == (self.op, self.passes)
            && [reads[addend], writes[0]] == [self.sums; 2];
        match product.core {
            _ if is_factor => self.left,
            MatrixCore::Wmma | MatrixCore::RepeatingWmma => 0,
            // The smallest products end before their sums can be passed on.
            _ if continues && product.size == 4 => self.left.min(product.sums.bits() as u8 / 16),
            _ if continues => 0,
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
