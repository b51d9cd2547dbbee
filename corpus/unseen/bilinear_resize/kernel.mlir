// Enlarges an image by bilinear interpolation, and repeats its last row and column.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @bilinear_resize(%ratio: f32, %small: memref<6x12xf32>, %large: memref<16x32xf32>)
        kernel attributes {known_block_size = array<i32: 32, 4, 1>} {
      %one = arith.constant 1 : i32
      %x_id = gpu.global_id x
      %x_int = arith.index_cast %x_id : index to i32
      %x_float = arith.sitofp %x_int : i32 to f32
      %x_at = arith.mulf %x_float, %ratio : f32
      %x_floor = math.floor %x_at : f32
      %x_part = arith.subf %x_at, %x_floor : f32
      %x_near = arith.fptosi %x_floor : f32 to i32
      %x_next = arith.addi %x_near, %one : i32
      %x_last = arith.constant 11 : i32
      %x_far = arith.minsi %x_next, %x_last : i32
      %x0 = arith.index_cast %x_near : i32 to index
      %x1 = arith.index_cast %x_far : i32 to index
      %y_id = gpu.global_id y
      %y_int = arith.index_cast %y_id : index to i32
      %y_float = arith.sitofp %y_int : i32 to f32
      %y_at = arith.mulf %y_float, %ratio : f32
      %y_floor = math.floor %y_at : f32
      %y_part = arith.subf %y_at, %y_floor : f32
      %y_near = arith.fptosi %y_floor : f32 to i32
      %y_next = arith.addi %y_near, %one : i32
      %y_last = arith.constant 5 : i32
      %y_far = arith.minsi %y_next, %y_last : i32
      %y0 = arith.index_cast %y_near : i32 to index
      %y1 = arith.index_cast %y_far : i32 to index
      %p00 = memref.load %small[%y0, %x0] : memref<6x12xf32>
      %p01 = memref.load %small[%y0, %x1] : memref<6x12xf32>
      %d0 = arith.subf %p01, %p00 : f32
      %row0 = math.fma %d0, %x_part, %p00 : f32
      %p10 = memref.load %small[%y1, %x0] : memref<6x12xf32>
      %p11 = memref.load %small[%y1, %x1] : memref<6x12xf32>
      %d1 = arith.subf %p11, %p10 : f32
      %row1 = math.fma %d1, %x_part, %p10 : f32
      %d = arith.subf %row1, %row0 : f32
      %r = math.fma %d, %y_part, %row0 : f32
      memref.store %r, %large[%y_id, %x_id] : memref<16x32xf32>
      gpu.return
    }
  }
}
