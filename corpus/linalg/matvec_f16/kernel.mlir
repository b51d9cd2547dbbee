// A product of an f16 matrix and vector with f32 sums, vectorised.
#map = affine_map<()[s0] -> (s0 * 16)>
#map1 = affine_map<()[s0] -> (s0 * 2)>
#map2 = affine_map<(d0, d1) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
module attributes {gpu.container_module, transform.with_named_sequence} {
  func.func @matvec_f16(%arg0: memref<32x8xf16>, %arg1: memref<8xf16>, %arg2: memref<32xf32>) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func  @matvec_f16_kernel::@matvec_f16_kernel blocks in (%c2, %c1, %c1) threads in (%c8, %c1, %c1)  args(%arg0 : memref<32x8xf16>, %arg2 : memref<32xf32>, %arg1 : memref<8xf16>)
    return
  }
  gpu.module @matvec_f16_kernel {
    gpu.func @matvec_f16_kernel(%arg0: memref<32x8xf16>, %arg1: memref<32xf32>, %arg2: memref<8xf16>) kernel attributes {known_block_size = array<i32: 8, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
      %0 = ub.poison : f32
      %1 = ub.poison : f16
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %2 = affine.apply #map()[%block_id_x]
      %subview = memref.subview %arg0[%2, 0] [16, 8] [1, 1] : memref<32x8xf16> to memref<16x8xf16, strided<[8, 1], offset: ?>>
      %subview_0 = memref.subview %arg1[%2] [16] [1] : memref<32xf32> to memref<16xf32, strided<[1], offset: ?>>
      %thread_id_x = gpu.thread_id  x
      %3 = affine.apply #map1()[%thread_id_x]
      %subview_1 = memref.subview %subview[%3, 0] [2, 8] [1, 1] : memref<16x8xf16, strided<[8, 1], offset: ?>> to memref<2x8xf16, strided<[8, 1], offset: ?>>
      %subview_2 = memref.subview %subview_0[%3] [2] [1] : memref<16xf32, strided<[1], offset: ?>> to memref<2xf32, strided<[1], offset: ?>>
      %4 = vector.transfer_read %subview_1[%c0, %c0], %1 {in_bounds = [true, true]} : memref<2x8xf16, strided<[8, 1], offset: ?>>, vector<2x8xf16>
      %5 = vector.transfer_read %arg2[%c0], %1 {in_bounds = [true]} : memref<8xf16>, vector<8xf16>
      %6 = vector.transfer_read %subview_2[%c0], %0 {in_bounds = [true]} : memref<2xf32, strided<[1], offset: ?>>, vector<2xf32>
      %7 = arith.extf %4 : vector<2x8xf16> to vector<2x8xf32>
      %8 = arith.extf %5 : vector<8xf16> to vector<8xf32>
      %9 = vector.contract {indexing_maps = [#map2, #map3, #map4], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %7, %8, %6 : vector<2x8xf32>, vector<8xf32> into vector<2xf32>
      vector.transfer_write %9, %subview_2[%c0] {in_bounds = [true]} : vector<2xf32>, memref<2xf32, strided<[1], offset: ?>>
      gpu.barrier
      gpu.return
    }
  }
}
