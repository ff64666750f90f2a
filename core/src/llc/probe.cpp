// The probe: a plugin for `llc -load`, LLVM 14 to 22, that reports what happens to each
// SelectionDAG as lines on standard output. record/event.rs describes the lines.
//
// It changes neither the IR nor the DAG. LLVM has no hook between stages or visits, so it is built
// with -fno-access-control, and gives a few objects a copy of their own vtable that calls it first.

#include "llvm/ADT/SmallString.h"
#include "llvm/CodeGen/FastISel.h"
#include "llvm/CodeGen/FunctionLoweringInfo.h"
#include "llvm/CodeGen/GCMetadata.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/ScheduleDAG.h"
#include "llvm/CodeGen/SchedulerRegistry.h"
#include "llvm/CodeGen/SelectionDAGISel.h"
#include "llvm/CodeGen/StackProtector.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/ValueMap.h"
#include "llvm/InitializePasses.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Target/TargetMachine.h"

#include <cerrno>
#include <csignal>
#include <sys/time.h>
#include <unistd.h>
#include <unwind.h>
#ifdef __ELF__
#include <link.h>
#endif

using namespace llvm;

namespace {

// Output. It takes no memory from the heap, so that a signal handler can use it.

int Channel = -1;
char Buffer[1 << 15];
size_t Used = 0, LineStart = 0;

void flush() {
  for (size_t Done = 0; Done < Used;) {
    ssize_t Written = write(Channel, Buffer + Done, Used - Done);
    if (Written < 0 && errno != EINTR)
      _exit(1);
    Done += std::max<ssize_t>(Written, 0);
  }
  Used = LineStart = 0;
}

class Line {
  static void put(char C) {
    if (Used == sizeof Buffer)
      flush();
    Buffer[Used++] = C;
  }

public:
  explicit Line(StringRef Word) { for_each(Word, put); }
  ~Line() {
    put('\n');
    LineStart = Used;
  }
  Line &operator<<(StringRef Text) {
    put('\t');
    for (char C : Text) {
      if (C == '\n' || C == '\t' || C == '\\')
        put('\\');
      put(C == '\n' ? 'n' : C == '\t' ? 't' : C);
    }
    return *this;
  }
  Line &operator<<(uint64_t Number) {
    char Digits[20], *First = std::end(Digits);
    do
      *--First = '0' + Number % 10;
    while (Number /= 10);
    return *this << StringRef(First, std::end(Digits) - First);
  }
};

template <class Print> SmallString<128> text(Print P) {
  SmallString<128> Text;
  raw_svector_ostream OS(Text);
  P(OS);
  return Text;
}

uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash ^ Word) * 0x9e3779b97f4a7c15;
  return Hash ^ Hash >> 32;
}

template <class T> uint64_t mixBytes(uint64_t Hash, const T &Object) {
  for (size_t At = 0; At < sizeof Object; At += 8) {
    uint64_t Word = 0;
    memcpy(&Word, (const char *)&Object + At, std::min<size_t>(8, sizeof Object - At));
    Hash = mix(Hash, Word);
  }
  return Hash;
}

// Intercepting virtual calls, in the Itanium C++ ABI.

/// The address of a plain method, or about the offset of a virtual one in its vtable.
template <class Method> uintptr_t wordOf(Method M) {
  uintptr_t Word;
  memcpy(&Word, &M, sizeof Word);
  return Word;
}

void **&vptr(const void *Object) { return *(void ***)Object; }

/// A copy of an object's vtable, long enough for any subclass.
template <size_t Length> struct Vtable {
  void **Original;
  void *Header[2], *Slots[Length];

  void install(const void *Object) {
    Original = vptr(Object);
    memcpy(Header, Original - 2, sizeof Header);
    memcpy(Slots, Original, sizeof Slots);
    vptr(Object) = Slots;
  }
  template <class Method, class Function> void set(Method M, Function *F) {
    Slots[wordOf(M) / sizeof(void *)] = (void *)F;
  }
};

template <class Result, class Method, class... Args>
Result callOriginal(const void *Object, Method M, Args... As) {
  void **Original = (void **)vptr(Object)[-3];
  return ((Result(*)(const void *, Args...))Original[wordOf(M) / sizeof(void *)])(Object, As...);
}

// Stacks.

enum Stage { NoDag, Build, Combine, Types, Vectors, Ops, Select, Schedule, Emit };
const char *const StageNames[] = {"",    "build",  "combine",  "types", "vectors",
                                  "ops", "select", "schedule", "emit"};

