//! Follows every path through a code object's kernels, and finds what hardware would get wrong
//! only now and then: missing waits, broken hazard rules, and descriptors that do not fit.
//!
//! It sees only bytes, and shares no rule with the back end or the simulator.

mod copies;
mod descriptor;
mod finding;
mod flow;
mod graph;
mod hazards;
mod registers;
mod waits;

use wavelift_isa::object::CodeObject;

pub use finding::{Finding, Rule};

use crate::descriptor::Allowance;
use crate::finding::Findings;
use crate::graph::Graph;

/// What is wrong with `object`, by kernel and then by address.
pub fn check(object: &CodeObject) -> Vec<Finding> {
    let mut all = Vec::new();
    for kernel in &object.kernels {
        let mut chip = object.target.chip.clone();
        chip.wave_size = kernel.descriptor.wave_size();
        let allowance = Allowance::read(&kernel.descriptor.0, &chip);
        let mut findings = Findings::new(&kernel.name, &chip);
        let entry = kernel.entry_address.wrapping_add(allowance.prologue_bytes);
        let graph = Graph::explore(object, entry, &chip, &mut findings);

        descriptor::check(object, kernel, &allowance, &graph, &mut findings);
        waits::check(&graph, &mut findings);
        copies::check(&graph, &mut findings);
        hazards::check(&graph, object.target, &allowance, &mut findings);
        all.extend(findings.finish());
    }
    all
}
