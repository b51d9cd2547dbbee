//! `memref.get_global`: tables of constants, and variables in workgroup and global memory.

use wavelift_base::{Diagnostic, Result, Span};
use wavelift_mlir::{self as mlir, AttrKind, key};
use wavelift_target::Space;

use crate::Importer;
use crate::odd::is_wide;
use crate::packed::packed_bits;
use crate::values::declared_space;
use wavelift_kir::{Kernel, Op, Value, Values};

/// The most that the tables of one kernel hold.
const MAX_CONSTANT_BYTES: usize = 4 << 20;
/// The most elements of a table that each thread copies.
const MAX_COPIED_ELEMENTS: usize = 1024;

impl Importer<'_> {
    pub(crate) fn global(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (result, ty) = (ir.results(op).at(0), ir.result_type(op));
        let global = ir.referenced_symbol(op, key::NAME).expect("the verifier resolves the name");
        let initial = ir.attr(global, key::INITIAL_VALUE).map(|value| ir.attr_kind(value));
        let is_table = ir.has_attr(global, key::CONSTANT)
            && ir.memref(ty).is_some_and(|memref| memref.layout.is_none())
            && !ir.is_vector(ir.element(ty))
            && packed_bits(ir, ty).is_none()
            && !is_wide(ir, ty);
        let count = ir.element_count(ty).map_or(usize::MAX, |count| count as usize);
        let (space, base) = match (declared_space(ir, op, ty)?, initial) {
            (Some(Space::Workgroup), None | Some(AttrKind::Unit)) => {
                (Space::Workgroup, self.once(global, |this| this.reserve(Space::Workgroup, ty))?)
            }
            (None, Some(&AttrKind::Dense(values, _)))
                if is_table
                    && count <= MAX_COPIED_ELEMENTS
                    && self.may_meet_private_memory(result) =>
            {
                (Space::Private, self.copied_table(ty, ir.ints(values), count)?)
            }
            (None | Some(Space::Global), Some(&AttrKind::Dense(values, _))) if is_table => {
                (Space::Constant, self.once(global, |this| this.table(ty, ir.ints(values), count))?)
            }
            (_, Some(AttrKind::Opaque(..) | AttrKind::Dialect { .. })) => {
                let cause = "names a global whose initial value wavelift cannot read";
                return self.refuse(cause, "write it as `dense<...>`, or pass it as an argument");
            }
            _ if let Some(address) = self.variable(global)? => (Space::Global, address),
            _ => {
                let cause = "names a global that is neither uninitialised workgroup memory nor at most \
                             512 MiB of scalars in the identity layout, defined in a `gpu.module`";
                return self.refuse(cause, "pass it to the kernel as an argument");
            }
        };
        self.bind_static_memref(result, space, base)
    }

    fn may_meet_private_memory(&mut self, table: mlir::Value) -> bool {
        let class = self.meetings().class(table);
        class.has_private_memory && class.has_choice
    }

    /// The address of a global, which `place` gives the first time that it is asked for.
    fn once(
        &mut self,
        global: mlir::Op,
        place: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if let Some(&base) = self.globals.get(&global) {
            return Ok(base);
        }
        let base = place(self)?;
        self.globals.insert(global, base);
        Ok(base)
    }

    /// Adds `count` elements to constant memory. One value stands for all.
    fn table(&mut self, ty: mlir::Type, values: &[i64], count: usize) -> Result<Value> {
        let element = self.element_type(ty)?;
        let size = element.bytes() as usize;
        if count > MAX_CONSTANT_BYTES.saturating_sub(self.b.signature.constants.len()) / size {
            let cause =
                format!("takes the kernel's constants over {} MiB", MAX_CONSTANT_BYTES >> 20);
            return self.refuse(&cause, "pass the table to the kernel as an argument");
        }
        let bytes =
            |&bits: &i64| (bits as u64 & element.mask()).to_le_bytes().into_iter().take(size);
        Ok(self.b.add_constants(values.iter().cycle().take(count).flat_map(bytes)))
    }

    fn copied_table(&mut self, ty: mlir::Type, values: &[i64], count: usize) -> Result<Value> {
        let (base, element) = (self.reserve(Space::Private, ty)?, self.element_type(ty)?);
        let values = values.iter().cycle().take(count);
        let values: Values = values.map(|&bits| self.b.int(element, bits)).collect();
        let address = self.b.address(Space::Private, base, &[], None, element.bytes());
        self.b.store(self.in_object(address, base), &values);
        Ok(base)
    }
}

/// Refuses a store or an atomic on constant memory.
pub(crate) fn check_read_only(kernel: &Kernel) -> Result<()> {
    let order = if kernel.signature.constants.is_empty() { &[] } else { kernel.order() };
    let writes_constant = |&&value: &&Value| match kernel.op(value) {
        Op::Load(_) => false,
        op => op.access().is_some_and(|access| access.space == Space::Constant),
    };
    let Some(source) = order.iter().find(writes_constant).map(|&write| kernel.span(write)) else {
        return Ok(());
    };
    let span = Span { start: source.start, end: source.end };
    Err(Diagnostic::new(span, "this writes to a constant global", "write to a copy of it"))
}
