// RUN: compile --target gfx942 --emit kir --print-after unroll
// RUN: compile --target opencl --emit kir --disable-pass unroll --disable-pass promote
gpu.module @kernels {
  gpu.func @reverse(%data: memref<2xf32>) kernel {
    %copy = memref.alloca() : memref<2xf32>
    memref.copy %data, %copy : memref<2xf32> to memref<2xf32>
    affine.for %i = 0 to 2 {
      %x = affine.load %copy[1 - %i] : memref<2xf32>
      affine.store %x, %data[%i] : memref<2xf32>
    }
    gpu.return
  }
}
