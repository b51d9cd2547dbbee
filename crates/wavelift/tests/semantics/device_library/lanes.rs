//! The functions that join threads, in waves that are full, partial and sparse.

use std::ops::Range;

use wavelift_runtime::Element;
use wavelift_target::Chip;

use super::{Arguments, Call, Checks, bits, llvm_type, number};
use crate::engine::Random;

/// The last wave of each block is partial.
const THREADS: usize = 80;

/// Blocks in which all threads call, and ever fewer.
fn threads(mut arguments: impl FnMut(&mut Random) -> [u128; 2]) -> Vec<Arguments> {
    let mut random = Random(7);
    let odds = [1, 2, 3, 8, 30].into_iter().flat_map(|odds| [odds; THREADS]);
    odds.map(|odds| random.one_in(odds).then(|| arguments(&mut random)).map(|[x, y]| [x, y, 0, 0]))
        .collect()
}

/// The threads that share a wave with this one.
fn wave(chip: &Chip, thread: usize) -> Range<usize> {
    let (lanes, block) = (chip.wave_size.lanes() as usize, thread - thread % THREADS);
    let start = thread - (thread - block) % lanes;
    start..(start + lanes).min(block + THREADS)
}

fn first_arguments(threads: &[Arguments]) -> impl Iterator<Item = u128> {
    threads.iter().flatten().map(|arguments| arguments[0])
}

fn call(name: &str, result: &str, parameters: &[&str]) -> Call {
    Call { threads: THREADS, ..Call::new(&format!("__ockl_{name}"), result, parameters) }
}

/// Checks the reduction and both scans, whose result for some values is `total` of them.
fn combine(
    checks: &mut Checks,
    name: &str,
    ty: &str,
    threads: &[Arguments],
    total: impl Fn(Vec<u128>) -> u128,
) {
    let total = |lanes: Range<usize>| total(first_arguments(&threads[lanes]).collect());
    checks.threads(
        &call(&format!("wfred_{name}"), ty, &[ty]),
        threads,
        |chip, thread, [got, _]| got == total(wave(chip, thread)),
    );
    checks.threads(
        &call(&format!("wfscan_{name}"), ty, &[ty, "i1"]),
        threads,
        |chip, thread, [got, _]| {
            got == total(wave(chip, thread).start..thread + threads[thread].unwrap()[1] as usize)
        },
    );
}

#[test]
fn reductions_and_scans_of_integers() {
    let mut checks = Checks::default();
    for suffix in ["i32", "u32", "i64", "u64"] {
        let mask = u128::from(if suffix.ends_with("32") { u32::MAX.into() } else { u64::MAX });
        // Flipping the sign bit orders signed numbers as unsigned ones.
        let flip = if suffix.starts_with('i') { mask / 2 + 1 } else { 0 };
        let operations: [(&str, u128, &dyn Fn(u128, u128) -> u128); 6] = [
            ("add", 0, &|x, y| (x + y) & mask),
            ("and", mask, &|x, y| x & y),
            ("or", 0, &|x, y| x | y),
            ("xor", 0, &|x, y| x ^ y),
            ("min", mask ^ flip, &|x, y| (x ^ flip).min(y ^ flip) ^ flip),
            ("max", flip, &|x, y| (x ^ flip).max(y ^ flip) ^ flip),
        ];
        for (name, identity, op) in operations {
            let threads = threads(|random| {
                let (any, bit) = (random.bits().into(), 1 << random.below(64));
                let value = match name {
                    "and" => !bit,
                    "or" => bit,
                    _ => any,
                };
                [value & mask, random.below(2) as u128]
            });
            let total = |values: Vec<u128>| values.into_iter().fold(identity, op);
            combine(
                &mut checks,
                &format!("{name}_{suffix}"),
                &suffix.replace('u', "i"),
                &threads,
                total,
            );
        }
    }
    checks.finish();
}

