//! Matrix products. The accumulator is updated in place, so that a chain of products needs no moves and
//! no wait states.

use smallvec::SmallVec;
use wavelift_isa::{Inst, Op};
use wavelift_kir::{Matrix, Value};
use wavelift_target::{Broadcasts, MatrixCore, ProductKind};

use super::{Selector, word};
use crate::mir::{Arg, Bank, Node};

impl Selector<'_> {
    pub(super) fn matrix(&mut self, value: Value, matrix: Matrix) {
        let product = matrix.product;
        let known = self.last_product.filter(|last| last.0 == product).map(|last| last.1);
        let op = known.or_else(|| Op::for_matrix(product, self.chip));
        let op = op.expect("the kernel's products were checked");
        self.last_product = Some((product, op));
        let mut dwords = std::mem::take(&mut self.product_dwords);
        dwords.clear();
        dwords.extend(self.kernel.args(value).iter().map(|&arg| self.word(arg)));
        let [a, b, addends, extras] = matrix.split(&dwords);
        let factors = [a, b].map(|factor| self.tuple(factor, Bank::Vector).into());
        let mut sources = SmallVec::<[Arg; 5]>::from_slice(&factors);
        let addend = match *addends {
            [constant @ Arg::Const(_), ..] if addends.iter().all(|&it| it == constant) => constant,
            _ => self.tuple(addends, Bank::Vector).into(),
        };
        sources.extend(extras.iter().map(|&extra| self.in_vector(extra)));
        sources.insert(product.addend(), addend);
        let result = self.fresh(Bank::Vector, addends.len());
        self.product_dwords = dwords;

        let mut node = Node::new(op, &[result.into()], &sources).tied_to(product.addend());
        node.imm = product.format_codes().unwrap_or(matrix.broadcasts).pack();
        node.modifiers = Inst::new(op, &[], &[]).modifiers;
        node.spares_idle_lanes = self.may_be_split();
        node.modifiers.clamp = matrix.saturates;
        match (product.kind, product.core) {
            (ProductKind::Dense, _) => node.modifiers.op_sel = matrix.part << 2,
            (ProductKind::Sparse, MatrixCore::Mfma) => {
                node.imm = Broadcasts { abid: matrix.part, ..Broadcasts::default() }.pack();
            }
            (ProductKind::Sparse, _) => node.modifiers.op_sel = matrix.part,
            (ProductKind::Scaled, _) => {
                let [a, b] = matrix.scale_bytes();
                node.modifiers.op_sel = a & 1 | (b & 1) << 1;
                node.modifiers.op_sel_hi = a >> 1 | b & 2;
            }
        }
        if product.has_signs() {
            node.modifiers.neg = u8::from(!matrix.unsigned[0]) | u8::from(!matrix.unsigned[1]) << 1;
        }
        self.push(node);
        for (dword, part) in self.kernel.results(value).zip(result.parts()) {
            self.notes[dword.index()].place = word(part.into());
        }
    }
}
