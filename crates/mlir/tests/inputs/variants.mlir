// Valid operations whose types follow from their operands, and those that no other input has.
func.func @views(%m: memref<4x6xf32>, %d: memref<?x?xf32>, %s: memref<4x6xf32, strided<[12, 2], offset: 3>>, %x: index,
    %u: memref<1x4x1x6xf32, 3>, %row: memref<6xf32, strided<[1], offset: 2>>, %one: memref<1x1xf32, strided<[6, 1], offset: ?>>,
    %zero: memref<f32>, %a: memref<4x6xf32, affine_map<(i, j) -> (i * 8 + j + 1)>>, %bytes: memref<96xi8>, %any: memref<*xf32>) {
  memref.subview %m[1, 2] [2, 2] [1, 2] : memref<4x6xf32> to memref<2x2xf32, strided<[6, 2], offset: 8>>
  memref.subview %m[%x, 0] [1, 6] [1, 1] : memref<4x6xf32> to memref<6xf32, strided<[1], offset: ?>>
  memref.subview %m[0, 3] [4, 1] [1, 1] : memref<4x6xf32> to memref<4xf32, strided<[6], offset: 3>>
  memref.subview %m[0, 0] [2, 6] [1, 1] : memref<4x6xf32> to memref<2x6xf32>
  memref.subview %m[3, 5] [1, 1] [1, 1] : memref<4x6xf32> to memref<f32, strided<[], offset: 23>>
  memref.subview %m[3, 0] [4, 6] [-1, 1] : memref<4x6xf32> to memref<4x6xf32, strided<[-6, 1], offset: 18>>
  memref.subview %d[0, 1] [%x, 2] [1, %x] : memref<?x?xf32> to memref<?x2xf32, strided<[?, ?], offset: 1>>
  memref.subview %s[1, 1] [2, 3] [2, 1] : memref<4x6xf32, strided<[12, 2], offset: 3>> to memref<2x3xf32, strided<[24, 2], offset: 17>>
  memref.subview %u[0, 1, 0, 0] [1, 1, 1, 6] [1, 1, 1, 1] : memref<1x4x1x6xf32, 3> to memref<1x6xf32, strided<[6, 1], offset: 6>, 3>
  memref.subview %a[1, 0] [2, 6] [1, 1] : memref<4x6xf32, affine_map<(i, j) -> (i * 8 + j + 1)>> to memref<2x6xf32, strided<[8, 1], offset: 9>>
  memref.transpose %m (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
  memref.transpose %m (i, j) -> (i, j) : memref<4x6xf32> to memref<4x6xf32>
  memref.transpose %s (i, j) -> (j, i) : memref<4x6xf32, strided<[12, 2], offset: 3>> to memref<6x4xf32, strided<[2, 12], offset: 3>>
  memref.transpose %u (i, j, k, l) -> (l, i, j, k) : memref<1x4x1x6xf32, 3> to memref<6x1x4x1xf32, strided<[1, 24, 6, 6]>, 3>
  memref.expand_shape %m [[0, 1], [2]] output_shape [2, 2, 6] : memref<4x6xf32> into memref<2x2x6xf32>
  memref.expand_shape %row [[0, 1]] output_shape [2, 3] : memref<6xf32, strided<[1], offset: 2>> into memref<2x3xf32, strided<[3, 1], offset: 2>>
  memref.expand_shape %s [[0], [1, 2, 3]] output_shape [4, 1, 3, 2] : memref<4x6xf32, strided<[12, 2], offset: 3>> into memref<4x1x3x2xf32, strided<[12, 12, 4, 2], offset: 3>>
  memref.expand_shape %d [[0, 1], [2]] output_shape [%x, 2, %x] : memref<?x?xf32> into memref<?x2x?xf32>
  memref.expand_shape %zero [] output_shape [1, 1] : memref<f32> into memref<1x1xf32>
  memref.collapse_shape %m [[0, 1]] : memref<4x6xf32> into memref<24xf32>
  memref.collapse_shape %s [[0, 1]] : memref<4x6xf32, strided<[12, 2], offset: 3>> into memref<24xf32, strided<[2], offset: 3>>
  memref.collapse_shape %u [[0, 1, 2], [3]] : memref<1x4x1x6xf32, 3> into memref<4x6xf32, 3>
  memref.collapse_shape %one [] : memref<1x1xf32, strided<[6, 1], offset: ?>> into memref<f32, strided<[], offset: ?>>
  memref.collapse_shape %one [[0, 1]] : memref<1x1xf32, strided<[6, 1], offset: ?>> into memref<1xf32, strided<[6], offset: ?>>
  memref.reinterpret_cast %m to offset: [2], sizes: [2, 3], strides: [6, 2] : memref<4x6xf32> to memref<2x3xf32, strided<[6, 2], offset: 2>>
  memref.reinterpret_cast %any to offset: [0], sizes: [%x, 3], strides: [3, 1] : memref<*xf32> to memref<?x3xf32>
  memref.reinterpret_cast %m to offset: [%x], sizes: [4], strides: [%x] : memref<4x6xf32> to memref<4xf32, strided<[?], offset: ?>>
  memref.cast %m : memref<4x6xf32> to memref<?x6xf32, strided<[?, 1], offset: ?>>
  memref.cast %d : memref<?x?xf32> to memref<4x6xf32>
  memref.cast %one : memref<1x1xf32, strided<[6, 1], offset: ?>> to memref<1x1xf32, strided<[?, 1], offset: 4>>
  memref.cast %any : memref<*xf32> to memref<4xf32>
  memref.memory_space_cast %s : memref<4x6xf32, strided<[12, 2], offset: 3>> to memref<4x6xf32, strided<[12, 2], offset: 3>, 1>
  memref.view %bytes[%x][] : memref<96xi8> to memref<4x6xf32>
  memref.extract_strided_metadata %row : memref<6xf32, strided<[1], offset: 2>> -> memref<f32>, index, index, index
  memref.extract_aligned_pointer_as_index %m : memref<4x6xf32> -> index
  memref.copy %m, %s : memref<4x6xf32> to memref<4x6xf32, strided<[12, 2], offset: 3>>
  memref.copy %m, %d : memref<4x6xf32> to memref<?x?xf32>
  memref.alloca(%x)[%x] : memref<?xf32, strided<[1], offset: ?>>
  vector.type_cast %m : memref<4x6xf32> to memref<vector<4x6xf32>>
  amdgpu.fat_raw_buffer_cast %row resetOffset : memref<6xf32, strided<[1], offset: 2>> to memref<6xf32, #amdgpu.address_space<fat_raw_buffer>>
  amdgpu.fat_raw_buffer_cast %s : memref<4x6xf32, strided<[12, 2], offset: 3>> to memref<4x6xf32, strided<[12, 2], offset: 3>, #amdgpu.address_space<fat_raw_buffer>>
  return
}
func.func @vectors(%m: memref<4x8xf32>, %rows: memref<4xvector<4xf32>>, %x: index, %f: f32, %z: vector<f32>, %v: vector<4xf32>,
    %t: vector<2x4xf32>, %k: vector<4xi1>, %ks: vector<2x4xi1>, %at: vector<2x4xindex>, %b: vector<4x2xi8>, %c: vector<2x2xi32>) {
  vector.load %rows[%x] : memref<4xvector<4xf32>>, vector<4xf32>
  vector.load %m[%x, %x] : memref<4x8xf32>, vector<2x4xf32>
  vector.gather %m[%x, %x] [%at], %ks, %t : memref<4x8xf32>, vector<2x4xindex>, vector<2x4xi1>, vector<2x4xf32> into vector<2x4xf32>
  vector.transfer_read %m[%x, %x], %f, %k {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, i)>} : memref<4x8xf32>, vector<2x4xf32>
  vector.transfer_write %z, %m[%x, %x] : vector<f32>, memref<4x8xf32>
  vector.broadcast %v : vector<4xf32> to vector<2x4xf32>
  vector.broadcast %z : vector<f32> to vector<4xf32>
  vector.extract %t[1] : vector<4xf32> from vector<2x4xf32>
  vector.extract %z[] : f32 from vector<f32>
  vector.insert %v, %t [%x] : vector<4xf32> into vector<2x4xf32>
  vector.shuffle %t, %t [3, 0] : vector<2x4xf32>, vector<2x4xf32>
  vector.shuffle %z, %z [1, 0] : vector<f32>, vector<f32>
  vector.bitcast %z : vector<f32> to vector<i32>
  vector.interleave %z, %z : vector<f32> -> vector<2xf32>
  vector.extract_strided_slice %t {offsets = [1, 2], sizes = [1, 2], strides = [1, 1]} : vector<2x4xf32> to vector<1x2xf32>
  vector.insert_strided_slice %v, %t {offsets = [1, 0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  vector.constant_mask [1, 3] : vector<2x4xi1>
  vector.constant_mask [1] : vector<i1>
  vector.multi_reduction <maxnumf>, %t, %f [0, 1] : vector<2x4xf32> to f32
  vector.contract {indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} %b, %b, %c : vector<4x2xi8>, vector<4x2xi8> into vector<2x2xi32>
  return
}
func.func @products(%d: f64, %h: vector<4xf16>, %b: vector<4xi8>, %wide: vector<16xi8>, %halves: vector<16xf16>,
    %doubles: vector<4xf64>, %floats: vector<16xf32>, %ints: vector<4xi32>, %eight: vector<8xi32>) {
  amdgpu.mfma 16x16x4 %d * %d + %doubles {negateA} blgp = none : f64, f64, vector<4xf64>
  amdgpu.mfma 32x32x8 %h * %h + %floats blgp = none : vector<4xf16>, vector<4xf16>, vector<16xf32>
  amdgpu.mfma 16x16x16 %b * %b + %ints blgp = none : vector<4xi8>, vector<4xi8>, vector<4xi32>
  amdgpu.wmma 16x16x16 %wide * %wide + %eight {clamp, unsignedA} : vector<16xi8>, vector<16xi8>, vector<8xi32>
  amdgpu.wmma 16x16x16 %halves * %halves + %halves {subwordOffset = 1 : i32} : vector<16xf16>, vector<16xf16>, vector<16xf16>
  return
}
func.func @others(%i: i32, %f: f32, %x: index, %p: !llvm.ptr, %r: !llvm.ptr<8>, %words: vector<4xi32>, %s: vector<16xi16>, %sum: vector<8xf32>) {
  affine.max affine_map<(d) -> (d, 2)>(%x)
  amdgpu.sched_barrier allow = <valu>
  arith.ceildivsi %i, %i : i32
  arith.ceildivui %i, %i : i32
  arith.floordivsi %i, %i : i32
  arith.fptoui %f : f32 to i32
  arith.remf %f, %f : f32
  gpu.subgroup_id : index
  index.and %x, %x
  index.ceildivu %x, %x
  index.divs %x, %x
  index.divu %x, %x
  index.floordivs %x, %x
  index.maxs %x, %x
  index.maxu %x, %x
  index.mins %x, %x
  index.minu %x, %x
  index.or %x, %x
  index.rems %x, %x
  index.shl %x, %x
  index.shrs %x, %x
  index.shru %x, %x
  index.sub %x, %x
  index.xor %x, %x
  llvm.and %i, %i : i32
  llvm.ashr %i, %i : i32
  llvm.lshr %i, %i : i32
  llvm.mul %i, %i : i32
  llvm.sdiv %i, %i : i32
  llvm.urem %i, %i : i32
  llvm.fdiv %f, %f : f32
  llvm.fsub %f, %f : f32
  llvm.fpext %f : f32 to f64
  llvm.fptrunc %f : f32 to f16
  llvm.fptosi %f : f32 to i32
  llvm.fptoui %f : f32 to i32
  llvm.sext %i : i32 to i64
  llvm.sitofp %i : i32 to f32
  llvm.intr.acos(%f) : (f32) -> f32
  llvm.intr.asin(%f) : (f32) -> f32
  llvm.intr.atan(%f) : (f32) -> f32
  llvm.intr.ceil(%f) : (f32) -> f32
  llvm.intr.cos(%f) : (f32) -> f32
  llvm.intr.cosh(%f) : (f32) -> f32
  llvm.intr.exp(%f) : (f32) -> f32
  llvm.intr.fabs(%f) : (f32) -> f32
  llvm.intr.floor(%f) : (f32) -> f32
  llvm.intr.log(%f) : (f32) -> f32
  llvm.intr.log10(%f) : (f32) -> f32
  llvm.intr.log2(%f) : (f32) -> f32
  llvm.intr.nearbyint(%f) : (f32) -> f32
  llvm.intr.rint(%f) : (f32) -> f32
  llvm.intr.round(%f) : (f32) -> f32
  llvm.intr.roundeven(%f) : (f32) -> f32
  llvm.intr.sin(%f) : (f32) -> f32
  llvm.intr.sinh(%f) : (f32) -> f32
  llvm.intr.sqrt(%f) : (f32) -> f32
  llvm.intr.tan(%f) : (f32) -> f32
  llvm.intr.tanh(%f) : (f32) -> f32
  llvm.intr.trunc(%f) : (f32) -> f32
  llvm.intr.atan2(%f, %f) : (f32, f32) -> f32
  llvm.intr.copysign(%f, %f) : (f32, f32) -> f32
  llvm.intr.pow(%f, %f) : (f32, f32) -> f32
  llvm.intr.fma(%f, %f, %f) : (f32, f32, f32) -> f32
  "llvm.intr.cttz"(%i) <{is_zero_poison = true}> : (i32) -> i32
  llvm.intr.lifetime.start %p : !llvm.ptr
  llvm.intr.lifetime.end %p : !llvm.ptr
  math.acos %f : f32
  math.acosh %f : f32
  math.asin %f : f32
  math.asinh %f : f32
  math.atan %f : f32
  math.atanh %f : f32
  math.cbrt %f : f32
  math.cos %f : f32
  math.cosh %f : f32
  math.erf %f : f32
  math.erfc %f : f32
  math.expm1 %f : f32
  math.isfinite %f : f32
  math.isinf %f : f32
  math.isnormal %f : f32
  math.log10 %f : f32
  math.log1p %f : f32
  math.round %f : f32
  math.roundeven %f : f32
  math.sin %f : f32
  math.sinh %f : f32
  math.tan %f : f32
  math.tanh %f : f32
  math.trunc %f : f32
  math.atan2 %f, %f : f32
  math.copysign %f, %f : f32
  math.powf %f, %f : f32
  math.cttz %i : i32
  math.ipowi %i, %i : i32
  rocdl.cos %f f32 -> f32
  rocdl.log %f f32 -> f32
  rocdl.rcp %f f32 -> f32
  rocdl.sin %f f32 -> f32
  rocdl.sqrt %f f32 -> f32
  rocdl.tanh %f f32 -> f32
  rocdl.fmed3 %f, %f, %f : f32
  rocdl.grid.dim.y : i32
  rocdl.grid.dim.z : i32
  rocdl.workgroup.dim.x : i32
  rocdl.workgroup.dim.z : i32
  rocdl.workgroup.id.x : i32
  rocdl.workgroup.id.y : i32
  rocdl.workitem.id.x : i32
  rocdl.workitem.id.z : i32
  rocdl.iglp.opt 1
  rocdl.s.wait.loadcnt 1
  rocdl.s.wait.storecnt 1
  rocdl.sched.group.barrier 8, 1, 0
  rocdl.mbcnt.hi %i, %i : (i32, i32) -> i32
  rocdl.raw.buffer.atomic.fadd %f, %words, %i, %i, %i : f32
  rocdl.raw.buffer.atomic.fmax %f, %words, %i, %i, %i : f32
  rocdl.raw.buffer.atomic.umin %i, %words, %i, %i, %i : i32
  rocdl.raw.ptr.buffer.atomic.fmax %f, %r, %i, %i, %i : f32
  rocdl.raw.ptr.buffer.atomic.smax %i, %r, %i, %i, %i : i32
  rocdl.wmma.bf16.16x16x16.bf16 %s, %s, %s : (vector<16xi16>, vector<16xi16>, vector<16xi16>) -> vector<16xi16>
  rocdl.wmma.f32.16x16x16.bf16 %s, %s, %sum : (vector<16xi16>, vector<16xi16>, vector<8xf32>) -> vector<8xf32>
  return
}
