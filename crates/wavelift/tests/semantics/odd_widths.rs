//! Integers such as `i4`, `i24` and `i128` in MLIR, against the host's `u128`.

use std::fmt::Write;

use wavelift_runtime::{Array, Case, Element};
use wavelift_target::Chip;

use crate::engine::{Engine, Random, engines, kernel, report};
use crate::scalar::Scalar::*;

const THREADS: usize = 16;

fn assert_right(turn: usize, arguments: &str, body: &str, case: &Case) {
    let source = kernel(arguments, "kernel", body);
    let failures = engines(turn).into_iter().filter_map(|it| it.failure(&source, case));
    report(&failures.map(|failure| format!("turn {turn}: {failure}")).collect::<Vec<_>>());
}

fn threads() -> Case {
    Case::new("k", [1; 3], [THREADS as u32, 1, 1])
}

fn halves(numbers: impl IntoIterator<Item = u128>) -> Array {
    I64.array(numbers.into_iter().flat_map(|it| [it as u64, (it >> 64) as u64]))
}

fn awkward(bits: u32, random: &mut Random) -> u128 {
    let any = u128::from(random.bits()) << 64 | u128::from(random.bits());
    let near = (random.below(5) as u128).wrapping_sub(2);
    let shifted = any >> random.below(128);
    random.pick(&[near, near.wrapping_add(1 << (bits - 1)), any, shifted, !shifted])
}

/// One pair of operands, both ways. `d` is a divisor that is never 0 or -1, and `n` a shift's count.
struct Operands {
    bits: u32,
    x: u128,
    y: u128,
    d: u128,
    n: u32,
}

impl Operands {
    fn new(bits: u32, x: u128, y: u128) -> Operands {
        let mask = u128::MAX >> (128 - bits);
        let (x, y) = (x & mask, y & mask);
        let d = if y == 0 || y == mask { 1 } else { y };
        Operands { bits, x, y, d, n: (y % u128::from(bits)) as u32 }
    }

    fn signed(&self, value: u128) -> i128 {
        (value << (128 - self.bits)) as i128 >> (128 - self.bits)
    }

    fn floor(&self) -> i128 {
        let (x, d) = (self.signed(self.x), self.signed(self.d));
        x / d - i128::from(x % d != 0 && (x < 0) != (d < 0))
    }
}

/// Each gives `%r`, of the type `T`. `B` is as many `i1`, `F` as many `f64` and `W` as many `i16`.
#[rustfmt::skip]
const OPERATIONS: [(&str, fn(&Operands) -> u128); 25] = [
    ("%r = arith.addi %x, %y : T", |o| o.x.wrapping_add(o.y)),
    ("%r = arith.subi %x, %y : T", |o| o.x.wrapping_sub(o.y)),
    ("%r = arith.muli %x, %y : T", |o| o.x.wrapping_mul(o.y)),
    ("%r = arith.xori %x, %y : T", |o| o.x ^ o.y),
    ("%r = arith.divui %x, %d : T", |o| o.x / o.d),
    ("%r = arith.remui %x, %d : T", |o| o.x % o.d),
    ("%r = arith.divsi %x, %d : T", |o| (o.signed(o.x) / o.signed(o.d)) as u128),
    ("%r = arith.remsi %x, %d : T", |o| (o.signed(o.x) % o.signed(o.d)) as u128),
    ("%r = arith.ceildivui %x, %d : T", |o| o.x.div_ceil(o.d)),
    ("%r = arith.floordivsi %x, %d : T", |o| o.floor() as u128),
    ("%r = arith.ceildivsi %x, %d : T", |o| (o.floor() + i128::from(o.signed(o.x) % o.signed(o.d) != 0)) as u128),
    ("%r = arith.shli %x, %n : T", |o| o.x << o.n),
    ("%r = arith.shrui %x, %n : T", |o| o.x >> o.n),
    ("%r = arith.shrsi %x, %n : T", |o| (o.signed(o.x) >> o.n) as u128),
    ("%r = arith.minsi %x, %y : T", |o| o.signed(o.x).min(o.signed(o.y)) as u128),
    ("%r = arith.maxui %x, %y : T", |o| o.x.max(o.y)),
    ("%r = math.absi %x : T", |o| o.signed(o.x).unsigned_abs()),
    ("%r = math.ctlz %x : T", |o| (o.x.leading_zeros() + o.bits - 128).into()),
    ("%r = math.cttz %x : T", |o| o.x.trailing_zeros().min(o.bits).into()),
    ("%r = math.ctpop %x : T", |o| o.x.count_ones().into()),
    ("%s = arith.cmpi slt, %x, %y : T  %r = arith.extsi %s : B to T", |o| -i128::from(o.signed(o.x) < o.signed(o.y)) as u128),
    ("%s = arith.cmpi uge, %x, %y : T  %r = arith.select %s, %d, %n : B, T", |o| if o.x >= o.y { o.d } else { o.n.into() }),
    ("%u, %s = arith.addui_extended %x, %y : T, B  %r = arith.extui %s : B to T", |o| (o.x > (u128::MAX >> (128 - o.bits)) - o.y).into()),
    ("%u = arith.shrsi %x, %one : T  %s = arith.sitofp %u : T to F  %r = arith.fptosi %s : F to T", |o| (o.signed(o.x) >> 1) as f64 as i128 as u128),
    ("%s = arith.index_cast %x : T to W  %r = arith.index_cast %s : W to T", |o| i128::from(o.signed(o.x) as i64) as u128),
];

