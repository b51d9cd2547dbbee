//! A matrix product ignores `exec`, so it would overwrite what idle lanes keep in its registers.
//!
//! Most such products run with every lane on, although that cannot be proved. They only pay for a
//! test. The others move the idle lanes' values aside, and back.

use wavelift_isa::{Inst, Op, Operand};
use wavelift_target::WaveSize;

use super::{Flattener, Label, Line};
use crate::mir::Bank;

impl Flattener<'_> {
    pub(super) fn product_sparing_idle_lanes(&mut self, product: Inst) {
        let (whole_wave, end) = (Label(self.code.labels), Label(self.code.labels + 1));
        self.code.labels += 2;
        let (compare, not) = match self.chip.wave_size {
            WaveSize::Wave32 => (Op::SCmpEqU32, Op::SNotB32),
            WaveSize::Wave64 => (Op::SCmpEqU64, Op::SNotB64),
        };
        let flip = Inst::new(not, &[Operand::EXEC], &[Operand::EXEC]);
        let (first, register, [save, restore]): (_, fn(u8) -> Operand, _) = match product.dst[0] {
            Operand::Agpr(first) => {
                (first, Operand::Agpr, [Op::VAccvgprReadB32, Op::VAccvgprWriteB32])
            }
            Operand::Vgpr(first) => (first, Operand::Vgpr, [Op::VMovB32; 2]),
            _ => unreachable!("a product writes vector registers"),
        };
        let shelter = (self.allocation.used[Bank::Vector] as u32
            + self.allocation.frame.lane_registers()) as u8;
        let pairs = (0..product.dst_dwords(0, self.chip) as u8)
            .map(|i| (register(first + i), Operand::Vgpr(shelter + i)));

        self.push(Inst::new(compare, &[], &[Operand::EXEC, Operand::Int(-1)]));
        self.code.lines.push(Line::Branch(Op::SCbranchScc1, whole_wave));
        self.push(flip);
        pairs.clone().for_each(|(own, aside)| self.push(Inst::new(save, &[aside], &[own])));
        self.push(flip);
        self.push(product);
        self.push(flip);
        pairs.for_each(|(own, aside)| self.push(Inst::new(restore, &[own], &[aside])));
        self.push(flip);
        self.code.lines.extend([Line::Branch(Op::SBranch, end), Line::Label(whole_wave)]);
        self.push(product);
        self.code.lines.push(Line::Label(end));
    }
}
