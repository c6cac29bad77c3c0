// Restores errno at the end of a scope, so that Mortise's own work does not change the errno of the
// C code around it.
#pragma once

#include <cerrno>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

class kept_errno {
 public:
  kept_errno() noexcept = default;
  kept_errno(const kept_errno&) = delete;
  ~kept_errno() { *address_ = saved_; }

 private:
  int* address_ = &errno;
  int saved_ = *address_;
};

}  // namespace MORTISE_NAMESPACE::detail
