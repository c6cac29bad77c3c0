// The module `ffi`, and what Python's operators do to C's values.
//
// Pointers and cdata are among the loop's values as they are, so they go to C with no wrapper.
#pragma once

#include <mortise/ffi.h>

#include "src/script/builtins/builtin.h"
#include "src/script/session_state.h"

namespace MORTISE_NAMESPACE::script {

// host.cc. The context is null where the runtime is not at hand.
struct script_host {
  using context = runtime*;
  using value = mortise::value;
  using pin = value;
  static constexpr bool extends_builtin_host = true;
  static constexpr bool has_character_strings = true;
  static constexpr bool passes_items_by_pointer = true;  // to const: C's writes would be lost

  // A lone surrogate stands for a byte that was not UTF-8, as in sys.argv.
  static bool may_need_conversion(const value& given) {
    return is_text(given) && has_surrogate(given);
  }
  static datum inspect(runtime* /*in*/, const value& given) {
    const datum plain = builtin_host::inspect({}, given);
    return plain.kind != value_kind::other ? plain : inspect_object(given);
  }
  static datum inspect_object(const value& given);
  static result<datum> convert(runtime* in, const value& given, conversion_request& request);
  static result<value> make(runtime* /*in*/, const datum& given) {
    return given.kind == value_kind::bytes ? make_bytes(given.string.view()) : value::of(given);
  }
  static result<void> for_each(runtime* /*in*/, const value& items, auto&& each) {
    const sequence* const in_order = as_sequence(items);
    for (std::size_t index = 0; in_order != nullptr && index < in_order->items.size(); ++index)
      MORTISE_TRY(each(std::string_view{}, in_order->items[index]));
    std::size_t position = 0;
    for (dict::entry next; in_order == nullptr && (next = as<dict>(items)->next(position)).key;) {
      if (!is_text(*next.key))
        return fail(TypeError, "a field's name is a str, not ", type_name(*next.key));
      MORTISE_TRY(each(bytes_of(*next.key), *next.item));
    }
    return {};
  }
  static result<value> make_pin(runtime* /*in*/, const value& kept) { return kept; }
  static result<value> pinned_value(runtime* /*in*/, const value& kept) { return kept; }
  static constexpr auto visit_pin = &builtin_host::visit_pin;
  static result<value> make_function(runtime* in, auto called);
  static bool is_callable(runtime* /*in*/, const value& any) { return script::is_callable(any); }
  static result<value> call(runtime* in, const value& callee, std::span<const value> arguments);
  static void finaliser_failed(runtime* in, const error& failure);
  static void watch(runtime* in, const datum& changed) { in->watch(changed); }
  static error about_part(runtime* in, error failure);
};
using c_operations = c_values<script_host>;
using c_function = basic_function<script_host>;

// The bytes of a str, as the system wants them for a file's name.
result<std::string> system_text(const value& text);

// module.cc. It stands behind the module, and is the `self` of its functions. It holds a dict of
// the type objects, by the addresses of their interned types.
struct ffi_state : holder<1> {
  static basic_ffi<script_host>& of(const invocation& call) {
    return as<ffi_state>(call.self)->ffi;
  }
  static result<value> on_get_attribute(runtime& in, const value& module, std::string_view wanted);
  static result<void> on_set_attribute(runtime& in, const value& module, std::string_view changed,
                                       const value* item);

  static constexpr const char* name = "ffi";
  static const object_type type;
  basic_ffi<script_host> ffi{};
};
result<value> make_ffi_module(runtime& in);

// types.cc. The first argument is a spelling or a type object; with `or_value`, also a C value.
result<const ctype&> type_argument(const invocation& call, bool or_value = false);
result<value> type_function(const invocation& call);

// access.cc
result<value> get_field(const value& of, std::string_view name, field_cache& cache);
result<void> set_field(runtime& in, const value& of, std::string_view name, field_cache& cache,
                       const value& item);
result<value> get_element(const value& from, const value& key);
result<void> set_element(runtime& in, const value& into, const value& key, const value& item);
// Nothing unless `op` moves a pointer, or subtracts two.
std::optional<result<value>> pointer_arithmetic(binary_operator op, const value& a, const value& b);
value make_buffer(const invocation& call, const value& characters);
// The array of `char` behind a buffer. Any other value stands for itself.
const value& memory_of(const value& given);

// calls.cc
result<value> native_for(c_function called);
bool is_function_pointer(const value& given) noexcept;
result<value> call_pointer(runtime& in, const value& pointer, const call_arguments& arguments);
result<value> make_callback(const invocation& call);
result<value> script_host::make_function(runtime* /*in*/, auto called) {
  return native_for(std::move(called));
}

// wrapping.cc
result<value> wrap_function(const invocation& call);

}  // namespace MORTISE_NAMESPACE::script
