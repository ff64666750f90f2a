// Intercepting virtual calls, in the Itanium C++ ABI.

#pragma once

#include <cstdint>
#include <cstring>
#include <iterator>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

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

using PassVtable = Vtable<256>;

/// Replaces a virtual method for all objects of this one's class. Returns the old one.
template <class Method, class Function> Function *replaceInClass(const void *Object, Method M, Function *F) {
  void **Slot = vptr(Object) + ::wordOf(M) / sizeof(void *);
  const uintptr_t PageSize = sysconf(_SC_PAGESIZE);
  // The page may hold code too.
  void *Page = (void *)((uintptr_t)Slot & -PageSize);
  if (mprotect(Page, PageSize, PROT_READ | PROT_WRITE | PROT_EXEC) && mprotect(Page, PageSize, PROT_READ | PROT_WRITE))
    return nullptr;
  return (Function *)std::exchange(*Slot, (void *)F);
}

template <class Method> void *originalOf(const void *Object, Method M) {
  void **Original = (void **)vptr(Object)[-3];
  return Original[::wordOf(M) / sizeof(void *)];
}

template <class Result, class Method, class... Args>
Result callOriginal(const void *Object, Method M, Args... As) {
  return ((Result(*)(const void *, Args...))::originalOf(Object, M))(Object, As...);
}

} // namespace
