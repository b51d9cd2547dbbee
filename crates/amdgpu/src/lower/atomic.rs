//! Each atomic as `target` plans it, issued once for a wave whose lanes all hit one address.

use wavelift_base::Remark;
use wavelift_kir::{
    Address, AtomicKind, Binary, Builder, Id, Predicate, Scope, Space, Type, Unary, Value, Write,
};
use wavelift_target::{AtomicPlan, AtomicQuery, AtomicType, FloatAtomics};

use super::Lowering;

impl Lowering<'_> {
    /// Rebuilds the atomic `value` at a new address, and gives the old value in memory.
    pub(super) fn atomic(
        &mut self,
        value: Value,
        address: Address,
        scope: Scope,
        kind: AtomicKind,
        operand: Value,
    ) -> Value {
        let ty = self.b.ty(operand);
        let query = AtomicQuery {
            kind,
            ty: ty.atomic().unwrap_or(AtomicType::I8),
            space: address.space,
            result_used: self.b.uses.count(value) > 0,
            scope,
            assumptions: address.flags.assumptions,
        };
        let plan = self.settings.plan_atomic(query);
        let is_associative = ty.is_integer() && Binary::of_atomic(kind, ty).is_some();
        let combines =
            is_associative && !address.flags.volatile && self.hits_one_address(value, query);
        self.explain_atomic(value, query, plan, combines);
        if !combines {
            return self.issue(plan, address, scope, kind, operand);
        }

        let everyone = self.b.boolean(true);
        let active = self.b.ballot(everyone);
        let rank = self.b.lanes_below(active);
        let (total, before) =
            if self.is_divergent(self.old.arg(value, 2)) || kind == AtomicKind::Mul {
                scan_lanes(&mut self.b, kind, operand, active)
            } else {
                repeat_for_lanes(&mut self.b, kind, operand, active, rank)
            };
        let is_leader = self.b.compare_int(Predicate::EQ, rank, 0);
        self.b.begin_if(is_leader);
        let old = self.issue(plan, address, scope, kind, total);
        self.b.begin_else(&[old]);
        let old = self.b.end_if(&[total])[0];
        let old = self.b.first_lane(old);
        self.b.combine(kind, old, before)
    }

    fn hits_one_address(&mut self, value: Value, query: AtomicQuery) -> bool {
        let is_alone = self
            .open_arms
            .iter()
            .rev()
            .take(16)
            .any(|&(test, outcome)| wavelift_kir::picks_one_lane(self.old, test, outcome));
        // Outside a buffer, every lane must get 0.
        let may_be_dropped =
            self.old.ty(self.old.arg(value, 0)) == Type::Buffer && query.result_used;
        let mut is_uniform = |i| !self.is_divergent(self.old.arg(value, i));
        !is_alone && !may_be_dropped && is_uniform(0) && is_uniform(1)
    }

    fn issue(
        &mut self,
        plan: AtomicPlan,
        address: Address,
        scope: Scope,
        kind: AtomicKind,
        operand: Value,
    ) -> Value {
        if plan == AtomicPlan::Native {
            return self.b.atomic(address, scope, kind, operand);
        }
        let ty = self.b.ty(operand);
        let update = self.b.begin_update(address, scope, ty);
        let new = match kind {
            AtomicKind::Minimum => self.min_max(Binary::Minimum, [update.old, operand], [false; 2]),
            AtomicKind::Maximum => self.min_max(Binary::Maximum, [update.old, operand], [false; 2]),
            _ => self.b.combine(kind, update.old, operand),
        };
        let may_skip = kind.is_min_or_max() && address.flags.assumptions.allow_skipped_writes();
        self.b.end_update(update, new, if may_skip { Write::IfChanged } else { Write::Always })
    }

    fn explain_atomic(
        &mut self,
        value: Value,
        query: AtomicQuery,
        plan: AtomicPlan,
        combines: bool,
    ) {
        let (chip, span) = (self.settings.target.chip, self.old.span(value));
        let wanted_native =
            self.settings.float_atomics == FloatAtomics::Native && query.ty.is_float();
        self.remarks.add(wanted_native && plan != AtomicPlan::Native, || {
            let place = match query.space {
                Space::Buffer => "buffer",
                Space::Workgroup => "LDS",
                _ => "global",
            };
            let (code, because, remedy) = match plan {
                AtomicPlan::Native => ("one instruction", None, None),
                AtomicPlan::Loop(reason) => (
                    "a compare-and-swap loop",
                    Some(reason.cause(chip)),
                    reason.remedy(chip, query),
                ),
            };
            let once = if combines { ", issued once for each wave," } else { "" };
            let AtomicQuery { ty, kind, .. } = query;
            let became =
                format!("this {ty} {kind} in {place} memory{once} is {code} on {}", chip.name);
            Remark { span, warning: false, became, because, remedy }
        });
    }
}

/// The operand that changes nothing.
fn identity(b: &mut Builder, kind: AtomicKind, ty: Type) -> Value {
    let bits = match kind {
        AtomicKind::Mul => 1,
        AtomicKind::And | AtomicKind::UMin => ty.mask(),
        AtomicKind::SMin => ty.mask() >> 1,
        AtomicKind::SMax => ty.sign_bit(),
        _ => 0,
    };
    b.bits(ty, bits)
}

/// What all active lanes combine to, and what those below this one do, if all have one operand.
fn repeat_for_lanes(
    b: &mut Builder,
    kind: AtomicKind,
    operand: Value,
    active: Value,
    rank: Value,
) -> (Value, Value) {
    let ty = b.ty(operand);
    let count = count_bits(b, Unary::CountOnes, active);
    let mut times = |count: Value| {
        let count =
            if kind == AtomicKind::Xor { b.binary_int(Binary::And, count, 1) } else { count };
        let count = b.resize(count, ty, wavelift_kir::Signedness::Unsigned);
        b.binary(Binary::Mul, operand, count)
    };
    if matches!(kind, AtomicKind::Add | AtomicKind::Xor) {
        return (times(count), times(rank));
    }
    let (is_first, nothing) = (b.compare_int(Predicate::EQ, rank, 0), identity(b, kind, ty));
    (operand, b.select(is_first, nothing, operand))
}

/// The same for any operands, by a scalar loop over the active lanes.
fn scan_lanes(b: &mut Builder, kind: AtomicKind, operand: Value, active: Value) -> (Value, Value) {
    let nothing = identity(b, kind, b.ty(operand));
    let carried = b.begin_loop(&[active, nothing, nothing]);
    b.assume_finite();
    let (waiting, total, before) = (carried[0], carried[1], carried[2]);
    let lane = count_bits(b, Unary::TrailingZeros, waiting);
    let own_lane = b.id(Id::Lane);
    let is_own = b.compare(Predicate::EQ, own_lane, lane);
    let before = b.select(is_own, total, before);
    let contribution = b.shuffle(operand, lane);
    let total = b.combine(kind, total, contribution);
    let below = b.binary_int(Binary::Sub, waiting, 1);
    let waiting = b.binary(Binary::And, waiting, below);
    let done = b.compare_int(Predicate::EQ, waiting, 0);
    b.exit_if(done, &[total, before]);
    let results = b.end_loop(&[waiting, total, before]);
    (results[0], results[1])
}

/// A count of the bits of a ballot, as an `I32`.
fn count_bits(b: &mut Builder, op: Unary, mask: Value) -> Value {
    let count = b.unary(op, mask);
    b.truncate(count, Type::I32)
}
