//! Reads one instruction: its mnemonic, its operands and its modifiers.

mod mnemonic;
mod modifier;
mod operand;

use std::ops::Range;

use wavelift_target::{Chip, Encoding, Feature, ProductKind};

use self::mnemonic::Suffix;
use self::modifier::Addressing;
use self::operand::{Value, Written};
use super::cursor::{AsmError, Cursor, Number, Parsed};
use super::{immediate, syntax};
use crate::codec::return_bit;
use crate::{
    BufferAddress, Class, EncodeError, Extension, Form, Format, Half, Illegal, Immediate, Inst,
    Issue, Modifiers, Op, Operand, Place, Type,
};

/// A branch's label, and where the text has it.
pub(super) type Target<'a> = (&'a str, Range<usize>);

/// Reads the rest of a line as a legal instruction. A branch to a label has no distance yet.
pub(super) fn instruction<'a>(
    cursor: &mut Cursor<'a>,
    chip: &Chip,
) -> Parsed<(Issue, Option<Target<'a>>)> {
    let start = cursor.position();
    let parsed = if cursor.looking_at("v_dual_") {
        let first = dual_half(cursor, chip)?;
        cursor.expect("::")?;
        let second = dual_half(cursor, chip)?;
        let illegal = |error: EncodeError| {
            AsmError::new(cursor.since(start), format!("illegal pair: {}", error.why))
        };
        first.check_dual(&second, chip).map_err(illegal)?;
        (Issue::Dual(first, second), None)
    } else {
        let word = cursor.word();
        let (op, suffix) =
            mnemonic::find(word, ends_in_lds(word, *cursor), cursor.since(start), chip)?;
        let mut line = Line::new(op, cursor.since(start), chip);
        let target = line.single(cursor, suffix)?;
        (Issue::Single(line.inst), target)
    };
    cursor.expect_end()?;
    Ok(parsed)
}

/// Whether `lds` is among the modifiers of a load, whose operands are next.
fn ends_in_lds(mnemonic: &str, mut cursor: Cursor) -> bool {
    if !mnemonic.to_ascii_lowercase().contains("_load_") || operand_list(&mut cursor).is_err() {
        return false;
    }
    loop {
        match cursor.word() {
            "" => return false,
            "lds" => return true,
            _ if cursor.eat(":") => _ = cursor.integer(i64::MIN..=i64::MAX),
            _ => {}
        }
    }
}

fn dual_half(cursor: &mut Cursor, chip: &Chip) -> Parsed<Inst> {
    let (start, unknown) =
        (cursor.position(), cursor.expected("an instruction that can be half of a pair"));
    let op = cursor.word().strip_prefix("v_dual_").and_then(|name| mnemonic::find_dual(name, chip));
    let mut line = Line::new(op.ok_or(unknown)?, cursor.since(start), chip);
    line.inst.form = Form::Short;
    let written = operand_list(cursor)?;
    line.bind(written)?;
    line.check_widths()?;
    Ok(line.inst)
}

fn operand_list(cursor: &mut Cursor) -> Parsed<Vec<Written>> {
    let mut written = Vec::new();
    if operand::is_next(cursor) {
        written.push(operand::parse(cursor)?);
        while cursor.eat(",") {
            written.push(operand::parse(cursor)?);
        }
    }
    Ok(written)
}

/// An instruction in the making.
struct Line<'a> {
    inst: Inst,
    chip: &'a Chip,
    mnemonic: Range<usize>,
    operands: Vec<(Place, Written)>,
}

