// The owning handle to a ctype. It keeps alive a run-time type and every type that it refers to.
// For a compile-time type it does nothing. Handles may be copied and destroyed on any thread.
#pragma once

#include <utility>

#include <mortise/types/scalars.h>

namespace MORTISE_NAMESPACE {
namespace detail {

void retain(arena& owner) noexcept;
void release(arena& owner) noexcept;

}  // namespace detail

class type_ref {
 public:
  // Refers to void, as a moved-from handle does.
  type_ref() noexcept = default;
  type_ref(const ctype& type) noexcept : type_{&type} {
    if (owner() != nullptr) detail::retain(*owner());
  }
  type_ref(const type_ref& other) noexcept : type_ref{*other} {}
  type_ref(type_ref&& other) noexcept { std::swap(type_, other.type_); }
  type_ref& operator=(type_ref other) noexcept {
    std::swap(type_, other.type_);
    return *this;
  }
  ~type_ref() {
    if (owner() != nullptr) detail::release(*owner());
  }

  const ctype& operator*() const noexcept { return *type_; }
  const ctype* operator->() const noexcept { return type_; }
  operator const ctype&() const noexcept { return *type_; }

 private:
  detail::arena* owner() const noexcept { return detail::data_of(*type_).owner; }

  const ctype* type_ = &scalar_type<scalar::none>();
};

}  // namespace MORTISE_NAMESPACE
