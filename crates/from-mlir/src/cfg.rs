//! Regions of several blocks, as the structurizer sees them.

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result};
use wavelift_kir::structure::{Graph, Jump, Shape, Target, structure};
use wavelift_kir::{Binary, Builder, Predicate, Value};
use wavelift_mlir::{self as mlir, Cfg, Ir, OpKind};

use crate::values::{Slot, Slots};
use crate::{Importer, MAX_DEPTH};

struct Blocks<'i, 'a> {
    importer: &'i mut Importer<'a>,
    cfg: Cfg,
    /// The builder's depth outside the region.
    outside: usize,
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
    pub(crate) fn graph(&mut self, region: mlir::Region) -> Result<Slots> {
        let (ir, owner) = (self.ir, self.op);
        let cfg = Cfg::new(ir, region);
        let successors =
            (0..cfg.blocks().len()).map(|block| cfg.successors(ir, block).collect()).collect();
        let max_depth = MAX_DEPTH - self.depth;
        let shape = Shape { successors, outside_uses: outside_uses(ir, &cfg), max_depth };
        let arguments =
            ir.arguments(cfg.blocks()[0]).iter().map(|value| self.slot(value)).collect();
        let outside = self.b.depth();
        match structure(&mut Blocks { importer: self, cfg, outside }, shape, arguments)? {
            Some(results) => Ok(results),
            None => ir.result_types(owner).map(|ty| self.any_value(ty)).collect(),
        }
    }

    /// The jumps that a terminator makes.
    fn jumps(&mut self, cfg: &Cfg, terminator: mlir::Op, jumps: &mut Vec<Jump<Slot>>) {
        let (ir, always) = (self.ir, self.b.boolean(true));
        let flags = match ir.kind(terminator) {
            OpKind::UbUnreachable => return,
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
                let arguments = self.slots_of(ir.operands(terminator));
                return jumps.push(Jump { target: Target::Exit, taken: always, arguments });
            }
        };
        for ((block, values), taken) in ir.edges(terminator).zip(flags) {
            let number = cfg.number(ir, block).expect("a reachable block's successor is reachable");
            let arguments = self.slots_of(values);
            jumps.push(Jump { target: Target::Block(number), taken, arguments });
        }
    }
}

impl Graph for Blocks<'_, '_> {
    type Name = mlir::Value;
    type Slot = Slot;

    fn builder(&mut self) -> &mut Builder {
        &mut self.importer.b
    }

    fn block(&mut self, block: usize, slots: &[Slot], jumps: &mut Vec<Jump<Slot>>) -> Result<()> {
        let (importer, block) = (&mut *self.importer, self.cfg.blocks()[block]);
        for (argument, &slot) in importer.ir.arguments(block).iter().zip(slots) {
            importer.bind_carried(argument, slot)?;
        }
        let around = importer.b.depth() - self.outside;
        importer.depth += around;
        importer.open_regions += around;
        let terminator = importer.block(block)?;
        importer.depth -= around;
        importer.open_regions -= around;
        importer.jumps(&self.cfg, terminator, jumps);
        Ok(())
    }

    fn any_arguments(&mut self, block: usize) -> Result<Slots> {
        let types = self.importer.ir.argument_types(self.cfg.blocks()[block]);
        types.map(|ty| self.importer.any_value(ty)).collect()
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
        self.importer.slots.get(&name).copied()
    }

    fn rebind(&mut self, name: mlir::Value, slot: Option<Slot>) -> Result<()> {
        self.importer.slots.remove(&name);
        slot.map_or(Ok(()), |slot| self.importer.bind_carried(name, slot))
    }

    fn too_deep(&self) -> Box<Diagnostic> {
        self.importer.too_deep()
    }
}
