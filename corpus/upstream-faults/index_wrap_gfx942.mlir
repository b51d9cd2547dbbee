// Index 2^30 times 4 bytes wraps to offset 0, so the lowering updates element 0,
// while --canonicalize deletes the op as out of bounds. Expected: one answer.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @f(%v: f32, %b: memref<4xf32>) {
      %i = arith.constant 1073741824 : i32
      amdgpu.raw_buffer_atomic_fadd %v -> %b[%i] : f32 -> memref<4xf32>, i32
      return
    }
    gpu.func @index_wrap_gfx942(%v: f32, %b: memref<4xf32>) kernel {
      func.call @f(%v, %b) : (f32, memref<4xf32>) -> ()
      gpu.return
    }
  }
}
