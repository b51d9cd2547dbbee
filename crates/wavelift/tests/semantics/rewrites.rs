//! Rewrites of the builder that span several operations: each keeps the values, and does its job.

use wavelift::Compiler;
use wavelift_runtime::Element::I32;
use wavelift_runtime::{Array, Case};

use crate::engine::{Engine, Random, kernel, one_chip, report};
use crate::random::with_reference;

const INPUTS: &str = "%thread = gpu.thread_id x
    %x = memref.load %xs[%thread] : memref<256xi32>  %y = memref.load %ys[%thread] : memref<256xi32>
    %f = arith.bitcast %x : i32 to f32  %g = arith.bitcast %y : i32 to f32
    %word = vector.broadcast %x : i32 to vector<1xi32>
    %halves = vector.bitcast %word : vector<1xi32> to vector<2xf16>
    %h0 = vector.extract %halves[0] : f16 from vector<2xf16>  %h1 = vector.extract %halves[1] : f16 from vector<2xf16>
    %brains = vector.bitcast %word : vector<1xi32> to vector<2xbf16>
    %b0 = vector.extract %brains[0] : bf16 from vector<2xbf16>  %b1 = vector.extract %brains[1] : bf16 from vector<2xbf16>
    %c2 = arith.constant 2 : i32  %c6 = arith.constant 6 : i32  %c8 = arith.constant 8 : i32
    %c63 = arith.constant 63 : i32  %c128 = arith.constant 128 : i32
    %zero = arith.constant 0.0 : f32  %minus = arith.constant -1.0 : f32
    %less = arith.cmpi slt, %x, %y : i32";

