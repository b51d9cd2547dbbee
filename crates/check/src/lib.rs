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
use wavelift_target::TargetId;

pub use finding::{Finding, Rule};

use crate::descriptor::Allowance;
use crate::finding::Findings;
use crate::graph::Graph;

/// What is wrong with `object`, by kernel and then by address.
/// Code for a generic target is held to the rules of each of its chips.
pub fn check(object: &CodeObject) -> Vec<Finding> {
    let mut all = check_on(object, object.target);
    if object.target.chip.is_generic() {
        let place = |finding: &Finding| {
            (
                object.kernels.iter().position(|it| it.name == finding.kernel),
                finding.address,
                finding.rule,
            )
        };
        for chip in object.target.chip.members() {
            all.extend(check_on(object, TargetId { chip, ..object.target }));
        }
        all.sort_by_cached_key(place);
        all.dedup_by(|a, b| (&a.kernel, a.address, a.rule) == (&b.kernel, b.address, b.rule));
    }
    all
}

fn check_on(object: &CodeObject, target: TargetId) -> Vec<Finding> {
    let mut all = Vec::new();
    for kernel in &object.kernels {
        let mut chip = target.chip.clone();
        chip.wave_size = kernel.descriptor.wave_size();
        let allowance = Allowance::read(&kernel.descriptor.0, &chip);
        let mut findings = Findings::new(&kernel.name, &chip);
        let entry = kernel.entry_address.wrapping_add(allowance.prologue_bytes);
        let graph = Graph::explore(object, entry, &chip, &mut findings);

        descriptor::check(object, kernel, &allowance, &graph, &mut findings);
        waits::check(&graph, &mut findings);
        copies::check(&graph, &mut findings);
        hazards::check(&graph, target, &allowance, &mut findings);
        all.extend(findings.finish());
    }
    all
}
