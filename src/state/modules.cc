// An interpreter's tables, modules_by_index and exit handlers.
#include <mortise/base/impl/failure.h>

#include "src/state/core.h"
#include "src/state/name_table.h"

namespace MORTISE_NAMESPACE::detail {

std::size_t module_key::index() const noexcept {
  static constinit std::atomic<std::size_t> last_number{0};
  std::size_t known = number_.load(std::memory_order_relaxed);
  if (known != 0) [[likely]]
    return known - 1;
  const std::size_t fresh = ++last_number;
  return (number_.compare_exchange_strong(known, fresh) ? fresh : known) - 1;
}

ref<object> interpreter_core::table(table_role role) {
  if (role == table_role::unassigned) return make_table(id);
  ref<object>& kept = tables[static_cast<std::size_t>(role)];
  if (!kept) kept = make_table(id);
  return kept;
}

result<ref<object>> interpreter_handle::table(table_role role) const {
  MORTISE_TRY(attached_to(core_->id));
  return core_->table(role);
}

result<void> interpreter_handle::replace_table(table_role role, const ref<object>& table) const {
  MORTISE_TRY(attached_to(core_->id));
  if (owner_of(*table) != core_->id) {
    return fail(errc::invalid_argument, "this table belongs to interpreter ", owner_of(*table),
                ", not to ", core_->id);
  }
  ++core_->table_changes;
  core_->tables[static_cast<std::size_t>(role)] = table;
  return {};
}

result<const std::uint64_t&> interpreter_handle::table_changes() const {
  MORTISE_TRY(attached_to(core_->id));
  return core_->table_changes;
}

result<loaded_module*> interpreter_handle::loaded(const module_key& definition) const {
  MORTISE_TRY(attached_to(core_->id));
  const std::size_t index = definition.index();
  return index < core_->modules_by_index.size() ? core_->modules_by_index[index].get() : nullptr;
}

result<void> interpreter_handle::check_new_module(const module_key& definition) const {
  MORTISE_TRY_LET(earlier, loaded(definition));
  if (earlier == nullptr) return {};
  return fail(errc::conflict, "the module '", definition.name(), "' is already in interpreter ",
              core_->id, "; remove it first");
}

result<void> interpreter_handle::insert_module(const module_key& definition,
                                               ref<loaded_module> added) const {
  // Checked again, because the constructor of the module's state may have added the module.
  MORTISE_TRY(check_new_module(definition));
  const std::size_t index = definition.index();
  if (index >= core_->modules_by_index.size()) core_->modules_by_index.resize(index + 1);
  added->order = core_->modules_added++;
  core_->modules_by_index[index] = std::move(added);
  return {};
}

result<bool> interpreter_handle::remove_module(const module_key& definition) const {
  MORTISE_TRY_LET(found, loaded(definition));
  if (found != nullptr) core_->modules_by_index[definition.index()] = {};
  return found != nullptr;
}

result<void> interpreter_handle::add_exit_task(ref<task> handler) const {
  MORTISE_TRY_LET(thread, attached_to(core_->id));
  if (core_->is_closed_to(thread)) return core_->closed_error();
  core_->exit_handlers.push_back(std::move(handler));
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
