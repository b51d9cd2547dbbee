//! What orders a wave: fences, barriers, hints and clocks.

use wavelift_isa::{HardwareField, Op, Operand, Special};
use wavelift_kir::{self as kir, Clock, Fence, Fenced, Hint, Kernel, Order, Scope, Uniformity};
use wavelift_target::{CacheModel, Chip, Feature};

use super::{Place, Selector, spread};
use crate::mir::{Arg, Bank, Drain, Kind, Node};

/// Whether every barrier is reached by a whole workgroup or not at all. It is worth finding out only
/// where barriers wait for loads, and there are products to do meanwhile.
pub(super) fn barriers_align(kernel: &Kernel, chip: &Chip) -> bool {
    let waits = chip.has(Feature::WorkgroupProcessor) || !chip.has(Feature::BackOffBarrier);
    let ops = || kernel.order().iter().map(|&value| kernel.op(value));
    if !waits || !ops().any(|op| matches!(op, kir::Op::Matrix(_))) {
        return false;
    }
    let (uniformity, mut open, mut splits) = (Uniformity::in_block(kernel), Vec::new(), 0);
    ops().all(|op| {
        match op {
            kir::Op::If(region) | kir::Op::Loop(region) => {
                open.push(splits);
                splits += usize::from(uniformity.splits_wave(kernel, region));
            }
            kir::Op::EndIf(_) | kir::Op::Continue(_) => splits = open.pop().unwrap_or(0),
            _ => {}
        }
        splits == 0
            || !matches!(op, kir::Op::Barrier | kir::Op::Hint(Hint::Arrive | Hint::AwaitOthers))
    })
}

