//! Which instructions can change what a load reads.
//!
//! Memory is divided into classes, and a load is changed by whatever writes a class that it reads. A
//! class is a whole object, or all of a space that is not known better: offsets do not count, since
//! the lane next door has other offsets and makes the same store. What another wave writes may be seen
//! only after a fence, a barrier, an atomic or a volatile access, so all those write shared memory.

use std::ops::{BitOr, BitOrAssign};

use wavelift_target::Space;

use crate::ir::{Access, Hint, Kernel, Op, Tracking};

/// A set of classes of memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Classes(u64);

impl Classes {
    /// How many there are.
    pub const COUNT: usize = 64;
    /// Not memory: the thread may stop here, so a later load may be one that would fault.
    pub const PROGRESS: Classes = Classes(1);
    /// Whatever other threads write.
    const SHARED: Classes = Classes(2);
    /// Objects share the classes from this one on.
    const FIRST_OBJECT: usize = 8;

    /// What a plain load depends on.
    pub fn read_by(kernel: &Kernel, access: Access) -> Classes {
        let own = match access.object {
            _ if access.space == Space::Constant || access.flags.invariant => return Classes(0),
            Some(object) if kernel.signature.objects[object.index()].is_exposed => {
                Classes::of_object(object.index()) | Classes::unnamed(access.space)
            }
            Some(object) => Classes::of_object(object.index()),
            None => Classes::exposed(access.space),
        };
        if access.space == Space::Private { own } else { own | Classes::SHARED }
    }

    /// What an instruction may change.
    #[inline]
    pub fn written_by(kernel: &Kernel, op: Op) -> Classes {
        match op {
            _ if !op.has_effect() => Classes(0),
            // These change only workgroup memory, all loads of which depend on this class.
            Op::Stage(..) => Classes::SHARED,
            Op::Hint(Hint::Track(Tracking::Counted(_))) => Classes(0),
            Op::Trap | Op::Print(_) => Classes::PROGRESS,
            Op::Assembly { .. } => Classes::SHARED | Classes::exposed(Space::Private),
            Op::Store(access) if access.is_plain() => Classes::stored_by(kernel, access),
            _ => {
                Classes::SHARED
                    | op.access().map_or(Classes(0), |it| Classes::stored_by(kernel, it))
            }
        }
    }

    /// For each region, what the instructions in it may change.
    pub fn written_in_regions(kernel: &Kernel) -> Vec<Classes> {
        let mut written = vec![Classes(0); kernel.region_count()];
        for &value in kernel.order().iter().filter(|&&value| !kernel.op(value).is_pure()) {
            let classes = match kernel.op(value) {
                Op::EndIf(region) | Op::Continue(region) if kernel.markers(region).finite => {
                    written[region.index()]
                }
                Op::Continue(region) => written[region.index()] | Classes::PROGRESS,
                op => Classes::written_by(kernel, op),
            };
            written[kernel.region_of(value).index()] |= classes;
        }
        written
    }

    pub fn overlaps(self, other: Classes) -> bool {
        self.0 & other.0 != 0
    }

    /// The number of each class.
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(lowest)
        })
    }

    fn stored_by(kernel: &Kernel, access: Access) -> Classes {
        match access.object {
            Some(object) if kernel.signature.objects[object.index()].is_exposed => {
                Classes::of_object(object.index()) | Classes::exposed(access.space)
            }
            Some(object) => Classes::of_object(object.index()),
            None => Classes::unnamed(access.space) | Classes::exposed(access.space),
        }
    }

    fn of_object(index: usize) -> Classes {
        Classes(1 << (Classes::FIRST_OBJECT + index % (Classes::COUNT - Classes::FIRST_OBJECT)))
    }

    /// What a store with no object writes, and a load of an exposed object reads.
    fn unnamed(space: Space) -> Classes {
        Classes(match space {
            Space::Global | Space::Buffer | Space::Constant => 0b001 << 2,
            Space::Workgroup => 0b010 << 2,
            Space::Private => 0b100 << 2,
            Space::Flat => 0b111 << 2,
        })
    }

    /// What a load with no object reads, and a store to anything that is exposed writes.
    fn exposed(space: Space) -> Classes {
        Classes(Classes::unnamed(space).0 << 3)
    }
}

impl BitOr for Classes {
    type Output = Classes;

    fn bitor(self, other: Classes) -> Classes {
        Classes(self.0 | other.0)
    }
}

impl BitOrAssign for Classes {
    fn bitor_assign(&mut self, other: Classes) {
        self.0 |= other.0;
    }
}
