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

  static void put(StringRef Text) {
    if (Text.size() > sizeof Buffer - Used) {
      for (char C : Text)
        put(C);
      return;
    }
    memcpy(Buffer + Used, Text.data(), Text.size());
    Used += Text.size();
  }

public:
  explicit Line(StringRef Word) { put(Word); }
  ~Line() {
    put('\n');
    LineStart = Used;
  }
  Line &operator<<(StringRef Text) {
    put('\t');
    auto NeedsEscape = [](char C) { return C == '\n' || C == '\t' || C == '\\'; };
    while (!Text.empty()) {
      size_t Plain = std::find_if(Text.begin(), Text.end(), NeedsEscape) - Text.begin();
      put(Text.take_front(Plain));
      if (Plain < Text.size())
        put(Text[Plain] == '\n' ? "\\n" : Text[Plain] == '\t' ? "\\t" : "\\\\");
      Text = Text.substr(Plain + 1);
    }
    return *this;
  }
  Line &operator<<(uint64_t Number) {
    char Digits[21], *First = std::end(Digits);
    do
      *--First = '0' + Number % 10;
    while (Number /= 10);
    *--First = '\t';
    while (First != std::end(Digits))
      put(*First++);
    return *this;
  }
};

template <class Print> SmallString<256> text(Print P) {
  SmallString<256> Text;
  raw_svector_ostream OS(Text);
  P(OS);
  return Text;
}

} // namespace
