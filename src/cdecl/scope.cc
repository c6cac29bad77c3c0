#include "src/cdecl/scope.h"

#include <algorithm>
#include <cmath>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/header_source.h"

namespace MORTISE_NAMESPACE::detail {

bool have_same_value(const constant& a, const constant& b) noexcept {
  const bool are_same_reals = a.real == b.real || (std::isnan(a.real) && std::isnan(b.real));
  return a.kind == b.kind && a.integer == b.integer && a.string == b.string && are_same_reals;
}

std::string_view first_cause(std::string_view reason) noexcept {
  const std::string_view line = first_line(reason);
  const std::size_t link = line.rfind(was_set_aside);
  return link == std::string_view::npos ? line : line.substr(link + was_set_aside.size());
}

scope::scope(target for_machine) : machine{for_machine} {
  table_.resize(1024);
  for (std::size_t id = 0; id < scalar_count; ++id)
    basics_[id] = &scalar_type(static_cast<scalar>(id), machine);
  for (const keyword_spelling& spelling : keyword_spellings) {
    symbol& word = intern(spelling.name);
    word.word = spelling.meaning;
    word.is_recent_keyword = spelling.is_recent;
  }
  declare_builtins(*this);
  builtin_history_ = history_.size();
}

symbol& scope::intern(std::string_view name, std::uint32_t hash) {
  const std::size_t mask = table_.size() - 1;
  std::size_t at = hash & mask;
  for (; table_[at].number != 0; at = (at + 1) & mask) {
    if (table_[at].hash != hash) continue;
    symbol& found = *symbols_[table_[at].number - 1];
    if (found.name == name) return found;
  }
  symbol& made = keep(symbol{type_arena->copy(name)});
  symbols_.push_back(&made);
  table_[at] = {hash, static_cast<std::uint32_t>(symbols_.size())};
  if (2 * symbols_.size() > table_.size()) grow_table();
  return made;
}

std::uint32_t scope::hash_of(std::string_view name) noexcept {
  std::uint32_t hash = first_hash;
  for (const char letter : name) hash = hash_step(hash, letter);
  return hash;
}

void scope::grow_table() {
  std::pmr::vector<slot> grown(2 * table_.size(), bulk_memory());
  const std::size_t mask = grown.size() - 1;
  for (const slot& old : table_) {
    if (old.number == 0) continue;
    std::size_t at = old.hash & mask;
    while (grown[at].number != 0) at = (at + 1) & mask;
    grown[at] = old;
  }
  table_ = std::move(grown);
}

const entry& scope::bind(const symbol& name, const entry*& binding, entry made) {
  made.change = change_;
  if (made.name.empty()) made.name = name.name;
  history_.push_back({&name, &binding, binding});
  binding = &keep(made);
  return *binding;
}

const entry* scope::meaning_of(const symbol& name) noexcept {
  if (name.macro == nullptr || name.ordinary == nullptr)
    return name.macro != nullptr ? name.macro : name.ordinary;
  bool macro_wins =
      name.macro->kind != declaration_kind::set_aside || name.macro->original != nullptr;
  if (name.macro->is_compiled_macro()) {
    const definition* const hidden = definition_in(*name.ordinary);
    macro_wins = hidden != nullptr ? hidden->kind == header_item::form::static_object
                                   : name.ordinary->kind == declaration_kind::set_aside &&
                                         !name.ordinary->is_typedef;
  }
  return macro_wins ? name.macro : name.ordinary;
}

std::vector<const declaration*> scope::all() const {
  std::vector<const declaration*> listed;
  for (const auto& [name, binding, before] : std::span{history_}.subspan(builtin_history_)) {
    const bool is_first = before == nullptr || before->change == 0;
    const bool is_hidden = binding != &name->tag && *binding != meaning_of(*name);
    if (is_first && !is_hidden) listed.push_back(*binding);
  }
  return listed;
}

void scope::begin_question() noexcept {
  history_before_change_ = history_.size();
  symbols_before_change_ = symbols_.size();
  memory_before_change_ = type_arena->memory().mark();
  defined_.clear();
  has_other_change_ = false;
}

void scope::begin_change() noexcept {
  ++change_;
  first_firm_change_ = 1;
  begin_question();
}

void scope::end_change() {
  if (history_.size() == history_before_change_ && defined_.empty() && !has_other_change_)
    return roll_back();
  known_types.clear();
  known_values.clear();
}

void scope::roll_back() {
  for (; history_.size() > history_before_change_; history_.pop_back())
    *history_.back().slot = history_.back().before;
  for (ctype* type : std::exchange(defined_, {})) undefine(*type);
  while (symbols_.size() > symbols_before_change_) forget_newest_symbol();

  bump_memory& memory = type_arena->memory();
  if (memory.mark() == memory_before_change_) return;
  const auto is_new = [&](const void* address) {
    return memory.was_allocated_since(memory_before_change_, address);
  };
  for (derivation& each : derived_) {
    if (each.made != nullptr && is_new(each.made)) each = {};
  }
  std::erase_if(unusable_types,
                [&](const auto& each) { return is_new(each.first) || is_new(each.second.data()); });
  std::erase_if(enclosing_records,
                [&](const auto& each) { return is_new(each.first) || is_new(each.second); });
  std::erase_if(member_constants, [&](const auto& each) { return is_new(each.second); });
  std::erase_if(transparent_unions, is_new);
  memory.rewind(memory_before_change_);
  note_reused_addresses();
}

// Later symbols that probed past its place move up, so that no search stops short of them.
void scope::forget_newest_symbol() {
  const std::size_t mask = table_.size() - 1;
  std::size_t hole = hash_of(symbols_.back()->name) & mask;
  while (table_[hole].number != symbols_.size()) hole = (hole + 1) & mask;
  for (std::size_t at = (hole + 1) & mask; table_[at].number != 0; at = (at + 1) & mask) {
    if (((at - table_[at].hash) & mask) >= ((at - hole) & mask))
      table_[std::exchange(hole, at)] = table_[at];
  }
  table_[hole] = {};
  symbols_.pop_back();
}

template <class Fits, class Make>
result<const ctype&> scope::derive(const ctype& from, std::uintptr_t how, Fits fits, Make make) {
  derivation& known =
      derived_[(reinterpret_cast<std::uintptr_t>(&from) + how) * 0x9e3779b97f4a7c15 >> 54];
  if (known.from != &from || known.how != how || !fits(*known.made)) {
    MORTISE_TRY_LET(made, make());
    known = {&from, how, &made};
  }
  return *known.made;
}

result<const ctype&> scope::pointer_to(const ctype& pointee) {
  const auto fits = [](const ctype& made) {
    return made.kind() == type_kind::pointer && !made.is_const();
  };
  return derive(pointee, ~std::uintptr_t{0}, fits,
                [&] { return make_pointer(*type_arena, pointee); });
}

const ctype& scope::const_of(const ctype& type) {
  const auto fits = [](const ctype& made) { return made.is_const(); };
  return *derive(type, ~std::uintptr_t{1}, fits,
                 [&] { return result<const ctype&>{make_const(*type_arena, type)}; });
}

result<const ctype&> scope::array_of(const ctype& element, std::size_t length, bool has_length) {
  const auto fits = [=](const ctype& made) {
    return made.kind() == type_kind::array && made.length() == length &&
           made.is_complete() == has_length;
  };
  return derive(element, length, fits,
                [&] { return make_array(*type_arena, element, length, has_length); });
}

result<const ctype&> scope::function_of(const ctype& returns,
                                        std::span<const ctype* const> parameters,
                                        more_arguments more) {
  auto hash = static_cast<std::uintptr_t>(more);
  for (const ctype* parameter : parameters)
    hash = hash * 31 + reinterpret_cast<std::uintptr_t>(parameter);
  const auto fits = [=](const ctype& made) {
    return made.kind() == type_kind::function && std::ranges::equal(made.parameters(), parameters);
  };
  return derive(returns, hash, fits,
                [&] { return make_function(*type_arena, returns, parameters, more); });
}

std::string_view scope::why_unusable(const ctype& type) const {
  if (type.is_complete() || unusable_types.empty()) return {};
  const auto found = unusable_types.find(&type.canonical());
  return found == unusable_types.end() ? std::string_view{} : found->second;
}

}  // namespace MORTISE_NAMESPACE::detail
