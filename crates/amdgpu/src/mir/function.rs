//! One kernel's nodes, and the table of its units.

use wavelift_target::Chip;

use super::{Arg, Bank, Node, Reg, Unit, alignment};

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

/// What may become of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It may yet become part of a wider group.
    Loose,
    /// It comes from a loop that has ended, and only that loop may decide where it lies.
    Settled,
    /// It stays as it is: hardware places it, or the allocator has made it.
    Fixed,
    /// The mask of a vector instruction, whose encoding is shorter if it is `vcc`.
    LaneMask,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct UnitInfo {
    /// Its whole group.
    pub group: Reg,
    pub role: Role,
    /// The unit that it has become, or itself.
    successor: Unit,
    /// The unit whose value it holds after a spill, or itself.
    pub origin: Unit,
}

/// One dword of a parallel copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Move {
    pub to: Reg,
    pub from: Arg,
}

#[derive(Default)]
pub(crate) struct Function {
    pub nodes: Vec<Node>,
    pub units: Vec<UnitInfo>,
    /// The parallel copies.
    pub edges: Vec<Vec<Move>>,
    pub inputs: Vec<(Input, Reg)>,
    /// The last axis whose thread id is read.
    pub last_thread_id: u8,
    /// The axes whose workgroup id is read.
    pub workgroup_ids: [bool; 3],
    /// All waves of a workgroup are known to meet at one place, whenever they meet.
    pub barriers_align: bool,
    /// It writes a hardware register after it has computed with floats, so those stay in their blocks.
    pub changes_mode: bool,
    has_old_names: bool,
    /// The nodes from before the last [`Function::rebuild`], whose memory serves the next.
    former_nodes: Vec<Node>,
}

impl Function {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.units.clear();
        self.edges.clear();
        self.inputs.clear();
        (self.last_thread_id, self.workgroup_ids) = (0, [false; 3]);
        self.barriers_align = false;
        self.changes_mode = false;
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn clone_from(&mut self, other: &Function) {
        self.nodes.clone_from(&other.nodes);
        self.units.clone_from(&other.units);
        self.edges.clone_from(&other.edges);
        self.inputs.clone_from(&other.inputs);
        (self.last_thread_id, self.workgroup_ids) = (other.last_thread_id, other.workgroup_ids);
        self.barriers_align = other.barriers_align;
        self.changes_mode = other.changes_mode;
    }

    #[inline]
    pub fn new_group(&mut self, bank: Bank, width: usize, role: Role) -> Reg {
        let group = Reg { first: Unit(self.units.len() as u32), width: width as u8, bank };
        for unit in group.units().map(|unit| Unit(unit as u32)) {
            self.units.push(UnitInfo { group, role, successor: unit, origin: unit });
        }
        group
    }

    /// The whole group that `reg` is part of.
    #[inline]
    pub fn group_of(&self, reg: Reg) -> Reg {
        self.units[reg.first.index()].group
    }

    /// One unit as an operand.
    #[inline]
    pub fn reg(&self, unit: usize) -> Reg {
        Reg { first: Unit(unit as u32), width: 1, bank: self.units[unit].group.bank }
    }

    /// Whether an instruction can name these units together.
    #[inline]
    pub fn is_tuple(&self, reg: Reg, chip: &Chip) -> bool {
        let (group, width) = (self.group_of(reg), usize::from(reg.width));
        let start = reg.first.index() - group.first.index();
        start.is_multiple_of(alignment(reg.bank, width, chip))
            && start + width <= group.width.into()
    }

    /// The role of `reg`, if it is a whole group.
    #[inline]
    pub fn role(&self, reg: Reg) -> Option<Role> {
        let info = self.units[reg.first.index()];
        (info.group == reg).then_some(info.role)
    }

    /// Keeps what follows a loop from adopting the group of `reg`.
    pub fn settle(&mut self, reg: Reg) {
        let group = self.group_of(self.current(reg));
        for unit in self.units[group.units()].iter_mut().filter(|it| it.role == Role::Loose) {
            unit.role = Role::Settled;
        }
    }

