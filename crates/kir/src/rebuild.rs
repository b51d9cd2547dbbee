//! Makes a new kernel from an old one, an instruction at a time. Every pass and every lowering is
//! this walk, with its own answer for some instructions and [`Rebuilder::copy`] for the rest.
//!
//! What is dead is never visited, and neither is an arm whose condition has become a constant. The
//! new kernel comes from a [`Builder`], so whatever a change makes simpler is simplified at once.

use std::ops::{Deref, DerefMut};

use crate::analysis::Uses;
use crate::build::{Builder, Optimisation, Values};
use crate::ir::{Kernel, Op, Region, Signature, Value};

/// A walk through an old kernel. It dereferences to the [`Builder`] of the new one.
pub struct Rebuilder<'a> {
    /// The kernel that is walked.
    pub old: &'a Kernel,
    /// What is live in it.
    pub uses: Uses,
    builder: Builder,
    /// What each old value that has been visited has become.
    new: Vec<Rebuilt>,
    /// Room for the arguments of one instruction.
    args: Vec<Value>,
    next: Place,
    /// For each open `if` of the old kernel, the constant that its condition has become, if any.
    outcomes: Vec<Option<bool>>,
}

#[derive(Clone, Copy, Default)]
struct Rebuilt {
    value: Value,
    /// Whether it is made the same way, from what is known to be the same. No rule that passed over
    /// it once then needs to see it again.
    is_unchanged: bool,
}

/// A point of the walk.
#[derive(Clone, Copy)]
pub(crate) struct Place(usize);

impl Place {
    /// The point before the instruction at this place in the old kernel's order.
    pub(crate) fn at(index: usize) -> Place {
        Place(index)
    }
}

