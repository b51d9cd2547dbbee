//! The closed set of operations.

use wavelift_target::{AtomicKind, Dot, Recode};

use super::{
    Access, Clock, Fence, Hint, Id, Matrix, Permute, Predicate, Region, RowPick, Segment, Type,
};
use super::{RowSwap, Staging, Transposed};

/// What an instruction does. Each variant lists its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits. A constant has no place in the kernel's order.
    Const(u64),
    /// One element of a kernel parameter.
    Parameter {
        /// Which parameter.
        index: u32,
        /// Which element of it; 0 unless it is a vector.
        element: u32,
    },
    /// An `I32` that says where the thread is in the launch.
    Id(Id),
    /// An `I64` that the wave is given.
    Segment(Segment),
    /// The `I32` address of dynamic workgroup memory. A finished kernel has a constant in its place.
    DynamicStart,
    /// `(owner)`: one of the values that directly follow a `Load`, `Matrix`, `EndIf`, `Loop` or `Continue`.
    Result,

    /// `(a)`.
    Unary(Unary),
    /// `(a, b)`.
    Binary(Binary),
    /// `(a, b, c)`: `a * b + c`, rounded once.
    Fma,
    /// One instruction of AMD's chips, with the arguments that its variant lists.
    Compound(Compound),
    /// `(a, b)`, giving an `I1`.
    Compare(Predicate),
    /// `(condition, if true, if false)`.
    Select,
    /// `(a)`.
    Convert(Conversion),
    /// `(low, high)`: an `I64` or a pair of floats, from its halves.
    Pair,
    /// `(pair)`: its low half.
    Low,
    /// `(pair)`: its high half.
    High,
    /// `(address, bytes)`: a descriptor for that much global memory. A third argument is the bits
    /// above the address in its second word, which only tell the caches how to spread it.
    MakeBuffer {
        /// Whether a load outside gives 0, and a store or atomic outside does nothing.
        bounds_check: bool,
    },
    /// `(four words)`: the descriptor with these bits. Each dword of an access is checked by itself.
    Descriptor,
    /// `(descriptor, bytes)`: a `Descriptor` with a scalar offset, which moves every access.
    ScalarOffset,

    /// `(value, lane)`: the `I32` of that lane, modulo the wave size. An inactive lane gives any.
    Shuffle,
    /// `(value, old)`: the `I32` of the lane that a fixed pattern names, or else `old` or 0.
    Permute(Permute),
    /// `(value, old, low, high)`: the `I32` of the lane of a row that four bits of a uniform 64-bit
    /// table name, or else `old` or 0.
    PickInRow(RowPick),
    /// `(a, b)`: exchanges the `a` of each lane whose number has the bit of the distance with the `b`
    /// of the lane below by that much. Its results are the two `I32` after that. They are any where
    /// the other lane is inactive.
    SwapRows(RowSwap),
    /// `(value, lane)`: the `I32` of the highest active lane that names this one, or else 0.
    Push,
    /// `(value, lane)`: a `Shuffle` in which an inactive lane gives 0.
    Pull,
    /// `(value)`: the `I32` of the lowest active lane.
    FirstLane,
    /// `(condition)`: one bit for each active lane where it holds, in an integer as wide as the wave.
    Ballot,
    /// `(mask)`: how many bits of a mask as wide as the wave belong to lower lanes.
    LanesBelow,
    /// `(dwords of A, of B and of C, indices or scales)`: a product on the matrix cores, whose results
    /// are the dwords of D. All are `I32`, and every lane must be active.
    Matrix(Matrix),

    /// `(base, offset)`: reads consecutive values, which are its results.
    Load(Access),
    /// `(base, offset, values...)`: writes consecutive values.
    Store(Access),
    /// `(base, offset, operand)`: updates memory with no ordering, and gives the old value.
    Atomic(Access, AtomicKind),
    /// `(base, offset, new, expected)`: likewise, on an `I32` or `I64`.
    CompareSwap(Access),
    /// `(base, offset, target)`: starts to copy from global memory or a buffer to workgroup memory. The
    /// data of lane `i` goes `i` pitches after the `target` of the lowest active lane. Unless it is
    /// asynchronous, it is complete before an access that may touch it, and before a release.
    Stage(Access, Staging),
    /// `(base, offset)`: reads workgroup memory. What each 16 lanes have read are the rows of a matrix
    /// with 16 columns, and its results are the dwords of one column. Every lane must be active.
    LoadTransposed(Access, Transposed),
    /// Orders the accesses around it.
    Fence(Fence),
    /// Waits for the whole workgroup. It orders no access.
    Barrier,
    /// Tells an AMD chip how to run the wave.
    Hint(Hint),
    /// The `I64` that a counter shows now.
    Clock(Clock),
    /// `(value)`: writes a uniform `I32` to the field of a hardware register that `s_setreg` names so.
    SetRegister(u16),
    /// `(condition)`: aborts the launch if it holds for any thread here.
    Trap,
    /// `(numbers...)`: each thread prints this one of the signature's messages. The numbers are `I32`,
    /// `I64`, `F32` or `F64`.
    Print(u32),
    /// `(number)`: an AMD chip interrupts the host, and gives it this uniform `I32`.
    Interrupt,

    /// `(inputs...)`: runs one of the signature's pieces of assembly, whose outputs are its results. All
    /// are `I32`.
    Assembly {
        /// Which piece.
        index: u32,
        /// Whether it does more than compute its outputs. It may then touch any exposed memory.
        has_effects: bool,
    },
    /// Part of a function that is not inlined. A finished kernel has none.
    Function(Step),

    /// `(condition)`: starts the first arm.
    If(Region),
    /// `(what the first arm yields...)`: starts the second.
    Else(Region),
    /// `(what the second arm yields...)`. Its results are the values of the arm that ran.
    EndIf(Region),
    /// `(first values...)`. Its results are the values of this iteration.
    Loop(Region),
    /// `(condition, final values...)`: the loop's one exit, directly in its body.
    ExitIf(Region),
    /// `(next values...)`: ends the body. Its results are the final values, after the loop.
    Continue(Region),
}

