// The program and the libraries that llc has loaded, and where their code lies.

#pragma once

#include "output.h"

#if defined(__ELF__)
#include <link.h>
#elif defined(__APPLE__)
#include <mach-o/dyld.h>
#include <mach-o/getsect.h>
#endif

namespace {

void reportObjects() {
#if defined(__ELF__)
  auto Report = [](dl_phdr_info *Object, size_t, void *) {
    char Program[4096] = {};
    bool IsProgram = !*Object->dlpi_name && readlink("/proc/self/exe", Program, 4095) > 0;
    for (auto *H = Object->dlpi_phdr; H != Object->dlpi_phdr + Object->dlpi_phnum; ++H)
      if (H->p_type == PT_LOAD && H->p_flags & PF_X)
        Line("object") << (IsProgram ? Program : Object->dlpi_name) << Object->dlpi_addr
                       << H->p_vaddr << H->p_memsz;
    return 0;
  };
  dl_iterate_phdr(Report, nullptr);
#elif defined(__APPLE__)
  for (uint32_t Image = 0; Image < _dyld_image_count(); ++Image) {
    unsigned long Size = 0;
    auto *Header = (const mach_header_64 *)_dyld_get_image_header(Image);
    uintptr_t Code = (uintptr_t)getsegmentdata(Header, "__TEXT", &Size);
    uintptr_t Bias = _dyld_get_image_vmaddr_slide(Image);
    Line("object") << _dyld_get_image_name(Image) << Bias << Code - Bias << Size;
  }
#endif
}

} // namespace
