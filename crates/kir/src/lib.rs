//! The kernel IR: where the meaning of every operation is written once.
//!
//! A [`Kernel`] is scalar SSA in one flat list, with markers for structured `if` and `loop`. There
//! is no separate optimiser: the [`Builder`] folds, numbers, narrows and hoists each operation as
//! it is made, and [`Uses`] says what is dead.

mod analysis;
mod build;
mod eval;
pub mod interpret;
mod ir;
mod print;
mod range;
mod rebuild;
pub mod structure;
mod verify;

pub use analysis::{Uniformity, Uses};
pub use build::{
    Accuracy, Address, Arithmetic, Builder, CountedLoop, Direction, Function, Optimisation,
    PairFunction, Rounding, Signedness, Term, Update, Values, Write,
};
pub use eval::{evaluate, float_from_bits, float_to_bits};
pub use ir::{
    Access, Axis, Binary, Conversion, Domain, Fence, Fenced, Id, Kernel, Matrix, Op, Order,
    Parameter, ParameterKind, Permute, Predicate, Region, RegionMarkers, Signature, Steering, Type,
    Unary, Value,
};
pub use range::Range;
pub use rebuild::Rebuilder;
pub use verify::verify;
pub use wavelift_target::{AtomicKind, Scope, Space};
