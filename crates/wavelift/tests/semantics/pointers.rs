//! `!llvm.ptr` and `!llvm.struct` among the ordinary dialects.

use wavelift_runtime::{Argument, Case};

use crate::engine::{engines, kernel, report};
use crate::scalar::Scalar::*;

const THREAD: &str = "%x = gpu.thread_id x  %t = arith.index_cast %x : index to i32";

fn check(turn: usize, arguments: &str, body: &str, case: &Case) {
    let source = kernel(arguments, "kernel", &format!("{THREAD}\n{body}"));
    report(&engines(turn).iter().filter_map(|it| it.failure(&source, case)).collect::<Vec<_>>());
}

fn threads(count: u32) -> Case {
    Case::new("k", [1; 3], [count, 1, 1])
}

#[test]
fn pointers_move_through_loops_selects_and_integers() {
    let body = "%zero = arith.constant 0 : index  %one = arith.constant 1 : index
      %start = llvm.getelementptr %a[%t] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      %end = scf.for %i = %zero to %x step %one iter_args(%p = %start) -> !llvm.ptr {
        %next = llvm.getelementptr %p[2] : (!llvm.ptr) -> !llvm.ptr, i16
        scf.yield %next : !llvm.ptr
      }
      %null = llvm.mlir.zero : !llvm.ptr
      %is_set = llvm.icmp \"ne\" %end, %null : !llvm.ptr
      %chosen = arith.select %is_set, %end, %null : !llvm.ptr
      %v = llvm.load %chosen : !llvm.ptr -> i32
      %base = memref.extract_aligned_pointer_as_index %out : memref<8xi32> -> index
      %address = arith.index_cast %base : index to i64
      %p = llvm.inttoptr %address : i64 to !llvm.ptr<1>
      %last = llvm.getelementptr %p[7] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
      %back = llvm.sub %none, %t : i32
      %q = llvm.getelementptr %last[%back] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
      llvm.store %v, %q : i32, !llvm.ptr<1>";
    let body = format!("%none = llvm.mlir.constant(0 : index) : i32\n{body}");
    let want = (0..8).rev().map(|t| 100 + 2 * t);
    let case = threads(8).buffer(I32.array(100..116)).checked(I32.array([0; 8]), I32.array(want));
    check(0, "%a: !llvm.ptr, %out: memref<8xi32>", &body, &case);
}

/// The fields lie at 0, 8, 16 and 20 of 24 bytes.
const RECORD: &str = "!llvm.struct<(i8, i64, vector<2xf16>, array<2 x i16>)>";

#[test]
fn structs_lie_as_in_llvm() {
    let body = format!(
        "%from = llvm.getelementptr %a[%t] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, {RECORD}
        %record = llvm.load %from : !llvm.ptr<1> -> {RECORD}
        %wide = llvm.extractvalue %record[1] : {RECORD}
        %short = llvm.trunc %wide : i64 to i16
        %changed = llvm.insertvalue %short, %record[3, 1] : {RECORD}
        %to = llvm.getelementptr %b[%t] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, {RECORD}
        llvm.store %changed, %to : {RECORD}, !llvm.ptr<1>
        %field = llvm.getelementptr %to[0, 3, 0] : (!llvm.ptr<1>) -> !llvm.ptr<1>, {RECORD}
        %seven = llvm.mlir.constant(7 : i16) : i16
        llvm.store %seven, %field : i16, !llvm.ptr<1>"
    );
    let given = (0..3).flat_map(|t| [0x11 + t, 0x1_0000_0abc + t, 0x5555_6666_3c00_4000]);
    let want =
        (0..3).flat_map(|t| [0x11 + t, 0x1_0000_0abc + t, (0xabc + t) << 48 | 0x7_3c00_4000]);
    let case = threads(3).buffer(I64.array(given)).checked(I64.array([0; 9]), I64.array(want));
    check(1, "%a: !llvm.ptr<1>, %b: !llvm.ptr<1>", &body, &case);
}

