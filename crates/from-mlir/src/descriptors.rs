//! The buffers of `rocdl`, whose descriptors have the chip's own bits. A descriptor is four words: a
//! `vector<4xi32>`, or a `!llvm.ptr<8>`, which nothing but an access may use.

use wavelift_base::Result;
use wavelift_kir::{Address, Assumptions, Scope, Type};
use wavelift_mlir::OpKind::{self, *};
use wavelift_mlir::ops::DESCRIPTOR_SPACE;
use wavelift_target::{AtomicKind, Feature, Space};

use crate::Importer;
use crate::pointers::pointer_space;
use crate::values::length;

/// What an operation does at its place in a buffer.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Load,
    Store,
    Update(AtomicKind),
    CompareSwap,
}

pub(crate) fn access_of(kind: OpKind) -> Option<Access> {
    Some(match kind {
        RocdlRawPtrBufferLoad | RocdlRawBufferLoad => Access::Load,
        RocdlRawPtrBufferStore | RocdlRawBufferStore => Access::Store,
        RocdlRawPtrBufferAtomicFadd | RocdlRawBufferAtomicFadd => Access::Update(AtomicKind::Add),
        RocdlRawPtrBufferAtomicFmax | RocdlRawBufferAtomicFmax => {
            Access::Update(AtomicKind::MaxNum)
        }
        RocdlRawPtrBufferAtomicSmax | RocdlRawBufferAtomicSmax => Access::Update(AtomicKind::SMax),
        RocdlRawPtrBufferAtomicUmin | RocdlRawBufferAtomicUmin => Access::Update(AtomicKind::UMin),
        RocdlRawPtrBufferAtomicCmpswap | RocdlRawBufferAtomicCmpswap => Access::CompareSwap,
        _ => return None,
    })
}

/// The bit of `aux` that makes an access volatile. The low byte is the cache policy.
const VOLATILE: u64 = 1 << 31;

impl Importer<'_> {
    pub(crate) fn make_descriptor(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        if ir.pointer_space(ir.result_type(op)) != Some(DESCRIPTOR_SPACE)
            || pointer_space(ir, ir.operand_type(op, 0)) != Some(Space::Global)
        {
            let cause = "does not make a `!llvm.ptr<8>` of a global pointer";
            return self.refuse(cause, "use `amdgpu.fat_raw_buffer_cast`");
        }
        let [base, stride, bytes, flags] = [0, 1, 2, 3].map(|at| self.scalar(self.operand(at)));
        let bytes = self.b.low(bytes);
        let words = self.b.descriptor_words(base, stride, bytes, flags);
        self.has_token = true;
        self.define(0, &words);
        Ok(())
    }

    pub(crate) fn through_descriptor(&mut self, access: Access) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let ty =
            if let Access::Load = access { ir.result_type(op) } else { ir.operand_type(op, 0) };
        let element = self.element_type(ty)?;
        if ir.memref(ty).is_some() || ir.shape(ty).len() > 1 || element == Type::I1 {
            return self.refuse("has data that its intrinsic does not take", "correct its type");
        }
        let address = self.place_in_buffer(
            *self.ir.operands(self.op).last_chunk().expect("the verifier counts the operands"),
            element.bytes(),
        )?;
        let update = match access {
            Access::Load => return self.load_result(address),
            Access::Store => return self.store_operand(address),
            Access::Update(kind) => Some(kind),
            Access::CompareSwap => None,
        };
        let (operand, bits) =
            (self.scalar(self.operand(0)), element.bits() as usize * length(ir, ty));
        let wants_float = matches!(update, Some(AtomicKind::Add | AtomicKind::MaxNum));
        let is_pair = element.is_float() && bits == 32 && update == Some(AtomicKind::Add);
        if bits < 32
            || ir.is_vector(ty) && !is_pair
            || update.is_some() && element.is_float() != wants_float
        {
            return self.refuse("has a type that no buffer atomic has", "use `amdgpu`'s atomics");
        }
        let (mut address, scope) = (Address { align: bits as u32 / 8, ..address }, Scope::Device);
        address.flags.assumptions = Assumptions::Instruction;
        let old = match update {
            Some(kind) => self.b.atomic(address, scope, kind, operand),
            None => self.b.compare_swap(address, scope, self.scalar(self.operand(1)), operand),
        };
        if !ir.results(op).is_empty() {
            self.define(0, &[old]);
        }
        Ok(())
    }

    pub(crate) fn place_in_buffer(
        &mut self,
        [descriptor, offset, scalar_offset, aux]: [wavelift_mlir::Value; 4],
        align: u32,
    ) -> Result<Address> {
        let Some(chip) = self.options.chip.filter(|chip| !chip.has(Feature::WideBuffers)) else {
            return self.refuse("has a descriptor for other chips", "use `amdgpu.raw_buffer_*`");
        };
        let swizzles = u64::from(wavelift_target::swizzle_bit(Some(chip)));
        let words = <[_; 4]>::try_from(self.parts(self.slot(descriptor))).ok();
        let Some(words) = words.filter(|words| self.b.ty(words[0]) == Type::I32) else {
            return self.refuse("has a descriptor that is not four words", "use `vector<4xi32>`");
        };
        let aux = self
            .b
            .constant(self.scalar(aux))
            .filter(|aux| aux & !(VOLATILE | 0xff ^ swizzles) == 0);
        let Some(aux) = aux else {
            return self.refuse("has an `aux` that is not a constant cache policy", "give it 0");
        };
        let descriptor = self.b.descriptor(words);
        let (offset, scalar_offset) = (self.scalar(offset), self.scalar(scalar_offset));
        let mut address = self.b.raw_buffer_address(descriptor, offset, scalar_offset, align);
        (address.flags.cache_bits, address.flags.volatile) = (aux as u8, aux & VOLATILE != 0);
        Ok(address)
    }
}
