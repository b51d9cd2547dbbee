//! Holds the instruction table, the assembly text and the code objects against LLVM's tools.

mod assembler;
mod features;
mod objects;
mod samples;
mod table;

use wavelift_target::Chip;

fn chip(name: &str) -> &'static Chip {
    Chip::by_name(name).expect("the chip is in the table")
}
