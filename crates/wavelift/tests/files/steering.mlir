// Waits and hints stay where they are written, and no load moves up across a scheduling barrier.
// RUN: compile --target gfx942 --emit asm | code
// RUN: compile --target gfx1201 --emit asm | code
gpu.module @m {
  gpu.func @k(%m: memref<256xf32>) workgroup(%tile: memref<256xf32, 3>) kernel {
    %thread = rocdl.workitem.id.x : i32
    %i = arith.index_castui %thread : i32 to index
    %buffer = amdgpu.fat_raw_buffer_cast %m
      : memref<256xf32> to memref<256xf32, #amdgpu.address_space<fat_raw_buffer>>
    %a = memref.load %buffer[%i] : memref<256xf32, #amdgpu.address_space<fat_raw_buffer>>
    %left = amdgpu.dpp %a %a row_shr(1 : i32) {bound_ctrl = true} : f32
    %sum = arith.addf %a, %left : f32
    amdgpu.sched_barrier allow = <none>
    %b = memref.load %m[%i] : memref<256xf32>
    memref.store %sum, %tile[%i] : memref<256xf32, 3>
    amdgpu.memory_counter_wait ds(0)
    rocdl.s.barrier.signal id = -1
    rocdl.s.setprio 1
    rocdl.s.barrier.wait id = -1
    %c = affine.load %tile[0] : memref<256xf32, 3>
    %kept = amdgpu.dpp %b %c row_mirror {row_mask = 1 : i32} : f32
    memref.store %kept, %m[%i] : memref<256xf32>
    gpu.return
  }
}
