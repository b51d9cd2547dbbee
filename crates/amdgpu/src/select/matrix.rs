//! Matrix products. The accumulator is updated in place, so that a chain of products needs no moves and
//! no wait states.

use wavelift_isa::{Inst, Op};
use wavelift_kir::{Matrix, Value};
use wavelift_target::{MatrixCore, MatrixElement};

use super::{Selector, word};
use crate::mir::{Arg, Bank, Node};

impl Selector<'_> {
    pub(super) fn matrix(&mut self, value: Value, matrix: Matrix) {
        let product = matrix.product;
        let op = Op::for_matrix(product, self.chip).expect("the kernel's products were checked");
        let dwords: Vec<Arg> = self.kernel.args(value).iter().map(|&arg| self.word(arg)).collect();
        let (factors, addends) = dwords.split_at(2 * product.factor_dwords() as usize);
        let (a, b) = factors.split_at(factors.len() / 2);
        let [a, b] = [a, b].map(|factor| self.tuple(factor, Bank::Vector).into());
        let addend = match *addends {
            [constant @ Arg::Const(_), ..] if addends.iter().all(|&it| it == constant) => constant,
            _ => self.tuple(addends, Bank::Vector).into(),
        };
        let result = self.fresh(Bank::Vector, addends.len());

        let mut node = Node::new(op, &[result.into()], &[a, b, addend]).tied_to(2);
        node.imm = matrix.broadcasts.pack();
        node.modifiers = Inst::new(op, &[], &[]).modifiers;
        node.spares_idle_lanes = self.may_be_split();
        node.modifiers.clamp = matrix.saturates;
        node.modifiers.op_sel = u8::from(matrix.high_half) << 2;
        if product.core != MatrixCore::Mfma && product.factors == MatrixElement::I8 {
            node.modifiers.neg = u8::from(!matrix.unsigned[0]) | u8::from(!matrix.unsigned[1]) << 1;
        }
        self.push(node);
        for (dword, part) in self.kernel.results(value).zip(result.parts()) {
            self.notes[dword.index()].place = word(part.into());
        }
    }
}
