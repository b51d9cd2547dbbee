//! Notes how many accesses the input makes between its copies to workgroup memory and its waits.
//!
//! A wait for all but `n` accesses covers a copy that `n` others follow in the input. Later passes
//! merge, move and drop accesses, so the count must be taken before them.

use wavelift_target::Space;

use super::walk::Walk;
use crate::analysis::Uses;
use crate::ir::{Hint, Kernel, Op, Tracking};

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    let counts = |op| matches!(op, Op::Hint(Hint::Wait { loads: Some(1..), .. }));
    let ops = || kernel.order().iter().map(|&value| kernel.op(value));
    if !kernel.signature.stages || !ops().any(counts) {
        return None;
    }
    // Dead accesses count too, and a walk does not visit them.
    let mut before = vec![0u8; kernel.value_count()];
    let (uses, mut count) = (Uses::of(kernel), 0u8);
    for &value in kernel.order() {
        let op = kernel.op(value);
        let is_marker = matches!(
            op,
            Op::If(_) | Op::Else(_) | Op::EndIf(_) | Op::Loop(_) | Op::ExitIf(_) | Op::Continue(_)
        );
        if is_marker || counts(op) || matches!(op, Op::Stage(..)) {
            if uses.is_live(value) {
                before[value.index()] = std::mem::take(&mut count);
            } else if matches!(op, Op::Continue(_)) && count > 0 {
                count = u8::MAX;
            }
        } else if op
            .access()
            .is_some_and(|it| !matches!(it.space, Space::Workgroup | Space::Private))
        {
            count = count.saturating_add(1);
        }
    }
    Walk::new(kernel, uses, kernel.signature.clone()).run(|walk, value| {
        if let count @ 1.. = before[value.index()] {
            walk.hint(Hint::Track(Tracking::Counted(count)));
        }
        walk.copy(value);
    })
}
