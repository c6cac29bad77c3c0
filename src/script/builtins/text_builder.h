// Builds text or bytes of a size that a script chose. Running out of memory shows in finish().
#pragma once

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "src/script/common.h"

namespace mortise::script {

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

  void add(std::string_view part, std::size_t repeats = 1) noexcept {
    std::size_t more = 0;
    has_failed_ |= __builtin_mul_overflow(part.size(), repeats, &more) || more > PTRDIFF_MAX / 4;
    if (!has_failed_ && more > capacity_ - size_) grow(size_ + std::max(more, size_ / 2 + 32));
    if (has_failed_) return;
    for (const std::size_t end = size_ + more; size_ < end; size_ += part.size())
      part.copy(letters_ + size_, part.size());
  }
  void add(char letter) noexcept { add({&letter, 1}); }

  std::string_view view() const noexcept { return {letters_, size_}; }
  // `kind` is tag::text or tag::bytes.
  result<value> finish(std::uintptr_t kind = tag::text) const {
    return has_failed_ ? out_of_memory() : make_string(kind, view());
  }

 private:
  void grow(std::size_t capacity) noexcept {
    void* const moved = std::realloc(letters_, capacity);
    has_failed_ = moved == nullptr;
    if (has_failed_) return;
    letters_ = static_cast<char*>(moved);
    capacity_ = capacity;
  }

  char* letters_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  bool has_failed_ = false;
};

}  // namespace mortise::script
