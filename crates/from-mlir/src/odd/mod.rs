//! Integers of the widths that kir lacks, such as `i4`, `i24` and `i128`.
//!
//! One of up to 64 bits lies in the next wider type, with zeros above it. A wider one is two `I64`: a
//! value has the low halves of all its elements first, and then the high ones. An operation that only
//! moves elements is imported as usual, once for each half. What is not listed here is refused.

mod arithmetic;

use smallvec::SmallVec;
use wavelift_base::Result;
use wavelift_kir::{Binary, Int, Integers, Signedness, Type, Values};
use wavelift_mlir::ops::CombiningKind;
use wavelift_mlir::{self as mlir, Ir, OpKind, TypeKind};
use wavelift_target::Space;

use crate::Importer;
use crate::values::{MemRef, Slot, declared_space, length};

/// The width of such an integer, or of those in a vector or a memref.
pub(crate) fn odd_width(ir: &Ir, ty: mlir::Type) -> Option<u32> {
    match *ir.type_kind(ir.element(ir.element(ty))) {
        TypeKind::Int(1 | 8 | 16 | 32 | 64, _) => None,
        TypeKind::Int(bits @ 2..=128, mlir::Signedness::Signless) => Some(bits),
        _ => None,
    }
}

/// Whether its elements have two halves.
pub(crate) fn is_wide(ir: &Ir, ty: mlir::Type) -> bool {
    ir.has_odd_integers() && odd_width(ir, ty).is_some_and(|bits| bits > 64)
}

/// What an operation does with such integers.
enum Treatment {
    /// It passes them on whole, only names their memory, or knows their width itself.
    Passes,
    /// It takes the address of an element, and moves whole bytes from there on.
    Addresses,
    /// It moves elements among vectors.
    Moves,
    /// It moves them through memory or between lanes, where the bits above them may be any.
    Transfers,
    /// It combines them in a way that is the same in a wider type.
    Combines,
    Computes,
}

fn treatment(kind: OpKind) -> Treatment {
    use OpKind::*;
    match kind {
        ScfIf
        | AffineIf
        | ScfFor
        | AffineFor
        | ScfParallel
        | ScfWhile
        | ScfIndexSwitch
        | ScfExecuteRegion
        | MemrefAllocaScope
        | FuncCall
        | UbPoison
        | GpuPrintf
        | VectorYield
        | LlvmAssume
        | MemrefAlloca
        | MemrefAlloc
        | MemrefDealloc
        | MemrefGetGlobal
        | MemrefDim
        | MemrefRank
        | MemrefExtractStridedMetadata
        | MemrefExtractAlignedPointerAsIndex
        | MemrefCast
        | MemrefMemorySpaceCast
        | MemrefAssumeAlignment
        | MemrefSubview
        | MemrefReinterpretCast
        | MemrefCollapseShape
        | MemrefExpandShape
        | MemrefTranspose
        | MemrefView
        | StreamBindingSubspan
        | AmdgpuWmma
        | AmdgpuDot
        | AmdgpuFatRawBufferCast => Treatment::Passes,
        AmdgpuGatherToLds | AmdgpuTransposeLoad => Treatment::Addresses,
        ArithSelect
        | LlvmSelect
        | VectorBroadcast
        | VectorExtract
        | VectorInsert
        | VectorShuffle
        | VectorShapeCast
        | VectorFromElements
        | VectorToElements
        | VectorInterleave
        | VectorDeinterleave
        | VectorExtractStridedSlice
        | VectorInsertStridedSlice
        | VectorTranspose
        | LlvmMlirPoison
        | LlvmMlirUndef
        | LlvmMlirZero
        | LlvmFreeze
        | LlvmShufflevector
        | LlvmExtractelement
        | LlvmInsertelement => Treatment::Moves,
        MemrefLoad | MemrefStore | MemrefCopy | AffineLoad | AffineStore | AffineVectorLoad
        | AffineVectorStore | VectorLoad | VectorStore | VectorTransferRead
        | VectorTransferWrite | VectorMaskedload | VectorMaskedstore | VectorGather
        | VectorScatter | GpuShuffle | GpuRotate | GpuSubgroupBroadcast => Treatment::Transfers,
        VectorMultiReduction | VectorContract | VectorOuterproduct | VectorScan
        | GpuSubgroupReduce => Treatment::Combines,
        _ => Treatment::Computes,
    }
}