fn check_arithmetic(turn: usize, bits: u32, count: usize) {
    let of = |element: &str| {
        if count == 1 { element.into() } else { format!("vector<{count}x{element}>") }
    };
    let (ty, wide, rows) = (of(&format!("i{bits}")), of("i128"), THREADS * count);
    let (input, output) =
        (format!("memref<2x{rows}xi128>"), format!("memref<{}x{rows}xi128>", OPERATIONS.len()));
    let (dialect, also) = if count == 1 {
        ("affine.", String::new())
    } else {
        ("affine.vector_", format!(", {wide}"))
    };
    let (narrow, widen) = if bits == 128 { ("bitcast", "bitcast") } else { ("trunci", "extui") };
    let mut body = String::from("%t = gpu.thread_id x\n");
    for (row, name) in ["x", "y"].into_iter().enumerate() {
        writeln!(
            body,
            "%{name}_in = {dialect}load %in[{row}, symbol(%t) * {count}] : {input}{also}"
        )
        .unwrap();
        writeln!(body, "%{name} = arith.{narrow} %{name}_in : {wide} to {ty}").unwrap();
    }
    for (name, value) in [("zero", 0), ("one", 1), ("ones", -1), ("bits", i64::from(bits))] {
        let literal = if count == 1 { value.to_string() } else { format!("dense<{value}>") };
        writeln!(body, "%{name} = arith.constant {literal} : {ty}").unwrap();
    }
    let mut typed = String::from(
        "%n = arith.remui %y, %bits : T
        %is_zero = arith.cmpi eq, %y, %zero : T  %is_ones = arith.cmpi eq, %y, %ones : T
        %is_either = arith.ori %is_zero, %is_ones : B  %d = arith.select %is_either, %one, %y : B, T\n",
    );
    for (row, (text, _)) in OPERATIONS.iter().enumerate() {
        let own = ["%r", "%s", "%u"]
            .iter()
            .fold(text.to_string(), |text, it| text.replace(it, &format!("{it}{row}")));
        writeln!(typed, "{own}  %w{row} = arith.{widen} %r{row} : T to {wide}").unwrap();
        writeln!(
            typed,
            "{dialect}store %w{row}, %out[{row}, symbol(%t) * {count}] : {output}{also}"
        )
        .unwrap();
    }
    body += &typed
        .replace('T', &ty)
        .replace('B', &of("i1"))
        .replace('F', &of("f64"))
        .replace('W', &of("index"));

    let mut random = Random(turn as u64);
    let numbers: Vec<u128> = (0..2 * rows).map(|_| awkward(bits, &mut random)).collect();
    let operands: Vec<_> =
        (0..rows).map(|at| Operands::new(bits, numbers[at], numbers[rows + at])).collect();
    let results = OPERATIONS.iter().flat_map(|(_, compute)| operands.iter().map(compute));
    let expected = halves(results.map(|it| it & u128::MAX >> (128 - bits)));
    let case = threads()
        .buffer(halves(numbers))
        .checked(halves(vec![7; OPERATIONS.len() * rows]), expected);
    assert_right(turn, &format!("%in: {input}, %out: {output}"), &body, &case);
}

