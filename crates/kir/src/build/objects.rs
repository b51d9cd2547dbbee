//! The memory that a kernel reserves, and the objects that tell accesses apart.

use wavelift_target::Space;

use super::Builder;
use super::address::MAX_ALIGN;
use crate::ir::{Object, ObjectInfo, Op, Placement, Type, Value};
use crate::range::Range;

impl Builder {
    /// Reserves workgroup or private memory for the whole kernel, and gives its address, an `I32`.
    /// The back end refuses a kernel that reserves more than the chip has.
    ///
    /// In a [function](Self::begin_function), private memory is new in each call.
    /// Every access to it must name the object, unless that is [exposed](Self::expose).
    pub fn allocate(&mut self, space: Space, bytes: u64, align: u32) -> (Object, Value) {
        if space == Space::Private
            && let Some(local) = self.allocate_in_frame(bytes, align)
        {
            return local;
        }
        let signature = &mut self.kernel.signature;
        let used = match space {
            Space::Workgroup => &mut signature.workgroup_bytes,
            _ => &mut signature.private_bytes,
        };
        // An array is aligned for the widest access that fits in it.
        let widest = 1 << bytes.clamp(1, MAX_ALIGN.into()).ilog2();
        let start = used.checked_next_multiple_of(align.max(widest).into()).unwrap_or(u64::MAX);
        *used = start.saturating_add(bytes);
        (self.new_object(Placement::Reserved { space, start, bytes }), self.bits(Type::I32, start))
    }

    /// The object that a `noalias` pointer parameter points into. The same rule holds for it.
    pub fn parameter_object(&mut self, index: usize) -> Object {
        let placement = Placement::Parameter(index as u32);
        let known = self.signature.objects.iter().position(|it| it.placement == placement);
        known.map_or_else(|| self.new_object(placement), Object::at)
    }

    /// Says that an access with no object may touch `object`.
    pub fn expose(&mut self, object: Object) {
        self.kernel.signature.objects[object.index()].is_exposed = true;
    }

    fn new_object(&mut self, placement: Placement) -> Object {
        let objects = &mut self.kernel.signature.objects;
        objects.push(ObjectInfo { placement, is_exposed: false });
        Object::at(objects.len() - 1)
    }

    /// The `I32` address of the workgroup memory that the launch adds. It follows the kernel's own,
    /// so it becomes a constant only when the kernel is finished. Its accesses name no object.
    pub fn dynamic_workgroup_memory(&mut self, align: u32) -> Value {
        /// More than any chip has.
        const LIMIT: u32 = 1 << 19;
        self.kernel.signature.has_dynamic_workgroup_memory = true;
        self.dynamic_align = self.dynamic_align.max(align.into());
        let range = Range::between(0, LIMIT, Type::I32).with_zeros(MAX_ALIGN.ilog2());
        self.number(Op::DynamicStart, Type::I32, &[], range)
    }

    pub(super) fn settle_dynamic_start(&mut self) {
        let kernel = &mut self.kernel;
        if !kernel.signature.has_dynamic_workgroup_memory {
            return;
        }
        let own = kernel.signature.workgroup_bytes;
        let start = own.checked_next_multiple_of(self.dynamic_align).unwrap_or(own);
        kernel.signature.workgroup_bytes = start;
        if let Some(at) = self.inputs.iter().position(|&it| kernel.op(it) == Op::DynamicStart) {
            let (value, start) = (self.inputs.remove(at), start & Type::I32.mask());
            kernel.insts[value.index()].op = Op::Const(start);
            kernel.details[value.index()].range = Range::exactly(start, Type::I32);
            kernel.late_constant = Some(value);
        }
    }

    /// Adds a table to constant memory, and gives its address, an `I32`.
    pub fn add_constants(&mut self, bytes: impl Iterator<Item = u8>) -> Value {
        let constants = &mut self.kernel.signature.constants;
        let start = constants.len();
        constants.extend(bytes);
        // An empty table takes room too, so that a kernel with a table has constant memory.
        constants.resize(constants.len().max(start + 1).next_multiple_of(MAX_ALIGN as usize), 0);
        self.u32(start as u32)
    }
}
