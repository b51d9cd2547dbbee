struct Pair { int first; float second[3]; };

__attribute__((device)) static inline int twice(int x) {
  return x * 2;
}

extern "C" __attribute__((global)) void kernel(Pair *out, int n) {
  for (int i = 0; i < n; i++)
    out[i].first = twice(out[i].first) / n;
}
