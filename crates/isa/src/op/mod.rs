//! Operations: the table, and the questions that it answers about one operation on one chip.

mod access;
mod compare;
mod info;
mod shapes;
mod table;

use wavelift_target::{Chip, Encoding, Feature};

pub use access::{Access, AccessKind, AtomicOp, Half};
pub use compare::{CompareInto, Comparison, Condition, Domain};
pub use info::{Class, Flag, Format, Immediate, Info, Slot, Type};
pub use table::Op;

/// One of the three 32-bit layouts of the vector ALU, with an opcode in its own numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShortOpcode {
    Vopc(u16),
    Vop2(u16),
    Vop1(u16),
}

impl ShortOpcode {
    const VOP2_BASE: u16 = 0x100;

    const fn vop1_base(encoding: Encoding) -> u16 {
        match encoding {
            Encoding::Gfx9 => 0x140,
            _ => 0x180,
        }
    }

    pub(crate) const fn to_long(self, encoding: Encoding) -> u16 {
        match self {
            ShortOpcode::Vopc(opcode) => opcode,
            ShortOpcode::Vop2(opcode) => Self::VOP2_BASE + opcode,
            ShortOpcode::Vop1(opcode) => Self::vop1_base(encoding) + opcode,
        }
    }

    /// The short opcodes are ranges of the VOP3 opcodes.
    pub(crate) const fn from_long(opcode: u16, encoding: Encoding) -> Option<ShortOpcode> {
        let vop1 = Self::vop1_base(encoding);
        match opcode {
            ..0x100 => Some(ShortOpcode::Vopc(opcode)),
            0x100..0x140 => Some(ShortOpcode::Vop2(opcode - Self::VOP2_BASE)),
            _ if opcode >= vop1 && opcode < vop1 + 0x80 => Some(ShortOpcode::Vop1(opcode - vop1)),
            _ => None,
        }
    }
}

impl Op {
    /// The operation's row of the table.
    #[inline]
    pub fn info(self) -> &'static Info {
        &table::ROWS[self as usize]
    }

    /// Its family of layouts.
    #[inline]
    pub fn format(self) -> Format {
        self.info().format
    }

    /// Whether it has `flag`.
    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.info().has(flag)
    }

    /// Its name for messages: gfx11's mnemonic, where there is one.
    pub fn name(self) -> &'static str {
        table::NAMES[self as usize]
    }

    /// Its mnemonic in `encoding`, with no suffix such as `_e32`.
    pub fn mnemonic(self, encoding: Encoding) -> &'static str {
        table::MNEMONICS[self as usize][encoding as usize]
    }

    /// Its opcode in `encoding`. For [`Format::Valu`] that is the VOP3 opcode.
    #[inline]
    pub fn opcode(self, encoding: Encoding) -> Option<u16> {
        Some(self.info().opcodes[encoding as usize]).filter(|&opcode| opcode != Info::ABSENT)
    }

    /// Whether `chip` has it.
    #[inline]
    pub fn exists_on(self, chip: &Chip) -> bool {
        self.opcode(chip.encoding).is_some()
            && self.missing_feature(chip).is_none()
            && !self.info().displaced_by.is_some_and(|feature| chip.has(feature))
    }

    /// The feature that it needs and `chip` lacks.
    #[inline]
    pub fn missing_feature(self, chip: &Chip) -> Option<Feature> {
        self.info().needs.filter(|&feature| !chip.has(feature))
    }

    /// The operation that gives the same result when the first two sources change places.
    #[inline]
    pub fn swapped(self) -> Option<Op> {
        if self.has(Flag::Commutes) { Some(self) } else { self.info().twin }
    }

    /// Whether it has a VOP1, VOP2 or VOPC form on `chip`.
    #[inline]
    pub fn has_short_form(self, chip: &Chip) -> bool {
        self.short_opcode(chip.encoding).is_some()
    }

    /// Whether it has a VOP3 or VOP3P form on `chip`.
    #[inline]
    pub fn has_long_form(self, chip: &Chip) -> bool {
        self.format().is_valu()
            && !self.has(Flag::ShortOnly)
            && (chip.encoding == Encoding::Gfx9 || !self.has(Flag::ShortOnlyOnRdna))
    }

    /// Whether [`Modifiers::op_sel`](crate::Modifiers::op_sel) can choose the high half for its
    /// 16-bit operands on `chip`.
    pub fn can_select_halves(self, chip: &Chip) -> bool {
        let info = self.info();
        info.format == Format::Valu
            && info.has_16_bit_operand()
            && !info.has(Flag::NoOpSel)
            && !info.has(Flag::IgnoresExec)
            && (chip.has(Feature::True16) || self.always_had_op_sel(chip))
    }

    /// Whether it can, in text that `llvm-mc` 22 takes without `-mattr=+real-true16`.
    pub fn selects_halves(self, chip: &Chip) -> bool {
        self.can_select_halves(chip)
            && (chip.has(Feature::HalfRegisterNames) || self.always_had_op_sel(chip))
    }

    /// Before true16, `op_sel` belongs to the instructions that never had a short form.
    fn always_had_op_sel(self, chip: &Chip) -> bool {
        let never_short = [Encoding::Gfx9, chip.encoding].map(|e| self.short_opcode(e).is_none());
        !self.has(Flag::NamedHalves)
            && never_short[1]
            && (never_short[0] || matches!(self, Op::VAddNcU16 | Op::VSubNcU16))
    }

    #[inline]
    pub(crate) fn short_opcode(self, encoding: Encoding) -> Option<ShortOpcode> {
        let opcode = self.opcode(encoding).filter(|_| self.format() == Format::Valu)?;
        ShortOpcode::from_long(opcode, encoding)
    }
}
