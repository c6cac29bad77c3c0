// Libraries and symbols, as far as POSIX has them. See impl/system.h.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_POSIX

#include <dlfcn.h>
#include <setjmp.h>
#include <unistd.h>
#ifdef MORTISE_DETAIL_GLIBC
#include <ucontext.h>
#endif

#include <algorithm>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::detail::os {

MORTISE_COLD void module_closer::operator()(void* module) const noexcept { dlclose(module); }

MORTISE_COLD result<module_handle> open_running_program() {
  module_handle program{dlopen(nullptr, RTLD_NOW)};
  if (!program) return fail(errc::load_failed, "cannot open the running program: ", dlerror());
  return program;
}

MORTISE_COLD result<module_handle> open_wrapper(const std::string& path) {
  module_handle module{dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)};
  if (!module) return fail(errc::load_failed, dlerror());
  return module;
}

MORTISE_COLD module_handle reopen(void* module, reopen_as how) {
  const int flag = how == reopen_as::global      ? RTLD_GLOBAL
                   : how == reopen_as::permanent ? RTLD_NODELETE
                                                 : RTLD_LOCAL;
  return module_handle{dlopen(is_running_program(module) ? nullptr : path_of(module).c_str(),
                              RTLD_LAZY | RTLD_NOLOAD | flag)};
}

bool is_running_program(void* module) {
  static constinit std::atomic<void*> program{nullptr};
  if (program == nullptr) program = dlopen(nullptr, RTLD_LAZY);
  return module == program;
}

MORTISE_COLD bool is_loaded(const char* soname) {
  return module_handle{dlopen(soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD)} != nullptr;
}

static_assert(loader_flags::lazy == RTLD_LAZY && loader_flags::now == RTLD_NOW &&
              loader_flags::local == RTLD_LOCAL && loader_flags::global == RTLD_GLOBAL &&
              loader_flags::no_load == RTLD_NOLOAD && loader_flags::no_delete == RTLD_NODELETE);

void* global_symbol(const char* name) {
  void* const address = dlsym(RTLD_DEFAULT, name);
  dlerror();
  return address;
}

// A program that replaces the function hides the C library's own from RTLD_DEFAULT.
bool is_c_library_function(const char* name, const void* address) {
  return global_symbol(name) == address || dlsym(RTLD_NEXT, name) == address;
}

// Only the addresses of these functions are used, so it does not matter that some are deprecated.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
bool returns_twice(const void* address) noexcept {
  const void* const known[] = {// NOLINTNEXTLINE(bugprone-unsafe-functions)
                               reinterpret_cast<void*>(&vfork), reinterpret_cast<void*>(&setjmp),
                               reinterpret_cast<void*>(&_setjmp),
#ifdef MORTISE_DETAIL_GLIBC
                               reinterpret_cast<void*>(&__sigsetjmp),
                               reinterpret_cast<void*>(&getcontext)
#else
                               reinterpret_cast<void*>(&sigsetjmp)
#endif
  };
  return std::ranges::count(known, address) != 0;
}
#pragma GCC diagnostic pop

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
