//! The machine IR: real instructions on virtual registers, in one list with structured markers.
//!
//! A virtual register is one dword, a [`Unit`]. Units that must be adjacent form a group, and an
//! operand names a run of units within one group. Values that meet at the end of an `if` or the
//! start of a loop are copied into one unit, so there are no phis.

use std::ops::Range;

use wavelift_isa::{CachePolicy, Dpp16, Flag, Format, Modifiers, Op, Operand};

/// One dword of virtual register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unit(pub u32);

impl Unit {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    Scalar,
    Vector,
}

/// Adjacent units of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reg {
    pub first: Unit,
    pub width: u8,
    pub bank: Bank,
}

impl Reg {
    /// `width` of its units, from number `start`.
    pub fn slice(self, start: usize, width: usize) -> Reg {
        Reg { first: Unit(self.first.0 + start as u32), width: width as u8, ..self }
    }

    /// Its unit number `i`.
    pub fn part(self, i: usize) -> Reg {
        self.slice(i, 1)
    }

    /// The indices of its units.
    pub fn units(self) -> Range<usize> {
        self.first.index()..self.first.index() + usize::from(self.width)
    }
}

/// An operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Arg {
    #[default]
    None,
    Reg(Reg),
    /// Bits whose encoding is still open. Only a copy keeps them so.
    Const(u32),
    /// An encoded constant, or a register that is not allocated.
    Fixed(Operand),
}

impl Arg {
    pub const EXEC: Arg = Arg::Fixed(Operand::EXEC);
    pub const VCC: Arg = Arg::Fixed(Operand::VCC);

    pub fn reg(self) -> Option<Reg> {
        match self {
            Arg::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Arg::Reg(Reg { bank: Bank::Vector, .. }))
    }
}

impl From<Reg> for Arg {
    fn from(reg: Reg) -> Arg {
        Arg::Reg(reg)
    }
}

/// What decides a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    /// The whole wave goes one way, by `scc`.
    Uniform,
    /// Lanes go both ways. Instructions next to the markers have already changed `exec`.
    Divergent,
}

/// The memory accesses that must be complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Drain {
    /// None. Like the others, it keeps instructions from moving across it.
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
}

/// What a [`Node`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The instruction `op`.
    Real,
    /// One dword, from `src[0]` to `dst[0]`. It does not change `scc`.
    Copy,
    /// A copy at the end of a loop, whose destination the next iteration reads.
    Carry,
    /// Writes `src[0]` to the spill slots from `imm` on.
    Spill,
    /// Reads them into `dst[0]`.
    Reload,
    Drain(Drain),
    If(Test),
    Else(Test),
    EndIf,
    Loop,
    Exit(Test),
    /// The end of a loop. The units in `Function::loop_units[imm]` were made inside it.
    Continue,
    /// Nothing: it was dead.
    Deleted,
}

/// One entry of a function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub op: Op,
    pub dst: [Arg; 2],
    pub src: [Arg; 4],
    pub imm: i32,
    pub modifiers: Modifiers,
    /// A move or a `v_permlane` that leaves some lanes as they were has its destination as an
    /// extra source.
    pub dpp: Option<Dpp16>,
    pub cache: CachePolicy,
    /// It runs where it stands, even if nothing uses its result.
    pub is_pinned: bool,
    /// It is a product that may run while some lanes are off. Hardware writes their registers too.
    pub spares_idle_lanes: bool,
}

impl Node {
    #[inline]
    pub fn new(op: Op, dst: &[Arg], src: &[Arg]) -> Node {
        let mut node = Node { op, ..Node::pseudo(Kind::Real) };
        node.dst[..dst.len()].copy_from_slice(dst);
        node.src[..src.len()].copy_from_slice(src);
        node
    }

    #[inline]
    pub fn pseudo(kind: Kind) -> Node {
        Node {
            kind,
            op: Op::SNop,
            dst: [Arg::None; 2],
            src: [Arg::None; 4],
            imm: 0,
            modifiers: Modifiers::default(),
            dpp: None,
            cache: CachePolicy::NONE,
            is_pinned: false,
            spares_idle_lanes: false,
        }
    }

    #[inline]
    pub fn copy(to: Reg, from: Arg) -> Node {
        Node { kind: Kind::Copy, ..Node::new(Op::SNop, &[to.into()], &[from]) }
    }

    /// Whether it does nothing but write its virtual destinations, and perhaps `scc`.
    #[inline]
    pub fn is_removable(&self) -> bool {
        match self.kind {
            Kind::Copy | Kind::Reload => true,
            Kind::Real => {
                let info = self.op.info();
                let writes_memory = info.access.is_some_and(|access| !access.is_load());
                let has_result = self.dst[0].reg().is_some() || info.format == Format::Sopc;
                has_result
                    && !writes_memory
                    && !self.is_pinned
                    && !info.has(Flag::WritesExec)
                    && self.dst[1] != Arg::VCC
            }
            _ => false,
        }
    }

    /// The virtual registers that it adds to, if it is a matrix product.
    pub fn sums(&self) -> Option<Reg> {
        self.dst[0].reg().filter(|_| self.kind == Kind::Real && self.op.info().matrix.is_some())
    }

    /// Whether it reads memory or LDS into vector registers, and changes nothing else.
    #[inline]
    pub fn is_vector_load(&self) -> bool {
        let format = self.op.format();
        (format.is_vmem() || format == Format::Ds) && self.kind == Kind::Real && self.is_removable()
    }
}

/// A value that hardware puts in registers before the first instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    DispatchPointer,
    QueuePointer,
    KernargPointer,
    DispatchId,
    WorkgroupId(usize),
    ThreadId(usize),
}

/// What a unit is part of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UnitInfo {
    /// Its whole group.
    pub group: Reg,
    pub role: Role,
}

/// What the allocator should know about a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// It is written more than once: values merge in it, or an atomic returns in its data.
    Variable,
    /// The mask of a vector instruction, whose encoding is shorter if it is `vcc`.
    LaneMask,
    /// It carries a spilled value to or from one instruction, so spilling it would gain nothing.
    Temporary,
}

/// One kernel.
#[derive(Default)]
pub(crate) struct Function {
    pub nodes: Vec<Node>,
    pub units: Vec<UnitInfo>,
    pub inputs: Vec<(Input, Reg)>,
    pub loop_units: Vec<Range<usize>>,
    /// The last axis whose thread id is read.
    pub last_thread_id: u8,
    /// The axes whose workgroup id is read.
    pub workgroup_ids: [bool; 3],
}

impl Function {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.units.clear();
        self.inputs.clear();
        self.loop_units.clear();
        (self.last_thread_id, self.workgroup_ids) = (0, [false; 3]);
    }

    #[inline]
    pub fn new_group(&mut self, bank: Bank, width: usize, role: Role) -> Reg {
        let group = Reg { first: Unit(self.units.len() as u32), width: width as u8, bank };
        (0..width).for_each(|_| self.units.push(UnitInfo { group, role }));
        group
    }

    /// The whole group that `reg` is part of.
    #[inline]
    pub fn group_of(&self, reg: Reg) -> Reg {
        self.units[reg.first.index()].group
    }
}

/// The multiple of registers at which a tuple must start.
pub(crate) fn alignment(bank: Bank, width: usize, aligned_vectors: bool) -> usize {
    match (bank, width) {
        (_, 1) => 1,
        (Bank::Vector, _) => 1 + usize::from(aligned_vectors),
        (Bank::Scalar, 2) => 2,
        (Bank::Scalar, _) => 4,
    }
}
