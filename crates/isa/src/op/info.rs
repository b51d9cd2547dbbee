//! The contents of a row of the instruction table, and the words that the table writes it in.

use wavelift_target::{Feature, MatrixProduct, Recode, WaveSize};

use super::Op;
use super::access::{Access, AccessKind, AtomicOp, Half};
use super::compare::{Comparison, Condition, Domain};

/// The family of bit layouts that an instruction belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Scalar, with two sources.
    Sop2,
    /// Scalar, with one source.
    Sop1,
    /// Scalar, with a 16-bit immediate.
    Sopk,
    /// A scalar comparison.
    Sopc,
    /// Program control: branches, waits and barriers.
    Sopp,
    /// VOP1, VOP2, VOPC or VOP3, according to the chip and the [`Form`](crate::Form).
    Valu,
    /// VOP3P: packed, mixed-precision and dot-product arithmetic.
    Packed,
    /// Scalar memory.
    Smem,
    /// LDS, and the lane permutations that go through it.
    Ds,
    /// Global memory.
    Global,
    /// Any memory, chosen by the address.
    Flat,
    /// Private memory.
    Scratch,
    /// Memory behind a buffer descriptor.
    Buffer,
}

impl Format {
    /// Its name in AMD's manuals.
    pub(crate) const fn family(self) -> &'static str {
        [
            "SOP2", "SOP1", "SOPK", "SOPC", "SOPP", "VOP3", "VOP3P", "SMEM", "DS", "GLOBAL",
            "FLAT", "SCRATCH", "MUBUF",
        ][self as usize]
    }

    /// Whether the scalar ALU runs it, or it controls the program.
    pub const fn is_salu(self) -> bool {
        matches!(self, Format::Sop2 | Format::Sop1 | Format::Sopk | Format::Sopc | Format::Sopp)
    }

    /// Whether the vector ALU runs it.
    pub const fn is_valu(self) -> bool {
        matches!(self, Format::Valu | Format::Packed)
    }

    /// Whether it is a vector memory instruction, which LDS instructions are not.
    pub const fn is_vmem(self) -> bool {
        matches!(self, Format::Global | Format::Flat | Format::Scratch | Format::Buffer)
    }
}

/// The type of an operand, which gives its width and the meaning of a constant in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A 16-bit integer.
    B16,
    /// A half-precision float.
    F16,
    /// A bfloat16.
    Bf16,
    /// A 32-bit integer.
    B32,
    /// A single-precision float.
    F32,
    /// An f32, or an f16 if its `op_sel_hi` bit is set.
    Mixed,
    /// Two 16-bit integers.
    PkB16,
    /// Two f16.
    PkF16,
    /// Two bfloat16.
    PkBf16,
    /// A 64-bit integer. A literal is zero-extended.
    B64,
    /// A signed 64-bit integer. A literal is sign-extended.
    I64,
    /// A double-precision float. A literal is its high half.
    F64,
    /// Two f32.
    PkF32,
    /// Three registers.
    B96,
    /// Four registers.
    B128,
    /// Six registers.
    B192,
    /// Eight registers.
    B256,
    /// Sixteen registers.
    B512,
    /// Thirty-two registers.
    B1024,
    /// One bit for each lane, in scalar registers.
    Mask,
}

impl Type {
    /// How many registers it takes.
    pub const fn dwords(self, wave_size: WaveSize) -> u32 {
        match self {
            Type::B64 | Type::I64 | Type::F64 | Type::PkF32 => 2,
            Type::B96 => 3,
            Type::B128 => 4,
            Type::B192 => 6,
            Type::B256 => 8,
            Type::B512 => 16,
            Type::B1024 => 32,
            Type::Mask => wave_size.lanes() / 32,
            _ => 1,
        }
    }

    /// Whether it is half of a register.
    pub const fn is_16_bit(self) -> bool {
        matches!(self, Type::B16 | Type::F16 | Type::Bf16)
    }

    /// Whether it holds floats, so that `neg` and `abs` apply to it.
    pub const fn is_float(self) -> bool {
        use Type::*;
        matches!(self, F16 | Bf16 | F32 | Mixed | PkF16 | PkBf16 | F64 | PkF32)
    }

