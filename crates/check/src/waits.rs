//! The memory accesses that may be outstanding at each instruction, and what must wait for them.

use std::collections::BTreeMap;

use wavelift_isa::{
    AccessKind, AtomicOp, CachePolicy, CombinedWait, Flag, Format, Inst, Op, Operand, Waitcnt,
};
use wavelift_target::{Chip, Encoding, Feature};

use crate::finding::{Findings, Rule};
use crate::flow::{self, Message, State};
use crate::graph::{Graph, Node};
use crate::registers::Register;

pub(crate) fn check(graph: &Graph, findings: &mut Findings) {
    flow::solve::<Outstanding>(graph, findings);
}

/// A stream of accesses that one counter counts. Before gfx12, the last two share a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Queue {
    /// Vector memory. From gfx10 on, only what returns data.
    Load,
    Store,
    Lds,
    Scalar,
}

/// What an access has yet to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Fill(Register),
    /// A store to memory that other waves can see.
    Store,
    Atomic,
    WriteBack,
    /// gfx12's, with its scope.
    Invalidation(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    /// The fewest accesses that have followed it in its queue. One that can be overtaken stays at
    /// 0, so that only a count of 0 covers it.
    age: u8,
    in_order: bool,
    node: usize,
}

#[derive(Clone, Default, PartialEq)]
struct Outstanding {
    /// The youngest access with each effect.
    accesses: BTreeMap<(Effect, Queue), Access>,
    /// An atomic or barrier that overtook a store, and that store. If an invalidation follows, it
    /// was meant as a release.
    overtook: Option<(usize, usize)>,
    /// The scope and the place of the widest invalidation that was outstanding at the barrier just
    /// passed. If a narrower one follows, the other waves rely on both.
    handed_on: Option<(u8, usize)>,
    /// A call has been made. LLVM lets an invalidation outlive its function, and then forgets it.
    has_called: bool,
}

impl Queue {
    /// The instruction that leaves `count` outstanding.
    pub(crate) fn wait(self, count: u8, chip: &Chip) -> String {
        match (self, chip.has(Feature::SplitCounters)) {
            (_, true) => {
                format!("s_wait_{}cnt {count:#x}", ["load", "store", "ds", "km"][self as usize])
            }
            (Queue::Load, _) => format!("s_waitcnt vmcnt({count})"),
            (Queue::Store, _) => format!("s_waitcnt_vscnt null, {count:#x}"),
            (Queue::Lds | Queue::Scalar, _) => format!("s_waitcnt lgkmcnt({count})"),
        }
    }

    /// Hardware stalls rather than have more than this outstanding.
    fn capacity(self, chip: &Chip) -> u8 {
        let Waitcnt { vm, lgkm, .. } = Waitcnt::none(chip.encoding);
        if self == Queue::Lds { lgkm } else { vm }
    }
}

/// The counts that `inst` waits for.
pub(crate) fn waits_of(inst: &Inst, chip: &Chip) -> Vec<(Queue, u8)> {
    let count = inst.imm.min(255) as u8;
    let CombinedWait { memory, ds } = CombinedWait::unpack(inst.imm);
    match inst.op {
        // With split counters it ignores its operand, and waits for everything.
        Op::SWaitcnt if chip.has(Feature::SplitCounters) => ALL.map(|queue| (queue, 0)).into(),
        Op::SWaitcnt => {
            let Waitcnt { vm, lgkm, .. } = Waitcnt::unpack(inst.imm, chip.encoding);
            vec![(Queue::Load, vm), (Queue::Lds, lgkm), (Queue::Scalar, lgkm)]
        }
        // A register would add to the count.
        Op::SWaitcntVscnt if inst.src[0] != Operand::NULL => Vec::new(),
        Op::SWaitcntVscnt | Op::SWaitStorecnt => vec![(Queue::Store, count)],
        Op::SWaitLoadcnt => vec![(Queue::Load, count)],
        Op::SWaitDscnt => vec![(Queue::Lds, count)],
        Op::SWaitKmcnt => vec![(Queue::Scalar, count)],
        Op::SWaitLoadcntDscnt => vec![(Queue::Load, memory), (Queue::Lds, ds)],
        Op::SWaitStorecntDscnt => vec![(Queue::Store, memory), (Queue::Lds, ds)],
        _ => Vec::new(),
    }
}

