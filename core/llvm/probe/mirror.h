// What has been reported of each node, and how changes that raise no event are noticed.

#pragma once

#include "hash.h"
#include "print.h"
#include "stack.h"

#include "llvm/Config/llvm-config.h"

namespace {

struct Mirror : SelectionDAG::DAGUpdateListener {
  /// What was last reported of a node.
  struct Shadow {
    SDNode *Node;
    unsigned Id;
    uint64_t Text, Operands;
  };

  std::vector<Shadow> Shadows;
  DenseMap<const SDNode *, unsigned> Places;
  unsigned NextId = 0;
  /// The nodes that events have named since the last visit began.
  std::vector<SDNode *> Touched;
  size_t ScanCredit = 0;
  bool ScannedLast = true;
  SDValue Root;
  const HandleSDNode *RootHandle = nullptr;

  using DAGUpdateListener::DAGUpdateListener;

  Shadow *shadow(const SDNode *N) {
    auto Place = Places.find(N);
    return Place == Places.end() ? nullptr : &Shadows[Place->second];
  }

  uint64_t id(const SDNode *N) {
    Shadow *S = shadow(N);
    return S ? S->Id : ~0u;
  }

  static uint64_t operandsHash(const SDNode *N) {
    uint64_t Hash = 1;
    for (const SDUse &Use : N->ops())
      Hash = mix(Hash, (uintptr_t)Use.getNode() + Use.getResNo());
    return Hash;
  }

  /// Reports the node if it has changed, or if an event on the stack `From` named it.
  void report(Shadow &S, StringRef How, const Stack *From = nullptr) {
    SDNode *N = S.Node;
    uint64_t Text = mixBytes(mix(N->getOpcode(), (uintptr_t)N->ValueList), N->Flags);
    Text = mix(mixBytes(Text, N->RawSDNodeBits), (uintptr_t)N->getDebugLoc().getAsMDNode());
    for (MachineMemOperand *MMO : memoryOperands(N))
      Text = mixBytes(Text, *MMO);
    uint64_t Operands = operandsHash(N);
    if (Text == S.Text && Operands == S.Operands && !From)
      return;

    unsigned StackId = From ? From->id() : ~0u;
    Line L(How);
    L << S.Id << StackId << N->getIROrder() << N->getNumOperands();
    for (const SDUse &Use : N->ops())
      L << id(Use.getNode()) << Use.getResNo();
    if (Text != S.Text) {
      L << N->isMachineOpcode() << N->getOperationName(&DAG);
      // A faulty compiler can make a node whose type is no type, which LLVM dies of printing.
      L << (is_contained(N->values(), EVT())
                ? StringRef("INVALID")
                : text([&](raw_ostream &OS) { N->print_types(OS, &DAG); }).str());
      L << text([&](raw_ostream &OS) {
        printDetails(OS, N, DAG);
        if (LLVM_VERSION_MAJOR > 14 && N->isDivergent() && N->getNumOperands())
          OS << " # D:1";
      });
      L << text([&](raw_ostream &OS) { N->getDebugLoc().print(OS); });
      if (auto *Float = dyn_cast<ConstantFPSDNode>(N))
        L << floatBits(*Float);
    }
    S.Text = Text;
    S.Operands = Operands;
  }

  void add(SDNode *N, const Stack &From) {
    Places[N] = Shadows.size();
    Shadows.push_back({N, NextId++, 0, 0});
    report(Shadows.back(), "made", &From);
  }

  void forget(const SDNode *N) {
    Shadow *S = shadow(N);
    if (!S)
      return;
    Line("gone") << S->Id;
    *S = Shadows.back();
    Places[S->Node] = S - Shadows.data();
    Places.erase(N);
    Shadows.pop_back();
  }

  // Catching what no event tells.

  void check(Shadow *S, const SDNode *Except, StringRef How) {
    if (!S || S->Node == Except)
      return;
    if (S->Node->getOpcode() == ISD::DELETED_NODE)
      forget(S->Node);
    else
      report(*S, How);
  }

  /// Checks a node and its first few users and operands.
  void checkAround(SDNode *N, const SDNode *Except) {
    check(shadow(N), Except, "seen");
    if (!shadow(N))
      return;
    unsigned Count = 0;
    for (SDUse *Use = N->UseList; Use && Count++ < 4; Use = Use->getNext())
      check(shadow(Use->getUser()), Except, "seen");
    for (const SDUse &Use : N->ops().take_front(4))
      check(shadow(Use.getNode()), Except, "seen");
  }

  void checkRoot() {
    SDValue Value = DAG.getRoot();
    // The type legalizer clears the root, and holds it in a handle.
    for (size_t I = 0; !Value && !RootHandle && I < Shadows.size(); ++I)
      for (SDUse *Use = Shadows[I].Node->UseList; Use; Use = Use->getNext())
        if (Use->getUser()->getOpcode() == ISD::HANDLENODE)
          RootHandle = static_cast<HandleSDNode *>(Use->getUser());
    if (Value)
      RootHandle = nullptr;
    else if (RootHandle)
      Value = RootHandle->getValue();
    if (Value != Root && shadow(Value.getNode())) {
      Root = Value;
      Line("root") << id(Root.getNode()) << Root.getResNo();
    }
  }

  /// Compares LLVM's nodes with their shadows. A small DAG is compared whole each time; a large
  /// one near the last `Recent` nodes touched, and whole only as often as keeps the cost linear.
  void catchUp(const SDNode *Except, size_t Recent, bool Whole = false) {
    ScanCredit += 256;
    Whole |= ScanCredit >= Shadows.size();
    if (!Whole || !ScannedLast)
      for (SDNode *N : ArrayRef<SDNode *>(Touched).take_back(Recent))
        checkAround(N, Except);
    if (Whole) {
      for (size_t I = Shadows.size(); I--;)
        check(&Shadows[I], Except, ScannedLast ? "seen" : "late");
      ScanCredit = 0;
    }
    ScannedLast = Whole;
    checkRoot();
  }

  void forgetAll() {
    Shadows.clear();
    Places.clear();
    Touched.clear();
    Root = SDValue();
    NextId = 0;
  }
};

} // namespace