/// What gives `%int` or `%float`, and an operation of kir that it is then free of.
const REWRITES: [(&str, &str); 20] = [
    (
        "%c0 = arith.constant 0 : i32  %low = arith.cmpi sge, %x, %c0 : i32  %high = arith.cmpi slt, %x, %c63 : i32
         %inside = arith.andi %low, %high : i1  %int = arith.select %inside, %x, %y : i32",
        "compare.s",
    ),
    (
        "%c0 = arith.constant 0 : i32  %low = arith.cmpi slt, %x, %c0 : i32  %high = arith.cmpi sgt, %x, %c63 : i32
         %same = arith.cmpi eq, %x, %y : i32  %some = arith.ori %high, %same : i1  %any = arith.ori %low, %some : i1
         %int = arith.select %any, %x, %y : i32",
        "compare.s",
    ),
    ("%a = arith.xori %x, %y : i32  %int = arith.xori %x, %a : i32", "xor"),
    (
        "%flag = arith.extui %less : i1 to i32  %c1 = arith.constant 1 : i32  %bit = arith.andi %y, %c1 : i32
         %differ = arith.cmpi ne, %flag, %bit : i32  %int = arith.select %differ, %x, %y : i32",
        ", 1, 0",
    ),
    (
        "%flag = arith.extui %less : i1 to i32  %c1 = arith.constant 1 : i32  %bit = arith.andi %y, %c1 : i32
         %agree = arith.cmpi eq, %bit, %flag : i32  %int = arith.select %agree, %x, %y : i32",
        ", 1, 0",
    ),
    ("%a = arith.addi %x, %c128 : i32  %int = arith.andi %a, %c63 : i32", "add"),
    (
        "%row = arith.shrui %x, %c6 : i32  %column = arith.andi %x, %c63 : i32
         %a = arith.shli %row, %c8 : i32  %b = arith.shli %column, %c2 : i32  %int = arith.addi %a, %b : i32",
        "lshr",
    ),
    ("%a = arith.shrui %x, %c6 : i32  %int = arith.shli %a, %c6 : i32", "lshr"),
    (
        "%a = arith.shli %x, %c2 : i32  %b = arith.xori %a, %c63 : i32  %int = arith.shrui %b, %c2 : i32",
        "lshr",
    ),
    (
        "%a = arith.extf %b0 : bf16 to f32  %b = arith.extf %b1 : bf16 to f32  %float = arith.subf %a, %b : f32",
        "convert.zero_extend",
    ),
    (
        "%a = arith.extf %h0 : f16 to f32  %b = arith.extf %h1 : f16 to f32  %p = arith.mulf %a, %b : f32
         %h = arith.truncf %p : f32 to f16  %float = arith.extf %h : f16 to f32",
        "f32 = fmul",
    ),
    ("%flag = arith.extui %less : i1 to i32  %int = arith.muli %flag, %y : i32", "mul"),
    (
        "%a = arith.addi %x, %c6 : i32  %b = arith.subi %c2, %a : i32  %int = arith.addi %b, %c63 : i32",
        "add",
    ),
    (
        "%a = arith.extui %x : i32 to i64  %b = arith.extui %y : i32 to i64  %k = arith.constant 2147483648 : i64
         %c = arith.addi %a, %k : i64  %d = arith.minui %c, %b : i64  %int = arith.trunci %d : i64 to i32",
        "pair",
    ),
    (
        "%c1 = arith.constant 1 : i32  %c4 = arith.constant 4 : i32  %c24 = arith.constant 24 : i32
         %k5 = arith.constant 0x55555555 : i32  %k3 = arith.constant 0x33333333 : i32
         %kf = arith.constant 0x0f0f0f0f : i32  %k1 = arith.constant 0x01010101 : i32
         %a = arith.shrui %x, %c1 : i32  %b = arith.andi %a, %k5 : i32  %c = arith.subi %x, %b : i32
         %d = arith.andi %c, %k3 : i32  %e = arith.shrui %c, %c2 : i32  %h = arith.andi %e, %k3 : i32
         %i = arith.addi %d, %h : i32  %j = arith.shrui %i, %c4 : i32  %k = arith.addi %i, %j : i32
         %l = arith.andi %k, %kf : i32  %m = arith.muli %l, %k1 : i32  %int = arith.shrui %m, %c24 : i32",
        "mul",
    ),
    (
        "%soft = arith.constant 0.01 : f32  %a = math.fma %f, %f, %soft : f32  %b = math.fma %g, %g, %a : f32
         %least = arith.cmpf olt, %b, %soft : f32  %float = arith.select %least, %f, %b : f32",
        "folt",
    ),
    ("%float = math.fma %f, %minus, %g : f32", "fma"),
    (
        "%a = arith.addf %f, %zero : f32  %b = arith.addf %a, %g : f32  %c = arith.addf %b, %zero : f32
         %d = arith.bitcast %b : f32 to i32  %e = arith.bitcast %c : f32 to i32  %int = arith.subi %d, %e : i32",
        "fadd",
    ),
    ("%a = arith.select %less, %c2, %c63 : i32  %float = arith.sitofp %a : i32 to f32", "convert.from"),
    (
        "%a = scf.if %less -> i32 { %z = memref.load %out[%thread] : memref<256xi32>  scf.yield %z : i32 } else { scf.yield %y : i32 }
         %int = arith.select %less, %a, %y : i32",
        "i32 = select",
    ),
];

/// What looks like one of those, and would give other values if it were rewritten.
const NEAR_MISSES: [&str; 5] = [
    "%flag = arith.extui %less : i1 to i32  %bits = arith.andi %y, %c2 : i32
     %differ = arith.cmpi ne, %flag, %bits : i32  %int = arith.select %differ, %x, %y : i32",
    "%a = arith.addi %x, %c6 : i32  %int = arith.andi %a, %c63 : i32",
    "%a = arith.addf %f, %g : f32  %float = arith.addf %a, %zero : f32",
    "%soft = arith.constant 0.01 : f32  %a = math.fma %f, %g, %soft : f32
     %least = arith.cmpf olt, %a, %soft : f32  %float = arith.select %least, %f, %a : f32",
    "%a = scf.if %less -> i32 { scf.yield %y : i32 } else { %z = memref.load %out[%thread] : memref<256xi32>  scf.yield %z : i32 }
     %int = arith.select %less, %a, %y : i32",
];

