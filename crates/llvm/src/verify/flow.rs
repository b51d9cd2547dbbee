//! The shape of blocks, the edges of phis, and dominance.

use wavelift_base::{Diagnostic, Result, Span, dominators};

use crate::{Block, Body, EntityRef, Local, Value};

pub(super) fn check(body: &Body, function: Span) -> Result<()> {
    if body.blocks().first() != Some(&Block::ENTRY) || body.blocks().len() != body.block_count() {
        let cause = "this function lacks a block, or does not start with its entry";
        return Err(Diagnostic::new(function, cause, "give each block instructions"));
    }
    body.blocks().iter().try_for_each(|&block| check_shape(body, block, function))?;
    check_edges(body)?;
    check_dominance(body)
}

fn refuse(body: &Body, local: Local, cause: &str, remedy: &str) -> Result<()> {
    Err(Diagnostic::new(body[local].span, cause, remedy))
}

fn check_shape(body: &Body, block: Block, function: Span) -> Result<()> {
    let mut instructions = body.instructions(block);
    if instructions.next_back().is_none_or(|last| !body[last].op.is_terminator()) {
        let remedy = "end it with `br`, `switch`, `ret` or `unreachable`";
        return Err(Diagnostic::new(
            function,
            "a block of this function has no terminator",
            remedy,
        ));
    }
    let mut rest = instructions.skip_while(|&local| body[local].op.is_phi());
    match rest.find(|&local| body[local].op.is_phi() || body[local].op.is_terminator()) {
        Some(local) if body[local].op.is_phi() => refuse(
            body,
            local,
            "this `phi` comes after another instruction",
            "move it to the top of its block",
        ),
        Some(local) => {
            refuse(body, local, "instructions follow this terminator", "start a block for them")
        }
        None => Ok(()),
    }
}

fn check_edges(body: &Body) -> Result<()> {
    let mut edges: Vec<(Block, Block)> = Vec::new();
    for &from in body.blocks() {
        if body.successors(from).any(|to| to == Block::ENTRY) {
            let (cause, remedy) = ("this branches to the entry block", "put a new entry before it");
            return refuse(body, body.terminator(from), cause, remedy);
        }
        edges.extend(body.successors(from).map(|to| (to, from)));
    }
    edges.sort_unstable();
    let mut incoming: Vec<(Value, Block)> = Vec::new();
    for &block in body.blocks() {
        let into = &edges[edges.partition_point(|edge| edge.0 < block)..];
        let into = &into[..into.partition_point(|edge| edge.0 == block)];
        for phi in body.phis(block) {
            incoming.clear();
            incoming.extend(body.incoming(phi));
            incoming.sort_unstable_by_key(|pair| pair.1);
            if !incoming.iter().map(|pair| pair.1).eq(into.iter().map(|edge| edge.1)) {
                let cause = match incoming.len() <= into.len() {
                    true => "this `phi` lacks a value for an edge into its block",
                    false => "this `phi` has more values than its block has edges into it",
                };
                return refuse(body, phi, cause, "list each branch to the block once");
            }
            if incoming.array_windows().any(|[a, b]| a.1 == b.1 && a.0 != b.0) {
                return refuse(
                    body,
                    phi,
                    "this `phi` has two values for one block",
                    "make them the same",
                );
            }
        }
    }
    Ok(())
}

fn check_dominance(body: &Body) -> Result<()> {
    let subtrees = dominator_subtrees(body);
    // The arguments are in the entry.
    let mut homes = vec![Block::ENTRY; body.local_count()];
    for &block in body.blocks() {
        body.instructions(block).for_each(|local| homes[local.index()] = block);
    }
    let dominates = |above: Block, below: Block| {
        let (above, below) = (&subtrees[above.index()], &subtrees[below.index()]);
        below.is_empty() || above.contains(&below.start)
    };
    for &block in body.blocks().iter().filter(|block| !subtrees[block.index()].is_empty()) {
        let first = body.terminator(block).index() + 1 - body.instructions(block).len();
        for user in body.instructions(block) {
            let is_sound = if body[user].op.is_phi() {
                let mut used =
                    body.incoming(user).filter_map(|(it, from)| Some((it.as_local()?, from)));
                used.all(|(local, from)| dominates(homes[local.index()], from))
            } else {
                body.operands(user).iter().filter_map(|it| it.as_local()).all(|local| {
                    let home = || homes[local.index()];
                    (first..user.index()).contains(&local.index())
                        || if home() == block { local < user } else { dominates(home(), block) }
                })
            };
            if !is_sound {
                let cause = "this uses a value before its definition, on some path";
                return refuse(
                    body,
                    user,
                    cause,
                    "define it on every path that leads here, or use a `phi`",
                );
            }
        }
    }
    Ok(())
}

/// For each block, the numbers of those that it dominates, in a preorder of the dominator tree. Its
/// own is the first. The range is empty if the entry does not reach the block.
fn dominator_subtrees(body: &Body) -> Vec<std::ops::Range<usize>> {
    // Breadth first, so that a block comes after its dominators.
    let (mut reached, mut positions) = (vec![Block::ENTRY], vec![None; body.block_count()]);
    let mut successors: Vec<Vec<usize>> = Vec::new();
    positions[0] = Some(0);
    while let Some(&block) = reached.get(successors.len()) {
        let position = |next: Block| {
            *positions[next.index()].get_or_insert_with(|| {
                reached.push(next);
                reached.len() - 1
            })
        };
        successors.push(body.successors(block).map(position).collect());
    }
    let (parents, mut sizes) = (dominators(&successors), vec![1; reached.len()]);
    for node in (1..reached.len()).rev() {
        sizes[parents[node]] += sizes[node];
    }
    let (mut subtrees, mut next_free) = (vec![0..0; body.block_count()], vec![1; reached.len()]);
    subtrees[0] = 0..reached.len();
    for node in 1..reached.len() {
        let start = next_free[parents[node]];
        next_free[parents[node]] += sizes[node];
        next_free[node] = start + 1;
        subtrees[reached[node].index()] = start..start + sizes[node];
    }
    subtrees
}
