//! Waves: as subgroups where those fit, and otherwise by way of local memory.

use wavelift_kir::Binary::{Add, And, Mul, Or, Shl, Sub, UMin};
use wavelift_kir::{
    Address, AtomicKind, Axis, Fenced, Id, Kernel, Op, Predicate, Region, Scope, Signedness, Space,
    Type, Unary, Uniformity, Uses, Value,
};
use wavelift_target::opencl::Capabilities;

use super::barriers::is_barrier;
use super::{Lowering, integer};

/// What a kernel needs to run its lane operations without subgroups, and regions under a mask.
pub(super) struct Emulation {
    /// The size of one word for each lane of each wave. Those start local memory, since a launch
    /// may add to its end.
    pub(super) bytes: u32,
    /// For each region, whether a lane operation or a barrier is somewhere inside it.
    collective: Vec<bool>,
    uniformity: Uniformity,
}

impl Emulation {
    /// There is none if all threads reach each barrier, and subgroups can do any lane operation.
    /// Those know nothing of a mask, so a kernel that needs one does without them.
    pub(super) fn plan(kernel: &Kernel, uses: &Uses, device: &Capabilities) -> Option<Emulation> {
        // Whether each region holds such an operation, and the regions that do.
        let around = |is_wanted: fn(Op) -> bool| {
            let (mut holds, mut regions) = (vec![false; kernel.region_count()], Vec::new());
            for &value in kernel.order() {
                if uses.is_live(value) && is_wanted(kernel.op(value)) {
                    let mut region = kernel.region_of(value);
                    while !std::mem::replace(&mut holds[region.index()], true) {
                        regions.extend((region != Region::KERNEL).then_some(region));
                        region = kernel.region_of(kernel.markers(region).open);
                    }
                }
            }
            (holds, regions)
        };
        let (moves_lanes, _) = around(|op| matches!(op, Op::Shuffle | Op::FirstLane | Op::Ballot));
        let (has_barrier, around_barriers) = around(is_barrier);
        let (signature, has_lanes) = (&kernel.signature, moves_lanes[Region::KERNEL.index()]);
        let lacks_subgroups = has_lanes && !device.waves_are_subgroups(signature.block_size);
        if !lacks_subgroups && around_barriers.is_empty() {
            return None;
        }
        let uniformity = Uniformity::in_block(kernel);
        let splits = |&region: &Region| uniformity.splits_wave(kernel, region);
        if !lacks_subgroups && !around_barriers.iter().any(splits) {
            return None;
        }
        // A loop under a mask needs one word, and what follows stays aligned.
        let bytes = match has_lanes {
            true => 4 * signature.max_threads().next_multiple_of(signature.wave_size.lanes()),
            false if around_barriers.iter().any(|&region| kernel.is_loop(region)) => 16,
            false => 0,
        };
        let collective = moves_lanes.into_iter().zip(has_barrier).map(|(a, b)| a || b).collect();
        Some(Emulation { bytes, collective, uniformity })
    }

    pub(super) fn needs_all_threads(&self, region: Region) -> bool {
        self.collective[region.index()]
    }

    pub(super) fn splits_block(&self, kernel: &Kernel, region: Region) -> bool {
        self.uniformity.splits_wave(kernel, region)
    }
}

