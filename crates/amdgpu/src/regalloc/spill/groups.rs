//! Takes apart the groups that spilling has left without a purpose.
//!
//! A tuple that is made in parts may be stored in parts, and only its reload is read whole. As one
//! group, those parts would still claim adjacent registers, however few of them are live.

use wavelift_target::Chip;

use crate::mir::{Bank, Function, Reg, alignment};

/// Cuts each group of `bank` wherever no operand reaches across, and the rest stays aligned.
pub(super) fn split(function: &mut Function, bank: Bank, chip: &Chip) {
    let mut follows_another = vec![false; function.units.len()];
    let operands = function.nodes.iter().flat_map(|node| node.results().chain(node.sources()));
    for reg in operands.chain(function.inputs.iter().map(|input| input.1)) {
        reg.units().skip(1).for_each(|unit| follows_another[unit] = true);
    }
    let mut end = function.units.len();
    while let Some(last) = end.checked_sub(1) {
        let Reg { first, bank: own, .. } = function.units[last].group;
        let can_start = |&unit: &usize| {
            let is_aligned =
                (unit - first.index()).is_multiple_of(alignment(own, end - unit, chip));
            own == bank && is_aligned && !follows_another[unit]
        };
        let start = (first.index()..end).rfind(can_start).unwrap_or(first.index());
        let part = function.reg(start).slice(0, end - start);
        function.units[start..end].iter_mut().for_each(|unit| unit.group = part);
        end = start;
    }
}
