//! Loops and the sums that index them, which the passes rotate, batch and regroup.
//!
//! The general random programs have short loops and few sums, so these have generators of their own.

use std::fmt::Write;

use wavelift::{Compiler, Pass};
use wavelift_runtime::Element::I32;
use wavelift_runtime::{Array, Case};

use crate::engine::{Engine, Random, chips, kernel, one_chip, programs, report};
use crate::random::with_reference;

const THREADS: u32 = 64;
const WORDS: usize = 4096;

/// A kernel of `i32` that reads `%in`, and stores `%result` for each thread.
fn source(body: &str) -> String {
    let arguments = format!("%in: memref<{WORDS}xi32>, %out: memref<64xi32>, %a: i32, %b: i32");
    let body = format!(
        "%thread = gpu.thread_id x  %t = arith.index_cast %thread : index to i32
         %zero = arith.constant 0 : i32  %one = arith.constant 1 : i32
         {body}
         memref.store %result, %out[%thread] : memref<64xi32>"
    );
    kernel(&arguments, "kernel attributes {known_block_size = array<i32: 64, 1, 1>}", &body)
}

/// Why our code for the chip whose turn it is gives other values than kir that is not optimised.
fn failure(turn: usize, source: &str, [a, b]: [u32; 2]) -> Option<String> {
    let mut random = Random(1);
    let out = Array::from_bits(I32, [0; THREADS as usize]);
    let case = Case::new("k", [1; 3], [THREADS, 1, 1])
        .buffer(Array::from_bits(I32, (0..WORDS).map(|_| random.bits() >> 32)))
        .checked(out.clone(), out)
        .scalar(I32, a.into())
        .scalar(I32, b.into());
    one_chip(turn).into_iter().find_map(|chip| {
        let case = with_reference(source, &case, chip.wave_size).unwrap();
        Some(format!(
            "{}, with {a} and {b}:\n{source}",
            Engine::Simulator(chip).failure(source, &case)?
        ))
    })
}

/// Random sums of ids, arguments and counters, in loops up to two deep.
struct Sums {
    random: Random,
    text: String,
    scope: Vec<String>,
    names: usize,
}

impl Sums {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn define(&mut self, operation: String) -> String {
        let name = self.name();
        writeln!(self.text, "{name} = {operation}").unwrap();
        name
    }

    fn constant(&mut self, choices: &[i32]) -> String {
        let number = self.random.pick(choices);
        self.define(format!("arith.constant {number} : i32"))
    }

    /// More often a recent one, so that chains form.
    fn value(&mut self) -> String {
        let among = if self.random.one_in(2) { 3 } else { self.scope.len() };
        self.scope[self.scope.len() - 1 - self.random.below(among)].clone()
    }

    fn step(&mut self) {
        let op = self.random.pick(&[
            "addi", "addi", "addi", "subi", "muli", "ori", "xori", "andi", "shli", "shrui",
        ]);
        let other = match op {
            "shli" | "shrui" => self.constant(&[1, 2, 4, 8, 16]),
            "andi" => self.constant(&[7, 63, 0xff00, 0xffff, -16]),
            _ if self.random.one_in(2) => self.constant(&[1, 3, 64, 128, 4096, -5, i32::MIN]),
            _ => self.value(),
        };
        let value = self.value();
        let result = self.define(format!("arith.{op} {value}, {other} : i32"));
        self.scope.push(result);
    }

    /// `total` with a value mixed in, which is also compared and so counts as an index.
    fn observe(&mut self, total: &str) -> String {
        let value = self.value();
        self.observe_one(total, &value)
    }

    fn observe_one(&mut self, total: &str, value: &str) -> String {
        let (factor, mask) = (self.constant(&[31]), self.constant(&[4095]));
        let place = self.define(format!("arith.andi {value}, {mask} : i32"));
        let place = self.define(format!("arith.index_cast {place} : i32 to index"));
        let loaded = self.define(format!("memref.load %in[{place}] : memref<{WORDS}xi32>"));
        let is_below = self.define(format!("arith.cmpi ult, {value}, {loaded} : i32"));
        let chosen = self.define(format!("arith.select {is_below}, %t, {loaded} : i32"));
        let scaled = self.define(format!("arith.muli {total}, {factor} : i32"));
        let mixed = self.define(format!("arith.xori {scaled}, {chosen} : i32"));
        self.define(format!("arith.addi {mixed}, {value} : i32"))
    }

