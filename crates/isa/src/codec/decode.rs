//! Reads the instruction at the start of some bytes.
//!
//! The fields are unpacked, and the result is encoded again. Unless that gives the same bits, the
//! instruction has something that [`Inst`] cannot say, and is refused rather than misread.

use std::collections::HashMap;
use std::sync::LazyLock;

use wavelift_target::{Chip, Encoding, Feature};

use super::encode::second_source;
use super::error::DecodeError;
use super::family::{Family, SCALES, length};
use super::layout::{self, Encoded, Memory, dpp, dual, long, return_bit, scalar, sdwa, short};
use super::operand::{self, VGPR_BASE, from_code};
use crate::op::ShortOpcode;
use crate::{
    BufferAddress, CachePolicy, Class, Dpp8, Dpp16, Extension, Flag, Form, Format, Immediate, Inst,
    Issue, Modifiers, Op, Operand, OutputScale, Sdwa, SdwaSelect, SdwaUnused, Slot, Special, Type,
};

type Decoded<T> = Result<T, DecodeError>;

/// The instruction at the start of `bytes`, and how many bytes it takes.
pub fn decode(chip: &Chip, bytes: &[u8]) -> Result<(Issue, usize), DecodeError> {
    let mut decoder = Decoder { chip, bytes, bits: Encoded::default() };
    let issue = decoder.issue()?;
    if issue.encode(chip).map_err(DecodeError::Illegal)? != decoder.bits {
        let (Issue::Single(inst) | Issue::Dual(inst, _)) = issue;
        return Err(DecodeError::Unmodelled(inst.op));
    }
    Ok((issue, 4 * decoder.bits.len()))
}

/// Each instruction of `code` with its offset. One that is refused is skipped whole.
pub fn decode_all<'a>(
    chip: &'a Chip,
    code: &'a [u8],
) -> impl Iterator<Item = (usize, Result<Issue, DecodeError>)> + 'a {
    let mut next = 0;
    std::iter::from_fn(move || {
        let at = next;
        let rest = code.get(at..).filter(|rest| !rest.is_empty())?;
        let decoded = decode(chip, rest);
        next += decoded.map_or_else(|_| length(chip.encoding, rest), |(_, size)| size);
        Some((at, decoded.map(|(issue, _)| issue)))
    })
}

/// The operations that have each opcode. There are several where chips of one encoding differ.
static BY_OPCODE: LazyLock<HashMap<(Encoding, Format, u16), Vec<Op>>> = LazyLock::new(|| {
    let mut index: HashMap<_, Vec<Op>> = HashMap::new();
    for encoding in Encoding::ALL {
        for &op in Op::ALL {
            if let Some(opcode) = op.opcode(encoding) {
                index.entry((encoding, op.format(), opcode)).or_default().push(op);
            }
        }
    }
    index
});

struct Decoder<'a> {
    chip: &'a Chip,
    bytes: &'a [u8],
    /// The dwords read so far, less the bits that hardware ignores.
    bits: Encoded,
}

