//! Makes kernels, and optimises them on the way.
//!
//! Each operation is simplified when it is asked for, then looked up among those already made, and
//! only then placed: before the outermost loop that it does not depend on. A method may therefore
//! return any value with the right meaning, such as a constant or one of its own arguments.

mod address;
mod any_width;
mod atomic;
mod bits;
mod buffer;
mod collective;
mod compare;
mod compound;
mod control;
mod convergence;
mod convert;
mod counted;
mod dot;
mod fast_math;
mod float;
mod functions;
mod host_calls;
mod integer;
mod intrinsic;
mod lanes;
mod launch;
mod math;
mod memory;
mod narrow;
mod numbering;
mod objects;
mod print;
mod recode;
mod relaxed;
mod scaling;
mod staging;
mod two_words;

use std::ops::Deref;

use hashbrown::HashTable;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use address::{Address, Term};
pub use any_width::{Int, Integers};
pub use atomic::{Update, Write};
pub use bits::MovedBits;
pub use collective::{ActiveLanes, Scan};
pub use counted::{CountedLoop, Signedness};
pub use fast_math::{FastMath, FloatArithmetic};
pub use host_calls::Packet;
pub use intrinsic::{AmdIntrinsic, Misfit};
pub use math::{
    Accuracy, Arithmetic, ComplexFunction, Direction, Function, PairFunction, Rounding,
};
pub use print::{Misprint, Printed, Printer, quoted_format};
pub use relaxed::Tolerance;

use wavelift_base::Span;

use crate::eval::float_to_bits;
use crate::ir::{
    Binary, Detail, Inst, Kernel, Op, Region, RegionMarkers, Signature, Type, Unary, Value,
};
use crate::range::Range;

/// A few values.
pub type Values = SmallVec<[Value; 8]>;

/// How hard a [`Builder`] tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Optimisation {
    /// Everything.
    #[default]
    Full,
    /// As `Full`, but the low half of a 64-bit result is not computed a second time by itself. That
    /// suits a back end that takes 64-bit operations apart.
    Lowering,
    /// Only constants are folded, and nothing moves. Tests compare this with `Full`.
    Minimal,
}

/// One arm of a region that is still being built.
#[derive(Clone, Copy)]
struct Arm {
    region: Region,
    in_else: bool,
}

/// A loop that is still being built.
#[derive(Clone, Copy)]
struct OpenLoop {
    region: Region,
    /// The place in `Builder::arms` of its body, or of the `if` that makes its first test.
    depth: usize,
    /// The instruction before that, after which its invariants go.
    preheader: Value,
    /// Its start, end and step, if it counts with the first value that it carries.
    bounds: Option<[Value; 3]>,
}

/// A kernel under construction. It dereferences to that [`Kernel`], to answer questions on values.
pub struct Builder {
    kernel: Kernel,
    optimisation: Optimisation,
    has_ldexp: bool,
    span: Span,
    /// For each instruction, the one that runs after it. A linked list lets hoisting take constant time.
    following: Vec<Value>,
    /// The end of that list.
    last: Value,
    /// The parameters, ids and segments, which come before everything else.
    inputs: Vec<Value>,
    arms: Vec<Arm>,
    /// For each region, its place in `arms` while it is open.
    depths: Vec<usize>,
    loops: Vec<OpenLoop>,
    /// The pure operations that are not the `first_user` of their newest argument, with their hashes.
    numbered: HashTable<(u32, Value)>,
    /// Constants that were asked for lately. Most are asked for again, and this is quicker than numbering.
    constants: [Value; RECENT_CONSTANTS],
    /// For a value, the latest `FirstLane` of it.
    first_lanes: FxHashMap<Value, Value>,
    /// How many rewrites are in progress, one inside another.
    rewrite_depth: u32,
    /// The alignment of dynamic workgroup memory.
    dynamic_align: u64,
    /// How many prints have been asked for, and the number of each message.
    prints: u32,
    messages: FxHashMap<crate::Message, u32>,
    functions: functions::Functions,
}

impl Deref for Builder {
    type Target = Kernel;

    #[inline]
    fn deref(&self) -> &Kernel {
        &self.kernel
    }
}

