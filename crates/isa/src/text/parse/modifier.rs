//! Reads the words after an instruction's operands. The encoder judges whether they are allowed.

use wavelift_target::{Broadcasts, Chip};

use crate::text::cursor::{AsmError, Cursor, Parsed};
use crate::text::{immediate, syntax};
use crate::{
    CachePolicy, Dpp8, Dpp16, DppControl, Extension, Flag, Form, Format, Immediate, Inst,
    Modifiers, OutputScale, Place, Sdwa, SdwaSelect, SdwaUnused, Type,
};

/// The words that have no field of their own in [`Inst`].
#[derive(Default)]
pub(super) struct Addressing {
    pub(super) offen: bool,
    pub(super) idxen: bool,
}

/// The controls that an SDWA instruction has where its text says nothing.
pub(super) fn usual_sdwa(inst: &Inst) -> Sdwa {
    let compares = Place::Dst(0).ty(inst.op) == Type::Mask;
    Sdwa {
        unused: if compares || inst.op.info().recode.is_some() {
            SdwaUnused::Pad
        } else {
            SdwaUnused::Preserve
        },
        ..Sdwa::default()
    }
}

pub(super) fn parse_all(cursor: &mut Cursor, inst: &mut Inst, chip: &Chip) -> Parsed<Addressing> {
    let mut reader = Reader { cursor, inst, chip, addressing: Addressing::default(), hint: None };
    while !reader.cursor.at_end() && !reader.cursor.looking_at("::") {
        let unknown = reader.cursor.expected("a modifier of this instruction");
        let name = reader.cursor.word();
        let known = match reader.inst.op.format() {
            format if format.is_salu() => false,
            format if format.is_valu() => reader.vector(name)?,
            _ => reader.memory(name)?,
        };
        if !known {
            return Err(unknown);
        }
    }
    // A hint's name depends on the scope, which comes after it.
    if let Some(mut at_hint) = reader.hint {
        let (op, cache) = (reader.inst.op, reader.inst.cache);
        let error = at_hint.expected("a temporal hint of this instruction and scope");
        let name = Some(at_hint.word());
        let mut hinted = (0..8).map(|hint| cache | CachePolicy::with_hint(hint));
        reader.inst.cache =
            hinted.find(|&cache| syntax::hint_name(op, cache) == name).ok_or(error)?;
    }
    Ok(reader.addressing)
}

struct Reader<'a, 'text> {
    cursor: &'a mut Cursor<'text>,
    inst: &'a mut Inst,
    chip: &'a Chip,
    addressing: Addressing,
    hint: Option<Cursor<'text>>,
}

