//! Turns the functions that are not inlined into a loop over their segments.
//!
//! A kernel has all the code that it can reach, so a call needs no convention and no jump: a thread
//! pushes a frame, and notes which segment it runs next. Threads at different depths then share
//! instructions, and no later pass or back end knows of calls.
//!
//! That would change what a ballot or a barrier sees. Where a function has one, each trip runs only
//! the threads that are deepest and have come least far, which are those that real calls would run.

mod segments;
mod stack;

use wavelift_base::{Diagnostic, Result};

use self::segments::{CALLER, RETURN, Segment, Segments, is_address_of_locals, passed_offsets};
pub use self::stack::Stack;
pub(crate) use self::stack::Word;
use crate::analysis::Uses;
use crate::build::{Optimisation, Values};
use crate::ir::{Binary, Kernel, Op, Predicate, Step, Type, Value};
use crate::rebuild::{Place, Rebuilder};

/// What stands for the code after the outermost call, in place of a segment.
const DONE: u32 = u32::MAX;

/// A function that a builder has been given.
pub(crate) struct Definition {
    pub enter: Value,
    pub local_bytes: u64,
}

struct Lowering<'a> {
    b: Rebuilder<'a>,
    stack: Stack,
    segments: &'a Segments,
}

pub(crate) fn lower(
    old: &Kernel,
    stack: Stack,
    functions: &[Definition],
    optimisation: Optimisation,
) -> Result<Kernel> {
    let uses = Uses::of(old);
    let segments = &Segments::of(old, &uses, functions);
    let b = Rebuilder::new(old, uses, old.signature.clone(), optimisation);
    let mut this = Lowering { b, stack, segments };
    while let Some(value) = this.b.next_instruction() {
        match old.op(value) {
            Op::Function(Step::Define) => {}
            Op::If(region) if old.op(old.arg(value, 0)) == Op::Function(Step::Define) => {
                this.b.skip_to(old.markers(region).close);
                this.b.next_instruction();
            }
            Op::Function(_) => this.outermost_call(value),
            _ => this.b.copy(value),
        }
        if this.b.value_count() > Kernel::MAX_SIZE {
            let cause = format!("this call takes its kernel past {} operations", Kernel::MAX_SIZE);
            let remedy = "call the recursive functions from fewer places";
            return Err(Diagnostic::new(old.span(value), cause, remedy));
        }
    }
    Ok(this.b.finish())
}

