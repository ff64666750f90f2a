/* Ordinary C whose results depend on neither the width of int nor the byte order.
   Each TEST is run on every target and natively. */
#include <stddef.h>
#include <stdint.h>

#define TEST(name) uint64_t name(uint64_t a, uint64_t b)
#define OPAQUE __attribute__((noinline)) static

static void fill(uint8_t *bytes, size_t count, uint64_t seed) {
  for (size_t i = 0; i < count; i++) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    bytes[i] = (uint8_t)(seed >> 56);
  }
}

static uint64_t bits_of(double x) {
  uint64_t bits;
  __builtin_memcpy(&bits, &x, sizeof bits);
  return x != x ? 1 : bits;
}

TEST(crc32) {
  uint8_t data[9];
  fill(data, sizeof data, a);
  uint32_t crc = (uint32_t)b;
  for (size_t i = 0; i < sizeof data; i++) {
    crc ^= data[i];
    for (int bit = 0; bit < 8; bit++)
      crc = crc >> 1 ^ (0xedb88320u & (uint32_t)-(crc & 1));
  }
  return ~crc;
}

TEST(fletcher16) {
  uint8_t data[24];
  fill(data, sizeof data, a);
  uint16_t low = 0, high = 0;
  for (const uint8_t *p = data; p != data + b % 24; p++) {
    low = (uint16_t)((low + *p) % 255u);
    high = (uint16_t)((high + low) % 255u);
  }
  return (uint32_t)high << 8 | low;
}

