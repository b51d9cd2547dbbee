//! Conversions of narrow floats. Each names a field of a register, in one of four ways.

use wavelift_target::{Chip, Feature, MatrixElement, Recode};

use super::error::Illegal;
use crate::{Extension, Form, Inst, Modifiers, Sdwa, SdwaSelect};

/// Whether SDWA names the field that it reads, and `op_sel` does not.
fn uses_sdwa(recode: Recode, chip: &Chip) -> bool {
    chip.has(Feature::Sdwa) && !recode.narrows() && !recode.is_scaled
}

/// The `op_sel` for a field.
fn op_sel(recode: Recode, field: u8) -> u8 {
    match (recode.narrows(), recode.fields()) {
        (true, 2) => field << 3,
        (true, _) => field << 2,
        (false, 4) if !recode.is_scaled => field >> 1 | (field & 1) << 1,
        (false, _) => field,
    }
}

impl Inst {
    /// This conversion of narrow floats, reading or writing that field of a dword.
    pub fn with_field(mut self, field: u8, chip: &Chip) -> Inst {
        let names_first =
            |recode: Recode| recode.count == 1 && chip.has(Feature::ByteConversionBug);
        match self.op.info().recode {
            Some(recode) if (field != 0 || names_first(recode)) && uses_sdwa(recode, chip) => {
                let select = SdwaSelect::ALL[usize::from(field + 4 * (recode.count - 1))];
                let controls = Sdwa { src: [select, SdwaSelect::Dword], ..Sdwa::default() };
                (self.form, self.extension) = (Form::Short, Extension::Sdwa(controls));
            }
            Some(recode) => self.modifiers.op_sel |= op_sel(recode, field),
            None => {}
        }
        self
    }

    /// The byte that it names, if the text of `chip` has `byte_sel` for that.
    pub(crate) fn byte_sel(&self, chip: &Chip) -> Option<u8> {
        let recode =
            self.op.info().recode.filter(|it| it.count == 1 && chip.has(Feature::True16))?;
        (0..4).find(|&byte| op_sel(recode, byte) == self.modifiers.op_sel)
    }
}

/// The rules for its modifiers and its extension.
pub(super) fn check(inst: &Inst, recode: Recode, chip: &Chip) -> Result<(), Illegal> {
    let Modifiers { neg, abs, op_sel: given, .. } = inst.modifiers;
    let is_half = recode.count == 2 && chip.has(Feature::True16) && inst.src[0].is_vector();
    let mut selects = match inst.form {
        _ if uses_sdwa(recode, chip) => 0,
        Form::Short if !is_half => 0,
        _ => op_sel(recode, recode.fields() as u8 - 1),
    };
    if !recode.narrows() && (recode.count, recode.wide) == (1, MatrixElement::F16) {
        selects |= Modifiers::DST_HIGH;
    }
    if recode.narrows() && recode.count == 1 && recode.wide.bits() == 16 && inst.src[0].is_vector()
    {
        selects |= 1;
    }
    let info = inst.op.info();
    let floats = (0..3).filter(|&i| info.src[i].is_some_and(|slot| slot.ty.is_float()));
    let signs = if recode.count == 32 { 0 } else { floats.map(|i| 1 << i).sum() };
    let allowed = Modifiers {
        neg: neg & signs,
        abs: abs & signs,
        op_sel: given & selects,
        ..Modifiers::default()
    };
    if inst.modifiers != allowed {
        return Err(Illegal::Lacks("these modifiers"));
    }
    match inst.extension {
        Extension::None => Ok(()),
        Extension::Sdwa(controls) if uses_sdwa(recode, chip) && inst.form == Form::Short => {
            let plain = Sdwa { src: [controls.src[0], SdwaSelect::Dword], ..Sdwa::default() };
            if controls == plain { Ok(()) } else { Err(Illegal::Lacks("more than `src0_sel`")) }
        }
        _ => Err(Illegal::Lacks("DPP or SDWA")),
    }
}
