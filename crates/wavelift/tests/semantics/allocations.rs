//! What a loop allocates is new memory each time, and an access keeps to its memref.

use wavelift::Compiler;
use wavelift_runtime::Element::I32;
use wavelift_runtime::{Array, Case};

use crate::engine::{engines, kernel, report};

const CONSTANTS: &str = "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c3 = arith.constant 3 : index";

fn check(body: &str, before: &[u64], after: &[u64]) {
    let arguments = format!("%m: memref<{}xi32>, %count: i32", before.len());
    let body = format!("{CONSTANTS}  %n = arith.index_cast %count : i32 to index\n{body}");
    let [before, after] = [before, after].map(|it| Array::from_bits(I32, it.iter().copied()));
    let case = Case::new("k", [1; 3], [1; 3]).checked(before, after).scalar(I32, 3);
    let source = kernel(&arguments, "kernel", &body);
    report(&engines(0).into_iter().filter_map(|it| it.failure(&source, &case)).collect::<Vec<_>>());
}

/// Fills `%new` with the two elements of `%old`, the other way round.
fn swapped(op: &str, pair: &str) -> String {
    format!(
        "%new = {op}() : {pair}
         %a = memref.load %old[%c1] : {pair}  memref.store %a, %new[%c0] : {pair}
         %b = memref.load %old[%c0] : {pair}  memref.store %b, %new[%c1] : {pair}"
    )
}

#[test]
fn a_carried_allocation_outlives_the_next() {
    for (space, end) in [("private", "%n"), ("private", "%c3"), ("workgroup", "%n")] {
        let pair = format!("memref<2xi32, #gpu.address_space<{space}>>");
        let body = format!(
            "%first = memref.alloc() : {pair}  memref.copy %m, %first : memref<2xi32> to {pair}
             %last = scf.for %i = %c0 to {end} step %c1 iter_args(%old = %first) -> ({pair}) {{
               {}
               memref.dealloc %old : {pair}
               scf.yield %new : {pair}
             }}
             memref.copy %last, %m : {pair} to memref<2xi32>",
            swapped("memref.alloc", &pair)
        );
        check(&body, &[1, 2], &[2, 1]);
    }
}

#[test]
fn so_does_one_in_a_loop_of_branches() {
    let pair = "memref<2xi32>";
    let body = format!(
        "%first = memref.alloca() : {pair}  memref.copy %m, %first : {pair} to {pair}
         cf.br ^again(%c1, %first : index, {pair})
         ^again(%i: index, %old: {pair}):
           {}
           %next = arith.addi %i, %c1 : index  %goes_on = arith.cmpi ult, %i, %n : index
           cf.cond_br %goes_on, ^again(%next, %new : index, {pair}), ^end
         ^end: memref.copy %new, %m : {pair} to {pair}",
        swapped("memref.alloca", pair)
    );
    check(&body, &[1, 2], &[2, 1]);
}

#[test]
fn several_generations_stay_apart() {
    let cell = "memref<i32, #gpu.address_space<private>>";
    let body = format!(
        "%start = memref.alloc() : {cell}  %x = memref.load %m[%c0] : memref<2xi32>  memref.store %x, %start[] : {cell}
         %six = arith.addi %n, %n : index
         %r:2 = scf.for %i = %c0 to %six step %c1 iter_args(%older = %start, %old = %start) -> ({cell}, {cell}) {{
           %new = memref.alloc() : {cell}  memref.store %count, %new[] : {cell}
           %a = memref.load %older[] : {cell}  %b = memref.load %old[] : {cell}
           %sum = arith.addi %a, %b : i32  memref.store %sum, %new[] : {cell}
           scf.yield %old, %new : {cell}, {cell}
         }}
         %p = memref.load %r#0[] : {cell}  memref.store %p, %m[%c0] : memref<2xi32>
         %q = memref.load %r#1[] : {cell}  memref.store %q, %m[%c1] : memref<2xi32>"
    );
    check(&body, &[1, 0], &[13, 21]);
}

#[test]
fn an_affine_vector_follows_the_stride() {
    let [even, odd] =
        ["", ", offset: 1"].map(|offset| format!("memref<4xi32, strided<[2]{offset}>>"));
    let body = format!(
        "%even = memref.subview %m[0] [4] [2] : memref<8xi32> to {even}
         %odd = memref.subview %m[1] [4] [2] : memref<8xi32> to {odd}
         %v = affine.vector_load %even[1] : {even}, vector<3xi32>
         affine.vector_store %v, %odd[0] : {odd}, vector<3xi32>"
    );
    check(&body, &[0, 1, 2, 3, 4, 5, 6, 7], &[0, 2, 2, 4, 4, 6, 6, 7]);
}

#[test]
fn what_cannot_be_right_is_refused() {
    let kept = "%one = arith.constant 1 : i32  %slot = llvm.alloca %one x !llvm.ptr<5> : (i32) -> !llvm.ptr<5>
        scf.for %i = %c0 to %n step %c1 {
          %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr<5>  llvm.store %p, %slot : !llvm.ptr<5>, !llvm.ptr<5>
        }";
    for (body, cause) in [
        (kept, "keeps its address"),
        ("%a = memref.load %m[%c3] : memref<3xi32>", "is always outside its `memref<3xi32>`"),
        ("%a = arith.remui %n, %c0 : index", "always divides by zero"),
    ] {
        let source =
            kernel("%m: memref<3xi32>, %n: index", "kernel", &format!("{CONSTANTS}\n{body}"));
        let error = Compiler::new("gfx942".parse().unwrap()).compile(&source).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
