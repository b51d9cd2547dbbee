//! Constants and constant expressions. Undefined bits are zeros.

use wavelift_base::Result;
use wavelift_kir::Values;
use wavelift_llvm::{self as llvm, Constant, ConstantId, Inst};

use super::{Scalar, Slot};
use crate::Importer;
use crate::arithmetic::Integers;
use crate::prepare::function_address;

impl Importer<'_> {
    pub(super) fn constant(&mut self, id: ConstantId) -> Result<Slot> {
        if let Some(&slot) = self.constants.get(&id) {
            return Ok(slot);
        }
        let slot = self.new_constant(id)?;
        // An address is computed, and so belongs to the region that is being built.
        if self.parts[slot.range()].iter().all(|&part| self.b.constant(part).is_some()) {
            self.constants.insert(id, slot);
        }
        Ok(slot)
    }

    pub(crate) fn zero(&mut self, ty: llvm::Type) -> Result<Slot> {
        let layout = self.layout(ty)?;
        let parts: Values =
            self.layouts.part_types(layout).iter().map(|&ty| self.b.bits(ty, 0)).collect();
        Ok(self.new_slot(&parts))
    }

    /// The long integer whose lowest words these are.
    fn long_constant(&mut self, ty: llvm::Type, words: &[u32]) -> Result<Slot> {
        let words = words.iter().copied().chain(std::iter::repeat(0));
        let count = self.layout(ty)?.len as usize;
        let parts: Values = words.take(count).map(|word| self.b.u32(word)).collect();
        Ok(self.new_slot(&parts))
    }

    /// It recurses as deep as constants nest, which the reader bounds.
    #[inline(never)]
    fn new_constant(&mut self, id: ConstantId) -> Result<Slot> {
        let (module, ty) = (self.module, self.module.constant_type(id));
        self.layout(ty)?;
        let mut parts = Values::new();
        match *module.constant(id) {
            Constant::Zero | Constant::Undef | Constant::Poison => return self.zero(ty),
            Constant::Int(bits) | Constant::Float(bits) => match self.scalar(ty)? {
                Scalar::Float(ty) => parts.push(self.b.bits(ty, bits as u64)),
                Scalar::Long(_) => {
                    let words = [0, 32, 64, 96].map(|low| (bits >> low) as u32);
                    return self.long_constant(ty, &words);
                }
                scalar => {
                    let int = Integers(&mut self.b).constant(scalar.bits(), bits);
                    return Ok(self.slot_with(int));
                }
            },
            Constant::Long(ref words) => return self.long_constant(ty, words),
            Constant::Aggregate(ref members) => {
                for &member in members {
                    parts.extend(self.parts_of(member)?);
                }
            }
            Constant::Splat(element) => {
                parts.extend(self.parts_of(element)?.repeat(self.length(ty)))
            }
            Constant::Bytes(ref bytes) => {
                parts
                    .extend(bytes.iter().map(|&it| self.b.bits(wavelift_kir::Type::I8, it.into())));
            }
            Constant::Global(global) => parts.push(self.global_address(global)?),
            Constant::Alias(alias) => return self.slot(module.aliases[alias].target),
            Constant::Expression { op, flags, ref operands } => {
                let inst = Inst { flags, ..Inst::new(op, ty, self.inst.span) };
                let user = (self.inst, self.operands);
                (self.inst, self.operands) = (inst, operands);
                let slot = self.pure_operation();
                (self.inst, self.operands) = user;
                return slot;
            }
            Constant::Function(function) => {
                let bits = self.scalar(ty)?.bits();
                self.require(bits == 64)?;
                parts.push(self.b.bits(wavelift_kir::Type::I64, function_address(function)));
            }
            Constant::Assembly(_) | Constant::Metadata(_) => return self.wrong_types(),
        }
        Ok(self.new_slot(&parts))
    }
}
