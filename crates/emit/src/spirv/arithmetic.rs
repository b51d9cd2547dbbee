//! The instructions for each operation that touches no memory.

use rspirv::spirv::{
    self, BuiltIn, Capability, FPRoundingMode, Op as S, OpenclStd100Op as Std, StorageClass, Word,
};
use wavelift_kir::{Binary, Conversion, Domain, Id, Op, Predicate, Type, Unary, Value};

use super::Writer;

/// Where an operation is defined.
#[derive(Clone, Copy)]
enum Form {
    Core(S),
    Library(Std),
}

impl Writer<'_> {
    /// There is nothing for an operation that lowering should have removed.
    pub(super) fn arithmetic(&mut self, value: Value) -> Option<Word> {
        let kernel = &self.function.kernel;
        let (op, ty) = (kernel.op(value), kernel.ty(value));
        let from = kernel.args(value).first().map_or(ty, |&arg| kernel.ty(arg));
        let args: Vec<Word> = (0..kernel.args(value).len()).map(|i| self.arg(value, i)).collect();
        Some(match (op, &args[..]) {
            (Op::Parameter { index, element }, _) => {
                let id = self.parameters[index as usize][element as usize];
                match self.function.pointer(value) {
                    Some(_) => self.op(S::ConvertPtrToU, ty, &[id]),
                    None => id,
                }
            }
            (Op::Id(id), _) => self.launch_id(id),
            (Op::Compare(predicate), _) => self.op(comparison(predicate)?, ty, &args),
            (Op::Select, _) => self.op(S::Select, ty, &args),
            (Op::Convert(conversion), &[a]) => self.conversion(conversion, from, ty, a),
            (Op::Pair, &[low, _]) if kernel.as_zero_extended(value).is_some() => {
                self.op(S::UConvert, ty, &[low])
            }
            (Op::Pair, &[low, high]) => self.pair(ty, low, high),
            (Op::Low, _) => self.op(S::UConvert, ty, &args),
            (Op::High, &[pair]) => {
                let count = self.module.constant(from, ty.bits().into());
                let shifted = self.op(S::ShiftRightLogical, from, &[pair, count]);
                self.op(S::UConvert, ty, &[shifted])
            }
            (Op::Shuffle, &[word, lane]) => {
                let scope = self.subgroup(Capability::GroupNonUniformShuffle);
                self.op(S::GroupNonUniformShuffle, ty, &[scope, word, lane])
            }
            (Op::Ballot, &[vote]) => self.ballot(ty, vote),
            (Op::Binary(Binary::Shl | Binary::LShr | Binary::AShr), &[a, mut count]) => {
                if kernel.range(kernel.arg(value, 1)).max() >= ty.bits().into() {
                    let mask = self.module.constant(ty, (ty.bits() - 1).into());
                    count = self.op(S::BitwiseAnd, ty, &[count, mask]);
                }
                let type_id = self.module.ty(ty);
                self.apply(form(op, ty)?, type_id, &[a, count])
            }
            _ if ty == Type::F16 => {
                let half = self.module.half(Capability::Float16);
                let args: Vec<Word> =
                    args.iter().map(|&a| self.typed(S::Bitcast, half, &[a])).collect();
                let result = self.apply(form(op, ty)?, half, &args);
                self.op(S::Bitcast, ty, &[result])
            }
            _ => {
                let type_id = self.module.ty(ty);
                self.apply(form(op, ty)?, type_id, &args)
            }
        })
    }

    fn apply(&mut self, form: Form, ty: Word, args: &[Word]) -> Word {
        match form {
            Form::Core(op) => self.typed(op, ty, args),
            Form::Library(op) => {
                self.typed(S::ExtInst, ty, &[&[self.module.library, op as Word], args].concat())
            }
        }
    }

    fn pair(&mut self, ty: Type, low: Word, high: Word) -> Word {
        let [low, high] = [low, high].map(|half| self.op(S::UConvert, ty, &[half]));
        let count = self.module.constant(ty, (ty.bits() / 2).into());
        let high = self.op(S::ShiftLeftLogical, ty, &[high, count]);
        self.op(S::BitwiseOr, ty, &[low, high])
    }

    fn launch_id(&mut self, id: Id) -> Word {
        let (built_in, axis) = match id {
            Id::Thread(axis) => (BuiltIn::LocalInvocationId, axis),
            Id::Block(axis) => (BuiltIn::WorkgroupId, axis),
            Id::BlockSize(axis) => (BuiltIn::WorkgroupSize, axis),
            Id::GridSize(axis) => (BuiltIn::NumWorkgroups, axis),
            Id::Wave => unreachable!("the portable pass computes it"),
            Id::Lane => {
                let ty = self.module.ty(Type::I32);
                return self.read(BuiltIn::SubgroupLocalInvocationId, ty);
            }
        };
        let ty = self.module.vector(Type::I64, 3);
        let all = self.read(built_in, ty);
        let wide = self.op(S::CompositeExtract, Type::I64, &[all, axis as Word]);
        self.op(S::UConvert, Type::I32, &[wide])
    }

    fn read(&mut self, built_in: BuiltIn, ty: Word) -> Word {
        let variable = self.module.built_in(built_in, ty);
        if !self.inputs.contains(&variable) {
            self.inputs.push(variable);
        }
        self.typed(S::Load, ty, &[variable])
    }

    fn subgroup(&mut self, capability: Capability) -> Word {
        self.module.require(capability);
        self.module.u32(spirv::Scope::Subgroup as u32)
    }

    fn ballot(&mut self, ty: Type, vote: Word) -> Word {
        let scope = self.subgroup(Capability::GroupNonUniformBallot);
        let four = self.module.vector(Type::I32, 4);
        let all = self.typed(S::GroupNonUniformBallot, four, &[scope, vote]);
        let low = self.op(S::CompositeExtract, Type::I32, &[all, 0]);
        if ty == Type::I32 {
            return low;
        }
        let high = self.op(S::CompositeExtract, Type::I32, &[all, 1]);
        self.pair(ty, low, high)
    }

    fn conversion(&mut self, conversion: Conversion, from: Type, to: Type, a: Word) -> Word {
        let op = match conversion {
            Conversion::Bitcast if self.module.ty(from) == self.module.ty(to) => return a,
            Conversion::Float if from == Type::F16 || to == Type::F16 => {
                return self.half_conversion(to, a);
            }
            Conversion::Bitcast => S::Bitcast,
            Conversion::Float => S::FConvert,
            Conversion::ZeroExtend | Conversion::Truncate => S::UConvert,
            Conversion::SignExtend => S::SConvert,
            Conversion::FromSigned => S::ConvertSToF,
            Conversion::FromUnsigned => S::ConvertUToF,
            Conversion::ToSigned => S::ConvertFToS,
            Conversion::ToUnsigned => S::ConvertFToU,
        };
        self.op(op, to, &[a])
    }

    /// Between `F16` and `F32`. Without f16 arithmetic, OpenCL converts only in loads and stores.
    fn half_conversion(&mut self, to: Type, a: Word) -> Word {
        if self.unit.native_f16 {
            let half = self.module.half(Capability::Float16);
            let steps = [S::Bitcast, S::FConvert];
            let [first, second] = if to == Type::F32 { steps } else { [steps[1], steps[0]] };
            let middle = self.typed(first, half, &[a]);
            return self.op(second, to, &[middle]);
        }
        let (half, bits) = (self.module.half(Capability::Float16Buffer), self.module.ty(Type::I16));
        let place =
            self.variables.half.unwrap_or_else(|| self.variable(StorageClass::Function, bits));
        self.variables.half = Some(place);
        let pointer = self.module.pointer(StorageClass::Function, half);
        let pointer = self.typed(S::Bitcast, pointer, &[place]);
        let zero = self.module.constant(Type::I64, 0);
        if to == Type::F32 {
            self.put(S::Store, &[place, a]);
            let float = self.module.ty(to);
            return self.apply(Form::Library(Std::vload_half), float, &[zero, pointer]);
        }
        let (void, nearest) = (self.module.ty(Type::Void), FPRoundingMode::RTE as Word);
        self.apply(Form::Library(Std::vstore_half_r), void, &[a, zero, pointer, nearest]);
        self.typed(S::Load, bits, &[place])
    }
}

