//! The choices that a user makes for one compilation.

use crate::atomic::{Scope, Space};
use crate::id::TargetId;

/// What atomics promise: `--atomics`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Atomics {
    /// Acquire-release across the system, on any memory.
    System,
    /// Acquire-release across the device, on its own coarse-grained memory.
    #[default]
    Device,
    /// As `Device`, but with no ordering, and an f32 add may flush subnormals.
    Relaxed,
}

impl Atomics {
    /// Who must see an atomic in `space` as indivisible.
    pub const fn scope(self, space: Space) -> Scope {
        match (space, self) {
            (Space::Private, _) => Scope::Thread,
            (Space::Workgroup, _) => Scope::Workgroup,
            (_, Atomics::System) => Scope::System,
            _ => Scope::Device,
        }
    }

    /// Whether an atomic in `space` needs a release before it and an acquire after it.
    pub const fn orders(self, space: Space) -> bool {
        !matches!(self, Atomics::Relaxed) && matches!(space, Space::Global | Space::Workgroup)
    }
}

/// Whether float atomics may be single instructions: `--float-atomics`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FloatAtomics {
    /// Wherever that is safe.
    #[default]
    Auto,
    /// As `Auto`, with a warning for each that stays a loop.
    Native,
    /// Never.
    Emulated,
    /// Never, and with no link step on devices that have one.
    Inline,
}

/// Everything besides the kernel that decides what code it becomes.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The chip, and its modes.
    pub target: TargetId,
    /// Whether float atomics may be single instructions.
    pub float_atomics: FloatAtomics,
    /// Whether to wait and pad after every instruction, so that no hazard can be at fault.
    pub conservative: bool,
}

impl Settings {
    /// The defaults for `target`.
    pub fn new(target: TargetId) -> Settings {
        Settings { target, float_atomics: FloatAtomics::default(), conservative: false }
    }
}
