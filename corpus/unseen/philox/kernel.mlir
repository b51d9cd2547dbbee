// Ten rounds of the Philox 2x32 generator on a counter, as a float from 0 to 1 and as a raw word.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @philox(%key: i32, %offset: i32, %uniform: memref<256xf32>, %words: memref<256xi32>)
        kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c10 = arith.constant 10 : index
      %multiplier = arith.constant 0xD256D193 : i32
      %increment = arith.constant 0x9E3779B9 : i32
      %dropped = arith.constant 8 : i32
      %unit = arith.constant 0x33800000 : f32
      %i = gpu.global_id x
      %counter = arith.index_cast %i : index to i32
      %end:3 = scf.for %round = %c0 to %c10 step %c1 iter_args(%a = %counter, %b = %offset, %k = %key) -> (i32, i32, i32) {
        %low, %high = arith.mului_extended %a, %multiplier : i32
        %keyed = arith.xori %high, %k : i32
        %mixed = arith.xori %keyed, %b : i32
        %next_key = arith.addi %k, %increment : i32
        scf.yield %mixed, %low, %next_key : i32, i32, i32
      }
      %top = arith.shrui %end#0, %dropped : i32
      %whole = arith.uitofp %top : i32 to f32
      %fraction = arith.mulf %whole, %unit : f32
      memref.store %fraction, %uniform[%i] : memref<256xf32>
      memref.store %end#1, %words[%i] : memref<256xi32>
      gpu.return
    }
  }
}
