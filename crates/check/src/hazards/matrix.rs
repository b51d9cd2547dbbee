//! The hazards of matrix products, which last far longer than any others.

use wavelift_isa::{Format, Op};
use wavelift_target::{Chip, Feature, MatrixElement, MatrixProduct};

use super::{Look, look_back, shared, wait_states_of};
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
            _ if graph.chip.has(Feature::Mfma) => {
                check_cdna(graph, index, findings);
                check_access_after_double(graph, index, findings);
            }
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

/// The source of a product that it adds to.
fn addend(node: &Node) -> usize {
    product(node).map_or(2, MatrixProduct::addend)
}

/// Indices and scales are read as early as factors are.
fn feeds_factor(first: &Node, second: &Node, chip: &Chip) -> bool {
    let mut scales = second.inst().scales().into_iter().flatten();
    (0..addend(second)).any(|source| source_is_among(second, source, &first.writes, chip))
        || scales.any(|scale| Register::tuple(scale, 1).any(|it| first.writes.contains(&it)))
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
    for (rule, needed) in [(Rule::Matrix, needed as Needed), (Rule::Disputed, disputed)] {
        let needed = |first: &Node| needed(first, second, chip);
        // Once a product has written all that `second` adds, no earlier one supplies any of it.
        let look = |first: &Node, (passed, is_supplied): (u8, bool)| {
            let are_products = product(first).is_some() && product(second).is_some();
            let is_hidden = is_supplied && are_products && !feeds_factor(first, second, chip);
            let is_supplied = is_supplied || are_products && is_chain(first, second);
            match passed + wait_states_of(first) {
                _ if !is_hidden && needed(first) > passed => Look::Found,
                passed if passed < LONGEST => Look::Past((passed, is_supplied)),
                _ => Look::Clear,
            }
        };
        if let Some((first, (passed, _))) = look_back(graph, index, (0, false), look) {
            let message = format_args!(
                "it depends on `{}` at {:#x}, with {passed} of {} wait states between them",
                first.issue.display(chip),
                first.address,
                needed(first)
            );
            return findings.at(rule, second, message);
        }
    }
}

/// CDNA2 counts a product of f64 as both of the two states between a result and an access of it.
fn check_access_after_double(graph: &Graph, index: usize, findings: &mut Findings) {
    let (chip, access) = (graph.chip, &graph.nodes[index]);
    if chip.has(Feature::Mfma3) || !access.format().is_vmem() && access.format() != Format::Ds {
        return;
    }
    let look = |earlier: &Node, is_past: bool| match is_past {
        false if product(earlier).is_some_and(is_dgemm) => Look::Past(true),
        true if earlier.format().is_valu()
            && shared(&earlier.writes, &access.reads).is_some_and(Register::is_vector) =>
        {
            Look::Found
        }
        _ => Look::Clear,
    };
    if let Some((first, _)) = look_back(graph, index, false, look) {
        let message = format_args!(
            "only a product of f64 lies between it and `{}` at {:#x}; it needs `s_nop 0`",
            first.issue.display(chip),
            first.address
        );
        findings.at(Rule::Matrix, access, message);
    }
}

type Needed = fn(&Node, &Node, &Chip) -> u8;

/// The wait states that one product needs before each kind of instruction.
struct Gaps {
    /// A product that adds to exactly its result.
    chain: u8,
    /// A product that adds to part of it.
    overlap: u8,
    /// A product that multiplies it.
    factor: u8,
    read: u8,
    /// A memory access that reads it.
    access: u8,
    write: u8,
    /// A write to the registers that it adds.
    addend: u8,
}

/// From CDNA3 on, f32 is multiplied outside the unit that the guides call XDL.
fn is_sgemm(product: MatrixProduct, chip: &Chip) -> bool {
    chip.has(Feature::Mfma3) && product.factors[0] == MatrixElement::F32
}

fn is_dgemm(product: MatrixProduct) -> bool {
    product.sums == MatrixElement::F64
}

