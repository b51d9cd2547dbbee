//! What follows from the outcome of a condition.
//!
//! A fact holds only where that outcome does, so it never enters the range of a value that could be
//! computed elsewhere.

use smallvec::SmallVec;

use crate::build::Signedness;
use crate::ir::{Binary, Domain, Kernel, Op, Predicate, Value};
use crate::range::Range;

/// No more facts are drawn, which bounds the time of every question.
const MAX_FACTS: usize = 24;
/// How many operations a fact is carried through.
const MAX_DEPTH: u32 = 3;

/// Conditions, with the outcome that each is known to have.
#[derive(Default)]
pub(crate) struct Facts(SmallVec<[(Value, bool); 8]>);

/// An integer comparison that holds.
#[derive(Clone, Copy)]
pub(crate) struct Relation {
    /// The instruction, which may be its opposite or have its arguments the other way round.
    pub compare: Value,
    pub predicate: Predicate,
    pub left: Value,
    pub right: Value,
}

impl Facts {
    /// Adds that `condition` has this outcome, and what that implies.
    pub fn assume(&mut self, kernel: &Kernel, condition: Value, outcome: bool) {
        let mut next = self.0.len();
        self.0.push((condition, outcome));
        while let Some(&(flag, outcome)) = self.0.get(next).filter(|_| self.0.len() < MAX_FACTS) {
            next += 1;
            match (kernel.op(flag), kernel.args(flag), outcome) {
                (Op::Binary(Binary::And), &[a, b], true)
                | (Op::Binary(Binary::Or), &[a, b], false) => {
                    self.0.extend([(a, outcome), (b, outcome)])
                }
                (Op::Binary(Binary::Xor), &[a, b], _) if kernel.constant(b) == Some(1) => {
                    self.0.push((a, !outcome));
                }
                // An arm that yields the other outcome did not run.
                _ if let Some((test, [a, b])) = as_choice(kernel, flag) => {
                    let is_other = |arm| kernel.constant(arm) == Some((!outcome).into());
                    if is_other(a) || is_other(b) {
                        self.0.extend([
                            (test, is_other(b)),
                            (if is_other(b) { a } else { b }, outcome),
                        ]);
                    }
                }
                _ => {}
            }
        }
    }

    /// The comparisons that hold, each both ways round.
    pub fn relations(&self, kernel: &Kernel) -> impl Iterator<Item = Relation> {
        let relation = |&(compare, outcome): &(Value, bool)| match (
            kernel.op(compare),
            kernel.args(compare),
        ) {
            (Op::Compare(predicate), &[left, right]) if predicate.domain != Domain::Float => {
                let predicate = if outcome { predicate } else { predicate.inverted() };
                let swapped =
                    Relation { compare, predicate: predicate.swapped(), left: right, right: left };
                Some([Relation { compare, predicate, left, right }, swapped])
            }
            _ => None,
        };
        self.0.iter().filter_map(relation).flatten()
    }

    /// The outcomes that comparing `a` with `b` can have, as far as one relation says.
    pub fn order(&self, kernel: &Kernel, signedness: Signedness, a: Value, b: Value) -> u8 {
        let relevant = self.relations(kernel).filter(|it| (it.left, it.right) == (a, b));
        let outcomes = relevant.filter(|it| holds_as(it.predicate, signedness));
        outcomes.fold(Predicate::EQ.possible_outcomes(), |all, it| all & it.predicate.outcomes)
    }

    /// What `value` is, through the selects and `if`s whose conditions are known.
    pub fn resolved(&self, kernel: &Kernel, mut value: Value) -> Value {
        for _ in 0..MAX_FACTS {
            let Some((test, arms)) = as_choice(kernel, value) else { break };
            let Some(outcome) = self.outcome(kernel, test) else { break };
            value = arms[usize::from(!outcome)];
        }
        value
    }

    fn outcome(&self, kernel: &Kernel, condition: Value) -> Option<bool> {
        let is_opposite = |known| match (kernel.op(known), kernel.op(condition)) {
            (Op::Compare(a), Op::Compare(b)) => {
                a.inverted() == b && kernel.args(known) == kernel.args(condition)
            }
            _ => kernel.as_binary_with_constant(condition, Binary::Xor) == Some((known, 1)),
        };
        let &(known, outcome) = self.0.iter().find(|it| it.0 == condition || is_opposite(it.0))?;
        Some(outcome == (known == condition))
    }

    /// The range of `value` where these facts hold.
    pub fn range(&self, kernel: &Kernel, value: Value) -> Range {
        self.range_within(kernel, value, if self.0.is_empty() { 0 } else { MAX_DEPTH })
    }

    fn range_within(&self, kernel: &Kernel, value: Value, depth: u32) -> Range {
        let (ty, own) = (kernel.ty(value), kernel.range(value));
        let of = |arg| self.range_within(kernel, arg, depth - 1);
        let derived = match (kernel.op(value), kernel.args(value)) {
            (Op::Const(_), _) => return own,
            _ if depth == 0 => own,
            (Op::Binary(op), &[a, b]) => Range::binary(op, of(a), of(b)),
            _ if let Some(word) = kernel.as_zero_extended(value) => of(word).zero_extended(ty),
            _ if let Some(word) = kernel.as_sign_extended(value) => of(word).sign_extended(ty),
            _ => own,
        };
        let relations = self.relations(kernel).filter(|relation| relation.left == value);
        relations.fold(own.tighter(derived), |range, Relation { predicate, right, .. }| {
            range.tighter(where_holds(range, predicate, kernel.range(right)))
        })
    }
}

/// The condition of a select or of an `if` that gave `value`, and what each outcome gives.
fn as_choice(kernel: &Kernel, value: Value) -> Option<(Value, [Value; 2])> {
    match (kernel.op(value), kernel.args(value)) {
        (Op::Select, &[condition, a, b]) => Some((condition, [a, b])),
        (Op::Result, &[owner]) if let Op::EndIf(region) = kernel.op(owner) => {
            let [a, b] = kernel.merged_values(owner, kernel.owner(value).1);
            Some((kernel.arg(kernel.markers(region).open, 0), [a?, b?]))
        }
        _ => None,
    }
}

/// Whether `predicate` means the same for integers that are read in this way.
pub(crate) fn holds_as(predicate: Predicate, signedness: Signedness) -> bool {
    predicate == predicate.swapped()
        || (predicate.domain == Domain::Signed) == (signedness == Signedness::Signed)
}

/// The part of `range` for which `predicate` can hold against a value of `other`.
fn where_holds(range: Range, predicate: Predicate, other: Range) -> Range {
    let is_signed = predicate.domain == Domain::Signed;
    let signedness = if is_signed { Signedness::Signed } else { Signedness::Unsigned };
    let ((mut min, mut max), (least, most)) = (signedness.limits(range), signedness.limits(other));
    let allows = |outcome| predicate.outcomes & outcome != 0;
    let is_strict = i128::from(!allows(Predicate::EQUAL));
    if !allows(Predicate::LESS) || (least, most) == (min, min) {
        min = min.max(least + is_strict);
    }
    if !allows(Predicate::GREATER) {
        max = max.min(most - is_strict);
    }
    Range::between(min, max, range.ty())
}
