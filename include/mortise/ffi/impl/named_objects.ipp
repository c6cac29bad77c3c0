// Type objects and library objects, and the checks of the ready-made functions' arguments.
#pragma once

#include <mortise/ffi/named_objects.h>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/roots.h>
#include <mortise/ffi/c_values.h>
#include <mortise/types/compare.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

template <class Held>
struct object_holder : object {
  explicit object_holder(Held given) : object{table}, held{std::move(given)} {}

  static value as_value(Held given) {
    const auto holder = ref<object>::adopt(new object_holder{std::move(given)});
    return value::of(datum::of_data(*make_placeless_data(holder)));
  }
  static const Held* held_in(const datum& given) noexcept {
    const object* const keeper = given.kind == value_kind::data
                                     ? static_cast<data_object*>(given.data)->keeper.get()
                                     : nullptr;
    return keeper != nullptr && keeper->operations == &table
               ? &static_cast<const object_holder*>(keeper)->held
               : nullptr;
  }

  static constexpr object_operations table{"holder", &delete_object<object_holder>, nullptr,
                                           nullptr};
  Held held;
};

// A negative integer wraps, as it does in C.
result<std::uint64_t> unsigned_operand(std::size_t index, const datum& given) {
  MORTISE_TRY_LET(number, integer_argument(index, given, INT64_MIN, UINT64_MAX));
  return static_cast<std::uint64_t>(number);
}

std::uint64_t unsigned_power(std::uint64_t base, std::uint64_t exponent) noexcept {
  std::uint64_t product = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) product *= (exponent & 1) != 0 ? base : 1;
  return product;
}

}  // namespace

const ctype* own_type_of(const datum& given) noexcept {
  if (const ctype* const named = type_in(given)) return named;
  const bool is_large =
      given.kind == value_kind::integer && given.is_wide && given.wide_integer.fits(64, false);
  return is_large ? &type_of<std::uint64_t>() : c_type_of(given);
}

datum as_string(const host_value& given, const datum& plain, std::vector<ref<object>>& owners) {
  result<converted> made = convert(given, type_of<const char*>());
  if (!made || !made->inspected.is_string()) return plain;
  owners.push_back(std::move(made->kept));
  return made->inspected;
}

error wrong_argument(std::size_t index, const char* wanted, const datum& given) {
  return fail(errc::type_mismatch, "argument ", index + 1, " must be ", wanted, ", not ",
              describe(given));
}

result<int128> integer_argument(std::size_t index, const datum& given, int128 least, int128 most) {
  const result<selector> number = selector_for(given);
  if (!number || !number->is_index()) return wrong_argument(index, "an integer", given);
  if (number->index() >= least && number->index() <= most) return number->index();
  return fail(errc::out_of_range, "argument ", index + 1, ": ", describe(given),
              " is out of range");
}

result<std::vector<text_parameter>> text_parameters(const host_value& first, std::size_t count) {
  std::vector<text_parameter> all;
  for (std::size_t index = 0; index < count; ++index) {
    const datum given = (first + index).inspect();
    text_parameter& next = all.emplace_back(text_parameter{own_type_of(given)});
    if (given.is_string()) next.name = given.string.view();
    if (next.type != nullptr || given.is_string()) continue;
    MORTISE_TRY_LET(number, integer_argument(index + 1, given, -INT64_MAX, INT64_MAX));
    next.number = static_cast<std::int64_t>(number);
  }
  return all;
}

const ctype& record_in(const ctype& type) noexcept {
  return (type.kind() == type_kind::pointer ? type.element() : type).canonical();
}

value comparison_of(const datum& a, const datum& b) {
  const ctype* const first = type_in(a);
  const ctype* const second = type_in(b);
  if (first != nullptr || second != nullptr)
    return first != nullptr && second != nullptr && compatible(*first, *second) ? value{0}
                                                                                : value{};
  const std::partial_ordering found = order_of(a, b);
  if (found == std::partial_ordering::unordered) return {};
  return std::is_lt(found) ? -1 : std::is_gt(found) ? 1 : 0;
}

result<value> description_of(const host_value& given) {
  MORTISE_TRY_LET(examined, examine(given));
  const datum& inspected = examined.inspected;
  if (const ctype* const named = type_in(inspected)) return concat("ctype<", named->name(), '>');
  if (const library* const opened = library_in(inspected))
    return concat("library<", opened->path(), '>');
  const std::string contents = value::of(inspected).to_string();
  if (const ctype* const own = c_type_of(inspected))
    return concat("cdata<", own->name(), ">: ", contents);
  return concat(contents, own_type_of(inspected) != nullptr ? "ULL" : "");
}

result<value> unsigned_arithmetic(std::string_view operation, const datum& a, const datum& b) {
  MORTISE_TRY_LET(left, unsigned_operand(0, a));
  MORTISE_TRY_LET(right, unsigned_operand(1, b));
  if (operation == "__div" || operation == "__idiv" || operation == "__mod") {
    if (right == 0) return fail(errc::invalid_argument, "division by zero");
    return operation == "__mod" ? left % right : left / right;
  }
  if (operation == "__add") return left + right;
  if (operation == "__sub") return left - right;
  if (operation == "__mul") return left * right;
  if (operation == "__pow") return unsigned_power(left, right);
  if (operation == "__unm") return 0 - left;
  if (operation == "__band") return left & right;
  if (operation == "__bor") return left | right;
  if (operation == "__bxor") return left ^ right;
  if (operation == "__bnot") return ~left;
  if (operation != "__shl" && operation != "__shr")
    return fail(errc::not_found, "there is no operation '", operation, '\'');
  // As in Lua, a negative count shifts the other way.
  const bool is_negative = right > INT64_MAX;
  const std::uint64_t count = is_negative ? 0 - right : right;
  return count >= 64 ? 0 : (operation == "__shl") != is_negative ? left << count : left >> count;
}

bool has_abi(std::string_view name) noexcept {
  return is_among(
      this_system == system_kind::windows ? " 64bit fpu gc64 le win " : " 64bit fpu gc64 le ",
      name);
}

const char* processor_name() noexcept {
  constexpr processor_kind processor = facts_of(target::native).processor;
  return processor == processor_kind::x86_64    ? "x64"
         : processor == processor_kind::aarch64 ? "arm64"
                                                : "other";
}

const char* system_name() noexcept {
  return this_system == system_kind::windows ? "Windows"
         : this_system == system_kind::macos ? "OSX"
                                             : "Linux";
}

}  // namespace detail

value type_object(const ctype& type) { return detail::object_holder<type_ref>::as_value(type); }

value library_object(library opened) {
  return detail::object_holder<library>::as_value(std::move(opened));
}

const ctype* type_in(const datum& given) noexcept {
  const type_ref* const held = detail::object_holder<type_ref>::held_in(given);
  return held != nullptr ? &**held : nullptr;
}

const library* library_in(const datum& given) noexcept {
  return detail::object_holder<library>::held_in(given);
}

}  // namespace MORTISE_NAMESPACE
