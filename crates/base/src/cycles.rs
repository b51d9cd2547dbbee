//! Which functions of a call graph cannot be inlined.

use std::collections::HashMap;
use std::hash::Hash;

/// What a depth-first search of a graph finds.
pub struct Cycles<N> {
    /// Nodes that break every cycle, if the edges to them are cut.
    pub heads: Vec<N>,
    /// Every node that is reached, after all that it leads to by the other edges.
    pub postorder: Vec<N>,
}

impl<N: Copy + Eq + Hash> Cycles<N> {
    /// Searches from `root`, and asks once for the successors of each node.
    pub fn from(root: N, mut successors: impl FnMut(N) -> Vec<N>) -> Cycles<N> {
        #[derive(PartialEq)]
        enum State {
            Open,
            Settled,
        }
        let mut found = Cycles { heads: Vec::new(), postorder: Vec::new() };
        let mut states = HashMap::from([(root, State::Open)]);
        let mut path = vec![(root, successors(root).into_iter())];
        while let Some((node, rest)) = path.last_mut() {
            let (node, next) = (*node, rest.next());
            match next.map(|next| (next, states.get(&next))) {
                Some((next, None)) => {
                    states.insert(next, State::Open);
                    path.push((next, successors(next).into_iter()));
                }
                Some((head, Some(State::Open))) => {
                    states.insert(head, State::Settled);
                    found.heads.push(head);
                }
                Some(_) => {}
                None => {
                    states.insert(node, State::Settled);
                    found.postorder.push(node);
                    path.pop();
                }
            }
        }
        found
    }
}
