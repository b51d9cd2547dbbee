//! The bit fields inside the immediates of waits and of other control instructions.

use wavelift_target::Encoding;

/// The operand of `s_waitcnt`: how many accesses of each kind may remain outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waitcnt {
    /// Vector memory. From gfx10 on, only those that return data.
    pub vm: u8,
    /// Exports.
    pub exp: u8,
    /// LDS, scalar memory and messages.
    pub lgkm: u8,
}

impl Waitcnt {
    /// The largest counts, each of which means "do not wait".
    pub const fn none(encoding: Encoding) -> Waitcnt {
        Waitcnt { vm: 63, exp: 7, lgkm: if matches!(encoding, Encoding::Gfx9) { 15 } else { 63 } }
    }

    /// The immediate. A count that is too large for its field does not wait.
    pub fn pack(self, encoding: Encoding) -> i32 {
        let most = Waitcnt::none(encoding);
        let [vm, exp, lgkm] =
            [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(i32::from);
        match encoding {
            Encoding::Gfx9 | Encoding::Gfx10 => vm & 15 | exp << 4 | lgkm << 8 | vm >> 4 << 14,
            Encoding::Gfx11 | Encoding::Gfx12 => exp | lgkm << 4 | vm << 10,
        }
    }

    /// The counts in an immediate.
    pub fn unpack(imm: i32, encoding: Encoding) -> Waitcnt {
        let (vm, exp, lgkm) = match encoding {
            Encoding::Gfx9 | Encoding::Gfx10 => (imm & 15 | imm >> 14 << 4, imm >> 4, imm >> 8),
            Encoding::Gfx11 | Encoding::Gfx12 => (imm >> 10, imm, imm >> 4),
        };
        let most = Waitcnt::none(encoding);
        Waitcnt { vm: vm as u8 & most.vm, exp: exp as u8 & most.exp, lgkm: lgkm as u8 & most.lgkm }
    }
}

/// The operand of gfx12's `s_wait_loadcnt_dscnt` and `s_wait_storecnt_dscnt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CombinedWait {
    /// Vector loads or stores, up to 63.
    pub memory: u8,
    /// LDS accesses, up to 63.
    pub ds: u8,
}

impl CombinedWait {
    /// The immediate. A count that is too large for its field does not wait.
    pub fn pack(self) -> i32 {
        i32::from(self.memory.min(63)) << 8 | i32::from(self.ds.min(63))
    }

    /// The counts in an immediate.
    pub const fn unpack(imm: i32) -> CombinedWait {
        CombinedWait { memory: (imm >> 8 & 63) as u8, ds: (imm & 63) as u8 }
    }
}

/// One of the counters of `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DepCounter {
    /// Instructions that are held back.
    HoldCnt,
    /// Scalar instructions that write an SGPR.
    SaSdst,
    /// Vector instructions that write a VGPR.
    VaVdst,
    /// Vector instructions that write an SGPR.
    VaSdst,
    /// Vector instructions that read an SGPR.
    VaSsrc,
    /// Vector instructions that write `vcc`.
    VaVcc,
    /// Memory instructions that have yet to read their VGPRs.
    VmVsrc,
}

impl DepCounter {
    /// All of them, in the order of the assembly text.
    pub const ALL: [DepCounter; 7] = {
        use DepCounter::*;
        [HoldCnt, SaSdst, VaVdst, VaSdst, VaSsrc, VaVcc, VmVsrc]
    };

    const fn shift(self) -> u32 {
        [7, 0, 12, 9, 8, 1, 2][self as usize]
    }

    /// The count that means "do not wait".
    pub const fn max(self) -> u8 {
        [1, 1, 15, 7, 1, 1, 7][self as usize]
    }
}

/// The operand of `s_waitcnt_depctr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Depctr(u16);

impl Depctr {
    /// Waits for nothing.
    pub const NONE: Depctr = Depctr(0xff9f);

