//! Values and instructions. Both are small and `Copy`, and own nothing.

use std::fmt;

use cranelift_entity::{EntityRef, entity_impl};
use wavelift_base::Span;

use super::{Align, AtomicOp, BinaryOp, CallSiteId, CastOp, FloatPredicate};
use super::{IntPredicate, MetadataId, Ordering, SyncScope, Type};

/// An argument or an instruction of a body, with a dense index. The arguments come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Local(u32);
entity_impl!(Local, "%");

/// A basic block of a body, with a dense index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

impl Block {
    /// Where a function starts.
    pub const ENTRY: Block = Block(0);
}

/// A constant of a module, with a dense index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConstantId(u32);
entity_impl!(ConstantId, "constant");

/// An operand: a [`Local`], a [`ConstantId`] or a [`Block`], made from one by `into`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);

/// What a [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// An argument or an instruction.
    Local(Local),
    /// A constant, or the address of a symbol.
    Constant(ConstantId),
    /// The target of a branch, or where a value of a phi comes from.
    Block(Block),
}

const CONSTANT_TAG: u32 = 1 << 31;
const BLOCK_TAG: u32 = 1 << 30;

impl Value {
    /// What it is.
    #[inline]
    pub fn kind(self) -> ValueKind {
        match self.0 {
            CONSTANT_TAG.. => ValueKind::Constant(ConstantId(self.0 - CONSTANT_TAG)),
            BLOCK_TAG.. => ValueKind::Block(Block(self.0 - BLOCK_TAG)),
            _ => ValueKind::Local(Local(self.0)),
        }
    }

    /// The argument or instruction that it is.
    #[inline]
    pub fn as_local(self) -> Option<Local> {
        (self.0 < BLOCK_TAG).then_some(Local(self.0))
    }

    /// The constant that it is.
    #[inline]
    pub fn as_constant(self) -> Option<ConstantId> {
        self.0.checked_sub(CONSTANT_TAG).map(ConstantId)
    }

    /// The block that it is.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        (BLOCK_TAG..CONSTANT_TAG).contains(&self.0).then(|| Block(self.0 - BLOCK_TAG))
    }
}

impl From<Local> for Value {
    #[inline]
    fn from(local: Local) -> Value {
        debug_assert!(local.index() < BLOCK_TAG as usize);
        Value(local.0)
    }
}

impl From<ConstantId> for Value {
    #[inline]
    fn from(constant: ConstantId) -> Value {
        Value(constant.0 | CONSTANT_TAG)
    }
}

impl From<Block> for Value {
    #[inline]
    fn from(block: Block) -> Value {
        Value(block.0 | BLOCK_TAG)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}

/// The order and the scope of an atomic operation or a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    /// Of a `cmpxchg`, the order if it succeeds.
    pub ordering: Ordering,
    /// Whom it synchronises with.
    pub scope: SyncScope,
}

/// What an instruction or a constant expression does. Each variant lists its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the fields are named as in LLVM's Language Reference")]
pub enum Op {
    /// A parameter of the function. It has no operands, and is in no block.
    Argument,
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`
    FNeg,
    /// `[value]`
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntPredicate),
    /// `[left, right]`
    FCmp(FloatPredicate),
    /// `[condition, if true, if false]`
    Select,
    /// `[value]`
    Freeze,
    /// `[value, block, value, block, ...]`, a pair for each edge into its block.
    Phi,
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[left, right, mask]`. The mask is a constant vector of `i32`: see [`Module::element`].
    ///
    /// [`Module::element`]: super::Module::element
    ShuffleVector,
    /// `[aggregate, index, ...]`. The indices are `i32` constants.
    ExtractValue,
    /// `[aggregate, member, index, ...]`. The indices are `i32` constants.
    InsertValue,
    /// `[base, index, ...]`. The first index counts objects of type `element`.
    GetElementPtr { element: Type },
    /// `[count]`. The result's type has the address space.
    Alloca { element: Type, align: Align },
    /// `[pointer]`
    Load { align: Align, atomic: Option<Atomic> },
    /// `[value, pointer]`
    Store { align: Align, atomic: Option<Atomic> },
    /// `[pointer, value]`
    AtomicRmw { op: AtomicOp, align: Align, atomic: Atomic },
    /// `[pointer, expected, new]`. The result is `{ old, i1 succeeded }`.
    CmpXchg { align: Align, atomic: Atomic, failure: Ordering },
    /// No operands.
    Fence(Atomic),
    /// `[callee, argument, ..., operand of a bundle, ...]`: see [`Module::call`].
    ///
    /// [`Module::call`]: super::Module::call
    Call(CallSiteId),
    /// `[]` or `[value]`
    Ret,
    /// `[block]`
    Br,
    /// `[condition, block if true, block if false]`
    CondBr,
    /// `[value, default block, constant, block, constant, block, ...]`
    Switch,
    /// No operands.
    Unreachable,
}

