//! The fixed parts of what brings tiles through workgroup memory, and of what says when it is there.

use std::num::NonZeroU8;

use super::{Access, Object};

/// What a `Stage` adds to the access that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Staging {
    /// What each lane copies: 1, 2, 4, 12 or 16. Less than a dword is extended with zeros.
    pub bytes: u8,
    /// Whether only waits, and never an access or a fence, make sure that it is complete.
    pub is_async: bool,
    /// What is known of the memory that it writes.
    pub target: StagingTarget,
}

impl Staging {
    /// From the place of one lane's data in workgroup memory to that of the next.
    pub const fn pitch(self) -> u32 {
        if self.bytes > 4 { 16 } else { 4 }
    }
}

/// The part of workgroup memory that a `Stage` writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StagingTarget {
    /// One more than the index of its object, if that is known and small.
    pub object: Option<NonZeroU8>,
    /// One bit for its alias scope, or 0. An access that [passes](super::AccessFlags::passes) that
    /// scope does not touch it.
    pub scope: u8,
}

impl StagingTarget {
    /// Anywhere in `object`, or in all workgroup memory.
    pub fn within(object: Option<Object>) -> StagingTarget {
        let number = object.and_then(|it| NonZeroU8::new(u8::try_from(it.index() + 1).ok()?));
        StagingTarget { object: number, scope: 0 }
    }

    /// Whether an access to workgroup memory may touch it.
    pub fn may_meet(self, access: Access) -> bool {
        let is_elsewhere = (self.object.zip(access.object))
            .is_some_and(|(own, other)| usize::from(own.get()) != other.index() + 1);
        !is_elsewhere && self.scope & access.flags.passes == 0
    }
}

/// How a wave keeps track of its `Stage` operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tracking {
    /// Ends a group of asynchronous ones.
    Mark,
    /// Waits for all but so many of the latest groups.
    AwaitMarks(u8),
    /// Waits for all that are not asynchronous.
    AwaitOrdinary,
    /// The input has made so many other accesses here, which its counted waits have in mind.
    Counted(u8),
}

/// The width of the elements that a `LoadTransposed` exchanges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transposed {
    /// 16 of 4 bits.
    B4,
    /// 16 of 6 bits.
    B6,
    /// 8 bytes.
    B8,
    /// 4 of 16 bits.
    B16,
}

impl Transposed {
    /// All of them.
    pub const ALL: [Transposed; 4] =
        [Transposed::B4, Transposed::B6, Transposed::B8, Transposed::B16];

    /// The bits of an element.
    pub const fn bits(self) -> u32 {
        [4, 6, 8, 16][self as usize]
    }

    /// What each lane reads and gets.
    pub const fn dwords(self) -> u32 {
        if matches!(self, Transposed::B6) { 3 } else { 2 }
    }
}
