// What runs around the virtual methods that mark functions, combines, selection and scheduling.

#pragma once

#include "observer.h"
#include "vtable.h"

#ifndef WITHOUT_ERRORS
#include "llvm/IR/DiagnosticInfo.h"
#endif
#ifndef WITHOUT_SCHEDULE
#include "llvm/CodeGen/SchedulerRegistry.h"
#endif

namespace {

const SelectionDAGTargetInfo *onTargetInfo(const TargetSubtargetInfo *Subtarget) {
  // Each run of the combiner asks for it once, before it has a listener.
  if (!Busy && newestListener(Current->DAG) == Current && Current->Now < Select) {
    ProbeAtWork Guard;
    if (Stack(Current->StackTop).Driver == Combine)
      Current->enter(Combine);
  }
  return callOriginal<const SelectionDAGTargetInfo *>(Subtarget,
                                                      &TargetSubtargetInfo::getSelectionDAGInfo);
}

/// A fold that returns a node that exists has left the stack by the time that LLVM tells of it.
SDValue onTargetCombine(const TargetLowering *TLI, SDNode *N, void *Combiner) {
  const auto Method = &TargetLowering::PerformDAGCombine;
  SDValue Result = ::callOriginal<SDValue>(TLI, Method, N, Combiner);
  if (Result && Result.getNode() != N) {
    ProbeAtWork Guard;
    Stack From(Current->StackTop);
    Current->prepare(From, nullptr);
    unsigned Callers = From.id();
    Line("target-fold") << (uintptr_t)::originalOf(TLI, Method) << Callers;
  }
  return Result;
}

#ifndef WITHOUT_EDITS
/// Whether LLVM itself wants to know the divergence of this function's nodes.
bool WantsDivergence;

/// LLVM asks this of every node whose operands it has just set.
bool onAlwaysUniform(const TargetLowering *TLI, SDNode *N) {
  if (!Busy)
    Current->noticeEdit(N);
  return !WantsDivergence || callOriginal<bool>(TLI, &TargetLowering::isSDNodeAlwaysUniform, N);
}

bool onSourceOfDivergence(const TargetLowering *TLI, SDNode *N, void *FunctionInfo,
                          void *Analysis) {
  const auto Method = &TargetLowering::isSDNodeSourceOfDivergence;
  return WantsDivergence && ::callOriginal<bool>(TLI, Method, N, FunctionInfo, Analysis);
}
#endif

#ifndef WITHOUT_ERRORS
/// llc goes on after an error, so the end of the run does not show where it was.
bool onDiagnostic(DiagnosticHandler *Handler, const DiagnosticInfo *Info) {
  if (Info->getSeverity() == DS_Error && !Busy) {
    ProbeAtWork Guard;
    bool IsBuilding = Current && Current->instruction();
    if (Current && Current->Now != Emit && (Current->Now != NoDag || IsBuilding))
      Current->prepare(Stack(Current->StackTop), nullptr);
#ifndef WITHOUT_PASSES
    reportRunningPass();
    if (!Current)
      reportCodeSoFar();
#endif
    Line("error");
  }
  return callOriginal<bool>(Handler, &DiagnosticHandler::handleDiagnostics, Info);
}

void hookDiagnostics(LLVMContext &Context) {
  static Vtable<16> Table;
  Table.install(Context.getDiagHandlerPtr());
  Table.set(&DiagnosticHandler::handleDiagnostics, onDiagnostic);
}
#endif

void onPreprocess(SelectionDAGISel *ISel) {
  {
    ProbeAtWork Guard;
    Current->enter(Select);
  }
  callOriginal<void>(ISel, &SelectionDAGISel::PreprocessISelDAG);
}

void onSelect(SelectionDAGISel *ISel, SDNode *N) {
  Observer &O = *Current;
  {
    ProbeAtWork Guard;
    O.turnToSelecting(N);
#ifndef WITHOUT_MATCHER
    // The target may have used the table outside any `Select`.
    Asked.InTable = Asked.Count = 0;
#endif
  }
  uintptr_t Outer = std::exchange(O.StackTop, IN_THIS_FRAME);
  callOriginal<void>(ISel, &SelectionDAGISel::Select, N);
  O.StackTop = Outer;
#ifndef WITHOUT_MATCHER
  ProbeAtWork Guard;
  Asked.report(*ISel);
#endif
}

#ifndef WITHOUT_MATCHER
/// The target's own code asks this too.
bool onFold(SelectionDAGISel *ISel, SDValue N, SDNode *User, SDNode *Root) {
  const auto Method = &SelectionDAGISel::IsProfitableToFold;
  bool IsProfitable = ::callOriginal<bool>(ISel, Method, N, User, Root);
  ProbeAtWork Guard;
  if (!Asked.Depth && Stack(Current->StackTop).InMatcher)
    noteFold(*ISel, IsProfitable, N, User, Root);
  return IsProfitable;
}
#endif

void onPostprocess(SelectionDAGISel *ISel) {
  {
    ProbeAtWork Guard;
    Current->catchUp(nullptr, Current->Touched.size(), true);
    Line("visit");
  }
  callOriginal<void>(ISel, &SelectionDAGISel::PostprocessISelDAG);
  Current->IsSelected = true;
}

#ifndef WITHOUT_SCHEDULE
using SchedulerMaker = RegisterScheduler::FunctionPassCtor;
SchedulerMaker MakeScheduler = createDefaultScheduler;
bool IsMakingScheduler;

template <class Level> ScheduleDAGSDNodes *onSchedule(SelectionDAGISel *ISel, Level OptLevel) {
  {
    ProbeAtWork Guard;
    Current->enter(Schedule);
  }
  IsMakingScheduler = true;
  ScheduleDAGSDNodes *Scheduler = MakeScheduler(ISel, OptLevel);
  IsMakingScheduler = false;
  Current->Scheduler = (ScheduleDAG *)Scheduler;
  return Scheduler;
}

/// By default LLVM first asks the target whether it has a scheduler of its own.
SchedulerMaker onSchedulerChoice(const TargetSubtargetInfo *Subtarget, int OptLevel) {
  if (!IsMakingScheduler)
    return onSchedule;
  return callOriginal<SchedulerMaker>(Subtarget, &TargetSubtargetInfo::getDAGScheduler, OptLevel);
}

/// It does not ask when a flag has chosen one.
void hookSchedulerFlag() {
  using Flag = cl::opt<SchedulerMaker, false, RegisterPassParser<RegisterScheduler>>;
  cl::Option *Given = cl::getRegisteredOptions().lookup("pre-RA-sched");
  const SchedulerMaker Hook = onSchedule;
  if (Given && Given->getNumOccurrences() && static_cast<Flag *>(Given)->getValue() != Hook)
    MakeScheduler = std::exchange(static_cast<Flag *>(Given)->getValue(), Hook);
}
#endif

/// Hooks a function's subtarget and its lowering for as long as it lives.
class TargetHooks {
  static inline Vtable<400> SubtargetTable;
  static inline Vtable<800> LoweringTable;
  const TargetSubtargetInfo &Subtarget;

public:
  TargetHooks(const TargetSubtargetInfo &Subtarget, SelectionDAG &DAG) : Subtarget(Subtarget) {
    SubtargetTable.install(&Subtarget);
    LoweringTable.install(Subtarget.getTargetLowering());
    SubtargetTable.set(&TargetSubtargetInfo::getSelectionDAGInfo, onTargetInfo);
    LoweringTable.set(&TargetLowering::PerformDAGCombine, onTargetCombine);
#ifndef WITHOUT_SCHEDULE
    SubtargetTable.set(&TargetSubtargetInfo::getDAGScheduler, onSchedulerChoice);
#endif
#ifndef WITHOUT_EDITS
    LoweringTable.set(&TargetLowering::isSDNodeAlwaysUniform, onAlwaysUniform);
    LoweringTable.set(&TargetLowering::isSDNodeSourceOfDivergence, onSourceOfDivergence);
    WantsDivergence = forceDivergence(DAG, 0);
#endif
  }

