//! The verifier: blocks end properly, definitions dominate their uses, and each known operation obeys
//! its row of the table. What passes can be walked without further checks.

pub(crate) mod signature;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use crate::ops::{Structure, fail, require};
use crate::{Block, Cfg, Ir, Op, OpKind, Region, Result, Value, Values};

/// Checks a module, and returns its first fault.
pub fn verify(ir: &Ir) -> Result<()> {
    let (visible, fits) = (vec![0; ir.value_count()], vec![None.into(); ir.op_count()]);
    Verifier { ir, visible, fits, level: 1, reachable: true }.op(ir.root(), None)
}

struct Verifier<'a> {
    ir: &'a Ir,
    /// For each value, the `level` at which it can be used here, or 0.
    visible: Vec<u8>,
    /// For each operation, the block in which it or one like it was last found to obey its row.
    fits: Vec<PackedOption<Block>>,
    /// How many isolated regions are open.
    level: u8,
    /// Dominance means nothing in a block that no path reaches.
    reachable: bool,
}

impl Verifier<'_> {
    #[inline(always)]
    fn op(&mut self, op: Op, block: Option<Block>) -> Result<()> {
        let ir = self.ir;
        if self.reachable
            && let Some(at) =
                ir.operands(op).iter().position(|v| self.visible[v.index()] != self.level)
        {
            let cause = format!("uses operand {at} where its definition may not have run");
            let remedy = "define the value earlier, or pass it on as a block argument or a result";
            return fail(ir, op, &cause, remedy);
        }
        let structure = ir.kind(op).definition().structure;
        if structure != Structure::Unknown {
            self.obeys_row(op, block)?;
        }
        let isolated = u8::from(matches!(structure, Structure::Function | Structure::Module));
        for &region in ir.regions(op) {
            self.level += isolated;
            self.region(op, region, structure)?;
            self.level -= isolated;
        }
        Ok(())
    }

    #[inline(always)]
    fn obeys_row(&mut self, op: Op, block: Option<Block>) -> Result<()> {
        let ir = self.ir;
        let is_same = |(a, b): (&Value, &Value)| ir.type_of(*a) == ir.type_of(*b);
        let is_like = |&model: &Op| ir.operands(op).iter().zip(ir.operands(model)).all(is_same);
        let fits = &mut self.fits[ir.model(op).filter(is_like).unwrap_or(op).index()];
        match std::mem::replace(fits, block.into()).expand() {
            None => signature::check(ir, op)?,
            known if known == block => return Ok(()),
            Some(_) => {}
        }
        ir.kind(op).definition().check.map_or(Ok(()), |check| check(ir, op))
    }

    #[inline(never)]
    fn region(&mut self, owner: Op, region: Region, structure: Structure) -> Result<()> {
        let ir = self.ir;
        let is_single = ir.block_count(region) == 1;
        // These may be graph regions, which have no order and need no terminator.
        let is_graph = is_single && matches!(structure, Structure::Module | Structure::Unknown);
        for block in ir.blocks(region) {
            self.check_ending(owner, block, is_graph)?;
        }
        match ir.entry(region) {
            None => Ok(()),
            Some(entry) if is_single => {
                if is_graph {
                    self.show_block(entry, self.level);
                }
                self.block(entry).map(|()| self.show_block(entry, 0))
            }
            Some(_) => self.blocks(region),
        }
    }

    fn check_ending(&self, owner: Op, block: Block, is_graph: bool) -> Result<()> {
        let ir = self.ir;
        let remedy = "end each block with a return, a yield or a branch";
        let Some(last) = ir.last_op(block) else {
            return require(ir, owner, is_graph, "has an empty block", remedy);
        };
        let may_end = is_graph || ir.kind(last).is_terminator() || ir.kind(last) == OpKind::Unknown;
        require(ir, last, may_end, "is the last of its block, but not a terminator", remedy)?;
        let to_entry = ir.successors(last).iter().any(|&block| ir.block_position(block) == 0);
        require(
            ir,
            last,
            !to_entry,
            "branches to the first block of its region",
            "add a block before it",
        )
    }

    /// Walks the dominator tree, so that exactly the values of a block's dominators are visible in it.
    fn blocks(&mut self, region: Region) -> Result<()> {
        let (ir, cfg) = (self.ir, Cfg::new(self.ir, region));
        let mut children = vec![Vec::new(); cfg.blocks().len()];
        for number in (1..cfg.blocks().len()).rev() {
            children[cfg.dominator(number)].push(number);
        }
        self.block(cfg.blocks()[0])?;
        let mut path = vec![0];
        while let Some(&number) = path.last() {
            if let Some(child) = children[number].pop() {
                self.block(cfg.blocks()[child])?;
                path.push(child);
            } else {
                self.show_block(cfg.blocks()[number], 0);
                path.pop();
            }
        }
        let reachable = std::mem::replace(&mut self.reachable, false);
        for block in ir.blocks(region).filter(|&block| cfg.number(ir, block).is_none()) {
            self.block(block)?;
            self.show_block(block, 0);
        }
        self.reachable = reachable;
        Ok(())
    }

    /// Checks a block's operations, and leaves its values visible.
    fn block(&mut self, block: Block) -> Result<()> {
        let ir = self.ir;
        self.show(ir.arguments(block), self.level);
        for op in ir.ops(block) {
            let ends = ir.kind(op).is_terminator() || !ir.successors(op).is_empty();
            let cause = "ends its block, but operations follow it";
            require(
                ir,
                op,
                !ends || ir.last_op(block) == Some(op),
                cause,
                "remove them, or give them a label",
            )?;
            self.op(op, Some(block))?;
            self.show(ir.results(op), self.level);
        }
        Ok(())
    }

    fn show_block(&mut self, block: Block, level: u8) {
        self.show(self.ir.arguments(block), level);
        self.ir.ops(block).for_each(|op| self.show(self.ir.results(op), level));
    }

    fn show(&mut self, values: Values, level: u8) {
        // As a `fill`, this would call `memset` for what is nearly always one byte.
        match values.len() {
            1 => self.visible[values.at(0).index()] = level,
            _ => values.iter().for_each(|value| self.visible[value.index()] = level),
        }
    }
}

const _: () = assert!(crate::MAX_NESTING + 2 <= u8::MAX as usize, "a level must fit in a byte");
