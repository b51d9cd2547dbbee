//! `__ockl_get_*`: OpenCL's ids and sizes.
//!
//! An AMD launcher may start the global ids at an offset, and end an axis with a partial workgroup. It
//! says so in the hidden arguments, which only the functions that depend on those facts read.

use wavelift_kir::Binary::{Add, Mul, UMin};
use wavelift_kir::{Axis, Builder, Id, Predicate, Segment, Space, Term, Type, Value};
use wavelift_target::{ArgumentLayout, HiddenArguments};

use super::prototype::{Prototype, Shape};

#[derive(Clone, Copy)]
pub(super) enum Query {
    /// Its argument is an axis. Beyond the third, an id is 0 and a size 1.
    Along(Quantity),
    LocalLinearId,
    GlobalLinearId,
    Dimensions,
}

#[derive(Clone, Copy)]
pub(super) enum Quantity {
    LocalId,
    GroupId,
    GlobalId,
    GlobalOffset,
    LocalSize,
    /// The size of a workgroup that is not partial.
    EnqueuedLocalSize,
    GroupCount,
    GlobalSize,
}

impl Query {
    /// The function with this name, which lacks the prefix.
    pub fn named(name: &str) -> Option<Query> {
        Some(match name {
            "get_local_id" => Query::Along(Quantity::LocalId),
            "get_group_id" => Query::Along(Quantity::GroupId),
            "get_global_id" => Query::Along(Quantity::GlobalId),
            "get_global_offset" => Query::Along(Quantity::GlobalOffset),
            "get_local_size" => Query::Along(Quantity::LocalSize),
            "get_enqueued_local_size" => Query::Along(Quantity::EnqueuedLocalSize),
            "get_num_groups" => Query::Along(Quantity::GroupCount),
            "get_global_size" => Query::Along(Quantity::GlobalSize),
            "get_local_linear_id" => Query::LocalLinearId,
            "get_global_linear_id" => Query::GlobalLinearId,
            "get_work_dim" => Query::Dimensions,
            _ => return None,
        })
    }

    pub fn prototype(self) -> Prototype {
        let size = Shape::scalar(Type::I64);
        match self {
            Query::Along(_) => Prototype::new(size, &[Shape::WORD]),
            Query::LocalLinearId | Query::GlobalLinearId => Prototype::new(size, &[]),
            Query::Dimensions => Prototype::new(Shape::WORD, &[]),
        }
    }
}

/// What a launch of the kernel may be like.
#[derive(Clone, Copy)]
pub(super) struct Launch {
    pub has_hidden_arguments: bool,
    pub has_partial_groups: bool,
}

/// With no arguments before them, the offsets of the hidden ones are those in their own segment.
fn layout() -> HiddenArguments {
    ArgumentLayout::default().hidden()
}

impl Launch {
    pub fn answer(self, b: &mut Builder, query: Query, args: &[Value]) -> Value {
        match query {
            Query::Along(quantity) => self.along_any(b, quantity, args[0]),
            Query::LocalLinearId => {
                let thread = self.linear_thread(b);
                b.zero_extend(thread, Type::I64)
            }
            Query::GlobalLinearId => {
                Axis::ALL.into_iter().rfold(b.int(Type::I64, 0), |outer, axis| {
                    let (size, inner) = (self.along(b, Quantity::GlobalSize, axis), place(b, axis));
                    multiply_add(b, outer, size, inner)
                })
            }
            Query::Dimensions => hidden(b, layout().grid_dims(), Type::I16),
        }
    }

    /// The thread's place in its workgroup, as an `I32`.
    pub fn linear_thread(self, b: &mut Builder) -> Value {
        Axis::ALL.into_iter().rfold(b.u32(0), |outer, axis| {
            let (size, inner) = (self.local_size(b, axis), b.id(Id::Thread(axis)));
            multiply_add(b, outer, size, inner)
        })
    }

