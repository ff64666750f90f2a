// Crashes and hangs.

#pragma once

#include "observer.h"

#include <csignal>

namespace {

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

} // namespace
