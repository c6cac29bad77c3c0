// Macros that name members.
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "src/cdecl/literals.h"
#include "src/cdecl/macros.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// Nothing if the path leaves the record, as it does through a pointer.
std::optional<field_info> follow_path(scope& names, const ctype& record,
                                      std::span<const token> path) {
  field_info reached{.name = {}, .type = &record};
  bool is_const = false;
  for (const token& step : path) {
    const ctype& outer = *reached.type;
    const std::size_t start = reached.bit_offset;
    if (step.kind == token_kind::identifier) {
      const field_info* const member = outer.field(step.name->name);
      if (member == nullptr || !member->type->is_complete()) return std::nullopt;
      reached = *member;
    } else if (step.kind == token_kind::number) {
      const result<number_literal> index = read_number(step.text, names.machine);
      if (!index || index->is_real || !outer.has_elements() || index->integer >= outer.length())
        return std::nullopt;
      const std::size_t bits = 8 * outer.element().size();
      reached = {{}, &outer.element(), static_cast<std::size_t>(index->integer) * bits, bits};
    } else {
      continue;
    }
    reached.bit_offset += start;
    is_const |= reached.type->is_const();
  }
  if (is_const) reached.type = &names.const_of(*reached.type);
  reached.is_alias = true;
  return reached;
}

std::vector<const ctype*> all_records(const scope& names) {
  std::unordered_set<const ctype*> seen;
  std::vector<const ctype*> records;
  const auto reach = [&](const ctype* type) {
    while (type->kind() == type_kind::pointer || type->has_elements()) type = &type->element();
    if (type->is_record() && seen.insert(&type->canonical()).second)
      records.push_back(&type->canonical());
  };
  for (const declaration* const next : names.all()) {
    if (next->type != nullptr) reach(next->type);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the vector grows meanwhile.
  for (std::size_t next = 0; next < records.size(); ++next) {
    for (const field_info& field : records[next]->fields()) reach(field.type);
  }
  return records;
}

}  // namespace

// path: name ("." name | "[" number "]")*
bool is_member_path(std::span<const token> expansion) {
  const auto take = [&expansion](token_kind wanted) {
    const bool is_next = !expansion.empty() && expansion.front().kind == wanted;
    if (is_next) expansion = expansion.subspan(1);
    return is_next;
  };
  bool is_path = take(token_kind::identifier);
  while (is_path && !expansion.empty()) {
    is_path = take(punctuator('.'))
                  ? take(token_kind::identifier)
                  : take(punctuator('[')) && take(token_kind::number) && take(punctuator(']'));
  }
  return is_path;
}

void add_macro_fields(scope& names, std::span<const member_macro> macros) {
  std::unordered_multimap<std::string_view, const member_macro*> by_first_member;
  for (const member_macro& macro : macros)
    by_first_member.emplace(macro.path[0].name->name, &macro);
  for (const ctype* const record : all_records(names)) {
    std::vector<field_info> added;
    for (const field_info& first : record->fields()) {
      for (auto [next, end] = by_first_member.equal_range(first.name); next != end; ++next) {
        const auto& [name, path] = *next->second;
        const bool is_taken =
            record->field(name) != nullptr || record->macro_field(name) != nullptr;
        if (const auto field = is_taken ? std::nullopt : follow_path(names, *record, path))
          added.emplace_back(*field).name = name;
      }
    }
    if (added.empty()) continue;
    type_data& data = type_access::mutable_data(const_cast<ctype&>(*record));
    if (data.macro_fields != nullptr)
      added.insert(added.end(), data.macro_fields->begin(), data.macro_fields->end());
    data.macro_fields = &names.keep(
        std::span<const field_info>{names.type_arena->copy(std::span<const field_info>{added})});
    names.note_change();
  }
}

}  // namespace MORTISE_NAMESPACE::detail
