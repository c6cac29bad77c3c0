#include <mortise/call/library.h>

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <tuple>
#include <vector>

#include <mortise/types/builder.h>

#include "src/base/failure.h"
#include "src/base/process.h"
#include "src/call/known_functions.h"
#include "src/call/loader.h"
#include "src/call/symbols.h"

namespace mortise {
namespace {

using detail::fail;
using detail::module_handle;

constexpr std::size_t longest_symbol = 1 << 20;

struct open_library : object {
  explicit open_library(std::vector<module_handle> opened)
      : object{table}, modules{std::move(opened)}, path{detail::path_of(modules.front())} {}

  static constexpr object_operations table{"library", &detail::delete_object<open_library>, nullptr,
                                           nullptr};
  bool is_program() const { return detail::map_of(modules.front()).l_name[0] == '\0'; }

  // The program's symbols include those of any library that was opened with RTLD_GLOBAL.
  void hold(const link_map& provider) const {
    module_handle handle = detail::reopen(provider, is_kept ? RTLD_NODELETE : 0);
    const detail::fork_delay delay;
    const std::scoped_lock held{lock};
    if (handle && std::ranges::find(providers, handle) == providers.end())
      providers.push_back(std::move(handle));
  }

  std::vector<const link_map*> all_modules() const {
    std::vector<const link_map*> all;
    const detail::fork_delay delay;
    const std::scoped_lock held{lock};
    for (const std::vector<module_handle>* list : {&modules, &std::as_const(providers)}) {
      for (const module_handle& module : *list) all.push_back(&detail::map_of(module));
    }
    return all;
  }

