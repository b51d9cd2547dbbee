//! MFMA and WMMA: where each element of the matrices lies in a wave, and their product.

use wavelift_isa::Inst;
use wavelift_target::{Broadcasts, Feature, MatrixCore, MatrixElement, MatrixProduct};

use super::Executor;
use crate::alu::{Format, Mode, narrow, signed_field};
use crate::fault::{Fault, fault};

/// The block, the row and the column of the sum that is element `item` of `lane`.
fn sum_position(product: MatrixProduct, lane: usize, item: usize) -> (usize, usize, usize) {
    let size = usize::from(product.size);
    let (group, column) = (lane / size, lane % size);
    match product.core {
        MatrixCore::RepeatingWmma => (0, 2 * item + group, column),
        MatrixCore::Wmma => (0, 8 * group + item, column),
        MatrixCore::Mfma if product.sums == MatrixElement::F64 => match size {
            4 => (group % 4, group / 4, column),
            _ => (0, 4 * item + group, column),
        },
        // Runs of four rows go round the groups of lanes, through one block and then the next.
        MatrixCore::Mfma => {
            let row = 4 * (item / 4 * (64 / size) + group) + item % 4;
            (row / size, row % size, column)
        }
    }
}

/// The lane whose B the lane `lane` gets.
fn broadcast_lane(blgp: u8, lane: usize) -> usize {
    match blgp {
        0 => lane,
        1 | 2 => lane % 32 + 32 * usize::from(blgp - 1),
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * usize::from(blgp - 4),
    }
}

/// Where in the depth element `item` of factor `i` belongs, in the `group`th group of lanes. For a
/// sparse A it counts the elements that are there.
fn depth_position(product: MatrixProduct, i: usize, group: usize, item: usize) -> usize {
    let in_lane = product.factor_lengths()[i] as usize;
    // Eight registers are two runs of four, one in each half of the depth.
    if product.core == MatrixCore::Mfma && product.factor_dwords()[i] == 8 {
        let run = in_lane / 2;
        return item / run * usize::from(product.depth / 2) + group * run + item % run;
    }
    group * in_lane + item
}

fn format(element: MatrixElement) -> Option<Format> {
    match element {
        MatrixElement::F16 => Some(Format::F16),
        MatrixElement::Bf16 => Some(Format::Bf16),
        MatrixElement::F32 | MatrixElement::Xf32 => Some(Format::F32),
        MatrixElement::F64 => Some(Format::F64),
        _ => None,
    }
}

