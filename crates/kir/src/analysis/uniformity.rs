//! Which values are the same in every active lane of a wave.
//!
//! One pass in order is exact unless a loop carries divergence back to its start. From there a
//! worklist follows the uses. A value becomes divergent at most once, so the time is linear.

use wavelift_target::Space;

use crate::ir::{Axis, Binary, Id, Kernel, Op, Predicate, Region, Value};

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
        let mut carried_back = Vec::new();
        for &value in kernel.order() {
            let inst = &kernel.insts[value.index()];
            let any = || kernel.args_of(inst).iter().any(|&arg| uniformity.is_divergent(arg));
            // These are most of a kernel.
            uniformity.divergent[value.index()] = match inst.op {
                Op::Binary(_) | Op::Compare(_) => {
                    any() && (whole_block || !ignores_lane(kernel, value))
                }
                Op::Unary(_) | Op::Fma | Op::Select | Op::Convert(_) => any(),
                Op::Pair | Op::Low | Op::High | Op::Compound(_) => any(),
                _ => uniformity.with_results(kernel, value, &mut carried_back),
            };
        }
        if !carried_back.is_empty() {
            uniformity.spread(kernel, carried_back);
        }
        uniformity
    }

    /// Whether `value` is divergent as far as the walk has come, which this settles for its results
    /// too. Values that the end of a loop makes divergent join `carried_back`.
    fn with_results(
        &mut self,
        kernel: &Kernel,
        value: Value,
        carried_back: &mut Vec<Value>,
    ) -> bool {
        let (op, is_divergent) = (kernel.op(value), self.diverges(kernel, value));
        let all_diverge = match op {
            // Lanes that took different arms, or left in different iterations, meet here.
            Op::EndIf(region) | Op::Continue(region) => self.splits_wave(kernel, region),
            _ => is_divergent,
        };
        let first = value.result(0).index();
        for result in kernel.results(value).filter(|_| all_diverge) {
            self.divergent[result.index()] = true;
        }
        for inputs in kernel.merged_lists(value) {
            for (i, &input) in inputs.iter().enumerate() {
                self.divergent[first + i] |= self.is_divergent(input);
            }
        }
        // Knowing this at a loop's start saves most loops of products the worklist.
        if let Op::Loop(region) = op {
            for (i, &next) in kernel.args(kernel.markers(region).close).iter().enumerate() {
                let is_result = matches!(kernel.op(next), Op::Result);
                self.divergent[first + i] |=
                    is_result && matches!(kernel.op(kernel.owner(next).0), Op::Matrix(_));
            }
        }
        if let Op::Continue(region) = op {
            let open = kernel.markers(region).open;
            for (i, &next) in kernel.args(value).iter().enumerate() {
                if self.is_divergent(next) && !self.is_divergent(open.result(i)) {
                    self.divergent[open.result(i).index()] = true;
                    carried_back.push(open.result(i));
                }
            }
        }
        is_divergent
    }

    /// Whether `value` may differ between lanes.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }

    /// Whether some lanes may take an `if`, or leave a loop, while others do not.
    pub fn splits_wave(&self, kernel: &Kernel, region: Region) -> bool {
        self.is_divergent(condition_of(kernel, region))
    }

    /// Makes whatever follows from the `pending` values divergent.
    fn spread(&mut self, kernel: &Kernel, mut pending: Vec<Value>) {
        const END: u32 = u32::MAX;
        // For each value, a linked list of the users that are still uniform.
        let mut heads = vec![END; kernel.value_count()];
        let mut links: Vec<(Value, u32)> = Vec::new();
        let mut link = |user| {
            for_each_input(kernel, user, |input| {
                let next = std::mem::replace(&mut heads[input.index()], links.len() as u32);
                links.push((user, next));
            })
        };
        // Nothing before the first loop can depend on what one carries.
        let from_loop =
            kernel.order().iter().skip_while(|&&it| !matches!(kernel.op(it), Op::Loop(_)));
        for &value in from_loop.filter(|&&value| !self.is_divergent(value)) {
            link(value);
            kernel.results(value).filter(|&result| !self.is_divergent(result)).for_each(&mut link);
        }
        while let Some(value) = pending.pop() {
            let mut link = heads[value.index()];
            while let Some(&(user, next)) = links.get(link as usize) {
                pending.extend(self.update(kernel, user).then_some(user));
                link = next;
            }
        }
    }

    /// Looks at a value again, and says whether it has now become divergent.
    #[inline]
    fn update(&mut self, kernel: &Kernel, value: Value) -> bool {
        let changes = !self.is_divergent(value) && self.diverges(kernel, value);
        self.divergent[value.index()] |= changes;
        changes
    }

    #[inline]
    fn diverges(&self, kernel: &Kernel, value: Value) -> bool {
        match kernel.op(value) {
            // Waves read at different times, so they may see different values.
            Op::Load(_) | Op::Clock(_) if self.whole_block => true,
            Op::Id(Id::Thread(_) | Id::Wave) | Op::Ballot | Op::FirstLane | Op::Shuffle
                if self.whole_block =>
            {
                true
            }
            Op::Id(Id::Thread(axis)) => varies_in_wave(kernel, axis),
            Op::Id(Id::Lane) | Op::LanesBelow | Op::Atomic(..) | Op::CompareSwap(_) => true,
            Op::Permute(_) | Op::PickInRow(_) | Op::Push | Op::Pull | Op::Matrix(_) => true,
            Op::Load(access) if matches!(access.space, Space::Private | Space::Flat) => true,
            Op::SwapRows(_) | Op::LoadTransposed(..) | Op::Assembly { .. } => true,
            Op::Ballot | Op::FirstLane => false,
            Op::Binary(_) | Op::Compare(_) if !self.whole_block && ignores_lane(kernel, value) => {
                false
            }
            Op::Shuffle => kernel.args(value).iter().all(|&arg| self.is_divergent(arg)),
            _ => {
                let mut any = false;
                for_each_input(kernel, value, |input| any |= self.is_divergent(input));
                any
            }
        }
    }
}

