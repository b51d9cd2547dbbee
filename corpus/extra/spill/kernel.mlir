// A loop that carries 560 values, so that every chip must spill; made by gen_spill.py.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @spill(%state: memref<24x560xi32>, %rounds: i32)
        kernel attributes {known_block_size = array<i32: 24, 1, 1>} {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %id = gpu.thread_id x
      %at0 = arith.constant 0 : index
      %in0 = vector.load %state[%id, %at0] : memref<24x560xi32>, vector<4xi32>
      %at1 = arith.constant 4 : index
      %in1 = vector.load %state[%id, %at1] : memref<24x560xi32>, vector<4xi32>
      %at2 = arith.constant 8 : index
      %in2 = vector.load %state[%id, %at2] : memref<24x560xi32>, vector<4xi32>
      %at3 = arith.constant 12 : index
      %in3 = vector.load %state[%id, %at3] : memref<24x560xi32>, vector<4xi32>
      %at4 = arith.constant 16 : index
      %in4 = vector.load %state[%id, %at4] : memref<24x560xi32>, vector<4xi32>
      %at5 = arith.constant 20 : index
      %in5 = vector.load %state[%id, %at5] : memref<24x560xi32>, vector<4xi32>
      %at6 = arith.constant 24 : index
      %in6 = vector.load %state[%id, %at6] : memref<24x560xi32>, vector<4xi32>
      %at7 = arith.constant 28 : index
      %in7 = vector.load %state[%id, %at7] : memref<24x560xi32>, vector<4xi32>
      %at8 = arith.constant 32 : index
      %in8 = vector.load %state[%id, %at8] : memref<24x560xi32>, vector<4xi32>
      %at9 = arith.constant 36 : index
      %in9 = vector.load %state[%id, %at9] : memref<24x560xi32>, vector<4xi32>
      %at10 = arith.constant 40 : index
      %in10 = vector.load %state[%id, %at10] : memref<24x560xi32>, vector<4xi32>
      %at11 = arith.constant 44 : index
      %in11 = vector.load %state[%id, %at11] : memref<24x560xi32>, vector<4xi32>
      %at12 = arith.constant 48 : index
      %in12 = vector.load %state[%id, %at12] : memref<24x560xi32>, vector<4xi32>
      %at13 = arith.constant 52 : index
      %in13 = vector.load %state[%id, %at13] : memref<24x560xi32>, vector<4xi32>
      %at14 = arith.constant 56 : index
      %in14 = vector.load %state[%id, %at14] : memref<24x560xi32>, vector<4xi32>
      %at15 = arith.constant 60 : index
      %in15 = vector.load %state[%id, %at15] : memref<24x560xi32>, vector<4xi32>
      %at16 = arith.constant 64 : index
      %in16 = vector.load %state[%id, %at16] : memref<24x560xi32>, vector<4xi32>
      %at17 = arith.constant 68 : index
      %in17 = vector.load %state[%id, %at17] : memref<24x560xi32>, vector<4xi32>
      %at18 = arith.constant 72 : index
      %in18 = vector.load %state[%id, %at18] : memref<24x560xi32>, vector<4xi32>
      %at19 = arith.constant 76 : index
      %in19 = vector.load %state[%id, %at19] : memref<24x560xi32>, vector<4xi32>
      %at20 = arith.constant 80 : index
      %in20 = vector.load %state[%id, %at20] : memref<24x560xi32>, vector<4xi32>
      %at21 = arith.constant 84 : index
      %in21 = vector.load %state[%id, %at21] : memref<24x560xi32>, vector<4xi32>
      %at22 = arith.constant 88 : index
      %in22 = vector.load %state[%id, %at22] : memref<24x560xi32>, vector<4xi32>
      %at23 = arith.constant 92 : index
      %in23 = vector.load %state[%id, %at23] : memref<24x560xi32>, vector<4xi32>
      %at24 = arith.constant 96 : index
      %in24 = vector.load %state[%id, %at24] : memref<24x560xi32>, vector<4xi32>
      %at25 = arith.constant 100 : index
      %in25 = vector.load %state[%id, %at25] : memref<24x560xi32>, vector<4xi32>
      %at26 = arith.constant 104 : index
      %in26 = vector.load %state[%id, %at26] : memref<24x560xi32>, vector<4xi32>
      %at27 = arith.constant 108 : index
      %in27 = vector.load %state[%id, %at27] : memref<24x560xi32>, vector<4xi32>
      %at28 = arith.constant 112 : index
      %in28 = vector.load %state[%id, %at28] : memref<24x560xi32>, vector<4xi32>
      %at29 = arith.constant 116 : index
      %in29 = vector.load %state[%id, %at29] : memref<24x560xi32>, vector<4xi32>
      %at30 = arith.constant 120 : index
      %in30 = vector.load %state[%id, %at30] : memref<24x560xi32>, vector<4xi32>
      %at31 = arith.constant 124 : index
      %in31 = vector.load %state[%id, %at31] : memref<24x560xi32>, vector<4xi32>
      %at32 = arith.constant 128 : index
      %in32 = vector.load %state[%id, %at32] : memref<24x560xi32>, vector<4xi32>
      %at33 = arith.constant 132 : index
      %in33 = vector.load %state[%id, %at33] : memref<24x560xi32>, vector<4xi32>
      %at34 = arith.constant 136 : index
      %in34 = vector.load %state[%id, %at34] : memref<24x560xi32>, vector<4xi32>
      %at35 = arith.constant 140 : index
      %in35 = vector.load %state[%id, %at35] : memref<24x560xi32>, vector<4xi32>
      %at36 = arith.constant 144 : index
      %in36 = vector.load %state[%id, %at36] : memref<24x560xi32>, vector<4xi32>
      %at37 = arith.constant 148 : index
      %in37 = vector.load %state[%id, %at37] : memref<24x560xi32>, vector<4xi32>
      %at38 = arith.constant 152 : index
      %in38 = vector.load %state[%id, %at38] : memref<24x560xi32>, vector<4xi32>
      %at39 = arith.constant 156 : index
      %in39 = vector.load %state[%id, %at39] : memref<24x560xi32>, vector<4xi32>
      %at40 = arith.constant 160 : index
      %in40 = vector.load %state[%id, %at40] : memref<24x560xi32>, vector<4xi32>
      %at41 = arith.constant 164 : index
      %in41 = vector.load %state[%id, %at41] : memref<24x560xi32>, vector<4xi32>
      %at42 = arith.constant 168 : index
      %in42 = vector.load %state[%id, %at42] : memref<24x560xi32>, vector<4xi32>
      %at43 = arith.constant 172 : index
      %in43 = vector.load %state[%id, %at43] : memref<24x560xi32>, vector<4xi32>
      %at44 = arith.constant 176 : index
      %in44 = vector.load %state[%id, %at44] : memref<24x560xi32>, vector<4xi32>
      %at45 = arith.constant 180 : index
      %in45 = vector.load %state[%id, %at45] : memref<24x560xi32>, vector<4xi32>
      %at46 = arith.constant 184 : index
      %in46 = vector.load %state[%id, %at46] : memref<24x560xi32>, vector<4xi32>
      %at47 = arith.constant 188 : index
      %in47 = vector.load %state[%id, %at47] : memref<24x560xi32>, vector<4xi32>
      %at48 = arith.constant 192 : index
      %in48 = vector.load %state[%id, %at48] : memref<24x560xi32>, vector<4xi32>
      %at49 = arith.constant 196 : index
      %in49 = vector.load %state[%id, %at49] : memref<24x560xi32>, vector<4xi32>
      %at50 = arith.constant 200 : index
      %in50 = vector.load %state[%id, %at50] : memref<24x560xi32>, vector<4xi32>
      %at51 = arith.constant 204 : index
      %in51 = vector.load %state[%id, %at51] : memref<24x560xi32>, vector<4xi32>
      %at52 = arith.constant 208 : index
      %in52 = vector.load %state[%id, %at52] : memref<24x560xi32>, vector<4xi32>
      %at53 = arith.constant 212 : index
      %in53 = vector.load %state[%id, %at53] : memref<24x560xi32>, vector<4xi32>
      %at54 = arith.constant 216 : index
      %in54 = vector.load %state[%id, %at54] : memref<24x560xi32>, vector<4xi32>
      %at55 = arith.constant 220 : index
      %in55 = vector.load %state[%id, %at55] : memref<24x560xi32>, vector<4xi32>
      %at56 = arith.constant 224 : index
      %in56 = vector.load %state[%id, %at56] : memref<24x560xi32>, vector<4xi32>
      %at57 = arith.constant 228 : index
      %in57 = vector.load %state[%id, %at57] : memref<24x560xi32>, vector<4xi32>
      %at58 = arith.constant 232 : index
      %in58 = vector.load %state[%id, %at58] : memref<24x560xi32>, vector<4xi32>
      %at59 = arith.constant 236 : index
      %in59 = vector.load %state[%id, %at59] : memref<24x560xi32>, vector<4xi32>
      %at60 = arith.constant 240 : index
      %in60 = vector.load %state[%id, %at60] : memref<24x560xi32>, vector<4xi32>
      %at61 = arith.constant 244 : index
      %in61 = vector.load %state[%id, %at61] : memref<24x560xi32>, vector<4xi32>
      %at62 = arith.constant 248 : index
      %in62 = vector.load %state[%id, %at62] : memref<24x560xi32>, vector<4xi32>
      %at63 = arith.constant 252 : index
      %in63 = vector.load %state[%id, %at63] : memref<24x560xi32>, vector<4xi32>
      %at64 = arith.constant 256 : index
      %in64 = vector.load %state[%id, %at64] : memref<24x560xi32>, vector<4xi32>
      %at65 = arith.constant 260 : index
      %in65 = vector.load %state[%id, %at65] : memref<24x560xi32>, vector<4xi32>
      %at66 = arith.constant 264 : index
      %in66 = vector.load %state[%id, %at66] : memref<24x560xi32>, vector<4xi32>
      %at67 = arith.constant 268 : index
      %in67 = vector.load %state[%id, %at67] : memref<24x560xi32>, vector<4xi32>
      %at68 = arith.constant 272 : index
      %in68 = vector.load %state[%id, %at68] : memref<24x560xi32>, vector<4xi32>
      %at69 = arith.constant 276 : index
      %in69 = vector.load %state[%id, %at69] : memref<24x560xi32>, vector<4xi32>
      %at70 = arith.constant 280 : index
      %in70 = vector.load %state[%id, %at70] : memref<24x560xi32>, vector<4xi32>
      %at71 = arith.constant 284 : index
      %in71 = vector.load %state[%id, %at71] : memref<24x560xi32>, vector<4xi32>
      %at72 = arith.constant 288 : index
      %in72 = vector.load %state[%id, %at72] : memref<24x560xi32>, vector<4xi32>
      %at73 = arith.constant 292 : index
      %in73 = vector.load %state[%id, %at73] : memref<24x560xi32>, vector<4xi32>
      %at74 = arith.constant 296 : index
      %in74 = vector.load %state[%id, %at74] : memref<24x560xi32>, vector<4xi32>
      %at75 = arith.constant 300 : index
      %in75 = vector.load %state[%id, %at75] : memref<24x560xi32>, vector<4xi32>
      %at76 = arith.constant 304 : index
      %in76 = vector.load %state[%id, %at76] : memref<24x560xi32>, vector<4xi32>
      %at77 = arith.constant 308 : index
      %in77 = vector.load %state[%id, %at77] : memref<24x560xi32>, vector<4xi32>
      %at78 = arith.constant 312 : index
      %in78 = vector.load %state[%id, %at78] : memref<24x560xi32>, vector<4xi32>
      %at79 = arith.constant 316 : index
      %in79 = vector.load %state[%id, %at79] : memref<24x560xi32>, vector<4xi32>
      %at80 = arith.constant 320 : index
      %in80 = vector.load %state[%id, %at80] : memref<24x560xi32>, vector<4xi32>
      %at81 = arith.constant 324 : index
      %in81 = vector.load %state[%id, %at81] : memref<24x560xi32>, vector<4xi32>
      %at82 = arith.constant 328 : index
      %in82 = vector.load %state[%id, %at82] : memref<24x560xi32>, vector<4xi32>
      %at83 = arith.constant 332 : index
      %in83 = vector.load %state[%id, %at83] : memref<24x560xi32>, vector<4xi32>
      %at84 = arith.constant 336 : index
      %in84 = vector.load %state[%id, %at84] : memref<24x560xi32>, vector<4xi32>
      %at85 = arith.constant 340 : index
      %in85 = vector.load %state[%id, %at85] : memref<24x560xi32>, vector<4xi32>
      %at86 = arith.constant 344 : index
      %in86 = vector.load %state[%id, %at86] : memref<24x560xi32>, vector<4xi32>
      %at87 = arith.constant 348 : index
      %in87 = vector.load %state[%id, %at87] : memref<24x560xi32>, vector<4xi32>
      %at88 = arith.constant 352 : index
      %in88 = vector.load %state[%id, %at88] : memref<24x560xi32>, vector<4xi32>
      %at89 = arith.constant 356 : index
      %in89 = vector.load %state[%id, %at89] : memref<24x560xi32>, vector<4xi32>
      %at90 = arith.constant 360 : index
      %in90 = vector.load %state[%id, %at90] : memref<24x560xi32>, vector<4xi32>
      %at91 = arith.constant 364 : index
      %in91 = vector.load %state[%id, %at91] : memref<24x560xi32>, vector<4xi32>
      %at92 = arith.constant 368 : index
      %in92 = vector.load %state[%id, %at92] : memref<24x560xi32>, vector<4xi32>
      %at93 = arith.constant 372 : index
      %in93 = vector.load %state[%id, %at93] : memref<24x560xi32>, vector<4xi32>
      %at94 = arith.constant 376 : index
      %in94 = vector.load %state[%id, %at94] : memref<24x560xi32>, vector<4xi32>
      %at95 = arith.constant 380 : index
      %in95 = vector.load %state[%id, %at95] : memref<24x560xi32>, vector<4xi32>
      %at96 = arith.constant 384 : index
      %in96 = vector.load %state[%id, %at96] : memref<24x560xi32>, vector<4xi32>
      %at97 = arith.constant 388 : index
      %in97 = vector.load %state[%id, %at97] : memref<24x560xi32>, vector<4xi32>
      %at98 = arith.constant 392 : index
      %in98 = vector.load %state[%id, %at98] : memref<24x560xi32>, vector<4xi32>
      %at99 = arith.constant 396 : index
      %in99 = vector.load %state[%id, %at99] : memref<24x560xi32>, vector<4xi32>
      %at100 = arith.constant 400 : index
      %in100 = vector.load %state[%id, %at100] : memref<24x560xi32>, vector<4xi32>
      %at101 = arith.constant 404 : index
      %in101 = vector.load %state[%id, %at101] : memref<24x560xi32>, vector<4xi32>
      %at102 = arith.constant 408 : index
      %in102 = vector.load %state[%id, %at102] : memref<24x560xi32>, vector<4xi32>
      %at103 = arith.constant 412 : index
      %in103 = vector.load %state[%id, %at103] : memref<24x560xi32>, vector<4xi32>
      %at104 = arith.constant 416 : index
      %in104 = vector.load %state[%id, %at104] : memref<24x560xi32>, vector<4xi32>
      %at105 = arith.constant 420 : index
      %in105 = vector.load %state[%id, %at105] : memref<24x560xi32>, vector<4xi32>
      %at106 = arith.constant 424 : index
      %in106 = vector.load %state[%id, %at106] : memref<24x560xi32>, vector<4xi32>
      %at107 = arith.constant 428 : index
      %in107 = vector.load %state[%id, %at107] : memref<24x560xi32>, vector<4xi32>
      %at108 = arith.constant 432 : index
      %in108 = vector.load %state[%id, %at108] : memref<24x560xi32>, vector<4xi32>
      %at109 = arith.constant 436 : index
      %in109 = vector.load %state[%id, %at109] : memref<24x560xi32>, vector<4xi32>
      %at110 = arith.constant 440 : index
      %in110 = vector.load %state[%id, %at110] : memref<24x560xi32>, vector<4xi32>
      %at111 = arith.constant 444 : index
      %in111 = vector.load %state[%id, %at111] : memref<24x560xi32>, vector<4xi32>
      %at112 = arith.constant 448 : index
      %in112 = vector.load %state[%id, %at112] : memref<24x560xi32>, vector<4xi32>
      %at113 = arith.constant 452 : index
      %in113 = vector.load %state[%id, %at113] : memref<24x560xi32>, vector<4xi32>
      %at114 = arith.constant 456 : index
      %in114 = vector.load %state[%id, %at114] : memref<24x560xi32>, vector<4xi32>
      %at115 = arith.constant 460 : index
      %in115 = vector.load %state[%id, %at115] : memref<24x560xi32>, vector<4xi32>
      %at116 = arith.constant 464 : index
      %in116 = vector.load %state[%id, %at116] : memref<24x560xi32>, vector<4xi32>
      %at117 = arith.constant 468 : index
      %in117 = vector.load %state[%id, %at117] : memref<24x560xi32>, vector<4xi32>
      %at118 = arith.constant 472 : index
      %in118 = vector.load %state[%id, %at118] : memref<24x560xi32>, vector<4xi32>
      %at119 = arith.constant 476 : index
      %in119 = vector.load %state[%id, %at119] : memref<24x560xi32>, vector<4xi32>
      %at120 = arith.constant 480 : index
      %in120 = vector.load %state[%id, %at120] : memref<24x560xi32>, vector<4xi32>
      %at121 = arith.constant 484 : index
      %in121 = vector.load %state[%id, %at121] : memref<24x560xi32>, vector<4xi32>
      %at122 = arith.constant 488 : index
      %in122 = vector.load %state[%id, %at122] : memref<24x560xi32>, vector<4xi32>
      %at123 = arith.constant 492 : index
      %in123 = vector.load %state[%id, %at123] : memref<24x560xi32>, vector<4xi32>
      %at124 = arith.constant 496 : index
      %in124 = vector.load %state[%id, %at124] : memref<24x560xi32>, vector<4xi32>
      %at125 = arith.constant 500 : index
      %in125 = vector.load %state[%id, %at125] : memref<24x560xi32>, vector<4xi32>
      %at126 = arith.constant 504 : index
      %in126 = vector.load %state[%id, %at126] : memref<24x560xi32>, vector<4xi32>
      %at127 = arith.constant 508 : index
      %in127 = vector.load %state[%id, %at127] : memref<24x560xi32>, vector<4xi32>
      %at128 = arith.constant 512 : index
      %in128 = vector.load %state[%id, %at128] : memref<24x560xi32>, vector<4xi32>
      %at129 = arith.constant 516 : index
      %in129 = vector.load %state[%id, %at129] : memref<24x560xi32>, vector<4xi32>
      %at130 = arith.constant 520 : index
      %in130 = vector.load %state[%id, %at130] : memref<24x560xi32>, vector<4xi32>
      %at131 = arith.constant 524 : index
      %in131 = vector.load %state[%id, %at131] : memref<24x560xi32>, vector<4xi32>
      %at132 = arith.constant 528 : index
      %in132 = vector.load %state[%id, %at132] : memref<24x560xi32>, vector<4xi32>
      %at133 = arith.constant 532 : index
      %in133 = vector.load %state[%id, %at133] : memref<24x560xi32>, vector<4xi32>
      %at134 = arith.constant 536 : index
      %in134 = vector.load %state[%id, %at134] : memref<24x560xi32>, vector<4xi32>
      %at135 = arith.constant 540 : index
      %in135 = vector.load %state[%id, %at135] : memref<24x560xi32>, vector<4xi32>
      %at136 = arith.constant 544 : index
      %in136 = vector.load %state[%id, %at136] : memref<24x560xi32>, vector<4xi32>
      %at137 = arith.constant 548 : index
      %in137 = vector.load %state[%id, %at137] : memref<24x560xi32>, vector<4xi32>
      %at138 = arith.constant 552 : index
      %in138 = vector.load %state[%id, %at138] : memref<24x560xi32>, vector<4xi32>
      %at139 = arith.constant 556 : index
      %in139 = vector.load %state[%id, %at139] : memref<24x560xi32>, vector<4xi32>
      %out:140 = scf.for %round = %zero to %rounds step %one
          iter_args(%s0 = %in0, %s1 = %in1, %s2 = %in2, %s3 = %in3, %s4 = %in4, %s5 = %in5, %s6 = %in6, %s7 = %in7, %s8 = %in8, %s9 = %in9, %s10 = %in10, %s11 = %in11, %s12 = %in12, %s13 = %in13, %s14 = %in14, %s15 = %in15, %s16 = %in16, %s17 = %in17, %s18 = %in18, %s19 = %in19, %s20 = %in20, %s21 = %in21, %s22 = %in22, %s23 = %in23, %s24 = %in24, %s25 = %in25, %s26 = %in26, %s27 = %in27, %s28 = %in28, %s29 = %in29, %s30 = %in30, %s31 = %in31, %s32 = %in32, %s33 = %in33, %s34 = %in34, %s35 = %in35, %s36 = %in36, %s37 = %in37, %s38 = %in38, %s39 = %in39, %s40 = %in40, %s41 = %in41, %s42 = %in42, %s43 = %in43, %s44 = %in44, %s45 = %in45, %s46 = %in46, %s47 = %in47, %s48 = %in48, %s49 = %in49, %s50 = %in50, %s51 = %in51, %s52 = %in52, %s53 = %in53, %s54 = %in54, %s55 = %in55, %s56 = %in56, %s57 = %in57, %s58 = %in58, %s59 = %in59, %s60 = %in60, %s61 = %in61, %s62 = %in62, %s63 = %in63, %s64 = %in64, %s65 = %in65, %s66 = %in66, %s67 = %in67, %s68 = %in68, %s69 = %in69, %s70 = %in70, %s71 = %in71, %s72 = %in72, %s73 = %in73, %s74 = %in74, %s75 = %in75, %s76 = %in76, %s77 = %in77, %s78 = %in78, %s79 = %in79, %s80 = %in80, %s81 = %in81, %s82 = %in82, %s83 = %in83, %s84 = %in84, %s85 = %in85, %s86 = %in86, %s87 = %in87, %s88 = %in88, %s89 = %in89, %s90 = %in90, %s91 = %in91, %s92 = %in92, %s93 = %in93, %s94 = %in94, %s95 = %in95, %s96 = %in96, %s97 = %in97, %s98 = %in98, %s99 = %in99, %s100 = %in100, %s101 = %in101, %s102 = %in102, %s103 = %in103, %s104 = %in104, %s105 = %in105, %s106 = %in106, %s107 = %in107, %s108 = %in108, %s109 = %in109, %s110 = %in110, %s111 = %in111, %s112 = %in112, %s113 = %in113, %s114 = %in114, %s115 = %in115, %s116 = %in116, %s117 = %in117, %s118 = %in118, %s119 = %in119, %s120 = %in120, %s121 = %in121, %s122 = %in122, %s123 = %in123, %s124 = %in124, %s125 = %in125, %s126 = %in126, %s127 = %in127, %s128 = %in128, %s129 = %in129, %s130 = %in130, %s131 = %in131, %s132 = %in132, %s133 = %in133, %s134 = %in134, %s135 = %in135, %s136 = %in136, %s137 = %in137, %s138 = %in138, %s139 = %in139)
          -> (vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>) : i32 {
        %p0 = arith.muli %s0, %s1 : vector<4xi32>
        %t0 = arith.addi %p0, %s53 : vector<4xi32>
        %p1 = arith.muli %s1, %s2 : vector<4xi32>
        %t1 = arith.addi %p1, %s54 : vector<4xi32>
        %p2 = arith.muli %s2, %s3 : vector<4xi32>
        %t2 = arith.addi %p2, %s55 : vector<4xi32>
        %p3 = arith.muli %s3, %s4 : vector<4xi32>
        %t3 = arith.addi %p3, %s56 : vector<4xi32>
        %p4 = arith.muli %s4, %s5 : vector<4xi32>
        %t4 = arith.addi %p4, %s57 : vector<4xi32>
        %p5 = arith.muli %s5, %s6 : vector<4xi32>
        %t5 = arith.addi %p5, %s58 : vector<4xi32>
        %p6 = arith.muli %s6, %s7 : vector<4xi32>
        %t6 = arith.addi %p6, %s59 : vector<4xi32>
        %p7 = arith.muli %s7, %s8 : vector<4xi32>
        %t7 = arith.addi %p7, %s60 : vector<4xi32>
        %p8 = arith.muli %s8, %s9 : vector<4xi32>
        %t8 = arith.addi %p8, %s61 : vector<4xi32>
        %p9 = arith.muli %s9, %s10 : vector<4xi32>
        %t9 = arith.addi %p9, %s62 : vector<4xi32>
        %p10 = arith.muli %s10, %s11 : vector<4xi32>
        %t10 = arith.addi %p10, %s63 : vector<4xi32>
        %p11 = arith.muli %s11, %s12 : vector<4xi32>
        %t11 = arith.addi %p11, %s64 : vector<4xi32>
        %p12 = arith.muli %s12, %s13 : vector<4xi32>
        %t12 = arith.addi %p12, %s65 : vector<4xi32>
        %p13 = arith.muli %s13, %s14 : vector<4xi32>
        %t13 = arith.addi %p13, %s66 : vector<4xi32>
        %p14 = arith.muli %s14, %s15 : vector<4xi32>
        %t14 = arith.addi %p14, %s67 : vector<4xi32>
        %p15 = arith.muli %s15, %s16 : vector<4xi32>
        %t15 = arith.addi %p15, %s68 : vector<4xi32>
        %p16 = arith.muli %s16, %s17 : vector<4xi32>
        %t16 = arith.addi %p16, %s69 : vector<4xi32>
        %p17 = arith.muli %s17, %s18 : vector<4xi32>
        %t17 = arith.addi %p17, %s70 : vector<4xi32>
        %p18 = arith.muli %s18, %s19 : vector<4xi32>
        %t18 = arith.addi %p18, %s71 : vector<4xi32>
        %p19 = arith.muli %s19, %s20 : vector<4xi32>
        %t19 = arith.addi %p19, %s72 : vector<4xi32>
        %p20 = arith.muli %s20, %s21 : vector<4xi32>
        %t20 = arith.addi %p20, %s73 : vector<4xi32>
        %p21 = arith.muli %s21, %s22 : vector<4xi32>
        %t21 = arith.addi %p21, %s74 : vector<4xi32>
        %p22 = arith.muli %s22, %s23 : vector<4xi32>
        %t22 = arith.addi %p22, %s75 : vector<4xi32>
        %p23 = arith.muli %s23, %s24 : vector<4xi32>
        %t23 = arith.addi %p23, %s76 : vector<4xi32>
        %p24 = arith.muli %s24, %s25 : vector<4xi32>
        %t24 = arith.addi %p24, %s77 : vector<4xi32>
        %p25 = arith.muli %s25, %s26 : vector<4xi32>
        %t25 = arith.addi %p25, %s78 : vector<4xi32>
        %p26 = arith.muli %s26, %s27 : vector<4xi32>
        %t26 = arith.addi %p26, %s79 : vector<4xi32>
        %p27 = arith.muli %s27, %s28 : vector<4xi32>
        %t27 = arith.addi %p27, %s80 : vector<4xi32>
        %p28 = arith.muli %s28, %s29 : vector<4xi32>
        %t28 = arith.addi %p28, %s81 : vector<4xi32>
        %p29 = arith.muli %s29, %s30 : vector<4xi32>
        %t29 = arith.addi %p29, %s82 : vector<4xi32>
        %p30 = arith.muli %s30, %s31 : vector<4xi32>
        %t30 = arith.addi %p30, %s83 : vector<4xi32>
        %p31 = arith.muli %s31, %s32 : vector<4xi32>
        %t31 = arith.addi %p31, %s84 : vector<4xi32>
        %p32 = arith.muli %s32, %s33 : vector<4xi32>
        %t32 = arith.addi %p32, %s85 : vector<4xi32>
        %p33 = arith.muli %s33, %s34 : vector<4xi32>
        %t33 = arith.addi %p33, %s86 : vector<4xi32>
        %p34 = arith.muli %s34, %s35 : vector<4xi32>
        %t34 = arith.addi %p34, %s87 : vector<4xi32>
        %p35 = arith.muli %s35, %s36 : vector<4xi32>
        %t35 = arith.addi %p35, %s88 : vector<4xi32>
        %p36 = arith.muli %s36, %s37 : vector<4xi32>
        %t36 = arith.addi %p36, %s89 : vector<4xi32>
        %p37 = arith.muli %s37, %s38 : vector<4xi32>
        %t37 = arith.addi %p37, %s90 : vector<4xi32>
        %p38 = arith.muli %s38, %s39 : vector<4xi32>
        %t38 = arith.addi %p38, %s91 : vector<4xi32>
        %p39 = arith.muli %s39, %s40 : vector<4xi32>
        %t39 = arith.addi %p39, %s92 : vector<4xi32>
        %p40 = arith.muli %s40, %s41 : vector<4xi32>
        %t40 = arith.addi %p40, %s93 : vector<4xi32>
        %p41 = arith.muli %s41, %s42 : vector<4xi32>
        %t41 = arith.addi %p41, %s94 : vector<4xi32>
        %p42 = arith.muli %s42, %s43 : vector<4xi32>
        %t42 = arith.addi %p42, %s95 : vector<4xi32>
        %p43 = arith.muli %s43, %s44 : vector<4xi32>
        %t43 = arith.addi %p43, %s96 : vector<4xi32>
        %p44 = arith.muli %s44, %s45 : vector<4xi32>
        %t44 = arith.addi %p44, %s97 : vector<4xi32>
        %p45 = arith.muli %s45, %s46 : vector<4xi32>
        %t45 = arith.addi %p45, %s98 : vector<4xi32>
        %p46 = arith.muli %s46, %s47 : vector<4xi32>
        %t46 = arith.addi %p46, %s99 : vector<4xi32>
        %p47 = arith.muli %s47, %s48 : vector<4xi32>
        %t47 = arith.addi %p47, %s100 : vector<4xi32>
        %p48 = arith.muli %s48, %s49 : vector<4xi32>
        %t48 = arith.addi %p48, %s101 : vector<4xi32>
        %p49 = arith.muli %s49, %s50 : vector<4xi32>
        %t49 = arith.addi %p49, %s102 : vector<4xi32>
        %p50 = arith.muli %s50, %s51 : vector<4xi32>
        %t50 = arith.addi %p50, %s103 : vector<4xi32>
        %p51 = arith.muli %s51, %s52 : vector<4xi32>
        %t51 = arith.addi %p51, %s104 : vector<4xi32>
        %p52 = arith.muli %s52, %s53 : vector<4xi32>
        %t52 = arith.addi %p52, %s105 : vector<4xi32>
        %p53 = arith.muli %s53, %s54 : vector<4xi32>
        %t53 = arith.addi %p53, %s106 : vector<4xi32>
        %p54 = arith.muli %s54, %s55 : vector<4xi32>
        %t54 = arith.addi %p54, %s107 : vector<4xi32>
        %p55 = arith.muli %s55, %s56 : vector<4xi32>
        %t55 = arith.addi %p55, %s108 : vector<4xi32>
        %p56 = arith.muli %s56, %s57 : vector<4xi32>
        %t56 = arith.addi %p56, %s109 : vector<4xi32>
        %p57 = arith.muli %s57, %s58 : vector<4xi32>
        %t57 = arith.addi %p57, %s110 : vector<4xi32>
        %p58 = arith.muli %s58, %s59 : vector<4xi32>
        %t58 = arith.addi %p58, %s111 : vector<4xi32>
        %p59 = arith.muli %s59, %s60 : vector<4xi32>
        %t59 = arith.addi %p59, %s112 : vector<4xi32>
        %p60 = arith.muli %s60, %s61 : vector<4xi32>
        %t60 = arith.addi %p60, %s113 : vector<4xi32>
        %p61 = arith.muli %s61, %s62 : vector<4xi32>
        %t61 = arith.addi %p61, %s114 : vector<4xi32>
        %p62 = arith.muli %s62, %s63 : vector<4xi32>
        %t62 = arith.addi %p62, %s115 : vector<4xi32>
        %p63 = arith.muli %s63, %s64 : vector<4xi32>
        %t63 = arith.addi %p63, %s116 : vector<4xi32>
        %p64 = arith.muli %s64, %s65 : vector<4xi32>
        %t64 = arith.addi %p64, %s117 : vector<4xi32>
        %p65 = arith.muli %s65, %s66 : vector<4xi32>
        %t65 = arith.addi %p65, %s118 : vector<4xi32>
        %p66 = arith.muli %s66, %s67 : vector<4xi32>
        %t66 = arith.addi %p66, %s119 : vector<4xi32>
        %p67 = arith.muli %s67, %s68 : vector<4xi32>
        %t67 = arith.addi %p67, %s120 : vector<4xi32>
        %p68 = arith.muli %s68, %s69 : vector<4xi32>
        %t68 = arith.addi %p68, %s121 : vector<4xi32>
        %p69 = arith.muli %s69, %s70 : vector<4xi32>
        %t69 = arith.addi %p69, %s122 : vector<4xi32>
        %p70 = arith.muli %s70, %s71 : vector<4xi32>
        %t70 = arith.addi %p70, %s123 : vector<4xi32>
        %p71 = arith.muli %s71, %s72 : vector<4xi32>
        %t71 = arith.addi %p71, %s124 : vector<4xi32>
        %p72 = arith.muli %s72, %s73 : vector<4xi32>
        %t72 = arith.addi %p72, %s125 : vector<4xi32>
        %p73 = arith.muli %s73, %s74 : vector<4xi32>
        %t73 = arith.addi %p73, %s126 : vector<4xi32>
        %p74 = arith.muli %s74, %s75 : vector<4xi32>
        %t74 = arith.addi %p74, %s127 : vector<4xi32>
        %p75 = arith.muli %s75, %s76 : vector<4xi32>
        %t75 = arith.addi %p75, %s128 : vector<4xi32>
        %p76 = arith.muli %s76, %s77 : vector<4xi32>
        %t76 = arith.addi %p76, %s129 : vector<4xi32>
        %p77 = arith.muli %s77, %s78 : vector<4xi32>
        %t77 = arith.addi %p77, %s130 : vector<4xi32>
        %p78 = arith.muli %s78, %s79 : vector<4xi32>
        %t78 = arith.addi %p78, %s131 : vector<4xi32>
        %p79 = arith.muli %s79, %s80 : vector<4xi32>
        %t79 = arith.addi %p79, %s132 : vector<4xi32>
        %p80 = arith.muli %s80, %s81 : vector<4xi32>
        %t80 = arith.addi %p80, %s133 : vector<4xi32>
        %p81 = arith.muli %s81, %s82 : vector<4xi32>
        %t81 = arith.addi %p81, %s134 : vector<4xi32>
        %p82 = arith.muli %s82, %s83 : vector<4xi32>
        %t82 = arith.addi %p82, %s135 : vector<4xi32>
        %p83 = arith.muli %s83, %s84 : vector<4xi32>
        %t83 = arith.addi %p83, %s136 : vector<4xi32>
        %p84 = arith.muli %s84, %s85 : vector<4xi32>
        %t84 = arith.addi %p84, %s137 : vector<4xi32>
        %p85 = arith.muli %s85, %s86 : vector<4xi32>
        %t85 = arith.addi %p85, %s138 : vector<4xi32>
        %p86 = arith.muli %s86, %s87 : vector<4xi32>
        %t86 = arith.addi %p86, %s139 : vector<4xi32>
        %p87 = arith.muli %s87, %s88 : vector<4xi32>
        %t87 = arith.addi %p87, %s0 : vector<4xi32>
        %p88 = arith.muli %s88, %s89 : vector<4xi32>
        %t88 = arith.addi %p88, %s1 : vector<4xi32>
        %p89 = arith.muli %s89, %s90 : vector<4xi32>
        %t89 = arith.addi %p89, %s2 : vector<4xi32>
        %p90 = arith.muli %s90, %s91 : vector<4xi32>
        %t90 = arith.addi %p90, %s3 : vector<4xi32>
        %p91 = arith.muli %s91, %s92 : vector<4xi32>
        %t91 = arith.addi %p91, %s4 : vector<4xi32>
        %p92 = arith.muli %s92, %s93 : vector<4xi32>
        %t92 = arith.addi %p92, %s5 : vector<4xi32>
        %p93 = arith.muli %s93, %s94 : vector<4xi32>
        %t93 = arith.addi %p93, %s6 : vector<4xi32>
        %p94 = arith.muli %s94, %s95 : vector<4xi32>
        %t94 = arith.addi %p94, %s7 : vector<4xi32>
        %p95 = arith.muli %s95, %s96 : vector<4xi32>
        %t95 = arith.addi %p95, %s8 : vector<4xi32>
        %p96 = arith.muli %s96, %s97 : vector<4xi32>
        %t96 = arith.addi %p96, %s9 : vector<4xi32>
        %p97 = arith.muli %s97, %s98 : vector<4xi32>
        %t97 = arith.addi %p97, %s10 : vector<4xi32>
        %p98 = arith.muli %s98, %s99 : vector<4xi32>
        %t98 = arith.addi %p98, %s11 : vector<4xi32>
        %p99 = arith.muli %s99, %s100 : vector<4xi32>
        %t99 = arith.addi %p99, %s12 : vector<4xi32>
        %p100 = arith.muli %s100, %s101 : vector<4xi32>
        %t100 = arith.addi %p100, %s13 : vector<4xi32>
        %p101 = arith.muli %s101, %s102 : vector<4xi32>
        %t101 = arith.addi %p101, %s14 : vector<4xi32>
        %p102 = arith.muli %s102, %s103 : vector<4xi32>
        %t102 = arith.addi %p102, %s15 : vector<4xi32>
        %p103 = arith.muli %s103, %s104 : vector<4xi32>
        %t103 = arith.addi %p103, %s16 : vector<4xi32>
        %p104 = arith.muli %s104, %s105 : vector<4xi32>
        %t104 = arith.addi %p104, %s17 : vector<4xi32>
        %p105 = arith.muli %s105, %s106 : vector<4xi32>
        %t105 = arith.addi %p105, %s18 : vector<4xi32>
        %p106 = arith.muli %s106, %s107 : vector<4xi32>
        %t106 = arith.addi %p106, %s19 : vector<4xi32>
        %p107 = arith.muli %s107, %s108 : vector<4xi32>
        %t107 = arith.addi %p107, %s20 : vector<4xi32>
        %p108 = arith.muli %s108, %s109 : vector<4xi32>
        %t108 = arith.addi %p108, %s21 : vector<4xi32>
        %p109 = arith.muli %s109, %s110 : vector<4xi32>
        %t109 = arith.addi %p109, %s22 : vector<4xi32>
        %p110 = arith.muli %s110, %s111 : vector<4xi32>
        %t110 = arith.addi %p110, %s23 : vector<4xi32>
        %p111 = arith.muli %s111, %s112 : vector<4xi32>
        %t111 = arith.addi %p111, %s24 : vector<4xi32>
        %p112 = arith.muli %s112, %s113 : vector<4xi32>
        %t112 = arith.addi %p112, %s25 : vector<4xi32>
        %p113 = arith.muli %s113, %s114 : vector<4xi32>
        %t113 = arith.addi %p113, %s26 : vector<4xi32>
        %p114 = arith.muli %s114, %s115 : vector<4xi32>
        %t114 = arith.addi %p114, %s27 : vector<4xi32>
        %p115 = arith.muli %s115, %s116 : vector<4xi32>
        %t115 = arith.addi %p115, %s28 : vector<4xi32>
        %p116 = arith.muli %s116, %s117 : vector<4xi32>
        %t116 = arith.addi %p116, %s29 : vector<4xi32>
        %p117 = arith.muli %s117, %s118 : vector<4xi32>
        %t117 = arith.addi %p117, %s30 : vector<4xi32>
        %p118 = arith.muli %s118, %s119 : vector<4xi32>
        %t118 = arith.addi %p118, %s31 : vector<4xi32>
        %p119 = arith.muli %s119, %s120 : vector<4xi32>
        %t119 = arith.addi %p119, %s32 : vector<4xi32>
        %p120 = arith.muli %s120, %s121 : vector<4xi32>
        %t120 = arith.addi %p120, %s33 : vector<4xi32>
        %p121 = arith.muli %s121, %s122 : vector<4xi32>
        %t121 = arith.addi %p121, %s34 : vector<4xi32>
        %p122 = arith.muli %s122, %s123 : vector<4xi32>
        %t122 = arith.addi %p122, %s35 : vector<4xi32>
        %p123 = arith.muli %s123, %s124 : vector<4xi32>
        %t123 = arith.addi %p123, %s36 : vector<4xi32>
        %p124 = arith.muli %s124, %s125 : vector<4xi32>
        %t124 = arith.addi %p124, %s37 : vector<4xi32>
        %p125 = arith.muli %s125, %s126 : vector<4xi32>
        %t125 = arith.addi %p125, %s38 : vector<4xi32>
        %p126 = arith.muli %s126, %s127 : vector<4xi32>
        %t126 = arith.addi %p126, %s39 : vector<4xi32>
        %p127 = arith.muli %s127, %s128 : vector<4xi32>
        %t127 = arith.addi %p127, %s40 : vector<4xi32>
        %p128 = arith.muli %s128, %s129 : vector<4xi32>
        %t128 = arith.addi %p128, %s41 : vector<4xi32>
        %p129 = arith.muli %s129, %s130 : vector<4xi32>
        %t129 = arith.addi %p129, %s42 : vector<4xi32>
        %p130 = arith.muli %s130, %s131 : vector<4xi32>
        %t130 = arith.addi %p130, %s43 : vector<4xi32>
        %p131 = arith.muli %s131, %s132 : vector<4xi32>
        %t131 = arith.addi %p131, %s44 : vector<4xi32>
        %p132 = arith.muli %s132, %s133 : vector<4xi32>
        %t132 = arith.addi %p132, %s45 : vector<4xi32>
        %p133 = arith.muli %s133, %s134 : vector<4xi32>
        %t133 = arith.addi %p133, %s46 : vector<4xi32>
        %p134 = arith.muli %s134, %s135 : vector<4xi32>
        %t134 = arith.addi %p134, %s47 : vector<4xi32>
        %p135 = arith.muli %s135, %s136 : vector<4xi32>
        %t135 = arith.addi %p135, %s48 : vector<4xi32>
        %p136 = arith.muli %s136, %s137 : vector<4xi32>
        %t136 = arith.addi %p136, %s49 : vector<4xi32>
        %p137 = arith.muli %s137, %s138 : vector<4xi32>
        %t137 = arith.addi %p137, %s50 : vector<4xi32>
        %p138 = arith.muli %s138, %s139 : vector<4xi32>
        %t138 = arith.addi %p138, %s51 : vector<4xi32>
        %p139 = arith.muli %s139, %s0 : vector<4xi32>
        %t139 = arith.addi %p139, %s52 : vector<4xi32>
        scf.yield %t0, %t1, %t2, %t3, %t4, %t5, %t6, %t7, %t8, %t9, %t10, %t11, %t12, %t13, %t14, %t15, %t16, %t17, %t18, %t19, %t20, %t21, %t22, %t23, %t24, %t25, %t26, %t27, %t28, %t29, %t30, %t31, %t32, %t33, %t34, %t35, %t36, %t37, %t38, %t39, %t40, %t41, %t42, %t43, %t44, %t45, %t46, %t47, %t48, %t49, %t50, %t51, %t52, %t53, %t54, %t55, %t56, %t57, %t58, %t59, %t60, %t61, %t62, %t63, %t64, %t65, %t66, %t67, %t68, %t69, %t70, %t71, %t72, %t73, %t74, %t75, %t76, %t77, %t78, %t79, %t80, %t81, %t82, %t83, %t84, %t85, %t86, %t87, %t88, %t89, %t90, %t91, %t92, %t93, %t94, %t95, %t96, %t97, %t98, %t99, %t100, %t101, %t102, %t103, %t104, %t105, %t106, %t107, %t108, %t109, %t110, %t111, %t112, %t113, %t114, %t115, %t116, %t117, %t118, %t119, %t120, %t121, %t122, %t123, %t124, %t125, %t126, %t127, %t128, %t129, %t130, %t131, %t132, %t133, %t134, %t135, %t136, %t137, %t138, %t139 : vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>, vector<4xi32>
      }
      vector.store %out#0, %state[%id, %at0] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#1, %state[%id, %at1] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#2, %state[%id, %at2] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#3, %state[%id, %at3] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#4, %state[%id, %at4] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#5, %state[%id, %at5] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#6, %state[%id, %at6] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#7, %state[%id, %at7] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#8, %state[%id, %at8] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#9, %state[%id, %at9] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#10, %state[%id, %at10] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#11, %state[%id, %at11] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#12, %state[%id, %at12] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#13, %state[%id, %at13] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#14, %state[%id, %at14] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#15, %state[%id, %at15] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#16, %state[%id, %at16] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#17, %state[%id, %at17] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#18, %state[%id, %at18] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#19, %state[%id, %at19] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#20, %state[%id, %at20] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#21, %state[%id, %at21] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#22, %state[%id, %at22] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#23, %state[%id, %at23] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#24, %state[%id, %at24] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#25, %state[%id, %at25] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#26, %state[%id, %at26] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#27, %state[%id, %at27] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#28, %state[%id, %at28] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#29, %state[%id, %at29] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#30, %state[%id, %at30] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#31, %state[%id, %at31] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#32, %state[%id, %at32] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#33, %state[%id, %at33] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#34, %state[%id, %at34] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#35, %state[%id, %at35] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#36, %state[%id, %at36] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#37, %state[%id, %at37] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#38, %state[%id, %at38] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#39, %state[%id, %at39] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#40, %state[%id, %at40] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#41, %state[%id, %at41] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#42, %state[%id, %at42] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#43, %state[%id, %at43] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#44, %state[%id, %at44] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#45, %state[%id, %at45] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#46, %state[%id, %at46] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#47, %state[%id, %at47] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#48, %state[%id, %at48] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#49, %state[%id, %at49] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#50, %state[%id, %at50] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#51, %state[%id, %at51] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#52, %state[%id, %at52] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#53, %state[%id, %at53] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#54, %state[%id, %at54] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#55, %state[%id, %at55] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#56, %state[%id, %at56] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#57, %state[%id, %at57] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#58, %state[%id, %at58] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#59, %state[%id, %at59] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#60, %state[%id, %at60] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#61, %state[%id, %at61] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#62, %state[%id, %at62] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#63, %state[%id, %at63] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#64, %state[%id, %at64] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#65, %state[%id, %at65] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#66, %state[%id, %at66] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#67, %state[%id, %at67] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#68, %state[%id, %at68] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#69, %state[%id, %at69] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#70, %state[%id, %at70] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#71, %state[%id, %at71] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#72, %state[%id, %at72] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#73, %state[%id, %at73] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#74, %state[%id, %at74] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#75, %state[%id, %at75] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#76, %state[%id, %at76] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#77, %state[%id, %at77] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#78, %state[%id, %at78] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#79, %state[%id, %at79] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#80, %state[%id, %at80] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#81, %state[%id, %at81] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#82, %state[%id, %at82] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#83, %state[%id, %at83] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#84, %state[%id, %at84] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#85, %state[%id, %at85] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#86, %state[%id, %at86] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#87, %state[%id, %at87] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#88, %state[%id, %at88] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#89, %state[%id, %at89] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#90, %state[%id, %at90] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#91, %state[%id, %at91] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#92, %state[%id, %at92] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#93, %state[%id, %at93] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#94, %state[%id, %at94] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#95, %state[%id, %at95] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#96, %state[%id, %at96] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#97, %state[%id, %at97] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#98, %state[%id, %at98] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#99, %state[%id, %at99] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#100, %state[%id, %at100] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#101, %state[%id, %at101] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#102, %state[%id, %at102] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#103, %state[%id, %at103] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#104, %state[%id, %at104] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#105, %state[%id, %at105] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#106, %state[%id, %at106] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#107, %state[%id, %at107] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#108, %state[%id, %at108] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#109, %state[%id, %at109] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#110, %state[%id, %at110] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#111, %state[%id, %at111] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#112, %state[%id, %at112] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#113, %state[%id, %at113] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#114, %state[%id, %at114] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#115, %state[%id, %at115] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#116, %state[%id, %at116] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#117, %state[%id, %at117] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#118, %state[%id, %at118] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#119, %state[%id, %at119] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#120, %state[%id, %at120] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#121, %state[%id, %at121] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#122, %state[%id, %at122] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#123, %state[%id, %at123] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#124, %state[%id, %at124] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#125, %state[%id, %at125] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#126, %state[%id, %at126] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#127, %state[%id, %at127] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#128, %state[%id, %at128] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#129, %state[%id, %at129] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#130, %state[%id, %at130] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#131, %state[%id, %at131] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#132, %state[%id, %at132] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#133, %state[%id, %at133] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#134, %state[%id, %at134] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#135, %state[%id, %at135] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#136, %state[%id, %at136] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#137, %state[%id, %at137] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#138, %state[%id, %at138] : memref<24x560xi32>, vector<4xi32>
      vector.store %out#139, %state[%id, %at139] : memref<24x560xi32>, vector<4xi32>
      gpu.return
    }
  }
}
