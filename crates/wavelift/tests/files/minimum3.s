// RUN: asm --target gfx1200 --show-encoding
// RUN: asm --target gfx950 --show-encoding
v_maximum3_f32 v0, v1, v2, v3
v_maximum3_f16 v0, v1, v2, v3
