//! Raw buffers: their resources, and the instructions that access them.

use wavelift_base::Result;
use wavelift_kir::{Address, Assumptions, Scope, Type, Values};
use wavelift_llvm::{self as llvm, AddressSpace, AtomicOp};
use wavelift_target::{Feature, swizzle_bit};

use super::Class;
use crate::Importer;
use crate::arithmetic::Integers;
use crate::memory::Source;
use crate::values::{Scalar, Slot};

#[derive(Clone, Copy)]
pub(crate) enum BufferOp {
    MakeResource,
    Load,
    /// A load that is never merged or moved.
    AtomicLoad,
    /// A load of what nothing writes.
    ScalarLoad,
    Store,
    Update(AtomicOp),
    CompareSwap,
}

impl BufferOp {
    pub fn by_name(name: &str) -> Option<BufferOp> {
        let name = match name {
            "make.buffer.rsrc" => return Some(BufferOp::MakeResource),
            "s.buffer.load" => return Some(BufferOp::ScalarLoad),
            _ => name.strip_prefix("raw.")?,
        };
        Some(match name.strip_prefix("ptr.").unwrap_or(name) {
            "buffer.load" => BufferOp::Load,
            "atomic.buffer.load" => BufferOp::AtomicLoad,
            "buffer.store" => BufferOp::Store,
            "buffer.atomic.cmpswap" => BufferOp::CompareSwap,
            name => BufferOp::Update(match name.strip_prefix("buffer.atomic.")? {
                "swap" => AtomicOp::Xchg,
                "add" => AtomicOp::Add,
                "sub" => AtomicOp::Sub,
                "smin" => AtomicOp::Min,
                "smax" => AtomicOp::Max,
                "umin" => AtomicOp::UMin,
                "umax" => AtomicOp::UMax,
                "and" => AtomicOp::And,
                "or" => AtomicOp::Or,
                "xor" => AtomicOp::Xor,
                "inc" => AtomicOp::UIncWrap,
                "dec" => AtomicOp::UDecWrap,
                "cond.sub.u32" => AtomicOp::USubCond,
                "sub.clamp.u32" => AtomicOp::USubSat,
                "fadd" => AtomicOp::FAdd,
                "fmin" => AtomicOp::FMin,
                "fmax" => AtomicOp::FMax,
                _ => return None,
            }),
        })
    }

    pub fn stores(self) -> bool {
        matches!(self, BufferOp::Store | BufferOp::Update(_) | BufferOp::CompareSwap)
    }
}

impl Importer<'_> {
    pub(super) fn buffer_intrinsic(&mut self, op: BufferOp) -> Result<Slot> {
        let ty = self.inst.ty;
        let parts = match (op, self.arguments) {
            (BufferOp::MakeResource, _) => self.make_resource()?,
            (BufferOp::Load | BufferOp::AtomicLoad | BufferOp::ScalarLoad, place) => {
                let mut address = self.buffer_address(op, place, ty)?;
                address.flags.volatile |= matches!(op, BufferOp::AtomicLoad);
                self.read(Source::Memory(address), ty)?
            }
            (BufferOp::Store, &[data, ref place @ ..]) => {
                let (ty, parts) = (self.type_of(data), self.parts_of(data)?);
                let address = self.buffer_address(op, place, ty)?;
                self.write(address, ty, &parts).map(|()| Values::new())?
            }
            (BufferOp::Update(update), &[data, ref place @ ..]) => {
                let (address, whole) = (self.buffer_address(op, place, ty)?, self.whole_type(ty)?);
                let suits = update == AtomicOp::Xchg || update.is_float() == whole.is_float();
                self.require(suits && self.type_of(data) == ty)?;
                let old = self.update(address, Scope::Device, update, data, whole)?;
                self.parts_of_whole(old, ty)?
            }
            (BufferOp::CompareSwap, &[new, expected, ref place @ ..]) => {
                let (address, whole) = (self.buffer_address(op, place, ty)?, self.whole_type(ty)?);
                self.require(self.type_of(new) == ty && self.type_of(expected) == ty)?;
                let (new, expected) =
                    (self.operand_as_whole(new, whole)?, self.operand_as_whole(expected, whole)?);
                let old = self.b.compare_swap(address, Scope::Device, expected, new);
                self.parts_of_whole(old, ty)?
            }
            _ => return self.wrong_types(),
        };
        Ok(self.new_slot(&parts))
    }

    fn make_resource(&mut self) -> Result<Values> {
        let [base, stride, size, flags] = self.arguments()?;
        if let Some(chip) = self.options.chip.filter(|chip| chip.has(Feature::WideBuffers)) {
            let cause = format!("makes a resource for {}, whose layout wavelift lacks", chip.name);
            return self.refuse(&cause, "use global pointers");
        }
        self.alike(Class::Integer, &[size])?;
        let is_wide = self.alike(Class::Pointer, &[base])?.bits() == 64;
        self.require(is_wide && self.type_of(stride) == llvm::Type::I16)?;
        let (base, stride, size) = (self.value(base)?, self.value(stride)?, self.int(size)?);
        let (flags, size) = (self.word(flags)?, Integers(&mut self.b).word(size));
        let mut parts = Values::from_slice(&self.b.descriptor_words(base, stride, size, flags));
        if self.scalar(self.inst.ty)? == Scalar::Pointer(AddressSpace::BUFFER_FAT_POINTER) {
            parts.insert(0, self.b.u32(0));
        }
        Ok(parts)
    }

    /// Where a `ty` is accessed, from a resource, one or two offsets and the cache policy.
    pub(super) fn buffer_address(
        &mut self,
        op: BufferOp,
        place: &[llvm::Value],
        ty: llvm::Type,
    ) -> Result<Address> {
        const VOLATILE: u32 = 1 << 31;
        let (resource, offset, scalar_offset, policy) = match (op, place) {
            (BufferOp::ScalarLoad, &[resource, offset, policy]) => {
                (resource, offset, self.b.u32(0), policy)
            }
            (_, &[resource, offset, scalar, policy]) => {
                (resource, offset, self.word(scalar)?, policy)
            }
            _ => return self.wrong_types(),
        };
        let words = self.parts_of(resource)?;
        let (&[a, b, c, d], true) =
            (&words[..], words.iter().all(|&it| self.b.ty(it) == Type::I32))
        else {
            return self.wrong_types();
        };
        let policy = self.immediate(policy)?;
        if policy & swizzle_bit(self.options.chip) != 0 {
            return self.refuse(
                "accesses a swizzled buffer, which wavelift cannot",
                "clear the `swz` bit",
            );
        }
        // As LLVM does, take the address to be aligned for one element.
        let (descriptor, offset) = (self.b.descriptor([a, b, c, d]), self.word(offset)?);
        let types = &self.module.types;
        let aligned =
            if op.stores() && !matches!(op, BufferOp::Store) { ty } else { types.scalar(ty) };
        let align = types.align(aligned).bytes().min(8) as u32;
        let mut address = self.b.raw_buffer_address(descriptor, offset, scalar_offset, align);
        let root = self.provenances.of_value(self.module, resource).root;
        let placed = root.and_then(|root| self.placed.get(&root));
        address.object = placed.and_then(|placed| placed.object);
        address.flags.volatile = policy & VOLATILE != 0;
        address.flags.cache_bits = policy as u8;
        address.flags.invariant = matches!(op, BufferOp::ScalarLoad);
        address.flags.assumptions = Assumptions::Instruction;
        Ok(address)
    }
}
