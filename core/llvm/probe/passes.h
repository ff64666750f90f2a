// What runs around each of llc's passes. Which one is running is always known, for a crash or a
// hang. The code after each is reported only for some functions, as that would double llc's time.

#pragma once

#include "code.h"
#include "facts.h"
#include "vtable.h"

#ifndef WITHOUT_PASSES
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopPass.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/Analysis/RegionPass.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetMachine.h"

namespace {

struct HookedPass {
  /// Its place among all passes. The same pass may come several times.
  unsigned Number;
  StringRef Name, Title;
  bool IsAnalysis, IsPrinter;
};
auto &HookedPasses = *new DenseMap<const Pass *, HookedPass>;
Module *TheModule;
MachineModuleInfo *MachineCode;

struct {
  const HookedPass *Pass;
  /// None for a pass over the module.
  Function *F;
  /// The one that is being printed.
  MachineInstr *MI;
} Running;

void writePass(Line &&L, const Function *F) {
  L << (F ? F->getName() : "") << Running.Pass->Number << Running.Pass->Name << Running.Pass->Title;
}

void reportRunningPass() {
  if (Running.Pass)
    writePass(Line("running"), Running.F);
  if (FunctionCode *Code = Running.MI ? Followed.lookup(Running.F) : nullptr)
    Line("at-instruction") << Code->id(*Running.MI);
}

void reportCode(const Function &F, FunctionCode &Code) {
  MachineFunction *MF = MachineCode ? MachineCode->getMachineFunction(F) : nullptr;
  if (Code.IsPrinted)
    return;
  if (!MF || (MF->empty() && !Code.HasMachineCode))
    return Code.HasMachineCode ? void() : Code.report(F);
#ifndef WITHOUT_FACTS
  if (!std::exchange(Code.HasMachineCode, true))
    reportFunctionFacts(*MF);
  if (Code.report(*MF))
    Banks.reportClassesOf(*MF);
#else
  Code.HasMachineCode = true;
  Code.report(*MF);
#endif
}

/// The code as it is in the middle of the pass, when that reports an error.
void reportCodeSoFar() {
  if (FunctionCode *Code = Running.Pass && !Running.Pass->IsPrinter ? Followed.lookup(Running.F) : nullptr)
    reportCode(*Running.F, *Code);
}

/// Tells which instruction of the IR GlobalISel made each of its own for. Its translator asks the
/// target about each before it turns to that.
class Translation {
  static inline Vtable<800> Table;
  static inline Translation *Now;
  const TargetLowering *Lowering;
  Function &F;
  FunctionCode &Code;
  DenseMap<const BasicBlock *, MachineBasicBlock *> Blocks;
  const Instruction *AtHand = nullptr;

  void claim(MachineBasicBlock *Block, const Instruction *For) {
    if (!Block)
      return;
    for (MachineInstr &MI : reverse(Block->instrs())) {
      if (Code.isKnown(MI))
        break;
      Line("built") << Code.id(MI) << ordinalOf(For);
    }
  }

  static bool onInstruction(const TargetLowering *TLI, const Instruction *I) {
    {
      ProbeAtWork Guard;
      if (Now->Blocks.empty())
        for (MachineBasicBlock &Block : *MachineCode->getMachineFunction(Now->F))
          Now->Blocks.try_emplace(Block.getBasicBlock(), &Block);
      if (const Instruction *Last = std::exchange(Now->AtHand, I))
        Now->claim(Now->Blocks.lookup(Last->getParent()), Last);
    }
    return callOriginal<bool>(TLI, &TargetLowering::fallBackToDAGISel, I);
  }

public:
  Translation(Function &F, FunctionCode &Code) : F(F), Code(Code) {
    Lowering = MachineCode->getTarget().getSubtargetImpl(F)->getTargetLowering();
    Table.install(Lowering);
    Table.set(&TargetLowering::fallBackToDAGISel, onInstruction);
    Now = this;
  }

