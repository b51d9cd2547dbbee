//! The attributes of the `llvm` dialect that hold one word from a list.

use super::keywords::{Encoding, Keywords, Word, words};
use crate::{Type, key};

words! {
    /// The predicate of `llvm.fcmp`.
    LlvmFloatPredicate(PREDICATE, Encoding::Int(Type::I64)) {
        False = "_false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole",
        One = "one", Ord = "ord", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Une = "une", Uno = "uno", True = "_true",
    }
    /// How an access is ordered. LLVM reserves a number for C's `consume`.
    Ordering(ORDERING, Encoding::Int(Type::I64)) {
        NotAtomic = "not_atomic", Unordered = "unordered", Monotonic = "monotonic",
        Reserved = "(reserved)", Acquire = "acquire", Release = "release", AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
    /// The operation of `llvm.atomicrmw`.
    RmwOperation(BIN_OP, Encoding::Int(Type::I64)) {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "_and", Nand = "nand", Or = "_or",
        Xor = "_xor", Max = "max", Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd",
        FSub = "fsub", FMax = "fmax", FMin = "fmin", UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap",
        USubCond = "usub_cond", USubSat = "usub_sat", FMaximum = "fmaximum", FMinimum = "fminimum",
        FMaximumNum = "fmaximumnum", FMinimumNum = "fminimumnum",
    }
    /// The syntax of `llvm.inline_asm`.
    AsmDialect(ASM_DIALECT, Encoding::Int(Type::I64)) { Att = "att", Intel = "intel" }
    /// How a symbol is linked.
    Linkage(LINKAGE, Encoding::Dialect("llvm.linkage", "")) {
        External = "external", Private = "private", Internal = "internal",
        AvailableExternally = "available_externally", LinkOnce = "linkonce", Weak = "weak",
        Common = "common", Appending = "appending", ExternWeak = "extern_weak",
        LinkOnceOdr = "linkonce_odr", WeakOdr = "weak_odr",
    }
    /// Who sees a symbol.
    Visibility(VISIBILITY, Encoding::Int(Type::I64)) {
        Default = "default", Hidden = "hidden", Protected = "protected",
    }
    /// Whether a symbol's address matters.
    UnnamedAddr(UNNAMED_ADDR, Encoding::Int(Type::I64)) {
        Named = "none", Local = "local_unnamed_addr", Global = "unnamed_addr",
    }
    /// The calling conventions that GPU code has.
    CallingConvention(CCONV, Encoding::Dialect("llvm.cconv", "")) {
        C = "ccc", Fast = "fastcc", Cold = "coldcc", AmdgpuKernel = "amdgpu_kernelcc",
        AmdgpuGfx = "amdgpu_gfxcc", SpirFunction = "spir_funccc", SpirKernel = "spir_kernelcc",
        PtxKernel = "ptx_kernelcc", PtxDevice = "ptx_devicecc",
    }
    /// Which of several definitions of a symbol a linker keeps.
    ComdatKind(COMDAT, Encoding::Int(Type::I64)) {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", All = "nodeduplicate",
        SameSize = "samesize",
    }
    /// Whether a call may reuse its caller's frame.
    TailCall(TAIL_CALL_KIND, Encoding::Dialect("llvm.tailcallkind", "")) {
        None = "none", Tail = "tail", MustTail = "musttail", NoTail = "notail",
    }
}

/// The ordering of an `llvm.cmpxchg` that stores.
pub const SUCCESS_ORDERING: &Keywords =
    &Keywords { key: key::SUCCESS_ORDERING, ..*Ordering::KEYWORDS };
/// The ordering of one that does not.
pub const FAILURE_ORDERING: &Keywords =
    &Keywords { key: key::FAILURE_ORDERING, ..*Ordering::KEYWORDS };