/// The head of the linked list, which is no instruction.
const HEAD: Value = Value(0);
const RECENT_CONSTANTS: usize = 64;

impl Builder {
    /// Starts an empty kernel.
    pub fn new(signature: Signature, optimisation: Optimisation) -> Builder {
        Builder::with_capacity(signature, optimisation, 192)
    }

    /// Starts an empty kernel, with room for so many values.
    pub fn with_capacity(
        signature: Signature,
        optimisation: Optimisation,
        values: usize,
    ) -> Builder {
        let mut builder = Builder {
            span: signature.span,
            kernel: Kernel {
                signature,
                insts: Vec::with_capacity(values),
                args: Vec::with_capacity(2 * values),
                details: Vec::with_capacity(values),
                regions: stack_of(RegionMarkers::default()),
                order: Vec::new(),
                late_constant: None,
            },
            optimisation,
            has_ldexp: true,
            following: Vec::with_capacity(values),
            last: HEAD,
            inputs: Vec::with_capacity(16),
            arms: stack_of(Arm { region: Region::KERNEL, in_else: false }),
            depths: stack_of(0),
            loops: Vec::new(),
            numbered: HashTable::with_capacity(values / 2),
            constants: [HEAD; RECENT_CONSTANTS],
            first_lanes: FxHashMap::default(),
            rewrite_depth: 0,
            dynamic_align: 16,
            prints: 0,
            messages: FxHashMap::default(),
            functions: functions::Functions::default(),
        };
        builder.create(Op::Const(0), Type::Void, &[], Range::full(Type::Void), 0, HEAD);
        builder
    }

    /// The kernel. Every region must be closed.
    pub fn finish(mut self) -> Kernel {
        self.settle_dynamic_start();
        debug_assert_eq!(self.arms.len(), 1, "a region is still open");
        let mut kernel = self.kernel;
        kernel.order = Vec::with_capacity(kernel.insts.len());
        kernel.order.extend(self.inputs);
        let mut value = self.following[HEAD.index()];
        while value != HEAD {
            if kernel.constant(value).is_none() {
                kernel.order.push(value);
            }
            value = self.following[value.index()];
        }
        debug_assert_eq!(crate::verify(&kernel), Ok(()));
        kernel
    }

    /// Says where the instructions from now on come from.
    #[inline]
    pub fn set_span(&mut self, span: Span) {
        self.span = span;
    }

    /// The constant with the low bits of `bits`.
    #[inline]
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        let spread = (bits ^ (ty as u64) << 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = (spread >> (64 - RECENT_CONSTANTS.ilog2())) as usize;
        let recent = self.constants[slot];
        let known = &self.kernel.insts[recent.index()];
        match known.op {
            Op::Const(same) if same == bits && known.ty == ty && recent != HEAD => recent,
            _ => self.rare_constant(ty, bits, slot),
        }
    }

    #[inline(never)]
    fn rare_constant(&mut self, ty: Type, bits: u64, slot: usize) -> Value {
        self.constants[slot] = self.number(Op::Const(bits), ty, &[], Range::exactly(bits, ty));
        self.constants[slot]
    }

