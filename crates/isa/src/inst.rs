//! One instruction, as the back end builds it, the simulator runs it and the assembler reads it.

use wavelift_target::{Chip, MatrixProduct};

use crate::modifiers::{BufferAddress, CachePolicy, Extension, Modifiers};
use crate::op::{Flag, Format, Op, Slot, Type};
use crate::operand::Operand;

/// Which of its layouts an instruction has. Most formats have only one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    /// VOP1, VOP2 or VOPC; or a scalar load of gfx9 with a register in the place of its immediate.
    Short,
    /// VOP3, or the only layout of another format.
    #[default]
    Long,
}

/// An instruction with its registers.
///
/// # ALU operands
///
/// They are in the order of the assembly text and of the table's signature, and are the same in
/// every form: what a short form leaves unsaid is written out.
///
/// | instruction | `dst` | `src` |
/// |---|---|---|
/// | `v_cmp` | mask | a, b |
/// | `v_cmpx` | a mask on gfx9, `exec` later; `exec` is written on both | a, b |
/// | `v_cndmask` | result | if clear, if set, mask |
/// | `v_add_co_ci_u32` | sum, carry | a, b, carry |
/// | `v_div_fmas` | result | a, b, c, `vcc` |
/// | `v_fmac`, `s_fmac`, `v_dot2acc` | result | a, b, the destination again |
/// | `v_fmaak`; `v_fmamk` | result | a, b, literal; a, literal, c |
/// | `v_smfmac`, `v_swmmac` | sums | a, b, indices, the destination again |
/// | `v_readlane`; `v_writelane` | result | value, lane |
/// | `s_addk`, `s_mulk` | result | the destination again; the constant is `imm` |
/// | `s_cmpk`, `s_setreg`, `s_waitcnt_vscnt` | | the register; the rest is `imm` |
///
/// `scc`, and the other registers that no form can name, are [`Flag`]s of the operation.
///
/// # Memory operands
///
/// `dst[0]` is what is loaded. An atomic returns the old value if it has one; in a buffer atomic it
/// must be the first register of the data. `imm` is the offset.
///
/// | format | [`ADDRESS`](Self::ADDRESS) | [`BASE`](Self::BASE) | [`DATA`](Self::DATA) | [`EXTRA`](Self::EXTRA) |
/// |---|---|---|---|---|
/// | `Smem` | | address or descriptor | | offset register, or none |
/// | `Ds` | address | | data | second data |
/// | `Global` | address, or a 32-bit offset from the base | address, or none | data | |
/// | `Flat` | address | | data | |
/// | `Scratch` | offset, or none | offset, or none | data | |
/// | `Buffer` | offset or index, or none | descriptor | data | offset: register, inline constant or none |
///
/// A compare-and-swap has the new value first and the expected one second on every generation: in
/// `DATA` and `EXTRA` for LDS, and as one tuple in `DATA` elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// Its layout.
    pub form: Form,
    /// What it writes.
    pub dst: [Operand; 2],
    /// What it reads.
    pub src: [Operand; 4],
    /// Its immediate: see [`Immediate`](crate::Immediate). A signed one is sign-extended.
    pub imm: i32,
    /// The modifiers of a vector instruction.
    pub modifiers: Modifiers,
    /// DPP or SDWA.
    pub extension: Extension,
    /// The cache bits of a memory instruction.
    pub cache: CachePolicy,
    /// What the address of a buffer instruction holds.
    pub buffer_address: BufferAddress,
}

impl Inst {
    /// The source that holds a memory instruction's vector address.
    pub const ADDRESS: usize = 0;
    /// The source that holds its scalar base or descriptor.
    pub const BASE: usize = 1;
    /// The source that holds its data.
    pub const DATA: usize = 2;
    /// The source that holds its scalar offset, or in LDS its second data.
    pub const EXTRA: usize = 3;

    /// An instruction with these operands and no modifiers, in the long form if it has one.
    /// [`Inst::shortened`] finds a better one.
    #[inline]
    pub fn new(op: Op, dst: &[Operand], src: &[Operand]) -> Inst {
        let (mut results, mut sources) = ([Operand::None; 2], [Operand::None; 4]);
        results.iter_mut().zip(dst).for_each(|(place, operand)| *place = *operand);
        sources.iter_mut().zip(src).for_each(|(place, operand)| *place = *operand);
        Inst {
            op,
            form: op.usual_form(),
            dst: results,
            src: sources,
            imm: 0,
            modifiers: Modifiers { op_sel_hi: usual_op_sel_hi(op), ..Modifiers::default() },
            extension: Extension::None,
            cache: CachePolicy::NONE,
            buffer_address: BufferAddress::Offset,
        }
    }

