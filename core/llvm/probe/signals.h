// Crashes and hangs.

#pragma once

#include "observer.h"
#include "spin.h"

#include <csignal>
#include <sys/time.h>

namespace {

/// Says where llc is. What may fail in a broken process comes last. `IsOrderly` says that llc is
/// ending of its own accord, and so not in the middle of an edit.
void lastWords(bool IsOrderly) {
  static bool Said;
  if (std::exchange(Said, true))
    return;
  Used = LineStart;
  Stack From(Current ? Current->StackTop : 0, Stack::MaybeInASignal);
  From.write(Line(Busy ? "fault" : "last"));
#ifndef WITHOUT_PASSES
  reportRunningPass();
  flush();
  if (IsOrderly && !Current && !std::exchange(Busy, 1))
    reportCodeSoFar();
#endif
  flush();
  if (Current && Current->Now != NoDag && !std::exchange(Busy, 1)) {
    if (Current->Now != Emit)
      Current->prepare(From, nullptr);
#ifndef WITHOUT_MATCHER
    Asked.report(Current->ISel);
#endif
    Current->catchUp(nullptr, 0, true);
    flush();
    Current->reportInstructions();
    flush();
  }
}

struct sigaction LlvmHandlers[NSIG];

void crash(int Signal) {
  sigaction(Signal, &LlvmHandlers[Signal], nullptr);
  lastWords(Signal == SIGABRT);
  raise(Signal);
}

void stop(int) {
  StopWanted = Busy;
  if (StopWanted)
    return;
  lastWords(false);
  // Outside a DAG, only LLVM's own report can name the pass.
  if (!Current || Current->Now == NoDag)
    abort();
  _exit(1);
}

constexpr unsigned TicksPerSecond = 200;

/// Comes by CPU time, so a busy machine does not look like a hang.
void tick(int) {
  static unsigned Ticks, IdleTicks;
  static SpinWatch Watch;
  if (Busy)
    return;
  int Errno = errno;
  IdleTicks = std::exchange(Progressed, 0) ? 0 : IdleTicks + 1;
  if (IdleTicks == 0)
    Watch.reset();
  if (IdleTicks > 0 && IdleTicks % (TicksPerSecond / 10) == 0)
    Line("idle");
  if (IdleTicks > TicksPerSecond / 4 && Current && Current->Now != NoDag) {
    Stack From(Current->StackTop, Stack::MaybeInASignal);
    if (IdleTicks % TicksPerSecond == 0)
      From.write(Line("busy"));
    if (Watch.isSpinning(From))
      Line("spins");
  }
#ifndef WITHOUT_PASSES
  if (IdleTicks > 0 && IdleTicks % TicksPerSecond == 0 && !Current) {
    reportRunningPass();
    Line("slow");
  }
#endif
  if (++Ticks % (TicksPerSecond / 10) == 0)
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

constexpr int CrashSignals[] = {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};

void installHandlers() {
  for (int Signal : CrashSignals)
    handle(Signal, crash);
  handle(SIGTERM, stop);
  handle(SIGPROF, tick);
  const timeval Tick = {0, 1000000 / TicksPerSecond};
  const itimerval Timer = {Tick, Tick};
  setitimer(ITIMER_PROF, &Timer, nullptr);
}

/// llc unloads its plugins on the way out, and a handler must not outlive its code.
void removeHandlers() {
  signal(SIGPROF, SIG_IGN);
  signal(SIGTERM, SIG_DFL);
  for (int Signal : CrashSignals)
    signal(Signal, SIG_DFL);
}

} // namespace
