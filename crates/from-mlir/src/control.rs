//! Structured control flow, and calls.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_mlir::{self as mlir, OpKind, key};

use crate::Importer;
use crate::values::{Slot, Slots};
use wavelift_kir::{Binary, Predicate, Signedness, Value, Values};

impl Importer<'_> {
    /// Imports a region whose arguments are bound, and gives the values that it ends with.
    pub(crate) fn region(&mut self, region: mlir::Region) -> Result<Slots> {
        let (ir, owner) = (self.ir, self.op);
        let Some(entry) = ir.entry(region) else { return Ok(Slots::new()) };
        let is_straight = ir.block_count(region) == 1
            && ir.last_op(entry).is_some_and(|last| ir.kind(last) != OpKind::UbUnreachable);
        let results = self.nested(|this| match is_straight {
            true => this.block(entry).map(|last| this.slots_of(ir.operands(last))),
            false => this.graph(region),
        })?;
        self.enter(owner);
        Ok(results)
    }

    /// Imports a region with these arguments.
    fn region_with(&mut self, region: mlir::Region, arguments: &[Slot]) -> Result<Slots> {
        self.bind_all(self.arguments(region), arguments);
        self.region(region)
    }

    /// Imports a loop's body, whose arguments are like `like` and have these parts.
    fn carried_region(
        &mut self,
        region: mlir::Region,
        like: &[Slot],
        parts: &[Value],
    ) -> Result<Slots> {
        let slots = self.unflatten(like, parts);
        // The induction variable of an `scf.for` comes before what the loop carries.
        let arguments = self.arguments(region);
        for (argument, slot) in arguments.iter().skip(arguments.len() - slots.len()).zip(slots) {
            self.bind_carried(argument, slot)?;
        }
        self.conditionally(|this| this.region(region))
    }

    pub(crate) fn arguments(&self, region: mlir::Region) -> mlir::Values {
        self.ir.entry(region).map(|entry| self.ir.arguments(entry)).unwrap_or_default()
    }

    /// Applies the region of the current operation to scalars, for the scalar that it yields.
    pub(crate) fn apply_body(&mut self, arguments: &[Value]) -> Result<Value> {
        let slots: Slots = arguments.iter().map(|&argument| self.new_slot(&[argument])).collect();
        let region = self.ir.regions(self.op)[0];
        let yielded = self.conditionally(|this| this.region_with(region, &slots))?;
        Ok(self.parts(yielded[0])[0])
    }

    /// Gives the current operation the results of a region.
    pub(crate) fn inline_region(&mut self, region: mlir::Region) -> Result<()> {
        let results = self.region(region)?;
        self.bind_all(self.ir.results(self.op), &results);
        Ok(())
    }

    pub(crate) fn call(&mut self) -> Result<()> {
        let ir = self.ir;
        let callee =
            ir.referenced_symbol(self.op, key::CALLEE).expect("the verifier resolves the callee");
        let (name, body) = (ir.symbol_name(callee).unwrap_or_default(), ir.regions(callee)[0]);
        if let Some(why) = ir.unread_body(body) {
            return Err(Box::new(why.clone()));
        }
        if ir.entry(body).is_none() {
            let cause = format!("calls `@{name}`, which has no body");
            return self.refuse(&cause, "define it in this module: wavelift links with nothing");
        }
        if let Some(&number) = self.real.get(&callee) {
            return self.real_call(number, callee);
        }
        if self.calls.contains(&callee) {
            *self.recurses = self.options.stack_bytes.is_some();
            let cause = format!("makes `@{name}` recursive, and this device has no stack");
            return self
                .refuse(&cause, "turn the recursion into a loop, or compile it for an AMD chip");
        }
        if self.calls.is_empty() {
            self.check_call(callee)?;
        }
        self.bind_all(self.arguments(body), &self.slots_of(ir.operands(self.op)));
        self.calls.push(callee);
        self.inline_region(body)?;
        self.calls.pop();
        Ok(())
    }

    /// The values of `first` where `condition` holds, and those of `second` elsewhere.
    pub(crate) fn branch(
        &mut self,
        condition: Value,
        first: impl FnOnce(&mut Self) -> Result<Slots>,
        second: impl FnOnce(&mut Self) -> Result<Slots>,
    ) -> Result<Slots> {
        match self.b.constant(condition) {
            Some(0) => return second(self),
            Some(_) => return first(self),
            None => self.b.begin_if(condition),
        }
        let first = self.conditionally(first)?;
        self.b.begin_else(&self.flatten(&first));
        let second = self.conditionally(second)?;
        self.check_meeting(&first, &second)?;
        let parts = self.b.end_if(&self.flatten(&second));
        Ok(self.unflatten(&first, &parts))
    }

    /// The scalars that `build` gives where `condition` holds, and `otherwise` elsewhere.
    pub(crate) fn where_true(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        build: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<Values> {
        let first = |this: &mut Self| build(this).map(|parts| smallvec![this.new_slot(&parts)]);
        let slots =
            self.branch(condition, first, |this| Ok(smallvec![this.new_slot(otherwise)]))?;
        Ok(self.flatten(&slots))
    }

    /// The condition of an `scf.if`, or whether the operands of an `affine.if` lie in its set.
    fn condition(&mut self) -> Value {
        let set = self.ir.attr(self.op, key::CONDITION).and_then(|set| self.ir.affine_set(set));
        let Some(set) = set.filter(|_| self.ir.kind(self.op) == OpKind::AffineIf) else {
            return self.scalar(self.operand(0));
        };
        let (values, always) = (self.apply_map(&set.constraints, 0), self.b.boolean(true));
        values.into_iter().zip(&set.equalities).fold(always, |all, (value, &is_equality)| {
            let holds = self.b.compare_int(
                if is_equality { Predicate::EQ } else { Predicate::SGE },
                value,
                0,
            );
            self.b.binary(Binary::And, all, holds)
        })
    }

    pub(crate) fn if_else(&mut self) -> Result<()> {
        let (condition, regions) = (self.condition(), self.ir.regions(self.op));
        let results =
            self.branch(condition, |this| this.region(regions[0]), |this| this.region(regions[1]))?;
        self.bind_all(self.ir.results(self.op), &results);
        Ok(())
    }

    pub(crate) fn index_switch(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (flag, regions) = (self.scalar(self.operand(0)), ir.regions(op));
        let mut cases: Vec<_> = ir
            .ints_attr(op, key::CASES)
            .iter()
            .copied()
            .zip(regions[1..].iter().copied())
            .collect();
        cases.sort_unstable_by_key(|&(value, _)| value);
        let mut is_case = self.b.boolean(false);
        for &(value, _) in &cases {
            let is_this = self.b.compare_int(Predicate::EQ, flag, value);
            is_case = self.b.binary(Binary::Or, is_case, is_this);
        }
        let results = self.branch(
            is_case,
            |this| this.search_cases(flag, &cases),
            |this| this.region(regions[0]),
        )?;
        self.bind_all(ir.results(op), &results);
        Ok(())
    }

    /// Runs the one of some sorted cases that `flag` is known to equal.
    fn search_cases(&mut self, flag: Value, cases: &[(i64, mlir::Region)]) -> Result<Slots> {
        if let [(_, region)] = *cases {
            return self.region(region);
        }
        let (low, high) = cases.split_at(cases.len() / 2);
        let is_low = self.b.compare_int(Predicate::SLT, flag, high[0].0);
        self.nested(|this| {
            this.branch(
                is_low,
                |this| this.search_cases(flag, low),
                |this| this.search_cases(flag, high),
            )
        })
    }

    pub(crate) fn while_loop(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let first = self.slots_of(ir.operands(op));
        let carried = self.b.begin_loop(&self.flatten(&first));
        let passed = self.carried_region(ir.regions(op)[0], &first, &carried)?;
        let (goes_on, passed) = (self.parts(passed[0])[0], &passed[1..]);
        let is_done = self.b.not(goes_on);
        self.b.exit_if(is_done, &self.flatten(passed));
        let next = self.conditionally(|this| this.region_with(ir.regions(op)[1], passed))?;
        self.check_meeting(&first, &next)?;
        let finals = self.b.end_loop(&self.flatten(&next));
        self.define_carried(passed, &finals)
    }

    /// The start, the end and the step of an `scf.for` or an `affine.for`.
    fn bounds(&mut self) -> [Value; 3] {
        let (ir, op) = (self.ir, self.op);
        let maps = [key::LOWER_BOUND_MAP, key::UPPER_BOUND_MAP].map(|name| ir.map_attr(op, name));
        let (OpKind::AffineFor, [Some(lower), Some(upper)]) = (ir.kind(op), maps) else {
            return [0, 1, 2].map(|position| self.scalar(self.operand(position)));
        };
        let step = self.index(ir.int_attr(op, key::STEP).unwrap_or(1));
        [
            self.affine_extreme(lower, 0, Binary::SMax),
            self.affine_extreme(upper, 1, Binary::SMin),
            step,
        ]
    }

    /// Inside a kernel, one thread runs all iterations of an `scf.parallel`, in order.
    pub(crate) fn parallel_loop(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (body, first) = (ir.regions(op)[0], self.slots_of(ir.operand_group(op, 3)));
        let (mut loops, mut carried) = (Vec::new(), self.flatten(&first));
        for (position, index) in self.arguments(body).iter().enumerate() {
            let bounds = [0, 1, 2].map(|group| self.scalar(ir.operand_group(op, group)[position]));
            let counted = self.b.begin_for(bounds, self.loop_signedness(op), &carried);
            let slot = self.new_slot(&[counted.index]);
            self.slots.insert(index, slot);
            carried.clone_from(&counted.carried);
            loops.push(counted);
        }
        let (totals, terms) =
            (self.unflatten(&first, &carried), self.conditionally(|this| this.region(body))?);
        let reducers = ir.ops_in(body).last().map_or(&[][..], |end| ir.regions(end));
        let mut next = Slots::new();
        for ((&reducer, total), term) in reducers.iter().zip(totals).zip(terms) {
            next.extend(self.conditionally(|this| this.region_with(reducer, &[total, term]))?);
        }
        self.check_meeting(&first, &next)?;
        let finals = loops
            .into_iter()
            .rev()
            .fold(self.flatten(&next), |next, counted| self.b.end_for(counted, &next));
        self.define_carried(&first, &finals)
    }

    pub(crate) fn for_loop(&mut self) -> Result<()> {
        let (ir, op, [from, to, step]) = (self.ir, self.op, self.bounds());
        let carried = &ir.operands(op)[ir.operands(op).len() - ir.results(op).len()..];
        let (body, first) = (ir.regions(op)[0], self.slots_of(carried));
        let (ty, signedness) = (self.b.ty(from), self.loop_signedness(op));
        if self.b.constant(step).is_some_and(|step| {
            step == 0 || signedness == Signedness::Signed && ty.signed(step) < 0
        }) {
            return self.refuse(
                "has a step that is not positive",
                "count upwards, and subtract the index",
            );
        }
        let counter = self.arguments(body).slice(0, 1);
        let counted = self.b.begin_for([from, to, step], signedness, &self.flatten(&first));
        let index = self.new_slot(&[counted.index]);
        self.bind_all(counter, &[index]);
        let next = self.carried_region(body, &first, &counted.carried)?;
        self.check_meeting(&first, &next)?;
        let finals = self.b.end_for(counted, &self.flatten(&next));
        self.define_carried(&first, &finals)
    }

    fn loop_signedness(&self, op: mlir::Op) -> Signedness {
        if self.ir.has_attr(op, key::UNSIGNED_CMP) {
            Signedness::Unsigned
        } else {
            Signedness::Signed
        }
    }

    fn define_carried(&mut self, like: &[Slot], parts: &[Value]) -> Result<()> {
        let slots = self.unflatten(like, parts);
        self.ir
            .results(self.op)
            .iter()
            .zip(slots)
            .try_for_each(|(result, slot)| self.bind_carried(result, slot))
    }
}
