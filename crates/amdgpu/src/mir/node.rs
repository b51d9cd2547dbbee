//! The entries of a function: instructions, copies, hints and markers.

use wavelift_isa::{CachePolicy, Dpp16, Flag, Format, Modifiers, Op, Operand};

use super::{Arg, Reg};

/// What decides a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    /// The whole wave goes one way, by `scc`.
    Uniform,
    /// Lanes go both ways. At an `If` or an `Exit`, `op` combines `exec` with the mask `src[0]`.
    Divergent,
}

/// The memory accesses that must be complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Drain {
    /// None. Like the others, it keeps accesses from moving across it.
    Nothing,
    /// The scalar loads, which are best awaited once, before a loop.
    Scalars,
    /// Those, and LDS.
    Lds,
    /// Those, and all but so many of the latest vector loads.
    Loads(u8),
    /// Those, and the stores.
    Stores,
    All,
    /// Some copies to LDS, or none yet.
    Copies(Copies),
}

/// What bears on the waits for copies to LDS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Copies {
    /// The next copy has this class. An asynchronous one has none.
    Next(CopyClasses),
    /// The end of a group of asynchronous copies.
    Mark,
    /// The input has so many other accesses here.
    Counted(u8),
    /// All but so many of the latest groups must be complete.
    AwaitMarks(u8),
    /// The copies of these classes must be.
    Await(CopyClasses),
}

/// A set of the parts of LDS that copies write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CopyClasses(pub u8);

impl CopyClasses {
    pub const COUNT: usize = 8;
    pub const NONE: CopyClasses = CopyClasses(0);
    pub const ALL: CopyClasses = CopyClasses(u8::MAX);
}

/// What a [`Node`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The instruction `op`.
    Real,
    /// From `src[0]` to `dst[0]`, between any banks but from vector to scalar. It keeps `scc`.
    Copy,
    /// The parallel copy `edges[imm]`, which ends an arm or starts a loop.
    Moves,
    /// Likewise, at the end of a loop. The next iteration reads its destinations.
    Carry,
    Drain(Drain),
    /// A hint that only the kinds of instruction in this mask may move across it.
    KeepOrder(u16),
    /// A hint that `imm` instructions of the kinds in this mask come next.
    Group(u16),
    If(Test),
    Else(Test),
    EndIf,
    Loop,
    /// What was written in the loop before this is still valid after the loop.
    Exit(Test),
    Continue,
}

impl Kind {
    #[inline]
    pub fn is_marker(self) -> bool {
        use Kind::*;
        matches!(self, If(_) | Else(_) | EndIf | Loop | Exit(_) | Continue)
    }

    #[inline]
    pub fn is_edge(self) -> bool {
        matches!(self, Kind::Moves | Kind::Carry)
    }
}

/// What an access touches, or a fence orders: a set of alias classes. Two nodes keep their order
/// if their sets meet and one of them is more than a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Memory(pub u32);

impl Memory {
    pub const NONE: Memory = Memory(0);
    pub const ALL: Memory = Memory(u32::MAX);
    pub const LDS: Memory = Memory(1);
    pub const PRIVATE: Memory = Memory(2);
    /// Global memory that belongs to no known object.
    pub const UNKNOWN: Memory = Memory(4);

    /// The class of a global object. Distant objects share one.
    pub fn object(index: usize) -> Memory {
        Memory(8 << (index % 29))
    }

    pub fn and(self, other: Memory) -> Memory {
        Memory(self.0 | other.0)
    }
}

/// One entry of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    pub kind: Kind,
    pub op: Op,
    pub dst: [Arg; 2],
    /// Only a scaled product has five.
    pub src: [Arg; 5],
    /// The source that `dst[0]` holds when the instruction starts. It is copied there if need be.
    /// If that source is absent, the result only has to keep apart from the others.
    pub tied: Option<u8>,
    pub imm: i32,
    pub modifiers: Modifiers,
    pub dpp: Option<Dpp16>,
    pub cache: CachePolicy,
    /// It counts only for a node that accesses or orders memory.
    pub memory: Memory,
    /// The class of a copy to LDS, or those whose copies an access may meet.
    pub copies: CopyClasses,
    /// It is a load that no write to its memory can precede, so it may move up freely.
    pub precedes_writes: bool,
    /// It runs where it stands, even if nothing uses its result.
    pub is_pinned: bool,
    /// It is a product that may run while some lanes are off. Hardware writes their registers too.
    pub spares_idle_lanes: bool,
}

