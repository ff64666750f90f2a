// Follows the selection of one function: its stages, the visits within them, and each event.

#pragma once

#include "mirror.h"
#include "schedule.h"
#include "type_legalizer.h"

#include "llvm/CodeGen/FunctionLoweringInfo.h"
#include "llvm/CodeGen/SelectionDAGISel.h"
#include "llvm/Target/TargetMachine.h"

namespace {

struct Observer final : Mirror, MachineFunction::Delegate {
  SelectionDAGISel &ISel;
  MachineFunction &MF;
  Stage Now = NoDag;
  uintptr_t StackTop = 0;
  bool DeletedLast = false, UsedFastISel = false;
  const void *Visited = nullptr;
  /// The operation legalizer's own registers and frame at the last event.
  uint64_t LegalizerRegisters = 0;
  std::vector<uintptr_t> LegalizerFrame;
  ScheduleDAG *Scheduler = nullptr;
  std::vector<MachineInstr *> Emitted;
  TypeLegalizerView TypeLegalizer{*this, ISel};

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
    TypeLegalizer.Worklist = nullptr;
    if (Next != Build) {
      Now = Next;
      Line("stage") << StageNames[Now];
    }
  }

  /// The one that the builder is at. Its header is not installed; this is its first member.
  const Instruction *instruction() { return *(const Instruction **)ISel.SDB.get(); }

  /// Whether the combiner has taken another node from its worklist. It makes a listener for each,
  /// so one that still has its own vtable is new.
  bool isNewCombinerVisit() {
    static Vtable<5> Mark;
    for (DAGUpdateListener *L = DAG.UpdateListeners; L != this; L = L->Next)
      if (L->Next != this && L->Next->Next == this && vptr(L) != Mark.Slots) {
        Mark.install(L);
        return true;
      }
    return false;
  }

  /// Whether the operation legalizer has gone on to another node. Its loop holds its place in the
  /// list of nodes in a register or in its frame, and neither changes while it works on one.
  bool isNewLegalizerVisit(const Stack &From) {
    const uintptr_t PlaceInNode = (uintptr_t)DAG.EntryNode.getIterator().getNodePtr() -
                                  (uintptr_t)&DAG.EntryNode;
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
    // Where unwinding fails, the type legalizer can still be told by its cleared root.
    Stage Driver = Now > Build && !DAG.getRoot() ? Types : From.Driver;
    if (Now < Select && Driver != NoDag && Driver != Now)
      enter(Driver, N);
    auto beginVisit = [&](const void *Subject) {
      catchUp(N, Touched.size());
      Touched.clear();
      Visited = Subject;
    };
    auto *Instruction = Now == Build ? instruction() : nullptr;
    auto [Subject, Type] = Now == Types ? TypeLegalizer.subject(From) : IllegalValue();
    if (Now == Build && Instruction != Visited) {
      beginVisit(Instruction);
      Line L("instruction");
      L << Ordinals->of(Instruction);
      if (Instruction)
        L << Instruction->getOpcodeName() << Instruction->getName();
    } else if (Subject && Subject != Visited) {
      beginVisit(Subject);
      Touched.push_back(Subject);
      Line("legalize") << id(Subject) << TypeLegalizer.action(Type) << Type.getEVTString();
    } else if ((Now == Combine && isNewCombinerVisit()) ||
               (From.Driver == Ops && isNewLegalizerVisit(From))) {
      beginVisit(nullptr);
      Line("visit");
    } else {
      catchUp(N, 2);
    }
  }

  void NodeInserted(SDNode *N) override {
    ProbeAtWork Guard;
    DeletedLast = false;
    if (N == &DAG.EntryNode)
      return endDag();
    forget(N);
    Stack From(StackTop);
    prepare(From, N);
    add(N, From);
    Touched.push_back(N);
  }

  void NodeUpdated(SDNode *N) override { announce(N, "updated"); }

  void announce(SDNode *N, StringRef How) {
    ProbeAtWork Guard;
    DeletedLast = false;
    Stack From(StackTop);
    prepare(From, N);
    if (Shadow *S = shadow(N)) {
      report(*S, How, &From);
      Touched.push_back(N);
    }
  }

  /// `N` may have been given other operands in place, which LLVM tells no listener.
  void noticeEdit(SDNode *N) {
    // A node that is still being made is in no list, and may lie where a deleted one did.
    Shadow *S = N->getPrev() ? shadow(N) : nullptr;
    if (!S || S->Operands == operandsHash(N))
      return;
    if (Now < Select)
      return announce(N, "edited");
    // Half of a morph is not worth reporting, and the steps of selection are marked anyway.
    ProbeAtWork Guard;
    Touched.push_back(N);
  }

  void NodeDeleted(SDNode *N, SDNode *Twin) override {
    if (Twin)
      NodeUpdated(N);
    ProbeAtWork Guard;
    if (!Twin && !std::exchange(DeletedLast, true))
      prepare(Stack(StackTop), N);
    forget(N);
  }

  // Emission.

  void MF_HandleInsertion(MachineInstr &MI) override {
    ProbeAtWork Guard;
    if (Now == Schedule) {
      catchUp(nullptr, 0, true);
      reportSchedule(Scheduler, *this);
      enter(Emit);
    }
    if (Now == Emit) {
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
    for (MachineInstr *MI : std::exchange(Emitted, {}))
      Line("emitted") << ISel.TII->getName(MI->getOpcode()) << text([&](raw_ostream &OS) {
        MI->print(OS, *Slots, true, false, true, false, ISel.TII);
      });
  }

  void endDag() {
    reportInstructions();
    if (std::exchange(Now, NoDag) != NoDag)
      Line("end");
    forgetAll();
  }
};

Observer *Current;

} // namespace
