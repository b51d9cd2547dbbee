//! Barriers that only some threads of a block may reach.
//!
//! OpenCL leaves those undefined, and drivers crash on them. So every thread goes through a region
//! that holds one, under a mask, which gives what a chip does once the other waves have ended.

use wavelift_base::Diagnostic;
use wavelift_kir::{Hint, Id, Kernel, Op, Region, Uses};

use super::Result;

pub(super) fn is_barrier(op: Op) -> bool {
    matches!(op, Op::Barrier | Op::Hint(Hint::AwaitOthers))
}

/// Refuses an `if` on the thread's id that has a barrier in both arms. A chip pairs those two, and
/// under a mask one arm would end before the other starts.
pub(super) fn check_arms(kernel: &Kernel, uses: &Uses) -> Result {
    let mut follows_thread = vec![false; kernel.value_count()];
    // For each `if`, how many barriers come before it and before its second arm.
    let (mut barriers, mut before) = (0usize, vec![[0; 2]; kernel.region_count()]);
    let condition = |region: Region| kernel.arg(kernel.markers(region).open, 0);
    for &value in kernel.order().iter().filter(|&&value| uses.is_live(value)) {
        match kernel.op(value) {
            Op::Id(Id::Thread(_) | Id::Lane | Id::Wave) => follows_thread[value.index()] = true,
            Op::If(region) => before[region.index()] = [barriers; 2],
            Op::Else(region) => before[region.index()][1] = barriers,
            Op::EndIf(region) => {
                let [first, second] = before[region.index()];
                if first < second && second < barriers && follows_thread[condition(region).index()]
                {
                    return Err(Diagnostic::new(
                        kernel.span(kernel.markers(region).open),
                        "this branch depends on the thread and has a barrier in both arms, and in \
                         OpenCL all threads of a block must reach the same one",
                        "end the branch before the barrier, and branch again after it",
                    ));
                }
            }
            op if is_barrier(op) => barriers += 1,
            op if op.is_pure() => {
                follows_thread[value.index()] =
                    kernel.args(value).iter().any(|arg| follows_thread[arg.index()]);
            }
            _ => {}
        }
    }
    Ok(())
}
