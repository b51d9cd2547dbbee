// An integer matrix product, in tiles that do not divide it.
#map = affine_map<()[s0] -> (s0 * 8)>
module attributes {gpu.container_module} {
  func.func @matmul_i8(%arg0: memref<13x9xi8>, %arg1: memref<9x10xi8>, %arg2: memref<13x10xi32>) {
    %c0 = arith.constant 0 : index
    %c13 = arith.constant 13 : index
    %c1 = arith.constant 1 : index
    %c10 = arith.constant 10 : index
    %c9 = arith.constant 9 : index
    %c8 = arith.constant 8 : index
    %c2 = arith.constant 2 : index
    gpu.launch_func  @matmul_i8_kernel::@matmul_i8_kernel blocks in (%c2, %c2, %c1) threads in (%c8, %c8, %c1)  args(%c13 : index, %c10 : index, %arg0 : memref<13x9xi8>, %arg1 : memref<9x10xi8>, %arg2 : memref<13x10xi32>, %c0 : index, %c9 : index, %c1 : index)
    return
  }
  gpu.module @matmul_i8_kernel {
    gpu.func @matmul_i8_kernel(%arg0: index, %arg1: index, %arg2: memref<13x9xi8>, %arg3: memref<9x10xi8>, %arg4: memref<13x10xi32>, %arg5: index, %arg6: index, %arg7: index) kernel attributes {known_block_size = array<i32: 8, 8, 1>, known_grid_size = array<i32: 2, 2, 1>} {
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %0 = affine.apply #map()[%block_id_x]
      %1 = affine.apply #map()[%block_id_y]
      %2 = arith.addi %thread_id_x, %0 : index
      %3 = arith.addi %thread_id_y, %1 : index
      %4 = arith.cmpi ult, %2, %arg0 : index
      %5 = arith.cmpi ult, %3, %arg1 : index
      %6 = arith.andi %4, %5 : i1
      scf.if %6 {
        scf.for %arg8 = %arg5 to %arg6 step %arg7 {
          %7 = memref.load %arg2[%2, %arg8] : memref<13x9xi8>
          %8 = memref.load %arg3[%arg8, %3] : memref<9x10xi8>
          %9 = memref.load %arg4[%2, %3] : memref<13x10xi32>
          %10 = arith.extsi %7 : i8 to i32
          %11 = arith.extsi %8 : i8 to i32
          %12 = arith.muli %10, %11 : i32
          %13 = arith.addi %9, %12 : i32
          memref.store %13, %arg4[%2, %3] : memref<13x10xi32>
        }
      }
      gpu.return
    }
  }
}