  ~TargetHooks() {
    SubtargetTable.remove(&Subtarget);
    LoweringTable.remove(Subtarget.getTargetLowering());
  }
};

void reportSelected(MachineFunction &MF) {
#ifndef WITHOUT_FACTS
  Banks.reportClassesOf(MF);
#endif
#ifndef WITHOUT_MACHINE_CODE
  reportMachineIr(MF);
#endif
}

bool onFunction(SelectionDAGISel *ISel, MachineFunction *MF) {
  numberSlots(MF->getFunction());
  TargetHooks Hooks(MF->getSubtarget(), *ISel->CurDAG);
  Observer O(*ISel, *MF);
  O.StackTop = IN_THIS_FRAME;
  MF->setDelegate(&O);
  {
    ProbeAtWork Guard;
    Current = &O;
    reportFunction(*MF);
#ifndef WITHOUT_FACTS
    reportFunctionFacts(*MF);
#endif
#ifndef WITHOUT_MATCHER
    reportFeatures(*MF);
#endif
  }

  bool Changed = callOriginal<bool>(ISel, &SelectionDAGISel::runOnMachineFunction, MF);

  ProbeAtWork Guard;
  Current = nullptr;
  MF->resetDelegate(&O);
  if (Changed)
    reportSelected(*MF);
  flush();
  return Changed;
}

PassVtable *hookSelector(SelectionDAGISel *ISel) {
  auto *Table = new PassVtable;
  Table->install(ISel);
  Table->set(&SelectionDAGISel::runOnMachineFunction, onFunction);
  Table->set(&SelectionDAGISel::PreprocessISelDAG, onPreprocess);
  Table->set(&SelectionDAGISel::Select, onSelect);
  Table->set(&SelectionDAGISel::PostprocessISelDAG, onPostprocess);
#ifndef WITHOUT_MATCHER
  hookQuestion<'p', 0, &SelectionDAGISel::CheckPatternPredicate>(*Table);
  hookQuestion<'n', 1, &SelectionDAGISel::CheckNodePredicate>(*Table);
  hookQuestion<'o', 1, &SelectionDAGISel::CheckNodePredicateWithOperands>(*Table);
  hookQuestion<'c', 3, &SelectionDAGISel::CheckComplexPattern>(*Table);
  Table->set(&SelectionDAGISel::IsProfitableToFold, onFold);
  Line("matcher") << 0;
#endif
  return Table;
}

} // namespace
