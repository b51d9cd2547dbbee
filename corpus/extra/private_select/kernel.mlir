// The k-th smallest of a window of 41 values, by insertion sort in a private array. k differs by thread.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @private_select(%x: memref<168xf32>, %ranks: memref<128xi8>, %picked: memref<128xf32>)
        private(%sorted: memref<41xf32, #gpu.address_space<private>>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c41 = arith.constant 41 : index
      %false = arith.constant false
      %gid = gpu.global_id x
      scf.for %n = %c0 to %c41 step %c1 {
        %at = arith.addi %gid, %n : index
        %v = memref.load %x[%at] : memref<168xf32>
        %hole = scf.while (%j = %n) : (index) -> index {
          %room = arith.cmpi ne, %j, %c0 : index
          %shift = scf.if %room -> i1 {
            %i = arith.subi %j, %c1 : index
            %left = memref.load %sorted[%i] : memref<41xf32, #gpu.address_space<private>>
            %larger = arith.cmpf ogt, %left, %v : f32
            scf.yield %larger : i1
          } else {
            scf.yield %false : i1
          }
          scf.condition(%shift) %j : index
        } do {
        ^bb0(%j: index):
          %i = arith.subi %j, %c1 : index
          %left = memref.load %sorted[%i] : memref<41xf32, #gpu.address_space<private>>
          memref.store %left, %sorted[%j] : memref<41xf32, #gpu.address_space<private>>
          scf.yield %i : index
        }
        memref.store %v, %sorted[%hole] : memref<41xf32, #gpu.address_space<private>>
      }
      %rank = memref.load %ranks[%gid] : memref<128xi8>
      %k = arith.index_castui %rank : i8 to index
      %answer = memref.load %sorted[%k] : memref<41xf32, #gpu.address_space<private>>
      memref.store %answer, %picked[%gid] : memref<128xf32>
      gpu.return
    }
  }
}
