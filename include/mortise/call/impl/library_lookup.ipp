// Finding a library's functions and variables, and checking that each is what the caller expects.
#pragma once

#include <tuple>

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/known_functions.h>
#include <mortise/call/impl/open_library.h>
#include <mortise/call/impl/wrappers.h>
#include <mortise/call/library.h>
#include <mortise/call/macro_call.h>
#include <mortise/data/impl/thread_storage.h>
#include <mortise/types/builder.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

constexpr std::size_t longest_symbol = 1 << 20;

// The type's own rename, if that is for this name.
symbol_rename origin_of(std::string_view name, const ctype& type) {
  const symbol_rename* const rename = data_of(type).rename;
  if (rename != nullptr && rename->name == name) return *rename;
  return {.name = name, .symbol = name, .soname = rename != nullptr ? rename->soname : nullptr};
}

// The library that has the function or variable: `from` itself, or a wrapper.
result<loaded_wrapper> provider_of(const library& from, const symbol_rename& origin) {
  if (origin.item == nullptr ||
      (origin.item->kind == header_item::form::inline_function && from.symbol(origin.symbol)))
    return loaded_wrapper{from, std::string{origin.symbol}};
  if (origin.item->is_macro())
    return fail(errc::type_mismatch, "'", origin.name, "' is a macro, not a variable");
  result<loaded_wrapper> loaded = load_wrapper(from, *origin.item);
  if (loaded) return loaded;
  return std::move(loaded).error().prefixed(concat("cannot use '", origin.name, "': "));
}

MORTISE_COLD result<variable_place> search_for_variable(const library& in,
                                                        std::string_view symbol) {
  MORTISE_TRY_LET(definition, in.symbol(symbol));
  // Another module's symbol may override the definition, and then that symbol's size and kind
  // apply.
  const os::symbol_name wanted{symbol};
  void* const address = os::variable_in_use(definition, wanted);
  variable_place found{address, os::segment_at(address), {}};
  if (found.segment.is_mapped) {
    found.symbol = os::symbol_at(address, wanted);
    as_library(library_access::opened(in)).note_variable(symbol, found);
  } else if (found.segment.thread_local_to != nullptr) {
    found.symbol = os::thread_local_symbol(found.segment, wanted);
  }
  return found;
}

// The returned data has no bounds if neither the type nor the symbol specifies its length.
result<ref<data_object>> locate_variable(const library& from, const symbol_rename& origin,
                                         const ctype& type) {
  const std::string_view name = origin.name;
  MORTISE_TRY(library_access::check_soname(from, origin.soname));
  MORTISE_TRY_LET(found, provider_of(from, origin));
  const std::optional<variable_place> known =
      as_library(library_access::opened(found.provider)).known_variable(found.symbol);
  MORTISE_TRY_LET(place, known ? *known : search_for_variable(found.provider, found.symbol));
  const auto& [address, segment, facts] = place;
  if (!segment.is_mapped && segment.thread_local_to == nullptr) {
    return fail(
        errc::unsupported, "'", name, "' in ", from.path(),
        " lies outside the library, so a view could outlive it; symbol() gives its address");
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
                counted(facts.size, "byte"), ", and ", type.name(), " has ", type.size());
  }
  const bool lacks_length = type.kind() == type_kind::array && !type.is_complete();
  const std::size_t unit = lacks_length ? type.element().size() : 0;
  MORTISE_TRY_LET(sized, lacks_length ? array_of(type.element(), unit != 0 ? facts.size / unit : 0)
                                      : type_ref{type});
  MORTISE_TRY_LET(
      data, make_foreign_data(*sized, address, !segment.is_writable, library_access::opened(from)));
  data->has_bounds = !lacks_length || facts.size != 0;
  if (!segment.is_mapped) return view_thread_storage(*data);
  return std::move(data);
}

}  // namespace
}  // namespace detail

