//! LLVM IR means on a GPU what it means on the host, where LLVM compiles and runs it.
//!
//! That judge shares nothing with wavelift: not the importer, nor kir, nor the simulator.

mod c_generator;
mod c_programs;
mod large_values;
mod long_integers;
mod operations;
mod rare_intrinsics;
mod refusals;

use wavelift_runtime::{Array, Case, Element};
use wavelift_target::Chip;

use crate::engine::Engine;

const THREADS: usize = 64;

/// The bytes of the one buffer of kernel `name`, after one block has run.
fn run(source: &str, name: &str, chip: &'static Chip, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let buffer = Array::from_bits(Element::I8, bytes.iter().map(|&byte| byte.into()));
    let case = Case::new(name, [1; 3], [THREADS as u32, 1, 1]).buffer(buffer);
    let verdict = Engine::Simulator(chip).run(source, &case)?;
    Ok(verdict.buffer(0).unwrap().bytes().to_vec())
}
