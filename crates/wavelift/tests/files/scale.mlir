// A guarded element-wise kernel, on a chip of each generation.
// RUN: compile --target gfx942 --emit kir
// RUN: compile --target gfx942 --emit asm | code
// RUN: compile --target gfx1030 --emit asm | code
// RUN: compile --target gfx1100 --emit asm | code
// RUN: compile --target gfx1200 --emit asm | code
gpu.module @kernels {
  gpu.func @scale(%n: i32, %a: f32, %x: memref<1024xf32>) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %i = gpu.global_id x
    %len = arith.index_castui %n : i32 to index
    %inside = arith.cmpi ult, %i, %len : index
    scf.if %inside {
      %v = memref.load %x[%i] : memref<1024xf32>
      %r = arith.mulf %a, %v : f32
      memref.store %r, %x[%i] : memref<1024xf32>
    }
    gpu.return
  }
}
