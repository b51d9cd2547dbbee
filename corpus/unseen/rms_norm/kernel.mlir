// Scales each row by the inverse of its root mean square, and by a weight. Four threads share a row.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @rms_norm(%x: memref<32x96xf32>, %weight: memref<96xf32>, %y: memref<32x96xf32>)
        kernel attributes {known_block_size = array<i32: 4, 16, 1>} {
      %c4 = arith.constant 4 : index
      %c96 = arith.constant 96 : index
      %zero = arith.constant 0.0 : f32
      %count = arith.constant 96.0 : f32
      %epsilon = arith.constant 1.0e-5 : f32
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      %part = gpu.thread_id x
      %row = gpu.global_id y
      %own = scf.for %j = %part to %c96 step %c4 iter_args(%sum = %zero) -> f32 {
        %v = memref.load %x[%row, %j] : memref<32x96xf32>
        %next = math.fma %v, %v, %sum : f32
        scf.yield %next : f32
      }
      %size = gpu.subgroup_size : index
      %lanes = arith.index_cast %size : index to i32
      %a, %a_valid = gpu.shuffle xor %own, %one, %lanes : f32
      %pair = arith.addf %own, %a : f32
      %b, %b_valid = gpu.shuffle xor %pair, %two, %lanes : f32
      %total = arith.addf %pair, %b : f32
      %mean = arith.divf %total, %count : f32
      %padded = arith.addf %mean, %epsilon : f32
      %scale = math.rsqrt %padded : f32
      scf.for %j = %part to %c96 step %c4 {
        %v = memref.load %x[%row, %j] : memref<32x96xf32>
        %w = memref.load %weight[%j] : memref<96xf32>
        %unit = arith.mulf %v, %scale : f32
        %r = arith.mulf %unit, %w : f32
        memref.store %r, %y[%row, %j] : memref<32x96xf32>
      }
      gpu.return
    }
  }
}
