// Narrow floats, and the matrix operations beyond `amdgpu.mfma` and `amdgpu.wmma`.
func.func @arith(%f: f32, %h: vector<4xf16>, %n: vector<4xf4E2M1FN>, %b: f8E5M2, %s: f8E8M0FNU, %t: vector<4xf8E8M0FNU>) {
  %0 = arith.constant dense<[0.5, -6.0, 0.0, 1.5]> : vector<4xf4E2M1FN>
  %1 = arith.constant 4.480000e+02 : f8E4M3FN
  %2 = arith.constant 0x80 : f8E5M2FNUZ
  %3 = arith.scaling_extf %n, %t : vector<4xf4E2M1FN>, vector<4xf8E8M0FNU> to vector<4xf32>
  %4 = arith.scaling_extf %b, %f fastmath<nnan> : f8E5M2, f32 to bf16
  %5 = arith.scaling_truncf %h, %t : vector<4xf16>, vector<4xf8E8M0FNU> to vector<4xf6E2M3FN>
  %6 = arith.scaling_truncf %f, %s to_nearest_even : f32, f8E8M0FNU to f8E4M3FN
  return
}
func.func @packed(%f: f32, %i: i32, %h: vector<2xf16>, %b: f8E4M3FNUZ, %q: vector<4xf8E5M2>, %n: vector<8xf4E2M1FN>) {
  %0 = amdgpu.ext_packed_fp8 %b[0] : f8E4M3FNUZ to f32
  %1 = amdgpu.ext_packed_fp8 %q[1] : vector<4xf8E5M2> to vector<2xf32>
  %2 = amdgpu.scaled_ext_packed %n[3], %f : vector<8xf4E2M1FN> to vector<2xbf16>
  %3 = amdgpu.packed_trunc_2xfp8 %f, undef into undef[word 0] : f32 to vector<4xf8E4M3FN>
  %4 = amdgpu.packed_trunc_2xfp8 %f, %f into %q[word 1] : f32 to vector<4xf8E5M2> into vector<4xf8E5M2>
  %5 = amdgpu.packed_stoch_round_fp8 %f + %i into undef[2] : f32 to vector<4xf8E5M2FNUZ>
  %6 = amdgpu.packed_stoch_round_fp8 %f + %i into %q[3] : f32 to vector<4xf8E5M2> into vector<4xf8E5M2>
  %7 = amdgpu.packed_scaled_trunc %h into undef[1], %f : vector<2xf16> to vector<4xf8E4M3FN>
  %8 = amdgpu.packed_scaled_trunc %h into %n[2], %f : vector<2xf16> to vector<8xf4E2M1FN> into vector<8xf4E2M1FN>
  return
}
func.func @products(%h: vector<4xf16>, %g: vector<8xf16>, %b: vector<8xf8E5M2>, %d: vector<16xf8E4M3FN>, %n: vector<32xf4E2M1FN>,
    %x: vector<32xf6E3M2FN>, %c: vector<4xf32>, %j: vector<4xi8>, %k: vector<2xi16>, %s: f8E8M0FNU, %t: vector<4xf8E8M0FNU>,
    %w: vector<8xi32>, %e: vector<16xf32>, %i: i32) {
  %0 = amdgpu.sparse_mfma 16x16x32 %h * %g + %c sparse(%j : vector<4xi8>) {abid = 3 : i32} : vector<4xf16>, vector<8xf16>, vector<4xf32>
  %1 = amdgpu.sparse_mfma 16x16x64 %b * %d + %c sparse(%k : vector<2xi16>) : vector<8xf8E5M2>, vector<16xf8E4M3FN>, vector<4xf32>
  %2 = amdgpu.scaled_mfma 16x16x128 (%s[0] * %n) * (%t[2] * %x) + %c : f8E8M0FNU, vector<32xf4E2M1FN>, vector<4xf8E8M0FNU>, vector<32xf6E3M2FN>, vector<4xf32>
  %3 = rocdl.mfma.scale.f32.16x16x128.f8f6f4 %w, %w, %c, %i, %i, %i, %i, %i, %i : (vector<8xi32>, vector<8xi32>, vector<4xf32>, i32, i32, i32, i32, i32, i32) -> vector<4xf32>
  %4 = rocdl.mfma.scale.f32.32x32x64.f8f6f4 %w, %w, %e, %i, %i, %i, %i, %i, %i : (vector<8xi32>, vector<8xi32>, vector<16xf32>, i32, i32, i32, i32, i32, i32) -> vector<16xf32>
  %5 = rocdl.wmma.i32.16x16x16.iu4 %i, %i, %w {signA = true} : (i32, i32, vector<8xi32>) -> vector<8xi32>
  %6 = rocdl.wmma.i32.16x16x32.iu4 %i, %i, %w {clamp = true} : (i32, i32, vector<8xi32>) -> vector<8xi32>
  %7 = rocdl.wmma.f32.16x16x16.fp8_fp8 %w, %w, %c : (vector<8xi32>, vector<8xi32>, vector<4xf32>) -> vector<4xf32>
  %8 = rocdl.wmma.f32.16x16x16.fp8_bf8 %w, %w, %c : (vector<8xi32>, vector<8xi32>, vector<4xf32>) -> vector<4xf32>
  %9 = rocdl.wmma.f32.16x16x16.bf8_fp8 %w, %w, %c : (vector<8xi32>, vector<8xi32>, vector<4xf32>) -> vector<4xf32>
  %10 = rocdl.wmma.f32.16x16x16.bf8_bf8 %w, %w, %c : (vector<8xi32>, vector<8xi32>, vector<4xf32>) -> vector<4xf32>
  return
}
func.func @matrices(%m: memref<32x32xf16>, %y: memref<32x32xi8, 3>, %x: index, %h: f16) {
  %0 = gpu.subgroup_mma_load_matrix %m[%x, %x] {leadDimension = 32 : index} : memref<32x32xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
  %1 = gpu.subgroup_mma_load_matrix %m[%x, %x] {leadDimension = 32 : index, transpose} : memref<32x32xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
  %2 = gpu.subgroup_mma_load_matrix %y[%x, %x] {leadDimension = 32 : index} : memref<32x32xi8, 3> -> !gpu.mma_matrix<16x32xsi8, "AOp">
  %3 = gpu.subgroup_mma_constant_matrix %h : !gpu.mma_matrix<16x16xf16, "COp">
  %4 = gpu.subgroup_mma_compute %0, %1, %3 {b_transpose} : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf16, "COp">
  %5 = gpu.subgroup_mma_elementwise maxf %3, %4 : (!gpu.mma_matrix<16x16xf16, "COp">, !gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
  %6 = gpu.subgroup_mma_extract_thread_local %5[%x] : !gpu.mma_matrix<16x16xf16, "COp"> -> f16
  %7 = gpu.subgroup_mma_insert_thread_local %6, %5[%x] : f16, !gpu.mma_matrix<16x16xf16, "COp"> -> !gpu.mma_matrix<16x16xf16, "COp">
  gpu.subgroup_mma_store_matrix %7, %m[%x, %x] {leadDimension = 32 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<32x32xf16>
  return
}
func.func @conversions(%i32: i32, %i32x6: vector<6xi32>, %i16x2: vector<2xi16>, %f32: f32, %f32x2: vector<2xf32>,
    %f32x16: vector<16xf32>, %f32x32: vector<32xf32>, %f16: f16, %f16x2: vector<2xf16>, %f16x32: vector<32xf16>, %bf16: bf16,
    %bf16x2: vector<2xbf16>, %bf16x32: vector<32xbf16>) {
  %0 = rocdl.cvt.f32.fp8 %i32[2] : f32
  %1 = rocdl.cvt.f32.bf8 %i32[2] : f32
  %2 = rocdl.cvt.pk.f32.fp8 %i32[true] : vector<2xf32>
  %3 = rocdl.cvt.pk.f32.bf8 %i32[true] : vector<2xf32>
  %4 = rocdl.cvt.pk.fp8.f32 %f32, %f32 -> %i32[true] : i32
  %5 = rocdl.cvt.pk.bf8.f32 %f32, %f32 -> %i32[true] : i32
  %6 = rocdl.cvt.sr.fp8.f32 %f32, %i32 -> %i32[2] : i32
  %7 = rocdl.cvt.sr.bf8.f32 %f32, %i32 -> %i32[2] : i32
  %8 = rocdl.cvt.scalef32.pk.fp8.f32 %f32, %f32, %f32 -> %i16x2[true] : vector<2xi16>
  %9 = rocdl.cvt.scalef32.pk.bf8.f32 %f32, %f32, %f32 -> %i16x2[true] : vector<2xi16>
  %10 = rocdl.cvt.scalef32.sr.fp8.f32 %f32, %i32, %f32 -> %i32[2] : i32
  %11 = rocdl.cvt.scalef32.sr.bf8.f32 %f32, %i32, %f32 -> %i32[2] : i32
  %12 = rocdl.cvt.scalef32.pk.f32.fp8 %i32[true], %f32 : vector<2xf32>
  %13 = rocdl.cvt.scalef32.pk.f32.bf8 %i32[true], %f32 : vector<2xf32>
  %14 = rocdl.cvt.scalef32.f32.fp8 %i32[2], %f32 : f32
  %15 = rocdl.cvt.scalef32.f32.bf8 %i32[2], %f32 : f32
  %16 = rocdl.cvt.scalef32.pk.fp4.f32 %f32, %f32, %f32 -> %i32[2] : i32
  %17 = rocdl.cvt.scalef32.sr.pk.fp4.f32 %f32x2, %i32, %f32 -> %i32[2] : i32
  %18 = rocdl.cvt.scalef32.pk.f32.fp4 %i32[2], %f32 : vector<2xf32>
  %19 = rocdl.cvt.scalef32.pk.fp8.f16 %f16x2, %f32 -> %i16x2[true] : vector<2xi16>
  %20 = rocdl.cvt.scalef32.pk.bf8.f16 %f16x2, %f32 -> %i16x2[true] : vector<2xi16>
  %21 = rocdl.cvt.scalef32.sr.fp8.f16 %f16, %i32, %f32 -> %i32[2] : i32
  %22 = rocdl.cvt.scalef32.sr.bf8.f16 %f16, %i32, %f32 -> %i32[2] : i32
  %23 = rocdl.cvt.scalef32.pk.fp8.bf16 %bf16x2, %f32 -> %i16x2[true] : vector<2xi16>
  %24 = rocdl.cvt.scalef32.pk.bf8.bf16 %bf16x2, %f32 -> %i16x2[true] : vector<2xi16>
  %25 = rocdl.cvt.scalef32.sr.fp8.bf16 %bf16, %i32, %f32 -> %i32[2] : i32
  %26 = rocdl.cvt.scalef32.sr.bf8.bf16 %bf16, %i32, %f32 -> %i32[2] : i32
  %27 = rocdl.cvt.scalef32.pk.f16.fp8 %i32[true], %f32 : vector<2xf16>
  %28 = rocdl.cvt.scalef32.pk.f16.bf8 %i32[true], %f32 : vector<2xf16>
  %29 = rocdl.cvt.scalef32.f16.fp8 %i32[2], %f32 -> %f16x2[false] : vector<2xf16>
  %30 = rocdl.cvt.scalef32.f16.bf8 %i32[2], %f32 -> %f16x2[false] : vector<2xf16>
  %31 = rocdl.cvt.scalef32.pk.fp4.f16 %f16x2, %f32 -> %i32[2] : i32
  %32 = rocdl.cvt.scalef32.pk.fp4.bf16 %bf16x2, %f32 -> %i32[2] : i32
  %33 = rocdl.cvt.scalef32.sr.pk.fp4.f16 %f16x2, %i32, %f32 -> %i32[2] : i32
  %34 = rocdl.cvt.scalef32.sr.pk.fp4.bf16 %bf16x2, %i32, %f32 -> %i32[2] : i32
  %35 = rocdl.cvt.scalef32.pk.f16.fp4 %i32[2], %f32 : vector<2xf16>
  %36 = rocdl.cvt.scalef32.pk.bf16.fp4 %i32[2], %f32 : vector<2xbf16>
  %37 = rocdl.cvt.scalef32.2xpk16.fp6.f32 %f32x16, %f32x16, %f32 : vector<6xi32>
  %38 = rocdl.cvt.scalef32.2xpk16.bf6.f32 %f32x16, %f32x16, %f32 : vector<6xi32>
  %39 = rocdl.cvt.scalef32.sr.pk32.fp6.f32 %f32x32, %i32, %f32 : vector<6xi32>
  %40 = rocdl.cvt.scalef32.sr.pk32.bf6.f32 %f32x32, %i32, %f32 : vector<6xi32>
  %41 = rocdl.cvt.scalef32.pk32.f32.fp6 %i32x6, %f32 : vector<32xf32>
  %42 = rocdl.cvt.scalef32.pk32.f32.bf6 %i32x6, %f32 : vector<32xf32>
  %43 = rocdl.cvt.scalef32.pk32.fp6.f16 %f16x32, %f32 : vector<6xi32>
  %44 = rocdl.cvt.scalef32.pk32.fp6.bf16 %bf16x32, %f32 : vector<6xi32>
  %45 = rocdl.cvt.scalef32.pk32.bf6.f16 %f16x32, %f32 : vector<6xi32>
  %46 = rocdl.cvt.scalef32.pk32.bf6.bf16 %bf16x32, %f32 : vector<6xi32>
  %47 = rocdl.cvt.scalef32.sr.pk32.fp6.f16 %f16x32, %i32, %f32 : vector<6xi32>
  %48 = rocdl.cvt.scalef32.sr.pk32.fp6.bf16 %bf16x32, %i32, %f32 : vector<6xi32>
  %49 = rocdl.cvt.scalef32.sr.pk32.bf6.f16 %f16x32, %i32, %f32 : vector<6xi32>
  %50 = rocdl.cvt.scalef32.sr.pk32.bf6.bf16 %bf16x32, %i32, %f32 : vector<6xi32>
  %51 = rocdl.cvt.scalef32.pk32.f16.fp6 %i32x6, %f32 : vector<32xf16>
  %52 = rocdl.cvt.scalef32.pk32.bf16.fp6 %i32x6, %f32 : vector<32xbf16>
  %53 = rocdl.cvt.scalef32.pk32.f16.bf6 %i32x6, %f32 : vector<32xf16>
  %54 = rocdl.cvt.scalef32.pk32.bf16.bf6 %i32x6, %f32 : vector<32xbf16>
  %55 = rocdl.cvt.scalef32.pk.bf16.fp8 %i32[true], %f32 : vector<2xbf16>
  %56 = rocdl.cvt.scalef32.pk.bf16.bf8 %i32[true], %f32 : vector<2xbf16>
  return
}
