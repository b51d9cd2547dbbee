//! The instructions that reach the frame: spills, reloads, and the base of scratch.

use wavelift_isa::{AccessKind, CachePolicy, Format, HardwareField, Inst, Op, Operand, Special};
use wavelift_target::Feature;

use super::{Flattener, register};
use crate::mir::Bank;
use crate::regalloc::Location;

/// What a register above the allocated ones is for. Each may be needed while the earlier ones are.
#[derive(Clone, Copy)]
pub(super) enum Spare {
    /// A value of a cycle of moves.
    Cycle,
    /// A value on its way between two places that no instruction joins.
    Passage,
    Address,
    /// A pair, with `exec` in it.
    Lanes,
}

impl Flattener<'_> {
    /// A register that can hold a value of `bank` for a moment.
    pub(super) fn spare(&mut self, bank: Bank, purpose: Spare) -> Location {
        let (used, frame) = (self.allocation.used, self.allocation.frame);
        if !bank.is_shared() {
            let first = used[Bank::Vector] as u32 + frame.lane_registers() + frame.shelter;
            let number = first + u32::from(matches!(purpose, Spare::Cycle));
            self.vgprs = self.vgprs.max(number + 1);
            return Location { bank: Bank::Vector, number };
        }
        let width = 1 + u32::from(matches!(purpose, Spare::Lanes));
        let number = (used[Bank::Scalar] as u32 + purpose as u32).next_multiple_of(width);
        self.sgprs = self.sgprs.max(number + width);
        Location { bank: Bank::Scalar, number }
    }

    /// Moves up to `dwords` between registers and scratch, and says how many.
    pub(super) fn spill(&mut self, to: Location, from: Location, dwords: usize) -> usize {
        let is_store = to.bank == Bank::Scratch;
        let (slot, data) = if is_store { (to, from) } else { (from, to) };
        let is_misaligned = data.number % 2 == 1 && self.chip.has(Feature::AlignedVgprTuples);
        let dwords = if is_misaligned { 1 } else { dwords };
        let address = self.allocation.frame.private_bytes + 4 * slot.number;
        self.access_scratch(register(data), dwords as u32, address, is_store);
        dwords
    }

    pub(super) fn spill_to_lane(&mut self, scalar: Operand, slot: u32, is_store: bool) {
        let frame = self.allocation.frame;
        let (page, lane) = (slot / frame.lanes, Operand::b32(slot % frame.lanes));
        let first = self.allocation.used[Bank::Vector] as u32;
        let holder = Operand::Vgpr((first + page.min(frame.most_resident)) as u8);
        let transfer = match is_store {
            true => Inst::new(Op::VWritelaneB32, &[holder], &[scalar, lane]),
            false => Inst::new(Op::VReadlaneB32, &[scalar], &[holder, lane]),
        };
        if page < frame.most_resident {
            return self.push(transfer);
        }
        // A page moves with every lane on. Nothing here changes `scc`.
        let saved = register(self.spare(Bank::Scalar, Spare::Lanes));
        let set = if frame.lanes == 32 { Op::SMovB32 } else { Op::SMovB64 };
        self.push(Inst::new(set, &[saved], &[Operand::EXEC]));
        self.push(Inst::new(set, &[Operand::EXEC], &[Operand::Int(-1)]));
        self.access_scratch(holder, 1, frame.page_address(page), false);
        self.push(transfer);
        if is_store {
            self.access_scratch(holder, 1, frame.page_address(page), true);
        }
        self.push(Inst::new(set, &[Operand::EXEC], &[saved]));
    }

    fn access_scratch(&mut self, data: Operand, dwords: u32, address: u32, is_store: bool) {
        let kind = if is_store { AccessKind::Store } else { AccessKind::Load };
        let op =
            Op::for_access(Format::Scratch, kind, 4 * dwords, false).expect("up to four dwords");
        let mut inst = Inst::new(op, &[], &[]).with_imm(address as i32);
        *(if is_store { &mut inst.src[Inst::DATA] } else { &mut inst.dst[0] }) = data;
        if is_store && self.chip.has(Feature::WriteThroughStores) {
            inst.cache = CachePolicy::SC0 | CachePolicy::SC1;
        }
        let reach = *op.offset_range(self.chip).end() as u32 + 1;
        if !self.chip.has(Feature::ScratchWithoutAddress) || address >= reach {
            let (holder, base) =
                (self.spare(Bank::Scalar, Spare::Address), address - address % reach);
            (inst.src[Inst::BASE], inst.imm) = (register(holder), (address - base) as i32);
            if self.scratch_base.replace(base) != Some(base) {
                self.push(Inst::new(Op::SMovB32, &[register(holder)], &[Operand::b32(base)]));
            }
        }
        self.push(inst);
    }

    /// Adds the wave's offset to the queue's scratch, on chips whose hardware does not.
    pub(super) fn set_up_scratch(&mut self) {
        let entry = self.allocation.entry;
        let base = [0, 1].map(|i| Operand::Sgpr(entry.flat_scratch_init_sgpr() + i));
        let is_named = Special::FlatScratchLo.exists_on(self.chip);
        let sum = if is_named {
            [Special::FlatScratchLo, Special::FlatScratchHi].map(Operand::Special)
        } else {
            base
        };
        self.push(Inst::new(
            Op::SAddU32,
            &[sum[0]],
            &[base[0], Operand::Sgpr(entry.wave_offset_sgpr(self.chip))],
        ));
        self.push(Inst::new(Op::SAddcU32, &[sum[1]], &[base[1], Operand::Int(0)]));
        if !is_named {
            for (half, register) in sum
                .into_iter()
                .zip([HardwareField::FLAT_SCRATCH_LO, HardwareField::FLAT_SCRATCH_HI])
            {
                let field = HardwareField { register, offset: 0, width: 32 };
                self.push(Inst::new(Op::SSetregB32, &[], &[half]).with_imm(field.pack()));
            }
        }
    }
}
