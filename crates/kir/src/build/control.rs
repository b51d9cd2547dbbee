//! `if` and `loop`. A value that is defined inside either leaves it only as one of its results.

use smallvec::SmallVec;

use super::{Arm, Builder, HEAD, OpenLoop, Values};
use crate::ir::{Binary, Conversion, Op, Region, RegionMarkers, Type, Unary, Value};
use crate::range::Range;

/// The most work that both arms of an `if` may hold if it is to become selects.
const SPECULATION_BUDGET: u32 = 10;

impl Builder {
    /// Starts the arm that runs where `condition` holds. For a constant condition, build only the
    /// arm that runs, and no `if`.
    pub fn begin_if(&mut self, condition: Value) {
        let region = Region(self.region_count() as u32);
        let open = self.append(Op::If(region), Type::Void, &[condition]);
        self.open(region, open);
    }

    /// Ends the first arm, which yields these values, and starts the second.
    pub fn begin_else(&mut self, yields: &[Value]) {
        let region = self.close_arm();
        self.kernel.regions[region.index()].middle =
            self.append(Op::Else(region), Type::Void, yields);
        self.arms.push(Arm { region, in_else: true });
    }

    /// Replaces what the first arm of the innermost `if` yields, while the second is open. It is for
    /// callers that only learn from the second arm which results there are.
    pub fn set_first_yields(&mut self, yields: &[Value]) {
        let middle = self.markers(self.innermost()).middle;
        let inst = &mut self.kernel.insts[middle.index()];
        (inst.first_arg, inst.arg_count) = (self.kernel.args.len() as u32, yields.len() as u32);
        self.kernel.args.extend_from_slice(yields);
    }

    /// Ends the second arm, and gives the values of the arm that ran. If nothing is yielded,
    /// `begin_else` may be left out.
    pub fn end_if(&mut self, yields: &[Value]) -> Values {
        if self.arms.last().is_some_and(|arm| !arm.in_else) {
            self.begin_else(&[]);
        }
        let region = self.close_arm();
        let RegionMarkers { open, middle, .. } = self.markers(region);
        if self.optimises() && self.can_speculate(open, middle) {
            return self.speculate(open, middle, yields);
        }
        let close = self.append(Op::EndIf(region), Type::Void, yields);
        self.kernel.regions[region.index()].close = close;
        let merge = |(i, &second): (usize, &Value)| {
            let first = self.arg(middle, i);
            let range = self.range(first).union(self.range(second));
            let result = self.result(close, self.ty(second), range);
            if first == second { first } else { result }
        };
        let mut results: Values = yields.iter().enumerate().map(merge).collect();
        if self.optimises() {
            // An arm knows its own condition, which often leaves a flag with no need of the `if`.
            let condition = self.arg(open, 0);
            for (i, result) in results.iter_mut().enumerate() {
                if self.ty(*result) == Type::I1 {
                    let first = self.given(condition, true, self.arg(middle, i));
                    let second = self.given(condition, false, yields[i]);
                    if self.in_scope(first) && self.in_scope(second) {
                        *result = self.select(condition, first, second);
                    }
                }
            }
        }
        results
    }

    /// `flag`, or the constant that it is where `condition` has this outcome.
    fn given(&mut self, condition: Value, outcome: bool, flag: Value) -> Value {
        let is_opposite = match (self.op(condition), self.op(flag)) {
            (Op::Compare(a), Op::Compare(b)) => {
                a.inverted() == b && self.args(condition) == self.args(flag)
            }
            _ => [(flag, condition), (condition, flag)]
                .into_iter()
                .any(|(a, b)| self.as_binary_with_constant(a, Binary::Xor) == Some((b, 1))),
        };
        if flag == condition || is_opposite { self.boolean(outcome != is_opposite) } else { flag }
    }

    /// Starts a loop, and gives the values that each iteration starts with.
    pub fn begin_loop(&mut self, first: &[Value]) -> Values {
        let region = Region(self.region_count() as u32);
        self.loops.push(OpenLoop {
            region,
            depth: self.arms.len(),
            preheader: self.last,
            bounds: None,
        });
        let open = self.append(Op::Loop(region), Type::Void, first);
        self.open(region, open);
        self.kernel.regions[region.index()].finite = false;
        let types: SmallVec<[Type; 32]> = first.iter().map(|&value| self.ty(value)).collect();
        self.unknown_results(open, types.iter().copied());
        (0..first.len()).map(|i| open.result(i)).collect()
    }