#[test]
fn reductions_and_scans_of_floats() {
    let mut checks = Checks::default();
    let operations: [(&str, f64, fn(f64, f64) -> f64); 3] = [
        ("add", 0.0, |x, y| x + y),
        ("min", f64::INFINITY, f64::min),
        ("max", f64::NEG_INFINITY, f64::max),
    ];
    for element in [Element::F16, Element::F32, Element::F64] {
        // Sums of these are exact in any order.
        let threads = threads(|random| {
            [bits(element, random.below(61) as f64 - 30.0), random.below(2) as u128]
        });
        for (name, identity, op) in operations {
            let total = |values: Vec<u128>| {
                bits(element, values.iter().map(|&x| number(element, x)).fold(identity, op))
            };
            combine(
                &mut checks,
                &format!("{name}_{}", element.name()),
                llvm_type(element),
                &threads,
                total,
            );
        }
    }
    checks.finish();
}

#[test]
fn votes_and_places() {
    let mut checks = Checks::default();
    let functions: [(Call, fn(&[Arguments], usize) -> u128); 6] = [
        (call("lane_u32", "i32", &[]), |_, lane| lane as u128),
        (call("activelane_u32", "i32", &[]), |wave, lane| {
            first_arguments(&wave[..lane]).count() as u128
        }),
        (call("alisa_u32", "i32", &["i32"]), |wave, lane| first_arguments(&wave[lane..]).sum()),
        (call("wfany_i32", "i1", &["i32"]), |wave, _| first_arguments(wave).any(|x| x != 0).into()),
        (call("wfall_i32", "i1", &["i32"]), |wave, _| first_arguments(wave).all(|x| x != 0).into()),
        (call("wfsame_i32", "i1", &["i32"]), |wave, lane| {
            first_arguments(wave).all(|x| (x == 0) == (wave[lane].unwrap()[0] == 0)).into()
        }),
    ];
    for (call, exact) in functions {
        for is_usual in [false, true] {
            let threads = threads(|random| {
                [if random.one_in(16) == is_usual { 0 } else { 2 + random.below(9) as u128 }, 0]
            });
            checks.threads(&call, &threads, |chip, thread, [got, _]| {
                got == exact(&threads[wave(chip, thread)], thread - wave(chip, thread).start)
            });
        }
    }
    checks.finish();
}

#[test]
fn values_of_other_lanes() {
    let mut checks = Checks::default();
    let threads: Vec<Arguments> =
        (0..64).map(|thread| Some([(thread + 1) * 0x1_0000_0003, 5, 0, 0])).collect();
    for (width, mask) in [(32, u128::from(u32::MAX)), (64, u64::MAX.into())] {
        let (ty, value) = (format!("i{width}"), |thread: usize| threads[thread].unwrap()[0] & mask);
        let call = |name: &str| Call::new(&format!("__ockl_{name}{width}"), &ty, &[&ty, "i32"]);
        checks.threads(&call("wfbcast_u"), &threads, |chip, thread, [got, _]| {
            got == value(wave(chip, thread).start + 5)
        });
        checks.threads(&call("readuplane_i"), &threads, |chip, thread, [got, _]| {
            got == value(if thread + 5 < wave(chip, thread).end { thread + 5 } else { thread })
        });
    }
    checks.finish();
}

#[test]
fn reductions_of_a_workgroup() {
    let (mut checks, mut random) = (Checks::default(), Random(8));
    let operations: [(&str, u128, fn(u128, u128) -> u128); 3] = [
        ("add", 0, |x, y| (x + y) % (1 << 32)),
        ("and", u32::MAX.into(), |x, y| x & y),
        ("or", 0, |x, y| x | y),
    ];
    for size in [1, 20, 80, 256, 1024] {
        for (name, identity, op) in operations {
            let value = |_| {
                Some([identity ^ u128::from(random.one_in(1 + size / 16)) << random.below(32); 4])
            };
            let threads: Vec<Arguments> = (0..2 * size).map(value).collect();
            let totals: Vec<u128> = threads
                .chunks(size)
                .map(|block| first_arguments(block).fold(identity, op))
                .collect();
            let call =
                Call { threads: size, ..call(&format!("wgred_{name}_i32"), "i32", &["i32"]) };
            checks.threads(&call, &threads, |_, thread, [got, _]| got == totals[thread / size]);
        }
    }
    checks.finish();
}
