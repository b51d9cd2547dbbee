//! Where values are used: which leave their block, and what each edge passes to the phis.

use rustc_hash::FxHashMap;
use wavelift_kir::structure::Shape;
use wavelift_llvm::{Block, Body, EntityRef, Local, Value};

use super::Flowgraph;
use crate::control::MAX_DEPTH;

pub(crate) struct DefUse {
    /// How often each value is used, up to 2. A use in another block counts as 2.
    uses: Vec<u8>,
    /// For each edge into a block with phis, the operand of each phi.
    passed: FxHashMap<(Block, Block), Vec<Value>>,
}

impl DefUse {
    /// The uses in `body`, and its shape for the structurizer.
    pub fn of(body: &Body, graph: &Flowgraph) -> (DefUse, Shape<Local>) {
        let mut passed = FxHashMap::<_, Vec<Value>>::default();
        let mut homes = vec![0u32; body.local_count()];
        for (node, block) in graph.blocks() {
            body.instructions(block).for_each(|local| homes[local.index()] = node as u32);
            for (position, phi) in body.phis(block).enumerate() {
                for (value, from) in body.incoming(phi) {
                    // Parallel edges repeat their value.
                    passed.entry((from, block)).or_default().resize(position + 1, value);
                }
            }
        }

        let mut uses = vec![0u8; body.local_count()];
        let mut outside_uses = vec![Vec::new(); graph.nodes.len()];
        for (node, targets) in graph.successors.iter().enumerate() {
            let block = graph.nodes[node].block;
            let mut read = |value: &Value| {
                let Some(local) = value.as_local() else { return };
                let (home, count) = (homes[local.index()] as usize, &mut uses[local.index()]);
                *count = if home == node && *count == 0 { 1 } else { 2 };
                // The first node is in no loop, so its values escape none.
                if home != node && home != 0 {
                    outside_uses[home].push((local, node));
                }
            };
            for local in graph.instructions_of(body, node).filter(|&it| !body[it].op.is_phi()) {
                body.operands(local).iter().for_each(&mut read);
            }
            if !graph.nodes[node].is_whole {
                read(&body.operands(body.terminator(block))[0]);
            }
            for target in targets.iter().map(|&to| &graph.nodes[to]).filter(|it| it.is_whole) {
                passed.get(&(block, target.block)).into_iter().flatten().for_each(&mut read);
            }
        }
        let successors = graph.successors.clone();
        (DefUse { uses, passed }, Shape { successors, outside_uses, max_depth: MAX_DEPTH })
    }

    /// Whether one instruction of its own block is all that uses `local`.
    pub fn has_one_use(&self, local: Local) -> bool {
        self.uses[local.index()] == 1
    }

    pub fn passed(&self, from: Block, to: Block) -> &[Value] {
        self.passed.get(&(from, to)).map_or(&[], Vec::as_slice)
    }
}
