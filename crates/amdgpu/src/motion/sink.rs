//! Moves a node down to the block that reads it, if that frees more registers than it holds.
//!
//! It passes whole regions, and enters the arms of a uniform `if`. It never enters a loop, so nothing
//! runs more often than before. A read of LDS moves only past nodes that have no effect.

use wavelift_isa::{Flag, Format, Op};

use super::{WHOLE, flows, movable_result};
use crate::mir::{Arg, Bank, Function, Kind, Node, Reg, Test};

/// How deep in regions a reader may be.
const DEEPEST: usize = 8;

/// An arm, a loop, or the kernel.
#[derive(Clone, Copy)]
struct Scope {
    parent: usize,
    /// The node before which something goes if it cannot enter.
    gate: usize,
    end: usize,
    can_be_entered: bool,
}

/// Where a node stands.
#[derive(Clone, Copy)]
struct Place {
    scope: usize,
    /// The first node of its block.
    block: usize,
    /// How many nodes with an effect come before it.
    effects: usize,
}

/// What moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sinking {
    /// What frees registers by itself.
    Cheap,
    /// All arithmetic, with the comparisons that only its selects read.
    Everything,
}

/// The mask that a comparison within each lane makes.
fn compared(node: &Node) -> Option<Reg> {
    let info = node.op.info();
    let is_plain = info.comparison.is_some()
        && info.format.is_valu()
        && !info.has(Flag::WritesExec)
        && node.is_removable()
        && node.dpp.is_none()
        && !node.src.contains(&Arg::EXEC);
    node.dst[0].reg().filter(|reg| is_plain && reg.bank == Bank::Scalar)
}

/// Says whether anything moved.
pub(crate) fn sink(function: &mut Function, sinking: Sinking) -> bool {
    let nodes = &function.nodes;
    if !nodes.iter().any(|node| node.kind.is_marker() || node.dst[0] == Arg::EXEC) {
        return false;
    }
    let (flows, (scopes, places)) = (flows(function), survey(nodes));
    // For each unit, the first and the last place at which it is read.
    let mut reads = vec![(u32::MAX, 0); function.units.len()];
    let mut new_places: Vec<u32> = (0..nodes.len() as u32).collect();
    let mut has_moved = false;
    // A select ignores the bits of inactive lanes, which depend on where a mask is made.
    let moves_all = sinking == Sinking::Everything;
    let mut only_selects = vec![true; if moves_all { function.units.len() } else { 0 }];
    for node in nodes.iter().take_while(|_| moves_all).filter(|node| node.op != Op::VCndmaskB32) {
        function.for_each_read(node, |unit| only_selects[unit] = false);
    }
    for (i, node) in nodes.iter().enumerate().rev() {
        let is_lds_read = node.op.format() == Format::Ds
            && node.op.info().access.is_some()
            && node.is_removable()
            && node.tied.is_none();
        let is_cheap = |reg: &Reg| flows[reg.first.index()].price < WHOLE;
        let result = match is_lds_read {
            true => node.dst[0].reg().filter(|reg| reg.width > 1),
            false if moves_all => movable_result(node)
                .or_else(|| compared(node).filter(|mask| only_selects[mask.first.index()])),
            false => movable_result(node).filter(is_cheap),
        };
        let span = result.and_then(|reg| {
            reads[reg.units()].iter().copied().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        });
        if let Some(target) = span.and_then(|span| target(i, span, &scopes, &places))
            && places[target].block != places[i].block
            && (!is_lds_read || places[target].effects == places[i].effects)
        {
            new_places[i] = start_of_run(nodes, target) as u32;
            has_moved |= new_places[i] != i as u32;
        }
        let place = new_places[i];
        function.for_each_read(node, |unit| {
            let (first, last) = &mut reads[unit];
            (*first, *last) = (place.min(*first), place.max(*last));
        });
    }
    if has_moved {
        function.move_nodes(&new_places);
    }
    has_moved
}

fn survey(nodes: &[Node]) -> (Vec<Scope>, Vec<Place>) {
    let mut scopes = vec![Scope { parent: 0, gate: 0, end: nodes.len(), can_be_entered: false }];
    let mut places = Vec::with_capacity(nodes.len());
    let mut here = Place { scope: 0, block: 0, effects: 0 };
    for (i, node) in nodes.iter().enumerate() {
        places.push(here);
        let new = |parent, gate, can_be_entered| Scope { parent, gate, end: 0, can_be_entered };
        match node.kind {
            Kind::If(test) => scopes.push(new(here.scope, i, test == Test::Uniform)),
            Kind::Loop => scopes.push(new(here.scope, i, false)),
            Kind::Else(_) => {
                scopes[here.scope].end = i;
                scopes.push(scopes[here.scope]);
            }
            Kind::EndIf | Kind::Continue => {
                scopes[here.scope].end = i;
                here.scope = scopes[here.scope].parent;
            }
            Kind::Real | Kind::Drain(_) => here.effects += usize::from(!node.is_removable()),
            _ => {}
        }
        if matches!(node.kind, Kind::If(_) | Kind::Loop | Kind::Else(_)) {
            here.scope = scopes.len() - 1;
        }
        if node.kind.is_marker() || node.dst[0] == Arg::EXEC {
            here.block = i + 1;
        }
    }
    (scopes, places)
}

/// The latest node before which node `i` can go, if it is read from `first` to `last`.
fn target(
    i: usize,
    (first, last): (u32, u32),
    scopes: &[Scope],
    places: &[Place],
) -> Option<usize> {
    let (home, first, last) = (places[i].scope, first as usize, last as usize);
    let (mut target, mut scope) = (first, places.get(first)?.scope);
    for _ in 0..DEEPEST {
        if scope == home {
            return (last <= scopes[home].end).then_some(target);
        }
        if !scopes[scope].can_be_entered || last > scopes[scope].end {
            target = scopes[scope].gate;
        }
        scope = scopes[scope].parent;
    }
    None
}

/// The first of the nodes that must directly precede node `i`, or `i` itself.
pub(super) fn start_of_run(nodes: &[Node], mut i: usize) -> usize {
    let follows = |i: usize, is: &dyn Fn(&Node) -> bool| i > 0 && is(&nodes[i - 1]);
    match nodes[i].kind {
        Kind::Loop => i - usize::from(follows(i, &|node| node.kind.is_edge())),
        Kind::If(Test::Divergent) => {
            i - usize::from(follows(i, &|node| node.src[0] == Arg::EXEC && node.is_removable()))
        }
        _ => {
            while nodes[i].reads_scc() {
                i = nodes[..i].iter().rposition(|node| node.kind != Kind::Copy).unwrap_or(0);
            }
            i
        }
    }
}
