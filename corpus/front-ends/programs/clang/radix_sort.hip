// Each block sorts its 64-bit keys and their values in shared memory, one bit at a time, ranking them by ballot.
#include "device.h"

constexpr int threads = 128, most_waves = threads / 32;

struct Item {
  u64 key;
  u16 value;
};

// How many earlier threads of the block have the flag set. `total` counts all threads.
template <typename T> __device__ T rank_among(bool flag, T *counts, T &total) {
  u32 size = __builtin_amdgcn_wavefrontsize(), wave = thread_x() / size, lane = thread_x() % size;
  u64 flags = __builtin_amdgcn_ballot_w64(flag);
  if (lane == 0) counts[wave] = __builtin_popcountl(flags);
  __syncthreads();
  T rank = __builtin_popcountl(flags & ~(~0ul << lane));
  total = 0;
  for (u32 other = 0; other < threads / size; other++) {
    if (other < wave) rank += counts[other];
    total += counts[other];
  }
  return rank;
}

__global__ void radix_sort(u64 *keys, u16 *values, int first_bit, int last_bit) {
  __shared__ Item items[threads];
  __shared__ u8 counts[most_waves];
  Item own = {keys[global_x()], values[global_x()]};
  for (int bit = first_bit; bit < last_bit; bit++) {
    bool is_set = own.key >> bit & 1;
    u8 zeros, zeros_before = rank_among(!is_set, counts, zeros);
    items[is_set ? zeros + thread_x() - zeros_before : zeros_before] = own;
    __syncthreads();
    own = items[thread_x()];
  }
  keys[global_x()] = own.key;
  values[global_x()] = own.value;
}
