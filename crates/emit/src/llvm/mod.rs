//! Writes kernels as LLVM IR for the `amdgcn` target, for those who want LLVM to finish them.
//!
//! The IR needs no device library, and LLVM 19 and 22 both read it: only the older one knows
//! gfx940 and gfx941. Where `kir` gives any value and LLVM has undefined behaviour, as in a
//! division by zero, the IR guards the operation, because `kir` may have hoisted it.

mod amd;
mod arithmetic;
mod atomic;
mod control;
mod function;
mod hint;
mod launch;
mod matrix;
mod memory;
mod operand;
mod signature;
mod staging;

use std::collections::{HashMap, HashSet};

use wavelift_kir::Kernel;
use wavelift_llvm::{self as llvm, FlagValue, Marks, Memories, MetadataId, Module, ModuleFlag};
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

/// The module that is being built, and what its kernels share.
#[derive(Default)]
struct Output {
    module: Module,
    /// The address of each intrinsic, by its name without `llvm.`.
    intrinsics: HashMap<String, llvm::Value>,
    attachments: HashMap<(Marks, Memories), MetadataId>,
}

/// One module with all of `kernels`.
pub fn module(kernels: &[Kernel], settings: &Settings) -> String {
    let mut output = Output::default();
    // Each kernel gets a number for its variables, which must not take a kernel's name.
    let names: HashSet<&str> = kernels.iter().map(|kernel| &*kernel.signature.name).collect();
    let is_free =
        |&index: &usize| signature::variables(index).iter().all(|it| !names.contains(&**it));
    for (index, kernel) in (0..).filter(is_free).zip(kernels) {
        let printing = wavelift_kir::with_prints_as_host_calls(kernel);
        let kernel = printing.as_ref().unwrap_or(kernel);
        if let Some(formats) = &kernel.signature.host.buffered_formats
            && output.module.printf_formats.is_empty()
        {
            output.module.printf_formats = formats.to_vec();
        }
        let rebuilt = matrix::for_chip(kernel, settings.target.chip);
        Function::new(rebuilt.as_ref().unwrap_or(kernel), settings, &mut output).build(index);
    }
    let mut module = output.module;
    module.triple = Some(("amdgcn-amd-amdhsa".into(), Default::default()));
    let version = if settings.target.chip.is_generic() { 600 } else { 500 };
    let name = "amdhsa_code_object_version".into();
    module.flags.push(ModuleFlag { behaviour: 1, name, value: FlagValue::Int(version) });
    debug_assert_eq!(llvm::verify(&module), Ok(()));
    llvm::print(&module)
}
