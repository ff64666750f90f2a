// The scheduler's units and their order.

#pragma once

#include "mirror.h"

#include "llvm/CodeGen/ScheduleDAG.h"

namespace {

void reportSchedule(ScheduleDAG *Scheduler, Mirror &Nodes) {
  // ScheduleDAGSDNodes's header is not installed. Its members are the block, the DAG, the
  // itineraries and the sequence.
  auto *Members = (void **)(&Scheduler->ExitSU + 1), *End = Members + 4;
  void **Member = std::find(Members, End, &Nodes.DAG);
  std::vector<SUnit *> Sequence;
  if (Member != End)
    Sequence = *(std::vector<SUnit *> *)(Member + 2);
  // With a cycle some units are left out, and asking for a depth would never return.
  bool Whole = Sequence.size() >= Scheduler->SUnits.size();
  for (SUnit &Unit : Scheduler->SUnits) {
    Line L("unit");
    L << Unit.Latency << (Whole ? Unit.getDepth() : Unit.Depth)
      << (Whole ? Unit.getHeight() : Unit.Height) << Unit.Preds.size();
    for (const SDep &Edge : Unit.Preds)
      L << Edge.getSUnit()->NodeNum << Edge.isCtrl();
    for (SDNode *N = Unit.Node; Nodes.shadow(N); N = N->getGluedNode())
      L << Nodes.id(N);
  }
  Line L("order");
  for (SUnit *Unit : Sequence)
    if (Unit)
      L << Unit->NodeNum;
}

} // namespace