struct Stack {
  struct Frame {
    uintptr_t Address, Function, Bottom;
  } Frames[64];
  unsigned Depth = 0;
  /// The stage whose driver is the outermost frame.
  Stage Driver = NoDag;
  bool InFastISel = false;
  uintptr_t Top;

  /// Unwinds as far as a stage's driver, or else as far as the frame that begins at `Top`.
  explicit Stack(uintptr_t Top) : Top(Top) {
    _Unwind_Backtrace([](_Unwind_Context *C, void *S) { return ((Stack *)S)->add(C); }, this);
  }

  _Unwind_Reason_Code add(_Unwind_Context *C) {
    int Exact = 0;
    uintptr_t Address = _Unwind_GetIPInfo(C, &Exact), Function = _Unwind_GetRegionStart(C);
    uintptr_t Bottom = _Unwind_GetCFA(C);
    if (Bottom == Top)
      return _URC_END_OF_STACK;
    if (Depth < std::size(Frames))
      Frames[Depth++] = {Address - !Exact, Function, Bottom};
    InFastISel |= Function == wordOf(&FastISel::selectInstruction);
    Driver = Function == wordOf(&SelectionDAG::Combine)           ? Combine
             : Function == wordOf(&SelectionDAG::LegalizeTypes)   ? Types
             : Function == wordOf(&SelectionDAG::LegalizeVectors) ? Vectors
             : Function == wordOf(&SelectionDAG::Legalize)        ? Ops
                                                                  : NoDag;
    return Driver == NoDag ? _URC_NO_REASON : _URC_END_OF_STACK;
  }

  void write(Line &&L) const {
    for (unsigned I = 0; I < Depth; ++I)
      L << Frames[I].Address << Frames[I].Function;
  }

  /// A number for this stack, which is written out the first time.
  unsigned id() const {
    // Never destroyed, as it is needed during exit.
    static auto &Known = *new std::map<uint64_t, unsigned>;
    uint64_t Hash = 0;
    for (unsigned I = 0; I < Depth; ++I)
      Hash = mix(Hash, Frames[I].Address);
    auto [Entry, IsNew] = Known.try_emplace(Hash, Known.size());
    if (IsNew)
      write(Line("stack"));
    return Entry->second;
  }
};

// The module.

/// Each instruction's place in its function as it was read, before any pass ran.
ValueMap<const Value *, unsigned> *Ordinals;
DenseMap<const Function *, std::pair<unsigned, unsigned>> IndexAndSize;
/// Numbering a module takes a pass over all of it, so LLVM's habit of doing that for each memory
/// operand would be quadratic.
ModuleSlotTracker *Slots;

/// Set while the probe's own code runs, which a signal must not enter a second time.
volatile sig_atomic_t Busy = 0, Progressed = 0, StopWanted = 0;
void stop(int);

struct Working {
  Working() { Busy = Progressed = 1; }
  ~Working() {
    Busy = 0;
    if (StopWanted)
      stop(SIGTERM);
  }
};

/// Follows the selection of one function.
struct Observer final : SelectionDAG::DAGUpdateListener, MachineFunction::Delegate {
  /// What was last reported of a node.
  struct Shadow {
    SDNode *Node;
    unsigned Id;
    uint64_t Text, Operands;
  };

  SelectionDAGISel &ISel;
  MachineFunction &MF;
  Stage Now = NoDag;
  uintptr_t StackTop = 0;
  std::vector<Shadow> Shadows;
  DenseMap<const SDNode *, unsigned> Places;
  unsigned NextId = 0;
  /// The nodes that events have named since the last visit began.
  std::vector<SDNode *> Touched;
  size_t ScanCredit = 0;
  bool ScannedLast = true, DeletedLast = false, UsedFastISel = false;
  SDValue Root;
  const HandleSDNode *RootHandle = nullptr;
  const void *Visited = nullptr;
  ScheduleDAG *Scheduler = nullptr;
  std::vector<MachineInstr *> Emitted;

  Observer(SelectionDAGISel &ISel, MachineFunction &MF)
      : DAGUpdateListener(*ISel.CurDAG), ISel(ISel), MF(MF) {}

  // Reporting nodes.

  Shadow *shadow(const SDNode *N) {
    auto Place = Places.find(N);
    return Place == Places.end() ? nullptr : &Shadows[Place->second];
  }

