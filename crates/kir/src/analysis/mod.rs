//! Facts about a finished kernel.

mod aliasing;
mod facts;
mod lone_lanes;
mod uniformity;
mod uses;

pub(crate) use aliasing::Classes;
pub(crate) use facts::{Facts, Relation, holds_as};
pub use lone_lanes::picks_one_lane;
pub use uniformity::Uniformity;
pub(crate) use uniformity::ignores_lane;
pub use uses::Uses;
