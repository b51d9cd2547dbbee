//! Intrinsics that stand for one atomic or one invalidation, and the size of the kernel's LDS.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_kir::{Assumptions, AtomicKind, Binary, Fenced, Order, Predicate, Scope, Space};
use wavelift_kir::{Type, Unary};
use wavelift_llvm::{self as llvm, AddressSpace, AtomicOp};

use crate::Importer;
use crate::memory::Manner;
use crate::values::Slot;

#[derive(Clone, Copy)]
pub(crate) enum MemoryOp {
    /// A relaxed update of floats, which assumes what the chip's instruction does.
    Update(AtomicOp),
    /// Adds so much for each active lane to a counter in LDS, and gives all of them its old value.
    Count(i64),
    Invalidate,
    StaticSize,
}

impl MemoryOp {
    pub fn by_name(name: &str) -> Option<MemoryOp> {
        Some(match name {
            "ds.append" => MemoryOp::Count(1),
            "ds.consume" => MemoryOp::Count(-1),
            "buffer.wbinvl1" | "buffer.wbinvl1.vol" => MemoryOp::Invalidate,
            "groupstaticsize" => MemoryOp::StaticSize,
            _ => MemoryOp::Update(
                match name.strip_prefix("global.atomic.").or(name.strip_prefix("flat.atomic."))? {
                    "fadd" => AtomicOp::FAdd,
                    "fmin" | "fmin.num" => AtomicOp::FMin,
                    "fmax" | "fmax.num" => AtomicOp::FMax,
                    _ => return None,
                },
            ),
        })
    }
}

impl Importer<'_> {
    pub(super) fn memory_intrinsic(&mut self, op: MemoryOp) -> Result<Slot> {
        match op {
            MemoryOp::Update(update) => self.update_by_instruction(update),
            MemoryOp::Count(step) => self.count_lanes(step),
            MemoryOp::Invalidate => {
                self.b.fence(Order::Acquire, Scope::Device, Fenced::Global);
                Ok(Slot::VOID)
            }
            MemoryOp::StaticSize => {
                let end = self.amd_chip().map(|_| self.b.dynamic_workgroup_memory(1))?;
                Ok(self.slot_with(end))
            }
        }
    }

    fn update_by_instruction(&mut self, update: AtomicOp) -> Result<Slot> {
        let ([pointer, operand], ty) = (self.arguments()?, self.inst.ty);
        let (pointer, whole) = (self.pointer(pointer, 0)?, self.whole_type(ty)?);
        self.require(whole.is_float() && self.type_of(operand) == ty)?;
        let mut manner = Manner { is_atomic: true, ..Manner::aligned(whole.bytes().into()) };
        manner.flags.assumptions = Assumptions::Instruction;
        let old = self.update_through(pointer, manner, &[whole], &mut |this, address| {
            let scope = match address.space {
                Space::Private => Scope::Thread,
                Space::Workgroup => Scope::Workgroup,
                _ => Scope::Device,
            };
            Ok(smallvec![this.update(address, scope, update, operand, whole)?])
        })?;
        let parts = self.parts_of_whole(old[0], ty)?;
        Ok(self.new_slot(&parts))
    }

    fn count_lanes(&mut self, step: i64) -> Result<Slot> {
        let [pointer, _]: [llvm::Value; 2] = self.arguments()?;
        let pointer = self.pointer(pointer, 0)?;
        self.amd_chip()?;
        self.require(pointer.space() == AddressSpace::LOCAL)?;
        let b = &mut self.b;
        let always = b.boolean(true);
        let lanes = b.ballot(always);
        let (count, below) = (b.unary(Unary::CountOnes, lanes), b.lanes_below(lanes));
        let (count, is_first) =
            (b.truncate(count, Type::I32), b.compare_int(Predicate::EQ, below, 0));
        let addend = b.binary_int(Binary::Mul, count, step);
        let manner = Manner { is_atomic: true, ..Manner::aligned(4) };
        let old = self.choose(is_first, |this, is_first| match is_first {
            true => this.update_through(pointer, manner, &[Type::I32], &mut |this, address| {
                Ok(smallvec![this.b.atomic(address, Scope::Workgroup, AtomicKind::Add, addend)])
            }),
            false => Ok(smallvec![addend]),
        })?;
        let old = self.b.first_lane(old[0]);
        Ok(self.slot_with(old))
    }
}
