//! The instructions that say what may come after them: `s_clause` and the scalar invalidations.

use std::mem::{Discriminant, discriminant};

use wavelift_isa::{AccessKind, Flag, Format, Op};
use wavelift_target::{Chip, Feature};

use crate::finding::{Findings, Rule};
use crate::graph::{Graph, Node};

pub(super) fn check(graph: &Graph, index: usize, findings: &mut Findings) {
    let node = &graph.nodes[index];
    let is_gfx9 = graph.chip.has(Feature::ManualWaitStates);
    match node.op() {
        Op::SClause => check_clause(graph, index, findings),
        Op::SDcacheInv | Op::SGl1Inv if !is_gfx9 => {
            let mut neighbours = node.predecessors.iter().chain(&node.successors);
            if neighbours.any(|&other| graph.nodes[other].format() == Format::Smem) {
                let message = "it is next to another scalar memory instruction";
                findings.at(Rule::Clause, node, message);
            }
        }
        Op::SIcacheInv if is_gfx9 => {
            let other = graph.nodes[index + 1..].iter().take(16).find(|it| it.op() != Op::SNop);
            if let Some(other) = other.filter(|it| !leaves(it.op())) {
                let message = "it may have been fetched before the `s_icache_inv` before it";
                findings.at(Rule::InstructionCache, other, message);
            }
        }
        _ => {}
    }
}

fn leaves(op: Op) -> bool {
    op == Op::SEndpgm || op.has(Flag::Jumps)
}

/// What the instructions of a clause have in common.
#[derive(Clone, Copy, PartialEq)]
enum ClauseType {
    Vector,
    ScalarMemory,
    Lds,
    Memory { is_flat: bool, access: Option<Discriminant<AccessKind>> },
}

fn clause_type(node: &Node, chip: &Chip) -> Option<ClauseType> {
    let access = node.op().info().access.map(|access| discriminant(&access.kind));
    Some(match node.format() {
        format if format.is_salu() || node.op().has(Flag::CacheControl) => return None,
        format if format.is_valu() => ClauseType::Vector,
        Format::Smem => ClauseType::ScalarMemory,
        Format::Ds => ClauseType::Lds,
        format => ClauseType::Memory {
            is_flat: format == Format::Flat,
            access: access.filter(|_| chip.has(Feature::ClausesByAccess)),
        },
    })
}

fn check_clause(graph: &Graph, index: usize, findings: &mut Findings) {
    let (chip, start) = (graph.chip, &graph.nodes[index]);
    let mut members = graph.nodes[index + 1..].iter().take((start.inst().imm & 63) as usize + 1);
    let Some(first) = members.next() else { return };
    let stranger = match clause_type(first, chip) {
        None => Some(first),
        wanted => members.find(|member| match member.op() {
            Op::SNop | Op::SSleep | Op::STrap => false,
            Op::SDelayAlu => wanted == Some(ClauseType::Vector),
            _ => clause_type(member, chip) != wanted,
        }),
    };
    if let Some(stranger) = stranger {
        let message =
            format_args!("it cannot be in the clause that starts at {:#x}", start.address);
        findings.at(Rule::Clause, stranger, message);
    }
}
