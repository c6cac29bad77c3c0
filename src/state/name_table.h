// The object behind a name_table. Callers must hold the lock of the table's interpreter.
#pragma once

#include <cstdint>
#include <string_view>

#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

ref<object> make_table(std::uint64_t interpreter_id);
std::uint64_t owner_of(const object& table) noexcept;

// Returns null if the name is not in the table.
ref<object> find_in(const object& table, std::string_view name);
void set_in(object& table, std::string_view name, ref<object> held);
bool erase_from(object& table, std::string_view name);
// Releases the values, newest first. `table` may be null. Returns whether there were any entries.
bool clear_table(const ref<object>& table);

}  // namespace MORTISE_NAMESPACE::detail
