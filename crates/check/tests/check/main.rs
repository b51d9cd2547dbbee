//! The checker on small programs that break one rule each, and on LLVM's code with parts removed.

mod fuzz;
mod removals;
mod rules;

use wavelift_check::{Finding, check};
use wavelift_isa::object::CodeObject;
use wavelift_isa::text::assemble;

fn findings(text: &str, target: &str) -> Vec<Finding> {
    let assembly = assemble(text, target.parse().unwrap())
        .unwrap_or_else(|errors| panic!("{errors:?}\n{text}"));
    check(&CodeObject::parse(&assembly.code_object).unwrap())
}
