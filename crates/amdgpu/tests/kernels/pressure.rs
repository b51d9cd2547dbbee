//! Loops of matrix products with more accumulators than there are registers, as Triton writes them.

use wavelift_kir::{Binary, Conversion, Fenced, Id, Matrix, Signedness, Type, Value};
use wavelift_target::{Chip, Feature, MatrixCore, MatrixElement, MatrixProduct, ProductKind};

use crate::harness::{Test, chip};

/// A product of bytes, whose result is exact.
fn product(chip: &Chip) -> Matrix {
    let (core, size, depth) = match chip.has(Feature::Wmma) {
        true if chip.has(Feature::SplitCounters) => (MatrixCore::Wmma, 16, 16),
        true => (MatrixCore::RepeatingWmma, 16, 16),
        false => (MatrixCore::Mfma, 32, if chip.has(Feature::Mfma3) { 16 } else { 8 }),
    };
    let (kind, factors, sums) = (ProductKind::Dense, [MatrixElement::I8; 2], MatrixElement::I32);
    Matrix::new(MatrixProduct { core, kind, size, depth, blocks: 1, factors, sums })
}

/// `count` factors that depend on `index`.
fn factors(t: &mut Test, index: Value, count: usize, dwords: u32) -> Vec<Vec<Value>> {
    let mut dword = |i: usize| {
        let word = t.input(3 + i as u32 % 5, Type::I32);
        // RDNA3 wants the same factors in both rows.
        let lane = t.id(Id::Lane);
        let lane = t.binary_int(Binary::And, lane, 47);
        let word = t.shuffle(word, lane);
        t.binary_int(Binary::Mul, word, 2 * (i + count) as i64 + 1)
    };
    let words: Vec<Value> = (0..count * dwords as usize).map(&mut dword).collect();
    let words: Vec<Value> =
        words.into_iter().map(|word| t.binary(Binary::Add, word, index)).collect();
    words.chunks(dwords as usize).map(Vec::from).collect()
}

/// With `rescales`, each round also multiplies every accumulator, as attention does.
fn tiles(chip: &'static Chip, accumulators: usize, waves: u32, rescales: bool) {
    let mut t = Test::with(chip, |signature| signature.waves_per_simd = waves);
    let matrix = product(chip);
    let (dwords, width) = (matrix.product.factor_dwords()[0], matrix.product.sum_dwords() as usize);
    let bounds = [0, 2, 1].map(|bound| t.u32(bound));
    let rounds = t.begin_for(bounds, Signedness::Unsigned, &vec![bounds[0]; accumulators]);
    let mut sums = rounds.carried.to_vec();
    let [left, right] =
        [4, accumulators / width / 4].map(|count| factors(&mut t, rounds.index, count, dwords));
    t.barrier(Fenced::Workgroup);
    for (i, tile) in sums.chunks_mut(width).enumerate() {
        if rescales {
            tile.iter_mut().for_each(|sum| *sum = t.binary(Binary::Mul, *sum, left[0][0]));
        }
        for [a, b] in [[&left[i % 4], &right[i / 4]], [&right[i / 4], &left[(i + 1) % 4]]] {
            let owner = t.matrix(matrix, &[a, b, &*tile].concat());
            tile.iter_mut().enumerate().for_each(|(i, sum)| *sum = owner.result(i));
        }
    }
    for sum in t.end_for(rounds, &sums) {
        let float = t.convert(Conversion::FromSigned, sum, Type::F32);
        t.output(float);
    }
    let resources = t.run().compiled.object.resources;
    let limit = chip.max_vgprs(waves).max(96);
    assert!(resources.vector_registers(chip) <= limit, "{resources:?}");
    // On gfx908 the accumulators have a file of that size to themselves.
    let most = limit - u32::from(!chip.has(Feature::SumsOnlyInAgprs));
    assert!(accumulators as u32 <= most || resources.scratch_bytes > 0, "{resources:?}");
}

#[test]
fn accumulators_spill() {
    for chip in ["gfx908", "gfx942", "gfx1100", "gfx1201"].map(chip) {
        for (accumulators, waves, rescales) in
            [(256, 1, false), (256, 2, true), (512, 1, true), (128, 16, true)]
        {
            tiles(chip, accumulators, waves, rescales);
        }
    }
}
