//! `vector.scan`, as upstream's lowering defines it.

use wavelift_base::Result;
use wavelift_kir::Values;
use wavelift_mlir::key;

use crate::Importer;
use crate::vector::combiner;

impl Importer<'_> {
    /// An inclusive scan has no use for its initial value. The second result is the last slice of the first.
    pub(crate) fn scan(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (source, initial) = (self.elements(self.operand(0)), self.elements(self.operand(1)));
        let along = ir.int_attr(op, key::REDUCTION_DIM).unwrap_or(0) as usize;
        let shape = &ir.shape(ir.operand_type(op, 0))[along..];
        let (length, stride) = (shape[0] as usize, shape[1..].iter().product::<i64>() as usize);
        let is_inclusive = ir.int_attr(op, key::INCLUSIVE) != Some(0);
        let combine = combiner(self.word(), self.b.ty(source[0]));

        let mut scanned = Values::new();
        for at in 0..source.len() {
            scanned.push(match (at / stride % length, is_inclusive) {
                (0, true) => source[at],
                (0, false) => initial[at / (length * stride) * stride + at % stride],
                (_, true) => self.b.binary(combine, scanned[at - stride], source[at]),
                (_, false) => self.b.binary(combine, scanned[at - stride], source[at - stride]),
            });
        }
        let last = scanned.chunks(stride).skip(length - 1).step_by(length).flatten().copied();
        self.define_elements(1, last.collect());
        self.define_elements(0, scanned);
        Ok(())
    }
}
