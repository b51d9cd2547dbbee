// The emulation uses arith.maximumf and stores NaN. The native instruction, as
// used on gfx1100, ignores a quiet NaN. Expected: memory keeps its number.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @f(%b: memref<64xf32>, %i: i32) {
      %nan = arith.constant 0x7FC00000 : f32
      amdgpu.raw_buffer_atomic_fmax %nan -> %b[%i] : f32 -> memref<64xf32>, i32
      return
    }
    gpu.func @nan_gfx942(%b: memref<64xf32>, %i: i32) kernel {
      func.call @f(%b, %i) : (memref<64xf32>, i32) -> ()
      gpu.return
    }
  }
}