    /// Observes `(row + i >> shift) * pitch + column + j` for a few constants `i` and `j`.
    fn tile(&mut self, mut total: String) -> String {
        let [a, b, column] = [(); 3].map(|()| self.value());
        let (mask, shift) = (self.constant(&[-1, 0xff00, 0xff00, 7]), self.constant(&[0, 0, 3]));
        let [a, b] = [a, b].map(|it| self.define(format!("arith.andi {it}, {mask} : i32")));
        let row = self.define(format!("arith.addi {a}, {b} : i32"));
        let pitch = if self.random.one_in(3) { self.value() } else { "%b".into() };
        for _ in 0..3 {
            let (i, j) = (self.constant(&[0, 8, 16, 1, -8]), self.constant(&[0, 1, 64]));
            let op = self.random.pick(&["addi", "addi", "xori"]);
            let mut place = row.clone();
            for (op, other) in
                [(op, &i), ("shrui", &shift), ("muli", &pitch), ("addi", &column), ("addi", &j)]
            {
                place = self.define(format!("arith.{op} {place}, {other} : i32"));
            }
            total = self.observe_one(&total, &place);
        }
        total
    }

    fn block(&mut self, mut total: String, depth: usize) -> String {
        for _ in 0..4 + self.random.below(20) {
            match self.random.below(12) {
                0 if depth < 2 => total = self.counted_loop(&total, depth),
                0..4 => total = self.observe(&total),
                4 => total = self.tile(total),
                _ => self.step(),
            }
        }
        self.observe(&total)
    }

