//! The dependencies that hardware does not check, and software must keep apart.

mod clauses;
mod forms;
mod matrix;
mod operands;
mod rdna;
mod replay;
mod scalar_reuse;
mod wait_states;

use std::collections::HashSet;
use std::hash::Hash;

use wavelift_isa::Op;
use wavelift_target::{Feature, TargetId};

use crate::descriptor::Allowance;
use crate::finding::Findings;
use crate::flow;
use crate::graph::{Graph, Node};
use crate::registers::Register;

pub(crate) fn check(
    graph: &Graph,
    target: TargetId,
    allowance: &Allowance,
    findings: &mut Findings,
) {
    for (index, node) in graph.nodes.iter().enumerate() {
        if target.may_replay() {
            replay::check(graph, index, findings);
        }
        rdna::check(graph, index, findings);
        clauses::check(graph, index, findings);
        forms::check(node, graph.chip, allowance, findings);
        operands::check(node, graph.chip, findings);
    }
    wait_states::check(graph, findings);
    matrix::check(graph, findings);
    if graph.chip.has(Feature::SgprReadHazard) {
        flow::solve::<scalar_reuse::Unsettled>(graph, findings);
    }
}

/// What a search makes of one earlier instruction.
enum Look<S> {
    Found,
    /// The search goes on before it, in this state.
    Past(S),
    /// Nothing before it matters.
    Clear,
}

/// Walks back from instruction `start` along every path, until `look` finds something.
fn look_back<'g, S: Copy + Eq + Hash>(
    graph: &'g Graph,
    start: usize,
    state: S,
    look: impl Fn(&Node, S) -> Look<S>,
) -> Option<(&'g Node, S)> {
    let mut seen = HashSet::new();
    let mut unvisited = vec![(start, state)];
    while let Some((later, state)) = unvisited.pop() {
        for &index in &graph.nodes[later].predecessors {
            match look(&graph.nodes[index], state) {
                Look::Found => return Some((&graph.nodes[index], state)),
                Look::Past(next) if seen.insert((index, next)) => unvisited.push((index, next)),
                Look::Past(_) | Look::Clear => {}
            }
        }
    }
    None
}

/// An earlier instruction that has fewer wait states before instruction `start` than `needed`
/// gives for it, and how many it has. No instruction needs more than `longest`.
fn too_close<'g>(
    graph: &'g Graph,
    start: usize,
    longest: u8,
    needed: impl Fn(&Node) -> u8,
) -> Option<(&'g Node, u8)> {
    look_back(graph, start, 0, |earlier, passed| match passed + wait_states_of(earlier) {
        _ if needed(earlier) > passed => Look::Found,
        passed if passed < longest => Look::Past(passed),
        _ => Look::Clear,
    })
}

fn wait_states_of(node: &Node) -> u8 {
    1 + if node.op() == Op::SNop { (node.inst().imm & 15) as u8 } else { 0 }
}

fn shared(a: &[Register], b: &[Register]) -> Option<Register> {
    a.iter().copied().find(|register| b.contains(register))
}
