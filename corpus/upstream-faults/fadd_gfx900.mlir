// gfx900 has no buffer float add. MLIR 22 leaves the op native and llc aborts.
// MLIR 19 emulates it. Expected: a compare-and-swap loop.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @f(%v: f32, %b: memref<64xf32>, %i: i32) {
      amdgpu.raw_buffer_atomic_fadd %v -> %b[%i] : f32 -> memref<64xf32>, i32
      return
    }
    gpu.func @fadd_gfx900(%v: f32, %b: memref<64xf32>, %i: i32) kernel {
      func.call @f(%v, %b, %i) : (f32, memref<64xf32>, i32) -> ()
      gpu.return
    }
  }
}
