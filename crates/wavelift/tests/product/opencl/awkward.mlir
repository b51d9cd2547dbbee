// What needs a fallback: lane operations that only some threads run, in a block whose last wave is not full; f16;
// atomics on bytes; a division that may be by zero; local memory from the launch; a vector argument.
gpu.module @kernels {
  gpu.func @awkward(%words: memref<320xi32>, %halves: memref<240xf16>, %bytes: memref<7xi8>,
                    %shared: memref<80xi32, #gpu.address_space<workgroup>>, %three: vector<3xi32>)
      kernel attributes {known_block_size = array<i32: 80, 1, 1>} {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %seven = arith.constant 7 : i32
    %t = gpu.thread_id x
    %second = affine.apply affine_map<(t) -> (t + 80)>(%t)
    %third = affine.apply affine_map<(t) -> (t + 160)>(%t)
    %fourth = affine.apply affine_map<(t) -> (t + 240)>(%t)
    %v = memref.load %words[%t] : memref<320xi32>
    memref.store %v, %shared[%t] : memref<80xi32, #gpu.address_space<workgroup>>

    %rounds = arith.andi %v, %seven : i32
    %is_idle = arith.cmpi eq, %rounds, %zero : i32
    %branched = scf.if %is_idle -> i32 {
      %first = gpu.subgroup_broadcast %v, first_active_lane : i32
      scf.yield %first : i32
    } else {
      %most = gpu.subgroup_reduce maxui %v : (i32) -> i32
      %share = arith.divui %most, %rounds : i32
      memref.store %share, %words[%second] : memref<320xi32>
      scf.yield %most : i32
    }
    memref.store %branched, %words[%t] : memref<320xi32>

    %looped = scf.for %i = %zero to %rounds step %one iter_args(%last = %v) -> i32 : i32 {
      %sum = gpu.subgroup_reduce add %last : (i32) -> i32
      %next = arith.xori %sum, %v : i32
      scf.yield %next : i32
    }
    memref.store %looped, %words[%third] : memref<320xi32>

    gpu.barrier
    %mirror = affine.apply affine_map<(t) -> (79 - t)>(%t)
    %theirs = memref.load %shared[%mirror] : memref<80xi32, #gpu.address_space<workgroup>>
    %last = vector.extract %three[2] : i32 from vector<3xi32>
    %mixed = arith.addi %theirs, %last : i32
    memref.store %mixed, %words[%fourth] : memref<320xi32>

    %a = memref.load %halves[%t] : memref<240xf16>
    %b = memref.load %halves[%second] : memref<240xf16>
    %c = memref.load %halves[%third] : memref<240xf16>
    %fused = math.fma %a, %b, %c : f16
    %product = arith.mulf %a, %b : f16
    %unfused = arith.addf %product, %c : f16
    %quotient = arith.divf %a, %b : f16
    %least = arith.minimumf %quotient, %c : f16
    memref.store %fused, %halves[%t] : memref<240xf16>
    memref.store %unfused, %halves[%second] : memref<240xf16>
    memref.store %least, %halves[%third] : memref<240xf16>

    %byte = arith.trunci %v : i32 to i8
    %slot = affine.apply affine_map<(t) -> (t mod 4 * 2)>(%t)
    %old = memref.atomic_rmw addi %byte, %bytes[%slot] : (i8, memref<7xi8>) -> i8
    gpu.return
  }
}
