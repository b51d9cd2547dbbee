//! Loads and stores of any type, in LLVM's layout.

use wavelift_base::Result;
use wavelift_kir::{Address, Binary, Segment, Space, Type, Value, Values};
use wavelift_llvm::{self as llvm, Align, Atomic, Flags, Marks, TypeKind};

use super::{Manner, Pointer};
use crate::Importer;
use crate::analysis::Memory;
use crate::values::{Scalar, Slot, from_words, to_words};

/// Where a value is read from.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Memory(Address),
    /// So far into a parameter. The offset is an `I32` that `align` divides.
    Parameter {
        index: usize,
        offset: Value,
        align: u32,
    },
    /// Likewise, in what describes the launch.
    Launch {
        segment: Segment,
        offset: Value,
        align: u32,
    },
}

/// Consecutive scalars of one type: a vector, or an array of those that have no padding.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub offset: u32,
    pub scalar: Scalar,
    pub count: usize,
}

type Runs = smallvec::SmallVec<[Run; 2]>;

impl Run {
    /// The type of kir in which memory holds them as they are.
    fn stored_type(self) -> Option<Type> {
        self.scalar.exact_type().filter(|&ty| ty != Type::I1 || self.count == 1)
    }

    fn bytes(self) -> u32 {
        (self.scalar.bits() * self.count as u32).div_ceil(8)
    }
}

/// The integers that make up so many bytes: the offset, type and number of each kind.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, Type, usize)> {
    let kinds = [
        (0, Type::I32, bytes / 4),
        (bytes & !3, Type::I16, bytes / 2 % 2),
        (bytes & !1, Type::I8, bytes % 2),
    ];
    kinds.into_iter().filter(|kind| kind.2 > 0).map(|(at, ty, count)| (at, ty, count as usize))
}

