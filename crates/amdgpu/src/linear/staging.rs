//! The instructions that swap rows of lanes in place, and the notes that copies to LDS leave for waits.

use wavelift_isa::{Flag, Inst};

use super::{Flattener, Line};
use crate::mir::{Copies, Drain, Node};

impl Flattener<'_> {
    pub(super) fn swap_rows(&mut self, node: &Node) {
        let sources = [node.src[1], node.src[0]].map(|source| self.source(source));
        let results = node.results().map(|result| self.allocation.of(result));
        self.in_parallel(results.zip(sources).collect());
        let [first, second] = node.dst.map(|result| self.operand(result));
        self.push(Inst { modifiers: node.modifiers, ..Inst::new(node.op, &[first], &[second]) });
    }

    /// Says which class of copies the instruction of `node` joins, or which it must wait for.
    pub(super) fn note_copies(&mut self, node: &Node) {
        let event = if node.op.has(Flag::ToLds) { Copies::Next } else { Copies::Await };
        self.code.lines.push(Line::Drain(Drain::Copies(event(node.copies))));
    }
}