#[test]
fn arithmetic_is_right_at_each_width() {
    for (turn, bits) in [2, 4, 7, 13, 24, 33, 63, 65, 96, 128].into_iter().enumerate() {
        check_arithmetic(turn, bits, 1);
    }
}

#[test]
fn so_it_is_on_vectors() {
    for (turn, bits) in [4, 12, 48, 128].into_iter().enumerate() {
        check_arithmetic(turn, bits, 2 + turn % 2);
    }
}

#[test]
fn wide_integers_are_passed_carried_masked_and_shuffled() {
    const FACTOR: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
    let body = format!(
        "%t = gpu.thread_id x
        %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c3 = arith.constant 3 : index
        %factor = arith.constant {FACTOR} : i128
        %state = scf.for %i = %c0 to %t step %c1 iter_args(%old = %seed) -> i128 {{
          %new = func.call @times(%old, %factor) : (i128, i128) -> i128
          scf.yield %new : i128
        }}
        %one = arith.constant 1 : i32  %width = arith.constant 16 : i32
        %other, %is_valid = gpu.shuffle xor %state, %one, %width : i128
        %count = arith.remui %t, %c3 : index
        %mask = vector.create_mask %count : vector<2xi1>
        %both = vector.from_elements %state, %other : vector<2xi128>
        %read = vector.maskedload %m[%t, %c0], %mask, %both
          : memref<16x4xi128>, vector<2xi1>, vector<2xi128> into vector<2xi128>
        %sum = vector.reduction <add>, %read : vector<2xi128> into i128
        %with_sum = vector.insert %sum, %both[0] : i128 into vector<2xi128>
        %all = vector.shuffle %read, %with_sum [1, 2, 0, 3] : vector<2xi128>, vector<2xi128>
        %words = vector.bitcast %all : vector<4xi128> to vector<16xi32>
        %doubled = arith.addi %words, %words : vector<16xi32>
        %back = vector.bitcast %doubled : vector<16xi32> to vector<4xi128>
        vector.transfer_write %back, %m[%t, %c0] : vector<4xi128>, memref<16x4xi128>"
    );
    let times = "func.func @times(%a: i128, %b: i128) -> i128 {
        %c = arith.muli %a, %b : i128  return %c : i128 }";
    let source = kernel("%m: memref<16x4xi128>, %seed: i128", "kernel", &body);
    let source = source.replacen('\n', &format!("\n{times}\n"), 1);
    let (seed, mut random) = (u128::MAX / 7, Random(3));
    let before: Vec<u128> = (0..4 * THREADS).map(|_| awkward(128, &mut random)).collect();
    let state = |t: usize| seed.wrapping_mul(FACTOR.wrapping_pow(t as u32));
    let row = |t: usize| {
        let read = [0, 1].map(|i| if i < t % 3 { before[4 * t + i] } else { state(t ^ i) });
        let all = [read[1], read[0].wrapping_add(read[1]), read[0], state(t ^ 1)];
        all.map(|it| it << 1 & !(1 << 32 | 1 << 64 | 1 << 96))
    };
    let case = threads()
        .checked(halves(before.iter().copied()), halves((0..THREADS).flat_map(row)))
        .argument(wavelift_runtime::Argument::Scalar(halves([seed])));
    report(&engines(0).iter().filter_map(|it| it.failure(&source, &case)).collect::<Vec<_>>());
}

