// A matrix of 4-bit weights, eight to a word and centred on 8, times a vector, with a scale for each row.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @gemv_i4(%words: i32, %weights: memref<128x12xi32>, %x: memref<96xf32>, %scales: memref<128xf16>, %y: memref<128xf32>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %zero = arith.constant 0.0 : f32
      %shifts = arith.constant dense<[0, 4, 8, 12, 16, 20, 24, 28]> : vector<8xi32>
      %mask = arith.constant dense<15> : vector<8xi32>
      %centre = arith.constant dense<8> : vector<8xi32>
      %row = gpu.global_id x
      %count = arith.index_cast %words : i32 to index
      %sum = scf.for %w = %c0 to %count step %c1 iter_args(%acc = %zero) -> f32 {
        %word = memref.load %weights[%row, %w] : memref<128x12xi32>
        %copies = vector.broadcast %word : i32 to vector<8xi32>
        %shifted = arith.shrui %copies, %shifts : vector<8xi32>
        %nibbles = arith.andi %shifted, %mask : vector<8xi32>
        %centred = arith.subi %nibbles, %centre : vector<8xi32>
        %floats = arith.sitofp %centred : vector<8xi32> to vector<8xf32>
        %start = arith.muli %w, %c8 : index
        %inputs = vector.load %x[%start] : memref<96xf32>, vector<8xf32>
        %products = arith.mulf %floats, %inputs : vector<8xf32>
        %next = vector.reduction <add>, %products, %acc : vector<8xf32> into f32
        scf.yield %next : f32
      }
      %half = memref.load %scales[%row] : memref<128xf16>
      %scale = arith.extf %half : f16 to f32
      %r = arith.mulf %sum, %scale : f32
      memref.store %r, %y[%row] : memref<128xf32>
      gpu.return
    }
  }
}
