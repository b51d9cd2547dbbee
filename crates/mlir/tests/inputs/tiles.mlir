// The syntax of what `linalg` is lowered to.
func.func @tiles(%m: memref<?x8xf32>, %x: index, %f: f32, %v: vector<2x4xf32>, %k: vector<2x4xi1>, %a: vector<2xf32>, %b: vector<4xf32>) {
  %0 = affine.for %i = max affine_map<(d)[s] -> (d, s)>(%x)[%x] to %x step 2 iter_args(%p = %f) -> f32 {
    %1 = affine.load %m[%i + symbol(%x) * 2, %i mod 8] : memref<?x8xf32>
    affine.store %1, %m[0, %x] {test.a} : memref<?x8xf32>
    %2 = affine.vector_load %m[%i, 0] : memref<?x8xf32>, vector<4xf32>
    affine.vector_store %2, %m[%i, 4] : memref<?x8xf32>, vector<4xf32>
    %3 = affine.if affine_set<(d0)[s0] : (d0 - 2 >= 0, d0 * 2 - s0 == 0)>(%i)[%x] -> f32 {
      affine.yield %1 : f32
    } else {
      affine.yield %p : f32
    }
    affine.yield %3 : f32
  }
  affine.for %i = -1 to affine_map<(d) -> (d + 1)>(%x) {
  }
  %4 = vector.transfer_read %m[%x, %x], %f, %k {in_bounds = [false, true]} : memref<?x8xf32>, vector<2x4xf32>
  vector.transfer_write %v, %m[%x, %x] {permutation_map = affine_map<(a, b) -> (b, a)>} : vector<2x4xf32>, memref<?x8xf32>
  %6 = vector.multi_reduction <add>, %v, %a [1] : vector<2x4xf32> to vector<2xf32>
  %7 = vector.outerproduct %a, %b, %v {kind = #vector.kind<maximumf>} : vector<2xf32>, vector<4xf32>
  %8 = vector.outerproduct %a, %f, %a {kind = #vector.kind<mul>} : vector<2xf32>, f32
  %9 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %v, %b, %a : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  %10 = vector.transpose %v, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %11 = vector.mask %k, %v { vector.transfer_read %m[%x, %x], %f : memref<?x8xf32>, vector<2x4xf32> } : vector<2x4xi1> -> vector<2x4xf32>
  vector.mask %k { vector.transfer_write %v, %m[%x, %x] : vector<2x4xf32>, memref<?x8xf32> } : vector<2x4xi1>
  %12 = scf.parallel (%i, %j) = (%x, %x) to (%x, %x) step (%x, %x) init (%f) -> f32 {
    scf.reduce(%f : f32) {
    ^bb0(%l: f32, %r: f32):
      scf.reduce.return %l : f32
    }
  }
  scf.parallel (%i) = (%x) to (%x) step (%x) {
  }
  %13 = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
  %14:2 = vector.scan <add>, %v, %a {inclusive = true, reduction_dim = 1 : i64} : vector<2x4xf32>, vector<2xf32>
  %15 = arith.constant -170141183460469231731687303715884105728 : i128
  gpu.printf "%f at %lu\n", %f, %x : f32, index
  return
}
