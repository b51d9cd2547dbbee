//! The instructions that reach the frame: spills, reloads, and the base of scratch.

use wavelift_isa::{AccessKind, CachePolicy, Format, HardwareField, Inst, Op, Operand, Special};
use wavelift_target::Feature;

use super::Flattener;
use crate::mir::{Bank, Kind, Node};

impl Flattener<'_> {
    pub(super) fn spill(&mut self, node: &Node) {
        let Some(reg) = node.dst[0].reg().or(node.src[0].reg()) else { return };
        let (is_store, slot) = (node.kind == Kind::Spill, node.imm as u32);
        if reg.bank == Bank::Scalar {
            for (i, slot) in (slot..).take(reg.width.into()).enumerate() {
                self.spill_to_lane(self.register(reg.part(i)), slot, is_store);
            }
            return;
        }
        let accumulators = self.allocation.frame.accumulators;
        let in_registers = accumulators.saturating_sub(slot).min(reg.width.into()) as usize;
        for (i, slot) in (slot..).take(in_registers).enumerate() {
            let (holder, vector) = (Operand::Agpr(slot as u8), self.register(reg.part(i)));
            self.push(match is_store {
                true => Inst::new(Op::VAccvgprWriteB32, &[holder], &[vector]),
                false => Inst::new(Op::VAccvgprReadB32, &[vector], &[holder]),
            });
        }
        // What is left of a tuple may no longer be aligned, so it goes one dword at a time.
        let step = if in_registers == 0 { reg.width.min(4).into() } else { 1 };
        for i in (in_registers..reg.width.into()).step_by(step) {
            let address =
                self.allocation.frame.private_bytes + 4 * (slot + i as u32 - accumulators);
            self.access_scratch(self.register(reg.part(i)), step as u32, address, is_store);
        }
    }

    fn spill_to_lane(&mut self, scalar: Operand, slot: u32, is_store: bool) {
        let frame = self.allocation.frame;
        let (page, lane) = (slot / frame.lanes, Operand::b32(slot % frame.lanes));
        let holder = Operand::Vgpr((self.allocation.vgprs + page.min(frame.most_resident)) as u8);
        let transfer = match is_store {
            true => Inst::new(Op::VWritelaneB32, &[holder], &[scalar, lane]),
            false => Inst::new(Op::VReadlaneB32, &[scalar], &[holder, lane]),
        };
        if page < frame.most_resident {
            return self.push(transfer);
        }
        // A page moves with every lane on. Nothing here changes `scc`.
        let saved = Operand::Sgpr(self.spare_sgprs(2));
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

    /// One register, or a pair beyond it, above the allocated ones.
    fn spare_sgprs(&mut self, count: u32) -> u8 {
        let first = (self.allocation.sgprs + count - 1).next_multiple_of(count);
        self.sgprs = self.sgprs.max(first + count);
        first as u8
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
        if !self.chip.has(Feature::ScratchWithoutAddress)
            || !op.offset_range(self.chip).contains(&inst.imm)
        {
            inst.src[Inst::BASE] = Operand::Sgpr(self.spare_sgprs(1));
            let address = Operand::b32(std::mem::take(&mut inst.imm) as u32);
            self.push(Inst::new(Op::SMovB32, &[inst.src[Inst::BASE]], &[address]));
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
