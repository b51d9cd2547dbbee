//! The hazards of matrix products, which last far longer than any others.

use wavelift_isa::{Format, Op};
use wavelift_target::{Chip, Feature, MatrixCore, MatrixElement, MatrixProduct};

use super::wait_states::wait_states;
use super::{Look, look_back};
use crate::finding::{Findings, Rule};
use crate::graph::{Graph, Node};
use crate::registers::{self, Register};

/// No product needs more wait states than this.
const LONGEST: u8 = 20;

pub(super) fn check(graph: &Graph, findings: &mut Findings) {
    if graph.nodes.iter().all(|node| product(node).is_none()) {
        return;
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        match product(node) {
            _ if graph.chip.has(Feature::Mfma) => check_cdna(graph, index, findings),
            Some(_) => check_rdna(graph, index, findings),
            None => {}
        }
    }
}

fn product(node: &Node) -> Option<MatrixProduct> {
    node.op().info().matrix
}

fn source_is_among(node: &Node, source: usize, among: &[Register], chip: &Chip) -> bool {
    registers::source(node.inst(), source, chip).any(|register| among.contains(&register))
}

fn feeds_factor(first: &Node, second: &Node, chip: &Chip) -> bool {
    (0..2).any(|source| source_is_among(second, source, &first.writes, chip))
}

fn check_rdna(graph: &Graph, index: usize, findings: &mut Findings) {
    let node = &graph.nodes[index];
    let found = look_back(graph, index, (), |earlier, ()| match product(earlier) {
        Some(_) if feeds_factor(earlier, node, graph.chip) => Look::Found,
        _ if earlier.format().is_valu() => Look::Clear,
        _ => Look::Past(()),
    });
    if let Some((earlier, ())) = found {
        let message = format_args!(
            "it multiplies the result of the product at {:#x}; it needs `v_nop` before it",
            earlier.address
        );
        findings.at(Rule::Matrix, node, message);
    }
}

fn check_cdna(graph: &Graph, index: usize, findings: &mut Findings) {
    let (chip, second) = (graph.chip, &graph.nodes[index]);
    let found = look_back(graph, index, 0, |first, passed| match passed + wait_states(first) {
        _ if needed(first, second, chip) > passed => Look::Found,
        passed @ ..LONGEST => Look::Past(passed),
        _ => Look::Clear,
    });
    if let Some((first, passed)) = found {
        let message = format_args!(
            "it shares registers with `{}` at {:#x}, with {passed} of {} wait states between them",
            first.issue.display(chip),
            first.address,
            needed(first, second, chip)
        );
        findings.at(Rule::Matrix, second, message);
    }
}

/// The wait states between two instructions, of which one may be a product.
fn needed(first: &Node, second: &Node, chip: &Chip) -> u8 {
    let is_cdna1 = !chip.has(Feature::UnifiedRegisters);
    let meets = |registers: &[Register]| registers.iter().any(|r| first.writes.contains(r));
    let Some(earlier) = product(first).filter(|product| product.core == MatrixCore::Mfma) else {
        return match (product(second), first.op()) {
            (Some(_), Op::VAccvgprWriteB32) if is_cdna1 && feeds_factor(first, second, chip) => 3,
            (Some(_), Op::VAccvgprWriteB32) if is_cdna1 => meets(&second.reads).into(),
            (Some(_), _) if first.format().is_valu() && meets(&second.reads) => 2,
            _ => 0,
        };
    };
    let passes = earlier.passes(chip);
    // CDNA3 multiplies f32 in the ordinary vector unit.
    let is_ordinary = chip.has(Feature::Mfma3) && earlier.factors == MatrixElement::F32;
    let until_done = match is_cdna1 || is_ordinary {
        true => passes + 2,
        false => passes + 3 + u8::from(chip.has(Feature::Mfma4) && passes > 2),
    };
    if product(second).is_some() {
        let continues = first.inst().dst[0] == second.inst().src[2]
            && first.writes.len() == second.writes.len();
        return match (
            feeds_factor(first, second, chip),
            source_is_among(second, 2, &first.writes, chip),
        ) {
            (true, _) if is_cdna1 => 4,
            (true, _) => until_done,
            (_, true) if continues => 2 * u8::from(chip.has(Feature::Mfma3) && passes == 2),
            (_, true) if is_cdna1 => 2,
            (_, true) => passes + u8::from(chip.has(Feature::Mfma3) && !is_ordinary),
            _ => 0,
        };
    }
    let format = second.format();
    let overwrites_addend = source_is_among(first, 2, &second.writes, chip);
    match (meets(&second.reads), meets(&second.writes)) {
        _ if format.is_salu() || format == Format::Smem => 0,
        (false, true) if is_cdna1 => passes - 1,
        (true, _) | (_, true) => until_done,
        _ if overwrites_addend && is_cdna1 => passes.saturating_sub(3),
        _ if overwrites_addend && !is_ordinary => passes - 1,
        _ => 0,
    }
}
