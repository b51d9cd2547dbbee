//! gfx12's vector unit keeps the pairs of scalar registers that it has read. A later write to such
//! a pair must settle before the next read of it.

use wavelift_isa::{DepCounter, Format, Op};

use super::rdna::drains;
use crate::finding::Rule;
use crate::flow::{Message, State};
use crate::graph::Graph;
use crate::registers::Register;

/// Sets of scalar registers, with a bit for each.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Unsettled {
    /// Both registers of each pair that the vector unit has read.
    kept: u128,
    from_scalar_unit: u128,
    from_vector_unit: u128,
    /// A call has been made, after which LLVM takes every register to be kept.
    has_called: bool,
}

const VCC: u128 = 3 << 106;

fn bit(register: Register) -> u128 {
    match register {
        Register::Scalar(n) => 1 << n,
        Register::Vcc(_) => VCC,
        Register::Trap(n) => 1 << (108 + n),
        _ => 0,
    }
}

fn whole_pairs(set: u128) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    ((set | set >> 1) & EVEN) * 3
}

impl Unsettled {
    /// The writes that `counter` counts.
    fn counted(&mut self, counter: DepCounter) -> (&mut u128, u128) {
        match counter {
            DepCounter::SaSdst => (&mut self.from_scalar_unit, u128::MAX),
            DepCounter::VaVcc => (&mut self.from_vector_unit, VCC),
            _ => (&mut self.from_vector_unit, !VCC),
        }
    }
}

impl State for Unsettled {
    fn merge(&mut self, other: &Unsettled) {
        self.kept |= other.kept;
        self.has_called |= other.has_called;
        self.from_scalar_unit |= other.from_scalar_unit;
        self.from_vector_unit |= other.from_vector_unit;
    }

    fn step(&mut self, graph: &Graph, index: usize, report: &mut dyn FnMut(Rule, Message)) {
        let node = &graph.nodes[index];
        let (scalar, vector) = (node.format().is_salu(), node.format().is_valu());
        // These wait for all scalar registers before they issue.
        if matches!(node.format(), Format::Smem | Format::Buffer) {
            (self.from_scalar_unit, self.from_vector_unit) = (0, 0);
        }
        if !scalar && !vector {
            return;
        }

        let set =
            |registers: &[Register]| registers.iter().fold(0, |set, &register| set | bit(register));
        let reads = set(&node.reads);
        for (counter, name) in [
            (DepCounter::SaSdst, "sa_sdst"),
            (DepCounter::VaSdst, "va_sdst"),
            (DepCounter::VaVcc, "va_vcc"),
        ] {
            let relied_on = if self.has_called { u128::MAX } else { self.kept };
            let (pending, scope) = self.counted(counter);
            // The scalar unit waits for all the vector unit's writes before it reads a register.
            // No guide says so, so it counts only for the registers for which LLVM relies on it.
            let interlocked =
                scalar && counter != DepCounter::SaSdst && reads & relied_on & scope != 0;
            let too_soon =
                node.reads.iter().find(|&&register| bit(register) & *pending & scope != 0);
            if let Some(register) = too_soon.filter(|_| !interlocked) {
                report(Rule::ScalarReuse, &|| {
                    format!(
                        "it reads {register} before a write to it has settled; it needs `s_wait_alu depctr_{name}(0)`"
                    )
                });
            }
            if too_soon.is_some() || interlocked || drains(node, counter) {
                *pending &= !scope;
            }
        }
        self.has_called |= matches!(node.op(), Op::SSwappcB64 | Op::SCallB64);
        if vector {
            self.kept |= whole_pairs(reads);
        }
        let written = set(&node.writes) & self.kept;
        let (own, other) = match vector {
            true => (&mut self.from_vector_unit, &mut self.from_scalar_unit),
            false => (&mut self.from_scalar_unit, &mut self.from_vector_unit),
        };
        *own |= written;
        *other &= !(written & VCC);
    }
}
