//! What MLIR 23 and 24 have added, and the instructions of `rocdl` that approximate functions.

use wavelift::Compiler;
use wavelift_runtime::Case;

use crate::engine::{engines, kernel, report};
use crate::scalar::Scalar::*;

/// Runs `operation` on each `%a` and `%b` of type `f32`, for its `%r`.
fn check(operation: &str, rows: &[[f32; 3]]) {
    let ty = format!("memref<{}xf32>", rows.len());
    let body = format!(
        "%x = gpu.thread_id x  %a = memref.load %as[%x] : {ty}  %b = memref.load %bs[%x] : {ty}
        {operation}  memref.store %r, %out[%x] : {ty}"
    );
    let source = kernel(&format!("%as: {ty}, %bs: {ty}, %out: {ty}"), "kernel", &body);
    let [a, b, want] =
        [0, 1, 2].map(|at| F32.array(rows.iter().map(|row| row[at].to_bits().into())));
    let case = Case::new("k", [1; 3], [rows.len() as u32, 1, 1])
        .buffer(a.clone())
        .buffer(b)
        .checked(a, want);
    let failures = engines(operation.len()).into_iter().filter_map(|it| it.failure(&source, &case));
    report(&failures.map(|failure| format!("{operation}: {failure}")).collect::<Vec<_>>());
}

#[test]
fn new_operations_of_arith() {
    let signalling = f32::from_bits(0x7f80_0001);
    check(
        "%r = arith.maximumnumf %a, %b : f32",
        &[[1.0, 2.0, 2.0], [signalling, -3.0, -3.0], [-0.0, 0.0, 0.0]],
    );
    check(
        "%r = arith.minimumnumf %a, %b : f32",
        &[[1.0, 2.0, 1.0], [3.0, f32::NAN, 3.0], [0.0, -0.0, -0.0]],
    );
    let least = f32::MIN_POSITIVE;
    check("%r = arith.flush_denormals %a : f32", &[[-least / 2.0, 0.0, -0.0], [least, 0.0, least]]);
    let convert = "%h = arith.truncf %a : f32 to f16  %n = arith.convertf %h downward : f16 to bf16
        %r = arith.extf %n : bf16 to f32";
    check(convert, &[[511.0, 0.0, 510.0], [-511.0, 0.0, -512.0]]);
    let borrow = "%i = arith.fptoui %a : f32 to i32  %j = arith.fptoui %b : f32 to i32
        %d, %borrow = arith.subui_extended %i, %j : i32, i1  %k = arith.select %borrow, %j, %d : i32
        %r = arith.uitofp %k nneg : i32 to f32";
    check(borrow, &[[7.0, 2.0, 5.0], [2.0, 7.0, 7.0], [3.0, 3.0, 0.0]]);
    let steps = "%s = vector.step : vector<4xi8>  %e = vector.extract %s[3] : i8 from vector<4xi8>
        %r = arith.sitofp %e : i8 to f32";
    check(steps, &[[0.0, 0.0, 3.0]]);
}

#[test]
fn a_ballot_and_the_old_value_of_a_buffer_atomic() {
    let ballot = "%c = arith.cmpf olt, %a, %b : f32  %m = gpu.ballot %c : i64  %r = arith.uitofp %m : i64 to f32";
    check(ballot, &[[1.0, 2.0, 5.0], [2.0, 1.0, 5.0], [0.0, 1.0, 5.0]]);
    let atomic = "%i = arith.index_cast %x : index to i32
        %r = amdgpu.raw_buffer_atomic_fmax boundsCheck(true) %a -> %bs[%i] : f32 -> memref<2xf32>, i32";
    check(atomic, &[[4.0, 1.5, 1.5], [2.0, 8.0, 8.0]]);
}

/// The simulator may be an ulp off, as a chip may, so the results are rounded.
#[test]
fn approximate_instructions() {
    for (name, argument, want) in [
        ("exp2", 5.0, 32.0),
        ("log", 1024.0, 10.0),
        ("rcp", 0.125, 8.0),
        ("rsq", 0.0625, 4.0),
        ("sqrt", 81.0, 9.0),
        ("sin", 0.75, -1.0),
        ("cos", 0.5, -1.0),
        ("tanh", 9.0, 1.0),
    ] {
        check(
            &format!("%e = rocdl.{name} %a f32 -> f32  %r = math.roundeven %e : f32"),
            &[[argument, 0.0, want]],
        );
    }
    check(
        "%c = arith.constant 2.0 : f32  %r = rocdl.fmed3 %a, %b, %c : f32",
        &[[1.0, 5.0, 2.0], [7.0, 3.0, 3.0]],
    );
    let pack = "%p = rocdl.cvt.pkrtz %a, %b : vector<2xf16>  %h = vector.extract %p[1] : f16 from vector<2xf16>
        %r = arith.extf %h : f16 to f32";
    check(pack, &[[0.0, 4095.0, 4094.0]]);
}

fn kernel_ir(body: &str) -> Result<String, String> {
    let source = kernel("%m: memref<4xf32>, %i: i32, %f: f32, %x: index", "kernel", body);
    Compiler::new("gfx942".parse().unwrap()).kernel_ir(&source).map_err(|error| error.to_string())
}

#[test]
fn a_barrier_fences_the_memory_that_it_names() {
    let barrier = |spaces: &[&str]| {
        let spaces: Vec<_> = spaces.iter().map(|it| format!("#gpu.address_space<{it}>")).collect();
        kernel_ir(&format!("gpu.barrier memfence [{}]", spaces.join(", "))).unwrap()
    };
    assert_eq!(barrier(&["workgroup", "private"]), kernel_ir("amdgpu.lds_barrier").unwrap());
    assert_eq!(barrier(&["global", "workgroup"]), kernel_ir("gpu.barrier").unwrap());
    assert_eq!(barrier(&[]), kernel_ir("rocdl.s.barrier").unwrap());
    let global = barrier(&["global"]);
    assert!(global.contains("release.workgroup.global"), "{global}");
    assert!(!kernel_ir("gpu.barrier scope <subgroup>").unwrap().contains("barrier"));
}

#[test]
fn a_swizzle_stride_may_be_computed() {
    let cast = "%half = arith.trunci %i : i32 to i14
        %s = arith.addi %half, %half : i14
        %b = amdgpu.fat_raw_buffer_cast %m cacheSwizzleStride(%s) : memref<4xf32> to memref<4xf32, 7>";
    assert_eq!(kernel_ir(cast).err(), None);
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    for (body, name) in [
        ("%a = arith.addf %f, %f upward : f32", "rounding mode"),
        ("%a = math.fma %f, %f, %f downward : f32", "rounding mode"),
        ("gpu.barrier scope <cluster>", "cluster"),
        ("%a = arith.extsi %i : i32 to i256", "`i256`"),
    ] {
        let error = kernel_ir(body).unwrap_err();
        assert!(error.contains(name), "{error}");
    }
}