impl<'text> Reader<'_, 'text> {
    /// The cursor, after the colon that comes before a value.
    fn value(&mut self) -> Parsed<&mut Cursor<'text>> {
        self.cursor.expect(":")?;
        Ok(self.cursor)
    }

    /// A list of bits, one for each source and then, outside VOP3P, one for the destination.
    fn mask(&mut self) -> Parsed<u8> {
        let info = self.inst.op.info();
        let sources = syntax::selected_sources(self.inst.op);
        let bits = self.value()?.list(1, 1..=sources + usize::from(info.format == Format::Valu))?;
        let place = |i: usize| if i == sources { Modifiers::DST_HIGH } else { 1u8 << i };
        Ok(bits.into_iter().enumerate().map(|(i, bit)| bit * place(i)).sum::<u8>())
    }

    fn vector(&mut self, name: &str) -> Parsed<bool> {
        let info = self.inst.op.info();
        let packed = info.format == Format::Packed;
        match name {
            "clamp" => self.inst.modifiers.clamp = true,
            "mul" => {
                let scales = [OutputScale::None, OutputScale::Mul2, OutputScale::Mul4];
                self.inst.modifiers.omod = scales[self.value()?.one_of(&["1", "2", "4"])?];
            }
            "div" => {
                let scales = [OutputScale::None, OutputScale::Div2];
                self.inst.modifiers.omod = scales[self.value()?.one_of(&["1", "2"])?];
            }
            "op_sel" => self.inst.modifiers.op_sel |= self.mask()?,
            "op_sel_hi" if packed => self.inst.modifiers.op_sel_hi = self.mask()?,
            "neg_lo" if packed => self.inst.modifiers.neg |= self.mask()?,
            "neg_hi" if packed => self.inst.modifiers.neg_hi = self.mask()?,
            "bitop3" if info.immediate == Immediate::TruthTable => {
                self.inst.imm = self.value()?.up_to(255)?.into()
            }
            "cbsz" | "abid" | "blgp" if info.immediate == Immediate::Broadcasts => {
                let mut fields = Broadcasts::unpack(self.inst.imm);
                match name {
                    "cbsz" => fields.cbsz = self.value()?.up_to(7)?,
                    "abid" => fields.abid = self.value()?.up_to(15)?,
                    _ => fields.blgp = self.value()?.up_to(7)?,
                }
                self.inst.imm = fields.pack();
            }
            "neg" if syntax::negates_by_blgp(self.inst.op, self.chip) => {
                let fields = Broadcasts { blgp: self.mask()?, ..Broadcasts::unpack(self.inst.imm) };
                self.inst.imm = fields.pack();
            }
            "index_key" if info.matrix.is_some_and(|product| product.is_sparse()) => {
                self.inst.modifiers.op_sel |= self.value()?.up_to(1)?
            }
            "byte_sel" if self.inst.byte_sel(self.chip).is_some() => {
                *self.inst = self.inst.with_field(self.value()?.up_to(3)?, self.chip)
            }
            "fi" if info.has(Flag::LaneControls) => {
                self.inst.modifiers.op_sel |= self.value()?.up_to(1)?
            }
            "bound_ctrl" if info.has(Flag::LaneControls) => {
                self.value()?.up_to(1)?;
                self.inst.modifiers.op_sel |= 2;
            }
            _ => return self.extension(name),
        }
        Ok(true)
    }

    fn extension(&mut self, name: &str) -> Parsed<bool> {
        let mut extension = self.inst.extension;
        if extension == Extension::None && (name.ends_with("_sel") || name == "dst_unused") {
            extension = Extension::Sdwa(usual_sdwa(self.inst));
        }
        let mut select = || self.value()?.one_of(&syntax::SDWA_SELECTS).map(|i| SdwaSelect::ALL[i]);
        match (name, &mut extension) {
            ("dst_sel", Extension::Sdwa(sdwa)) => sdwa.dst = select()?,
            ("src0_sel", Extension::Sdwa(sdwa)) => sdwa.src[0] = select()?,
            ("src1_sel", Extension::Sdwa(sdwa)) => sdwa.src[1] = select()?,
            ("dst_unused", Extension::Sdwa(sdwa)) => {
                sdwa.unused = SdwaUnused::ALL[self.value()?.one_of(&syntax::SDWA_UNUSED)?]
            }
            ("row_mask", Extension::Dpp16(dpp)) => dpp.row_mask = self.value()?.up_to(15)?,
            ("bank_mask", Extension::Dpp16(dpp)) => dpp.bank_mask = self.value()?.up_to(15)?,
            // For historical reasons both 0 and 1 set the bit.
            ("bound_ctrl", Extension::Dpp16(dpp)) => dpp.bound_ctrl = self.value()?.up_to(1)? <= 1,
            (
                "fi",
                Extension::Dpp16(Dpp16 { fetch_inactive, .. })
                | Extension::Dpp8(Dpp8 { fetch_inactive, .. }),
            ) => {
                *fetch_inactive = self.value()?.up_to(1)? == 1;
            }
            ("dpp8", Extension::None) => {
                let lanes = self.value()?.list(7, 8..=8)?;
                extension = Extension::Dpp8(Dpp8 {
                    lanes: std::array::from_fn(|i| lanes[i]),
                    fetch_inactive: false,
                });
            }
            (_, Extension::None) => match self.dpp_control(name)? {
                Some(control) => extension = Extension::Dpp16(Dpp16::new(control)),
                None => return Ok(false),
            },
            _ => return Ok(false),
        }
        self.inst.extension = extension;
        Ok(true)
    }

    fn dpp_control(&mut self, name: &str) -> Parsed<Option<DppControl>> {
        if name == "quad_perm" {
            let lanes = self.value()?.list(3, 4..=4)?;
            return Ok(Some(DppControl::QuadPerm(
                lanes.into_iter().rev().fold(0, |all, lane| all << 2 | lane),
            )));
        }
        let chip = self.chip;
        let mut controls = DppControl::all()
            .filter(|&control| syntax::dpp_name(control, chip).0 == name)
            .peekable();
        if controls.peek().is_none() {
            return Ok(None);
        }
        let start = self.cursor.position();
        let number = if self.cursor.eat(":") { Some(self.cursor.up_to(255)?) } else { None };
        let control = controls.find(|&control| syntax::dpp_name(control, chip).1 == number);
        let error =
            || AsmError::new(self.cursor.since(start), format!("`{name}` cannot have this value"));
        control.map(Some).ok_or_else(error)
    }

    fn memory(&mut self, name: &str) -> Parsed<bool> {
        let (info, chip) = (self.inst.op.info(), self.chip);
        let pair = info.access.is_some_and(|access| access.pair_stride.is_some());
        match name {
            "offset" if info.immediate == Immediate::Swizzle => {
                self.inst.imm = immediate::parse(info.immediate, self.value()?, chip)?
            }
            "offset" if !pair => {
                self.inst.form = Form::Long;
                let range = self.inst.op.immediate_range(chip);
                self.inst.imm =
                    self.value()?.integer((*range.start()).into()..=(*range.end()).into())? as i32;
            }
            "offset0" if pair => {
                self.inst.imm =
                    Inst::pair_imm(self.value()?.up_to(255)?, self.inst.pair_offsets()[1])
            }
            "offset1" if pair => {
                self.inst.imm =
                    Inst::pair_imm(self.inst.pair_offsets()[0], self.value()?.up_to(255)?)
            }
            "offen" if info.format == Format::Buffer => self.addressing.offen = true,
            "idxen" if info.format == Format::Buffer => self.addressing.idxen = true,
            // The mnemonic was looked up with it.
            "lds" if info.has(Flag::LdsBit) => {}
            "scope" => {
                let scope = self.value()?.one_of(&syntax::SCOPES)?;
                self.inst.cache = self.inst.cache | CachePolicy::with_scope(scope as u8);
            }
            "th" => {
                self.hint = Some(*self.value()?);
                self.cursor.word();
            }
            _ => match syntax::cache_names(info.format, chip)
                .into_iter()
                .find(|&(_, word)| word == name)
            {
                Some((bit, _)) => self.inst.cache = self.inst.cache | bit,
                None => return Ok(false),
            },
        }
        Ok(true)
    }
}
