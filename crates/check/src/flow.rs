//! Carries a state forward along every path, until what may be true at each place stops growing.

use std::collections::BTreeSet;

use crate::finding::{Findings, Rule};
use crate::graph::Graph;

/// The text of a finding, which is made only if the finding is kept.
pub(crate) type Message<'a> = &'a dyn Fn() -> String;

/// What may be true between two instructions.
pub(crate) trait State: Clone + Default + PartialEq {
    /// Adds what may be true on another path.
    fn merge(&mut self, other: &Self);

    /// Passes over instruction `index`. What it breaks is told to `report`, and then taken as mended.
    fn step(&mut self, graph: &Graph, index: usize, report: &mut dyn FnMut(Rule, Message));
}

pub(crate) fn solve<S: State>(graph: &Graph, findings: &mut Findings) {
    let Some(entry) = graph.entry else { return };
    // A state is kept only where paths join or part.
    let starts_block = |index: usize| match graph.nodes[index].predecessors[..] {
        [only] => index == entry || graph.nodes[only].successors.len() > 1,
        _ => true,
    };
    let run_block =
        |mut index: usize, state: &mut S, report: &mut dyn FnMut(usize, Rule, Message)| loop {
            state.step(graph, index, &mut |rule, message| report(index, rule, message));
            match graph.nodes[index].successors[..] {
                [next] if !starts_block(next) => index = next,
                _ => return index,
            }
        };

    let mut states: Vec<Option<S>> = vec![None; graph.nodes.len()];
    states[entry] = Some(S::default());
    let mut changed = BTreeSet::from([entry]);
    while let Some(start) = changed.pop_first() {
        let mut state = states[start].clone().unwrap_or_default();
        let last = run_block(start, &mut state, &mut |_, _, _| {});
        for &next in &graph.nodes[last].successors {
            let mut merged = states[next].clone().unwrap_or_default();
            merged.merge(&state);
            if states[next].as_ref() != Some(&merged) {
                states[next] = Some(merged);
                changed.insert(next);
            }
        }
    }
    for (start, state) in states.into_iter().enumerate() {
        if let Some(mut state) = state {
            run_block(start, &mut state, &mut |index, rule, message| {
                findings.at(rule, &graph.nodes[index], message())
            });
        }
    }
}
