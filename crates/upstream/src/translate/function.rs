//! A function's body: its blocks, its phis, and the numbers of its values.
//!
//! Blocks are translated in reverse postorder, so that constants are known before their uses, but
//! LLVM numbers values in the order of the text. So a line first has marks, which become numbers
//! at the end.

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use wavelift_base::Result;
use wavelift_mlir::{Block, Ir, Op, OpKind, Region, Type, Value, key, reverse_postorder};

use super::Translator;
use super::constants::Constant;

/// On either side of a mark. No text of LLVM's has it unescaped.
const FENCE: char = '\u{1}';

/// An instruction, and the mark of its value if it has one.
type Line = (Option<String>, String);

#[derive(Default)]
pub(super) struct Body {
    /// By the position of their block.
    lines: Vec<Vec<Line>>,
    current: usize,
    temporaries: usize,
    /// The mark of the same number in 64 bits, for a size of the launch and its extensions.
    pub wide: FxHashMap<Value, String>,
    /// The values that have other uses than to be extended.
    pub needed_narrow: FxHashSet<Value>,
}

fn extends_to_64_bits(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), OpKind::LlvmSext | OpKind::LlvmZext) && ir.result_type(op) == Type::I64
}

pub(super) fn value_mark(value: Value) -> String {
    format!("{FENCE}v{}{FENCE}", value.index())
}

pub(super) fn block_mark(block: Block) -> String {
    format!("{FENCE}b{}{FENCE}", block.index())
}

