//! A function's body: its blocks and its phis.
//!
//! Blocks are translated in reverse postorder, so that every value but the operand of a phi is known
//! before its uses, and constants fold. Text has them in MLIR's order.

use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_base::Result;
use wavelift_llvm::{Block, Body, Constant, EntityRef, Inst, Local, Op, Value};
use wavelift_mlir::{self as mlir, Ir, Region, reverse_postorder};

use super::{Purpose, Translator};

/// The function that is being translated.
#[derive(Default)]
pub(super) struct Code {
    pub body: Body,
    /// Where the terminator of the current block goes.
    pub targets: Vec<Block>,
    /// The same number in 64 bits, for each size of the launch.
    pub wide: FxHashMap<mlir::Value, Value>,
    /// The values that have other uses than to be extended, once something has asked.
    pub needed_narrow: Option<FxHashSet<mlir::Value>>,
    /// A list to use again.
    pub operands: Vec<Value>,
}

/// Where an edge is from, and what it passes. One from a detour passes that block's phis.
type Edge<'a> = (Block, Option<&'a [mlir::Value]>);

/// The blocks of a region under their positions, and after them the detours: a phi has one value for
/// each predecessor, so a second edge between two blocks goes through a block of its own.
struct Graph<'a> {
    targets: Vec<Vec<Block>>,
    incoming: Vec<Vec<Edge<'a>>>,
    /// The branch that each detour is for, and where it leads.
    detours: Vec<(mlir::Op, mlir::Block)>,
}

impl<'a> Graph<'a> {
    fn new(ir: &'a Ir, region: Region) -> Graph<'a> {
        let count = ir.block_count(region);
        let mut graph = Graph {
            targets: vec![Vec::new(); count],
            incoming: vec![Vec::new(); count],
            detours: Vec::new(),
        };
        for (position, branch) in
            ir.blocks(region).filter_map(|block| ir.last_op(block)).enumerate()
        {
            let from = Block::new(position);
            for (successor, passed) in ir.edges(branch) {
                let mut target = ir.block_position(successor);
                if !passed.is_empty()
                    && graph.incoming[target].last().is_some_and(|edge| edge.0 == from)
                {
                    target = graph.incoming.len();
                    graph.incoming.push(Vec::new());
                    graph.detours.push((branch, successor));
                }
                graph.incoming[target].push((from, Some(passed)));
                graph.targets[position].push(Block::new(target));
            }
        }
        for (detour, &(_, successor)) in graph.detours.iter().enumerate() {
            graph.incoming[ir.block_position(successor)].push((Block::new(count + detour), None));
        }
        graph
    }
}

impl Translator<'_> {
    /// A value that is an operand. Only where no path leads can one be used before it is known.
    pub(super) fn value(&mut self, value: mlir::Value) -> Result<Value> {
        match self.known(value) {
            Some(known) => Ok(known),
            None => {
                self.ty(self.ir.type_of(value)).map(|ty| self.module.intern(ty, Constant::Poison))
            }
        }
    }

    /// The code of the current function, if it has any.
    pub(super) fn body(&mut self) -> Result<Option<Body>> {
        let (ir, function, region) = (self.ir, self.op, self.ir.regions(self.op)[0]);
        let Some(entry) = ir.entry(region) else {
            return ir.unread_body(region).map_or(Ok(None), |why| Err(Box::new(why.clone())));
        };
        self.code = Code::default();
        let mut graph = Graph::new(ir, region);
        for _ in &graph.incoming {
            self.code.body.create_block();
        }
        self.block_arguments(entry, Op::Argument, 0)?;
        for block in translation_order(ir, region) {
            let position = ir.block_position(block);
            self.code.body.begin_block(Block::new(position));
            if block != entry {
                self.op = ir.ops(block).next().unwrap_or(function);
                self.block_arguments(block, Op::Phi, graph.incoming[position].len())?;
            }
            self.code.targets = std::mem::take(&mut graph.targets[position]);
            for op in ir.ops(block) {
                self.op = op;
                self.operation()?;
            }
        }
        self.detours(&graph)?;
        self.fill_phis(&graph)?;
        let body = std::mem::take(&mut self.code.body);
        Ok(Some(if self.purpose == Purpose::Text { in_order(&body) } else { body }))
    }

    /// Adds an argument or a phi, with room for so many edges, for each argument of a block.
    fn block_arguments(&mut self, block: mlir::Block, op: Op, edges: usize) -> Result<()> {
        for argument in self.ir.arguments(block).iter() {
            let local = self.placeholder(op, self.ir.type_of(argument), edges)?;
            self.define(argument, local);
        }
        Ok(())
    }

    fn placeholder(&mut self, op: Op, ty: mlir::Type, edges: usize) -> Result<Value> {
        let ty = self.ty(ty)?;
        if op == Op::Phi && edges == 0 {
            return Ok(self.module.intern(ty, Constant::Poison));
        }
        let inst = Inst::new(op, ty, self.ir.span(self.op));
        Ok(self.code.body.push(inst, &vec![Block::ENTRY.into(); 2 * edges]).into())
    }

    fn detours(&mut self, graph: &Graph) -> Result<()> {
        for (detour, &(branch, successor)) in graph.detours.iter().enumerate() {
            self.op = branch;
            self.code.body.begin_block(Block::new(graph.targets.len() + detour));
            for ty in self.ir.argument_types(successor) {
                self.placeholder(Op::Phi, ty, 1)?;
            }
            let inst = Inst::new(Op::Br, wavelift_llvm::Type::VOID, self.ir.span(branch));
            self.code.body.push(inst, &[Block::new(self.ir.block_position(successor)).into()]);
        }
        Ok(())
    }

    /// Like MLIR, a phi lists the last predecessor first.
    fn fill_phis(&mut self, graph: &Graph) -> Result<()> {
        for (block, edges) in graph.incoming.iter().enumerate() {
            let phis: Vec<Local> = self.code.body.phis(Block::new(block)).collect();
            for (slot, &(from, passed)) in edges.iter().rev().enumerate() {
                for (position, &phi) in phis.iter().enumerate() {
                    let value = match passed {
                        Some(passed) => self.value(passed[position])?,
                        None => {
                            self.code.body.instructions(from).nth(position).unwrap_or(phi).into()
                        }
                    };
                    self.code.body.operands_mut(phi)[2 * slot..][..2]
                        .copy_from_slice(&[value, from.into()]);
                }
            }
        }
        Ok(())
    }
}

/// It is upstream's order too, and so that of the intrinsics that are declared.
fn translation_order(ir: &Ir, region: Region) -> Vec<mlir::Block> {
    let mut order = reverse_postorder(ir, region, Iterator::next);
    if order.len() < ir.block_count(region) {
        let reached: FxHashSet<_> = order.iter().copied().collect();
        order.extend(ir.blocks(region).filter(|block| !reached.contains(block)));
    }
    order
}

/// The same code, with its blocks in the order of their numbers.
fn in_order(body: &Body) -> Body {
    let mut sorted = Body::with_capacity(body.local_count());
    let mut moved = vec![Local::new(0); body.local_count()];
    let mut copy = |sorted: &mut Body, local: Local| {
        moved[local.index()] = sorted.push(body[local], body.operands(local));
    };
    body.arguments().for_each(|argument| copy(&mut sorted, argument));
    for _ in 0..body.block_count() {
        let block = sorted.create_block();
        sorted.begin_block(block);
        body.instructions(block).for_each(|local| copy(&mut sorted, local));
    }
    for operand in sorted.all_operands_mut() {
        *operand = operand.as_local().map_or(*operand, |local| moved[local.index()].into());
    }
    sorted
}
