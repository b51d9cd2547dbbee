// The maximum of short rows of dynamic length, as a masked multi_reduction.
#map = affine_map<()[s0] -> (s0 * 4)>
#map1 = affine_map<()[s0] -> (s0 * 2)>
module attributes {gpu.container_module, transform.with_named_sequence} {
  func.func @row_max_masked(%arg0: memref<12x?xf32>, %arg1: memref<12xf32>) {
    %c3 = arith.constant 3 : index
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    gpu.launch_func  @row_max_masked_kernel::@row_max_masked_kernel blocks in (%c3, %c1, %c1) threads in (%c2, %c1, %c1)  args(%arg0 : memref<12x?xf32>, %arg1 : memref<12xf32>)
    return
  }
  gpu.module @row_max_masked_kernel {
    gpu.func @row_max_masked_kernel(%arg0: memref<12x?xf32>, %arg1: memref<12xf32>) kernel attributes {known_block_size = array<i32: 2, 1, 1>, known_grid_size = array<i32: 3, 1, 1>} {
      %0 = ub.poison : f32
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %c1 = arith.constant 1 : index
      %dim = memref.dim %arg0, %c1 : memref<12x?xf32>
      %block_id_x = gpu.block_id  x
      %1 = affine.apply #map()[%block_id_x]
      %subview = memref.subview %arg0[%1, 0] [4, %dim] [1, 1] : memref<12x?xf32> to memref<4x?xf32, strided<[?, 1], offset: ?>>
      %subview_0 = memref.subview %arg1[%1] [4] [1] : memref<12xf32> to memref<4xf32, strided<[1], offset: ?>>
      %thread_id_x = gpu.thread_id  x
      %2 = affine.apply #map1()[%thread_id_x]
      %subview_1 = memref.subview %subview[%2, 0] [2, %dim] [1, 1] : memref<4x?xf32, strided<[?, 1], offset: ?>> to memref<2x?xf32, strided<[?, 1], offset: ?>>
      %subview_2 = memref.subview %subview_0[%2] [2] [1] : memref<4xf32, strided<[1], offset: ?>> to memref<2xf32, strided<[1], offset: ?>>
      %3 = vector.create_mask %c2, %dim : vector<2x8xi1>
      %4 = vector.mask %3 { vector.transfer_read %subview_1[%c0, %c0], %0 {in_bounds = [true, true]} : memref<2x?xf32, strided<[?, 1], offset: ?>>, vector<2x8xf32> } : vector<2x8xi1> -> vector<2x8xf32>
      %5 = vector.transfer_read %subview_2[%c0], %0 {in_bounds = [true]} : memref<2xf32, strided<[1], offset: ?>>, vector<2xf32>
      %6 = vector.mask %3 { vector.multi_reduction <maximumf>, %4, %5 [1] : vector<2x8xf32> to vector<2xf32> } : vector<2x8xi1> -> vector<2xf32>
      vector.transfer_write %6, %subview_2[%c0] {in_bounds = [true]} : vector<2xf32>, memref<2xf32, strided<[1], offset: ?>>
      gpu.barrier
      gpu.return
    }
  }
}
