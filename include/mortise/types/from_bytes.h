// from_bytes<T>(bytes, offset): a bounds-checked copy of C data from a buffer.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>

#include <mortise/base/result.h>
#include <mortise/types/bits.h>
#include <mortise/types/type_of.h>

namespace MORTISE_NAMESPACE {
namespace detail {

MORTISE_SLOW_PATH inline error buffer_too_short(const ctype& type, std::size_t offset,
                                                std::size_t available) {
  return {errc::out_of_range, type.name() + " needs " + std::to_string(type.size()) +
                                  " bytes at offset " + std::to_string(offset) +
                                  ", and the buffer has " + std::to_string(available)};
}

}  // namespace detail

// `bytes` is any contiguous range of one-byte items, such as a span, vector, string or array.
// It need not be aligned.
template <class T, class Bytes>
MORTISE_ALWAYS_INLINE constexpr result<T> from_bytes(const Bytes& bytes, std::size_t offset = 0) {
  const auto* const start = std::data(bytes);
  const std::size_t size = std::size(bytes);
  static_assert(sizeof *start == 1,
                "mortise: from_bytes takes a range of bytes; see std::as_bytes");
  if (offset > size || size - offset < sizeof(T)) [[unlikely]]
    return detail::buffer_too_short(type_of<T>(), offset, size);
  if (!std::is_constant_evaluated())
    return detail::load_bytes<T>(reinterpret_cast<const unsigned char*>(start) + offset);
  unsigned char copy[sizeof(T)]{};
  for (std::size_t at = 0; at < sizeof(T); ++at)
    copy[at] = static_cast<unsigned char>(start[offset + at]);
  return detail::load_bytes<T>(copy);
}

}  // namespace MORTISE_NAMESPACE