fn packed(bits: usize, elements: &[u8]) -> Array {
    let byte = |own: &[u8]| own.iter().rfold(0, |higher, &it| higher << bits | u64::from(it));
    Array::from_bits(Element::U8, elements.chunks(8 / bits).map(byte))
}

/// Thread `t` writes one element, whose byte it shares, and a run of five that starts anywhere.
#[test]
fn elements_of_two_and_four_bits_lie_packed() {
    for (turn, bits) in [2, 4].into_iter().enumerate() {
        let body = "%t = gpu.thread_id x
            %c0 = arith.constant 0 : index  %c5 = arith.constant 5 : index  %c15 = arith.constant 15 : index
            %row = vector.load %in[%t, %c0] : memref<16x8xT>, vector<8xT>
            %signed = arith.extsi %row : vector<8xT> to vector<8xi32>
            vector.store %signed, %wide[%t, %c0] : memref<16x8xi32>, vector<8xi32>
            %flat = memref.collapse_shape %in [[0, 1]] : memref<16x8xT> into memref<128xT>
            %mirrored = arith.subi %c15, %t : index
            %single = memref.load %flat[%mirrored] : memref<128xT>
            %largest = vector.reduction <maxsi>, %row : vector<8xT> into T
            %sum = arith.addi %single, %largest : T
            memref.store %sum, %singles[%t] : memref<16xT>
            %start = arith.muli %t, %c5 : index
            %run = vector.transfer_read %flat[%t], %single : memref<128xT>, vector<5xT>
            %initial = vector.broadcast %single : T to vector<T>
            %least, %last = vector.scan <minsi>, %run, %initial {inclusive = true, reduction_dim = 0 : i64}
              : vector<5xT>, vector<T>
            vector.store %least, %runs[%start] : memref<80xT>, vector<5xT>";
        let arguments = "%in: memref<16x8xT>, %wide: memref<16x8xi32>, %singles: memref<16xT>, %runs: memref<80xT>";
        let [arguments, body] = [arguments, body].map(|it| it.replace('T', &format!("i{bits}")));
        let (mask, mut random) = ((1 << bits) - 1, Random(4));
        let input: Vec<u8> = (0..128).map(|_| random.bits() as u8 & mask).collect();
        let signed = |it: &u8| (it << (8 - bits)) as i8 >> (8 - bits);
        let single = |t: usize| {
            let largest = input[8 * t..][..8].iter().map(signed).max().unwrap();
            input[15 - t].wrapping_add(largest as u8) & mask
        };
        let least =
            |at: usize| input[at / 5..][..=at % 5].iter().map(signed).min().unwrap() as u8 & mask;
        let wide = I32.array(input.iter().map(|it| I32.wrap(signed(it).into())));
        let case = threads()
            .buffer(packed(bits, &input))
            .checked(I32.array([0; 128]), wide)
            .checked(
                packed(bits, &[mask; 16]),
                packed(bits, &(0..16).map(single).collect::<Vec<_>>()),
            )
            .checked(packed(bits, &[1; 80]), packed(bits, &(0..80).map(least).collect::<Vec<_>>()));
        assert_right(turn, &arguments, &body, &case);
    }
}

#[test]
fn bytes_are_cast_to_weights_of_four_bits() {
    let body = "%t = gpu.thread_id x  %c0 = arith.constant 0 : index
        %bytes = vector.load %in[%t, %c0] : memref<16x2xi8>, vector<2xi8>
        %weights = vector.bitcast %bytes : vector<2xi8> to vector<4xi4>
        %floats = arith.sitofp %weights : vector<4xi4> to vector<4xf16>
        vector.store %floats, %out[%t, %c0] : memref<16x4xf16>, vector<4xf16>";
    let bytes = (0..32).map(|at| at * 73 % 256);
    let weights = bytes.clone().flat_map(|byte| [byte % 16, byte / 16]);
    let floats = F16.array(weights.map(|it| F16.round(((it as i8) << 4 >> 4).into())));
    let case = threads().buffer(I8.array(bytes)).checked(F16.array([0; 64]), floats);
    assert_right(0, "%in: memref<16x2xi8>, %out: memref<16x4xf16>", body, &case);
}

