// A transpose of rank 3, with sizes known only at launch.
#map = affine_map<()[s0] -> (s0 ceildiv 2)>
#map1 = affine_map<()[s0] -> (s0 ceildiv 4)>
#map2 = affine_map<()[s0] -> (s0 * 2)>
#map3 = affine_map<()[s0] -> (s0 * 4)>
module attributes {gpu.container_module} {
  func.func @transpose_dynamic(%arg0: memref<?x?x?xi16>, %arg1: memref<?x?x?xi16>) {
    %c4 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x?x?xi16>
    %dim_0 = memref.dim %arg0, %c1 : memref<?x?x?xi16>
    %dim_1 = memref.dim %arg0, %c2 : memref<?x?x?xi16>
    %0 = affine.apply #map()[%dim_1]
    %1 = affine.apply #map1()[%dim]
    %2 = affine.apply #map1()[%dim_0]
    gpu.launch_func  @transpose_dynamic_kernel::@transpose_dynamic_kernel blocks in (%0, %1, %2) threads in (%c2, %c4, %c4)  args(%dim_1 : index, %dim : index, %dim_0 : index, %arg0 : memref<?x?x?xi16>, %arg1 : memref<?x?x?xi16>)
    return
  }
  gpu.module @transpose_dynamic_kernel {
    gpu.func @transpose_dynamic_kernel(%arg0: index, %arg1: index, %arg2: index, %arg3: memref<?x?x?xi16>, %arg4: memref<?x?x?xi16>) kernel attributes {known_block_size = array<i32: 2, 4, 4>} {
      %block_id_x = gpu.block_id  x
      %block_id_y = gpu.block_id  y
      %block_id_z = gpu.block_id  z
      %thread_id_x = gpu.thread_id  x
      %thread_id_y = gpu.thread_id  y
      %thread_id_z = gpu.thread_id  z
      %0 = affine.apply #map2()[%block_id_x]
      %1 = affine.apply #map3()[%block_id_y]
      %2 = affine.apply #map3()[%block_id_z]
      %3 = arith.addi %thread_id_x, %0 : index
      %4 = arith.addi %thread_id_y, %1 : index
      %5 = arith.addi %thread_id_z, %2 : index
      %6 = arith.cmpi ult, %3, %arg0 : index
      %7 = arith.cmpi ult, %4, %arg1 : index
      %8 = arith.andi %6, %7 : i1
      %9 = arith.cmpi ult, %5, %arg2 : index
      %10 = arith.andi %8, %9 : i1
      scf.if %10 {
        %11 = memref.load %arg3[%4, %5, %3] : memref<?x?x?xi16>
        memref.store %11, %arg4[%3, %4, %5] : memref<?x?x?xi16>
      }
      gpu.return
    }
  }
}
