//! One numbering for every register, and the registers that an instruction reads and writes.

use std::fmt;

use wavelift_isa::{Flag, Format, Inst, Modifiers, Operand, Slot, Special, Type};
use wavelift_target::{Chip, Feature};

/// One 32-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Register {
    Scalar(u8),
    /// The halves of `vcc`, and of the three after it.
    Vcc(u8),
    Exec(u8),
    FlatScratch(u8),
    Trap(u8),
    M0,
    Vector(u8),
    Accumulation(u8),
}

impl Register {
    /// The registers of a tuple. A constant has none.
    pub(crate) fn tuple(first: Operand, dwords: u32) -> impl Iterator<Item = Register> {
        (0..dwords as u8).filter_map(move |i| {
            Some(match first {
                Operand::Sgpr(n) => Register::Scalar(n + i),
                Operand::Vgpr(n) => Register::Vector(n + i),
                Operand::Agpr(n) => Register::Accumulation(n + i),
                Operand::Ttmp(n) => Register::Trap(n + i),
                Operand::Special(Special::VccLo) => Register::Vcc(i),
                Operand::Special(Special::VccHi) => Register::Vcc(1),
                Operand::Special(Special::ExecLo) => Register::Exec(i),
                Operand::Special(Special::ExecHi) => Register::Exec(1),
                Operand::Special(Special::FlatScratchLo) => Register::FlatScratch(i),
                Operand::Special(Special::FlatScratchHi) => Register::FlatScratch(1),
                Operand::Special(Special::M0) => Register::M0,
                _ => return None,
            })
        })
    }

    pub(crate) fn is_vector(self) -> bool {
        matches!(self, Register::Vector(_) | Register::Accumulation(_))
    }

    pub(crate) fn is_exec(self) -> bool {
        matches!(self, Register::Exec(_))
    }

    pub(crate) fn is_vcc(self) -> bool {
        matches!(self, Register::Vcc(_))
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Register::Scalar(n) => write!(f, "s{n}"),
            Register::Vcc(_) => f.write_str("vcc"),
            Register::Exec(_) => f.write_str("exec"),
            Register::FlatScratch(_) => f.write_str("flat_scratch"),
            Register::Trap(n) => write!(f, "ttmp{n}"),
            Register::M0 => f.write_str("m0"),
            Register::Vector(n) => write!(f, "v{n}"),
            Register::Accumulation(n) => write!(f, "a{n}"),
        }
    }
}

/// The registers of source `i`.
pub(crate) fn source(inst: &Inst, i: usize, chip: &Chip) -> impl Iterator<Item = Register> + use<> {
    Register::tuple(inst.src[i], inst.src_dwords(i, chip))
}

/// What `inst` reads, but for the `exec` that every vector instruction does.
pub(crate) fn reads(inst: &Inst, chip: &Chip) -> Vec<Register> {
    let implied = [(Flag::ReadsVcc, Operand::VCC), (Flag::ReadsExec, Operand::EXEC)];
    let implied = implied.into_iter().filter(|&(flag, _)| inst.op.has(flag));
    let mut registers: Vec<_> = (0..4).flat_map(|i| source(inst, i, chip)).collect();
    registers.extend(
        implied.flat_map(|(_, mask)| Register::tuple(mask, Type::Mask.dwords(chip.wave_size))),
    );
    registers.extend(inst.scales().into_iter().flatten().flat_map(|it| Register::tuple(it, 1)));
    registers.extend(inst.op.has(Flag::ReadsM0).then_some(Register::M0));
    // What a load leaves of its destination does not pass through the instruction.
    if inst.op.has(Flag::ReadsDst)
        && (inst.op.format().is_salu() || inst.op.format() == Format::Packed)
    {
        registers.extend(Register::tuple(inst.dst[0], inst.dst_dwords(0, chip)));
    }
    registers
}

pub(crate) fn writes(inst: &Inst, chip: &Chip) -> Vec<Register> {
    let mut registers: Vec<_> =
        (0..2).flat_map(|i| Register::tuple(inst.dst[i], inst.dst_dwords(i, chip))).collect();
    if inst.op.has(Flag::WritesExec) {
        registers.extend(Register::tuple(Operand::EXEC, Type::Mask.dwords(chip.wave_size)));
    }
    if inst.op.has(Flag::WritesSrc) {
        registers.extend(source(inst, 0, chip));
    }
    registers.extend(inst.op.has(Flag::WritesM0).then_some(Register::M0));
    registers
}

/// Both halves of a register: bit 0 stands for the low one, and bit 1 for the high one.
pub(crate) const WHOLE: u8 = 0b11;

/// The halves that an operand names, whose bit in `op_sel` is `bit`.
fn halves(inst: &Inst, slot: Option<Slot>, bit: u8, chip: &Chip) -> u8 {
    let is_half = chip.has(Feature::True16)
        && inst.op.can_select_halves(chip)
        && slot.is_some_and(|slot| slot.ty.is_16_bit());
    if is_half { 1 << u8::from(inst.modifiers.op_sel & bit != 0) } else { WHOLE }
}

/// The halves that `inst` reads of `register`, which is among its [`reads`].
pub(crate) fn halves_read(inst: &Inst, register: Register, chip: &Chip) -> u8 {
    let sources = (0..4).filter(|&i| source(inst, i, chip).any(|read| read == register));
    let each = sources.map(|i| halves(inst, inst.op.info().src[i], 1 << i, chip));
    each.reduce(|a, b| a | b).unwrap_or(WHOLE)
}

/// The halves that `inst` writes of `register`, which is among its [`writes`].
pub(crate) fn halves_written(inst: &Inst, register: Register, chip: &Chip) -> u8 {
    match register.is_vector() && !inst.op.has(Flag::WritesSrc) {
        true => halves(inst, inst.op.info().dst[0], Modifiers::DST_HIGH, chip),
        false => WHOLE,
    }
}
