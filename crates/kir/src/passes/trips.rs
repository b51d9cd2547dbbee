//! How often a loop goes round, found by running the part of it that decides that.
//!
//! This needs no pattern, so a counter that is halved is as good as one that is stepped.

use smallvec::SmallVec;

use crate::eval::evaluate;
use crate::ir::{Kernel, Op, Region, Value};

/// The most values that an exit may depend on.
const MAX_VALUES: usize = 24;

/// The values that the exit of a loop depends on, each after its arguments.
pub(super) struct ExitSlice<'a> {
    kernel: &'a Kernel,
    region: Region,
    values: SmallVec<[Value; MAX_VALUES]>,
}

impl<'a> ExitSlice<'a> {
    /// The slice, if all of it that is inside the loop is integer arithmetic.
    pub fn of(kernel: &'a Kernel, region: Region) -> Option<ExitSlice<'a>> {
        let markers = kernel.markers(region);
        let mut slice = ExitSlice { kernel, region, values: SmallVec::new() };
        slice.values.push(kernel.arg(markers.middle, 0));
        let mut next = 0;
        while let Some(&value) = slice.values.get(next) {
            next += 1;
            let is_arithmetic = kernel.op(value).is_pure() && kernel.ty(value).is_integer();
            let inputs = match slice.carried_place(value) {
                Some(i) => &[kernel.arg(markers.open, i), kernel.arg(markers.close, i)],
                None if kernel.is_outside(value, region) => continue,
                None if is_arithmetic => kernel.args(value),
                None => return None,
            };
            for input in inputs {
                if !slice.values.contains(input) {
                    slice.values.push(*input);
                }
            }
            if slice.values.len() > MAX_VALUES {
                return None;
            }
        }
        slice.values.sort_unstable();
        Some(slice)
    }

    /// The values of the slice that the loop carries.
    pub fn counters(&self) -> impl Iterator<Item = Value> {
        self.values.iter().copied().filter(|&value| self.carried_place(value).is_some())
    }

    /// The values that come from before the loop.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        self.values.iter().copied().filter(|&value| self.kernel.is_outside(value, self.region))
    }

    /// How often the loop passes its exit, if that is at most `limit` and its inputs have these `bits`.
    pub fn trips(&self, limit: u32, mut bits: impl FnMut(Value) -> Option<u64>) -> Option<u32> {
        let (kernel, markers) = (self.kernel, self.kernel.markers(self.region));
        let slot = |value| self.values.partition_point(|&other| other < value);
        let mut state = [0; MAX_VALUES];
        for input in self.inputs() {
            state[slot(input)] = bits(input)?;
        }
        let mut steps = SmallVec::<[(usize, [usize; 3]); 8]>::new();
        let mut moves = SmallVec::<[(usize, usize); 4]>::new();
        for (own, &value) in self.values.iter().enumerate() {
            if let Some(i) = self.carried_place(value) {
                state[own] = state[slot(kernel.arg(markers.open, i))];
                moves.push((own, slot(kernel.arg(markers.close, i))));
            } else if !kernel.is_outside(value, self.region) {
                let args = kernel.args(value);
                steps.push((own, [0, 1, 2].map(|i| args.get(i).map_or(0, |&arg| slot(arg)))));
            }
        }
        let exit = slot(kernel.arg(markers.middle, 0));
        for trips in 0..=limit {
            for &(own, args) in &steps {
                let (value, bits) = (self.values[own], args.map(|arg| state[arg]));
                let (first, count) = (kernel.arg(value, 0), kernel.args(value).len());
                let (op, ty) = (kernel.op(value), kernel.ty(value));
                state[own] = evaluate(op, ty, kernel.ty(first), bits.get(..count)?)?;
            }
            if state[exit] != 0 {
                return Some(trips);
            }
            let before = state;
            moves.iter().for_each(|&(to, from)| state[to] = before[from]);
        }
        None
    }

    fn carried_place(&self, value: Value) -> Option<usize> {
        let (owner, i) =
            matches!(self.kernel.op(value), Op::Result).then(|| self.kernel.owner(value))?;
        (self.kernel.op(owner) == Op::Loop(self.region)).then_some(i)
    }
}