impl Op {
    /// The top four bits of a `Descriptor` without bounds: RDNA's `OOB_SELECT`. Other chips have 0 there.
    pub const UNCHECKED: u32 = 2;

    /// Whether its value depends on its arguments alone, wherever it is computed.
    pub const fn is_pure(self) -> bool {
        use Op::*;
        matches!(
            self,
            Const(_)
                | Parameter { .. }
                | Id(_)
                | Segment(_)
                | DynamicStart
                | Compound(_)
                | Descriptor
                | ScalarOffset
                | Unary(_)
                | Binary(_)
                | Fma
                | Compare(_)
                | Select
                | Convert(_)
                | Pair
                | Low
                | High
                | MakeBuffer { .. }
                | LanesBelow
        )
    }

    /// Whether it must run even if nothing uses its value.
    pub const fn has_effect(self) -> bool {
        if let Op::Load(access) = self {
            return !access.is_plain();
        }
        matches!(
            self,
            Op::Store(_)
                | Op::Atomic(..)
                | Op::CompareSwap(_)
                | Op::Stage(..)
                | Op::SetRegister(_)
                | Op::Fence(_)
                | Op::Barrier
                | Op::Hint(_)
                | Op::Clock(_)
                | Op::Assembly { has_effects: true, .. }
                | Op::Function(_)
                | Op::Trap
                | Op::Print(_)
                | Op::Interrupt
        )
    }

    /// Whether its value depends on other lanes, and on nothing in memory.
    pub const fn crosses_lanes(self) -> bool {
        use Op::*;
        matches!(
            self,
            Shuffle
                | Permute(_)
                | PickInRow(_)
                | SwapRows(_)
                | Push
                | Pull
                | FirstLane
                | Ballot
                | Matrix(_)
                | Assembly { has_effects: false, .. }
        )
    }

    /// How it reaches memory, if it does.
    pub const fn access(self) -> Option<Access> {
        match self {
            Op::Load(access)
            | Op::Store(access)
            | Op::Atomic(access, _)
            | Op::Stage(access, _)
            | Op::LoadTransposed(access, _)
            | Op::CompareSwap(access) => Some(access),
            _ => None,
        }
    }
}

/// What stands for a function and its calls, until [`Builder::finish_calls`](crate::Builder::finish_calls).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The `I1` of the `if` that holds the body of a function.
    Define,
    /// Starts a body. Its results are the address of its private memory, and its parameters.
    Enter,
    /// `(results...)`: ends a body.
    Return,
    /// `(arguments...)`: calls the function with this number, whose results are its own.
    Call(u32),
}

