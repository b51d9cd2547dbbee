//! Memrefs whose memory is chosen at run time.
//!
//! Such a memref has a flat address as its base. Each access tests which aperture that lies in, and is
//! then one of that memory, so atomics work, OpenCL needs no flat pointers, and no offset can carry an
//! address out of its aperture.

use wavelift_base::Result;
use wavelift_kir::{Binary, Predicate, Segment, Type};
use wavelift_mlir::{self as mlir, OpKind};
use wavelift_target::Space;

use crate::Importer;
use crate::values::{MemRef, Slots};

fn accesses_memref(kind: OpKind) -> bool {
    use OpKind::*;
    matches!(kind, MemrefLoad | MemrefStore | MemrefCopy | MemrefAtomicRmw | MemrefGenericAtomicRmw)
        || matches!(kind, AffineLoad | AffineStore | AffineVectorLoad | AffineVectorStore)
        || matches!(kind, VectorLoad | VectorStore | VectorTransferRead | VectorTransferWrite)
        || matches!(kind, VectorMaskedload | VectorMaskedstore | VectorGather | VectorScatter)
        || matches!(kind, GpuMmaLoad | GpuMmaStore)
}

impl Importer<'_> {
    /// `memref` as `value` holds it: flat if its type names no memory, and it may meet another.
    pub(crate) fn for_meetings(
        &mut self,
        value: mlir::Value,
        declared: Option<Space>,
        memref: &MemRef,
    ) -> Result<MemRef> {
        let is_flat = declared.is_none() && self.meetings().class(value).mixes_memories();
        let base = match (memref.space, declared) {
            (Space::Flat, Some(space)) => return Ok(self.in_memory(memref, space)),
            (Space::Global, _) if is_flat => memref.base,
            (space @ (Space::Workgroup | Space::Private), _) if is_flat => {
                self.flat(memref.base, space)
            }
            (Space::Constant, _) if is_flat && self.options.chip.is_none() => {
                let cause = "gives a constant that is chosen at run time in place of other memory, \
                             which OpenCL keeps apart";
                return self.refuse(cause, "move the accesses into the branches");
            }
            (Space::Constant, _) if is_flat => {
                let offset = self.b.zero_extend(memref.base, Type::I64);
                let start = self.b.segment(Segment::Constants);
                self.b.binary(Binary::Add, start, offset)
            }
            _ => return Ok(memref.clone()),
        };
        Ok(MemRef { space: Space::Flat, base, ..memref.clone() })
    }

    /// A flat memref that is known to point into `space`.
    fn in_memory(&mut self, memref: &MemRef, space: Space) -> MemRef {
        match space {
            Space::Workgroup | Space::Private => {
                MemRef { space, base: self.b.low(memref.base), ..memref.clone() }
            }
            _ => MemRef { space: Space::Global, ..memref.clone() },
        }
    }

    /// Imports the current operation, once for each memory that it may access.
    pub(crate) fn operation_in_any_memory(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let access = self.masked_or_current();
        let is_flat = |&&operand: &&mlir::Value| {
            ir.memref(ir.type_of(operand)).is_some() && self.memref(operand).space == Space::Flat
        };
        let flat =
            accesses_memref(ir.kind(access)).then(|| ir.operands(access).iter().find(is_flat));
        let Some(&operand) = flat.flatten() else { return self.operation_of_any_width() };

        let (slot, class) = (self.slot(operand), self.meetings().class(operand));
        let class = (class.has_workgroup_memory, class.has_private_memory);
        let tested = [(class.0, Space::Workgroup), (class.1, Space::Private)];
        let tested: Vec<Space> = tested.iter().filter(|it| it.0).map(|it| it.1).collect();
        let results = self.in_one_of(&tested, operand, &self.memref(operand))?;
        self.slots.insert(operand, slot);
        self.bind_all(ir.results(op), &results);
        Ok(())
    }

    /// Where `memref` is in none of `tested`, it is global.
    fn in_one_of(
        &mut self,
        tested: &[Space],
        operand: mlir::Value,
        memref: &MemRef,
    ) -> Result<Slots> {
        let op = self.op;
        let access = |this: &mut Self, space| {
            let known = this.in_memory(memref, space);
            this.rebind_memref(operand, &known);
            this.enter(op);
            this.nested(Self::operation_in_any_memory)?;
            this.enter(op);
            Ok(this.ir.results(op).iter().map(|result| this.slot(result)).collect())
        };
        let Some((&space, rest)) = tested.split_first() else { return access(self, Space::Global) };
        let zero = self.b.u32(0);
        let [own, aperture] = [memref.base, self.flat(zero, space)].map(|it| self.b.high(it));
        let is_there = self.b.compare(Predicate::EQ, own, aperture);
        self.branch(
            is_there,
            |this| access(this, space),
            |this| this.in_one_of(rest, operand, memref),
        )
    }
}
