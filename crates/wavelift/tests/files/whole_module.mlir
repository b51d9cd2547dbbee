// The whole text: the target id, the descriptor, and the arguments of a memref descriptor.
// RUN: compile --target gfx90a:xnack- --memref-abi descriptor --emit asm
gpu.module @kernels {
  gpu.func @clear(%x: memref<64xi32>) kernel {
    %i = gpu.thread_id x
    %zero = arith.constant 0 : i32
    memref.store %zero, %x[%i] : memref<64xi32>
    gpu.return
  }
}