impl Deref for Rebuilder<'_> {
    type Target = Builder;

    #[inline]
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Rebuilder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl<'a> Rebuilder<'a> {
    /// Starts before the first instruction of `old`, whose `uses` these are.
    pub fn new(
        old: &'a Kernel,
        uses: Uses,
        signature: Signature,
        optimisation: Optimisation,
    ) -> Rebuilder<'a> {
        Rebuilder {
            old,
            uses,
            builder: Builder::with_capacity(
                signature,
                optimisation,
                old.value_count() * 5 / 4 + 32,
            ),
            new: vec![Rebuilt::default(); old.value_count()],
            args: Vec::new(),
            next: Place(0),
            outcomes: Vec::new(),
        }
    }

    /// The new kernel.
    pub fn finish(self) -> Kernel {
        self.builder.finish()
    }

    /// The next old instruction that is live and may run. What is built from now on has its span.
    #[inline]
    pub fn next_instruction(&mut self) -> Option<Value> {
        loop {
            let &value = self.old.order().get(self.next.0)?;
            self.next.0 += 1;
            if self.uses.is_live(value) {
                self.builder.set_span(self.old.span(value));
                return Some(value);
            }
        }
    }

    /// Where the walk is.
    pub(crate) fn place(&self) -> Place {
        self.next
    }

    /// Goes on from another point of the same arm.
    pub(crate) fn go_to(&mut self, place: Place) {
        self.next = place;
    }

    /// Makes `marker`, which is still to come, the next instruction.
    pub(crate) fn skip_to(&mut self, marker: Value) {
        while self.old.order()[self.next.0] != marker {
            self.next.0 += 1;
        }
    }

    /// The new value for an old one.
    #[inline]
    pub fn rebuilt(&mut self, old: Value) -> Value {
        self.look_up(old).value
    }

    #[inline(always)]
    fn look_up(&mut self, old: Value) -> Rebuilt {
        match self.new[old.index()] {
            Rebuilt { value: Value(0), .. } => self.first_look_up(old),
            known => known,
        }
    }

    /// The walk does not visit constants.
    #[inline(never)]
    fn first_look_up(&mut self, old: Value) -> Rebuilt {
        if let Some(bits) = self.old.constant(old) {
            let value = self.builder.bits(self.old.ty(old), bits);
            self.new[old.index()] =
                Rebuilt { value, is_unchanged: self.old.late_constant != Some(old) };
        }
        self.new[old.index()]
    }

    /// The new value for argument `i` of an old instruction.
    #[inline]
    pub fn rebuilt_arg(&mut self, old: Value, i: usize) -> Value {
        self.rebuilt(self.old.arg(old, i))
    }

    /// The new values for all arguments of an old instruction that is not a marker.
    #[inline]
    pub fn rebuilt_args(&mut self, old: Value) -> Values {
        let mut args = Values::from_slice(self.old.args(old));
        args.iter_mut().for_each(|arg| *arg = self.rebuilt(*arg));
        args
    }

    /// The new values that the old `marker` passes on, for the results that are live.
    pub fn passed(&mut self, marker: Value) -> Values {
        let (old, args) = (self.old, self.old.args(marker));
        let (values, owner) = match old.op(marker) {
            Op::Else(region) => (args, old.markers(region).close),
            Op::ExitIf(region) => (&args[1..], old.markers(region).close),
            Op::Continue(region) => (args, old.markers(region).open),
            _ => (args, marker),
        };
        let mut passed = Values::with_capacity(values.len());
        for (i, &value) in values.iter().enumerate() {
            if self.uses.is_live(owner.result(i)) {
                passed.push(self.rebuilt(value));
            }
        }
        passed
    }

    /// Makes `new` stand for `old` from now on.
    #[inline]
    pub fn bind(&mut self, old: Value, new: Value) {
        self.new[old.index()] = Rebuilt { value: new, is_unchanged: false };
    }

    /// Binds the live results of `owner` to the first of `values`, and gives the rest.
    pub fn bind_results<'v>(&mut self, owner: Value, values: &'v [Value]) -> &'v [Value] {
        let mut rest = values.iter();
        for result in self.old.results(owner) {
            if self.uses.is_live(result)
                && let Some(&value) = rest.next()
            {
                self.bind_opaque(result, value);
            }
        }
        rest.as_slice()
    }

    /// Binds a result, of which rules know only the range.
    #[inline]
    fn bind_opaque(&mut self, old: Value, new: Value) {
        let is_unchanged = matches!(self.builder.op(new), Op::Result)
            && self.builder.range(new) == self.old.range(old);
        self.new[old.index()] = Rebuilt { value: new, is_unchanged };
    }

    /// Copies a pure operation without simplifying it again, if its arguments are unchanged.
    #[inline]
    pub fn keep(&mut self, value: Value) -> bool {
        let (old, mut args) = (self.old, [Value::default(); 4]);
        let inst = &old.insts[value.index()];
        let old_args = old.args_of(inst);
        if !inst.op.is_pure() || old_args.len() > args.len() {
            return false;
        }
        for (new, &arg) in args.iter_mut().zip(old_args) {
            let Rebuilt { value, is_unchanged: true } = self.look_up(arg) else { return false };
            *new = value;
        }
        let (args, fresh) = (&args[..old_args.len()], self.builder.value_count());
        let new = self.builder.pure(inst.op, inst.ty, args, old.range(value));
        // Two values that have become one may fold further.
        self.new[value.index()] = Rebuilt { value: new, is_unchanged: new.index() >= fresh };
        true
    }

    /// Rebuilds any instruction as what it was.
    #[inline]
    pub fn copy(&mut self, value: Value) {
        if !self.keep(value) {
            self.rebuild(value);
        }
    }

    fn rebuild(&mut self, value: Value) {
        let old = self.old;
        match old.op(value) {
            Op::If(region) => self.open_if(region),
            Op::Else(region) => self.open_else(region),
            Op::EndIf(region) => drop(self.close_if(region, [&[], &[]])),
            Op::Loop(region) => drop(self.open_loop(region, &[])),
            Op::ExitIf(region) => self.exit_loop(region, &[]),
            Op::Continue(region) => drop(self.close_loop(region, &[])),
            op => {
                let mut args = std::mem::take(&mut self.args);
                args.clear();
                args.extend(old.args(value).iter().map(|&arg| self.rebuilt(arg)));
                self.copy_as(value, op, &args);
                self.args = args;
            }
        }
    }

    /// Rebuilds an instruction that is not a marker with this operation and these new arguments.
    pub fn copy_as(&mut self, value: Value, op: Op, args: &[Value]) {
        let (old, b) = (self.old, &mut self.builder);
        let new = match op {
            _ if op.is_pure() => b.apply(op, old.ty(value), args),
            Op::Shuffle => b.shuffle(args[0], args[1]),
            Op::FirstLane => b.first_lane(args[0]),
            Op::Trap => return b.trap_if(args[0]),
            _ => {
                let first = value.result(0).index();
                let results = first..first + old.results(value).len();
                let types = old.insts[results.clone()].iter().map(|result| result.ty);
                let owner = b.verbatim(op, old.ty(value), args, types);
                let pairs = self.new[results.clone()].iter_mut().zip(&old.details[results]);
                for (i, (new, old)) in pairs.enumerate() {
                    *new = Rebuilt { value: owner.result(i), is_unchanged: old.range.is_full() };
                }
                owner
            }
        };
        self.bind(value, new);
    }

    /// Whether the innermost open `if` of the old kernel is still one in the new.
    pub fn keeps_if(&self) -> bool {
        self.outcomes.last() == Some(&None)
    }

    fn open_if(&mut self, region: Region) {
        let markers = self.old.markers(region);
        let condition = self.rebuilt_arg(markers.open, 0);
        let outcome = self.builder.constant(condition).map(|bits| bits != 0);
        self.outcomes.push(outcome);
        match outcome {
            None => self.builder.begin_if(condition),
            Some(false) => self.skip_to(markers.middle),
            Some(true) => {}
        }
    }

    fn open_else(&mut self, region: Region) {
        let markers = self.old.markers(region);
        match self.outcomes.last() {
            Some(None) => {
                let yields = self.passed(markers.middle);
                self.builder.begin_else(&yields);
            }
            Some(Some(true)) => self.skip_to(markers.close),
            _ => {}
        }
    }

    /// Copies an `EndIf`. If the `if` is kept, each arm also yields `more`, whose results this gives.
    pub fn close_if(&mut self, region: Region, more: [&[Value]; 2]) -> Values {
        let markers = self.old.markers(region);
        let results = match self.outcomes.pop().flatten() {
            Some(true) => self.passed(markers.middle),
            Some(false) => self.passed(markers.close),
            None => {
                if !more[0].is_empty() {
                    let first = self.passed_with(markers.middle, more[0]);
                    self.builder.set_first_yields(&first);
                }
                let second = self.passed_with(markers.close, more[1]);
                self.builder.end_if(&second)
            }
        };
        self.bind_results(markers.close, &results).into()
    }

    /// Copies a `Loop` that also carries values that start as `more`, and gives those.
    pub fn open_loop(&mut self, region: Region, more: &[Value]) -> Values {
        let first = self.passed_with(self.old.markers(region).open, more);
        let carried = self.open_loop_with(region, &first);
        carried[carried.len() - more.len()..].into()
    }

    /// Copies a `Loop` with these first values, and gives all that it carries.
    pub(crate) fn open_loop_with(&mut self, region: Region, first: &[Value]) -> Values {
        let (old, markers) = (self.old, self.old.markers(region));
        let carried = self.builder.begin_loop(first);
        if markers.finite {
            self.builder.assume_finite();
        }
        if markers.rolled {
            self.builder.keep_rolled();
        }
        let mut pairs = carried.iter().zip(first);
        for (i, result) in old.results(markers.open).enumerate() {
            if !self.uses.is_live(result) {
                continue;
            }
            let Some((&carried, &first)) = pairs.next() else { break };
            let [start, next] = [markers.open, markers.close].map(|marker| old.arg(marker, i));
            if self.builder.ty(carried) == old.ty(result) && old.ty(result).is_integer() {
                let merged = old.range(start).union(old.range(next));
                self.builder.assume_range(carried, old.range(result).tighter(merged));
            }
            match next == result || next == start {
                true => self.bind(result, first),
                false => self.bind_opaque(result, carried),
            }
        }
        carried
    }

    /// Copies an `ExitIf` that also leaves with `more`.
    pub fn exit_loop(&mut self, region: Region, more: &[Value]) {
        let exit = self.old.markers(region).middle;
        let finals = self.passed_with(exit, more);
        let condition = self.rebuilt_arg(exit, 0);
        self.builder.exit_if(condition, &finals);
    }

    /// Copies a `Continue` that also goes on with `more`, and gives what else the loop left with.
    pub fn close_loop(&mut self, region: Region, more: &[Value]) -> Values {
        let close = self.old.markers(region).close;
        let next = self.passed_with(close, more);
        let finals = self.builder.end_loop(&next);
        self.bind_results(close, &finals).into()
    }

    fn passed_with(&mut self, marker: Value, more: &[Value]) -> Values {
        let mut values = self.passed(marker);
        values.extend_from_slice(more);
        values
    }
}
