// Which node the type legalizer is working on. It tells no listener, and its header is not installed.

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

  /// LLVM's `LegalizeTypeAction`; 0 for a legal type.
  unsigned action(EVT Type) const {
    return Type == EVT() ? 0 : ISel.TLI->getTypeAction(*Nodes.DAG.getContext(), Type);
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
