#include "src/call/declared_rules.h"

#include <alloca.h>
#include <setjmp.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>

#include <mortise/call/formats.h>
#include <mortise/types/builder.h>
#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/data/select.h"
#include "src/value/strings.h"

namespace mortise::detail {
namespace {

// Each of these has its format as its last parameter. Declarations that people type, and those that
// a compiler has built in, carry no attribute.
constexpr std::string_view printf_names =
    " printf fprintf sprintf snprintf dprintf asprintf syslog printf_unlocked fprintf_unlocked "
    "__printf_chk __fprintf_chk __sprintf_chk __snprintf_chk __dprintf_chk __asprintf_chk ";
constexpr std::string_view scanf_names =
    " scanf fscanf sscanf __isoc99_scanf __isoc99_fscanf __isoc99_sscanf __isoc23_scanf "
    "__isoc23_fscanf __isoc23_sscanf ";
constexpr std::string_view twice_returning_names[] = {"setjmp", "sigsetjmp", "savectx", "vfork",
                                                      "getcontext"};

bool is_known_to_return_twice(std::string_view name, const void* address) {
  name.remove_prefix(name.starts_with("__") ? 2 : name.starts_with('_') ? 1 : 0);
  const void* const known[] = {reinterpret_cast<void*>(&setjmp), reinterpret_cast<void*>(&_setjmp),
                               reinterpret_cast<void*>(&__sigsetjmp),
                               reinterpret_cast<void*>(&vfork),
                               reinterpret_cast<void*>(&getcontext)};
  return std::ranges::count(twice_returning_names, name) != 0 ||
         std::ranges::count(known, address) != 0;
}

error about_argument(std::size_t index, error failure) {
  return located_in(std::move(failure), concat("argument ", index + 1));
}

// How many bytes lie at the address that an argument gives, if that is known.
std::optional<std::size_t> room_at(const datum& given) {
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

// A cdata that holds a pointer stands for that pointer, unless C wants the cdata's own address.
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
  if (!declared.has_length() || type.kind() != type_kind::pointer || type.element().size() == 0)
    return {};
  uint128 length = declared.length;
  if (declared.length_parameter < signature.parameters().size()) {
    const datum count = unwrapped((arguments + declared.length_parameter).inspect());
    if (count.kind != value_kind::integer || count.exact_integer().is_negative) return {};
    length = count.exact_integer().bits;
  }
  const datum given = as_address((arguments + index).inspect(), &type);
  const std::optional<std::size_t> room = room_at(given);
  // Wide text is converted to about one element for each byte.
  const std::size_t unit = given.kind == value_kind::text ? 1 : type.element().size();
  if (!room || *room / unit >= length || !to_pointer(type, given)) return {};
  return fail(errc::out_of_range, "it is declared with ",
              counted(static_cast<std::size_t>(length), "element"), ", and ", describe(given),
              " has room for ", *room / unit);
}

bool is_null(const datum& given) {
  const datum shown = unwrapped(given);
  return shown.kind == value_kind::null ||
         (shown.kind == value_kind::pointer && shown.pointer.address == nullptr) ||
         (shown.kind == value_kind::integer && shown.exact_integer().bits == 0);
}

// What a pointer, an array or other data shows C at its address.
const ctype* pointee_of(const datum& given) {
  if (given.kind == value_kind::pointer) return &given.pointer.type->element().item();
  return given.kind == value_kind::data ? &given.data->type->item() : nullptr;
}

const ctype& integer_type(bool is_signed, std::size_t size) {
  const ctype* const types[][2] = {{&type_of<unsigned char>(), &type_of<signed char>()},
                                   {&type_of<unsigned short>(), &type_of<short>()},
                                   {&type_of<unsigned>(), &type_of<int>()},
                                   {&type_of<unsigned long>(), &type_of<long>()}};
  return *types[__builtin_ctzl(size)][is_signed ? 1 : 0];
}

// The type that printf reads. The usual rules then convert the value to it, or say why not.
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
  const std::size_t room = room_at(given).value_or(SIZE_MAX);
  if (room / wanted.size >= wanted.count) return {};
  return fail(errc::out_of_range, wanted.text, " can write ",
              counted(wanted.count * wanted.size, "byte"), ", and ", describe(given),
              " has room for ", room);
}

// Nothing if the argument is no string, which its own conversion then takes or refuses.
std::optional<std::string_view> format_in(const datum& given) {
  if (given.kind == value_kind::text || given.kind == value_kind::bytes) return given.string.view();
  datum shown = as_address(given);
  if (shown.kind == value_kind::pointer && shown.pointer.type->element().size() == 0)
    shown.pointer.type = &type_of<const char*>();
  const result<c_string> found = c_string_in(shown);
  return found ? std::optional{found->bytes} : std::nullopt;
}

result<void> check_format(const ctype& signature, const host_value& arguments,
                          std::span<const ctype*> extra_types) {
  const function_traits& traits = signature.traits();
  const std::size_t fixed = signature.parameters().size();
  const datum format_given = (arguments + traits.format_parameter).inspect();
  const std::optional<std::string_view> format = format_in(format_given);
  if (!format) return {};
  const std::span conversions{
      static_cast<conversion*>(alloca((extra_types.size() + 1) * sizeof(conversion))),
      extra_types.size()};
  std::ranges::uninitialized_value_construct(conversions);
  const result<std::size_t> wanted = read_format(*format, traits.format, conversions);
  if (!wanted) return about_argument(traits.format_parameter, wanted.error());
  if (*wanted > extra_types.size()) {
    return fail(errc::argument_count, "the format needs ", counted(*wanted, "argument"),
                " after it, not ", extra_types.size());
  }
  for (std::size_t index = 0; index < *wanted; ++index) {
    const conversion& next = conversions[index];
    if (next.kind == conversion_kind::unused) {
      return fail(errc::invalid_argument, "the format skips position ", index + 1,
                  ", so C cannot find the later ones");
    }
    const datum given = as_address((arguments + (fixed + index)).inspect());
    if (result<void> valid = next.is_output ? check_output(next, given) : result<void>{}; !valid)
      return about_argument(fixed + index, std::move(valid).error());
    extra_types[index] = next.is_output ? &type_of<void*>() : &input_type(next, given);
  }
  return {};
}

}  // namespace

type_ref with_known_traits(const ctype& signature, std::string_view name, const void* address) {
  function_traits traits = signature.traits();
  const std::span<const ctype* const> parameters = signature.parameters();
  const bool ends_in_text = signature.is_variadic() && !parameters.empty() &&
                            parameters.back()->kind() == type_kind::pointer &&
                            is_byte(parameters.back()->element());
  if (is_known_to_return_twice(name, address)) {
    traits.returns_twice = true;
  } else if (!ends_in_text || traits.format != format_style::none || traits.has_sentinel) {
    return signature;
  } else if (is_among(" execl execlp execle ", name)) {
    traits.has_sentinel = true;
    traits.sentinel_from_end = name == "execle" ? 1 : 0;
  } else if (is_among(printf_names, name) || is_among(scanf_names, name)) {
    traits.format = name.ends_with("scanf") ? format_style::scanf : format_style::printf;
    traits.format_parameter = parameters.size() - 1;
  } else {
    return signature;
  }
  return *with_traits(signature, traits);
}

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
      return about_argument(index, std::move(valid).error());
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
  return check_format(signature, arguments, extra_types);
}

}  // namespace mortise::detail