    /// It also carries two values that take the same step, and the index of a ring.
    fn counted_loop(&mut self, total: &str, depth: usize) -> String {
        let (few, bound) = (self.constant(&[3, 7]), self.random.pick(&["%a", "%b", "%t"]));
        let short = self.define(format!("arith.andi {bound}, {few} : i32"));
        let long = self.constant(if depth == 0 { &[18, 34, 40, 63] } else { &[2, 20] });
        let from = self.random.pick(&["%zero", "%zero", "%one", &short]).to_string();
        let to = self.random.pick(&[&long, &long, &short]).clone();
        let (step, ring_size) = (self.constant(&[1, 1, 2, 8]), self.constant(&[1, 1, 2]));
        let stride = if self.random.one_in(2) { self.constant(&[64, -1]) } else { self.value() };
        let start = self.value();
        let starts = [if self.random.one_in(4) { start.clone() } else { self.value() }, start];
        let [results, i, own, x, y, ring] = [(); 6].map(|()| self.name());
        let [first, second] = &starts;
        writeln!(
            self.text,
            "{results}:4 = scf.for {i} = {from} to {to} step {step}
               iter_args({own} = {total}, {x} = {first}, {y} = {second}, {ring} = %zero) -> (i32, i32, i32, i32) : i32 {{"
        )
        .unwrap();
        let outer = self.scope.len();
        self.scope.extend([&ring, &x, &y, &i].map(String::clone));
        let total = self.block(own, depth + 1);
        let [x, y] = [x, y].map(|it| self.define(format!("arith.addi {it}, {stride} : i32")));
        let after = self.define(format!("arith.addi {ring}, %one : i32"));
        let fits = self.define(format!("arith.cmpi slt, {after}, {ring_size} : i32"));
        let ring = self.define(format!("arith.select {fits}, {after}, %zero : i32"));
        writeln!(self.text, "scf.yield {total}, {x}, {y}, {ring} : i32, i32, i32, i32 }}").unwrap();
        self.scope.truncate(outer);
        self.scope.extend([1, 3].map(|i| format!("{results}#{i}")));
        format!("{results}#0")
    }
}

fn sums(number: u64) -> (String, [u32; 2]) {
    let scope = ["%a", "%b", "%t"].map(String::from).into();
    let mut sums = Sums { random: Random(number), text: String::new(), scope, names: 0 };
    let total = sums.block("%zero".into(), 0);
    let total = sums.counted_loop(&total, 0);
    let arguments = [(); 2].map(|()| sums.random.bits() as u32 >> sums.random.pick(&[0, 0, 28]));
    (source(&format!("{} %result = arith.addi {total}, %zero : i32", sums.text)), arguments)
}

#[test]
fn random_sums_in_loops() {
    let check = |number| {
        let (source, arguments) = sums(number);
        failure(number as usize, &source, arguments)
    };
    report(&programs(0..300).filter_map(check).take(2).collect::<Vec<_>>());
}

#[test]
fn the_random_sums_give_each_pass_work() {
    let compiler = || Compiler::new("gfx942".parse().unwrap());
    for pass in [Pass::Induction, Pass::Batch, Pass::Regroup] {
        let has_work = |&number: &u64| {
            let source = sums(number).0;
            compiler().kernel_ir(&source).unwrap()
                != compiler().disable_pass(pass).kernel_ir(&source).unwrap()
        };
        assert!((0..40).filter(has_work).count() >= 4, "{pass:?}");
    }
}

/// A loop that carries an integer is rotated by a pass, and any other as it is built.
const CARRIED: [&str; 2] = ["i32", "f32"];

/// A loop from `%a` to `%b`, which are unsigned, that also looks one step ahead.
fn up_to_a_word(step: u32, ty: &str) -> String {
    source(&format!(
        "%from = arith.index_castui %a : i32 to index  %to = arith.index_castui %b : i32 to index
         %step = arith.constant {step} : index  %three = arith.constant 3 : i32
         %first = arith.bitcast %t : i32 to {ty}
         %last = scf.for %i = %from to %to step %step iter_args(%carried = %first) -> {ty} {{
           %ahead = arith.addi %i, %step : index  %has_more = arith.cmpi ult, %ahead, %to : index
           %own = arith.index_cast %i : index to i32  %some = arith.select %has_more, %own, %one : i32
           %fits = arith.cmpi ule, %ahead, %to : index  %term = arith.select %fits, %some, %t : i32
           %total = arith.bitcast %carried : {ty} to i32  %scaled = arith.muli %total, %three : i32
           %sum = arith.addi %scaled, %term : i32  %next = arith.bitcast %sum : i32 to {ty}
           scf.yield %next : {ty}
         }}
         %result = arith.bitcast %last : {ty} to i32"
    ))
}

#[test]
fn a_counter_may_end_beyond_32_bits() {
    const TOP: u32 = u32::MAX;
    let bounds = [
        [0, 0],
        [5, 3],
        [0, 1],
        [0, 128],
        [3, 700],
        [TOP - 300, TOP],
        [TOP - 255, TOP],
        [TOP, TOP],
    ];
    let cases = [1, 64, 100].into_iter().flat_map(|step| bounds.map(|bounds| (step, bounds)));
    let long = [(1 << 30, [0, TOP]), (1 << 31, [0, TOP]), (1 << 31, [7, TOP]), (3 << 30, [0, TOP])];
    for ty in CARRIED {
        let check = |(turn, (step, bounds))| failure(turn, &up_to_a_word(step, ty), bounds);
        report(
            &cases.clone().chain(long).enumerate().filter_map(check).take(2).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn such_a_loop_counts_in_32_bits_and_tests_last() {
    for ty in CARRIED {
        let compiled = Compiler::new("gfx942".parse().unwrap()).compile(&up_to_a_word(64, ty));
        let code = compiled.unwrap().assembly();
        assert!(
            ["s_addc", "64 vcc", "_u64", "s_branch .L0_0"].iter().all(|it| !code.contains(it)),
            "{code}"
        );
    }
}

#[test]
fn a_loop_that_no_thread_comes_round_is_an_if() {
    let step =
        "%read = memref.load %in[%at] : memref<4096xi32>  %sum = arith.addi %total, %read : i32";
    let forms = [
        format!(
            "%result = scf.for %i = %from to %to step %step iter_args(%total = %b) -> i32 : i32 {{
               %at = arith.index_cast %i : i32 to index  {step}
               scf.yield %sum : i32
             }}"
        ),
        format!(
            "%end, %all = scf.while (%j = %from, %own = %b) : (i32, i32) -> (i32, i32) {{
               %goes_on = arith.cmpi slt, %j, %to : i32
               scf.condition(%goes_on) %j, %own : i32, i32
             }} do {{
             ^body(%i: i32, %total: i32):
               %at = arith.index_cast %i : i32 to index  {step}
               %next = arith.addi %i, %step : i32
               scf.yield %next, %sum : i32, i32
             }}
             %result = arith.xori %end, %all : i32"
        ),
    ];
    let bounds = [(0, 1), (0, 40), (0, 64), (0, 65), (30, 31), (30, 94), (30, 95)];
    for (turn, (start, to)) in bounds.into_iter().enumerate() {
        for form in &forms {
            let source = source(&format!(
                "%start = arith.constant {start} : i32  %from = arith.addi %t, %start : i32
                 %to = arith.constant {to} : i32  %step = arith.constant 64 : i32\n{form}"
            ));
            assert_eq!(failure(turn, &source, [0, 9]), None);
            let kir = Compiler::new("gfx942".parse().unwrap()).kernel_ir(&source).unwrap();
            assert_eq!(kir.contains("loop"), to > start + 64, "{kir}");
        }
    }
}

#[test]
fn a_nest_with_more_counters_than_registers_keeps_its_pointers() {
    const DEPTH: usize = 110;
    // Only every fiftieth loop goes round twice.
    let open = |level: usize| {
        let (to, place, inner) =
            (if level.is_multiple_of(50) { "%b" } else { "%a" }, 7 * level, level + 1);
        format!(
            "%r{level} = scf.for %i{level} = %zero to {to} step %one iter_args(%x{level} = %y{level}) -> i32 : i32 {{
               %k{level} = arith.constant {place} : index  %at{level} = arith.addi %thread, %k{level} : index
               %v{level} = memref.load %in[%at{level}] : memref<{WORDS}xi32>
               %w{level} = arith.xori %v{level}, %i{level} : i32  %y{inner} = arith.addi %x{level}, %w{level} : i32\n"
        )
    };
    let close = |level: usize| format!("scf.yield %r{} : i32 }}\n", level + 1);
    let source = source(&format!(
        "%y0 = arith.addi %t, %one : i32\n{}%r{DEPTH} = arith.addi %y{DEPTH}, %one : i32\n{}%result = arith.addi %r0, %one : i32",
        (0..DEPTH).map(open).collect::<String>(),
        (0..DEPTH).rev().map(close).collect::<String>()
    ));
    for turn in 0..6 {
        assert_eq!(failure(turn, &source, [1, 2]), None);
    }
    let compiled = Compiler::new("gfx942".parse().unwrap()).compile(&source).unwrap();
    let (code, vgprs) = (compiled.assembly(), compiled.kernels()[0].vgprs);
    assert!(code.matches("v_readlane").count() < 2 * DEPTH && vgprs < 32, "{code}");
}

#[test]
fn a_loop_that_asks_not_to_be_unrolled_stays_whole() {
    let loads = |trips: u32, hint: &str| {
        let source = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
             entry:
               br label %body
             body:
               %i = phi i32 [0, %entry], [%next, %body]
               %sum = phi i32 [0, %entry], [%more, %body]
               %at = getelementptr [99 x i32], ptr addrspace(1) %p, i32 %i
               %x = load i32, ptr addrspace(1) %at
               %more = add i32 %sum, %x
               %next = add i32 %i, 1
               %done = icmp eq i32 %next, {trips}
               br i1 %done, label %end, label %body, !llvm.loop !0
             end:
               store i32 %more, ptr addrspace(1) %p
               ret void
             }}
             !0 = distinct !{{!0, !1}}
             !1 = !{{!\"llvm.loop.{hint}\"}}"
        );
        Compiler::new("gfx942".parse().unwrap())
            .kernel_ir(&source)
            .unwrap()
            .matches("load.")
            .count()
    };
    assert_eq!([4, 64].map(|trips| loads(trips, "mustprogress")), [4, 16]);
    assert_eq!([4, 64].map(|trips| loads(trips, "unroll.disable")), [1, 1]);
}