/// Two tests of one index, with every order that a check of its bounds has or nearly has.
fn pairs_of_tests() -> impl Iterator<Item = String> {
    const ORDERS: [&str; 5] = ["slt", "sle", "sge", "sgt", "ult"];
    let with_ends = |(op, start, end)| {
        let mut text = format!(
            "%wide = arith.shrsi %x, %c2 : i32  %index = arith.remsi %wide, %c6 : i32  %short = arith.andi %y, %c2 : i32
             %signed = arith.remsi %y, %c6 : i32  %start = arith.constant {start} : i32  %bits0 = arith.constant 0 : i32\n"
        );
        for (i, (from, to)) in ORDERS.iter().flat_map(|a| ORDERS.map(|b| (a, b))).enumerate() {
            text += &format!(
                "%from{i} = arith.cmpi {from}, %index, %start : i32  %to{i} = arith.cmpi {to}, %index, {end} : i32
                 %both{i} = arith.{op} %from{i}, %to{i} : i1  %bit{i} = arith.extui %both{i} : i1 to i32
                 %up{i} = arith.muli %bits{i}, %c2 : i32  %bits{} = arith.addi %up{i}, %bit{i} : i32\n",
                i + 1
            );
        }
        text + "%int = arith.addi %bits25, %bits0 : i32"
    };
    let starts = ["andi", "ori"].into_iter().flat_map(|op| [-1, 0, 1].map(|start| (op, start)));
    starts
        .flat_map(|(op, start)| ["%c2", "%short", "%signed"].map(|end| (op, start, end)))
        .map(with_ends)
}

fn source(rewrite: &str) -> String {
    let as_int = "%nan = arith.cmpf uno, %float, %float : f32  %number = arith.select %nan, %minus, %float : f32
        %int = arith.bitcast %number : f32 to i32";
    let end = if rewrite.contains("%float") { as_int } else { "" };
    kernel(
        "%xs: memref<256xi32>, %ys: memref<256xi32>, %out: memref<256xi32>",
        "kernel",
        &format!("{INPUTS}\n{rewrite}\n{end}\nmemref.store %int, %out[%thread] : memref<256xi32>"),
    )
}

#[test]
fn each_rewrite_keeps_the_values() {
    let mut random = Random(5);
    let edges = [0, 0x8000_0000, 0x8000, 0x3f80_0000, 0xbf80_0000, 1, 0x7f80_0000, 0x0001_3c00];
    let mut words = || {
        let word = |i| if i < 128 { random.pick(&edges) } else { random.bits() >> 32 };
        Array::from_bits(I32, (0..256).map(word))
    };
    let case = Case::new("k", [1; 3], [256, 1, 1]).buffer(words()).buffer(words());
    let case = case.checked(words(), words());
    let check = |(turn, rewrite): (usize, String)| {
        let (source, chip) = (source(&rewrite), one_chip(turn)[0]);
        let case = with_reference(&source, &case, chip.wave_size).unwrap();
        Some(format!("{rewrite}: {}", Engine::Simulator(chip).failure(&source, &case)?))
    };
    let all = REWRITES.into_iter().map(|row| row.0).chain(NEAR_MISSES).map(String::from);
    let all = all.chain(pairs_of_tests());
    report(&all.enumerate().filter_map(check).collect::<Vec<_>>());
}

#[test]
fn each_rewrite_applies() {
    for (rewrite, gone) in REWRITES {
        let kir = Compiler::new("gfx942".parse().unwrap()).kernel_ir(&source(rewrite)).unwrap();
        assert!(!kir.contains(gone), "{kir}");
    }
}
