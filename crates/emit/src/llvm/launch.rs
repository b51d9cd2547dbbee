//! What a kernel gets from its launch: arguments, ids, and the other lanes of its wave.

use wavelift_kir::{Axis, Binary, Id, Op, ParameterKind, Permute, Type, Value};
use wavelift_llvm::{self as llvm, AddressSpace, Align, CastOp, EntityRef, Local};
use wavelift_target::{ArgumentLayout, Feature, WaveSize};

use super::function::Function;
use super::operand::{Operand, Ty};
use super::signature::{argument_type, is_aggregate};

pub(super) fn letter(axis: Axis) -> char {
    ['x', 'y', 'z'][axis as usize]
}

impl Function<'_> {
    fn argument(&self, index: u32) -> Operand {
        let parameter = self.kernel.signature.parameters[index as usize];
        Operand::new(argument_type(parameter), Local::new(index as usize))
    }

    /// The argument itself, if `value` is one that points to memory.
    pub(super) fn pointer_argument(&self, value: Value) -> Option<Operand> {
        let Op::Parameter { index, .. } = self.kernel.op(value) else { return None };
        let parameter = self.kernel.signature.parameters[index as usize];
        (parameter.kind == ParameterKind::Pointer).then(|| self.argument(index))
    }

    pub(super) fn parameter(&mut self, index: u32, element: u32) -> Operand {
        let (parameter, whole) =
            (self.kernel.signature.parameters[index as usize], self.argument(index));
        if parameter.kind != ParameterKind::Value {
            return self.cast(CastOp::PtrToInt, whole, parameter.ty);
        }
        if is_aggregate(parameter) {
            return self.field(whole, element * parameter.ty.bytes(), parameter.ty);
        }
        let part = self.element(whole, element);
        self.cast(CastOp::Bitcast, part, parameter.ty)
    }

    fn field(&mut self, start: Operand, offset: u32, ty: Type) -> Operand {
        let address = self.advanced(start, Operand::constant(Type::I64, offset.into()));
        let load = llvm::Op::Load { align: Align::at_least(ty.bytes().into()), atomic: None };
        self.compute(load, ty, &[address])
    }

    pub(super) fn id(&mut self, id: Id) -> Operand {
        // Without arguments before them, the offsets count from the first hidden one.
        let hidden = ArgumentLayout::default().hidden();
        match id {
            Id::Thread(axis) => {
                self.call(Type::I32, &format!("amdgcn.workitem.id.{}", letter(axis)), &[])
            }
            Id::Block(axis) => {
                self.call(Type::I32, &format!("amdgcn.workgroup.id.{}", letter(axis)), &[])
            }
            Id::BlockSize(axis) => {
                self.hidden_argument(hidden.group_size(axis as usize), Type::I16)
            }
            Id::GridSize(axis) => {
                self.hidden_argument(hidden.block_count(axis as usize), Type::I32)
            }
            Id::Wave => self.call(Type::I32, "amdgcn.wave.id", &[]),
            Id::Lane => {
                let wave64 = self.kernel.signature.wave_size == WaveSize::Wave64;
                let mask = if wave64 { Type::I64 } else { Type::I32 };
                self.lanes_below(Operand::constant(mask, mask.mask()))
            }
        }
    }

    fn hidden_argument(&mut self, offset: u32, ty: Type) -> Operand {
        let start = self.call(Ty::Pointer(AddressSpace::CONSTANT), "amdgcn.implicitarg.ptr", &[]);
        let field = self.field(start, offset, ty);
        self.cast(CastOp::ZExt, field, Type::I32)
    }

    pub(super) fn shuffle(&mut self, value: Value) -> Operand {
        let [data, lane] = self.args(value);
        let last_lane = self.kernel.signature.wave_size.lanes() - 1;
        let lane = self.combine_int(Binary::And, lane, last_lane.into());
        let address = self.combine_int(Binary::Shl, lane, 2);
        self.call(Type::I32, "amdgcn.ds.bpermute", &[address, data])
    }

    pub(super) fn permute(&mut self, permute: Permute, [value, old]: [Operand; 2]) -> Operand {
        let code = Operand::i32(permute.permutation.code().into());
        if permute.permutation.is_swizzle() {
            return self.call(Type::I32, "amdgcn.ds.swizzle", &[value, code]);
        }
        let [rows, banks] = [permute.rows, permute.banks].map(|mask| Operand::i32(mask.into()));
        let bound = Operand::constant(Type::I1, permute.fills_with_zero.into());
        let moved = self.intrinsic("amdgcn.update.dpp", &[old, value, code, rows, banks, bound]);
        let chip = self.settings.target.chip;
        if chip.has(Feature::Vop3Dpp) && !chip.has(Feature::DppScalarSource) {
            // llc 22 would fold the move into its user, even beside a constant that DPP cannot take.
            return self.assembly(Type::I32, "", "=v,0", &[moved]);
        }
        moved
    }

    pub(super) fn ballot(&mut self, value: Value) -> Operand {
        let ty = self.kernel.ty(value);
        self.call(ty, &format!("amdgcn.ballot.{ty}"), &[self.arg(value, 0)])
    }

    pub(super) fn lanes_below(&mut self, mask: Operand) -> Operand {
        let low = self.cast(CastOp::Trunc, mask, Type::I32);
        let count = self.call(Type::I32, "amdgcn.mbcnt.lo", &[low, Operand::i32(0)]);
        if mask.ty != Type::I64.into() {
            return count;
        }
        let high = self.combine_int(Binary::LShr, mask, 32);
        let high = self.cast(CastOp::Trunc, high, Type::I32);
        self.call(Type::I32, "amdgcn.mbcnt.hi", &[high, count])
    }
}
