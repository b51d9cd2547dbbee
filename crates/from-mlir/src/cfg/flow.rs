//! Where threads are going next, and how that is carried out of an `if` or a loop.

use wavelift_base::Result;
use wavelift_mlir::{self as mlir};

use crate::Importer;
use crate::values::{Slot, Slots};
use wavelift_kir::{Binary, Value, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    /// A block, by its number in the graph.
    Block(usize),
    /// The end of the region.
    Exit,
}

#[derive(Clone)]
pub(super) struct Jump {
    pub target: Target,
    /// Whether this thread takes it.
    pub taken: Value,
    /// They are any values where it is not taken.
    pub arguments: Slots,
}

/// The branches that threads have taken and not yet followed. Each thread has taken exactly one.
#[derive(Clone, Default)]
pub(super) struct Flow {
    /// No two have the same target.
    pub jumps: Vec<Jump>,
    /// The values of the innermost loop that are used after it, for the threads that leave it.
    pub escaping: Vec<(mlir::Value, Slot)>,
}

impl Flow {
    pub fn jump_to(&self, target: Target) -> Option<&Jump> {
        self.jumps.iter().find(|jump| jump.target == target)
    }

    /// Moves the jumps whose targets pass a test into a flow of their own.
    pub fn take(&mut self, test: impl Fn(Target) -> bool) -> Flow {
        Flow {
            jumps: self.jumps.extract_if(.., |jump| test(jump.target)).collect(),
            escaping: Vec::new(),
        }
    }
}

/// An `if` whose arms have been built, and whose results are being listed.
struct Join {
    condition: Value,
    /// The number of kir values before the `if`.
    outside: usize,
    first: Values,
    second: Values,
}

impl Importer<'_> {
    /// Whether this thread takes any jump of `flow`.
    pub(super) fn takes_any(&mut self, flow: &Flow) -> Value {
        let never = self.b.boolean(false);
        flow.jumps.iter().fold(never, |any, jump| self.b.binary(Binary::Or, any, jump.taken))
    }

    /// Adds a jump, which joins any that already has its target.
    pub(super) fn add_jump(&mut self, flow: &mut Flow, new: Jump) -> Result<()> {
        if self.b.constant(new.taken) == Some(0) {
            return Ok(());
        }
        let Some(old) = flow.jumps.iter_mut().find(|old| old.target == new.target) else {
            flow.jumps.push(new);
            return Ok(());
        };
        self.check_meeting(&old.arguments, &new.arguments)?;
        let pairs = self.flatten(&new.arguments).into_iter().zip(self.flatten(&old.arguments));
        let parts: Values = pairs
            .map(|(new_part, old_part)| self.b.select(new.taken, new_part, old_part))
            .collect();
        old.arguments = self.unflatten(&new.arguments, &parts);
        old.taken = self.b.binary(Binary::Or, old.taken, new.taken);
        Ok(())
    }

    /// The values of a flow in one list.
    pub(super) fn flatten_flow(&self, flow: &Flow) -> Values {
        let mut parts = Values::new();
        for jump in &flow.jumps {
            parts.push(jump.taken);
            parts.extend(self.flatten(&jump.arguments));
        }
        flow.escaping.iter().for_each(|&(_, slot)| parts.extend_from_slice(self.parts(slot)));
        parts
    }

    /// Gives a flow other values, in the order of [`Self::flatten_flow`].
    pub(super) fn refill_flow(&mut self, flow: &mut Flow, parts: &[Value]) {
        let mut next = 0;
        let refill = |this: &mut Self, slot: &mut Slot, next: &mut usize| {
            let count = this.parts(*slot).len();
            *slot = this.slot_like(*slot, &parts[*next..][..count]);
            *next += count;
        };
        let is_certain = flow.jumps.len() == 1;
        for jump in &mut flow.jumps {
            jump.taken = if is_certain { self.b.boolean(true) } else { parts[next] };
            next += 1;
            jump.arguments.iter_mut().for_each(|slot| refill(self, slot, &mut next));
        }
        flow.escaping.iter_mut().for_each(|(_, slot)| refill(self, slot, &mut next));
    }

    /// Builds an `if` in which threads go on from `taken` by `first`, and from `rest` by `second`.
    /// `second` is told where the first arm leads.
    pub(super) fn fork<State>(
        &mut self,
        state: &mut State,
        (taken, rest): (Flow, Flow),
        first: impl FnOnce(&mut Self, &mut State, Flow) -> Result<Flow>,
        second: impl FnOnce(&mut Self, &mut State, Flow, &Flow) -> Result<Flow>,
    ) -> Result<Flow> {
        let condition = self.takes_any(&taken);
        let earlier: Vec<(Target, Value)> =
            rest.jumps.iter().map(|jump| (jump.target, jump.taken)).collect();
        let mut join = Join {
            condition,
            outside: self.b.value_count(),
            first: Values::new(),
            second: Values::new(),
        };
        self.b.begin_if(condition);
        let first = self.conditionally(|this| first(this, state, taken))?;
        self.b.begin_else(&[]);
        let second = self.conditionally(|this| second(this, state, rest, &first))?;

        let mut flow = first.clone();
        flow.jumps.extend(
            second.jumps.iter().filter(|jump| first.jump_to(jump.target).is_none()).cloned(),
        );
        let escape = |flow: &Flow, value| {
            flow.escaping.iter().find(|entry| entry.0 == value).map(|entry| entry.1)
        };
        flow.escaping
            .extend(second.escaping.iter().filter(|entry| escape(&first, entry.0).is_none()));

        // The places of the flags that are the opposite of the condition, which is not in scope yet.
        let mut opposites = Vec::new();
        for jump in &flow.jumps {
            let (a, b) = (first.jump_to(jump.target), second.jump_to(jump.target));
            let never = self.b.boolean(false);
            let (mut x, mut y) = (a.map_or(never, |a| a.taken), b.map_or(never, |b| b.taken));
            match (self.b.constant(x), self.b.constant(y)) {
                (Some(1), Some(0)) => (x, y) = (join.condition, join.condition),
                (Some(0), Some(1)) => opposites.push(join.first.len()),
                // A flag from before the `if` is already false for the threads of the first arm.
                (Some(0), _) if earlier.contains(&(jump.target, y)) => x = y,
                _ => {}
            }
            join.first.push(x);
            join.second.push(y);
            for position in 0..jump.arguments.len() {
                self.join_slots(
                    &mut join,
                    [a, b].map(|jump| jump.map(|jump| jump.arguments[position])),
                )?;
            }
        }
        for &(value, _) in &flow.escaping {
            self.join_slots(&mut join, [escape(&first, value), escape(&second, value)])?;
        }
        self.b.set_first_yields(&join.first);
        let mut parts = self.b.end_if(&join.second);
        opposites.into_iter().for_each(|place| parts[place] = self.b.not(condition));
        self.refill_flow(&mut flow, &parts);
        Ok(flow)
    }

    /// Lists a value that one arm or both give. In the other, anything will do.
    fn join_slots(&mut self, join: &mut Join, [first, second]: [Option<Slot>; 2]) -> Result<()> {
        if let (Some(first), Some(second)) = (first, second) {
            self.check_meeting(&[first], &[second])?;
        }
        for (slot, other, list) in
            [(first, second, &mut join.first), (second, first, &mut join.second)]
        {
            for part in self.flatten(slot.or(other).as_slice()) {
                let is_usable = slot.is_some()
                    || part.index() < join.outside
                    || self.b.constant(part).is_some();
                list.push(if is_usable { part } else { self.b.bits(self.b.ty(part), 0) });
            }
        }
        Ok(())
    }
}
