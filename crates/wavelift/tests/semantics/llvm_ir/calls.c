// What inlining cannot remove: recursion, function pointers, arrays of any length, and globals.

static u32 odd(u32 n, u32 sum);
static u32 even(u32 n, u32 sum) { return n ? odd(n - 1, sum * 3 + n) ^ n : sum; }
static u32 odd(u32 n, u32 sum) { return n ? even(n - 1, sum + 7) * 5 : ~sum; }

// Each level lends its own memory to the next.
static u64 chain(u32 depth, u64 *above, u8 *any) {
  u64 own[3] = {above[depth % 3], depth, any[depth]};
  if (depth) above[1] += chain(depth - 1, own, depth & 1 ? any : (u8 *)own);
  return own[0] + own[1] * 9 + own[2];
}

static Large grow(Large s, Small t, halves4 v, u128 wide) {
  for (u32 i = 0; i < t.b; i++) {
    if (s.b % 7 == 3) return s;
    s.g[(s.b + i) % 14] += v[i & 3] + (u32)(wide >> 70);
    s = grow(s, (Small){t.a + i, t.b - 1}, v.yzwx + (u16)1, wide * 77 + i);
    s.b = s.b * 5 + t.a;
  }
  return s;
}

static u32 rows(u32 count, u32 first) {
  u32 sum = 0;
  for (u32 length = 1; length <= count; length++) {
    u32 row[length + first % 5];
    for (u32 i = 0; i < length; i++) row[i] = first * i + sum;
    sum += row[first % length] + (length == 2 ? rows(count - 2, first / 3) : 0);
  }
  return sum;
}

typedef u32 (*Step)(u32, u32);
static u32 rotate(u32 a, u32 b) { return __builtin_rotateleft32(a, b); }
static u32 twice(u32 a, u32 b);
static Step steps[] = {rotate, twice, even, 0};
static u32 twice(u32 a, u32 b) { return a ? steps[b % 3](a / 2, b / 3) + steps[b % 2](a - 1, b) : b; }

typedef struct Node { u32 key; const struct Node *next; const char *name; } Node;
static const Node ring[3] = {{5, &ring[2], "five"}, {11, ring, "eleven"}, {17, ring + 1, "seventeen"}};
static u32 slots[256];

static void body(u8 *global, u8 *shared) {
  u64 *words = (u64 *)global;
  u32 x = words[0], y = words[1];
  __builtin_memcpy(shared, global + 32, 64);
  words[4] = even(x % 12, y);
  words[5] = chain(y % 6, words, x & 1 ? shared : global + 64);
  Large s = grow((Large){1, x}, (Small){y, x % 4}, (halves4){x, y, 3, 4}, (u128)words[2] << 60);
  for (int i = 0; i < 14; i++) words[6] = words[6] * 31 + s.g[i] + s.b;
  words[7] = rows(x % 5, y);
  Step chosen = steps[y % 4];
  words[8] = chosen ? chosen(x % 2, y) + (chosen == twice) : 99;
  const Node *node = ring;
  for (u32 i = 0; i < x % 7; i++) node = node->next;
  words[9] = node->key << 8 | node->name[y % 4];
  volatile u32 *slot = &slots[(u64)global / 144 % 256];
  *slot += x;
  words[10] = *slot;
}
