#include "src/cli/bind/selection.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::cli {
namespace {

using detail::concat;
using detail::entry;

bool is_tagged(const ctype& type) {
  return type.is_record() || type.kind() == type_kind::enumeration;
}

const ctype& innermost(const ctype& type) {
  const bool has_inner = type.kind() == type_kind::array || type.kind() == type_kind::pointer;
  return has_inner ? innermost(type.element()) : type.canonical();
}

// A tag matches with its keyword or without.
// Whether the first element of a shell's pattern matches the letter. Removes that element.
bool take_match(std::string_view& pattern, char letter) {
  const bool is_negated = pattern.starts_with("[!") || pattern.starts_with("[^");
  const std::size_t first = is_negated ? 2 : 1;
  const std::size_t close = pattern[0] == '[' ? pattern.find(']', first + 1) : pattern.npos;
  if (close == pattern.npos) {
    const char wanted = std::exchange(pattern, pattern.substr(1))[0];
    return wanted == '?' || wanted == letter;
  }
  bool is_in_set = false;
  for (std::size_t at = first; at < close; ++at) {
    const char lowest = pattern[at];
    if (pattern[at + 1] == '-' && at + 2 < close) at += 2;
    is_in_set |= lowest <= letter && letter <= pattern[at];
  }
  pattern.remove_prefix(close + 1);
  return is_in_set != is_negated;
}

// As fnmatch(), which Windows lacks.
bool matches_whole(std::string_view pattern, std::string_view name) {
  std::optional<std::pair<std::string_view, std::string_view>> after_star;
  while (!name.empty() || pattern.starts_with('*')) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star.emplace(pattern, name);
    } else if (!pattern.empty() && take_match(pattern, name[0])) {
      name.remove_prefix(1);
    } else if (after_star) {
      after_star->second.remove_prefix(1);
      std::tie(pattern, name) = *after_star;
    } else {
      return false;
    }
  }
  return pattern.empty();
}

bool matches(const std::string& pattern, std::string_view name) {
  return matches_whole(pattern, name) || matches_whole(pattern, name.substr(name.find(' ') + 1));
}

// `named` is a C++ type that is `through` itself, or leads to it by arrays and pointers.
std::string innermost_of(const std::string& named, const ctype& through) {
  return is_tagged(through) ? named : concat("mortise::innermost_type<", named, '>');
}

}  // namespace

selection::selection(const detail::scope& names, const header_survey& survey,
                     const bind_request& asked)
    : names_{names}, asked_{asked} {
  std::vector<const entry*> all;
  for (const declaration* next : names.all()) all.push_back(static_cast<const entry*>(next));
  for (const entry* next : all) {
    if (next->type == nullptr || next->original != nullptr) continue;
    if (next->kind == declaration_kind::tag || next->kind == declaration_kind::type_name)
      type_names_[next->name] = next;
    if (next->kind == declaration_kind::type_name || next->kind == declaration_kind::variable)
      first_users_.emplace(&innermost(*next->type), next);
  }

  std::set<std::string> unmatched{asked.only.begin(), asked.only.end()};
  for (const entry* next : all) {
    if (!survey.is_own(next->file)) continue;
    bool is_asked_for = asked.only.empty();
    for (const std::string& pattern : asked.only) {
      if (!matches(pattern, next->name)) continue;
      is_asked_for = true;
      unmatched.erase(pattern);
    }
    if (is_asked_for && !is_skipped(next->name)) add_needed(*next);
  }
  if (!unmatched.empty()) {
    throw exception{detail::fail(errc::not_found, "--only '", *unmatched.begin(),
                                 "' matches nothing that the header declares")};
  }

  // In the order of the source, which no address affects.
  for (const entry* next : all) {
    if (next->type != nullptr) choose(innermost(*next->type));
    if (wanted_.contains(next)) declarations_.push_back(next);
  }
}

const chosen_type* selection::find(const ctype& type) const {
  const auto place = places_.find(&type.canonical());
  return place == places_.end() ? nullptr : &types_[place->second];
}

