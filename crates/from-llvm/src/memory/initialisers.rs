//! The bytes of a constant.

use wavelift_llvm::{self as llvm, AddressSpace, CastOp, Constant, GlobalId, Module, Op, TypeKind};

use super::constant_offset;
use crate::prepare::function_address;

/// Eight bytes of a constant that hold an address within a global.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub at: u64,
    pub global: GlobalId,
    pub offset: u64,
}

/// Sets the bits of a constant in `bytes`, and gives the addresses that a loader must add. There is no
/// answer if it holds one that no loader can.
pub(super) fn write_constant(
    module: &Module,
    value: llvm::Value,
    bytes: &mut [u8],
) -> Option<Vec<Reference>> {
    let mut writer = Writer { module, bytes, references: Vec::new() };
    writer.write(value, 0).map(|()| writer.references)
}

/// Whether a constant is made from the address of a global.
pub(super) fn names_global(module: &Module, value: llvm::Value) -> bool {
    match module.as_constant(value) {
        Some(Constant::Global(_)) => true,
        Some(&Constant::Alias(alias)) => names_global(module, module.aliases[alias].target),
        Some(&Constant::Splat(element)) => names_global(module, element),
        Some(Constant::Aggregate(operands) | Constant::Expression { operands, .. }) => {
            operands.iter().any(|&operand| names_global(module, operand))
        }
        _ => false,
    }
}

struct Writer<'a> {
    module: &'a Module,
    bytes: &'a mut [u8],
    references: Vec<Reference>,
}

impl Writer<'_> {
    /// `at` counts bits.
    fn write(&mut self, value: llvm::Value, at: u64) -> Option<()> {
        let (module, id) = (self.module, value.as_constant()?);
        let (types, ty) = (&module.types, module.constant_type(id));
        let member_at = |index: u64| match *types.kind(ty) {
            TypeKind::Array { element, .. } => at + 8 * index * types.size(element),
            TypeKind::Vector { element, .. } => at + index * types.bits(element),
            _ => at + 8 * types.field_offsets(ty)[index as usize],
        };
        match *module.constant(id) {
            Constant::Zero | Constant::Undef | Constant::Poison => {}
            Constant::Int(bits) | Constant::Float(bits) => self.set(bits, at),
            Constant::Long(ref words) => {
                words.iter().zip((at..).step_by(32)).for_each(|(&it, at)| self.set(it.into(), at))
            }
            Constant::Bytes(ref bytes) => {
                self.bytes[at as usize / 8..][..bytes.len()].copy_from_slice(bytes)
            }
            Constant::Aggregate(ref members) => {
                for (&member, index) in members.iter().zip(0..) {
                    self.write(member, member_at(index))?;
                }
            }
            Constant::Splat(element) => {
                for index in 0..types.vector_length(ty)? {
                    self.write(element, member_at(index.into()))?;
                }
            }
            _ => match self.address(value)? {
                (Some(global), offset) => {
                    self.references.push(Reference { at: at / 8, global, offset })
                }
                (None, bits) => self.set(bits.into(), at),
            },
        }
        Some(())
    }

    fn set(&mut self, mut bits: u128, at: u64) {
        while bits != 0 {
            let place = at + u64::from(bits.trailing_zeros());
            self.bytes[place as usize / 8] |= 1 << (place % 8);
            bits &= bits - 1;
        }
    }

    /// A constant of 64 bits, as a number and the global whose address is added to that.
    fn address(&self, value: llvm::Value) -> Option<(Option<GlobalId>, u64)> {
        let (module, id) = (self.module, value.as_constant()?);
        let ty = module.constant_type(id);
        if module.types.bits(ty) != 64 || module.types.vector_length(ty).is_some() {
            return None;
        }
        match *module.constant(id) {
            Constant::Zero => Some((None, 0)),
            Constant::Int(bits) => Some((None, bits as u64)),
            Constant::Function(function) => Some((None, function_address(function))),
            Constant::Global(global)
                if module.globals[global].symbol.space != AddressSpace::LOCAL =>
            {
                Some((Some(global), 0))
            }
            Constant::Alias(alias) => self.address(module.aliases[alias].target),
            Constant::Expression { op: Op::GetElementPtr { element }, ref operands, .. } => {
                let (global, offset) = self.address(operands[0])?;
                Some((global, offset.wrapping_add(constant_offset(module, element, operands)?)))
            }
            Constant::Expression {
                op: Op::Cast(CastOp::AddrSpaceCast | CastOp::PtrToInt | CastOp::IntToPtr),
                ref operands,
                ..
            } => self.address(operands[0]),
            _ => None,
        }
    }
}
