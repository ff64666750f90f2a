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

// The system's <elf.h> makes macros of the names that this declares.
#include "llvm/BinaryFormat/ELF.h"

#include "hooks.h"
#include "objects.h"
#include "signals.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/StackProtector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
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

void enter(Pass &Member, Module &M) {
  ProbeAtWork Guard;
  numberInstructions(M);

  const PassRegistry &Registry = *PassRegistry::getPassRegistry();
  bool HasSelector = false, HasGlobalISel = false;
  forEachPass(Member, [&](Pass *P, auto &Required) {
    for (StringRef Name : TranslatorNames)
      if (const PassInfo *Translator = Registry.getPassInfo(Name))
        HasGlobalISel |= P->getPassID() == Translator->getTypeInfo();
    PassVtable *Table = nullptr;
    if (is_contained(Required, &GCModuleInfo::ID) && is_contained(Required, &StackProtector::ID)) {
      HasSelector = true;
      Table = hookSelector(selectorOf(P));
    }
#ifndef WITHOUT_PASSES
    hookPass(P, Table && vptr(P) == Table->Slots ? Table : nullptr);
#endif
  });
  auto *Machine = Member.getAnalysisIfAvailable<MachineModuleInfoWrapperPass>();
  Line("module") << (Machine ? Machine->getMMI().getTarget().getTargetTriple().str() : "")
                 << IndexAndSize.size() << HasGlobalISel;
#ifndef WITHOUT_FACTS
  reportDataLayout(M);
#endif
#ifndef WITHOUT_PASSES
  MachineCode = Machine ? &Machine->getMMI() : nullptr;
  chooseFollowed(M, HasGlobalISel || !HasSelector);
#endif
  flush();

#ifndef WITHOUT_ERRORS
  hookDiagnostics(M.getContext());
#endif
#ifndef WITHOUT_SCHEDULE
  hookSchedulerFlag();
#endif
}

bool (*Initialize)(Pass *, Module *);

/// llc begins every pipeline with the library's analysis. That is set up once all passes exist, and
/// before any has run.
bool onInitialization(Pass *P, Module *M) {
  static bool HasEntered;
  if (!std::exchange(HasEntered, true))
    enter(*P, *M);
  return Initialize(P, M);
}

const struct Start {
  Start() {
    // Whatever else llc prints must stay out of the events.
    Channel = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Line("\ndagscope-probe");
    reportObjects();
    flush();

    Initialize = replaceInClass(new TargetLibraryInfoWrapperPass, &Pass::doInitialization, onInitialization);

    installHandlers();
    atexit([] {
      removeHandlers();
      bool IsInAPass = Current;
#ifndef WITHOUT_PASSES
      IsInAPass |= Running.Pass != nullptr;
#endif
      if (IsInAPass)
        lastWords(true);
      flush();
    });
  }
} Started;

} // namespace
