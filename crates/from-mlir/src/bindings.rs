//! The slot of each MLIR value.

use rustc_hash::FxHashMap;
use wavelift_mlir::{self as mlir, EntityRef, Ir};

use crate::values::Slot;

/// The kernel's own values are numbered in a row, and need no hashing. A table for all values of the
/// file would make a file of many kernels take quadratic time.
pub(crate) struct Bindings {
    first: usize,
    own: Vec<Option<Slot>>,
    /// Those of the functions that it calls, and those that a launch captures.
    others: FxHashMap<mlir::Value, Option<Slot>>,
}

impl Bindings {
    pub fn new(ir: &Ir, kernel: mlir::Op) -> Bindings {
        let own = ir.numbers_within(kernel);
        Bindings { first: own.start, own: vec![None; own.len()], others: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&self, value: mlir::Value) -> Option<Slot> {
        match self.own.get(value.index().wrapping_sub(self.first)) {
            Some(&slot) => slot,
            None => self.other(value),
        }
    }

    #[inline(never)]
    fn other(&self, value: mlir::Value) -> Option<Slot> {
        *self.others.get(&value)?
    }

    #[inline]
    pub fn set(&mut self, value: mlir::Value, slot: Option<Slot>) {
        match self.own.get_mut(value.index().wrapping_sub(self.first)) {
            Some(own) => *own = slot,
            None => _ = self.others.insert(value, slot),
        }
    }

    #[inline]
    pub fn insert(&mut self, value: mlir::Value, slot: Slot) {
        self.set(value, Some(slot));
    }

    pub fn extend(&mut self, pairs: impl IntoIterator<Item = (mlir::Value, Slot)>) {
        pairs.into_iter().for_each(|(value, slot)| self.insert(value, slot));
    }
}
