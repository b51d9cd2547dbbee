//! Computes a cheap value again wherever it is read, if it would otherwise live through a loop that
//! has too few registers.
//!
//! The usual case is a family of addresses that differ from one base by constants. Each costs one
//! instruction where a reload would cost an access.

use super::sink::start_of_run;
use super::{WHOLE, flows, movable_result};
use crate::mir::{Arg, Bank, Function, Kind, Node, Reg, Role};
use crate::schedule::Analysis;

/// A value that has been made again serves the readers in so many more nodes.
const REACH: usize = 48;

/// Says whether anything changed. The function must then be cleaned.
pub(crate) fn rematerialise(function: &mut Function, analysis: &Analysis, limit: i32) -> bool {
    let recipes = choose(function, analysis, limit);
    if recipes.iter().all(Option::is_none) {
        return false;
    }
    // For each unit, its last copy, and the node for which that was made.
    let mut latest: Vec<Option<(Arg, usize)>> = vec![None; recipes.len()];
    let (input, mut block) = (std::mem::take(&mut function.nodes), 0);
    for (i, mut node) in input.iter().copied().enumerate() {
        let is_plain = node.kind == Kind::Real && start_of_run(&input, i) == i;
        for source in node.src.iter_mut().filter(|_| is_plain) {
            let Some(unit) = source.reg().filter(|reg| reg.width == 1).map(|reg| reg.first.index())
            else {
                continue;
            };
            let Some(recipe) = recipes[unit] else { continue };
            let known = latest[unit].filter(|&(_, made)| made >= block && i - made <= REACH);
            (*source, _) = *latest[unit].insert(known.unwrap_or_else(|| {
                let copy = function.new_group(Bank::Vector, 1, Role::Fixed).into();
                function.nodes.push(Node { dst: [copy, input[recipe].dst[1]], ..input[recipe] });
                (copy, i)
            }));
        }
        function.nodes.push(node);
        if node.kind.is_marker() || node.dst[0] == Arg::EXEC {
            block = i + 1;
        }
    }
    true
}

/// For each unit that is to be made again, the node that makes it.
fn choose(function: &Function, analysis: &Analysis, limit: i32) -> Vec<Option<usize>> {
    let (flows, nodes) = (flows(function), &function.nodes);
    let (mut writers, mut recipes) = (vec![None; flows.len()], vec![None; flows.len()]);
    let (mut innermost, mut depth) = (None, 0);
    for (i, node) in nodes.iter().enumerate() {
        depth += i32::from(node.kind == Kind::Loop) - i32::from(node.kind == Kind::Continue);
        let serves = |source: Reg| match source.bank {
            // One with no other reader would only take the value's place.
            Bank::Vector => flows[source.first.index()].readers > 1,
            // Lanes may leave a loop at different times, and a scalar is that of the last.
            _ => depth == 0,
        };
        if let Some(result) = movable_result(node).filter(|reg| reg.width == 1)
            && node.sources().all(serves)
            && flows[result.first.index()].price <= WHOLE / 2
        {
            writers[result.first.index()] = Some(i);
        }
        let start = match node.kind {
            Kind::Loop => innermost.replace(i).and(None),
            Kind::Continue => innermost.take(),
            _ => None,
        };
        let Some(start) = start else { continue };
        let excess = analysis.pressure.peak_in(start..i)[Bank::Vector] - limit;
        if excess <= 0 {
            continue;
        }
        let read = nodes[start..i].iter().flat_map(Node::sources).filter(|reg| reg.width == 1);
        let older = |unit: &usize| writers[*unit].is_some_and(|writer| writer < start);
        let mut units: Vec<usize> = read.map(|reg| reg.first.index()).filter(older).collect();
        units.sort_by_key(|&unit| (flows[unit].price, flows[unit].readers, unit));
        units.dedup();
        // Their sources may have to stay instead.
        let mut freed = 0;
        for unit in units {
            if freed < excess as u32 * WHOLE {
                recipes[unit] = writers[unit];
                freed += WHOLE - flows[unit].price;
            }
        }
    }
    recipes
}
