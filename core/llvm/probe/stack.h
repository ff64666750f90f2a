// llc's stack, which tells the stage and the code responsible.

#pragma once

#include "hash.h"
#include "output.h"
#include "vtable.h"

#include "llvm/CodeGen/FastISel.h"
#include "llvm/CodeGen/SelectionDAG.h"

#include <map>
#include <unwind.h>

namespace {

enum Stage { NoDag, Build, Combine, Types, Vectors, Ops, Select, Schedule, Emit };
const char *const StageNames[] = {"",    "build",  "combine",  "types", "vectors",
                                  "ops", "select", "schedule", "emit"};

/// A hash of the registers that a frame keeps across the call that it is making.
uint64_t savedRegisters(_Unwind_Context *C) {
#if defined(__x86_64__)
  const std::initializer_list<int> DwarfNumbers = {3, 6, 12, 13, 14, 15};
#elif defined(__aarch64__)
  const std::initializer_list<int> DwarfNumbers = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28};
#else
  const std::initializer_list<int> DwarfNumbers = {};
#endif
  uint64_t Hash = 0;
  for (int Number : DwarfNumbers)
    Hash = mix(Hash, _Unwind_GetGR(C, Number));
  return Hash;
}

struct Stack {
  struct Frame {
    uintptr_t Address, Function, Bottom;
    uint64_t Registers;
    /// Whether a signal stopped it, rather than a call of its own.
    bool IsInterrupted;
  } Frames[64];
  unsigned Depth = 0, Unwound = 0;
  /// A recursion without end would otherwise take time by the square of its depth.
  static constexpr unsigned MaxUnwound = 200;
  /// The stage whose driver is the outermost frame.
  Stage Driver = NoDag;
  /// The last two frames, even of a stack that is too deep for `Frames`, and where they end.
  Frame Outermost = {}, Callee = {};
  uintptr_t DriverTop = 0;
  bool InFastISel = false;
  uintptr_t Top;

  /// Unwinds as far as a stage's driver, or else as far as the frame that begins at `Top`.
  explicit Stack(uintptr_t Top) : Top(Top) {
    _Unwind_Backtrace([](_Unwind_Context *C, void *S) { return ((Stack *)S)->add(C); }, this);
  }

  _Unwind_Reason_Code add(_Unwind_Context *C) {
    uintptr_t Bottom = _Unwind_GetCFA(C);
    if (Driver != NoDag)
      DriverTop = Bottom;
    if (Driver != NoDag || Bottom == Top || ++Unwound > MaxUnwound)
      return _URC_END_OF_STACK;
    int Exact = 0;
    uintptr_t Address = _Unwind_GetIPInfo(C, &Exact), Function = _Unwind_GetRegionStart(C);
    Callee = Outermost;
    Outermost = {Address - !Exact, Function, Bottom, savedRegisters(C), Exact != 0};
    if (Depth < std::size(Frames))
      Frames[Depth++] = Outermost;
    InFastISel |= Function == wordOf(&FastISel::selectInstruction);
    Driver = Function == wordOf(&SelectionDAG::Combine)           ? Combine
             : Function == wordOf(&SelectionDAG::LegalizeTypes)   ? Types
             : Function == wordOf(&SelectionDAG::LegalizeVectors) ? Vectors
             : Function == wordOf(&SelectionDAG::Legalize)        ? Ops
                                                                  : NoDag;
    return _URC_NO_REASON;
  }

  /// The stack's content from one of the last two frames up to the end of the driver's.
  ArrayRef<uintptr_t> wordsFrom(const Frame &F) const {
    if (!DriverTop)
      return {};
    return {(const uintptr_t *)F.Bottom, (const uintptr_t *)DriverTop};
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

} // namespace
