// Small files for the operations that have regions or successors, or that name a symbol.
func.func @loop(%i: i32, %f: f32) -> f32 {
  %0 = scf.for %k = %i to %i step %i iter_args(%a = %f) -> f32 : i32 {
    scf.yield %a : f32
  }
  return %0 : f32
}
// -----
func.func @choose(%c: i1, %f: f32, %x: index) {
  %0 = scf.if %c -> f32 {
    scf.yield %f : f32
  } else {
    scf.yield %f : f32
  }
  %1 = scf.index_switch %x -> f32
  case 2 {
    scf.yield %f : f32
  }
  case 3 {
    scf.yield %0 : f32
  }
  default {
    scf.yield %f : f32
  }
  return
}
// -----
func.func @repeat(%c: i1, %i: i32, %x: index) {
  %0 = scf.while (%a = %i) : (i32) -> index {
    scf.condition(%c) %x : index
  } do {
  ^bb0(%b: index):
    scf.yield %i : i32
  }
  %1 = scf.execute_region -> i32 {
    scf.yield %i : i32
  }
  %2 = memref.alloca_scope -> (i32) {
    memref.alloca_scope.return %i : i32
  }
  return
}
// -----
func.func @parallel(%x: index, %f: f32) {
  %step = arith.constant 1 : index
  %0 = scf.parallel (%i) = (%x) to (%x) step (%step) init (%f) -> f32 {
    scf.reduce(%f : f32) {
    ^bb0(%l: f32, %r: f32):
      scf.reduce.return %l : f32
    }
  }
  return
}
// -----
func.func @affine(%m: memref<?x8xf32>, %x: index, %f: f32) {
  %0 = affine.for %i = max affine_map<(d)[s] -> (d, s)>(%x)[%x] to 8 step 2 iter_args(%p = %f) -> f32 {
    %1 = affine.if affine_set<(d0)[s0] : (d0 - 2 >= 0, d0 * 2 - s0 == 0)>(%i)[%x] -> f32 {
      %2 = affine.load %m[%i + symbol(%x), %i mod 8] : memref<?x8xf32>
      affine.yield %2 : f32
    } else {
      affine.yield %p : f32
    }
    affine.yield %1 : f32
  }
  return
}
// -----
func.func @branches(%c: i1, %i: i32, %f: f32) {
  cf.cond_br %c weights([1, 2]), ^a(%f : f32), ^b
^a(%g: f32):
  cf.br ^b
^b:
  cf.switch %i : i32, [default: ^a(%f : f32), 1: ^c, 2: ^a(%f : f32)]
^c:
  ub.unreachable
}
// -----
func.func private @callee(i32, memref<4xf32>) -> f32
func.func @caller(%i: i32, %m: memref<4xf32>) {
  %0 = func.call @callee(%i, %m) : (i32, memref<4xf32>) -> f32
  return
}
// -----
memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, -4]]> {alignment = 16}
memref.global "private" @tile : memref<8xf32, 3> = uninitialized
func.func @globals() {
  %0 = memref.get_global @table : memref<2x2xi32>
  %1 = memref.get_global @tile : memref<8xf32, 3>
  return
}
// -----
func.func @atomic(%m: memref<4xf32>, %x: index) {
  %0 = memref.generic_atomic_rmw %m[%x] : memref<4xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  }
  return
}
// -----
gpu.module @m {
  gpu.func @k(%f: f32) workgroup(%w: memref<4xi8, #gpu.address_space<workgroup>>) private(%p: memref<2xi32, #gpu.address_space<private>>)
      kernel attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
    gpu.return
  }
}
// -----
func.func @reduce(%f: f32, %i: i32) {
  %0 = gpu.all_reduce xor %i uniform {} : (i32) -> i32
  %1 = gpu.all_reduce %f {
  ^bb0(%a: f32, %b: f32):
    gpu.yield %a : f32
  } : (f32) -> f32
  return
}
// -----
func.func @launch(%x: index, %bytes: i32) {
  gpu.launch blocks(%a, %b, %c) in (%d = %x, %e = %x, %f = %x) threads(%g, %h, %i) in (%j = %x, %k = %x, %l = %x)
      dynamic_shared_memory_size %bytes workgroup(%w: memref<4xf32, #gpu.address_space<workgroup>>) {
    gpu.terminator
  }
  return
}
// -----
func.func @masked_read(%m: memref<?x8xf32>, %x: index, %f: f32, %v: vector<2x4xf32>, %k: vector<2x4xi1>) {
  %0 = vector.mask %k { vector.transfer_read %m[%x, %x], %f : memref<?x8xf32>, vector<2x4xf32> } : vector<2x4xi1> -> vector<2x4xf32>
  return
}
// -----
func.func @masked_write(%m: memref<?x8xf32>, %x: index, %v: vector<2x4xf32>, %k: vector<4x2xi1>) {
  vector.mask %k { vector.transfer_write %v, %m[%x, %x] {permutation_map = affine_map<(a, b) -> (b, a)>} : vector<2x4xf32>, memref<?x8xf32> } : vector<4x2xi1>
  return
}
// -----
func.func @masked_sums(%v: vector<2x4xf32>, %k: vector<2x4xi1>, %a: vector<2xf32>, %l: vector<2xi1>) {
  %0 = vector.mask %k { vector.multi_reduction <add>, %v, %a [1] : vector<2x4xf32> to vector<2xf32> } : vector<2x4xi1> -> vector<2xf32>
  %1 = vector.mask %l { vector.reduction <add>, %a : vector<2xf32> into f32 } : vector<2xi1> -> f32
  return
}
// -----
func.func @masked_products(%v: vector<2x4xf32>, %k: vector<2x4xi1>, %a: vector<2xf32>, %b: vector<4xf32>) {
  %0 = vector.mask %k { vector.outerproduct %a, %b, %v : vector<2xf32>, vector<4xf32> } : vector<2x4xi1> -> vector<2x4xf32>
  %1 = vector.mask %k {
    vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} %v, %b, %a : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  } : vector<2x4xi1> -> vector<2xf32>
  return
}
