//! Prints one instruction as `llvm-mc` prints it.

use std::fmt::{self, Display, Formatter};

use wavelift_target::{Broadcasts, Chip, Encoding, Feature};

use super::{immediate, syntax};
use crate::codec::{absent_buffer_offset, return_bit};
use crate::inst::usual_op_sel_hi;
use crate::{
    BufferAddress, Class, DppControl, Extension, Flag, Form, Format, Immediate, Inst, Issue,
    Modifiers, Op, Operand, OutputScale, Place, Type,
};

impl Inst {
    /// Its assembly text on `chip`. A branch shows its distance.
    pub fn display(&self, chip: &Chip) -> impl Display {
        fmt::from_fn(move |f| Printer { inst: self, chip, f }.single())
    }

    /// Whether its text names halves of registers, as `v0.h`. Where LLVM 22 does not do so by
    /// default, only an instruction that has no other spelling does.
    pub fn names_halves(&self, chip: &Chip) -> bool {
        let needs_them = matches!(self.op, Op::VMovB16 | Op::VSwapB16)
            || self.modifiers.op_sel != 0
                && !self.op.selects_halves(chip)
                && (self.form == Form::Short || self.op.info().recode.is_none());
        self.op.can_select_halves(chip) && (chip.has(Feature::HalfRegisterNames) || needs_them)
    }
}

impl Issue {
    /// Its assembly text on `chip`. A branch shows its distance.
    pub fn display(&self, chip: &Chip) -> impl Display {
        fmt::from_fn(move |f| match self {
            Issue::Single(inst) => Printer { inst, chip, f }.single(),
            Issue::Dual(first, second) => {
                Printer { inst: first, chip, f }.dual_half()?;
                f.write_str(" :: ")?;
                Printer { inst: second, chip, f }.dual_half()
            }
        })
    }
}

/// The mnemonic of `op` as half of a pair, after `v_dual_`.
pub(super) fn dual_mnemonic(op: Op, encoding: Encoding) -> &'static str {
    match op {
        Op::VDot2accF32Bf16 => "dot2acc_f32_bf16",
        _ => &op.mnemonic(encoding)["v_".len()..],
    }
}

struct Printer<'a, 'f> {
    inst: &'a Inst,
    chip: &'a Chip,
    f: &'a mut Formatter<'f>,
}

impl Printer<'_, '_> {
    fn single(&mut self) -> fmt::Result {
        let (inst, chip) = (self.inst, self.chip);
        let info = inst.op.info();
        write!(self.f, "{}{}", inst.op.mnemonic(chip.encoding), self.suffix())?;
        let places = syntax::places(inst.op, chip, inst.dst[0].is_some());
        let immediate = immediate::display(info.immediate, inst.imm, chip);
        match info.immediate {
            _ if !info.format.is_salu() => self.operands(&places, " ")?,
            Immediate::None => self.operands(&places, " ")?,
            Immediate::Optional if inst.imm == 0 => {}
            Immediate::HardwareRegister if info.dst[0].is_none() => {
                write!(self.f, " {immediate}")?;
                self.operands(&places, ", ")?;
            }
            _ => {
                self.operands(&places, " ")?;
                write!(self.f, "{}{immediate}", if places.is_empty() { " " } else { ", " })?;
            }
        }
        match info.format {
            format if format.is_salu() => Ok(()),
            format if format.is_valu() => self.vector_modifiers(),
            _ => self.memory_modifiers(),
        }
    }

    fn dual_half(&mut self) -> fmt::Result {
        let op = self.inst.op;
        write!(self.f, "v_dual_{}", dual_mnemonic(op, self.chip.encoding))?;
        let mut places = syntax::places(op, self.chip, true);
        places.retain(|place| place.ty(op) != Type::Mask);
        self.operands(&places, " ")
    }

