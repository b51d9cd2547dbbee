//! Attributes that hold one word from a list, or a set of flags, and their values as Rust types.

use crate::{Attr, Ir, Name, Op, Type, key};

/// The words that an attribute may hold, and how generic form spells them.
pub struct Keywords {
    pub(crate) key: Name,
    pub(crate) encoding: Encoding,
    pub(crate) words: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    /// The word's position, as an integer of this type.
    Int(Type),
    /// `#name<prefix word>`
    Dialect(&'static str, &'static str),
}

/// The word for a number that the enum leaves out.
const RESERVED: &str = "(reserved)";

impl Keywords {
    pub(crate) fn position(&self, ir: &Ir, attr: Attr) -> Option<usize> {
        match self.encoding {
            Encoding::Int(ty) => usize::try_from(ir.as_int(attr)?)
                .ok()
                .filter(|_| ir.attr_type(attr) == Some(ty))
                .filter(|&at| self.words.get(at).is_some_and(|&word| word != RESERVED)),
            Encoding::Dialect(name, prefix) => {
                let word = ir.dialect_body(attr, name)?.strip_prefix(prefix)?.trim_ascii_start();
                self.words.iter().position(|&known| known == word)
            }
        }
    }
}

/// The values of an attribute that holds one word from a list: see [`Ir::word_attr`].
pub trait Word: Copy + 'static {
    /// The attribute.
    const KEYWORDS: &'static Keywords;
    /// Every value, in MLIR's order.
    const ALL: &'static [Self];

    /// The word, as custom syntax has it.
    fn word(self) -> &'static str;
}

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident($key:ident, $encoding:expr) { $($variant:ident = $word:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`")] $variant,)*
        }

        impl Word for $name {
            const KEYWORDS: &'static Keywords =
                &Keywords { key: key::$key, encoding: $encoding, words: &[$($word),*] };
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn word(self) -> &'static str {
                Self::KEYWORDS.words[self as usize]
            }
        }
    )*};
}

pub(super) use words;

words! {
    /// The predicate of `arith.cmpi`.
    IntPredicate(PREDICATE, Encoding::Int(Type::I64)) {
        Eq = "eq", Ne = "ne", Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }
    /// The predicate of `index.cmp`.
    IndexPredicate(PRED, Encoding::Dialect("index", "cmp_predicate ")) {
        Eq = "eq", Ne = "ne", Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }
    /// The predicate of `arith.cmpf`.
    FloatPredicate(PREDICATE, Encoding::Int(Type::I64)) {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole",
        One = "one", Ord = "ord", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Une = "une", Uno = "uno", True = "true",
    }
    /// The rounding of `arith.truncf`.
    RoundingMode(ROUNDING_MODE, Encoding::Int(Type::I32)) {
        NearestEven = "to_nearest_even", Downward = "downward", Upward = "upward",
        TowardZero = "toward_zero", NearestAway = "to_nearest_away",
    }
    /// The kind of `memref.atomic_rmw`.
    AtomicKind(KIND, Encoding::Int(Type::I64)) {
        AddF = "addf", AddI = "addi", AndI = "andi", Assign = "assign", MaximumF = "maximumf",
        MaxNumF = "maxnumf", MaxS = "maxs", MaxU = "maxu", MinimumF = "minimumf",
        MinNumF = "minnumf", MinS = "mins", MinU = "minu", MulF = "mulf", MulI = "muli",
        OrI = "ori", XorI = "xori",
    }
    /// Which lanes `amdgpu.mfma` reads its second factor from.
    LanePattern(BLGP, Encoding::Dialect("amdgpu", "mfma_perm_b ")) {
        None = "none", First32 = "bcast_first_32", Second32 = "bcast_second_32",
        Rotate16 = "rotate_16_right", First16 = "bcast_first_16", Second16 = "bcast_second_16",
        Third16 = "bcast_third_16", Fourth16 = "bcast_fourth_16",
    }
    /// What `gpu.subgroup_mma_elementwise` computes.
    MmaFunction(OP_TYPE, Encoding::Dialect("gpu", "mma_element_wise ")) {
        AddF = "addf", MulF = "mulf", SubF = "subf", MaxF = "maxf", MinF = "minf", DivF = "divf",
        AddI = "addi", MulI = "muli", SubI = "subi", DivS = "divs", DivU = "divu",
        NegateF = "negatef", NegateS = "negates", ExtF = "extf",
    }
    /// The permutation of `amdgpu.dpp`.
    DppKind(KIND, Encoding::Dialect("amdgpu", "dpp_perm ")) {
        Quad = "quad_perm", RowShl = "row_shl", RowShr = "row_shr", RowRor = "row_ror",
        WaveShl = "wave_shl", WaveShr = "wave_shr", WaveRor = "wave_ror", WaveRol = "wave_rol",
        RowMirror = "row_mirror", RowHalfMirror = "row_half_mirror",
        Broadcast15 = "row_bcast_15", Broadcast31 = "row_bcast_31",
    }
    /// The kind of `vector.reduction`.
    CombiningKind(KIND, Encoding::Dialect("vector.kind", "")) {
        Add = "add", Mul = "mul", MinUI = "minui", MinSI = "minsi", MinNumF = "minnumf",
        MaxUI = "maxui", MaxSI = "maxsi", MaxNumF = "maxnumf", And = "and", Or = "or", Xor = "xor",
        MinimumF = "minimumf", MaximumF = "maximumf",
    }
    /// The kind of `gpu.all_reduce` and `gpu.subgroup_reduce`.
    GpuReduction(OP, Encoding::Dialect("gpu", "all_reduce_op ")) {
        Add = "add", Mul = "mul", MinUI = "minui", MinSI = "minsi", MinNumF = "minnumf",
        MaxUI = "maxui", MaxSI = "maxsi", MaxNumF = "maxnumf", And = "and", Or = "or", Xor = "xor",
        MinimumF = "minimumf", MaximumF = "maximumf",
    }
    /// The dimension of `gpu.thread_id` and its like.
    Dimension(DIMENSION, Encoding::Dialect("gpu", "dim ")) { X = "x", Y = "y", Z = "z" }
    /// The mode of `gpu.shuffle`.
    ShuffleMode(MODE, Encoding::Dialect("gpu", "shuffle_mode ")) {
        Xor = "xor", Down = "down", Up = "up", Idx = "idx",
    }
    /// The threads that a `gpu.barrier` waits for.
    BarrierScope(SCOPE, Encoding::Dialect("gpu.barrier_scope", "")) {
        Workgroup = "workgroup", Subgroup = "subgroup", Cluster = "cluster",
    }
    /// The lane that `gpu.subgroup_broadcast` reads.
    BroadcastKind(BROADCAST_TYPE, Encoding::Dialect("gpu", "broadcast ")) {
        FirstActiveLane = "first_active_lane", SpecificLane = "specific_lane",
    }
}

impl From<IndexPredicate> for IntPredicate {
    fn from(predicate: IndexPredicate) -> IntPredicate {
        IntPredicate::ALL[predicate as usize]
    }
}

impl From<GpuReduction> for CombiningKind {
    fn from(kind: GpuReduction) -> CombiningKind {
        CombiningKind::ALL[kind as usize]
    }
}

impl CombiningKind {
    /// Whether it combines values of a scalar type.
    pub(crate) fn accepts(self, ir: &Ir, ty: Type) -> bool {
        match self {
            Self::Add | Self::Mul => ir.bit_width(ty).is_some(),
            Self::MinNumF | Self::MaxNumF | Self::MinimumF | Self::MaximumF => ir.is_float(ty),
            _ => ir.is_int(ty) || ty == Type::INDEX,
        }
    }
}

pub(crate) const FASTMATH_WORDS: &[&str] =
    &["none", "fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];
pub(crate) const OVERFLOW_WORDS: &[&str] = &["none", "nsw", "nuw"];

/// What an operation's `fastmath` attribute allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct FastMath {
    pub reassoc: bool,
    pub nnan: bool,
    pub ninf: bool,
    pub nsz: bool,
    pub arcp: bool,
    pub contract: bool,
    pub afn: bool,
}

/// The kinds of overflow that an operation's `overflow` attribute rules out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Overflow {
    pub nsw: bool,
    pub nuw: bool,
}

/// The words of a set of flags, such as `nsw, nuw`.
pub(crate) fn flag_words(body: &str) -> impl Iterator<Item = &str> {
    body.split([',']).map(str::trim_ascii)
}

impl Ir {
    /// An operation's attribute that holds a word, such as its predicate.
    pub fn word_attr<W: Word>(&self, op: Op) -> Option<W> {
        self.word_attr_in(op, W::KEYWORDS)
    }

    /// Likewise, for another attribute with the same words.
    pub fn word_attr_in<W: Word>(&self, op: Op, keywords: &Keywords) -> Option<W> {
        Some(W::ALL[keywords.position(self, self.attr(op, keywords.key)?)?])
    }

    /// An operation's fast-math flags, in the spelling of `arith` or of `llvm`.
    pub fn fastmath(&self, op: Op) -> FastMath {
        let body = |key, name| self.dialect_body(self.attr(op, key)?, name);
        let body = body(key::FASTMATH, "arith.fastmath")
            .or_else(|| body(key::FASTMATH_FLAGS, "llvm.fastmath"));
        let Some(body) = body.filter(|&body| body != "none") else { return FastMath::default() };
        flag_words(body).fold(FastMath::default(), |known, word| {
            let is = |flag| word == flag || word == "fast";
            FastMath {
                reassoc: known.reassoc || is("reassoc"),
                nnan: known.nnan || is("nnan"),
                ninf: known.ninf || is("ninf"),
                nsz: known.nsz || is("nsz"),
                arcp: known.arcp || is("arcp"),
                contract: known.contract || is("contract"),
                afn: known.afn || is("afn"),
            }
        })
    }

    /// An operation's overflow flags.
    pub fn overflow(&self, op: Op) -> Overflow {
        let attr = self.attr(op, key::OVERFLOW_FLAGS);
        // The `llvm` dialect has them as bits.
        if let Some(bits) = attr.and_then(|attr| self.as_int(attr)) {
            return Overflow { nsw: bits & 1 != 0, nuw: bits & 2 != 0 };
        }
        let body = attr.and_then(|attr| {
            self.dialect_body(attr, "arith.overflow").or(self.dialect_body(attr, "llvm.overflow"))
        });
        let has = |flag| body.is_some_and(|body| flag_words(body).any(|word| word == flag));
        Overflow { nsw: has("nsw"), nuw: has("nuw") }
    }
}