#[test]
fn a_reduction_in_a_uniform_loop_knows_that_its_wave_is_full() {
    let source = |bound: &str| {
        source(&format!(
            "%seven = arith.constant 7 : i32  %trips = arith.andi {bound}, %seven : i32
             %result = scf.for %i = %zero to %trips step %one iter_args(%x = %t) -> i32 : i32 {{
               %sum = gpu.subgroup_reduce add %x : (i32) -> i32  %next = arith.xori %sum, %t : i32
               scf.yield %next : i32
             }}"
        ))
    };
    for turn in 0..6 {
        for bound in ["%a", "%t"] {
            assert_eq!(failure(turn, &source(bound), [3, 0]), None);
        }
    }
    for chip in ["gfx942", "gfx1100"] {
        let code = |bound| Compiler::new(chip.parse().unwrap()).compile(&source(bound)).unwrap();
        let uses_lds = |bound| code(bound).assembly().contains("\tds_");
        assert!(!uses_lds("%a") && uses_lds("%t"), "{chip}");
    }
}

#[test]
fn a_mask_of_one_condition_makes_one_access() {
    let source = source(&format!(
        "%live = arith.cmpi ult, %t, %a : i32  %mask = vector.broadcast %live : i1 to vector<4xi1>
         %others = vector.broadcast %b : i32 to vector<4xi32>
         %at = affine.apply affine_map<(t) -> (t * 4)>(%thread)
         %read = vector.maskedload %in[%at], %mask, %others : memref<{WORDS}xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
         %twice = arith.addi %read, %read : vector<4xi32>
         vector.maskedstore %in[%at], %mask, %twice : memref<{WORDS}xi32>, vector<4xi1>, vector<4xi32>
         %all = vector.load %in[%at] : memref<{WORDS}xi32>, vector<4xi32>
         %both = arith.muli %all, %read : vector<4xi32>
         %result = vector.reduction <add>, %both : vector<4xi32> into i32"
    ));
    assert_eq!(failure(0, &source, [40, 9]), None);
    let kir = Compiler::new("gfx942".parse().unwrap()).kernel_ir(&source).unwrap();
    assert_eq!(["load.", "store."].map(|it| kir.matches(it).count()), [2, 2], "{kir}");
}