impl Decoder<'_> {
    /// Reads dwords until there are `len`.
    fn read(&mut self, len: u8) -> Decoded<()> {
        while self.bits.len < len {
            let rest = self.bytes.get(4 * self.bits.len()..).unwrap_or_default();
            self.bits.push(u32::from_le_bytes(*rest.first_chunk().ok_or(DecodeError::Truncated)?));
        }
        Ok(())
    }

    fn issue(&mut self) -> Decoded<Issue> {
        self.read(1)?;
        let mut inst = match Family::of(self.bits[0], self.chip.encoding) {
            Family::ShortVector => self.short()?,
            Family::LongVector(_) if self.bits[0] >> 16 == SCALES => self.scaled()?,
            Family::LongVector(format) => self.long(format)?,
            Family::Dual => return self.dual(),
            Family::Scalar(format) => self.scalar(format)?,
            Family::Memory(Format::Flat) => {
                let segment = self.bits.get(Memory::of(Format::Flat, self.chip.encoding).segment);
                let format = Memory::SEGMENTS.get(segment as usize);
                self.memory(*format.ok_or(self.unknown("FLAT", None))?)?
            }
            Family::Memory(format) => self.memory(format)?,
            Family::Foreign { name, .. } => return Err(self.unknown(name, None)),
        };
        self.read_literal(&mut [&mut inst])?;
        Ok(Issue::Single(inst))
    }

    fn unknown(&self, family: &'static str, opcode: Option<u16>) -> DecodeError {
        DecodeError::Unknown { family, opcode, word: self.bits[0] }
    }

    /// An instruction with no operands yet. If only another chip has the opcode, that chip's
    /// operation is taken, so that the refusal can name the feature.
    fn start(&self, format: Format, opcode: u32) -> Decoded<Inst> {
        let opcode = opcode as u16;
        let ops = BY_OPCODE.get(&(self.chip.encoding, format, opcode));
        let ops = ops.ok_or(self.unknown(format.family(), Some(opcode)))?;
        let has_lds_bit = matches!(format, Format::Global | Format::Buffer)
            && self.bits.is_set(Memory::of(format, self.chip.encoding).lds);
        let mut fitting = ops.iter().filter(|op| op.has(Flag::LdsBit) == has_lds_bit);
        let first = fitting.clone().next().unwrap_or(&ops[0]);
        let op = fitting.find(|op| op.exists_on(self.chip)).unwrap_or(first);
        Ok(Inst::new(*op, &[], &[]))
    }

    fn operand(&self, inst: &Inst, code: u32) -> Decoded<Operand> {
        from_code(code, self.chip).ok_or(DecodeError::Unmodelled(inst.op))
    }

    /// Reads the literal, if a source stands for one.
    fn read_literal(&mut self, insts: &mut [&mut Inst]) -> Decoded<()> {
        let Some(user) = insts.iter().find(|inst| inst.literal().is_some()) else { return Ok(()) };
        if self.bits.len() >= 3 {
            return Err(DecodeError::Unmodelled(user.op));
        }
        // LLVM sign-extends some 16-bit literals, whose high half nothing reads.
        let places = user.src.iter().zip(user.op.info().src);
        let mut types = places.filter(|(operand, _)| matches!(operand, Operand::Literal(_)));
        let narrow = types.all(|(_, slot)| slot.is_some_and(|slot| slot.ty.is_16_bit()));
        self.read(self.bits.len + 1)?;
        if narrow {
            self.bits.words[self.bits.len as usize - 1] &= 0xffff;
        }
        for operand in insts.iter_mut().flat_map(|inst| &mut inst.src) {
            if let Operand::Literal(value) = operand {
                *value = self.bits[self.bits.len() - 1];
            }
        }
        Ok(())
    }

    /// Fills the sources, from `code` for those that have a field.
    fn sources(&self, inst: &mut Inst, code: impl Fn(usize) -> Option<u32>) -> Decoded<()> {
        for (i, slot) in inst.op.info().src.into_iter().enumerate() {
            let Some(Slot { class, .. }) = slot else { break };
            inst.src[i] = match (class, code(i)) {
                (Class::Tied, _) => inst.dst[0],
                (Class::Literal, _) => Operand::Literal(0),
                (_, None) => Operand::VCC,
                (Class::Acc, Some(code @ VGPR_BASE..)) => Operand::Agpr(code as u8),
                (_, Some(code)) => self.operand(inst, code)?,
            };
        }
        Ok(())
    }

    fn scalar(&mut self, format: Format) -> Decoded<Inst> {
        let bits = self.bits;
        let mut inst = self.start(format, bits.get(scalar::head(format).1))?;
        let info = inst.op.info();
        if info.dst[0].is_some() {
            inst.dst[0] = self.operand(&inst, bits.get(scalar::DST))?;
        }
        let fields = if format == Format::Sopk { [scalar::DST; 2] } else { scalar::SRC };
        self.sources(&mut inst, |i| Some(bits.get(fields[i.min(1)])))?;
        inst.imm = match (info.immediate, format) {
            (Immediate::None, _) => 0,
            (_, Format::Sop1) => bits.get(scalar::SRC[0]) as i32,
            (_, Format::Sopc) => bits.get(scalar::SRC[1]) as i32,
            _ => self.immediate(inst.op, scalar::IMMEDIATE),
        };
        Ok(inst)
    }

    fn immediate(&self, op: Op, field: layout::Field) -> i32 {
        let value = self.bits.get(field) as i32;
        let unused = if *op.immediate_range(self.chip).start() < 0 { 32 - field.width } else { 0 };
        value << unused >> unused
    }

    /// The first destination of a vector instruction, from its eight-bit field.
    fn vector_dst(&self, inst: &Inst, code: u32) -> Decoded<Operand> {
        Ok(match inst.op.info().dst[0] {
            None => Operand::None,
            Some(Slot { class: Class::Acc, .. }) => Operand::Agpr(code as u8),
            Some(Slot { class: Class::Scalar, .. } | Slot { ty: Type::Mask, .. }) => {
                self.operand(inst, code)?
            }
            Some(_) => Operand::Vgpr(code as u8),
        })
    }

    fn short(&mut self) -> Decoded<Inst> {
        let head = self.bits;
        let opcode = match head[0] & 0xfe00_0000 {
            short::VOP1 => ShortOpcode::Vop1(head.get(short::VOP1_OPCODE) as u16),
            short::VOPC => ShortOpcode::Vopc(head.get(short::VOPC_OPCODE) as u16),
            _ => ShortOpcode::Vop2(head.get(short::VOP2_OPCODE) as u16),
        };
        let mut inst = self.start(Format::Valu, opcode.to_long(self.chip.encoding).into())?;
        inst.form = Form::Short;
        let info = inst.op.info();
        inst.dst[0] = match opcode {
            ShortOpcode::Vopc(_) if inst.op.writes_only_exec(self.chip) => Operand::EXEC,
            ShortOpcode::Vopc(_) => Operand::VCC,
            _ => self.vector_dst(&inst, head.get(short::DST))?,
        };
        inst.dst[1] = info.dst[1].map_or(Operand::None, |_| Operand::VCC);

        let mut codes = [head.get(short::SRC0), VGPR_BASE + head.get(short::SRC1)];
        if codes[0] == operand::SDWA {
            codes = self.sdwa(&mut inst, matches!(opcode, ShortOpcode::Vopc(_)))?;
        } else {
            codes[0] = self.dpp(&mut inst, codes[0])?;
        }
        if matches!(inst.extension, Extension::Dpp16(_)) {
            inst.modifiers.neg = self.flags(dpp::NEG.map(|field| field.in_word(1)));
            inst.modifiers.abs = self.flags(dpp::ABS.map(|field| field.in_word(1)));
        }
        let second = second_source(&inst);
        self.sources(&mut inst, |i| (i <= second).then(|| codes[i.min(1)]))?;
        if self.chip.has(Feature::True16) {
            split_halves(&mut inst);
        }
        Ok(inst)
    }

    /// A mask made of one-bit fields.
    fn flags<const N: usize>(&self, fields: [layout::Field; N]) -> u8 {
        fields.iter().enumerate().map(|(i, &field)| (self.bits.get(field) as u8) << i).sum()
    }

    /// Reads the dword of SDWA controls, and returns the codes of the sources.
    fn sdwa(&mut self, inst: &mut Inst, compares: bool) -> Decoded<[u32; 2]> {
        self.read(2)?;
        let (bits, unmodelled) = (self.bits, DecodeError::Unmodelled(inst.op));
        let select =
            |field| SdwaSelect::ALL.get(bits.get(field) as usize).copied().ok_or(unmodelled);
        let mut controls = Sdwa::default();
        for i in (0..2).filter(|&i| inst.op.info().src[i].is_some()) {
            controls.src[i] = select(sdwa::SELECT[i])?;
            controls.sext[i] = bits.is_set(sdwa::SEXT[i]);
        }
        if !compares {
            controls.dst = select(sdwa::DST_SELECT)?;
            controls.unused =
                *SdwaUnused::ALL.get(bits.get(sdwa::DST_UNUSED) as usize).ok_or(unmodelled)?;
            inst.modifiers.clamp = bits.is_set(sdwa::CLAMP);
            inst.modifiers.omod = OutputScale::ALL[bits.get(sdwa::OMOD) as usize];
        } else if bits.is_set(sdwa::MASK_IS_NAMED) {
            inst.dst[0] = self.operand(inst, bits.get(sdwa::MASK))?;
        }
        inst.modifiers.neg = self.flags(sdwa::NEG);
        inst.modifiers.abs = self.flags(sdwa::ABS);
        inst.extension = Extension::Sdwa(controls);
        let code = |field, i: usize| {
            bits.get(field) + if bits.is_set(sdwa::IS_SCALAR[i]) { 0 } else { VGPR_BASE }
        };
        Ok([code(sdwa::SRC, 0), code(short::SRC1, 1)])
    }

    /// Reads the dword of DPP controls, if `first` stands for one. Returns the first source's code.
    fn dpp(&mut self, inst: &mut Inst, first: u32) -> Decoded<u32> {
        if !matches!(first, operand::DPP16 | operand::DPP8 | operand::DPP8_FETCH_INACTIVE) {
            return Ok(first);
        }
        self.read(self.bits.len + 1)?;
        let word = Encoded::new(self.bits[self.bits.len() - 1], 1);
        inst.extension = match first {
            operand::DPP16 => Extension::Dpp16(Dpp16 {
                control: dpp::control(word.get(dpp::CONTROL))
                    .ok_or(DecodeError::Unmodelled(inst.op))?,
                row_mask: word.get(dpp::ROW_MASK) as u8,
                bank_mask: word.get(dpp::BANK_MASK) as u8,
                bound_ctrl: word.is_set(dpp::BOUND_CTRL),
                fetch_inactive: word.is_set(dpp::FETCH_INACTIVE),
            }),
            _ => Extension::Dpp8(Dpp8 {
                lanes: std::array::from_fn(|lane| word.get(dpp::lane(lane)) as u8),
                fetch_inactive: first == operand::DPP8_FETCH_INACTIVE,
            }),
        };
        Ok(VGPR_BASE + word.get(dpp::SRC))
    }

    /// The dwords with the scales, and the product after them.
    fn scaled(&mut self) -> Decoded<Inst> {
        self.read(4)?;
        let mut rest = Decoder { bytes: &self.bytes[8..], bits: Encoded::default(), ..*self };
        let product = rest.long(Format::Packed)?;
        super::matrix::unpack_scales(product, self.bits).ok_or(DecodeError::Unmodelled(product.op))
    }

    fn long(&mut self, format: Format) -> Decoded<Inst> {
        self.read(2)?;
        let bits = self.bits;
        let packed = format == Format::Packed;
        let mut inst =
            self.start(format, bits.get(if packed { long::PACKED_OPCODE } else { long::OPCODE }))?;
        inst.form = Form::Long;
        let info = inst.op.info();
        inst.dst[0] = self.vector_dst(&inst, bits.get(long::DST))?;
        let mut codes = long::SRC.map(|field| bits.get(field));
        codes[0] = self.dpp(&mut inst, codes[0])?;
        self.sources(&mut inst, |i| codes.get(i).copied())?;
        if info.immediate == Immediate::Broadcasts {
            return Ok(super::matrix::unpack_mfma(inst, bits, self.chip));
        }

        let [neg, abs, omod] =
            [long::NEG, long::ABS, long::OMOD].map(|field| bits.get(field) as u8);
        let mut modifiers = Modifiers { clamp: bits.is_set(long::CLAMP), ..Modifiers::default() };
        if packed {
            let mixed = info.src[0].is_some_and(|slot| slot.ty == Type::Mixed);
            *(if mixed { &mut modifiers.abs } else { &mut modifiers.neg_hi }) = abs;
            modifiers.neg = neg;
            modifiers.op_sel = bits.get(long::PACKED_OP_SEL) as u8;
        } else if info.immediate == Immediate::TruthTable {
            inst.imm = (neg | abs << 3 | omod << 6).into();
        } else {
            modifiers.neg = neg;
            modifiers.omod = OutputScale::ALL[omod as usize];
        }
        if info.dst[1].is_some() {
            inst.dst[1] = self.operand(&inst, bits.get(long::CARRY))?;
        } else if !packed {
            modifiers.abs = if info.immediate == Immediate::None { abs } else { 0 };
            modifiers.op_sel = bits.get(long::OP_SEL) as u8;
        }

        // Releases of LLVM differ in what they leave in the fields of absent sources.
        for (i, slot) in info.src.into_iter().enumerate().take(3) {
            let tied = slot.is_some_and(|slot| slot.class == Class::Tied);
            if slot.is_none() || tied {
                self.bits.clear(long::SRC[i]);
            }
            if tied && modifiers.op_sel & Modifiers::DST_HIGH != 0 {
                modifiers.op_sel |= 1 << i;
            }
            if packed && slot.is_some() && info.src[1].is_some() {
                modifiers.op_sel_hi |= (bits.get(long::OP_SEL_HI[i]) as u8) << i;
            } else if packed {
                self.bits.put(long::OP_SEL_HI[i], true);
            }
        }
        inst.modifiers = modifiers;
        Ok(inst)
    }

    fn dual(&mut self) -> Decoded<Issue> {
        self.read(2)?;
        let bits = self.bits;
        let first_dst = bits.get(dual::FIRST_DST) as u8;
        let dsts = [first_dst, (bits.get(dual::SECOND_DST) as u8) << 1 | !first_dst & 1];
        let half = |i: usize| {
            let opcode = bits.get(dual::OPCODE[i]) as u8;
            let op = Op::ALL.iter().find(|op| op.info().dual_opcode == Some(opcode));
            let op = op.ok_or(self.unknown("VOPD", Some(opcode.into())))?;
            let mut inst =
                Inst { form: Form::Short, ..Inst::new(*op, &[Operand::Vgpr(dsts[i])], &[]) };
            let codes = [bits.get(dual::SRC0[i]), VGPR_BASE + bits.get(dual::SRC1[i])];
            let second = second_source(&inst);
            self.sources(&mut inst, |i| (i <= second).then(|| codes[i.min(1)]))?;
            Ok(inst)
        };
        let (mut first, mut second) = (half(0)?, half(1)?);
        self.read_literal(&mut [&mut first, &mut second])?;
        Ok(Issue::Dual(first, second))
    }

    fn memory(&mut self, format: Format) -> Decoded<Inst> {
        let encoding = self.chip.encoding;
        let layout = Memory::of(format, encoding);
        self.read(layout.len)?;
        let mut inst = self.start(format, self.bits.get(layout.opcode))?;
        let info = inst.op.info();

        // LLVM sets the scope bits of this one even on the chip that has none.
        if inst.op == Op::BufferWbl2 && !self.chip.has(Feature::ScopeBits) {
            self.bits.clear(layout.glc);
            self.bits.clear(layout.scc);
        }
        let bits = self.bits;
        inst.cache = CachePolicy::with_scope(bits.get(layout.scope) as u8)
            | CachePolicy::with_hint(bits.get(layout.hint) as u8);
        for (bit, _) in layout.cache_bits().into_iter().filter(|&(_, field)| bits.is_set(field)) {
            inst.cache = inst.cache | bit;
        }
        let mut returns = info.dst[0].is_some();
        if format.is_vmem() && info.access.is_some_and(|access| access.is_atomic()) {
            returns = inst.cache.contains(return_bit(encoding));
            inst.cache = inst.cache.without(return_bit(encoding));
        }

        let file = if bits.is_set(layout.acc) { Operand::Agpr } else { Operand::Vgpr };
        inst.dst[0] = match format {
            _ if !returns => Operand::None,
            Format::Smem => self.operand(&inst, bits.get(layout.dst))?,
            _ => file(bits.get(layout.dst) as u8),
        };
        for i in [Inst::DATA, Inst::EXTRA].into_iter().filter(|&i| info.src[i].is_some()) {
            inst.src[i] = file(bits.get(layout.src[i]) as u8);
        }
        if inst.op.compares_first(encoding) {
            inst.src.swap(Inst::DATA, Inst::EXTRA);
        }
        if info.immediate != Immediate::None {
            inst.imm = self.immediate(inst.op, layout.offset);
        }
        if info.access.is_some() || info.src[Inst::ADDRESS].is_some() {
            self.address(&mut inst, layout)?;
        }
        Ok(inst)
    }

    fn address(&mut self, inst: &mut Inst, layout: &Memory) -> Decoded<()> {
        let (bits, chip, format) = (self.bits, self.chip, inst.op.format());
        let base_code = bits.get(layout.src[Inst::BASE]) << layout.base_shift;
        let extra_code = bits.get(layout.src[Inst::EXTRA]);
        let base = self.operand(inst, base_code)?;
        let named = |operand| match operand {
            Operand::NULL | Operand::Special(Special::ExecHi) => Operand::None,
            _ => operand,
        };
        let mut has_address = true;
        match format {
            Format::Ds | Format::Flat => {}
            Format::Global => inst.src[Inst::BASE] = named(base),
            Format::Scratch => {
                inst.src[Inst::BASE] = named(base);
                has_address = match chip.encoding {
                    _ if layout::flags_scratch_address(chip) => bits.is_set(layout.has_offset),
                    Encoding::Gfx10 => base == Operand::NULL,
                    _ => !named(base).is_some(),
                };
            }
            Format::Smem => {
                has_address = false;
                inst.src[Inst::BASE] = base;
                inst.src[Inst::EXTRA] = match chip.encoding {
                    Encoding::Gfx9 if !bits.is_set(layout::SMEM_HAS_IMMEDIATE) => {
                        inst.form = Form::Short;
                        let code = std::mem::take(&mut inst.imm) as u32 & 0x7f;
                        self.operand(inst, code)?
                    }
                    Encoding::Gfx9 if !bits.is_set(layout::SMEM_HAS_BOTH) => Operand::None,
                    _ => Some(self.operand(inst, extra_code)?)
                        .filter(|&offset| offset != Operand::NULL)
                        .unwrap_or_default(),
                };
            }
            _ => {
                inst.src[Inst::BASE] = base;
                inst.src[Inst::EXTRA] = self.operand(inst, extra_code)?;
                let [offset, index] = [layout.has_offset, layout.has_index].map(|f| bits.is_set(f));
                has_address = offset || index;
                inst.buffer_address = match (index, offset) {
                    (false, _) => BufferAddress::Offset,
                    (true, false) => BufferAddress::Index,
                    (true, true) => BufferAddress::IndexAndOffset,
                };
            }
        }
        if has_address {
            inst.src[Inst::ADDRESS] = Operand::Vgpr(bits.get(layout.src[Inst::ADDRESS]) as u8);
        }
        Ok(())
    }
}

/// Moves the bit that chooses a half from each 16-bit operand's register number to `op_sel`.
fn split_halves(inst: &mut Inst) {
    let info = inst.op.info();
    let operands =
        inst.src.iter_mut().zip(info.src).take(3).chain([(&mut inst.dst[0], info.dst[0])]);
    for (bit, (operand, slot)) in operands.enumerate() {
        if let (Operand::Vgpr(number), Some(slot)) = (operand, slot)
            && slot.ty.is_16_bit()
        {
            inst.modifiers.op_sel |= u8::from(u32::from(*number) >= short::HIGH_HALF) << bit;
            *number %= short::HIGH_HALF as u8;
        }
    }
}
