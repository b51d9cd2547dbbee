//! Rearranges the 32-bit sums that addresses are made of.
//!
//! Each is read as a [`Sum`] of parts: what the loop around it does not change, what it does, and an
//! [`Offset`]. Integers wrap, so the parts may be added in any order. Two things follow:
//!
//! - Sums that differ only in their offsets are a family, as the rows and columns of a tile are. The
//!   first is computed, and each other one is a step from it. One register then serves them all.
//! - Where a loop adds several fixed values to a moving one, they are added up once, before it.
//!
//! Parts are built in the new kernel as they are found, and stay dead unless they are used.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counters::{self, Counter};
use super::walk::Walk;
use crate::analysis::{Uniformity, Uses};
use crate::build::{Builder, Values};
use crate::ir::Binary::{self, Add, LShr, Mul, Or, Shl, Sub, UMin, Xor};
use crate::ir::{Kernel, Op, Region, Type, Value};

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    let is_index = indices(kernel)?;
    let mut regrouping = Regrouping {
        uniformity: Uniformity::of(kernel),
        is_index,
        sums: FxHashMap::default(),
        families: FxHashMap::default(),
        loops: Vec::new(),
    };
    Walk::new(kernel, Uses::of(kernel), kernel.signature.clone())
        .run(|walk, value| regrouping.instruction(walk, value))
}

/// Which values an address or a comparison is computed from, if some of them look worth the pass.
fn indices(kernel: &Kernel) -> Option<Vec<bool>> {
    let mut is_index = vec![false; kernel.value_count()];
    let (mut buried_constants, mut has_loop_work) = (0, false);
    for &value in kernel.order().iter().rev() {
        let (op, args) = (kernel.op(value), kernel.args(value));
        let inputs = match op {
            Op::Compare(_) => args,
            Op::Loop(_) => {
                let carried = kernel.results(value).zip(args).filter(|it| is_index[it.0.index()]);
                let carried: SmallVec<[_; 8]> = carried.collect();
                has_loop_work |= carried.iter().filter(|it| is_unbounded(kernel, it.0)).count() > 1;
                carried.into_iter().for_each(|(_, first)| is_index[first.index()] = true);
                continue;
            }
            Op::Stage(..) => args,
            _ if op.access().is_some() => &args[..2],
            _ if !is_index[value.index()] => continue,
            Op::Binary(Add | Sub | Mul | Shl | LShr | Or | Xor | UMin) | Op::Pair | Op::Select => {
                args
            }
            _ => continue,
        };
        for &input in inputs {
            is_index[input.index()] = true;
            if matches!(op, Op::Binary(Add | Mul | Shl)) && kernel.ty(value) == Type::I32 {
                buried_constants += u32::from(adds_constant(kernel, input));
                has_loop_work |= !matches!(op, Op::Binary(Shl)) && adds_fixed(kernel, value, input);
            }
        }
    }
    (buried_constants > 2 || has_loop_work).then_some(is_index)
}

fn adds_constant(kernel: &Kernel, value: Value) -> bool {
    matches!(kernel.op(value), Op::Binary(_))
        && kernel.constant(kernel.arg(value, 1)).is_some()
        && is_addition(kernel, value)
}

fn is_addition(kernel: &Kernel, value: Value) -> bool {
    match (kernel.op(value), kernel.args(value)) {
        (Op::Binary(Or | Xor), &[a, b]) => kernel.range(a).is_disjoint(kernel.range(b)),
        (op, _) => matches!(op, Op::Binary(Add)),
    }
}

/// Whether `user` and its argument `inner` each bring in a variable from before their loop.
fn adds_fixed(kernel: &Kernel, user: Value, inner: Value) -> bool {
    let region = kernel.region_of(user);
    let scaled = [Shl, Mul].into_iter().find_map(|op| kernel.as_binary_with_constant(inner, op));
    let inner = scaled.map_or(inner, |(unscaled, _)| unscaled);
    let is_fixed = |&arg: &Value| kernel.is_outside(arg, region) && kernel.constant(arg).is_none();
    kernel.is_loop(region)
        && matches!(kernel.op(inner), Op::Binary(Add))
        && !kernel.is_outside(inner, region)
        && [user, inner].iter().all(|&it| kernel.args(it).iter().any(is_fixed))
}

