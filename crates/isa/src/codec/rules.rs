//! What each chip allows an instruction to be. Nothing is encoded or decoded without passing here.

use wavelift_target::{Chip, Encoding, Feature};

use super::error::{EncodeError, Illegal, Kinds, Place};
use super::layout::{Memory, dpp, return_bit, short};
use super::operand::special_code;
use crate::{
    AccessKind, AtomicOp, BufferAddress, CachePolicy, Class, DppControl, Extension, Flag, Form,
    Format, Immediate, Info, Inst, Modifiers, Op, Operand, OutputScale, Sdwa, SdwaSelect,
    SdwaUnused, Slot, Special, Type,
};

type Verdict = Result<(), Illegal>;

#[inline]
fn require(condition: bool, otherwise: Illegal) -> Verdict {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl Inst {
    /// Whether `chip` can hold this instruction, in the form that it has.
    pub fn check(&self, chip: &Chip) -> Result<(), EncodeError> {
        let rules = Rules { inst: self, info: self.op.info(), chip };
        rules.all().map_err(|why| EncodeError { op: self.op, why })
    }

    /// Whether a vector instruction's short form is legal, if it breaks no rule of both forms.
    #[inline]
    pub(super) fn fits_short_form(&self, chip: &Chip) -> bool {
        let info = self.op.info();
        let has_field = |i: usize| {
            info.src[i].is_some_and(|slot| slot.class == Class::Any && slot.ty != Type::Mask)
        };
        let plain = self.extension == Extension::None && self.modifiers == Modifiers::default();
        if !plain
            || info.has_16_bit_operand()
            || self.op.has(Flag::ShortOnly)
            || self.op.has(Flag::ShortOnlyOnRdna)
        {
            return self.check(chip).is_ok();
        }
        (self.src[1].is_vector() || !has_field(1))
            && (!info.has_mask_operand()
                || Rules { inst: self, info, chip }.implied_operands().is_ok())
    }

    /// Whether `chip` can issue this instruction and `second` as one pair.
    pub fn check_dual(&self, second: &Inst, chip: &Chip) -> Result<(), EncodeError> {
        self.check(chip)?;
        second.check(chip)?;
        dual_rules(self, second, chip).map_err(|why| EncodeError { op: self.op, why })
    }

    /// The same, for a search. It tests first what most often fails.
    pub fn can_issue_with(&self, second: &Inst, chip: &Chip) -> bool {
        dual_rules(self, second, chip).is_ok()
            && self.check(chip).is_ok()
            && second.check(chip).is_ok()
    }
}

struct Rules<'a> {
    inst: &'a Inst,
    info: &'static Info,
    chip: &'a Chip,
}

