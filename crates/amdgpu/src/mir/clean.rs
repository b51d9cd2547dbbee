//! Gives adopted units their new names, and deletes what is dead, in one backward pass.
//!
//! Selection leaves dead code on purpose: an instruction that absorbs another does not remove it.

use wavelift_isa::{Flag, Op};

use super::{Arg, Function, Kind};

pub(crate) fn clean(function: &mut Function) {
    if std::mem::take(&mut function.has_old_names) {
        function.rewrite(Function::current);
    }
    let Function { nodes, edges, units, .. } = function;
    let mut is_read = vec![false; units.len()];
    let (mut scc_is_live, mut exec_is_live) = (false, false);
    let mut is_dead = vec![false; nodes.len()];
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
                node.results().any(|reg| is_read[reg.units()].contains(&true))
                    || !node.is_removable()
                    || scc_is_live && node.op.has(Flag::WritesScc)
            }
        };
        if !is_live {
            is_dead[i] = true;
            continue;
        }
        node.sources().for_each(|reg| is_read[reg.units()].fill(true));
        scc_is_live = node.reads_scc() || scc_is_live && !node.op.has(Flag::WritesScc);
        if !matches!(node.kind, Kind::EndIf | Kind::Else(_)) {
            let sets_exec = node.dst[0] == Arg::EXEC && !node.src.contains(&Arg::EXEC);
            exec_is_live = !sets_exec && node.op != Op::SEndpgm;
        }
    }
    let mut is_dead = is_dead.into_iter();
    nodes.retain(|_| is_dead.next() == Some(false));
}