impl Lowering<'_> {
    fn outermost_call(&mut self, call: Value) {
        let (after, span, zero) = (self.b.place(), self.b.old.span(call), self.b.u32(0));
        self.set(Word::Frame, zero);
        self.set(Word::Depth, zero);
        self.call(call, zero, DONE);
        self.b.begin_loop(&[]);
        let chosen = self.segments.is_convergent.then(|| self.choose());
        for (segment, number) in self.segments.all.iter().zip(0..) {
            let next = chosen.unwrap_or_else(|| self.get(Word::Next));
            let is_here = self.b.compare_int(Predicate::EQ, next, number);
            self.b.begin_if(is_here);
            self.segment(segment);
            self.b.end_if(&[]);
        }
        self.b.set_span(span);
        let next = self.get(Word::Next);
        let is_done = self.b.compare_int(Predicate::EQ, next, DONE.into());
        self.b.exit_if(is_done, &[]);
        self.b.end_loop(&[]);
        self.fetch_results(call);
        self.b.go_to(after);
    }

    /// The segment that this thread runs in this trip, if it runs one.
    fn choose(&mut self) -> Value {
        let (active, none) = (self.b.active_lanes(false), self.b.u32(DONE));
        let (depth, next, zero) = (self.get(Word::Depth), self.get(Word::Next), self.b.u32(0));
        let deepest = self.b.scan_wave(Binary::UMax, depth, zero, active).total;
        let is_deepest = self.b.compare(Predicate::EQ, depth, deepest);
        let own = self.b.select(is_deepest, next, none);
        let earliest = self.b.scan_wave(Binary::UMin, own, none, active).total;
        let is_earliest = self.b.compare(Predicate::EQ, own, earliest);
        self.b.select(is_earliest, own, none)
    }

    fn segment(&mut self, segment: &Segment) {
        let (old, frame, [before, end]) = (self.b.old, self.get(Word::Frame), segment.ends);
        for &input in &segment.inputs {
            if old.ty(input) == Type::Buffer {
                self.b.copy(input);
                continue;
            }
            let new = match is_address_of_locals(old, input) {
                true => {
                    let locals = self.segments.frames[segment.function].locals;
                    self.b.binary_int(Binary::Add, frame, locals.into())
                }
                false => self.read(frame, self.segments.slots[&input], old.ty(input)),
            };
            self.b.bind(input, new);
        }
        let mut made = Values::new();
        if let Op::Function(Step::Call(_)) = old.op(before) {
            self.fetch_results(before);
            made.extend(old.results(before));
        }
        self.b.go_to(Place::at(segment.places.start));
        while let Some(value) = self.b.next_instruction().filter(|&value| value != end) {
            self.b.copy(value);
            made.extend(old.results(value).chain([value]));
        }
        for value in made {
            self.keep(frame, value, value);
        }
        self.leave(end, frame);
    }

    /// Does what the call or the marker at the end of a segment says.
    fn leave(&mut self, end: Value, frame: Value) {
        let (old, args) = (self.b.old, self.b.old.args(end));
        let after = |marker| self.segments.after[&marker] as u32;
        // What is passed on, whose results it becomes, and where threads go if a condition holds and if not.
        let (passed, owner, [taken, other]) = match old.op(end) {
            Op::Function(Step::Return) => return self.go_back(end, frame),
            Op::Function(_) => return self.call(end, frame, after(end)),
            Op::If(it) => (&args[1..], end, [end, old.markers(it).middle]),
            Op::ExitIf(it) => (&args[1..], old.markers(it).close, [old.markers(it).close, end]),
            Op::Else(it) => (args, old.markers(it).close, [old.markers(it).close; 2]),
            Op::Continue(it) => (args, old.markers(it).open, [old.markers(it).open; 2]),
            _ => (args, end, [end; 2]),
        };
        let [taken, other] = [taken, other].map(after).map(|number| self.b.u32(number));
        for (&value, result) in passed.iter().zip(old.results(owner)) {
            self.keep(frame, result, value);
        }
        let next = match taken == other {
            true => taken,
            false => {
                let condition = self.b.rebuilt(args[0]);
                self.b.select(condition, taken, other)
            }
        };
        self.set(Word::Next, next);
    }

    /// Pushes a frame, whose function returns to the segment `back`.
    fn call(&mut self, call: Value, caller: Value, back: u32) {
        let old = self.b.old;
        let Op::Function(Step::Call(function)) = old.op(call) else { unreachable!("it is a call") };
        let callee = &self.segments.frames[function as usize];
        let frame = self.get(Word::Top);
        let bytes = callee.bytes.min(2 * u64::from(Stack::MAX_BYTES));
        let top = self.b.binary_int(Binary::Add, frame, bytes as i64);
        self.stack.check(&mut self.b, top);
        let [back, entry] = [back, callee.entry as u32].map(|number| self.b.u32(number));
        self.write(frame, RETURN, back);
        self.write(frame, CALLER, caller);
        let passed = old.results(call).chain(old.args(call).iter().copied());
        let offsets = passed_offsets(passed.map(|value| old.ty(value)));
        for (&argument, &offset) in old.args(call).iter().zip(&offsets[old.results(call).len()..]) {
            let argument = self.b.rebuilt(argument);
            self.write(frame, offset, argument);
        }
        self.go_to([top, frame, entry], 1);
    }

    fn go_back(&mut self, end: Value, frame: Value) {
        let results = self.b.rebuilt_args(end);
        let offsets = passed_offsets(results.iter().map(|&value| self.b.ty(value)));
        results.into_iter().zip(offsets).for_each(|(value, at)| self.write(frame, at, value));
        let [back, caller] = [RETURN, CALLER].map(|offset| self.read(frame, offset, Type::I32));
        self.go_to([frame, caller, back], -1);
    }

    fn go_to(&mut self, [top, frame, next]: [Value; 3], deeper: i64) {
        let depth = self.get(Word::Depth);
        let depth = self.b.binary_int(Binary::Add, depth, deeper);
        for (word, value) in
            [(Word::Top, top), (Word::Frame, frame), (Word::Next, next), (Word::Depth, depth)]
        {
            self.set(word, value);
        }
    }

    /// The frame of a function that has just returned lies at the top.
    fn fetch_results(&mut self, call: Value) {
        let (old, frame) = (self.b.old, self.get(Word::Top));
        let offsets = passed_offsets(old.results(call).map(|value| old.ty(value)));
        for (result, offset) in old.results(call).zip(offsets) {
            let value = self.read(frame, offset, old.ty(result));
            self.b.bind(result, value);
        }
    }

    /// Writes the old `value` to the slot of `home`, if another segment reads that.
    fn keep(&mut self, frame: Value, home: Value, value: Value) {
        if let Some(&offset) = self.segments.slots.get(&home) {
            let value = self.b.rebuilt(value);
            self.write(frame, offset, value);
        }
    }

    fn read(&mut self, frame: Value, offset: u32, ty: Type) -> Value {
        let address = self.stack.slot(&mut self.b, frame, offset);
        self.b.load(address, ty)
    }

    fn write(&mut self, frame: Value, offset: u32, value: Value) {
        let address = self.stack.slot(&mut self.b, frame, offset);
        self.b.store(address, &[value]);
    }

    fn get(&mut self, word: Word) -> Value {
        self.stack.get(&mut self.b, word)
    }

    fn set(&mut self, word: Word, value: Value) {
        self.stack.set(&mut self.b, word, value);
    }
}
