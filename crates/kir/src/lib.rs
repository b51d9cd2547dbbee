//! The kernel IR: where the meaning of every operation is written once.
//!
//! A [`Kernel`] is scalar SSA in one flat list, with markers for structured `if` and `loop`. The
//! [`Builder`] folds, numbers, narrows and hoists each operation as it is made, and [`Uses`] says what
//! is dead. [`optimise`] runs the passes that know loops and memory.

mod analysis;
mod build;
mod calls;
mod eval;
pub mod interpret;
mod ir;
mod passes;
mod prints;
mod range;
mod rebuild;
pub mod structure;
mod text;
mod verify;

pub use analysis::{Uniformity, Uses, picks_one_lane};
pub use build::{
    Accuracy, ActiveLanes, Address, AmdIntrinsic, Arithmetic, Builder, ComplexFunction,
    CountedLoop, Direction, FastMath, FloatArithmetic, Function, Misfit, MovedBits, Optimisation,
    PairFunction, Rounding, Scan, Signedness, Term, Tolerance, Update, Values, Write,
};
pub use build::{Int, Integers, Misprint, Packet, Printed, Printer, quoted_format};
pub use calls::Stack;
pub use eval::{evaluate, float_from_bits, float_to_bits};
pub use ir::{
    Access, AccessFlags, Assembly, Axis, Binary, Clock, Compound, Conversion, Domain, Fence,
    Fenced, Flushing, Hint, Id, Kernel, Matrix, Object, ObjectInfo, Op, Order, Parameter,
    ParameterKind, Permute, Placement, Predicate, RecodeArgs, Recoding, Region, RegionMarkers,
    Register, RegisterFile, RowPick, Segment, Signature, Step, Type, Unary, Value,
};
pub use ir::{HostServices, Message, Stream};
pub use ir::{RowSwap, Staging, StagingTarget, Tracking, Transposed};
pub use passes::{Pass, Passes, optimise};
pub use prints::with_prints_as_host_calls;
pub use range::Range;
pub use rebuild::Rebuilder;
pub use text::parse;
pub use verify::verify;
pub use wavelift_target::{Assumptions, AtomicKind, Scope, Space};
