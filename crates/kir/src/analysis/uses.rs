//! Which instructions are needed, and how often each value is. Later passes skip the rest.
//!
//! One walk backwards meets every user before its arguments, except round a loop. What turns out to be
//! needed after the walk has passed it goes on a worklist.

use crate::ir::{Inst, Kernel, Op, Region, Value};

/// The uses of each value by instructions that are needed.
pub struct Uses {
    /// For each value, [`ONE_USE`] for each of its uses, and the flags below that.
    marks: Vec<u32>,
}

const LIVE: u32 = 1;
const PASSED: u32 = 2;
const ONE_USE: u32 = 4;

impl Uses {
    /// Starts from the effects, so that values that only feed each other round a loop are dead.
    pub fn of(kernel: &Kernel) -> Uses {
        let marks = vec![0; kernel.value_count()];
        let mut search =
            Search { kernel, marks, late: Vec::with_capacity(32), kept: Region::KERNEL };
        for &value in kernel.order().iter().rev() {
            let inst = &kernel.insts[value.index()];
            if !inst.op.is_pure() {
                search.instruction(value, inst);
            } else if search.pass(value) {
                search.keep_around(inst);
                kernel.args_of(inst).iter().for_each(|&arg| search.read(arg));
            }
        }
        while let Some(value) = search.late.pop() {
            search.keep_inputs(value);
        }
        Uses { marks: search.marks }
    }

    /// Whether the kernel needs this instruction, result or marker.
    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.marks[value.index()] & LIVE != 0
    }

    /// How many live arguments are `value`.
    #[inline]
    pub fn count(&self, value: Value) -> u32 {
        self.marks[value.index()] / ONE_USE
    }
}

struct Search<'a> {
    kernel: &'a Kernel,
    marks: Vec<u32>,
    /// The values that became live after the walk had passed them.
    late: Vec<Value>,
    /// A region whose markers are live.
    kept: Region,
}

impl Search<'_> {
    /// Notes that the walk is at `value`, and says whether that is live.
    #[inline]
    fn pass(&mut self, value: Value) -> bool {
        let mark = &mut self.marks[value.index()];
        *mark |= PASSED;
        *mark & LIVE != 0
    }

    #[inline]
    fn mark(&mut self, value: Value, uses: u32) {
        let mark = &mut self.marks[value.index()];
        let before = std::mem::replace(mark, (*mark + uses) | LIVE);
        if before == PASSED {
            self.late.push(value);
        }
    }

    #[inline]
    fn keep(&mut self, value: Value) {
        self.mark(value, 0);
    }

    #[inline]
    fn read(&mut self, value: Value) {
        self.mark(value, ONE_USE);
    }

    fn keep_region(&mut self, region: Region) {
        let markers = self.kernel.markers(region);
        [markers.open, markers.middle, markers.close].into_iter().for_each(|it| self.keep(it));
    }

    #[inline]
    fn keep_around(&mut self, inst: &Inst) {
        if inst.region != self.kept && inst.region != Region::KERNEL {
            self.kept = inst.region;
            self.keep_region(inst.region);
        }
    }

    /// Passes an instruction that is not pure, and its results.
    fn instruction(&mut self, value: Value, inst: &Inst) {
        let kernel = self.kernel;
        let first = value.result(0).index();
        let (results, mut all_marks) = (first..first + kernel.results(value).len(), 0);
        if let Op::EndIf(_) | Op::Loop(_) | Op::Continue(_) = inst.op {
            let sides = kernel.merged_lists(value);
            for i in 0..results.len() {
                if self.pass(value.result(i)) {
                    sides.iter().filter_map(|side| side.get(i)).for_each(|&input| self.read(input));
                }
            }
        }
        for mark in &mut self.marks[results] {
            *mark |= PASSED;
            all_marks |= *mark;
        }
        let has_live_result = all_marks & LIVE != 0;
        let may_not_end = matches!(inst.op, Op::Continue(region) if !kernel.markers(region).finite);
        if has_live_result || may_not_end || inst.op.has_effect() {
            self.keep(value);
        }
        if self.pass(value) {
            self.keep_inputs(value);
        }
    }

    fn keep_inputs(&mut self, value: Value) {
        let kernel = self.kernel;
        let inst = &kernel.insts[value.index()];
        self.keep_around(inst);
        match inst.op {
            Op::If(_) | Op::ExitIf(_) => self.read(kernel.arg(value, 0)),
            // What a marker passes on is needed only if the result that it becomes is.
            Op::Else(_) => {}
            Op::Loop(region) | Op::EndIf(region) | Op::Continue(region) => self.keep_region(region),
            Op::Result => {
                let (owner, i) = kernel.owner(value);
                self.keep(owner);
                kernel.merged_values(owner, i).into_iter().flatten().for_each(|it| self.read(it));
            }
            _ => kernel.args_of(inst).iter().for_each(|&arg| self.read(arg)),
        }
    }
}
