// Writing event lines. It takes no memory from the heap, so that a signal handler can use it.

#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/raw_ostream.h"

#include <cerrno>
#include <unistd.h>

using namespace llvm;

namespace {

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

} // namespace
