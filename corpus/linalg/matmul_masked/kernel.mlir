// A matrix product whose tiles are partial, vectorised with masks.
#map = affine_map<()[s0] -> (s0 * 4)>
#map1 = affine_map<()[s0] -> (s0 * 2)>
#map2 = affine_map<(d0, d1) -> (d0, 0, d1)>
#map3 = affine_map<(d0, d1) -> (0, d1, d0)>
module attributes {gpu.container_module, transform.with_named_sequence} {
  func.func @matmul_masked(%arg0: memref<12x3xf32>, %arg1: memref<3x13xf32>, %arg2: memref<12x13xf32>) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    gpu.launch_func  @matmul_masked_kernel::@matmul_masked_kernel blocks in (%c3, %c1, %c1) threads in (%c2, %c1, %c1)  args(%arg0 : memref<12x3xf32>, %arg2 : memref<12x13xf32>, %arg1 : memref<3x13xf32>)
    return
  }
  gpu.module @matmul_masked_kernel {
    gpu.func @matmul_masked_kernel(%arg0: memref<12x3xf32>, %arg1: memref<12x13xf32>, %arg2: memref<3x13xf32>) kernel attributes {known_block_size = array<i32: 2, 1, 1>, known_grid_size = array<i32: 3, 1, 1>} {
      %0 = ub.poison : f32
      %c0 = arith.constant 0 : index
      %block_id_x = gpu.block_id  x
      %1 = affine.apply #map()[%block_id_x]
      %subview = memref.subview %arg0[%1, 0] [4, 3] [1, 1] : memref<12x3xf32> to memref<4x3xf32, strided<[3, 1], offset: ?>>
      %subview_0 = memref.subview %arg1[%1, 0] [4, 13] [1, 1] : memref<12x13xf32> to memref<4x13xf32, strided<[13, 1], offset: ?>>
      %thread_id_x = gpu.thread_id  x
      %2 = affine.apply #map1()[%thread_id_x]
      %subview_1 = memref.subview %subview[%2, 0] [2, 3] [1, 1] : memref<4x3xf32, strided<[3, 1], offset: ?>> to memref<2x3xf32, strided<[3, 1], offset: ?>>
      %subview_2 = memref.subview %subview_0[%2, 0] [2, 13] [1, 1] : memref<4x13xf32, strided<[13, 1], offset: ?>> to memref<2x13xf32, strided<[13, 1], offset: ?>>
      %3 = vector.constant_mask [2, 3] : vector<2x4xi1>
      %4 = vector.mask %3 { vector.transfer_read %subview_1[%c0, %c0], %0 {in_bounds = [true, true, true], permutation_map = #map2} : memref<2x3xf32, strided<[3, 1], offset: ?>>, vector<2x16x4xf32> } : vector<2x4xi1> -> vector<2x16x4xf32>
      %5 = vector.constant_mask [3, 13] : vector<4x16xi1>
      %6 = vector.mask %5 { vector.transfer_read %arg2[%c0, %c0], %0 {in_bounds = [true, true, true], permutation_map = #map3} : memref<3x13xf32>, vector<2x16x4xf32> } : vector<4x16xi1> -> vector<2x16x4xf32>
      %7 = vector.constant_mask [2, 13] : vector<2x16xi1>
      %8 = vector.mask %7 { vector.transfer_read %subview_2[%c0, %c0], %0 {in_bounds = [true, true]} : memref<2x13xf32, strided<[13, 1], offset: ?>>, vector<2x16xf32> } : vector<2x16xi1> -> vector<2x16xf32>
      %9 = arith.mulf %4, %6 : vector<2x16x4xf32>
      %10 = vector.constant_mask [2, 13, 3] : vector<2x16x4xi1>
      %11 = vector.mask %10 { vector.multi_reduction <add>, %9, %8 [2] : vector<2x16x4xf32> to vector<2x16xf32> } : vector<2x16x4xi1> -> vector<2x16xf32>
      vector.mask %7 { vector.transfer_write %11, %subview_2[%c0, %c0] {in_bounds = [true, true]} : vector<2x16xf32>, memref<2x13xf32, strided<[13, 1], offset: ?>> } : vector<2x16xi1>
      gpu.barrier
      gpu.return
    }
  }
}
