//! Copies to workgroup memory, transposing loads, swaps of rows and hardware registers.

use wavelift_kir::{Access, RowSwap, Staging, Transposed, Type, Value};
use wavelift_llvm as llvm;

use super::function::Function;
use super::memory::Place;
use super::operand::{Operand, Ty};

impl Function<'_> {
    /// LLVM 22 has no asynchronous copies, so it is left to wait for each.
    pub(super) fn stage(&mut self, value: Value, access: Access, staging: Staging) {
        let first = self.intrinsic("amdgcn.readfirstlane", &[self.arg(value, 2)]);
        let (to, bytes) =
            (self.advanced(self.memory.workgroup, first), Operand::i32(staging.bytes.into()));
        let (none, policy) = (Operand::i32(0), Operand::i32(access.flags.cache_bits.into()));
        match self.place(value, access) {
            Place::Pointer(from) => {
                self.call_for_effect("amdgcn.global.load.lds", &[from, to, bytes, none, policy])
            }
            Place::Buffer([buffer, offset, scalar_offset]) => {
                let args = [buffer, to, bytes, offset, scalar_offset, none, policy];
                self.call_for_effect("amdgcn.raw.buffer.load.lds", &args);
            }
        }
    }

    pub(super) fn load_transposed(&mut self, value: Value, access: Access, elements: Transposed) {
        let Place::Pointer(from) = self.place(value, access) else { return };
        let dwords = Ty::several(elements.dwords(), Type::I32);
        let ty = if elements == Transposed::B16 { Ty::Vector(4, Type::I16) } else { dwords };
        let (bits, width) = (elements.bits(), 32 * elements.dwords());
        let loaded =
            self.call(ty, &format!("amdgcn.ds.read.tr{bits}.b{width}.{}", ty.suffix()), &[from]);
        let loaded = self.cast(llvm::CastOp::Bitcast, loaded, dwords);
        for (i, result) in self.live_results(value) {
            let dword = self.element(loaded, i as u32);
            self.define(result, dword);
        }
    }

    pub(super) fn swap_rows(&mut self, value: Value, swap: RowSwap) {
        let flags = [swap.reads_inactive, swap.fills_with_zero];
        let args = [self.args(value), flags.map(|flag| Operand::constant(Type::I1, flag.into()))];
        let name = format!("amdgcn.permlane{}.swap", swap.distance);
        let both = self.call(Ty::TwoWords, &name, args.as_flattened());
        for (i, result) in self.live_results(value) {
            let word =
                self.compute(llvm::Op::ExtractValue, Type::I32, &[both, Operand::i32(i as u32)]);
            self.define(result, word);
        }
    }

    pub(super) fn set_register(&mut self, value: Value, field: u16) {
        self.call_for_effect("amdgcn.s.setreg", &[Operand::i32(field.into()), self.arg(value, 0)]);
    }
}
