// result<T> holds a T or the error that prevented it. T may be void or a reference.
//
// value() is checked: on a failure it throws mortise::exception or, if exceptions are disabled,
// prints the message and aborts. The other accessors are unchecked: `*` and `->` require a success,
// and error() requires a failure.
#pragma once

#include <new>
#include <type_traits>
#include <utility>

#include <mortise/base/error.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// A type T with a spare bit pattern specialises this class, so that result<T> is as small as T.
template <class T>
class result_storage {
 public:
  template <class From>
  constexpr result_storage(std::in_place_t, From&& from)
      : held_(std::forward<From>(from)), succeeded_{true} {}
  explicit result_storage(error&& failure) noexcept : failure_{std::move(failure)} {}
  result_storage(const result_storage& other)
    requires std::is_copy_constructible_v<T>
      : succeeded_{other.succeeded_} {
    if (succeeded_) {
      ::new (&held_) T(other.held_);
    } else {
      ::new (&failure_) error{other.failure_};
    }
  }
  result_storage(result_storage&& other) noexcept : succeeded_{other.succeeded_} {
    if (succeeded_) {
      ::new (&held_) T(std::move(other.held_));
    } else {
      ::new (&failure_) error{std::move(other.failure_)};
    }
  }
  result_storage& operator=(result_storage other) noexcept {
    this->~result_storage();
    ::new (this) result_storage{std::move(other)};
    return *this;
  }
  constexpr ~result_storage() {
    if (succeeded_) {
      held_.~T();
    } else {
      failure_.~error();
    }
  }

  constexpr bool succeeded() const noexcept { return succeeded_; }
  constexpr T& held() noexcept { return held_; }
  constexpr const T& held() const noexcept { return held_; }
  error& failure() noexcept { return failure_; }
  const error& failure() const noexcept { return failure_; }

 private:
  union {
    T held_;
    error failure_;
  };
  bool succeeded_ = false;
};

}  // namespace detail

template <class T>
class [[nodiscard]] result {
 public:
  template <class From = T>
    requires(!std::is_same_v<std::remove_cvref_t<From>, result> &&
             !std::is_same_v<std::remove_cvref_t<From>, mortise::error> &&
             std::is_convertible_v<From, T>)
  constexpr result(From&& from) : storage_{std::in_place, std::forward<From>(from)} {}
  result(mortise::error failure) noexcept : storage_{std::move(failure)} {}

  constexpr bool has_value() const noexcept { return storage_.succeeded(); }
  constexpr explicit operator bool() const noexcept { return has_value(); }

  MORTISE_DETAIL_MAY_THROW constexpr T& value() & {
    if (!has_value()) detail::raise(error());
    return **this;
  }
  MORTISE_DETAIL_MAY_THROW constexpr const T& value() const& {
    if (!has_value()) detail::raise(error());
    return **this;
  }
  // Returns by value, so that `auto& x = f().value()` cannot dangle.
  MORTISE_DETAIL_MAY_THROW constexpr T value() && {
    if (!has_value()) detail::raise(error());
    return std::move(storage_.held());
  }
  constexpr T value_or(const T& fallback) const { return has_value() ? **this : fallback; }

  constexpr T& operator*() & noexcept { return storage_.held(); }
  constexpr const T& operator*() const& noexcept { return storage_.held(); }
  constexpr T operator*() && noexcept { return std::move(storage_.held()); }
  constexpr T* operator->() noexcept { return &storage_.held(); }
  constexpr const T* operator->() const noexcept { return &storage_.held(); }

  const mortise::error& error() const& noexcept { return storage_.failure(); }
  mortise::error error() && noexcept { return std::move(storage_.failure()); }

 private:
  detail::result_storage<T> storage_;
};

template <>
class [[nodiscard]] result<void> {
 public:
  result() noexcept = default;
  result(mortise::error failure) noexcept : failure_{std::move(failure)} {}

  constexpr bool has_value() const noexcept { return failure_.record_ == nullptr; }
  constexpr explicit operator bool() const noexcept { return has_value(); }

  MORTISE_DETAIL_MAY_THROW constexpr void value() const {
    if (!has_value()) detail::raise(failure_);
  }

  const mortise::error& error() const& noexcept { return failure_; }
  mortise::error error() && noexcept { return std::move(failure_); }

 private:
  mortise::error failure_;
};

template <class T>
class [[nodiscard]] result<T&> {
 public:
  result(T& referent) noexcept : address_{&referent} {}
  result(std::remove_const_t<T>&&) = delete;
  result(mortise::error failure) noexcept : address_{std::move(failure)} {}

  constexpr bool has_value() const noexcept { return address_.has_value(); }
  constexpr explicit operator bool() const noexcept { return has_value(); }

  MORTISE_DETAIL_MAY_THROW constexpr T& value() const { return *address_.value(); }
  T& operator*() const noexcept { return **address_; }
  T* operator->() const noexcept { return *address_; }

  const mortise::error& error() const& noexcept { return address_.error(); }
  mortise::error error() && noexcept { return std::move(address_).error(); }

 private:
  result<T*> address_;
};

}  // namespace MORTISE_NAMESPACE
