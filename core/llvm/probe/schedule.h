// The scheduler's units and their order.

#pragma once

#include "mirror.h"

#ifndef WITHOUT_SCHEDULE
namespace {

void reportSchedule(ScheduleDAG &Scheduler, Mirror &Nodes) {
  ArrayRef<SUnit *> Sequence = sequenceOf(Scheduler, Nodes.DAG);
  // With a cycle some units are left out.
  bool IsWhole = Sequence.size() >= Scheduler.SUnits.size();
  for (SUnit &Unit : Scheduler.SUnits) {
    auto [Depth, Height] =
        IsWhole ? std::pair(Unit.getDepth(), Unit.getHeight()) : knownDepthAndHeight(Unit);
    Line L("unit");
    L << Unit.Latency << Depth << Height << Unit.Preds.size();
    for (const SDep &Edge : Unit.Preds)
      L << Edge.getSUnit()->NodeNum << Edge.isCtrl();
    for (SDNode *N = Unit.getNode(); Nodes.shadow(N); N = N->getGluedNode())
      L << Nodes.id(N);
  }
  Line L("order");
  for (SUnit *Unit : Sequence)
    if (Unit)
      L << Unit->NodeNum;
}

} // namespace
#endif
