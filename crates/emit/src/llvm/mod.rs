//! Writes kernels as LLVM IR for the `amdgcn` target, for those who want LLVM to finish them.
//!
//! The IR needs no device library, and LLVM 19 and 22 both read it: only the older one knows
//! gfx940 and gfx941. Where `kir` gives any value and LLVM has undefined behaviour, as in a
//! division by zero, the IR guards the operation, because `kir` may have hoisted it.

/// Appends one instruction to a function's body.
macro_rules! emit {
    ($function:expr, $($text:tt)*) => {{
        let line = format!($($text)*);
        $function.line(&line)
    }};
}

/// Appends an instruction that has a value, and gives that value.
macro_rules! compute {
    ($function:expr, $ty:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $function.temporary($ty, &text)
    }};
}

mod arithmetic;
mod atomic;
mod function;
mod launch;
mod matrix;
mod memory;
mod operand;

use std::collections::BTreeSet;

use wavelift_kir::Kernel;
use wavelift_target::Settings;

use function::Function;

/// One module with all of `kernels`, which must have been built for the chip's wave size.
pub fn module(kernels: &[Kernel], settings: &Settings) -> String {
    let mut text = String::from("target triple = \"amdgcn-amd-amdhsa\"\n\n");
    let mut declarations = BTreeSet::new();
    for (index, kernel) in kernels.iter().enumerate() {
        text += &Function::new(kernel, index, settings, &mut declarations).write();
        text.push('\n');
    }
    text.extend(declarations);
    text + "\n!llvm.module.flags = !{!0}\n\
            !0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}\n"
}
