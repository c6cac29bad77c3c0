// The members of a table that `mortise bind` writes: one function or variable of a library each.
//
// Each keeps its library open, and looks its symbol up when it is first used, so a symbol that an
// older library lacks is an error only there. Any number of threads may use one.
#pragma once

#include <atomic>
#include <type_traits>
#include <utility>

#include <mortise/call/library.h>

namespace mortise {
namespace detail {

// Compiled once, since a table makes, copies and destroys hundreds of these.
class library_symbol {
 public:
  // `name` is a literal.
  library_symbol(const library& from, const char* name) noexcept;
  library_symbol(const library_symbol& other) noexcept;
  library_symbol& operator=(const library_symbol& other) noexcept;
  ~library_symbol();

 protected:
  void* known_address() const noexcept { return address_.load(std::memory_order_relaxed); }
  // These leave errno as it was.
  result<void*> find_code() const;
  result<void*> find_data(const ctype& type) const;
  const ref<object>& keeper() const noexcept { return from_.opened_; }

 private:
  library from_;
  const char* name_;
  mutable std::atomic<void*> address_{nullptr};
};

template <class Parts>
class library_call;

template <bool IsVariadic, class Result, class... Parameters>
class library_call<signature_parts<IsVariadic, Result, Parameters...>> : public library_symbol {
  using pointer =
      std::conditional_t<IsVariadic, Result (*)(Parameters..., ...), Result (*)(Parameters...)>;
  using typed = typed_function<std::remove_pointer_t<pointer>>;

 public:
  using library_symbol::library_symbol;

  // Whether the library has it.
  explicit operator bool() const { return find_code().has_value(); }
  // For checked() and with<>(), or to have a missing symbol as an error value.
  result<typed> get() const {
    result<void*> code = find_code();
    if (!code) return std::move(code).error();
    return typed{*code, keeper()};
  }

  // A plain call. A missing symbol fails as result::value() does. C's `f()` is called as `f(...)`.
  MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_DETAIL_MAY_THROW Result
  operator()(Parameters... arguments) const {
    return code()(arguments...);
  }
  template <class... Extra>
    requires(IsVariadic && sizeof...(Extra) != 0)
  MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_DETAIL_MAY_THROW Result operator()(Parameters... arguments,
                                                                          Extra... extra) const {
    require_c_types<Extra...>();
    return code()(arguments..., extra...);
  }

 private:
  MORTISE_DETAIL_MAY_THROW pointer code() const {
    void* address = known_address();
    if (address == nullptr) [[unlikely]]
      address = find_code().value();
    return reinterpret_cast<pointer>(address);
  }
};

}  // namespace detail

template <class Signature>
using library_function = detail::library_call<detail::signature<Signature>>;

template <class T>
class library_variable : public detail::library_symbol {
 public:
  using library_symbol::library_symbol;

  // Whether the library has it.
  explicit operator bool() const { return get().has_value(); }
  // Good as long as the library stays open.
  result<T*> get() const {
    result<void*> found = find_data(detail::lenient_type_of<T>());
    if (!found) return std::move(found).error();
    return static_cast<T*>(*found);
  }
  // A missing symbol fails as result::value() does.
  MORTISE_DETAIL_MAY_THROW T& operator*() const { return *get().value(); }
  MORTISE_DETAIL_MAY_THROW T* operator->() const { return get().value(); }
};

}  // namespace mortise