    /// The registers that hold so many bytes.
    pub(super) const fn of_bytes(bytes: u8) -> Type {
        match bytes {
            ..=4 => Type::B32,
            8 => Type::B64,
            12 => Type::B96,
            16 => Type::B128,
            24 => Type::B192,
            32 => Type::B256,
            64 => Type::B512,
            _ => Type::B1024,
        }
    }
}

/// What may stand in an operand's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Whatever the format allows there.
    Any,
    /// No vector register, although the instruction is a vector one.
    Scalar,
    /// Only a vector register.
    Vector,
    /// Only an accumulation register.
    Acc,
    /// Only [`Operand::Literal`](crate::Operand::Literal), whatever the value.
    Literal,
    /// The same register as the first destination.
    Tied,
}

/// One place in an instruction's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The operand's type.
    pub ty: Type,
    /// What it may be.
    pub class: Class,
}

/// What [`Inst::imm`](crate::Inst::imm) means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    /// Nothing: it is zero.
    None,
    /// A byte offset, or two element offsets for an LDS pair.
    Offset,
    /// An unsigned number.
    Number,
    /// A signed number.
    SignedNumber,
    /// An unsigned number that is printed unless it is zero.
    Optional,
    /// An unsigned number that is printed in hexadecimal.
    Hex,
    /// A signed number whose bits are printed in hexadecimal.
    SignedHex,
    /// A signed distance in dwords from the next instruction.
    Branch,
    /// A [`Waitcnt`](crate::Waitcnt).
    Waitcnt,
    /// A [`Depctr`](crate::Depctr).
    Depctr,
    /// A [`DelayAlu`](crate::DelayAlu).
    DelayAlu,
    /// A [`HardwareField`](crate::HardwareField).
    HardwareRegister,
    /// A message for `s_sendmsg`, or for `s_sendmsg_rtn`, whose answer is counted as a scalar load.
    Message,
    /// One bit for each operand that `m0` indexes: three sources, then the destination.
    GprIndex,
    /// The lane pattern of `ds_swizzle_b32`.
    Swizzle,
    /// The result of `v_bitop3` for each `src0 << 2 | src1 << 1 | src2`.
    TruthTable,
    /// MFMA's [`Broadcasts`](wavelift_target::Broadcasts).
    Broadcasts,
}

macro_rules! flags {
    ($($flag:ident $word:ident $meaning:literal,)*) => {
        /// A property of an operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Flag {
            $(#[doc = $meaning] $flag,)*
        }

        impl Info {
            $(#[allow(dead_code, reason = "some flags follow from a shape")]
            pub(super) const fn $word(mut self) -> Info {
                self.flags |= 1 << Flag::$flag as u32;
                self
            })*
        }
    };
}

flags! {
    Commutes commutes "The first two sources can change places.",
    Transcendental transcendental "The transcendental unit runs it, and its result is approximate.",
    ReadsScc reads_scc "It reads `scc`.",
    WritesScc writes_scc "It writes `scc`.",
    ReadsVcc reads_vcc "It reads `vcc`, which is not among its operands.",
    ReadsExec reads_exec "A scalar instruction that reads `exec`, which is not among its operands.",
    WritesExec writes_exec "It writes `exec`, whatever its destination is.",
    IgnoresExec ignores_exec "A vector instruction that takes no notice of `exec`.",
    ReadsM0 reads_m0 "It reads `m0`, which is not among its operands.",
    WritesM0 writes_m0 "It writes `m0`, which is not among its operands.",
    ReadsDst reads_dst "Some of the destination's old value may remain.",
    WritesSrc writes_src "It writes its source too.",
    Jumps jumps "It may change the program counter.",
    CacheControl cache_control "It invalidates or writes back a cache.",
    ThroughBuffer through_buffer "A scalar load whose base is a buffer descriptor.",
    ToLds writes_lds "A load that puts each lane's data in LDS, from the address in `m0` on.",
    LdsBit lds_bit "It has the opcode of a plain load, and the bit that the text calls `lds`.",
    Transposes transposes "A load from LDS whose lanes exchange their elements, 16 lanes at a time.",
    Saturates saturates "An integer operation that saturates with `clamp`.",
    SignModifiers sign_modifiers "An integer operation that takes `neg`, and outside VOP3P `abs`.",
    LaneControls lane_controls "Bits 0 and 1 of `op_sel` are `fetch_inactive` and `bound_ctrl`.",
    NoOpSel no_op_sel "Its 16-bit operands are always low halves.",
    NamedHalves named_halves "It has `op_sel` only where the text names halves of registers.",
    NoOutputModifiers no_output_modifiers "It takes neither `clamp` nor an output scale.",
    NoDpp no_dpp "It has neither a DPP nor an SDWA form.",
    DotProduct dot_product "It is a dot product within each lane.",
    MixesFormats mixes_formats "A product whose `cbsz` and `blgp` give the formats, and so the widths, of its factors.",
    ShortOnly short_only "It has no VOP3 form.",
    ShortOnlyOnRdna short_only_on_rdna "It has a VOP3 form on gfx9 alone.",
}

