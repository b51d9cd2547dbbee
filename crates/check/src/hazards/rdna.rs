//! The hazards of RDNA that vector instructions end, and wait states do not.

use wavelift_isa::{DepCounter, Depctr, Extension, Flag, Format, Op};
use wavelift_target::{Chip, Feature};

use super::{Look, look_back};
use crate::finding::{Findings, Rule};
use crate::graph::{Graph, Node};
use crate::registers::{Register, halves_written};

pub(super) fn check(graph: &Graph, index: usize, findings: &mut Findings) {
    let node = &graph.nodes[index];
    if graph.chip.has(Feature::TransUseHazard) && node.format().is_valu() {
        check_transcendental_use(graph, index, findings);
    }
    if graph.chip.has(Feature::CmpxPermlaneHazard) && node.op().name().starts_with("v_permlane") {
        let compare = look_back(graph, index, (), |earlier, ()| match earlier.op() {
            op if op == Op::VNop || !op.format().is_valu() => Look::Past(()),
            op if op.has(Flag::WritesExec) => Look::Found,
            _ => Look::Clear,
        });
        if let Some((compare, ())) = compare {
            let message = format_args!(
                "the last vector instruction before it is the `v_cmpx` at {:#x}; it needs another, such as a move",
                compare.address
            );
            findings.at(Rule::CompareThenPermute, node, message);
        }
    }
}

/// Whether `node` waits until `counter` is 0.
pub(super) fn drains(node: &Node, counter: DepCounter) -> bool {
    node.op() == Op::SWaitcntDepctr && Depctr::unpack(node.inst().imm).get(counter) == 0
}

/// The halves of `register` whose old value `node` passes on, in the lanes that it skips.
fn halves_kept(node: &Node, register: Register, chip: &Chip) -> u8 {
    let inst = node.inst();
    let skips_lanes = matches!(inst.extension, Extension::Dpp16(_) | Extension::Dpp8(_))
        || inst.op.has(Flag::LaneControls)
        || inst.op == Op::VWritelaneB32;
    if skips_lanes && node.writes.contains(&register) {
        halves_written(inst, register, chip)
    } else {
        0
    }
}

/// The result is safe after six vector instructions or two more transcendentals, and after a memory
/// access, which waits for the vector unit.
fn check_transcendental_use(graph: &Graph, index: usize, findings: &mut Findings) {
    let node = &graph.nodes[index];
    let found = look_back(graph, index, (0u8, 0u8), |earlier, (vector, transcendental)| {
        let is_transcendental = earlier.op().has(Flag::Transcendental);
        let feeds = earlier.writes.iter().any(|&register| {
            let used =
                node.halves_read(register, graph.chip) | halves_kept(node, register, graph.chip);
            register.is_vector() && halves_written(earlier.inst(), register, graph.chip) & used != 0
        });
        let settles = earlier.format().is_vmem()
            || earlier.format() == Format::Ds
            || drains(earlier, DepCounter::VaVdst);
        match (
            vector + u8::from(earlier.format().is_valu()),
            transcendental + u8::from(is_transcendental),
        ) {
            _ if is_transcendental && feeds => Look::Found,
            passed @ (..6, ..2) if !settles => Look::Past(passed),
            _ => Look::Clear,
        }
    });
    if let Some((earlier, _)) = found {
        let message = format_args!(
            "it reads the result of the transcendental at {:#x} too soon; it needs `s_waitcnt_depctr depctr_va_vdst(0)`",
            earlier.address
        );
        findings.at(Rule::TranscendentalUse, node, message);
    }
}