#[test]
fn four_bits_are_copied_to_lds_and_loaded_transposed() {
    let body = "%t = gpu.thread_id x
        %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index
        %eighth = affine.apply affine_map<(t) -> (t * 8)>(%t)
        amdgpu.gather_to_lds %in[%c0, %eighth], %lds[%c0, %c0] : vector<8xi4>, memref<2x512xi4>, memref<2x512xi4, 3>
        amdgpu.gather_to_lds %in[%c1, %eighth], %lds[%c1, %c0] : vector<8xi4>, memref<2x512xi4>, memref<2x512xi4, 3>
        gpu.barrier
        %rows = memref.reinterpret_cast %lds to offset: [0], sizes: [64, 16], strides: [16, 1]
          : memref<2x512xi4, 3> to memref<64x16xi4, 3>
        %column = amdgpu.transpose_load %rows[%t, %c0] : memref<64x16xi4, 3> -> vector<16xi4>
        vector.store %column, %out[%t, %c0] : memref<64x16xi4>, vector<16xi4>";
    let attributes = "workgroup(%lds: memref<2x512xi4, 3>) kernel";
    let source = kernel("%in: memref<2x512xi4>, %out: memref<64x16xi4>", attributes, body);
    let mut random = Random(5);
    let input: Vec<u8> = (0..1024).map(|_| random.below(16) as u8).collect();
    let columns: Vec<u8> =
        (0..1024).map(|at| input[at / 256 * 256 + at % 16 * 16 + at / 16 % 16]).collect();
    let case = Case::new("k", [1; 3], [64, 1, 1]).buffer(packed(4, &input));
    let case = case.checked(packed(4, &[0; 1024]), packed(4, &columns));
    assert_eq!(Engine::Simulator(Chip::by_name("gfx950").unwrap()).failure(&source, &case), None);
}

/// Every lane has the same factors, and on gfx12 two lanes make a row.
#[test]
fn products_take_vectors_of_four_bits() {
    let body =
        "%t = gpu.thread_id x  %c0 = arith.constant 0 : index  %c8 = arith.constant 8 : index
        %a = vector.load %in[%c0] : memref<16xi4>, vector<8xi4>
        %b = vector.load %in[%c8] : memref<16xi4>, vector<8xi4>
        %zero = arith.constant 0 : i32
        %dot = amdgpu.dot %a * %b + %zero : vector<8xi4>, vector<8xi4>, i32
        %dots = vector.broadcast %dot : i32 to vector<8xi32>
        %sums = amdgpu.wmma 16x16x16 %a * %b + %dots : vector<8xi4>, vector<8xi4>, vector<8xi32>
        vector.store %sums, %out[%t, %c0] : memref<32x8xi32>, vector<8xi32>";
    let source = kernel("%in: memref<16xi4>, %out: memref<32x8xi32>", "kernel", body);
    let factors: [i8; 16] = [1, -2, 3, -4, 5, -6, 7, -8, 7, 6, -5, 4, 3, -2, -1, -8];
    let dot: i128 = (0..8).map(|i| i128::from(factors[i] * factors[8 + i])).sum();
    let input = packed(4, &factors.map(|it| it as u8 % 16));
    let case = Case::new("k", [1; 3], [32, 1, 1]).buffer(input);
    let case = case.checked(I32.array([0; 256]), I32.array([I32.wrap(3 * dot); 256]));
    assert_eq!(Engine::Simulator(Chip::by_name("gfx1201").unwrap()).failure(&source, &case), None);
}