  std::vector<module_handle> modules;
  std::string path;
  mutable std::atomic<bool> is_kept{false};
  mutable std::mutex lock;  // of `providers`
  mutable std::vector<module_handle> providers;
};

const open_library& as_library(const ref<object>& opened) {
  return static_cast<const open_library&>(*opened);
}

std::string_view symbol_for(std::string_view name, const ctype& type) {
  const detail::symbol_rename* const rename = detail::data_of(type).rename;
  return rename != nullptr && rename->name == name ? rename->symbol : name;
}

// It has no bounds if neither the type nor the symbol gives its length.
[[gnu::cold]] result<ref<detail::data_object>> place_of(const library& from,
                                                        const ref<object>& keeper,
                                                        std::string_view name, const ctype& type) {
  MORTISE_TRY_LET(definition, from.symbol(symbol_for(name, type)));
  // Another module's symbol may stand in for it, and it is that one's size and kind that count.
  const detail::symbol_name wanted{symbol_for(name, type)};
  void* const address = detail::variable_in_use(definition, wanted);
  const detail::symbol_facts facts = detail::symbol_at(address, wanted);
  const detail::segment_facts segment = detail::segment_at(address);
  if (!segment.is_mapped) {
    return fail(errc::unsupported, "'", name, "' in ", from.path(),
                " is thread-local or lies outside the library, so a view could outlive it; "
                "symbol() gives its address");
  }
  if (facts.is_function || (segment.is_executable && !facts.is_variable)) {
    return fail(errc::type_mismatch, "'", name, "' in ", from.path(),
                " is a function, not a variable");
  }
  // Only an aggregate can sensibly describe just the start of a variable.
  const bool is_aggregate = type.is_record() || type.has_elements();
  if (facts.size != 0 && type.is_complete() &&
      (is_aggregate ? type.size() > facts.size : type.size() != facts.size)) {
    return fail(errc::type_mismatch, "'", name, "' in ", from.path(), " has ",
                detail::counted(facts.size, "byte"), ", and ", type.name(), " has ", type.size());
  }
  const bool lacks_length = type.kind() == type_kind::array && !type.is_complete();
  const std::size_t unit = lacks_length ? type.element().size() : 0;
  MORTISE_TRY_LET(sized, lacks_length ? array_of(type.element(), unit != 0 ? facts.size / unit : 0)
                                      : type_ref{type});
  MORTISE_TRY_LET(data, detail::make_foreign_data(*sized, address, !segment.is_writable, keeper));
  data->has_bounds = !lacks_length || facts.size != 0;
  return std::move(data);
}

}  // namespace

result<library> library::open(std::string_view name, const library_options& options) {
  MORTISE_TRY_LET(modules, detail::open_modules(name));
  library opened{ref<object>::adopt(new open_library{std::move(modules)})};
  if (!options.can_unload) opened.keep_open();
  return opened;
}

result<library> library::open() {
  MORTISE_TRY_LET(program, detail::open_running_program());
  std::vector<module_handle> modules;
  modules.push_back(std::move(program));
  return library{ref<object>::adopt(new open_library{std::move(modules)})};
}

const std::string& library::path() const noexcept { return as_library(opened_).path; }

[[gnu::cold]] result<void*> library::symbol(std::string_view name) const {
  if (name.find('\0') != std::string_view::npos) {
    return fail(errc::invalid_argument, "a symbol's name cannot hold a NUL");
  }
  if (name.size() > longest_symbol)
    return fail(errc::not_found, "a symbol's name cannot have ", name.size(), " bytes");
  const detail::symbol_name wanted{name};
  const open_library& own = as_library(opened_);
  const bool home_matters = wanted.has_version || own.modules.size() > 1 || own.is_program();
  void* found = nullptr;
  const link_map* provider = nullptr;
  bool is_null = false;
  for (const module_handle& module : own.modules) {
    dlerror();
    void* const address = wanted.has_version
                              ? dlvsym(module.get(), wanted.plain.c_str(), wanted.version.c_str())
                              : dlsym(module.get(), wanted.plain.c_str());
    is_null |= dlerror() == nullptr && address == nullptr;
    const link_map* const home =
        address != nullptr && home_matters ? detail::module_at(address) : nullptr;
    if (address == nullptr ||
        (wanted.has_version && home != nullptr && !detail::has_versions(*home)))
      continue;
    // As for the linker, a script's own members come before what they depend on.
    const bool is_own = home == &detail::map_of(module);
    if (found == nullptr || is_own) std::tie(found, provider) = std::pair{address, home};
    if (is_own) break;
  }
  if (provider != nullptr && own.is_program()) own.hold(*provider);
  if (found != nullptr) return found;
  if (is_null) return fail(errc::not_found, "the symbol '", name, "' in ", path(), " is null");
  const bool lacks_version = wanted.has_version && symbol(wanted.plain).has_value();
  return fail(errc::not_found, path(), " has no ",
              lacks_version ? detail::concat("version '", wanted.version, "' of the ") : "",
              "symbol '", wanted.plain, "'");
}

result<void*> library::find_code(std::string_view name) const {
  MORTISE_TRY_LET(address, symbol(name));
  if (!detail::segment_at(address).is_executable ||
      detail::symbol_at(address, detail::symbol_name{name}).is_variable) {
    return fail(errc::type_mismatch, "'", name, "' in ", path(), " is a variable, not a function");
  }
  if (detail::is_known_to_return_twice(name, address)) return detail::returns_twice(name);
  return address;
}

result<ref<detail::binding>> library::bind(std::string_view name, const ctype& signature,
                                           backend wanted) const {
  MORTISE_TRY_LET(address, find_code(symbol_for(name, signature)));
  return detail::bind(name, address, signature, wanted, opened_);
}

result<ref<detail::data_object>> library::find_variable(std::string_view name,
                                                        const ctype& type) const {
  MORTISE_TRY_LET(data, place_of(*this, opened_, name, type));
  if (data->has_bounds) return std::move(data);
  return fail(errc::incomplete_type, path(), " does not say how long '", name,
              "' is; use address_of()");
}

[[gnu::cold]] result<detail::pointer_target> library::find_pointer(std::string_view name,
                                                                   const ctype& type) const {
  MORTISE_TRY_LET(data, place_of(*this, opened_, name, type));
  const ctype& pointee = type.is_complete() ? type : type.element();
  MORTISE_TRY_LET(pointer, pointer_to(data->is_read_only ? const_of(pointee) : type_ref{pointee}));
  return detail::pointer_target{pointer, data->address, ref<region>::share(data.get())};
}

[[gnu::cold]] void library::make_global() const {
  if (as_library(opened_).is_program()) return;
  for (const module_handle& module : as_library(opened_).modules)
    detail::reopen(detail::map_of(module), RTLD_GLOBAL);
}

[[gnu::cold]] void library::keep_open() const {
  const open_library& own = as_library(opened_);
  own.is_kept = true;
  for (const link_map* module : own.all_modules()) detail::reopen(*module, RTLD_NODELETE);
}

}  // namespace mortise