fn gaps(product: MatrixProduct, chip: &Chip) -> Gaps {
    let passes = product.passes(chip);
    let chain = if chip.has(Feature::Mfma3) && passes == 2 { 2 } else { 0 };
    let until = |overlap, done| Gaps {
        chain,
        overlap,
        factor: done,
        read: done,
        access: done,
        write: done,
        addend: passes - 1,
    };
    if is_dgemm(product) && product.size == 4 {
        Gaps { chain: 4, access: 9, addend: 0, ..until(4, 6) }
    } else if is_dgemm(product) {
        Gaps { access: 18, write: 11, addend: 0, ..until(passes + 1, passes + 3) }
    } else if is_sgemm(product, chip) {
        Gaps { addend: 0, ..until(passes, passes + 2) }
    } else if chip.has(Feature::Mfma4) {
        until(passes + 2, passes + 3 + u8::from(passes > 2))
    } else if chip.has(Feature::Mfma3) {
        until(passes + 1, passes + 3)
    } else if !chip.has(Feature::SumsOnlyInAgprs) {
        until(passes, passes + 3)
    } else {
        let addend = passes.saturating_sub(3);
        let read = passes + 2;
        Gaps { chain, overlap: 2, factor: 4, read, access: read, write: passes - 1, addend }
    }
}

/// Whether `second` adds to exactly the result of `first`.
fn is_chain(first: &Node, second: &Node) -> bool {
    first.inst().dst[0] == second.inst().src[addend(second)]
        && first.writes.len() == second.writes.len()
}

/// The wait states between two instructions, of which one may be a product.
fn needed(first: &Node, second: &Node, chip: &Chip) -> u8 {
    let meets = |registers: &[Register]| shared(&first.writes, registers).is_some();
    match (first.inst().product(chip), second.inst().product(chip)) {
        (None, Some(_)) if !first.format().is_valu() => 0,
        (None, Some(_)) if first.writes.iter().any(|register| register.is_exec()) => 4,
        (None, Some(_)) if !meets(&second.reads) => 0,
        (None, Some(_))
            if first.op() == Op::VAccvgprWriteB32 && chip.has(Feature::SumsOnlyInAgprs) =>
        {
            if feeds_factor(first, second, chip) {
                3
            } else {
                1
            }
        }
        (None, Some(_)) => 2,
        (Some(earlier), Some(later)) => {
            let gaps = gaps(earlier, chip);
            match (is_sgemm(earlier, chip), is_sgemm(later, chip)) {
                _ if feeds_factor(first, second, chip) => gaps.factor,
                _ if !meets(&second.reads) => 0,
                _ if is_chain(first, second) && is_dgemm(earlier) && !is_dgemm(later) => 0,
                _ if is_chain(first, second) => gaps.chain,
                (_, is_sgemm) if is_dgemm(earlier) && !is_dgemm(later) && !is_sgemm => 0,
                _ if is_dgemm(earlier) => gaps.overlap,
                _ if is_dgemm(later) && !chip.has(Feature::Mfma3) => gaps.overlap + 1,
                (false, _) if is_dgemm(later) && earlier.passes(chip) == 2 => 3,
                (true, false) if is_dgemm(later) => gaps.overlap,
                (true, false) => 0,
                (false, true) if earlier.passes(chip) == 2 => 3,
                _ => gaps.overlap,
            }
        }
        (Some(earlier), None) => match gaps(earlier, chip) {
            gaps if meets(&second.reads) && !second.format().is_valu() => gaps.access,
            gaps if meets(&second.reads) => gaps.read,
            gaps if meets(&second.writes) => gaps.write,
            gaps if source_is_among(first, addend(first), &second.writes, chip) => gaps.addend,
            _ => 0,
        },
        (None, None) => 0,
    }
}

/// What the guides ask for between unlike products that share their sums, or after one of f64, and LLVM leaves out.
fn disputed(first: &Node, second: &Node, chip: &Chip) -> u8 {
    if product(second).is_none()
        && let Some(double) = product(first).filter(|&it| is_dgemm(it))
        && shared(&first.writes, &second.writes).is_some()
    {
        return gaps(double, chip).read;
    }
    let [Some(earlier), Some(later)] = [first, second].map(|it| it.inst().product(chip)) else {
        return 0;
    };
    let is_chain = is_chain(first, second);
    let is_smooth = is_chain && earlier.passes(chip) == later.passes(chip);
    let applies = match (is_sgemm(earlier, chip), is_sgemm(later, chip)) {
        (true, false) => !is_smooth && !chip.has(Feature::Mfma4),
        (false, true) => is_chain,
        _ => is_chain && !is_smooth,
    };
    if applies && source_is_among(second, addend(second), &first.writes, chip) {
        gaps(earlier, chip).overlap
    } else {
        0
    }
}
