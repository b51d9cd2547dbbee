// A 5x5 convolution of RGBA bytes through a tile of local memory, with edges that a switch chooses, and a gamma curve.
#define RADIUS 2
#define SIDE (8 + 2 * RADIUS)

enum Edge { CLAMP, WRAP, MIRROR };

constant float taps[] = {1 / 16.0f, 4 / 16.0f, 6 / 16.0f, 4 / 16.0f, 1 / 16.0f};

static int within(int at, int size, enum Edge edge) {
  switch (edge) {
  case CLAMP: return __builtin_elementwise_min(__builtin_elementwise_max(at, 0), size - 1);
  case WRAP: return (at % size + size) % size;
  default: return at < 0 ? -at : at >= size ? 2 * size - 2 - at : at;
  }
}

kernel __attribute__((reqd_work_group_size(8, 8, 1))) void image_filter(
    global const uchar4 *image, global uchar4 *blurred, global float4 *linear, int2 size, uchar2 edges, local uchar4 *tile) {
  int2 own = (int2)(__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y());
  int2 corner = 8 * (int2)(__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y()), pixel = corner + own;
  for (int i = own.y * 8 + own.x; i < SIDE * SIDE; i += 64) {
    int2 from = corner + (int2)(i % SIDE, i / SIDE) - RADIUS;
    tile[i] = image[within(from.y, size.y, edges.y) * size.x + within(from.x, size.x, edges.x)];
  }
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
  if (__builtin_reduce_or(pixel >= size)) return;

  float4 sum = 0;
  for (int y = 0; y <= 2 * RADIUS; y++)
    for (int x = 0; x <= 2 * RADIUS; x++)
      sum += taps[y] * taps[x] * __builtin_convertvector(tile[(own.y + y) * SIDE + own.x + x], float4);
  blurred[pixel.y * size.x + pixel.x] = __builtin_convertvector(__builtin_elementwise_roundeven(sum), uchar4).zyxw;
  float3 level = sum.xyz / 255;
  float3 curved = __builtin_elementwise_exp2(2.4f * __builtin_elementwise_log2((level + 0.055f) / 1.055f));
  linear[pixel.y * size.x + pixel.x] = (float4)(level <= 0.4f ? level / 12.92f : curved, 1);
}