    /// This wait, with `counter` at `count`.
    pub const fn with(self, counter: DepCounter, count: u8) -> Depctr {
        let count = if count < counter.max() { count } else { counter.max() };
        let cleared = self.0 & !((counter.max() as u16) << counter.shift());
        Depctr(cleared | (count as u16) << counter.shift())
    }

    /// The count that `counter` must fall to.
    pub const fn get(self, counter: DepCounter) -> u8 {
        (self.0 >> counter.shift()) as u8 & counter.max()
    }

    /// The immediate.
    pub const fn pack(self) -> i32 {
        self.0 as i32
    }

    /// The counts in an immediate.
    pub const fn unpack(imm: i32) -> Depctr {
        Depctr(imm as u16)
    }
}

/// What an instruction after `s_delay_alu` depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Delay {
    /// Nothing.
    #[default]
    None,
    /// The vector instruction 1 to 4 back.
    Valu(u8),
    /// The transcendental instruction 1 to 3 back.
    Trans(u8),
    /// The accumulator of the last multiply-add.
    FmaAccumulator,
    /// A scalar result that takes 1 to 3 more cycles.
    Salu(u8),
}

impl Delay {
    /// A distance that the field cannot hold is long enough to need no delay.
    const fn code(self) -> i32 {
        match self {
            Delay::Valu(back @ 1..=4) => back as i32,
            Delay::Trans(back @ 1..=3) => 4 + back as i32,
            Delay::FmaAccumulator => 8,
            Delay::Salu(cycles @ 1..=3) => 8 + cycles as i32,
            _ => 0,
        }
    }

    const fn from_code(code: u8) -> Delay {
        match code {
            1..=4 => Delay::Valu(code),
            5..=7 => Delay::Trans(code - 4),
            8 => Delay::FmaAccumulator,
            9..=11 => Delay::Salu(code - 8),
            _ => Delay::None,
        }
    }
}

/// The operand of `s_delay_alu`. It affects speed alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DelayAlu {
    /// What the next instruction depends on.
    pub first: Delay,
    /// How far after that one the second comes, from 0 for the same one to [`Self::MAX_SKIP`].
    pub skip: u8,
    /// What the second depends on.
    pub second: Delay,
}

impl DelayAlu {
    /// The largest `skip`.
    pub const MAX_SKIP: u8 = 5;

    /// The immediate.
    pub const fn pack(self) -> i32 {
        self.first.code() | (self.skip as i32 & 7) << 4 | self.second.code() << 7
    }

    /// The delays in an immediate.
    pub const fn unpack(imm: i32) -> DelayAlu {
        DelayAlu {
            first: Delay::from_code(imm as u8 & 15),
            skip: imm as u8 >> 4 & 7,
            second: Delay::from_code((imm >> 7) as u8 & 15),
        }
    }
}

/// The operand of `s_getreg` and `s_setreg`: some bits of a hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HardwareField {
    /// The register, such as [`Self::MODE`].
    pub register: u8,
    /// The first bit.
    pub offset: u8,
    /// How many bits, from 1 to 32.
    pub width: u8,
}

impl HardwareField {
    /// The register with the rounding and subnormal modes.
    pub const MODE: u8 = 1;
    /// The low half of the scratch base on gfx10.
    pub const FLAT_SCRATCH_LO: u8 = 20;
    /// Its high half.
    pub const FLAT_SCRATCH_HI: u8 = 21;
    /// The cycle counter of RDNA: 20 bits, or on gfx12 the low half of 64.
    pub const SHADER_CYCLES: u8 = 29;
    /// Its high half on gfx12.
    pub const SHADER_CYCLES_HI: u8 = 30;

    /// The immediate.
    pub const fn pack(self) -> i32 {
        self.register as i32 & 63
            | (self.offset as i32 & 31) << 6
            | ((self.width as i32 - 1) & 31) << 11
    }

    /// The field that an immediate names.
    pub const fn unpack(imm: i32) -> HardwareField {
        HardwareField {
            register: imm as u8 & 63,
            offset: (imm >> 6) as u8 & 31,
            width: ((imm >> 11) as u8 & 31) + 1,
        }
    }
}
