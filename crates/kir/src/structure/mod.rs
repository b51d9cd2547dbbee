//! Turns a graph of branches into `if`s and loops, without copying any block.
//!
//! The nodes of the `Forest` run in topological order, each inside the node that dominates it. A
//! branch only records where each thread is going, in a `Flow`, and a node runs under an `if` on the
//! flag that leads to it. So threads meet again at the first block that they all reach, which is what
//! barriers and lane operations need. A flag costs a register only if it outlives an `if` or a loop.
//!
//! Nothing here recurses: each open region is a `Frame`.

mod components;
mod flow;
mod forest;
mod natural;
mod search;

use smallvec::SmallVec;
use wavelift_base::{Diagnostic, Result};

use self::flow::{Flow, Fork, Parked};
pub use self::flow::{Jump, Target};
use self::forest::{Cycle, Forest, Node, NodeId};
pub use self::search::{Step, with_searches};
use crate::{Builder, Value};

/// Beyond this depth, the alternatives of a branch follow each other instead of nesting in `else`.
const MAX_ELSE_DEPTH: usize = 48;
/// Beyond so many pending jumps, they are parked.
const MAX_FLOW: usize = 48;

/// The arguments of a block.
pub type Arguments<S> = SmallVec<[S; 4]>;

/// An importer at work on a graph. Its blocks are numbered in reverse postorder, from 0.
pub trait Graph {
    /// A value of the source.
    type Name: Copy + Ord;
    /// What one stands for: any number of values in kir, which are its parts.
    type Slot: Copy;

    /// Where the code goes.
    fn builder(&mut self) -> &mut Builder;

    /// Builds a block, which happens at most once, and adds the jumps that it ends with. Each
    /// thread takes exactly one of them, if there are any.
    fn block(
        &mut self,
        block: usize,
        arguments: &[Self::Slot],
        jumps: &mut Vec<Jump<Self::Slot>>,
    ) -> Result<()>;

    /// Some arguments for a block, where any will do.
    fn any_arguments(&mut self, block: usize) -> Result<Arguments<Self::Slot>>;

    /// The parts of a slot.
    fn parts(&self, slot: Self::Slot) -> &[Value];

    /// A slot like `like`, with other parts.
    fn slot_like(&mut self, like: Self::Slot, parts: &[Value]) -> Self::Slot;

    /// Refuses slots that meet from two paths, if their parts do not correspond.
    fn check_meeting(&self, first: &[Self::Slot], second: &[Self::Slot]) -> Result<()>;

    /// What a value stands for, if its definition has been built.
    fn slot_of(&mut self, name: Self::Name) -> Option<Self::Slot>;

    /// Gives a value the slot that it has after its loop, or none.
    fn rebind(&mut self, name: Self::Name, slot: Option<Self::Slot>) -> Result<()>;

    /// The error for more `if`s and loops inside each other than [`Shape::max_depth`].
    fn too_deep(&self) -> Box<Diagnostic>;
}

/// What is known of a graph before any of it is built.
pub struct Shape<Name> {
    /// For each block, those that it may branch to, once for each edge.
    pub successors: Vec<Vec<usize>>,
    /// For each block, its values that other blocks use, each with such a block.
    pub outside_uses: Vec<Vec<(Name, usize)>>,
    /// How many `if`s and loops may be open at once. It keeps the time linear.
    pub max_depth: usize,
}

/// Builds a graph whose first block has these arguments. It gives the arguments of the jump to
/// [`Target::Exit`], unless no thread takes one.
pub fn structure<G: Graph>(
    graph: &mut G,
    shape: Shape<G::Name>,
    arguments: Arguments<G::Slot>,
) -> Result<Option<Arguments<G::Slot>>> {
    let Shape { successors, outside_uses, max_depth } = shape;
    let forest = Forest::new(&successors, max_depth).ok_or_else(|| graph.too_deep())?;
    let mut escaping = vec![Vec::new(); forest.nodes.len()];
    for (block, uses) in outside_uses.into_iter().enumerate() {
        for (name, user) in uses {
            forest.loops_left(block, user).for_each(|id| escaping[id].push(name));
        }
    }
    let start = Jump { target: Target::Block(0), taken: graph.builder().boolean(true), arguments };
    let mut walk = Walk {
        graph,
        forest: &forest,
        escaping,
        max_depth,
        flow: Flow::of(vec![start]),
        parked: Parked::default(),
        waiting: forest.roots.clone(),
        level: Level { cycle: None, escaping: Vec::new(), depth: 0, exit: None },
        frames: Vec::new(),
        jumps: Vec::new(),
    };
    loop {
        if let Some(id) = walk.waiting.pop() {
            walk.visit(id)?;
            continue;
        }
        walk.unpark()?;
        match walk.frames.pop() {
            Some(frame) => walk.resume(frame)?,
            None => return Ok(walk.flow.jumps.pop().map(|exit| exit.arguments)),
        }
    }
}

