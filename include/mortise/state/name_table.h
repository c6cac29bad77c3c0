// A map from names to the host's values: a module table, builtins, or a dictionary.
//
// Copies share one table. A table belongs to one interpreter, and every operation fails unless the
// calling thread is attached to that interpreter.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mortise/state/host_values.h>
#include <mortise/value/builtin_host.h>

namespace MORTISE_NAMESPACE {
namespace detail {

class name_table_handle {
 public:
  explicit name_table_handle(ref<object> table) noexcept : table_{std::move(table)} {}

  bool operator==(const name_table_handle& other) const noexcept {
    return table_.get() == other.table_.get();
  }

  result<bool> contains(std::string_view name) const;
  // Returns whether the name was present.
  result<bool> erase(std::string_view name) const;
  result<void> clear() const;
  // The names, in the order in which they were first set.
  result<std::vector<std::string>> names() const;

  const ref<object>& table() const noexcept { return table_; }

 protected:
  result<ref<object>> find_held(std::string_view name) const;
  result<void> set_held(std::string_view name, ref<object> held) const;

 private:
  ref<object> table_;
};

}  // namespace detail

template <state_host Host>
class basic_name_table : public detail::name_table_handle {
  using values = detail::host_values<Host>;

 public:
  using context = typename values::context;
  using value_type = typename Host::value;
  using name_table_handle::name_table_handle;

  // Returns errc::not_found if the name is not in the table.
  result<value_type> get(std::string_view name, context in = values::no_context()) const {
    return values::value_of(in, find_held(name));
  }
  result<void> set(std::string_view name, const value_type& kept,
                   context in = values::no_context()) const {
    result<ref<object>> held = values::keep(in, kept);
    if (!held) return std::move(held).error();
    return set_held(name, *std::move(held));
  }
};

using name_table = basic_name_table<builtin_host>;

}  // namespace MORTISE_NAMESPACE
