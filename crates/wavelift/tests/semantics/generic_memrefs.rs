//! Memrefs whose memory is chosen at run time.

use wavelift_kir::Optimisation;
use wavelift_runtime::Case;

use crate::engine::{Engine, engines, opencl_stands_for, report};
use crate::scalar::Scalar::*;

const THREADS: u64 = 48;
const ROW: &str = "memref<4xi32, strided<[1], offset: ?>>";

/// Each thread has a row of four in each memory. It holds `1000 * (kind + 1) + 4 * thread + column`,
/// where the kinds are global, workgroup and private. `body` gives `%result`.
fn check(turn: usize, body: &str, result: impl Fn(u64) -> u64, global: impl Fn(u64, u64) -> u64) {
    let source = format!(
        "gpu.module @m {{
        memref.global constant @table : memref<4xi32> = dense<[5, 6, 7, 8]>
        func.func @mirrored(%row: {ROW}, %i: index) -> i32 {{
          %c3 = arith.constant 3 : index
          %at = arith.subi %c3, %i : index
          %v = memref.load %row[%at] : {ROW}
          return %v : i32
        }}
        gpu.func @k(%in: memref<192xi32>, %out: memref<48xi32>) workgroup(%lds: memref<192xi32, 3>) kernel {{
          %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index
          %c3 = arith.constant 3 : index  %c4 = arith.constant 4 : index
          %t = gpu.thread_id x
          %start = arith.muli %t, %c4 : index
          %kind = arith.remui %t, %c3 : index
          %column = arith.remui %t, %c4 : index
          %is_first = arith.cmpi eq, %kind, %c0 : index
          %is_second = arith.cmpi eq, %kind, %c1 : index
          %global = memref.subview %in[%start] [4] [1] : memref<192xi32> to {ROW}
          %anywhere = memref.memory_space_cast %lds : memref<192xi32, 3> to memref<192xi32>
          %shared = memref.subview %anywhere[%start] [4] [1] : memref<192xi32> to {ROW}
          %own = memref.alloca() : memref<4xi32>
          %private = memref.cast %own : memref<4xi32> to {ROW}
          %step = arith.constant dense<1000> : vector<4xi32>
          %first = vector.load %global[%c0] : {ROW}, vector<4xi32>
          %second = arith.addi %first, %step : vector<4xi32>
          %third = arith.addi %second, %step : vector<4xi32>
          vector.store %second, %lds[%start] : memref<192xi32, 3>, vector<4xi32>
          vector.store %third, %own[%c0] : memref<4xi32>, vector<4xi32>
          {body}
          memref.store %result, %out[%t] : memref<48xi32>
          gpu.return
        }} }}"
    );
    let after = (0..4 * THREADS).map(|at| global(at / 4, at % 4));
    let case = Case::new("k", [1; 3], [THREADS as u32, 1, 1])
        .checked(I32.array((0..4 * THREADS).map(|at| 1000 + at)), I32.array(after))
        .checked(I32.array([0; THREADS as usize]), I32.array((0..THREADS).map(result)));
    // The plain interpreter is given what OpenCL is.
    let is_excused = |engine: &Engine, failure: &str| {
        let is_amds = match *engine {
            Engine::Simulator(chip) => !opencl_stands_for(chip),
            _ => !matches!(engine, Engine::Interpreter(_, Optimisation::Minimal)),
        };
        !is_amds && body.contains("@table") && failure.contains("which OpenCL keeps apart")
    };
    let failure = |it: &Engine| it.failure(&source, &case).filter(|why| !is_excused(it, why));
    report(&engines(turn).iter().filter_map(failure).collect::<Vec<_>>());
}

fn element(kind: u64, thread: u64, column: u64) -> u64 {
    1000 * (kind + 1) + 4 * thread + column
}

fn unchanged(thread: u64, column: u64) -> u64 {
    element(0, thread, column)
}

fn chosen() -> String {
    format!(
        "%other = arith.select %is_second, %shared, %private : {ROW}
        %row = arith.select %is_first, %global, %other : {ROW}"
    )
}

#[test]
fn a_function_reads_backwards_from_any_memory() {
    let body = format!(
        "{}\n%result = func.call @mirrored(%row, %column) : ({ROW}, index) -> i32",
        chosen()
    );
    check(0, &body, |t| element(t % 3, t, 3 - t % 4), unchanged);
}

#[test]
fn stores_and_atomics_reach_the_chosen_memory() {
    let body = format!(
        "{}
        %seven = arith.constant 7 : i32
        %old = memref.atomic_rmw addi %seven, %row[%c1] : (i32, {ROW}) -> i32
        memref.store %old, %row[%c2] : {ROW}
        %a = vector.load %lds[%start] : memref<192xi32, 3>, vector<4xi32>
        %b = vector.load %own[%c0] : memref<4xi32>, vector<4xi32>
        %both = arith.xori %a, %b : vector<4xi32>
        %result = vector.reduction <add>, %both : vector<4xi32> into i32",
        chosen()
    );
    let after = |kind, t, column| match column {
        1 if kind == t % 3 => element(kind, t, 1) + 7,
        2 if kind == t % 3 => element(kind, t, 1),
        _ => element(kind, t, column),
    };
    let result = |t| (0..4).map(|column| after(1, t, column) ^ after(2, t, column)).sum();
    check(1, &body, result, |t, column| after(0, t, column));
}

#[test]
fn a_loop_carries_memrefs_from_one_memory_to_the_next() {
    let body = format!(
        "%rows:3 = scf.for %i = %c0 to %kind step %c1
            iter_args(%a = %global, %b = %shared, %c = %private) -> ({ROW}, {ROW}, {ROW}) {{
          scf.yield %b, %c, %a : {ROW}, {ROW}, {ROW}
        }}
        %result = memref.load %rows#1[%column] : {ROW}"
    );
    check(2, &body, |t| element((t + 1) % 3, t, t % 4), unchanged);
}

#[test]
fn branches_meet_with_a_constant_or_other_memory() {
    let body = format!(
        "%table = memref.get_global @table : memref<4xi32>
        %constant = memref.cast %table : memref<4xi32> to {ROW}
        cf.cond_br %is_first, ^read(%constant : {ROW}), ^other
      ^other:
        cf.cond_br %is_second, ^read(%shared : {ROW}), ^read(%global : {ROW})
      ^read(%row: {ROW}):
        %result = memref.load %row[%column] : {ROW}"
    );
    let result = |t| [5 + t % 4, element(1, t, t % 4), element(0, t, t % 4)][t as usize % 3];
    check(3, &body, result, unchanged);
}
