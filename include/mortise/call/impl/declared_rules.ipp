// Checks a call's arguments against the lengths, sentinel and format string that are declared.
#pragma once

#include <mortise/call/impl/declared_rules.h>

#include <algorithm>
#include <bitset>
#include <memory>
#include <optional>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/utf8.h>
#include <mortise/call/formats.h>
#include <mortise/data/host_conversion.h>
#include <mortise/data/impl/select.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

error at_argument(std::size_t index, error failure) {
  return with_place_prefix(std::move(failure), concat("argument ", index + 1));
}

// The number of bytes available at the address that an argument passes, if that is known.
std::optional<std::size_t> bytes_available_at(const datum& given) {
  if (given.kind == value_kind::text || given.kind == value_kind::bytes)
    return given.string.size + 1;
  const bool is_pointer = given.kind == value_kind::pointer;
  if (!is_pointer && given.kind != value_kind::data) return std::nullopt;
  const region* const owner = is_pointer ? given.pointer.owner : given.data;
  if (owner == nullptr || !owner->has_bounds) return std::nullopt;
  const auto* const start =
      is_pointer ? static_cast<unsigned char*>(given.pointer.address) : owner->address;
  return owner->holds(start) ? static_cast<std::size_t>(owner->address + owner->size - start) : 0;
}

// A cdata that holds a pointer stands for that pointer, unless the parameter type `wanted` takes
// the cdata's own address.
datum as_address(const datum& given, const ctype* wanted = nullptr) {
  const bool holds_pointer =
      given.kind == value_kind::data && given.data->type->kind() == type_kind::pointer;
  return holds_pointer && (wanted == nullptr || !accepts_data(*wanted, *given.data->type, false))
             ? unwrapped(given)
             : given;
}

result<void> check_length(const ctype& signature, const host_value& arguments, std::size_t index) {
  const parameter_traits declared = signature.traits().parameter(index);
  const ctype& type = *signature.parameters()[index];
  if (!declared.has_length() || type.kind() != type_kind::pointer) return {};
  uint128 length = declared.length;
  if (declared.length_parameter < signature.parameters().size()) {
    MORTISE_TRY_LET(counter, convert(arguments + declared.length_parameter,
                                     *signature.parameters()[declared.length_parameter]));
    const datum count = unwrapped(counter.inspected);
    if (count.kind != value_kind::integer || count.exact_integer().is_negative) return {};
    length = count.exact_integer().bits;
  }
  MORTISE_TRY_LET(argument, examine(arguments + index));
  MORTISE_TRY_LET(items, pass_items(type, arguments + index, argument.inspected));
  const datum given =
      items.data ? datum::of_data(*items.data) : as_address(argument.inspected, &type);
  std::optional<std::size_t> room = bytes_available_at(given);
  if (!room) return {};
  // The length of a `void *` is in bytes.
  const std::size_t unit = std::max<std::size_t>(type.element().size(), 1);
  *room = given.kind == value_kind::text && unit != 1 ? count_characters(given.string.view()) + 1
                                                      : *room / unit;
  if (*room >= length || !to_pointer(type, given)) return {};
  return fail(errc::out_of_range, "it is declared with ",
              counted(static_cast<std::size_t>(length), "element"), ", and ", describe(given),
              " has room for ", *room);
}

bool is_null(const datum& given) {
  const datum inspected = unwrapped(given);
  return inspected.kind == value_kind::null ||
         (inspected.kind == value_kind::pointer && inspected.pointer.address == nullptr) ||
         (inspected.kind == value_kind::integer && inspected.exact_integer().bits == 0);
}

// The type of the item that C finds at the address of a pointer, an array or other data; or null.
const ctype* pointee_of(const datum& given) {
  if (given.kind == value_kind::pointer) return &given.pointer.type->element().item();
  return given.kind == value_kind::data ? &given.data->type->item() : nullptr;
}

const ctype& integer_type(bool is_signed, std::size_t size) {
  const ctype* const types[][2] = {{&type_of<unsigned char>(), &type_of<signed char>()},
                                   {&type_of<unsigned short>(), &type_of<short>()},
                                   {&type_of<unsigned>(), &type_of<int>()},
                                   {&type_of<std::uint64_t>(), &type_of<std::int64_t>()}};
  return *types[__builtin_ctzll(size)][is_signed ? 1 : 0];
}