/// Whether a carried value is an `I32` with no range that would be lost if it were computed anew.
fn is_unbounded(kernel: &Kernel, carried: Value) -> bool {
    kernel.ty(carried) == Type::I32 && !kernel.range(carried).is_non_negative()
}

/// `stride * strides + constant`, where all lanes have the same stride.
#[derive(Clone, Copy, Default, PartialEq)]
struct Offset {
    stride: Option<Value>,
    strides: u32,
    constant: u32,
}

impl Offset {
    fn constant(constant: u32) -> Offset {
        Offset { constant, ..Offset::default() }
    }

    fn times(self, factor: u32) -> Offset {
        let (strides, constant) =
            (self.strides.wrapping_mul(factor), self.constant.wrapping_mul(factor));
        Offset { strides, constant, ..self }
    }

    /// The sum, unless the two have different strides.
    fn plus(self, other: Offset) -> Option<Offset> {
        let agree = self.stride.zip(other.stride).is_none_or(|(a, b)| a == b);
        agree.then_some(Offset {
            stride: self.stride.or(other.stride),
            strides: self.strides.wrapping_add(other.strides),
            constant: self.constant.wrapping_add(other.constant),
        })
    }

    /// The constant comes last, where it can become a displacement.
    fn added_to(self, b: &mut Builder, mut value: Value) -> Value {
        if let Some(stride) = self.stride {
            let rows = b.binary_int(Mul, stride, self.strides.into());
            value = b.binary(Add, value, rows);
        }
        b.binary_int(Add, value, self.constant.into())
    }
}

/// The places in [`Sum::parts`], in the order in which the parts are best added.
const FIXED: usize = 0;
const MOVING_UNIFORM: usize = 1;
const MOVING_DIVERGENT: usize = 2;

/// An old `I32`, in values of the new kernel.
#[derive(Clone, Copy)]
struct Sum {
    /// Each is the constant 0 if there is none.
    parts: [Value; 3],
    offset: Offset,
    /// How many instructions of the loop serve only this sum, and only to bring in what is fixed.
    cost: u32,
}

impl Sum {
    fn of(b: &mut Builder, part: usize, value: Value) -> Sum {
        let mut sum = Sum { parts: [b.u32(0); 3], offset: Offset::default(), cost: 0 };
        sum.parts[part] = value;
        sum
    }

    fn moves(&self, b: &Builder) -> bool {
        self.parts[MOVING_UNIFORM..].iter().any(|&part| b.constant(part).is_none())
    }

    fn times(self, b: &mut Builder, factor: u32) -> Sum {
        let parts = self.parts.map(|part| b.binary_int(Mul, part, factor.into()));
        Sum { parts, offset: self.offset.times(factor), ..self }
    }

    /// `self + other` or `self - other`.
    fn joined(self, b: &mut Builder, op: Binary, other: Sum) -> Option<Sum> {
        let offset = self.offset.plus(other.offset.times(if op == Sub { u32::MAX } else { 1 }))?;
        let cost = self.cost + other.cost + u32::from(self.moves(b) != other.moves(b));
        let parts = [0, 1, 2].map(|i| b.binary(op, self.parts[i], other.parts[i]));
        Some(Sum { parts, offset, cost })
    }

    /// The product with a uniform `stride` that the loop does not change.
    fn strided(self, b: &mut Builder, stride: Value) -> Option<Sum> {
        let Offset { stride: None, constant: strides, .. } = self.offset else { return None };
        let offset = Offset { stride: (strides != 0).then_some(stride), strides, constant: 0 };
        // A product of vectors takes longer than a sum.
        let is_mixed = self.moves(b) && b.constant(self.parts[FIXED]).is_none();
        let parts = self.parts.map(|part| b.binary(Mul, part, stride));
        Some(Sum { parts, offset, cost: self.cost + 2 * u32::from(is_mixed) })
    }

