// Telling a stage that goes round in circles from one that is slow, when neither raises an event.

#pragma once

#include "stack.h"

namespace {

/// Samples the state of a stage's own loop: where it is, its registers and its frames, which hold
/// the node at hand and the size of the worklist. Slow work stays in one state, or moves on to new
/// ones. A loop that comes back to a state that it has left, with the DAG as it was, will not end.
class SpinWatch {
  static constexpr unsigned ReturnsToBeSure = 5;
  struct State {
    uint64_t Hash;
    unsigned Returns;
  } Seen[64];
  unsigned Count = 0;
  uint64_t Last = 0;

public:
  void reset() { Count = 0; }

  bool isSpinning(const Stack &From) {
    // A frame that is not making a call may keep its state in any register.
    if (!From.DriverTop || From.Outermost.IsInterrupted || From.Callee.IsInterrupted)
      return false;
    uint64_t Hash = mix(From.Callee.Address, From.Callee.Registers);
    for (uintptr_t Word : From.wordsFrom(From.Callee))
      Hash = mix(Hash, Word);
    if (std::exchange(Last, Hash) == Hash)
      return false;
    for (unsigned I = 0; I < std::min<size_t>(Count, std::size(Seen)); ++I)
      if (Seen[I].Hash == Hash)
        return ++Seen[I].Returns == ReturnsToBeSure;
    Seen[Count++ % std::size(Seen)] = {Hash, 0};
    return false;
  }
};

} // namespace
