// What the probe keeps for the whole run.

#pragma once

#include "output.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/ValueMap.h"

#include <csignal>

namespace {

#ifndef WITHOUT_IR_LINES
/// Each instruction's place in its function as it was read, before any pass ran.
class InstructionOrdinals {
  ValueMap<const Value *, unsigned> Followed;
  /// A pass that gives an alloca another type tells the handles on it, which an assertions build
  /// forbids. So allocas get none.
  DenseMap<const Value *, unsigned> Allocas;

public:
  void set(const Instruction &I, unsigned Ordinal) {
    (isa<AllocaInst>(I) ? Allocas[&I] : Followed[&I]) = Ordinal + 1;
  }
  /// ~0 for an instruction that a pass made.
  unsigned of(const Instruction *I) const {
    return (isa_and_nonnull<AllocaInst>(I) ? Allocas.lookup(I) : Followed.lookup(I)) - 1;
  }
} *Ordinals;
#endif

/// ~0 if it is not known.
unsigned ordinalOf(const Instruction *I) {
#ifndef WITHOUT_IR_LINES
  return Ordinals->of(I);
#endif
  return ~0u;
}

DenseMap<const Function *, std::pair<unsigned, unsigned>> IndexAndSize;
/// Numbering a module takes a pass over all of it, so the numbers are kept.
ModuleSlotTracker *Slots;

bool isSmallModule() { return IndexAndSize.size() <= 64; }

/// Passes change the numbers of metadata, but only a small module can afford to follow that.
void numberSlots(const Function &F) {
  if (!Slots || (isSmallModule() && Slots->getCurrentFunction() != &F))
    delete std::exchange(Slots, new ModuleSlotTracker(F.getParent()));
  Slots->incorporateFunction(F);
}

/// Set while the probe's own code runs, which a signal must not enter a second time.
volatile sig_atomic_t Busy = 0, Progressed = 0, StopWanted = 0;
void stop(int);

/// Marks a stretch of that code. A request to stop that comes meanwhile is carried out at its end.
struct ProbeAtWork {
  ProbeAtWork() { Busy = Progressed = 1; }
  ~ProbeAtWork() {
    Busy = 0;
    if (StopWanted)
      stop(SIGTERM);
  }
};

} // namespace
