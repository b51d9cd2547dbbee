//! Turns a graph of `cf` branches into `if`s and loops, without copying any block.
//!
//! The nodes of the [`Forest`] run in topological order, each inside the node that dominates it. A
//! branch only records where each thread is going, in a [`Flow`], and a node runs under an `if` on the
//! flag that leads to it. So threads meet again at the first block that they all reach, which is what
//! barriers and lane operations need. A flag costs a register only if it outlives an `if` or a loop.

mod flow;
mod forest;

use rustc_hash::FxHashMap;
use wavelift_base::Result;
use wavelift_mlir::{self as mlir, Cfg, Ir, OpKind};

use self::flow::{Flow, Jump, Target};
use self::forest::{Cycle, Forest, Node, NodeId};
use crate::values::Slots;
use crate::{Importer, MAX_DEPTH};
use wavelift_kir::{Binary, Predicate};

/// Beyond this depth, the alternatives of a branch follow each other instead of nesting in `else`.
const MAX_ELSE_DEPTH: usize = 48;

struct Graph {
    cfg: Cfg,
    forest: Forest,
    /// For each block, the uses of its values in other blocks.
    outside_uses: Vec<Vec<(mlir::Value, usize)>>,
}

/// The loop that is being built, or the region itself.
#[derive(Default)]
struct Level<'g> {
    cycle: Option<&'g Cycle>,
    /// Its values that are used after it.
    escaping: Vec<mlir::Value>,
    /// `Importer::open_regions` directly in its body.
    open_regions: usize,
    /// The flow that leaves it, once its exit has been built.
    exit: Option<Flow>,
}

impl Level<'_> {
    fn is_left_by(&self, target: Target) -> bool {
        self.cycle
            .is_some_and(|cycle| !matches!(target, Target::Block(block) if cycle.contains(block)))
    }
}

fn enters(node: &Node, target: Target) -> bool {
    matches!(target, Target::Block(block) if node.entries.contains(&block))
}

fn outside_uses(ir: &Ir, cfg: &Cfg) -> Vec<Vec<(mlir::Value, usize)>> {
    let mut homes = FxHashMap::default();
    let mut uses = vec![Vec::new(); cfg.blocks().len()];
    // A definition dominates its uses, so it comes first in this order.
    for (number, &block) in cfg.blocks().iter().enumerate() {
        let results = ir.ops(block).flat_map(|op| ir.results(op).iter());
        homes.extend(ir.arguments(block).iter().chain(results).map(|value| (value, number)));
        let mut pending: Vec<mlir::Op> = ir.ops(block).collect();
        while let Some(op) = pending.pop() {
            pending.extend(ir.regions(op).iter().flat_map(|&region| ir.ops_in(region)));
            for &value in ir.operands(op) {
                if let Some(&home) = homes.get(&value).filter(|&&home| home != number) {
                    uses[home].push((value, number));
                }
            }
        }
    }
    uses
}

