// A 1-D convolution, vectorised into slices and contractions.
#map = affine_map<()[s0] -> (s0 * 2)>
#map1 = affine_map<()[s0] -> (s0 * 8)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d3, d2)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module attributes {gpu.container_module, transform.with_named_sequence} {
  func.func @conv_1d_vectors(%arg0: memref<4x18x4xf32>, %arg1: memref<3x4x8xf32>, %arg2: memref<4x16x8xf32>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func  @conv_1d_vectors_kernel::@conv_1d_vectors_kernel blocks in (%c2, %c2, %c1) threads in (%c4, %c2, %c1)  args(%arg0 : memref<4x18x4xf32>, %arg2 : memref<4x16x8xf32>, %arg1 : memref<3x4x8xf32>)
    return
  }
  gpu.module @conv_1d_vectors_kernel {
    gpu.func @conv_1d_vectors_kernel(%arg0: memref<4x18x4xf32>, %arg1: memref<4x16x8xf32>, %arg2: memref<3x4x8xf32>) kernel attributes {known_block_size = array<i32: 4, 2, 1>, known_grid_size = array<i32: 2, 2, 1>} {
      %cst = arith.constant 0.000000e+00 : f32
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %0 = affine.apply #map()[%block_id_y]
      %1 = affine.apply #map1()[%block_id_x]
      %subview = memref.subview %arg0[%0, %1, 0] [2, 10, 4] [1, 1, 1] : memref<4x18x4xf32> to memref<2x10x4xf32, strided<[72, 4, 1], offset: ?>>
      %subview_0 = memref.subview %arg1[%0, %1, 0] [2, 8, 8] [1, 1, 1] : memref<4x16x8xf32> to memref<2x8x8xf32, strided<[128, 8, 1], offset: ?>>
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %2 = affine.apply #map()[%thread_id_x]
      %subview_1 = memref.subview %subview[%thread_id_y, %2, 0] [1, 4, 4] [1, 1, 1] : memref<2x10x4xf32, strided<[72, 4, 1], offset: ?>> to memref<1x4x4xf32, strided<[72, 4, 1], offset: ?>>
      %subview_2 = memref.subview %subview_0[%thread_id_y, %2, 0] [1, 2, 8] [1, 1, 1] : memref<2x8x8xf32, strided<[128, 8, 1], offset: ?>> to memref<1x2x8xf32, strided<[128, 8, 1], offset: ?>>
      %3 = vector.transfer_read %subview_1[%c0, %c0, %c0], %cst {in_bounds = [true, true, true]} : memref<1x4x4xf32, strided<[72, 4, 1], offset: ?>>, vector<1x4x4xf32>
      %4 = vector.transfer_read %arg2[%c0, %c0, %c0], %cst {in_bounds = [true, true, true]} : memref<3x4x8xf32>, vector<3x4x8xf32>
      %5 = vector.transfer_read %subview_2[%c0, %c0, %c0], %cst {in_bounds = [true, true, true]} : memref<1x2x8xf32, strided<[128, 8, 1], offset: ?>>, vector<1x2x8xf32>
      %6 = vector.extract_strided_slice %3 {offsets = [0, 0, 0], sizes = [1, 2, 4], strides = [1, 1, 1]} : vector<1x4x4xf32> to vector<1x2x4xf32>
      %7 = vector.extract_strided_slice %3 {offsets = [0, 1, 0], sizes = [1, 2, 4], strides = [1, 1, 1]} : vector<1x4x4xf32> to vector<1x2x4xf32>
      %8 = vector.extract_strided_slice %3 {offsets = [0, 2, 0], sizes = [1, 2, 4], strides = [1, 1, 1]} : vector<1x4x4xf32> to vector<1x2x4xf32>
      %9 = vector.extract %4[0] : vector<4x8xf32> from vector<3x4x8xf32>
      %10 = vector.extract %4[1] : vector<4x8xf32> from vector<3x4x8xf32>
      %11 = vector.extract %4[2] : vector<4x8xf32> from vector<3x4x8xf32>
      %12 = vector.contract {indexing_maps = [#map2, #map3, #map4], iterator_types = ["parallel", "parallel", "parallel", "reduction"], kind = #vector.kind<add>} %6, %9, %5 : vector<1x2x4xf32>, vector<4x8xf32> into vector<1x2x8xf32>
      %13 = vector.contract {indexing_maps = [#map2, #map3, #map4], iterator_types = ["parallel", "parallel", "parallel", "reduction"], kind = #vector.kind<add>} %7, %10, %12 : vector<1x2x4xf32>, vector<4x8xf32> into vector<1x2x8xf32>
      %14 = vector.contract {indexing_maps = [#map2, #map3, #map4], iterator_types = ["parallel", "parallel", "parallel", "reduction"], kind = #vector.kind<add>} %8, %11, %13 : vector<1x2x4xf32>, vector<4x8xf32> into vector<1x2x8xf32>
      vector.transfer_write %14, %subview_2[%c0, %c0, %c0] {in_bounds = [true, true, true]} : vector<1x2x8xf32>, memref<1x2x8xf32, strided<[128, 8, 1], offset: ?>>
      gpu.barrier
      gpu.return
    }
  }
}
