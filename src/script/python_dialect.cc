// Sends each question of the loop's to the part of this layer that knows.
#include "src/script/builtins/builtin.h"
#include "src/script/builtins/formatting.h"
#include "src/script/ffi/ffi.h"
#include "src/script/python_names.h"
#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

class python final : public dialect {
 public:
  const value* find_method(const value& of, std::string_view name) const override {
    const type_object* const type = type_for_value(of);
    return type != nullptr ? type->find_method(name) : nullptr;
  }

  result<value> get_attribute(runtime& in, const value& of, std::string_view name) const override {
    if (field_cache cache; is_c_value(of)) return get_field(in, of, name, cache);
    if (std::optional<result<value>> found = builtin_attribute(in, of, name))
      return *std::move(found);
    result<value> found = dialect::get_attribute(in, of, name);
    // A built-in module has answered for its own names. CPython's would have more of these.
    const bool may_exist = !found && is_dunder(name) && extension_of(of) != nullptr &&
                           is_raised(found.error(), AttributeError);
    return may_exist ? unsupported_attribute(of, name) : std::move(found);
  }

  result<void> set_attribute(runtime& in, const value& of, std::string_view name,
                             const value* item) const override {
    if (field_cache cache; is_c_value(of) && item != nullptr)
      return set_field(in, of, name, cache, *item);
    if (is_function(of) || as<exception>(of) != nullptr)
      return unsupported("changing an attribute of a function or an exception");
    if (is_type(of))
      return fail(TypeError, "cannot set '", name, "' attribute of an immutable type");
    return dialect::set_attribute(in, of, name, item);
  }

  result<value> get_field(runtime& /*in*/, const value& of, std::string_view name,
                          field_cache& cache) const override {
    return script::get_field(of, name, cache);
  }
  result<void> set_field(runtime& in, const value& of, std::string_view name, field_cache& cache,
                         const value& item) const override {
    return script::set_field(in, of, name, cache, item);
  }

  result<value> get_item(runtime& in, const value& from, const value& key) const override {
    if (is_c_value(from)) return get_element(from, key);
    if (is_type(from)) return unsupported("a subscript on a type");
    return dialect::get_item(in, from, key);
  }

  result<void> set_item(runtime& in, const value& into, const value& key,
                        const value* item) const override {
    if (is_c_value(into) && item != nullptr) return set_element(in, into, key, *item);
    return dialect::set_item(in, into, key, item);
  }

  result<value> binary(runtime& in, binary_operator op, const value& a, const value& b,
                       bool is_in_place) const override {
    using enum binary_operator;
    if (op == modulo && is_string(a)) return format_with_percent(in, a, b);
    if (std::optional<result<value>> moved = pointer_arithmetic(op, a, b)) return *std::move(moved);
    if (op == bit_or && (is_type(a) || is_type(b))) return unsupported("a union of types");
    if (op == bit_or && (module_table_type.has_instance(a) || module_table_type.has_instance(b)))
      return unsupported("| on sys.modules");
    if ((op >= bit_and || op == subtract) && (acts_as_set(a) || acts_as_set(b)))
      return unsupported("using a dict's keys or items as a set");
    return dialect::binary(in, op, a, b, is_in_place);
  }

  result<value> iterate(runtime& in, const value& over) const override {
    if (is_c_value(over) && length(over)) return index_iterator(in, over, false);
    return dialect::iterate(in, over);
  }

  result<value> call(runtime& in, const value& callee,
                     const call_arguments& arguments) const override {
    if (const builtin* const run = static_callable(callee)) return run->call(in, {}, arguments);
    if (is_function_pointer(callee)) return call_pointer(in, callee, arguments);
    return dialect::call(in, callee, arguments);
  }

  error unknown_name(std::string_view name) const override {
    return is_among(python_builtins, name) ? unsupported("the builtin '", name, '\'')
                                           : dialect::unknown_name(name);
  }
};

}  // namespace

const dialect& python_dialect() noexcept {
  static constexpr python rules;
  return rules;
}

}  // namespace MORTISE_NAMESPACE::script