/// An operation whose result has the type of its one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// The zeros above the highest set bit; the width for 0.
    LeadingZeros,
    /// The zeros below the lowest set bit; the width for 0.
    TrailingZeros,
    /// The set bits.
    CountOnes,
    /// Flips the sign bit.
    FNeg,
    /// Clears the sign bit.
    FAbs,
    /// The correctly rounded square root.
    Sqrt,
    /// Rounds down to an integer.
    Floor,
    /// Rounds up.
    Ceil,
    /// Rounds towards zero.
    Truncate,
    /// Rounds to the nearest integer, and a tie to the even one.
    RoundEven,
    /// `1 / a`. Like the other rough operations, on `F32` it is within 1 ulp, and may flush a
    /// subnormal argument or result. On `F64` it has about 24 good bits.
    RoughRcp,
    /// `1 / sqrt(a)`.
    RoughRsqrt,
    /// `sqrt(a)`.
    RoughSqrt,
    /// `2^a`.
    RoughExp2,
    /// `log2(a)`.
    RoughLog2,
    /// `sin(2 pi a)`, for an `F32` of at most 256 either way. Its error is small beside 1.
    RoughSine,
    /// `cos(2 pi a)`, likewise.
    RoughCosine,
}

/// An operation that [`Builder::expand`](crate::Builder::expand) can write with the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compound {
    /// `(high, low, selector)`, all `I32`. Each byte of the selector picks one of the eight bytes
    /// (0 to 7), the sign of one of the four halves (8 to 11), 0 (12) or 0xff.
    PermuteBytes,
    /// `(a)`: an `I32` with its bits in reverse order.
    ReverseBits,
    /// `(low, high)`: two `F32`, rounded towards zero, as an `F16x2`.
    PackTowardZero,
    /// `(a, b, c)`: the middle one of three `F32`, or their `MinNum` if one is NaN.
    Median,
    /// `(a)`: an `F32` or `F64`, scaled by a power of two to at least a half and below 1 either way.
    /// Zeros, infinities and NaN stay.
    Mantissa,
    /// `(a)`: the `I32` exponent that undoes that.
    Exponent,
    /// `(a)`: `a - floor(a)` for an `F32` or `F64`, but never as much as 1.
    Fraction,
    /// `(a, b, addend)`, all `I32` as the result is. A float one may round after each product.
    Dot(Dot),
    /// `(dwords of the values, seed, scale, old)`, all `I32`, less those that it does not take. If it
    /// writes a field, the others are those of `old`, and without that they are any.
    Recode(Recoding),
}

/// One dword of what a conversion of narrow floats gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Recoding {
    /// The conversion.
    pub recode: Recode,
    /// The field that holds its narrow values.
    pub field: u8,
    /// Which dword of its result this is.
    pub dword: u8,
}

/// The arguments of a [`Recoding`].
pub struct RecodeArgs<'a, T> {
    /// The dwords that it converts.
    pub values: &'a [T],
    /// What a stochastic one rounds by.
    pub seed: Option<T>,
    /// The bits of the f32 whose exponent is its scale.
    pub scale: Option<T>,
    /// What holds the fields that it does not write.
    pub old: Option<T>,
}

impl Recoding {
    /// Tells its arguments apart.
    pub fn split<T: Copy>(self, args: &[T]) -> RecodeArgs<'_, T> {
        let (values, rest) = args.split_at(self.recode.dwords()[0] as usize);
        let mut rest = rest.iter().copied();
        let mut next_if = |is_taken: bool| is_taken.then(|| rest.next()).flatten();
        let seed = next_if(self.recode.way == wavelift_target::Way::Stochastic);
        RecodeArgs { values, seed, scale: next_if(self.recode.is_scaled), old: next_if(true) }
    }

    /// The first bit of narrow value number `i`.
    pub const fn narrow_start(self, i: u32) -> u32 {
        self.field as u32 * self.recode.narrow_bits() + i * self.recode.narrow.bits()
    }

    /// The bits of its dword that it writes.
    pub const fn written(self) -> u32 {
        match self.recode.inserts() {
            true => u32::MAX >> (32 - self.recode.narrow_bits()) << self.narrow_start(0),
            false => u32::MAX,
        }
    }
}

impl Unary {
    /// Whether its result may differ between targets.
    pub const fn is_rough(self) -> bool {
        use Unary::*;
        matches!(self, RoughRcp | RoughRsqrt | RoughSqrt | RoughExp2 | RoughLog2)
            || matches!(self, RoughSine | RoughCosine)
    }
}

