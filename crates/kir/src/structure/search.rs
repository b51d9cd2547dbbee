//! Turns a wide `switch` into a binary search, before its graph is structured.

use std::ops::Range;

/// The most cases that are tested one by one.
const MAX_LINEAR_CASES: usize = 8;
/// Each target that has other ways in costs a flag at every level of a search.
const MAX_SHARED_TARGETS: usize = 32;

/// A block, or one step in the search of its `switch`.
#[derive(Clone)]
pub struct Step {
    /// The block, by the number that the caller gave it.
    pub block: usize,
    /// Whether it runs the block's instructions. Otherwise it only branches.
    pub is_whole: bool,
    /// The cases that are still possible.
    pub cases: Range<usize>,
    /// The first case of its second successor, if it halves its cases. Otherwise its successors are
    /// the default and then one for each case.
    pub pivot: Option<usize>,
}

/// The steps that block 0 reaches, in reverse postorder, and the successors of each.
///
/// A block that is a `switch` has as its `targets` the default, and then one for each case in
/// rising order. `cases` gives the numbers of those, and is empty for any other block.
pub fn with_searches(
    targets: &[Vec<usize>],
    cases: impl Fn(usize) -> Range<usize>,
) -> (Vec<Step>, Vec<Vec<usize>>) {
    let mut ways_in = vec![0usize; targets.len()];
    targets.iter().flatten().for_each(|&to| ways_in[to] += 1);
    let middle = |cases: &Range<usize>| {
        (cases.len() > MAX_LINEAR_CASES).then(|| cases.start + cases.len() / 2)
    };
    let is_worth_a_search = |block: usize| {
        let mut shared: Vec<_> = targets[block].iter().filter(|&&to| ways_in[to] > 1).collect();
        shared.sort_unstable();
        shared.dedup();
        shared.len() <= MAX_SHARED_TARGETS
    };
    let whole = |block| {
        let pivot = middle(&cases(block)).filter(|_| is_worth_a_search(block));
        Step { block, is_whole: true, cases: cases(block), pivot }
    };

    // At first a block's step has the block's number, and the others follow.
    let mut steps: Vec<Step> = (0..targets.len()).map(whole).collect();
    let mut successors = Vec::<Vec<usize>>::new();
    while let Some(Step { block, is_whole, cases: own, pivot }) =
        steps.get(successors.len()).cloned()
    {
        successors.push(match pivot {
            Some(pivot) => {
                let half = |cases| Step { block, is_whole: false, pivot: middle(&cases), cases };
                steps.extend([own.start..pivot, pivot..own.end].map(half));
                vec![steps.len() - 2, steps.len() - 1]
            }
            None if is_whole => targets[block].clone(),
            None => {
                let first = 1 + own.start - cases(block).start;
                [&targets[block][..1], &targets[block][first..][..own.len()]].concat()
            }
        });
    }

    let (order, mut numbers) = (reverse_postorder(&successors), vec![0; steps.len()]);
    order.iter().enumerate().for_each(|(number, &step)| numbers[step] = number);
    successors.iter_mut().flatten().for_each(|to| *to = numbers[*to]);
    let renumbered = |&step: &usize| (steps[step].clone(), std::mem::take(&mut successors[step]));
    order.iter().map(renumbered).unzip()
}

/// The steps that step 0 reaches. Taking the last successor first puts the first one first.
fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; successors.len()], Vec::new());
    seen[0] = true;
    let mut stack = vec![(0, successors[0].iter())];
    while let Some((_, pending)) = stack.last_mut() {
        match pending.next_back() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                stack.push((next, successors[next].iter()));
            }
            Some(_) => {}
            None => order.extend(stack.pop().map(|(step, _)| step)),
        }
    }
    order.reverse();
    order
}