    /// Makes a loose group the part `place` of a new one, which saves copying it there. Operands
    /// keep the old name until [`clean`](super::clean) has run.
    pub fn adopt(&mut self, group: Reg, place: Reg) {
        self.has_old_names = true;
        for (old, new) in group.units().zip(place.parts()) {
            self.units[old].successor = new.first;
        }
    }

    /// `reg` under the name that it has now.
    #[inline]
    pub fn current(&self, mut reg: Reg) -> Reg {
        while self.units[reg.first.index()].successor != reg.first {
            reg.first = self.units[reg.first.index()].successor;
        }
        reg
    }

    /// The moves of a parallel copy, or none.
    #[inline]
    pub fn moves(&self, node: &Node) -> &[Move] {
        if node.kind.is_edge() { &self.edges[node.imm as usize] } else { &[] }
    }

    #[inline]
    pub fn reads<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = Reg> + 'a {
        node.sources().chain(self.moves(node).iter().filter_map(|each| each.from.reg()))
    }

    /// Visits each unit of those registers, without the cost of a chain of iterators.
    #[inline(always)]
    pub fn for_each_read(&self, node: &Node, mut visit: impl FnMut(usize)) {
        let mut visit_units = |arg: &Arg| {
            if let Arg::Reg(reg) = arg {
                reg.units().for_each(&mut visit);
            }
        };
        match node.kind.is_edge() {
            true => self.moves(node).iter().for_each(|each| visit_units(&each.from)),
            false => node.used_sources().iter().for_each(visit_units),
        }
    }

    #[inline]
    pub fn writes<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = Reg> + 'a {
        node.results().chain(self.moves(node).iter().map(|each| each.to))
    }

    /// Gives every operand the name that it has now.
    pub fn rename(&mut self) {
        if std::mem::take(&mut self.has_old_names) {
            self.rewrite(Function::current);
        }
    }

    /// Empties `nodes`, and lets `fill` make them anew from the old ones.
    #[inline]
    pub fn rebuild(&mut self, fill: impl FnOnce(&mut Function, &[Node])) {
        let old = std::mem::replace(&mut self.nodes, std::mem::take(&mut self.former_nodes));
        self.nodes.clear();
        self.nodes.reserve(old.len());
        fill(self, &old);
        self.former_nodes = old;
    }

    /// Brings back the nodes from before the last rebuild, which must have changed nothing else.
    pub fn undo_rebuild(&mut self) {
        std::mem::swap(&mut self.nodes, &mut self.former_nodes);
    }

    /// Puts each node before the one that `places` names. One that names itself stays, and those
    /// that come to one place keep their order.
    pub fn move_nodes(&mut self, places: &[u32]) {
        let moves = places.iter().copied().zip(0..).filter(|(place, node)| place != node);
        let mut moves: Vec<(u32, u32)> = moves.collect();
        moves.sort_by_key(|it| it.0);
        let mut moves = moves.into_iter().peekable();
        self.rebuild(|Function { nodes, .. }, old| {
            for ((node, &place), here) in old.iter().zip(places).zip(0..) {
                while let Some((_, moved)) = moves.next_if(|&it| it < (here, here)) {
                    nodes.push(old[moved as usize]);
                }
                if place == here {
                    nodes.push(*node);
                }
            }
            nodes.extend(moves.map(|(_, moved)| old[moved as usize]));
        });
    }

    /// Changes every operand.
    pub fn rewrite(&mut self, change: impl Fn(&Function, Reg) -> Reg) {
        let (mut nodes, mut edges) =
            (std::mem::take(&mut self.nodes), std::mem::take(&mut self.edges));
        let rewrite = |arg: &mut Arg| {
            if let Arg::Reg(reg) = arg {
                *reg = change(self, *reg);
            }
        };
        for node in &mut nodes {
            node.dst.iter_mut().for_each(rewrite);
            node.src.iter_mut().for_each(rewrite);
        }
        for Move { to, from } in edges.iter_mut().flatten() {
            *to = change(self, *to);
            rewrite(from);
        }
        (self.nodes, self.edges) = (nodes, edges);
    }
}
