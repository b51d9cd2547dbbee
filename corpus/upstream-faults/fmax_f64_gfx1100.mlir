// gfx11 and gfx120x have no f64 buffer max. The op is left native and llc aborts.
// Expected: a 64-bit compare-and-swap loop.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @f(%v: f64, %b: memref<64xf64>, %i: i32) {
      amdgpu.raw_buffer_atomic_fmax %v -> %b[%i] : f64 -> memref<64xf64>, i32
      return
    }
    gpu.func @fmax_f64_gfx1100(%v: f64, %b: memref<64xf64>, %i: i32) kernel {
      func.call @f(%v, %b, %i) : (f64, memref<64xf64>, i32) -> ()
      gpu.return
    }
  }
}
