//! A wave's registers, and how operands name them.

use std::fmt;

use wavelift_isa::{Operand, Special, Type};

use crate::alu::{Lanes, Mode, lanes, width};
use crate::descriptor::Descriptor;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::random::Random;

/// A register of any file, in one numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Register(pub usize);

impl Register {
    pub const VCC: Register = Register(106);
    pub const TTMP: Register = Register(108);
    pub const M0: Register = Register(124);
    pub const EXEC: Register = Register(126);
    pub const FLAT_SCRATCH: Register = Register(128);
    const VGPR: usize = 144;
    const AGPR: usize = Self::VGPR + 256;
    pub const COUNT: usize = Self::AGPR + 256;

    /// The first register of `operand`, if it has any.
    #[inline]
    pub fn of(operand: Operand) -> Option<Register> {
        Some(match operand {
            Operand::Sgpr(n) => Register(n.into()),
            Operand::Vgpr(n) => Register(Self::VGPR + usize::from(n)),
            Operand::Agpr(n) => Register(Self::AGPR + usize::from(n)),
            Operand::Ttmp(n) => Self::TTMP.plus(n.into()),
            Operand::Special(Special::VccLo) => Self::VCC,
            Operand::Special(Special::VccHi) => Self::VCC.plus(1),
            Operand::Special(Special::ExecLo) => Self::EXEC,
            Operand::Special(Special::ExecHi) => Self::EXEC.plus(1),
            Operand::Special(Special::FlatScratchLo) => Self::FLAT_SCRATCH,
            Operand::Special(Special::FlatScratchHi) => Self::FLAT_SCRATCH.plus(1),
            Operand::Special(Special::M0) => Self::M0,
            _ => return None,
        })
    }

    pub const fn plus(self, count: usize) -> Register {
        Register(self.0 + count)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Register(n) if n >= Self::AGPR => write!(f, "a{}", n - Self::AGPR),
            Register(n) if n >= Self::VGPR => write!(f, "v{}", n - Self::VGPR),
            _ if *self >= Self::FLAT_SCRATCH => f.write_str("flat_scratch"),
            _ if *self >= Self::EXEC => f.write_str("exec"),
            _ if *self >= Self::M0 => f.write_str("m0"),
            Register(n) if *self >= Self::TTMP => write!(f, "ttmp{}", n - Self::TTMP.0),
            _ if *self >= Self::VCC => f.write_str("vcc"),
            Register(n) => write!(f, "s{n}"),
        }
    }
}

/// One vector register.
pub(crate) type Row = [u32; 64];

/// The registers of one wave. Operands have been checked against the kernel's counts.
pub(crate) struct Registers {
    scalars: [u32; Register::VGPR],
    vgprs: Vec<Row>,
    agprs: Vec<Row>,
    pub scc: bool,
    pub mode: Mode,
    /// The number of lanes.
    pub lanes: usize,
}

impl Registers {
    /// Registers full of garbage.
    pub fn new(descriptor: &Descriptor, random: &mut Random) -> Registers {
        let mut rows = |count| (0..count).map(|_| std::array::from_fn(|_| random.word())).collect();
        Registers {
            vgprs: rows(descriptor.vgprs),
            agprs: rows(descriptor.agprs),
            scalars: std::array::from_fn(|_| random.word()),
            scc: random.word() & 1 != 0,
            mode: descriptor.mode,
            lanes: descriptor.wave_size.lanes() as usize,
        }
    }

    /// The mask of every lane.
    pub fn all(&self) -> u64 {
        u64::MAX >> (64 - self.lanes)
    }

    pub fn word(&self, register: Register) -> u32 {
        self.scalars[register.0]
    }

    pub fn word_mut(&mut self, register: Register) -> &mut u32 {
        &mut self.scalars[register.0]
    }

    pub fn set_word(&mut self, register: Register, value: u32) {
        self.scalars[register.0] = value;
    }

    pub fn pair(&self, first: Register) -> u64 {
        u64::from(self.word(first)) | u64::from(self.word(first.plus(1))) << 32
    }

