// A new folder for a compiler's output, which is removed with all that it holds.
#pragma once

#include <filesystem>
#include <random>
#include <system_error>

#include <mortise/base/impl/text.h>

namespace MORTISE_NAMESPACE::detail {

class scratch_folder {
 public:
  explicit scratch_folder(const std::filesystem::path& parent) {
    std::random_device random;
    do {
      path_ = parent / concat("mortise-", random(), '-', random());
    } while (!create_directory(path_, failure_) && !failure_);
    if (!failure_) permissions(path_, std::filesystem::perms::owner_all, failure_);
  }
  scratch_folder(const scratch_folder&) = delete;
  ~scratch_folder() { remove_all(path_, failure_); }

  // Why the folder could not be made, if it could not.
  const std::error_code& failure() const noexcept { return failure_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
  std::error_code failure_;
};

}  // namespace MORTISE_NAMESPACE::detail