struct Walk<'a, G: Graph> {
    graph: &'a mut G,
    forest: &'a Forest,
    /// For each loop that is yet to be built, its values that are used after it.
    escaping: Vec<Vec<G::Name>>,
    max_depth: usize,
    /// Where the threads that are here go next.
    flow: Flow<G>,
    parked: Parked<G>,
    /// The nodes that the innermost open region may still run, the next one last.
    waiting: Vec<NodeId>,
    level: Level<'a, G>,
    frames: Vec<Frame<'a, G>>,
    /// Spare room for the jumps of a block.
    jumps: Vec<Jump<G::Slot>>,
}

/// An open region, and the nodes and jumps that wait outside it.
struct Frame<'a, G: Graph> {
    region: Open<'a, G>,
    waiting: Vec<NodeId>,
    parked: Parked<G>,
}

enum Open<'a, G: Graph> {
    /// `rest` is the flow of the threads that do not run it.
    FirstArm {
        fork: Fork,
        rest: Flow<G>,
    },
    /// `first` is where the first arm leads.
    SecondArm {
        fork: Fork,
        first: Flow<G>,
    },
    Loop {
        node: &'a Node,
        entering: Flow<G>,
        outer: Level<'a, G>,
    },
}

/// The loop that is being built, or the graph itself.
struct Level<'a, G: Graph> {
    cycle: Option<&'a Cycle>,
    /// Its values that are used after it.
    escaping: Vec<G::Name>,
    /// The number of frames directly in its body.
    depth: usize,
    /// The flow that leaves it, once its exit has been built.
    exit: Option<Flow<G>>,
}

fn leaves(forest: &Forest, cycle: Option<&Cycle>, target: Target) -> bool {
    cycle.is_some_and(
        |cycle| !matches!(target, Target::Block(block) if forest.contains(cycle, block)),
    )
}

fn enters(node: &Node, target: Target) -> bool {
    matches!(target, Target::Block(block) if node.entries.contains(&block))
}

impl<'a, G: Graph> Walk<'a, G> {
    /// Runs a node for the threads whose flow leads to it: under an `if`, unless all do.
    fn visit(&mut self, id: NodeId) -> Result<()> {
        let node = &self.forest.nodes[id];
        if self.flow.jumps.len() > MAX_FLOW || !self.parked.0.is_empty() {
            self.park_flow()?;
        }
        let mut taken = self.flow.take(|target| enters(node, target));
        let entries = node.entries.iter().map(|&entry| Target::Block(entry));
        taken.jumps.extend(entries.filter_map(|entry| self.parked.0.remove(&entry)));
        if taken.jumps.is_empty() {
            return Ok(());
        }
        let b = self.graph.builder();
        let is_certain = |jump: &Jump<_>| b.constant(jump.taken) == Some(1);
        let has_others = !self.flow.jumps.is_empty() || !self.parked.0.is_empty();
        if has_others && !taken.jumps.iter().any(is_certain) {
            let fork = Fork::begin(b, &taken, &self.flow);
            let rest = std::mem::replace(&mut self.flow, taken);
            return self.open(Open::FirstArm { fork, rest }, vec![id]);
        }
        self.parked.0.clear();
        self.waiting.extend(&node.dominated);
        match &node.cycle {
            Some(cycle) => self.begin_loop(id, cycle, &taken),
            None => self.run_block(node.entries[0], &taken),
        }
    }

    fn park_flow(&mut self) -> Result<()> {
        self.flow.jumps.drain(..).try_for_each(|jump| self.parked.add(self.graph, jump))
    }

    /// At the end of a region, what is still parked leads out of it.
    fn unpark(&mut self) -> Result<()> {
        if !self.parked.0.is_empty() {
            self.park_flow()?;
            self.flow.jumps.extend(std::mem::take(&mut self.parked.0).into_values());
        }
        Ok(())
    }

    fn open(&mut self, region: Open<'a, G>, inside: Vec<NodeId>) -> Result<()> {
        if self.frames.len() == self.max_depth {
            return Err(self.graph.too_deep());
        }
        let waiting = std::mem::replace(&mut self.waiting, inside);
        self.frames.push(Frame { region, waiting, parked: std::mem::take(&mut self.parked) });
        Ok(())
    }

    /// Goes on after the last node of a region.
    fn resume(&mut self, frame: Frame<'a, G>) -> Result<()> {
        (self.waiting, self.parked) = (frame.waiting, frame.parked);
        let has_all_threads = self.parked.0.is_empty();
        match frame.region {
            Open::FirstArm { fork, rest } => {
                self.graph.builder().begin_else(&[]);
                let first = std::mem::replace(&mut self.flow, rest);
                // The next nodes that the first arm does not lead to can go in the second.
                let is_shared = |&id: &NodeId| {
                    first.jumps.iter().any(|jump| enters(&self.forest.nodes[id], jump.target))
                };
                let after = match has_all_threads && self.frames.len() < MAX_ELSE_DEPTH {
                    true => self.waiting.iter().rposition(is_shared).map_or(0, |shared| shared + 1),
                    false => self.waiting.len(),
                };
                let inside = self.waiting.split_off(after);
                self.open(Open::SecondArm { fork, first }, inside)
            }
            Open::SecondArm { fork, first } => {
                self.flow = fork.end(self.graph, &first, &self.flow, has_all_threads)?;
                Ok(())
            }
            Open::Loop { node, entering, outer } => self.end_loop(node, entering, outer),
        }
    }