impl Node {
    /// The source of `v_div_fmas` that must pass through `vcc`.
    pub const THROUGH_VCC: usize = 3;

    #[inline]
    pub fn new(op: Op, dst: &[Arg], src: &[Arg]) -> Node {
        let mut node = Node { op, ..Node::pseudo(Kind::Real) };
        debug_assert!(dst.len() <= node.dst.len() && src.len() <= node.src.len());
        node.dst = std::array::from_fn(|i| dst.get(i).copied().unwrap_or_default());
        node.src = std::array::from_fn(|i| src.get(i).copied().unwrap_or_default());
        node
    }

    #[inline]
    pub fn pseudo(kind: Kind) -> Node {
        Node {
            kind,
            op: Op::SNop,
            dst: [Arg::None; 2],
            src: [Arg::None; 5],
            tied: None,
            imm: 0,
            modifiers: Modifiers::default(),
            dpp: None,
            cache: CachePolicy::NONE,
            memory: Memory::ALL,
            copies: CopyClasses::NONE,
            precedes_writes: false,
            is_pinned: false,
            spares_idle_lanes: false,
        }
    }

    #[inline]
    pub fn copy(to: Reg, from: Arg) -> Node {
        Node { kind: Kind::Copy, ..Node::new(Op::SNop, &[to.into()], &[from]) }
    }

    /// This node, with source `i` tied to its result.
    pub fn tied_to(self, i: usize) -> Node {
        Node { tied: Some(i as u8), ..self }
    }

    /// The start of `src` that has all its registers. Few nodes have one in the last two places.
    #[inline(always)]
    pub fn used_sources(&self) -> &[Arg] {
        match self.src {
            [_, _, _, Arg::None, Arg::None] if self.src[2].reg().is_none() => &self.src[..2],
            [_, _, _, Arg::None, Arg::None] => &self.src[..3],
            _ => &self.src,
        }
    }

    /// The registers that it reads, unless it is a parallel copy.
    #[inline]
    pub fn sources(&self) -> impl Iterator<Item = Reg> {
        self.used_sources().iter().filter_map(|source| source.reg())
    }

    /// The registers that it writes, unless it is a parallel copy.
    #[inline]
    pub fn results(&self) -> impl Iterator<Item = Reg> {
        self.dst.iter().filter_map(|result| result.reg())
    }

    /// Visits those, without the cost of a loop.
    #[inline(always)]
    pub fn for_each_result(&self, mut visit: impl FnMut(Reg)) {
        if let Arg::Reg(reg) = self.dst[0] {
            visit(reg);
        }
        if let Arg::Reg(reg) = self.dst[1] {
            visit(reg);
        }
    }

    /// Whether it does nothing but write its virtual destinations, and perhaps `scc`.
    #[inline]
    pub fn is_removable(&self) -> bool {
        match self.kind {
            Kind::Copy => true,
            Kind::Real => {
                let info = self.op.info();
                let writes_memory = info.access.is_some_and(|access| !access.is_load());
                let has_result = self.dst[0].reg().is_some() || info.format == Format::Sopc;
                has_result && !writes_memory && !self.is_pinned
            }
            _ => false,
        }
    }

    #[inline]
    pub fn reads_scc(&self) -> bool {
        matches!(self.kind, Kind::If(Test::Uniform) | Kind::Exit(Test::Uniform))
            || self.op.has(Flag::ReadsScc)
    }

    #[inline]
    pub fn reads_vcc(&self) -> bool {
        matches!(self.op, Op::VDivFmasF32 | Op::VDivFmasF64)
    }

    #[inline]
    pub fn sets_m0(&self) -> bool {
        self.dst[0] == Arg::Fixed(Operand::M0)
    }

    /// Whether `dst[1]` is tied too, to `src[0]`.
    #[inline]
    pub fn swaps_rows(&self) -> bool {
        matches!(self.op, Op::VPermlane16SwapB32 | Op::VPermlane32SwapB32)
    }

    #[inline]
    pub fn is_product(&self) -> bool {
        self.op.info().matrix.is_some()
    }
}