/// Visits the values whose divergence can make `value` divergent.
#[inline]
fn for_each_input(kernel: &Kernel, value: Value, mut visit: impl FnMut(Value)) {
    match kernel.op(value) {
        Op::Result => {
            let (owner, i) = kernel.owner(value);
            kernel.merged_values(owner, i).into_iter().flatten().for_each(&mut visit);
            match kernel.op(owner) {
                // Lanes that took different arms, or left in different iterations, meet here.
                Op::EndIf(region) | Op::Continue(region) => visit(condition_of(kernel, region)),
                _ => visit(owner),
            }
        }
        Op::Loop(_) | Op::EndIf(_) | Op::Continue(_) => {}
        _ => kernel.args(value).iter().copied().for_each(visit),
    }
}

fn condition_of(kernel: &Kernel, region: Region) -> Value {
    let markers = kernel.markers(region);
    kernel.arg(if kernel.is_loop(region) { markers.middle } else { markers.open }, 0)
}

/// Whether `value` looks only at those bits of the thread id that all lanes of a wave share.
#[inline]
pub(crate) fn ignores_lane(kernel: &Kernel, value: Value) -> bool {
    matches!(kernel.op(kernel.arg(value, 0)), Op::Id(Id::Thread(Axis::X)))
        && reads_only_wave(kernel, value)
}

/// The same, for an operation on the thread id.
fn reads_only_wave(kernel: &Kernel, value: Value) -> bool {
    let lanes = u64::from(kernel.signature.wave_size.lanes());
    let starts_waves = |[x, y, z]: [u32; 3]| u64::from(x) % lanes == 0 || (y, z) == (1, 1);
    let Some(constant) = kernel.constant(kernel.arg(value, 1)) else { return false };
    kernel.signature.block_size.is_some_and(starts_waves)
        && match kernel.op(value) {
            Op::Binary(Binary::LShr) => (lanes.ilog2().into()..32).contains(&constant),
            Op::Binary(Binary::And | Binary::UDiv)
            | Op::Compare(Predicate::ULT | Predicate::UGE | Predicate::SLT | Predicate::SGE) => {
                constant % lanes == 0
            }
            Op::Compare(Predicate::ULE | Predicate::UGT | Predicate::SLE | Predicate::SGT) => {
                constant % lanes == lanes - 1
            }
            _ => false,
        }
}

/// Threads fill waves along x first, so a wave stays in one row if rows are whole waves.
fn varies_in_wave(kernel: &Kernel, axis: Axis) -> bool {
    let Some(size) = kernel.signature.block_size else { return true };
    let faster =
        size[..axis as usize].iter().fold(1u32, |product, &size| product.wrapping_mul(size));
    faster % kernel.signature.wave_size.lanes() != 0
}
