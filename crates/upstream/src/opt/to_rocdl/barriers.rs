//! Barriers and waits.

use wavelift_base::Result;
use wavelift_mlir::ops::{AsmDialect, Ordering};
use wavelift_mlir::{Attr, AttrKind, OpKind, Type, key};
use wavelift_target::BarrierForm;

use super::Conversion;

impl Conversion<'_> {
    pub(super) fn barrier(&mut self) {
        if self.b.ir.kind(self.b.old) == OpKind::AmdgpuSchedBarrier {
            let mask = self.b.ir.scheduling_mask(self.b.old).unwrap_or(0);
            return self
                .b
                .with(key::MASK, AttrKind::Int(mask, Type::I32))
                .effect(OpKind::RocdlSchedBarrier, &[]);
        }
        self.lds_fence(Ordering::Release);
        match self.chipset.barrier() {
            BarrierForm::Assembly => (self.b)
                .with_text(key::ASM_STRING, ";;;WARNING: BREAKS DEBUG WATCHES\ns_barrier")
                .with_text(key::CONSTRAINTS, "")
                .with_attr(key::HAS_SIDE_EFFECTS, Attr::UNIT)
                .with(key::ASM_DIALECT, AttrKind::Int(AsmDialect::Att as i64, Type::I64))
                .effect(OpKind::LlvmInlineAsm, &[]),
            BarrierForm::Single => self.b.effect(OpKind::RocdlSBarrier, &[]),
            BarrierForm::Split => {
                self.b
                    .with(key::ID, AttrKind::Int(-1, Type::I32))
                    .effect(OpKind::RocdlSBarrierSignal, &[]);
                self.b
                    .with(key::ID, AttrKind::Int(-1, Type::I16))
                    .effect(OpKind::RocdlSBarrierWait, &[]);
            }
        }
        self.lds_fence(Ordering::Acquire);
    }

    fn lds_fence(&mut self, ordering: Ordering) {
        let name = self.b.ir.intern("llvm.mmra");
        let only_lds =
            self.b.ir.dialect_attr("llvm.mmra_tag", r#""amdgpu-synchronize-as":"local""#);
        (self.b)
            .with(key::ORDERING, AttrKind::Int(ordering as i64, Type::I64))
            .with_text(key::SYNCSCOPE, "workgroup")
            .with_attr(name, only_lds)
            .effect(OpKind::LlvmFence, &[]);
    }

    pub(super) fn counter_wait(&mut self) -> Result<()> {
        let counts = [key::DS, key::LOAD, key::STORE, key::EXP, key::TENSOR]
            .map(|name| self.b.ir.int_attr(self.b.old, name));
        let [lds, load, store, export, tensor] =
            counts.map(|count| count.map(|count| u64::from(count as u32)));
        let memory = load.or(store).map(|_| load.unwrap_or(0) + store.unwrap_or(0));
        let [memory, export, lds] = [memory, export, lds].map(|count| count.unwrap_or(u64::MAX));
        match self.chipset.wait_bits(memory, export, lds) {
            Some(_) if tensor.is_some() => {
                return self.refuse("unsupported chipset", "leave out `tensor`");
            }
            Some(bits) => {
                self.b
                    .with(key::BITFIELD, AttrKind::Int(bits as i64, Type::I32))
                    .effect(OpKind::RocdlSWaitcnt, &[]);
            }
            None => {
                use OpKind::*;
                let waits = [
                    RocdlSWaitDscnt,
                    RocdlSWaitLoadcnt,
                    RocdlSWaitStorecnt,
                    RocdlSWaitExpcnt,
                    RocdlSWaitTensorcnt,
                ];
                for (wait, count) in waits.into_iter().zip(counts) {
                    if let Some(count) = count {
                        self.b
                            .with(key::COUNT, AttrKind::Int((count as i16).into(), Type::I16))
                            .effect(wait, &[]);
                    }
                }
            }
        }
        Ok(())
    }
}
