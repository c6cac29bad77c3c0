// The flags of dlopen(), pointers to a library's symbols, and calls through function pointers.
#pragma once

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>
#include <mortise/call/impl/wrappers.h>
#include <mortise/data/impl/roots.h>
#include <mortise/ffi/cffi_functions.h>
#include <mortise/ffi/operations.h>

namespace MORTISE_NAMESPACE {

std::span<const dlopen_flag> dlopen_flags() noexcept {
  using detail::os::loader_flags;
  static constexpr dlopen_flag all[] = {
      {"RTLD_LAZY", loader_flags::lazy},          {"RTLD_NOW", loader_flags::now},
      {"RTLD_LOCAL", loader_flags::local},        {"RTLD_GLOBAL", loader_flags::global},
      {"RTLD_NODELETE", loader_flags::no_delete}, {"RTLD_DEEPBIND", loader_flags::deep_bind},
      {"RTLD_NOLOAD", loader_flags::no_load}};
  return all;
}

result<library> open_for_dlopen(const datum& name, std::int64_t flags) {
  std::int64_t unknown = flags;
  for (const dlopen_flag& known : dlopen_flags()) unknown &= ~std::int64_t{known.bits};
  if (unknown != 0)
    return detail::fail(errc::invalid_argument, "dlopen() takes only the RTLD_ flags that ffi has");
  using detail::os::loader_flags;
  const library_options options{.can_unload = (flags & loader_flags::no_delete) == 0,
                                .is_global = (flags & loader_flags::global) != 0,
                                .binds_deeply = (flags & loader_flags::deep_bind) != 0};
  if (name.is_string() && (flags & loader_flags::no_load) != 0 &&
      !detail::os::is_loaded(std::string{name.string.view()}.c_str())) {
    return detail::fail(errc::load_failed, "no library with the file name '", name.string.view(),
                        "' is loaded, and RTLD_NOLOAD forbids loading one");
  }
  if (name.kind == value_kind::pointer) return library::adopt(name.pointer.address, options);
  if (name.is_string()) return library::open(name.string.view(), options);
  if (name.kind == value_kind::null) return library::open();
  return detail::fail(errc::type_mismatch, "dlopen() needs a name, a handle or None, not ",
                      detail::describe(name));
}

datum as_cffi_allows(const datum& given, const ctype& wanted) {
  const bool is_data = given.kind == value_kind::data;
  if (wanted.kind() != type_kind::pointer || !is_pointer_or_array(given) ||
      given.kind == value_kind::buffer)
    return given;
  const ctype& pointee = c_type_of(given)->element();
  const bool is_const = pointee.is_const() || (is_data && given.data->is_read_only);
  const ctype& other = wanted.element();
  const bool leads_on =
      pointee.kind() == type_kind::pointer || pointee.kind() == type_kind::function;
  const bool is_allowed = leads_on ? compatible_but_for_const(pointee, other)
                                   : detail::is_byte(pointee) && detail::is_byte(other) &&
                                         (pointee.scalar() == scalar::plain_char) !=
                                             (other.scalar() == scalar::plain_char);
  if (!is_allowed || (is_data && !given.data->type->has_elements()) ||
      (is_const && !other.is_const()))
    return given;
  return is_data ? datum::of_pointer(wanted, given.data->address, given.data->owner())
                 : datum::of_pointer(wanted, given.pointer.address, given.pointer.owner);
}

}  // namespace MORTISE_NAMESPACE

namespace MORTISE_NAMESPACE::detail {

result<value> macro_object(const library& from, const declaration& macro) {
  MORTISE_TRY_LET(
      bound, bind_macro(macro.name, *macro.type, backend::automatic, library_access::opened(from)));
  return value::of(datum::of_data(*make_placeless_data(std::move(bound))));
}

result<value> macro_values::read(const library& from, const declaration& macro) {
  ref<binding>& known =
      recent_[reinterpret_cast<std::uintptr_t>(&macro) * 0x9e3779b97f4a7c15 >> 58];
  const ref<object>& opened = library_access::opened(from);
  if (!known || &*known->signature != macro.type || known->keeper.get() != opened.get()) {
    MORTISE_TRY_LET(bound, bind_macro(macro.name, *macro.type, backend::automatic, opened));
    known = std::move(bound);
  }
  const function reader{known};
  MORTISE_TRY_LET(now, reader());
  // A store to a copy of the struct that the macro names would be lost.
  if (now.kind() == value_kind::data && !reader.bound().macro->is_compound_literal)
    now.inspect().data->is_read_only = true;
  return std::move(now);
}

result<value> variable_value(const library& from, const declaration& variable) {
  MORTISE_TRY_LET(view, from.variable(variable.name, *variable.type));
  return view.load();
}

result<value> symbol_pointer(const library& from, const result<const declaration&>& found) {
  if (!found) return found.error();
  if (found->kind == declaration_kind::variable) {
    MORTISE_TRY_LET(pointer, from.address_of(found->name, *found->type));
    return pointer;
  }
  if (found->kind != declaration_kind::function) {
    return fail(errc::not_found, '\'', found->name, "' is a ",
                found->value != nullptr ? "constant, which has no address"
                : found->kind >= declaration_kind::macro
                    ? "macro, which has no address"
                    : "type, which has no value; give its name to new or cast");
  }
  MORTISE_TRY_LET(bound, from.function(found->name, *found->type));
  MORTISE_TRY_LET(pointer, bound.pointer());
  return pointer;
}

void called_pointers::release_abandoned(void* bound) noexcept {
  const errno_guard guard;
  ref<binding>::adopt(static_cast<binding*>(bound));
}

result<const binding&> called_pointers::find(const datum& pointer) {
  if (is_placeless(pointer)) {
    if (const binding* const macro =
            as_binding(static_cast<data_object*>(pointer.data)->keeper.get()))
      return *macro;
  }
  const datum given = unwrapped(pointer);
  if (given.kind == value_kind::pointer && given.pointer.address == nullptr)
    return fail(errc::invalid_argument, "cannot call a null pointer");
  if (given.kind != value_kind::pointer ||
      given.pointer.type->element().kind() != type_kind::function)
    return fail(errc::type_mismatch, describe(pointer), " cannot be called");
  void* const address = given.pointer.address;
  const ctype& signature = given.pointer.type->element();
  // A pointer to a library's function has that function's binding, with its name, as its owner.
  const binding* const own = as_binding(given.pointer.owner);
  if (own != nullptr && own->address == address && &*own->signature == &signature) return *own;
  const std::uintptr_t mixed =
      reinterpret_cast<std::uintptr_t>(address) + reinterpret_cast<std::uintptr_t>(&signature);
  ref<binding>& known = recent_[mixed * 0x9e3779b97f4a7c15 >> 58];
  if (!known || known->address != address || &*known->signature != &signature) {
    MORTISE_TRY_LET(made, bind("function", address, signature, backend::automatic, {}));
    known = std::move(made);
  }
  return *known;
}

}  // namespace MORTISE_NAMESPACE::detail
