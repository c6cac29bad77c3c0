// Objects that are made at first use. A function's own static would do, but a fork while another
// thread holds that static's guard would hang the child.
#pragma once

#include <atomic>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// Declare it constinit. The object is never destroyed, since threads may use it during exit.
template <class T>
class lazy {
 public:
  // `make()` gives a new T. Threads that race may each call it, and all but one result is deleted.
  template <class Make>
  T& get(Make make) {
    T* known = held_.load(std::memory_order_acquire);
    if (known != nullptr) [[likely]]
      return *known;
    T* const made = make();
    if (held_.compare_exchange_strong(known, made)) return *made;
    delete made;
    return *known;
  }
  T& get() {
    return get([] { return new T; });
  }
  // Null before first use.
  T* peek() const noexcept { return held_.load(std::memory_order_acquire); }
  // For a plug-in that is being unloaded.
  void destroy() noexcept { delete held_.exchange(nullptr); }

 private:
  std::atomic<T*> held_{nullptr};
};

}  // namespace MORTISE_NAMESPACE::detail
