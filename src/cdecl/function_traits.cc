// The attributes of functions that checked calls enforce, and the traits that they become.
#include <algorithm>

#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {

void parser::function_attributes::add(const function_attributes& more) {
  nonnull_positions |= more.nonnull_positions;
  has_all_nonnull |= more.has_all_nonnull;
  is_noreturn |= more.is_noreturn;
  returns_twice |= more.returns_twice;
  is_microsoft |= more.is_microsoft;
  if (more.format != format_style::none) {
    format = more.format;
    format_position = more.format_position;
  }
  for (std::size_t index = 0; index < length_positions.size(); ++index)
    length_positions[index] = std::max(length_positions[index], more.length_positions[index]);
  if (more.sentinel != 0) sentinel = more.sentinel;
}

// Reads the arguments of the attribute `name`, if it is one of a function's.
void parser::function_attribute(function_attributes& found, std::string_view name) {
  const auto number = [this] {
    const token start = current_;
    return static_cast<std::uint16_t>(std::min(
        count_of(start, conditional_expression(), "an attribute's position"), max_parameters + 1));
  };
  found.is_noreturn |= name == "noreturn" || name == "_Noreturn";
  found.returns_twice |= name == "returns_twice";
  if (name != "nonnull" && name != "sentinel" && name != "format" && name != "access") return;
  const nesting level{*this};
  const bool has_arguments = accept('(') && !accept(')');
  if (name == "sentinel") {
    found.sentinel = static_cast<std::uint16_t>(1 + (has_arguments ? number() : 0));
  } else if (name == "nonnull") {
    found.has_all_nonnull |= !has_arguments;
    for (bool goes_on = has_arguments; goes_on; goes_on = accept(',')) {
      if (const std::size_t position = number(); position - 1 < 128)
        found.nonnull_positions |= uint128{1} << (position - 1);
    }
  } else if (has_arguments && name == "access") {
    const bool is_accessed = without_underscores(current_.text) != "none";
    advance();
    expect(',');
    const std::size_t index = number() - std::size_t{1};
    const std::uint16_t length = accept(',') ? number() : 0;
    if (is_accessed && index < found.length_positions.size() && length <= UINT8_MAX)
      found.length_positions[index] = static_cast<std::uint8_t>(length);
  } else if (has_arguments) {
    std::string_view style = without_underscores(current_.text);
    // With no prefix, the dialect is that of the target's own C library.
    const bool is_microsoft =
        style.starts_with("ms_") ||
        (!style.starts_with("gnu_") && facts_of(names_.machine).system == system_kind::windows);
    if (style.starts_with("gnu_") || style.starts_with("ms_"))
      style.remove_prefix(style.find('_') + 1);
    advance();
    expect(',');
    const std::uint16_t position = number();
    expect(',');
    const bool takes_list = number() == 0;  // as vprintf does, whose arguments cannot be seen
    const bool is_printf = style == "printf" || style == "printf0" || style == "syslog";
    if (!takes_list && (is_printf || style == "scanf" || style == "strfmon")) {
      using enum format_style;
      found.format = is_printf          ? (is_microsoft ? ms_printf : printf)
                     : style == "scanf" ? (is_microsoft ? ms_scanf : scanf)
                                        : strfmon;
      found.format_position = position;
    }
  }
  if (has_arguments) expect(')');
}

// A position that names no suitable parameter is ignored, as GCC ignores it after a warning.
const ctype& parser::with_traits(const ctype& function, std::span<const parameter_traits> declared,
                                 const function_attributes& given) {
  if (given.is_microsoft && function.convention() != calling_convention::microsoft) {
    // The attribute is refused on a target where this could fail.
    const result<const ctype&> changed =
        make_with_convention(*names_.type_arena, function, calling_convention::microsoft);
    if (changed) return with_traits(*changed, declared, given);
  }
  function_traits traits = function.traits();
  const std::span<const ctype* const> types = function.parameters();
  std::vector<parameter_traits>& parameters = merged_parameters_;
  parameters.resize(types.size());
  bool has_changed = false;
  for (std::size_t index = 0; index < types.size(); ++index) {
    parameter_traits& own = parameters[index] = traits.parameter(index);
    const parameter_traits added = index < declared.size() ? declared[index] : parameter_traits{};
    if (own.name.empty()) own.name = added.name;
    if (!own.has_length()) own = {own.name, own.is_nonnull, added.length, added.length_parameter};
    if (const std::size_t length =
            index < given.length_positions.size() ? given.length_positions[index] : 0;
        !own.has_length() && length - 1 < types.size())
      own.length_parameter = length - 1;
    const bool is_listed = index < 128 && (given.nonnull_positions >> index & 1) != 0;
    own.is_nonnull |= types[index]->kind() == type_kind::pointer &&
                      (added.is_nonnull || given.has_all_nonnull || is_listed);
    has_changed |= own != traits.parameter(index);
  }
  const auto set = [&has_changed]<class T>(T& member, const T& wanted) {
    has_changed |= std::exchange(member, wanted) != wanted;
  };
  const std::size_t format_index = given.format_position - std::size_t{1};
  if (function.is_variadic() && format_index < types.size() &&
      types[format_index]->kind() == type_kind::pointer) {
    set(traits.format, given.format);
    set(traits.format_parameter, format_index);
  }
  if (function.is_variadic() && given.sentinel != 0) {
    set(traits.has_sentinel, true);
    set(traits.sentinel_from_end, given.sentinel - std::size_t{1});
  }
  if (given.is_noreturn) set(traits.is_noreturn, true);
  if (given.returns_twice) set(traits.returns_twice, true);
  traits.parameters = parameters;
  return has_changed ? make_with_traits(*names_.type_arena, function, traits) : function;
}

// C carries attributes over from one declaration of a function to the next.
const ctype& parser::with_traits_of(const ctype& function, const ctype& other) {
  const function_traits& added = other.traits();
  const bool has_format = added.format != format_style::none;
  return with_traits(
      function, added.parameters,
      {.format_position = static_cast<std::uint16_t>(has_format ? added.format_parameter + 1 : 0),
       .sentinel = static_cast<std::uint16_t>(added.has_sentinel ? added.sentinel_from_end + 1 : 0),
       .format = added.format,
       .is_noreturn = added.is_noreturn,
       .returns_twice = added.returns_twice});
}

// For a type that no declarator made a function, as when a typedef names it.
const ctype& parser::with_attributes(const token& at, const ctype& type,
                                     const function_attributes& given) {
  if (type.kind() == type_kind::function) return with_traits(type, {}, given);
  if (type.kind() != type_kind::pointer || type.element().kind() != type_kind::function)
    return type;
  const ctype& function = with_traits(type.element(), {}, given);
  if (&function == &type.element()) return type;
  const ctype& pointer = checked(at, names_.pointer_to(function));
  return type.is_const() ? names_.const_of(pointer) : pointer;
}

}  // namespace MORTISE_NAMESPACE::detail
