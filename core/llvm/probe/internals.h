// All that differs between versions of LLVM, and all of its private members that the probe touches.
// When a new LLVM breaks the probe, this is the file to mend.
//
// Where trunk changed within a version, overloads ask the class and not the version number.

#pragma once

#include "llvm/CodeGen/GCMetadata.h"
#include "llvm/CodeGen/ScheduleDAG.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/CodeGen/SelectionDAGISel.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/SSAContext.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/FormattedStream.h"

using namespace llvm;

namespace {

// Getting in.

template <class Visitor> void forEachPass(PMDataManager &Manager, Visitor &Visit) {
  for (Pass *P : Manager.PassVector)
    if (PMDataManager *Inner = P->getAsPMDataManager())
      forEachPass(*Inner, Visit);
    else
      Visit(P, Manager.getTopLevelManager()->findAnalysisUsage(P)->getRequiredSet());
}

/// Calls `Visit` with each pass of the pipeline in order, and with what it requires.
template <class Visitor> void forEachPass(const Pass &Member, Visitor Visit) {
  for (PMDataManager *Manager : Member.getResolver()->getPMDataManager().getTopLevelManager()->PassManagers)
    forEachPass(*Manager, Visit);
}

SelectionDAGISel *selectorOf(Pass *P) {
#if LLVM_VERSION_MAJOR >= 19
  return static_cast<SelectionDAGISelLegacy *>(P)->Selector.get();
#else
  return static_cast<SelectionDAGISel *>(P);
#endif
}

/// GlobalISel's first pass, as LLVM has called it.
constexpr const char *TranslatorNames[] = {"irtranslator", "ir-translator"};

// Nodes.

SelectionDAG::DAGUpdateListener *newestListener(SelectionDAG &DAG) { return DAG.UpdateListeners; }

/// From LLVM 20 a node's uses are operands. Before, they were the users.
SDNode *userOf(SDNode *User) { return User; }
SDNode *userOf(SDUse &Use) { return Use.getUser(); }

/// From LLVM 23 any node may have several.
template <class Memory>
auto memoryOperandsOf(Memory *N, int) -> decltype(ArrayRef<MachineMemOperand *>(N->memoperands())) {
  return N->memoperands();
}
template <class Memory> ArrayRef<MachineMemOperand *> memoryOperandsOf(Memory *N, ...) {
  return N->MMO;
}

/// Whether LLVM's own dump marks a divergent node.
constexpr bool DumpsDivergence = LLVM_VERSION_MAJOR > 14;

#ifndef WITHOUT_QUICK_PRINT
template <class Memory>
auto setMemoryOperand(Memory *N, MachineMemOperand *MMO, int) -> decltype(void(N->MemRefs)) {
  N->MemRefs = MMO;
}
template <class Memory> void setMemoryOperand(Memory *N, MachineMemOperand *MMO, ...) {
  N->MMO = MMO;
}

/// Gives the copy of a node this one memory operand.
void setMemoryOperand(SDNode *Copy, MachineMemOperand *MMO) {
  if (auto *Machine = dyn_cast<MachineSDNode>(Copy)) {
    Machine->MemRefs = MMO;
    Machine->NumMemRefs = 1;
  } else {
    setMemoryOperand(cast<MemSDNode>(Copy), MMO, 0);
  }
}
#endif

#ifndef WITHOUT_EDITS
/// A node that is still being made is not.
bool isInTheDag(SDNode *N) { return N->getPrev(); }

/// Some versions work out divergence only where there is any. Makes them do it everywhere, and
/// tells whether they would have.
template <class Dag> auto forceDivergence(Dag &DAG, int) -> decltype(bool(DAG.DivergentTarget)) {
  return std::exchange(DAG.DivergentTarget, true);
}
template <class Dag> bool forceDivergence(Dag &, ...) { return true; }
#endif

#ifndef WITHOUT_MATCHER
/// Where each opcode begins in the matcher's table. It is empty until the table is first used.
ArrayRef<unsigned> opcodeOffsetsOf(SelectionDAGISel &ISel) { return ISel.OpcodeOffset; }

auto levelOf(SelectionDAGISel &ISel) { return ISel.OptLevel; }

ArrayRef<SubtargetFeatureKV> featuresOf(const MCSubtargetInfo &Subtarget) {
  return Subtarget.ProcFeatures;
}

/// From LLVM 23 the name is behind a method.
template <class Feature> auto nameOf(const Feature &F, int) -> decltype(StringRef(F.key())) {
  return F.key();
}
template <class Feature> StringRef nameOf(const Feature &F, long) { return F.Key; }
#endif

#ifndef WITHOUT_PASSES
/// LLVM asserts that liveness is tracked before it gives these out.
const auto &liveInsOf(const MachineBasicBlock &Block) { return Block.LiveIns; }

/// Its flags, and such things as its alignment or its predicate.
unsigned plainBitsOf(const Instruction &I) { return I.SubclassOptionalData << 16 | I.SubclassData; }
#endif

// Classes whose headers are not installed.

#ifndef WITHOUT_PASSES
/// MCAsmStreamer's first members are the owner of its stream and a reference to that.
formatted_raw_ostream *textOf(MCStreamer &Streamer) {
  auto *Members = (void **)(&Streamer + 1), *End = Members + 64;
  auto IsOnePointer = [](void *One, void *Next) { return (uintptr_t)One > 4096 && One == Next; };
  void **Member = Streamer.hasRawTextSupport() ? std::adjacent_find(Members, End, IsOnePointer) : End;
  return Member == End ? nullptr : (formatted_raw_ostream *)*Member;
}
#endif

#ifndef WITHOUT_IR_LINES
/// The instruction that SelectionDAGBuilder is at, which is its first member.
const Instruction *instructionAtHand(SelectionDAGISel &ISel) {
  return *(const Instruction **)ISel.SDB.get();
}
#endif

#ifndef WITHOUT_IR_MEANING
/// The builder's second member maps the values of the IR to those of the DAG.
SDValue valueBuiltFor(SelectionDAGISel &ISel, const Value *V) {
  struct Builder {
    const Instruction *AtHand;
    DenseMap<const Value *, SDValue> Values;
  };
  return ((const Builder *)ISel.SDB.get())->Values.lookup(V);
}
#endif

#ifndef WITHOUT_TYPE_STEPS
/// The members of DAGTypeLegalizer. Each value has a number, by which the tables know it.
struct TypeLegalizerMembers {
  using Table = SmallDenseMap<unsigned, unsigned, 8>;
  using TableOfPairs = SmallDenseMap<unsigned, std::pair<unsigned, unsigned>, 8>;