impl Rules<'_> {
    fn all(&self) -> Verdict {
        let Rules { inst, info, chip } = *self;
        if !inst.op.exists_on(chip) {
            return Err(inst.op.missing_feature(chip).map_or(Illegal::NotOnChip, Illegal::Needs));
        }
        if inst.imm != 0 {
            let range = inst.op.immediate_range(chip);
            require(range.contains(&inst.imm), Illegal::Range(*range.start(), *range.end()))?;
        }
        if info.format.is_valu() {
            require(inst.cache == CachePolicy::NONE, Illegal::Lacks("cache bits"))?;
            return self.vector();
        }
        let plain = inst.modifiers == Modifiers::default() && inst.extension == Extension::None;
        require(plain, Illegal::Lacks("modifiers"))?;
        let register_alone = info.format == Format::Smem
            && chip.encoding == Encoding::Gfx9
            && inst.src[Inst::EXTRA].is_some()
            && inst.imm == 0;
        require(inst.form == Form::Long || register_alone, Illegal::Lacks("a short form"))?;
        if info.format.is_salu() { self.scalar() } else { self.memory() }
    }

    #[inline]
    fn needs(&self, feature: Feature) -> Verdict {
        require(self.chip.has(feature), Illegal::Needs(feature))
    }

    /// Checks the kind of an operand, and that the chip has its registers.
    #[inline(always)]
    fn operand(&self, place: Place, operand: Operand, dwords: u32, allowed: Kinds) -> Verdict {
        // Most operands are these, and the encoder runs on every instruction of every kernel.
        let plainly_right = match operand {
            Operand::None => allowed.contains(Kinds::ABSENT),
            Operand::Vgpr(first) => {
                let is_even_tuple = || first % 2 == 0 && u32::from(first) + dwords <= 256;
                allowed.contains(Kinds::VGPR) && (dwords == 1 || is_even_tuple())
            }
            Operand::Int(-16..=64) => allowed.contains(Kinds::INLINE),
            Operand::Sgpr(first) => {
                (dwords == 1 || dwords == 2 && first % 2 == 0)
                    && u32::from(first) + dwords <= self.chip.sgprs
                    && allowed.contains(Kinds::SGPR)
            }
            _ => false,
        };
        if plainly_right { Ok(()) } else { self.any_operand(place, operand, dwords, allowed) }
    }

    #[inline(never)]
    fn any_operand(&self, place: Place, operand: Operand, dwords: u32, allowed: Kinds) -> Verdict {
        let chip = self.chip;
        let tuple = |first: u8, count: u32, alignment: u32| {
            require(u32::from(first) + dwords <= count, Illegal::NoSuchOperand(place))?;
            let aligned = u32::from(first) & (alignment - 1) == 0;
            require(aligned, Illegal::Misaligned(place, alignment as u8))
        };
        let scalar_alignment = if dwords > 2 { 4 } else { dwords.max(1) };
        let vector_alignment = 1 + u32::from(dwords > 1 && chip.has(Feature::AlignedVgprTuples));
        let exists = |exists| require(exists, Illegal::NoSuchOperand(place));
        let (kind, verdict) = match operand {
            Operand::None => (Kinds::ABSENT, Ok(())),
            Operand::Vgpr(first) => (Kinds::VGPR, tuple(first, 256, vector_alignment)),
            Operand::Agpr(first) => (Kinds::AGPR, tuple(first, 256, vector_alignment)),
            Operand::Sgpr(first) => (Kinds::SGPR, tuple(first, chip.sgprs, scalar_alignment)),
            Operand::Ttmp(_) if dwords == 3 => (Kinds::SGPR, exists(false)),
            Operand::Ttmp(first) => (Kinds::SGPR, tuple(first, 16, scalar_alignment)),
            Operand::Int(value) => (Kinds::INLINE, exists((-16..=64).contains(&value))),
            Operand::Float(_) => (Kinds::INLINE, Ok(())),
            Operand::Literal(_) => (Kinds::LITERAL, Ok(())),
            Operand::Special(special) => {
                use Special::*;
                let (kind, widest) = match special {
                    VccHi | ExecHi | FlatScratchHi | M0 => (Kinds::SGPR, 1),
                    VccLo | ExecLo | FlatScratchLo | Null => (Kinds::SGPR, 2),
                    _ => (Kinds::STATUS, 2),
                };
                (kind, exists(dwords <= widest && special_code(special, chip.encoding).is_some()))
            }
        };
        require(allowed.contains(kind), Illegal::Kind(place, allowed))?;
        verdict
    }

    /// Checks each operand of an ALU instruction, with `dst` and `src` giving the kinds that the
    /// format allows.
    #[inline]
    fn slots(&self, dst: impl Fn(Slot) -> Kinds, src: impl Fn(usize, Slot) -> Kinds) -> Verdict {
        let Rules { inst, info, chip } = *self;
        let absent = |place, operand: Operand| {
            require(!operand.is_some(), Illegal::Kind(place, Kinds::ABSENT))
        };
        let is_plain = info.has_only_words();
        let width = |slot: Slot| if is_plain { 1 } else { slot.ty.dwords(chip.wave_size) };
        for i in 0..2 {
            let (place, operand) = (Place::Dst(i as u8), inst.dst[i]);
            match info.dst[i] {
                None => absent(place, operand)?,
                Some(slot) => self.operand(place, operand, width(slot), dst(slot))?,
            }
        }
        for i in 0..4 {
            let (place, operand) = (Place::Src(i as u8), inst.src[i]);
            let Some(slot) = info.src[i] else {
                absent(place, operand)?;
                continue;
            };
            let allowed = match slot.class {
                Class::Tied => {
                    require(operand == inst.dst[0], Illegal::MustBe(place, "the destination"))?;
                    continue;
                }
                Class::Literal => Kinds::LITERAL,
                _ => src(i, slot),
            };
            let dwords = if slot.ty == Type::B256 { inst.src_dwords(i, chip) } else { width(slot) };
            self.operand(place, operand, dwords, allowed)?;
            match operand {
                Operand::Float(_) => self.inline_float(i, slot)?,
                Operand::Literal(bits) => {
                    self.literal(i, bits, slot)?;
                    require(inst.literal() == Some(bits), Illegal::TwoLiterals)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Refuses the literals that LLVM's syntax cannot express, none of which a program needs.
    fn literal(&self, i: usize, bits: u32, slot: Slot) -> Verdict {
        let (inst, place) = (self.inst, Place::Src(i as u8));
        let shift_count = i == 2 && matches!(inst.op, Op::VAlignbitB32 | Op::VAlignbyteB32);
        let narrow = slot.ty.is_16_bit() || slot.ty == Type::Mixed || shift_count;
        require(bits <= 0xffff || !narrow, Illegal::MustBe(place, "a value of 16 bits"))?;
        let signed = (inst.modifiers.neg | inst.modifiers.abs) >> i & 1 != 0;
        require(
            !signed || slot.ty != Type::F64,
            Illegal::MustBe(place, "without `neg` and `abs`"),
        )?;
        let packed = matches!(slot.ty, Type::PkF16 | Type::PkBf16) && inst.form == Form::Short;
        let needless = (signed || packed) && inst.src[i].reads_as_inline(slot.ty);
        require(!needless, Illegal::MustBe(place, "an inline constant"))
    }

    /// Refuses the inline floats whose meaning LLVM is unsure of.
    fn inline_float(&self, i: usize, slot: Slot) -> Verdict {
        let unsure = match self.inst.extension {
            Extension::None => self.inst.op == Op::VPkFmacF16,
            _ => !slot.ty.is_float(),
        };
        require(!unsure, Illegal::MustBe(Place::Src(i as u8), "something other than a float"))
    }

    fn scalar(&self) -> Verdict {
        require(self.inst.cache == CachePolicy::NONE, Illegal::Lacks("cache bits"))?;
        if self.info.format == Format::Sopp {
            let bare = !self.inst.dst.iter().chain(&self.inst.src).any(|operand| operand.is_some());
            return require(bare, Illegal::Lacks("operands"));
        }
        let sources = match self.inst.op {
            _ if self.info.format == Format::Sopk => Kinds::SGPR,
            Op::SSetpcB64 | Op::SMovrelsB32 | Op::SMovrelsB64 => Kinds::SGPR,
            Op::SBarrierSignal if self.inst.src[0] == Operand::M0 => Kinds::SGPR,
            Op::SBarrierSignal => Kinds::INLINE,
            _ => Kinds::SCALAR | Kinds::LITERAL,
        };
        if self.inst.op == Op::SWaitcntVscnt && self.chip.encoding == Encoding::Gfx11 {
            require(self.inst.src[0] == Operand::NULL, Illegal::MustBe(Place::Src(0), "`null`"))?;
        }
        self.slots(|_| Kinds::SGPR, |_, _| sources)
    }

    fn vector(&self) -> Verdict {
        let Rules { inst, info, chip } = *self;
        let short = inst.form == Form::Short;
        match short {
            true => require(inst.op.has_short_form(chip), Illegal::Lacks("a 32-bit encoding"))?,
            false => require(inst.op.has_long_form(chip), Illegal::Lacks("a 64-bit encoding"))?,
        }
        if let Some(product) = info.matrix {
            let [factors, sums] = super::matrix::register_files(product, chip);
            // CDNA1 misreads a constant in the place of the sums.
            let addend = sums.or_if(sums != Kinds::AGPR, Kinds::INLINE);
            let third = if product.is_sparse() { Kinds::VGPR } else { addend };
            self.slots(|_| sums, |i, _| if i == 2 { third } else { factors })?;
            return super::matrix::check(inst, product);
        }
        if let Some(recode) = info.recode {
            super::recode::check(inst, recode, chip)?;
        } else if inst.extension != Extension::None {
            self.extension()?;
        }
        if self.is_plainly_right() {
            debug_assert_eq!(self.vector_operands(), Ok(()));
            return Ok(());
        }
        self.vector_operands()
    }

    fn vector_operands(&self) -> Verdict {
        let Rules { inst, info, chip } = *self;
        let short = inst.form == Form::Short;
        let any = Kinds::VGPR | Kinds::SCALAR;
        let literal_fits = short || chip.has(Feature::Vop3Literal);
        let source = |i: usize, slot: Slot| match (slot.class, inst.extension) {
            (Class::Vector, _) => Kinds::VGPR,
            (Class::Acc, _) => Kinds::AGPR,
            _ if slot.ty == Type::Mask => Kinds::SGPR,
            (Class::Scalar, _) => {
                // A lane number cannot be a literal.
                let lane = i == 1 && info.has(Flag::IgnoresExec);
                Kinds::SCALAR.or_if(literal_fits && !lane, Kinds::LITERAL)
            }
            (_, Extension::Sdwa(_)) => any,
            _ if short && i > 0 => Kinds::VGPR,
            _ if inst.op == Op::VAccvgprWriteB32 && !chip.has(Feature::UnifiedRegisters) => {
                Kinds::VGPR | Kinds::INLINE
            }
            (_, Extension::None) => any.or_if(literal_fits, Kinds::LITERAL),
            _ if i == 2 => any,
            _ if i == 1 && info.format == Format::Valu && chip.has(Feature::DppScalarSource) => any,
            _ => Kinds::VGPR,
        };
        let destination = |slot: Slot| match slot.class {
            Class::Acc => Kinds::AGPR,
            Class::Scalar => Kinds::SGPR,
            _ if slot.ty == Type::Mask => Kinds::SGPR,
            _ => Kinds::VGPR,
        };
        self.slots(destination, source)?;
        let into_m0 = inst.dst[0] == Operand::M0
            && matches!(inst.op, Op::VReadlaneB32 | Op::VReadfirstlaneB32);
        require(!into_m0, Illegal::MustBe(Place::Dst(0), "a register other than `m0`"))?;
        let into_exec = matches!(inst.dst[0], Operand::Special(Special::ExecLo | Special::ExecHi));
        require(
            !into_exec || !info.has(Flag::Transcendental),
            Illegal::MustBe(Place::Dst(0), "a register other than `exec`"),
        )?;
        if info.has_mask_operand() {
            self.implied_operands()?;
        }
        if short && info.has_16_bit_operand() && chip.has(Feature::True16) {
            self.half_registers()?;
        }
        if inst.modifiers != Modifiers::default() && info.recode.is_none() {
            self.modifiers()?;
        }
        self.constant_bus()
    }

    /// Whether it is the commonest kind of vector instruction, on which no rule of operands bears. It
    /// has single registers and no modifier, and only its first source may take the constant bus.
    #[inline]
    fn is_plainly_right(&self) -> bool {
        let Rules { inst, info, chip } = *self;
        let is_free = |slot: Option<Slot>| matches!(slot, Some(Slot { class: Class::Any, .. }));
        let is_long = inst.form == Form::Long;
        let suits = |i: usize| match inst.src[i] {
            Operand::None => info.src[i].is_none(),
            Operand::Vgpr(_) => is_free(info.src[i]),
            Operand::Int(-16..=64) => is_free(info.src[i]) && (i == 0 || is_long),
            Operand::Sgpr(number) => {
                i == 0 && is_free(info.src[0]) && u32::from(number) < chip.sgprs
            }
            _ => false,
        };
        info.has_only_words()
            && !info.has_16_bit_operand()
            && !info.has(Flag::ReadsM0)
            && matches!((inst.dst, inst.src[3]), ([Operand::Vgpr(_), Operand::None], Operand::None))
            && is_free(info.dst[0])
            && suits(0)
            && suits(1)
            && suits(2)
            && inst.extension == Extension::None
            && inst.modifiers == Modifiers::default()
    }

    /// The masks that have no field must be the registers that hardware assumes.
    #[inline]
    fn implied_operands(&self) -> Verdict {
        let Rules { inst, info, chip } = *self;
        let is_mask = |slot: Option<Slot>| slot.is_some_and(|slot| slot.ty == Type::Mask);
        let vcc =
            |place, operand| require(operand == Operand::VCC, Illegal::MustBe(place, "`vcc`"));
        if is_mask(info.src[3]) {
            vcc(Place::Src(3), inst.src[3])?;
        }
        if inst.op.writes_only_exec(chip) {
            return require(inst.dst[0] == Operand::EXEC, Illegal::MustBe(Place::Dst(0), "`exec`"));
        }
        if inst.form == Form::Short {
            if is_mask(info.dst[0]) && !matches!(inst.extension, Extension::Sdwa(_)) {
                vcc(Place::Dst(0), inst.dst[0])?;
            }
            if is_mask(info.dst[1]) {
                vcc(Place::Dst(1), inst.dst[1])?;
            }
            if is_mask(info.src[2]) {
                vcc(Place::Src(2), inst.src[2])?;
            }
        }
        Ok(())
    }

    /// A short form spends a bit of each 16-bit operand's register number on the half.
    fn half_registers(&self) -> Verdict {
        let Rules { inst, info, .. } = *self;
        let sources = (0..3).map(|i| (Place::Src(i as u8), inst.src[i], info.src[i]));
        for (place, operand, slot) in sources.chain([(Place::Dst(0), inst.dst[0], info.dst[0])]) {
            if let (Operand::Vgpr(number), Some(slot)) = (operand, slot) {
                let fits = !slot.ty.is_16_bit() || u32::from(number) < short::HIGH_HALF;
                require(fits, Illegal::MustBe(place, "below v128 in the 32-bit encoding"))?;
            }
        }
        Ok(())
    }

    /// A bit for each source whose slot passes `test`.
    fn sources_where(&self, test: impl Fn(usize, Slot) -> bool) -> u8 {
        let bit = |i: usize| u8::from(self.info.src[i].is_some_and(|slot| test(i, slot))) << i;
        bit(0) | bit(1) | bit(2)
    }

    fn modifiers(&self) -> Verdict {
        let Rules { inst, info, chip } = *self;
        let Modifiers { neg, abs, neg_hi, op_sel, op_sel_hi, clamp, omod } = inst.modifiers;
        let within =
            |set: u8, allowed: u8, name| require(set & !allowed == 0, Illegal::Lacks(name));
        let float_sources = self.sources_where(|_, slot| slot.ty.is_float());
        let float_result = info.dst[0].is_some_and(|slot| slot.ty.is_float());
        let signed = self.sources_where(|_, slot| {
            slot.class != Class::Tied
                && (slot.ty.is_float() || info.has(Flag::SignModifiers) && slot.ty != Type::Mask)
        });
        let clamps = info.has(Flag::Saturates) || float_result || float_sources != 0;
        let clamps = clamps && !info.has(Flag::NoOutputModifiers);

        if info.format == Format::Packed {
            let mixed = self.sources_where(|_, slot| slot.ty == Type::Mixed);
            let halves = self.sources_where(|_, _| info.src[1].is_some());
            within(neg, signed, "`neg`")?;
            within(abs, mixed, "`abs`")?;
            within(neg_hi, float_sources & !mixed, "`neg_hi`")?;
            within(op_sel | op_sel_hi, halves, "`op_sel`")?;
            let is_dot =
                matches!(info.dst[0], Some(Slot { ty: Type::F32 | Type::B32, .. })) && mixed == 0;
            if info.has(Flag::NoOpSel) || is_dot && chip.has(Feature::DotWholeOperands) {
                let usual = op_sel == 0 && op_sel_hi == halves;
                require(usual, Illegal::Lacks("`op_sel`"))?;
            }
            require(!clamp || clamps, Illegal::Lacks("`clamp`"))?;
            return require(omod == OutputScale::None, Illegal::Lacks("an output scale"));
        }

        let long = inst.form == Form::Long;
        let sdwa = matches!(inst.extension, Extension::Sdwa(_));
        let has_signs = long || sdwa || matches!(inst.extension, Extension::Dpp16(_));
        let signed = if has_signs { signed } else { 0 };
        within(neg, signed, "`neg`")?;
        within(abs, if long && info.dst[1].is_some() { 0 } else { signed }, "`abs`")?;
        within(neg_hi | op_sel_hi, 0, "the modifiers of a packed instruction")?;

        let compares = info.dst[0].is_some_and(|slot| slot.ty == Type::Mask);
        require(!clamp || long && clamps || sdwa && !compares, Illegal::Lacks("`clamp`"))?;
        let scales = (long || sdwa) && clamps && float_result;
        require(omod == OutputScale::None || scales, Illegal::Lacks("an output scale"))?;

        let scalars = long && !info.has(Flag::NamedHalves);
        let is_literal = |i: usize| matches!(inst.src[i], Operand::Literal(_));
        let halves = if info.has(Flag::LaneControls) && long {
            0b11
        } else if inst.op.can_select_halves(chip) && (long || chip.has(Feature::True16)) {
            let result = info.dst[0].is_some_and(|slot| slot.ty.is_16_bit());
            self.sources_where(|i, slot| {
                slot.ty.is_16_bit() && (scalars && !is_literal(i) || inst.src[i].is_vector())
            }) | if result { Modifiers::DST_HIGH } else { 0 }
        } else {
            0
        };
        within(op_sel, halves, "`op_sel`")?;
        let tied = self.sources_where(|_, slot| slot.class == Class::Tied);
        let same_half = op_sel & tied == 0 || op_sel & Modifiers::DST_HIGH != 0;
        require(same_half, Illegal::MustBe(Place::Src(2), "the destination"))
    }

    fn extension(&self) -> Verdict {
        let Rules { inst, info, chip } = *self;
        let slots = || info.dst.iter().chain(&info.src).flatten();
        let wide = slots().any(|slot| slot.ty != Type::Mask && slot.ty.dwords(chip.wave_size) > 1);
        let plain_only = info.has(Flag::NoDpp);
        if let Extension::Sdwa(Sdwa { dst, unused, src, sext }) = inst.extension {
            self.needs(Feature::Sdwa)?;
            let tied = slots().any(|slot| slot.class == Class::Tied);
            let exists = inst.form == Form::Short && !(plain_only || wide || tied);
            require(exists, Illegal::Lacks("SDWA"))?;
            let compares = info.dst[0].is_some_and(|slot| slot.ty == Type::Mask);
            let whole = dst == SdwaSelect::Dword && unused == SdwaUnused::Pad;
            require(!compares || whole, Illegal::Lacks("`dst_sel`"))?;
            require(
                info.src[1].is_some() || src[1] == SdwaSelect::Dword,
                Illegal::Lacks("`src1_sel`"),
            )?;
            let integers = self.sources_where(|_, slot| !slot.ty.is_float());
            let extended = u8::from(sext[0]) | u8::from(sext[1]) << 1;
            let extends =
                extended == 0 || !info.has(Flag::SignModifiers) && inst.op != Op::VLdexpF16;
            return require(extended & !integers == 0 && extends, Illegal::Lacks("`sext`"));
        }

        let compares = info.dst[0].is_some_and(|slot| slot.ty == Type::Mask);
        if inst.form == Form::Long || compares {
            self.needs(Feature::Vop3Dpp)?;
        }
        let unpacked = matches!(info.dst[0], Some(Slot { ty: Type::F32 | Type::F16, .. }));
        require(!plain_only && (info.format == Format::Valu || unpacked), Illegal::Lacks("DPP"))?;
        match inst.extension {
            Extension::Dpp16(controls) => {
                let control = controls.control;
                let in_range = dpp::control(dpp::control_code(control)) == Some(control)
                    && (controls.row_mask | controls.bank_mask) < 16;
                require(in_range, Illegal::Lacks("this DPP control"))?;
                let broadcasts =
                    matches!(control, DppControl::RowShare(_)) && chip.has(Feature::Dpp64);
                require(!wide || broadcasts, Illegal::Lacks("DPP"))?;
                if controls.fetch_inactive {
                    self.needs(Feature::DppRowMask)?;
                }
                use DppControl::*;
                match control {
                    WaveShl | WaveRol | WaveShr | WaveRor | RowBcast15 | RowBcast31 => {
                        self.needs(Feature::DppBroadcast)
                    }
                    RowShare(_) | RowXmask(_) if !broadcasts => self.needs(Feature::DppRowMask),
                    _ => Ok(()),
                }
            }
            Extension::Dpp8(controls) => {
                self.needs(Feature::DppRowMask)?;
                require(!wide, Illegal::Lacks("DPP"))?;
                require(
                    controls.lanes.iter().all(|&lane| lane < 8),
                    Illegal::Lacks("this DPP control"),
                )
            }
            Extension::Scales(_) => Err(Illegal::Lacks("scales")),
            Extension::None | Extension::Sdwa(_) => Ok(()),
        }
    }

    #[inline]
    fn constant_bus(&self) -> Verdict {
        let Rules { inst, chip, .. } = *self;
        // The lane of `v_writelane` has its own path if it comes from `m0`.
        if inst.op == Op::VWritelaneB32 && inst.src[1] == Operand::M0 {
            return Ok(());
        }
        let limit = inst.op.constant_bus_limit(chip);
        let uses = inst.src.iter().filter(|&&operand| uses_constant_bus(operand)).count();
        if uses + usize::from(inst.op.has(Flag::ReadsM0)) <= limit.into() {
            return Ok(());
        }
        let mut reads = ScalarReads::default();
        reads.add(inst, chip);
        require(reads.count <= limit, Illegal::ConstantBus(limit))
    }

    fn memory(&self) -> Verdict {
        let Rules { inst, info, chip } = *self;
        let registers = match info.format {
            Format::Smem => Kinds::SGPR,
            _ => Kinds::VGPR.or_if(chip.has(Feature::UnifiedRegisters), Kinds::AGPR),
        };
        let holding = |slot: Option<Slot>| if slot.is_some() { registers } else { Kinds::ABSENT };
        let (data, none) = (holding(info.src[Inst::DATA]), Kinds::ABSENT);
        let allowed = match info.format {
            Format::Ds if info.access.is_none() && info.src[0].is_none() => [none; 4],
            Format::Ds => [Kinds::VGPR, none, data, holding(info.src[Inst::EXTRA])],
            _ if info.access.is_none() => [none; 4],
            Format::Smem => [none, Kinds::SGPR, none, Kinds::SGPR | none],
            Format::Global => [Kinds::VGPR, Kinds::SGPR | none, data, none],
            Format::Flat => [Kinds::VGPR, none, data, none],
            Format::Scratch => [Kinds::VGPR | none, Kinds::SGPR | none, data, none],
            _ => {
                let inline = chip.encoding != Encoding::Gfx12;
                [
                    Kinds::VGPR | none,
                    Kinds::SGPR,
                    data,
                    (Kinds::SGPR | none).or_if(inline, Kinds::INLINE),
                ]
            }
        };
        for (i, allowed) in allowed.into_iter().enumerate() {
            self.operand(Place::Src(i as u8), inst.src[i], inst.src_dwords(i, chip), allowed)?;
        }
        let atomic = info.format.is_vmem() && info.access.is_some_and(|access| access.is_atomic());
        let result = holding(info.dst[0]).or_if(atomic, none);
        match inst.dst[0] {
            // Alone among tuples, this one may start at an odd register.
            Operand::Vgpr(..=253) if inst.op == Op::DsLoadTrB6 => {}
            other => self.operand(Place::Dst(0), other, inst.dst_dwords(0, chip), result)?,
        }
        self.operand(Place::Dst(1), inst.dst[1], 0, none)?;

        let values = [inst.dst[0], inst.src[Inst::DATA], inst.src[Inst::EXTRA]];
        let any = |test: fn(&Operand) -> bool| values.iter().any(test);
        let mixed =
            any(|v| matches!(v, Operand::Agpr(_))) && any(|v| matches!(v, Operand::Vgpr(_)));
        require(!mixed, Illegal::Lacks("both vector and accumulation registers"))?;
        if atomic && inst.dst[0].is_some() {
            self.returning_atomic()?;
        }
        self.address()?;
        if inst.cache == CachePolicy::NONE { Ok(()) } else { self.cache(atomic) }
    }

    fn is_float_atomic(&self) -> bool {
        use AtomicOp::*;
        let kind = self.info.access.map(|access| access.kind);
        matches!(kind, Some(AccessKind::Atomic(FAdd | FMin | FMax | PkAddF16 | PkAddBf16)))
    }

    fn returning_atomic(&self) -> Verdict {
        let Rules { inst, info, .. } = *self;
        let in_place = info.format != Format::Buffer || inst.dst[0] == inst.src[Inst::DATA];
        require(in_place, Illegal::MustBe(Place::Dst(0), "the first register of the data"))?;
        let in_agprs = matches!(inst.dst[0], Operand::Agpr(_)) && self.is_float_atomic();
        require(!in_agprs, Illegal::Kind(Place::Dst(0), Kinds::VGPR))?;
        match info.access.map(|access| (access.kind, access.bytes)) {
            Some((AccessKind::Atomic(AtomicOp::FAdd), 4)) => self.needs(Feature::AtomicAddF32),
            Some((AccessKind::Atomic(AtomicOp::PkAddF16), _)) => {
                self.needs(Feature::AtomicAddPkF16)
            }
            _ => Ok(()),
        }
    }

    fn address(&self) -> Verdict {
        let Rules { inst, info, .. } = *self;
        let [address, base, ..] = inst.src;
        let indexed = inst.buffer_address != BufferAddress::Offset;
        let can_index = info.format == Format::Buffer && address.is_some();
        require(!indexed || can_index, Illegal::Lacks("`idxen`"))?;
        // `null` and the high half of `exec` mean "none" in one generation or another.
        let reserved = |operand| {
            matches!(operand, Operand::NULL | Operand::EXEC | Operand::Special(Special::ExecHi))
        };
        require(!reserved(base), Illegal::NoSuchOperand(Place::Src(Inst::BASE as u8)))?;
        match (info.format, address.is_some(), base.is_some()) {
            (Format::Scratch, false, false) => self.needs(Feature::ScratchWithoutAddress),
            (Format::Scratch, true, true) => self.needs(Feature::ScratchTwoAddresses),
            (Format::Smem, ..) => {
                use Special::*;
                let refused = matches!(inst.dst[0], Operand::Special(M0 | ExecLo | ExecHi));
                require(!refused, Illegal::MustBe(Place::Dst(0), "neither `m0` nor `exec`"))
            }
            _ => Ok(()),
        }
    }

    fn cache(&self, atomic: bool) -> Verdict {
        let Rules { inst, info, chip } = *self;
        let (cache, layout) = (inst.cache, Memory::of(info.format, chip.encoding));
        let has_fields =
            layout.cache_bits().iter().all(|&(bit, field)| field.width > 0 || !cache.contains(bit))
                && cache.scope() >> layout.scope.width == 0
                && cache.hint() >> layout.hint.width == 0;
        let meaningful = match info.immediate {
            // The bit that asks an atomic for its result follows from the destination.
            Immediate::Offset if atomic => {
                // Hint 2 is non-temporal, and 4 lets an atomic with no result complete late.
                let hinted = match (cache.hint(), inst.dst[0].is_some()) {
                    (2, true) => cache.scope() != CachePolicy::SCOPE_SYS.scope(),
                    (4 | 6, returns) => !returns && cache.contains(CachePolicy::SCOPE_DEV),
                    _ => true,
                };
                hinted
                    && !cache.contains(return_bit(chip.encoding))
                    && !cache.contains(CachePolicy::DLC)
            }
            Immediate::Offset => cache.hint() != 7 || inst.src[Inst::DATA].is_some(),
            _ if info.format == Format::Global => cache.hint() == 0,
            _ => {
                info.format == Format::Buffer
                    && chip.has(Feature::ScopeBits)
                    && !cache.contains(CachePolicy::NT)
            }
        };
        require(has_fields && meaningful, Illegal::Lacks("these cache bits"))?;
        match cache.contains(CachePolicy::SCC) {
            true if self.is_float_atomic() => self.needs(Feature::ScopeBits),
            true => self.needs(Feature::L2Control),
            false => Ok(()),
        }
    }
}

impl Op {
    /// How many different scalar registers and literals this vector instruction can read. A mask
    /// counts, even where the short form leaves it unsaid; inline constants do not.
    #[inline]
    pub fn constant_bus_limit(self, chip: &Chip) -> u8 {
        let wide_shift = matches!(self, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64);
        if chip.has(Feature::WideConstantBus) && !wide_shift { 2 } else { 1 }
    }
}

#[inline]
fn uses_constant_bus(operand: Operand) -> bool {
    matches!(operand, Operand::Literal(_))
        || operand.is_scalar_register() && !matches!(operand, Operand::NULL)
}

/// The different values that travel over the constant bus.
#[derive(Default)]
struct ScalarReads {
    seen: [(Operand, u32); 8],
    count: u8,
}

impl ScalarReads {
    #[inline]
    fn add(&mut self, inst: &Inst, chip: &Chip) {
        for (i, &operand) in inst.src.iter().enumerate() {
            let literal = matches!(operand, Operand::Literal(_));
            if uses_constant_bus(operand) {
                // A `vcc` that has no field is read whole, even by a wave of 32.
                let implied = i == 3 || i == 2 && inst.form == Form::Short && !literal;
                self.insert((operand, if implied { 2 } else { inst.src_dwords(i, chip) }));
            }
        }
        if inst.op.has(Flag::ReadsM0) {
            self.insert((Operand::M0, 1));
        }
    }

    #[inline]
    fn insert(&mut self, value: (Operand, u32)) {
        if !self.seen[..self.count as usize].contains(&value) {
            self.seen[self.count as usize] = value;
            self.count += 1;
        }
    }
}

fn dual_rules(first: &Inst, second: &Inst, chip: &Chip) -> Verdict {
    require(chip.has(Feature::DualIssue), Illegal::Needs(Feature::DualIssue))?;
    let pairs = |inst: &Inst, opcodes: u8| {
        inst.op.info().dual_opcode.is_some_and(|opcode| opcode < opcodes)
            && inst.form == Form::Short
            && inst.extension == Extension::None
    };
    require(pairs(first, 16) && pairs(second, 32), Illegal::Lacks("this partner"))?;

    let clash = |a, b, banks: u8| matches!((a, b), (Operand::Vgpr(a), Operand::Vgpr(b)) if a % banks == b % banks);
    require(!clash(first.dst[0], second.dst[0], 2), Illegal::DualConflict("one destination bank"))?;
    // On gfx12 the second of two moves reads through the port of the third source.
    let two_moves = chip.encoding == Encoding::Gfx12 && [first.op, second.op] == [Op::VMovB32; 2];
    for (i, banks) in [4, 4, 2].into_iter().enumerate() {
        // On gfx12 one read of a register serves both halves.
        let is_one_read = chip.encoding == Encoding::Gfx12 && first.src[i] == second.src[i];
        let free = two_moves || is_one_read || !clash(first.src[i], second.src[i], banks);
        require(free, Illegal::DualConflict("one source bank"))?;
    }
    if let (Some(a), Some(b)) = (first.literal(), second.literal()) {
        require(a == b, Illegal::TwoLiterals)?;
    }
    let mut reads = ScalarReads::default();
    reads.add(first, chip);
    reads.add(second, chip);
    require(reads.count <= 2, Illegal::ConstantBus(2))
}
