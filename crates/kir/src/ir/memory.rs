//! The fixed parts of accesses and fences, and the objects that accesses touch.

use std::num::NonZeroU32;

use wavelift_target::{Assumptions, Scope, Space};

/// The fixed part of a memory operation. Its address is `base + offset + displacement`.
///
/// `offset` is an unsigned `I32`. In global and flat memory `base` is an `I64`, and for a buffer it
/// is the descriptor. Workgroup, private and constant memory start at 0, and their `base` is that
/// constant. `offset + displacement` wraps round 32 bits only in workgroup memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Which memory.
    pub space: Space,
    /// Who it is coherent with. With any but `Thread`, a load or a store is atomic.
    pub scope: Scope,
    /// A power of two that divides the address.
    pub align: u8,
    /// The constant part of the address.
    pub displacement: i32,
    /// What it touches, if that is known.
    pub object: Option<Object>,
    /// What else the input says of it.
    pub flags: AccessFlags,
}

impl Access {
    /// The offset of a plain access to global memory is at least this far below `u32::MAX`. So if a
    /// sum with a smaller constant is such an offset too, it has not wrapped.
    pub const OFFSET_MARGIN: u32 = 0xffff;

    /// Whether it is neither atomic nor volatile. Only then may a load or a store be dropped, merged,
    /// narrowed or moved.
    pub const fn is_plain(self) -> bool {
        matches!(self.scope, Scope::Thread) && !self.flags.volatile
    }
}

/// What the input says of an access, besides its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AccessFlags {
    /// It happens exactly as written, reaches memory, and is complete before the next such access.
    pub volatile: bool,
    /// Its data is not worth caching.
    pub nontemporal: bool,
    /// It is a load of memory that nothing writes while the kernel runs.
    pub invariant: bool,
    /// The low byte of a buffer intrinsic's `aux`: cache bits, as the chip numbers them.
    pub cache_bits: u8,
    /// The [scopes](super::StagingTarget::scope) of the copies whose memory it does not touch.
    pub passes: u8,
    /// What it may take for granted, if it is an `Atomic`.
    pub assumptions: Assumptions,
}

/// Memory that no other object overlaps: a variable, or what a `noalias` parameter points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(NonZeroU32);

impl Object {
    /// The one at this place in [`Signature::objects`](crate::Signature::objects).
    pub const fn at(index: usize) -> Object {
        Object(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// Its place there, and in any table with one entry for each object.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// What is known of an [`Object`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectInfo {
    /// Where it is.
    pub placement: Placement,
    /// Whether an access with no object may touch it. Otherwise only those that name it do.
    pub is_exposed: bool,
}

/// Where an [`Object`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// In memory that the kernel reserves.
    Reserved {
        /// Workgroup or private memory.
        space: Space,
        /// Its address.
        start: u64,
        /// Its size.
        bytes: u64,
    },
    /// In the global memory that the parameter with this index points at.
    Parameter(u32),
}

/// Which way a fence orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// Later accesses see what was released to an earlier atomic or barrier.
    Acquire,
    /// Earlier accesses are complete before a later atomic or barrier.
    Release,
}

/// The memory that a fence orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fenced {
    /// Global and workgroup memory.
    All,
    /// Workgroup memory alone.
    Workgroup,
    /// Global memory alone.
    Global,
}

/// An ordering of memory accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    /// Which way.
    pub order: Order,
    /// For whom.
    pub scope: Scope,
    /// Of what.
    pub memory: Fenced,
}
