//! Tells the scheduler what each access touches, and what each fence orders.

use wavelift_kir::{Access, Fence, Fenced, Hint, Kernel, Op, Placement, Space, Value};

use super::Selector;
use crate::mir::{Drain, Kind, Memory};

/// The global memory that an access with no object may touch.
pub(super) fn exposed(kernel: &Kernel) -> Memory {
    let objects = kernel.signature.objects.iter().enumerate();
    objects
        .filter(|(_, it)| it.is_exposed && matches!(it.placement, Placement::Parameter(_)))
        .fold(Memory::UNKNOWN, |all, (index, _)| all.and(Memory::object(index)))
}

impl Selector<'_> {
    /// Narrows the memory of the nodes from `start` on, which were selected for `value`.
    pub(super) fn name_memory(&mut self, value: Value, start: usize) {
        let memory = match self.kernel.op(value) {
            Op::Load(access) | Op::Store(access) if access.is_plain() => self.touched(access),
            Op::Fence(Fence { memory: Fenced::Workgroup, .. }) => Memory::LDS,
            Op::Hint(Hint::Wait { loads: None, stores: false, .. }) => Memory::LDS,
            Op::Barrier | Op::Hint(Hint::Arrive | Hint::AwaitOthers)
                if self.follows_fence_of_lds() =>
            {
                Memory::LDS
            }
            _ => return,
        };
        for node in &mut self.function.nodes[start..] {
            let awaits_all = node.kind == Kind::Drain(Drain::All);
            if node.op.info().access.is_some() || !node.is_removable() && !awaits_all {
                node.memory = memory;
                node.precedes_writes = self.notes[value.index()].precedes_writes
                    && memory.and(Memory::LDS) != memory
                    && memory.and(Memory::PRIVATE) != memory;
            }
        }
    }

    /// Whether the current barrier is said to order LDS and nothing else.
    fn follows_fence_of_lds(&self) -> bool {
        let earlier = self.accesses.values[..self.accesses.next].iter().rev();
        let mut ops = earlier.map(|&value| self.kernel.op(value)).skip(1).take(2);
        let fence = ops.find(|op| *op != Op::Hint(Hint::Arrive));
        matches!(fence, Some(Op::Fence(Fence { memory: Fenced::Workgroup, .. })))
    }

    /// Neighbouring objects of LDS may share one instruction, so they share a class.
    pub(super) fn touched(&self, access: Access) -> Memory {
        let global = access.object.map_or(self.exposed, |object| Memory::object(object.index()));
        match access.space {
            Space::Constant => Memory::NONE,
            _ if access.flags.invariant && access.space != Space::Workgroup => Memory::NONE,
            Space::Workgroup => Memory::LDS,
            Space::Private => Memory::PRIVATE,
            Space::Global | Space::Buffer => global,
            Space::Flat => Memory::ALL,
        }
    }
}