impl Op {
    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Ret | Op::Br | Op::CondBr | Op::Switch | Op::Unreachable)
    }

    /// Whether it is a `phi`.
    #[inline]
    pub fn is_phi(self) -> bool {
        matches!(self, Op::Phi)
    }

    /// Its name in the text.
    pub fn name(self) -> &'static str {
        match self {
            Op::Argument => "argument",
            Op::Binary(op) => op.word(),
            Op::FNeg => "fneg",
            Op::Cast(op) => op.word(),
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi => "phi",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector => "shufflevector",
            Op::ExtractValue => "extractvalue",
            Op::InsertValue => "insertvalue",
            Op::GetElementPtr { .. } => "getelementptr",
            Op::Alloca { .. } => "alloca",
            Op::Load { .. } => "load",
            Op::Store { .. } => "store",
            Op::AtomicRmw { .. } => "atomicrmw",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::Fence(_) => "fence",
            Op::Call(_) => "call",
            Op::Ret => "ret",
            Op::Br | Op::CondBr => "br",
            Op::Switch => "switch",
            Op::Unreachable => "unreachable",
        }
    }
}

bitflags::bitflags! {
    /// The words that qualify an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// Set with `NUSW`, which it implies.
        const INBOUNDS = 1 << 0;
        /// An address does not wrap when its signed offset is added.
        const NUSW = 1 << 1;
        /// No unsigned wrap.
        const NUW = 1 << 2;
        /// No signed wrap.
        const NSW = 1 << 3;
        /// Nothing is rounded or shifted out.
        const EXACT = 1 << 4;
        /// The operands of `or` share no bit.
        const DISJOINT = 1 << 5;
        /// The operand is not negative.
        const NNEG = 1 << 6;
        /// The operands of `icmp` have the same sign.
        const SAMESIGN = 1 << 7;
        /// A `cmpxchg` may fail without cause.
        const WEAK = 1 << 8;
        /// Of an access to memory.
        const VOLATILE = 1 << 9;
        /// May be reassociated.
        const REASSOC = 1 << 10;
        /// No NaNs.
        const NNAN = 1 << 11;
        /// No infinities.
        const NINF = 1 << 12;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 13;
        /// A division may multiply by a reciprocal.
        const ARCP = 1 << 14;
        /// May be fused.
        const CONTRACT = 1 << 15;
        /// Functions may be approximated.
        const AFN = 1 << 16;
        /// All seven fast-math flags.
        const FAST = 0x7f << 10;
    }
}

impl Flags {
    /// What a word of the text sets.
    #[inline]
    pub fn from_word(word: &str) -> Option<Flags> {
        Some(match word {
            "inbounds" => Flags::INBOUNDS | Flags::NUSW,
            "nusw" => Flags::NUSW,
            "nuw" => Flags::NUW,
            "nsw" => Flags::NSW,
            "exact" => Flags::EXACT,
            "disjoint" => Flags::DISJOINT,
            "nneg" => Flags::NNEG,
            "samesign" => Flags::SAMESIGN,
            "weak" => Flags::WEAK,
            "volatile" => Flags::VOLATILE,
            "reassoc" => Flags::REASSOC,
            "nnan" => Flags::NNAN,
            "ninf" => Flags::NINF,
            "nsz" => Flags::NSZ,
            "arcp" => Flags::ARCP,
            "contract" => Flags::CONTRACT,
            "afn" => Flags::AFN,
            "fast" => Flags::FAST,
            _ => return None,
        })
    }
}

/// An instruction without its operands, which its [`Body`](super::Body) holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result, which may be `void`.
    pub ty: Type,
    /// The words that qualify it.
    pub flags: Flags,
    /// Its attachments, in a table of the module.
    pub metadata: MetadataId,
    /// Its text, without the attachments.
    pub span: Span,
}

impl Inst {
    /// One without flags or attachments.
    #[inline]
    pub fn new(op: Op, ty: Type, span: Span) -> Inst {
        Inst { op, ty, flags: Flags::empty(), metadata: MetadataId::NONE, span }
    }
}
