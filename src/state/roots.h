// The list of the host's values that one interpreter holds, for tracing collectors.
#pragma once

#include <mutex>

#include <mortise/state/host_values.h>

namespace MORTISE_NAMESPACE::detail {

// The head of a circular list. It has a mutex of its own, because a thread that is not attached can
// release a held value. Each value keeps the list alive.
struct root_list : object {
  root_list() noexcept : object{table} { collector_links[0] = collector_links[1] = this; }

  // Moves `held` here from any other list.
  void add(held_value& held) noexcept;

  static constexpr object_operations table{"roots", &delete_object<root_list>, nullptr, nullptr};
  std::mutex mutex;
};

}  // namespace MORTISE_NAMESPACE::detail
