//! Which instructions are needed, and how often each value is. Later passes skip the rest.

use crate::ir::{Kernel, Op, Region, Value};

/// The uses of each value by instructions that are needed.
pub struct Uses {
    counts: Vec<u32>,
    live: Vec<bool>,
    pending: Vec<Value>,
}

impl Uses {
    /// Starts from the effects, so that values that only feed each other round a loop are dead.
    pub fn of(kernel: &Kernel) -> Uses {
        let count = kernel.value_count();
        let mut uses = Uses {
            counts: vec![0; count],
            live: vec![false; count],
            pending: Vec::with_capacity(64),
        };
        for &value in kernel.order() {
            match kernel.op(value) {
                Op::Loop(region) if !kernel.markers(region).finite => {
                    uses.keep_region(kernel, region)
                }
                op if op.has_effect() => uses.keep(value),
                _ => continue,
            }
            while let Some(value) = uses.pending.pop() {
                uses.keep_inputs(kernel, value);
            }
        }
        uses
    }

    /// Whether the kernel needs this instruction, result or marker.
    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.live[value.index()]
    }

    /// How many live arguments are `value`.
    #[inline]
    pub fn count(&self, value: Value) -> u32 {
        self.counts[value.index()]
    }

    #[inline]
    fn keep(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live[value.index()], true) {
            self.pending.push(value);
        }
    }

    #[inline]
    fn read(&mut self, value: Value) {
        self.counts[value.index()] += 1;
        self.keep(value);
    }

    fn keep_region(&mut self, kernel: &Kernel, region: Region) {
        let markers = kernel.markers(region);
        [markers.open, markers.middle, markers.close]
            .into_iter()
            .for_each(|marker| self.keep(marker));
    }

    fn keep_inputs(&mut self, kernel: &Kernel, value: Value) {
        let around = kernel.region_of(value);
        if around != Region::KERNEL && !self.is_live(kernel.markers(around).open) {
            self.keep_region(kernel, around);
        }
        match kernel.op(value) {
            Op::If(_) | Op::ExitIf(_) => self.read(kernel.arg(value, 0)),
            // What a marker passes on is needed only if the result that it becomes is.
            Op::Else(_) | Op::Loop(_) => {}
            Op::EndIf(region) | Op::Continue(region) => self.keep_region(kernel, region),
            Op::Result => {
                let (owner, i) = kernel.owner(value);
                self.keep(owner);
                kernel
                    .merged_values(owner, i)
                    .into_iter()
                    .flatten()
                    .for_each(|input| self.read(input));
            }
            _ => kernel.args(value).iter().for_each(|&arg| self.read(arg)),
        }
    }
}
