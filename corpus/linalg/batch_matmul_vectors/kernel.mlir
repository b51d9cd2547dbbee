// A batched matrix product, vectorised into broadcasting reads and a multi_reduction.
#map = affine_map<()[s0] -> (s0 * 8)>
#map1 = affine_map<()[s0] -> (s0 * 2)>
#map2 = affine_map<()[s0] -> (s0 * 4)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, 0, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, 0, d2, d1)>
module attributes {gpu.container_module, transform.with_named_sequence} {
  func.func @batch_matmul_vectors(%arg0: memref<2x8x4xf32>, %arg1: memref<2x4x16xf32>, %arg2: memref<2x8x16xf32>) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    gpu.launch_func  @batch_matmul_vectors_kernel::@batch_matmul_vectors_kernel blocks in (%c2, %c1, %c2) threads in (%c2, %c4, %c1)  args(%arg0 : memref<2x8x4xf32>, %arg1 : memref<2x4x16xf32>, %arg2 : memref<2x8x16xf32>)
    return
  }
  gpu.module @batch_matmul_vectors_kernel {
    gpu.func @batch_matmul_vectors_kernel(%arg0: memref<2x8x4xf32>, %arg1: memref<2x4x16xf32>, %arg2: memref<2x8x16xf32>) kernel attributes {known_block_size = array<i32: 2, 4, 1>, known_grid_size = array<i32: 2, 1, 2>} {
      %0 = ub.poison : f32
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %block_id_z = gpu.block_id  z
      %1 = affine.apply #map()[%block_id_y]
      %2 = affine.apply #map()[%block_id_x]
      %subview = memref.subview %arg0[%block_id_z, %1, 0] [1, 8, 4] [1, 1, 1] : memref<2x8x4xf32> to memref<1x8x4xf32, strided<[32, 4, 1], offset: ?>>
      %subview_0 = memref.subview %arg1[%block_id_z, 0, %2] [1, 4, 8] [1, 1, 1] : memref<2x4x16xf32> to memref<1x4x8xf32, strided<[64, 16, 1], offset: ?>>
      %subview_1 = memref.subview %arg2[%block_id_z, %1, %2] [1, 8, 8] [1, 1, 1] : memref<2x8x16xf32> to memref<1x8x8xf32, strided<[128, 16, 1], offset: ?>>
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %3 = affine.apply #map1()[%thread_id_y]
      %4 = affine.apply #map2()[%thread_id_x]
      %subview_2 = memref.subview %subview[0, %3, 0] [1, 2, 4] [1, 1, 1] : memref<1x8x4xf32, strided<[32, 4, 1], offset: ?>> to memref<1x2x4xf32, strided<[32, 4, 1], offset: ?>>
      %subview_3 = memref.subview %subview_0[0, 0, %4] [1, 4, 4] [1, 1, 1] : memref<1x4x8xf32, strided<[64, 16, 1], offset: ?>> to memref<1x4x4xf32, strided<[64, 16, 1], offset: ?>>
      %subview_4 = memref.subview %subview_1[0, %3, %4] [1, 2, 4] [1, 1, 1] : memref<1x8x8xf32, strided<[128, 16, 1], offset: ?>> to memref<1x2x4xf32, strided<[128, 16, 1], offset: ?>>
      %5 = vector.transfer_read %subview_2[%c0, %c0, %c0], %0 {in_bounds = [true, true, true, true], permutation_map = #map3} : memref<1x2x4xf32, strided<[32, 4, 1], offset: ?>>, vector<1x2x4x4xf32>
      %6 = vector.transfer_read %subview_3[%c0, %c0, %c0], %0 {in_bounds = [true, true, true, true], permutation_map = #map4} : memref<1x4x4xf32, strided<[64, 16, 1], offset: ?>>, vector<1x2x4x4xf32>
      %7 = vector.transfer_read %subview_4[%c0, %c0, %c0], %0 {in_bounds = [true, true, true]} : memref<1x2x4xf32, strided<[128, 16, 1], offset: ?>>, vector<1x2x4xf32>
      %8 = arith.mulf %5, %6 : vector<1x2x4x4xf32>
      %9 = vector.multi_reduction <add>, %8, %7 [3] : vector<1x2x4x4xf32> to vector<1x2x4xf32>
      vector.transfer_write %9, %subview_4[%c0, %c0, %c0] {in_bounds = [true, true, true]} : vector<1x2x4xf32>, memref<1x2x4xf32, strided<[128, 16, 1], offset: ?>>
      gpu.barrier
      gpu.return
    }
  }
}