  /// What is left at the end of a block is for its terminator, as are the blocks of a switch.
  ~Translation() {
    Table.remove(Lowering);
    ProbeAtWork Guard;
    for (MachineBasicBlock &Block : *MachineCode->getMachineFunction(F))
      if (const BasicBlock *Own = Block.getBasicBlock())
        claim(&Block, Own->getTerminator());
  }
};

/// The line of the assembly that is being written, from 0.
unsigned assemblyLine(Pass *Printer) {
  formatted_raw_ostream *Text = textOf(*static_cast<AsmPrinter *>(Printer)->OutStreamer);
  return Text ? Text->getLine() : ~0u;
}

void onPrintInstruction(Pass *Printer, MachineInstr *MI) {
  MachineInstr *Outer = std::exchange(Running.MI, MI);
  FunctionCode *Code = Outer ? nullptr : Followed.lookup(Running.F);
  unsigned First = Code ? assemblyLine(Printer) : 0;
  callOriginal<void>(Printer, &AsmPrinter::emitInstruction, MI);
  Running.MI = Outer;
  if (Code && Code->isKnown(*MI)) {
    ProbeAtWork Guard;
    Line("printed") << Code->id(*MI) << First << assemblyLine(Printer);
  }
}

/// `Run` runs the pass on `F`, on a part of it, or with none on the module.
template <class Runner> bool aroundPass(Pass *P, Function *F, Runner Run) {
  auto Outer = std::exchange(Running, {&HookedPasses.find(P)->second, F, nullptr});
  const HookedPass &Own = *Running.Pass;
  Progressed = 1;
  // An analysis that a pass asks for in passing is a part of that pass.
  FunctionCode *Code = F && !Outer.Pass && !Own.IsAnalysis ? Followed.lookup(F) : nullptr;
  unsigned FirstLine = 0;
  if (Code) {
    ProbeAtWork Guard;
    writePass(Line("pass"), F);
    FirstLine = Own.IsPrinter ? assemblyLine(P) : 0;
  }
  std::unique_ptr<Translation> Translating;
  if (Code && is_contained(TranslatorNames, Own.Name))
    Translating = std::make_unique<Translation>(*F, *Code);
  bool Changed = Run();
  Translating.reset();
#ifndef WITHOUT_FACTS
  if (MachineFunction *MF = Changed && F && !Code && MachineCode ? MachineCode->getMachineFunction(*F) : nullptr) {
    ProbeAtWork Guard;
    if (Banks.hasWideningCopy(*MF))
      Line("odd-copy") << F->getName();
  }
#endif
  if (Code || (!F && !Own.IsAnalysis && !Followed.empty())) {
    ProbeAtWork Guard;
    if (Code && Own.IsPrinter) {
      Code->IsPrinted = true;
      Line("assembly") << FirstLine << assemblyLine(P);
    }
    if (Code) {
      reportCode(*F, *Code);
      Line("passed");
    } else {
      for (Function &Each : *TheModule)
        if (FunctionCode *Its = Followed.lookup(&Each)) {
          writePass(Line("pass"), &Each);
          reportCode(Each, *Its);
          Line("passed");
        }
    }
  }
  Running = Outer;
  return Changed;
}

bool onFunctionPass(Pass *P, Function *F) {
  return aroundPass(P, F, [&] { return callOriginal<bool>(P, &FunctionPass::runOnFunction, F); });
}

bool onModulePass(Pass *P, Module *M) {
  return aroundPass(P, nullptr, [&] { return callOriginal<bool>(P, &ModulePass::runOnModule, M); });
}

bool onLoopPass(Pass *P, Loop *L, void *Manager) {
  auto Run = [&] { return callOriginal<bool>(P, &LoopPass::runOnLoop, L, Manager); };
  return aroundPass(P, L->getHeader()->getParent(), Run);
}

bool onRegionPass(Pass *P, Region *R, void *Manager) {
  auto Run = [&] { return callOriginal<bool>(P, &RegionPass::runOnRegion, R, Manager); };
  return aroundPass(P, R->getEntry()->getParent(), Run);
}

/// `Table` is the pass's own already, if it is the selector.
void hookPass(Pass *P, PassVtable *Table) {
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(P->getPassID());
  // Only its title tells the printer in every version.
  bool IsPrinter = P->getPassName().contains("Assembly Printer");
  HookedPasses[P] = {HookedPasses.size(), Info ? Info->getPassArgument() : "", P->getPassName(),
                     Info && Info->isAnalysis(), IsPrinter};
  if (!Table)
    (Table = new PassVtable)->install(P);
  if (P->getPassKind() == PT_Function)
    Table->set(&FunctionPass::runOnFunction, onFunctionPass);
  else if (P->getPassKind() == PT_Module)
    Table->set(&ModulePass::runOnModule, onModulePass);
  else if (P->getPassKind() == PT_Loop)
    Table->set(&LoopPass::runOnLoop, onLoopPass);
  else if (P->getPassKind() == PT_Region)
    Table->set(&RegionPass::runOnRegion, onRegionPass);
  if (IsPrinter)
    Table->set(&AsmPrinter::emitInstruction, onPrintInstruction);
}

/// Its linkage and its place stay, so that calls of it and the names of labels do too.
void emptyOut(Function &F) {
  GlobalValue::LinkageTypes Linkage = F.getLinkage();
  F.deleteBody();
  F.setLinkage(Linkage);
  new UnreachableInst(F.getContext(), BasicBlock::Create(F.getContext(), "", &F));
}

/// Follows the functions that the environment names, a line each, or all if it names none. Code that
/// has no DAG is always followed, unless the named functions are to be compiled alone.
void chooseFollowed(Module &M, bool WithoutDags) {
  const char *Wanted = getenv("DAGSCOPE_PASSES_OF");
  const bool IsAlone = getenv("DAGSCOPE_ALONE");
  SmallVector<StringRef> Names;
  StringRef(Wanted ? Wanted : "").split(Names, '\n', -1, false);
  llvm::sort(Names);
  TheModule = &M;
  for (Function &F : M) {
    bool IsMachineCode = MachineCode && MachineCode->getMachineFunction(F);
    if (F.isDeclaration())
      continue;
    bool IsNamed = Wanted && (Names.empty() || std::binary_search(Names.begin(), Names.end(), F.getName()));
    if (IsNamed || (!IsAlone && (WithoutDags || IsMachineCode))) {
      auto [Index, Size] = IndexAndSize.lookup(&F);
      Line("followed") << F.getName() << Index << Size;
      reportCode(F, *(Followed[&F] = new FunctionCode));
      Line("passed");
    } else if (IsAlone && !IsMachineCode) {
      emptyOut(F);
    }
  }
}

} // namespace
#endif
