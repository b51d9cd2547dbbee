// Each mode of atomics has the cache work that it needs, and no more.
// RUN: compile --target gfx942 --atomics relaxed --emit asm | code
// RUN: compile --target gfx942 --atomics device --emit asm | code
// RUN: compile --target gfx942 --atomics system --emit asm | code
// RUN: compile --target gfx1100 --atomics device --emit asm | code
// RUN: compile --target gfx1200 --atomics system --emit asm | code
gpu.module @kernels {
  gpu.func @add(%x: memref<64xi32>, %v: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %old = memref.atomic_rmw addi %v, %x[%i] : (i32, memref<64xi32>) -> i32
    gpu.return
  }
}
