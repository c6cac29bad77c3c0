// Objects that are created at first use. A function-local static is not safe for this: a fork while
// another thread holds the static's initialisation guard would hang the child.
#pragma once

#include <atomic>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// Declare each lazy<T> constinit. Its T is not destroyed at exit, when threads may still use it.
template <class T>
class lazy {
 public:
  // `make()` returns a new T. Racing threads may each call it; all results but one are deleted.
  template <class Make>
  T& get(Make make) {
    T* existing = object_.load(std::memory_order_acquire);
    if (existing != nullptr) [[likely]]
      return *existing;
    T* const created = make();
    if (object_.compare_exchange_strong(existing, created)) return *created;
    delete created;
    return *existing;
  }
  T& get() {
    return get([] { return new T; });
  }
  // Null before first use.
  T* peek() const noexcept { return object_.load(std::memory_order_acquire); }
  // For a plug-in that is being unloaded.
  void destroy() noexcept { delete object_.exchange(nullptr); }

 private:
  std::atomic<T*> object_{nullptr};
};

}  // namespace MORTISE_NAMESPACE::detail
