//! Every atomic on every chip, with interleaved waves fighting over a few cells. What the threads
//! saw must fit some serial order.

use std::collections::HashMap;

use crate::atomic::{Atomic, Kind, Outcome, Sharing, Thread};
use crate::support::{Failures, Mode, on_every_chip, try_compile};

/// Not a whole number of waves, in one workgroup or in two.
const THREADS: usize = 150;
/// The first and the last are only neighbours.
const CELLS: usize = 5;

/// Whether the steps, each from an old value to a new one, chain from `first` to `last`.
pub fn is_one_chain(first: u64, steps: &[(u64, u64)], last: u64) -> bool {
    let mut unused: HashMap<u64, Vec<u64>> = HashMap::new();
    let mut balance = HashMap::from([(first, 1)]);
    *balance.entry(last).or_default() -= 1;
    for &(old, new) in steps {
        unused.entry(old).or_default().push(new);
        *balance.entry(old).or_default() -= 1;
        *balance.entry(new).or_default() += 1;
    }
    // Euler: such a path exists if as many steps enter each value as leave it, and all are reachable.
    let mut reached = vec![first];
    while let Some(value) = reached.pop() {
        reached.extend(unused.remove(&value).unwrap_or_default());
    }
    unused.is_empty() && balance.values().all(|&surplus| surplus == 0)
}

/// A value from which every order of operations gives the same float, and no zero of either sign.
fn value(atomic: &Atomic, n: usize) -> u64 {
    let noise = (n as u64 + 1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let sign = if noise >> 63 == 0 { 1.0 } else { -1.0 };
    let float = match atomic.kind {
        Kind::Add => sign,
        Kind::Mul => sign * if n % 32 == 1 { 2.0 } else { 1.0 },
        _ => sign * (1 + n % 100) as f64,
    };
    let integer = match atomic.kind {
        Kind::Mul => noise | 1,
        Kind::Or => 1 << (noise >> 58),
        Kind::And => !(1 << (noise >> 58)),
        _ => noise,
    };
    match atomic.element.float_bits(float) {
        Some(bits) if atomic.packed => bits << 16 | atomic.element.float_bits(1.0).unwrap(),
        Some(bits) => bits,
        None => integer & u64::MAX >> (64 - 8 * atomic.element.size()),
    }
}

/// Checks what came of `threads`, one cell at a time.
pub fn check_serial(
    atomic: &Atomic,
    before: &[u64],
    threads: &[Thread],
    outcome: &Outcome,
) -> Result<(), String> {
    for (cell, (&first, &last)) in before.iter().zip(&outcome.memory).enumerate() {
        let (first, last) = (atomic.canonical(first), atomic.canonical(last));
        let mut visits = threads
            .iter()
            .zip(&outcome.olds)
            .filter(|(thread, _)| thread.cell == Some(cell))
            .peekable();
        let is_right = match atomic.kind {
            _ if visits.peek().is_none() => last == first,
            _ if atomic.result_used => {
                let step = |(thread, &old)| (atomic.canonical(old), atomic.apply(old, thread));
                is_one_chain(first, &visits.map(step).collect::<Vec<_>>(), last)
            }
            Kind::Assign | Kind::CompareSwap => visits.any(|(thread, _)| thread.operand == last),
            _ => last == visits.fold(first, |old, (thread, _)| atomic.apply(old, thread)),
        };
        if !is_right {
            return Err(format!("no serial order takes cell {cell} from {first:#x} to {last:#x}"));
        }
    }
    Ok(())
}

/// Returns how often a compare-and-swap failed.
fn check(
    atomic: &Atomic,
    chip: &str,
    mode: Mode,
    sharing: Sharing,
    seed: u64,
) -> Result<u64, String> {
    let mut before: Vec<u64> = (0..CELLS).map(|cell| value(atomic, THREADS + cell)).collect();
    // A loop that compares floats never gets past a NaN.
    before[3] = atomic.element.float_bits(f64::NAN).unwrap_or(0);
    let thread = |n: usize| {
        let cell = if sharing == Sharing::Nothing { 1 + n % 3 } else { 1 };
        let operand = value(atomic, if sharing == Sharing::AddressAndOperand { 0 } else { n });
        // Some lanes sit out, among them the first of each wave but one.
        let takes_part = n == 0 || n % 7 != 4 && !n.is_multiple_of(32);
        Thread { cell: takes_part.then_some(cell), operand, expected: before[cell] }
    };
    let threads: Vec<Thread> = (0..THREADS).map(thread).collect();
    let program = try_compile(&atomic.source(CELLS, THREADS, sharing), chip, mode)?;
    let outcome = atomic.run(&program, &before, &threads, seed)?;
    check_serial(atomic, &before, &threads, &outcome).map(|()| outcome.stats.failed_compare_swaps)
}

fn check_all(chip: &str) {
    let (mut failures, mut retries) = (Failures::default(), 0);
    let mut seed = chip.bytes().map(u64::from).sum();
    // Without its old values, nothing can be said of an operation whose order matters.
    for atomic in
        Atomic::all().iter().filter(|atomic| atomic.result_used || atomic.kind != Kind::Generic)
    {
        for sharing in [Sharing::Nothing, Sharing::Address, Sharing::AddressAndOperand] {
            // Modes take turns, and start elsewhere for each atomic and chip.
            seed += 1;
            let mode = Mode::ALL[seed as usize % Mode::ALL.len()];
            let outcome = check(atomic, chip, mode, sharing, seed).map(|failed| retries += failed);
            failures.note(format_args!("{atomic}, {mode:?}, sharing {sharing:?}"), outcome);
        }
    }
    failures.assert_none();
    assert!(retries > 10_000, "only {retries} loops had to retry");
}

on_every_chip!(check_all);

#[test]
fn a_lost_or_invented_update_is_no_chain() {
    assert!(is_one_chain(0, &[(1, 1), (1, 2), (0, 1)], 2));
    assert!(!is_one_chain(0, &[(0, 1), (0, 1)], 1));
    assert!(!is_one_chain(0, &[(0, 1), (5, 5)], 1));
}
