//! The machine IR: real instructions on virtual registers, in SSA form, in one list with markers.
//!
//! A value is one dword, a [`Unit`]. Units that must be adjacent form a group, which has a bank and
//! a width, and an operand names a run of units within one group. One instruction may write a whole
//! group, or several may each write a part.
//!
//! Every unit is written once, except for the results of an `if` and the values of a loop. Those
//! are the phis: each way in ends with a parallel copy that writes them, directly before a marker.

mod clean;
mod function;
mod liveness;
mod node;
mod parse;
mod pressure;
mod print;
mod register;
mod verify;

pub(crate) use clean::clean;
pub(crate) use function::{Function, Input, Move, Role, UnitInfo};
pub(crate) use liveness::{Clauses, Cursor, Liveness, NO_SPAN, Span};
pub(crate) use node::{Copies, CopyClasses, Drain, Kind, Memory, Node, Test};
pub(crate) use parse::parse;
pub(crate) use pressure::{Counts, Pressure};
pub(crate) use register::{Arg, Bank, Reg, Unit, alignment};
pub(crate) use verify::verify;