/// What is true of an operation on every chip that has it.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    /// Its family of layouts.
    pub format: Format,
    /// Its destinations.
    pub dst: [Option<Slot>; 2],
    /// Its sources. For memory, see [`Inst::src_dwords`](crate::Inst::src_dwords): the width of an
    /// address depends on the other operands.
    pub src: [Option<Slot>; 4],
    /// The meaning of its immediate.
    pub immediate: Immediate,
    /// What it does to memory.
    pub access: Option<Access>,
    /// What it tests, if it compares two numbers.
    pub comparison: Option<Comparison>,
    /// What it computes, if a matrix core runs it. [`Op::product`] knows more of narrow floats.
    pub matrix: Option<MatrixProduct>,
    /// What it converts, if that is to or from narrow floats.
    pub recode: Option<Recode>,
    /// The feature that a chip needs, besides an opcode in its encoding.
    pub needs: Option<Feature>,
    /// The feature whose instructions took this one's opcode or its job.
    pub displaced_by: Option<Feature>,
    /// Its opcode as half of a dual-issue pair.
    pub dual_opcode: Option<u8>,
    pub(super) twin: Option<Op>,
    pub(super) opcodes: [u16; 4],
    pub(super) flags: u32,
    /// One bit for each type that an operand has.
    pub(super) types: u32,
    pub(super) has_only_words: bool,
}

impl Info {
    /// The opcode of an operation that an encoding lacks.
    pub(super) const ABSENT: u16 = u16::MAX;

    /// Whether the operation has `flag`.
    pub const fn has(&self, flag: Flag) -> bool {
        self.flags >> flag as u32 & 1 != 0
    }

    /// Whether it reads or writes a lane mask.
    pub const fn has_mask_operand(&self) -> bool {
        self.types & 1 << Type::Mask as u32 != 0
    }

    /// Whether it is arithmetic with at most one result and three sources, each of one register.
    pub const fn has_only_words(&self) -> bool {
        self.has_only_words
    }

    /// Whether an operand is half a register.
    pub const fn has_16_bit_operand(&self) -> bool {
        self.types & (1 << Type::B16 as u32 | 1 << Type::F16 as u32 | 1 << Type::Bf16 as u32) != 0
    }

    pub(super) const fn new(format: Format, opcodes: [u16; 4]) -> Info {
        Info {
            format,
            dst: [None; 2],
            src: [None; 4],
            immediate: Immediate::None,
            access: None,
            comparison: None,
            matrix: None,
            recode: None,
            needs: None,
            displaced_by: None,
            dual_opcode: None,
            twin: None,
            opcodes,
            flags: 0,
            types: 0,
            has_only_words: format.is_valu() || format.is_salu(),
        }
    }

