// The emulation splits a single-block region and the verifier rejects the result.
// Expected: compiles.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @f(%v: f32, %b: memref<64xf32>, %i: i32, %c: i1) {
      scf.if %c {
        amdgpu.raw_buffer_atomic_fmax %v -> %b[%i] : f32 -> memref<64xf32>, i32
      }
      return
    }
    gpu.func @scf_if_gfx942(%v: f32, %b: memref<64xf32>, %i: i32, %c: i1) kernel {
      func.call @f(%v, %b, %i, %c) : (f32, memref<64xf32>, i32, i1) -> ()
      gpu.return
    }
  }
}
