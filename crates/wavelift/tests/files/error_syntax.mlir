// RUN: compile --target gfx942
gpu.module @kernels {
  gpu.func @k(%a: i32) kernel {
    %sum = arith.addi %a, %b : i32
    gpu.return
  }
}