impl Importer<'_> {
    /// Imports a region of several blocks, and gives the values that it ends with.
    pub(super) fn graph(&mut self, region: mlir::Region) -> Result<Slots> {
        let (ir, owner) = (self.ir, self.op);
        let cfg = Cfg::new(ir, region);
        let successors =
            (0..cfg.blocks().len()).map(|block| cfg.successors(ir, block).collect()).collect();
        let Some(forest) = Forest::new(successors, MAX_DEPTH) else {
            return self.refuse(&format!("has loops more than {MAX_DEPTH} deep"), "flatten them");
        };
        let graph = Graph { outside_uses: outside_uses(ir, &cfg), cfg, forest };

        let arguments =
            ir.arguments(graph.cfg.blocks()[0]).iter().map(|value| self.slot(value)).collect();
        let start = Jump { target: Target::Block(0), taken: self.b.boolean(true), arguments };
        let flow = Flow { jumps: vec![start], ..Flow::default() };
        match self
            .follow(&graph, &mut Level::default(), flow, graph.forest.roots.clone())?
            .jumps
            .pop()
        {
            Some(exit) => Ok(exit.arguments),
            // No thread comes back.
            None => ir.result_types(owner).map(|ty| self.any_value(ty)).collect(),
        }
    }

    /// Runs the nodes of `waiting`, last first, and all that they dominate, where `flow` leads to them.
    fn follow(
        &mut self,
        graph: &Graph,
        level: &mut Level,
        mut flow: Flow,
        mut waiting: Vec<NodeId>,
    ) -> Result<Flow> {
        let nodes = &graph.forest.nodes;
        while let Some(id) = waiting.pop() {
            let taken = flow.take(|target| enters(&nodes[id], target));
            if taken.jumps.is_empty() {
                continue;
            }
            if flow.jumps.is_empty()
                || taken.jumps.iter().any(|jump| self.b.constant(jump.taken) == Some(1))
            {
                flow = self.node(graph, level, &nodes[id], taken)?;
                waiting.extend(&nodes[id].dominated);
                continue;
            }
            let first = |this: &mut Self, level: &mut Level, taken| {
                this.follow(graph, level, taken, vec![id])
            };
            // The next nodes that the first arm does not lead to can go in the second.
            let second = |this: &mut Self, level: &mut Level, rest, first: &Flow| {
                let is_shared =
                    |&id: &NodeId| first.jumps.iter().any(|jump| enters(&nodes[id], jump.target));
                let after = match this.depth < MAX_ELSE_DEPTH {
                    true => waiting.iter().rposition(is_shared).map_or(0, |shared| shared + 1),
                    false => waiting.len(),
                };
                this.follow(graph, level, rest, waiting.split_off(after))
            };
            flow = self.nested(|this| this.fork(level, (taken, flow), first, second))?;
        }
        Ok(flow)
    }

    /// Runs a node for all threads that are here, and says where they go next.
    fn node(&mut self, graph: &Graph, level: &mut Level, node: &Node, taken: Flow) -> Result<Flow> {
        let mut flow = match &node.cycle {
            Some(cycle) => self.nested(|this| this.cycle(graph, node, cycle, taken))?,
            None => {
                let block = graph.cfg.blocks()[node.entries[0]];
                for (argument, &slot) in
                    self.ir.arguments(block).iter().zip(&taken.jumps[0].arguments)
                {
                    self.bind_carried(argument, slot)?;
                }
                let terminator = self.block(block)?;
                self.jumps(&graph.cfg, terminator)?
            }
        };
        if !flow.jumps.iter().any(|jump| level.is_left_by(jump.target)) {
            return Ok(flow);
        }
        // A value whose definition is not in scope does not dominate this exit, so nothing after it uses it.
        let defined =
            level.escaping.iter().filter_map(|value| Some((*value, *self.slots.get(value)?)));
        let escaping = defined
            .filter(|&(_, slot)| self.parts(slot).iter().all(|&part| self.b.in_scope(part)))
            .collect();
        if level.cycle.is_some_and(|cycle| cycle.exits == 1)
            && level.open_regions == self.open_regions
        {
            let exit = Flow { escaping, ..flow.take(|target| level.is_left_by(target)) };
            let leaves = self.takes_any(&exit);
            self.b.exit_if(leaves, &self.flatten_flow(&exit));
            level.exit = Some(exit);
        } else {
            flow.escaping = escaping;
        }
        Ok(flow)
    }

    /// The jumps that a terminator makes.
    fn jumps(&mut self, cfg: &Cfg, terminator: mlir::Op) -> Result<Flow> {
        let (ir, always, mut flow) = (self.ir, self.b.boolean(true), Flow::default());
        let flags = match ir.kind(terminator) {
            OpKind::UbUnreachable => Vec::new(),
            OpKind::CfBr => vec![always],
            OpKind::CfCondBr => {
                let condition = self.scalar(self.operand(0));
                vec![condition, self.b.not(condition)]
            }
            OpKind::CfSwitch => {
                let (flag, mut flags) = (self.scalar(self.operand(0)), vec![always]);
                for &case in ir.switch_cases(terminator) {
                    let (is_this, is_other) = (
                        self.b.compare_int(Predicate::EQ, flag, case),
                        self.b.compare_int(Predicate::NE, flag, case),
                    );
                    flags[0] = self.b.binary(Binary::And, flags[0], is_other);
                    flags.push(is_this);
                }
                flags
            }
            _ => {
                flow.jumps.push(Jump {
                    target: Target::Exit,
                    taken: always,
                    arguments: self.slots_of(ir.operands(terminator)),
                });
                Vec::new()
            }
        };
        for ((block, values), taken) in ir.edges(terminator).zip(flags) {
            let target = Target::Block(
                cfg.number(ir, block).expect("a reachable block's successor is reachable"),
            );
            self.add_jump(&mut flow, Jump { target, taken, arguments: self.slots_of(values) })?;
        }
        Ok(flow)
    }

    /// Builds a loop. It carries the arguments of each entry, and which entry each thread takes next.
    fn cycle(&mut self, graph: &Graph, node: &Node, cycle: &Cycle, taken: Flow) -> Result<Flow> {
        let mut entering = self.with_every_entry(graph, node, &taken)?;
        let carried = self.b.begin_loop(&self.flatten_flow(&entering));
        self.refill_flow(&mut entering, &carried);

        let uses = cycle.blocks.iter().flat_map(|&block| &graph.outside_uses[block]);
        let mut escaping: Vec<_> =
            uses.filter(|&&(_, user)| !cycle.contains(user)).map(|&(value, _)| value).collect();
        escaping.sort_unstable();
        escaping.dedup();
        // An earlier inlining of this function may have left slots that merely look as if in scope.
        for value in &escaping {
            self.slots.remove(value);
        }
        let mut level =
            Level { cycle: Some(cycle), escaping, open_regions: self.open_regions + 1, exit: None };
        let mut flow = self.conditionally(|this| {
            this.follow(graph, &mut level, entering.clone(), cycle.roots.clone())
        })?;

        let again = flow.take(|target| enters(node, target));
        let mut exit = level.exit.unwrap_or_else(|| {
            let leaves = if flow.jumps.len() <= again.jumps.len() {
                self.takes_any(&flow)
            } else {
                let stays = self.takes_any(&again);
                self.b.not(stays)
            };
            self.b.exit_if(leaves, &self.flatten_flow(&flow));
            flow
        });
        let mut next = entering;
        for jump in &mut next.jumps {
            match again.jump_to(jump.target) {
                Some(back) => {
                    self.check_meeting(&jump.arguments, &back.arguments)?;
                    jump.clone_from(back);
                }
                None => jump.taken = self.b.boolean(false),
            }
        }
        let finals = self.b.end_loop(&self.flatten_flow(&next));
        self.refill_flow(&mut exit, &finals);
        for (value, slot) in std::mem::take(&mut exit.escaping) {
            self.bind_carried(value, slot)?;
        }
        Ok(exit)
    }

    /// `taken`, with a jump that no thread takes for each entry of a loop that it does not lead to.
    fn with_every_entry(&mut self, graph: &Graph, node: &Node, taken: &Flow) -> Result<Flow> {
        let mut flow = Flow::default();
        for &entry in &node.entries {
            let target = Target::Block(entry);
            flow.jumps.push(match taken.jump_to(target) {
                Some(jump) => jump.clone(),
                None => {
                    let types = self.ir.argument_types(graph.cfg.blocks()[entry]);
                    let arguments = types.map(|ty| self.any_value(ty)).collect::<Result<_>>()?;
                    Jump { target, taken: self.b.boolean(false), arguments }
                }
            });
        }
        Ok(flow)
    }
}
