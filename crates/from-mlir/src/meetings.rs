//! Which memrefs and pointers of a kernel may refer to the same memory, found before the import.
//!
//! They fall into classes: a view is with its source, and those of one type that go into or come out
//! of one select, region or function are together. A class that is too large only costs memory.

use rustc_hash::FxHashMap;
use wavelift_mlir::{self as mlir, Ir, OpKind, key};
use wavelift_target::Space;

use crate::Importer;
use crate::size::inlined_operations;
use crate::values::declared_space;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(mlir::Value),
    /// Where the references of one type pass through an operation.
    Passage(mlir::Op, mlir::Type),
}

#[derive(Clone, Default)]
pub(crate) struct Class {
    pub has_private_memory: bool,
    pub has_workgroup_memory: bool,
    /// Whether some member is a `memref.global`.
    pub has_global: bool,
    /// Whether some member is chosen at run time.
    pub has_choice: bool,
    /// Whether an address goes where it cannot be followed, such as to memory.
    pub is_address_kept: bool,
    /// The members that are arguments of blocks, as all are that come round a loop.
    pub arguments: Vec<mlir::Value>,
}

impl Class {
    /// Whether a choice may be between different kinds of memory.
    pub fn mixes_memories(&self) -> bool {
        self.has_choice && (self.has_private_memory || self.has_workgroup_memory || self.has_global)
    }
}

/// Disjoint sets, whose roots have their [`Class`].
#[derive(Default)]
pub(crate) struct Meetings {
    numbers: FxHashMap<Node, usize>,
    parents: Vec<usize>,
    classes: Vec<Class>,
}

fn is_reference(ir: &Ir, value: mlir::Value) -> bool {
    ir.memref(ir.type_of(value)).is_some() || ir.pointer_space(ir.type_of(value)).is_some()
}

fn keeps_address(ir: &Ir, op: mlir::Op, value: mlir::Value) -> bool {
    use OpKind::*;
    match ir.kind(op) {
        LlvmStore => ir.operands(op)[0] == value,
        LlvmAtomicrmw | LlvmCmpxchg => ir.operands(op)[1..].contains(&value),
        MemrefExtractAlignedPointerAsIndex | UnrealizedConversionCast => true,
        kind => matches!(kind, LlvmPtrtoint | LlvmInsertvalue | LlvmInsertelement),
    }
}

impl Meetings {
    fn of(ir: &Ir, kernel: mlir::Op) -> Meetings {
        let mut meetings = Meetings::default();
        inlined_operations(ir, kernel).into_iter().for_each(|op| meetings.add(ir, op));
        meetings
    }

    pub fn class(&mut self, value: mlir::Value) -> &mut Class {
        let root = self.root(Node::Value(value));
        &mut self.classes[root]
    }

    fn root(&mut self, node: Node) -> usize {
        let mut at = *self.numbers.entry(node).or_insert(self.parents.len());
        if at == self.parents.len() {
            self.parents.push(at);
            self.classes.push(Class::default());
        }
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    fn link(&mut self, value: mlir::Value, other: Node) {
        let mut roots = [self.root(Node::Value(value)), self.root(other)];
        roots.sort_by_key(|&root| self.classes[root].arguments.len());
        let [small, large] = roots;
        let merged = std::mem::take(&mut self.classes[small]);
        self.parents[small] = large;
        let class = &mut self.classes[large];
        class.has_private_memory |= merged.has_private_memory;
        class.has_workgroup_memory |= merged.has_workgroup_memory;
        class.has_global |= merged.has_global;
        class.has_choice |= merged.has_choice;
        class.is_address_kept |= merged.is_address_kept;
        match small == large {
            true => class.arguments = merged.arguments,
            false => class.arguments.extend(merged.arguments),
        }
    }

    fn add(&mut self, ir: &Ir, op: mlir::Op) {
        let kind = ir.kind(op);
        let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
        let arguments = blocks.flat_map(|it| ir.arguments(it).iter());
        let arguments: Vec<_> = arguments.filter(|&it| is_reference(ir, it)).collect();
        arguments.iter().for_each(|&argument| self.class(argument).arguments.push(argument));
        let values = ir.operands(op).iter().copied().chain(ir.results(op).iter()).chain(arguments);
        let is_choice = matches!(kind, OpKind::ArithSelect | OpKind::LlvmSelect)
            || !ir.successors(op).is_empty()
            || !ir.regions(op).is_empty() && !kind.is_function();
        let passage = match kind {
            OpKind::FuncCall => ir.referenced_symbol(op, key::CALLEE),
            _ if kind.is_terminator() => ir.parent(op),
            _ => (is_choice || kind.is_function()).then_some(op),
        };
        for value in values.filter(|&value| is_reference(ir, value)) {
            let (ty, class) = (ir.type_of(value), self.class(value));
            let space = declared_space(ir, op, ty).unwrap_or_default();
            class.has_private_memory |=
                space == Some(Space::Private) || space.is_none() && kind == OpKind::MemrefAlloca;
            class.has_workgroup_memory |= space == Some(Space::Workgroup);
            class.has_global |= kind == OpKind::MemrefGetGlobal;
            class.has_choice |= is_choice;
            class.is_address_kept |= keeps_address(ir, op, value);
            match (passage, ir.results(op).iter().next()) {
                (Some(passage), _) => self.link(value, Node::Passage(passage, ty)),
                (_, Some(view)) if is_reference(ir, view) => self.link(value, Node::Value(view)),
                _ => {}
            }
        }
    }
}

impl Importer<'_> {
    pub(crate) fn meetings(&mut self) -> &mut Meetings {
        self.meetings.get_or_insert_with(|| Meetings::of(self.ir, self.kernel))
    }
}