  uint64_t id(const SDNode *N) {
    Shadow *S = shadow(N);
    return S ? S->Id : ~0u;
  }

  static ArrayRef<MachineMemOperand *> memoryOperands(SDNode *N) {
    if (auto *Machine = dyn_cast<MachineSDNode>(N))
      return Machine->memoperands();
    if (auto *Memory = dyn_cast<MemSDNode>(N))
      return Memory->MMO;
    return {};
  }

  void printMemoryOperand(raw_ostream &OS, const MachineMemOperand &MMO) {
    SmallVector<StringRef, 0> Scopes;
    MMO.print(OS, *Slots, Scopes, *DAG.getContext(), &MF.getFrameInfo(), ISel.TII);
  }

  /// As print_details, which is shown a copy of the node with a memory operand that names nothing.
  void printDetails(raw_ostream &OS, SDNode *N) {
    ArrayRef<MachineMemOperand *> Memory = memoryOperands(N);
    if (Memory.empty())
      return N->print_details(OS, &DAG);
    MachineMemOperand Bare = *Memory[0];
    Bare.PtrInfo = MachinePointerInfo();
    Bare.AAInfo = AAMDNodes();
    Bare.Ranges = nullptr;
    LargestSDNode Storage;
    auto *Copy = (SDNode *)memcpy((void *)&Storage, (void *)N, sizeof Storage);
    if (auto *Machine = dyn_cast<MachineSDNode>(Copy)) {
      Machine->MemRefs = &Bare;
      Machine->NumMemRefs = 1;
    } else {
      cast<MemSDNode>(Copy)->MMO = &Bare;
    }
    auto Details = text([&](raw_ostream &OS) { Copy->print_details(OS, &DAG); });
    auto Placeholder = text([&](raw_ostream &OS) { printMemoryOperand(OS, Bare); });
    auto [Before, After] = Details.str().split(Placeholder);
    OS << Before;
    if (Before.size() < Details.size())
      interleave(Memory, OS, [&](auto *MMO) { printMemoryOperand(OS, *MMO); }, " ");
    OS << After;
  }

