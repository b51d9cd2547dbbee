// The gravitational pull on each of n bodies. A body is its position and its mass.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @n_body(%n: i32, %bodies: memref<128x4xf32>, %pull: memref<128x4xf32>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zeros = arith.constant dense<0.0> : vector<4xf32>
      %softening = arith.constant 0.25 : f32
      %i = gpu.global_id x
      %count = arith.index_cast %n : i32 to index
      %own = vector.load %bodies[%i, %c0] : memref<128x4xf32>, vector<4xf32>
      %sum = scf.for %j = %c0 to %count step %c1 iter_args(%acc = %zeros) -> vector<4xf32> {
        %other = vector.load %bodies[%j, %c0] : memref<128x4xf32>, vector<4xf32>
        %d = arith.subf %other, %own : vector<4xf32>
        %dx = vector.extract %d[0] : f32 from vector<4xf32>
        %dy = vector.extract %d[1] : f32 from vector<4xf32>
        %dz = vector.extract %d[2] : f32 from vector<4xf32>
        %mass = vector.extract %other[3] : f32 from vector<4xf32>
        %r0 = math.fma %dx, %dx, %softening : f32
        %r1 = math.fma %dy, %dy, %r0 : f32
        %r2 = math.fma %dz, %dz, %r1 : f32
        %inverse = math.rsqrt %r2 : f32
        %square = arith.mulf %inverse, %inverse : f32
        %weighted = arith.mulf %mass, %inverse : f32
        %strength = arith.mulf %square, %weighted : f32
        %each = vector.broadcast %strength : f32 to vector<4xf32>
        %next = math.fma %d, %each, %acc : vector<4xf32>
        scf.yield %next : vector<4xf32>
      }
      vector.store %sum, %pull[%i, %c0] : memref<128x4xf32>, vector<4xf32>
      gpu.return
    }
  }
}
