// The key by which a native module finds its own state in each interpreter, like CPython's
// modules_by_index.
#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>
#include <utility>

#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE {
namespace detail {

class module_key {
 public:
  constexpr explicit module_key(std::string_view name) noexcept : name_{name} {}

  std::string_view name() const noexcept { return name_; }
  // Assigned at first use, and the same in every interpreter.
  std::size_t index() const noexcept;

 private:
  std::string_view name_;
  mutable std::atomic<std::size_t> number_{0};  // the index + 1, or 0 until an index is assigned
};

struct loaded_module : object {
  using object::object;

  ref<object> module;
  std::size_t order = 0;
};

template <class State>
struct module_with : loaded_module {
  template <class... Arguments>
  explicit module_with(Arguments&&... arguments)
      : loaded_module{table}, state(std::forward<Arguments>(arguments)...) {}

  static constexpr object_operations table{"module", &delete_object<module_with>, nullptr, nullptr};
  State state;
};

}  // namespace detail

// Define one static object for each module:
// `constinit module_definition<counters> definition{"stats"};`
template <class State>
class module_definition : public detail::module_key {
 public:
  using module_key::module_key;
};

}  // namespace MORTISE_NAMESPACE
