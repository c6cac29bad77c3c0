#include <mortise/call/library.h>

#include <dlfcn.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include <mortise/types/builder.h>

#include "src/base/failure.h"
#include "src/call/loader.h"
#include "src/call/symbols.h"

namespace mortise {
namespace {

using detail::fail;
using detail::module_handle;

struct open_library : object {
  explicit open_library(std::vector<module_handle> opened)
      : object{table}, modules{std::move(opened)}, path{detail::path_of(modules.front())} {}

  static constexpr object_operations table{"library", &detail::delete_object<open_library>, nullptr,
                                           nullptr};
  std::vector<module_handle> modules;
  std::string path;
};

const open_library& as_library(const ref<object>& opened) {
  return static_cast<const open_library&>(*opened);
}

std::string_view symbol_for(std::string_view name, const ctype& type) {
  const detail::symbol_rename* const rename = detail::data_of(type).rename;
  return rename != nullptr && rename->name == name ? rename->symbol : name;
}

}  // namespace

result<library> library::open(std::string_view name) {
  MORTISE_TRY_LET(modules, detail::open_modules(name));
  return library{ref<object>::adopt(new open_library{std::move(modules)})};
}

result<library> library::open() {
  MORTISE_TRY_LET(program, detail::open_running_program());
  std::vector<module_handle> modules;
  modules.push_back(std::move(program));
  return library{ref<object>::adopt(new open_library{std::move(modules)})};
}

const std::string& library::path() const noexcept { return as_library(opened_).path; }

result<void*> library::symbol(std::string_view name) const {
  if (name.find('\0') != std::string_view::npos) {
    return fail(errc::invalid_argument, "a symbol's name cannot hold a NUL");
  }
  // nm prints the default version after two at signs.
  const bool has_version = name.find('@') != std::string_view::npos;
  const std::string plain{name.substr(0, name.find('@'))};
  const std::string version{name.substr(name.rfind('@') + 1)};
  for (const module_handle& module : as_library(opened_).modules) {
    void* const address = has_version ? dlvsym(module.get(), plain.c_str(), version.c_str())
                                      : dlsym(module.get(), plain.c_str());
    if (address != nullptr) return address;
  }
  const bool lacks_version = has_version && symbol(plain).has_value();
  return fail(errc::not_found, path(), " has no ",
              lacks_version ? detail::concat("version '", version, "' of the ") : "", "symbol '",
              plain, "'");
}

result<void*> library::find_code(std::string_view name) const {
  MORTISE_TRY_LET(address, symbol(name));
  if (!detail::segment_at(address).is_executable || detail::symbol_at(address).is_variable) {
    return fail(errc::type_mismatch, "'", name, "' in ", path(), " is a variable, not a function");
  }
  return address;
}

result<ref<detail::binding>> library::bind(std::string_view name, const ctype& signature,
                                           backend wanted) const {
  MORTISE_TRY_LET(address, find_code(symbol_for(name, signature)));
  return detail::bind(name, address, signature, wanted, opened_);
}

result<ref<detail::data_object>> library::find_variable(std::string_view name,
                                                        const ctype& type) const {
  MORTISE_TRY_LET(definition, symbol(symbol_for(name, type)));
  const detail::symbol_facts facts = detail::symbol_at(definition);
  const detail::segment_facts segment = detail::segment_at(definition);
  if (!segment.is_mapped) {
    return fail(
        errc::unsupported, "'", name, "' in ", path(),
        " is thread-local, so a view could outlive it; symbol() gives this thread's address");
  }
  if (facts.is_function || (segment.is_executable && !facts.is_variable)) {
    return fail(errc::type_mismatch, "'", name, "' in ", path(), " is a function, not a variable");
  }
  // Only an aggregate can sensibly describe just the start of a variable.
  const bool is_aggregate = type.is_record() || type.has_elements();
  if (facts.size != 0 && type.is_complete() &&
      (is_aggregate ? type.size() > facts.size : type.size() != facts.size)) {
    return fail(errc::type_mismatch, "'", name, "' in ", path(), " has ",
                detail::counted(facts.size, "byte"), ", and ", type.name(), " has ", type.size());
  }
  type_ref sized = type;
  if (type.kind() == type_kind::array && !type.is_complete() && facts.size != 0 &&
      type.element().size() != 0) {
    MORTISE_TRY_LET(array, array_of(type.element(), facts.size / type.element().size()));
    sized = array;
  }
  void* const address = detail::variable_in_use(definition);
  return detail::make_foreign_data(*sized, address, !detail::segment_at(address).is_writable,
                                   opened_);
}

result<detail::pointer_target> library::find_pointer(std::string_view name,
                                                     const ctype& type) const {
  if (type.kind() == type_kind::array && !type.is_complete()) {
    MORTISE_TRY_LET(start, symbol(symbol_for(name, type)));
    MORTISE_TRY_LET(first, pointer_to(type.element()));
    return detail::pointer_target{first, start};
  }
  MORTISE_TRY_LET(data, find_variable(name, type));
  MORTISE_TRY_LET(whole, pointer_to(data->is_read_only ? const_of(type) : type_ref{type}));
  return detail::pointer_target{whole, data->address, ref<region>::share(data->owner())};
}

void library::keep_open() const {
  static std::mutex guard;
  static auto* const kept = new std::vector<library>;
  const std::scoped_lock held{guard};
  if (std::ranges::find(*kept, path(), &library::path) == kept->end()) kept->push_back(*this);
}

}  // namespace mortise
