//! The body of a `gpu.launch` as a kernel, with the arguments and sizes that outlining would give it.

use rustc_hash::FxHashSet;
use wavelift_kir::{Axis, Id, Type};
use wavelift_mlir::{self as mlir, Ir, OpKind, key};

use crate::Importer;

/// The arguments of its region that are ids and sizes, if it has no clusters.
pub(crate) const IDS: usize = 12;

/// The values from outside that the body uses, in the order of their first uses. As upstream counts
/// them, the uses inside an operation's regions come before its own.
pub(crate) fn captured_values(ir: &Ir, launch: mlir::Op) -> Vec<mlir::Value> {
    let (mut seen, mut postorder, mut pending) = (FxHashSet::default(), Vec::new(), vec![launch]);
    while let Some(op) = pending.pop() {
        for block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
            seen.extend(ir.arguments(block).iter());
            pending.extend(ir.ops(block));
        }
        seen.extend(ir.results(op).iter());
        postorder.push(op);
    }
    let uses = postorder[1..].iter().rev().flat_map(|&op| ir.operands(op));
    uses.copied().filter(|&value| seen.insert(value)).collect()
}

/// The sizes of the grid and of a block, each if all three are constants that a launch could have.
pub(crate) fn constant_sizes(ir: &Ir, launch: mlir::Op) -> [Option<[u32; 3]>; 2] {
    let size = |group| {
        let op = ir.definer(ir.operand_group(launch, group)[0])?;
        let is_constant = matches!(ir.kind(op), OpKind::ArithConstant | OpKind::IndexConstant);
        let size = i32::try_from(ir.int_attr(op, key::VALUE).filter(|_| is_constant)?).ok()?;
        (size > 0).then_some(size as u32)
    };
    [1, 4].map(|first| Some([size(first)?, size(first + 1)?, size(first + 2)?]))
}

impl Importer<'_> {
    pub(crate) fn bind_launch_ids(&mut self, arguments: mlir::Values) {
        let ids = [Id::Block, Id::Thread, Id::GridSize, Id::BlockSize].map(|id| Axis::ALL.map(id));
        for (argument, &id) in arguments.iter().zip(ids.as_flattened()) {
            let id = self.b.id(id);
            let index = self.b.zero_extend(id, Type::I64);
            let slot = self.new_slot(&[index]);
            self.slots.insert(argument, slot);
        }
    }
}
