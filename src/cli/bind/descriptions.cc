#include "src/cli/bind/descriptions.h"

#include <algorithm>

#include <mortise/abi/impl/plan.h>
#include <mortise/base/impl/failure.h>
#include <mortise/types/describe.h>

namespace MORTISE_NAMESPACE::cli {
namespace {

using detail::concat;

constexpr std::size_t line_width = 100;

// It has size 0 in GNU C and 1 in C++, and each keeps its own.
bool is_empty_struct(const ctype& type) { return type.size() == 0 && type.fields().empty(); }

bool has_offset(const field_info& field) { return !field.is_bit_field; }

std::string size_and_alignment(const chosen_type& chosen) {
  return concat("sizeof(", chosen.spelling, ") == ", chosen.type->size(), " && alignof(",
                chosen.spelling, ") == ", chosen.type->alignment());
}

std::string offset_of(const chosen_type& record, const field_info& field) {
  return concat("offsetof(", record.spelling, ", ", field.name, ") == ", field.offset());
}

std::string macro_call(std::string_view macro, const std::vector<std::string>& arguments) {
  std::string text = concat(macro, '(', arguments.front());
  std::size_t line_start = 0;
  for (const std::string& argument : std::span{arguments}.subspan(1)) {
    text += ',';
    if (text.size() - line_start + argument.size() + 3 > line_width) {
      text += '\n';
      line_start = text.size();
      text.append(macro.size(), ' ');
    }
    text += concat(' ', argument);
  }
  return text + ");\n";
}

// The same in every generated header that has this type.
std::string guard_of(const chosen_type& chosen) {
  std::string guard = "MORTISE_BOUND_";
  for (const char letter : chosen.label.substr(chosen.label.find(' ') + 1))
    guard += letter == '.' ? std::string{"_DOT_"} : std::string(1, letter);
  return guard;
}

}  // namespace

std::string qualified_name(const chosen_type& enumeration, const enumerator& constant) {
  return enumeration.is_nested ? concat(enumeration.scope, "::", constant.name)
                               : std::string{constant.name};
}

descriptions::descriptions(const selection& chosen, cxx_probe& probe)
    : chosen_{chosen}, probe_{probe} {
  for (const chosen_type& next : chosen.types()) {
    const std::string& type = next.spelling;
    type_claims& claims = claims_[&next];
    claims.is_seen = probe.add(
        concat(next.type->is_record() ? "mortise::is_c_struct<" : "std::is_enum_v<", type, '>'),
        type);
    claims.has_layout =
        is_empty_struct(*next.type) ? claims.is_seen : probe.add(size_and_alignment(next), type);
    for (const field_info& field : next.type->fields()) {
      const std::string names = concat(type, ' ', field.name);
      const std::string member = concat("std::declval<", type, "&>().", field.name);
      const auto is_seen = probe.add(concat("std::is_object_v<decltype(", member, ")>"), names);
      const bool has_size = field.type->is_complete() && !is_empty_struct(field.type->item());
      const std::string size = concat(" && sizeof(", member, ") == ", field.type->size());
      claims.members.push_back(
          {is_seen, has_offset(field)
                        ? probe.add(offset_of(next, field) + (has_size ? size : ""), names)
                        : is_seen});
    }
    for (const enumerator& constant : next.type->enumerators()) {
      const std::string name = qualified_name(next, constant);
      const auto is_seen =
          probe.add(concat("std::is_same_v<decltype(", name, "), std::remove_cv_t<", type, ">> && ",
                           cxx_probe::has_value(name, {.integer = constant.value})),
                    concat(type, ' ', name));
      claims.members.push_back({is_seen, is_seen});
    }
  }
}

std::string_view descriptions::why_unusable(const ctype& type) const {
  const chosen_type* const chosen = chosen_.find(type);
  if (chosen == nullptr) return {};
  const type_claims& claims = claims_.at(chosen);
  if (!probe_.holds(claims.is_seen)) return "C++ does not see it as a C type";
  const auto is_misplaced = [this](const member_claims& member) {
    return probe_.holds(member.is_seen) && !probe_.holds(member.is_in_place);
  };
  if (!probe_.holds(claims.has_layout) || std::ranges::any_of(claims.members, is_misplaced))
    return "C++ lays it out differently from C";
  const auto is_swapped = [](const field_info& field) {
    return field.type->item().is_big_endian();
  };
  return std::ranges::any_of(type.fields(), is_swapped) ? "C++ ignores its byte order" : "";
}

std::string descriptions::write(const header_survey& survey, omissions& left_out) const {
  std::string text;
  for (const chosen_type& next : chosen_.types()) {
    if (const std::string_view reason = why_unusable(*next.type); !reason.empty()) {
      left_out[next.label] = reason;
      continue;
    }
    std::string names = next.spelling;
    const std::string lines = next.type->is_record()
                                  ? write_record(next, claims_.at(&next), names, left_out)
                                  : write_enum(next, claims_.at(&next), names);
    if (lines.empty()) continue;
    const std::string guard = guard_of(next);
    text += concat("#ifndef ", guard, "\n#define ", guard, '\n', survey.shielded(names, lines),
                   "#endif\n\n");
  }
  return text;
}

std::string descriptions::write_record(const chosen_type& record, const type_claims& claims,
                                       std::string& names, omissions& left_out) const {
  std::vector<std::string> arguments{record.spelling};
  std::string assertions;
  if (!is_empty_struct(*record.type))
    assertions = concat("static_assert(", size_and_alignment(record), ");\n");
  const member_claims* member = claims.members.data();
  for (const field_info& field : record.type->fields()) {
    const bool is_seen = probe_.holds(member++->is_seen);
    if (!is_seen || arguments.size() > detail::max_described_members) {
      left_out[concat(record.label, '.', field.name)] =
          is_seen ? "a description has at most 512 members" : "C++ does not see this member";
      continue;
    }
    arguments.emplace_back(field.name);
    names += concat(' ', field.name);
    if (has_offset(field)) assertions += concat("static_assert(", offset_of(record, field), ");\n");
  }
  const std::string dispute =
      detail::is_disputed(*record.type)
          ? concat("template <>\ninline constexpr bool mortise::detail::is_passed_differently<",
                   record.spelling, "> = true;\n")
          : "";
  return dispute + macro_call("MORTISE_STRUCT", arguments) + assertions;
}

std::string descriptions::write_enum(const chosen_type& enumeration, const type_claims& claims,
                                     std::string& names) const {
  std::vector<std::string> arguments{enumeration.spelling};
  const member_claims* member = claims.members.data();
  for (const enumerator& constant : enumeration.type->enumerators()) {
    if (!probe_.holds(member++->is_seen)) continue;
    arguments.push_back(qualified_name(enumeration, constant));
    names += concat(' ', constant.name);
  }
  if (arguments.size() == 1) return {};
  return concat(macro_call("MORTISE_ENUM", arguments), "static_assert(",
                size_and_alignment(enumeration), ");\n");
}

}  // namespace MORTISE_NAMESPACE::cli