  /// Reports the node if it has changed, or if an event on the stack `From` named it.
  void report(Shadow &S, StringRef How, const Stack *From = nullptr) {
    SDNode *N = S.Node;
    uint64_t Text = mixBytes(mix(N->getOpcode(), (uintptr_t)N->ValueList), N->Flags);
    Text = mix(mixBytes(Text, N->RawSDNodeBits), (uintptr_t)N->getDebugLoc().getAsMDNode());
    for (MachineMemOperand *MMO : memoryOperands(N))
      Text = mixBytes(Text, *MMO);
    uint64_t Operands = 1;
    for (const SDUse &Use : N->ops())
      Operands = mix(Operands, (uintptr_t)Use.getNode() + Use.getResNo());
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
        printDetails(OS, N);
        if (LLVM_VERSION_MAJOR > 14 && N->isDivergent() && N->getNumOperands())
          OS << " # D:1";
      });
      L << text([&](raw_ostream &OS) { N->getDebugLoc().print(OS); });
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
    if (Next != Build)
      Line("stage") << StageNames[Now = Next];
  }

  /// The node that the type legalizer is working on: the first pointer below its loop's frame to
  /// a node that is ready, as its id of 0 says, and has an illegal type.
  std::pair<SDNode *, EVT> typeLegalizerSubject(const Stack &From) {
    if (From.Driver != Types || From.Depth < 3 || From.Depth == std::size(From.Frames))
      return {};
    auto *Word = (SDNode **)From.Frames[From.Depth - 2].Bottom;
    for (auto *Last = Word - 512; --Word > Last;) {
      SDNode *N = *Word;
      if ((intptr_t)N <= 0 || !shadow(N) || N->getNodeId() != 0 || isIgnored(N))
        continue;
      for (EVT Type : N->values())
        if (typeAction(Type))
          return {N, Type};
      for (const SDUse &Use : N->ops())
        if (!isIgnored(Use.getNode()) && typeAction(Use.getValueType()))
          return {N, Use.getValueType()};
    }
    return {};
  }

  static bool isIgnored(const SDNode *N) {
    unsigned Opcode = N ? N->getOpcode() : unsigned(ISD::DELETED_NODE);
    return Opcode == ISD::DELETED_NODE || Opcode == ISD::TargetConstant || Opcode == ISD::Register;
  }

  unsigned typeAction(EVT Type) {
    return Type == EVT() ? 0 : ISel.TLI->getTypeAction(*DAG.getContext(), Type);
  }

  /// Whether the combiner has taken another node from its worklist. It makes a listener for each,
  /// so one that still has its own vtable is new.
  bool isNewCombinerVisit() {
    static Vtable<5> Mark;
    for (DAGUpdateListener *L = DAG.UpdateListeners; L != this; L = L->Next)
      if (L->Next != this && L->Next->Next == this && vptr(L) != Mark.Slots)
        return Mark.install(L), true;
    return false;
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
    // SelectionDAGBuilder's header is not installed; its first member is the instruction.
    auto *Instruction = Now == Build ? *(const llvm::Instruction **)ISel.SDB.get() : nullptr;
    auto [Subject, Type] = typeLegalizerSubject(From);
    if (Now == Build && Instruction != Visited) {
      beginVisit(Instruction);
      auto Ordinal = Ordinals->find(Instruction);
      Line L("instruction");
      L << (Ordinal == Ordinals->end() ? ~0u : Ordinal->second);
      if (Instruction)
        L << Instruction->getOpcodeName() << Instruction->getName();
    } else if (Subject && Subject != Visited) {
      beginVisit(Subject);
      Touched.push_back(Subject);
      Line("legalize") << id(Subject) << typeAction(Type) << Type.getEVTString();
    } else if (Now == Combine && isNewCombinerVisit()) {
      beginVisit(nullptr);
      Line("visit");
    } else {
      catchUp(N, 2);
    }
  }

  void NodeInserted(SDNode *N) override {
    Working W;
    DeletedLast = false;
    if (N == &DAG.EntryNode)
      return endDag();
    forget(N);
    Stack From(StackTop);
    prepare(From, N);
    add(N, From);
    Touched.push_back(N);
  }

  void NodeUpdated(SDNode *N) override {
    Working W;
    DeletedLast = false;
    Stack From(StackTop);
    prepare(From, N);
    if (Shadow *S = shadow(N)) {
      report(*S, "updated", &From);
      Touched.push_back(N);
    }
  }

  void NodeDeleted(SDNode *N, SDNode *Twin) override {
    if (Twin)
      NodeUpdated(N);
    Working W;
    if (!Twin && !std::exchange(DeletedLast, true))
      prepare(Stack(StackTop), N);
    forget(N);
  }

  // Scheduling and emission.

  void reportSchedule() {
    // ScheduleDAGSDNodes's header is not installed either. Its members are the block, the DAG, the
    // itineraries and the sequence.
    auto *Members = (void **)(&Scheduler->ExitSU + 1), *End = Members + 4;
    void **Member = std::find(Members, End, &DAG);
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
      for (SDNode *N = Unit.Node; shadow(N); N = N->getGluedNode())
        L << id(N);
    }
    Line L("order");
    for (SUnit *Unit : Sequence)
      if (Unit)
        L << Unit->NodeNum;
  }

  void MF_HandleInsertion(MachineInstr &MI) override {
    Working W;
    if (Now == Schedule) {
      catchUp(nullptr, 0, true);
      reportSchedule();
      enter(Emit);
    }
    if (Now == Emit)
      Emitted.push_back(&MI);
    else if (MF.getTarget().Options.EnableFastISel && !UsedFastISel)
      if ((UsedFastISel = Stack(StackTop).InFastISel))
        Line("fast-isel");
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
    Shadows.clear();
    Places.clear();
    Touched.clear();
    Root = SDValue();
    NextId = 0;
  }

  void reportFunction() {
    auto [Index, Size] = IndexAndSize.lookup(&MF.getFunction());
    Line("function") << MF.getName() << Index << Size;
    Line L("legal");
    for (MVT Type : MVT::all_valuetypes())
      if (MF.getSubtarget().getTargetLowering()->isTypeLegal(Type))
        L << EVT(Type).getEVTString();
  }

  void reportMachineIr() {
    Line("machine-ir") << text([&](raw_ostream &OS) {
      OS << "# Machine code for function " << MF.getName() << ": ";
      MF.getProperties().print(OS);
      OS << '\n';
      MF.getFrameInfo().print(MF, OS);
      for (MachineBasicBlock &Block : MF)
        Block.print(OS << '\n', *Slots, nullptr, true);
      OS << "\n# End machine code for function " << MF.getName() << ".\n";
    });
  }
};

