// Each kernel that cannot be compiled has an error of its own.
// RUN: compile --target gfx942
gpu.module @kernels {
  gpu.func @unknown(%a: i32) kernel {
    "acme.frobnicate"(%a) : (i32) -> ()
    gpu.return
  }
  gpu.func @fine() kernel {
    gpu.return
  }
  gpu.func @greedy() workgroup(%tile: memref<32768xf32, #gpu.address_space<workgroup>>) kernel {
    %i = gpu.thread_id x
    %one = arith.constant 1.0 : f32
    memref.store %one, %tile[%i] : memref<32768xf32, #gpu.address_space<workgroup>>
    gpu.return
  }
}
