//! Accesses to the elements of a vector that a mask picks. No other element's memory is touched.

use wavelift_base::Result;
use wavelift_kir::{Binary, Type, Value, Values};
use wavelift_llvm::{self as llvm, Call};

use super::Class;
use crate::Importer;
use crate::memory::{Manner, Pointer, Run};
use crate::values::{Scalar, Slot};

/// Where the elements lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Places {
    /// Side by side, picked or not.
    Consecutive,
    /// Each at a pointer of its own.
    Scattered,
    /// Only those that are picked, side by side.
    Compressed,
}

#[derive(Clone, Copy)]
pub(crate) enum MaskedOp {
    Load(Places),
    Store(Places),
}

impl MaskedOp {
    pub fn by_name(name: &str) -> Option<MaskedOp> {
        Some(match name.strip_prefix("masked.")? {
            "load" => MaskedOp::Load(Places::Consecutive),
            "gather" => MaskedOp::Load(Places::Scattered),
            "expandload" => MaskedOp::Load(Places::Compressed),
            "store" => MaskedOp::Store(Places::Consecutive),
            "scatter" => MaskedOp::Store(Places::Scattered),
            "compressstore" => MaskedOp::Store(Places::Compressed),
            _ => return None,
        })
    }

    pub fn stores(self) -> bool {
        matches!(self, MaskedOp::Store(_))
    }
}

impl Importer<'_> {
    pub(super) fn masked_intrinsic(&mut self, op: MaskedOp, call: Call) -> Result<Slot> {
        // Before release 22 the alignment is an argument, and after that an attribute.
        let (pointers, align, mask, data) = match (op, self.arguments) {
            (MaskedOp::Load(_), &[pointers, mask, data]) => (pointers, None, mask, data),
            (MaskedOp::Load(_), &[pointers, align, mask, data])
            | (MaskedOp::Store(_), &[data, pointers, align, mask]) => {
                (pointers, Some(align), mask, data)
            }
            (MaskedOp::Store(_), &[data, pointers, mask]) => (pointers, None, mask, data),
            _ => return self.wrong_types(),
        };
        let align = match align {
            Some(align) => 1 << self.immediate(align)?.max(1).trailing_zeros(),
            None => {
                call.argument_attributes(op.stores().into()).align().map_or(1, llvm::Align::bytes)
            }
        };
        let (MaskedOp::Load(places) | MaskedOp::Store(places)) = op;
        let (scalar, count) = (self.scalar(self.type_of(data))?, self.length(self.type_of(data)));
        let pointer_count = if places == Places::Scattered { count } else { 1 };
        let is_right = self.alike(Class::Integer, &[mask])? == Scalar::Int(1)
            && [mask, pointers].map(|it| self.length(self.type_of(it))) == [count, pointer_count];
        self.require(is_right)?;
        let bits = scalar.bits();
        if bits % 8 != 0 && places == Places::Consecutive {
            return self.refuse("masks elements that are not whole bytes", "use `i8`");
        }

        let (size, flags, data) =
            (u64::from(bits.div_ceil(8)), self.parts_of(mask)?, self.parts_of(data)?);
        let (width, manner) =
            (data.len() / count, Manner { align: align as u32, ..self.manner(llvm::Align::BYTE) });
        let (mut results, mut offset, mut lane) = (Values::new(), self.b.int(Type::I64, 0), 0);
        // Neighbours under one flag are one access.
        for run in flags.chunk_by(|a, b| a == b && places == Places::Consecutive) {
            let pointer = self.pointer(pointers, lane)?;
            let (pointer, own) =
                (self.advanced(pointer, offset), &data[lane * width..][..run.len() * width]);
            let manner = match places {
                Places::Consecutive => manner.stepped(lane as u64 * size),
                Places::Scattered => manner,
                Places::Compressed => manner.stepped(size),
            };
            results.extend(self.choose(run[0], |this, is_picked| {
                match (is_picked, op.stores()) {
                    (true, stores) => this.access_elements((pointer, manner), scalar, own, stores),
                    (false, true) => Ok(Values::new()),
                    (false, false) => Ok(Values::from_slice(own)),
                }
            })?);
            lane += run.len();
            let passed = match places {
                Places::Consecutive => self.b.int(Type::I64, run.len() as i64),
                Places::Scattered => continue,
                Places::Compressed => self.b.zero_extend(run[0], Type::I64),
            };
            let bytes = self.b.binary_int(Binary::Mul, passed, size as i64);
            offset = self.b.binary(Binary::Add, offset, bytes);
        }
        Ok(self.new_slot(&results))
    }

    /// Stores `parts`, which are consecutive elements, or loads as many.
    fn access_elements(
        &mut self,
        (pointer, manner): (Pointer, Manner),
        scalar: Scalar,
        parts: &[Value],
        stores: bool,
    ) -> Result<Values> {
        let run = Run { offset: 0, scalar, count: parts.len() / scalar.part_types().len() };
        if !stores {
            return self.read_through(pointer, manner, &mut |this, from| this.read_run(from, run));
        }
        self.write_through(pointer, manner, &mut |this, to| {
            this.write_run(to, run, parts);
            Ok(())
        })?;
        Ok(Values::new())
    }
}