    /// The sum shifted to the right, if it does not wrap and only its fixed part can lose bits.
    fn lowered(self, b: &mut Builder, by: u32) -> Option<Sum> {
        let Offset { stride: None, constant, .. } = self.offset else { return None };
        let ranges = self.parts.map(|part| b.range(part));
        let most = ranges.iter().map(|range| range.max()).sum::<u64>() + u64::from(constant);
        let mut zeros = ranges[MOVING_UNIFORM..].iter().map(|range| range.zeros());
        let is_exact = zeros.all(|zeros| zeros >= by) && constant.trailing_zeros() >= by;
        (is_exact && most <= u32::MAX.into()).then(|| Sum {
            parts: self.parts.map(|part| b.binary_int(LShr, part, by.into())),
            offset: Offset::constant(constant >> by),
            ..self
        })
    }

    /// `start` and the parts that move.
    fn total_from(&self, b: &mut Builder, start: Value) -> Value {
        self.parts[MOVING_UNIFORM..].iter().fold(start, |total, &part| b.binary(Add, total, part))
    }
}

struct OpenLoop {
    region: Region,
    /// The counters that it has gained, and their steps.
    shared: SmallVec<[(Value, Value); 2]>,
}

struct Regrouping {
    uniformity: Uniformity,
    is_index: Vec<bool>,
    /// By old value, those that are more than one part.
    sums: FxHashMap<Value, Sum>,
    /// By their parts, the first sum of each family and its offset.
    families: FxHashMap<[Value; 3], (Value, Offset)>,
    loops: Vec<OpenLoop>,
}

impl Regrouping {
    fn instruction(&mut self, walk: &mut Walk, value: Value) {
        match walk.old.op(value) {
            Op::Loop(region) => self.open_loop(walk, region),
            Op::Continue(region) => {
                let shared = self.loops.pop().map(|open| open.shared).unwrap_or_default();
                let next: Values = shared.iter().map(|it| walk.binary(Add, it.0, it.1)).collect();
                walk.close_loop(region, &next);
            }
            Op::ExitIf(region) => {
                // A step before the exit leaves nothing between that and the loop's end.
                for &(counter, step) in self.loops.last().into_iter().flat_map(|it| &it.shared) {
                    walk.binary(Add, counter, step);
                }
                walk.exit_loop(region, &[]);
            }
            Op::Binary(op) if self.is_index[value.index()] && walk.old.ty(value) == Type::I32 => {
                walk.copy(value);
                match self.analyse(walk, value, op) {
                    Some(sum) => {
                        self.sums.insert(value, sum);
                        self.rebuild(walk, value, sum);
                    }
                    None => {
                        let whole = self.sum_of(walk, value);
                        self.families.insert(whole.parts, (walk.rebuilt(value), whole.offset));
                    }
                }
            }
            _ => walk.copy(value),
        }
    }

    /// Lanes' own counters that take the same step become their starts and one uniform counter.
    fn open_loop(&mut self, walk: &mut Walk, region: Region) {
        let old = walk.old;
        let mut followers = counters::find(old, region).0;
        followers.retain(|&mut Counter { value, step, .. }| {
            self.is_index[value.index()]
                && walk.uses.is_live(value)
                && is_unbounded(old, value)
                && self.uniformity.is_divergent(value)
                && !self.uniformity.is_divergent(step)
        });
        followers.sort_by_key(|counter| counter.step);
        let groups = followers.chunk_by(|a, b| a.step == b.step).filter(|group| group.len() > 1);
        let zeros: Values = groups.clone().map(|_| walk.u32(0)).collect();
        let gained = walk.open_loop(region, &zeros);
        let steps = groups.clone().map(|group| walk.rebuilt(group[0].step));
        self.loops.push(OpenLoop { region, shared: gained.iter().copied().zip(steps).collect() });
        for (group, distance) in groups.zip(gained) {
            for counter in group {
                let (open, i) = old.owner(counter.value);
                let mut sum = Sum { cost: 1, ..self.sum_of(walk, old.arg(open, i)) };
                sum.parts[MOVING_UNIFORM] = distance;
                self.sums.insert(counter.value, sum);
                let start = walk.rebuilt_arg(open, i);
                let whole = walk.binary(Add, start, distance);
                walk.bind(counter.value, whole);
            }
        }
    }

