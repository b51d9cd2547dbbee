//! Recursive functions, which are not inlined, and their calls.

use wavelift_base::{Cycles, Result};
use wavelift_kir::Type;
use wavelift_mlir::{self as mlir, Ir, OpKind, key};

use crate::Importer;
use crate::values::{Slot, Slots};

/// Functions that break every cycle of calls that a kernel reaches.
pub(crate) fn recursive(ir: &Ir, kernel: mlir::Op) -> Vec<mlir::Op> {
    let callees = |function| {
        let calls = ir.walk(function).into_iter().filter(|&op| ir.kind(op) == OpKind::FuncCall);
        calls.filter_map(|call| ir.referenced_symbol(call, key::CALLEE)).collect()
    };
    Cycles::from(kernel, callees).heads
}

impl Importer<'_> {
    pub(crate) fn real_functions(&mut self, functions: &[mlir::Op]) -> Result<()> {
        if let Some(bytes) = self.options.stack_bytes.filter(|_| !functions.is_empty()) {
            self.b.reserve_stack(bytes);
        }
        for &function in functions {
            self.enter(function);
            let (ir, body) = (self.ir, self.ir.regions(function)[0]);
            let like = self.any_values(self.arguments(body))?;
            let parts = self.b.begin_function(&self.types_of(&like));
            for (argument, slot) in self.arguments(body).iter().zip(self.unflatten(&like, &parts)) {
                self.bind_carried(argument, slot)?;
            }
            let results = self.conditionally(|this| this.region(body))?;
            let types = ir.signature(function).map_or(&[][..], |it| it.1).iter();
            let wanted = types.map(|&ty| self.any_value(ty)).collect::<Result<Slots>>()?;
            self.check_passed(&results, &wanted)?;
            self.b.end_function(&self.flatten(if results.is_empty() { &wanted } else { &results }));
        }
        self.enter(self.kernel);
        Ok(())
    }

    pub(crate) fn real_call(&mut self, number: u32, callee: mlir::Op) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let (given, like) = (self.slots_of(ir.operands(op)), self.any_values(ir.results(op))?);
        let wanted = self.any_values(self.arguments(ir.regions(callee)[0]))?;
        self.check_passed(&given, &wanted)?;
        let parts = self.b.call(number, &self.flatten(&given), &self.types_of(&like));
        let slots = self.unflatten(&like, &parts);
        ir.results(op)
            .iter()
            .zip(slots)
            .try_for_each(|(result, slot)| self.bind_carried(result, slot))
    }

    /// A function has one body, so the default memory space cannot stand for any in its types.
    fn check_passed(&self, given: &[Slot], wanted: &[Slot]) -> Result<()> {
        let is_alike = |(&a, &b)| self.types_of(&[a]) == self.types_of(&[b]);
        if self.check_meeting(given, wanted).is_ok() && given.iter().zip(wanted).all(is_alike) {
            return Ok(());
        }
        let cause = "passes a recursive function's memref in other memory than its type names";
        self.refuse(cause, "give the type its memory space")
    }

    fn any_values(&mut self, values: mlir::Values) -> Result<Slots> {
        values.iter().map(|value| self.any_value(self.ir.type_of(value))).collect()
    }

    fn types_of(&self, slots: &[Slot]) -> Vec<Type> {
        self.flatten(slots).iter().map(|&part| self.b.ty(part)).collect()
    }
}
