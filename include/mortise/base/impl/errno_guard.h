// Restores errno, and Windows' last error, at the end of a scope. So Mortise's own work does not
// change what the C code around it sees.
#pragma once

#include <cerrno>

#include <mortise/base/platform.h>

namespace MORTISE_NAMESPACE::detail {

class errno_guard {
 public:
  errno_guard() noexcept = default;
  errno_guard(const errno_guard&) = delete;
  ~errno_guard() {
    *address_ = saved_;
    last_error_.make_current();
  }

 private:
  [[no_unique_address]] last_error_code last_error_ = last_error_code::current();
  int* address_ = &errno;
  int saved_ = *address_;
};

}  // namespace MORTISE_NAMESPACE::detail
