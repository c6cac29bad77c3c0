// Builds text or bytes of a size that a script chose. Running out of memory shows in finish().
#pragma once

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "src/script/common.h"

namespace MORTISE_NAMESPACE::script {

inline result<value> make_text(std::string_view contents) {
  return make_string(tag::text, contents);
}
inline result<value> make_bytes(std::string_view contents) {
  return make_string(tag::bytes, contents);
}

class text_builder {
 public:
  text_builder() noexcept = default;
  text_builder(const text_builder&) = delete;
  ~text_builder() { std::free(letters_); }

  void add(std::string_view part, std::size_t repeats) noexcept {
    std::size_t more = 0;
    if (__builtin_mul_overflow(part.size(), repeats, &more)) more = SIZE_MAX;
    if (char* const to = extend(more)) fill_with(to, more, part);
  }
  void add(std::string_view part) noexcept {
    if (char* const to = extend(part.size())) part.copy(to, part.size());
  }
  void add(char letter) noexcept {
    if (char* const to = extend(1)) *to = letter;
  }

  std::string_view view() const noexcept { return {letters_, size_}; }
  // `kind` is tag::text or tag::bytes.
  result<value> finish(std::uintptr_t kind = tag::text) const {
    return has_failed_ ? out_of_memory() : make_string(kind, view());
  }

 private:
  // Where to write `more` bytes. Null if there is no memory for them.
  char* extend(std::size_t more) noexcept {
    if (more > capacity_ - size_ && !grow(more)) return nullptr;
    return letters_ + std::exchange(size_, size_ + more);
  }

  bool grow(std::size_t more) noexcept {
    const std::size_t capacity = size_ + std::max(more, size_ / 2 + 32);
    void* const moved =
        has_failed_ || more > PTRDIFF_MAX / 4 ? nullptr : std::realloc(letters_, capacity);
    has_failed_ = moved == nullptr;
    if (has_failed_) return false;
    letters_ = static_cast<char*>(moved);
    capacity_ = capacity;
    return true;
  }

  char* letters_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  bool has_failed_ = false;
};

}  // namespace MORTISE_NAMESPACE::script
