// A library is a module whose attributes are whatever has been declared, looked up at first use.
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

error as_attribute_error(error failure) {
  return failure.code() == errc::not_found || failure.code() == errc::unsupported
             ? fail(AttributeError, failure.message())
             : std::move(failure);
}

// It holds the ffi_state.
struct library_extension : holder<1> {
  static const library_extension& of(const value& module) {
    return *as<library_extension>(*extension_of(module));
  }

  result<const declaration&> find(std::string_view wanted) const {
    const ffi_state* const state = as<ffi_state>(held[0]);
    if (state == nullptr) return fail(RuntimeError, "the library has been collected");
    result<const declaration&> found = state->declared.find(wanted);
    if (!found) return as_attribute_error(found.error());
    if (found->kind != declaration_kind::type_name && found->kind != declaration_kind::tag)
      return found;
    return fail(AttributeError, '\'', wanted,
                "' is a type; give its name to ffi.new() or ffi.cast()");
  }

  result<value> variable(const declaration& declared) const {
    if (declared.kind != declaration_kind::variable)
      return fail(AttributeError, '\'', declared.name, "' is not a variable");
    const result<cpointer> found = opened.address_of(declared.name, *declared.type);
    return found ? result<value>{*found} : as_attribute_error(found.error());
  }

  result<value> function_or_constant(const declaration& declared) const {
    if (declared.kind == declaration_kind::constant) return *declared.value;
    result<function> found = opened.function(declared.name, *declared.type);
    if (found) return make_foreign_function(*std::move(found));
    return found.error().code() == errc::not_found ? as_attribute_error(found.error())
                                                   : found.error();
  }

  static result<value> on_get_attribute(runtime& in, const value& module, std::string_view wanted) {
    MORTISE_TRY_LET(declared, of(module).find(wanted));
    if (declared.kind == declaration_kind::variable) {
      MORTISE_TRY_LET(pointer, of(module).variable(declared));
      return declared.type->is_complete() ? get_element(pointer, 0) : pointer;
    }
    MORTISE_TRY_LET(found, of(module).function_or_constant(declared));
    MORTISE_TRY(in.define(module, wanted, found));
    return std::move(found);
  }

  static result<void> on_set_attribute(runtime& in, const value& module, std::string_view changed,
                                       const value* item) {
    MORTISE_TRY_LET(declared, of(module).find(changed));
    MORTISE_TRY_LET(pointer, of(module).variable(declared));
    if (item == nullptr || !declared.type->is_complete())
      return fail(AttributeError, '\'', changed, "' cannot be deleted, or set as a whole");
    return set_element(in, pointer, 0, *item);
  }

  static constexpr const char* name = "library";
  static const object_type type;
  library opened;
};
constexpr object_type library_extension::type = type_for<library_extension>();

}  // namespace

result<value> open_library(const invocation& call) {
  if (!is_none(call[0])) MORTISE_TRY(call.text(0));
  MORTISE_TRY_LET(name, to_c(call[0]));
  MORTISE_TRY_LET(opened, is_none(call[0]) ? library::open() : library::open(bytes_of(name)));
  opened.keep_open();  // Also what the running program gets from a library that can unload.
  return call.in.make_module(opened.path(),
                             make_holder<library_extension>(call.in, {call.self}, opened));
}

std::optional<result<value>> address_in_library(const value& library, std::string_view name) {
  const value* const extension = extension_of(library);
  const library_extension* const own =
      extension != nullptr ? as<library_extension>(*extension) : nullptr;
  if (own == nullptr) return std::nullopt;
  MORTISE_TRY_LET(declared, own->find(name));
  if (declared.kind != declaration_kind::function) return own->variable(declared);
  MORTISE_TRY_LET(found, own->function_or_constant(declared));
  return to_c(found);
}

}  // namespace MORTISE_NAMESPACE::script
