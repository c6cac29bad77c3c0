// owned<T, Destructor>: a C pointer, with the C function that frees it.
#pragma once

#include <type_traits>
#include <utility>

#include <mortise/base/result.h>

namespace MORTISE_NAMESPACE {

// Can be moved but not copied. It stores a copy of the destructor, so a destructor that is a typed
// function or a table's member keeps its library open.
template <class T, class Destructor>
class owned {
 public:
  owned(T* pointer, Destructor destructor) noexcept
      : pointer_{pointer}, destructor_{std::move(destructor)} {}
  owned(owned&& other) noexcept
      : pointer_{other.release()}, destructor_{std::move(other.destructor_)} {}
  owned& operator=(owned&& other) noexcept {
    if (this == &other) return *this;
    reset();
    pointer_ = other.release();
    destructor_ = std::move(other.destructor_);
    return *this;
  }
  ~owned() { reset(); }

  T* get() const noexcept { return pointer_; }
  T* operator->() const noexcept { return pointer_; }
  // Converts to the pointer, so it can be passed and tested like a pointer. The conversion is
  // deleted for a temporary, whose pointer would dangle.
  operator T*() const& noexcept { return pointer_; }
  operator T*() const&& = delete;

  // Returns the pointer and gives up ownership, without freeing it.
  T* release() noexcept { return std::exchange(pointer_, nullptr); }
  // Frees the pointer now, unless it is null. What the destructor returns is ignored.
  void reset() noexcept {
    if (pointer_ != nullptr) (void)destructor_(release());
  }

 private:
  T* pointer_;
  Destructor destructor_;
};

namespace detail {

// A destructor must not throw. So a table's member is looked up now, and is called without the
// table's check.
template <class Destructor>
auto as_destructor(Destructor given) {
  if constexpr (requires { given.get().value().get(); }) {
    return given.get().value();
  } else {
    return given;
  }
}

}  // namespace detail

// `auto file = own(fopen(path, "r"), fclose);` The destructor is a function, a typed function or a
// table's member. If the library lacks that member, this fails as result::value() does.
template <class T, class Destructor>
auto own(T* pointer, Destructor destructor) {
  return owned{pointer, detail::as_destructor(std::move(destructor))};
}

// As above, for the result of a checked call.
template <class T, class Destructor>
auto own(result<T*> returned, Destructor destructor)
    -> result<decltype(own(*returned, destructor))> {
  if (!returned) return std::move(returned).error();
  if constexpr (requires { destructor.get().value().get(); }) {
    if (auto found = destructor.get(); !found) return std::move(found).error();
  }
  return own(*returned, std::move(destructor));
}

}  // namespace MORTISE_NAMESPACE
