//! Comparisons, logic on lane masks, and selects.
//!
//! `scc` never lives long: a scalar comparison is repeated wherever `scc` is wanted.

use wavelift_isa::Op::{self, *};
use wavelift_isa::{self as isa, CompareInto, Comparison, Condition};
use wavelift_kir::{self as kir, Binary, Domain, Predicate, Type, Value};

use super::{Place, Selector, is_scalar, spread, word};
use crate::mir::{Arg, Node};

/// The instruction for `predicate`, whose outcomes are numbered as conditions are.
fn comparison(into: CompareInto, predicate: Predicate, ty: Type) -> Op {
    use Condition::*;
    let conditions = [False, Lt, Eq, Le, Gt, Lg, Ge, O, U, Nge, Nlg, Ngt, Nle, Neq, Nlt, True];
    let domain = match predicate.domain {
        Domain::Unsigned => isa::Domain::Unsigned,
        Domain::Signed => isa::Domain::Signed,
        Domain::Float => isa::Domain::Float,
    };
    let comparison = Comparison { condition: conditions[usize::from(predicate.outcomes)], domain };
    Op::for_comparison(into, comparison, ty.bits()).expect("the table has every comparison")
}

impl Selector<'_> {
    pub(super) fn compare(&mut self, value: Value, predicate: Predicate) -> Place {
        let ty = self.kernel.ty(self.kernel.arg(value, 0));
        spread(if self.is_scalar_comparison(value) {
            self.set_scc(value);
            self.scalar(
                self.for_masks(SCselectB32, SCselectB64),
                &[Arg::Const(u32::MAX), Arg::Const(0)],
            )
        } else if ty.is_float() {
            self.with_modifiers(
                comparison(CompareInto::Mask, predicate, ty),
                self.kernel.args(value),
            )
        } else {
            self.compare_lanes(predicate, ty, self.place_of(value, 0), self.place_of(value, 1))
        })
    }

    /// Compares integers on the vector unit.
    pub(super) fn compare_lanes(
        &mut self,
        predicate: Predicate,
        ty: Type,
        a: Place,
        b: Place,
    ) -> Arg {
        let sources = [self.whole(a, isa::Type::B64), self.whole(b, isa::Type::B64)];
        self.vector(comparison(CompareInto::Mask, predicate, ty), &sources)
    }

    fn is_scalar_comparison(&self, value: Value) -> bool {
        let kir::Op::Compare(predicate) = self.kernel.op(value) else { return false };
        let exists = match self.kernel.ty(self.kernel.arg(value, 0)) {
            Type::I64 => predicate == Predicate::EQ || predicate == Predicate::NE,
            ty => ty == Type::I32,
        };
        exists && is_scalar(self.place_of(value, 0)) && is_scalar(self.place_of(value, 1))
    }

    /// Puts a uniform condition in `scc`.
    pub(super) fn set_scc(&mut self, condition: Value) {
        match self.kernel.op(condition) {
            kir::Op::Compare(predicate) if self.is_scalar_comparison(condition) => {
                let ty = self.kernel.ty(self.kernel.arg(condition, 0));
                let sources =
                    [0, 1].map(|i| self.whole(self.place_of(condition, i), isa::Type::B64));
                self.scalar(comparison(CompareInto::Scc, predicate, ty), &sources);
            }
            _ => drop(self.active_part(condition)),
        }
    }

    /// The mask of `condition`, as one operand.
    pub(super) fn mask(&mut self, condition: Value) -> Arg {
        self.whole(self.place(condition), isa::Type::Mask)
    }

    /// The active lanes where `condition` holds. `scc` says whether there are any.
    pub(super) fn active_part(&mut self, condition: Value) -> Arg {
        let mask = self.mask(condition);
        self.scalar(self.for_masks(SAndB32, SAndB64), &[mask, Arg::EXEC])
    }

    pub(super) fn logic(&mut self, value: Value, op: Binary) -> Place {
        let (plain, second_negated) = match op {
            Binary::And => {
                (self.for_masks(SAndB32, SAndB64), self.for_masks(SAndNot1B32, SAndNot1B64))
            }
            Binary::Or => (self.for_masks(SOrB32, SOrB64), self.for_masks(SOrNot1B32, SOrNot1B64)),
            _ => (self.for_masks(SXorB32, SXorB64), self.for_masks(SXnorB32, SXnorB64)),
        };
        let orders = self.either_order(value);
        let negated =
            |(a, b): (Value, Value)| match self.kernel.as_binary_with_constant(b, Binary::Xor) {
                Some((b, 1)) => Some((second_negated, a, b)),
                _ => None,
            };
        let (op, a, b) =
            orders.into_iter().find_map(negated).unwrap_or((plain, orders[0].0, orders[0].1));
        let sources = [self.mask(a), self.mask(b)];
        spread(self.scalar(op, &sources))
    }

    /// A `Select`.
    pub(super) fn choose(&mut self, value: Value) -> Place {
        let condition = self.kernel.arg(value, 0);
        let (a, b) = (self.place_of(value, 1), self.place_of(value, 2));
        if self.uniformity.is_divergent(condition) || !is_scalar(a) || !is_scalar(b) {
            let mask = self.mask(condition);
            return self.choose_lanes(mask, a, b);
        }
        let sources = [self.whole(a, isa::Type::B64), self.whole(b, isa::Type::B64)];
        self.set_scc(condition);
        spread(self.scalar(if a[1] == Arg::None { SCselectB32 } else { SCselectB64 }, &sources))
    }

    /// `a` in the lanes of `mask`, and `b` in the others.
    pub(super) fn choose_lanes(&mut self, mask: Arg, a: Place, b: Place) -> Place {
        let mut place = word(Arg::None);
        for i in 0..2 {
            place[i] = if a[i] == b[i] {
                a[i]
            } else {
                self.vector_node(Node::new(VCndmaskB32, &[], &[b[i], a[i], mask]))[0]
            };
        }
        place
    }
}
