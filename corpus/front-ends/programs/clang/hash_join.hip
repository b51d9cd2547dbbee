// Each block builds a hash table of 64-bit keys, and probes it. The columns arrive in a struct, and one is absent.
#include "device.h"

struct Table {
  const long *keys;
  const bool *is_valid;  // Null if every row is.
  u32 rows;
};

struct Slot {
  u64 key;
  double sum;
};

constexpr u32 slots = 128;
constexpr u64 empty = ~0ul;

__device__ u32 hash(u64 x) {
  x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
  return __builtin_rotateleft64(x, 23) % slots;
}

template <typename Visit> __device__ void each_row(const Table &table, Visit visit) {
  u32 first = block_x() * table.rows;
  for (u32 row = first + thread_x(); row < first + table.rows; row += block_dim_x())
    if (!table.is_valid || table.is_valid[row]) visit(row, u64(table.keys[row]));
}

__global__ void hash_join(Table orders, const float *amounts, Table customers, double *totals, u64 *matches) {
  __shared__ Slot table[slots];
  for (u32 i = thread_x(); i < slots; i += block_dim_x()) table[i] = {empty, 0};
  __syncthreads();
  each_row(orders, [&](u32 row, u64 key) {
    for (u32 at = hash(key);; at = (at + 1) % slots) {
      u64 seen = empty;
      if (__hip_atomic_compare_exchange_strong(&table[at].key, &seen, key, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE,
                                               __HIP_MEMORY_SCOPE_WORKGROUP) || seen == key) {
        __hip_atomic_fetch_add(&table[at].sum, double(amounts[row]), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
        return;
      }
    }
  });
  __syncthreads();
  each_row(customers, [&](u32 row, u64 key) {
    u32 at = hash(key);
    while (table[at].key != key && table[at].key != empty) at = (at + 1) % slots;
    totals[row] = table[at].sum;
    if (table[at].key == key) __atomic_fetch_add(matches, 1, __ATOMIC_RELAXED);
  });
}
