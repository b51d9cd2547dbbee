// The size in bytes is cut to 32 bits, so num_records is 0, with no diagnostic.
// Expected: correct addressing, or an error.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @f(%v: f32, %b: memref<1073741824xf32>, %i: i32) {
      amdgpu.raw_buffer_atomic_fadd %v -> %b[%i] : f32 -> memref<1073741824xf32>, i32
      return
    }
    gpu.func @four_gib_gfx942(%v: f32, %b: memref<1073741824xf32>, %i: i32) kernel {
      func.call @f(%v, %b, %i) : (f32, memref<1073741824xf32>, i32) -> ()
      gpu.return
    }
  }
}
