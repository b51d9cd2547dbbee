//! Regions of several blocks, as the structurizer sees them.

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result};
use wavelift_kir::structure::{Graph, Jump, Shape, Step, Target, structure, with_searches};
use wavelift_kir::{Binary, Builder, Predicate, Value};
use wavelift_mlir::{self as mlir, Cfg, Ir, OpKind};

use crate::values::{Slot, Slots};
use crate::{Importer, MAX_DEPTH};

/// One way out of a block.
struct Edge<'a> {
    /// The bits of its case, if it is one.
    case: u64,
    target: mlir::Block,
    values: &'a [mlir::Value],
}

/// The blocks of a region, and the steps that search their wide switches.
struct Flowgraph<'a> {
    cfg: Cfg,
    /// For each block. A switch has its default first, and then its cases in rising order.
    edges: Vec<Vec<Edge<'a>>>,
    steps: Vec<Step>,
    successors: Vec<Vec<usize>>,
}

struct Blocks<'i, 'a> {
    importer: &'i mut Importer<'a>,
    graph: Flowgraph<'a>,
    /// The builder's depth outside the region.
    outside: usize,
}

fn edges_of(ir: &Ir, terminator: mlir::Op) -> Vec<Edge<'_>> {
    let edge = |(target, values)| Edge { case: 0, target, values };
    let mut edges: Vec<Edge> = ir.edges(terminator).map(edge).collect();
    if ir.kind(terminator) == OpKind::CfSwitch {
        let width = ir.bit_width(ir.operand_type(terminator, 0)).unwrap_or(64).clamp(1, 64);
        let mut cases = edges.split_off(1);
        for (edge, &case) in cases.iter_mut().zip(ir.switch_cases(terminator)) {
            edge.case = case as u64 & u64::MAX >> (64 - width);
        }
        // Of equal cases the first counts, as in upstream's folder.
        cases.sort_by_key(|edge| edge.case);
        cases.dedup_by_key(|edge| edge.case);
        edges.extend(cases);
    }
    edges
}

impl<'a> Flowgraph<'a> {
    fn of(ir: &'a Ir, region: mlir::Region) -> Flowgraph<'a> {
        let cfg = Cfg::new(ir, region);
        let ends: Vec<_> = cfg.blocks().iter().map(|&block| ir.last_op(block)).collect();
        let edges: Vec<_> =
            ends.iter().map(|end| end.map_or(Vec::new(), |end| edges_of(ir, end))).collect();
        let numbers =
            |edges: &Vec<Edge>| edges.iter().filter_map(|it| cfg.number(ir, it.target)).collect();
        let targets: Vec<Vec<usize>> = edges.iter().map(numbers).collect();
        let cases = |block: usize| match ends[block].map(|end| ir.kind(end)) {
            Some(OpKind::CfSwitch) => 1..edges[block].len(),
            _ => 0..0,
        };
        let (steps, successors) = with_searches(&targets, cases);
        Flowgraph { cfg, edges, steps, successors }
    }

    /// The edges that a step takes, which are none if it leads to other steps.
    fn edges(&self, step: &Step) -> impl Iterator<Item = &Edge<'a>> {
        let all = &self.edges[step.block];
        let [first, rest] = match (step.pivot, step.is_whole) {
            (Some(_), _) => [&[][..]; 2],
            (None, true) => [&all[..], &[]],
            (None, false) => [&all[..1], &all[step.cases.clone()]],
        };
        first.iter().chain(rest)
    }

    fn outside_uses(&self, ir: &Ir) -> Vec<Vec<(mlir::Value, usize)>> {
        let mut homes = FxHashMap::default();
        let mut uses = vec![Vec::new(); self.steps.len()];
        // A definition dominates its uses, so it comes first in this order.
        for (number, step) in self.steps.iter().enumerate() {
            let (block, mut read) = (self.cfg.blocks()[step.block], Vec::new());
            if step.is_whole {
                let results = ir.ops(block).flat_map(|op| ir.results(op).iter());
                homes.extend(ir.arguments(block).iter().chain(results).map(|it| (it, number)));
                let mut pending: Vec<mlir::Op> = ir.ops(block).collect();
                while let Some(op) = pending.pop() {
                    pending.extend(ir.regions(op).iter().flat_map(|&region| ir.ops_in(region)));
                    read.extend(ir.operands(op));
                }
            } else {
                read.extend(ir.last_op(block).map(|switch| ir.operands(switch)[0]));
                read.extend(self.edges(step).flat_map(|edge| edge.values));
            }
            for value in read {
                if let Some(&home) = homes.get(&value).filter(|&&home| home != number) {
                    uses[home].push((value, number));
                }
            }
        }
        uses
    }
}

