// Intercepting virtual calls, in the Itanium C++ ABI.

#pragma once

#include <cstdint>
#include <cstring>
#include <iterator>

namespace {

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
    if (vptr(Object) == Slots)
      return;
    Original = vptr(Object);
    // This reads past the table's end, which a sanitizer's memcpy would report.
    void *volatile *From = Original - std::size(Header);
    for (void *&Word : Header)
      Word = *From++;
    for (void *&Word : Slots)
      Word = *From++;
    vptr(Object) = Slots;
  }
  void remove(const void *Object) { vptr(Object) = Original; }
  template <class Method, class Function> void set(Method M, Function *F) {
    Slots[::wordOf(M) / sizeof(void *)] = (void *)F;
  }
};

template <class Method> void *originalOf(const void *Object, Method M) {
  void **Original = (void **)vptr(Object)[-3];
  return Original[::wordOf(M) / sizeof(void *)];
}

template <class Result, class Method, class... Args>
Result callOriginal(const void *Object, Method M, Args... As) {
  return ((Result(*)(const void *, Args...))::originalOf(Object, M))(Object, As...);
}

} // namespace