Observer *Current;

// The hooks.

const SelectionDAGTargetInfo *onTargetInfo(const TargetSubtargetInfo *Subtarget) {
  // Each run of the combiner asks for it once, before it has a listener.
  if (!Busy && Current->DAG.UpdateListeners == Current && Current->Now < Select) {
    Working W;
    if (Stack(Current->StackTop).Driver == Combine)
      Current->enter(Combine);
  }
  return callOriginal<const SelectionDAGTargetInfo *>(Subtarget,
                                                      &TargetSubtargetInfo::getSelectionDAGInfo);
}

void onPreprocess(SelectionDAGISel *ISel) {
  Working(), Current->enter(Select);
  callOriginal<void>(ISel, &SelectionDAGISel::PreprocessISelDAG);
}

void onSelect(SelectionDAGISel *ISel, SDNode *N) {
  Observer &O = *Current;
  {
    Working W;
    O.catchUp(nullptr, O.Touched.size());
    O.Touched.assign(1, N);
    Line("select") << O.id(N);
  }
  uintptr_t Outer = std::exchange(O.StackTop, (uintptr_t)__builtin_dwarf_cfa());
  callOriginal<void>(ISel, &SelectionDAGISel::Select, N);
  O.StackTop = Outer;
}

void onPostprocess(SelectionDAGISel *ISel) {
  Working(), Current->catchUp(nullptr, Current->Touched.size(), true), Line("visit");
  callOriginal<void>(ISel, &SelectionDAGISel::PostprocessISelDAG);
}

RegisterScheduler::FunctionPassCtor MakeScheduler;

template <class Level> ScheduleDAGSDNodes *onSchedule(SelectionDAGISel *ISel, Level OptLevel) {
  Working(), Current->enter(Schedule), flush();
  ScheduleDAGSDNodes *Scheduler = MakeScheduler(ISel, OptLevel);
  Current->Scheduler = (ScheduleDAG *)Scheduler;
  return Scheduler;
}

bool onFunction(SelectionDAGISel *ISel, MachineFunction *MF) {
  // Passes change the numbers of metadata, but only a small module can afford to follow that.
  const Module *M = MF->getFunction().getParent();
  if (!Slots || IndexAndSize.size() <= 64)
    delete std::exchange(Slots, new ModuleSlotTracker(M));
  Slots->incorporateFunction(MF->getFunction());

  static Vtable<400> Subtarget;
  Subtarget.install(&MF->getSubtarget());
  Subtarget.set(&TargetSubtargetInfo::getSelectionDAGInfo, onTargetInfo);
  Observer O(*ISel, *MF);
  O.StackTop = (uintptr_t)__builtin_dwarf_cfa();
  MF->setDelegate(&O);
  const void *Hooked = &MF->getSubtarget();
  Working(), Current = &O, O.reportFunction();

  bool Changed = callOriginal<bool>(ISel, &SelectionDAGISel::runOnMachineFunction, MF);

  Working W;
  Current = nullptr;
  vptr(Hooked) = Subtarget.Original;
  MF->resetDelegate(&O);
  if (Changed)
    O.reportMachineIr();
  flush();
  return Changed;
}

// Crashes and hangs.

/// Says where llc is. What may fail in a broken process comes last.
void lastWords() {
  static bool Said;
  if (std::exchange(Said, true))
    return;
  Used = LineStart;
  Stack From(Current ? Current->StackTop : 0);
  From.write(Line(Busy ? "fault" : "last"));
  flush();
  if (Current && Current->Now != NoDag && !std::exchange(Busy, 1)) {
    if (Current->Now != Emit)
      Current->prepare(From, nullptr);
    Current->catchUp(nullptr, 0, true);
    flush();
    Current->reportInstructions();
    flush();
  }
}

struct sigaction LlvmHandlers[NSIG];

void crash(int Signal) {
  sigaction(Signal, &LlvmHandlers[Signal], nullptr);
  lastWords();
  raise(Signal);
}

void stop(int) {
  if ((StopWanted = Busy))
    return;
  lastWords();
  // Outside a DAG, only LLVM's own report can name the pass.
  Current && Current->Now != NoDag ? _exit(1) : abort();
}

/// Comes after each tenth of a second of CPU time, so a busy machine does not look like a hang.
void tick(int) {
  if (Busy)
    return;
  int Errno = errno;
  if (!std::exchange(Progressed, 0))
    Line("idle");
  flush();
  errno = Errno;
}

