// A shrunk random program. Its sums take 32 registers each, and gfx908 has 64 for a block of unknown size.
#map = affine_map<()[s0] -> (s0 * 7 - ((s0 * 7 + 13) floordiv 56) * 56 + 13)>
#map1 = affine_map<()[s0] -> (s0 * 7 - ((s0 * 7 + 12) floordiv 56) * 56 + 12)>
#set = affine_set<()[s0] : (s0 mod 2 == 0)>
module {
  gpu.module @m {
    gpu.func @k(%arg0: i32, %arg2: memref<256x12xi64>, %arg3: memref<256x8xi8>,
                %arg6: memref<64xi32>, %arg7: memref<64xi64>, %arg9: memref<64xi8>, %arg10: memref<64xf32>) kernel {
      %cst = arith.constant dense<[1, -2, -1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]> : vector<32xi32>
      %c6 = arith.constant 6 : index
      %c5 = arith.constant 5 : index
      %cst_3 = arith.constant dense<[30, 29, 28, 27]> : vector<4xi32>
      %cst_4 = arith.constant dense<30> : vector<32xi32>
      %cst_5 = arith.constant dense<[30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 30]> : vector<32xi32>
      %c-257701393_i32 = arith.constant -257701393 : i32
      %c0 = arith.constant 0 : index
      %0 = memref.get_global @shared : memref<128x8xi8, 3>
      %thread_id_x = gpu.thread_id  x
      %global_id_x = gpu.global_id  x
      %block_id_x = gpu.block_id  x
      %1 = affine.apply #map()[%global_id_x]
      %2 = memref.load %arg6[%1] : memref<64xi32>
      %4 = memref.load %arg7[%block_id_x] : memref<64xi64>
      %6 = memref.load %arg7[%global_id_x] : memref<64xi64>
      %10 = memref.load %arg9[%global_id_x] : memref<64xi8>
      %11 = affine.apply #map1()[%global_id_x]
      %12 = memref.load %arg10[%11] : memref<64xf32>
      %13 = vector.load %arg3[%global_id_x, %c0] : memref<256x8xi8>, vector<8xi8>
      vector.store %13, %0[%thread_id_x, %c0] : memref<128x8xi8, 3>, vector<8xi8>
      %14:6 = affine.if #set()[%global_id_x] -> (i32, i64, i32, f32, i32, i8) {
        affine.yield %arg0, %6, %2, %12, %2, %10 : i32, i64, i32, f32, i32, i8
      } else {
        affine.yield %arg0, %4, %c-257701393_i32, %12, %arg0, %10 : i32, i64, i32, f32, i32, i8
      }
      %15 = vector.broadcast %14#4 : i32 to vector<32xi32>
      %16 = arith.shli %15, %cst_5 : vector<32xi32>
      %17 = arith.shrsi %16, %cst_4 : vector<32xi32>
      %21 = arith.trunci %cst_3 : vector<4xi32> to vector<4xi8>
      %22 = vector.broadcast %14#2 : i32 to vector<4xi32>
      %25 = arith.trunci %22 : vector<4xi32> to vector<4xi8>
      %26 = amdgpu.mfma 32x32x4 %21 * %25 + %17 {blocks = 2 : i32} blgp =  bcast_fourth_16 : vector<4xi8>, vector<4xi8>, vector<32xi32>
      %27 = amdgpu.mfma 32x32x4 %21 * %25 + %cst {blocks = 2 : i32} blgp =  rotate_16_right : vector<4xi8>, vector<4xi8>, vector<32xi32>
      %28 = vector.broadcast %2 : i32 to vector<4xi32>
      %31 = arith.trunci %28 : vector<4xi32> to vector<4xi8>
      %32 = amdgpu.mfma 32x32x4 %21 * %31 + %26 {abid = 1 : i32, blocks = 2 : i32, cbsz = 1 : i32} blgp =  rotate_16_right : vector<4xi8>, vector<4xi8>, vector<32xi32>
      %36 = vector.reduction <add>, %32 : vector<32xi32> into i32
      %38 = vector.reduction <add>, %27 : vector<32xi32> into i32
      %43 = arith.extui %36 : i32 to i64
      %45 = arith.extui %38 : i32 to i64
      %49 = arith.bitcast %12 : f32 to i32
      %50 = arith.extui %49 : i32 to i64
      %51 = arith.addi %43, %50 : i64
      memref.store %51, %arg2[%global_id_x, %c5] : memref<256x12xi64>
      memref.store %45, %arg2[%global_id_x, %c6] : memref<256x12xi64>
      gpu.return
    }
    memref.global "private" @shared : memref<128x8xi8, 3>
  }
}