MORTISE_COLD result<void*> library::symbol(std::string_view name) const {
  if (name.find('\0') != std::string_view::npos) {
    return detail::fail(errc::invalid_argument, "a symbol's name cannot hold a NUL");
  }
  if (name.size() > detail::longest_symbol)
    return detail::fail(errc::not_found, "a symbol's name cannot have ", name.size(), " bytes");
  const detail::os::symbol_name wanted{name};
  const detail::open_library& shared = detail::as_library(opened_);
  const bool module_matters = shared.modules.size() > 1 || shared.is_program();
  void* found = nullptr;
  void* provider = nullptr;
  bool is_null = false;
  for (const detail::module_handle& module : shared.modules) {
    const std::optional<void*> address = detail::os::find_symbol(module.get(), wanted);
    is_null |= address == nullptr;
    if (address.value_or(nullptr) == nullptr) continue;
    void* const defined_in = module_matters ? detail::os::module_at(*address) : nullptr;
    // As with the linker, a linker script's own members take precedence over their dependencies.
    const bool is_own = defined_in == module.get();
    if (found == nullptr || is_own) std::tie(found, provider) = std::pair{*address, defined_in};
    if (is_own) break;
  }
  if (provider != nullptr && shared.is_program()) shared.hold(provider);
  if (found != nullptr) return found;
  if (is_null)
    return detail::fail(errc::not_found, "the symbol '", name, "' in ", path(), " is null");
  const bool lacks_version = wanted.has_version && symbol(wanted.plain).has_value();
  return detail::fail(errc::not_found, path(), " has no ",
                      lacks_version ? detail::concat("version '", wanted.version, "' of the ") : "",
                      "symbol '", wanted.plain, "'");
}

MORTISE_COLD result<void> library::check_soname(const char* soname) const {
  if (soname == nullptr) return {};
  const detail::open_library& shared = detail::as_library(opened_);
  std::string_view wanted = soname;
  wanted.remove_prefix(wanted.rfind('/') + 1);
  for (const detail::module_handle& module : shared.modules) {
    if (shared.is_program() ? detail::os::is_loaded(soname)
                            : detail::os::has_soname(module.get(), wanted))
      return {};
  }
  return detail::fail(errc::type_mismatch, "these bindings are for ", soname, ", not for ", path());
}

result<void*> library::find_code(std::string_view name) const {
  MORTISE_TRY_LET(address, symbol(name));
  if (!detail::os::segment_at(address).is_executable ||
      detail::os::symbol_at(address, detail::os::symbol_name{name}).is_variable) {
    return detail::fail(errc::type_mismatch, "'", name, "' in ", path(),
                        " is a variable, not a function");
  }
  if (detail::is_known_to_return_twice(name, address)) return detail::returns_twice(name);
  return address;
}

result<ref<detail::binding>> library::bind(std::string_view name, const ctype& signature,
                                           backend wanted) const {
  const detail::symbol_rename origin = detail::origin_of(name, signature);
  MORTISE_TRY(check_soname(origin.soname));
  if (origin.address != nullptr)
    return detail::bind(name, origin.address, signature, wanted, opened_);
  if (origin.item != nullptr && origin.item->is_macro())
    return detail::bind_macro(name, signature, wanted, opened_);
  MORTISE_TRY_LET(found, detail::provider_of(*this, origin));
  MORTISE_TRY_LET(address, found.provider.find_code(found.symbol));
  return detail::bind(name, address, signature, wanted, opened_);
}

result<ref<detail::data_object>> library::find_variable(std::string_view name,
                                                        const ctype& type) const {
  MORTISE_TRY_LET(data, detail::locate_variable(*this, detail::origin_of(name, type), type));
  if (data->has_bounds) return std::move(data);
  return detail::fail(errc::incomplete_type, path(), " does not say how long '", name,
                      "' is; use address_of()");
}

result<detail::pointer_target> library::find_pointer(std::string_view name,
                                                     const ctype& type) const {
  // A variable of an opaque struct still has an address, and its symbol says how many bytes.
  const bool is_opaque = type.is_record() && !type.is_complete();
  MORTISE_TRY_LET(data, detail::locate_variable(*this, detail::origin_of(name, type),
                                                is_opaque ? type_of<unsigned char[]>() : type));
  const ctype& pointee = type.is_complete() || is_opaque ? type : type.element();
  MORTISE_TRY_LET(pointer, detail::pointer_type_for(pointee, data->is_read_only));
  return detail::pointer_target{pointer, data->address, ref<region>::share(data->root)};
}

}  // namespace MORTISE_NAMESPACE
