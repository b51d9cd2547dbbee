// RUN: mlir-opt -split-input-file -amdgpu-emulate-atomics=chipset=gfx90a %s | FileCheck %s --check-prefixes=ALL,MAX-LOOP,BF16-LOOP
// RUN: mlir-opt %s --split-input-file --amdgpu-emulate-atomics=chipset=gfx950 | FileCheck %s --check-prefixes=ALL,MAX-LOOP,BF16-KEPT
// RUN: mlir-opt %s -split-input-file -amdgpu-emulate-atomics=chipset=gfx1100 | FileCheck %s --check-prefixes=ALL,MAX-KEPT,BF16-LOOP
// RUN: mlir-opt %s -split-input-file -amdgpu-emulate-atomics=chipset=gfx1201 | FileCheck %s --check-prefixes=ALL,MAX-KEPT,BF16-KEPT

// The loop takes the atomic's place between its neighbours, and both accesses keep its attributes.
// ALL-LABEL: func.func @peak(%arg0: memref<?xf32>, %arg1: i32, %arg2: f32) {
// ALL-NEXT:        gpu.printf "lane %d\0A", %arg1 : i32
// MAX-KEPT-NEXT:   amdgpu.raw_buffer_atomic_fmax {indexOffset = 9 : i32, tag} %arg2 -> %arg0[%arg1]
// MAX-LOOP-NEXT:   %0 = amdgpu.raw_buffer_load {indexOffset = 9 : i32, tag} %arg0[%arg1]
// MAX-LOOP-NEXT:   cf.br ^bb1(%0 : f32)
// MAX-LOOP-NEXT: ^bb1(%1: f32):
// MAX-LOOP-NEXT:   %2 = arith.maximumf %arg2, %1 : f32
// MAX-LOOP-NEXT:   %3 = amdgpu.raw_buffer_atomic_cmpswap {indexOffset = 9 : i32, tag} %2, %1 -> %arg0[%arg1]
// MAX-LOOP-NEXT:   %4 = arith.bitcast %1 : f32 to i32
// MAX-LOOP-NEXT:   %5 = arith.bitcast %3 : f32 to i32
// MAX-LOOP-NEXT:   %6 = arith.cmpi eq, %5, %4 : i32
// MAX-LOOP-NEXT:   cf.cond_br %6, ^bb2, ^bb1(%3 : f32)
// MAX-LOOP-NEXT: ^bb2:
// ALL-NEXT:        gpu.printf "done"
func.func @peak(%peaks: memref<?xf32>, %at: i32, %height: f32) {
  gpu.printf "lane %d\n", %at : i32
  amdgpu.raw_buffer_atomic_fmax {tag, boundsCheck = true, indexOffset = 9 : i32} %height -> %peaks[%at] : f32 -> memref<?xf32>, i32
  gpu.printf "done"
  func.return
}

// -----

// A pair is compared as one word.
// ALL-LABEL: func.func @gradient
// BF16-KEPT-NEXT: amdgpu.raw_buffer_atomic_fadd
// BF16-LOOP:      arith.addf {{.*}} : vector<2xbf16>
// BF16-LOOP-COUNT-2: vector.extract %{{[0-9]+}}[0] : i32 from vector<1xi32>
// BF16-LOOP-NEXT: arith.cmpi eq
func.func @gradient(%sums: memref<32xbf16>, %at: i32, %pair: vector<2xbf16>) {
  amdgpu.raw_buffer_atomic_fadd %pair -> %sums[%at] : vector<2xbf16> -> memref<32xbf16>, i32
  return
}
