//! Bounds what inlining makes of a kernel. A tree of calls doubles it at each level, so a call is
//! measured before it is made, in time that is linear in the source.

use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_base::Result;
use wavelift_mlir::{self as mlir, AttrKind, Ir, OpKind, key};

use crate::{Importer, MAX_DEPTH};
use wavelift_kir::Kernel;

/// So many elements, operands or terms count as one operation.
const PARTS_OF_AN_OPERATION: usize = 4;

/// The size of each function that has been measured, with its calls inlined.
#[derive(Default)]
pub(crate) struct Sizes {
    functions: FxHashMap<mlir::Op, usize>,
    /// The sum over the calls that the kernel itself has made.
    called: usize,
}

impl Sizes {
    fn of_function(&mut self, ir: &Ir, function: mlir::Op, depth: usize) -> usize {
        if let Some(&size) = self.functions.get(&function) {
            return size;
        }
        // Recursion and depth have errors of their own, when the importer gets there.
        self.functions.insert(function, 0);
        let size = self.of_regions(ir, function, depth);
        self.functions.insert(function, size);
        size
    }

    fn of_regions(&mut self, ir: &Ir, owner: mlir::Op, depth: usize) -> usize {
        let ops = ir.regions(owner).iter().flat_map(|&region| ir.ops_in(region));
        let size = |op| {
            let inside = match ir.kind(op) {
                _ if depth > MAX_DEPTH => 0,
                OpKind::FuncCall => (ir.referenced_symbol(op, key::CALLEE))
                    .map_or(0, |callee| self.of_function(ir, callee, depth + 1)),
                _ => self.of_regions(ir, op, depth + 1),
            };
            inside.saturating_add(1 + parts(ir, op) / PARTS_OF_AN_OPERATION)
        };
        ops.map(size).fold(0, usize::saturating_add)
    }
}

/// The operations of a kernel and of all that it calls, each once.
pub(crate) fn inlined_operations(ir: &Ir, kernel: mlir::Op) -> Vec<mlir::Op> {
    let (mut all, mut seen, mut next) = (ir.walk(kernel), FxHashSet::from_iter([kernel]), 0);
    while let Some(&op) = all.get(next) {
        if let Some(callee) = ir.referenced_symbol(op, key::CALLEE).filter(|&it| seen.insert(it)) {
            all.extend(ir.walk(callee));
        }
        next += 1;
    }
    all
}

/// About how many things the importer handles for one operation, even if all fold away.
fn parts(ir: &Ir, op: mlir::Op) -> usize {
    // A vector that is too long has an error of its own.
    let length = |ty| match ir.element_count(ty) {
        Some(count) if ir.is_vector(ty) && count <= super::values::MAX_ELEMENTS => count as usize,
        _ => 0,
    };
    let made: usize = ir.result_types(op).map(length).sum();
    let read = || ir.operand_types(op).map(length);
    let elements = match ir.kind(op) {
        OpKind::VectorExtract => made,
        // Each loop of a product indexes two of its three operands.
        OpKind::VectorContract => {
            read().take(3).fold(1, |all: usize, one| all.saturating_mul(one.max(1))).isqrt()
        }
        _ => read().fold(made, usize::max),
    };
    let terms = |entry: &mlir::NamedAttr| match ir.attr_kind(entry.value) {
        AttrKind::AffineMap(map) => map.steps.len(),
        _ => ir.affine_set(entry.value).map_or(1, |set| set.constraints.steps.len()),
    };
    elements + ir.operands(op).len() + ir.attrs(op).iter().map(terms).sum::<usize>()
}

impl Importer<'_> {
    /// Refuses a call of the kernel's own that would make it too large.
    pub(crate) fn check_call(&mut self, callee: mlir::Op) -> Result<()> {
        let size = self.sizes.of_function(self.ir, callee, self.depth);
        self.sizes.called = self.sizes.called.saturating_add(size);
        self.check_size(self.sizes.called)
    }

    /// Refuses a kernel that has become too large.
    pub(crate) fn check_growth(&self) -> Result<()> {
        // Moving the elements of long vectors makes no kir, but takes time and memory.
        let moved = self.parts.len() / PARTS_OF_AN_OPERATION;
        self.check_size(self.imported.max(self.b.value_count()).max(moved))
    }

    fn check_size(&self, size: usize) -> Result<()> {
        if size <= Kernel::MAX_SIZE {
            return Ok(());
        }
        let most = Kernel::MAX_SIZE;
        let cause = format!("takes its kernel past {most} operations, with calls inlined");
        self.refuse(&cause, "use loops in place of repeated calls, or split the kernel")
    }
}
