//! The memory model: the cache bits of each access, and the work of fences and barriers.

use wavelift_isa::{CachePolicy, Op};
use wavelift_kir::{Access, Fence, Fenced, Order, Scope, Space, Steering};
use wavelift_target::{CacheModel, Feature};

use super::Selector;
use crate::mir::{Arg, Drain, Kind, Node};

impl Selector<'_> {
    pub(super) fn load_policy(&self, access: Access) -> CachePolicy {
        match (self.chip.caches, coherence(access)) {
            (_, Scope::Thread) | (CacheModel::Gcn | CacheModel::Cdna2, Scope::Workgroup) => {
                CachePolicy::NONE
            }
            (CacheModel::Cdna3 | CacheModel::Rdna4, scope) => self.scope_bits(scope),
            (_, Scope::Device | Scope::System) if self.chip.has(Feature::L1BypassBit) => {
                CachePolicy::GLC | CachePolicy::DLC
            }
            _ => CachePolicy::GLC,
        }
    }

    pub(super) fn store_policy(&self, access: Access) -> CachePolicy {
        match access.space {
            Space::Workgroup => CachePolicy::NONE,
            _ if self.chip.has(Feature::WriteThroughStores) => CachePolicy::SC0 | CachePolicy::SC1,
            _ => self.scope_bits(coherence(access)),
        }
    }

    pub(super) fn atomic_policy(&self, access: Access) -> CachePolicy {
        match (self.chip.caches, coherence(access)) {
            // Here `sc0` asks for the result, and every atomic reaches the device.
            (CacheModel::Cdna3, Scope::System) => CachePolicy::SC1,
            (CacheModel::Cdna3, _) => CachePolicy::NONE,
            (_, scope) => self.scope_bits(scope),
        }
    }

    /// The bits that name `scope`, on the chips that have such bits.
    fn scope_bits(&self, scope: Scope) -> CachePolicy {
        match (self.chip.caches, scope) {
            (CacheModel::Cdna3, Scope::Workgroup) => CachePolicy::SC0,
            (CacheModel::Cdna3, Scope::Device) => CachePolicy::SC1,
            (CacheModel::Cdna3, Scope::System) => CachePolicy::SC0 | CachePolicy::SC1,
            (CacheModel::Rdna4, Scope::Workgroup) => CachePolicy::SCOPE_SE,
            (CacheModel::Rdna4, Scope::Device) => CachePolicy::SCOPE_DEV,
            (CacheModel::Rdna4, Scope::System) => CachePolicy::SCOPE_SYS,
            _ => CachePolicy::NONE,
        }
    }

    pub(super) fn fence(&mut self, Fence { order, scope, memory }: Fence) {
        use {CacheModel::*, Scope::*};
        // On gfx9 a workgroup shares one L1, which sees its accesses in order.
        let shares_cache = scope == Workgroup && !self.chip.has(Feature::WorkgroupProcessor);
        if memory == Fenced::Workgroup || shares_cache {
            return self.push(Node::pseudo(Kind::Drain(Drain::Lds)));
        }
        let cache_work: &[Op] = match (order, self.chip.caches, scope) {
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

    pub(super) fn steer(&mut self, steering: Steering) {
        const WORKGROUP_BARRIER: i32 = -1;
        let control = |op, imm| Node { imm, ..Node::new(op, &[], &[]) };
        match steering {
            Steering::Wait { loads, stores, lds } => {
                let drains = [(loads, Drain::Loads), (stores, Drain::Stores), (lds, Drain::Lds)];
                for (_, drain) in drains.into_iter().filter(|&(is_asked, _)| is_asked) {
                    self.push(Node::pseudo(Kind::Drain(drain)));
                }
            }
            Steering::KeepOrder(_) => self.push(Node::pseudo(Kind::Drain(Drain::Nothing))),
            Steering::Priority(priority) => self.push(control(Op::SSetprio, priority.into())),
            Steering::Arrive => {
                self.scalar(Op::SBarrierSignal, &[Arg::Const(WORKGROUP_BARRIER as u32)]);
            }
            Steering::AwaitOthers => self.push(control(Op::SBarrierWait, WORKGROUP_BARRIER)),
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
            self.steer(Steering::Arrive);
            self.steer(Steering::AwaitOthers);
        } else {
            self.push(Node::new(Op::SBarrier, &[], &[]));
        }
    }
}

/// The scope that the caches must keep for `access`. LDS and scratch have none to keep.
fn coherence(access: Access) -> Scope {
    if matches!(access.space, Space::Global | Space::Buffer) { access.scope } else { Scope::Thread }
}
