//! Which values are the same in every active lane of a wave.

use wavelift_target::Space;

use crate::ir::{Axis, Id, Kernel, Op, Region, Value};

/// Each pass carries divergence once round every loop. After so many, all loops are assumed to
/// carry it, which keeps the time linear.
const EXACT_PASSES: usize = 6;

/// The values that may differ between lanes.
pub struct Uniformity {
    divergent: Vec<bool>,
    /// Whether the lanes of different waves are compared too.
    whole_block: bool,
}

impl Uniformity {
    /// Analyses `kernel`.
    pub fn of(kernel: &Kernel) -> Uniformity {
        Uniformity::analyse(kernel, false)
    }

    /// The same for all threads of a block, as if they were one wave.
    pub fn in_block(kernel: &Kernel) -> Uniformity {
        Uniformity::analyse(kernel, true)
    }

    fn analyse(kernel: &Kernel, whole_block: bool) -> Uniformity {
        let divergent = vec![false; kernel.value_count()];
        let mut uniformity = Uniformity { divergent, whole_block };
        for pass in 0.. {
            if !uniformity.propagate(kernel, pass >= EXACT_PASSES) {
                break;
            }
        }
        uniformity
    }

    /// Whether `value` may differ between lanes.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }

    /// Whether some lanes may take an `if`, or leave a loop, while others do not.
    pub fn splits_wave(&self, kernel: &Kernel, region: Region) -> bool {
        let markers = kernel.markers(region);
        let is_loop = matches!(kernel.op(markers.open), Op::Loop(_));
        self.is_divergent(kernel.arg(if is_loop { markers.middle } else { markers.open }, 0))
    }

    /// One pass in order. It says whether a loop carried something new back to its start.
    fn propagate(&mut self, kernel: &Kernel, give_up: bool) -> bool {
        let mut again = false;
        for &value in kernel.order() {
            let any_arg = || kernel.args(value).iter().any(|&arg| self.is_divergent(arg));
            self.divergent[value.index()] = match kernel.op(value) {
                Op::Id(Id::Thread(_) | Id::Wave)
                | Op::Clock(_)
                | Op::Ballot
                | Op::FirstLane
                | Op::Shuffle
                    if self.whole_block =>
                {
                    true
                }
                Op::Id(Id::Thread(axis)) => varies_in_wave(kernel, axis),
                Op::Id(Id::Lane) | Op::LanesBelow | Op::Atomic(..) | Op::CompareSwap(_) => true,
                Op::Permute(_) | Op::PickInRow(_) | Op::Push => true,
                Op::Ballot | Op::FirstLane => false,
                Op::Shuffle => kernel.args(value).iter().all(|&arg| self.is_divergent(arg)),
                Op::Matrix(_) => {
                    kernel.results(value).for_each(|result| self.divergent[result.index()] = true);
                    true
                }
                Op::Load(access) => {
                    // Waves read at different times, so they may see different values.
                    let divergent = matches!(access.space, Space::Private | Space::Flat)
                        || self.whole_block
                        || any_arg();
                    kernel
                        .results(value)
                        .for_each(|result| self.divergent[result.index()] = divergent);
                    divergent
                }
                Op::Loop(_) => {
                    self.merge(kernel, value, give_up);
                    false
                }
                Op::EndIf(region) => {
                    self.merge(kernel, value, self.splits_wave(kernel, region));
                    false
                }
                Op::Continue(region) => {
                    again |= self.merge(kernel, kernel.markers(region).open, false);
                    self.merge(kernel, value, self.splits_wave(kernel, region));
                    false
                }
                _ => any_arg(),
            };
        }
        again
    }

    /// Updates the results of a marker, and says whether any changed.
    fn merge(&mut self, kernel: &Kernel, marker: Value, always: bool) -> bool {
        let mut changed = false;
        for (i, result) in kernel.results(marker).enumerate() {
            let mut inputs = kernel.merged_values(marker, i).into_iter().flatten();
            if !self.is_divergent(result)
                && (always || inputs.any(|input| self.is_divergent(input)))
            {
                self.divergent[result.index()] = true;
                changed = true;
            }
        }
        changed
    }
}

/// Threads fill waves along x first, so a wave stays in one row if rows are whole waves.
fn varies_in_wave(kernel: &Kernel, axis: Axis) -> bool {
    let Some(size) = kernel.signature.block_size else { return true };
    let faster =
        size[..axis as usize].iter().fold(1u32, |product, &size| product.wrapping_mul(size));
    faster % kernel.signature.wave_size.lanes() != 0
}
