// RUN: compile --target gfx90a --explain -o /dev/null
// RUN: compile --target gfx950 --explain --atomics relaxed -o /dev/null
// RUN: compile --target gfx942 --float-atomics native -o /dev/null
gpu.module @kernels {
  gpu.func @update(%x: memref<64xf32>, %y: memref<64xf32>, %a: f32, %b: f32) kernel {
    %i = gpu.thread_id x
    %sum = memref.atomic_rmw addf %a, %x[%i] : (f32, memref<64xf32>) -> f32
    %max = arith.maximumf %sum, %b : f32
    %old = memref.atomic_rmw maxnumf %max, %y[%i] : (f32, memref<64xf32>) -> f32
    gpu.return
  }
}