impl<'a> Line<'a> {
    fn new(op: Op, mnemonic: Range<usize>, chip: &'a Chip) -> Line<'a> {
        Line { inst: Inst::new(op, &[], &[]), chip, mnemonic, operands: Vec::new() }
    }

    fn error(&self, message: impl Into<String>) -> AsmError {
        AsmError::new(self.mnemonic.clone(), message)
    }

    fn single<'text>(
        &mut self,
        cursor: &mut Cursor<'text>,
        suffix: Suffix,
    ) -> Parsed<Option<Target<'text>>> {
        let info = self.inst.op.info();
        let mut target = None;
        let mut written = match info.immediate {
            Immediate::None => operand_list(cursor)?,
            _ if info.format.is_salu() => self.operands_and_immediate(cursor, &mut target)?,
            _ => operand_list(cursor)?,
        };
        if suffix.sdwa || written.iter().any(|operand| operand.sext) {
            self.inst.extension = Extension::Sdwa(modifier::usual_sdwa(&self.inst));
        }
        if info.matrix.is_some_and(|product| product.kind == ProductKind::Scaled) {
            self.inst.extension = self.scales(&mut written)?;
        }
        self.bind(written)?;
        let addressing = modifier::parse_all(cursor, &mut self.inst, self.chip)?;
        if suffix.dpp && !matches!(self.inst.extension, Extension::Dpp16(_) | Extension::Dpp8(_)) {
            return Err(cursor.expected("a DPP control, such as `row_shr:1`"));
        }
        if info.format.is_vmem() {
            self.settle_memory(addressing)?;
        }
        self.check_widths()?;
        self.choose_form(suffix.form)?;
        Ok(target)
    }

    /// Takes the last two operands of a scaled product.
    fn scales(&self, written: &mut Vec<Written>) -> Parsed<Extension> {
        let mut numbers = [0; 2];
        for number in numbers.iter_mut().rev() {
            let scale = written.pop().filter(|it| !it.neg && !it.abs);
            let is_one = |it: &Written| matches!(it.value, Value::Register { dwords: Some(1), .. });
            *number = match scale.filter(is_one).map(|it| it.resolve(None)).transpose()? {
                Some(Operand::Vgpr(number)) => number,
                _ => return Err(self.error("the last two operands must be vector registers")),
            };
        }
        Ok(Extension::Scales(numbers))
    }

    /// The operands of a scalar instruction with an immediate, which is first or last among them.
    fn operands_and_immediate<'text>(
        &mut self,
        cursor: &mut Cursor<'text>,
        target: &mut Option<Target<'text>>,
    ) -> Parsed<Vec<Written>> {
        let info = self.inst.op.info();
        let has_operand = !syntax::places(self.inst.op, self.chip, false).is_empty();
        let immediate_first =
            info.immediate == Immediate::HardwareRegister && info.dst[0].is_none();
        let mut written = Vec::new();
        if has_operand && !immediate_first {
            written.push(operand::parse(cursor)?);
            cursor.expect(",")?;
        }
        let start = cursor.position();
        match info.immediate {
            Immediate::Optional if cursor.at_end() => {}
            Immediate::Branch if !cursor.at_number() => {
                *target = Some((cursor.symbol()?, cursor.since(start)))
            }
            kind => self.inst.imm = immediate::parse(kind, cursor, self.chip)?,
        }
        if immediate_first {
            cursor.expect(",")?;
            written.push(operand::parse(cursor)?);
        }
        Ok(written)
    }

    /// Gives each operand its place.
    fn bind(&mut self, mut written: Vec<Written>) -> Parsed<()> {
        let (op, chip) = (self.inst.op, self.chip);
        let info = op.info();
        let mut places = syntax::places(op, chip, true);
        let scalar_load = info.format == Format::Smem && info.access.is_some();
        let wanted = places.len() + usize::from(scalar_load);
        if scalar_load && written.len() == wanted {
            match written[wanted - 1].value {
                Value::Number(Number::Int(offset)) => {
                    self.inst.imm = offset.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
                    written.pop();
                }
                _ => {
                    places.push(Place::Src(Inst::EXTRA as u8));
                    // Until an `offset:` says otherwise.
                    if chip.encoding == Encoding::Gfx9 {
                        self.inst.form = Form::Short;
                    }
                }
            }
        } else if written.len() < places.len() {
            // The text may leave out an atomic's result, and the masks of a short form.
            places = syntax::places(op, chip, false);
            places.retain(|place| place.ty(op) != Type::Mask);
        }
        if written.len() != places.len() {
            return Err(
                self.error(format!("expected {wanted} operands, and found {}", written.len()))
            );
        }

        let is_mask = |slot: Option<crate::Slot>| slot.is_some_and(|slot| slot.ty == Type::Mask);
        let implied = |slot| if is_mask(slot) { Operand::VCC } else { Operand::None };
        self.inst.dst = if op.writes_only_exec(chip) {
            [Operand::EXEC, Operand::None]
        } else {
            info.dst.map(implied)
        };
        self.inst.src = info.src.map(implied);
        for (place, operand) in places.into_iter().zip(written) {
            self.place(place, &operand)?;
            self.operands.push((place, operand));
        }
        for i in (0..4).filter(|&i| info.src[i].is_some_and(|slot| slot.class == Class::Tied)) {
            self.inst.src[i] = self.inst.dst[0];
            self.inst.modifiers.op_sel |=
                u8::from(self.inst.modifiers.op_sel & Modifiers::DST_HIGH != 0) << i;
        }
        Ok(())
    }

    fn place(&mut self, place: Place, written: &Written) -> Parsed<()> {
        let inst = &mut self.inst;
        let refuse = |message| Err(AsmError::new(written.span.clone(), message));
        let operand = written.resolve(place.slot(inst.op))?;
        match place {
            Place::Dst(i) => inst.dst[i as usize] = operand,
            Place::Src(i) => inst.src[i as usize] = operand,
        }
        let takes_signs = inst.op.format() == Format::Valu || place.ty(inst.op) == Type::Mixed;
        if (written.neg || written.abs) && !(takes_signs && matches!(place, Place::Src(_))) {
            return refuse("this operand cannot be negated or have its magnitude taken");
        }
        inst.modifiers.neg |= u8::from(written.neg) * place.bit();
        inst.modifiers.abs |= u8::from(written.abs) * place.bit();
        match (written.sext, place, &mut inst.extension) {
            (false, ..) => {}
            (true, Place::Src(i @ ..2), Extension::Sdwa(sdwa)) => sdwa.sext[i as usize] = true,
            (true, ..) => return refuse("this operand cannot be sign-extended"),
        }
        if let Value::Register { half: Some(half), .. } = written.value {
            let has_halves = self.chip.has(Feature::True16) && inst.op.can_select_halves(self.chip);
            if !(has_halves && operand.is_vector() && place.ty(inst.op).is_16_bit()) {
                return refuse("this operand cannot be half of a register");
            }
            inst.modifiers.op_sel |= u8::from(half == Half::High) * place.bit();
        }
        Ok(())
    }

    /// Turns the words about the address and the result into what [`Inst`] keeps.
    fn settle_memory(&mut self, Addressing { offen, idxen }: Addressing) -> Parsed<()> {
        let info = self.inst.op.info();
        if info.format == Format::Buffer
            && self.inst.src[Inst::ADDRESS].is_some() != (offen || idxen)
        {
            return Err(
                self.error("a vector address goes with `offen` or `idxen`, and `off` with neither")
            );
        }
        self.inst.buffer_address = match (idxen, offen) {
            (false, _) => BufferAddress::Offset,
            (true, false) => BufferAddress::Index,
            (true, true) => BufferAddress::IndexAndOffset,
        };
        if info.access.is_some_and(|access| access.is_atomic()) {
            let bit = return_bit(self.chip.encoding);
            let returns = self.inst.cache.contains(bit);
            self.inst.cache = self.inst.cache.without(bit);
            if info.format == Format::Buffer && returns {
                self.inst.dst[0] = self.inst.src[Inst::DATA];
            }
            if returns != self.inst.dst[0].is_some() {
                return Err(self
                    .error("an atomic has a destination exactly when it asks for the old value")
                    .with_help(
                        "`glc`, `sc0` or `th:TH_ATOMIC_RETURN` asks for it, depending on the chip",
                    ));
            }
        }
        Ok(())
    }

    fn check_widths(&self) -> Parsed<()> {
        for (place, written) in &self.operands {
            let wanted = place.dwords(&self.inst, self.chip);
            if let Value::Register { dwords: Some(dwords), .. } = written.value
                && dwords != wanted
            {
                let message = format!(
                    "expected {} bits of registers, and found {}",
                    32 * wanted,
                    32 * dwords
                );
                return Err(AsmError::new(written.span.clone(), message));
            }
        }
        Ok(())
    }

    /// Takes the demanded form, or else the shorter legal one. Operands keep their order.
    fn choose_form(&mut self, demanded: Option<Form>) -> Parsed<()> {
        let (op, chip) = (self.inst.op, self.chip);
        let short = Inst { form: Form::Short, ..self.inst };

        let is_short = match demanded {
            _ if !op.format().is_valu() => self.inst.form == Form::Short,
            Some(form) => form == Form::Short,
            _ if !op.has_long_form(chip) || matches!(short.extension, Extension::Sdwa(_)) => true,
            _ => op.has_short_form(chip) && short.check(chip).is_ok(),
        };
        self.inst.form = if is_short { Form::Short } else { Form::Long };
        self.inst.check(chip).map_err(|EncodeError { why, .. }| {
            let culprit = match why {
                Illegal::Kind(place, _)
                | Illegal::MustBe(place, _)
                | Illegal::NoSuchOperand(place)
                | Illegal::Misaligned(place, _) => {
                    self.operands.iter().find(|(other, _)| *other == place)
                }
                _ => None,
            };
            let span = culprit.map_or(&self.mnemonic, |(_, written)| &written.span).clone();
            AsmError::new(
                span,
                format!("illegal `{}` on {}: {why}", op.mnemonic(chip.encoding), chip.name),
            )
        })
    }
}