    /// An instruction that has only an immediate, such as a wait or a branch.
    #[inline]
    pub fn control(op: Op, imm: i32) -> Inst {
        Inst::new(op, &[], &[]).with_imm(imm)
    }

    /// This instruction with another immediate.
    #[inline]
    pub const fn with_imm(self, imm: i32) -> Inst {
        Inst { imm, ..self }
    }

    /// The immediate of an LDS instruction with two addresses. The offsets count elements.
    pub const fn pair_imm(first: u8, second: u8) -> i32 {
        u16::from_le_bytes([first, second]) as i32
    }

    /// The offsets that [`Inst::pair_imm`] packed.
    pub const fn pair_offsets(&self) -> [u8; 2] {
        (self.imm as u16).to_le_bytes()
    }

    /// How many registers destination `i` takes, or 0 if there is none.
    #[inline]
    pub fn dst_dwords(&self, i: usize, chip: &Chip) -> u32 {
        if self.dst[i].is_some() { dwords(self.op.info().dst[i], chip) } else { 0 }
    }

    /// How many registers source `i` takes, or 0 if there is none.
    #[inline]
    pub fn src_dwords(&self, i: usize, chip: &Chip) -> u32 {
        if !self.src[i].is_some() {
            return 0;
        }
        let info = self.op.info();
        match (info.format, i) {
            (Format::Global, Self::ADDRESS) if self.src[Self::BASE].is_some() => 1,
            (Format::Buffer, Self::ADDRESS) => {
                1 + u32::from(self.buffer_address == BufferAddress::IndexAndOffset)
            }
            (Format::Smem, Self::BASE) if info.has(Flag::ThroughBuffer) => 4,
            (Format::Buffer, Self::BASE) => 4,
            (Format::Global | Format::Flat, Self::ADDRESS | Self::BASE)
            | (Format::Smem, Self::BASE) => 2,
            (Format::Ds | Format::Scratch, Self::ADDRESS | Self::BASE)
            | (Format::Smem | Format::Buffer, Self::EXTRA) => 1,
            (Format::Packed, 0 | 1) if info.has(Flag::MixesFormats) => self.factor_dwords(i, chip),
            _ => dwords(info.src[i], chip),
        }
    }

    #[cold]
    fn factor_dwords(&self, i: usize, chip: &Chip) -> u32 {
        self.product(chip).map_or(0, |product| product.factor_dwords()[i])
    }

    /// What it computes on `chip`, if a matrix core runs it.
    #[inline]
    pub fn product(&self, chip: &Chip) -> Option<MatrixProduct> {
        self.op.product(self.imm, chip)
    }

    /// The registers that a scaled product reads besides its sources.
    #[inline]
    pub fn scales(&self) -> Option<[Operand; 2]> {
        match self.extension {
            Extension::Scales(numbers) => Some(numbers.map(Operand::Vgpr)),
            _ => None,
        }
    }

    /// The literal that follows the instruction. Several sources may share it.
    #[inline]
    pub fn literal(&self) -> Option<u32> {
        self.src.iter().find_map(|operand| match operand {
            Operand::Literal(bits) => Some(*bits),
            _ => None,
        })
    }
}

impl Op {
    /// Its long form, if every chip has one.
    #[inline]
    pub fn usual_form(self) -> Form {
        let short_only = self.has(Flag::ShortOnly) || self.has(Flag::ShortOnlyOnRdna);
        if short_only { Form::Short } else { Form::Long }
    }
}

#[inline]
fn dwords(slot: Option<Slot>, chip: &Chip) -> u32 {
    slot.map_or(0, |slot| slot.ty.dwords(chip.wave_size))
}

/// The `op_sel_hi` that the assembly text leaves unsaid.
#[inline]
pub(crate) fn usual_op_sel_hi(op: Op) -> u8 {
    let info = op.info();
    match info.src {
        _ if info.format != Format::Packed || info.has(Flag::MixesFormats) => 0,
        [Some(Slot { ty: Type::Mixed, .. }), ..] | [_, None, ..] => 0,
        [_, _, None, _] => 0b11,
        _ => 0b111,
    }
}

/// What one encoding holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Issue {
    /// One instruction.
    Single(Inst),
    /// Two short vector instructions, both of which read before either writes (VOPD).
    Dual(Inst, Inst),
}
