//! The production-shaped kernels of `corpus/heavy` compile, are right and pass the checker.

use wavelift::Case;
use wavelift_testkit::{heavy_kernels, temp_dir};

use crate::compiler;
use crate::corpus::run;

#[test]
fn every_kernel_is_right() {
    let dir = temp_dir();
    let Some(kernels) = heavy_kernels(dir.path()) else { return };
    assert!(kernels.len() >= 34);
    let mut failures = Vec::new();
    for kernel in &kernels {
        for chip in Case::read(kernel.case()).unwrap().chips() {
            let outcome = match compiler(chip).compile(&kernel.text()) {
                Ok(compiled) => run(kernel, compiled.code_object(), chip),
                Err(error) => Err(error.to_string()),
            };
            failures.extend(outcome.err().map(|why| format!("{} on {chip}: {why}", kernel.name)));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
