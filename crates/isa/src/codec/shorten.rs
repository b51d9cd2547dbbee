//! Picks the shortest encoding of an instruction, so that a compiler need not know the forms.

use wavelift_target::{Chip, Feature};

use crate::{Domain, Extension, Form, Format, Inst, Modifiers, Op, Operand, Type};

impl Inst {
    /// The shortest instruction that does what this one does on `chip`.
    ///
    /// It may fold signs into a literal and swap the first two sources, and may change the operation: to its reversed twin, to
    /// `v_fmac`, `v_fmaak` or `v_fmamk`, or to a scalar one with a 16-bit immediate. If no shorter
    /// form is legal, it is this instruction, legal or not.
    #[inline]
    pub fn shortened(&self, chip: &Chip) -> Inst {
        let mut inst = *self;
        inst.shorten(chip);
        inst
    }

    /// The same, in place.
    #[inline]
    pub fn shorten(&mut self, chip: &Chip) {
        match self.op.format() {
            Format::Valu => self.shorten_vector(chip),
            Format::Sop1 | Format::Sop2 | Format::Sopc if self.literal().is_some() => {
                let immediate =
                    |inst: &Inst| inst.with_16_bit_immediate().filter(|k| k.check(chip).is_ok());
                if let Some(inst) = immediate(self).or_else(|| immediate(&self.swapped()?)) {
                    *self = inst;
                }
            }
            _ => {}
        }
    }

    fn shorten_vector(&mut self, chip: &Chip) {
        if self.modifiers.neg | self.modifiers.abs != 0 {
            *self = self.with_signs_folded();
        }
        if !self.become_short(chip)
            && let Some(inst) = self.short_fma(chip)
        {
            *self = inst;
        }
    }

    /// The instruction that gives the same result with the first two sources in each other's place.
    #[inline]
    pub fn swapped(&self) -> Option<Inst> {
        let op = self.op.swapped().filter(|_| self.extension == Extension::None)?;
        let swap = |bits: u8| bits & !3 | bits >> 1 & 1 | bits << 1 & 2;
        let Modifiers { neg, abs, neg_hi, op_sel, op_sel_hi, .. } = self.modifiers;
        let [neg, abs, neg_hi, op_sel, op_sel_hi] = [neg, abs, neg_hi, op_sel, op_sel_hi].map(swap);
        let [a, b, c, d] = self.src;
        let modifiers = Modifiers { neg, abs, neg_hi, op_sel, op_sel_hi, ..self.modifiers };
        Some(Inst { op, src: [b, a, c, d], modifiers, ..*self })
    }

    /// Applies `neg` and `abs` to a literal that only one source uses.
    fn with_signs_folded(&self) -> Inst {
        let Modifiers { neg, abs, .. } = self.modifiers;
        let mut users = (0..3).filter(|&i| matches!(self.src[i], Operand::Literal(_)));
        let (Some(i), None) = (users.next(), users.next()) else { return *self };
        let (ty, sign) = match self.op.info().src[i].map(|slot| slot.ty) {
            Some(Type::F16) => (Type::F16, 1 << 15),
            Some(Type::F32) => (Type::F32, 1 << 31),
            Some(Type::F64) => (Type::F64, 1 << 63),
            _ => return *self,
        };
        let sign_if = |mask: u8| if mask >> i & 1 != 0 { sign } else { 0 };
        let value = self.src[i].value(ty).map(|bits| bits & !sign_if(abs) ^ sign_if(neg));
        let Some(constant) = value.and_then(|bits| Operand::constant(bits, ty)) else {
            return *self;
        };
        let mut inst = *self;
        inst.src[i] = constant;
        inst.modifiers.neg &= !(1 << i);
        inst.modifiers.abs &= !(1 << i);
        inst
    }

    fn short_vector(mut self, chip: &Chip) -> Option<Inst> {
        self.become_short(chip).then_some(self)
    }

    /// Takes the short form of its own operation or of the reversed twin, and says whether it could.
    #[inline]
    fn become_short(&mut self, chip: &Chip) -> bool {
        // In its short form, only the text with halves of registers could name that field.
        let names_field = self.modifiers.op_sel != 0 && self.op.info().recode.is_some();
        if !self.op.has_short_form(chip) || names_field {
            return false;
        }
        // Only the first source of a short form can be scalar.
        let in_order =
            !self.src[1].is_some() || self.src[1].is_vector() || !self.src[0].is_vector();
        if !in_order && let Some(swapped) = self.swapped() {
            let short = Inst { form: Form::Short, ..swapped };
            let fits = short.fits_short_form(chip);
            if fits {
                *self = short;
            }
            return fits;
        }
        let given = std::mem::replace(&mut self.form, Form::Short);
        let fits = self.fits_short_form(chip);
        if !fits {
            self.form = given;
        }
        fits
    }

    fn short_fma(&self, chip: &Chip) -> Option<Inst> {
        let accumulating = match self.op {
            Op::VFmaF32 => Op::VFmacF32,
            Op::VFmaF64 => Op::VFmacF64,
            _ => return None,
        };
        let with = |op: Op| Inst { op, ..*self }.short_vector(chip).filter(|_| op.exists_on(chip));
        if let Some(inst) = (self.dst[0] == self.src[2]).then(|| with(accumulating)).flatten() {
            return Some(inst);
        }
        if self.op != Op::VFmaF32 || !chip.has(Feature::FmaakF32) {
            return None;
        }
        match self.src {
            [_, _, Operand::Literal(_), _] => with(Op::VFmaakF32),
            [_, Operand::Literal(_), ..] => with(Op::VFmamkF32),
            [Operand::Literal(_), ..] => {
                Inst { op: Op::VFmamkF32, ..self.swapped()? }.short_vector(chip)
            }
            _ => None,
        }
    }

    /// The SOPK instruction for one whose last source is a literal. It may not be legal.
    fn with_16_bit_immediate(&self) -> Option<Inst> {
        let (op, register, value) = match (self.op, self.src) {
            (Op::SMovB32, [Operand::Literal(value), ..]) => (Op::SMovkI32, Operand::None, value),
            (_, [register, Operand::Literal(value), ..]) => {
                (self.op.immediate_twin()?, register, value)
            }
            _ => return None,
        };
        Some(Inst::new(op, &self.dst, &[register]).with_imm(value as i32))
    }
}

impl Op {
    fn immediate_twin(self) -> Option<Op> {
        match self {
            Op::SAddI32 => Some(Op::SAddkI32),
            Op::SMulI32 => Some(Op::SMulkI32),
            Op::SCmpEqU64 | Op::SCmpLgU64 => None,
            _ => {
                let comparison = self.info().comparison.filter(|c| c.domain != Domain::Float)?;
                let twins = &Op::ALL[Op::SCmpkEqI32 as usize..=Op::SCmpkLeU32 as usize];
                twins.iter().copied().find(|twin| twin.info().comparison == Some(comparison))
            }
        }
    }
}
