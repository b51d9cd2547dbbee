//! The text of a kernel, for `--emit kir` and for the tests of passes. docs/kir.md describes it.
//!
//! An operation is a name and, in square brackets, the fields that differ from their defaults.
//! [`spelling`] says both once, for printing and for reading.

mod fields;
mod print;
mod read;
mod spelling;

pub use read::parse;
