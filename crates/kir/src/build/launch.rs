//! What the launch gives: parameters, ids and the addresses of segments.

use super::Builder;
use crate::ir::{Axis, Binary, Id, Op, Segment, Type, Value};
use crate::range::Range;

impl Builder {
    /// One element of a parameter of the signature.
    pub fn parameter(&mut self, index: usize, element: u32) -> Value {
        let ty = self.signature.parameters[index].ty;
        self.number(Op::Parameter { index: index as u32, element }, ty, &[], Range::full(ty))
    }

    /// A position or size in the launch, as an `I32`.
    pub fn id(&mut self, id: Id) -> Value {
        let signature = &self.kernel.signature;
        let block_size = |axis| match signature.block_size {
            Some(size) => (size[axis as usize].max(1), size[axis as usize].max(1)),
            None => (1, signature.max_block_threads.max(1)),
        };
        let grid_size = |axis| match signature.grid_size {
            Some(size) => (size[axis as usize].max(1), size[axis as usize].max(1)),
            None => (1, u32::MAX / block_size(axis).0),
        };
        let (min, max) = match id {
            Id::Thread(axis) => (0, block_size(axis).1 - 1),
            Id::Block(axis) => (0, grid_size(axis).1 - 1),
            Id::BlockSize(axis) => block_size(axis),
            Id::GridSize(axis) => grid_size(axis),
            Id::Lane => (0, signature.wave_size.lanes() - 1),
            Id::Wave => {
                (0, signature.max_threads().saturating_sub(1) / signature.wave_size.lanes())
            }
        };
        self.pure(Op::Id(id), Type::I32, &[], Range::between(min, max, Type::I32))
    }

    /// The `ty` that lies `offset` bytes into a parameter, at any alignment. An `I1` takes a byte.
    /// What lies in padding is 0.
    pub fn parameter_field(&mut self, index: usize, offset: u32, ty: Type) -> Value {
        let parameter = self.signature.parameters[index];
        let (size, integer) = (parameter.ty.bytes(), ty.as_integer());
        if ty.bits() == 64 && size < 8 {
            let [low, high] = [0, 4].map(|at| self.parameter_field(index, offset + at, Type::I32));
            let bits = self.pair(low, high);
            return self.bitcast(bits, ty);
        }
        let elements = offset / size..(offset + ty.bytes()).div_ceil(size).min(parameter.count);
        let mut bits = None;
        for element in elements {
            let part = self.parameter(index, element);
            let mut part = self.bitcast(part, parameter.ty.as_integer());
            let place = 8 * (i64::from(element * size) - i64::from(offset));
            if place < 0 {
                part = self.binary_int(Binary::LShr, part, -place);
            }
            part = self.resize(part, integer, super::Signedness::Unsigned);
            if place > 0 {
                part = self.binary_int(Binary::Shl, part, place);
            }
            bits = Some(bits.map_or(part, |bits| self.binary(Binary::Or, bits, part)));
        }
        let bits = bits.unwrap_or_else(|| self.bits(integer, 0));
        self.bitcast(bits, ty)
    }

    /// The global address of a parameter among the arguments. Only AMD's chips have one.
    pub fn parameter_address(&mut self, index: usize) -> Value {
        let (offset, start) =
            (self.signature.argument_layout().0[index], self.segment(Segment::Arguments));
        self.binary_int(Binary::Add, start, offset.into())
    }

    /// An `I64` that the wave is given.
    pub fn segment(&mut self, segment: Segment) -> Value {
        let value = self.pure(Op::Segment(segment), Type::I64, &[], Range::full(Type::I64));
        if !matches!(segment, Segment::Workgroup | Segment::Private) {
            return value;
        }
        let (zero, aperture) = (self.u32(0), self.high(value));
        self.pair(zero, aperture)
    }

    /// The thread's place in its block, with x changing fastest.
    pub fn linear_thread(&mut self) -> Value {
        let mut thread = self.id(Id::Thread(Axis::Z));
        for axis in [Axis::Y, Axis::X] {
            let (size, inner) = (self.id(Id::BlockSize(axis)), self.id(Id::Thread(axis)));
            let outer = self.binary(Binary::Mul, thread, size);
            thread = self.binary(Binary::Add, outer, inner);
        }
        thread
    }

    /// `Id::Wave`, for a target that is not given it.
    pub fn wave_of_thread(&mut self) -> Value {
        let thread = self.linear_thread();
        self.binary_int(Binary::LShr, thread, self.signature.wave_size.lanes().ilog2().into())
    }
}
