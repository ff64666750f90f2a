// Intercepting virtual calls, in the Itanium C++ ABI.

#pragma once

#include <cstdint>
#include <cstring>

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
    memcpy(Header, Original - 2, sizeof Header);
    memcpy(Slots, Original, sizeof Slots);
    vptr(Object) = Slots;
  }
  void remove(const void *Object) { vptr(Object) = Original; }
  template <class Method, class Function> void set(Method M, Function *F) {
    Slots[::wordOf(M) / sizeof(void *)] = (void *)F;
  }
};

template <class Result, class Method, class... Args>
Result callOriginal(const void *Object, Method M, Args... As) {
  void **Original = (void **)vptr(Object)[-3];
  return ((Result(*)(const void *, Args...))Original[::wordOf(M) / sizeof(void *)])(Object, As...);
}

} // namespace
