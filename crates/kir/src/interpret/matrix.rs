//! A matrix product, on what the lanes of a wave hold. docs/matrix-cores.md gives the layouts.

use wavelift_target::{MatrixCore, MatrixElement, NarrowFloat, ProductKind};

use crate::eval::packed;
use crate::{Matrix, Type, float_to_bits};

/// One dword in each lane.
pub(super) type Row = Vec<u32>;

/// A lane, and the first bit of an element among that lane's dwords.
type Place = (usize, usize);

fn read(rows: &[Row], (lane, bit): Place, element: MatrixElement, is_unsigned: bool) -> f64 {
    let dwords = [0, 1].map(|i| rows.get(bit / 32 + i).map_or(0, |row| row[lane].into()));
    packed::element(&dwords, bit as u32 % 32, element, is_unsigned)
}

impl Matrix {
    /// Element `k` of a row of A, or of a column of B: of factor `i`. A sparse row has half as many.
    fn factor_place(self, i: usize, block: usize, index: usize, k: usize) -> Place {
        let product = self.product;
        let (size, in_lane) = (usize::from(product.size), product.factor_lengths()[i] as usize);
        let is_split = product.core == MatrixCore::Mfma && product.factor_dwords()[i] == 8;
        let (run, groups) = if is_split { (in_lane / 2, 64 / size) } else { (in_lane, usize::MAX) };
        let (group, item) = (k / run % groups, k / run / groups * run + k % run);
        let lane = index + size * (block + usize::from(product.blocks) * group);
        (lane, item * product.factors[i].bits() as usize)
    }

    fn sum_place(self, block: usize, row: usize, column: usize) -> Place {
        let (lane, item) = match (self.product.core, self.product.size) {
            (_, 4) if self.product.sums.bits() == 64 => (16 * row + 4 * block, 0),
            _ if self.product.sums.bits() == 64 => (16 * (row % 4), row / 4),
            (MatrixCore::Mfma, 4) => (4 * block, row),
            (MatrixCore::Mfma, 16) => (16 * (row / 4), 4 * block + row % 4),
            (MatrixCore::Mfma, _) => (32 * (row / 4 % 2), 16 * block + 4 * (row / 8) + row % 4),
            (MatrixCore::RepeatingWmma, _) => (16 * (row % 2), row / 2),
            (MatrixCore::Wmma, _) => (16 * (row / 8), row % 8),
        };
        let has_halves = self.product.sum_pitch() != self.product.sums.bits();
        let half = if has_halves { usize::from(self.part) } else { 0 };
        (lane + column, item * self.product.sum_pitch() as usize + 16 * half)
    }

    /// The lane whose B stands in for that of `lane`.
    fn lane_of_b(self, lane: usize) -> usize {
        match usize::from(self.broadcasts.blgp) {
            0 => lane,
            _ if self.product.sums.bits() == 64 => lane,
            half @ (1 | 2) => 32 * (half - 1) + lane % 32,
            3 => (lane + 16) % 64,
            quarter => 16 * (quarter - 4) + lane % 16,
        }
    }
}

/// The dwords of D, from those of A, B and C. Each sum of f32 or less is rounded once.
pub(super) fn multiply(matrix: Matrix, operands: &[Row]) -> Vec<Row> {
    let (product, [a, b, addends, extras]) = (matrix.product, matrix.split(operands));
    let (size, is_double) = (usize::from(product.size), product.sums == MatrixElement::F64);
    let sign = |i: u8| if is_double && matrix.broadcasts.blgp >> i & 1 == 1 { -1.0 } else { 1.0 };
    let scale = |i: usize, index: usize, k: usize| match product.kind {
        ProductKind::Scaled => {
            let place = (index + size * (k / 32), 8 * usize::from(matrix.scale_bytes()[i]));
            read(&extras[i..=i], place, MatrixElement::Narrow(NarrowFloat::E8M0), true)
        }
        _ => sign(i as u8),
    };
    let mut sums = addends.to_vec();
    for cell in 0..usize::from(product.blocks) * size * size {
        let (block, row, column) = (cell / size / size, cell / size % size, cell % size);
        let group = block >> matrix.broadcasts.cbsz << matrix.broadcasts.cbsz;
        let factors = |mut k| {
            let left = matrix.factor_place(0, group + usize::from(matrix.broadcasts.abid), row, k);
            if product.is_sparse() {
                let skipped = usize::from(matrix.part) * product.factor_lengths()[0] as usize;
                let item = skipped + left.1 / product.factors[0].bits() as usize;
                k = k / 2 * 4 + (extras[0][left.0] >> (2 * item)) as usize % 4;
            }
            let (lane, bit) = matrix.factor_place(1, block, column, k);
            let right = (matrix.lane_of_b(lane), bit);
            (
                read(a, left, product.factors[0], matrix.unsigned[0]) * scale(0, row, k),
                read(b, right, product.factors[1], matrix.unsigned[1]) * scale(1, column, k),
            )
        };
        let (lane, bit) = matrix.sum_place(block, row, column);
        let addend = read(addends, (lane, bit), product.sums, false) * sign(2);
        let terms = (0..usize::from(product.depth) >> u8::from(product.is_sparse())).map(factors);
        let sum = match is_double {
            true => terms.fold(addend, |sum, (x, y)| x.mul_add(y, sum)),
            false => addend + terms.map(|(x, y)| x * y).sum::<f64>(),
        };
        let bits = match Type::of_element(product.sums) {
            Some(ty) => float_to_bits(sum, ty),
            None if matrix.saturates => sum as i32 as u64,
            None => sum as i64 as u64,
        };
        let (dword, mask) =
            (&mut sums[bit / 32][lane], u32::MAX >> (32 - product.sums.bits().min(32)));
        *dword = *dword & !(mask << (bit % 32)) | (bits as u32) << (bit % 32);
        if is_double {
            sums[bit / 32 + 1][lane] = (bits >> 32) as u32;
        }
    }
    sums
}