impl Importer<'_> {
    /// Imports the current operation.
    #[inline]
    pub(crate) fn operation_of_any_width(&mut self) -> Result<()> {
        if self.ir.has_odd_integers() {
            self.operation_among_odd_widths()
        } else {
            self.operation()
        }
    }

    fn operation_among_odd_widths(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.masked_or_current());
        let types = || ir.operand_types(op).chain(ir.result_types(op));
        let Some(widest) = types().filter_map(|ty| odd_width(ir, ty)).max() else {
            return self.operation();
        };
        types().try_for_each(|ty| self.check_odd_memref(ty))?;
        self.check_odd_use()?;
        match treatment(ir.kind(op)) {
            Treatment::Passes => self.operation(),
            Treatment::Addresses if widest < 64 => self.operation(),
            Treatment::Moves if types().any(|ty| ir.memref(ty).is_some()) => self.operation(),
            Treatment::Moves => self.by_halves(op, widest),
            Treatment::Transfers => self.by_halves(op, widest).map(|()| self.clear_results()),
            _ if op != self.op => self.refuse_width(widest),
            Treatment::Combines if widest < 64 => self.in_containers(),
            Treatment::Addresses | Treatment::Combines => self.refuse_width(widest),
            Treatment::Computes => self.odd_arithmetic(widest),
        }
    }

    fn refuse_width<T>(&self, bits: u32) -> Result<T> {
        let cause = format!("has an `i{bits}`, at which width wavelift cannot compile it");
        self.refuse(&cause, "extend or truncate that to 8, 16, 32 or 64 bits first")
    }

    fn check_odd_memref(&self, ty: mlir::Type) -> Result<()> {
        let ir = self.ir;
        let Some(bits) = ir.memref(ty).and_then(|_| odd_width(ir, ty)) else { return Ok(()) };
        let is_buffer = declared_space(ir, self.op, ty)? == Some(Space::Buffer);
        if ir.is_vector(ir.element(ty)) || is_buffer && bits > 64 {
            let cause = format!("uses `{}`, whose layout wavelift lacks", ir.show_type(ty));
            return self.refuse(&cause, "use a memref of its scalars, or of bytes");
        }
        Ok(())
    }

    /// Refuses the few places where an operation that passes values on also looks at one.
    pub(crate) fn check_odd_use(&self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let read = match ir.kind(op) {
            _ if !ir.has_odd_integers() => None,
            OpKind::ScfFor | OpKind::CfSwitch => odd_width(ir, ir.operand_type(op, 0)),
            OpKind::GpuPrintf => {
                ir.operand_types(op).filter_map(|ty| odd_width(ir, ty)).find(|&bits| bits > 64)
            }
            _ => None,
        };
        read.map_or(Ok(()), |bits| self.refuse_width(bits))
    }

    /// Imports the current operation, which is `op` or its mask, for the low halves and the high ones.
    fn by_halves(&mut self, op: mlir::Op, widest: u32) -> Result<()> {
        if widest <= 64 {
            return self.operation();
        }
        let (ir, current) = (self.ir, self.op);
        let operands = ir.operands(op).iter().chain(ir.operands(current));
        let wide = operands.filter(|&&operand| is_wide(ir, ir.type_of(operand)));
        let wholes: Vec<(mlir::Value, Slot)> = wide.map(|&it| (it, self.slot(it))).collect();
        let mut results = vec![Values::new(); ir.results(current).len()];
        for half in 0..2 {
            for &(operand, whole) in &wholes {
                self.slots.insert(operand, whole);
                self.bind_half(operand, half);
            }
            self.enter(current);
            self.operation()?;
            for (parts, result) in results.iter_mut().zip(ir.results(current).iter()) {
                let own = self.parts(self.slot(result));
                if half == 0 || is_wide(ir, ir.type_of(result)) {
                    // What makes a value from nothing has made both halves.
                    parts.extend(own.iter().copied().take(length(ir, ir.type_of(result))));
                }
            }
        }
        self.slots.extend(wholes);
        self.enter(current);
        results.iter().enumerate().for_each(|(position, parts)| self.define(position, parts));
        Ok(())
    }

    /// Makes a value stand for one half of each of its elements. A memref becomes a view of `I64`.
    fn bind_half(&mut self, value: mlir::Value, half: usize) {
        if self.ir.memref(self.ir.type_of(value)).is_none() {
            let parts = self.flatten(&[self.slot(value)]);
            let slot = self.new_slot(&parts[half * parts.len() / 2..][..parts.len() / 2]);
            self.slots.insert(value, slot);
            return;
        }
        let (memref, b) = (self.memref(value), &mut self.b);
        let strides = memref.strides.iter().map(|&it| b.binary_int(Binary::Mul, it, 2)).collect();
        let offset = b.binary_int(Binary::Mul, memref.offset, 2);
        let offset = b.binary_int(Binary::Add, offset, half as i64);
        self.rebind_memref(value, &MemRef { offset, strides, ..memref });
    }

    /// Imports the current operation with its operands extended to the types that hold them.
    fn in_containers(&mut self) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let kind = match ir.kind(op) {
            OpKind::GpuSubgroupReduce => Some(self.word::<mlir::ops::GpuReduction>().into()),
            _ => ir.word_attr(op),
        };
        let is_unsigned = matches!(kind, Some(CombiningKind::MinUI | CombiningKind::MaxUI));
        let is_extreme =
            is_unsigned || matches!(kind, Some(CombiningKind::MinSI | CombiningKind::MaxSI));
        // A product must wrap before it is compared.
        if is_extreme && matches!(ir.kind(op), OpKind::VectorContract | OpKind::VectorOuterproduct)
        {
            let cause = "takes an extreme of products of an odd width";
            return self.refuse(cause, "extend its operands first");
        }
        let signedness = if is_unsigned { Signedness::Unsigned } else { Signedness::Signed };
        let odd = ir.operands(op).iter().filter(|&&it| odd_width(ir, ir.type_of(it)).is_some());
        let originals: Vec<_> = odd.map(|&it| (it, self.slot(it), self.integers(it))).collect();
        for (operand, _, elements) in &originals {
            let fill = |&it| Integers(&mut self.b).filled(it, signedness).low;
            let parts: Values = elements.iter().map(fill).collect();
            let slot = self.new_slot(&parts);
            self.slots.insert(*operand, slot);
        }
        self.operation()?;
        self.slots.extend(originals.into_iter().map(|(operand, slot, _)| (operand, slot)));
        self.clear_results();
        Ok(())
    }

    fn clear_results(&mut self) {
        self.ir.results(self.op).iter().for_each(|result| self.clear_spare_bits(result));
    }

    /// Puts zeros above the elements of a value, if it is of an odd width.
    pub(crate) fn clear_spare_bits(&mut self, value: mlir::Value) {
        let (ir, ty) = (self.ir, self.ir.type_of(value));
        if ir.has_odd_integers() && ir.memref(ty).is_none() && odd_width(ir, ty).is_some() {
            let elements = self.integers(value).into_iter();
            let cleared: Vec<Int> = elements.map(|it| Integers(&mut self.b).cleared(it)).collect();
            self.bind_integers(value, &cleared);
        }
    }

    /// The width of the elements of a scalar or a vector of numbers.
    fn width(&self, ty: mlir::Type) -> u32 {
        self.ir.bit_width(self.ir.element(ty)).unwrap_or(Type::I64.bits())
    }

    /// The elements of a scalar or a vector of integers of any width.
    fn integers(&self, value: mlir::Value) -> SmallVec<[Int; 4]> {
        let (bits, parts) = (self.width(self.ir.type_of(value)), self.parts(self.slot(value)));
        let (low, high) = if bits > 64 { parts.split_at(parts.len() / 2) } else { (parts, parts) };
        low.iter().zip(high).map(|(&low, &high)| Int { bits, low, high }).collect()
    }

    fn bind_integers(&mut self, value: mlir::Value, elements: &[Int]) {
        let high = elements.iter().filter(|it| it.bits > 64).map(|it| it.high);
        let parts: Values = elements.iter().map(|it| it.low).chain(high).collect();
        let slot = self.new_slot(&parts);
        self.slots.insert(value, slot);
    }
}
