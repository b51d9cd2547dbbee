//! What an OpenCL device can do, and the decisions that follow from it.
//!
//! The runtime only passes on what a driver answers. Here the answers become [`Capabilities`], and
//! those become plans, so that every decision is tested without a driver.

mod capabilities;
mod float_atomics;

pub use capabilities::{Capabilities, FloatAtomicBits, Format, Language, Query};
pub use float_atomics::{Body, FloatAtomicPlan, Linking, LoopReason, Settings};
