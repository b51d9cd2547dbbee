//! Follows a block's `sched_group_barrier` hints, as far as dependences allow.
//!
//! The groups form a sequence. A kind of instruction that a later group wants is held back until
//! that group's turn. A group that nothing can fill is passed over, so no hint can cause a deadlock.

use super::cost::Class;
use crate::mir::{Kind, Node};

#[derive(Default)]
pub(super) struct Groups {
    /// The last group first: each one's mask, how many it lacks, and the masks from it on.
    left: Vec<(u16, i32, u16)>,
}

impl Groups {
    pub fn start(&mut self, block: &[Node]) {
        self.left.clear();
        let mut wanted = 0;
        for node in block.iter().rev() {
            if let (Kind::Group(mask), 1..) = (node.kind, node.imm) {
                wanted |= mask;
                self.left.push((mask, node.imm, wanted));
            }
        }
    }

    #[inline]
    pub fn holds_back(&self, class: Class) -> bool {
        self.left.last().is_some_and(|&(own, _, wanted)| class.is_in(wanted) && !class.is_in(own))
    }

    #[inline]
    pub fn take(&mut self, class: Class) {
        if let Some((_, lacking, _)) = self.left.last_mut().filter(|it| class.is_in(it.0)) {
            *lacking -= 1;
            if *lacking == 0 {
                self.pass_over();
            }
        }
    }

    pub fn pass_over(&mut self) {
        self.left.pop();
    }
}