bool selection::is_skipped(std::string_view name) const {
  return std::ranges::any_of(asked_.skipped,
                             [name](const std::string& pattern) { return matches(pattern, name); });
}

void selection::add_needed(const entry& next) {
  wanted_.insert(&next);
  if (next.original != nullptr) wanted_.insert(next.original);
  if (next.type != nullptr) reach(*next.type);
}

// Iterative, since linked structs can reach any depth.
void selection::reach(const ctype& start) {
  const auto want_name = [this](const ctype& type) {
    const auto named = type_names_.find(type.declared_name());
    if (named != type_names_.end() && !is_skipped(named->first)) wanted_.insert(named->second);
  };
  for (std::vector<const ctype*> pending{&start}; !pending.empty();) {
    const ctype& type = pending.back()->canonical();
    want_name(*pending.back());
    pending.pop_back();
    const bool has_skipped_name = is_tagged(type) && is_skipped(type.declared_name());
    if (has_skipped_name || !reached_.insert(&type).second) continue;
    want_name(type);
    pending.push_back(&type.element());
    if (const auto outer = names_.enclosing_records.find(&type);
        outer != names_.enclosing_records.end())
      pending.push_back(outer->second);
    for (const ctype* parameter : type.parameters()) pending.push_back(parameter);
    for (const field_info& field : type.fields()) pending.push_back(field.type);
  }
}

void selection::choose(const ctype& canonical) {
  if (!is_tagged(canonical) || !canonical.is_complete()) return;
  if (!reached_.contains(&canonical) || places_.contains(&canonical)) return;
  if (const auto outer = names_.enclosing_records.find(&canonical);
      outer != names_.enclosing_records.end()) {
    return name_nested(canonical, *outer->second);
  }
  const std::string name{canonical.declared_name()};
  if (const auto named = type_names_.find(name); named != type_names_.end()) {
    add_type({named->second->type, name, std::string{canonical.tag()}, name, false});
  } else if (const auto user = first_users_.find(&canonical);
             name.empty() && user != first_users_.end()) {
    const std::string label{user->second->name};
    const bool is_variable = user->second->kind == declaration_kind::variable;
    const std::string spelling =
        innermost_of(is_variable ? concat("decltype(::", label, ')') : label, *user->second->type);
    add_type({&canonical, spelling, spelling, label, false});
  }
}

// C gives a nested tag file scope, and C++ that of the struct around it.
void selection::name_nested(const ctype& canonical, const ctype& outer) {
  choose(outer);
  if (places_.contains(&canonical)) return;  // With the members of `outer`.
  const chosen_type* const around = find(outer);
  if (around == nullptr || canonical.tag().empty()) return;
  const std::string name{canonical.declared_name()};
  const std::string scope = concat(around->scope, "::", canonical.tag());
  add_type({&canonical, concat(name.substr(0, name.find(' ') + 1), scope), scope, name, true});
}

// Also adds the types that only a member of this one can name.
void selection::add_type(chosen_type chosen) {
  const ctype& type = chosen.type->canonical();
  const std::string scope = chosen.scope;
  const std::string label = chosen.label.substr(chosen.label.find(' ') + 1);
  places_[&type] = types_.size();
  types_.push_back(std::move(chosen));
  for (const field_info& field : type.fields()) {
    const ctype& inner = innermost(*field.type);
    const auto outer = names_.enclosing_records.find(&inner);
    if (outer == names_.enclosing_records.end() || places_.contains(&inner) ||
        !reached_.contains(&inner)) {
      continue;
    }
    const bool has_name = !inner.declared_name().empty();
    if (has_name && !outer->second->declared_name().empty()) continue;
    const std::string spelling =
        innermost_of(concat("decltype(", scope, "::", field.name, ')'), *field.type);
    add_type({&inner, spelling, spelling,
              has_name ? std::string{inner.declared_name()} : concat(label, '.', field.name),
              true});
  }
}

}  // namespace MORTISE_NAMESPACE::cli
