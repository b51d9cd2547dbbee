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

mod amd;
mod arithmetic;
mod atomic;
mod function;
mod hint;
mod launch;
mod matrix;
mod memory;
mod operand;

use std::collections::{BTreeSet, HashSet};

use wavelift_kir::Kernel;
use wavelift_target::Settings;

use function::Function;

/// Whether LLVM gives this name a meaning of its own, so that no kernel can have it.
pub fn is_reserved(name: &str) -> bool {
    // Intrinsics, names that skip mangling, local labels, and what the AMDGPU back end defines.
    const STARTS: [&str; 7] =
        ["llvm.", "\x01", ".L", ".AMDGPU.", ".note.", ".rela.", "amdgpu.max_num_"];
    const SECTIONS: [&str; 5] = [".text", ".rodata", ".note", ".symtab", ".strtab"];
    STARTS.iter().any(|start| name.starts_with(start)) || SECTIONS.contains(&name)
}

/// One module with all of `kernels`, which must have been built for the chip's wave size.
pub fn module(kernels: &[Kernel], settings: &Settings) -> String {
    let mut text = String::from("target triple = \"amdgcn-amd-amdhsa\"\n\n");
    let mut declarations = BTreeSet::new();
    // Each kernel gets a number for its variables, which must not take a kernel's name.
    let names: HashSet<&str> = kernels.iter().map(|kernel| &*kernel.signature.name).collect();
    let is_free = |&index: &usize| launch::variables(index).iter().all(|it| !names.contains(&**it));
    let indices = (0..).filter(is_free);
    for (index, kernel) in indices.zip(kernels) {
        text += &Function::new(kernel, index, settings, &mut declarations).write();
        text.push('\n');
    }
    text.extend(declarations);
    text + "\n!llvm.module.flags = !{!0}\n\
            !0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}\n"
}
