//! Where threads are going next, and how that is carried out of an `if` or a loop.

use std::collections::btree_map::{BTreeMap, Entry};

use smallvec::SmallVec;
use wavelift_base::Result;

use super::{Arguments, Graph};
use crate::{Binary, Builder, Value, Values};

/// Where a jump leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// To a block, by its number in the graph.
    Block(usize),
    /// To the end of the graph.
    Exit,
}

/// A branch that some threads take.
#[derive(Clone)]
pub struct Jump<Slot> {
    /// Where it leads.
    pub target: Target,
    /// Whether this thread takes it.
    pub taken: Value,
    /// They are any values where it is not taken.
    pub arguments: Arguments<Slot>,
}

impl<Slot: Copy> Jump<Slot> {
    /// Also stands for `other`, which has the same target.
    fn absorb(&mut self, graph: &mut impl Graph<Slot = Slot>, other: &Jump<Slot>) -> Result<()> {
        graph.check_meeting(&self.arguments, &other.arguments)?;
        for (own_slot, &other_slot) in self.arguments.iter_mut().zip(&other.arguments) {
            let mut parts = Values::from_slice(graph.parts(other_slot));
            for (i, part) in parts.iter_mut().enumerate() {
                let own_part = graph.parts(*own_slot)[i];
                *part = graph.builder().select(other.taken, *part, own_part);
            }
            *own_slot = graph.slot_like(other_slot, &parts);
        }
        self.taken = graph.builder().binary(Binary::Or, self.taken, other.taken);
        Ok(())
    }
}

/// Jumps that stand aside until their target's turn, so that no `if` before it has to carry them.
/// Without this, a branch with many targets would take cubic time.
pub(super) struct Parked<G: Graph>(pub BTreeMap<Target, Jump<G::Slot>>);

impl<G: Graph> Default for Parked<G> {
    fn default() -> Self {
        Parked(BTreeMap::new())
    }
}

impl<G: Graph> Parked<G> {
    /// As [`Flow::add`].
    pub fn add(&mut self, graph: &mut G, new: Jump<G::Slot>) -> Result<()> {
        match self.0.entry(new.target) {
            _ if graph.builder().constant(new.taken) == Some(0) => {}
            Entry::Occupied(mut old) => old.get_mut().absorb(graph, &new)?,
            Entry::Vacant(place) => _ = place.insert(new),
        }
        Ok(())
    }
}

/// The branches that threads have taken and not yet followed. Each thread has taken exactly one,
/// unless its own is [`Parked`].
pub(super) struct Flow<G: Graph> {
    /// No two have the same target.
    pub jumps: Vec<Jump<G::Slot>>,
    /// The values of the innermost loop that are used after it, for the threads that leave it.
    /// They are sorted by name.
    pub escaping: Vec<(G::Name, G::Slot)>,
}

impl<G: Graph> Flow<G> {
    pub fn of(jumps: Vec<Jump<G::Slot>>) -> Flow<G> {
        Flow { jumps, escaping: Vec::new() }
    }

    pub fn jump_to(&self, target: Target) -> Option<&Jump<G::Slot>> {
        self.jumps.iter().find(|jump| jump.target == target)
    }

    /// As [`Self::jump_to`], for asking about every target.
    fn finder<'a>(&'a self) -> impl Fn(Target) -> Option<&'a Jump<G::Slot>> {
        let mut sorted: SmallVec<[&Jump<_>; 4]> = self.jumps.iter().collect();
        sorted.sort_unstable_by_key(|jump| jump.target);
        move |target| {
            sorted.binary_search_by_key(&target, |jump| jump.target).ok().map(|at| sorted[at])
        }
    }

    fn escape(&self, name: G::Name) -> Option<G::Slot> {
        let found = self.escaping.binary_search_by_key(&name, |entry| entry.0);
        found.ok().map(|at| self.escaping[at].1)
    }

    /// Moves the jumps whose targets pass a test into a flow of their own.
    pub fn take(&mut self, test: impl Fn(Target) -> bool) -> Flow<G> {
        Flow::of(self.jumps.extract_if(.., |jump| test(jump.target)).collect())
    }

    /// Whether this thread takes any of the jumps.
    pub fn takes_any(&self, b: &mut Builder) -> Value {
        let never = b.boolean(false);
        self.jumps.iter().fold(never, |any, jump| b.binary(Binary::Or, any, jump.taken))
    }

    /// Adds a jump, which joins any that already has its target.
    pub fn add(&mut self, graph: &mut G, new: Jump<G::Slot>) -> Result<()> {
        if graph.builder().constant(new.taken) == Some(0) {
            return Ok(());
        }
        match self.jumps.iter_mut().find(|old| old.target == new.target) {
            Some(old) => old.absorb(graph, &new)?,
            None => self.jumps.push(new),
        }
        Ok(())
    }

    /// All values of the flow in one list.
    pub fn flatten(&self, graph: &G) -> Values {
        let mut parts = Values::new();
        for jump in &self.jumps {
            parts.push(jump.taken);
            jump.arguments.iter().for_each(|&slot| parts.extend_from_slice(graph.parts(slot)));
        }
        self.escaping.iter().for_each(|&(_, slot)| parts.extend_from_slice(graph.parts(slot)));
        parts
    }

    /// Gives the flow other values, in the order of [`Self::flatten`]. With all threads in it, a
    /// lone jump is certain.
    pub fn refill(&mut self, graph: &mut G, mut parts: &[Value], has_all_threads: bool) {
        let refill = |graph: &mut G, slot: &mut G::Slot, parts: &mut &[Value]| {
            let (own, rest) = parts.split_at(graph.parts(*slot).len());
            (*slot, *parts) = (graph.slot_like(*slot, own), rest);
        };
        let is_certain = has_all_threads && self.jumps.len() == 1;
        for jump in &mut self.jumps {
            jump.taken = if is_certain { graph.builder().boolean(true) } else { parts[0] };
            parts = &parts[1..];
            jump.arguments.iter_mut().for_each(|slot| refill(graph, slot, &mut parts));
        }
        self.escaping.iter_mut().for_each(|(_, slot)| refill(graph, slot, &mut parts));
    }
}