    fn run_block(&mut self, block: usize, taken: &Flow<G>) -> Result<()> {
        self.graph.block(block, &taken.jumps[0].arguments, &mut self.jumps)?;
        self.flow = Flow::of(Vec::new());
        if self.jumps.len() > MAX_FLOW {
            // The map joins them by target, which the flow would search for one by one.
            self.jumps.drain(..).try_for_each(|jump| self.parked.add(self.graph, jump))?;
            self.unpark()?;
        }
        for jump in self.jumps.drain(..) {
            self.flow.add(self.graph, jump)?;
        }
        self.note_exits();
        Ok(())
    }

    /// If the node that has just run may leave the loop, records what it would leave with.
    fn note_exits(&mut self) {
        let (forest, cycle) = (self.forest, self.level.cycle);
        if !self.flow.jumps.iter().any(|jump| leaves(forest, cycle, jump.target)) {
            return;
        }
        // A value that is not in scope does not dominate this exit, so nothing after it uses it.
        let mut escaping = Vec::new();
        for &name in &self.level.escaping {
            let Some(slot) = self.graph.slot_of(name) else { continue };
            let parts = crate::Values::from_slice(self.graph.parts(slot));
            let b = self.graph.builder();
            if parts.iter().all(|&part| b.in_scope(part)) {
                escaping.push((name, slot));
            }
        }
        if cycle.is_some_and(|cycle| cycle.exits == 1) && self.level.depth == self.frames.len() {
            let exit = Flow { escaping, ..self.flow.take(|target| leaves(forest, cycle, target)) };
            let (condition, finals) =
                (exit.takes_any(self.graph.builder()), exit.flatten(self.graph));
            self.graph.builder().exit_if(condition, &finals);
            self.level.exit = Some(exit);
        } else {
            self.flow.escaping = escaping;
        }
    }

    /// A loop carries the arguments of each entry, and which entry each thread takes next.
    fn begin_loop(&mut self, id: NodeId, cycle: &'a Cycle, taken: &Flow<G>) -> Result<()> {
        let node = &self.forest.nodes[id];
        let mut entering = self.with_every_entry(node, taken)?;
        let first = entering.flatten(self.graph);
        let carried = self.graph.builder().begin_loop(&first);
        entering.refill(self.graph, &carried, true);

        let mut escaping = std::mem::take(&mut self.escaping[id]);
        escaping.sort_unstable();
        escaping.dedup();
        // An earlier inlining of this graph may have left slots that merely look as if in scope.
        escaping.iter().try_for_each(|&name| self.graph.rebind(name, None))?;
        let level =
            Level { cycle: Some(cycle), escaping, depth: self.frames.len() + 1, exit: None };
        let outer = std::mem::replace(&mut self.level, level);
        self.flow = Flow::of(entering.jumps.clone());
        self.open(Open::Loop { node, entering, outer }, cycle.roots.clone())
    }

    fn end_loop(&mut self, node: &Node, mut next: Flow<G>, outer: Level<'a, G>) -> Result<()> {
        let again = self.flow.take(|target| enters(node, target));
        match std::mem::replace(&mut self.level, outer).exit {
            Some(exit) => self.flow = exit,
            None => {
                let b = self.graph.builder();
                let condition = if self.flow.jumps.len() <= again.jumps.len() {
                    self.flow.takes_any(b)
                } else {
                    let stays = again.takes_any(b);
                    b.not(stays)
                };
                let finals = self.flow.flatten(self.graph);
                self.graph.builder().exit_if(condition, &finals);
            }
        }
        for jump in &mut next.jumps {
            match again.jump_to(jump.target) {
                Some(back) => {
                    self.graph.check_meeting(&jump.arguments, &back.arguments)?;
                    jump.clone_from(back);
                }
                None => jump.taken = self.graph.builder().boolean(false),
            }
        }
        let next = next.flatten(self.graph);
        let finals = self.graph.builder().end_loop(&next);
        self.flow.refill(self.graph, &finals, true);
        for (name, slot) in std::mem::take(&mut self.flow.escaping) {
            self.graph.rebind(name, Some(slot))?;
        }
        self.note_exits();
        Ok(())
    }

    /// `taken`, with a jump that no thread takes for each entry of a loop that it does not lead to.
    fn with_every_entry(&mut self, node: &Node, taken: &Flow<G>) -> Result<Flow<G>> {
        let mut jumps = Vec::new();
        for &entry in &node.entries {
            let target = Target::Block(entry);
            jumps.push(match taken.jump_to(target) {
                Some(jump) => jump.clone(),
                None => {
                    let arguments = self.graph.any_arguments(entry)?;
                    Jump { target, taken: self.graph.builder().boolean(false), arguments }
                }
            });
        }
        Ok(Flow::of(jumps))
    }
}
