//! Tests for a leader, which about one lane of a wave passes.

use super::Facts;
use crate::ir::{Axis, Binary, Id, Kernel, Op, Predicate, Value};

/// How many operations may lie between a lane's number and its test.
const MAX_DEPTH: u32 = 3;

/// Whether few lanes of a wave give `condition` this outcome. It is a guess, so nothing that must
/// be right may rest on it.
pub fn picks_one_lane(kernel: &Kernel, condition: Value, outcome: bool) -> bool {
    let mut facts = Facts::default();
    facts.assume(kernel, condition, outcome);
    facts.relations(kernel).any(|relation| {
        let is_single = matches!(
            (relation.predicate, kernel.constant(relation.right)),
            (Predicate::EQ, Some(_)) | (Predicate::ULT, Some(1)) | (Predicate::ULE, Some(0))
        );
        is_single && numbers_lanes(kernel, relation.left, MAX_DEPTH)
    })
}

/// Whether `value` differs from one lane of a wave to the next, as their numbers do.
fn numbers_lanes(kernel: &Kernel, value: Value, depth: u32) -> bool {
    let last_lane = u64::from(kernel.signature.wave_size.lanes() - 1);
    let numbers = |arg| depth > 0 && numbers_lanes(kernel, arg, depth - 1);
    match (kernel.op(value), kernel.args(value)) {
        (Op::Id(Id::Lane | Id::Thread(Axis::X)) | Op::LanesBelow, _) => true,
        (Op::Binary(Binary::And), &[a, mask]) => {
            kernel.constant(mask).is_some_and(|mask| mask & last_lane == last_lane) && numbers(a)
        }
        (Op::Binary(Binary::Add | Binary::Or), &[a, b]) => numbers(a) || numbers(b),
        (Op::Pair, &[low, _]) => numbers(low),
        _ => false,
    }
}
