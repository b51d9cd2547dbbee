//! Matrix products, dot products and conversions of narrow floats, all of which work on dwords.

use wavelift_base::Result;
use wavelift_kir::{AmdIntrinsic, Misfit, Type, Values};

use crate::Importer;
use crate::values::{Scalar, Slot};

impl Importer<'_> {
    pub(super) fn packed_intrinsic(&mut self, op: AmdIntrinsic) -> Result<Slot> {
        let is_product = matches!(op, AmdIntrinsic::Product(_));
        if is_product {
            self.amd_chip()?;
        }
        let (module, body) = (self.module, self.body);
        for ty in self.arguments.iter().map(|&it| module.type_of(body, it)).chain([self.inst.ty]) {
            let scalar = self.scalar(ty)?;
            self.require(!matches!(scalar, Scalar::Pointer(_)))?;
        }
        let mut args = Vec::<Values>::with_capacity(self.arguments.len());
        for &argument in self.arguments {
            let slot = self.slot(argument)?;
            args.push(match self.scalar(self.type_of(argument))?.exact_type() {
                Some(Type::F32) if is_product => self.parts[slot.range()].into(),
                _ => self.words_of(argument)?,
            });
        }
        let dwords = match self.b.intrinsic(op, self.options.chip, &args) {
            Ok(dwords) => dwords,
            Err(Misfit::Needs(feature)) => return self.chip_with(feature).and(self.wrong_types()),
            Err(Misfit::Types) => return self.wrong_types(),
            Err(Misfit::Other(cause, remedy)) => return self.refuse(cause, remedy),
        };
        let bits = self.scalar(self.inst.ty)?.bits() as usize * self.length(self.inst.ty);
        self.require(bits.div_ceil(32) == dwords.len())?;
        let parts = self.parts_from_words(self.inst.ty, &dwords)?;
        Ok(self.new_slot(&parts))
    }
}
