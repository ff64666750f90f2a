// Hashes that tell one stack, or one state of a node, from another.

#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace {

/// `Hash` may be a small number too, so it is spread before `Word` can cancel its bits.
uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash * 0xd6e8feb86659fd93 + Word) * 0x9e3779b97f4a7c15;
  return Hash ^ Hash >> 32;
}

template <class T> uint64_t mixBytes(uint64_t Hash, const T &Object) {
  for (size_t At = 0; At < sizeof Object; At += 8) {
    uint64_t Word = 0;
    memcpy(&Word, (const char *)&Object + At, std::min<size_t>(8, sizeof Object - At));
    Hash = mix(Hash, Word);
  }
  return Hash;
}

/// A hash as the key of a DenseMap, which keeps the two highest for itself.
uint64_t asKey(uint64_t Hash) { return Hash >> 1; }

} // namespace
