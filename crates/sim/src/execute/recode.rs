//! Conversions between packed narrow floats and wide ones.

use wavelift_isa::{Extension, Inst, Modifiers, SdwaSelect::*, Type};
use wavelift_target::{MatrixElement, Recode, Way};

use super::Executor;
use crate::alu::{Format, Mode, field, lanes, narrow};
use crate::fault::{Fault, fault};

impl Executor<'_> {
    /// So many bits of source `i` in `lane`, from `bit` on. A constant is in every register.
    pub(super) fn source_bits(
        &self,
        inst: &Inst,
        i: usize,
        lane: usize,
        bit: usize,
        width: u32,
    ) -> u64 {
        let (registers, operand) = (&self.wave.registers, inst.src[i]);
        let pair = match registers.rows(operand).get(bit / 32..).unwrap_or_default() {
            [] if width == 64 => registers.scalar(operand, Type::F64),
            [] => {
                let own = inst.op.info().src[i].filter(|_| inst.op.info().recode.is_some());
                registers.scalar(operand, own.map_or(Type::B32, |slot| slot.ty))
            }
            [low] => low[lane].into(),
            [low, high, ..] => u64::from(low[lane]) | u64::from(high[lane]) << 32,
        };
        pair >> (bit % 32) & u64::MAX >> (64 - width)
    }

    /// The first bit of the narrow values in their register.
    fn narrow_start(&self, inst: &Inst, recode: Recode) -> Result<usize, Fault> {
        let op_sel = usize::from(inst.modifiers.op_sel);
        Ok(match (inst.extension, recode.narrows(), recode.narrow_bits()) {
            (Extension::Sdwa(sdwa), _, bits) => match (sdwa.src[0], bits) {
                (Dword, _) | (Word0, 16) => 0,
                (Word1, 16) => 16,
                (byte @ (Byte0 | Byte1 | Byte2 | Byte3), 8) => 8 * byte as usize,
                _ => fault!(IllegalInstruction, "`src0_sel` has another width than the values"),
            },
            (_, true, _) => 8 * (op_sel >> 2),
            (_, _, 16) => 16 * (op_sel & 1),
            _ if recode.is_scaled => 8 * (op_sel & 3),
            _ => [0, 16, 8, 24][op_sel & 3],
        })
    }

    pub(super) fn recode(&mut self, inst: &Inst, recode: Recode) -> Result<(), Fault> {
        let Modifiers { neg, abs, op_sel, .. } = inst.modifiers;
        let (mode, start) = (self.wave.registers.mode, self.narrow_start(inst, recode)?);
        let format = match recode.wide {
            MatrixElement::F16 => Format::F16,
            MatrixElement::Bf16 => Format::Bf16,
            _ => Format::F32,
        };
        let (few, many, operands) =
            (recode.narrow.bits(), recode.wide.bits(), recode.value_operands());
        let (last, count) = (operands + recode.other_operands() - 1, usize::from(recode.count));
        if recode.count == 32 && operands == 1 || recode.way == Way::Stochastic && recode.count == 2
        {
            self.check_apart(inst)?;
        }
        for lane in lanes(self.wave.registers.exec()) {
            let read = |i, bit, width| self.source_bits(inst, i, lane, bit, width);
            let scale =
                if recode.is_scaled { narrow::scale(read(last, 23, 8) as u32) } else { 1.0 };
            let mut seed = (recode.way == Way::Stochastic).then(|| read(1, 0, 32) as u32);
            let mut convert = |n: usize| {
                if !recode.narrows() {
                    let code = read(0, start + n * few as usize, few) as u32;
                    let value = narrow::widen(recode.narrow, code) * scale;
                    let at = n * many as usize + 16 * usize::from(op_sel >> 3);
                    return (at, many, mode.subnormals_alone().write(format, value));
                }
                let (i, at) =
                    (n % operands, n / operands * many as usize + 16 * usize::from(op_sel & 1));
                // The modifiers of a pair are for its low half.
                let [abs, neg] =
                    [abs, neg].map(|mask| u64::from(n < operands && mask >> i & 1 != 0));
                let bits = read(i, at, many) & !(abs * format.sign()) ^ (neg * format.sign());
                let given = mode.read(format, bits);
                let value = (given / scale).copysign(given);
                let code =
                    narrow::narrow(recode.narrow, value, seed, mode.has(Mode::SATURATES_F16));
                seed = seed.map(narrow::stir);
                (start + n * few as usize, few, code.into())
            };
            let results: Vec<_> = (0..count).map(&mut convert).collect();
            let rows = self.wave.registers.rows_mut(inst.dst[0]);
            for (at, width, value) in results {
                let mask = field(u64::MAX, 0, width.into()) << (at % 32);
                for half in (0..2).filter(|half| (mask >> (32 * half)) as u32 != 0) {
                    let [mask, bits] =
                        [mask, value << (at % 32)].map(|it| (it >> (32 * half)) as u32);
                    let word = &mut rows[at / 32 + half][lane];
                    *word = *word & !mask | bits;
                }
            }
        }
        Ok(())
    }

    /// A conversion of several passes writes its first results before it reads its last values.
    /// LLVM keeps the result apart in all but those with two sources of f32, and no guide says more.
    fn check_apart(&self, inst: &Inst) -> Result<(), Fault> {
        use wavelift_isa::Operand::Vgpr;
        let chip = self.job.chip;
        for i in 0..3 {
            if let (Vgpr(to), Vgpr(from)) = (inst.dst[0], inst.src[i]) {
                let (to, from) = (u32::from(to), u32::from(from));
                if to < from + inst.src_dwords(i, chip) && from < to + inst.dst_dwords(0, chip) {
                    fault!(IllegalInstruction, "the result of this conversion overlaps a source");
                }
            }
        }
        Ok(())
    }
}