fn writes_back(op: Op) -> bool {
    matches!(op, Op::BufferWbl2 | Op::GlobalWb | Op::GlobalWbinv)
}

fn invalidates(op: Op) -> bool {
    op.has(Flag::CacheControl) && op.format().is_vmem() && !writes_back(op)
}

/// The queues that `node` joins.
pub(crate) fn queues_of(node: &Node, chip: &Chip) -> Vec<Queue> {
    let returns =
        !node.writes.is_empty() || node.op() == Op::GlobalInv || node.op().has(Flag::ToLds);
    let vector =
        if returns || !chip.has(Feature::StoreCounter) { Queue::Load } else { Queue::Store };
    match node.format() {
        Format::Smem => vec![Queue::Scalar],
        _ if matches!(node.op(), Op::SSendmsgRtnB32 | Op::SSendmsgRtnB64) => vec![Queue::Scalar],
        Format::Ds => vec![Queue::Lds],
        Format::Flat => vec![vector, Queue::Lds],
        // Nothing is known to count these, so they are not relied on to age the others.
        Format::Buffer if invalidates(node.op()) => Vec::new(),
        Format::Global | Format::Scratch | Format::Buffer => vec![vector],
        _ => Vec::new(),
    }
}

/// Whether `node` leaves `queue` after those before it. From gfx10 on, each half of a flat access
/// does, although either half may be the first.
fn keeps_its_turn(node: &Node, queue: Queue, chip: &Chip) -> bool {
    let orders_flat = match chip.encoding {
        Encoding::Gfx9 => false,
        Encoding::Gfx10 | Encoding::Gfx11 | Encoding::Gfx12 => true,
    };
    queue != Queue::Scalar && (node.format() != Format::Flat || orders_flat)
}

/// Whether it reads what other waves have written, as the access of an acquire must.
fn can_acquire(node: &Node) -> bool {
    let cache = node.inst().cache;
    let is_coherent =
        cache.contains(CachePolicy::GLC) || cache.contains(CachePolicy::SC1) || cache.scope() > 0;
    let access = node.op().info().access;
    access
        .is_some_and(|it| it.is_atomic() || it.is_load() && node.format().is_vmem() && is_coherent)
}

/// Whether it is one of the atomics with which a lock is taken, which often only acquire.
fn takes_lock(node: &Node) -> bool {
    let kind = node.op().info().access.map(|access| access.kind);
    matches!(kind, Some(AccessKind::Atomic(AtomicOp::CmpSwap | AtomicOp::Swap)))
}

fn memory_effect(node: &Node) -> Option<Effect> {
    match node.op().info().access.map(|access| access.kind) {
        _ if writes_back(node.op()) => Some(Effect::WriteBack),
        _ if node.op() == Op::GlobalInv => Some(Effect::Invalidation(node.inst().cache.scope())),
        Some(AccessKind::Store) if node.format() != Format::Scratch => Some(Effect::Store),
        Some(AccessKind::Atomic(_)) => Some(Effect::Atomic),
        _ => None,
    }
}

impl Outstanding {
    fn wait(&mut self, queue: Queue, count: u8) {
        self.accesses.retain(|&(_, its_queue), access| its_queue != queue || access.age < count);
    }

    fn find(&self, effect: Effect, queues: &[Queue]) -> Option<(Queue, Access)> {
        queues.iter().find_map(|&queue| Some((queue, *self.accesses.get(&(effect, queue))?)))
    }

