//! The operations that are one of AMD's intrinsics.

use wavelift_kir::{Binary, Clock, Compound, Op, Segment, Type, Value};
use wavelift_llvm::{AddressSpace, CastOp};

use super::function::Function;
use super::operand::{Operand, Ty};

impl Function<'_> {
    pub(super) fn amd_operation(&mut self, value: Value, op: Op) -> Operand {
        let ty = self.kernel.ty(value);
        let mut args: Vec<Operand> =
            self.kernel.args(value).iter().map(|&arg| self.operand(arg)).collect();
        let name = match op {
            Op::Segment(segment) => return self.segment(segment),
            Op::Descriptor => return self.vector_of(Ty::several(4, Type::I32), args),
            // The access names the offset itself.
            Op::ScalarOffset => return args.remove(0),
            Op::Compound(Compound::Dot(dot)) => return self.dot(value, dot),
            Op::Compound(Compound::Recode(recoding)) => return self.recode(value, recoding),
            Op::Compound(Compound::ReverseBits) => return self.intrinsic("bitreverse", &args),
            Op::Compound(Compound::Median) => return self.intrinsic("amdgcn.fmed3", &args),
            Op::Compound(Compound::Mantissa) => return self.intrinsic("amdgcn.frexp.mant", &args),
            Op::Compound(Compound::Fraction) => return self.intrinsic("amdgcn.fract", &args),
            Op::Compound(Compound::Exponent) => {
                &format!("amdgcn.frexp.exp.i32.{}", args[0].ty.suffix())
            }
            Op::Compound(Compound::PermuteBytes) => "amdgcn.perm",
            Op::Compound(Compound::PackTowardZero) => "amdgcn.cvt.pkrtz",
            Op::Clock(Clock::Cycles) => "readcyclecounter",
            Op::Clock(Clock::RealTime) => "readsteadycounter",
            Op::PickInRow(pick) => {
                args.swap(0, 1);
                let flags = [pick.reads_inactive, pick.fills_with_zero];
                args.extend(flags.map(|flag| Operand::constant(Type::I1, flag.into())));
                if pick.crosses { "amdgcn.permlanex16.i32" } else { "amdgcn.permlane16.i32" }
            }
            _ => {
                args = vec![self.combine_int(Binary::Shl, args[1], 2), args[0]];
                "amdgcn.ds.permute"
            }
        };
        self.call(ty, name, &args)
    }

    fn segment(&mut self, segment: Segment) -> Operand {
        let mut given = |name| self.call(Ty::Pointer(AddressSpace::CONSTANT), name, &[]);
        let pointer = match segment {
            Segment::DispatchId => return self.call(Type::I64, "amdgcn.dispatch.id", &[]),
            Segment::Arguments => given("amdgcn.kernarg.segment.ptr"),
            Segment::HiddenArguments => given("amdgcn.implicitarg.ptr"),
            Segment::DispatchPacket => given("amdgcn.dispatch.ptr"),
            Segment::Queue => given("amdgcn.queue.ptr"),
            Segment::Data => unreachable!("a kernel with writable globals is refused"),
            Segment::Constants => self.memory.constants,
            Segment::Workgroup => return self.aperture(AddressSpace::LOCAL),
            Segment::Private => return self.aperture(AddressSpace::PRIVATE),
        };
        self.cast(CastOp::PtrToInt, pointer, Type::I64)
    }

    /// The flat address of address 0 of `space`. LLVM may take that one for null, so this casts another.
    pub(super) fn aperture(&mut self, space: AddressSpace) -> Operand {
        let any = self.cast(CastOp::IntToPtr, Operand::i32(16), Ty::Pointer(space));
        let flat = self.cast(CastOp::AddrSpaceCast, any, Ty::Pointer(AddressSpace::GENERIC));
        let address = self.cast(CastOp::PtrToInt, flat, Type::I64);
        self.combine_int(Binary::And, address, u64::MAX << 32)
    }
}
