//! `if` and `loop`, as they are or under a mask.
//!
//! An emulated lane operation has barriers, which every thread of the block must reach. So a region
//! that holds one, and that not all threads agree on, loses its branch: all threads run it, and a
//! mask keeps those that should not from touching memory.

use wavelift_kir::Binary::And;
use wavelift_kir::{Op, Region, Value, Values};

use super::{Lowering, Result};

/// It bounds the stack.
const MAX_DEPTH: usize = 512;

impl Lowering<'_> {
    /// Rebuilds instructions up to and without the next marker of the enclosing region.
    pub(super) fn sequence(&mut self) -> Result {
        while let Some(&value) = self.rest.next() {
            if !self.uses.is_live(value) {
                continue;
            }
            self.at = value;
            self.b.set_span(self.old.span(value));
            match self.old.op(value) {
                Op::Else(_) | Op::EndIf(_) | Op::ExitIf(_) | Op::Continue(_) => break,
                Op::If(region) | Op::Loop(region) => self.region(region)?,
                _ => self.instruction(value)?,
            }
        }
        Ok(())
    }

    fn region(&mut self, region: Region) -> Result {
        if self.depth == MAX_DEPTH {
            let cause = format!("control flow nests more than {MAX_DEPTH} deep here");
            return self.refuse(cause, "flatten it");
        }
        self.depth += 1;
        let markers = self.old.markers(region);
        let is_loop = matches!(self.old.op(markers.open), Op::Loop(_));
        let is_masked = self.emulation.as_ref().is_some_and(|emulation| {
            emulation.needs_all_threads(region)
                && (self.active.is_some() || emulation.splits_block(self.old, region))
        });
        let results = match (is_masked, is_loop) {
            (true, true) => self.masked_loop(region)?,
            (true, false) => self.masked_if(region)?,
            (false, true) => self.only_where(self.active, |this| this.plain_loop(region))?,
            (false, false) => self.only_where(self.active, |this| this.plain_if(region))?,
        };
        self.bind_results(markers.close, &results);
        self.depth -= 1;
        Ok(())
    }

    /// Runs `body` where `condition` holds, or everywhere without one. Its values are 0 elsewhere.
    pub(super) fn only_where(
        &mut self,
        condition: Option<Value>,
        body: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<Values> {
        let Some(condition) = condition else { return body(self) };
        let outer = self.active.take();
        let is_certain = self.b.constant(condition) == Some(1);
        if !is_certain {
            self.b.begin_if(condition);
        }
        let values = body(self)?;
        self.active = outer;
        if is_certain {
            return Ok(values);
        }
        self.b.begin_else(&values);
        let zeros: Values = values.iter().map(|&value| self.b.bits(self.b.ty(value), 0)).collect();
        Ok(self.b.end_if(&zeros))
    }

    fn plain_if(&mut self, region: Region) -> Result<Values> {
        let markers = self.old.markers(region);
        let condition = self.condition(markers.open);
        self.b.begin_if(condition);
        let first = self.arm(markers.middle, markers.close)?;
        self.b.begin_else(&first);
        let second = self.arm(markers.close, markers.close)?;
        Ok(self.b.end_if(&second))
    }

    fn masked_if(&mut self, region: Region) -> Result<Values> {
        let (markers, outer) = (self.old.markers(region), self.active);
        let (condition, active) = (self.condition(markers.open), self.is_active());
        self.active = Some(self.b.binary(And, active, condition));
        let first = self.arm(markers.middle, markers.close)?;
        let otherwise = self.b.not(condition);
        self.active = Some(self.b.binary(And, active, otherwise));
        let second = self.arm(markers.close, markers.close)?;
        self.active = outer;
        Ok(self.choose(condition, &first, &second))
    }

    fn plain_loop(&mut self, region: Region) -> Result<Values> {
        let (old, markers) = (self.old, self.old.markers(region));
        let first = self.passed(old.args(markers.open), markers.open);
        let carried = self.b.begin_loop(&first);
        if markers.finite {
            self.b.assume_finite();
        }
        self.bind_results(markers.open, &carried);
        for result in old.results(markers.open).filter(|&result| self.uses.is_live(result)) {
            self.b.assume_range(self.new[result.index()], old.range(result));
        }
        self.sequence()?;
        let finals = self.passed(&old.args(markers.middle)[1..], markers.close);
        let condition = self.condition(markers.middle);
        self.b.exit_if(condition, &finals);
        let next = self.arm(markers.close, markers.open)?;
        Ok(self.b.end_loop(&next))
    }

    /// All threads go round until the last has left. Each carries what it left with.
    fn masked_loop(&mut self, region: Region) -> Result<Values> {
        let (old, markers, outer) = (self.old, self.old.markers(region), self.active);
        let mut first = self.passed(old.args(markers.open), markers.open);
        let count = first.len();
        first.push(self.is_active());
        for result in old.results(markers.close).filter(|&result| self.uses.is_live(result)) {
            first.push(self.b.bits(old.ty(result), 0));
        }
        let carried = self.b.begin_loop(&first);
        let (active, kept) = (carried[count], &carried[count + 1..]);
        self.bind_results(markers.open, &carried[..count]);
        self.active = Some(active);
        self.sequence()?;

        let finals = self.passed(&old.args(markers.middle)[1..], markers.close);
        let finals = self.choose(active, &finals, kept);
        let leaves = self.condition(markers.middle);
        let stays = self.b.not(leaves);
        let stays = self.b.binary(And, active, stays);
        let all_left = self.holds_nowhere(stays);
        self.b.exit_if(all_left, &finals);

        self.active = Some(stays);
        let mut next = self.arm(markers.close, markers.open)?;
        next.push(stays);
        next.extend(finals);
        self.active = outer;
        Ok(self.b.end_loop(&next))
    }

    /// Rebuilds up to the marker `end`, and gives what that passes to the results of `owner`.
    fn arm(&mut self, end: Value, owner: Value) -> Result<Values> {
        self.sequence()?;
        Ok(self.passed(self.old.args(end), owner))
    }

    /// The new values for those of `values` that become live results of `owner`.
    fn passed(&mut self, values: &[Value], owner: Value) -> Values {
        let mut passed = Values::new();
        for (i, &value) in values.iter().enumerate() {
            if self.uses.is_live(owner.result(i)) {
                passed.push(self.rebuilt(value));
            }
        }
        passed
    }

    fn condition(&mut self, marker: Value) -> Value {
        self.rebuilt(self.old.arg(marker, 0))
    }

    pub(super) fn is_active(&mut self) -> Value {
        self.active.unwrap_or_else(|| self.b.boolean(true))
    }

    fn choose(&mut self, condition: Value, first: &[Value], second: &[Value]) -> Values {
        first.iter().zip(second).map(|(&a, &b)| self.b.select(condition, a, b)).collect()
    }
}
