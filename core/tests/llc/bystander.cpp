// A plugin for llc that says what it sees of the probe's presence.

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/SchedulerRegistry.h"
#include "llvm/CodeGen/SelectionDAGISel.h"
#include "llvm/IR/Function.h"

#include <cstdio>
#include <ctime>

using namespace llvm;

// Stands in for the scheduler only to get a look at the function. An assertions build aborts when
// a pass gives another type to an alloca that has a handle, as WebAssembly's does.
static ScheduleDAGSDNodes *look(SelectionDAGISel *ISel, CodeGenOptLevel Level) {
  const Instruction &Alloca = ISel->MF->getFunction().front().front();
  fputs(Alloca.hasValueHandle() ? "a handle on the alloca\n" : "no handle on the alloca\n", stderr);
  return createDefaultScheduler(ISel, Level);
}

static RegisterScheduler Bystander("bystander", "Looks at the function", look);

// Uses CPU time once the probe is gone, when a profiling tick would find no code to run.
__attribute__((destructor)) static void linger() {
  for (clock_t Start = clock(); clock() - Start < CLOCKS_PER_SEC / 4;)
    continue;
  fputs("still running\n", stderr);
}
