// The call plans of libffi 3.7, from the installation that $MORTISE_LIBFFI names.
#pragma once

#include <dlfcn.h>
#include <ffi.h>

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

struct call_plans {
  static std::optional<call_plans> open() {
    const char* const prefix = std::getenv("MORTISE_LIBFFI");
    if (prefix == nullptr) return std::nullopt;
    // Or its own calls would go to the system's libffi, which is loaded already.
    void* const library =
        dlopen((prefix + std::string{"/lib/libffi.so.8"}).c_str(), RTLD_NOW | RTLD_DEEPBIND);
    if (library == nullptr) throw std::runtime_error{dlerror()};
    return call_plans{library};
  }

  template <class Function>
  Function* find(const char* name) const {
    void* const found = dlsym(library, name);
    if (found == nullptr) throw std::runtime_error{dlerror()};
    return reinterpret_cast<Function*>(found);
  }

  // Of the types in `like`. `cif` must outlive the plan.
  void* make(const ffi_cif& like, ffi_cif& cif) const {
    prepare(&cif, like.abi, like.nargs, like.rtype, like.arg_types);
    return allocate(&cif);
  }

  void* library;
  decltype(ffi_prep_cif)* prepare = find<decltype(ffi_prep_cif)>("ffi_prep_cif");
  void* (*allocate)(ffi_cif*) = find<void*(ffi_cif*)>("ffi_call_plan_alloc");
  void (*invoke)(void*, void (*)(), void*,
                 void**) = find<void(void*, void (*)(), void*, void**)>("ffi_call_plan_invoke");
  void (*free)(void*) = find<void(void*)>("ffi_call_plan_free");
};
