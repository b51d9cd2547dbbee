//! Immediate dominators, by Lengauer and Tarjan's simple method. The iterative ones take quadratic
//! time on deeply nested loops.

/// The immediate dominator of each node of a graph that node 0 reaches all of. That one is its own.
pub fn dominators(successors: &[Vec<usize>]) -> Vec<usize> {
    // From here on, a node goes by its number in preorder.
    let (nodes, parents, numbers) = preorder(successors);
    let count = nodes.len();
    let mut predecessors = vec![Vec::new(); count];
    for (from, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&to| predecessors[numbers[to]].push(numbers[from]));
    }
    let mut forest = Forest {
        semi: (0..count).collect(),
        ancestors: vec![None; count],
        best: (0..count).collect(),
        path: Vec::new(),
    };
    let (mut immediate, mut waiting) = (vec![0; count], vec![Vec::new(); count]);
    for node in (1..count).rev() {
        for &source in &predecessors[node] {
            let best = forest.best_above(source);
            forest.semi[node] = forest.semi[node].min(forest.semi[best]);
        }
        waiting[forest.semi[node]].push(node);
        let parent = parents[node];
        forest.ancestors[node] = Some(parent);
        for below in std::mem::take(&mut waiting[parent]) {
            let best = forest.best_above(below);
            immediate[below] = if forest.semi[best] < parent { best } else { parent };
        }
    }
    for node in 1..count {
        if immediate[node] != forest.semi[node] {
            immediate[node] = immediate[immediate[node]];
        }
    }
    numbers.iter().map(|&number| nodes[immediate[number]]).collect()
}

/// The nodes in preorder, the number of each one's parent, and the number of each node.
fn preorder(successors: &[Vec<usize>]) -> (Vec<usize>, Vec<usize>, Vec<usize>) {
    const UNSEEN: usize = usize::MAX;
    let (mut nodes, mut parents) = (Vec::new(), Vec::new());
    let mut numbers = vec![UNSEEN; successors.len()];
    let mut stack = Vec::from_iter(successors.first().map(|_| (0, 0)));
    while let Some((node, parent)) = stack.pop() {
        if numbers[node] == UNSEEN {
            numbers[node] = nodes.len();
            stack.extend(successors[node].iter().map(|&next| (next, numbers[node])));
            nodes.push(node);
            parents.push(parent);
        }
    }
    (nodes, parents, numbers)
}

/// The part of the search tree that has been processed, with its paths compressed.
struct Forest {
    /// The semidominator of each node.
    semi: Vec<usize>,
    ancestors: Vec<Option<usize>>,
    /// The node with the least semidominator from each one up to, but without, its ancestor.
    best: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// The node with the least semidominator from `node` up to, but without, its root.
    fn best_above(&mut self, node: usize) -> usize {
        let mut at = node;
        while let Some(above) = self.ancestors[at].filter(|&it| self.ancestors[it].is_some()) {
            self.path.push((at, above));
            at = above;
        }
        while let Some((at, above)) = self.path.pop() {
            if self.semi[self.best[above]] < self.semi[self.best[at]] {
                self.best[at] = self.best[above];
            }
            self.ancestors[at] = self.ancestors[above];
        }
        self.best[node]
    }
}

#[cfg(test)]
mod tests {
    use wavelift_testkit::Random;

    /// Which nodes can be reached without passing `avoided`.
    fn reached(successors: &[Vec<usize>], avoided: usize) -> Vec<bool> {
        let (mut seen, mut stack) = (vec![false; successors.len()], vec![0]);
        while let Some(node) = stack.pop() {
            if node != avoided && !std::mem::replace(&mut seen[node], true) {
                stack.extend(&successors[node]);
            }
        }
        seen
    }

    #[test]
    fn they_meet_the_definition_on_random_graphs() {
        let mut random = Random::new(1);
        for count in (0..3000).map(|round| 1 + round % 24) {
            let mut successors = vec![Vec::new(); count];
            for node in 1..count {
                successors[node - 1 - random.below(node.min(3))].push(node);
            }
            for _ in 0..random.below(count) {
                successors[random.below(count)].push(random.below(count));
            }
            let immediate = super::dominators(&successors);
            let up = |&node: &usize| (node != 0).then(|| immediate[node]);
            for avoided in 0..count {
                let escapes = |node| std::iter::successors(Some(node), up).all(|it| it != avoided);
                let claimed: Vec<bool> = (0..count).map(escapes).collect();
                assert_eq!(claimed, reached(&successors, avoided), "{successors:?}");
            }
        }
    }
}
