//! Ids, shuffles and reductions, in full and partial waves and with lanes switched off.

use std::cell::Cell;

use wavelift_runtime::Case;

use crate::engine::{engines, kernel, report};
use crate::scalar::Scalar::{self, *};

/// One thread's view of its block. Its value is `value(self.thread)`.
struct Thread {
    thread: usize,
    threads: usize,
    lanes: usize,
    /// Whether a thread runs the operation.
    runs: fn(usize) -> bool,
}

/// Small, so that float sums are exact in any order.
fn value(thread: usize) -> i128 {
    (thread * thread * 7 + thread / 5) as i128 % 5 - 2 + 9 * i128::from(thread % 41 == 17)
}

impl Thread {
    fn lane(&self) -> usize {
        self.thread % self.lanes
    }

    /// The values of the threads of its wave that run the operation, and whose lanes pass a test.
    fn wave(&self, test: impl Fn(usize) -> bool) -> impl Iterator<Item = i128> {
        let first = self.thread - self.lane();
        (first..self.threads.min(first + self.lanes))
            .filter(move |&other| (self.runs)(other) && test(other - first))
            .map(value)
    }
}

const BLOCKS: [[u32; 3]; 7] =
    [[128, 1, 1], [20, 1, 1], [50, 3, 1], [4, 4, 4], [33, 1, 1], [7, 5, 19], [96, 1, 1]];
const ALWAYS: (&str, fn(usize) -> bool) = ("0", |_| true);
const SOME: (&str, fn(usize) -> bool) =
    ("(t mod 7) floordiv 4 + (t mod 96) floordiv 75", |t| t % 7 < 4 && t % 96 < 75);

#[derive(Default)]
struct Checker {
    turn: Cell<usize>,
    failures: std::cell::RefCell<Vec<String>>,
}

impl Checker {
    /// Runs `operation`, which defines `%r` from `%v`, where an affine expression of the thread is 0.
    fn check(
        &self,
        ty: Scalar,
        operation: &str,
        (skips, runs): (&str, fn(usize) -> bool),
        block: [u32; 3],
        want: impl Fn(&Thread) -> i128,
    ) {
        let turn = self.turn.replace(self.turn.get() + 1);
        let threads = block.iter().product::<u32>() as usize;
        let known = format!(
            "kernel attributes {{known_block_size = array<i32: {}, {}, {}>}}",
            block[0], block[1], block[2]
        );
        let body = format!(
            "%x = gpu.thread_id x %y = gpu.thread_id y %z = gpu.thread_id z
             %t = affine.apply affine_map<(x, y, z) -> (x + (y + z * {1}) * {0})>(%x, %y, %z)
             %skips = affine.apply affine_map<(t) -> ({skips})>(%t)
             %zero = arith.constant 0 : index
             %runs = arith.cmpi eq, %skips, %zero : index
             %size = gpu.subgroup_size : index
             %lanes = arith.index_cast %size : index to i32
             %v = memref.load %m[%t] : memref<{threads}x{ty}>
             scf.if %runs {{
               {operation}
               memref.store %r, %m[%t] : memref<{threads}x{ty}>
             }}",
            block[0], block[1]
        );
        let source = kernel(
            &format!("%m: memref<{threads}x{ty}>"),
            if turn % 3 == 2 { "kernel" } else { &known },
            &body,
        );
        let bits =
            |number: i128| if ty.is_float() { ty.round(number as f64) } else { ty.wrap(number) };
        for engine in engines(turn) {
            let lanes = engine.wave_size().lanes() as usize;
            let after = |thread| {
                if runs(thread) {
                    want(&Thread { thread, threads, lanes, runs })
                } else {
                    value(thread)
                }
            };
            let case = Case::new("k", [1; 3], block).checked(
                ty.array((0..threads).map(value).map(bits)),
                ty.array((0..threads).map(after).map(bits)),
            );
            let failure = engine
                .failure(&source, &case)
                .map(|failure| format!("{operation} in {block:?} where {skips} is 0: {failure}"));
            self.failures.borrow_mut().extend(failure);
        }
    }

    fn finish(self) {
        report(&self.failures.into_inner());
    }
}

type Combine = fn(Scalar, i128, i128) -> i128;

const REDUCTIONS: [(&str, &[Scalar], Combine); 12] = [
    ("add", &[I1, I8, I16, I32, I64, F16, F32, F64], |_, a, b| a + b),
    ("mul", &[I32], |_, a, b| a.wrapping_mul(b)),
    ("minsi", &[I8, I64], |_, a, b| a.min(b)),
    ("maxsi", &[I16, I32], |_, a, b| a.max(b)),
    ("minui", &[I32], |ty, a, b| ty.wrap(a).min(ty.wrap(b)).into()),
    ("maxui", &[I8, I64], |ty, a, b| ty.wrap(a).max(ty.wrap(b)).into()),
    ("and", &[I32], |_, a, b| a & b),
    ("or", &[I1], |_, a, b| a | b),
    ("xor", &[I64], |_, a, b| a ^ b),
    ("minnumf", &[F32, Bf16], |_, a, b| a.min(b)),
    ("maximumf", &[F16, F32], |_, a, b| a.max(b)),
    ("minimumf", &[F64], |_, a, b| a.min(b)),
];

