// Lowered as acq_rel at system scope without metadata, so LLVM 22 emits a
// compare-and-swap loop although global_atomic_add_f32 exists. LLVM 19 used it.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @f(%v: f32, %b: memref<64xf32, 1>, %i: index) {
      %old = memref.atomic_rmw addf %v, %b[%i] : (f32, memref<64xf32, 1>) -> f32
      return
    }
    gpu.func @memref_addf_gfx942(%v: f32, %b: memref<64xf32, 1>, %i: index) kernel {
      func.call @f(%v, %b, %i) : (f32, memref<64xf32, 1>, index) -> ()
      gpu.return
    }
  }
}
