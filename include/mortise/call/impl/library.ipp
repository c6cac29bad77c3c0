// Opening a library, and keeping it loaded.
#pragma once

#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/open_library.h>
#include <mortise/call/library.h>

namespace MORTISE_NAMESPACE {

MORTISE_COLD result<library> library::open(std::string_view name, const library_options& options) {
  if (name.empty() || name.find('\0') != std::string_view::npos) {
    return detail::fail(errc::invalid_argument,
                        "a library's name cannot be empty or hold a NUL; open() with no name gives "
                        "the running program");
  }
  // A loader may copy the name to the stack.
  constexpr std::size_t longest_name = 4095;
  if (name.size() > longest_name)
    return detail::fail(errc::load_failed, "a library's name cannot have ", name.size(), " bytes");
  auto modules = detail::os::open_modules(name, options.binds_deeply);
  if (!modules) {
    return std::move(modules).error().prefixed(
        detail::concat("cannot open the library '", name, "'; tried"));
  }
  return library{ref<object>::adopt(new detail::open_library{*std::move(modules)})}.with(options);
}

MORTISE_COLD result<library> library::adopt(void* handle, const library_options& options) {
  // Each system's special handles, such as RTLD_NEXT, are within a few units of null.
  if (reinterpret_cast<std::uintptr_t>(handle) + 8 <= 8 || options.binds_deeply) {
    return detail::fail(errc::invalid_argument,
                        options.binds_deeply
                            ? "deep binding must be asked of dlopen() itself"
                            : "adopt() needs a handle that dlopen() or LoadLibrary() returned");
  }
  std::vector<detail::module_handle> modules;
  modules.push_back(detail::os::reopen(handle));
  if (!modules.back())
    return detail::fail(errc::unsupported, "this library is in another namespace of the loader");
  return library{ref<object>::adopt(new detail::open_library{std::move(modules)})}.with(options);
}

MORTISE_COLD library library::with(const library_options& options) && {
  if (!options.can_unload) keep_open();
  if (options.is_global) make_global();
  return std::move(*this);
}

MORTISE_COLD result<library> library::open() {
  MORTISE_TRY_LET(program, detail::os::open_running_program());
  std::vector<detail::module_handle> modules;
  modules.push_back(std::move(program));
  return library{ref<object>::adopt(new detail::open_library{std::move(modules)})};
}

const std::string& library::path() const noexcept { return detail::as_library(opened_).path; }

MORTISE_COLD void library::make_global() const {
  if (detail::as_library(opened_).is_program()) return;
  for (const detail::module_handle& module : detail::as_library(opened_).modules)
    detail::os::reopen(module.get(), detail::os::reopen_as::global);
}

MORTISE_COLD void library::keep_open() const {
  const detail::open_library& shared = detail::as_library(opened_);
  shared.is_kept = true;
  for (void* const module : shared.all_modules())
    detail::os::reopen(module, detail::os::reopen_as::permanent);
}

}  // namespace MORTISE_NAMESPACE
