// Alpha blending of RGBA pixels in vectors of i8 and i16, and signed 8-bit division and shifts of the same bytes.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @blend_i8(%front: memref<128x4xi8>, %back: memref<128x4xi8>, %blended: memref<128x4xi8>, %mixed: memref<128x4xi8>, %gap: memref<128xi16>)
        kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %c0 = arith.constant 0 : index
      %full = arith.constant dense<255> : vector<4xi16>
      %shifts = arith.constant dense<[0, 1, 4, 7]> : vector<4xi8>
      %two = arith.constant dense<2> : vector<4xi8>
      %even = arith.constant dense<-2> : vector<4xi8>
      %gid = gpu.global_id x
      %f = vector.load %front[%gid, %c0] : memref<128x4xi8>, vector<4xi8>
      %b = vector.load %back[%gid, %c0] : memref<128x4xi8>, vector<4xi8>
      %wide_f = arith.extui %f : vector<4xi8> to vector<4xi16>
      %wide_b = arith.extui %b : vector<4xi8> to vector<4xi16>
      %a = vector.extract %wide_f[3] : i16 from vector<4xi16>
      %alpha = vector.broadcast %a : i16 to vector<4xi16>
      %rest = arith.subi %full, %alpha : vector<4xi16>
      %near = arith.muli %wide_f, %alpha : vector<4xi16>
      %far = arith.muli %wide_b, %rest : vector<4xi16>
      %sum = arith.addi %near, %far : vector<4xi16>
      %mean = arith.divui %sum, %full : vector<4xi16>
      %pixel = arith.trunci %mean : vector<4xi16> to vector<4xi8>
      vector.store %pixel, %blended[%gid, %c0] : memref<128x4xi8>, vector<4xi8>
      %rounded = arith.andi %b, %even : vector<4xi8>
      %divisor = arith.ori %rounded, %two : vector<4xi8>
      %quotient = arith.divsi %f, %divisor : vector<4xi8>
      %remainder = arith.remsi %f, %divisor : vector<4xi8>
      %shifted = arith.shrsi %remainder, %shifts : vector<4xi8>
      %negative = arith.cmpi slt, %f, %b : vector<4xi8>
      %choice = arith.select %negative, %quotient, %shifted : vector<4xi1>, vector<4xi8>
      vector.store %choice, %mixed[%gid, %c0] : memref<128x4xi8>, vector<4xi8>
      %high = arith.maxui %wide_f, %wide_b : vector<4xi16>
      %low = arith.minui %wide_f, %wide_b : vector<4xi16>
      %apart = arith.subi %high, %low : vector<4xi16>
      %total = vector.reduction <add>, %apart : vector<4xi16> into i16
      memref.store %total, %gap[%gid] : memref<128xi16>
      gpu.return
    }
  }
}
