// A decoder's step as llama.cpp has it: blocks of 4-bit weights times blocks of 8-bit activations, a wave to a row.
#include "device.h"

struct Weights {
  _Float16 scale;
  u8 nibbles[16];
};

struct Activations {
  _Float16 scale;
  signed char values[32];
};

using char4 = signed char __attribute__((ext_vector_type(4)));

__device__ int word_at(const void *bytes) {
  int word;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word;
}

__device__ int dot4(int a, int b, int sum) {
#if defined(__GFX11__) || defined(__GFX12__)
  return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#else
  return __builtin_amdgcn_sdot4(a, b, sum, false);
#endif
}

__device__ int less_eight(int nibbles) {
  return __builtin_bit_cast(int, __builtin_bit_cast(char4, nibbles & 0x0f0f0f0f) - char4(8));
}

__device__ float sum_of_32(float x) {
  int lane = __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2)
    x += __builtin_bit_cast(float, __builtin_amdgcn_ds_bpermute((lane ^ distance) * 4, __builtin_bit_cast(int, x)));
  return x;
}

__global__ __attribute__((amdgpu_flat_work_group_size(1, 128))) void quantised_matvec(
    const Weights *__restrict__ weights, const Activations *__restrict__ x, __bf16 *__restrict__ out, int rows, int blocks) {
  int row = block_x() * __builtin_amdgcn_workgroup_size_y() + __builtin_amdgcn_workitem_id_y();
  if (row >= rows) return;
  float total = 0;
  for (int block = thread_x() / 4; block < blocks; block += 8) {
    const Weights &w = weights[long(row) * blocks + block];
    int part = thread_x() % 4 * 4, nibbles = word_at(w.nibbles + part);
    int sum = dot4(less_eight(nibbles), word_at(x[block].values + part), 0);
    sum = dot4(less_eight(nibbles >> 4), word_at(x[block].values + 16 + part), sum);
    total += sum * float(w.scale) * float(x[block].scale);
  }
  total = sum_of_32(total);
  if (thread_x() == 0) out[row] = __bf16(total);
}