TEST(gcd) {
  while (b != 0) {
    uint64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

TEST(decimal_digits) {
  char text[24], *end = text;
  int64_t value = (int64_t)a;
  do
    *end++ = (char)('0' + (value < 0 ? -(value % 10) : value % 10));
  while ((value /= 10) != 0);
  while (end != text)
    b = b * 31 + (uint8_t)*--end;
  return b;
}

TEST(insertion_sort) {
  int16_t items[8];
  for (int i = 0; i < 8; i++)
    items[i] = (int16_t)((i & 1 ? a : b) >> 6 * i);
  for (int i = 1; i < 8; i++) {
    int16_t item = items[i];
    int at = i;
    for (; at > 0 && items[at - 1] > item; at--)
      items[at] = items[at - 1];
    items[at] = item;
  }
  for (int i = 0; i < 8; i++)
    a = a * 65599 + (uint64_t)items[i];
  return a;
}

TEST(fixed_point) {
  int32_t x = (int32_t)a, y = (int32_t)b;
  int64_t product = ((int64_t)x * y + (INT64_C(1) << 30)) >> 31;
  int64_t sum = (int64_t)x + y;
  int32_t clamped = sum > INT32_MAX ? INT32_MAX : sum < INT32_MIN ? INT32_MIN : (int32_t)sum;
  return (uint64_t)product ^ (uint64_t)(clamped / 7) << 20;
}

TEST(bit_tricks) {
  uint64_t turned = a << (b & 63) | a >> (-b & 63);
  uint64_t counts = (uint64_t)__builtin_popcountll(a) + (uint64_t)__builtin_clzll(b | 1) * 100 +
                    (uint64_t)__builtin_ctzll(a | UINT64_C(1) << 63) * 10000;
  return __builtin_bswap64(turned) + counts + __builtin_bitreverse32((uint32_t)b);
}

TEST(checked_arithmetic) {
  int64_t wide;
  uint32_t narrow;
  int8_t tiny;
  unsigned flags = __builtin_mul_overflow((int64_t)a, (int64_t)b, &wide);
  flags = flags * 2 + __builtin_add_overflow((uint32_t)a, (uint32_t)b, &narrow);
  flags = flags * 2 + __builtin_sub_overflow((int8_t)a, (int8_t)b, &tiny);
  return ((uint64_t)wide + narrow + (uint64_t)tiny) * 8 + flags;
}

TEST(stack_machine) {
  uint32_t stack[20] = {(uint32_t)b, (uint32_t)(b >> 32)}, *top = stack + 1;
  for (int step = 0; step < 16; step++, a >>= 4) {
    switch (a & 15) {
    case 0: top[1] = top[0]; top++; break;
    case 1: case 2: case 3: *top += top[-1]; break;
    case 5: *top *= top[-1] | 1; break;
    case 6: *top = ~*top; break;
    case 9: *top >>= top[-1] & 31; break;
    case 10: if (top > stack + 1) top--; break;
    case 15: *top /= 3; /* falls through */
    default: *top ^= (uint32_t)step;
    }
  }
  return (uint64_t)(top - stack) << 32 | *top;
}

struct packet { uint8_t kind; int16_t level; uint32_t words[5]; unsigned mode : 3; signed gain : 9; };

OPAQUE struct packet amplify(struct packet p, int8_t by) {
  p.words[p.kind % 5] += (uint32_t)((int32_t)p.level * by);
  p.gain = by + (int)p.mode;
  return p;
}

TEST(structs_by_value) {
  struct packet first = {(uint8_t)a, (int16_t)b, {1, 2, (uint32_t)(a >> 9)}, b >> 20 & 7, -3};
  struct packet second = amplify(first, (int8_t)(a >> 32));
  for (int i = 0; i < 5; i++)
    a = a * 131 + first.words[i] + 3 * (uint64_t)second.words[i];
  return a + (uint64_t)(first.gain - second.gain);
}

OPAQUE uint64_t mix(uint8_t a, int64_t b, int16_t c, double d, uint32_t e, int64_t f, float g,
                    int8_t h, uint64_t i, uint16_t j, int32_t k, uint64_t l, int8_t m) {
  return a + 3 * (uint64_t)b + 5 * (uint64_t)c + bits_of(d + g) + 7 * (uint64_t)e -
         (uint64_t)f + 11 * (uint64_t)h + (i ^ j) + 13 * (uint64_t)k + (l >> 3) + (uint64_t)m;
}

TEST(many_arguments) {
  return mix((uint8_t)a, (int64_t)b, (int16_t)a, (double)b, (uint32_t)(a >> 7), (int64_t)~a,
             (float)(int32_t)a, (int8_t)b, a * b, (uint16_t)b, (int32_t)(b >> 5), a + b, (int8_t)~b);
}

static uint32_t twice(uint32_t x) { return x * 2; }
static uint32_t square(uint32_t x) { return x * x; }
static uint32_t fibonacci(uint32_t n) { return (n &= 7) < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static uint32_t (*const steps[])(uint32_t) = {twice, square, fibonacci};

TEST(function_pointers) { return steps[a % 3]((uint32_t)b) + (uint64_t)steps[b % 3]((uint32_t)a); }

struct node { const struct node *next; const char *name; };
static const struct node third = {NULL, "glue"}, second = {&third, "chain"}, first = {&second, "root"};

TEST(linked_strings) {
  char joined[20] = {0}, *out = joined;
  for (const struct node *node = a & 1 ? &first : &second; node; node = node->next)
    for (const char *in = node->name + (b & 3); (*out = *in++) != 0;)
      out++;
  __builtin_memmove(joined + 1, joined, (size_t)(out - joined));
  for (size_t i = 0; i < sizeof joined; i++)
    a = (a ^ (uint8_t)joined[i]) * 1099511628211u;
  return a;
}

TEST(newton_root) {
  double x = (double)(a >> 1) + 1, guess = (double)(uint32_t)b + 0.5;
  for (int i = 0; i < 6; i++)
    guess = 0.5 * (guess + x / guess);
  return bits_of(guess);
}

TEST(to_pcm) {
  float x = (float)(int32_t)a / (float)(int16_t)b / 65536.0f;
  if (x != x)
    return 7;
  if (!(x < 1.0f))
    return 32767;
  return (uint64_t)(x <= -1.0f ? -32767 : (int16_t)(x * 32767.0f));
}

TEST(polynomial) {
  float x = (float)(int8_t)a / 16, y = (float)(uint16_t)b;
  float value = ((0.25f * x - 0.5f) * x + 1.0f) * -x;
  double fused = -__builtin_fma(value, y, -0.1);
  return bits_of(__builtin_copysign(__builtin_fabs(fused - y), x)) + (uint64_t)(y * 1e9);
}

typedef int32_t int4 __attribute__((ext_vector_type(4)));
typedef float float3 __attribute__((ext_vector_type(3)));

TEST(vector_types) {
  int4 v = {(int16_t)a, (int16_t)(a >> 16), (int16_t)b, (int16_t)(b >> 16)};
  int4 w = v.wzyx / 3 + (v >> 2) * (v > v.yxwz);
  float3 p = __builtin_convertvector(v.xyz, float3), q = __builtin_convertvector(w.yzw, float3);
  float3 cross = p.yzx * q.zxy - p.zxy * q.yzx;
  return bits_of(cross.x + cross.y - cross.z) ^ (uint64_t)w.x;
}

TEST(blend) {
  uint8_t front[32], back[32], alpha = (uint8_t)b;
  fill(front, 32, a);
  fill(back, 32, b);
  uint32_t sum = 0;
  for (int i = 0; i < 32; i++)
    back[i] = (uint8_t)(((uint16_t)front[i] * (unsigned)alpha + back[i] * (255u - alpha)) >> 8);
  for (int i = 0; i < 32; i++)
    sum += (uint32_t)back[i] * (uint32_t)(i + 1);
  return sum;
}
