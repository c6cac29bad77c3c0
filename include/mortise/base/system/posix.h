// What the POSIX implementations of impl/system.h share.
#pragma once

#include <mortise/base/platform.h>

#ifdef MORTISE_DETAIL_POSIX

#include <fcntl.h>
#include <unistd.h>

#include <utility>

namespace MORTISE_NAMESPACE::detail::os {

// Owns a file descriptor, which is negative if the file did not open. It is closed by exec, and is
// never 0, 1 or 2, even in a program that has closed those, since a child needs them free.
class descriptor {
 public:
  explicit descriptor(int number) noexcept
      : number_{number < 0 ? number : fcntl(number, F_DUPFD_CLOEXEC, 3)} {
    if (number >= 0) ::close(number);
  }
  descriptor(const descriptor&) = delete;
  ~descriptor() { close(); }

  operator int() const noexcept { return number_; }
  void close() noexcept {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

// These two are in each system's extras. They fail as open() and pipe() do.
int create_unnamed_file(const char* purpose) noexcept;
int create_pipe(int (&ends)[2]) noexcept;

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
