// RUN: mlir-opt %s -split-input-file -verify-diagnostics -convert-amdgpu-to-rocdl=chipset=gfx908 | FileCheck %s --check-prefixes=ALL,CDNA,ASM
// RUN: mlir-opt %s -split-input-file -verify-diagnostics -convert-amdgpu-to-rocdl=chipset=gfx942 | FileCheck %s --check-prefixes=ALL,CDNA,ONE
// RUN: mlir-opt %s -split-input-file -verify-diagnostics -convert-amdgpu-to-rocdl=chipset=gfx1100 | FileCheck %s --check-prefixes=ALL,RDNA,ONE
// RUN: mlir-opt %s -split-input-file -verify-diagnostics -convert-amdgpu-to-rocdl=chipset=gfx1200 | FileCheck %s --check-prefixes=ALL,RDNA,SPLIT
// RUN: mlir-opt %s -split-input-file -verify-diagnostics -convert-amdgpu-to-rocdl=chipset=gfx1250 | FileCheck %s --check-prefixes=ALL,WIDE,SPLIT

// ALL: #mmra_tag = #llvm.mmra_tag<"amdgpu-synchronize-as":"local">

// ALL-LABEL: func.func @unchecked_row
// CDNA: %[[SIZE:.+]] = llvm.mlir.constant(96 : i64)
// RDNA: %[[SIZE:.+]] = llvm.mlir.constant(96 : i64)
// WIDE: %[[SIZE:.+]] = llvm.mlir.constant(35184372088831 : i64)
// CDNA: %[[FLAGS:.+]] = llvm.mlir.constant(159744 : i32)
// RDNA: %[[FLAGS:.+]] = llvm.mlir.constant(553807872 : i32)
// WIDE: %[[FLAGS:.+]] = llvm.mlir.constant(0 : i32)
// ALL:  %[[BUFFER:.+]] = rocdl.make.buffer.rsrc %{{.+}}, %[[SIZE]], %[[FLAGS]] : <1> to <8>
// ALL:  %[[WORDS:.+]] = rocdl.raw.ptr.buffer.load %[[BUFFER]], {{.+}} : vector<2xi32>
// ALL:  llvm.bitcast %[[WORDS]] : vector<2xi32> to vector<4xf16>
func.func @unchecked_row(%rows: memref<6x8xf16, 1>, %y: i32, %x: i32) -> vector<4xf16> {
  %row = amdgpu.raw_buffer_load {boundsCheck = false} %rows[%y, %x] : memref<6x8xf16, 1>, i32, i32 -> vector<4xf16>
  return %row : vector<4xf16>
}

// ALL-LABEL: func.func @meet
// ALL-NEXT:   llvm.fence syncscope("workgroup") release {llvm.mmra = #mmra_tag}
// ASM-NEXT:   llvm.inline_asm has_side_effects asm_dialect = att "{{.*}}s_barrier", ""
// ONE-NEXT:   rocdl.s.barrier
// SPLIT-NEXT: rocdl.s.barrier.signal id = -1
// SPLIT-NEXT: rocdl.s.barrier.wait id = -1
// ALL-NEXT:   llvm.fence syncscope("workgroup") acquire {llvm.mmra = #mmra_tag}
// ALL-NEXT:   rocdl.sched.barrier 1280
func.func @meet() {
  amdgpu.lds_barrier
  amdgpu.sched_barrier allow = <ds_read|transcendental>
  return
}

// -----

func.func @too_wide(%m: memref<64xf32>, %i: i32) {
  // expected-error @below {{no more than 128 bits}}
  // expected-error @below {{failed to legalize operation 'amdgpu.raw_buffer_load'}}
  %v = amdgpu.raw_buffer_load %m[%i] : memref<64xf32>, i32 -> vector<8xf32>
  return
}
