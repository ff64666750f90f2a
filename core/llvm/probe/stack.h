// llc's stack, which tells the stage and the code responsible.

#pragma once

#include "frame_sizes.h"
#include "output.h"
#include "vtable.h"

#include "llvm/CodeGen/FastISel.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/CodeGen/SelectionDAGISel.h"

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

/// An address within the frame of the function that names it. Unlike `__builtin_dwarf_cfa()`, it
/// means the same to every compiler on every host.
#define IN_THIS_FRAME ((uintptr_t)__builtin_frame_address(0))

/// Link-time optimisation inlines the type legalizer's driver, which is small, into its caller.
/// These are the calls in that caller that are known to be the driver's.
uintptr_t InlinedTypeDrivers[2];

struct Stack {
  struct Frame {
    uintptr_t Address, Function, Bottom;
    uint64_t Registers;
    /// Whether a signal stopped it, rather than a call of its own.
    bool IsInterrupted;
  } Frames[64];
  unsigned Depth, Unwound;
  /// A recursion without end would otherwise take time by the square of its depth.
  static constexpr unsigned MaxUnwound = 200;
  /// The stage whose driver is the outermost frame.
  Stage Driver;
  /// The last two frames, even of a stack that is too deep for `Frames`, and where they end.
  Frame Outermost, Callee;
  uintptr_t DriverTop;
  bool InFastISel, InMatcher;

  enum Caller { FromLlvm, MaybeInASignal };

  /// Goes as far as a stage's driver, or else as far as the frame that `Top` lies in.
  [[gnu::noinline]] explicit Stack(uintptr_t Top, Caller From = FromLlvm) : Top(Top) {
#ifdef __x86_64__
    // A call leaves its return address just below the caller's frame.
    if (From == FromLlvm)
      Start = (uintptr_t)__builtin_dwarf_cfa();
    // Only the unwinder gives the registers, which tell the operation legalizer's place.
    if (Start && walkKnownFrames() && Driver != Ops)
      return;
#endif
    clear();
    _Unwind_Backtrace([](_Unwind_Context *C, void *S) { return ((Stack *)S)->unwind(C); }, this);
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
    static auto &Known = *new DenseMap<uint64_t, unsigned>;
    uint64_t Hash = 0;
    for (unsigned I = 0; I < Depth; ++I)
      Hash = mix(Hash, Frames[I].Address);
    auto [Entry, IsNew] = Known.try_emplace(asKey(Hash), Known.size());
    if (IsNew)
      write(Line("stack"));
    return Entry->second;
  }

private:
  uintptr_t Top;
  /// Where the frame of the constructor's caller begins, if frame sizes are in use.
  uintptr_t Start = 0;

  void clear() {
    Depth = Unwound = DriverTop = InFastISel = InMatcher = 0;
    Driver = NoDag;
    Outermost = Callee = {};
  }

  /// Whether the frame that begins at `Bottom` is the first that is not wanted.
  bool endsAt(uintptr_t Bottom) {
    if (Driver != NoDag)
      DriverTop = Bottom;
    // A signal's own stack may lie anywhere, so what counts is passing `Top`, not being above it.
    bool HasPassedTop = Depth && Outermost.Bottom <= Top && Top < Bottom;
    return Driver != NoDag || HasPassedTop || ++Unwound > MaxUnwound;
  }

  void add(const Frame &F) {
    Callee = Outermost;
    Outermost = F;
    if (Depth < std::size(Frames))
      Frames[Depth++] = F;
    InFastISel |= F.Function == wordOf(&FastISel::selectInstruction);
#ifndef WITHOUT_MATCHER
    InMatcher |= F.Function == wordOf(&SelectionDAGISel::SelectCodeCommon);
#endif
    Driver = F.Function == wordOf(&SelectionDAG::Combine)           ? Combine
             : F.Function == wordOf(&SelectionDAG::LegalizeTypes)   ? Types
             : F.Function == wordOf(&SelectionDAG::LegalizeVectors) ? Vectors
             : F.Function == wordOf(&SelectionDAG::Legalize)        ? Ops
             : is_contained(InlinedTypeDrivers, F.Address)          ? Types
                                                                    : NoDag;
  }

  /// False on coming to a frame of unknown size.
  bool walkKnownFrames() {
    clear();
    for (uintptr_t Bottom = Start; !endsAt(Bottom);) {
      const FrameSizes::Entry *Known = KnownFrames.find(((uintptr_t *)Bottom)[-1] - 1);
      if (!Known)
        return false;
      add({Known->Address, Known->Function, Bottom, 0, false});
      Bottom += Known->Size;
    }
    return true;
  }

  _Unwind_Reason_Code unwind(_Unwind_Context *C) {
    uintptr_t Bottom = _Unwind_GetCFA(C);
    if (!Depth && Bottom < Start)
      return _URC_NO_REASON;
    int Exact = 0;
    uintptr_t Address = _Unwind_GetIPInfo(C, &Exact);
    if (Start && Depth && !Exact && !Outermost.IsInterrupted)
      KnownFrames.learn(Outermost.Address, Outermost.Function, Bottom - Outermost.Bottom);
    if (endsAt(Bottom))
      return _URC_END_OF_STACK;
    add({Address - !Exact, _Unwind_GetRegionStart(C), Bottom, savedRegisters(C), Exact != 0});
    return _URC_NO_REASON;
  }
};

} // namespace
