// The probe: a plugin for `llc -load` that reports what happens to each SelectionDAG as lines on
// standard output. ../src/record/event.rs describes them.
//
// It changes neither the IR nor the DAG. LLVM has no hook between stages or visits, so it gives a
// few objects a copy of their own vtable that calls it first. Only internals.h needs the
// -fno-access-control that it is built with.
//
// Code under `#ifndef WITHOUT_…` is optional: if it does not compile, the probe is built without it.
// ../src/probe/features.rs says what each such part gives.
//
// This file gets it into llc. The headers beside it are parts of this one translation unit.

#include "hooks.h"
#include "objects.h"
#include "signals.h"

#include "llvm/CodeGen/StackProtector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassRegistry.h"

namespace {

void numberInstructions(Module &M) {
#ifndef WITHOUT_IR_LINES
  Ordinals = new InstructionOrdinals;
#endif
  for (Function &F : M) {
    unsigned Count = 0, Index = IndexAndSize.size() + 1;
    for (Instruction &I : instructions(F)) {
#ifndef WITHOUT_IR_LINES
      if (isa<DbgInfoIntrinsic>(I))
        continue;
      Ordinals->set(I, Count);
#endif
      ++Count;
    }
    if (Count)
      IndexAndSize[&F] = {Index, Count};
  }
}

/// Stands in for an analysis that instruction selection requires, and so is called once all passes
/// exist and before any has run.
struct Entrance final : GCModuleInfo {
  bool doInitialization(Module &M) override {
    ProbeAtWork Guard;
    numberInstructions(M);

    const TargetMachine *TM = nullptr;
    const PassRegistry &Registry = *PassRegistry::getPassRegistry();
    bool HasGlobalISel = false;
    forEachPass(*this, [&](Pass *P, auto &Required) {
      for (StringRef Name : TranslatorNames)
        if (const PassInfo *Translator = Registry.getPassInfo(Name))
          HasGlobalISel |= P->getPassID() == Translator->getTypeInfo();
      if (is_contained(Required, &GCModuleInfo::ID) && is_contained(Required, &StackProtector::ID)) {
        hookSelector(selectorOf(P));
        TM = &selectorOf(P)->TM;
      }
    });
    Line("module") << (TM ? TM->getTargetTriple().str() : "") << IndexAndSize.size()
                   << HasGlobalISel;
#ifndef WITHOUT_FACTS
    reportDataLayout(M);
#endif
    flush();

#ifndef WITHOUT_ERRORS
    hookDiagnostics(M.getContext());
#endif
#ifndef WITHOUT_SCHEDULE
    hookSchedulerFlag();
#endif
    return GCModuleInfo::doInitialization(M);
  }
};

const struct Start {
  Start() {
    // Whatever else llc prints must stay out of the events.
    Channel = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Line("\ndagscope-probe");
    reportObjects();
    flush();

    PassRegistry &Registry = *PassRegistry::getPassRegistry();
    initializeGCModuleInfoPass(Registry);
    const PassInfo &StoodInFor = *Registry.getPassInfo(&GCModuleInfo::ID);
    setConstructor(StoodInFor, []() -> Pass * { return new Entrance; });

    installHandlers();
    atexit([] {
      removeHandlers();
      if (Current)
        lastWords();
      flush();
    });
  }
} Started;

} // namespace
