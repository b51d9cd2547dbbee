//! The operations of `amdgpu` and `rocdl` that instruct a wave: bare barriers, waits and hints.

use wavelift_base::Result;
use wavelift_mlir::{OpKind, key};
use wavelift_target::Feature;

use crate::Importer;
use wavelift_kir::{Fenced, Hint};

impl Importer<'_> {
    pub(crate) fn hint(&mut self, kind: OpKind) -> Result<()> {
        use OpKind::*;
        let (ir, op) = (self.ir, self.op);
        let number = |name| ir.int_attr(op, name).unwrap_or(0);
        let wait = |loads: bool, stores, lds| Hint::Wait { loads: loads.then_some(0), stores, lds };
        let staging_chip = self.options.chip.filter(|_| self.b.signature.stages);
        let hint = match kind {
            // It says which copies to workgroup memory may remain. On gfx9 stores have no count of their own.
            AmdgpuMemoryCounterWait | RocdlSWaitcnt if let Some(chip) = staging_chip => {
                let [loads, stores] = [key::LOAD, key::STORE].map(|name| ir.int_attr(op, name));
                let counted = stores.filter(|_| !chip.has(Feature::StoreCounter));
                let count = loads.into_iter().chain(counted).reduce(i64::saturating_add);
                match kind {
                    RocdlSWaitcnt => Hint::from_waitcnt(number(key::BITFIELD) as u32, chip),
                    _ => Hint::Wait {
                        loads: count.map(|count| count.clamp(0, 62) as u8),
                        stores: stores.is_some(),
                        lds: ir.has_attr(op, key::DS),
                    },
                }
            }
            // A count is one of instructions, which no two compilers agree on. Zero is always enough.
            AmdgpuMemoryCounterWait => {
                let [loads, stores, lds] =
                    [key::LOAD, key::STORE, key::DS].map(|name| ir.has_attr(op, name));
                wait(loads, stores, lds)
            }
            RocdlSWaitLoadcnt => wait(true, false, false),
            RocdlSWaitStorecnt => wait(false, true, false),
            RocdlSWaitDscnt => wait(false, false, true),
            RocdlSWaitcnt => wait(true, true, true),
            AmdgpuSchedBarrier => Hint::KeepOrder(ir.scheduling_mask(op).unwrap_or(0) as u16),
            RocdlSchedBarrier => Hint::KeepOrder(number(key::MASK) as u16),
            RocdlSSetprio => match number(key::PRIORITY) {
                priority @ 0..=3 => Hint::Priority(priority as u8),
                _ => return self.refuse("has a priority that no chip has", "use 0, 1, 2 or 3"),
            },
            RocdlSchedGroupBarrier => {
                let [mask, size, pipeline] =
                    [key::MASK, key::SIZE, key::GROUP_ID].map(|name| number(name) as u16);
                Hint::Group { mask, size, pipeline }
            }
            _ => Hint::Interleave(number(key::VARIANT) as u8),
        };
        if self.options.chip.is_some() {
            self.b.hint(hint);
        }
        Ok(())
    }

    /// A barrier that orders no access by itself, or one half of it.
    pub(crate) fn bare_barrier(&mut self, kind: OpKind) -> Result<()> {
        const WHOLE_WORKGROUP: i64 = -1;
        if kind != OpKind::RocdlSBarrier
            && self.ir.int_attr(self.op, key::ID) != Some(WHOLE_WORKGROUP)
        {
            return self.refuse("names a barrier other than the workgroup's", "use `id = -1`");
        }
        let splits = self.options.chip.is_some_and(|chip| chip.has(Feature::SplitBarrier));
        match kind {
            OpKind::RocdlSBarrierSignal if splits => self.b.hint(Hint::Arrive),
            OpKind::RocdlSBarrierWait if splits => self.b.hint(Hint::AwaitOthers),
            OpKind::RocdlSBarrierSignal => {}
            _ if self.options.chip.is_some() => self.b.execution_barrier(),
            // Other targets have no waits, so the barrier does their work.
            _ => self.b.barrier(Fenced::All),
        }
        Ok(())
    }
}
