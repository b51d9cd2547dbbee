//! Instructions that move values between lanes, or between the vector and the scalar registers.

use wavelift_isa::Op::*;
use wavelift_isa::{DppControl, Extension, Inst, Modifiers, Type};

use super::Executor;
use crate::alu::{Lanes, field, lanes};
use crate::fault::Fault;
use crate::registers::Registers;

fn is_set(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

/// The lane that `lane` reads, if there is one.
fn dpp_source(control: DppControl, lane: usize) -> Option<usize> {
    let (row, place) = (lane & !15, lane & 15);
    match control {
        DppControl::QuadPerm(pattern) => {
            Some(lane & !3 | usize::from(pattern) >> (2 * (lane & 3)) & 3)
        }
        DppControl::RowShl(n) => Some(lane + usize::from(n)).filter(|&source| source < row + 16),
        DppControl::RowShr(n) => place.checked_sub(n.into()).map(|place| row + place),
        DppControl::RowRor(n) => Some(row + (place + 16 - usize::from(n)) % 16),
        DppControl::WaveShl => Some(lane + 1).filter(|&source| source < 64),
        DppControl::WaveRol => Some((lane + 1) % 64),
        DppControl::WaveShr => lane.checked_sub(1),
        DppControl::WaveRor => Some((lane + 63) % 64),
        DppControl::RowMirror => Some(lane ^ 15),
        DppControl::RowHalfMirror => Some(lane ^ 7),
        DppControl::RowBcast15 => row.checked_sub(1),
        DppControl::RowBcast31 => (lane >= 32).then_some(31),
        DppControl::RowShare(n) => Some(row + usize::from(n)),
        DppControl::RowXmask(n) => Some(lane ^ usize::from(n)),
    }
}

/// Gives each lane of `writers` the value of its source lane, if that is among `readable`. The
/// others read 0 if `zero_if_missing`, and otherwise drop out. Returns the lanes that write.
fn gather(
    values: &mut Lanes,
    mut writers: u64,
    readable: u64,
    zero_if_missing: bool,
    source: impl Fn(usize) -> Option<usize>,
) -> u64 {
    let original = *values;
    for lane in lanes(writers) {
        match source(lane).filter(|&source| is_set(readable, source)) {
            Some(source) => values[lane] = original[source],
            None if zero_if_missing => values[lane] = 0,
            None => writers &= !(1 << lane),
        }
    }
    writers
}

/// Applies DPP to a first source, and returns the lanes that write a result.
pub(super) fn permute_source(
    extension: Extension,
    registers: &Registers,
    values: &mut Lanes,
) -> u64 {
    let exec = registers.exec();
    let readable = |fetch_inactive| if fetch_inactive { registers.all() } else { exec };
    match extension {
        Extension::Dpp16(dpp) => {
            let unmasked = |&lane: &usize| {
                dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0
            };
            let writers = lanes(exec).filter(unmasked).map(|lane| 1 << lane).sum();
            let source = |lane| dpp_source(dpp.control, lane);
            gather(values, writers, readable(dpp.fetch_inactive), dpp.bound_ctrl, source)
        }
        Extension::Dpp8(dpp) => {
            let source = |lane: usize| Some(lane & !7 | usize::from(dpp.lanes[lane & 7]));
            gather(values, exec, readable(dpp.fetch_inactive), true, source)
        }
        Extension::None | Extension::Sdwa(_) | Extension::Scales(_) => exec,
    }
}

/// The lane that `ds_swizzle_b32` reads.
fn swizzle_source(pattern: usize, lane: usize) -> usize {
    let [and, or, xor] = [0, 5, 10].map(|at| pattern >> at & 31);
    let within_half = match pattern {
        // The order of a fast Fourier transform.
        0xe000.. => usize::from((lane as u8).reverse_bits() >> 3) >> and.count_ones() | lane & and,
        0xc000.. => {
            let rotated = if xor & 1 != 0 { lane + 32 - or } else { lane + or };
            lane & and | rotated & !and
        }
        0x8000.. => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        _ => (lane & and | or) ^ xor,
    };
    lane & 32 | within_half & 31
}

impl Executor<'_> {
    fn lanes_of(&self, operand: wavelift_isa::Operand, ty: Type) -> Lanes {
        let mut values = [0; 64];
        self.wave.registers.read(operand, ty, &mut values);
        values
    }

    /// The vector instructions that are not a function of one lane.
    pub(super) fn cross_lane(&mut self, inst: &Inst) -> Result<(), Fault> {
        let ty = if inst.op == VPkMovB32 { Type::PkF32 } else { Type::B32 };
        let [mut a, b, c] = [0, 1, 2].map(|i| self.lanes_of(inst.src[i], ty));
        let mut old = self.lanes_of(inst.dst[0], Type::B32);
        let registers = &mut self.wave.registers;
        let (exec, all, op_sel) = (registers.exec(), registers.all(), inst.modifiers.op_sel);
        let chosen = b[0] as usize % registers.lanes;
        let writers = match inst.op {
            VNop => 0,
            VReadlaneB32 | VReadfirstlaneB32 => {
                let lane =
                    if inst.op == VReadlaneB32 { chosen } else { lanes(exec).next().unwrap_or(0) };
                registers.set_scalar(inst.dst[0], ty, a[lane]);
                0
            }
            VWritelaneB32 => 1 << chosen,
            VPkMovB32 => {
                let half = |pair: u64, i: u8| field(pair, 32 * u64::from(op_sel >> i & 1), 32);
                a.iter_mut().zip(b).for_each(|(a, b)| *a = half(*a, 0) | half(b, 1) << 32);
                exec
            }
            VSwapB32 => {
                registers.write(inst.src[0], ty, &old, exec);
                exec
            }
            VSwapB16 => {
                let [from, to] =
                    [1, Modifiers::DST_HIGH].map(|bit| if op_sel & bit != 0 { 16 } else { 0 });
                let moves = [(inst.src[0], from, &old, to), (inst.dst[0], to, &a, from)];
                for (register, at, values, source_at) in moves {
                    let row = &mut registers.rows_mut(register)[0];
                    for lane in lanes(exec) {
                        let half = field(values[lane], source_at, 16) as u32;
                        row[lane] = row[lane] & !(0xffff << at) | half << at;
                    }
                }
                0
            }
            VPermlane64B32 if registers.lanes == 32 => 0,
            VPermlane64B32 => gather(&mut a, exec, all, true, |lane| Some(lane ^ 32)),
            VPermlane16B32 | VPermlanex16B32 | VPermlane16VarB32 | VPermlanex16VarB32 => {
                let across =
                    if matches!(inst.op, VPermlanex16B32 | VPermlanex16VarB32) { 16 } else { 0 };
                let place = |lane: usize| match inst.op {
                    VPermlane16B32 | VPermlanex16B32 => (b[0] | c[0] << 32) >> (4 * (lane & 15)),
                    _ => b[lane],
                };
                let source = |lane: usize| Some((lane & !15 ^ across) | place(lane) as usize & 15);
                gather(
                    &mut a,
                    exec,
                    if op_sel & 1 != 0 { all } else { exec },
                    op_sel & 2 != 0,
                    source,
                )
            }
            VPermlane16SwapB32 | VPermlane32SwapB32 => {
                let distance = if inst.op == VPermlane16SwapB32 { 16 } else { 32 };
                for low in (0..64).filter(|lane| lane & distance == 0) {
                    std::mem::swap(&mut a[low], &mut old[low + distance]);
                }
                registers.write(inst.src[0], ty, &a, exec);
                a = old;
                exec
            }
            _ => return Err(self.unsupported(inst)),
        };
        registers.write(inst.dst[0], ty, &a, writers);
        Ok(())
    }

    /// The permutations that go through LDS's crossbar and touch no memory.
    pub(super) fn permute(&mut self, inst: &Inst) -> Result<(), Fault> {
        let [addresses, mut values] =
            [Inst::ADDRESS, Inst::DATA].map(|i| self.lanes_of(inst.src[i], Type::B32));
        let registers = &mut self.wave.registers;
        let exec = registers.exec();
        let reach = self.job.generation.crossbar_lanes.min(registers.lanes);
        let named = |lane: usize| {
            lane / reach * reach + (addresses[lane] as usize + inst.imm as usize) / 4 % reach
        };
        match inst.op {
            DsBpermuteB32 | DsBpermuteFiB32 => {
                let readable = if inst.op == DsBpermuteB32 { exec } else { registers.all() };
                gather(&mut values, exec, readable, true, |lane| Some(named(lane)));
            }
            DsPermuteB32 => {
                let sent = std::mem::replace(&mut values, [0; 64]);
                lanes(exec).for_each(|lane| values[named(lane)] = sent[lane]);
            }
            DsSwizzleB32 => {
                values = addresses;
                gather(&mut values, exec, exec, true, |lane| {
                    Some(swizzle_source(inst.imm as usize, lane))
                });
            }
            _ => return Err(self.unsupported(inst)),
        }
        registers.write(inst.dst[0], Type::B32, &values, exec);
        Ok(())
    }
}
