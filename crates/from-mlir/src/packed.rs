//! Memrefs of elements of two or four bits, which lie packed, the first in the low bits of its byte.
//!
//! Whole bytes are accessed where a run is known to start one. Any other store is an atomic update,
//! since the element next door may be another thread's.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_kir::Binary::{Add, And, LShr, Mul, Or, Shl};
use wavelift_kir::{Address, Scope, Type, Value, Values, Write};
use wavelift_mlir::{self as mlir, Ir};
use wavelift_target::Space;

use crate::Importer;
use crate::values::MemRef;

/// The width of the elements of such a memref.
pub(crate) fn packed_bits(ir: &Ir, memref: mlir::Type) -> Option<u32> {
    ir.bit_width(ir.memref(memref).map(|_| ir.element(memref))?)
        .filter(|bits| matches!(bits, 2 | 4))
}

/// Neighbouring elements.
struct Run {
    memref: MemRef,
    bits: u32,
    /// How many elements lie between the base and the first.
    first: Value,
}

impl Run {
    fn per_byte(&self) -> usize {
        8 / self.bits as usize
    }
}

impl Importer<'_> {
    /// Reads `count` neighbours from any memref of scalars.
    pub(crate) fn read_elements(
        &mut self,
        memref: mlir::Value,
        indices: &[Value],
        count: usize,
    ) -> Result<Values> {
        let Some(run) = self.packed_run(memref, indices) else {
            let address = self.element_address(memref, indices, 1)?;
            return Ok(self.b.load_many(
                address,
                self.element_type(self.ir.type_of(memref))?,
                count,
            ));
        };
        let bytes = self.starts_byte(&run).then(|| {
            let (address, _) = self.byte_of(&run, 0);
            self.b.load_many(address, Type::I8, count.div_ceil(run.per_byte()))
        });
        let element = |at: usize| {
            let (address, shift) = self.byte_of(&run, at);
            let byte = match &bytes {
                Some(bytes) => bytes[at / run.per_byte()],
                None => self.b.load(address, Type::I8),
            };
            let lowered = self.b.binary(LShr, byte, shift);
            self.b.binary_int(And, lowered, (1 << run.bits) - 1)
        };
        Ok((0..count).map(element).collect())
    }

    /// Writes neighbours likewise.
    pub(crate) fn write_elements(
        &mut self,
        memref: mlir::Value,
        indices: &[Value],
        elements: &[Value],
    ) -> Result<()> {
        let Some(run) = self.packed_run(memref, indices) else {
            let address = self.element_address(memref, indices, 1)?;
            self.b.store(address, elements);
            return Ok(());
        };
        let (field, mut bytes) = ((1 << run.bits) - 1, Values::new());
        let elements: Values =
            elements.iter().map(|&it| self.b.binary_int(And, it, field)).collect();
        if self.starts_byte(&run) {
            for own in elements.chunks_exact(run.per_byte()) {
                bytes.push(own.iter().rfold(self.b.bits(Type::I8, 0), |higher, &element| {
                    let raised = self.b.binary_int(Shl, higher, run.bits.into());
                    self.b.binary(Or, raised, element)
                }));
            }
            let (address, _) = self.byte_of(&run, 0);
            self.b.store(address, &bytes);
        }
        let scope =
            if run.memref.space == Space::Workgroup { Scope::Workgroup } else { Scope::Device };
        for (at, &element) in elements.iter().enumerate().skip(bytes.len() * run.per_byte()) {
            let ((address, shift), b) = (self.byte_of(&run, at), &mut self.b);
            let field = b.int(Type::I8, field);
            let [own, placed] = [field, element].map(|bits| b.binary(Shl, bits, shift));
            let (others, update) = (b.not(own), b.begin_update(address, scope, Type::I8));
            let kept = b.binary(And, update.old, others);
            let new = b.binary(Or, kept, placed);
            b.end_update(update, new, Write::Always);
        }
        Ok(())
    }

    /// The address of the byte in which an element of any memref starts.
    pub(crate) fn first_byte(&mut self, memref: mlir::Value, indices: &[Value]) -> Result<Address> {
        match self.packed_run(memref, indices) {
            Some(run) => Ok(self.byte_of(&run, 0).0),
            None => self.element_address(memref, indices, 1),
        }
    }

    /// The bytes that so many elements of a memref take, rounded up.
    pub(crate) fn bytes_of_elements(&mut self, memref: mlir::Type, count: Value) -> Result<Value> {
        let Some(bits) = packed_bits(self.ir, memref) else {
            let each = self.element_bytes(memref)?;
            return Ok(self.b.binary_int(Mul, count, each.into()));
        };
        let rounded = self.b.binary_int(Add, count, (8 / bits - 1).into());
        Ok(self.b.binary_int(LShr, rounded, (8 / bits).ilog2().into()))
    }

    fn packed_run(&mut self, value: mlir::Value, indices: &[Value]) -> Option<Run> {
        let bits = packed_bits(self.ir, self.ir.type_of(value))?;
        let memref = self.memref(value);
        let first =
            indices.iter().zip(&memref.strides).fold(memref.offset, |sum, (&index, &stride)| {
                let term = self.b.binary(Mul, index, stride);
                self.b.binary(Add, sum, term)
            });
        Some(Run { memref, bits, first })
    }

    fn starts_byte(&self, run: &Run) -> bool {
        self.b.range(run.first).zeros() >= run.per_byte().ilog2()
    }

    /// The byte that holds an element of a run, and as an `I8` the bit at which it starts there.
    fn byte_of(&mut self, run: &Run, at: usize) -> (Address, Value) {
        let (per_byte, is_known) = (run.per_byte(), self.starts_byte(run));
        let number = self.b.binary_int(Add, run.first, if is_known { 0 } else { at as i64 });
        let byte = self.b.binary_int(LShr, number, per_byte.ilog2().into());
        let place = match is_known {
            true => self.b.int(Type::I8, at as i64),
            false => self.b.truncate(number, Type::I8),
        };
        let place = self.b.binary_int(And, place, per_byte as i64 - 1);
        let shift = self.b.binary_int(Mul, place, run.bits.into());

        let byte = self.b.binary_int(Add, byte, if is_known { (at / per_byte) as i64 } else { 0 });
        let (offset, one) = (self.index(0), self.index(1));
        let sizes = smallvec![self.index(-1)];
        let bytes = MemRef { offset, sizes, strides: smallvec![one], ..run.memref.clone() };
        (self.address_in(&bytes, &[byte], 1, 1), shift)
    }
}