#[test]
fn a_block_of_one_wave_exchanges_values_with_no_barrier() {
    let body = "%t = gpu.thread_id x  %c31 = arith.constant 31 : index  %other = arith.xori %t, %c31 : index
        %own = arith.index_cast %t : index to i32
        memref.store %own, %shared[%t] : memref<32xi32>
        gpu.barrier
        %theirs = memref.load %shared[%other] : memref<32xi32>
        memref.store %theirs, %out[%t] : memref<32xi32>";
    let attributes = "kernel attributes {known_block_size = array<i32: 32, 1, 1>}";
    let source = kernel("%shared: memref<32xi32>, %out: memref<32xi32>", attributes, body);
    let zeros = Array::from_bits(I32, [0; 32]);
    let case = Case::new("k", [1; 3], [32, 1, 1])
        .buffer(zeros.clone())
        .checked(zeros, Array::from_bits(I32, (0..32).rev()));
    for chip in chips(7) {
        assert_eq!(Engine::Simulator(chip).failure(&source, &case), None);
        let code = Compiler::new(chip.name.parse().unwrap()).compile(&source).unwrap().assembly();
        assert!(
            !code.contains("s_barrier") && !code.contains("_inv\n") && !code.contains("global_inv"),
            "{code}"
        );
    }
}