// The type that printf reads. The usual conversion to that type then accepts or refuses the value.
const ctype& input_type(const conversion& wanted, const datum& given) {
  const ctype* const pointee = pointee_of(given);
  const datum number = unwrapped(given);
  const bool is_integer = number.kind == value_kind::integer;
  switch (wanted.kind) {
    case conversion_kind::real:
      return wanted.size == sizeof(double) ? type_of<double>() : type_of<long double>();
    case conversion_kind::character:
      if (wanted.size != 1) return type_of<wchar_t>();
      return is_integer ? integer_type(number.exact_integer().is_negative, 1) : type_of<char>();
    case conversion_kind::string:
      if (pointee != nullptr && pointee->size() == wanted.size && pointee->is_integral())
        return type_of<const void*>();
      return wanted.size == 1 ? type_of<const char*>() : type_of<const wchar_t*>();
    case conversion_kind::pointer:
      return is_integer ? type_of<std::uintptr_t>() : type_of<const void*>();
    default: return integer_type(wanted.kind == conversion_kind::signed_integer, wanted.size);
  }
}

result<void> check_output(const conversion& wanted, const datum& given) {
  const bool wants_real = wanted.kind == conversion_kind::real;
  const bool wants_pointer = wanted.kind == conversion_kind::pointer;
  const ctype* const pointee = pointee_of(given);
  const bool is_right_kind =
      pointee != nullptr && (pointee->kind() == type_kind::void_type ||
                             (pointee->size() == wanted.size && !pointee->is_big_endian() &&
                              (wants_real      ? pointee->kind() == type_kind::real
                               : wants_pointer ? pointee->kind() == type_kind::pointer
                                               : pointee->is_integral())));
  if (!is_right_kind || (given.kind == value_kind::pointer && is_null(given))) {
    return fail(errc::type_mismatch, wanted.text, " writes ",
                wants_real      ? "a real"
                : wants_pointer ? "a pointer"
                                : "an integer or character",
                " of ", counted(wanted.size, "byte"), ", so it needs a pointer to one, not ",
                describe(given));
  }
  const std::size_t room = bytes_available_at(given).value_or(SIZE_MAX);
  if (room / wanted.size >= wanted.count) return {};
  return fail(errc::out_of_range, wanted.text, " can write ",
              counted(wanted.count * wanted.size, "byte"), ", and ", describe(given),
              " has room for ", room);
}

// Returns nullopt if the argument is not a string; its ordinary conversion then accepts or refuses
// it. Wide characters are converted into `narrowed`.
std::optional<std::string_view> text_in(const datum& given, std::string& narrowed) {
  if (given.kind == value_kind::text || given.kind == value_kind::bytes) return given.string.view();
  datum inspected = as_address(given);
  if (inspected.kind == value_kind::pointer && inspected.pointer.type->element().size() == 0)
    inspected.pointer.type = &type_of<const char*>();
  const result<c_string> found = c_string_in(inspected);
  if (!found) return std::nullopt;
  if (is_byte(*found->unit)) return found->bytes;
  return narrowed = to_std_string(inspected).value_or({});
}

// The characters that scanf's `%s` or `%[...]` takes.
std::bitset<256> accepted_by(std::string_view conversion) {
  std::bitset<256> listed;
  const bool is_word = conversion.ends_with('s');
  std::string_view set = is_word ? "^ \t-\r]" : conversion.substr(conversion.find('[') + 1);
  const bool is_inverted = set.starts_with('^');
  set = set.substr(is_inverted, set.size() - is_inverted - 1);
  const auto at = [set](std::size_t index) {
    return std::size_t{static_cast<unsigned char>(set[index])};
  };
  for (std::size_t index = 0; index < set.size(); ++index) {
    const bool is_range = set[index] == '-' && index != 0 && index + 1 != set.size() &&
                          at(index - 1) <= at(index + 1);
    for (std::size_t letter = at(index - is_range); letter <= at(index + is_range); ++letter)
      listed.set(letter);
  }
  return is_inverted ? ~listed : listed;
}

