// The k nearest points to each query, kept in a heap of structs. The points pass through shared memory in tiles.
#include "device.h"

struct Point {
  float x, y, z;
};

struct Neighbour {
  float distance;
  long index;
  __device__ bool operator<(const Neighbour &other) const {
    return distance < other.distance || (distance == other.distance && index < other.index);
  }
};

template <typename T, int capacity> struct Heap {
  T items[capacity];
  int size = 0;

  __device__ void sink(T item) {
    int at = 0;
    for (int child; (child = 2 * at + 1) < size; at = child) {
      if (child + 1 < size && items[child] < items[child + 1]) child++;
      if (!(item < items[child])) break;
      items[at] = items[child];
    }
    items[at] = item;
  }

  __device__ void offer(T item, int limit) {
    if (size == limit) {
      if (item < items[0]) sink(item);
      return;
    }
    int at = size++;
    for (; at > 0 && items[(at - 1) / 2] < item; at = (at - 1) / 2) items[at] = items[(at - 1) / 2];
    items[at] = item;
  }

  __device__ T pop() {
    T top = items[0];
    sink(items[--size]);
    return top;
  }
};

__global__ void nearest_neighbours(const Point *__restrict__ queries, const Point *__restrict__ points, long count, int k,
                                   long *indices, float *distances) {
  extern __shared__ Point tile[];
  const Point query = queries[global_x()];
  Heap<Neighbour, 8> heap;
  for (long first = 0; first < count; first += block_dim_x()) {
    if (first + thread_x() < count) tile[thread_x()] = points[first + thread_x()];
    __syncthreads();
    for (u32 i = 0; i < block_dim_x() && first + i < count; i++) {
      float x = tile[i].x - query.x, y = tile[i].y - query.y, z = tile[i].z - query.z;
      heap.offer({x * x + y * y + z * z, first + i}, k);
    }
    __syncthreads();
  }
  while (heap.size > 0) {
    Neighbour farthest = heap.pop();
    indices[global_x() * k + heap.size] = farthest.index;
    if (distances) distances[global_x() * k + heap.size] = __builtin_sqrtf(farthest.distance);
  }
}
