// The default dialect, and attribute access.
#include <mortise/eval/dialect.h>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

// Returns a type with no operations if the value is not a container.
const object_type& slots_of(const value& given) {
  static constexpr object_type none{};
  const container* const held = as_container(given);
  return held != nullptr ? type_of(*held) : none;
}

const value& owner_of_attributes(const value& given) {
  const value* const extension = extension_of(given);
  return extension != nullptr ? *extension : given;
}

result<void> check_name(const value& name) {
  if (!is_text(name)) return fail(TypeError, "attribute name must be string");
  return {};
}

}  // namespace

error missing_attribute(const value& of, std::string_view name) {
  const module* const found_module = as<module>(of);
  return fail(AttributeError,
              found_module != nullptr ? concat("module '", found_module->own_name, '\'')
                                      : concat('\'', type_name(of), "' object"),
              " has no attribute '", name, '\'');
}

const dialect& plain_dialect() noexcept {
  static constexpr struct : dialect {
  } plain{};
  return plain;
}

const value* dialect::find_method(const value& /*of*/, std::string_view /*name*/) const {
  return nullptr;
}

result<value> dialect::get_attribute(runtime& in, const value& of, std::string_view name) const {
  if (const auto own = slots_of(owner_of_attributes(of)).get_attribute) return own(in, of, name);
  return missing_attribute(of, name);
}

result<void> dialect::set_attribute(runtime& in, const value& of, std::string_view name,
                                    const value* item) const {
  if (const auto own = slots_of(owner_of_attributes(of)).set_attribute)
    return own(in, of, name, item);
  return missing_attribute(of, name);
}

result<value> dialect::get_field(runtime& in, const value& of, std::string_view name,
                                 field_cache& /*cache*/) const {
  return get_attribute(in, of, name);
}

result<void> dialect::set_field(runtime& in, const value& of, std::string_view name,
                                field_cache& /*cache*/, const value& item) const {
  return set_attribute(in, of, name, &item);
}

result<value> dialect::get_item(runtime& in, const value& from, const value& key) const {
  if (const auto own = slots_of(from).get_item) return own(in, from, key);
  return fail(TypeError, '\'', type_name(from), "' object is not subscriptable");
}

result<void> dialect::set_item(runtime& in, const value& into, const value& key,
                               const value* item) const {
  if (const auto own = slots_of(into).set_item) return own(in, into, key, item);
  return fail(TypeError, '\'', type_name(into), "' object does not support item ",
              item != nullptr ? "assignment" : "deletion");
}

result<value> dialect::binary(runtime& /*in*/, binary_operator op, const value& a, const value& b,
                              bool is_in_place) const {
  constexpr const char* spellings[] = {"+",  "-",  "*",  "/", "//", "%",
                                       "**", "<<", ">>", "&", "|",  "^"};
  if (op == binary_operator::modulo && is_string(a))
    return fail(UnsupportedError, "the loop alone has no % formatting");
  if (op == binary_operator::add && (is_text(a) || as_sequence(a) != nullptr))
    return fail(TypeError, "can only concatenate ", type_name(a), " (not \"", type_name(b),
                "\") to ", type_name(a));
  if (const bool is_first = is_string(a) || as_sequence(a) != nullptr;
      op == binary_operator::multiply && (is_first || is_string(b) || as_sequence(b) != nullptr))
    return fail(TypeError, "can't multiply sequence by non-int of type '",
                type_name(is_first ? b : a), '\'');
  return fail(TypeError, "unsupported operand type(s) for ",
              spellings[static_cast<std::size_t>(op)], is_in_place ? "=" : "", ": '", type_name(a),
              "' and '", type_name(b), '\'');
}

result<value> dialect::iterate(runtime& in, const value& over) const {
  if (const auto own = slots_of(over).iterate) return own(in, over);
  return fail(TypeError, '\'', type_name(over), "' object is not iterable");
}

result<bool> dialect::contains(runtime& in, const value& whole, const value& part) const {
  if (const auto own = slots_of(whole).contains) return own(in, whole, part);
  MORTISE_TRY_LET(made, eval::iterate(in, whole));
  const jump_safe<value> iterator{std::move(made)};
  for (std::size_t done = 1;; ++done) {
    MORTISE_TRY(checkpoint_now_and_then(done));
    MORTISE_TRY_LET(item, next(in, *iterator));
    if (!item) return false;
    MORTISE_TRY_LET(is_same, are_equal(*item, part));
    if (is_same) return true;
  }
}

result<value> dialect::call(runtime& /*in*/, const value& callee,
                            const call_arguments& /*arguments*/) const {
  return fail(TypeError, '\'', type_name(callee), "' object is not callable");
}

error dialect::unknown_name(std::string_view name) const {
  return fail(NameError, "name '", name, "' is not defined");
}

result<value> get_attribute(runtime& in, const value& of, const value& name) {
  MORTISE_TRY(check_name(name));
  const std::string_view wanted = bytes_of(name);
  if (const module* const found_module = as<module>(of)) {
    if (const value* const found = found_module->find(wanted)) return *found;
  } else if (const exception* const thrown = as<exception>(of)) {
    if (wanted == "args") return thrown->arguments;
    if (wanted == "__cause__") return thrown->cause;
    if (wanted == "__context__") return thrown->context;
  } else if (const function* const made = as<function>(of);
             made != nullptr && wanted == "__name__") {
    return made->body->source->name;
  } else if (as_class(of) && wanted == "__name__") {
    return name_of(*as_class(of));
  }
  return dialect_of(in).get_attribute(in, of, wanted);
}

result<void> set_attribute(runtime& in, const value& of, const value& name, const value* item) {
  MORTISE_TRY(check_name(name));
  module* const found_module = as<module>(of);
  if (found_module == nullptr || !is_none(found_module->extension) ||
      (item == nullptr && found_module->find(bytes_of(name)) == nullptr))
    return dialect_of(in).set_attribute(in, of, bytes_of(name), item);
  return in.define(of, bytes_of(name), item == nullptr ? unbound() : *item);
}

}  // namespace MORTISE_NAMESPACE::eval