impl Executor<'_> {
    /// The element of source `i` that starts at `bit` of what `lane` holds. An f64 holds any exactly.
    fn element(
        &self,
        inst: &Inst,
        i: usize,
        element: MatrixElement,
        mode: Mode,
        (lane, bit): (usize, usize),
    ) -> f64 {
        let bits = self.source_bits(inst, i, lane, bit, element.bits());
        let is_unsigned =
            i < 2 && self.job.chip.has(Feature::Wmma) && inst.modifiers.neg >> i & 1 == 0;
        let is_negated = Broadcasts::unpack(inst.imm).blgp >> i & 1 != 0;
        match (element, format(element)) {
            (MatrixElement::Narrow(format), _) => narrow::widen(format, bits as u32),
            (MatrixElement::F64, _) if is_negated => -f64::from_bits(bits),
            (MatrixElement::Xf32, _) if !f32::from_bits(bits as u32).is_nan() => {
                Format::F32.widen(bits & !0x1fff)
            }
            (_, Some(format)) => mode.read(format, bits),
            _ if is_unsigned => bits as f64,
            _ => signed_field(bits as i64, 0, element.bits().into()) as f64,
        }
    }

    /// The modes under which a product reads its factors, and reads and writes its sums.
    fn product_modes(&self, product: MatrixProduct) -> [Mode; 2] {
        let (chip, own) = (self.job.chip, self.wave.registers.mode.subnormals_alone());
        match (product.factors[0], chip.has(Feature::Mfma2), chip.has(Feature::Mfma3)) {
            (MatrixElement::F32, _, true) => [own, Mode::IEEE],
            (MatrixElement::F32, ..) => [own; 2],
            (MatrixElement::F16 | MatrixElement::Bf16, true, false) => [Mode::FLUSHING; 2],
            _ => [Mode::IEEE; 2],
        }
    }

    /// The broadcasts that it does. Many products give their fields other meanings.
    fn broadcasts(&self, inst: &Inst, product: MatrixProduct) -> Result<Broadcasts, Fault> {
        let given @ Broadcasts { cbsz, abid, blgp } = Broadcasts::unpack(inst.imm);
        let (element, is_cdna3) = (product.factors[0], self.job.chip.has(Feature::Mfma3));
        if element == MatrixElement::F64 && blgp != 0 && !is_cdna3 {
            fault!(IllegalInstruction, "this product has no `blgp` on this chip");
        }
        if element == MatrixElement::F64 || product.is_sparse() || product.mixes_formats() {
            return Ok(Broadcasts::default());
        }
        if 1 << cbsz > product.blocks || abid >> cbsz != 0 {
            fault!(IllegalInstruction, "`cbsz` and `abid` name a block that the product lacks");
        }
        if blgp != 0 && is_cdna3 && product.blocks == 1 && element != MatrixElement::F32 {
            fault!(IllegalInstruction, "this product has no `blgp` on this chip");
        }
        Ok(given)
    }

    /// Factor `i` with its zeros and scales: for each block, the whole depth of each row of A or
    /// column of B. Each half of an RDNA3 wave works from its own copy, which counts as a block.
    fn factor(&self, inst: &Inst, product: MatrixProduct, i: usize, blgp: u8) -> Vec<f64> {
        let (size, depth) = (usize::from(product.size), usize::from(product.depth));
        let blocks =
            if product.core == MatrixCore::RepeatingWmma { 2 } else { product.blocks.into() };
        let (element, mode) = (product.factors[i], self.product_modes(product)[0]);
        let (in_lane, lines) = (product.factor_lengths()[i] as usize, size * blocks);
        let index_set = match Broadcasts::unpack(inst.imm) {
            _ if product.core == MatrixCore::Wmma => inst.modifiers.op_sel,
            Broadcasts { cbsz, abid, .. } if cbsz & 3 == 0 => abid,
            _ => 0,
        };
        let mut values = vec![0.0; lines * depth];
        for lane in 0..product.lanes() as usize {
            for item in 0..in_lane {
                let place = (broadcast_lane(blgp, lane), item * element.bits() as usize);
                let mut value = self.element(inst, i, element, mode, place);
                let (line, mut k) = (lane % lines, depth_position(product, i, lane / lines, item));
                if product.is_sparse() && i == 0 {
                    let bit = 2 * (usize::from(index_set) * in_lane + item) % 32;
                    k = k / 2 * 4 + self.source_bits(inst, 2, lane, bit, 2) as usize;
                }
                if let Some(scales) = inst.scales() {
                    let word = self.wave.registers.rows(scales[i])[0][line + size * (k / 32)];
                    let byte =
                        (inst.modifiers.op_sel >> i & 1) + 2 * (inst.modifiers.op_sel_hi >> i & 1);
                    value *= narrow::scale(word >> (8 * byte));
                }
                let place = &mut values[line * depth + k];
                *place = if *place == 0.0 { value } else { *place + value };
            }
        }
        values
    }

    /// Like hardware, it takes no notice of `exec`. Each sum of f32 or less is rounded once.
    pub(super) fn matrix(&mut self, inst: &Inst, product: MatrixProduct) -> Result<(), Fault> {
        let lanes = self.wave.registers.lanes;
        if lanes != product.lanes() as usize {
            fault!(Unsupported, "the simulator has WMMA only for waves of 32 lanes");
        }
        let Broadcasts { cbsz, abid, blgp } = self.broadcasts(inst, product)?;
        let sum_mode = self.product_modes(product)[1];
        let (size, depth) = (usize::from(product.size), usize::from(product.depth));
        let (a, b) = (self.factor(inst, product, 0, 0), self.factor(inst, product, 1, blgp));

        let (pitch, half) = (product.sum_pitch() as usize, usize::from(inst.modifiers.op_sel >> 2));
        let mut sums = Vec::new();
        for (item, lane) in (0..product.sum_dwords() as usize * 32 / pitch)
            .flat_map(|item| (0..lanes).map(move |lane| (item, lane)))
        {
            let (block, row, column) = sum_position(product, lane, item);
            let block = if product.core == MatrixCore::RepeatingWmma { lane / size } else { block };
            let a_block = block >> cbsz << cbsz | usize::from(abid);
            let left = &a[(a_block * size + row) * depth..][..depth];
            let right = &b[(block * size + column) * depth..][..depth];
            // A sparse product does not read what its zeros would meet.
            let terms = left.iter().zip(right).filter(|&(&x, _)| x != 0.0 || !product.is_sparse());
            let bit = item * pitch + 16 * half;
            let addend = self.element(inst, product.addend(), product.sums, sum_mode, (lane, bit));
            let sum = match product.sums {
                MatrixElement::F64 => terms.fold(addend, |sum, (x, y)| x.mul_add(*y, sum)),
                _ => addend + terms.map(|(x, y)| x * y).sum::<f64>(),
            };
            sums.push((lane, bit, sum));
        }

        let mask = u32::MAX >> (32 - product.sums.bits().min(32));
        let rows = self.wave.registers.rows_mut(inst.dst[0]);
        for (lane, bit, sum) in sums {
            let bits = match format(product.sums) {
                Some(format) => sum_mode.write(format, if sum.is_nan() { f64::NAN } else { sum }),
                None if inst.modifiers.clamp => sum as i32 as u64,
                None => sum as i64 as u64,
            };
            let word = &mut rows[bit / 32][lane];
            *word = *word & !(mask << (bit % 32)) | (bits as u32) << (bit % 32);
            if pitch == 64 {
                rows[bit / 32 + 1][lane] = (bits >> 32) as u32;
            }
        }
        Ok(())
    }
}
