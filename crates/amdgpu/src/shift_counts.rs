//! Keeps the count of a 64-bit shift out of a wave's last vector register, where CDNA2 and later
//! misread it.
//!
//! Which register is the last is known only after allocation, and none may be free by then.

use wavelift_isa::object::Resources;
use wavelift_isa::{Inst, Op, Operand::Vgpr};
use wavelift_target::Chip;

use crate::linear::{Code, Line};

pub(crate) fn move_from_last(code: &mut Code, resources: &Resources, chip: &Chip) {
    // Otherwise the wave is given registers beyond the kernel's own.
    if !resources.vgprs.is_multiple_of(chip.vgpr_granule) {
        return;
    }
    let last = resources.vgprs.saturating_sub(1) as u8;
    let is_hit = |inst: &Inst| is_wide_shift(inst.op) && inst.src[0] == Vgpr(last);
    if !code.lines.iter().filter_map(Line::inst).any(is_hit) {
        return;
    }
    for line in std::mem::take(&mut code.lines) {
        match line {
            Line::Inst(shift) if is_hit(&shift) => {
                let insts = with_count_elsewhere(shift, last).into_iter();
                code.lines.extend(insts.map(|inst| Line::Inst(inst.shortened(chip))));
            }
            _ => code.lines.push(line),
        }
    }
}

fn is_wide_shift(op: Op) -> bool {
    matches!(op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64)
}

/// Pairs are aligned, so the result is the shifted value or lies apart from it, and `count` is odd.
fn with_count_elsewhere(mut shift: Inst, count: u8) -> Vec<Inst> {
    let result = shift.dst[0];
    if result != shift.src[1] {
        shift.src[0] = result;
        return vec![Inst::new(Op::VMovB32, &[result], &[Vgpr(count)]), shift];
    }
    // Any other register can lend its place for a moment.
    let lender = if result == Vgpr(0) { 2 } else { 0 };
    let mut exchanges = exchange(count, lender + 1).to_vec();
    shift.src[0] = Vgpr(lender + 1);
    if result == Vgpr(count - 1) {
        exchanges.extend(exchange(count - 1, lender));
        [shift.dst[0], shift.src[1]] = [Vgpr(lender); 2];
    }
    [&exchanges[..], &[shift], &exchanges].concat()
}

/// Unlike `v_swap_b32`, these write only their destinations, as the later passes expect.
fn exchange(a: u8, b: u8) -> [Inst; 3] {
    [a, b, a].map(|result| Inst::new(Op::VXorB32, &[Vgpr(result)], &[Vgpr(a), Vgpr(b)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(code: &[Inst]) -> [u32; 8] {
        let mut file = std::array::from_fn(|i| 0x0101_0103 * (i as u32 + 1));
        for inst in code {
            let [to, a, b] = [inst.dst[0], inst.src[0], inst.src[1]].map(|operand| match operand {
                Vgpr(number) => usize::from(number),
                _ => 0,
            });
            match inst.op {
                Op::VMovB32 => file[to] = file[a],
                Op::VXorB32 => file[to] = file[a] ^ file[b],
                _ => {
                    let shifted =
                        (u64::from(file[b + 1]) << 32 | u64::from(file[b])) << (file[a] % 64);
                    [file[to], file[to + 1]] = [shifted as u32, (shifted >> 32) as u32];
                }
            }
        }
        file
    }

    #[test]
    fn every_register_ends_as_the_shift_would_leave_it() {
        for (result, value) in [0, 2, 6].into_iter().flat_map(|to| [0, 2, 6].map(|from| (to, from)))
        {
            let shift = Inst::new(Op::VLshlrevB64, &[Vgpr(result)], &[Vgpr(7), Vgpr(value)]);
            let code = with_count_elsewhere(shift, 7);
            assert!(code.iter().all(|inst| !is_wide_shift(inst.op) || inst.src[0] != Vgpr(7)));
            assert_eq!(run(&code), run(&[shift]), "v{result} from v{value}");
        }
    }
}