/// An `if` whose arms are being built.
pub(super) struct Fork {
    condition: Value,
    /// The number of values before it.
    outside: usize,
    /// The flags of the jumps that lead past its first arm, sorted.
    earlier: Vec<(Target, Value)>,
}

impl Fork {
    /// Starts an `if` whose first arm is for the threads of `taken`, and its second for `rest`.
    pub fn begin<G: Graph>(b: &mut Builder, taken: &Flow<G>, rest: &Flow<G>) -> Fork {
        let condition = taken.takes_any(b);
        let mut earlier: Vec<_> = rest.jumps.iter().map(|jump| (jump.target, jump.taken)).collect();
        earlier.sort_unstable();
        let fork = Fork { condition, outside: b.value_count(), earlier };
        b.begin_if(condition);
        fork
    }

    /// Ends it, and joins the flows that its arms end with.
    pub fn end<G: Graph>(
        self,
        graph: &mut G,
        first: &Flow<G>,
        second: &Flow<G>,
        has_all_threads: bool,
    ) -> Result<Flow<G>> {
        let mut flow = Flow { jumps: first.jumps.clone(), escaping: first.escaping.clone() };
        let finders = [first, second].map(Flow::finder);
        let is_new = |jump: &&Jump<_>| finders[0](jump.target).is_none();
        flow.jumps.extend(second.jumps.iter().filter(is_new).cloned());
        flow.escaping.extend(second.escaping.iter().filter(|it| first.escape(it.0).is_none()));
        flow.escaping.sort_by_key(|entry: &(G::Name, _)| entry.0);

        let mut yields = [Values::new(), Values::new()];
        // The places of the flags that are the opposite of the condition, which is not in scope yet.
        let mut opposites = Vec::new();
        for jump in &flow.jumps {
            let jumps = finders.each_ref().map(|find| find(jump.target));
            let b = graph.builder();
            let never = b.boolean(false);
            let [mut x, mut y] = jumps.map(|jump| jump.map_or(never, |jump| jump.taken));
            match (b.constant(x), b.constant(y)) {
                (Some(1), Some(0)) => (x, y) = (self.condition, self.condition),
                (Some(0), Some(1)) => opposites.push(yields[0].len()),
                // A flag from before the `if` is already false for the threads of the first arm.
                (Some(0), _) if self.earlier.binary_search(&(jump.target, y)).is_ok() => x = y,
                _ => {}
            }
            yields[0].push(x);
            yields[1].push(y);
            for position in 0..jump.arguments.len() {
                let slots = jumps.map(|jump| jump.map(|jump| jump.arguments[position]));
                self.join(graph, slots, &mut yields)?;
            }
        }
        for &(name, _) in &flow.escaping {
            self.join(graph, [first.escape(name), second.escape(name)], &mut yields)?;
        }
        let b = graph.builder();
        b.set_first_yields(&yields[0]);
        let mut parts = b.end_if(&yields[1]);
        opposites.into_iter().for_each(|place| parts[place] = b.not(self.condition));
        flow.refill(graph, &parts, has_all_threads);
        Ok(flow)
    }

    /// Lists a value that one arm or both give. In the other, anything will do.
    fn join<G: Graph>(
        &self,
        graph: &mut G,
        slots: [Option<G::Slot>; 2],
        yields: &mut [Values; 2],
    ) -> Result<()> {
        if let [Some(first), Some(second)] = slots {
            graph.check_meeting(&[first], &[second])?;
        }
        for (arm, list) in yields.iter_mut().enumerate() {
            let Some(slot) = slots[arm].or(slots[1 - arm]) else { continue };
            let start = list.len();
            list.extend_from_slice(graph.parts(slot));
            if slots[arm].is_none() {
                let b = graph.builder();
                for part in &mut list[start..] {
                    if part.index() >= self.outside && b.constant(*part).is_none() {
                        *part = b.bits(b.ty(*part), 0);
                    }
                }
            }
        }
        Ok(())
    }
}
