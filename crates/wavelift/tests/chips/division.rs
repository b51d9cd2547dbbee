//! Integer division picks its method by the divisor and by the range of the numerator. Each method
//! is tried where its error is largest: on both sides of the multiples of the divisor.

use wavelift_runtime::Element::I64;
use wavelift_runtime::{Array, Case};
use wavelift_testkit::Random;

use crate::support::{Failures, Mode, compile, module};

const PAIRS: usize = 1024;

/// Checks the quotient and the remainder, in `width` bits, of numerators that are known to have `bits`.
fn check(
    width: u32,
    bits: u32,
    signed: bool,
    divisor: Option<i64>,
    seed: u64,
) -> Result<(), String> {
    let extend = |value: u64, bits: u32| match signed {
        true => i128::from((value << (64 - bits)) as i64 >> (64 - bits)),
        false => i128::from(value << (64 - bits) >> (64 - bits)),
    };
    let mut random = Random::new(seed);
    let mut pair = |_| {
        let any = (random.bits() as i64 >> random.below(64) >> (64 - width)) as u64;
        let d = Some(extend(divisor.map_or(any, |d| d as u64), width))
            .filter(|d| !matches!(d, -1 | 0))
            .unwrap_or(3);
        let near = extend(
            if random.flip() { !random.bits() >> 1 | 0x7fff << (bits - 16) } else { random.bits() },
            bits,
        );
        (extend((near / d * d - random.below(2) as i128) as u64, bits), d)
    };
    let pairs: Vec<(i128, i128)> = (0..PAIRS).map(&mut pair).collect();

    let (ty, data) = (format!("i{width}"), format!("memref<{PAIRS}xi64>"));
    let (s, shift_right) = if signed { ("si", "shrsi") } else { ("ui", "shrui") };
    let convert = |op: &str, to: &str, value: &str, types: String| match width {
        64 => format!("{to} = arith.ori {value}, {value} : i64"),
        _ => format!("{to} = arith.{op} {value} : {types}"),
    };
    let [n, d] = [("%raw", "%wide_n"), ("%d", "%wide_d")]
        .map(|(to, value)| convert("trunci", to, value, format!("i64 to {ty}")));
    let d = divisor.map_or(d, |d| format!("%d = arith.constant {d} : {ty}"));
    let [q, r] = [("%wide_q", "%q"), ("%wide_r", "%r")]
        .map(|(to, value)| convert(&format!("ext{s}"), to, value, format!("{ty} to i64")));
    let source = module(&format!(
        "gpu.func @k(%ns: {data}, %ds: {data}) kernel {{
           %i = gpu.thread_id x
           %wide_n = memref.load %ns[%i] : {data}
           %wide_d = memref.load %ds[%i] : {data}
           {n}
           {d}
           %unused = arith.constant {} : {ty}
           %top = arith.shli %raw, %unused : {ty}
           %n = arith.{shift_right} %top, %unused : {ty}
           %q = arith.div{s} %n, %d : {ty}
           %r = arith.rem{s} %n, %d : {ty}
           {q}
           {r}
           memref.store %wide_q, %ns[%i] : {data}
           memref.store %wide_r, %ds[%i] : {data}
           gpu.return
         }}",
        width - bits
    ));
    let column = |value: fn(i128, i128) -> i128| {
        Array::from_bits(I64, pairs.iter().map(|&(n, d)| value(n, d) as u64))
    };
    let case = Case::new("k", [1, 1, 1], [PAIRS as u32, 1, 1])
        .checked(column(|n, _| n), column(|n, d| n / d))
        .checked(column(|_, d| d), column(|n, d| n % d));
    compile(&source, ["gfx942", "gfx1100"][seed as usize % 2], Mode::Device)
        .try_run(&case, seed)
        .map(drop)
}

#[test]
fn every_method_is_exact() {
    let constants =
        [3, 7, 10, 255, 641, 4096, 65_537, 1_000_003, i32::MAX.into(), -2, -7, i32::MIN.into()];
    let divisors = || [None; 4].into_iter().chain(constants.map(Some));
    let (mut failures, mut seed) = (Failures::default(), 0);
    for (width, bits) in
        [(32, 16), (32, 17), (32, 20), (32, 21), (32, 32), (64, 32), (64, 40), (64, 64)]
    {
        for (signed, divisor) in
            [false, true].into_iter().flat_map(|signed| divisors().map(move |d| (signed, d)))
        {
            seed += 1;
            let what = format!("{bits} of {width} bits by {divisor:?}, signed: {signed}");
            failures.note(what, check(width, bits, signed, divisor, seed));
        }
    }
    failures.assert_none();
}
