//! Issues loads together, by holding back the instructions that would wait for them.
//!
//! It works within straight-line code, and nothing passes a store, a fence or a change of `exec`.

use wavelift_isa::Flag;

use crate::mir::{Arg, Bank, Function, Kind, Node, Test};

/// The most vector registers that may be written ahead of what is held back.
const WINDOW_REGISTERS: usize = 40;

#[derive(Default)]
pub(crate) struct Scheduler {
    input: Vec<Node>,
    held: Vec<Node>,
    /// For each unit, the window in which a load or a held instruction wrote it.
    late: Vec<u32>,
    window: u32,
    written_ahead: usize,
    holds_scalars: bool,
}

impl Scheduler {
    pub(crate) fn cluster_loads(&mut self, function: &mut Function) {
        let mut input = std::mem::take(&mut self.input);
        input.clear();
        std::mem::swap(&mut input, &mut function.nodes);
        self.late.clear();
        self.late.resize(function.units.len(), 0);
        self.window = 1;
        for (i, node) in input.iter().enumerate() {
            self.place(node, &input[i + 1..], &mut function.nodes);
        }
        self.input = input;
    }

    fn place(&mut self, node: &Node, following: &[Node], out: &mut Vec<Node>) {
        let is_load = node.is_vector_load();
        if self.written_ahead == 0 && !is_load {
            return out.push(*node);
        }
        let mut sources =
            node.src.iter().filter_map(|source| source.reg()).flat_map(|reg| reg.units());
        let waits = sources.any(|unit| self.late[unit] == self.window);
        let names_vcc = node.dst[1] == Arg::VCC || node.src[3] == Arg::VCC;
        let result = node.dst[0].reg().filter(|reg| reg.bank == Bank::Vector);
        let width = result.map_or(0, |reg| usize::from(reg.width));

        let releases = if is_load {
            waits || self.written_ahead + width > WINDOW_REGISTERS
        } else if !node.is_removable() && !names_vcc {
            true
        } else if node.op.has(Flag::ReadsScc) {
            waits
        } else if node.op.has(Flag::WritesScc) && reads_scc_first(following) {
            // Nothing that changes `scc` may come between this and its reader.
            waits || self.holds_scalars
        } else if waits || names_vcc {
            self.holds_scalars |= node.op.has(Flag::WritesScc);
            self.mark_late(node);
            return self.held.push(*node);
        } else {
            self.written_ahead + width > WINDOW_REGISTERS
        };
        if releases {
            out.append(&mut self.held);
            (self.window, self.written_ahead, self.holds_scalars) = (self.window + 1, 0, false);
        }
        if is_load {
            self.mark_late(node);
        }
        if is_load || !self.held.is_empty() {
            self.written_ahead += width;
        }
        out.push(*node);
    }

    fn mark_late(&mut self, node: &Node) {
        let units = node.dst.iter().filter_map(|result| result.reg()).flat_map(|reg| reg.units());
        units.for_each(|unit| self.late[unit] = self.window);
    }
}

/// Whether the first of these that is not a copy reads `scc`. Selection puts nothing else between
/// a writer and its reader.
fn reads_scc_first(nodes: &[Node]) -> bool {
    nodes.iter().find(|node| node.kind != Kind::Copy).is_some_and(|node| {
        node.op.has(Flag::ReadsScc)
            || matches!(node.kind, Kind::If(Test::Uniform) | Kind::Exit(Test::Uniform))
    })
}
