// Name tables. A value's destructor may use the table that held the value, so each change is
// completed before any value is released.
#include "src/state/name_table.h"

#include <algorithm>
#include <unordered_map>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/memory.h>

#include "src/state/core.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

struct name_hash : std::hash<std::string_view> {
  using is_transparent = void;
};

struct table_object : object {
  struct entry {
    ref<object> held;
    std::uint64_t order;
  };
  using map = std::unordered_map<std::string, entry, name_hash, std::equal_to<>>;

  explicit table_object(std::uint64_t owner) : object{table}, interpreter_id{owner} {}

  static constexpr object_operations table{"name table", &delete_object<table_object>, nullptr,
                                           nullptr};
  const std::uint64_t interpreter_id;
  std::uint64_t next_order = 0;
  map entries;
};

table_object& as_table(object& table) { return static_cast<table_object&>(table); }
const table_object& as_table(const object& table) {
  return static_cast<const table_object&>(table);
}

std::vector<table_object::map::value_type*> in_order(table_object::map& entries) {
  std::vector<table_object::map::value_type*> sorted;
  sorted.reserve(entries.size());
  for (auto& entry : entries) sorted.push_back(&entry);
  std::ranges::sort(sorted, {}, [](const auto* entry) { return entry->second.order; });
  return sorted;
}

}  // namespace

ref<object> make_table(std::uint64_t interpreter_id) {
  return ref<object>::adopt(new table_object{interpreter_id});
}

std::uint64_t owner_of(const object& table) noexcept { return as_table(table).interpreter_id; }

ref<object> find_in(const object& table, std::string_view name) {
  const auto found = as_table(table).entries.find(name);
  return found != as_table(table).entries.end() ? found->second.held : ref<object>{};
}

void set_in(object& table, std::string_view name, ref<object> held) {
  table_object& self = as_table(table);
  this_os_thread()->note_table_change();
  const auto place =
      self.entries.try_emplace(std::string{name}, ref<object>{}, self.next_order++).first;
  std::swap(place->second.held, held);
}

bool erase_from(object& table, std::string_view name) {
  table_object& self = as_table(table);
  const auto found = self.entries.find(name);
  if (found == self.entries.end()) return false;
  this_os_thread()->note_table_change();
  const auto dropped = self.entries.extract(found);
  return true;
}

bool clear_table(const ref<object>& table) {
  if (!table) return false;
  table_object::map entries = std::exchange(as_table(*table).entries, {});
  this_os_thread()->note_table_change();
  for (auto sorted = in_order(entries); !sorted.empty(); sorted.pop_back())
    sorted.back()->second.held = {};
  return !entries.empty();
}

result<ref<object>> name_table_handle::find_held(std::string_view name) const {
  MORTISE_TRY(attached_to(owner_of(*table_)));
  if (ref<object> found = find_in(*table_, name)) return found;
  return fail(errc::not_found, "there is no '", name, "' in the table");
}

result<void> name_table_handle::set_held(std::string_view name, ref<object> held) const {
  MORTISE_TRY(attached_to(owner_of(*table_)));
  return unless_out_of_memory(
      [&] { return set_in(*table_, name, std::move(held)), result<void>{}; });
}

result<bool> name_table_handle::contains(std::string_view name) const {
  MORTISE_TRY(attached_to(owner_of(*table_)));
  return as_table(*table_).entries.contains(name);
}

result<bool> name_table_handle::erase(std::string_view name) const {
  MORTISE_TRY(attached_to(owner_of(*table_)));
  return erase_from(*table_, name);
}

result<void> name_table_handle::clear() const {
  MORTISE_TRY(attached_to(owner_of(*table_)));
  clear_table(table_);
  return {};
}

result<std::vector<std::string>> name_table_handle::names() const {
  MORTISE_TRY(attached_to(owner_of(*table_)));
  std::vector<std::string> all;
  for (const auto* entry : in_order(as_table(*table_).entries)) all.push_back(entry->first);
  return all;
}

}  // namespace MORTISE_NAMESPACE::detail
