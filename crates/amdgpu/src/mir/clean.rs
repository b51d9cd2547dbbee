//! Gives adopted units their new names, and deletes what is dead, in one backward pass.
//!
//! Selection leaves dead code on purpose: an instruction that absorbs another does not remove it.

use wavelift_isa::{Flag, Op};

use super::{Arg, Function, Kind, Reg};

pub(crate) fn clean(function: &mut Function) {
    function.rename();
    let Function { nodes, edges, units, .. } = function;
    let mut is_read = vec![false; units.len()];
    let (mut scc_is_live, mut exec_is_live) = (false, false);
    let mut dead = Vec::with_capacity(nodes.len() / 4);
    for i in (0..nodes.len()).rev() {
        let node = &nodes[i];
        let is_live = match node.kind {
            // What the next iteration reads is not known yet.
            Kind::Moves | Kind::Carry => {
                let moves = &mut edges[node.imm as usize];
                moves.retain(|each| node.kind == Kind::Carry || is_read[each.to.first.index()]);
                let sources = moves.iter().filter_map(|each| each.from.reg());
                sources.for_each(|reg| is_read[reg.first.index()] = true);
                !moves.is_empty()
            }
            _ if node.dst[0] == Arg::EXEC => exec_is_live,
            _ => {
                let is_needed =
                    |arg: Arg| arg.reg().is_some_and(|it| it.units().any(|unit| is_read[unit]));
                is_needed(node.dst[0])
                    || is_needed(node.dst[1])
                    || !node.is_removable()
                    || scc_is_live && node.op.has(Flag::WritesScc)
            }
        };
        if !is_live {
            dead.push(i);
            continue;
        }
        for source in &node.src {
            match *source {
                Arg::Reg(Reg { first, width: 1, .. }) => is_read[first.index()] = true,
                Arg::Reg(reg) => is_read[reg.units()].fill(true),
                _ => {}
            }
        }
        scc_is_live = node.reads_scc() || scc_is_live && !node.op.has(Flag::WritesScc);
        if !matches!(node.kind, Kind::EndIf | Kind::Else(_)) {
            let sets_exec = node.dst[0] == Arg::EXEC && !node.src.contains(&Arg::EXEC);
            exec_is_live = !sets_exec && node.op != Op::SEndpgm;
        }
    }
    let mut length = dead.last().copied().unwrap_or(nodes.len());
    while let Some(gap) = dead.pop() {
        let run = gap + 1..dead.last().copied().unwrap_or(nodes.len());
        nodes.copy_within(run.clone(), length);
        length += run.len();
    }
    nodes.truncate(length);
}
