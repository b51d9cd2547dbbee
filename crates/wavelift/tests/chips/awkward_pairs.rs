//! Every atomic on every chip, over all pairs of awkward values: memory, old value and neighbours.

use wavelift_runtime::Element;

use crate::atomic::{Atomic, Kind, Sharing, Space, Thread};
use crate::support::{Failures, Mode, awkward, on_every_chip, try_compile};

/// Cells lie three apart, so that narrow ones take every place in a dword, and share some dwords.
const STRIDE: usize = 3;
const NEIGHBOUR: u64 = 0x5a3c_96e1_7b2d_48a5;

/// Whether the language allows `got` as well as the one exact answer.
fn is_allowed_too(atomic: &Atomic, mode: Mode, old: u64, thread: &Thread, got: u64) -> bool {
    let is_zero = |bits| atomic.element.float_value(bits) == Some(0.0);
    match atomic.kind {
        Kind::MinNum | Kind::MaxNum => is_zero(old) && is_zero(thread.operand) && is_zero(got),
        Kind::Add if mode == Mode::Relaxed && atomic.element == Element::F32 => {
            let flush = |bits: u64| if bits & 0x7f80_0000 == 0 { bits & 0x8000_0000 } else { bits };
            got == flush(
                atomic.apply(flush(old), &Thread { operand: flush(thread.operand), ..*thread }),
            )
        }
        _ => false,
    }
}

fn check(atomic: &Atomic, chip: &str, mode: Mode) -> Result<(), String> {
    let mut values = awkward(atomic.element);
    if atomic.packed {
        values = values
            .iter()
            .zip(values.iter().cycle().skip(5))
            .map(|(low, high)| high << 16 | low)
            .collect();
    }
    let pairs: Vec<(u64, u64)> =
        values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect();
    // The last cell ends the buffer, in the middle of a dword if it is narrow.
    let neighbour = NEIGHBOUR >> (64 - 8 * atomic.cell().size());
    let mut before = vec![neighbour; STRIDE * pairs.len() - 1];
    let mut threads = Vec::new();
    for (n, &(old, other)) in pairs.iter().enumerate() {
        let cell = STRIDE * n + 1;
        before[cell] = old;
        let operand =
            if atomic.kind == Kind::CompareSwap { values[(n + 5) % values.len()] } else { other };
        threads.push(Thread { cell: Some(cell), operand, expected: other });
    }

    let program =
        try_compile(&atomic.source(before.len(), threads.len(), Sharing::Nothing), chip, mode)?;
    let outcome = atomic.run(&program, &before, &threads, 0)?;
    for (n, thread) in threads.iter().enumerate() {
        let (old, operand) = (pairs[n].0, thread.operand);
        let (got, want) =
            (atomic.canonical(outcome.memory[STRIDE * n + 1]), atomic.apply(old, thread));
        if got != want && !is_allowed_too(atomic, mode, old, thread, got) {
            return Err(format!("{old:#x} with {operand:#x} leaves {got:#x}, not {want:#x}"));
        }
        if atomic.result_used && outcome.olds[n] != old {
            return Err(format!("{old:#x} with {operand:#x} returns {:#x}", outcome.olds[n]));
        }
    }
    if let Some(cell) =
        (0..before.len()).find(|cell| cell % STRIDE != 1 && outcome.memory[*cell] != neighbour)
    {
        return Err(format!("the neighbour at {cell} has become {:#x}", outcome.memory[cell]));
    }

    let stats = outcome.stats;
    let must_loop = chip == "gfx941" && atomic.space != Space::Workgroup
        || mode == Mode::Emulated && atomic.element.is_float() && atomic.kind != Kind::Assign;
    if must_loop && stats.compare_swaps != stats.atomics {
        return Err("it must use only compare-and-swap".into());
    }
    Ok(())
}

fn check_all(chip: &str) {
    let mut failures = Failures::default();
    for atomic in Atomic::all() {
        for mode in Mode::ALL {
            if mode != Mode::Emulated || atomic.element.is_float() {
                failures.note(format_args!("{atomic}, {mode:?}"), check(&atomic, chip, mode));
            }
        }
    }
    failures.assert_none();
}

on_every_chip!(check_all);
