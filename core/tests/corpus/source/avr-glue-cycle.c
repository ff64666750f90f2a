// With clang -O2 --target=avr, the post-increment store closes a cycle through glued nodes.

static inline unsigned long tagged(char *next, unsigned long key) {
  return (unsigned long)(unsigned)next << 16 ^ key;
}

unsigned emit_tagged(char *out, unsigned seq, unsigned long key) {
  unsigned long sum = tagged(out + 1, key) + seq;
  *out = sum;
  return sum >> 16;
}