    /// The threads of this workgroup along an axis, as an `I32`.
    pub fn local_size(self, b: &mut Builder, axis: Axis) -> Value {
        let size = b.id(Id::BlockSize(axis));
        if !self.has_partial_groups {
            return size;
        }
        let (group, whole_groups) = (b.id(Id::Block(axis)), b.id(Id::GridSize(axis)));
        let (is_whole, rest) = (b.compare(Predicate::ULT, group, whole_groups), self.rest(b, axis));
        b.select(is_whole, size, rest)
    }

    /// The threads of the partial workgroup, or 0.
    fn rest(self, b: &mut Builder, axis: Axis) -> Value {
        match self.has_partial_groups {
            true => hidden(b, layout().remainder(axis as usize), Type::I16),
            false => b.u32(0),
        }
    }

    fn along_any(self, b: &mut Builder, quantity: Quantity, number: Value) -> Value {
        use Quantity::*;
        let is_size = matches!(quantity, LocalSize | EnqueuedLocalSize | GroupCount | GlobalSize);
        let mut result = b.int(Type::I64, is_size.into());
        for axis in Axis::ALL {
            let is_chosen = b.compare_int(Predicate::EQ, number, axis as i64);
            if b.constant(is_chosen) != Some(0) {
                let value = self.along(b, quantity, axis);
                result = b.select(is_chosen, value, result);
            }
        }
        result
    }

    /// An `I64`. All but the offset fit in 32 bits.
    fn along(self, b: &mut Builder, quantity: Quantity, axis: Axis) -> Value {
        let value = match quantity {
            Quantity::LocalId => b.id(Id::Thread(axis)),
            Quantity::GroupId => b.id(Id::Block(axis)),
            Quantity::GlobalId => {
                let (place, offset) = (place(b, axis), self.along(b, Quantity::GlobalOffset, axis));
                b.binary(Add, place, offset)
            }
            Quantity::GlobalOffset if self.has_hidden_arguments => {
                hidden(b, layout().global_offset(axis as usize), Type::I64)
            }
            Quantity::GlobalOffset => b.u32(0),
            Quantity::LocalSize => self.local_size(b, axis),
            Quantity::EnqueuedLocalSize => b.id(Id::BlockSize(axis)),
            Quantity::GroupCount => {
                let (whole_groups, rest) = (b.id(Id::GridSize(axis)), self.rest(b, axis));
                let partial_groups = b.binary_int(UMin, rest, 1);
                b.binary(Add, whole_groups, partial_groups)
            }
            Quantity::GlobalSize => {
                let (whole_groups, size) = (b.id(Id::GridSize(axis)), b.id(Id::BlockSize(axis)));
                let rest = self.rest(b, axis);
                multiply_add(b, whole_groups, size, rest)
            }
        };
        b.zero_extend(value, Type::I64)
    }
}

/// The global id without its offset, as an `I64`.
fn place(b: &mut Builder, axis: Axis) -> Value {
    let [group, size, thread] = [Id::Block, Id::BlockSize, Id::Thread].map(|id| b.id(id(axis)));
    let place = multiply_add(b, group, size, thread);
    b.zero_extend(place, Type::I64)
}

fn multiply_add(b: &mut Builder, x: Value, y: Value, addend: Value) -> Value {
    let product = b.binary(Mul, x, y);
    b.binary(Add, product, addend)
}

/// A hidden argument, as an `I32` or an `I64`.
fn hidden(b: &mut Builder, offset: u32, ty: Type) -> Value {
    let (start, index) = (b.segment(Segment::HiddenArguments), b.int(Type::I64, offset.into()));
    let mut address =
        b.address(Space::Global, start, &[Term { index, scale: 1 }], None, ty.bytes());
    address.flags.invariant = true;
    let value = b.load(address, ty);
    if ty == Type::I64 { value } else { b.zero_extend(value, Type::I32) }
}
