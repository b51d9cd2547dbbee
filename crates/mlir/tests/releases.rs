//! The spellings of MLIR 23 and 24 read as the same operations as those of 22.

use wavelift_mlir::{OpKind, PrintOptions};

const ARGUMENTS: &str = "%i: i32, %l: i64, %s: i16, %f: f32, %d: f64, %c: i1, %x: index, \
    %v: vector<4xf32>, %w: vector<2xf32>, %k: vector<4xi1>, %h: vector<16xf16>, %four: vector<4xf64>, \
    %many: vector<16xf32>, %bytes: vector<16xi8>, %ints: vector<8xi32>, %m: memref<8xf32>, %p: !llvm.ptr<1>, %r: !llvm.ptr<8>";

/// Later spellings, each with a line of what it is in MLIR 22 below it.
const PAIRS: &str = r#"
%0 = amdgpu.dpp %f %f row_shl(1 : i32) bound_ctrl(true) row_mask(10) bank_mask(3) : f32
%0 = amdgpu.dpp %f %f row_shl(1 : i32) {bank_mask = 3 : i32, bound_ctrl = true, row_mask = 10 : i32} : f32
%0 = "amdgpu.dpp"(%f, %f) <{kind = #amdgpu.dpp_perm<row_mirror>}> : (f32, f32) -> f32
%0 = amdgpu.dpp %f %f row_mirror : f32
%0 = amdgpu.mfma blocks(4) 16x16x1 %f * %f + %many abid(1) blgp(rotate_16_right) cbsz(2) : f32, f32, vector<16xf32>
%0 = amdgpu.mfma 16x16x1 %f * %f + %many {abid = 1 : i32, blocks = 4 : i32, cbsz = 2 : i32} blgp = rotate_16_right : f32, f32, vector<16xf32>
%0 = amdgpu.mfma 16x16x4 %d * %d + %four negateA negateC : f64, f64, vector<4xf64>
%0 = amdgpu.mfma 16x16x4 %d * %d + %four {negateA, negateC} blgp = none : f64, f64, vector<4xf64>
%0 = amdgpu.wmma 16x16x16 %h * %h + %h subwordOffset(1) : vector<16xf16>, vector<16xf16>, vector<16xf16>
%0 = amdgpu.wmma 16x16x16 %h * %h + %h {subwordOffset = 1 : i32} : vector<16xf16>, vector<16xf16>, vector<16xf16>
%0 = amdgpu.wmma 16x16x16 %bytes * %bytes + %ints unsignedB clamp : vector<16xi8>, vector<16xi8>, vector<8xi32>
%0 = amdgpu.wmma 16x16x16 %bytes * %bytes + %ints {clamp, unsignedB} : vector<16xi8>, vector<16xi8>, vector<8xi32>
%0 = amdgpu.raw_buffer_load boundsCheck(false) %m[%i] indexOffset(1) sgprOffset(%i) : memref<8xf32>, i32 -> f32
%0 = amdgpu.raw_buffer_load {boundsCheck = false, indexOffset = 1 : i32} %m[%i] sgprOffset %i : memref<8xf32>, i32 -> f32
amdgpu.raw_buffer_store boundsCheck(true) %f -> %m[%i] : f32 -> memref<8xf32>, i32
amdgpu.raw_buffer_store %f -> %m[%i] : f32 -> memref<8xf32>, i32
amdgpu.sched_barrier allow = none
amdgpu.sched_barrier allow = <none>
amdgpu.sched_barrier allow = non_mem_non_sideeffect|ds_read|ldsdma
amdgpu.sched_barrier allow = <non_mem_non_sideffect|ds_read>
%0 = "gpu.thread_id"() <{dimension = #gpu.dim<z>}> : () -> index
%0 = gpu.thread_id z
"gpu.barrier"() <{scope = #gpu.barrier_scope<workgroup>}> : () -> ()
gpu.barrier
%0 = memref.load %m[%x] alignment(8) nontemporal(true) : memref<8xf32>
%0 = memref.load %m[%x] {alignment = 8, nontemporal = true} : memref<8xf32>
%0 = memref.alloca() alignment = 32 : memref<8xf32>
%0 = memref.alloca() {alignment = 32} : memref<8xf32>
vector.store %v, %m[%x] alignment = 4 nontemporal = true : memref<8xf32>, vector<4xf32>
vector.store %v, %m[%x] {alignment = 4, nontemporal = true} : memref<8xf32>, vector<4xf32>
%0 = vector.extract_strided_slice %v offsets = [1], sizes = [2], strides = [1] : vector<4xf32> to vector<2xf32>
%0 = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
%0 = vector.insert_strided_slice %w, %v offsets = [2], strides = [1] : vector<2xf32> into vector<4xf32>
%0 = vector.insert_strided_slice %w, %v {offsets = [2], strides = [1]} : vector<2xf32> into vector<4xf32>
%0 = llvm.load volatile %p atomic acquire invariant_group <alignment = 4, nontemporal> : !llvm.ptr<1> -> f32
%0 = llvm.load volatile %p atomic acquire {alignment = 4, invariantGroup, nontemporal} : !llvm.ptr<1> -> f32
%0 = llvm.fmul %f, %f fastmath<nnan, contract> : f32
%0 = llvm.fmul %f, %f {fastmathFlags = #llvm.fastmath<nnan, contract>} : f32
%0 = llvm.intr.vector.reduce.fadd(%f, %v) fastmath<reassoc> : (f32, vector<4xf32>) -> f32
%0 = "llvm.intr.vector.reduce.fadd"(%f, %v) <{fastmathFlags = #llvm.fastmath<reassoc>}> : (f32, vector<4xf32>) -> f32
%0 = llvm.intr.masked.load(%p, %k, %v), alignment(4) <nontemporal> : (!llvm.ptr<1>, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
%0 = llvm.intr.masked.load %p, %k, %v {alignment = 4, nontemporal} : (!llvm.ptr<1>, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
llvm.intr.masked.store(%v, %p, %k), alignment(4) : vector<4xf32>, vector<4xi1> into !llvm.ptr<1>
llvm.intr.masked.store %v, %p, %k {alignment = 4} : vector<4xf32>, vector<4xi1> into !llvm.ptr<1>
%0 = rocdl.make.buffer.rsrc %p, %s, %i, %i : <1>, i32 to <8>
%n = llvm.zext %i : i32 to i64  %0 = rocdl.make.buffer.rsrc %p, %s, %n, %i : <1> to <8>
%0 = rocdl.raw.ptr.buffer.load %r, %i, %i, gfx942<sc1|nt> : f32
%n = llvm.mlir.constant(18 : i32) : i32  %0 = rocdl.raw.ptr.buffer.load %r, %i, %i, %n : f32
rocdl.raw.ptr.buffer.store %f, %r, %i, %i, 3 : f32
%n = llvm.mlir.constant(3 : i32) : i32  rocdl.raw.ptr.buffer.store %f, %r, %i, %i, %n : f32
%0 = rocdl.mfma.f32.16x16x4f32 %f, %f, %v, 1, 0, bcast_second_32 : (f32, f32, vector<4xf32>) -> vector<4xf32>
%a = llvm.mlir.constant(1 : i32) : i32  %b = llvm.mlir.constant(0 : i32) : i32  %n = llvm.mlir.constant(2 : i32) : i32  %0 = rocdl.mfma.f32.16x16x4f32 %f, %f, %v, %a, %b, %n : (f32, f32, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
%0 = rocdl.wmma.i32.16x16x16.iu8 %i, %i, %i <signA = true, clamp = true> : (i32, i32, i32) -> i32
%0 = rocdl.wmma.i32.16x16x16.iu8 %i, %i, %i {clamp = true, signA = true} : (i32, i32, i32) -> i32
rocdl.sched.group.barrier mfma_wmma|vmem_read, 2, 0
rocdl.sched.group.barrier 40, 2, 0
"rocdl.sched.barrier"() <{mask = #rocdl.sched_group_mask<all>}> : () -> ()
rocdl.sched.barrier 4095
"#;

fn printed(source: &str) -> Result<String, String> {
    let ir = wavelift_mlir::read(source).map_err(|error| error.to_string())?;
    Ok(wavelift_mlir::print(&ir, PrintOptions::default()).unwrap())
}

fn in_function(body: &str) -> Result<String, String> {
    printed(&format!("func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}"))
}

#[test]
fn each_later_spelling_is_the_older_operation() {
    let lines: Vec<&str> = PAIRS.trim().lines().collect();
    for &[later, older] in lines.as_chunks().0 {
        assert_eq!(in_function(later), Ok(in_function(older).unwrap()), "{later}");
    }
}

#[test]
fn a_kernel_in_generic_form_keeps_its_mark() {
    let later = r#"gpu.module @m { "gpu.func"() <{function_type = () -> (), kernel, sym_name = "k"}> ({ gpu.return }) : () -> () }"#;
    let older = printed("gpu.module @m { gpu.func @k() kernel { gpu.return } }").unwrap();
    assert_eq!(printed(later).unwrap(), older);
    let with_both = later.replace("}) :", "}) {gpu.kernel} :");
    assert_eq!(printed(&with_both).unwrap(), older);
}

#[test]
fn what_only_later_releases_can_say_is_kept() {
    for (line, kept) in [
        (
            "gpu.barrier memfence [#gpu.address_space<global>] scope <subgroup>",
            "memfence [#gpu.address_space<global>] scope <subgroup>",
        ),
        ("%0 = arith.addf %f, %f upward : f32", "roundingmode = 2"),
        (
            "%0 = amdgpu.raw_buffer_atomic_fadd %f -> %m[%i] : f32 -> memref<8xf32>, i32",
            "%0 = amdgpu.",
        ),
    ] {
        let text = in_function(line).unwrap();
        assert!(text.contains(kept), "{text}");
        assert_eq!(printed(&text).unwrap(), text);
    }
    let error = in_function("rocdl.sched.barrier valu|nothing").unwrap_err();
    assert!(error.contains("no variant `nothing`"), "{error}");
}

/// The operations directly in the outermost module.
fn members(source: &str) -> Result<Vec<String>, String> {
    let ir = wavelift_mlir::read_device_code(source).map_err(|error| error.to_string())?;
    Ok(ir.ops_in(ir.regions(ir.root())[0]).map(|op| ir.op_name(op).to_owned()).collect())
}

#[test]
fn host_code_of_other_dialects_is_passed_over_but_no_kernel_is() {
    let source = "util.global private @device = #hal.device.target<\"hip\"> // {
        util.func @main(%a: i32)
            -> i32 attributes {note = \"}\"} {
          util.return %a : i32
        }
        gpu.module @m { gpu.func @k() kernel { gpu.return } }";
    for text in [source.to_owned(), source.replace('\n', "\r\n")] {
        assert_eq!(members(&text).unwrap(), ["util.global", "util.func", OpKind::GpuModule.name()]);
    }
    for (hiding, name) in [
        (source.replace("}\n        gpu.module", "} gpu.module"), "`util.func`"),
        ("my.container { func.func @k() { return } }".to_owned(), "`my.container`"),
        ("gpu.modul @m { }".to_owned(), "`gpu.module`?"),
    ] {
        assert!(members(&hiding).unwrap_err().contains(name), "{hiding}");
    }
}
