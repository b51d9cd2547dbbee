//! Reads of what a launch gives: `byref` parameters, the hidden arguments and the dispatch packet.
//!
//! A field that kir has a value for is that value, whose range is known and which every device has. On
//! AMD's chips anything else is a load, and so is all that only the dispatch packet says, because a
//! launcher that fills in the packet need not fill in the hidden arguments.

use wavelift_base::Result;
use wavelift_kir::Binary::Mul;
use wavelift_kir::{Axis, Id, Predicate, Segment, Space, Term, Type, Value};
use wavelift_llvm::{EntityRef, Pointee};

use super::{Pointer, Source};
use crate::Importer;
use crate::analysis::Root;

/// The most places that a read at a varying offset chooses among, where there is no memory to load from.
const MAX_CHOICES: u64 = 4096;

impl Importer<'_> {
    /// Whether `pointer` leads to what a launch gives and nothing writes.
    pub(super) fn is_in_launch_data(&self, pointer: Pointer) -> bool {
        match pointer.provenance.root {
            Some(Root::Segment(segment)) => segment != Segment::Queue,
            Some(Root::Local(local)) => (self.function.parameters.get(local.index()))
                .is_some_and(|parameter| parameter.attributes.pointee(Pointee::ByRef).is_some()),
            _ => false,
        }
    }

    /// The fields that `pointer` leads to, unless they are to be loaded.
    pub(super) fn fields_at(&mut self, pointer: Pointer, align: u32) -> Option<Source> {
        let root = pointer.provenance.root?;
        if !self.is_in_launch_data(pointer) && !matches!(root, Root::Segment(_)) {
            return None;
        }
        let start = self.placed.get(&root)?.address;
        let offset = self.distance(pointer.bits.value(), start);
        if self.options.chip.is_some() && self.b.constant(offset).is_none_or(|it| it >= 1 << 16) {
            if root == Root::Segment(Segment::HiddenArguments) {
                let (first, last) = self.b.range(offset).unsigned();
                self.note_hidden_reads(first..=last, false);
            }
            return None;
        }
        match root {
            Root::Local(local) => Some(Source::Parameter { index: local.index(), offset, align }),
            Root::Segment(segment) => Some(Source::Launch { segment, offset, align }),
            Root::Global(_) => None,
        }
    }

    /// The `ty` that lies `further` bytes into `source`.
    pub(super) fn field(&mut self, source: Source, further: u32, ty: Type) -> Result<Value> {
        let (offset, align) = match source {
            Source::Memory(address) => return Ok(self.b.load(address.advanced(further), ty)),
            Source::Parameter { offset, align, .. } | Source::Launch { offset, align, .. } => {
                (offset, align)
            }
        };
        let (first, mut last) = self.b.range(offset).unsigned();
        if let Source::Parameter { index, .. } = source {
            last = last.min(self.b.signature.parameters[index].bytes.into());
        }
        let step = if first == last { 1 } else { u64::from(align) };
        let places =
            (first.next_multiple_of(step)..=last.min(MAX_CHOICES * step)).step_by(step as usize);
        let mut chosen = None;
        for place in places {
            let at = place as u32 + further;
            let own = match source {
                Source::Parameter { index, .. } => self.b.parameter_field(index, at, ty),
                Source::Launch { segment, .. } => self.launch_field(segment, at, ty)?,
                Source::Memory(_) => continue,
            };
            let is_this = self.b.compare_int(Predicate::EQ, offset, place as i64);
            chosen = Some(chosen.map_or(own, |other| self.b.select(is_this, own, other)));
        }
        chosen.map_or_else(
            || self.refuse("reads outside what the launch gives", "correct its offset"),
            Ok,
        )
    }

    fn launch_field(&mut self, segment: Segment, at: u32, ty: Type) -> Result<Value> {
        if let Some(bits) = self.known_field(segment, at, ty.as_integer()) {
            return Ok(self.b.bitcast(bits, ty));
        }
        if self.options.chip.is_none() {
            let cause = "reads a field of AMD's launch that this device does not have";
            return self.refuse(cause, "read only the sizes of the grid and the workgroup");
        }
        if segment == Segment::HiddenArguments {
            self.note_hidden_reads(at.into()..=(at + ty.bytes() - 1).into(), true);
        }
        let (start, index) = (self.segment(segment), self.b.bits(Type::I64, at.into()));
        let align = 1 << (at | 4).trailing_zeros();
        let mut address =
            self.b.address(Space::Global, start, &[Term { index, scale: 1 }], None, align);
        address.flags.invariant = segment != Segment::Queue;
        Ok(self.b.load(address, ty))
    }

    /// The integer at an offset in code object version 5's hidden arguments or in HSA's packet.
    fn known_field(&mut self, segment: Segment, at: u32, ty: Type) -> Option<Value> {
        let is_portable = self.options.chip.is_none();
        let axis = |first: u32| Axis::ALL[((at - first) / ty.bytes()) as usize];
        let value = match (segment, at, ty) {
            (Segment::HiddenArguments, 0 | 4 | 8, Type::I32) => self.b.id(Id::GridSize(axis(0))),
            (Segment::HiddenArguments, 12 | 14 | 16, Type::I16) => {
                self.b.id(Id::BlockSize(axis(12)))
            }
            (Segment::DispatchPacket, 4 | 6 | 8, Type::I16)
                if is_portable || self.b.signature.block_size.is_some() =>
            {
                self.b.id(Id::BlockSize(axis(4)))
            }
            _ if !is_portable => return None,
            (Segment::DispatchPacket, 12 | 16 | 20, Type::I32) => {
                let [blocks, threads] =
                    [Id::GridSize, Id::BlockSize].map(|id| self.b.id(id(axis(12))));
                self.b.binary(Mul, blocks, threads)
            }
            // The threads of a last, partial workgroup, and the offset of the grid: a launch has neither.
            (Segment::HiddenArguments, 18 | 20 | 22, Type::I16)
            | (Segment::HiddenArguments, 40 | 48 | 56, Type::I64)
            | (Segment::DispatchPacket, 10, Type::I16) => self.b.bits(ty, 0),
            (_, _, Type::I32 | Type::I64) => {
                let half = if ty == Type::I64 { Type::I32 } else { Type::I16 };
                let [low, high] =
                    [0, half.bytes()].map(|by| self.known_field(segment, at + by, half));
                self.b.joined(&[low?, high?], ty)
            }
            _ => return None,
        };
        Some(self.b.truncate(value, ty))
    }
}
