// Each shape of syntax in the `llvm` and `rocdl` dialects.
module attributes {llvm.data_layout = "e-p:64:64-p1:64:64-p3:32:32-p5:32:32-i64:64-v96:128-A5-G1", llvm.target_triple = "amdgcn-amd-amdhsa"} {
  llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<64 x f32>
  llvm.mlir.global external @dynamic() {addr_space = 3 : i32} : !llvm.array<0 x i8>
  llvm.mlir.global private constant @table(dense<[[1, 2], [3, -4]]> : tensor<2x2xi32>) {addr_space = 1 : i32} : !llvm.array<2 x array<2 x i32>>
  llvm.mlir.global internal unnamed_addr constant @text("a\0A\00") {addr_space = 4 : i32}
  llvm.mlir.global weak hidden @"one half"(0.5 : f32) {dso_local, section = ".data"} : f32
  llvm.mlir.global private @filled() {addr_space = 1 : i32} : !llvm.struct<(i32, ptr<3>)> {
    %0 = llvm.mlir.undef : !llvm.struct<(i32, ptr<3>)>
    %1 = llvm.mlir.constant(7 : i32) : i32
    %2 = llvm.insertvalue %1, %0[0] : !llvm.struct<(i32, ptr<3>)>
    llvm.return %2 : !llvm.struct<(i32, ptr<3>)>
  }
  llvm.func @declared(i32 {llvm.signext}, ...) -> (f32 {llvm.noundef})
  llvm.func @__ocml_exp_f32(f32) -> f32
  llvm.func internal fastcc @helper(%p: !llvm.ptr {llvm.noalias, llvm.align = 16 : i64, llvm.readonly}) attributes {always_inline, convergent, no_unwind, passthrough = ["nofree", ["a", "b"]], sym_visibility = "private"} {
    llvm.unreachable
  }
  llvm.func @arithmetic(%i: i32, %f: f32, %v: vector<4xi32>, %w: vector<4xf16>, %c: i1, %p: !llvm.ptr<1>) -> i32 {
    %0 = llvm.add %i, %i overflow<nsw, nuw> : i32
    %1 = llvm.shl %v, %v overflow<nuw> : vector<4xi32>
    %2 = llvm.udiv exact %i, %0 : i32
    %3 = llvm.or disjoint %i, %2 : i32
    %4 = llvm.srem %i, %3 : i32
    %s = llvm.sub %i, %3 : i32
    %5 = llvm.fadd %f, %f {fastmathFlags = #llvm.fastmath<nnan, contract>} : f32
    %6 = llvm.fneg %w : vector<4xf16>
    %7 = llvm.icmp "ule" %v, %1 : vector<4xi32>
    %8 = llvm.fcmp "uno" %f, %5 {fastmathFlags = #llvm.fastmath<fast>} : f32
    %9 = llvm.select %7, %w, %6 : vector<4xi1>, vector<4xf16>
    %10 = llvm.trunc %i overflow<nsw> : i32 to i8
    %11 = llvm.zext nneg %10 : i8 to i64
    %12 = llvm.uitofp %i : i32 to bf16
    %13 = llvm.ptrtoint %p : !llvm.ptr<1> to i64
    %14 = llvm.inttoptr %13 : i64 to !llvm.ptr
    %15 = llvm.addrspacecast %p : !llvm.ptr<1> to !llvm.ptr
    %16 = llvm.bitcast %w : vector<4xf16> to f64
    %17 = llvm.icmp "eq" %14, %15 : !llvm.ptr
    %18 = llvm.freeze %i : i32
    %19 = llvm.extractelement %v[%i : i32] : vector<4xi32>
    %20 = llvm.insertelement %i, %v[%11 : i64] : vector<4xi32>
    %21 = llvm.shufflevector %v, %20 [7, -1, 0] : vector<4xi32>
    %22 = llvm.mlir.poison : !llvm.struct<packed (i32, array<2 x f32>)>
    %23 = llvm.insertvalue %f, %22[1, 0] : !llvm.struct<packed (i32, array<2 x f32>)>
    %24 = llvm.extractvalue %23[1] : !llvm.struct<packed (i32, array<2 x f32>)>
    %25 = llvm.mlir.constant(dense<[1.5, 0.1, 0x7C00, -0.0]> : vector<4xf16>) : vector<4xf16>
    %26 = llvm.fmul %w, %25 : vector<4xf16>
    %27 = llvm.mlir.constant(0.1 : f32) : f32
    %28 = llvm.frem %f, %27 : f32
    %29 = llvm.mlir.constant(true) : i1
    %30 = llvm.xor %c, %29 : i1
    %31 = llvm.mlir.zero : !llvm.ptr<1>
    %32 = llvm.icmp "ne" %p, %31 : !llvm.ptr<1>
    llvm.return %4 : i32
  }
  llvm.func @memory(%p: !llvm.ptr<1>, %i: i32, %f: f32, %n: i64) {
    %0 = llvm.alloca %n x !llvm.array<4 x i64> {alignment = 16 : i64} : (i64) -> !llvm.ptr<5>
    %1 = llvm.getelementptr inbounds|nuw %p[%n] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, f32
    %2 = llvm.getelementptr %0[%i, 1, %n] : (!llvm.ptr<5>, i32, i64) -> !llvm.ptr<5>, !llvm.struct<(i8, array<2 x f64>)>
    %3 = llvm.load %1 : !llvm.ptr<1> -> vector<3xf32>
    %4 = llvm.load volatile %2 {alignment = 2 : i64, nontemporal} : !llvm.ptr<5> -> i64
    %5 = llvm.load %p atomic syncscope("agent") acquire {alignment = 4 : i64} : !llvm.ptr<1> -> i32
    %6 = llvm.load %p invariant : !llvm.ptr<1> -> !llvm.ptr
    llvm.store %3, %1 : vector<3xf32>, !llvm.ptr<1>
    llvm.store volatile %i, %p atomic release {alignment = 4 : i64} : i32, !llvm.ptr<1>
    %7 = llvm.atomicrmw fadd %p, %f syncscope("agent") monotonic {rocdl.no_fine_grained_memory, rocdl.no_remote_memory} : !llvm.ptr<1>, f32
    %flushed = llvm.atomicrmw fadd %p, %f monotonic {rocdl.ignore_denormal_mode} : !llvm.ptr<1>, f32
    %8 = llvm.atomicrmw volatile _xor %p, %n acq_rel {alignment = 16 : i64} : !llvm.ptr<1>, i64
    %9 = llvm.cmpxchg weak %p, %i, %5 syncscope("workgroup") seq_cst monotonic : !llvm.ptr<1>, i32
    llvm.fence syncscope("workgroup") release {llvm.mmra = #llvm.mmra_tag<"amdgpu-synchronize-as":"local">}
    llvm.fence acquire
    %10 = llvm.mlir.addressof @tile : !llvm.ptr<3>
    %11 = llvm.getelementptr %10[0, 0] : (!llvm.ptr<3>) -> !llvm.ptr<3>, !llvm.array<64 x f32>
    %12 = llvm.getelementptr inbounds|nuw %11[5] : (!llvm.ptr<3>) -> !llvm.ptr<3>, f32
    llvm.store %f, %12 : f32, !llvm.ptr<3>
    %13 = llvm.getelementptr %11[7] : (!llvm.ptr<3>) -> !llvm.ptr<3>, f32
    llvm.store %f, %13 : f32, !llvm.ptr<3>
    "llvm.intr.memcpy"(%0, %p, %n) <{isVolatile = false}> : (!llvm.ptr<5>, !llvm.ptr<1>, i64) -> ()
    llvm.return
  }
  llvm.func @control(%i: i32, %c: i1, %p: !llvm.ptr, %f: f32) -> f32 {
    llvm.cond_br %c weights([1, 9]), ^b(%i : i32), ^a
  ^a:
    llvm.switch %i : i32, ^d [
      -1: ^b(%i : i32),
      4: ^e(%f : f32)
    ]
  ^b(%j: i32):
    %0 = llvm.call @__ocml_exp_f32(%f) {fastmathFlags = #llvm.fastmath<afn>} : (f32) -> f32
    llvm.cond_br %c, ^e(%0 : f32), ^e(%f : f32)
  ^d:
    llvm.call fastcc @helper(%p) : (!llvm.ptr) -> ()
    %1 = llvm.call @declared(%i, %f) vararg(!llvm.func<f32 (i32, ...)>) : (i32, f32) -> f32
    %2 = llvm.call %p(%i) : !llvm.ptr, (i32) -> i32
    %3 = llvm.inline_asm has_side_effects asm_dialect = att "v_mov_b32 $0, $1", "=v,v" %i : (i32) -> i32
    %4 = llvm.call_intrinsic "llvm.amdgcn.rcp.f32"(%f) : (f32) -> f32
    llvm.br ^b(%2 : i32)
  ^e(%r: f32):
    llvm.return %r : f32
  }
  llvm.func @intrinsics(%i: i32, %f: f32, %v: vector<8xi32>, %w: vector<8xf32>, %m: vector<8xi1>, %p: !llvm.ptr, %c: i1, %ps: vector<8x!llvm.ptr>, %byte: i8) {
    %0 = llvm.intr.fmuladd(%w, %w, %w) {fastmathFlags = #llvm.fastmath<fast>} : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
    %1 = llvm.intr.exp2(%f) : (f32) -> f32
    %2 = llvm.intr.ctpop(%v) : (vector<8xi32>) -> vector<8xi32>
    %3 = llvm.intr.powi(%f, %i) : (f32, i32) -> f32
    %4 = "llvm.intr.ctlz"(%i) <{is_zero_poison = false}> : (i32) -> i32
    %5 = "llvm.intr.abs"(%v) <{is_int_min_poison = true}> : (vector<8xi32>) -> vector<8xi32>
    %6 = "llvm.intr.uadd.with.overflow"(%i, %i) : (i32, i32) -> !llvm.struct<(i32, i1)>
    %7 = "llvm.intr.vector.reduce.umax"(%v) : (vector<8xi32>) -> i32
    %8 = "llvm.intr.vector.reduce.fadd"(%f, %w) <{fastmathFlags = #llvm.fastmath<reassoc>}> : (f32, vector<8xf32>) -> f32
    %9 = llvm.intr.vector.reduce.fmaximum(%w) : (vector<8xf32>) -> f32
    %10 = "llvm.intr.is.fpclass"(%f) <{bit = 3 : i32}> : (f32) -> i1
    %11 = llvm.intr.masked.load %p, %m, %w {alignment = 4 : i32} : (!llvm.ptr, vector<8xi1>, vector<8xf32>) -> vector<8xf32>
    llvm.intr.masked.store %w, %p, %m {alignment = 4 : i32} : vector<8xf32>, vector<8xi1> into !llvm.ptr
    %12 = llvm.intr.masked.gather %ps, %m, %w {alignment = 4 : i32} : (vector<8x!llvm.ptr>, vector<8xi1>, vector<8xf32>) -> vector<8xf32>
    llvm.intr.masked.scatter %w, %ps, %m {alignment = 4 : i32} : vector<8xf32>, vector<8xi1> into vector<8x!llvm.ptr>
    %13 = llvm.intr.fshl(%i, %i, %i) : (i32, i32, i32) -> i32
    %14 = llvm.intr.sadd.sat(%i, %i) : (i32, i32) -> i32
    %15 = llvm.intr.ldexp(%f, %i) : (f32, i32) -> f32
    %16 = llvm.intr.lround(%f) : (f32) -> i64
    %17 = llvm.intr.stacksave : !llvm.ptr<5>
    llvm.intr.stackrestore %17 : !llvm.ptr<5>
    %n = llvm.mlir.constant(16 : i64) : i64
    llvm.intr.assume %c : i1
    %true = llvm.mlir.constant(true) : i1
    llvm.intr.assume %true ["align"(%p, %n : !llvm.ptr, i64), "nonnull"(%p : !llvm.ptr)] : i1
    %18 = llvm.intr.vector.extract %w[4] : vector<4xf32> from vector<8xf32>
    %19 = llvm.intr.vector.insert %18, %w[0] : vector<4xf32> into vector<8xf32>
    %20 = llvm.intr.ptrmask %p, %n : (!llvm.ptr, i64) -> !llvm.ptr
    %21 = "llvm.intr.is.constant"(%f) : (f32) -> i1
    %22 = llvm.intr.get.active.lane.mask %i, %i : i32, i32 to vector<8xi1>
    %23 = "llvm.intr.masked.expandload"(%p, %m, %w) : (!llvm.ptr, vector<8xi1>, vector<8xf32>) -> vector<8xf32>
    "llvm.intr.masked.compressstore"(%w, %p, %m) : (vector<8xf32>, !llvm.ptr, vector<8xi1>) -> ()
    "llvm.intr.memset.inline"(%p, %byte) <{isVolatile = true, len = 12 : i32}> : (!llvm.ptr, i8) -> ()
    "llvm.intr.prefetch"(%p) <{cache = 1 : i32, hint = 3 : i32, rw = 0 : i32}> : (!llvm.ptr) -> ()
    llvm.intr.trap
    llvm.return
  }
  llvm.func @kernel(%p: !llvm.ptr<1>, %i: i32, %n: i64, %s: i16, %f: f32, %c: i1, %h: vector<4xf16>, %a: vector<4xf32>) attributes {gpu.kernel, rocdl.kernel, rocdl.max_flat_work_group_size = 128 : index, rocdl.waves_per_eu = 2 : i32, rocdl.unsafe_fp_atomics = true} {
    %z = llvm.mlir.constant(0 : i32) : i32
    %0 = rocdl.workitem.id.y range <i32, 0, 8> : i32
    %1 = rocdl.workgroup.id.z : i32
    %2 = rocdl.workgroup.dim.y range <i32, 1, 9> : i64
    %3 = rocdl.grid.dim.x : i64
    %4 = rocdl.wavefrontsize : i32
    %5 = rocdl.mbcnt.lo %i, %i {res_attrs = [{llvm.noundef, llvm.range = #llvm.constant_range<i32, 0, 32>}]} : (i32, i32) -> i32
    %6 = rocdl.ds_bpermute %i, %i : (i32, i32) -> i32
    %7 = rocdl.ds_swizzle %i, %z : (i32, i32) -> i32
    %8 = rocdl.readlane %f, %i : (f32, i32) -> f32
    %9 = rocdl.readfirstlane %f : f32
    %10 = rocdl.ballot %c : i64
    %11 = rocdl.update.dpp %f, %f with 177, 15, 15, true : f32
    %12 = rocdl.permlanex16 %i, %i, %i, %i, true, false : i32, i32
    %13 = rocdl.make.buffer.rsrc %p, %s, %n, %i : <1> to <8>
    %14 = rocdl.raw.ptr.buffer.load %13, %i, %i, %z : vector<2xf32>
    rocdl.raw.ptr.buffer.store %14, %13, %i, %i, %z : vector<2xf32>
    rocdl.raw.ptr.buffer.atomic.fadd %f, %13, %i, %i, %z : f32
    rocdl.raw.ptr.buffer.atomic.umin %i, %13, %i, %i, %z : i32
    %15 = rocdl.raw.ptr.buffer.atomic.cmpswap %n, %n, %13, %i, %i, %z : i64
    %16 = rocdl.mfma.f32.16x16x16f16 %h, %h, %a, %z, %z, %z : (vector<4xf16>, vector<4xf16>, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
    %17 = rocdl.wmma.f32.16x16x16.f16 %h, %h, %a : (vector<4xf16>, vector<4xf16>, vector<4xf32>) -> vector<4xf32>
    %18 = rocdl.wmma.f16.16x16x16.f16 %h, %h, %h {opsel = true} : (vector<4xf16>, vector<4xf16>, vector<4xf16>) -> vector<4xf16>
    %19 = rocdl.wmma.i32.16x16x16.iu8 %i, %i, %i {signA = true} : (i32, i32, i32) -> i32
    %20 = rocdl.exp2 %f f32 -> f32
    %21 = rocdl.cvt.pkrtz %f, %20 : vector<2xf16>
    %words = llvm.bitcast %a : vector<4xf32> to vector<4xi32>
    %22 = rocdl.raw.buffer.load %words, %i, %i, %z : vector<2xf32>
    rocdl.raw.buffer.store %f, %words, %i, %i, %z : f32
    rocdl.raw.buffer.atomic.smax %i, %words, %i, %i, %z : i32
    %23 = rocdl.raw.buffer.atomic.cmpswap(%i, %i, %words, %i, %i, %z) : i32, vector<4xi32>
    rocdl.barrier
    rocdl.s.barrier
    rocdl.s.barrier.signal id = -1
    rocdl.s.barrier.wait id = -1
    rocdl.sched.barrier 18
    rocdl.s.waitcnt 835
    rocdl.s.wait.dscnt 3
    rocdl.s.setprio 1
    llvm.return
  }
}
