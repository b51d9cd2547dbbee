//! The functions that are not inlined, and their calls. Narrow parts travel packed.

use wavelift_base::Result;
use wavelift_kir::structure::Shape;
use wavelift_kir::{Type, Values};
use wavelift_llvm::{self as llvm, EntityRef, Local};

use crate::Importer;
use crate::values::Slot;

impl Importer<'_> {
    pub(crate) fn real_function(&mut self, shape: Shape<Local>) -> Result<()> {
        let parameters = self.body.arguments().map(|local| self.passed_types(self.body[local].ty));
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        let parts = self.b.begin_function(&parameters.concat());
        let mut rest = self.new_slot(&parts);
        for (local, types) in self.body.arguments().zip(parameters) {
            let own = rest.slice(0, types.len());
            self.slots[local.index()] = Some(self.unpacked(own, self.body[local].ty)?);
            rest = rest.slice(types.len(), rest.range().len() - types.len());
        }
        let returned = match self.walk(shape)? {
            Some(slot) => slot,
            None => self.zero(self.function.result).map(|slot| self.packed(slot))?,
        };
        self.b.end_function(&self.parts[returned.range()]);
        Ok(())
    }

    pub(crate) fn real_call(&mut self, function: u32, arguments: &[llvm::Value]) -> Result<Slot> {
        let mut parts = Values::new();
        for &argument in arguments {
            let slot = self.slot(argument).map(|slot| self.packed(slot))?;
            parts.extend_from_slice(&self.parts[slot.range()]);
        }
        let types = self.passed_types(self.inst.ty)?;
        let results = self.b.call(function, &parts, &types);
        let slot = self.new_slot(&results);
        self.unpacked(slot, self.inst.ty)
    }

    /// A pointer that leads to no function of the module aborts the launch, where a launch can be aborted.
    pub(crate) fn stray_call(&mut self) -> Result<Slot> {
        let can_abort = self.b.boolean(self.options.chip.is_some());
        self.b.trap_if(can_abort);
        self.zero(self.inst.ty)
    }

    fn passed_types(&mut self, ty: llvm::Type) -> Result<Vec<Type>> {
        let slot = self.zero(ty).map(|slot| self.packed(slot))?;
        Ok(self.parts[slot.range()].iter().map(|&part| self.b.ty(part)).collect())
    }
}
