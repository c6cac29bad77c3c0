// Restores errno at the end of a scope, so that Mortise's own work does not change the errno of the
// C code around it.
#pragma once

#include <cerrno>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

class errno_guard {
 public:
  errno_guard() noexcept = default;
  errno_guard(const errno_guard&) = delete;
  ~errno_guard() { *address_ = saved_; }

 private:
  int* address_ = &errno;
  int saved_ = *address_;
};

}  // namespace MORTISE_NAMESPACE::detail
