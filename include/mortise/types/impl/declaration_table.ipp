// Builds a declaration_table from a generated header's list, and looks names up in the table.
#pragma once

#include <mortise/types/declaration_table.h>

#include <algorithm>
#include <memory>

#include <mortise/base/impl/failure.h>
#include <mortise/types/impl/factory.h>
#include <mortise/types/impl/traits_text.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

declaration declaration_from(arena& type_arena, const listed_declaration& listed,
                             const char* soname) {
  declaration made{.kind = listed.kind, .name = listed.name, .type = listed.type};
  if (listed.kind == declaration_kind::set_aside) {
    made.reason = listed.symbol_or_reason;
  } else if (listed.kind == declaration_kind::constant) {
    made.value = &listed.value;
  } else if (listed.symbol_or_reason != nullptr) {
    made.symbol = listed.symbol_or_reason;
    if (listed.traits != nullptr)
      made.type = &with_traits_in(type_arena, *made.type, listed.traits);
    void* const address = listed.code != nullptr ? listed.code() : nullptr;
    if (made.symbol != made.name || soname != nullptr || address != nullptr)
      made.type =
          &make_renamed(type_arena, *made.type, {made.name, made.symbol, nullptr, soname, address});
  }
  return made;
}

}  // namespace
}  // namespace detail

declaration_table::declaration_table(std::span<const detail::listed_declaration> listed,
                                     const char* soname)
    : type_arena_{detail::arena::create().release()} {
  declaration* const made = type_arena_->allocate<declaration>(listed.size());
  const std::span sorted{type_arena_->allocate<const declaration*>(listed.size()), listed.size()};
  for (std::size_t index = 0; index < listed.size(); ++index)
    sorted[index] = std::construct_at(
        made + index, detail::declaration_from(*type_arena_, listed[index], soname));
  std::ranges::sort(sorted, {}, &declaration::name);
  sorted_ = sorted;
}

result<const declaration&> declaration_table::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(sorted_, name, {}, &declaration::name);
  if (found == sorted_.end() || (*found)->name != name)
    return detail::fail(errc::not_found, "'", name, "' is not among these bindings");
  if ((*found)->kind == declaration_kind::set_aside)
    return detail::fail(errc::unsupported, "'", name, "' was left out: ", (*found)->reason);
  return **found;
}

result<const ctype&> declaration_table::type(std::string_view name) const {
  MORTISE_TRY_LET(found, find(name));
  return *found.type;
}

result<const constant&> declaration_table::evaluate(std::string_view name) const {
  MORTISE_TRY_LET(found, find(name));
  if (found.value == nullptr)
    return detail::fail(errc::type_mismatch, "'", name, "' is not a constant");
  return *found.value;
}

}  // namespace MORTISE_NAMESPACE
