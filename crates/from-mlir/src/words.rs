//! Vectors of bytes that are only moved, stored and multiplied, as the factors of a GEMM are. Their
//! parts are dwords, which saves making each byte and then finding that it was not needed.
//!
//! Which they are is settled before the walk. Values that a shuffle, an `if` or a loop links are in
//! one set, and a set stays in bytes if any other operation reads a member.

use wavelift_base::Result;
use wavelift_kir::{Type, Values};
use wavelift_mlir::{self as mlir, EntityRef, Ir, OpKind, key};

use crate::Importer;

/// A kernel's own values, as disjoint sets. Number 0 is the set of all that are not in words.
#[derive(Default)]
pub(crate) struct Words {
    first: usize,
    parents: Vec<u32>,
}

const IN_ELEMENTS: usize = 0;

fn fills_words(ir: &Ir, ty: mlir::Type) -> bool {
    ir.is_vector(ty)
        && matches!(ir.shape(ty), [length] if length % 4 == 0)
        && ir.bit_width(ir.element(ty)) == Some(8)
}

/// The dwords of its two operands that a shuffle picks, if it takes each whole.
fn picked_words(ir: &Ir, shuffle: mlir::Op) -> Option<impl Iterator<Item = usize>> {
    let (words, _) = ir.ints_attr(shuffle, key::MASK).as_chunks::<4>();
    let is_whole =
        |&[a, b, c, d]: &[i64; 4]| a >= 0 && a % 4 == 0 && [b, c, d] == [a + 1, a + 2, a + 3];
    words.iter().all(is_whole).then(|| words.iter().map(|word| word[0] as usize / 4))
}

/// Whether the results of `op` are what its regions yield, and it does nothing else with them.
fn passes_values_on(ir: &Ir, op: mlir::Op) -> bool {
    let yields = |block| ir.last_op(block).is_some_and(|last| ir.kind(last) == OpKind::ScfYield);
    matches!(ir.kind(op), OpKind::ScfIf | OpKind::ScfFor)
        && ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).all(yields)
}

impl Words {
    pub fn of(ir: &Ir, kernel: mlir::Op) -> Words {
        if !ir.has_byte_vectors() {
            return Words::default();
        }
        let own = ir.numbers_within(kernel);
        let mut words = Words { first: own.start, parents: vec![IN_ELEMENTS as u32] };
        let start = |(number, node)| match fills_words(ir, ir.type_of(mlir::Value::new(number))) {
            true => node,
            false => IN_ELEMENTS as u32,
        };
        words.parents.extend(own.zip(1..).map(start));
        if words.may_hold_any() {
            ir.walk(kernel).into_iter().for_each(|op| words.add(ir, op));
            // A parent is never after its child, so this leaves each with its root.
            for node in 0..words.parents.len() {
                words.parents[node] = words.parents[words.parents[node] as usize];
            }
        }
        if words.may_hold_any() { words } else { Words::default() }
    }

    fn may_hold_any(&self) -> bool {
        self.parents.iter().any(|&parent| parent as usize != IN_ELEMENTS)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.parents.is_empty()
    }

    /// Whether the parts of `value` are dwords of four elements.
    #[inline]
    pub fn holds(&self, value: mlir::Value) -> bool {
        !self.is_empty() && self.parents[self.node(value)] as usize != IN_ELEMENTS
    }

    fn node(&self, value: mlir::Value) -> usize {
        let node = (value.index() + 1).saturating_sub(self.first);
        if node < self.parents.len() { node } else { IN_ELEMENTS }
    }

    fn root(&mut self, mut node: usize) -> usize {
        while self.parents[node] as usize != node {
            self.parents[node] = self.parents[self.parents[node] as usize];
            node = self.parents[node] as usize;
        }
        node
    }

    /// Gives `value` the form of `other`, or with no other leaves it in elements.
    fn link(&mut self, value: mlir::Value, other: Option<mlir::Value>) {
        let other = other.map_or(IN_ELEMENTS, |it| self.node(it));
        let [a, b] = [self.node(value), other].map(|node| self.root(node));
        self.parents[a.max(b)] = a.min(b) as u32;
    }

    fn add(&mut self, ir: &Ir, op: mlir::Op) {
        use OpKind::*;
        let (operands, results, passes_on) =
            (ir.operands(op), ir.results(op), passes_values_on(ir, op));
        // A loop's first values and its block's arguments end with those that it carries.
        let result_for = |from_end| results.iter().nth_back(from_end).filter(|_| passes_on);
        for block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
            let arguments = ir.arguments(block).iter().rev().enumerate();
            arguments.for_each(|(from_end, argument)| self.link(argument, result_for(from_end)));
        }
        match ir.kind(op) {
            VectorStore | AmdgpuMfma | AmdgpuWmma | AmdgpuSparseMfma | AmdgpuScaledMfma => {}
            VectorShuffle => {
                let result = picked_words(ir, op).map(|_| results.at(0));
                operands.iter().for_each(|&operand| self.link(operand, result));
                self.link(results.at(0), result);
            }
            ScfYield if let Some(owner) = ir.parent(op).filter(|&it| passes_values_on(ir, it)) => {
                let pairs = operands.iter().zip(ir.results(owner).iter());
                pairs.for_each(|(&yielded, result)| self.link(yielded, Some(result)));
            }
            kind => {
                for (from_end, &operand) in operands.iter().rev().enumerate() {
                    self.link(operand, result_for(from_end).filter(|_| kind == ScfFor));
                }
            }
        }
    }
}

impl Importer<'_> {
    /// Imports the current operation, in a kernel that has vectors in words.
    pub(crate) fn operation_among_words(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        if ir.kind(op) == OpKind::VectorShuffle
            && self.words.holds(ir.results(op).at(0))
            && let Some(picked) = picked_words(ir, op)
        {
            let both = self.flatten(&self.slots_of(ir.operands(op)));
            self.define(0, &picked.map(|word| both[word]).collect::<Values>());
            return Ok(());
        }
        self.operation_of_any_width()?;
        for (position, result) in ir.results(op).iter().enumerate() {
            if self.words.holds(result) && self.b.ty(self.scalar(result)) != Type::I32 {
                let bytes = Values::from_slice(self.parts(self.slot(result)));
                let words = self.regroup(&bytes, Type::I32);
                self.define(position, &words);
            }
        }
        Ok(())
    }
}