    /// An integer constant.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.bits(ty, value as u64)
    }

    /// An `I32` constant.
    #[inline]
    pub fn u32(&mut self, value: u32) -> Value {
        self.bits(Type::I32, value.into())
    }

    /// An `I1` constant.
    pub fn boolean(&mut self, value: bool) -> Value {
        self.bits(Type::I1, value.into())
    }

    /// The float nearest to `value`, in both halves if `ty` is a pair.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        match ty.half() {
            Some(half) => self.bits(ty, float_to_bits(value, half) * 0x1_0001),
            None => self.bits(ty, float_to_bits(value, ty)),
        }
    }

    /// `op` of `a`, which may have any type that suits it.
    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        if self.ty(a).is_integer() { self.count_bits(op, a) } else { self.float_unary(op, a) }
    }

    /// `op` of `a` and `b`, which may have any one type that suits it.
    #[inline]
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        if self.ty(a).is_integer() {
            self.integer_binary(op, a, b)
        } else {
            self.float_binary(op, a, b)
        }
    }

    /// `op` of the integer `a` and a constant.
    #[inline]
    pub fn binary_int(&mut self, op: Binary, a: Value, b: i64) -> Value {
        if op.right_identity() == Some(b as u64) && self.ty(a).bits() >= 32 && self.optimises() {
            return a;
        }
        let b = self.int(self.ty(a), b);
        self.integer_binary(op, a, b)
    }

    /// Any operation that is no marker and has no results, by way of the method for its kind.
    pub fn apply(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match (op, args) {
            (Op::Binary(op), &[a, b]) => self.binary(op, a, b),
            (Op::Const(bits), _) => self.bits(ty, bits),
            (Op::Parameter { index, element }, _) => self.parameter(index as usize, element),
            (Op::Id(id), _) => self.id(id),
            (Op::Compound(op), _) => self.compound(op, args),
            (Op::Unary(op), &[a]) => self.unary(op, a),
            (Op::Fma, &[a, b, c]) => self.fma(a, b, c),
            (Op::Compare(predicate), &[a, b]) => self.compare(predicate, a, b),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::Convert(conversion), &[a]) => self.convert(conversion, a, ty),
            (Op::Pair, &[low, high]) => self.pair(low, high),
            (Op::Low, &[pair]) => self.low(pair),
            (Op::High, &[pair]) => self.high(pair),
            (Op::LanesBelow, &[mask]) => self.lanes_below(mask),
            (Op::Shuffle | Op::FirstLane, _) => self.of_another_lane(op, args),
            _ if !op.is_pure() => self.append(op, ty, args),
            _ => self.pure(op, ty, args, Range::full(ty)),
        }
    }

    #[inline]
    fn optimises(&self) -> bool {
        // The limit bounds the time and the stack that one operation can take.
        self.optimisation != Optimisation::Minimal && self.rewrite_depth < 12
    }

    /// Runs `rule`, if this builder optimises.
    #[inline]
    fn rewrite(&mut self, rule: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        if !self.optimises() {
            return None;
        }
        self.rewrite_depth += 1;
        let value = rule(self);
        self.rewrite_depth -= 1;
        value
    }

    /// The constant that `op` gives, if its arguments are constants.
    #[inline(always)]
    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        args.iter().all(|&arg| self.constant(arg).is_some()).then(|| self.evaluate(op, ty, args))?
    }

    #[inline(never)]
    fn evaluate(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let mut bits = [0; 3];
        for (bits, &arg) in bits.iter_mut().zip(args) {
            *bits = self.constant(arg)?;
        }
        let bits =
            self.signature.flushing.evaluate(op, ty, self.ty(args[0]), &bits[..args.len()])?;
        Some(self.bits(ty, bits))
    }

    /// A pure operation that has been simplified, and whose value lies in `range`.
    #[inline]
    pub(crate) fn pure(&mut self, op: Op, ty: Type, args: &[Value], range: Range) -> Value {
        let is_minimal = self.optimisation == Optimisation::Minimal;
        match range.single() {
            Some(bits) if !is_minimal => self.bits(ty, bits),
            _ => self.number(op, ty, args, if is_minimal { Range::full(ty) } else { range }),
        }
    }

    /// Whether `value` may be used here: whether the arm that defines it is still open.
    #[inline]
    pub fn in_scope(&self, value: Value) -> bool {
        is_open(&self.kernel.insts[value.index()], &self.arms, &self.depths)
    }

    #[inline(always)]
    fn place(&mut self, op: Op, ty: Type, args: &[Value], range: Range) -> Value {
        let value = Value(self.kernel.insts.len() as u32);
        let (depth, next) = if args.is_empty() {
            if !matches!(op, Op::Const(_)) {
                self.inputs.push(value);
            }
            (0, HEAD)
        } else {
            let (depth, before) = match self.outermost_loop_without(args) {
                Some(open) => (open.depth - 1, std::mem::replace(&mut open.preheader, value)),
                None => (self.arms.len() - 1, std::mem::replace(&mut self.last, value)),
            };
            (depth, self.link(before, value))
        };
        self.create(op, ty, args, range, depth, next)
    }

    /// The outermost open loop in which none of `args` is defined.
    #[inline(always)]
    fn outermost_loop_without(&mut self, args: &[Value]) -> Option<&mut OpenLoop> {
        let innermost = self.loops.last().filter(|_| self.optimisation != Optimisation::Minimal)?;
        let mut needed = 0;
        for &arg in args {
            needed = needed.max(self.depths[self.kernel.region_of(arg).index()]);
            if needed >= innermost.depth {
                return None;
            }
        }
        let outermost = self.loops.partition_point(|open| open.depth <= needed);
        self.loops.get_mut(outermost)
    }

    /// Puts an instruction at the end, as it is.
    fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = Value(self.kernel.insts.len() as u32);
        let before = std::mem::replace(&mut self.last, value);
        let next = self.link(before, value);
        self.create(op, ty, args, Range::full(ty), self.arms.len() - 1, next)
    }

    /// Puts an instruction at the end, as it is, with results of these types.
    pub fn verbatim(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        results: impl Iterator<Item = Type>,
    ) -> Value {
        let owner = self.append(op, ty, args);
        self.unknown_results(owner, results);
        owner
    }

    /// Takes back an instruction that has no value. It stays as a constant, which is in no order.
    pub(crate) fn retract(&mut self, instruction: Value) {
        self.kernel.insts[instruction.index()].op = Op::Const(0);
    }

    /// The results of the instruction that was made last, of which only the types are known.
    #[inline]
    fn unknown_results(&mut self, owner: Value, types: impl Iterator<Item = Type>) {
        let (Arm { region, in_else }, span) = (self.arms[self.arms.len() - 1], self.span);
        let Kernel { insts, args, details, .. } = &mut self.kernel;
        // They share their one argument.
        let (first, first_arg) = (insts.len(), args.len() as u32);
        args.push(owner);
        let (op, searched, arg_count) = (Op::Result, 0, 1);
        let result = |ty| Inst { op, ty, in_else, searched, region, first_arg, arg_count };
        insts.extend(types.map(result));
        let detail = |result: &Inst| Detail {
            range: Range::full(result.ty),
            span,
            results: 0,
            first_user: HEAD,
        };
        details.extend(insts[first..].iter().map(detail));
        details[owner.index()].results += (insts.len() - first) as u32;
        self.following.resize(insts.len(), HEAD);
    }

    /// The next result of the instruction that was made last.
    fn result(&mut self, owner: Value, ty: Type, range: Range) -> Value {
        self.kernel.details[owner.index()].results += 1;
        self.create(Op::Result, ty, &[owner], range, self.arms.len() - 1, HEAD)
    }

    /// The instruction after `value` in the order so far.
    #[inline]
    fn next(&self, value: Value) -> Value {
        self.following[value.index()]
    }

    /// Puts `value` after `before`, and gives what must follow it.
    #[inline]
    fn link(&mut self, before: Value, value: Value) -> Value {
        std::mem::replace(&mut self.following[before.index()], value)
    }

    #[inline(always)]
    fn create(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        range: Range,
        depth: usize,
        next: Value,
    ) -> Value {
        let Arm { region, in_else } = self.arms[depth];
        let kernel = &mut self.kernel;
        let (value, first_arg) = (Value(kernel.insts.len() as u32), kernel.args.len() as u32);
        // A call of `memcpy` would cost more than the usual one or two.
        match *args {
            [a] => kernel.args.push(a),
            [a, b] => kernel.args.extend_from_slice(&[a, b]),
            _ => kernel.args.extend_from_slice(args),
        }
        let arg_count = args.len() as u32;
        kernel.insts.push(Inst { op, ty, in_else, searched: 0, region, first_arg, arg_count });
        kernel.details.push(Detail { range, span: self.span, results: 0, first_user: HEAD });
        self.following.push(next);
        value
    }
}

/// A list that starts with `first`, and that few kernels have so many regions as to outgrow.
fn stack_of<T>(first: T) -> Vec<T> {
    let mut list = Vec::with_capacity(8);
    list.push(first);
    list
}

/// Whether the arm that defines `inst` is among the open `arms`.
#[inline]
fn is_open(inst: &Inst, arms: &[Arm], depths: &[usize]) -> bool {
    let arm = arms.get(depths[inst.region.index()]);
    arm.is_some_and(|arm| arm.region == inst.region && arm.in_else == inst.in_else)
}
