//! The dependencies that hardware does not check, and software must keep apart.

mod matrix;
mod rdna;
mod scalar_reuse;
mod wait_states;

use std::collections::HashSet;
use std::hash::Hash;

use wavelift_isa::{Format, Op, Operand};
use wavelift_target::{Feature, TargetId};

use crate::descriptor::Allowance;
use crate::finding::{Findings, Rule};
use crate::flow;
use crate::graph::{Graph, Node};
use crate::registers::{self, Register};

pub(crate) fn check(
    graph: &Graph,
    target: TargetId,
    allowance: &Allowance,
    findings: &mut Findings,
) {
    for (index, node) in graph.nodes.iter().enumerate() {
        if graph.chip.has(Feature::ManualWaitStates) {
            wait_states::check(graph, index, findings);
        }
        if target.may_replay() {
            check_replay(graph, index, findings);
        }
        rdna::check(graph, index, findings);
        check_operands(graph, node, allowance, findings);
    }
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

fn shared(a: &[Register], b: &[Register]) -> Option<Register> {
    a.iter().copied().find(|register| b.contains(register))
}

/// After a page fault, hardware runs a whole run of memory instructions again.
fn check_replay(graph: &Graph, index: usize, findings: &mut Findings) {
    let node = &graph.nodes[index];
    let is_scalar = |node: &Node| {
        (node.format() == Format::Smem || node.format().is_vmem())
            .then(|| node.format() == Format::Smem)
    };
    if is_scalar(node).is_none() {
        return;
    }
    let conflict = |earlier: &Node| {
        [(node, earlier), (earlier, node), (node, node), (earlier, earlier)]
            .into_iter()
            .find_map(|(writer, reader)| shared(&writer.writes, &reader.reads))
    };
    // A run begins with the first instruction that writes a register.
    let in_run = |earlier: &Node| is_scalar(earlier) == is_scalar(node);
    let has_begun = look_back(graph, index, (), |earlier, ()| match in_run(earlier) {
        true if !earlier.writes.is_empty() => Look::Found,
        true => Look::Past(()),
        false => Look::Clear,
    });
    let within = |reach: u8| {
        look_back(graph, index, 1, |earlier, distance| match in_run(earlier) {
            true if conflict(earlier).is_some() => Look::Found,
            true if distance < reach => Look::Past(distance + 1),
            _ => Look::Clear,
        })
    };
    // No more than 64 accesses can be outstanding.
    let reaches = [(Rule::Replay, 5), (Rule::LongReplay, 64)];
    if has_begun.is_some()
        && let Some((rule, earlier)) =
            reaches.into_iter().find_map(|(rule, reach)| Some((rule, within(reach)?.0)))
        && let Some(register) = conflict(earlier)
    {
        let message = format_args!(
            "it may be replayed together with the access at {:#x}, and they overwrite {register}, which they read; put `s_nop 0` between them",
            earlier.address
        );
        findings.at(rule, node, message);
    }
}

fn check_operands(graph: &Graph, node: &Node, allowance: &Allowance, findings: &mut Findings) {
    let (chip, inst) = (graph.chip, node.inst());
    match (inst.op, inst.src[0]) {
        (Op::VMadU64U32 | Op::VMadI64I32, _) if chip.has(Feature::MadOverlapBug) => {
            let factors: Vec<_> = (0..2)
                .flat_map(|i| registers::source(inst, i, chip))
                .filter(|register| register.is_vector())
                .collect();
            if let Some(register) = shared(&node.writes, &factors) {
                findings.at(
                    Rule::Operands,
                    node,
                    format_args!("its result overlaps the factor in {register}"),
                );
            }
        }
        (Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64, Operand::Vgpr(count))
            if chip.has(Feature::ShiftLastRegisterBug)
                && u32::from(count) + 1 == allowance.vector_share =>
        {
            findings.at(
                Rule::Operands,
                node,
                "its count is in the last vector register that the wave has",
            );
        }
        _ => {}
    }
}
