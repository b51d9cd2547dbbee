// One use of every shape of custom syntax that the reader knows.
#map = affine_map<(d0)[s0] -> (d0 * 4 + s0 floordiv 2 - 3, -d0 mod 5, s0 ceildiv 3)>
!row = memref<?xf32, strided<[?], offset: ?>>
module @outer attributes {gpu.container_module, test.list = [1, 2.5 : f32, "a\0A\"", @a::@b, unit, i32, {k = true}]} {
  func.func private @declared(i32, f32 {test.a}) -> (i32 {test.b})
  func.func @host(%m: memref<8xf32>, %n: index, %s: i32) {
    gpu.launch_func @kernels::@empty blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %s args(%m : memref<8xf32>)
    %t = gpu.wait async
    %d, %t1 = gpu.alloc async [%t] (%n) : memref<?xf32>
    %h = memref.alloc(%n) {alignment = 64} : memref<?xf32>
    %t2 = gpu.memcpy async [%t1] %d, %h : memref<?xf32>, memref<?xf32>
    %t3 = gpu.launch_func async [%t2] @kernels::@empty blocks in (%s, %s, %s) threads in (%s, %s, %s) : i32 args(%m : memref<8xf32>)
    %t4 = gpu.dealloc async [%t3] %d : memref<?xf32>
    gpu.wait [%t4]
    %u = memref.cast %h : memref<?xf32> to memref<*xf32>
    gpu.host_register %u : memref<*xf32>
    memref.copy %h, %h : memref<?xf32> to memref<?xf32>
    memref.dealloc %h : memref<?xf32>
    return
  }
  gpu.module @kernels [#rocdl.target<chip = "gfx942">] attributes {test.m} {
    memref.global "private" @tile : memref<8xf32, #gpu.address_space<workgroup>> = uninitialized {alignment = 16}
    memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, -4]]>
    gpu.func @empty(%m: memref<8xf32> {llvm.noalias}) kernel {
      gpu.return
    }
    func.func @scalars(%i: i32, %l: i64, %f: f32, %x: index, %c: i1, %v: vector<2xf16>) -> (i32, f32) attributes {no_inline} {
      %0 = arith.constant 0x7FC00000 : f32
      %1 = arith.constant dense<[1.5, -0.0]> : vector<2xf16>
      %2 = arith.constant true
      %3 = arith.addi %i, %i overflow<nsw, nuw> : i32
      %4 = arith.divsi %i, %i exact : i32
      %5 = arith.addf %f, %f fastmath<nnan,contract> {test.x = 1 : i8} : f32
      %6:2 = arith.addui_extended %i, %i : i32, i1
      %lo, %hi = arith.mulsi_extended %i, %6#0 : i32
      %7 = arith.trunci %l overflow<nsw> : i64 to i32
      %8 = arith.truncf %f toward_zero fastmath<fast> : f32 to f16
      %9 = arith.extf %8 : f16 to f64
      %10 = arith.cmpf uno, %v, %1 : vector<2xf16>
      %11 = arith.cmpi sge, %x, %x : index
      %12 = arith.select %10, %v, %1 : vector<2xi1>, vector<2xf16>
      %13 = arith.select %c, %v, %1 : vector<2xf16>
      %14 = arith.index_cast %x : index to i32
      %15 = index.constant -3
      %16 = index.bool.constant false
      %17 = index.cmp ule(%x, %15)
      %18 = index.sizeof
      %19 = index.castu %x : index to i8
      %20 = index.ceildivs %x, %18
      %21 = math.clampf %f to [%0, %f] : f32
      %22 = math.fpowi %f, %i : f32, i32
      %23 = math.isnan %v : vector<2xf16>
      %24:2 = math.sincos %f : f32
      %25 = math.fma %f, %f, %f : f32
      %26 = affine.apply affine_map<(a, b)[c] -> (a * c + b)>(%x, %x)[%x]
      %27 = affine.min #map(%x)[%x]
      %28 = llvm.intr.maxnum(%f, %f) {fastmathFlags = #llvm.fastmath<nnan>} : (f32, f32) -> f32
      %29 = llvm.intr.umin(%i, %i) : (i32, i32) -> i32
      %30 = ub.poison : vector<2xi8>
      %31 = func.call @callee(%i) : (i32) -> i32
      %32:2 = affine.delinearize_index %x into (%x, 4) : index, index
      %33 = affine.linearize_index disjoint [%x, %x] by (2, %x) : index
      return %i, %f : i32, f32
    }
    func.func @callee(%i: i32) -> i32 {
      %c = arith.cmpi eq, %i, %i : i32
      cf.assert %c, "equal"
      cf.cond_br %c weights([1, 2]), ^later(%i : i32), ^switch
    ^done:
      return %forward : i32
    ^switch:
      cf.switch %i : i32, [default: ^later(%i : i32), -1: ^never, 7: ^later(%i : i32)]
    ^never:
      ub.unreachable
    ^later(%a: i32):
      %forward = arith.addi %a, %a : i32
      cf.br ^done
    }
    func.func @regions(%i: i32, %x: index, %c: i1) {
      %0 = scf.for unsigned %k = %i to %i step %i iter_args(%a = %x) -> index : i32 {
        scf.yield %a : index
      } {test.loop}
      scf.for %k = %x to %x step %x {
        scf.if %c {
        }
      }
      %1 = scf.if %c -> (i32) {
        scf.yield %i : i32
      } else {
        scf.yield %i : i32
      }
      %2 = scf.while (%a = %i) : (i32) -> index {
        scf.condition(%c) %x : index
      } do {
      ^bb0(%b: index):
        scf.yield %i : i32
      } attributes {test.loop}
      %3 = scf.index_switch %x -> i32
      case 2 {
        scf.yield %i : i32
      }
      default {
        scf.yield %i : i32
      }
      scf.index_switch %x
      case -1 {
        scf.yield
      }
      default {
      }
      %4 = scf.execute_region -> i32 no_inline {
        scf.yield %i : i32
      }
      %5 = memref.alloca_scope -> (i32) {
        memref.alloca_scope.return %i : i32
      }
      return
    }
    func.func @memory(%m: memref<4x?xf32>, %x: index, %f: f32, %i: i32, %bytes: memref<64xi8, 3>, %k: vector<4xi1>, %at: vector<4xi32>) {
      %0 = memref.load %m[%x, %x] {nontemporal = true} : memref<4x?xf32>
      memref.store %f, %m[%x, %x] : memref<4x?xf32>
      %1 = memref.atomic_rmw maxnumf %f, %m[%x, %x] : (f32, memref<4x?xf32>) -> f32
      %2 = memref.generic_atomic_rmw %m[%x, %x] : memref<4x?xf32> {
      ^bb0(%old: f32):
        memref.atomic_yield %old : f32
      }
      %3 = memref.alloca() : memref<f32, #gpu.address_space<private>>
      %4 = memref.dim %m, %x : memref<4x?xf32>
      %5 = memref.subview %m[%x, 0] [1, %x] [1, %x] : memref<4x?xf32> to !row
      %6 = memref.reinterpret_cast %m to offset: [%x], sizes: [8], strides: [1] : memref<4x?xf32> to memref<8xf32, strided<[1], offset: ?>>
      %7 = memref.collapse_shape %m [[0, 1]] : memref<4x?xf32> into memref<?xf32>
      %8 = memref.expand_shape %7 [[0, 1]] output_shape [%x, 2] : memref<?xf32> into memref<?x2xf32>
      %9 = memref.transpose %m (i, j) -> (j, i) : memref<4x?xf32> to memref<?x4xf32, strided<[1, ?]>>
      %10 = memref.view %bytes[%x][%x] : memref<64xi8, 3> to memref<?xf32, 3>
      %11 = memref.assume_alignment %m, 16 : memref<4x?xf32>
      %12:6 = memref.extract_strided_metadata %m : memref<4x?xf32> -> memref<f32>, index, index, index, index, index
      %13 = memref.memory_space_cast %m : memref<4x?xf32> to memref<4x?xf32, 1>
      %14 = memref.rank %m : memref<4x?xf32>
      %15 = memref.get_global @table : memref<2x2xi32>
      %v = vector.load %m[%x, %x] {alignment = 16} : memref<4x?xf32>, vector<4xf32>
      vector.store %v, %m[%x, %x] : memref<4x?xf32>, vector<4xf32>
      %16 = vector.maskedload %m[%x, %x], %k, %v : memref<4x?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
      vector.maskedstore %m[%x, %x], %k, %v : memref<4x?xf32>, vector<4xi1>, vector<4xf32>
      %17 = vector.gather %7[%x] [%at], %k, %v : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
      vector.scatter %7[%x] [%at], %k, %v : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
      %18 = amdgpu.raw_buffer_load {indexOffset = 1 : i32} %m[%i, %i] sgprOffset %i : memref<4x?xf32>, i32, i32 -> vector<2xf32>
      amdgpu.raw_buffer_store {boundsCheck = false} %f -> %12#0[] : f32 -> memref<f32>
      %19 = amdgpu.raw_buffer_atomic_cmpswap %f, %f -> %7[%i] : f32 -> memref<?xf32>, i32
      amdgpu.raw_buffer_atomic_fadd %f -> %7[%i] : f32 -> memref<?xf32>, i32
      %limit = arith.extui %i : i32 to i64
      %stride = arith.trunci %i : i32 to i14
      %fat = amdgpu.fat_raw_buffer_cast %7 resetOffset cacheSwizzleStride(%stride) boundsCheck(false) validBytes(%limit)
        : memref<?xf32> to memref<?xf32, #amdgpu.address_space<fat_raw_buffer>>
      amdgpu.memory_counter_wait ds(0) load(1)
      %quad = amdgpu.dpp %f %f quad_perm([1 : i32, 0 : i32, 3 : i32, 2 : i32]) {row_mask = 3 : i32, bound_ctrl = true} : f32
      %shifted = amdgpu.dpp %i %i row_shl(0x1 : i32) : i32
      %mirrored = amdgpu.dpp %i %i row_mirror(unit) : i32
      %rotated = amdgpu.dpp %i %i wave_ror : i32
      %swizzled = amdgpu.swizzle_bitmode %at 1 2 4 : vector<4xi32>
      return
    }
    func.func @staging(%g: !llvm.ptr<1>, %l: !llvm.ptr<3>, %r: !llvm.ptr<8>, %i: i32, %x: index, %in: memref<8xf16>, %tile: memref<8x8xf16, 3>) {
      rocdl.load.to.lds %g, %l, 4, 0, 0 : <1>
      rocdl.global.load.lds %g, %l, 4, 8, 1
      rocdl.raw.ptr.buffer.load.lds %r, %l, %i, %i, %i, %i, %i
      %0 = rocdl.ds.read.tr4.b64 %l : <3> -> vector<2xi32>
      %1 = rocdl.ds.read.tr6.b96 %l : <3> -> vector<3xi32>
      %2 = rocdl.ds.read.tr8.b64 %l : !llvm.ptr<3> -> vector<2xi32>
      %3 = rocdl.ds.read.tr16.b64 %l : <3> -> vector<4xf16>
      %4 = rocdl.permlane16.swap %i, %i, 0, -1 : (i32, i32) -> !llvm.struct<(i32, i32)>
      %5 = rocdl.permlane32.swap %i, %i, false, true : (i32, i32) -> <(i32, i32)>
      amdgpu.gather_to_lds %in[%x], %tile[%x, %x] : vector<8xf16>, memref<8xf16>, memref<8x8xf16, 3>
      %6 = amdgpu.transpose_load %tile[%x, %x] : memref<8x8xf16, 3> -> vector<4xf16>
      %7 = amdgpu.permlane_swap %3 16 : vector<4xf16>
      %8 = amdgpu.permlane_swap %i 32 {fetch_inactive = true} : i32
      return
    }
    func.func @products(%f: f32, %h: vector<16xf16>, %four: vector<4xf32>, %sixteen: vector<16xf32>, %eight: vector<8xf32>) {
      %0 = amdgpu.mfma 16x16x4 %f * %f + %four blgp = none : f32, f32, vector<4xf32>
      %1 = amdgpu.mfma 16x16x1 %f * %f + %sixteen {abid = 1 : i32, blocks = 4 : i32, cbsz = 2 : i32} blgp = rotate_16_right : f32, f32, vector<16xf32>
      %2 = amdgpu.wmma 16x16x16 %h * %h + %eight : vector<16xf16>, vector<16xf16>, vector<8xf32>
      return
    }
    func.func @vectors(%v: vector<4xf32>, %f: f32, %x: index) {
      %0 = vector.broadcast %f : f32 to vector<2xf32>
      %1 = vector.extract %v[%x] : f32 from vector<4xf32>
      %2 = vector.insert %f, %v [3] : f32 into vector<4xf32>
      %3 = vector.reduction <maximumf>, %v, %f fastmath<nnan> : vector<4xf32> into f32
      %4 = vector.fma %v, %v, %v : vector<4xf32>
      %5 = vector.shuffle %v, %0 [5, -1, 0] : vector<4xf32>, vector<2xf32>
      %6 = vector.bitcast %v : vector<4xf32> to vector<2xi64>
      %7 = vector.from_elements %f, %f : vector<2xf32>
      %8:2 = vector.to_elements %7 : vector<2xf32>
      %9 = vector.step : vector<3xindex>
      %10 = vector.interleave %0, %0 : vector<2xf32> -> vector<4xf32>
      %11:2 = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
      %12 = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
      %13 = vector.insert_strided_slice %0, %v {offsets = [2], strides = [1]} : vector<2xf32> into vector<4xf32>
      %14 = vector.create_mask %x : vector<4xi1>
      %15 = vector.constant_mask [2] : vector<4xi1>
      %tile = memref.alloca() : memref<vector<2x4xf32>>
      %rows = vector.type_cast %tile : memref<vector<2x4xf32>> to memref<2xvector<4xf32>>
      %16 = vector.shape_cast %v : vector<4xf32> to vector<2x2xf32>
      return
    }
    gpu.func @lanes(%f: f32, %i: i32) workgroup(%w: memref<4xf32, #gpu.address_space<workgroup>> {llvm.align = 16}) private(%p: memref<2xi32, 5>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %0 = gpu.thread_id y upper_bound 8
      %1 = gpu.lane_id upper_bound 64
      %2 = gpu.num_subgroups : index
      %3:2 = gpu.shuffle up %f, %i, %i : f32
      %4:2 = gpu.rotate %f, 1, 16 : f32
      %5 = gpu.subgroup_reduce minnumf %f uniform cluster(size = 4, stride = 2) : (f32) -> f32
      %6 = gpu.subgroup_reduce add %f : (f32) -> f32
      %7 = gpu.all_reduce xor %i uniform {} : (i32) -> i32
      %8 = gpu.all_reduce %f {
      ^bb0(%a: f32, %b: f32):
        %sum = arith.addf %a, %b : f32
        gpu.yield %sum : f32
      } : (f32) -> f32
      %9 = gpu.subgroup_broadcast %f, specific_lane %i : f32
      %10 = gpu.subgroup_broadcast %f, first_active_lane : f32
      gpu.barrier
      amdgpu.lds_barrier
      gpu.return loc(fused["a.py":1:2, callsite("f"("b.py":3:4 to 5:6) at unknown)])
    }
  }
}
