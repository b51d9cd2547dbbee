// A matrix product, vectorised into outer products.
#map = affine_map<()[s0] -> (s0 * 16)>
#map1 = affine_map<()[s0] -> (s0 * 4)>
module attributes {gpu.container_module, transform.with_named_sequence} {
  func.func @matmul_outer_products(%arg0: memref<16x4xf32>, %arg1: memref<4x32xf32>, %arg2: memref<16x32xf32>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func  @matmul_outer_products_kernel::@matmul_outer_products_kernel blocks in (%c2, %c1, %c1) threads in (%c4, %c4, %c1)  args(%arg0 : memref<16x4xf32>, %arg1 : memref<4x32xf32>, %arg2 : memref<16x32xf32>)
    return
  }
  gpu.module @matmul_outer_products_kernel {
    gpu.func @matmul_outer_products_kernel(%arg0: memref<16x4xf32>, %arg1: memref<4x32xf32>, %arg2: memref<16x32xf32>) kernel attributes {known_block_size = array<i32: 4, 4, 1>, known_grid_size = array<i32: 2, 1, 1>} {
      %0 = ub.poison : f32
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %1 = affine.apply #map()[%block_id_y]
      %2 = affine.apply #map()[%block_id_x]
      %subview = memref.subview %arg0[%1, 0] [16, 4] [1, 1] : memref<16x4xf32> to memref<16x4xf32, strided<[4, 1], offset: ?>>
      %subview_0 = memref.subview %arg1[0, %2] [4, 16] [1, 1] : memref<4x32xf32> to memref<4x16xf32, strided<[32, 1], offset: ?>>
      %subview_1 = memref.subview %arg2[%1, %2] [16, 16] [1, 1] : memref<16x32xf32> to memref<16x16xf32, strided<[32, 1], offset: ?>>
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %3 = affine.apply #map1()[%thread_id_y]
      %4 = affine.apply #map1()[%thread_id_x]
      %subview_2 = memref.subview %subview[%3, 0] [4, 4] [1, 1] : memref<16x4xf32, strided<[4, 1], offset: ?>> to memref<4x4xf32, strided<[4, 1], offset: ?>>
      %subview_3 = memref.subview %subview_0[0, %4] [4, 4] [1, 1] : memref<4x16xf32, strided<[32, 1], offset: ?>> to memref<4x4xf32, strided<[32, 1], offset: ?>>
      %subview_4 = memref.subview %subview_1[%3, %4] [4, 4] [1, 1] : memref<16x16xf32, strided<[32, 1], offset: ?>> to memref<4x4xf32, strided<[32, 1], offset: ?>>
      %5 = vector.transfer_read %subview_2[%c0, %c0], %0 {in_bounds = [true, true]} : memref<4x4xf32, strided<[4, 1], offset: ?>>, vector<4x4xf32>
      %6 = vector.transfer_read %subview_3[%c0, %c0], %0 {in_bounds = [true, true]} : memref<4x4xf32, strided<[32, 1], offset: ?>>, vector<4x4xf32>
      %7 = vector.transfer_read %subview_4[%c0, %c0], %0 {in_bounds = [true, true]} : memref<4x4xf32, strided<[32, 1], offset: ?>>, vector<4x4xf32>
      %8 = vector.transpose %5, [1, 0] : vector<4x4xf32> to vector<4x4xf32>
      %9 = vector.extract %8[0] : vector<4xf32> from vector<4x4xf32>
      %10 = vector.extract %6[0] : vector<4xf32> from vector<4x4xf32>
      %11 = vector.outerproduct %9, %10, %7 {kind = #vector.kind<add>} : vector<4xf32>, vector<4xf32>
      %12 = vector.extract %8[1] : vector<4xf32> from vector<4x4xf32>
      %13 = vector.extract %6[1] : vector<4xf32> from vector<4x4xf32>
      %14 = vector.outerproduct %12, %13, %11 {kind = #vector.kind<add>} : vector<4xf32>, vector<4xf32>
      %15 = vector.extract %8[2] : vector<4xf32> from vector<4x4xf32>
      %16 = vector.extract %6[2] : vector<4xf32> from vector<4x4xf32>
      %17 = vector.outerproduct %15, %16, %14 {kind = #vector.kind<add>} : vector<4xf32>, vector<4xf32>
      %18 = vector.extract %8[3] : vector<4xf32> from vector<4x4xf32>
      %19 = vector.extract %6[3] : vector<4xf32> from vector<4x4xf32>
      %20 = vector.outerproduct %18, %19, %17 {kind = #vector.kind<add>} : vector<4xf32>, vector<4xf32>
      vector.transfer_write %20, %subview_4[%c0, %c0] {in_bounds = [true, true]} : vector<4x4xf32>, memref<4x4xf32, strided<[32, 1], offset: ?>>
      gpu.barrier
      gpu.return
    }
  }
}