impl Lowering<'_> {
    fn lanes(&self) -> i64 {
        self.b.signature.wave_size.lanes().into()
    }

    pub(super) fn lane(&mut self) -> Value {
        if self.settings.device.waves_are_subgroups(self.b.signature.block_size) {
            return self.b.id(Id::Lane);
        }
        let (thread, lanes) = (self.b.linear_thread(), self.lanes());
        self.b.binary_int(And, thread, lanes - 1)
    }

    fn word(&mut self, index: Value) -> Address {
        let (base, offset) = (self.b.u32(0), self.b.binary_int(Shl, index, 2));
        Address::new(Space::Workgroup, base, offset, 4)
    }

    /// Has each thread publish a word, for `read` to find. That is given the wave's first thread.
    fn exchange(&mut self, word: Value, read: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let because = match self.settings.device.subgroups {
            Some(_) if self.settings.device.waves_are_subgroups(self.b.signature.block_size) => {
                "the kernel has a barrier that only some threads may reach"
            }
            Some(_) => "only a known block of one row, or with rows of whole waves, fits subgroups",
            None => "no subgroups of 32 or 64 lanes can be relied on",
        };
        self.remark(false, "this lane operation goes through local memory".into(), because, None);

        let (thread, lanes) = (self.b.linear_thread(), self.lanes());
        let own = self.word(thread);
        self.b.store(own, &[word]);
        self.b.barrier(Fenced::Workgroup);
        let first = self.b.binary_int(And, thread, -lanes);
        let result = read(self, first);
        self.b.barrier(Fenced::Workgroup);
        result
    }

    pub(super) fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        let lanes = self.lanes();
        let lane = self.b.binary_int(And, lane, lanes - 1);
        if self.emulation.is_none() {
            return self.b.shuffle(value, lane);
        }
        self.exchange(value, |this, first| {
            let source = this.b.binary(Or, first, lane);
            let address = this.word(source);
            this.b.load(address, Type::I32)
        })
    }

    pub(super) fn ballot(&mut self, condition: Value) -> Value {
        if self.emulation.is_none() {
            return self.b.ballot(condition);
        }
        let active = self.is_active();
        let vote = self.b.binary(And, active, condition);
        let vote = self.b.zero_extend(vote, Type::I32);
        self.exchange(vote, |this, first| {
            // The last wave of a block may not be full.
            let [x, y, z] = Axis::ALL.map(|axis| this.b.id(Id::BlockSize(axis)));
            let (plane, lanes) = (this.b.binary(Mul, x, y), this.lanes());
            let threads = this.b.binary(Mul, plane, z);
            let remaining = this.b.binary(Sub, threads, first);
            let count = this.b.binary_int(UMin, remaining, lanes);

            let ty = if lanes == 32 { Type::I32 } else { Type::I64 };
            let (zero, one, none) = (this.b.u32(0), this.b.u32(1), this.b.bits(ty, 0));
            let counted = this.b.begin_for([zero, count, one], Signedness::Unsigned, &[none]);
            let voter = this.b.binary(Add, first, counted.index);
            let address = this.word(voter);
            let vote = this.b.load(address, Type::I32);
            let [vote, lane] = [vote, counted.index].map(|value| this.b.zero_extend(value, ty));
            let bit = this.b.binary(Shl, vote, lane);
            let mask = this.b.binary(Or, counted.carried[0], bit);
            this.b.end_for(counted, &[mask])[0]
        })
    }

    pub(super) fn first_lane(&mut self, value: Value) -> Value {
        let everyone = self.b.boolean(true);
        let active = self.ballot(everyone);
        let first = integer::trailing_zeros(&mut self.b, active);
        let first = self.b.truncate(first, Type::I32);
        self.shuffle(value, first)
    }

    pub(super) fn lanes_below(&mut self, mask: Value) -> Value {
        let (lane, ty) = (self.lane(), self.b.ty(mask));
        let (one, lane) = (self.b.bits(ty, 1), self.b.zero_extend(lane, ty));
        let own = self.b.binary(Shl, one, lane);
        let lower = self.b.binary_int(Sub, own, 1);
        let below = self.b.binary(And, mask, lower);
        let count = self.b.unary(Unary::CountOnes, below);
        self.b.truncate(count, Type::I32)
    }

    /// Whether `condition` is false in every thread of the block.
    pub(super) fn holds_nowhere(&mut self, condition: Value) -> Value {
        let zero = self.b.u32(0);
        let flag = self.word(zero);
        self.b.atomic(flag, Scope::Workgroup, AtomicKind::And, zero);
        self.b.barrier(Fenced::Workgroup);
        let vote = self.b.zero_extend(condition, Type::I32);
        self.b.atomic(flag, Scope::Workgroup, AtomicKind::Or, vote);
        self.b.barrier(Fenced::Workgroup);
        let any = self.b.load(flag, Type::I32);
        self.b.barrier(Fenced::Workgroup);
        self.b.compare_int(Predicate::EQ, any, 0)
    }
}
