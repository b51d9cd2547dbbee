//! Operations that see other lanes.

use wavelift_isa::Op::*;
use wavelift_isa::{DppControl, Flag, Inst, Modifiers, Slot, Type};
use wavelift_kir::{Binary, Id, Op, Value};
use wavelift_target::Feature;

use super::{Place, Selector, spread};
use crate::mir::{Arg, Bank, Node};

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, value: Value) -> Arg {
        let (data, lane) = (self.word_of(value, 0), self.kernel.arg(value, 1));
        let last_lane = self.chip.wave_size.lanes() - 1;
        if !data.is_vector() {
            return data;
        }
        if !self.uniformity.is_divergent(lane) {
            let lane = match self.in_scalar(self.word(lane)) {
                Arg::Const(lane) => Arg::Const(lane & last_lane),
                lane => lane,
            };
            return self.vector(VReadlaneB32, &[data, lane]);
        }
        let flipped = self.kernel.as_binary_with_constant(lane, Binary::Xor);
        let flipped = flipped.filter(|&(own, _)| self.kernel.op(own) == Op::Id(Id::Lane));
        let flipped = flipped.map(|(_, bits)| bits as u8 & last_lane as u8);
        if let Some(control) = flipped.and_then(|bits| self.dpp_for_xor(bits)) {
            return self
                .vector_node(Node { dpp: Some(control), ..Node::new(VMovB32, &[], &[data]) })[0];
        }
        let mut node = match flipped {
            // The pattern keeps all five bits of the lane, and then flips some.
            Some(bits @ 0..32) => {
                Node { imm: 0x1f | i32::from(bits) << 10, ..Node::new(DsSwizzleB32, &[], &[data]) }
            }
            _ => {
                let address = self.on_words(Binary::Shl, self.word(lane), Arg::Const(2));
                let mut node = Node::new(DsBpermuteB32, &[], &[self.in_vector(address)]);
                node.src[Inst::DATA] = data;
                node
            }
        };
        node.dst[0] = self.fresh(Bank::Vector, 1).into();
        self.push(node);
        node.dst[0]
    }

    /// Lets an instruction with two vector sources read another lane by itself, if a move has just
    /// done that for it.
    #[inline]
    pub(super) fn absorb_dpp(&self, node: &mut Node) {
        let Some(&Node { dpp: Some(control), op: VMovB32, dst, src, .. }) =
            self.function.nodes.last()
        else {
            return;
        };
        let info = node.op.info();
        let is_word =
            |slot: Option<Slot>| slot.is_some_and(|slot| matches!(slot.ty, Type::B32 | Type::F32));
        let suits = node.op.has_short_form(self.chip)
            && node.op.has(Flag::Commutes)
            && node.modifiers == Modifiers::default()
            && [info.dst[0], info.src[0], info.src[1]].into_iter().all(is_word)
            && (info.dst[1], info.src[2]) == (None, None);
        let other = if node.src[0] == dst[0] { node.src[1] } else { node.src[0] };
        if suits && node.src.contains(&dst[0]) && other != dst[0] {
            (node.src[0], node.src[1], node.dpp) = (src[0], other, Some(control));
        }
    }

    /// The control that reads the lane whose number differs in `bits`.
    fn dpp_for_xor(&self, bits: u8) -> Option<DppControl> {
        match bits {
            0..4 => Some(DppControl::QuadPerm(0b11_10_01_00 ^ (bits * 0b01_01_01_01))),
            7 => Some(DppControl::RowHalfMirror),
            8 => Some(DppControl::RowRor(8)),
            15 => Some(DppControl::RowMirror),
            _ => (bits < 16 && self.chip.has(Feature::DppRowMask))
                .then_some(DppControl::RowXmask(bits)),
        }
    }

    pub(super) fn ballot(&mut self, value: Value) -> Place {
        spread(self.active_part(self.kernel.arg(value, 0)))
    }

    pub(super) fn lanes_below(&mut self, mask: Place) -> Arg {
        let low = self.vector(VMbcntLoU32B32, &[mask[0], Arg::Const(0)]);
        if self.chip.wave_size.lanes() == 32 {
            low
        } else {
            self.vector(VMbcntHiU32B32, &[mask[1], low])
        }
    }
}
