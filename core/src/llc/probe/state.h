// What the probe keeps for the whole run.

#pragma once

#include "output.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/ValueMap.h"

#include <csignal>

namespace {

/// Each instruction's place in its function as it was read, before any pass ran.
ValueMap<const Value *, unsigned> *Ordinals;
DenseMap<const Function *, std::pair<unsigned, unsigned>> IndexAndSize;
/// Numbering a module takes a pass over all of it, so LLVM's habit of doing that for each memory
/// operand would be quadratic.
ModuleSlotTracker *Slots;

/// Set while the probe's own code runs, which a signal must not enter a second time.
volatile sig_atomic_t Busy = 0, Progressed = 0, StopWanted = 0;
void stop(int);

struct Working {
  Working() { Busy = Progressed = 1; }
  ~Working() {
    Busy = 0;
    if (StopWanted)
      stop(SIGTERM);
  }
};

} // namespace