    pub fn set_pair(&mut self, first: Register, value: u64) {
        self.set_word(first, value as u32);
        self.set_word(first.plus(1), (value >> 32) as u32);
    }

    pub fn exec(&self) -> u64 {
        self.pair(Register::EXEC) & self.all()
    }

    pub fn vcc(&self) -> u64 {
        self.pair(Register::VCC) & self.all()
    }

    fn is_pair(&self, ty: Type) -> bool {
        if ty == Type::Mask { self.lanes == 64 } else { width(ty) == 64 }
    }

    /// The value of a scalar register or a constant: 32 or 64 bits. A missing operand is 0.
    #[inline]
    pub fn scalar(&self, operand: Operand, ty: Type) -> u64 {
        let value = match (Register::of(operand), operand) {
            (Some(first), _) => self.pair(first),
            (_, Operand::Special(Special::Scc)) => self.scc.into(),
            (_, Operand::Special(Special::Vccz)) => (self.vcc() == 0).into(),
            (_, Operand::Special(Special::Execz)) => (self.exec() == 0).into(),
            (_, Operand::Special(Special::SharedBase)) => LDS_APERTURE,
            (_, Operand::Special(Special::SharedLimit)) => LDS_APERTURE | 0xffff_ffff,
            (_, Operand::Special(Special::PrivateBase)) => SCRATCH_APERTURE,
            (_, Operand::Special(Special::PrivateLimit)) => SCRATCH_APERTURE | 0xffff_ffff,
            _ => operand.value(ty).unwrap_or(0),
        };
        if self.is_pair(ty) { value } else { value & 0xffff_ffff }
    }

    #[inline]
    pub fn set_scalar(&mut self, operand: Operand, ty: Type, value: u64) {
        match Register::of(operand) {
            Some(first) if self.is_pair(ty) => self.set_pair(first, value),
            Some(first) if ty.is_16_bit() => self.set_word(first, value as u32 & 0xffff),
            Some(first) => self.set_word(first, value as u32),
            None => {}
        }
    }

    /// The vector registers from `operand` on; none if it is not one.
    #[inline]
    pub fn rows(&self, operand: Operand) -> &[Row] {
        match operand {
            Operand::Vgpr(n) => &self.vgprs[n.into()..],
            Operand::Agpr(n) => &self.agprs[n.into()..],
            _ => &[],
        }
    }

    #[inline]
    pub fn rows_mut(&mut self, operand: Operand) -> &mut [Row] {
        match operand {
            Operand::Vgpr(n) => &mut self.vgprs[n.into()..],
            Operand::Agpr(n) => &mut self.agprs[n.into()..],
            _ => &mut [],
        }
    }

    /// What each lane reads from `operand`: 32 or 64 bits, or its own bit of a mask.
    #[inline]
    pub fn read(&self, operand: Operand, ty: Type, values: &mut Lanes) {
        let values = &mut values[..self.lanes];
        match self.rows(operand) {
            [] if ty == Type::Mask => {
                let mask = self.scalar(operand, ty);
                values.iter_mut().enumerate().for_each(|(lane, value)| *value = mask >> lane & 1);
            }
            [] => values.fill(self.scalar(operand, ty)),
            [low, high, ..] if self.is_pair(ty) => {
                for (value, (&low, &high)) in values.iter_mut().zip(low.iter().zip(high)) {
                    *value = u64::from(low) | u64::from(high) << 32;
                }
            }
            [row, ..] => values.iter_mut().zip(row).for_each(|(value, &word)| *value = word.into()),
        }
    }

    /// Writes 32 or 64 bits in the `enabled` lanes of a vector operand.
    #[inline]
    pub fn write(&mut self, operand: Operand, ty: Type, values: &Lanes, enabled: u64) {
        let count = 1 + usize::from(self.is_pair(ty));
        for (i, row) in self.rows_mut(operand).iter_mut().take(count).enumerate() {
            lanes(enabled).for_each(|lane| row[lane] = (values[lane] >> (32 * i)) as u32);
        }
    }
}