    /// Leaves the loop with these values where `condition` holds. Each loop has exactly one such
    /// exit, outside every `if` of its body.
    pub fn exit_if(&mut self, condition: Value, finals: &[Value]) {
        let region = self.innermost();
        let args: Values = [condition].iter().chain(finals).copied().collect();
        self.kernel.regions[region.index()].middle =
            self.append(Op::ExitIf(region), Type::Void, &args);
    }

    /// Ends the body with the values for the next iteration, and gives those that it left with.
    pub fn end_loop(&mut self, next: &[Value]) -> Values {
        let region = self.close_arm();
        self.loops.pop();
        let close = self.append(Op::Continue(region), Type::Void, next);
        self.kernel.regions[region.index()].close = close;
        let exit = self.markers(region).middle;
        let count = self.args(exit).len();
        let leave = |i| {
            let value = self.arg(exit, i);
            let result = self.result(close, self.ty(value), self.range(value));
            if self.in_scope(value) { value } else { result }
        };
        (1..count).map(leave).collect()
    }

    /// Promises that the innermost loop ends, so that it may go if nothing needs it.
    pub fn assume_finite(&mut self) {
        let region = self.innermost();
        self.kernel.regions[region.index()].finite = true;
    }

    /// Asks that the innermost loop, if there is one, is not unrolled.
    pub fn keep_rolled(&mut self) {
        if let Some(open) = self.loops.last() {
            self.kernel.regions[open.region.index()].rolled = true;
        }
    }

    /// Promises that a value from [`Self::begin_loop`] is always in `range`.
    pub fn assume_range(&mut self, carried: Value, range: Range) {
        if self.optimises() {
            self.kernel.details[carried.index()].range = range;
        }
    }

    /// How many `if`s and loops are open.
    pub fn depth(&self) -> usize {
        self.arms.len() - 1
    }

    /// The conditions of the `if`s among the `depth` innermost regions, each with its outcome here.
    pub fn conditions_around(&self, depth: usize) -> impl Iterator<Item = (Value, bool)> {
        let arms = self.arms[1..].iter().rev().take(depth).filter(|arm| !self.is_loop(arm.region));
        arms.map(|arm| (self.arg(self.markers(arm.region).open, 0), !arm.in_else))
    }

    /// Whether any of them is a loop.
    pub fn is_in_loop(&self) -> bool {
        !self.loops.is_empty()
    }

    fn innermost(&self) -> Region {
        self.arms[self.arms.len() - 1].region
    }

    fn open(&mut self, region: Region, open: Value) {
        self.kernel.regions.push(RegionMarkers { open, finite: true, ..RegionMarkers::default() });
        self.depths.push(self.arms.len());
        self.arms.push(Arm { region, in_else: false });
    }

    fn close_arm(&mut self) -> Region {
        let region = self.innermost();
        self.arms.pop();
        region
    }

    fn can_speculate(&self, open: Value, middle: Value) -> bool {
        let mut work = 0;
        let mut value = self.next(open);
        while value != HEAD && work <= SPECULATION_BUDGET {
            work += if value == middle { 0 } else { self.speculation_cost(value) };
            value = self.next(value);
        }
        work <= SPECULATION_BUDGET
    }

    fn speculation_cost(&self, value: Value) -> u32 {
        use Binary::*;
        const NEVER: u32 = SPECULATION_BUDGET + 1;
        let wide = self.ty(value) == Type::I64;
        match self.op(value) {
            op if !op.is_pure() => NEVER,
            Op::Binary(UDiv | SDiv | URem | SRem | FDiv) | Op::Unary(Unary::Sqrt) => NEVER,
            Op::Binary(UMulHigh | SMulHigh | Mul) if wide => NEVER,
            Op::Convert(Conversion::Bitcast) | Op::Pair | Op::Low | Op::High => 0,
            Op::Convert(_) if wide || self.ty(self.arg(value, 0)) == Type::I64 => NEVER,
            _ => 1,
        }
    }

    /// Runs both arms, and selects.
    fn speculate(&mut self, open: Value, middle: Value, yields: &[Value]) -> Values {
        let Arm { region, in_else } = self.arms[self.arms.len() - 1];
        let mut value = open;
        while value != HEAD {
            let inst = &mut self.kernel.insts[value.index()];
            (inst.region, inst.in_else) = (region, in_else);
            value = self.next(value);
        }
        self.retract(open);
        self.retract(middle);
        let condition = self.arg(open, 0);
        let select =
            |(i, &second): (usize, &Value)| self.select(condition, self.arg(middle, i), second);
        yields.iter().enumerate().map(select).collect()
    }
}
