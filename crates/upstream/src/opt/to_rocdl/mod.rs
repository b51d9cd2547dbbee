//! `-convert-amdgpu-to-rocdl`, for raw buffers and barriers. It makes the operations that upstream
//! makes, in the same order, so that tests written against upstream's output pass.

mod barriers;
mod buffers;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_base::{Diagnostic, Result};
use wavelift_mlir::{AttrKind, Ir, Op, OpKind, Type, Value, key};
use wavelift_target::Chipset;

use super::rewrite::Rewriter;

/// What crosses between converted operations and the others.
#[derive(Default)]
struct Boundary {
    /// Each value in the types of LLVM.
    lowered: FxHashMap<Value, Value>,
    /// The casts that make some of those, which are yet to be put after their operands.
    casts: Vec<Op>,
    /// What stands for each result of a converted operation.
    replaced: FxHashMap<Value, Value>,
}

/// The conversion of one operation.
struct Conversion<'a> {
    b: Rewriter<'a>,
    chipset: Chipset,
    boundary: &'a mut Boundary,
}

pub(super) fn run(ir: &mut Ir, root: Op, chipset: Chipset) -> Result<()> {
    let mut boundary = Boundary::default();
    let is_converted = |ir: &Ir, op| ir.op_name(op).starts_with("amdgpu.");
    // In the order of the text, so that the casts are too.
    let mut sequences: FxHashMap<Op, Vec<Op>> = FxHashMap::default();
    for op in ir.walk(root).into_iter().skip(1) {
        if is_converted(ir, op) {
            let block = ir.create_block();
            Conversion { b: Rewriter::new(ir, block, op), chipset, boundary: &mut boundary }
                .operation()?;
            sequences.insert(op, ir.take_ops(block));
        }
    }
    if !sequences.is_empty() {
        ir.replace_uses(&boundary.replaced);
        // A result goes back to its old type only for the operations that stay.
        let staying = ir.walk(root).into_iter().filter(|op| !sequences.contains_key(op));
        let users = staying.chain(boundary.casts.iter().copied());
        let used: FxHashSet<Value> = users.flat_map(|op| ir.operands(op)).copied().collect();
        for sequence in sequences.values_mut() {
            sequence.retain(|&op| {
                ir.kind(op) != OpKind::UnrealizedConversionCast
                    || used.contains(&ir.results(op).at(0))
            });
        }
        splice(ir, root, sequences, &boundary.casts);
    }
    Ok(())
}

/// Puts each sequence in the place of its operation, and each cast just after its operand's definition.
fn splice(ir: &mut Ir, root: Op, mut sequences: FxHashMap<Op, Vec<Op>>, casts: &[Op]) {
    let numbers: FxHashMap<Value, usize> =
        (casts.iter().map(|&cast| ir.operands(cast)[0])).zip(0..).collect();
    let casts_of = |values: wavelift_mlir::Values| {
        let mut own: Vec<usize> =
            values.iter().filter_map(|value| numbers.get(&value).copied()).collect();
        own.sort_unstable();
        own.into_iter().rev().map(|number| casts[number])
    };
    let regions: Vec<_> =
        ir.walk(root).into_iter().flat_map(|op| ir.regions(op).to_vec()).collect();
    for block in regions.iter().flat_map(|&region| ir.blocks(region)).collect::<Vec<_>>() {
        let mut ops: Vec<Op> = casts_of(ir.arguments(block)).collect();
        for old in ir.take_ops(block) {
            for op in sequences.remove(&old).unwrap_or_else(|| vec![old]) {
                ops.push(op);
                ops.extend(casts_of(ir.results(op)));
            }
        }
        ops.into_iter().for_each(|op| ir.append_op(block, op));
    }
}

impl Conversion<'_> {
    fn operation(&mut self) -> Result<()> {
        use OpKind::*;
        match self.b.ir.kind(self.b.old) {
            AmdgpuRawBufferLoad => self.access(RocdlRawPtrBufferLoad, 0),
            AmdgpuRawBufferStore => self.access(RocdlRawPtrBufferStore, 1),
            AmdgpuRawBufferAtomicFadd => self.access(RocdlRawPtrBufferAtomicFadd, 1),
            AmdgpuRawBufferAtomicFmax => self.access(RocdlRawPtrBufferAtomicFmax, 1),
            AmdgpuRawBufferAtomicSmax => self.access(RocdlRawPtrBufferAtomicSmax, 1),
            AmdgpuRawBufferAtomicUmin => self.access(RocdlRawPtrBufferAtomicUmin, 1),
            AmdgpuRawBufferAtomicCmpswap => self.access(RocdlRawPtrBufferAtomicCmpswap, 2),
            AmdgpuFatRawBufferCast => self.fat_buffer_cast(),
            AmdgpuMemoryCounterWait => self.counter_wait(),
            AmdgpuLdsBarrier | AmdgpuSchedBarrier => {
                self.barrier();
                Ok(())
            }
            _ => self.refuse(
                "wavelift converts only raw buffers and barriers",
                "use `mlir-opt`, or `wavelift compile`",
            ),
        }
    }

    /// In upstream's words, which tests expect.
    fn refuse<T>(&self, cause: &str, remedy: &str) -> Result<T> {
        let name = self.b.ir.op_name(self.b.old);
        let cause = format!(
            "failed to legalize operation '{name}' that was explicitly marked illegal: '{name}' op {cause}"
        );
        Err(Diagnostic::new(self.b.ir.span(self.b.old), cause, remedy))
    }

    /// `value` in the types of LLVM.
    fn lowered(&mut self, value: Value) -> Result<Value> {
        if let Some(&lowered) = self.boundary.lowered.get(&value) {
            return Ok(lowered);
        }
        let ty = self.lowered_type(self.b.ir.type_of(value))?;
        if ty == self.b.ir.type_of(value) {
            return Ok(value);
        }
        let cast = self.b.detached(OpKind::UnrealizedConversionCast, &[&[value]], Some(ty));
        let lowered = self.b.ir.results(cast).at(0);
        self.boundary.casts.push(cast);
        self.boundary.lowered.insert(value, lowered);
        Ok(lowered)
    }

    /// Makes `new`, which has a type of LLVM's, the operation's result.
    fn replace(&mut self, new: Value) {
        let (old, ty) = (self.b.ir.results(self.b.old).at(0), self.b.ir.result_type(self.b.old));
        let as_before = self.cast(OpKind::UnrealizedConversionCast, new, ty);
        self.boundary.lowered.insert(old, new);
        self.boundary.replaced.insert(old, as_before);
    }

    fn cast(&mut self, kind: OpKind, value: Value, ty: Type) -> Value {
        if self.b.ir.type_of(value) == ty { value } else { self.b.value(kind, &[&[value]], ty) }
    }

    /// A constant of `index` is an `i64`.
    fn constant(&mut self, value: i64, ty: Type) -> Value {
        let value = if ty == Type::I32 { (value as i32).into() } else { value };
        self.b.with(key::VALUE, AttrKind::Int(value, ty));
        self.b.value(OpKind::LlvmMlirConstant, &[], if ty == Type::INDEX { Type::I64 } else { ty })
    }
}