void handle(int Signal, void (*Handler)(int)) {
  struct sigaction Action = {};
  Action.sa_handler = Handler;
  Action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigaddset(&Action.sa_mask, SIGPROF);
  sigaddset(&Action.sa_mask, SIGTERM);
  sigaction(Signal, &Action, &LlvmHandlers[Signal]);
}

// Getting in.

void reportObjects() {
#ifdef __ELF__
  auto Report = [](dl_phdr_info *Object, size_t, void *) {
    char Program[4096] = {};
    bool IsProgram = !*Object->dlpi_name && readlink("/proc/self/exe", Program, 4095) > 0;
    for (auto *H = Object->dlpi_phdr; H != Object->dlpi_phdr + Object->dlpi_phnum; ++H)
      if (H->p_type == PT_LOAD && H->p_flags & PF_X)
        Line("object") << (IsProgram ? Program : Object->dlpi_name) << Object->dlpi_addr
                       << H->p_vaddr << H->p_memsz;
    return 0;
  };
  dl_iterate_phdr(Report, nullptr);
#endif
}

/// Stands in for an analysis that instruction selection requires, and so is called once all passes
/// exist and before any has run.
struct Entrance final : GCModuleInfo {
  bool doInitialization(Module &M) override {
    Working W;
    Ordinals = new ValueMap<const Value *, unsigned>;
    for (Function &F : M) {
      unsigned Count = 0, Index = IndexAndSize.size() + 1;
      for (Instruction &I : instructions(F))
        if (!isa<DbgInfoIntrinsic>(I))
          (*Ordinals)[&I] = Count++;
      if (Count)
        IndexAndSize[&F] = {Index, Count};
    }

    const TargetMachine *TM = nullptr;
    const PassInfo *Global = PassRegistry::getPassRegistry()->getPassInfo(StringRef("irtranslator"));
    bool HasGlobalISel = false;
    for (auto &[P, Usage] : getResolver()->getPMDataManager().getTopLevelManager()->AnUsageMap) {
      HasGlobalISel |= Global && P->getPassID() == Global->getTypeInfo();
      auto &Required = Usage->getRequiredSet();
      if (!is_contained(Required, &GCModuleInfo::ID) || !is_contained(Required, &StackProtector::ID))
        continue;
#if LLVM_VERSION_MAJOR >= 19
      SelectionDAGISel *ISel = static_cast<SelectionDAGISelLegacy *>(P)->Selector.get();
#else
      auto *ISel = static_cast<SelectionDAGISel *>(P);
#endif
      auto *Table = new Vtable<128>;
      Table->install(ISel);
      Table->set(&SelectionDAGISel::runOnMachineFunction, onFunction);
      Table->set(&SelectionDAGISel::PreprocessISelDAG, onPreprocess);
      Table->set(&SelectionDAGISel::Select, onSelect);
      Table->set(&SelectionDAGISel::PostprocessISelDAG, onPostprocess);
      TM = &ISel->TM;
    }
    Line("module") << (TM ? TM->getTargetTriple().str() : "") << IndexAndSize.size()
                   << HasGlobalISel;
    flush();

    using Option = cl::opt<RegisterScheduler::FunctionPassCtor, false,
                           RegisterPassParser<RegisterScheduler>>;
    auto &Choice = *static_cast<Option *>(cl::getRegisteredOptions()["pre-RA-sched"]);
    if (!MakeScheduler)
      MakeScheduler = std::exchange(Choice.getValue(), onSchedule);
    return GCModuleInfo::doInitialization(M);
  }
};

const struct Start {
  Start() {
    // Whatever else llc prints must stay out of the events.
    Channel = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Line("\ndagscope-probe");
    reportObjects();
    flush();

    PassRegistry &Registry = *PassRegistry::getPassRegistry();
    initializeGCModuleInfoPass(Registry);
    auto *Info = const_cast<PassInfo *>(Registry.getPassInfo(&GCModuleInfo::ID));
    Info->NormalCtor = []() -> Pass * { return new Entrance; };

    for (int Signal : {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
      handle(Signal, crash);
    handle(SIGTERM, stop);
    handle(SIGPROF, tick);
    itimerval Interval = {{0, 100000}, {0, 100000}};
    setitimer(ITIMER_PROF, &Interval, nullptr);
    atexit([] { Current ? lastWords() : flush(); });
  }
} Started;

} // namespace