  const TargetLowering *Lowering;
  const SelectionDAG *DAG;
  TargetLowering::ValueTypeActionImpl Actions;
  unsigned NextNumber;
  SmallDenseMap<SDValue, unsigned, 8> Numbers;
  SmallDenseMap<unsigned, SDValue, 8> Values;
  Table PromotedIntegers;
  TableOfPairs ExpandedIntegers;
  Table SoftenedFloats;
#if LLVM_VERSION_MAJOR < 23
  Table PromotedFloats;
#else
  static inline const Table PromotedFloats;
#endif
  Table SoftPromotedHalves;
  TableOfPairs ExpandedFloats;
  Table ScalarizedVectors;
  TableOfPairs SplitVectors;
  Table WidenedVectors;
  Table Replaced;
  SmallVector<SDNode *, 128> Worklist;
};
#endif

#ifndef WITHOUT_SCHEDULE
/// The members of ScheduleDAGSDNodes are the block, the DAG, the itineraries and the sequence.
ArrayRef<SUnit *> sequenceOf(ScheduleDAG &Scheduler, SelectionDAG &DAG) {
  auto *Members = (void **)(&Scheduler.ExitSU + 1), *End = Members + 4;
  void **Member = std::find(Members, End, &DAG);
  if (Member == End)
    return {};
  return *(std::vector<SUnit *> *)(Member + 2);
}

/// As far as they have been worked out. With a cycle, asking for them would never return.
std::pair<unsigned, unsigned> knownDepthAndHeight(const SUnit &Unit) {
  return {Unit.Depth, Unit.Height};
}
#endif

} // namespace