impl Importer<'_> {
    /// How the current instruction accesses memory.
    pub(crate) fn manner(&self, align: Align) -> Manner {
        let (mut manner, marks) = (Manner::aligned(align.bytes()), self.metadata().marks);
        manner.flags.volatile = self.inst.flags.contains(Flags::VOLATILE);
        manner.flags.nontemporal = marks.contains(Marks::NONTEMPORAL);
        manner.flags.invariant = marks.contains(Marks::INVARIANT_LOAD);
        manner.flags.passes = self.passed_scopes();
        manner
    }

    pub(crate) fn load(&mut self, align: Align, atomic: Option<Atomic>) -> Result<Slot> {
        let (pointer, ty) = (self.pointer(self.operands[0], 0)?, self.inst.ty);
        let parts = match atomic {
            Some(atomic) => self.load_atomic(pointer, align, atomic)?,
            None => self
                .read_through(pointer, self.manner(align), &mut |this, from| this.read(from, ty))?,
        };
        Ok(self.new_slot(&parts))
    }

    pub(crate) fn store(&mut self, align: Align, atomic: Option<Atomic>) -> Result<Slot> {
        let (value, pointer) = (self.operands[0], self.pointer(self.operands[1], 0)?);
        let (ty, parts) = (self.type_of(value), self.parts_of(value)?);
        match atomic {
            Some(atomic) => self.store_atomic(pointer, align, atomic)?,
            None => self.write_through(pointer, self.manner(align), &mut |this, to| {
                this.write(to, ty, &parts)
            })?,
        }
        Ok(Slot::VOID)
    }

    /// What `read` gives for the source that `pointer` stands for.
    pub(crate) fn read_through(
        &mut self,
        pointer: Pointer,
        manner: Manner,
        read: &mut dyn FnMut(&mut Self, Source) -> Result<Values>,
    ) -> Result<Values> {
        match self.fields_at(pointer, manner.align) {
            Some(fields) => read(self, fields),
            None => self.through(pointer, manner, &mut |this, at| read(this, Source::Memory(at))),
        }
    }

    pub(crate) fn write_through(
        &mut self,
        pointer: Pointer,
        manner: Manner,
        write: &mut dyn FnMut(&mut Self, Address) -> Result<()>,
    ) -> Result<()> {
        let mut make = |this: &mut Self, address| write(this, address).map(|()| Values::new());
        self.update_through(pointer, manner, &[], &mut make).map(drop)
    }

    /// As [`Self::through`], for an access that writes and whose results have these types.
    pub(crate) fn update_through(
        &mut self,
        pointer: Pointer,
        manner: Manner,
        results: &[Type],
        make: &mut dyn FnMut(&mut Self, Address) -> Result<Values>,
    ) -> Result<Values> {
        if pointer.memory() == Memory::Tables || self.is_in_launch_data(pointer) {
            return self.refuse("writes to constant memory", "write to a copy of it");
        }
        self.through(pointer, manner, &mut |this, mut address| {
            address.flags.invariant = false;
            match address.space {
                // A pointer that might have led to a table does not, since it is written through.
                Space::Constant => Ok(results.iter().map(|&ty| this.b.bits(ty, 0)).collect()),
                _ => make(this, address),
            }
        })
    }

    /// The parts of the `ty` that `source` starts with.
    pub(crate) fn read(&mut self, source: Source, ty: llvm::Type) -> Result<Values> {
        let (mut parts, mut runs) = (Values::new(), Runs::new());
        self.find_runs(ty, 0, &mut runs)?;
        if let [only] = *runs {
            return self.read_run(source, only);
        }
        for run in runs {
            parts.extend_from_slice(&self.read_run(source, run)?);
        }
        Ok(parts)
    }

    pub(crate) fn write(&mut self, to: Address, ty: llvm::Type, mut parts: &[Value]) -> Result<()> {
        let mut runs = Runs::new();
        self.find_runs(ty, 0, &mut runs)?;
        for run in runs {
            let own;
            (own, parts) = parts.split_at(run.count * run.scalar.part_types().len());
            self.write_run(to, run, own);
        }
        Ok(())
    }

    pub(crate) fn read_run(&mut self, source: Source, run: Run) -> Result<Values> {
        if let Some(ty) = run.stored_type() {
            return self.read_scalars(source, run.offset, ty, run.count);
        }
        let words = self.read_bytes(source, run.offset, run.bytes())?;
        Ok(from_words(&mut self.b, run.scalar, run.count, &words))
    }

    pub(crate) fn write_run(&mut self, to: Address, run: Run, parts: &[Value]) {
        if run.stored_type().is_some() {
            return self.b.store(to.advanced(run.offset), parts);
        }
        let words = to_words(&mut self.b, run.scalar, parts);
        self.write_bytes(to.advanced(run.offset), &words, run.bytes());
    }

    /// So many bytes as `I32`, of which the last may be only partly filled.
    pub(crate) fn read_bytes(&mut self, source: Source, offset: u32, bytes: u32) -> Result<Values> {
        let mut words = Values::new();
        for (at, ty, count) in pieces(bytes) {
            for piece in self.read_scalars(source, offset + at, ty, count)? {
                let word = self.b.zero_extend(piece, Type::I32);
                match words.last_mut().filter(|_| at % 4 != 0) {
                    Some(last) => {
                        let placed = self.b.binary_int(Binary::Shl, word, 16);
                        *last = self.b.binary(Binary::Or, *last, placed);
                    }
                    None => words.push(word),
                }
            }
        }
        Ok(words)
    }

    pub(crate) fn write_bytes(&mut self, to: Address, words: &[Value], bytes: u32) {
        for (at, ty, count) in pieces(bytes) {
            match (ty, &words[at as usize / 4..][..count]) {
                (Type::I32, whole) => self.b.store(to, whole),
                (_, last) => {
                    let piece = self.b.field(last[0], ty, (at % 4 / ty.bytes()) as usize);
                    self.b.store(to.advanced(at), &[piece]);
                }
            }
        }
    }

    fn read_scalars(
        &mut self,
        source: Source,
        offset: u32,
        ty: Type,
        count: usize,
    ) -> Result<Values> {
        match source {
            Source::Memory(address) => Ok(self.b.load_many(address.advanced(offset), ty, count)),
            _ => {
                (0..count as u32).map(|i| self.field(source, offset + i * ty.bytes(), ty)).collect()
            }
        }
    }

    /// It recurses as deep as types nest, which the reader bounds.
    fn find_runs(&mut self, ty: llvm::Type, offset: u32, runs: &mut Runs) -> Result<()> {
        let types = &self.module.types;
        self.layout(ty)?;
        match *types.kind(ty) {
            TypeKind::Struct { ref fields, .. } => {
                for (&field, &start) in fields.iter().zip(types.field_offsets(ty)) {
                    self.find_runs(field, offset + start as u32, runs)?;
                }
            }
            TypeKind::Array { element, count } => {
                for index in 0..count {
                    self.find_runs(element, offset + (index * types.size(element)) as u32, runs)?;
                }
            }
            _ => {
                let run = Run { offset, scalar: self.scalar(ty)?, count: self.length(ty) };
                let continues = |last: &&mut Run| {
                    last.scalar == run.scalar
                        && run.scalar.exact_type().is_some_and(|ty| ty != Type::I1)
                        && last.offset + last.bytes() == offset
                };
                match runs.last_mut().filter(continues) {
                    Some(last) => last.count += run.count,
                    None => runs.push(run),
                }
            }
        }
        Ok(())
    }
}
