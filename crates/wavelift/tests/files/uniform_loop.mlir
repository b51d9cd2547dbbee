// A loop whose bounds are the same in every lane runs on the scalar unit.
// RUN: compile --target gfx942 --emit kir
// RUN: compile --target gfx942 --emit asm | code
gpu.module @kernels {
  gpu.func @power(%n: i32, %x: memref<64xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.thread_id x
    %zero = arith.constant 0 : i32
    %step = arith.constant 1 : i32
    %one = arith.constant 1.0 : f32
    %base = memref.load %x[%i] : memref<64xf32>
    %power = scf.for %k = %zero to %n step %step iter_args(%p = %one) -> f32 : i32 {
      %next = arith.mulf %p, %base : f32
      scf.yield %next : f32
    }
    memref.store %power, %x[%i] : memref<64xf32>
    gpu.return
  }
}