/// An operation whose two arguments and result have one type, except where noted.
///
/// Integers wrap. A shift takes its count modulo the width. A division by zero gives any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The low half of the product.
    Mul,
    /// The high half of the unsigned product.
    UMulHigh,
    /// The high half of the signed product.
    SMulHigh,
    /// The unsigned quotient.
    UDiv,
    /// The signed quotient, rounded towards zero.
    SDiv,
    /// The unsigned remainder.
    URem,
    /// The remainder of `SDiv`.
    SRem,
    /// The bits of both.
    And,
    /// The bits of either.
    Or,
    /// The bits that differ.
    Xor,
    /// A shift to the left.
    Shl,
    /// A shift to the right that brings in zeros.
    LShr,
    /// A shift to the right that copies the sign.
    AShr,
    /// The unsigned minimum.
    UMin,
    /// The unsigned maximum.
    UMax,
    /// The signed minimum.
    SMin,
    /// The signed maximum.
    SMax,
    /// The float sum.
    FAdd,
    /// The float difference.
    FSub,
    /// The float product.
    FMul,
    /// The correctly rounded quotient.
    FDiv,
    /// The minimum, to which a quiet NaN loses.
    MinNum,
    /// The maximum, to which a quiet NaN loses.
    MaxNum,
    /// The minimum that propagates NaN and puts -0 below +0.
    Minimum,
    /// The maximum that does so.
    Maximum,
    /// `a` with the sign of `b`.
    CopySign,
    /// `a * 2^b`, where `b` is a signed `I32`.
    Ldexp,
}

impl Binary {
    /// The integer that leaves the first argument as it is.
    #[inline]
    pub(crate) const fn right_identity(self) -> Option<u64> {
        use Binary::*;
        match self {
            Add | Sub | Or | Xor | Shl | LShr | AShr => Some(0),
            Mul | UDiv | SDiv => Some(1),
            _ => None,
        }
    }

    /// What an atomic applies to the old value and its operand. Some kinds are no such operation.
    pub const fn of_atomic(kind: AtomicKind, ty: Type) -> Option<Binary> {
        let is_float = ty.is_float();
        Some(match kind {
            AtomicKind::Exchange
            | AtomicKind::Nand
            | AtomicKind::Increment
            | AtomicKind::Decrement
            | AtomicKind::SubIfEnough
            | AtomicKind::SubSaturating => return None,
            AtomicKind::Add if is_float => Binary::FAdd,
            AtomicKind::Mul if is_float => Binary::FMul,
            AtomicKind::Add => Binary::Add,
            AtomicKind::Mul => Binary::Mul,
            AtomicKind::And => Binary::And,
            AtomicKind::Or => Binary::Or,
            AtomicKind::Xor => Binary::Xor,
            AtomicKind::SMin => Binary::SMin,
            AtomicKind::SMax => Binary::SMax,
            AtomicKind::UMin => Binary::UMin,
            AtomicKind::UMax => Binary::UMax,
            AtomicKind::MinNum => Binary::MinNum,
            AtomicKind::MaxNum => Binary::MaxNum,
            AtomicKind::Minimum => Binary::Minimum,
            AtomicKind::Maximum => Binary::Maximum,
        })
    }

    /// Whether it computes with floats.
    pub const fn is_float(self) -> bool {
        self as u8 >= Binary::FAdd as u8
    }

    /// Whether its arguments can change places.
    pub const fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | UMulHigh | SMulHigh | And | Or | Xor | UMin | UMax | SMin | SMax)
            || matches!(self, FAdd | FMul | MinNum | MaxNum | Minimum | Maximum)
    }
}

/// A change of type. The builder takes any pair of types, and leaves only those that are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// To a wider integer, with zeros: `I8` or `I16` to `I32`.
    ZeroExtend,
    /// To a wider integer, with the sign: `I8` or `I16` to `I32`.
    SignExtend,
    /// To a narrower integer: `I32` to `I8` or `I16`.
    Truncate,
    /// The same bits as another type.
    Bitcast,
    /// To the nearest float of another width: between `F32` and `F16` or `F64`, and from `F32` to
    /// `Bf16` if the signature allows it.
    Float,
    /// To the nearest float: `I32` or `I64` to `F32` or `F64`.
    FromSigned,
    /// Likewise.
    FromUnsigned,
    /// Towards zero: `F32` or `F64` to `I32` or `I64`. Out of range, an `I32` saturates, with 0
    /// for NaN, and an `I64` is any value.
    ToSigned,
    /// Likewise.
    ToUnsigned,
}
