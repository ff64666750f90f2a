// Follows the selection of one function: its stages, the visits within them, and each event.

#pragma once

#include "facts.h"
#include "ir.h"
#include "matcher.h"
#include "mirror.h"
#include "passes.h"
#include "schedule.h"
#include "type_legalizer.h"

#include "llvm/CodeGen/FunctionLoweringInfo.h"
#include "llvm/Target/TargetMachine.h"

namespace {

struct Observer final : Mirror, MachineFunction::Delegate {
  SelectionDAGISel &ISel;
  MachineFunction &MF;
  Stage Now = NoDag;
  uintptr_t StackTop = 0;
  bool DeletedLast = false, UsedFastISel = false, IsSelected = false;
  const void *Visited = nullptr;
  /// The operation legalizer's own registers and frame at the last event.
  uint64_t LegalizerRegisters = 0;
  std::vector<uintptr_t> LegalizerFrame;
  ScheduleDAG *Scheduler = nullptr;
  std::vector<MachineInstr *> Emitted;
#ifndef WITHOUT_TYPE_STEPS
  TypeLegalizerView TypeLegalizer{*this, ISel};
#endif
#ifndef WITHOUT_IR_MEANING
  IrReporter Ir{*this, ISel};
#endif

  Observer(SelectionDAGISel &ISel, MachineFunction &MF)
      : Mirror(*ISel.CurDAG), ISel(ISel), MF(MF) {}

  // Stages and visits.

  void enter(Stage Next, const SDNode *Except = nullptr) {
    if (Now == NoDag) {
      Line("dag");
      Now = Build;
      for (SDNode &N : DAG.allnodes())
        if (&N != Except)
          add(&N, Stack(StackTop));
    }
    if (MachineBasicBlock *Block = Now == Build ? ISel.FuncInfo->MBB : nullptr)
      Line("block") << Block->getNumber()
                    << (Block->getBasicBlock() ? Block->getBasicBlock()->getName() : "");
    catchUp(Except, 4, true);
    Touched.clear();
    Visited = nullptr;
    IsSelected = false;
#ifndef WITHOUT_TYPE_STEPS
    TypeLegalizer.Worklist = nullptr;
#endif
    if (Next != Build) {
      Now = Next;
      Line("stage") << StageNames[Now];
    }
  }

  /// The one that the builder is at.
  const Instruction *instruction() {
#ifndef WITHOUT_IR_LINES
    return instructionAtHand(ISel);
#endif
    return nullptr;
  }

  /// Whether the combiner has taken another node from its worklist. It makes a listener for each,
  /// so one that still has its own vtable is new.
  bool isNewCombinerVisit() {
    static Vtable<5> Mark;
    for (DAGUpdateListener *L = newestListener(DAG); L != this; L = L->Next)
      if (L->Next != this && L->Next->Next == this && vptr(L) != Mark.Slots) {
        Mark.install(L);
        return true;
      }
    return false;
  }

  /// Whether the operation legalizer has gone on to another node. Its loop holds its place in the
  /// list of nodes in a register or in its frame, and neither changes while it works on one.
  bool isNewLegalizerVisit(const Stack &From) {
    SDNode *Entry = DAG.getEntryNode().getNode();
    const uintptr_t PlaceInNode = (uintptr_t)Entry->getIterator().getNodePtr() - (uintptr_t)Entry;
    bool HasMoved = LegalizerRegisters != From.Outermost.Registers;
    LegalizerRegisters = From.Outermost.Registers;
    ArrayRef<uintptr_t> Words = From.wordsFrom(From.Outermost);
    LegalizerFrame.resize(Words.size());
    for (size_t I = 0; I < Words.size(); ++I)
      if (std::exchange(LegalizerFrame[I], Words[I]) != Words[I] && (intptr_t)Words[I] > 4096)
        HasMoved |= shadow((const SDNode *)(Words[I] - PlaceInNode)) != nullptr;
    return HasMoved;
  }

  /// Says all that comes before an event about `N`: silent changes, a new stage, a new visit.
  void prepare(const Stack &From, const SDNode *N) {
    if (Now == NoDag)
      enter(Build, N);
#ifndef WITHOUT_MATCHER
    Asked.InTable |= From.InMatcher;
#endif
    // Where unwinding fails, the type legalizer can still be told by its cleared root.
    Stage Driver = Now > Build && !DAG.getRoot() ? Types : From.Driver;
    if (Now < Select && Driver != NoDag && Driver != Now)
      enter(Driver, N);
    bool IsNewVisit = Now == Build   ? turnsToInstruction(N)
                      : Now == Types ? turnsToIllegalNode(From, N)
                                     : turnsToAnyNode(From, N);
    // The steps of building and of selection are whole visits, so the order within one is of no use.
    if (!IsNewVisit && Now != Build && Now != Select)
      catchUp(N, 2);
  }

  void beginVisit(const void *Subject, const SDNode *Except) {
    catchUp(Except, Touched.size());
    Touched.clear();
    Visited = Subject;
  }

  bool turnsToInstruction(const SDNode *N) {
    const Instruction *I = instruction();
    if (I == Visited)
      return false;
#ifndef WITHOUT_IR_MEANING
    Ir.turnTo(I);
#endif
#ifndef WITHOUT_IR_LINES
    beginVisit(I, N);
    Line L("instruction");
    L << ordinalOf(I);
    if (I)
      L << I->getOpcodeName() << I->getName();
#endif
    return true;
  }

