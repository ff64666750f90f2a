// The probe: a plugin for `llc -load`, LLVM 14 to 22, that reports what happens to each
// SelectionDAG as lines on standard output. ../src/record/event.rs describes them.
//
// It changes neither the IR nor the DAG. LLVM has no hook between stages or visits, so it is built
// with -fno-access-control, and gives a few objects a copy of their own vtable that calls it first.
//
// This file gets it into llc. The headers beside it are parts of this one translation unit.

#include "hooks.h"
#include "signals.h"

#include "llvm/CodeGen/GCMetadata.h"
#include "llvm/CodeGen/StackProtector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

#ifdef __ELF__
#include <link.h>
#endif

namespace {

void reportObjects() {
#ifdef __ELF__
  auto Report = [](dl_phdr_info *Object, size_t, void *) {
    char Program[4096] = {};
    bool IsProgram = !*Object->dlpi_name && readlink("/proc/self/exe", Program, 4095) > 0;
    for (auto *H = Object->dlpi_phdr; H != Object->dlpi_phdr + Object->dlpi_phnum; ++H)
      if (H->p_type == PT_LOAD && H->p_flags & PF_X)
        Line("object") << (IsProgram ? Program : Object->dlpi_name) << Object->dlpi_addr
                       << H->p_vaddr << H->p_memsz;
    return 0;
  };
  dl_iterate_phdr(Report, nullptr);
#endif
}

/// Stands in for an analysis that instruction selection requires, and so is called once all passes
/// exist and before any has run.
struct Entrance final : GCModuleInfo {
  bool doInitialization(Module &M) override {
    ProbeAtWork Guard;
    Ordinals = new InstructionOrdinals;
    for (Function &F : M) {
      unsigned Count = 0, Index = IndexAndSize.size() + 1;
      for (Instruction &I : instructions(F))
        if (!isa<DbgInfoIntrinsic>(I))
          Ordinals->set(I, Count++);
      if (Count)
        IndexAndSize[&F] = {Index, Count};
    }

    const TargetMachine *TM = nullptr;
    const PassInfo *Global =
        PassRegistry::getPassRegistry()->getPassInfo(StringRef("irtranslator"));
    bool HasGlobalISel = false;
    for (auto &[P, Usage] : getResolver()->getPMDataManager().getTopLevelManager()->AnUsageMap) {
      HasGlobalISel |= Global && P->getPassID() == Global->getTypeInfo();
      auto &Required = Usage->getRequiredSet();
      if (!is_contained(Required, &GCModuleInfo::ID) ||
          !is_contained(Required, &StackProtector::ID))
        continue;
#if LLVM_VERSION_MAJOR >= 19
      SelectionDAGISel *ISel = static_cast<SelectionDAGISelLegacy *>(P)->Selector.get();
#else
      auto *ISel = static_cast<SelectionDAGISel *>(P);
#endif
      auto *Table = new Vtable<128>;
      Table->install(ISel);
      Table->set(&SelectionDAGISel::runOnMachineFunction, onFunction);
      Table->set(&SelectionDAGISel::PreprocessISelDAG, onPreprocess);
      Table->set(&SelectionDAGISel::Select, onSelect);
      Table->set(&SelectionDAGISel::PostprocessISelDAG, onPostprocess);
      TM = &ISel->TM;
    }
    Line("module") << (TM ? TM->getTargetTriple().str() : "") << IndexAndSize.size()
                   << HasGlobalISel;
    reportDataLayout(M);
    flush();

    static Vtable<16> Diagnostics;
    Diagnostics.install(M.getContext().getDiagHandlerPtr());
    Diagnostics.set(&DiagnosticHandler::handleDiagnostics, onDiagnostic);

    using Option = cl::opt<RegisterScheduler::FunctionPassCtor, false,
                           RegisterPassParser<RegisterScheduler>>;
    auto &Choice = *static_cast<Option *>(cl::getRegisteredOptions()["pre-RA-sched"]);
    if (!MakeScheduler)
      MakeScheduler = std::exchange(Choice.getValue(), onSchedule);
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
    auto *Info = const_cast<PassInfo *>(Registry.getPassInfo(&GCModuleInfo::ID));
    Info->NormalCtor = []() -> Pass * { return new Entrance; };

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
