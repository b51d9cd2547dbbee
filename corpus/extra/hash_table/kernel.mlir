// Each workgroup counts its keys in an open-addressed table in LDS, then looks up a query for each thread. Key 0 marks a free slot.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func private @home(%key: i32) -> index {
      %c25_i32 = arith.constant 25 : i32
      %golden = arith.constant -1640531535 : i32
      %mixed = arith.muli %key, %golden : i32
      %top = arith.shrui %mixed, %c25_i32 : i32
      %slot = arith.index_castui %top : i32 to index
      func.return %slot : index
    }
    gpu.func @hash_table(%keys: memref<256xi32>, %queries: memref<256xi32>, %counts: memref<256xi32>)
        workgroup(%slots: memref<128xi32, #gpu.address_space<workgroup>>, %tally: memref<128xi32, #gpu.address_space<workgroup>>)
        kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c1 = arith.constant 1 : index
      %c128 = arith.constant 128 : index
      %c0_i32 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %tid = gpu.thread_id x
      %gid = gpu.global_id x
      memref.store %c0_i32, %slots[%tid] : memref<128xi32, #gpu.address_space<workgroup>>
      memref.store %c0_i32, %tally[%tid] : memref<128xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %key = memref.load %keys[%gid] : memref<256xi32>
      %start = func.call @home(%key) : (i32) -> index
      cf.br ^insert(%start : index)
    ^insert(%slot: index):
      %ignored = memref.generic_atomic_rmw %slots[%slot] : memref<128xi32, #gpu.address_space<workgroup>> {
      ^bb0(%held: i32):
        %free = arith.cmpi eq, %held, %c0_i32 : i32
        %kept = arith.select %free, %key, %held : i32
        memref.atomic_yield %kept : i32
      }
      %owner = memref.load %slots[%slot] : memref<128xi32, #gpu.address_space<workgroup>>
      %ours = arith.cmpi eq, %owner, %key : i32
      %step = arith.addi %slot, %c1 : index
      %wrapped = arith.remui %step, %c128 : index
      cf.cond_br %ours, ^count, ^insert(%wrapped : index)
    ^count:
      %before = memref.atomic_rmw addi %c1_i32, %tally[%slot] : (i32, memref<128xi32, #gpu.address_space<workgroup>>) -> i32
      gpu.barrier
      %query = memref.load %queries[%gid] : memref<256xi32>
      %from = func.call @home(%query) : (i32) -> index
      cf.br ^find(%from : index)
    ^find(%at: index):
      %seen = memref.load %slots[%at] : memref<128xi32, #gpu.address_space<workgroup>>
      %empty = arith.cmpi eq, %seen, %c0_i32 : i32
      cf.cond_br %empty, ^done(%c0_i32 : i32), ^compare
    ^compare:
      %hit = arith.cmpi eq, %seen, %query : i32
      %on = arith.addi %at, %c1 : index
      %around = arith.remui %on, %c128 : index
      cf.cond_br %hit, ^read, ^find(%around : index)
    ^read:
      %n = memref.load %tally[%at] : memref<128xi32, #gpu.address_space<workgroup>>
      cf.br ^done(%n : i32)
    ^done(%answer: i32):
      memref.store %answer, %counts[%gid] : memref<256xi32>
      gpu.return
    }
  }
}
