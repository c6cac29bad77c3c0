// Opening a library, and keeping it loaded.
#pragma once

#include <dlfcn.h>

#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/open_library.h>
#include <mortise/call/library.h>

namespace MORTISE_NAMESPACE {

MORTISE_COLD result<library> library::open(std::string_view name, const library_options& options) {
  MORTISE_TRY_LET(modules, detail::open_modules(name, options.binds_deeply));
  return library{ref<object>::adopt(new detail::open_library{std::move(modules)})}.with(options);
}

MORTISE_COLD result<library> library::adopt(void* handle, const library_options& options) {
  if (handle == nullptr || handle == RTLD_NEXT || options.binds_deeply) {
    return detail::fail(errc::invalid_argument,
                        options.binds_deeply ? "deep binding must be asked of dlopen() itself"
                                             : "adopt() needs a handle that dlopen() returned");
  }
  std::vector<detail::module_handle> modules;
  modules.push_back(detail::reopen(detail::map_of(handle)));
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
  MORTISE_TRY_LET(program, detail::open_running_program());
  std::vector<detail::module_handle> modules;
  modules.push_back(std::move(program));
  return library{ref<object>::adopt(new detail::open_library{std::move(modules)})};
}

const std::string& library::path() const noexcept { return detail::as_library(opened_).path; }

MORTISE_COLD void library::make_global() const {
  if (detail::as_library(opened_).is_program()) return;
  for (const detail::module_handle& module : detail::as_library(opened_).modules)
    detail::reopen(detail::map_of(module), RTLD_GLOBAL);
}

MORTISE_COLD void library::keep_open() const {
  const detail::open_library& shared = detail::as_library(opened_);
  shared.is_kept = true;
  for (const link_map* module : shared.all_modules()) detail::reopen(*module, RTLD_NODELETE);
}

}  // namespace MORTISE_NAMESPACE
