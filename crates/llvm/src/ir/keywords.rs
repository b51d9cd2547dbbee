//! The closed sets of words in LLVM IR. Each is spelt once, for the reader and the printer.

/// An enum whose variants are words of the text.
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$own:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`\"", $word, "\"`")] $(#[$own])* $variant,)*
        }

        impl $name {
            /// How the text spells it.
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            /// What a word of the text means.
            #[inline]
            pub fn from_word(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

keywords! {
    /// A floating-point type.
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    /// Its width.
    pub fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::BFloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => 128,
        }
    }
}

keywords! {
    /// An operation on two values of its result's type.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FRem = "frem",
    }
}

impl BinaryOp {
    /// Whether it works on floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem)
    }
}

keywords! {
    /// A conversion.
    CastOp {
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FpTrunc = "fptrunc",
        FpExt = "fpext",
        FpToUi = "fptoui",
        FpToSi = "fptosi",
        UiToFp = "uitofp",
        SiToFp = "sitofp",
        PtrToInt = "ptrtoint",
        PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr",
        Bitcast = "bitcast",
        AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    /// A comparison of integers or pointers.
    IntPredicate {
        Eq = "eq",
        Ne = "ne",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Sgt = "sgt",
        Sge = "sge",
        Slt = "slt",
        Sle = "sle",
    }
}

keywords! {
    /// A comparison of floats.
    FloatPredicate {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }
}

keywords! {
    /// What an `atomicrmw` does.
    AtomicOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
        FMaximumNum = "fmaximumnum",
        FMinimumNum = "fminimumnum",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
    }
}

impl AtomicOp {
    /// Whether it computes on floats.
    pub fn is_float(self) -> bool {
        self.word().starts_with('f')
    }
}

keywords! {
    /// How an atomic operation is ordered with other accesses.
    Ordering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

keywords! {
    /// The threads that an atomic operation or a fence synchronises with. The scopes that end in
    /// `one-as` order only the address space that is accessed.
    #[derive(Default)]
    SyncScope {
        #[default]
        System = "",
        Agent = "agent",
        Cluster = "cluster",
        Workgroup = "workgroup",
        Wavefront = "wavefront",
        SingleThread = "singlethread",
        SystemOneAs = "one-as",
        AgentOneAs = "agent-one-as",
        ClusterOneAs = "cluster-one-as",
        WorkgroupOneAs = "workgroup-one-as",
        WavefrontOneAs = "wavefront-one-as",
        SingleThreadOneAs = "singlethread-one-as",
    }
}

impl SyncScope {
    /// The scope of the same threads that orders every address space.
    pub fn in_all_spaces(self) -> SyncScope {
        match self {
            SyncScope::SystemOneAs => SyncScope::System,
            SyncScope::AgentOneAs => SyncScope::Agent,
            SyncScope::ClusterOneAs => SyncScope::Cluster,
            SyncScope::WorkgroupOneAs => SyncScope::Workgroup,
            SyncScope::WavefrontOneAs => SyncScope::Wavefront,
            SyncScope::SingleThreadOneAs => SyncScope::SingleThread,
            scope => scope,
        }
    }
}

keywords! {
    /// How a symbol is linked.
    #[derive(Default)]
    Linkage {
        #[default]
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

keywords! {
    /// Who may see a symbol once it is linked.
    #[derive(Default)]
    Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

keywords! {
    /// Where the address of a symbol does not matter.
    UnnamedAddr {
        Everywhere = "unnamed_addr",
        InModule = "local_unnamed_addr",
    }
}

keywords! {
    /// A calling convention.
    #[derive(Default)]
    Convention {
        #[default]
        C = "ccc",
        Fast = "fastcc",
        Cold = "coldcc",
        Tail = "tailcc",
        PreserveMost = "preserve_mostcc",
        PreserveAll = "preserve_allcc",
        AmdgpuKernel = "amdgpu_kernel",
        AmdgpuGfx = "amdgpu_gfx",
        AmdgpuGfxWholeWave = "amdgpu_gfx_whole_wave",
        AmdgpuCs = "amdgpu_cs",
        AmdgpuCsChain = "amdgpu_cs_chain",
        AmdgpuCsChainPreserve = "amdgpu_cs_chain_preserve",
        AmdgpuEs = "amdgpu_es",
        AmdgpuGs = "amdgpu_gs",
        AmdgpuHs = "amdgpu_hs",
        AmdgpuLs = "amdgpu_ls",
        AmdgpuPs = "amdgpu_ps",
        AmdgpuVs = "amdgpu_vs",
        SpirKernel = "spir_kernel",
        SpirFunc = "spir_func",
        PtxKernel = "ptx_kernel",
        PtxDevice = "ptx_device",
    }
}

keywords! {
    /// What a call says about being a tail call.
    TailCall {
        Allowed = "tail",
        Required = "musttail",
        Forbidden = "notail",
    }
}

keywords! {
    /// An attribute that is one word.
    AttributeWord {
        AlwaysInline = "alwaysinline",
        Cold = "cold",
        Convergent = "convergent",
        ImmArg = "immarg",
        InlineHint = "inlinehint",
        InReg = "inreg",
        Naked = "naked",
        NoAlias = "noalias",
        NoInline = "noinline",
        NonNull = "nonnull",
        NoReturn = "noreturn",
        NoUndef = "noundef",
        NoUnwind = "nounwind",
        NullPointerIsValid = "null_pointer_is_valid",
        OptNone = "optnone",
        ReadNone = "readnone",
        ReadOnly = "readonly",
        SignExt = "signext",
        StrictFp = "strictfp",
        WillReturn = "willreturn",
        WriteOnly = "writeonly",
        ZeroExt = "zeroext",
    }
}

keywords! {
    /// An attribute that says what a pointer parameter points to, and how that is passed.
    Pointee {
        ByRef = "byref",
        ByVal = "byval",
        StructReturn = "sret",
        ElementType = "elementtype",
        InAlloca = "inalloca",
        Preallocated = "preallocated",
    }
}

keywords! {
    /// What becomes of a subnormal number.
    #[derive(Default)]
    Denormal {
        #[default]
        Ieee = "ieee",
        PreserveSign = "preserve-sign",
        PositiveZero = "positive-zero",
        Dynamic = "dynamic",
    }
}
