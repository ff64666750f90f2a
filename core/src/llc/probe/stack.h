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

} // namespace
