// On Linux, the loader would bind a wrapper to the first module that has each symbol, which could
// be another library, or another version of this one. So each reference to the library is bound
// again here.
#pragma once

#include <mortise/call/impl/wrappers.h>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/open_library.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// A symbol of the library's dependencies is left to the loader, so that the wrapper and the library
// agree on it. A program may have its own malloc(), for one.
MORTISE_COLD result<void> bind_references(void* module, const wrapper& built, const library& from) {
  const open_library& shared = as_library(library_access::opened(from));
  for (const os::symbol_reference& next : os::references_in(module)) {
    const std::string_view name = next.name;
    const result<void*> found = from.symbol(name);
    if (!found && next.is_required && !name.starts_with(wrapper_prefix) &&
        (!built.required || std::ranges::count(*built.required, name) != 0) &&
        os::global_symbol(next.name) == nullptr)
      return found.error();
    const void* const provider = found ? os::module_at(*found) : nullptr;
    const auto is_provider = [&](const module_handle& own) { return own.get() == provider; };
    if (shared.is_program() || std::ranges::none_of(shared.modules, is_provider)) continue;
    void* const target = os::segment_at(*found).is_executable
                             ? *found
                             : os::variable_in_use(*found, os::symbol_name{next.name});
    // Another thread may be using the wrapper, and then this changes nothing.
    const std::uintptr_t word = reinterpret_cast<std::uintptr_t>(target) + next.addend;
    if (os::segment_at(next.slot).is_writable) __atomic_store_n(next.slot, word, __ATOMIC_RELAXED);
  }
  return {};
}

MORTISE_COLD result<module_handle> open_wrapper(const wrapper& built, const library& from) {
  for (const wrapper& linked : built.linked_wrappers) MORTISE_TRY(open_wrapper(linked, from));
  result<module_handle> module = os::open_wrapper(built.file);
  if (!module) return std::move(module).error().prefixed("cannot load its wrapper: ");
  MORTISE_TRY(bind_references(module->get(), built, from));
  as_library(library_access::opened(from)).hold(module->get());
  return module;
}

}  // namespace

MORTISE_COLD result<loaded_wrapper> load_wrapper(const library& from, const header_item& item,
                                                 wrapper_request request) {
  const errno_guard guard;
  const open_library& shared = as_library(library_access::opened(from));
  std::vector<std::string> files;
  for (const module_handle& module : shared.modules) {
    if (!shared.is_program()) files.push_back(os::path_of(module.get()));
  }
  request.libraries = files;
  MORTISE_TRY_LET(built, item.build(item, request));

  MORTISE_TRY_LET(module, open_wrapper(built, from));
  std::vector<module_handle> modules;
  modules.push_back(std::move(module));
  return loaded_wrapper{
      library_access::from(ref<object>::adopt(new open_library{std::move(modules)})),
      std::move(built.symbol), std::move(built.signature)};
}

}  // namespace MORTISE_NAMESPACE::detail
