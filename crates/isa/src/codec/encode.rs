//! Packs an instruction that the rules have passed into its dwords.

use wavelift_target::{Chip, Encoding};

use super::error::EncodeError;
use super::layout::{self, Encoded, Memory, dpp, dual, long, return_bit, scalar, sdwa, short};
use super::operand::{self, code};
use crate::op::ShortOpcode;
use crate::{
    BufferAddress, CachePolicy, Class, Extension, Form, Format, Immediate, Inst, Issue, Modifiers,
    Operand, Special,
};

impl Inst {
    /// The instruction's dwords on `chip`, in the form that it has.
    #[inline]
    pub fn encode(&self, chip: &Chip) -> Result<Encoded, EncodeError> {
        self.check(chip)?;
        Ok(pack(self, chip))
    }

    /// Appends the instruction's bytes to `code`.
    #[inline]
    pub fn encode_into(&self, chip: &Chip, code: &mut Vec<u8>) -> Result<(), EncodeError> {
        // A copy of fixed size is a few moves.
        let (encoded, start) = (self.encode(chip)?, code.len());
        code.extend_from_slice(encoded.words.map(u32::to_le_bytes).as_flattened());
        code.truncate(start + 4 * usize::from(encoded.len));
        Ok(())
    }

    /// How many bytes it takes on `chip`, in the form that it has.
    #[inline]
    pub fn size(&self, chip: &Chip) -> u32 {
        let format = self.op.format();
        let extra = self.extension != Extension::None || self.literal().is_some();
        4 * match format {
            Format::Valu if self.form == Form::Short => 1 + u32::from(extra),
            Format::Packed if self.scales().is_some() => 4,
            Format::Valu | Format::Packed => 2 + u32::from(extra),
            _ if format.is_salu() => 1 + u32::from(extra),
            _ => Memory::of(format, chip.encoding).len.into(),
        }
    }
}

impl Issue {
    /// The dwords of the instruction or the pair on `chip`.
    pub fn encode(&self, chip: &Chip) -> Result<Encoded, EncodeError> {
        match self {
            Issue::Single(inst) => inst.encode(chip),
            Issue::Dual(first, second) => {
                first.check_dual(second, chip)?;
                Ok(pack_dual([first, second], chip.encoding))
            }
        }
    }
}

fn pack(inst: &Inst, chip: &Chip) -> Encoded {
    let (format, encoding) = (inst.op.format(), chip.encoding);
    let opcode = inst.op.opcode(encoding).unwrap_or_default();
    let mut out = match (inst.form, inst.op.short_opcode(encoding)) {
        (Form::Short, Some(opcode)) => pack_short(inst, opcode, chip),
        _ if inst.op.info().immediate == Immediate::Broadcasts => {
            super::matrix::pack_mfma(inst, opcode, chip)
        }
        _ if format.is_valu() => pack_long(inst, opcode, encoding),
        _ if format.is_salu() => pack_scalar(inst, opcode, encoding),
        _ => return pack_memory(inst, opcode, chip),
    };
    if let Some(literal) = inst.literal() {
        out.push(literal);
    }
    out
}

/// The source that goes in the second field: a multiply-add with a literal factor skips that.
#[inline]
pub(super) fn second_source(inst: &Inst) -> usize {
    1 + usize::from(inst.op.info().src[1].is_some_and(|slot| slot.class == Class::Literal))
}

fn pack_scalar(inst: &Inst, opcode: u16, encoding: Encoding) -> Encoded {
    let info = inst.op.info();
    let (prefix, opcode_field) = scalar::head(info.format);
    let mut out = Encoded::new(prefix, 1);
    out.put(opcode_field, opcode);
    out.put(scalar::DST, code(inst.dst[0], encoding));
    match info.format {
        Format::Sopk | Format::Sopp => {
            out.put(scalar::IMMEDIATE, inst.imm as u32);
            if inst.src[0].is_scalar_register() {
                out.put(scalar::DST, code(inst.src[0], encoding));
            }
        }
        Format::Sop1 => out.put(scalar::SRC[0], code(inst.src[0], encoding) | inst.imm as u32),
        _ => {
            out.put(scalar::SRC[0], code(inst.src[0], encoding));
            out.put(
                scalar::SRC[1],
                code(inst.src[second_source(inst)], encoding) | inst.imm as u32,
            );
        }
    }
    out
}

