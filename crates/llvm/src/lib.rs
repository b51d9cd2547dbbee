//! LLVM IR as a dense [`Module`], with a reader for the text of releases 17 to 24, a verifier and a
//! printer.
//!
//! ```
//! let text = "define i32 @twice(i32 %x) {\n  %y = shl i32 %x, 1\n  ret i32 %y\n}";
//! let module = wavelift_llvm::read(text).unwrap();
//! let twice = module.functions.values().next().unwrap();
//! assert_eq!(twice.name(), "twice");
//! assert!(wavelift_llvm::print(&module).contains("shl i32 %x, 1"));
//! ```

mod ir;
mod print;
mod read;
mod verify;

pub use ir::*;
pub use print::print;
pub use read::{Locator, MAX_TEXT_SIZE, SourceLocation, is_llvm_ir, refuse_bitcode};
pub use verify::verify;

/// Reads and [verifies](verify) a module.
pub fn read(text: &str) -> wavelift_base::Result<Module> {
    let module = read::parse(text)?;
    verify(&module).map(|()| module)
}
