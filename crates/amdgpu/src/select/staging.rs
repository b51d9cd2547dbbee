//! Copies to LDS, what must wait for them, and the instructions that rearrange tiles among lanes.

use wavelift_isa::{Op, Operand};
use wavelift_kir::{self as kir, Access, Binary, RowSwap, Space, Staging, StagingTarget};
use wavelift_kir::{Tracking, Transposed, Value};

use super::{Selector, word};
use crate::mir::{Arg, Bank, Copies, CopyClasses, Drain, Kind, Memory, Node};

/// What the kernel's copies write. Each target is a class, and the last class has all the rest.
#[derive(Default)]
pub(super) struct Targets(Vec<StagingTarget>);

impl Targets {
    pub fn add(&mut self, target: StagingTarget) {
        if self.0.contains(&target) {
            return;
        }
        match self.0.get_mut(CopyClasses::COUNT - 1) {
            Some(last) => *last = StagingTarget::default(),
            None => self.0.push(target),
        }
    }

    fn class_of(&self, target: StagingTarget) -> CopyClasses {
        let index = self.0.iter().position(|&known| known == target);
        CopyClasses(1 << index.unwrap_or(CopyClasses::COUNT - 1))
    }

    fn met_by(&self, access: Access) -> CopyClasses {
        let met = self.0.iter().zip(0..).filter(|(target, _)| target.may_meet(access));
        CopyClasses(met.map(|(_, index)| 1 << index).sum())
    }
}

impl Selector<'_> {
    pub(super) fn stage(&mut self, value: Value, access: Access, staging: Staging) {
        let addressing = self.addressing(value, access);
        let op = Op::for_copy(addressing.format, staging.bytes, self.chip);
        let mut node = addressing.node(op.expect("the builder copies only as the chip can"));
        (node.cache, node.memory) =
            (self.load_policy(access), self.touched(access).and(Memory::LDS));
        if !staging.is_async {
            node.copies = self.targets.class_of(staging.target);
        }
        self.set_m0(value, self.kernel.arg(value, 2));
        self.push(node);
        self.await_volatile(access, Drain::Loads(0));
    }

    /// A sum goes straight to `m0`, unless its value is there anyway and its terms might not be.
    fn set_m0(&mut self, user: Value, address: Value) {
        let terms = self.kernel.as_binary(address, Binary::Add).filter(|&(_, second)| {
            self.kernel.constant(second).is_some() || self.can_absorb(user, address)
        });
        let (op, sources) = match terms.map(|(a, b)| [self.word(a), self.word(b)]) {
            Some([a, b]) if !b.is_vector() && !matches!(a, Arg::Const(_)) => {
                (Op::SAddI32, [self.in_scalar(a), b])
            }
            _ => (Op::SMovB32, [self.in_scalar(self.word(address)), Arg::None]),
        };
        self.push(Node {
            memory: Memory::NONE,
            ..Node::new(op, &[Arg::Fixed(Operand::M0)], &sources)
        });
    }

    /// Tells the nodes from `start` on, which were selected for `value`, which copies they may meet.
    pub(super) fn mind_copies(&mut self, value: Value, start: usize) {
        let in_lds = |access: &Access| matches!(access.space, Space::Workgroup | Space::Flat);
        let Some(access) = self.kernel.op(value).access().filter(in_lds) else { return };
        for node in
            self.function.nodes[start..].iter_mut().filter(|it| it.op.info().access.is_some())
        {
            node.copies = self.targets.met_by(access);
        }
    }

    pub(super) fn track(&mut self, tracking: Tracking) {
        let event = match tracking {
            Tracking::Mark => Copies::Mark,
            Tracking::Counted(count) => Copies::Counted(count),
            Tracking::AwaitMarks(count) => Copies::AwaitMarks(count),
            Tracking::AwaitOrdinary => Copies::Await(CopyClasses::ALL),
        };
        if self.kernel.signature.stages {
            self.push(Node {
                memory: Memory::LDS,
                ..Node::pseudo(Kind::Drain(Drain::Copies(event)))
            });
        }
    }

    pub(super) fn load_transposed(&mut self, value: Value, access: Access, elements: Transposed) {
        let op = match elements {
            Transposed::B4 => Op::DsLoadTrB4,
            Transposed::B6 => Op::DsLoadTrB6,
            Transposed::B8 => Op::DsLoadTrB8,
            Transposed::B16 => Op::DsLoadTrB16,
        };
        let node = Node { memory: Memory::LDS, ..self.addressing(value, access).node(op) };
        let dwords = self.receive(node, Bank::Vector, 4 * elements.dwords());
        self.deliver(value, &dwords);
    }

    /// The instruction's destination starts as the first argument, and its source as the second.
    pub(super) fn swap_rows(&mut self, value: Value, swap: RowSwap) {
        let op = if swap.distance == 16 { Op::VPermlane16SwapB32 } else { Op::VPermlane32SwapB32 };
        let sources = [1, 0].map(|i| self.in_vector(self.word_of(value, i)));
        let results = [0, 1].map(|_| Arg::from(self.fresh(Bank::Vector, 1)));
        let mut node = Node::new(op, &results, &sources).tied_to(1);
        node.modifiers.op_sel = u8::from(swap.reads_inactive) | u8::from(swap.fills_with_zero) << 1;
        self.push(node);
        for (i, result) in results.into_iter().enumerate() {
            self.notes[value.result(i).index()].place = word(result);
        }
    }

    /// The register may decide how floats are computed, so nothing moves across.
    pub(super) fn set_register(&mut self, value: Value, field: u16) {
        let (op, source) = match self.in_scalar(self.word_of(value, 0)) {
            Arg::Const(bits) => (Op::SSetregImm32B32, Arg::Fixed(Operand::Literal(bits))),
            other => (Op::SSetregB32, self.tuple(&[other], Bank::Scalar).into()),
        };
        let kernel = self.kernel;
        let mut earlier = kernel.order().iter().take_while(|&&other| other != value);
        let has_floats = |&other: &Value| {
            // These keep their floats in dwords.
            matches!(kernel.op(other), kir::Op::Matrix(_) | kir::Op::Compound(_))
                || kernel.args(other).iter().chain([&other]).any(|&it| kernel.ty(it).is_float())
        };
        let computes = |other: &&Value| !kernel.args(**other).is_empty();
        self.function.changes_mode = self.function.changes_mode
            || kernel.region_of(value) != kir::Region::KERNEL
            || earlier.any(|other| {
                computes(&other) && has_floats(other)
                    || matches!(kernel.op(*other), kir::Op::SetRegister(_))
            });
        self.push(Node::pseudo(Kind::KeepOrder(0)));
        self.push(Node { imm: field.into(), ..Node::new(op, &[], &[source]) });
        self.push(Node::pseudo(Kind::KeepOrder(0)));
    }
}
