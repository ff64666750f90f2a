// Which node the type legalizer is working on, and what it puts in its place. It tells no listener,
// and its header is not installed.

#pragma once

#include "mirror.h"

#ifndef WITHOUT_TYPE_STEPS
namespace {

/// A node, and the type of a result or an operand of it that is not legal.
using IllegalValue = std::pair<SDNode *, EVT>;

struct TypeLegalizerView {
  using Queue = SmallVector<SDNode *, 128>;

  Mirror &Nodes;
  SelectionDAGISel &ISel;
  const Queue *Worklist = nullptr;

  /// What is done about a type; nothing for a legal one.
  const char *action(EVT Type) const {
    using Lowering = TargetLoweringBase;
    switch (Type == EVT() ? Lowering::TypeLegal : ISel.TLI->getTypeAction(*Nodes.DAG.getContext(), Type)) {
    case Lowering::TypeLegal:
      return nullptr;
    case Lowering::TypeExpandInteger:
    case Lowering::TypeExpandFloat:
      return "expand";
    case Lowering::TypeSoftenFloat:
      return "soften";
    case Lowering::TypeSoftPromoteHalf:
      return "soft-promote";
    case Lowering::TypeScalarizeVector:
    case Lowering::TypeScalarizeScalableVector:
      return "scalarize";
    case Lowering::TypeSplitVector:
      return "split";
    case Lowering::TypeWidenVector:
      return "widen";
    default:
      return "promote";
    }
  }

  /// Says which values stand for the results of a node that the legalizer is done with.
  void reportStandIns(SDNode *N) const {
    const TypeLegalizerMembers *Members = members();
    for (unsigned Result = 0; Members && Nodes.shadow(N) && Result < N->getNumValues(); ++Result) {
      unsigned Number = Members->Numbers.lookup(SDValue(N, Result));
      auto Report = [&](const char *Manner, ArrayRef<unsigned> Parts) {
        if (!Number || !Parts[0])
          return;
        Line L("stands");
        L << Manner << Nodes.id(N) << Result;
        for (unsigned Part : Parts) {
          while (unsigned Replacement = Members->Replaced.lookup(Part))
            Part = Replacement;
          SDValue Value = Members->Values.lookup(Part);
          L << Nodes.id(Value.getNode()) << Value.getResNo();
        }
      };
      auto ReportPair = [&](const char *Manner, const TypeLegalizerMembers::TableOfPairs &Table) {
        Report(Manner, {Table.lookup(Number).first, Table.lookup(Number).second});
      };
      Report("same", Members->Replaced.lookup(Number));
      Report("same", Members->SoftenedFloats.lookup(Number));
      Report("same", Members->SoftPromotedHalves.lookup(Number));
      Report("promoted", Members->PromotedIntegers.lookup(Number));
      Report("promoted", Members->ScalarizedVectors.lookup(Number));
      Report("promoted-float", Members->PromotedFloats.lookup(Number));
      Report("widened", Members->WidenedVectors.lookup(Number));
      ReportPair("expanded", Members->ExpandedIntegers);
      ReportPair("expanded", Members->ExpandedFloats);
      ReportPair("split", Members->SplitVectors);
    }
  }

  /// The one node that is ready, as its id of 0 says, and yet is no longer on the worklist. A
  /// pointer to it is in the frames below the legalizer's loop, among stale ones to other nodes.
  IllegalValue subject(const Stack &From) {
    if (From.Driver != Types || From.Depth < 3 || From.Depth == std::size(From.Frames))
      return {};
    if (!Worklist)
      Worklist = findWorklist(From.wordsFrom(From.Outermost));
    auto *Word = (SDNode **)From.Frames[From.Depth - 2].Bottom;
    for (auto *Last = Word - 512; --Word > Last;) {
      SDNode *N = *Word;
      if ((intptr_t)N <= 0 || !Nodes.shadow(N) || N->getNodeId() != 0 || isIgnored(N))
        continue;
      EVT Type = illegalType(N);
      if (Type != EVT() && !(Worklist && is_contained(*Worklist, N)))
        return {N, Type};
    }
    return {};
  }

  /// For a stack of the type legalizer on which its driver is not seen. The outermost frame that
  /// holds a worklist is taken for it from now on. Whether there is one.
  static bool findInlinedDriver(const Stack &From) {
    uintptr_t *Free = find(InlinedTypeDrivers, 0);
    for (unsigned I = From.Depth - 1; Free != std::end(InlinedTypeDrivers) && I-- > 1;) {
      auto *Bottom = (const uintptr_t *)From.Frames[I].Bottom;
      // Below a frame that a signal stopped lies the handler's own stack.
      if (From.Frames[I + 1].IsInterrupted)
        break;
      if (findWorklist({Bottom, (const uintptr_t *)From.Frames[I + 1].Bottom})) {
        *Free = From.Frames[I].Address;
        return true;
      }
    }
    return false;
  }

private:
  /// Nothing, unless they lie as this version is thought to have them.
  const TypeLegalizerMembers *members() const {
    // The worklist is the last of them.
    auto *Members = Worklist ? (const TypeLegalizerMembers *)(Worklist + 1) - 1 : nullptr;
    return Members && Members->DAG == &Nodes.DAG && Members->Lowering == ISel.TLI ? Members : nullptr;
  }

  /// The legalizer lies in its driver's frame. Its worklist is the one vector there with room for
  /// 128 nodes: either in place, or on the heap, having once filled that room.
  static const Queue *findWorklist(ArrayRef<uintptr_t> Frame) {
    for (; Frame.size() * sizeof(uintptr_t) >= sizeof(Queue); Frame = Frame.drop_front()) {
      auto *Vector = (const Queue *)Frame.data();
      ArrayRef<uintptr_t> Room = Frame.slice(2, 128);
      if (Vector->size() > Vector->capacity())
        continue;
      if (Frame[0] == (uintptr_t)Room.data() && Vector->capacity() == 128)
        return Vector;
      // Each growth takes the capacity from N to 2N + 1.
      size_t Growth = (Vector->capacity() + 1) / 129;
      auto IsPointer = [](uintptr_t Word) { return Word > 4096 && Word % 8 == 0; };
      if (Growth > 1 && isPowerOf2_64(Growth) && Vector->capacity() + 1 == 129 * Growth &&
          IsPointer(Frame[0]) && all_of(Room, IsPointer))
        return Vector;
    }
    return nullptr;
  }

  EVT illegalType(const SDNode *N) const {
    for (EVT Type : N->values())
      if (action(Type))
        return Type;
    for (const SDUse &Use : N->ops())
      if (!isIgnored(Use.getNode()) && action(Use.getValueType()))
        return Use.getValueType();
    return {};
  }

  static bool isIgnored(const SDNode *N) {
    unsigned Opcode = N ? N->getOpcode() : unsigned(ISD::DELETED_NODE);
    return Opcode == ISD::DELETED_NODE || Opcode == ISD::TargetConstant || Opcode == ISD::Register;
  }
};

} // namespace
#endif
