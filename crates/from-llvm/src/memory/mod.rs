//! Pointers, and what is done through them.
//!
//! A pointer has the bits that it has on the chip, so it can be stored, compared and cast to an integer.
//! Its [`Provenance`] decides the instruction that accesses through it.

mod access;
mod atomics;
mod fields;
mod globals;
mod initialisers;
mod pointers;
mod variables;

use wavelift_base::Result;
use wavelift_kir::{
    AccessFlags, Address, Object, Predicate, Segment, Space, Term, Type, Value, Values,
};
use wavelift_llvm::{self as llvm, AddressSpace};

pub(crate) use access::{Run, Source};
pub(crate) use globals::Globals;
pub(crate) use pointers::constant_offset;

use crate::Importer;
use crate::analysis::{Memory, Provenance};
use crate::values::{Element, Scalar};

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub bits: Element,
    pub provenance: Provenance,
}

impl Pointer {
    pub fn space(self) -> AddressSpace {
        match self.bits.scalar {
            Scalar::Pointer(space) => space,
            _ => AddressSpace::GENERIC,
        }
    }

    /// Where it leads. An access through null goes where its type says.
    pub fn memory(self) -> Memory {
        match (self.provenance.memory, self.space()) {
            (_, AddressSpace::LOCAL) => Memory::Workgroup,
            (_, AddressSpace::PRIVATE) => Memory::Private,
            (Memory::Nowhere, _) => Memory::Global,
            (memory, _) => memory,
        }
    }
}

/// Where the root of some pointers lies.
#[derive(Clone, Copy)]
pub(crate) struct Placed {
    pub address: Value,
    pub object: Option<Object>,
    /// Whether nothing writes it while the kernel runs.
    pub is_read_only: bool,
}

/// A 64-bit address, as a base that lanes often share and an offset that is often short.
#[derive(Clone, Copy)]
pub(crate) struct Sum {
    base: Value,
    offset: Value,
}

/// How an access through a pointer is made.
#[derive(Clone, Copy, Default)]
pub(crate) struct Manner {
    /// A power of two that divides the address.
    pub align: u32,
    pub flags: AccessFlags,
    /// Whether it needs the instruction of the memory itself, and not a flat one.
    pub is_atomic: bool,
}

impl Manner {
    pub fn aligned(align: u64) -> Manner {
        Manner { align: align.min(1 << 16) as u32, ..Manner::default() }
    }

    /// The same for a place that is a multiple of `bytes` further on.
    pub fn stepped(self, bytes: u64) -> Manner {
        Manner { align: 1 << (u64::from(self.align) | bytes).trailing_zeros(), ..self }
    }
}

impl Importer<'_> {
    /// A pointer, or one of a vector of them.
    pub(crate) fn pointer(&mut self, value: llvm::Value, index: usize) -> Result<Pointer> {
        let bits = self.element(value, index)?;
        let Scalar::Pointer(_) = bits.scalar else { return self.wrong_types() };
        Ok(Pointer { bits, provenance: self.provenances.of_value(self.module, value) })
    }

    /// The address of a segment. Other devices than AMD's have none, so there it is a tag that no
    /// real address has.
    pub(crate) fn segment(&mut self, segment: Segment) -> Value {
        const FIRST_TAG: u64 = 0x4000_0001;
        match self.options.chip {
            Some(_) => self.b.segment(segment),
            None => self.b.bits(Type::I64, (FIRST_TAG + segment as u64) << 32),
        }
    }

    /// Whether a generic address lies in the aperture of `segment`.
    pub(crate) fn lies_in(&mut self, address: Value, segment: Segment) -> Value {
        let start = self.segment(segment);
        let [own, aperture] = [address, start].map(|it| self.b.high(it));
        self.b.compare(Predicate::EQ, own, aperture)
    }

    /// What `make` gives for the address that `pointer` stands for. If no one instruction serves all
    /// that it may lead to, `make` runs once for each memory, under a test.
    pub(crate) fn through(
        &mut self,
        pointer: Pointer,
        manner: Manner,
        make: &mut dyn FnMut(&mut Self, Address) -> Result<Values>,
    ) -> Result<Values> {
        let is_portable = self.options.chip.is_none();
        let may_be_table =
            is_portable && self.provenances.tables_are_exposed && pointer.provenance.root.is_none();
        let mut tested = Vec::new();
        let memory = match pointer.memory() {
            Memory::Flat if is_portable || manner.is_atomic => {
                tested.push((Segment::Workgroup, Memory::Workgroup));
                if self.provenances.private_is_exposed {
                    tested.push((Segment::Private, Memory::Private));
                }
                Memory::Global
            }
            memory => memory,
        };
        if may_be_table && memory == Memory::Global && pointer.bits.parts().len() == 1 {
            tested.push((Segment::Constants, Memory::Tables));
        }
        self.through_one_of(&tested, memory, (pointer, manner), make)
    }

    fn through_one_of(
        &mut self,
        tested: &[(Segment, Memory)],
        otherwise: Memory,
        (pointer, manner): (Pointer, Manner),
        make: &mut dyn FnMut(&mut Self, Address) -> Result<Values>,
    ) -> Result<Values> {
        let Some((&(segment, memory), rest)) = tested.split_first() else {
            let address = self.address(pointer, otherwise, manner)?;
            return make(self, address);
        };
        let is_there = self.lies_in(pointer.bits.value(), segment);
        self.choose(is_there, |this, is_there| match is_there {
            true => this.through_one_of(&[], memory, (pointer, manner), make),
            false => this.through_one_of(rest, otherwise, (pointer, manner), make),
        })
    }

    pub(crate) fn address(
        &mut self,
        pointer: Pointer,
        memory: Memory,
        manner: Manner,
    ) -> Result<Address> {
        let (bits, zero, align) = (pointer.bits.value(), self.b.u32(0), manner.align);
        let in_segment = |this: &mut Self, space, offset| {
            let word = this.b.truncate(offset, Type::I32);
            let index = this.b.zero_extend(word, Type::I64);
            this.b.address(space, zero, &[Term { index, scale: 1 }], None, align)
        };
        let address = match (pointer.bits.parts(), memory) {
            (&[offset, a, b, c, d], _) => {
                let descriptor = self.b.descriptor([a, b, c, d]);
                self.b.raw_buffer_address(descriptor, offset, zero, align)
            }
            ([_, _, ..], _) => {
                let remedy = "cast it to address space 7, or use a buffer intrinsic";
                return self.refuse("accesses memory through a buffer resource", remedy);
            }
            (_, Memory::Workgroup) => in_segment(self, Space::Workgroup, bits),
            (_, Memory::Private) => in_segment(self, Space::Private, bits),
            (_, Memory::Tables) => {
                let start = self.segment(Segment::Constants);
                let offset = self.distance(bits, start);
                in_segment(self, Space::Constant, offset)
            }
            _ => {
                let space = if memory == Memory::Flat { Space::Flat } else { Space::Global };
                let Sum { base, offset } = self.sum_of(bits);
                self.b.address(space, base, &[Term { index: offset, scale: 1 }], None, align)
            }
        };
        let placed = pointer.provenance.root.and_then(|root| self.placed.get(&root));
        let mut flags = manner.flags;
        flags.invariant |= placed.is_some_and(|placed| placed.is_read_only)
            || pointer.space() == AddressSpace::CONSTANT;
        flags.invariant &= !flags.volatile && !manner.is_atomic;
        Ok(Address { object: placed.and_then(|placed| placed.object), flags, ..address })
    }
}
