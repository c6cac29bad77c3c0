#include "src/eval/c_values.h"

#include <mortise/value/convert.h>

#include "src/eval/raising.h"

namespace mortise::eval {

using mortise::detail::unwrapped;

std::optional<exact_number> number_in(const value& given) noexcept {
  if (is_real(given)) return exact_number{real_of(given)};
  if (const std::optional<int128> number = integer_of(given))
    return exact_number{static_cast<long double>(*number)};
  if (!is_c_value(given)) return std::nullopt;
  const datum shown = unwrapped(given.inspect());
  if (shown.kind == value_kind::real)
    return exact_number{shown.is_wide ? shown.long_real : shown.real};
  if (shown.kind != value_kind::integer && shown.kind != value_kind::boolean) return std::nullopt;
  const auto exact = shown.exact_integer();
  const uint128 size = exact.magnitude();
  // Only the first 64 bits go into `rounded`, so that it is exact.
  const int dropped = size >> 64 != 0 ? 64 - __builtin_clzll(std::uint64_t(size >> 64)) : 0;
  const uint128 high = size >> dropped << dropped;
  const long double sign = exact.is_negative ? -1 : 1;
  return exact_number{sign * static_cast<long double>(high),
                      sign * static_cast<long double>(size - high)};
}

std::optional<std::uintptr_t> address_in(const value& given) noexcept {
  if (!is_c_value(given)) return std::nullopt;
  const datum shown = unwrapped(given.inspect());
  if (shown.kind == value_kind::pointer)
    return reinterpret_cast<std::uintptr_t>(shown.pointer.address);
  if (shown.kind == value_kind::data) return reinterpret_cast<std::uintptr_t>(shown.data->address);
  return std::nullopt;
}

std::optional<std::size_t> array_length(const value& given) noexcept {
  if (words_of(given).tag != tag::data) return std::nullopt;
  const typed_region& data = *given.inspect().data;
  if (!data.type->has_elements()) return std::nullopt;
  const std::size_t stride = data.type->element().size();
  return data.type->is_complete() || stride == 0 ? data.type->length() : data.size / stride;
}

std::string c_value_text(const value& given) {
  const datum shown = given.inspect();
  std::string contents = given.to_string();
  std::string type = shown.kind == value_kind::integer ? "__int128"
                     : shown.kind == value_kind::real  ? "long double"
                                                       : "_Complex";
  if (shown.kind == value_kind::pointer) {
    type = shown.pointer.type->name();
    contents = given.is_null() ? "NULL" : contents.substr(contents.rfind(')') + 1);
  } else if (shown.kind == value_kind::data) {
    type = shown.data->type->name();
    if (contents.starts_with(type + ' ')) contents.erase(0, type.size() + 1);
  }
  return concat("<cdata '", type, "' ", contents, '>');
}

}  // namespace mortise::eval
