//! Operations that see other lanes.

use wavelift_isa::Op::*;
use wavelift_isa::{Dpp16, DppControl, Flag, Inst, Modifiers, Operand, Slot, Type};
use wavelift_kir::{Binary, Id, Op, Permute, RowPick, Value};
use wavelift_target::{Feature, Permutation};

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
        self.pull(value)
    }

    /// Each of these ways gives 0 for an inactive lane.
    pub(super) fn pull(&mut self, value: Value) -> Arg {
        let (data, lane) = (self.in_vector(self.word_of(value, 0)), self.kernel.arg(value, 1));
        let last_lane = self.chip.wave_size.lanes() - 1;
        let flipped = self.kernel.as_binary_with_constant(lane, Binary::Xor);
        let flipped = flipped.filter(|&(own, _)| self.kernel.op(own) == Op::Id(Id::Lane));
        let flipped = flipped.map(|(_, bits)| bits as u8 & last_lane as u8);
        if let Some(control) = flipped.and_then(|bits| self.dpp_for_xor(bits)) {
            return self.move_all_lanes(data, control);
        }
        if let Some(bits @ 0..32) = flipped {
            return self.swizzle(data, Permutation::Swizzle([31, 0, bits]));
        }
        self.through_crossbar(DsBpermuteB32, value)
    }

    /// `ds_bpermute_b32` or `ds_permute_b32` of a value and a lane.
    pub(super) fn through_crossbar(&mut self, op: wavelift_isa::Op, value: Value) -> Arg {
        let address = match self.kernel.args(value).get(2) {
            Some(&address) => self.word(address),
            None => self.on_words(Binary::Shl, self.word_of(value, 1), Arg::Const(2)),
        };
        let [address, data] = [address, self.word_of(value, 0)].map(|arg| self.in_vector(arg));
        let result = self.fresh(Bank::Vector, 1).into();
        let mut node = Node::new(op, &[result], &[address]);
        node.src[Inst::DATA] = data;
        self.push(node);
        result
    }

    pub(super) fn pick_in_row(&mut self, value: Value, pick: RowPick) -> Arg {
        let data = self.in_vector(self.word_of(value, 0));
        let [low, high] = [2, 3].map(|i| match self.word_of(value, i) {
            Arg::Const(bits) if let Some(inline) = Operand::inline(bits.into(), Type::B32) => {
                Arg::Fixed(inline)
            }
            half => self.tuple(&[half], Bank::Scalar).into(),
        });
        let result = self.fresh(Bank::Vector, 1);
        let op = if pick.crosses { VPermlanex16B32 } else { VPermlane16B32 };
        let mut node = Node::new(op, &[result.into()], &[data, low, high]);
        node.modifiers.op_sel = u8::from(pick.reads_inactive) | u8::from(pick.fills_with_zero) << 1;
        if node.modifiers.op_sel == 0 {
            node.src[3] = self.word_of(value, 1);
            node = node.tied_to(3);
        }
        self.push(node);
        result.into()
    }

    pub(super) fn permute(&mut self, value: Value, permute: Permute) -> Arg {
        let data = self.in_vector(self.word_of(value, 0));
        let control = match permute.permutation {
            Permutation::Quad(picks) => DppControl::QuadPerm(picks),
            Permutation::RowShl(by) => DppControl::RowShl(by),
            Permutation::RowShr(by) => DppControl::RowShr(by),
            Permutation::RowRor(by) => DppControl::RowRor(by),
            Permutation::RowMirror => DppControl::RowMirror,
            Permutation::RowHalfMirror => DppControl::RowHalfMirror,
            Permutation::WaveShl => DppControl::WaveShl,
            Permutation::WaveShr => DppControl::WaveShr,
            Permutation::WaveRol => DppControl::WaveRol,
            Permutation::WaveRor => DppControl::WaveRor,
            Permutation::Broadcast15 => DppControl::RowBcast15,
            Permutation::Broadcast31 => DppControl::RowBcast31,
            Permutation::RowShare(place) => DppControl::RowShare(place),
            Permutation::RowXor(bits) => DppControl::RowXmask(bits),
            swizzle @ (Permutation::Swizzle(_)
            | Permutation::Rotate { .. }
            | Permutation::Reverse(_)) => return self.swizzle(data, swizzle),
        };
        if !permute.keeps_old() {
            return self.move_all_lanes(data, control);
        }
        let result = self.fresh(Bank::Vector, 1);
        let Permute { rows: row_mask, banks: bank_mask, fills_with_zero: bound_ctrl, .. } = permute;
        let dpp = Some(Dpp16 { row_mask, bank_mask, bound_ctrl, ..Dpp16::new(control) });
        let node = Node::new(VMovB32, &[result.into()], &[data, self.word_of(value, 1)]);
        self.push(Node { dpp, ..node.tied_to(1) });
        result.into()
    }

    /// A lane that reads an inactive one gets 0, so the result has no old value to keep.
    fn move_all_lanes(&mut self, data: Arg, control: DppControl) -> Arg {
        let dpp = Some(Dpp16 { bound_ctrl: true, ..Dpp16::new(control) });
        self.vector_node(Node { dpp, ..Node::new(VMovB32, &[], &[data]) })[0]
    }

    fn swizzle(&mut self, data: Arg, permutation: Permutation) -> Arg {
        let (result, imm) = (self.fresh(Bank::Vector, 1).into(), permutation.code().into());
        self.push(Node { imm, ..Node::new(DsSwizzleB32, &[result], &[data]) });
        result
    }

    /// Lets an instruction with two vector sources read another lane by itself, if a move has just
    /// done that for it.
    #[inline]
    pub(super) fn absorb_dpp(&self, node: &mut Node) {
        let Some(&Node {
            dpp: Some(control), op: VMovB32, dst, src: [data, Arg::None, ..], ..
        }) = self.function.nodes.last()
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
            (node.src[0], node.src[1], node.dpp) = (data, other, Some(control));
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
        let (kernel, condition) = (self.kernel, self.kernel.arg(value, 0));
        let region = kernel.region_of(value);
        let is_past_exit = |it: Value| kernel.is_loop(region) && it > kernel.markers(region).middle;
        // A comparison of vectors clears the bits of the lanes that it does not run for.
        let is_clean = matches!(kernel.op(condition), Op::Compare(_))
            && kernel.args(condition).iter().any(|&arg| !super::is_scalar(self.place(arg)))
            && kernel.region_of(condition) == region
            && is_past_exit(condition) == is_past_exit(value);
        if is_clean { self.place(condition) } else { spread(self.active_part(condition)) }
    }

    pub(super) fn lanes_below(&mut self, mask: Place) -> Arg {
        let low = self.vector(VMbcntLoU32B32, &[mask[0], Arg::Const(0)]);
        if self.chip.wave_size.lanes() == 32 || mask[1] == Arg::Const(0) {
            low
        } else {
            self.vector(VMbcntHiU32B32, &[mask[1], low])
        }
    }
}
