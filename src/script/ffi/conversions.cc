// Between a script's values and those that C's conversions know.
#include <mortise/types/compare.h>

#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// Lists can share their parts, and so stand for any amount of data.
constexpr std::size_t most_items = std::size_t{1} << 26;

result<void> add_up(const value& given, std::size_t& total) {
  const sequence* const items = as_sequence(given);
  const dict* const fields = as<dict>(given);
  if (items == nullptr && fields == nullptr) return {};
  MORTISE_TRY(check_stack());
  total += items != nullptr ? items->items.size() : fields->size();
  if (total > most_items)
    return fail(MemoryError, "an initialiser can have at most ", most_items, " items");
  for (const value& item : items != nullptr ? items->items : std::span<const value>{})
    MORTISE_TRY(add_up(item, total));
  std::size_t position = 0;
  for (dict::entry next; fields != nullptr && (next = fields->next(position)).key != nullptr;)
    MORTISE_TRY(add_up(*next.item, total));
  return {};
}

result<value> initialiser_for(const value& given) {
  if (!needs_conversion(given)) return given;
  if (is_text(given)) {
    const result<std::string> bytes =
        interpreter::current()->codecs()->encode(bytes_of(given), "utf-8", "surrogateescape");
    return bytes ? make_bytes(*bytes) : fail(UnicodeEncodeError, bytes.error().message());
  }
  if (const native_function* const native = as<native_function>(given)) {
    if (value pointer = native->as_pointer(); !is_none(pointer)) return pointer;
  }
  const sequence* const items = as_sequence(given);
  const dict* const fields = as<dict>(given);
  if (items == nullptr && fields == nullptr) return given;
  MORTISE_TRY(check_stack());

  std::vector<value> in_order;
  if (items != nullptr) in_order.reserve(items->items.size());
  for (const value& item : items != nullptr ? items->items : std::span<const value>{}) {
    MORTISE_TRY_LET(made, initialiser_for(item));
    in_order.push_back(std::move(made));
  }
  if (items != nullptr) return value::list(in_order);
  std::vector<std::pair<std::string_view, value>> by_name;
  std::size_t position = 0;
  for (dict::entry next; (next = fields->next(position)).key != nullptr;) {
    if (!is_text(*next.key))
      return fail(TypeError, "a field's name is a str, not ", type_name(*next.key));
    MORTISE_TRY_LET(made, initialiser_for(*next.item));
    by_name.emplace_back(bytes_of(*next.key), std::move(made));
  }
  return value::named(by_name);
}

bool are_alike_but_for_const(const ctype& a, const ctype& b) {
  if (a.kind() != b.kind() || (a.kind() != type_kind::pointer && a.kind() != type_kind::function))
    return c::compatible_unqualified(a, b);
  return a.is_variadic() == b.is_variadic() && are_alike_but_for_const(a.element(), b.element()) &&
         std::ranges::equal(a.parameters(), b.parameters(), [](const ctype* x, const ctype* y) {
           return are_alike_but_for_const(*x, *y);
         });
}

}  // namespace

result<value> to_c(const value& given, const ctype& wanted) {
  MORTISE_TRY_LET(made, to_c(given));
  const bool needs_cast =
      is_function_pointer(made) && are_alike_but_for_const(*c_type_of(made), wanted);
  return needs_cast ? mortise::cast(wanted, made) : std::move(made);
}

result<value> to_c(const value& given) {
  std::size_t total = 0;
  MORTISE_TRY(add_up(given, total));
  return initialiser_for(given);
}

result<value> from_c(const ctype& type, value loaded) {
  if (!is_character(type)) return loaded;
  const int128 number = *integer_of(loaded);
  if (type.scalar() != scalar::plain_char) return character_for(number);
  const auto letter = static_cast<char>(number);
  return make_bytes({&letter, 1});
}

result<value> pointer_value(result<mortise::detail::pointer_target> made) {
  if (!made) return about_part(std::move(made).error());
  return value::of(datum::of_pointer(*made->type, made->address, made->owner.get()));
}

const ctype* c_type_of(const value& given) noexcept {
  const datum inspected = given.inspect();
  return inspected.kind == value_kind::pointer ? inspected.pointer.type
         : inspected.kind == value_kind::data  ? &*inspected.data->type
                                               : nullptr;
}

}  // namespace MORTISE_NAMESPACE::script