impl Translator<'_> {
    /// A value without its type.
    pub(super) fn bare(&mut self, value: Value) -> Result<String> {
        match self.constants.get(&value).cloned() {
            Some(constant) => self.constant(&constant, self.ir.type_of(value)),
            None => {
                let wide =
                    self.body.wide.get(&value).filter(|_| self.ir.type_of(value) == Type::I64);
                Ok(wide.cloned().unwrap_or_else(|| value_mark(value)))
            }
        }
    }

    /// A value after its type.
    pub(super) fn typed(&mut self, value: Value) -> Result<String> {
        Ok(format!("{} {}", self.ty(self.ir.type_of(value))?, self.bare(value)?))
    }

    /// Adds the instruction that gives the operation's result, if it has one.
    pub(super) fn emit(&mut self, instruction: String) {
        let mark = self.ir.results(self.op).iter().next().map(value_mark);
        self.body.lines[self.body.current].push((mark, instruction));
    }

    /// Adds an instruction whose value is not the operation's result, and gives that value.
    pub(super) fn emit_temporary(&mut self, instruction: String) -> String {
        self.body.temporaries += 1;
        let mark = format!("{FENCE}t{}{FENCE}", self.body.temporaries);
        self.body.lines[self.body.current].push((Some(mark.clone()), instruction));
        mark
    }

    /// Records the operation's result if it is a constant, and says whether it is.
    pub(super) fn becomes_constant(&mut self, op: Op) -> Result<bool> {
        let ir = self.ir;
        // Folding relies on types that are known to be of a sane size.
        for ty in ir.result_types(op).chain(ir.type_attr(op, key::ELEM_TYPE)) {
            self.ty(ty)?;
        }
        let constant = match (ir.kind(op), ir.attr(op, key::VALUE)) {
            (OpKind::LlvmMlirConstant, Some(value)) => {
                Some(self.constant_of(value, ir.result_type(op))?)
            }
            (OpKind::LlvmMlirPoison, _) => Some(Constant::Poison),
            (OpKind::LlvmMlirUndef, _) => Some(Constant::Undef),
            (OpKind::LlvmMlirZero, _) => Some(Constant::Zero),
            (OpKind::LlvmMlirAddressof, _) => {
                let symbol = ir.referenced_symbol(op, key::GLOBAL_NAME);
                symbol
                    .and_then(|it| ir.type_attr(it, key::GLOBAL_TYPE))
                    .map(|ty| self.ty(ty))
                    .transpose()?;
                symbol.map(|symbol| Constant::Address { symbol, offset: 0, flags: 0 })
            }
            _ => self.folded(op),
        };
        Ok(constant.map(|constant| self.constants.insert(ir.results(op).at(0), constant)).is_some())
    }

    pub(super) fn function(&mut self, function: Op) -> Result<String> {
        let (ir, region) = (self.ir, self.ir.regions(function)[0]);
        let Some(entry) = ir.entry(region) else {
            return Ok(format!("\ndeclare {}\n", self.function_head(function, &[])?));
        };
        let arguments: Vec<String> =
            (0..ir.arguments(entry).len()).map(|number| format!("%{number}")).collect();
        let head = self.function_head(function, &arguments)?;
        self.body = Body { lines: vec![Vec::new(); ir.block_count(region)], ..Body::default() };
        self.body.needed_narrow = (ir.ops_in(region).filter(|&op| !extends_to_64_bits(ir, op)))
            .flat_map(|op| ir.operands(op).iter().copied())
            .collect();
        // The order is MLIR's, because it is the order of the declarations too.
        let mut order: IndexSet<Block, FxBuildHasher> =
            reverse_postorder(ir, region, Iterator::next).into_iter().collect();
        order.extend(ir.blocks(region));
        for block in order {
            self.body.current = ir.block_position(block);
            for op in ir.ops(block) {
                self.op = op;
                if !self.is_translatable(op) {
                    return self.refuse_operation();
                }
                if !self.becomes_constant(op)? && !self.is_already_wide(op) {
                    self.instruction(op)?;
                }
            }
        }
        self.op = function;
        self.add_phis(region)?;
        Ok(format!("\ndefine {head} {{\n{}}}\n", self.numbered(region)))
    }

    /// Records the operation's result if it extends what was computed in 64 bits, and says whether it does.
    fn is_already_wide(&mut self, op: Op) -> bool {
        let ir = self.ir;
        let wide =
            extends_to_64_bits(ir, op).then(|| self.body.wide.get(&ir.operands(op)[0]).cloned());
        wide.flatten().map(|mark| self.body.wide.insert(ir.results(op).at(0), mark)).is_some()
    }

    fn is_translatable(&self, op: Op) -> bool {
        let name = self.ir.op_name(op);
        self.ir.kind(op) != OpKind::Unknown
            && (name.starts_with("llvm.") || name.starts_with("rocdl."))
    }

    /// Like MLIR, a phi lists the last predecessor first.
    fn add_phis(&mut self, region: Region) -> Result<()> {
        let ir = self.ir;
        let predecessors = ir.predecessors(region);
        let passed: Vec<Vec<&[Value]>> = (ir.blocks(region))
            .map(|block| {
                ir.last_op(block)
                    .into_iter()
                    .flat_map(|last| ir.edges(last))
                    .map(|(_, values)| values)
                    .collect()
            })
            .collect();
        for (block, predecessors) in ir.blocks(region).zip(&predecessors).skip(1) {
            let mut phis = Vec::new();
            for (position, argument) in ir.arguments(block).iter().enumerate() {
                let mut incoming = Vec::new();
                for &(from, edge) in predecessors.iter().rev() {
                    let value = self.bare(passed[ir.block_position(from)][edge][position])?;
                    incoming.push(format!("[ {value}, {} ]", block_mark(from)));
                }
                let phi = format!("phi {} {}", self.ty(ir.type_of(argument))?, incoming.join(", "));
                phis.push((Some(value_mark(argument)), phi));
            }
            self.body.lines[ir.block_position(block)].splice(0..0, phis);
        }
        Ok(())
    }

    /// The body's text, with numbers for its marks.
    fn numbered(&self, region: Region) -> String {
        let ir = self.ir;
        let mut marks: Vec<String> = ir
            .entry(region)
            .into_iter()
            .flat_map(|entry| ir.arguments(entry).iter())
            .map(value_mark)
            .collect();
        for (block, lines) in ir.blocks(region).zip(&self.body.lines) {
            marks.push(block_mark(block));
            marks.extend(lines.iter().filter_map(|(mark, _)| mark.clone()));
        }
        let numbers: FxHashMap<&str, usize> =
            marks.iter().map(|mark| mark.trim_matches(FENCE)).zip(0..).collect();
        // Only where no path leads can a constant be used before it is known.
        let name =
            |mark: &str| numbers.get(mark).map_or("poison".into(), |number| format!("%{number}"));
        let resolved = |text: &str| -> String {
            let pieces = text.split(FENCE).enumerate();
            pieces
                .map(
                    |(position, piece)| {
                        if position % 2 == 0 { piece.to_owned() } else { name(piece) }
                    },
                )
                .collect()
        };
        let mut text = String::new();
        for ((block, lines), predecessors) in
            ir.blocks(region).zip(&self.body.lines).zip(ir.predecessors(region))
        {
            if ir.block_position(block) > 0 {
                let label = format!("{}:", &resolved(&block_mark(block))[1..]);
                let from: Vec<_> = predecessors
                    .iter()
                    .rev()
                    .map(|&(from, _)| resolved(&block_mark(from)))
                    .collect();
                let comment = if from.is_empty() {
                    "No predecessors!".into()
                } else {
                    format!("preds = {}", from.join(", "))
                };
                text += &format!("\n{label:50}; {comment}\n");
            }
            for (mark, instruction) in lines {
                let assignment = mark.as_ref().map(|mark| format!("{mark} = ")).unwrap_or_default();
                text += &resolved(&format!("  {assignment}{instruction}\n"));
            }
        }
        text
    }
}