    /// The errata that ask for a wait where no register does.
    fn check_errata(&mut self, graph: &Graph, node: &Node, report: &mut dyn FnMut(Rule, Message)) {
        let chip = graph.chip;
        let mut advise = |rule, queues: &[Queue]| {
            let mut accesses = self.accesses.iter();
            if let Some(((_, queue), access)) = accesses.find(|(key, _)| queues.contains(&key.1)) {
                let (address, wait) = (graph.nodes[access.node].address, queue.wait(0, chip));
                report(rule, &|| {
                    format!("the access at {address:#x} may be outstanding; it needs `{wait}`")
                });
            }
        };
        if node.op() == Op::SBarrier && !chip.has(Feature::BackOffBarrier) {
            advise(Rule::BusyBarrier, &ALL);
        }
        if chip.has(Feature::SystemStoreHazard)
            && memory_effect(node) == Some(Effect::Store)
            && node.inst().cache.contains(CachePolicy::SCOPE_SYS)
        {
            advise(Rule::SystemStore, &[Queue::Load, Queue::Store, Queue::Scalar]);
        }

        self.has_called |= matches!(node.op(), Op::SSwappcB64 | Op::SCallB64);
        if node.op() == Op::SBarrierSignal && chip.has(Feature::LateInvalidation) {
            let invalidations = self.accesses.iter().filter_map(|(key, access)| match key.0 {
                Effect::Invalidation(scope) => Some((scope, access.node)),
                _ => None,
            });
            self.handed_on = invalidations.max();
        } else if node.op() == Op::GlobalInv
            && let Some((scope, wider)) = self.handed_on.take()
            && scope > node.inst().cache.scope()
        {
            let (wider, wait) = (graph.nodes[wider].address, Queue::Load.wait(0, chip));
            let rule = if self.has_called { Rule::CalleeInvalidation } else { Rule::Invalidation };
            report(rule, &|| {
                format!(
                    "it ends a barrier that does not wait for the wider invalidation at {wider:#x}; that barrier needs `{wait}`"
                )
            });
        } else if node.op().info().access.is_some() || node.op().has(Flag::Jumps) {
            self.handed_on = None;
        }
    }

    fn issue(&mut self, index: usize, node: &Node, chip: &Chip) {
        for queue in queues_of(node, chip) {
            let in_order = keeps_its_turn(node, queue, chip);
            if in_order {
                let followed = self
                    .accesses
                    .iter_mut()
                    .filter(|((_, its_queue), access)| *its_queue == queue && access.in_order);
                followed.for_each(|(_, access)| access.age += 1);
                self.wait(queue, queue.capacity(chip));
            }
            for effect in node
                .writes
                .iter()
                .map(|&register| Effect::Fill(register))
                .chain(memory_effect(node))
            {
                let access = self.accesses.entry((effect, queue)).or_insert(Access {
                    age: 0,
                    in_order,
                    node: index,
                });
                *access = Access { age: 0, in_order: in_order && access.in_order, node: index };
            }
        }
    }
}

const ALL: [Queue; 4] = [Queue::Load, Queue::Store, Queue::Lds, Queue::Scalar];
const VECTOR: [Queue; 2] = [Queue::Load, Queue::Store];

impl State for Outstanding {
    fn merge(&mut self, other: &Outstanding) {
        for (&key, &theirs) in &other.accesses {
            let ours = self.accesses.entry(key).or_insert(theirs);
            *ours = Access { in_order: ours.in_order && theirs.in_order, ..theirs.min(*ours) };
        }
        self.overtook = self.overtook.max(other.overtook);
        self.handed_on = self.handed_on.max(other.handed_on);
        self.has_called |= other.has_called;
    }

