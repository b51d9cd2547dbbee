//! The attachments that bear on what code means or how it is compiled. No other metadata is kept.

use std::ops::Range;

use cranelift_entity::entity_impl;

use super::IntRange;

/// A [`Metadata`] of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MetadataId(u32);
entity_impl!(MetadataId, "metadata");

impl MetadataId {
    /// No attachments.
    pub const NONE: MetadataId = MetadataId(0);
}

/// The attachments of an instruction or a function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// Those that only have to be there.
    pub marks: Marks,
    /// `!range`: the result is in one of these, unless there are none.
    pub ranges: Vec<IntRange>,
    /// `!fpmath`: the error that is allowed, in units in the last place.
    pub fpmath: Option<f32>,
    /// `!noalias.addrspace`: the numbers of the address spaces that the pointer is not in.
    pub excluded_spaces: Vec<Range<u32>>,
    /// `!mmra`: the memories that a fence is narrowed to. It is not narrowed if there are none.
    pub synchronised: Memories,
    /// `!alias.scope`, in a module that copies to LDS. The printer leaves it out, like the next.
    pub scopes: Vec<AliasScope>,
    /// `!noalias`: the scopes whose accesses this one does not meet.
    pub excluded_scopes: Vec<AliasScope>,
    /// `!llvm.loop`, on the branch that closes a loop.
    pub unroll: Option<Unroll>,
    /// `!reqd_work_group_size`, on a kernel.
    pub work_group_size: Option<[u32; 3]>,
    /// Attachments such as `!noundef !{}`, for the printer to write as they are. The reader makes none.
    pub verbatim: Vec<Box<str>>,
}

/// A scope of `!alias.scope` and `!noalias`. The numbers only tell nodes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AliasScope {
    /// Its own.
    pub id: u32,
    /// That of its domain.
    pub domain: u32,
}

impl AliasScope {
    /// How many one list may have. Comparing lists takes quadratic time.
    pub const MOST: usize = 32;
}

impl Metadata {
    /// Whether alias scopes say that an access with this metadata and one with `other` do not meet:
    /// in some domain, one of them excludes every scope that the other is in.
    pub fn is_apart_from(&self, other: &Metadata) -> bool {
        [(self, other), (other, self)].into_iter().any(|(a, b)| {
            let in_domain = |domain| a.scopes.iter().filter(move |scope| scope.domain == domain);
            let is_excluded = |scope| b.excluded_scopes.contains(scope);
            a.scopes
                .iter()
                .filter(|&it| is_excluded(it))
                .any(|it| in_domain(it.domain).all(is_excluded))
        })
    }
}

bitflags::bitflags! {
    /// The attachments whose content does not matter.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u8 {
        /// `!nontemporal`
        const NONTEMPORAL = 1 << 0;
        /// `!invariant.load`
        const INVARIANT_LOAD = 1 << 1;
        /// `!amdgpu.noclobber`
        const NO_CLOBBER = 1 << 2;
        /// `!amdgpu.no.fine.grained.memory`
        const NO_FINE_GRAINED_MEMORY = 1 << 3;
        /// `!amdgpu.no.remote.memory`
        const NO_REMOTE_MEMORY = 1 << 4;
        /// `!amdgpu.ignore.denormal.mode`
        const IGNORE_DENORMAL_MODE = 1 << 5;
    }

    /// The memories that `amdgpu-synchronize-as` names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Memories: u8 {
        /// `"global"`
        const GLOBAL = 1 << 0;
        /// `"local"`, which is LDS.
        const LOCAL = 1 << 1;
    }
}

impl Marks {
    /// Each with its name in the text.
    pub const NAMES: [(Marks, &str); 6] = [
        (Marks::NONTEMPORAL, "nontemporal"),
        (Marks::INVARIANT_LOAD, "invariant.load"),
        (Marks::NO_CLOBBER, "amdgpu.noclobber"),
        (Marks::NO_FINE_GRAINED_MEMORY, "amdgpu.no.fine.grained.memory"),
        (Marks::NO_REMOTE_MEMORY, "amdgpu.no.remote.memory"),
        (Marks::IGNORE_DENORMAL_MODE, "amdgpu.ignore.denormal.mode"),
    ];
}

/// How the front end would like a loop unrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unroll {
    /// Not at all.
    Disable,
    /// As far as is reasonable.
    Enable,
    /// Wholly.
    Full,
    /// By this factor.
    Count(u32),
}

/// An entry of `!llvm.module.flags`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleFlag {
    /// LLVM's number for how two modules' values are merged.
    pub behaviour: u32,
    /// Its name.
    pub name: Box<str>,
    /// Its value.
    pub value: FlagValue,
}

/// The value of a module flag. The reader drops flags with values of other kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlagValue {
    /// An `i32`.
    Int(u32),
    /// A string.
    String(Box<str>),
}
