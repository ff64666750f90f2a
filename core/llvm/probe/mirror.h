// What has been reported of each node, and how changes that raise no event are noticed.

#pragma once

#include "print.h"
#include "stack.h"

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
  /// The operands of wide nodes as last reported. LLVM replaces those of a token factor one at a
  /// time, so saying all of them each time would cost by the square.
  DenseMap<unsigned, std::vector<SDValue>> WideOperands;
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

  static bool isWide(const SDNode *N) { return N->getNumOperands() > 64; }

  static uint64_t operandsHash(const SDNode *N) {
    if (isWide(N))
      return N->getNumOperands();
    uint64_t Hash = 1;
    for (const SDUse &Use : N->ops())
      Hash = mix(Hash, (uintptr_t)Use.getNode() + Use.getResNo());
    return Hash;
  }

  static uint64_t textHash(SDNode *N) {
    uint64_t Kind = uint64_t(N->getOpcode()) << 32 | N->isDivergent();
    uint64_t Hash = mix(Kind, (uintptr_t)N->value_begin());
    Hash = mix(mixBytes(Hash, N->getFlags()), (uintptr_t)N->getDebugLoc().get());
    if (auto *Memory = dyn_cast<MemSDNode>(N))
      Hash = mix(Hash, Memory->getRawSubclassData());
    for (MachineMemOperand *MMO : memoryOperands(N))
      Hash = mixBytes(Hash, *MMO);
    return Hash;
  }

  bool hasOtherOperands(const Shadow &S) {
    if (S.Operands != operandsHash(S.Node))
      return true;
    return isWide(S.Node) &&
           !std::equal(S.Node->op_begin(), S.Node->op_end(), WideOperands[S.Id].begin());
  }

  bool hasChanged(const Shadow &S) { return S.Text != textHash(S.Node) || hasOtherOperands(S); }

  void reportMoves(const Shadow &S, StringRef How, unsigned StackId) {
    Line L("moved");
    L << How << S.Id << StackId;
    std::vector<SDValue> &Known = WideOperands[S.Id];
    const SDUse *Operands = S.Node->op_begin();
    for (size_t I = 0; I < Known.size(); ++I)
      if (Operands[I] != Known[I]) {
        Known[I] = Operands[I];
        L << I << id(Known[I].getNode()) << Known[I].getResNo();
      }
  }

  /// `From` is the stack of the event that named the node, if one did.
  void report(Shadow &S, StringRef How, const Stack *From = nullptr) {
    SDNode *N = S.Node;
    uint64_t Text = textHash(N);
    bool HasNewText = std::exchange(S.Text, Text) != Text;
    bool IsAsWide = std::exchange(S.Operands, operandsHash(N)) == N->getNumOperands();
    // These may write lines of their own.
    unsigned StackId = From ? From->id() : ~0u;
    if (isWide(N) && IsAsWide && !HasNewText)
      return reportMoves(S, How, StackId);
    if (isWide(N))
      WideOperands[S.Id].assign(N->op_begin(), N->op_end());
    unsigned Shape = HasNewText ? shapeId(N, DAG) : 0;
    unsigned Location = HasNewText ? locationId(N->getDebugLoc()) : 0;
    Line L(How);
    L << S.Id << StackId << N->getIROrder() << N->getNumOperands();
    for (const SDUse &Use : N->ops())
      L << id(Use.getNode()) << Use.getResNo();
    if (HasNewText)
      L << Shape << Location;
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
    WideOperands.erase(S->Id);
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
    else if (hasChanged(*S))
      report(*S, How);
  }

  /// Checks a node and its first few users and operands. One that is wide is near too many.
  void checkAround(SDNode *N, const SDNode *Except) {
    check(shadow(N), Except, "seen");
    if (!shadow(N))
      return;
    auto checkNeighbour = [&](SDNode *Neighbour) {
      Shadow *S = shadow(Neighbour);
      if (S && (Neighbour->getOpcode() == ISD::DELETED_NODE || !isWide(Neighbour)))
        check(S, Except, "seen");
    };
    unsigned Count = 0;
    for (auto Use = N->use_begin(); Use != N->use_end() && Count++ < 4; ++Use)
      checkNeighbour(userOf(*Use));
    for (const SDUse &Use : N->ops().take_front(4))
      checkNeighbour(Use.getNode());
  }

  void checkRoot() {
    SDValue Value = DAG.getRoot();
    // The type legalizer clears the root, and holds it in a handle.
    for (size_t I = 0; !Value && !RootHandle && I < Shadows.size(); ++I)
      for (auto &&Use : Shadows[I].Node->uses())
        if (userOf(Use)->getOpcode() == ISD::HANDLENODE)
          RootHandle = static_cast<HandleSDNode *>(userOf(Use));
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
    WideOperands.clear();
    Touched.clear();
    Root = SDValue();
    NextId = 0;
  }
};

} // namespace
