//! RDNA4's hazard on scalar registers.
//!
//! Once the vector unit has read either register of a pair, hardware may miss a later write to that
//! pair. Each such write needs a wait before it is read.

use wavelift_isa::{DepCounter, Depctr, Inst, Op};

use crate::footprint::{Footprint, Registers};
use crate::regalloc::VCC;

const VCC_BITS: u128 = 0b11 << VCC;
const EVEN_BITS: u128 = u128::MAX / 3;

/// One bit for each scalar register.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ScalarReads {
    at_risk: u128,
    written_by_scalar: u128,
    written_by_vector: u128,
}

impl ScalarReads {
    pub(super) fn merge(&mut self, other: &ScalarReads) -> bool {
        let before = *self;
        self.at_risk |= other.at_risk;
        self.written_by_scalar |= other.written_by_scalar;
        self.written_by_vector |= other.written_by_vector;
        *self != before
    }

    /// The wait that must come before an instruction, if any.
    #[inline]
    pub(super) fn before(&mut self, Footprint { inst, reads, writes }: &Footprint) -> Option<Inst> {
        let format = inst.op.format();
        if !format.is_valu() && !format.is_salu() {
            return None;
        }
        let bits = |runs: &[Registers]| runs.iter().fold(0, |bits, run| bits | run.scalar_bits());
        // The two halves of `vcc` are tracked as one.
        let whole_vcc = |bits: u128| if bits & VCC_BITS == 0 { bits } else { bits | VCC_BITS };
        let (reads, writes) = (whole_vcc(bits(reads)), whole_vcc(bits(writes)));

        let mut wait = Depctr::NONE;
        if reads & self.written_by_scalar != 0 {
            (wait, self.written_by_scalar) = (wait.with(DepCounter::SaSdst, 0), 0);
        }
        for (counter, covered) in [(DepCounter::VaVcc, VCC_BITS), (DepCounter::VaSdst, !VCC_BITS)] {
            // The scalar unit waits for the vector unit's results by itself.
            if reads & covered & self.written_by_vector != 0 {
                self.written_by_vector &= !covered;
                wait = if format.is_valu() { wait.with(counter, 0) } else { wait };
            }
        }
        if format.is_valu() {
            let pairs = (reads | reads >> 1) & EVEN_BITS;
            self.at_risk |= pairs | pairs << 1;
            self.written_by_vector |= writes & self.at_risk;
        } else {
            self.written_by_scalar |= writes & self.at_risk;
        }
        (wait != Depctr::NONE).then(|| Inst::control(Op::SWaitcntDepctr, wait.pack()))
    }
}
