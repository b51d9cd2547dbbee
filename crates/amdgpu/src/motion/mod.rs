//! Moves values towards their readers, across blocks, where registers are short.
//!
//! The builder of `kir` computes each value once and as early as it can. That is right while there
//! are registers to spare. [`sink`] undoes it where that costs nothing, and [`rematerialise`] where
//! the alternative is a spill.

mod rematerialise;
mod sink;

use wavelift_isa::{Flag, Op};

pub(crate) use rematerialise::rematerialise;
pub(crate) use sink::{Sinking, sink};

use crate::mir::{Arg, Bank, Function, Kind, Node, Reg};

/// One register, as [`Flow::price`] counts.
const WHOLE: u32 = 64;

/// The vector result of a node that gives the same in each lane wherever it runs.
fn movable_result(node: &Node) -> Option<Reg> {
    let info = node.op.info();
    let stays_in_lane = info.format.is_valu()
        && node.dpp.is_none()
        && node.tied.is_none()
        && !info.has(Flag::LaneControls)
        && !matches!(node.op, Op::VPermlane16B32 | Op::VPermlanex16B32)
        && !node.src.contains(&Arg::EXEC);
    let suits = node.kind == Kind::Copy || node.is_removable() && stays_in_lane;
    node.dst[0].reg().filter(|reg| suits && reg.bank == Bank::Vector && node.dst[1].reg().is_none())
}

/// How a unit is read.
#[derive(Clone, Copy, Default)]
struct Flow {
    readers: u32,
    /// The registers that moving its writer would keep alive in its place. A source counts for its
    /// share among its readers, or if it has only one, for as little as moving it too would.
    price: u32,
}

fn flows(function: &Function) -> Vec<Flow> {
    let mut flows = vec![Flow { readers: 0, price: WHOLE }; function.units.len()];
    for node in &function.nodes {
        function.for_each_read(node, |unit| flows[unit].readers += 1);
    }
    for node in &function.nodes {
        let Some(result) = movable_result(node) else { continue };
        let share = |reg: Reg, unit: usize| match flows[unit] {
            Flow { readers, .. } if reg.bank == Bank::Scalar => WHOLE / 4 / readers,
            Flow { readers: 1, price } => price.min(WHOLE),
            Flow { readers, .. } => WHOLE.div_ceil(readers),
        };
        let shares = |reg: Reg| reg.units().map(|unit| share(reg, unit)).sum::<u32>();
        let price = node.sources().map(shares).sum::<u32>() / u32::from(result.width);
        flows[result.units()].iter_mut().for_each(|flow| flow.price = price);
    }
    flows
}
