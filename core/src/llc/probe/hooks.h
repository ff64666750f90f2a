// What runs before the virtual methods that mark functions, combines, selection and scheduling.

#pragma once

#include "observer.h"
#include "vtable.h"

#include "llvm/CodeGen/SchedulerRegistry.h"

namespace {

const SelectionDAGTargetInfo *onTargetInfo(const TargetSubtargetInfo *Subtarget) {
  // Each run of the combiner asks for it once, before it has a listener.
  if (!Busy && Current->DAG.UpdateListeners == Current && Current->Now < Select) {
    Working W;
    if (Stack(Current->StackTop).Driver == Combine)
      Current->enter(Combine);
  }
  return callOriginal<const SelectionDAGTargetInfo *>(Subtarget,
                                                      &TargetSubtargetInfo::getSelectionDAGInfo);
}

void onPreprocess(SelectionDAGISel *ISel) {
  Working(), Current->enter(Select);
  callOriginal<void>(ISel, &SelectionDAGISel::PreprocessISelDAG);
}

void onSelect(SelectionDAGISel *ISel, SDNode *N) {
  Observer &O = *Current;
  {
    Working W;
    O.catchUp(nullptr, O.Touched.size());
    O.Touched.assign(1, N);
    Line("select") << O.id(N);
  }
  uintptr_t Outer = std::exchange(O.StackTop, (uintptr_t)__builtin_dwarf_cfa());
  callOriginal<void>(ISel, &SelectionDAGISel::Select, N);
  O.StackTop = Outer;
}

void onPostprocess(SelectionDAGISel *ISel) {
  Working(), Current->catchUp(nullptr, Current->Touched.size(), true), Line("visit");
  callOriginal<void>(ISel, &SelectionDAGISel::PostprocessISelDAG);
}

RegisterScheduler::FunctionPassCtor MakeScheduler;

template <class Level> ScheduleDAGSDNodes *onSchedule(SelectionDAGISel *ISel, Level OptLevel) {
  Working(), Current->enter(Schedule), flush();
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

  static Vtable<400> Subtarget;
  Subtarget.install(&MF->getSubtarget());
  Subtarget.set(&TargetSubtargetInfo::getSelectionDAGInfo, onTargetInfo);
  Observer O(*ISel, *MF);
  O.StackTop = (uintptr_t)__builtin_dwarf_cfa();
  MF->setDelegate(&O);
  const void *Hooked = &MF->getSubtarget();
  Working(), Current = &O, reportFunction(*MF);

  bool Changed = callOriginal<bool>(ISel, &SelectionDAGISel::runOnMachineFunction, MF);

  Working W;
  Current = nullptr;
  vptr(Hooked) = Subtarget.Original;
  MF->resetDelegate(&O);
  if (Changed)
    reportMachineIr(*MF);
  flush();
  return Changed;
}

} // namespace