fn pack_short(inst: &Inst, opcode: ShortOpcode, chip: &Chip) -> Encoded {
    let Modifiers { neg, abs, op_sel, clamp, omod, .. } = inst.modifiers;
    let with_half = |operand, bit: usize| {
        code(operand, chip.encoding) | if op_sel >> bit & 1 != 0 { short::HIGH_HALF } else { 0 }
    };
    let second = second_source(inst);
    let sources = [with_half(inst.src[0], 0), with_half(inst.src[second], second)];
    let (prefix, opcode_field, number) = match opcode {
        ShortOpcode::Vop1(number) => (short::VOP1, short::VOP1_OPCODE, number),
        ShortOpcode::Vop2(number) => (0, short::VOP2_OPCODE, number),
        ShortOpcode::Vopc(number) => (short::VOPC, short::VOPC_OPCODE, number),
    };
    let compares = matches!(opcode, ShortOpcode::Vopc(_));
    let mut out = Encoded::new(prefix, 1);
    out.put(opcode_field, number);
    out.put(short::SRC1, sources[1]);
    if !compares {
        out.put(short::DST, with_half(inst.dst[0], 3));
    }

    let first = match inst.extension {
        Extension::None | Extension::Scales(_) => sources[0],
        Extension::Sdwa(controls) => {
            out.push(0);
            out.put(sdwa::SRC, sources[0]);
            for i in (0..2).filter(|&i| inst.src[i].is_some()) {
                out.put(sdwa::SELECT[i], controls.src[i] as u32);
                out.put(sdwa::SEXT[i], controls.sext[i]);
                out.put(sdwa::NEG[i], neg >> i);
                out.put(sdwa::ABS[i], abs >> i);
                out.put(sdwa::IS_SCALAR[i], !inst.src[i].is_vector());
            }
            if !compares {
                out.put(sdwa::DST_SELECT, controls.dst as u32);
                out.put(sdwa::DST_UNUSED, controls.unused as u32);
                out.put(sdwa::CLAMP, clamp);
                out.put(sdwa::OMOD, omod as u32);
            } else if inst.dst[0] != Operand::VCC && !inst.op.writes_only_exec(chip) {
                out.put(sdwa::MASK, code(inst.dst[0], chip.encoding));
                out.put(sdwa::MASK_IS_NAMED, true);
            }
            operand::SDWA
        }
        Extension::Dpp16(_) | Extension::Dpp8(_) => {
            let first = push_dpp(&mut out, inst.extension, sources[0]);
            for i in 0..2 {
                out.put(dpp::NEG[i].in_word(1), neg >> i);
                out.put(dpp::ABS[i].in_word(1), abs >> i);
            }
            first
        }
    };
    out.put(short::SRC0, first);
    out
}

/// Appends the dword of DPP controls, if there is one. Returns what stands for the first source.
#[inline]
fn push_dpp(out: &mut Encoded, extension: Extension, source: u32) -> u32 {
    let mut word = Encoded::new(0, 1);
    let marker = match extension {
        Extension::Dpp16(controls) => {
            word.put(dpp::CONTROL, dpp::control_code(controls.control));
            word.put(dpp::FETCH_INACTIVE, controls.fetch_inactive);
            word.put(dpp::BOUND_CTRL, controls.bound_ctrl);
            word.put(dpp::BANK_MASK, controls.bank_mask);
            word.put(dpp::ROW_MASK, controls.row_mask);
            operand::DPP16
        }
        Extension::Dpp8(controls) => {
            for (lane, from) in controls.lanes.into_iter().enumerate() {
                word.put(dpp::lane(lane), from);
            }
            if controls.fetch_inactive { operand::DPP8_FETCH_INACTIVE } else { operand::DPP8 }
        }
        Extension::None | Extension::Sdwa(_) | Extension::Scales(_) => return source,
    };
    word.put(dpp::SRC, source);
    out.push(word[0]);
    marker
}

fn pack_long(inst: &Inst, opcode: u16, encoding: Encoding) -> Encoded {
    let info = inst.op.info();
    let Modifiers { neg, abs, neg_hi, op_sel, op_sel_hi, clamp, omod } = inst.modifiers;
    let mut out = Encoded::new(long::prefix(info.format, encoding), 2);
    out.put(long::OPCODE, opcode);
    out.put(long::DST, code(inst.dst[0], encoding));
    out.put(long::CARRY, code(inst.dst[1], encoding));
    out.put(long::NEG, neg);
    out.put(long::ABS, abs | neg_hi);
    out.put(long::CLAMP, clamp);
    out.put(long::OMOD, omod as u32);

    let first = push_dpp(&mut out, inst.extension, code(inst.src[0], encoding));
    out.put(long::SRC[0], first);
    out.put(long::SRC[1], code(inst.src[1], encoding));
    if info.src[2].is_some_and(|slot| slot.class == Class::Tied) {
        out.put(long::OP_SEL, op_sel & !0b100);
    } else {
        out.put(long::SRC[2], code(inst.src[2], encoding));
        out.put(long::OP_SEL, op_sel);
    }

    if info.format == Format::Packed {
        let selects = info.src[1].is_some();
        for (i, field) in long::OP_SEL_HI.into_iter().enumerate() {
            out.put(field, op_sel_hi >> i & 1 != 0 || !selects || info.src[i].is_none());
        }
    }
    if info.immediate == Immediate::TruthTable {
        let table = inst.imm as u32;
        out.put(long::NEG, table);
        out.put(long::ABS, table >> 3);
        out.put(long::OMOD, table >> 6);
    }
    out
}

