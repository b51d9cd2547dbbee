//! A matrix product, on what the lanes of a wave hold. docs/matrix-cores.md gives the layouts.

use wavelift_target::{MatrixCore, MatrixElement};

use crate::{Matrix, Type, float_from_bits, float_to_bits};

/// One dword in each lane.
pub(super) type Row = Vec<u32>;

/// A lane, and the first bit of an element among that lane's dwords.
type Place = (usize, usize);

fn float_type(element: MatrixElement) -> Option<Type> {
    match element {
        MatrixElement::F16 => Some(Type::F16),
        MatrixElement::Bf16 => Some(Type::Bf16),
        MatrixElement::F32 => Some(Type::F32),
        MatrixElement::I8 | MatrixElement::I32 => None,
    }
}

/// An f64 holds every element exactly.
fn read(rows: &[Row], (lane, bit): Place, element: MatrixElement, is_unsigned: bool) -> f64 {
    let unused = 32 - element.bits();
    let at_top = rows[bit / 32][lane] >> (bit % 32) << unused;
    match float_type(element) {
        Some(ty) => float_from_bits((at_top >> unused).into(), ty),
        None if is_unsigned => (at_top >> unused).into(),
        None => (at_top as i32 >> unused).into(),
    }
}

impl Matrix {
    /// Element `k` of a row of A, or of a column of B.
    fn factor_place(self, block: usize, index: usize, k: usize) -> Place {
        let product = self.product;
        let (bit, bits_in_lane) =
            (k * product.factors.bits() as usize, 32 * product.factor_dwords() as usize);
        let group = block + usize::from(product.blocks) * (bit / bits_in_lane);
        (index + usize::from(product.size) * group, bit % bits_in_lane)
    }

    fn sum_place(self, block: usize, row: usize, column: usize) -> Place {
        let (lane, item) = match (self.product.core, self.product.size) {
            (MatrixCore::Mfma, 4) => (4 * block, row),
            (MatrixCore::Mfma, 16) => (16 * (row / 4), 4 * block + row % 4),
            (MatrixCore::Mfma, _) => (32 * (row / 4 % 2), 16 * block + 4 * (row / 8) + row % 4),
            (MatrixCore::RepeatingWmma, _) => (16 * (row % 2), row / 2),
            (MatrixCore::Wmma, _) => (16 * (row / 8), row % 8),
        };
        (lane + column, item * self.product.sum_pitch() as usize + 16 * usize::from(self.high_half))
    }

    /// The lane whose B stands in for that of `lane`.
    fn lane_of_b(self, lane: usize) -> usize {
        match usize::from(self.broadcasts.blgp) {
            0 => lane,
            half @ (1 | 2) => 32 * (half - 1) + lane % 32,
            3 => (lane + 16) % 64,
            quarter => 16 * (quarter - 4) + lane % 16,
        }
    }
}

/// The dwords of D, from those of A, B and C. Each sum is rounded once.
pub(super) fn multiply(matrix: Matrix, operands: &[Row]) -> Vec<Row> {
    let product = matrix.product;
    let (factors, addends) = operands.split_at(2 * product.factor_dwords() as usize);
    let (a, b) = factors.split_at(factors.len() / 2);
    let (size, mask) = (usize::from(product.size), u32::MAX >> (32 - product.sums.bits()));
    let mut sums = addends.to_vec();
    for cell in 0..usize::from(product.blocks) * size * size {
        let (block, row, column) = (cell / size / size, cell / size % size, cell % size);
        let group = block >> matrix.broadcasts.cbsz << matrix.broadcasts.cbsz;
        let term = |k| {
            let left = matrix.factor_place(group + usize::from(matrix.broadcasts.abid), row, k);
            let (lane, bit) = matrix.factor_place(block, column, k);
            read(a, left, product.factors, matrix.unsigned[0])
                * read(b, (matrix.lane_of_b(lane), bit), product.factors, matrix.unsigned[1])
        };
        let (lane, bit) = matrix.sum_place(block, row, column);
        let sum = read(addends, (lane, bit), product.sums, false)
            + (0..product.depth.into()).map(term).sum::<f64>();
        let bits = match float_type(product.sums) {
            Some(ty) => float_to_bits(sum, ty) as u32,
            None if matrix.saturates => sum as i32 as u32,
            None => sum as i64 as u32,
        };
        let dword = &mut sums[bit / 32][lane];
        *dword = *dword & !(mask << (bit % 32)) | bits << (bit % 32);
    }
    sums
}
