//! MLIR's generic IR, with a reader, a verifier and a printer for the text of MLIR 22.
//! The reader takes the spellings of 23 and 24 as well.
//!
//! The IR is open: an operation is a name, operands, attributes and regions. The table in [`ops`]
//! gives each known operation its shape and its rules. An operation that the table lacks is
//! read in generic form and passes through.
//!
//! ```
//! use wavelift_mlir::OpKind;
//!
//! let ir = wavelift_mlir::read("func.func @f(%a: i32) -> i32 { return %a : i32 }").unwrap();
//! let function = ir.ops_in(ir.regions(ir.root())[0]).next().unwrap();
//! assert_eq!(ir.kind(function), OpKind::FuncFunc);
//! assert_eq!(ir.symbol_name(function), Some("f"));
//! ```

mod ir;
pub mod ops;
mod print;
mod read;
mod syntax;
mod verify;

pub use ir::*;
pub use ops::OpKind;
pub use print::PrintOptions;
pub use read::{MAX_NESTING, Origin, decode};
pub use verify::verify;
use wavelift_base::{Diagnostic, Result, Span};

/// Reads and verifies a file. Operations at its top level are put in a module, as MLIR does.
pub fn read(source: &str) -> Result<Ir> {
    let ir = read::parse(source, None, read::HostCode::Read, syntax::read)?;
    verify(&ir).map(|()| ir)
}

/// As [`read`], for a module that is to be printed again. What has no location gets its place in
/// the file, and the IR keeps the file's aliases and resources.
pub fn read_file(source: &str, origin: Origin) -> Result<Ir> {
    let ir = read::parse(source, Some(origin), read::HostCode::Read, syntax::read)?;
    verify(&ir).map(|()| ir)
}

/// As [`read`], but what has an unknown syntax is passed over where it cannot be part of a kernel.
/// Host code may be in any dialect, and compiling kernels does not need it.
pub fn read_device_code(source: &str) -> Result<Ir> {
    let ir = read::parse(source, None, read::HostCode::Optional, syntax::read)?;
    verify(&ir).map(|()| ir)
}

/// The text of a verified module.
///
/// # Errors
///
/// Aliases in the source stand for a type or an attribute that is too large to spell out.
pub fn print(ir: &Ir, options: PrintOptions) -> Result<String> {
    print::print(ir, options, syntax::FORMS)
}