fn pack_dual(halves: [&Inst; 2], encoding: Encoding) -> Encoded {
    let mut out = Encoded::new(dual::PREFIX, 2);
    for (i, inst) in halves.into_iter().enumerate() {
        out.put(dual::OPCODE[i], inst.op.info().dual_opcode.unwrap_or_default());
        out.put(dual::SRC0[i], code(inst.src[0], encoding));
        out.put(dual::SRC1[i], code(inst.src[second_source(inst)], encoding));
    }
    out.put(dual::FIRST_DST, code(halves[0].dst[0], encoding));
    out.put(dual::SECOND_DST, code(halves[1].dst[0], encoding) >> 1);
    if let Some(literal) = halves[0].literal().or(halves[1].literal()) {
        out.push(literal);
    }
    out
}

fn pack_memory(inst: &Inst, opcode: u16, chip: &Chip) -> Encoded {
    let (info, encoding) = (inst.op.info(), chip.encoding);
    let layout = Memory::of(info.format, encoding);
    let mut out = Encoded::new(layout.prefix, layout.len);
    out.put(layout.opcode, opcode);

    let [address, mut base, mut data, mut extra] = inst.src;
    let mut offset = inst.imm as u32;
    match (info.format, encoding) {
        (Format::Ds, _) if inst.op.compares_first(encoding) => (data, extra) = (extra, data),
        (Format::Ds, _) => {}
        (Format::Smem | Format::Buffer, _) if info.access.is_none() => {}
        (Format::Smem, _) if inst.form == Form::Short => {
            offset = code(std::mem::take(&mut extra), encoding);
        }
        (Format::Smem, Encoding::Gfx9) => {
            out.put(layout::SMEM_HAS_IMMEDIATE, true);
            out.put(layout::SMEM_HAS_BOTH, extra.is_some());
        }
        (Format::Smem, _) if extra.is_some() => {}
        (Format::Smem, _) => extra = Operand::NULL,
        (Format::Buffer, _) => {
            let holds = inst.buffer_address;
            out.put(layout.has_offset, address.is_some() && holds != BufferAddress::Index);
            out.put(layout.has_index, holds != BufferAddress::Offset);
            out.put(layout.untyped, true);
            if !extra.is_some() {
                extra = absent_buffer_offset(encoding);
            }
        }
        (format, _) => {
            let segment = Memory::SEGMENTS.iter().position(|&segment| segment == format);
            out.put(layout.segment, segment.unwrap_or_default() as u32);
            if format == Format::Scratch && layout::flags_scratch_address(chip) {
                out.put(layout.has_offset, address.is_some());
            }
            if !base.is_some() {
                base = absent_base(format, address, encoding);
            }
        }
    }
    out.put(layout.lds, info.has(crate::Flag::LdsBit));
    out.put(layout.offset, offset);
    out.put(layout.dst, code(inst.dst[0], encoding));
    out.put(layout.src[Inst::ADDRESS], code(address, encoding));
    out.put(layout.src[Inst::BASE], code(base, encoding) >> layout.base_shift);
    out.put(layout.src[Inst::DATA], code(data, encoding));
    out.put(layout.src[Inst::EXTRA], code(extra, encoding));
    out.put(layout.acc, [inst.dst[0], data].iter().any(|value| matches!(value, Operand::Agpr(_))));

    let cache =
        if inst.asks_for_old_value() { inst.cache | return_bit(encoding) } else { inst.cache };
    if cache != CachePolicy::NONE {
        for (bit, field) in layout.cache_bits() {
            out.put(field, cache.contains(bit));
        }
        out.put(layout.scope, cache.scope());
        out.put(layout.hint, cache.hint());
    }
    out
}

/// The register whose code says that a flat, global or scratch access has no scalar base.
fn absent_base(format: Format, address: Operand, encoding: Encoding) -> Operand {
    match encoding {
        Encoding::Gfx9 if format == Format::Flat => Operand::None,
        Encoding::Gfx9 => Operand::Special(Special::ExecHi),
        Encoding::Gfx10 if !address.is_some() => Operand::Special(Special::ExecHi),
        _ => Operand::NULL,
    }
}

impl Inst {
    /// Whether it is an atomic that a cache bit must ask for its result.
    #[inline]
    pub(crate) fn asks_for_old_value(&self) -> bool {
        let info = self.op.info();
        info.format.is_vmem()
            && self.dst[0].is_some()
            && info.access.is_some_and(|access| access.is_atomic())
    }
}

/// What stands for no scalar offset in a buffer instruction.
#[inline]
pub(crate) fn absent_buffer_offset(encoding: Encoding) -> Operand {
    if encoding == Encoding::Gfx12 { Operand::NULL } else { Operand::Int(0) }
}
