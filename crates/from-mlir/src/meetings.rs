//! Finds, before the import, the tables that may be chosen at run time in place of private memory.
//!
//! Memrefs fall into classes: a view is with its source, and those of one type that go into or come
//! out of one select, region or function are together. A table is copied to private memory if its
//! class has both private memory and a choice. A class that is too large only costs a copy.

use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_mlir::{self as mlir, Ir, OpKind, key};
use wavelift_target::Space;

use crate::size::inlined_operations;
use crate::values::declared_space;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(mlir::Value),
    /// Where the memrefs of one type pass through an operation.
    Passage(mlir::Op, mlir::Type),
}

#[derive(Default)]
struct Classes {
    neighbours: FxHashMap<Node, Vec<Node>>,
    private: Vec<Node>,
    choices: Vec<Node>,
}

impl Classes {
    fn link(&mut self, a: Node, b: Node) {
        self.neighbours.entry(a).or_default().push(b);
        self.neighbours.entry(b).or_default().push(a);
    }

    fn add(&mut self, ir: &Ir, op: mlir::Op) {
        let kind = ir.kind(op);
        let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
        let defined = ir.results(op).iter().chain(blocks.flat_map(|it| ir.arguments(it).iter()));
        let values = ir.operands(op).iter().copied().chain(defined);
        let is_choice = kind == OpKind::ArithSelect
            || !ir.successors(op).is_empty()
            || !ir.regions(op).is_empty() && !kind.is_function();
        let passage = match kind {
            OpKind::FuncCall => ir.referenced_symbol(op, key::CALLEE),
            _ if kind.is_terminator() => ir.parent(op),
            _ => (is_choice || kind.is_function()).then_some(op),
        };
        for value in values.filter(|&value| ir.memref(ir.type_of(value)).is_some()) {
            let (node, ty) = (Node::Value(value), ir.type_of(value));
            let space = declared_space(ir, op, ty).unwrap_or_default();
            if space == Some(Space::Private) || space.is_none() && kind == OpKind::MemrefAlloca {
                self.private.push(node);
            }
            self.choices.extend(is_choice.then_some(node));
            match (passage, ir.results(op).iter().next()) {
                (Some(passage), _) => self.link(node, Node::Passage(passage, ty)),
                (_, Some(view)) if ir.memref(ir.type_of(view)).is_some() => {
                    self.link(node, Node::Value(view))
                }
                _ => {}
            }
        }
    }

    /// The classes of these nodes.
    fn around(&self, nodes: &[Node]) -> FxHashSet<Node> {
        let (mut found, mut pending) = (FxHashSet::default(), nodes.to_vec());
        while let Some(node) = pending.pop() {
            if found.insert(node) {
                pending.extend(self.neighbours.get(&node).into_iter().flatten());
            }
        }
        found
    }
}

/// The memrefs of a kernel that may meet private memory.
pub(crate) fn beside_private_memory(ir: &Ir, kernel: mlir::Op) -> FxHashSet<mlir::Value> {
    let mut classes = Classes::default();
    inlined_operations(ir, kernel).into_iter().for_each(|op| classes.add(ir, op));
    let (private, chosen) = (classes.around(&classes.private), classes.around(&classes.choices));
    let value = |node: &Node| if let Node::Value(value) = *node { Some(value) } else { None };
    private.intersection(&chosen).filter_map(value).collect()
}
