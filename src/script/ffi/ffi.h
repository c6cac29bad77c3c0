// The module `ffi`, and what Python's operators do to C's values.
//
// Pointers and cdata are among the loop's values as they are, so they go to C with no wrapper.
#pragma once

#include <optional>

#include <mortise/call.h>
#include <mortise/cdecl.h>
#include <mortise/data.h>

#include "src/script/builtins/builtin.h"
#include "src/script/session_state.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {

namespace c = mortise::detail;

// module.cc. It stands behind the module, and is the `self` of its functions.
struct ffi_state : holder<1> {
  static ffi_state& of(const invocation& call) noexcept { return *as<ffi_state>(call.self); }
  // `spelling` is as in C, "struct tm *", or from ffi.typeof(). The type lives as long as both do.
  result<const ctype&> type_named(const value& spelling) const;

  static result<value> on_get_attribute(runtime& in, const value& module, std::string_view wanted);
  static result<void> on_set_attribute(runtime& in, const value& module, std::string_view changed,
                                       const value* item);

  static constexpr const char* name = "ffi";
  static const object_type type;
  declarations declared{};
};
result<value> make_ffi_module(runtime& in);

// defines.cc. cffi takes `#define NAME INTEGER` anywhere. Empty if the text has none.
result<std::string> with_defines_as_enums(std::string_view text);

// types.cc
result<value> c_type_function(const invocation& call);

// conversions.cc. Lists, tuples and dicts become initialisers, and a library's function a pointer.
result<value> to_c(const value& given);
// Whether that would do anything. A lone surrogate stands for a byte that was not UTF-8, as in
// sys.argv.
inline bool needs_conversion(const value& given) noexcept {
  return words_of(given).tag == tag::other || (is_text(given) && has_surrogate(given));
}
// The same, where the type is known. As in cffi, a function pointer may differ from it in const.
result<value> to_c(const value& given, const ctype& wanted);
// A `char` comes as bytes, and a wide character as str.
inline bool is_character(const ctype& type) noexcept {
  const scalar id = type.scalar();
  return type.kind() == type_kind::integer && (id == scalar::plain_char || id == scalar::wchar ||
                                               id == scalar::char16 || id == scalar::char32);
}
result<value> from_c(const ctype& type, value loaded);
result<value> pointer_value(result<c::pointer_target> made);
// Of a pointer or a cdata; else null.
const ctype* c_type_of(const value& given) noexcept;

// access.cc
result<value> get_field(const value& of, std::string_view name);
result<void> set_field(runtime& in, const value& of, std::string_view name, const value& item);
result<value> get_element(const value& from, const value& key);
result<void> set_element(runtime& in, const value& into, const value& key, const value& item);
// Nothing unless `op` moves a pointer, or subtracts two.
std::optional<result<value>> pointer_arithmetic(binary_operator op, const value& a, const value& b);
// The error of a field or an index, as Python's class for it.
error about_part(error failure);

// data.cc
extern const builtin_table data_functions;

// libraries.cc
result<value> open_library(const invocation& call);
// Nothing unless `library` is one.
std::optional<result<value>> address_in_library(const value& library, std::string_view name);

// calls.cc
result<value> make_foreign_function(function called);
bool is_function_pointer(const value& given) noexcept;
result<value> call_pointer(runtime& in, const value& pointer, const call_arguments& arguments);

// wrapping.cc
result<value> wrap_function(const invocation& call);

// callbacks.cc
result<value> make_callback(const invocation& call);
result<value> with_destructor(const invocation& call);

}  // namespace MORTISE_NAMESPACE::script
