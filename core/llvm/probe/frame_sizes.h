// The sizes of the frames that have been unwound before. Walking a stack by them takes a twentieth
// of the time that the unwinder does.

#pragma once

#include "hash.h"

#include <iterator>

namespace {

class FrameSizes {
public:
  /// A frame that is making the call which returns to `Address`.
  struct Entry {
    uintptr_t Address, Function;
    /// 0 if it has had two sizes, as a frame does that is aligned at run time.
    uint32_t Size;
  };

  const Entry *find(uintptr_t Address) {
    const Entry &Found = slot(Address);
    return Found.Address == Address && Found.Size ? &Found : nullptr;
  }

  void learn(uintptr_t Address, uintptr_t Function, uintptr_t Size) {
    Entry &Known = slot(Address);
    if (Known.Address == Address && Known.Size != Size) {
      Known.Size = 0;
    } else if (!Known.Address && Count < std::size(Table) / 2) {
      Known = {Address, Function, uint32_t(Size)};
      ++Count;
    }
  }

private:
  /// It takes nothing from the heap, as a stack is also wanted once that is corrupt.
  Entry Table[1 << 14];
  size_t Count;

  Entry &slot(uintptr_t Address) {
    size_t At = mix(0, Address) % std::size(Table);
    while (Table[At].Address && Table[At].Address != Address)
      At = (At + 1) % std::size(Table);
    return Table[At];
  }
} KnownFrames;

} // namespace