// With no width, those conversions write a whole run of the input, and a NUL. Returns the size that
// the longest run needs. The input is known only if it is the parameter before the format, as in
// sscanf().
std::optional<std::size_t> size_of_longest_run(std::string_view conversion, const ctype& signature,
                                               const host_value& arguments) {
  if (signature.traits().format_parameter != 1 || !signature.parameters()[0]->element().is_const())
    return std::nullopt;
  const std::bitset<256> accepted = accepted_by(conversion);
  std::string narrowed;
  std::size_t longest = 0;
  std::size_t run = 0;
  const converted input = examine(arguments).value_or({});
  for (const char letter : text_in(input.inspected, narrowed).value_or("")) {
    run = accepted[static_cast<unsigned char>(letter)] ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest + 1;
}

result<void> check_format(const ctype& signature, const host_value& arguments,
                          std::span<const ctype*> extra_types) {
  const function_traits& traits = signature.traits();
  const std::size_t fixed = signature.parameters().size();
  MORTISE_TRY_LET(format_given, examine(arguments + traits.format_parameter));
  std::string narrowed;
  const std::optional<std::string_view> format = text_in(format_given.inspected, narrowed);
  if (!format) return {};
  const std::span conversions{
      static_cast<conversion*>(__builtin_alloca((extra_types.size() + 1) * sizeof(conversion))),
      extra_types.size()};
  std::ranges::uninitialized_value_construct(conversions);
  const result<std::size_t> wanted =
      read_format(*format, traits.format, conversions,
                  signature.parameters()[traits.format_parameter]->element().size() > 1);
  if (!wanted) return at_argument(traits.format_parameter, wanted.error());
  if (*wanted > extra_types.size()) {
    return fail(errc::argument_count, "the format needs ", counted(*wanted, "argument"),
                " after it, not ", extra_types.size());
  }
  for (std::size_t index = 0; index < *wanted; ++index) {
    conversion& next = conversions[index];
    if (next.kind == conversion_kind::unused) {
      return fail(errc::invalid_argument, "the format skips position ", index + 1,
                  ", so C cannot find the later ones");
    }
    MORTISE_TRY_LET(argument, examine(arguments + (fixed + index)));
    const datum given = as_address(argument.inspected);
    if (next.is_output && next.kind == conversion_kind::string && next.count == 1) {
      const std::optional<std::size_t> needed =
          size_of_longest_run(next.text, signature, arguments);
      if (!needed && bytes_available_at(given)) {
        return at_argument(fixed + index, fail(errc::out_of_range, next.text,
                                               " can write any number of bytes; give it a width"));
      }
      next.count = needed.value_or(1);
    }
    if (result<void> valid = next.is_output ? check_output(next, given) : result<void>{}; !valid)
      return at_argument(fixed + index, std::move(valid).error());
    extra_types[index] = next.is_output ? &type_of<void*>() : &input_type(next, given);
  }
  return {};
}

}  // namespace

bool has_declared_rules(const ctype& signature) noexcept {
  const function_traits& traits = signature.traits();
  return traits.format != format_style::none || traits.has_sentinel ||
         std::ranges::any_of(traits.parameters, &parameter_traits::has_length);
}

result<void> check_declared_rules(const ctype& signature, const host_value& arguments,
                                  std::span<const ctype*> extra_types) {
  const function_traits& traits = signature.traits();
  for (std::size_t index = 0; index < traits.parameters.size(); ++index) {
    if (result<void> valid = check_length(signature, arguments, index); !valid)
      return at_argument(index, std::move(valid).error());
  }
  const std::size_t count = signature.parameters().size() + extra_types.size();
  if (traits.has_sentinel &&
      (traits.sentinel_from_end >= extra_types.size() ||
       !is_null((arguments + (count - 1 - traits.sentinel_from_end)).inspect()))) {
    return fail(
        errc::invalid_argument, "its extra arguments must end with a null pointer",
        traits.sentinel_from_end != 0 ? concat(" and ", traits.sentinel_from_end, " more") : "");
  }
  if (traits.format == format_style::none) return {};
  if (traits.format == format_style::strings) {
    const std::size_t after = std::min(traits.sentinel_from_end + 1, extra_types.size());
    std::ranges::fill(extra_types.first(extra_types.size() - after), &type_of<const char*>());
    return {};
  }
  return check_format(signature, arguments, extra_types);
}

}  // namespace MORTISE_NAMESPACE::detail
