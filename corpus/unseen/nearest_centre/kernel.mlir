// The assignment step of k-means: the first nearest of k centres for each point, and the size of each cluster.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @nearest_centre(%k: i32, %points: memref<192x3xf32>, %centres: memref<9x3xf32>, %labels: memref<192xi32>, %sizes: memref<9xi32>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %zero = arith.constant 0.0 : f32
      %infinity = arith.constant 0x7F800000 : f32
      %none = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %i = gpu.global_id x
      %best:2 = scf.for %c = %none to %k step %one iter_args(%least = %infinity, %label = %none) -> (f32, i32) : i32 {
        %centre = arith.index_cast %c : i32 to index
        %distance = scf.for %axis = %c0 to %c3 step %c1 iter_args(%sum = %zero) -> f32 {
          %p = memref.load %points[%i, %axis] : memref<192x3xf32>
          %q = memref.load %centres[%centre, %axis] : memref<9x3xf32>
          %d = arith.subf %p, %q : f32
          %next = math.fma %d, %d, %sum : f32
          scf.yield %next : f32
        }
        %closer = arith.cmpf olt, %distance, %least : f32
        %new_least = arith.select %closer, %distance, %least : f32
        %new_label = arith.select %closer, %c, %label : i32
        scf.yield %new_least, %new_label : f32, i32
      }
      memref.store %best#1, %labels[%i] : memref<192xi32>
      %cluster = arith.index_cast %best#1 : i32 to index
      %old = memref.atomic_rmw addi %one, %sizes[%cluster] : (i32, memref<9xi32>) -> i32
      gpu.return
    }
  }
}
