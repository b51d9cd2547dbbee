// Rotates each pair of f16 features by the angle of its position, from tables of cosines and sines.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @rotary_f16(%x: memref<12x64xf16>, %positions: memref<12xi32>, %cos: memref<20x32xf32>, %sin: memref<20x32xf32>)
        kernel attributes {known_block_size = array<i32: 32, 4, 1>} {
      %c2 = arith.constant 2 : index
      %pair = gpu.thread_id x
      %token = gpu.global_id y
      %first = arith.muli %pair, %c2 : index
      %raw = memref.load %positions[%token] : memref<12xi32>
      %position = arith.index_cast %raw : i32 to index
      %c = memref.load %cos[%position, %pair] : memref<20x32xf32>
      %s = memref.load %sin[%position, %pair] : memref<20x32xf32>
      %halves = vector.load %x[%token, %first] : memref<12x64xf16>, vector<2xf16>
      %wide = arith.extf %halves : vector<2xf16> to vector<2xf32>
      %a = vector.extract %wide[0] : f32 from vector<2xf32>
      %b = vector.extract %wide[1] : f32 from vector<2xf32>
      %ac = arith.mulf %a, %c : f32
      %bs = arith.mulf %b, %s : f32
      %as = arith.mulf %a, %s : f32
      %bc = arith.mulf %b, %c : f32
      %new_a = arith.subf %ac, %bs : f32
      %new_b = arith.addf %as, %bc : f32
      %half_done = vector.insert %new_a, %wide[0] : f32 into vector<2xf32>
      %rotated = vector.insert %new_b, %half_done[1] : f32 into vector<2xf32>
      %narrow = arith.truncf %rotated : vector<2xf32> to vector<2xf16>
      vector.store %narrow, %x[%token, %first] : memref<12x64xf16>, vector<2xf16>
      gpu.return
    }
  }
}
