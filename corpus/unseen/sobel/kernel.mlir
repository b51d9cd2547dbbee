// Sobel's edge filter on bytes, with the sum of both magnitudes saturated.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @sobel(%image: memref<18x34xi8>, %edges: memref<16x32xi8>)
        kernel attributes {known_block_size = array<i32: 16, 8, 1>} {
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %limit = arith.constant 255 : i32
      %x0 = gpu.global_id x
      %y0 = gpu.global_id y
      %x1 = arith.addi %x0, %c1 : index
      %x2 = arith.addi %x0, %c2 : index
      %y1 = arith.addi %y0, %c1 : index
      %y2 = arith.addi %y0, %c2 : index
      %b00 = memref.load %image[%y0, %x0] : memref<18x34xi8>
      %p00 = arith.extui %b00 : i8 to i32
      %b01 = memref.load %image[%y0, %x1] : memref<18x34xi8>
      %p01 = arith.extui %b01 : i8 to i32
      %b02 = memref.load %image[%y0, %x2] : memref<18x34xi8>
      %p02 = arith.extui %b02 : i8 to i32
      %b10 = memref.load %image[%y1, %x0] : memref<18x34xi8>
      %p10 = arith.extui %b10 : i8 to i32
      %b12 = memref.load %image[%y1, %x2] : memref<18x34xi8>
      %p12 = arith.extui %b12 : i8 to i32
      %b20 = memref.load %image[%y2, %x0] : memref<18x34xi8>
      %p20 = arith.extui %b20 : i8 to i32
      %b21 = memref.load %image[%y2, %x1] : memref<18x34xi8>
      %p21 = arith.extui %b21 : i8 to i32
      %b22 = memref.load %image[%y2, %x2] : memref<18x34xi8>
      %p22 = arith.extui %b22 : i8 to i32
      %left_ends = arith.addi %p00, %p20 : i32
      %left_middle = arith.addi %p10, %p10 : i32
      %left = arith.addi %left_ends, %left_middle : i32
      %right_ends = arith.addi %p02, %p22 : i32
      %right_middle = arith.addi %p12, %p12 : i32
      %right = arith.addi %right_ends, %right_middle : i32
      %top_ends = arith.addi %p00, %p02 : i32
      %top_middle = arith.addi %p01, %p01 : i32
      %top = arith.addi %top_ends, %top_middle : i32
      %bottom_ends = arith.addi %p20, %p22 : i32
      %bottom_middle = arith.addi %p21, %p21 : i32
      %bottom = arith.addi %bottom_ends, %bottom_middle : i32
      %gx = arith.subi %right, %left : i32
      %gy = arith.subi %bottom, %top : i32
      %ax = math.absi %gx : i32
      %ay = math.absi %gy : i32
      %sum = arith.addi %ax, %ay : i32
      %clamped = arith.minsi %sum, %limit : i32
      %edge = arith.trunci %clamped : i32 to i8
      memref.store %edge, %edges[%y0, %x0] : memref<16x32xi8>
      gpu.return
    }
  }
}
