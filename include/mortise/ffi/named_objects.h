// Types and libraries as C values, for the functions of ffi/functions.h. Each is a cdata that has
// no address, so a host holds it like any other cdata, and C never accepts it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mortise/call/library.h>
#include <mortise/ffi/type_registry.h>

namespace MORTISE_NAMESPACE {

value type_object(const ctype& type);
value library_object(library opened);
// These return null for any other datum.
const ctype* type_in(const datum& given) noexcept;
const library* library_in(const datum& given) noexcept;

// Whether the datum is a pointer to a function that has no result.
inline bool returns_void(const datum& given) noexcept {
  return given.kind == value_kind::pointer && is_function_pointer(*given.pointer.type) &&
         given.pointer.type->element().element().kind() == type_kind::void_type;
}

namespace detail {

// A longjmp would leak the converted strings.
template <class Host>
concept converts_strings =
    !requires { requires Host::may_longjmp; } &&
    requires(typename Host::context in, const typename Host::value& given,
             conversion_request& request) { Host::convert(in, given, request); };

// The compiled parts of ffi/functions.h. `first` is the first of `count` values.

// The type of a type object, of a C value, or of an integer that only uint64_t can hold. Else null.
const ctype* own_type_of(const datum& given) noexcept;
// The string that Host::convert makes of `given`, whose owner is added to `owners`; or else
// `plain`.
datum as_string(const host_value& given, const datum& plain, std::vector<ref<object>>& owners);
error wrong_argument(std::size_t index, const char* wanted, const datum& given);
result<int128> integer_argument(std::size_t index, const datum& given, int128 least, int128 most);
result<std::vector<text_parameter>> text_parameters(const host_value& first, std::size_t count);
// The struct itself, for a pointer to a struct, and without const or a typedef's name.
const ctype& record_in(const ctype& type) noexcept;
// Like order_of(), and compatible type objects are equal. -1, 0, 1, or null if there is no order.
value comparison_of(const datum& a, const datum& b);
result<value> description_of(const host_value& given);
// C's arithmetic on uint64_t. `operation` is named as one of Lua's metamethods, such as "__add".
result<value> unsigned_arithmetic(std::string_view operation, const datum& a, const datum& b);
// These three answer in LuaJIT's words.
bool has_abi(std::string_view name) noexcept;
const char* processor_name() noexcept;
const char* system_name() noexcept;

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