    pub(super) const fn operands(mut self, dst: &[Slot], src: &[Slot]) -> Info {
        /// Returns the types that it saw.
        const fn fill(slots: &mut [Option<Slot>], given: &[Slot]) -> u32 {
            let (mut i, mut types) = (0, 0);
            while i < given.len() {
                slots[i] = Some(given[i]);
                types |= 1 << given[i].ty as u32;
                i += 1;
            }
            types
        }
        self.types = fill(&mut self.dst, dst) | fill(&mut self.src, src);
        self.has_only_words &=
            self.types >> Type::B64 as u32 == 0 && self.dst[1].is_none() && self.src[3].is_none();
        if matches!(self.format, Format::Ds) {
            self.immediate = Immediate::Offset;
        }
        self
    }

    pub(super) const fn flagged(self, flag: Flag, is_set: bool) -> Info {
        Info { flags: self.flags & !(1 << flag as u32) | (is_set as u32) << flag as u32, ..self }
    }

    pub(super) const fn imm(self, immediate: Immediate) -> Info {
        Info { immediate, ..self }
    }

    pub(super) const fn needs(self, feature: Feature) -> Info {
        Info { needs: Some(feature), ..self }
    }

    pub(super) const fn unless(self, feature: Feature) -> Info {
        Info { displaced_by: Some(feature), ..self }
    }

    pub(super) const fn dual(self, opcode: u8) -> Info {
        Info { dual_opcode: Some(opcode), ..self }
    }

    pub(super) const fn swaps(self, twin: Op) -> Info {
        Info { twin: Some(twin), ..self }
    }

    pub(super) const fn compares(self, condition: Condition, domain: Domain) -> Info {
        Info { comparison: Some(Comparison { condition, domain }), ..self }
    }

    /// Moves the second source to where memory instructions keep their data.
    pub(super) const fn permutes(self) -> Info {
        Info { src: [self.src[0], None, self.src[1], None], ..self }
    }

    pub(super) const fn load(self, bytes: u8) -> Info {
        self.accesses(Access::new(AccessKind::Load, bytes))
    }

    pub(super) const fn load_signed(self, bytes: u8) -> Info {
        self.accesses(Access::new(AccessKind::LoadSigned, bytes))
    }

    pub(super) const fn store(self, bytes: u8) -> Info {
        self.accesses(Access::new(AccessKind::Store, bytes))
    }

    pub(super) const fn atomic(self, op: AtomicOp, bytes: u8) -> Info {
        self.accesses(Access::new(AccessKind::Atomic(op), bytes))
    }

    pub(super) const fn no_return(self) -> Info {
        Info { dst: [None; 2], ..self }
    }

    pub(super) const fn into_lds(self) -> Info {
        self.no_return().writes_lds().reads_m0()
    }

    pub(super) const fn half(self, half: Half) -> Info {
        let info = self.accesses(Access { half: Some(half), ..self.access.unwrap() });
        if info.dst[0].is_some() { info.reads_dst() } else { info }
    }

    pub(super) const fn pair(self, stride: u8) -> Info {
        self.accesses(Access { pair_stride: Some(stride), ..self.access.unwrap() })
    }

    /// Derives the result and the data operands from what the instruction does to memory.
    const fn accesses(mut self, access: Access) -> Info {
        const fn registers(bytes: u8) -> Option<Slot> {
            Some(Slot { ty: Type::of_bytes(bytes), class: Class::Any })
        }
        let Access { kind, bytes, .. } = access;
        let pair = access.pair_stride.is_some();
        let two_values = match kind {
            AccessKind::Atomic(AtomicOp::CmpSwap | AtomicOp::FCmpSwap | AtomicOp::MaskOr) => true,
            _ => pair,
        };
        if !matches!(kind, AccessKind::Store) {
            self.dst[0] = registers(if pair { 2 * bytes } else { bytes });
        }
        if !access.is_load() {
            match (two_values, self.format) {
                (false, _) => self.src[2] = registers(bytes),
                (true, Format::Ds) => {
                    (self.src[2], self.src[3]) = (registers(bytes), registers(bytes))
                }
                (true, _) => self.src[2] = registers(2 * bytes),
            }
        }
        Info { access: Some(access), immediate: Immediate::Offset, ..self }
    }
}
