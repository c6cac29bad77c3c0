// Memory that another library describes with a PEP 3118 format, such as a numpy array.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <mortise/data/cdata.h>

namespace MORTISE_NAMESPACE {

struct foreign_buffer {
  std::span<std::byte> memory;  // contiguous
  std::string_view format;      // of one item
  std::size_t item_size;
  bool is_read_only;
};

// A cdata over the buffer, to convert to `wanted`: a pointer, an array, a struct, or void if
// nothing gives a type. Unless `wanted` is made of void or plain `char`, the items must be laid out
// as its own are. The cdata keeps `keeper` alive.
result<value> view_for(const ctype& wanted, const foreign_buffer& buffer, ref<object> keeper);

}  // namespace MORTISE_NAMESPACE