impl Selector<'_> {
    /// Whether a fence has to wait for global memory.
    fn reaches_caches(&self, Fence { scope, memory, .. }: Fence) -> bool {
        // On gfx9 a workgroup shares one L1, which sees its accesses in order.
        let shares_cache = scope == Scope::Workgroup && !self.chip.has(Feature::WorkgroupProcessor);
        scope != Scope::Wave && memory != Fenced::Workgroup && !shares_cache
    }

    /// If a fence would wait right after this barrier, it does so before. That costs nothing, and
    /// the barrier does not read as a release that lacks its wait.
    fn anticipate_fence(&mut self) {
        const REACH: usize = 8;
        let following = self.accesses.values[self.accesses.next..].iter().take(REACH);
        let mut ops = following
            .map(|&value| self.kernel.op(value))
            .take_while(|op| matches!(op, kir::Op::Fence(_) | kir::Op::Hint(_)));
        if ops.any(|op| matches!(op, kir::Op::Fence(fence) if self.reaches_caches(fence))) {
            self.push(Node::pseudo(Kind::Drain(Drain::All)));
        }
    }

    pub(super) fn fence(&mut self, fence @ Fence { order, scope, .. }: Fence) {
        use {CacheModel::*, Scope::*};
        if scope == Wave {
            return self.push(Node::pseudo(Kind::Drain(Drain::Nothing)));
        }
        if !self.reaches_caches(fence) {
            return self.push(Node::pseudo(Kind::Drain(Drain::Lds)));
        }
        let cache_work: &[Op] = match (order, self.chip.caches, scope) {
            // One compute unit has one cache. A release still waits, since what another wave then
            // hands on to the whole device must be complete.
            (Order::Acquire, _, Workgroup) if self.kernel.signature.cu_mode => {
                return self.push(Node::pseudo(Kind::Drain(Drain::Lds)));
            }
            (Order::Release, Cdna2, System) | (Order::Release, Cdna3, _) => &[Op::BufferWbl2],
            (Order::Release, Rdna4, System) => &[Op::GlobalWb],
            (Order::Release, ..) => &[],
            (Order::Acquire, Cdna2, System) => &[Op::BufferInvl2, Op::BufferWbinvl1Vol],
            (Order::Acquire, Gcn | Cdna2, _) => &[Op::BufferWbinvl1Vol],
            (Order::Acquire, Cdna3, _) => &[Op::BufferInv],
            (Order::Acquire, Rdna, Workgroup) => &[Op::BufferGl0Inv],
            (Order::Acquire, Rdna, _) => &[Op::BufferGl1Inv, Op::BufferGl0Inv],
            (Order::Acquire, Rdna4, _) => &[Op::GlobalInv],
        };
        let drain = Node::pseudo(Kind::Drain(Drain::All));
        if order == Order::Acquire {
            self.push(drain);
        }
        for &op in cache_work {
            self.push(Node { cache: self.scope_bits(scope), ..Node::new(op, &[], &[]) });
        }
        if order == Order::Release {
            self.push(drain);
        }
    }

    pub(super) fn trap(&mut self) {
        /// The number under which the driver's handler aborts the queue.
        const ABORT: i32 = 2;
        self.push(Node { imm: ABORT, ..Node::new(Op::STrap, &[], &[]) });
    }

    /// The message takes its number from `m0`. Pinned instructions stay next to each other.
    pub(super) fn interrupt(&mut self, number: Arg) {
        const INTERRUPT: i32 = 1;
        let (m0, number) = (Arg::Fixed(Operand::Special(Special::M0)), self.in_scalar(number));
        let number =
            if let Arg::Const(bits) = number { Arg::Fixed(Operand::b32(bits)) } else { number };
        self.push(Node { is_pinned: true, ..Node::new(Op::SMovB32, &[m0], &[number]) });
        if self.chip.has(Feature::ManualWaitStates) {
            self.push(Node { is_pinned: true, ..Node::new(Op::SNop, &[], &[]) });
        }
        self.push(Node { imm: INTERRUPT, is_pinned: true, ..Node::new(Op::SSendmsg, &[], &[]) });
    }

    pub(super) fn hint(&mut self, hint: Hint) {
        const WORKGROUP_BARRIER: i32 = -1;
        let control = |op, imm| Node { imm, ..Node::new(op, &[], &[]) };
        match hint {
            Hint::Wait { loads, stores, lds } => {
                let drains = [
                    loads.map(Drain::Loads),
                    stores.then_some(Drain::Stores),
                    lds.then_some(Drain::Lds),
                ];
                for drain in drains.into_iter().flatten() {
                    self.push(Node::pseudo(Kind::Drain(drain)));
                }
            }
            Hint::Track(tracking) => self.track(tracking),
            Hint::KeepOrder(mask) => self.push(Node::pseudo(Kind::KeepOrder(mask))),
            Hint::Priority(priority) => self.push(control(Op::SSetprio, priority.into())),
            Hint::Sleep(time) => self.push(control(Op::SSleep, time.into())),
            Hint::Group { mask, size, .. } => {
                self.push(Node { imm: size.into(), ..Node::pseudo(Kind::Group(mask)) });
            }
            // Every strategy spreads accesses among products, as the scheduler always does.
            Hint::Interleave(_) => {}
            Hint::Arrive => {
                self.anticipate_fence();
                self.scalar(Op::SBarrierSignal, &[Arg::Const(WORKGROUP_BARRIER as u32)]);
            }
            Hint::AwaitOthers => self.push(control(Op::SBarrierWait, WORKGROUP_BARRIER)),
        }
    }

    pub(super) fn clock(&mut self, clock: Clock) -> Place {
        const CYCLES: [u8; 2] = [HardwareField::SHADER_CYCLES, HardwareField::SHADER_CYCLES_HI];
        /// The message that asks for the real time.
        const GET_REALTIME: i32 = 131;
        let field = |register, width| HardwareField { register, offset: 0, width }.pack();
        let chip = self.chip;
        let mut read = |op, imm, dwords| {
            let result = self.fresh(Bank::Scalar, dwords).into();
            self.push(Node { imm, is_pinned: true, ..Node::new(op, &[result], &[]) });
            result
        };
        match clock {
            Clock::Cycles if Op::SMemtime.exists_on(chip) => spread(read(Op::SMemtime, 0, 2)),
            Clock::RealTime if Op::SMemrealtime.exists_on(chip) => {
                spread(read(Op::SMemrealtime, 0, 2))
            }
            Clock::RealTime => spread(read(Op::SSendmsgRtnB64, GET_REALTIME, 2)),
            Clock::Cycles if !chip.has(Feature::WideCycleCounter) => {
                [read(Op::SGetregB32, field(CYCLES[0], 20), 1), Arg::Const(0)]
            }
            // If the low half wrapped between the reads, it was 0 at some time.
            Clock::Cycles => {
                let [before, low, high] =
                    [1, 0, 1].map(|half| read(Op::SGetregB32, field(CYCLES[half], 32), 1));
                self.scalar(Op::SCmpEqU32, &[before, high]);
                [self.scalar(Op::SCselectB32, &[low, Arg::Const(0)]), high]
            }
        }
    }

    pub(super) fn barrier(&mut self) {
        // A wave is always in step with itself. Where an invalidation follows, the barrier stays:
        // without it, that would read as the acquire of an earlier atomic, which may have no release.
        let is_one_wave = self.kernel.signature.max_threads() <= self.chip.wave_size.lanes();
        if is_one_wave && !self.chip.has(Feature::WorkgroupProcessor) {
            return;
        }
        if !self.chip.has(Feature::BackOffBarrier) {
            self.push(Node::pseudo(Kind::Drain(Drain::All)));
        }
        if self.chip.has(Feature::SplitBarrier) {
            self.hint(Hint::Arrive);
            self.hint(Hint::AwaitOthers);
        } else {
            self.anticipate_fence();
            self.push(Node::new(Op::SBarrier, &[], &[]));
        }
    }
}
