// An integer matrix product, vectorised into a contraction.
#map = affine_map<()[s0] -> (s0 * 8)>
#map1 = affine_map<()[s0] -> (s0 * 16)>
#map2 = affine_map<()[s0] -> (s0 * 2)>
#map3 = affine_map<()[s0] -> (s0 * 4)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map5 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d1)>
module attributes {gpu.container_module, transform.with_named_sequence} {
  func.func @matmul_i8_contract(%arg0: memref<16x8xi8>, %arg1: memref<8x16xi8>, %arg2: memref<16x16xi32>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func  @matmul_i8_contract_kernel::@matmul_i8_contract_kernel blocks in (%c1, %c2, %c1) threads in (%c4, %c4, %c1)  args(%arg0 : memref<16x8xi8>, %arg1 : memref<8x16xi8>, %arg2 : memref<16x16xi32>)
    return
  }
  gpu.module @matmul_i8_contract_kernel {
    gpu.func @matmul_i8_contract_kernel(%arg0: memref<16x8xi8>, %arg1: memref<8x16xi8>, %arg2: memref<16x16xi32>) kernel attributes {known_block_size = array<i32: 4, 4, 1>, known_grid_size = array<i32: 1, 2, 1>} {
      %0 = ub.poison : i32
      %1 = ub.poison : i8
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %2 = affine.apply #map()[%block_id_y]
      %3 = affine.apply #map1()[%block_id_x]
      %subview = memref.subview %arg0[%2, 0] [8, 8] [1, 1] : memref<16x8xi8> to memref<8x8xi8, strided<[8, 1], offset: ?>>
      %subview_0 = memref.subview %arg1[0, %3] [8, 16] [1, 1] : memref<8x16xi8> to memref<8x16xi8, strided<[16, 1], offset: ?>>
      %subview_1 = memref.subview %arg2[%2, %3] [8, 16] [1, 1] : memref<16x16xi32> to memref<8x16xi32, strided<[16, 1], offset: ?>>
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %4 = affine.apply #map2()[%thread_id_y]
      %5 = affine.apply #map3()[%thread_id_x]
      %subview_2 = memref.subview %subview[%4, 0] [2, 8] [1, 1] : memref<8x8xi8, strided<[8, 1], offset: ?>> to memref<2x8xi8, strided<[8, 1], offset: ?>>
      %subview_3 = memref.subview %subview_0[0, %5] [8, 4] [1, 1] : memref<8x16xi8, strided<[16, 1], offset: ?>> to memref<8x4xi8, strided<[16, 1], offset: ?>>
      %subview_4 = memref.subview %subview_1[%4, %5] [2, 4] [1, 1] : memref<8x16xi32, strided<[16, 1], offset: ?>> to memref<2x4xi32, strided<[16, 1], offset: ?>>
      %6 = vector.transfer_read %subview_2[%c0, %c0], %1 {in_bounds = [true, true]} : memref<2x8xi8, strided<[8, 1], offset: ?>>, vector<2x8xi8>
      %7 = vector.transfer_read %subview_3[%c0, %c0], %1 {in_bounds = [true, true]} : memref<8x4xi8, strided<[16, 1], offset: ?>>, vector<8x4xi8>
      %8 = vector.transfer_read %subview_4[%c0, %c0], %0 {in_bounds = [true, true]} : memref<2x4xi32, strided<[16, 1], offset: ?>>, vector<2x4xi32>
      %9 = arith.extsi %6 : vector<2x8xi8> to vector<2x8xi32>
      %10 = arith.extsi %7 : vector<8x4xi8> to vector<8x4xi32>
      %11 = vector.contract {indexing_maps = [#map4, #map5, #map6], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %9, %10, %8 : vector<2x8xi32>, vector<8x4xi32> into vector<2x4xi32>
      vector.transfer_write %11, %subview_4[%c0, %c0] {in_bounds = [true, true]} : vector<2x4xi32>, memref<2x4xi32, strided<[16, 1], offset: ?>>
      gpu.barrier
      gpu.return
    }
  }
}