    fn step(&mut self, graph: &Graph, index: usize, report: &mut dyn FnMut(Rule, Message)) {
        let (chip, node) = (graph.chip, &graph.nodes[index]);
        let address = |index: usize| graph.nodes[index].address;
        for (queue, count) in waits_of(node.inst(), chip) {
            self.wait(queue, count);
        }
        let mut demand = |state: &mut Outstanding,
                          rule,
                          effect,
                          queues: &[Queue],
                          what: &dyn Fn(u64) -> String| {
            while let Some((queue, Access { age, node, .. })) = state.find(effect, queues) {
                report(rule, &|| {
                    format!("{}; it needs `{}`", what(address(node)), queue.wait(age, chip))
                });
                state.wait(queue, age);
            }
        };

        for &register in &node.reads {
            let what = |load| {
                format!("it reads {register} before the load at {load:#x} is sure to have arrived")
            };
            demand(self, Rule::UseBeforeWait, Effect::Fill(register), &ALL, &what);
        }
        // A load may overwrite the result of an earlier one that is sure to arrive first.
        let follows = match node.format() {
            Format::Ds => Some(Queue::Lds),
            Format::Global | Format::Scratch | Format::Buffer
                if !chip.has(Feature::UnorderedLoadResults) =>
            {
                Some(Queue::Load)
            }
            _ => None,
        };
        for &register in &node.writes {
            let effect = Effect::Fill(register);
            let is_ahead = |queue| {
                follows == Some(queue)
                    && self.accesses.get(&(effect, queue)).is_some_and(|access| access.in_order)
            };
            let queues: Vec<_> = ALL.into_iter().filter(|&queue| !is_ahead(queue)).collect();
            let what = |load| {
                format!("it writes {register}, which the load at {load:#x} may overwrite later")
            };
            demand(self, Rule::UseBeforeWait, effect, &queues, &what);
        }

        let is_barrier = matches!(node.op(), Op::SBarrier | Op::SBarrierSignal);
        let effect = memory_effect(node);
        if is_barrier {
            for effect in [Effect::Store, Effect::Atomic] {
                let what = |write| format!("the write to LDS at {write:#x} may be outstanding");
                demand(self, Rule::Barrier, effect, &[Queue::Lds], &what);
            }
        }
        if is_barrier
            || node.format().is_vmem() && matches!(effect, Some(Effect::Store | Effect::Atomic))
        {
            let what = |write_back| format!("the write-back at {write_back:#x} may be outstanding");
            let publishes = self.find(Effect::Store, &VECTOR).is_some();
            demand(
                self,
                if publishes { Rule::Release } else { Rule::WriteBack },
                Effect::WriteBack,
                &VECTOR,
                &what,
            );
        }
        if invalidates(node.op()) {
            let what = |atomic| format!("the atomic at {atomic:#x} may be outstanding");
            demand(self, Rule::Acquire, Effect::Atomic, &VECTOR, &what);
            if let Some((release, store)) = self.overtook.take() {
                // An atomic that returns a value needs no wait for stores after it, so such a wait
                // belongs to a fence of its own.
                let (atomic, is_fenced) =
                    (&graph.nodes[release], self.find(Effect::Store, &ALL).is_none());
                let may_only_acquire =
                    !atomic.writes.is_empty() && (takes_lock(atomic) || is_fenced);
                let rule = if may_only_acquire { Rule::PossibleRelease } else { Rule::Release };
                let (release, store) = (address(release), address(store));
                report(rule, &|| {
                    format!(
                        "it ends a fence whose release, at {release:#x}, does not wait for the store at {store:#x}"
                    )
                });
            }
        } else if is_barrier || effect == Some(Effect::Atomic) {
            // LDS keeps its own accesses in order.
            let queues = if node.format() == Format::Ds { &VECTOR[..] } else { &ALL };
            self.overtook = self.find(Effect::Store, queues).map(|(_, store)| (index, store.node));
        } else if node.op().info().access.is_some() || node.op().has(Flag::Jumps) {
            // Past a branch, an invalidation may belong to an atomic that this path skips.
            self.overtook = None;
        }
        if can_acquire(node) {
            // The next invalidation belongs to this access, and not to an atomic before it.
            for queue in VECTOR {
                self.accesses.remove(&(Effect::Atomic, queue));
            }
        }
        self.check_errata(graph, node, report);
        self.issue(index, node, chip);
    }
}
