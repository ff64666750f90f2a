// What the matcher asks the target while it selects a node, and the answers. With the target's
// table, these tell which pattern won and where each of the others stopped.

#pragma once

#include "internals.h"
#include "stack.h"

#ifndef WITHOUT_MATCHER
#include "llvm/CodeGen/TargetSubtargetInfo.h"

#include <numeric>

namespace {

struct MatcherAnswers {
  /// Whether the node has reached the table. The target's own code may select it before that.
  bool InTable = false;
  /// How many questions are being answered. What the target asks itself meanwhile is not the table's.
  unsigned Depth = 0;
  unsigned Count = 0;
  struct Answer {
    unsigned Number;
    char Kind;
    bool Holds;
  } Answers[4096];

  void note(char Kind, unsigned Number, bool Holds) {
    if (Depth)
      return;
    InTable = true;
    if (Count < std::size(Answers))
      Answers[Count++] = {Number, Kind, Holds};
  }

  /// Says how the node at hand was selected, and is then ready for the next.
  void report(SelectionDAGISel &ISel) {
    if (!std::exchange(InTable, false))
      return;
    reportChecksum(ISel);
    // Never destroyed, as it is needed during exit.
    static auto &Known = *new DenseMap<uint64_t, unsigned>;
    ArrayRef<Answer> Given(Answers, std::exchange(Count, 0));
    uint64_t Hash = 0;
    for (const Answer &A : Given)
      Hash = mix(Hash, uint64_t(A.Number) << 16 | A.Kind << 8 | A.Holds);
    auto [Entry, IsNew] = Known.try_emplace(asKey(Hash), Known.size());
    if (IsNew)
      Line("answers") << text([&](raw_ostream &OS) {
        for (const Answer &A : Given)
          OS << (&A == Answers ? "" : " ") << A.Kind << A.Number << (A.Holds ? '+' : '-');
      });
    Line("table") << Entry->second;
  }

private:
  /// Nearly any change to a pattern moves the opcodes that come after it in the table.
  static void reportChecksum(SelectionDAGISel &ISel) {
    static bool Reported;
    ArrayRef<unsigned> Offsets = opcodeOffsetsOf(ISel);
    if (!Offsets.empty() && !std::exchange(Reported, true))
      Line("matcher") << std::accumulate(Offsets.begin(), Offsets.end(), uint64_t(0));
  }
} Asked;

template <char Kind, size_t NumberAt, auto Method, class... Args>
bool onQuestion(SelectionDAGISel *ISel, Args... As) {
  ++Asked.Depth;
  bool Holds = ::callOriginal<bool, decltype(Method), Args...>(ISel, Method, As...);
  --Asked.Depth;
  Asked.note(Kind, std::get<NumberAt>(std::tie(As...)), Holds);
  return Holds;
}

/// The parameters differ between versions, so they are taken from the method itself.
template <char Kind, size_t NumberAt, auto Method, class Table, class... Args>
void hookQuestion(Table &T, bool (SelectionDAGISel::*)(Args...) const) {
  T.set(Method, &onQuestion<Kind, NumberAt, Method, Args...>);
}
template <char Kind, size_t NumberAt, auto Method, class Table, class... Args>
void hookQuestion(Table &T, bool (SelectionDAGISel::*)(Args...)) {
  T.set(Method, &onQuestion<Kind, NumberAt, Method, Args...>);
}
template <char Kind, size_t NumberAt, auto Method, class Table> void hookQuestion(Table &T) {
  hookQuestion<Kind, NumberAt, Method>(T, Method);
}

/// The table goes on to ask whether the fold is legal, which is no virtual call.
void noteFold(SelectionDAGISel &ISel, bool IsProfitable, SDValue N, SDNode *User, SDNode *Root) {
  bool IsLegal = IsProfitable && SelectionDAGISel::IsLegalToFold(N, User, Root, levelOf(ISel), true);
  Asked.note('f', IsProfitable, IsLegal);
}

/// Lists the subtarget's features, for the one function that the environment names.
void reportFeatures(const MachineFunction &MF) {
  static const char *Wanted = getenv("DAGSCOPE_FEATURES_OF");
  if (!Wanted || MF.getName() != Wanted)
    return;
  auto All = featuresOf(MF.getSubtarget());
  for (const SubtargetFeatureKV &Feature : All) {
    Line L("feature");
    L << nameOf(Feature, 0) << MF.getSubtarget().getFeatureBits()[Feature.Value];
    const FeatureBitset Implied = Feature.Implies.getAsBitset();
    for (const SubtargetFeatureKV &Other : All)
      if (Implied[Other.Value])
        L << nameOf(Other, 0);
  }
}

} // namespace
#endif
