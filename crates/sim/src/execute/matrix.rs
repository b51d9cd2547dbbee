//! MFMA and WMMA: where each element of the matrices lies in a wave, and their product.

use wavelift_isa::Inst;
use wavelift_target::{Broadcasts, Feature, MatrixCore, MatrixElement, MatrixProduct};

use super::Executor;
use crate::alu::{Format, Mode, field, signed_field};
use crate::fault::{Fault, fault};

/// The block, the row and the column of the sum that is element `item` of `lane`.
fn sum_position(product: MatrixProduct, lane: usize, item: usize) -> (usize, usize, usize) {
    let size = usize::from(product.size);
    let (group, column) = (lane / size, lane % size);
    match product.core {
        MatrixCore::RepeatingWmma => (0, 2 * item + group, column),
        MatrixCore::Wmma => (0, 8 * group + item, column),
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

fn format(element: MatrixElement) -> Option<Format> {
    match element {
        MatrixElement::F16 => Some(Format::F16),
        MatrixElement::Bf16 => Some(Format::Bf16),
        MatrixElement::F32 => Some(Format::F32),
        MatrixElement::I8 | MatrixElement::I32 => None,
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
        let registers = &self.wave.registers;
        let word = match registers.rows(inst.src[i]).get(bit / 32) {
            Some(row) => row[lane].into(),
            None => registers.scalar(inst.src[i], wavelift_isa::Type::B32),
        };
        let (at, bits) = (bit as u64 % 32, element.bits().into());
        let is_unsigned =
            i < 2 && self.job.chip.has(Feature::Wmma) && inst.modifiers.neg >> i & 1 == 0;
        match format(element) {
            Some(format) => mode.read(format, word >> at),
            None if is_unsigned => field(word, at, bits) as f64,
            None => signed_field(word as i64, at, bits) as f64,
        }
    }

    /// The modes under which a product reads its factors, and reads and writes its sums.
    fn product_modes(&self, product: MatrixProduct) -> [Mode; 2] {
        let (chip, own) = (self.job.chip, self.wave.registers.mode.subnormals_alone());
        match (product.factors, chip.has(Feature::Mfma2), chip.has(Feature::Mfma3)) {
            (MatrixElement::F32, _, true) => [own, Mode::IEEE],
            (MatrixElement::F32, ..) => [own; 2],
            (_, true, false) => [Mode::FLUSHING; 2],
            _ => [Mode::IEEE; 2],
        }
    }

    /// Like hardware, it takes no notice of `exec`. Each sum is rounded once.
    pub(super) fn matrix(&mut self, inst: &Inst, product: MatrixProduct) -> Result<(), Fault> {
        let lanes = self.wave.registers.lanes;
        if lanes != product.lanes() as usize {
            fault!(Unsupported, "the simulator has WMMA only for waves of 32 lanes");
        }
        let Broadcasts { cbsz, abid, blgp } = Broadcasts::unpack(inst.imm);
        if 1 << cbsz > product.blocks || abid >> cbsz != 0 {
            fault!(IllegalInstruction, "`cbsz` and `abid` name a block that the product lacks");
        }
        let is_double_rate = self.job.chip.has(Feature::Mfma3)
            && product.blocks == 1
            && product.factors != MatrixElement::F32;
        if blgp != 0 && is_double_rate {
            fault!(IllegalInstruction, "this product has no `blgp` on this chip");
        }
        let [factor_mode, sum_mode] = self.product_modes(product);
        let (size, depth) = (usize::from(product.size), usize::from(product.depth));
        let width = product.factors.bits() as usize;
        let in_lane = product.factor_dwords() as usize * 32 / width;
        let [a, b] = [0, 1].map(|i| {
            let element = |n: usize| {
                self.element(
                    inst,
                    i,
                    product.factors,
                    factor_mode,
                    (n / in_lane, n % in_lane * width),
                )
            };
            (0..lanes * in_lane).map(element).collect::<Vec<f64>>()
        });

        let (pitch, half) = (product.sum_pitch() as usize, usize::from(inst.modifiers.op_sel >> 2));
        let mut sums = Vec::new();
        for (item, lane) in (0..product.sum_dwords() as usize * 32 / pitch)
            .flat_map(|item| (0..lanes).map(move |lane| (item, lane)))
        {
            let (block, row, column) = sum_position(product, lane, item);
            let a_block = block >> cbsz << cbsz | usize::from(abid);
            // Each half of an RDNA3 wave works from its own copy of the factors.
            let copy = if product.core == MatrixCore::RepeatingWmma { lane / size } else { 0 };
            let term = |k: usize| {
                let holder =
                    |index: usize, block: usize| index + size * (block + copy + k / in_lane);
                let b_lane = broadcast_lane(blgp, holder(column, block));
                a[holder(row, a_block) * in_lane + k % in_lane] * b[b_lane * in_lane + k % in_lane]
            };
            let bit = item * pitch + 16 * half;
            sums.push((
                lane,
                bit,
                self.element(inst, 2, product.sums, sum_mode, (lane, bit))
                    + (0..depth).map(term).sum::<f64>(),
            ));
        }

        let mask = u32::MAX >> (32 - product.sums.bits());
        let rows = self.wave.registers.rows_mut(inst.dst[0]);
        for (lane, bit, sum) in sums {
            let bits = match format(product.sums) {
                Some(format) => {
                    sum_mode.write(format, if sum.is_nan() { f64::NAN } else { sum }) as u32
                }
                None if inst.modifiers.clamp => sum as i32 as u32,
                None => sum as i64 as u32,
            };
            let word = &mut rows[bit / 32][lane];
            *word = *word & !(mask << (bit % 32)) | bits << (bit % 32);
        }
        Ok(())
    }
}
