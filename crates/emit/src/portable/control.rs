//! `if` and `loop`, as they are or under a mask.
//!
//! Every thread of the block must reach a barrier, and an emulated lane operation has barriers too.
//! So a region that holds either, and that not all threads agree on, loses its branch: all threads
//! run it, and a mask keeps those that should not from touching memory.

use wavelift_kir::Binary::And;
use wavelift_kir::{Op, Region, Value, Values};

use super::{Lowering, Result};

/// Drivers' compilers recurse on nesting.
const MAX_DEPTH: usize = 512;

/// A region that is being rebuilt.
pub(super) struct Open {
    /// `Lowering::active` outside it.
    outer: Option<Value>,
    form: Form,
}

enum Form {
    /// It keeps its branch.
    Plain,
    /// All threads run both arms.
    MaskedIf { condition: Value },
    /// All threads go round until the last has left. Each carries what it left with.
    MaskedLoop { finals: Values },
}

impl Lowering<'_> {
    pub(super) fn open_region(&mut self, region: Region) -> Result {
        if self.open.len() == MAX_DEPTH {
            let cause = format!("control flow nests more than {MAX_DEPTH} deep here");
            return self.refuse(cause, "flatten it");
        }
        let (marker, outer) = (self.old.markers(region).open, self.active);
        let is_masked = self.emulation.as_ref().is_some_and(|emulation| {
            emulation.needs_all_threads(region)
                && (self.active.is_some() || emulation.splits_block(self.old, region))
        });
        let form = match self.old.op(marker) {
            Op::Loop(_) if is_masked => self.open_masked_loop(region),
            _ if is_masked => {
                let (condition, active) = (self.b.rebuilt_arg(marker, 0), self.is_active());
                self.active = Some(self.b.binary(And, active, condition));
                Form::MaskedIf { condition }
            }
            _ => {
                self.begin_guard(outer);
                self.b.copy(marker);
                Form::Plain
            }
        };
        self.open.push(Open { outer, form });
        Ok(())
    }

    /// Rebuilds an `Else` or an `ExitIf`.
    pub(super) fn pass_middle(&mut self, region: Region) {
        let Some(mut open) = self.open.pop() else { return };
        let marker = self.old.markers(region).middle;
        match &mut open.form {
            Form::Plain => self.b.copy(marker),
            Form::MaskedIf { condition } => {
                self.active = open.outer;
                let (active, otherwise) = (self.is_active(), self.b.not(*condition));
                self.active = Some(self.b.binary(And, active, otherwise));
            }
            Form::MaskedLoop { finals } => {
                let (active, leaving) = (self.is_active(), self.b.passed(marker));
                *finals = self.choose(active, &leaving, finals);
                let leaves = self.b.rebuilt_arg(marker, 0);
                let stays = self.b.not(leaves);
                let stays = self.b.binary(And, active, stays);
                let all_left = self.holds_nowhere(stays);
                self.b.exit_if(all_left, finals);
                self.active = Some(stays);
            }
        }
        self.open.push(open);
    }

    pub(super) fn close_region(&mut self, region: Region) {
        let Some(Open { outer, form }) = self.open.pop() else { return };
        let (old, markers) = (self.old, self.old.markers(region));
        let results = match form {
            Form::Plain => {
                self.b.copy(markers.close);
                let mut results: Values = old.results(markers.close).collect();
                results.retain(|result| self.b.uses.is_live(*result));
                let results = results.into_iter().map(|result| self.b.rebuilt(result)).collect();
                self.end_guard(outer, results)
            }
            Form::MaskedIf { condition } => {
                let [first, second] = [markers.middle, markers.close].map(|end| self.b.passed(end));
                self.choose(condition, &first, &second)
            }
            Form::MaskedLoop { finals } => {
                let mut next = self.b.passed(markers.close);
                next.push(self.is_active());
                next.extend(finals);
                self.b.end_loop(&next)
            }
        };
        self.active = outer;
        self.b.bind_results(markers.close, &results);
    }

    fn open_masked_loop(&mut self, region: Region) -> Form {
        let (old, markers) = (self.old, self.old.markers(region));
        let mut first = self.b.passed(markers.open);
        first.push(self.is_active());
        for result in old.results(markers.close) {
            if self.b.uses.is_live(result) {
                first.push(self.b.bits(old.ty(result), 0));
            }
        }
        let carried = self.b.begin_loop(&first);
        let added = self.b.bind_results(markers.open, &carried);
        self.active = Some(added[0]);
        Form::MaskedLoop { finals: added[1..].into() }
    }

    /// Runs `body` where `condition` holds, or everywhere without one. Its values are 0 elsewhere.
    pub(super) fn only_where(
        &mut self,
        condition: Option<Value>,
        body: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<Values> {
        let outer = self.active;
        self.begin_guard(condition);
        let values = body(self)?;
        self.active = outer;
        Ok(self.end_guard(condition, values))
    }

    /// Starts code that runs only where `condition` holds, and so needs no mask.
    fn begin_guard(&mut self, condition: Option<Value>) {
        let Some(condition) = condition else { return };
        self.active = None;
        if self.b.constant(condition) != Some(1) {
            self.b.begin_if(condition);
        }
    }

    fn end_guard(&mut self, condition: Option<Value>, values: Values) -> Values {
        if condition.is_none_or(|condition| self.b.constant(condition) == Some(1)) {
            return values;
        }
        self.b.begin_else(&values);
        let b = &mut *self.b;
        let zeros: Values = values.iter().map(|&value| b.bits(b.ty(value), 0)).collect();
        b.end_if(&zeros)
    }

    pub(super) fn is_active(&mut self) -> Value {
        self.active.unwrap_or_else(|| self.b.boolean(true))
    }

    fn choose(&mut self, condition: Value, first: &[Value], second: &[Value]) -> Values {
        first.iter().zip(second).map(|(&a, &b)| self.b.select(condition, a, b)).collect()
    }
}
