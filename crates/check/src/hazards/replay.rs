//! After a page fault, hardware issues a whole run of memory instructions again, so their operands
//! must still be there.

use wavelift_isa::Format;

use super::{Look, look_back, shared};
use crate::finding::{Findings, Rule};
use crate::graph::{Graph, Node};

pub(super) fn check(graph: &Graph, index: usize, findings: &mut Findings) {
    let node = &graph.nodes[index];
    let is_scalar = |node: &Node| {
        (node.format() == Format::Smem || node.format().is_vmem())
            .then(|| node.format() == Format::Smem)
    };
    if is_scalar(node).is_none() {
        return;
    }
    // One dword arrives whole or not at all.
    if node.format() == Format::Smem
        && node.writes.len() > 1
        && let Some(register) = shared(&node.writes, &node.reads)
    {
        let message = format_args!("it may be replayed after it has overwritten {register}");
        findings.at(Rule::Disputed, node, message);
    }
    let conflict = |earlier: &Node| {
        [(node, earlier), (earlier, node), (node, node), (earlier, earlier)]
            .into_iter()
            .find_map(|(writer, reader)| shared(&writer.writes, &reader.reads))
    };
    // A run begins with the first instruction that writes a register.
    let in_run = |earlier: &Node| is_scalar(earlier) == is_scalar(node);
    let has_begun = look_back(graph, index, (), |earlier, ()| match in_run(earlier) {
        true if !earlier.writes.is_empty() => Look::Found,
        true => Look::Past(()),
        false => Look::Clear,
    });
    let within = |reach: u8| {
        look_back(graph, index, 1, |earlier, distance| match in_run(earlier) {
            true if conflict(earlier).is_some() => Look::Found,
            true if distance < reach => Look::Past(distance + 1),
            _ => Look::Clear,
        })
    };
    // No more than 64 accesses can be outstanding.
    let reaches = [(Rule::Replay, 5), (Rule::LongReplay, 64)];
    if has_begun.is_some()
        && let Some((rule, earlier)) =
            reaches.into_iter().find_map(|(rule, reach)| Some((rule, within(reach)?.0)))
        && let Some(register) = conflict(earlier)
    {
        let message = format_args!(
            "it may be replayed together with the access at {:#x}, and they overwrite {register}, which they read; put `s_nop 0` between them",
            earlier.address
        );
        findings.at(rule, node, message);
    }
}