    fn is_fixed(&self, old: &Kernel, value: Value) -> bool {
        self.loops.last().is_none_or(|open| old.is_outside(value, open.region))
    }

    /// An old value, as the innermost loop sees it.
    fn sum_of(&self, walk: &mut Walk, value: Value) -> Sum {
        let is_fixed = self.is_fixed(walk.old, value);
        match self.sums.get(&value) {
            Some(&sum) if is_fixed => {
                let fixed = sum.total_from(walk, sum.parts[FIXED]);
                Sum { offset: sum.offset, ..Sum::of(walk, FIXED, fixed) }
            }
            Some(&sum) if walk.uses.count(value) == 1 => sum,
            Some(&sum) => Sum { cost: 0, ..sum },
            None => {
                let part = match self.uniformity.is_divergent(value) {
                    _ if is_fixed => FIXED,
                    true => MOVING_DIVERGENT,
                    false => MOVING_UNIFORM,
                };
                let new = walk.rebuilt(value);
                Sum::of(walk, part, new)
            }
        }
    }

    fn analyse(&self, walk: &mut Walk, value: Value, op: Binary) -> Option<Sum> {
        let old = walk.old;
        let (a, b) = (old.arg(value, 0), old.arg(value, 1));
        let is_sum = |value| self.sums.contains_key(&value);
        let is_stride = |value| !self.uniformity.is_divergent(value) && self.is_fixed(old, value);
        match (op, old.constant(b)) {
            (Shl | Mul, Some(k)) if is_sum(a) => {
                let factor = if op == Shl { 1 << (k % 32) } else { k as u32 };
                Some(self.sum_of(walk, a).times(walk, factor))
            }
            (LShr, Some(by @ ..32)) if is_sum(a) => self.sum_of(walk, a).lowered(walk, by as u32),
            (Mul, None) => {
                let mut orders = [(a, b), (b, a)].into_iter();
                let (rows, stride) = orders.find(|it| is_sum(it.0) && is_stride(it.1))?;
                let stride = walk.rebuilt(stride);
                self.sum_of(walk, rows).strided(walk, stride)
            }
            // A uniform value takes its constant on the scalar unit, for less than each user would.
            (_, Some(k)) if is_addition(old, value) && self.uniformity.is_divergent(value) => {
                let mut sum = self.sum_of(walk, a);
                sum.offset = sum.offset.plus(Offset::constant(k as u32))?;
                sum.cost += u32::from(sum.moves(walk));
                Some(sum)
            }
            (Add | Sub | Or | Xor, None) if op == Sub || is_addition(old, value) => {
                let (first, second) = (self.sum_of(walk, a), self.sum_of(walk, b));
                let is_worthwhile = is_sum(a) || is_sum(b) || !self.is_fixed(old, value);
                is_worthwhile.then_some(())?;
                first.joined(walk, if op == Sub { Sub } else { Add }, second)
            }
            _ => None,
        }
    }

    /// Gives `value`, which has been copied, a cheaper form if there is one.
    fn rebuild(&mut self, walk: &mut Walk, value: Value, sum: Sum) {
        let relative = self.families.get(&sum.parts).filter(|it| walk.in_scope(it.0));
        let step = relative.and_then(|it| Some((it.0, sum.offset.plus(it.1.times(u32::MAX))?)));
        // A shift fuses with the sum before it, and a lone constant is a step already.
        let is_scaled = matches!(walk.old.op(value), Op::Binary(Shl));
        let is_plain =
            adds_constant(walk.old, value) && !self.sums.contains_key(&walk.old.arg(value, 0));
        let new = match step {
            _ if is_plain => return,
            Some((first, step)) => step.added_to(walk, first),
            None if sum.cost > 1 && !is_scaled => {
                let fixed = sum.offset.added_to(walk, sum.parts[FIXED]);
                sum.total_from(walk, fixed)
            }
            None => walk.rebuilt(value),
        };
        if step.is_none() {
            self.families.insert(sum.parts, (new, sum.offset));
        }
        walk.bind(value, new);
    }
}