    fn suffix(&self) -> &'static str {
        let Printer { inst, chip, .. } = *self;
        let both_forms = inst.op.has_short_form(chip) && inst.op.has_long_form(chip);
        match (inst.extension, inst.form) {
            (Extension::Sdwa(_), _) => "_sdwa",
            (Extension::None, Form::Short) if both_forms && inst.op != Op::VNop => "_e32",
            (Extension::None, Form::Long) if both_forms => "_e64",
            (Extension::None | Extension::Scales(_), _) => "",
            (_, Form::Short) if Place::Dst(0).ty(inst.op) == Type::Mask => "",
            (_, Form::Short) => "_dpp",
            (_, Form::Long) => "_e64_dpp",
        }
    }

    fn operands(&mut self, places: &[Place], mut separator: &str) -> fmt::Result {
        for &place in places {
            self.f.write_str(separator)?;
            self.modified_operand(place)?;
            separator = ", ";
        }
        Ok(())
    }

    fn modified_operand(&mut self, place: Place) -> fmt::Result {
        let Printer { inst, chip, .. } = *self;
        let (format, ty) = (inst.op.format(), place.ty(inst.op));
        let operand = match place {
            Place::Dst(i) => inst.dst[i as usize],
            Place::Src(i) if format == Format::Buffer && i as usize == Inst::EXTRA => {
                Some(inst.src[Inst::EXTRA])
                    .filter(|offset| offset.is_some())
                    .unwrap_or(absent_buffer_offset(chip.encoding))
            }
            Place::Src(i) => inst.src[i as usize],
        };
        // A packed instruction lists its signs after the operands.
        let signs = if format == Format::Valu || ty == Type::Mixed { place.bit() } else { 0 };
        let (neg, abs) = (inst.modifiers.neg & signs != 0, inst.modifiers.abs & signs != 0);
        let constant = !operand.is_vector() && !operand.is_scalar_register();
        let (before, after) = match (place, inst.extension) {
            (Place::Src(i @ ..2), Extension::Sdwa(sdwa)) if sdwa.sext[i as usize] => ("sext(", ")"),
            _ if neg && abs => ("-|", "|"),
            _ if abs => ("|", "|"),
            _ if neg && constant => ("neg(", ")"),
            _ if neg => ("-", ""),
            _ => ("", ""),
        };
        self.f.write_str(before)?;
        self.operand(operand, place)?;
        if operand.is_vector() && ty.is_16_bit() && inst.names_halves(chip) {
            self.f.write_str(if inst.modifiers.op_sel & place.bit() != 0 { ".h" } else { ".l" })?;
        }
        self.f.write_str(after)
    }

    fn operand(&mut self, operand: Operand, place: Place) -> fmt::Result {
        let (op, dwords) = (self.inst.op, place.dwords(self.inst, self.chip));
        let (file, first) = match operand {
            Operand::Sgpr(first) => ("s", first),
            Operand::Vgpr(first) => ("v", first),
            Operand::Agpr(first) => ("a", first),
            Operand::Ttmp(first) => ("ttmp", first),
            Operand::None => return self.f.write_str("off"),
            Operand::Special(special) => {
                let (name, pair) = syntax::special_names(special);
                return self.f.write_str(pair.filter(|_| dwords == 2).unwrap_or(name));
            }
            Operand::Int(value) => return write!(self.f, "{value}"),
            Operand::Float(float) => {
                let wide = if place.ty(op) == Type::PkF32 { 1 } else { dwords };
                return self.f.write_str(syntax::float_name(float, wide));
            }
            Operand::Literal(bits) => {
                let forced = place.slot(op).is_some_and(|slot| slot.class == Class::Literal);
                return match (forced, operand.reads_as_inline(place.ty(op))) {
                    (true, _) if bits <= 64 && op == Op::SSetregImm32B32 => {
                        write!(self.f, "{bits}")
                    }
                    (false, true) => write!(self.f, "lit({bits:#x})"),
                    _ => write!(self.f, "{bits:#x}"),
                };
            }
        };
        match dwords {
            ..=1 => write!(self.f, "{file}{first}"),
            _ => write!(self.f, "{file}[{first}:{}]", u32::from(first) + dwords - 1),
        }
    }

    /// Prints ` name:[a,b,...]`.
    fn list(&mut self, name: &str, items: impl IntoIterator<Item = u8>) -> fmt::Result {
        write!(self.f, " {name}:")?;
        let mut separator = '[';
        for item in items {
            write!(self.f, "{separator}{item}")?;
            separator = ',';
        }
        self.f.write_str("]")
    }

    fn flag(&mut self, set: bool, text: &str) -> fmt::Result {
        if set { write!(self.f, " {text}") } else { Ok(()) }
    }

    fn vector_modifiers(&mut self) -> fmt::Result {
        let inst = self.inst;
        let info = inst.op.info();
        let Modifiers { neg, neg_hi, op_sel, op_sel_hi, clamp, omod, .. } = inst.modifiers;
        let sources = syntax::listed_sources(inst.op);
        let each = |mask: u8, count: usize| (0..count).map(move |i| mask >> i & 1);
        if info.immediate == Immediate::TruthTable && inst.imm != 0 {
            write!(self.f, " bitop3:{}", immediate::display(info.immediate, inst.imm, self.chip))?;
        }
        if let Some(scales) = inst.scales() {
            for scale in scales {
                self.f.write_str(", ")?;
                self.operand(scale, Place::Src(3))?;
            }
            if op_sel != 0 {
                self.list("op_sel", each(op_sel, 3))?;
            }
            self.list("op_sel_hi", each(op_sel_hi, 3))?;
        }
        if info.immediate == Immediate::Broadcasts {
            let Broadcasts { cbsz, abid, blgp } = Broadcasts::unpack(inst.imm);
            for (name, value) in [("cbsz", cbsz), ("abid", abid), ("blgp", blgp)] {
                match name == "blgp" && value != 0 && syntax::negates_by_blgp(inst.op, self.chip) {
                    true => self.list("neg", each(blgp, 3))?,
                    false => self.flag(value != 0, &format!("{name}:{value}"))?,
                }
            }
        } else if let Some(byte) = inst.byte_sel(self.chip) {
            self.flag(byte != 0, &format!("byte_sel:{byte}"))?;
        } else if info.format == Format::Packed {
            let is_key = info.matrix.is_some_and(|product| product.is_sparse());
            self.flag(is_key && op_sel != 0, "index_key:1")?;
            let neg_lo = if Place::Src(0).ty(inst.op) == Type::Mixed { 0 } else { neg };
            let lists = [
                ("op_sel", if is_key { 0 } else { op_sel }, 0),
                ("op_sel_hi", op_sel_hi, usual_op_sel_hi(inst.op)),
                ("neg_lo", neg_lo, 0),
                ("neg_hi", neg_hi, 0),
            ];
            for (name, mask, _) in lists.into_iter().filter(|&(_, mask, usual)| mask != usual) {
                self.list(name, each(mask, sources))?;
            }
        } else if info.has(Flag::LaneControls) && info.has(Flag::WritesSrc) {
            self.flag(op_sel & 2 != 0, "bound_ctrl:1")?;
            self.flag(op_sel & 1 != 0, "fi:1")?;
        } else if info.has(Flag::LaneControls) && op_sel != 0 {
            self.list("op_sel", each(op_sel, 2))?;
        } else if inst.form == Form::Long && op_sel != 0 && inst.op != Op::VCndmaskB16 {
            let sources = syntax::selected_sources(inst.op);
            self.list("op_sel", each(op_sel, sources).chain([op_sel >> 3]))?;
        }
        self.flag(clamp, "clamp")?;
        self.flag(omod != OutputScale::None, ["", "mul:2", "mul:4", "div:2"][omod as usize])?;
        self.extension()
    }

    fn extension(&mut self) -> fmt::Result {
        let inst = self.inst;
        match inst.extension {
            Extension::None | Extension::Scales(_) => Ok(()),
            Extension::Dpp8(controls) => {
                self.list("dpp8", controls.lanes)?;
                self.flag(controls.fetch_inactive, "fi:1")
            }
            Extension::Dpp16(controls) => {
                match (controls.control, syntax::dpp_name(controls.control, self.chip)) {
                    (DppControl::QuadPerm(lanes), (name, _)) => {
                        self.list(name, (0..4).map(|i| lanes >> (2 * i) & 3))?
                    }
                    (_, (name, Some(number))) => write!(self.f, " {name}:{number}")?,
                    (_, (name, None)) => write!(self.f, " {name}")?,
                }
                write!(
                    self.f,
                    " row_mask:{:#x} bank_mask:{:#x}",
                    controls.row_mask, controls.bank_mask
                )?;
                self.flag(controls.bound_ctrl, "bound_ctrl:1")?;
                self.flag(controls.fetch_inactive, "fi:1")
            }
            Extension::Sdwa(controls) => {
                if Place::Dst(0).ty(inst.op) != Type::Mask && inst.op.info().recode.is_none() {
                    write!(self.f, " dst_sel:{}", syntax::SDWA_SELECTS[controls.dst as usize])?;
                    write!(
                        self.f,
                        " dst_unused:{}",
                        syntax::SDWA_UNUSED[controls.unused as usize]
                    )?;
                }
                for i in (0..2).filter(|&i| inst.src[i].is_some()) {
                    write!(
                        self.f,
                        " src{i}_sel:{}",
                        syntax::SDWA_SELECTS[controls.src[i] as usize]
                    )?;
                }
                Ok(())
            }
        }
    }

    fn memory_modifiers(&mut self) -> fmt::Result {
        let Printer { inst, chip, .. } = *self;
        let info = inst.op.info();
        if info.format == Format::Buffer {
            let holds = inst.buffer_address;
            self.flag(holds != BufferAddress::Offset, "idxen")?;
            self.flag(inst.src[Inst::ADDRESS].is_some() && holds != BufferAddress::Index, "offen")?;
        }
        match info.access {
            Some(_) if info.format == Format::Smem => self.scalar_offset()?,
            Some(access) if access.pair_stride.is_some() => {
                for (i, offset) in
                    inst.pair_offsets().into_iter().enumerate().filter(|&(_, offset)| offset != 0)
                {
                    write!(self.f, " offset{i}:{offset}")?;
                }
            }
            _ if inst.imm != 0 => {
                write!(self.f, " offset:{}", immediate::display(info.immediate, inst.imm, chip))?
            }
            _ => {}
        }

        let cache = if inst.asks_for_old_value() {
            inst.cache | return_bit(chip.encoding)
        } else {
            inst.cache
        };
        for (bit, name) in syntax::cache_names(info.format, chip) {
            self.flag(cache.contains(bit), name)?;
        }
        if cache.hint() != 0 {
            write!(self.f, " th:{}", syntax::hint_name(inst.op, cache).unwrap_or("reserved"))?;
        }
        if cache.scope() != 0 {
            write!(self.f, " scope:{}", syntax::SCOPES[cache.scope() as usize])?;
        }
        self.flag(info.has(Flag::LdsBit), "lds")
    }

    fn scalar_offset(&mut self) -> fmt::Result {
        let (register, imm) = (self.inst.src[Inst::EXTRA], self.inst.imm);
        self.f.write_str(", ")?;
        if register.is_some() {
            self.operand(register, Place::Src(Inst::EXTRA as u8))?;
            let rdna = matches!(self.chip.encoding, Encoding::Gfx10 | Encoding::Gfx11);
            if self.inst.form == Form::Short || imm == 0 && rdna {
                return Ok(());
            }
            self.f.write_str(" offset:")?;
        }
        write!(self.f, "{}{:#x}", if imm < 0 { "-" } else { "" }, imm.unsigned_abs())
    }
}
