// What runs before the virtual methods that mark functions, combines, selection and scheduling.

#pragma once

#include "facts.h"
#include "observer.h"
#include "vtable.h"

#include "llvm/CodeGen/SchedulerRegistry.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/SSAContext.h"

namespace {

const SelectionDAGTargetInfo *onTargetInfo(const TargetSubtargetInfo *Subtarget) {
  // Each run of the combiner asks for it once, before it has a listener.
  if (!Busy && Current->DAG.UpdateListeners == Current && Current->Now < Select) {
    ProbeAtWork Guard;
    if (Stack(Current->StackTop).Driver == Combine)
      Current->enter(Combine);
  }
  return callOriginal<const SelectionDAGTargetInfo *>(Subtarget,
                                                      &TargetSubtargetInfo::getSelectionDAGInfo);
}

/// Whether LLVM itself wants to know the divergence of this function's nodes.
bool WantsDivergence;

/// Some versions work out divergence only where there is any. Makes them do it everywhere, and
/// tells whether they would have.
template <class Dag> auto forceDivergence(Dag &DAG, int) -> decltype(bool(DAG.DivergentTarget)) {
  return std::exchange(DAG.DivergentTarget, true);
}
template <class Dag> bool forceDivergence(Dag &, ...) { return true; }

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

/// llc goes on after an error, so the end of the run does not show where it was.
bool onDiagnostic(DiagnosticHandler *Handler, const DiagnosticInfo *Info) {
  if (Info->getSeverity() == DS_Error && !Busy) {
    ProbeAtWork Guard;
    bool IsBuilding = Current && Current->instruction();
    if (Current && Current->Now != Emit && (Current->Now != NoDag || IsBuilding))
      Current->prepare(Stack(Current->StackTop), nullptr);
    Line("error");
  }
  return callOriginal<bool>(Handler, &DiagnosticHandler::handleDiagnostics, Info);
}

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
    O.catchUp(nullptr, O.Touched.size());
    O.Touched.assign(1, N);
    Line("select") << O.id(N);
  }
  uintptr_t Outer = std::exchange(O.StackTop, (uintptr_t)__builtin_dwarf_cfa());
  callOriginal<void>(ISel, &SelectionDAGISel::Select, N);
  O.StackTop = Outer;
}

void onPostprocess(SelectionDAGISel *ISel) {
  {
    ProbeAtWork Guard;
    Current->catchUp(nullptr, Current->Touched.size(), true);
    Line("visit");
  }
  callOriginal<void>(ISel, &SelectionDAGISel::PostprocessISelDAG);
}

RegisterScheduler::FunctionPassCtor MakeScheduler;

template <class Level> ScheduleDAGSDNodes *onSchedule(SelectionDAGISel *ISel, Level OptLevel) {
  {
    ProbeAtWork Guard;
    Current->enter(Schedule);
    flush();
  }
  ScheduleDAGSDNodes *Scheduler = MakeScheduler(ISel, OptLevel);
  Current->Scheduler = (ScheduleDAG *)Scheduler;
  return Scheduler;
}

bool onFunction(SelectionDAGISel *ISel, MachineFunction *MF) {
  // Passes change the numbers of metadata, but only a small module can afford to follow that.
  const Module *M = MF->getFunction().getParent();
  if (!Slots || IndexAndSize.size() <= 64)
    delete std::exchange(Slots, new ModuleSlotTracker(M));
  Slots->incorporateFunction(MF->getFunction());

  const TargetSubtargetInfo *Subtarget = &MF->getSubtarget();
  const TargetLowering *Lowering = Subtarget->getTargetLowering();
  static Vtable<400> SubtargetTable;
  SubtargetTable.install(Subtarget);
  SubtargetTable.set(&TargetSubtargetInfo::getSelectionDAGInfo, onTargetInfo);
  static Vtable<800> LoweringTable;
  LoweringTable.install(Lowering);
  LoweringTable.set(&TargetLowering::isSDNodeAlwaysUniform, onAlwaysUniform);
  LoweringTable.set(&TargetLowering::isSDNodeSourceOfDivergence, onSourceOfDivergence);
  WantsDivergence = forceDivergence(*ISel->CurDAG, 0);

  Observer O(*ISel, *MF);
  O.StackTop = (uintptr_t)__builtin_dwarf_cfa();
  MF->setDelegate(&O);
  {
    ProbeAtWork Guard;
    Current = &O;
    reportFunction(*MF);
    reportLowering(*Lowering);
  }

  bool Changed = callOriginal<bool>(ISel, &SelectionDAGISel::runOnMachineFunction, MF);

  ProbeAtWork Guard;
  Current = nullptr;
  SubtargetTable.remove(Subtarget);
  LoweringTable.remove(Lowering);
  MF->resetDelegate(&O);
  if (Changed) {
    // Never destroyed, as llc may unload the probe first.
    static auto &Banks = *new RegisterBanks;
    Banks.reportClassesOf(*MF);
    reportMachineIr(*MF);
  }
  flush();
  return Changed;
}

} // namespace
