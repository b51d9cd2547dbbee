// A transpose in vector tiles.
#map = affine_map<()[s0] -> (s0 * 16)>
#map1 = affine_map<()[s0] -> (s0 * 4)>
#map2 = affine_map<()[s0] -> (s0 * 2)>
module attributes {gpu.container_module, transform.with_named_sequence} {
  func.func @transpose_vectors(%arg0: memref<16x32xf16>, %arg1: memref<32x16xf16>) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c4 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func  @transpose_vectors_kernel::@transpose_vectors_kernel blocks in (%c1, %c2, %c1) threads in (%c8, %c4, %c1)  args(%arg0 : memref<16x32xf16>, %arg1 : memref<32x16xf16>)
    return
  }
  gpu.module @transpose_vectors_kernel {
    gpu.func @transpose_vectors_kernel(%arg0: memref<16x32xf16>, %arg1: memref<32x16xf16>) kernel attributes {known_block_size = array<i32: 8, 4, 1>, known_grid_size = array<i32: 1, 2, 1>} {
      %0 = ub.poison : f16
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %1 = affine.apply #map()[%block_id_y]
      %2 = affine.apply #map()[%block_id_x]
      %subview = memref.subview %arg0[%2, %1] [16, 16] [1, 1] : memref<16x32xf16> to memref<16x16xf16, strided<[32, 1], offset: ?>>
      %subview_0 = memref.subview %arg1[%1, %2] [16, 16] [1, 1] : memref<32x16xf16> to memref<16x16xf16, strided<[16, 1], offset: ?>>
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %3 = affine.apply #map1()[%thread_id_y]
      %4 = affine.apply #map2()[%thread_id_x]
      %subview_1 = memref.subview %subview[%4, %3] [2, 4] [1, 1] : memref<16x16xf16, strided<[32, 1], offset: ?>> to memref<2x4xf16, strided<[32, 1], offset: ?>>
      %subview_2 = memref.subview %subview_0[%3, %4] [4, 2] [1, 1] : memref<16x16xf16, strided<[16, 1], offset: ?>> to memref<4x2xf16, strided<[16, 1], offset: ?>>
      %5 = vector.transfer_read %subview_1[%c0, %c0], %0 {in_bounds = [true, true]} : memref<2x4xf16, strided<[32, 1], offset: ?>>, vector<2x4xf16>
      %6 = vector.transpose %5, [1, 0] : vector<2x4xf16> to vector<4x2xf16>
      vector.transfer_write %6, %subview_2[%c0, %c0] {in_bounds = [true, true]} : vector<4x2xf16>, memref<4x2xf16, strided<[16, 1], offset: ?>>
      gpu.barrier
      gpu.return
    }
  }
}
