//! What each chip can do, and the decisions that follow from it.
//!
//! A chip is a row of named features. No other crate compares chip names or version numbers: it
//! asks for a feature, or for a plan, which is plain data.

mod abi;
mod argument_type;
mod atomic;
mod chip;
mod chipset;
mod data;
mod dot;
mod feature;
mod generic;
pub mod host;
mod id;
mod matrix;
mod min_max;
mod narrow;
pub mod opencl;
mod permutation;
mod settings;
mod timing;

pub use abi::{ArgumentLayout, BufferLayout, DispatchPacket, HiddenArguments, swizzle_bit};
pub use argument_type::{ArgumentType, Extent, MemrefType, NumberType, Strided, ValueType};
pub use atomic::{
    Assumptions, AtomicKind, AtomicPlan, AtomicQuery, AtomicType, LoopReason, Scope, Space,
};
pub use chip::{CacheModel, Chip, Encoding, Usage, WaveSize};
pub use chipset::{BarrierForm, Chipset};
pub use data::{Data, DataPointer, Variable};
pub use dot::Dot;
pub use feature::{Feature, Features};
pub use id::{Mode, TargetId, TargetIdError, nearest_names};
pub use matrix::{Broadcasts, MatrixCore, MatrixElement, MatrixProduct, NamedProduct, ProductKind};
pub use min_max::MinMaxPlan;
pub use narrow::{NarrowFloat, Recode, RecodePlan, Way, next_seed};
pub use permutation::Permutation;
pub use settings::{Atomics, FloatAtomics, Settings};
pub use timing::{Port, Timing};