#[test]
fn a_struct_is_an_argument() {
    let ty = "!llvm.struct<(i16, array<1 x f32>, i64)>";
    let body = format!(
        "%a = llvm.extractvalue %s[0] : {ty}  %b = llvm.extractvalue %s[1, 0] : {ty}  %c = llvm.extractvalue %s[2] : {ty}
        %wide = llvm.sext %a : i16 to i64  %whole = llvm.fptosi %b : f32 to i64
        %product = llvm.mul %wide, %whole : i64  %sum = arith.addi %product, %c : i64
        llvm.store %sum, %out : i64, !llvm.ptr"
    );
    let fields = I32.array([0xeeee_fffd, 2.0f32.to_bits().into(), 10, 1]);
    let case = threads(1)
        .argument(Argument::Scalar(fields))
        .checked(I64.array([0]), I64.array([0x1_0000_0004]));
    check(2, &format!("%s: {ty}, %out: !llvm.ptr"), &body, &case);
}

#[test]
fn a_generic_pointer_reaches_every_memory() {
    let body = "%one = llvm.mlir.constant(1 : i32) : i32
      %own = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
      %tile = memref.alloc() : memref<4xi32, 3>
      %base = memref.extract_aligned_pointer_as_index %tile : memref<4xi32, 3> -> index
      %address = arith.index_cast %base : index to i64
      %local = llvm.inttoptr %address : i64 to !llvm.ptr<3>
      %shared = llvm.addrspacecast %local : !llvm.ptr<3> to !llvm.ptr
      %mine = llvm.getelementptr %shared[%t] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      %is_odd = arith.trunci %t : i32 to i1
      %either = llvm.select %is_odd, %own, %mine : i1, !llvm.ptr
      llvm.store %one, %own : i32, !llvm.ptr
      memref.store %one, %tile[%x] : memref<4xi32, 3>
      %ten = arith.constant 10 : i32
      llvm.store %ten, %either : i32, !llvm.ptr
      %a = llvm.load %own : !llvm.ptr -> i32
      %b = memref.load %tile[%x] : memref<4xi32, 3>
      %v = arith.subi %a, %b : i32
      %to = llvm.getelementptr %out[%t] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %v, %to : i32, !llvm.ptr";
    let case = threads(4).checked(I32.array([0; 4]), I32.array([0xffff_fff7, 9, 0xffff_fff7, 9]));
    check(3, "%out: !llvm.ptr", body, &case);
}

#[test]
fn atomics_have_their_own_order_and_scope() {
    let body = "%old = llvm.atomicrmw sub %p, %t syncscope(\"agent\") monotonic : !llvm.ptr, i32
      %second = llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr, i32
      %nine = arith.constant 9 : i32  %five = arith.constant 5 : i32
      %pair = llvm.cmpxchg %second, %nine, %five acq_rel monotonic : !llvm.ptr, i32
      %won = llvm.extractvalue %pair[1] : !llvm.struct<(i32, i1)>
      %count = llvm.zext %won : i1 to i32
      llvm.fence syncscope(\"workgroup\") seq_cst
      %now = llvm.load %second atomic acquire {alignment = 4} : !llvm.ptr -> i32
      %term = llvm.mul %count, %now : i32
      %third = llvm.getelementptr %p[2] : (!llvm.ptr) -> !llvm.ptr, i32
      %sum = llvm.atomicrmw add %third, %term seq_cst : !llvm.ptr, i32";
    let case = threads(100).checked(I32.array([5000, 9, 0]), I32.array([50, 5, 5]));
    check(4, "%p: !llvm.ptr", body, &case);
}

#[test]
fn elements_of_vectors() {
    let body = "%v = llvm.load %p : !llvm.ptr -> vector<4xi16>
      %e = llvm.extractelement %v[%t : i32] : vector<4xi16>
      %ones = llvm.mlir.constant(dense<1> : vector<4xi16>) : vector<4xi16>
      %w = llvm.insertelement %e, %ones[%t : i32] : vector<4xi16>
      %turned = llvm.shufflevector %w, %ones [3, 2, 1, 0] : vector<4xi16>
      %bits = llvm.bitcast %turned : vector<4xi16> to i64
      memref.store %bits, %out[%x] : memref<2xi64>";
    let want = I64.array([0x0005_0001_0001_0001, 0x0001_0006_0001_0001]);
    let case = threads(2).buffer(I16.array(5..9)).checked(I64.array([0; 2]), want);
    check(5, "%p: !llvm.ptr, %out: memref<2xi64>", body, &case);
}