  bool turnsToIllegalNode(const Stack &From, const SDNode *N) {
#ifndef WITHOUT_TYPE_STEPS
    bool LacksDriver = From.Driver == NoDag && From.Depth && !DAG.getRoot();
    if (LacksDriver && TypeLegalizer.findInlinedDriver(From))
      return turnsToIllegalNode(Stack(StackTop, Stack::MaybeInASignal), N);
    auto [Subject, Type] = TypeLegalizer.subject(From);
    if (Subject && Subject != Visited) {
      TypeLegalizer.reportStandIns((SDNode *)Visited);
      beginVisit(Subject, N);
      Touched.push_back(Subject);
      Line("legalize") << id(Subject) << TypeLegalizer.action(Type) << Type.getEVTString();
      return true;
    }
#endif
    return false;
  }

  bool turnsToAnyNode(const Stack &From, const SDNode *N) {
    bool IsNew = Now == Combine ? isNewCombinerVisit()
                                : From.Driver == Ops && isNewLegalizerVisit(From);
    if (IsNew) {
      beginVisit(nullptr, N);
      Line("visit");
    }
    return IsNew;
  }

  /// The target's `Select` is about to be called.
  void turnToSelecting(SDNode *N) {
    // Half of the calls are on leaves, and do nothing.
    Shadow *Last = Touched.size() == 1 ? shadow(Touched[0]) : nullptr;
    if (!Last || Last->Node->getNumOperands() || hasChanged(*Last))
      catchUp(nullptr, Touched.size());
    Touched.assign(1, N);
    Line("select") << id(N);
  }

  void NodeInserted(SDNode *N) override {
    ProbeAtWork Guard;
    DeletedLast = false;
    if (N == DAG.getEntryNode().getNode())
      return endDag();
    forget(N);
    Stack From(StackTop);
    prepare(From, N);
    add(N, From);
    Touched.push_back(N);
#ifndef WITHOUT_IR_MEANING
    if (Now == Build)
      Ir.notice(N, instruction());
#endif
#ifndef WITHOUT_FACTS
    reportFixedObject(N, MF);
#endif
  }

  void NodeUpdated(SDNode *N) override { announce(N, "updated"); }

  void announce(SDNode *N, StringRef How) {
    ProbeAtWork Guard;
    DeletedLast = false;
    Stack From(StackTop);
    prepare(From, N);
    if (Shadow *S = shadow(N)) {
      report(*S, How, &From);
      if (!isWide(N))
        Touched.push_back(N);
    }
  }

#ifndef WITHOUT_EDITS
  /// `N` may have been given other operands in place, which LLVM tells no listener.
  void noticeEdit(SDNode *N) {
    // A node that is still being made may lie where a deleted one did.
    Shadow *S = isInTheDag(N) ? shadow(N) : nullptr;
#ifndef WITHOUT_MATCHER
    // A pattern that asks nothing and morphs the node in place shows in no other way.
    if (S && Now == Select && !Asked.InTable) {
      ProbeAtWork Guard;
      Asked.InTable = Stack(StackTop).InMatcher;
    }
#endif
    if (!S || !hasOtherOperands(*S))
      return;
    if (Now < Select)
      return announce(N, "edited");
    // Half of a morph is not worth reporting, and the steps of selection are marked anyway.
    ProbeAtWork Guard;
    Touched.push_back(N);
  }
#endif

  void NodeDeleted(SDNode *N, SDNode *Twin) override {
    if (Twin)
      NodeUpdated(N);
    ProbeAtWork Guard;
    if (!Twin && Now != Select && !std::exchange(DeletedLast, true))
      prepare(Stack(StackTop), N);
    forget(N);
  }

  // Emission.

  void MF_HandleInsertion(MachineInstr &MI) override {
    ProbeAtWork Guard;
    if (Now == Schedule || IsSelected) {
      catchUp(nullptr, 0, true);
#ifndef WITHOUT_SCHEDULE
      if (Now == Schedule)
        reportSchedule(*Scheduler, *this);
#endif
      enter(Emit);
    }
    if (Now == Emit) {
      // They would outnumber the rest. The function's machine IR has them.
      if (!MI.isDebugInstr())
        Emitted.push_back(&MI);
    } else if (MF.getTarget().Options.EnableFastISel && !UsedFastISel &&
               Stack(StackTop).InFastISel) {
      UsedFastISel = true;
      Line("fast-isel");
    }
  }

  void MF_HandleRemoval(MachineInstr &MI) override {
    auto Found = std::find(Emitted.rbegin(), Emitted.rend(), &MI);
    if (Found != Emitted.rend())
      Emitted.erase(std::next(Found).base());
  }

  /// Instructions get their operands after they are inserted, so they are printed late.
  void reportInstructions() {
#ifndef WITHOUT_MACHINE_CODE
    for (MachineInstr *MI : Emitted) {
      reportInstruction(*MI, ISel.TII);
#ifndef WITHOUT_PASSES
      if (FunctionCode *Code = Followed.lookup(&MF.getFunction()))
        Line("is") << Code->id(*MI);
#endif
    }
#endif
    Emitted.clear();
  }

  void endDag() {
    reportInstructions();
    if (std::exchange(Now, NoDag) != NoDag)
      Line("end");
    IsSelected = false;
#ifndef WITHOUT_IR_MEANING
    Ir.endDag();
#endif
    forgetAll();
  }
};

Observer *Current;

} // namespace