impl Importer<'_> {
    /// Imports a region of several blocks, and gives the values that it ends with.
    pub(crate) fn graph(&mut self, region: mlir::Region) -> Result<Slots> {
        let (ir, owner) = (self.ir, self.op);
        let graph = Flowgraph::of(ir, region);
        let shape = Shape {
            successors: graph.successors.clone(),
            outside_uses: graph.outside_uses(ir),
            max_depth: MAX_DEPTH - self.depth,
        };
        let arguments =
            ir.arguments(graph.cfg.blocks()[0]).iter().map(|value| self.slot(value)).collect();
        let outside = self.b.depth();
        match structure(&mut Blocks { importer: self, graph, outside }, shape, arguments)? {
            Some(results) => Ok(results),
            None => ir.results(owner).iter().map(|result| self.any_value_of(result)).collect(),
        }
    }

    /// The jumps that a step makes, whose terminator is the current operation.
    fn jumps(&mut self, graph: &Flowgraph, number: usize, jumps: &mut Vec<Jump<Slot>>) {
        let (ir, step, always) = (self.ir, &graph.steps[number], self.b.boolean(true));
        let edges = &graph.edges[step.block];
        let flags = match (ir.kind(self.op), step.pivot) {
            (OpKind::UbUnreachable, _) => return,
            (OpKind::CfBr, _) => vec![always],
            (OpKind::CfCondBr, _) => {
                let condition = self.scalar(self.operand(0));
                vec![condition, self.b.not(condition)]
            }
            (OpKind::CfSwitch, Some(pivot)) => {
                let (flag, pivot) = (self.scalar(self.operand(0)), edges[pivot].case as i64);
                let is_below = self.b.compare_int(Predicate::ULT, flag, pivot);
                vec![is_below, self.b.not(is_below)]
            }
            (OpKind::CfSwitch, None) => {
                let (flag, mut flags) = (self.scalar(self.operand(0)), vec![always]);
                for edge in &edges[step.cases.clone()] {
                    let is_other = self.b.compare_int(Predicate::NE, flag, edge.case as i64);
                    flags[0] = self.b.binary(Binary::And, flags[0], is_other);
                    flags.push(self.b.not(is_other));
                }
                flags
            }
            _ => {
                let arguments = self.slots_of(ir.operands(self.op));
                return jumps.push(Jump { target: Target::Exit, taken: always, arguments });
            }
        };
        let mut passed = graph.edges(step).map(|edge| edge.values);
        for (&to, taken) in graph.successors[number].iter().zip(flags) {
            let arguments = self.slots_of(passed.next().unwrap_or_default());
            jumps.push(Jump { target: Target::Block(to), taken, arguments });
        }
    }
}

impl Blocks<'_, '_> {
    fn block_of(&self, step: usize) -> mlir::Block {
        self.graph.cfg.blocks()[self.graph.steps[step].block]
    }
}

impl Graph for Blocks<'_, '_> {
    type Name = mlir::Value;
    type Slot = Slot;

    fn builder(&mut self) -> &mut Builder {
        &mut self.importer.b
    }

    fn block(&mut self, step: usize, slots: &[Slot], jumps: &mut Vec<Jump<Slot>>) -> Result<()> {
        let block = self.block_of(step);
        let importer = &mut *self.importer;
        if self.graph.steps[step].is_whole {
            for (argument, &slot) in importer.ir.arguments(block).iter().zip(slots) {
                importer.bind_carried(argument, slot)?;
            }
            let around = importer.b.depth() - self.outside;
            importer.depth += around;
            importer.open_regions += around;
            importer.block(block)?;
            importer.depth -= around;
            importer.open_regions -= around;
        } else {
            importer.enter(importer.ir.last_op(block).expect("a step belongs to a switch"));
        }
        importer.jumps(&self.graph, step, jumps);
        Ok(())
    }

    fn any_arguments(&mut self, step: usize) -> Result<Slots> {
        let arguments = self.importer.ir.arguments(self.block_of(step));
        arguments.iter().map(|argument| self.importer.any_value_of(argument)).collect()
    }

    fn parts(&self, slot: Slot) -> &[Value] {
        self.importer.parts(slot)
    }

    fn slot_like(&mut self, like: Slot, parts: &[Value]) -> Slot {
        self.importer.slot_like(like, parts)
    }

    fn check_meeting(&self, first: &[Slot], second: &[Slot]) -> Result<()> {
        self.importer.check_meeting(first, second)
    }

    fn slot_of(&mut self, name: mlir::Value) -> Option<Slot> {
        self.importer.slots.get(name)
    }

    fn rebind(&mut self, name: mlir::Value, slot: Option<Slot>) -> Result<()> {
        self.importer.slots.set(name, None);
        slot.map_or(Ok(()), |slot| self.importer.bind_carried(name, slot))
    }

    fn too_deep(&self) -> Box<Diagnostic> {
        self.importer.too_deep()
    }
}