#[test]
fn reductions() {
    let checker = Checker::default();
    for (number, (kind, types, combine)) in REDUCTIONS.into_iter().enumerate() {
        for (&ty, block) in types.iter().flat_map(|ty| {
            BLOCKS
                .into_iter()
                .skip(number % 2)
                .step_by(1 + number.min(1))
                .map(move |block| (ty, block))
        }) {
            let total = |values: &mut dyn Iterator<Item = i128>| {
                values.reduce(|a, b| combine(ty, a, b)).unwrap()
            };
            for threads in [ALWAYS, SOME] {
                let operation = format!("%r = gpu.subgroup_reduce {kind} %v : ({ty}) -> {ty}");
                checker.check(ty, &operation, threads, block, |t| total(&mut t.wave(|_| true)));
            }
            let operation = format!("%r = gpu.all_reduce {kind} %v {{}} : ({ty}) -> {ty}");
            checker.check(ty, &operation, ALWAYS, block, |t| total(&mut (0..t.threads).map(value)));
        }
    }
    checker.finish();
}

#[test]
fn clusters_and_reductions_in_loops() {
    let checker = Checker::default();
    for block in BLOCKS {
        for (size, stride) in [(1, 1), (4, 1), (32, 1), (4, 2), (2, 16), (8, 4)] {
            let operation = format!(
                "%r = gpu.subgroup_reduce add %v cluster(size = {size}, stride = {stride}) : (i32) -> i32"
            );
            for threads in [ALWAYS, SOME] {
                checker.check(I32, &operation, threads, block, |t| {
                    t.wave(|lane| (lane ^ t.lane()) & !((size - 1) * stride) == 0).sum()
                });
            }
        }
        let repeated = "%one = arith.constant 1 : index
            %blocks = gpu.grid_dim x
            %three = affine.apply affine_map<(n) -> (n + 2)>(%blocks)
            %r = scf.for %i = %zero to %three step %one iter_args(%last = %v) -> i32 {
              %own = arith.addi %last, %v : i32
              %sum = gpu.all_reduce %own uniform {
                ^body(%a: i32, %b: i32): %c = arith.addi %a, %b : i32 gpu.yield %c : i32
              } : (i32) -> i32
              scf.yield %sum : i32
            }";
        checker.check(I32, repeated, ALWAYS, block, |t| {
            let (count, sum) = (t.threads as i128, (0..t.threads).map(value).sum::<i128>());
            (2 * sum * count + sum) * count + sum
        });
    }
    checker.finish();
}

#[test]
fn shuffles() {
    let checker = Checker::default();
    let modes: [(&str, fn(usize, usize) -> usize); 4] = [
        ("xor", |a, b| a ^ b),
        ("down", |a, b| a + b),
        ("up", usize::wrapping_sub),
        ("idx", |_, b| b),
    ];
    let types = [I32, F32, I64, F16, I8, F64];
    for (number, offset) in
        [0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 63, usize::MAX].into_iter().enumerate()
    {
        for (mode, source) in modes {
            for width in [None, Some(16)] {
                let ty = types[(number + mode.len()) % types.len()];
                let offset_text =
                    if offset == usize::MAX { "(t * 5) mod 23".into() } else { offset.to_string() };
                let operation = format!(
                    "%wide = affine.apply affine_map<(t) -> ({offset_text})>(%t)
                     %offset = arith.index_cast %wide : index to i32
                     %sixteen = arith.constant 16 : i32
                     %theirs, %valid = gpu.shuffle {mode} %v, %offset, {} : {ty}
                     %none = arith.constant 99{} : {ty}
                     %r = arith.select %valid, %theirs, %none : {ty}",
                    if width.is_some() { "%sixteen" } else { "%lanes" },
                    if ty.is_float() { ".0" } else { "" },
                );
                checker.check(ty, &operation, ALWAYS, BLOCKS[0], |t| {
                    let source = source(
                        t.lane(),
                        if offset == usize::MAX { t.thread * 5 % 23 } else { offset },
                    );
                    let is_valid = t.lane().max(source) < width.unwrap_or(t.lanes);
                    if is_valid { t.wave(|lane| lane == source).sum() } else { 99 }
                });
            }
        }
    }
    let rotate = "%r, %valid = gpu.rotate %v, 3, 8 : f32";
    checker.check(F32, rotate, ALWAYS, BLOCKS[0], |t| value(t.thread / 8 * 8 + (t.thread + 3) % 8));
    let first = "%r = gpu.subgroup_broadcast %v, first_active_lane : i64";
    checker.check(I64, first, SOME, BLOCKS[2], |t| t.wave(|_| true).next().unwrap());
    let fifth =
        "%five = arith.constant 5 : i32 %r = gpu.subgroup_broadcast %v, specific_lane %five : i16";
    checker.check(I16, fifth, ALWAYS, BLOCKS[2], |t| t.wave(|lane| lane == 5).sum());
    checker.finish();
}

#[test]
fn ids() {
    let checker = Checker::default();
    for block in BLOCKS {
        checker.check(Index, "%r = gpu.lane_id", SOME, block, |t| t.lane() as i128);
        checker.check(Index, "%r = gpu.subgroup_id : index", ALWAYS, block, |t| {
            (t.thread / t.lanes) as i128
        });
        checker.check(Index, "%r = gpu.num_subgroups : index", ALWAYS, block, |t| {
            t.threads.div_ceil(t.lanes) as i128
        });
        checker.check(Index, "%r = gpu.block_dim y", ALWAYS, block, |_| block[1].into());
    }
    checker.finish();
}