fn comparison(Predicate { domain, outcomes }: Predicate) -> Option<S> {
    use S::*;
    // Each list is in the order of the outcomes' bits, from `LESS` alone.
    let ops: &[S] = match domain {
        Domain::Unsigned => {
            &[ULessThan, IEqual, ULessThanEqual, UGreaterThan, INotEqual, UGreaterThanEqual]
        }
        Domain::Signed => {
            &[SLessThan, IEqual, SLessThanEqual, SGreaterThan, INotEqual, SGreaterThanEqual]
        }
        Domain::Float => &[
            FOrdLessThan,
            FOrdEqual,
            FOrdLessThanEqual,
            FOrdGreaterThan,
            FOrdNotEqual,
            FOrdGreaterThanEqual,
            Ordered,
            Unordered,
            FUnordLessThan,
            FUnordEqual,
            FUnordLessThanEqual,
            FUnordGreaterThan,
            FUnordNotEqual,
            FUnordGreaterThanEqual,
        ],
    };
    ops.get(usize::from(outcomes).checked_sub(1)?).copied()
}

fn form(op: Op, ty: Type) -> Option<Form> {
    use {Binary::*, Form::*};
    Some(match op {
        Op::Fma => Library(Std::fma),
        Op::Unary(op) => match op {
            Unary::LeadingZeros => Library(Std::clz),
            Unary::CountOnes => Core(S::BitCount),
            Unary::FNeg => Core(S::FNegate),
            Unary::FAbs => Library(Std::fabs),
            Unary::Sqrt => Library(Std::sqrt),
            Unary::Floor => Library(Std::floor),
            Unary::Ceil => Library(Std::ceil),
            Unary::Truncate => Library(Std::trunc),
            Unary::RoundEven => Library(Std::rint),
            _ => return None,
        },
        Op::Binary(op) => match op {
            And if ty == Type::I1 => Core(S::LogicalAnd),
            Or if ty == Type::I1 => Core(S::LogicalOr),
            Xor if ty == Type::I1 => Core(S::LogicalNotEqual),
            Add => Core(S::IAdd),
            Sub => Core(S::ISub),
            Mul => Core(S::IMul),
            UDiv => Core(S::UDiv),
            SDiv => Core(S::SDiv),
            URem => Core(S::UMod),
            SRem => Core(S::SRem),
            And => Core(S::BitwiseAnd),
            Or => Core(S::BitwiseOr),
            Xor => Core(S::BitwiseXor),
            Shl => Core(S::ShiftLeftLogical),
            LShr => Core(S::ShiftRightLogical),
            AShr => Core(S::ShiftRightArithmetic),
            FAdd => Core(S::FAdd),
            FSub => Core(S::FSub),
            FMul => Core(S::FMul),
            FDiv => Core(S::FDiv),
            UMulHigh => Library(Std::u_mul_hi),
            SMulHigh => Library(Std::s_mul_hi),
            UMin => Library(Std::u_min),
            UMax => Library(Std::u_max),
            SMin => Library(Std::s_min),
            SMax => Library(Std::s_max),
            MinNum => Library(Std::fmin),
            MaxNum => Library(Std::fmax),
            CopySign => Library(Std::copysign),
            _ => return None,
        },
        _ => return None,
    })
}
