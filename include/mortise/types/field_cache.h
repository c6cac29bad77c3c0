// A cache of one field lookup, for use with a selector.
#pragma once

#include <cstdint>

#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE {

// Remembers where one name was last found. A host keeps one cache for each interned name, or for
// each place in its code, and always uses the cache with the same name. One thread at a time may
// use it.
struct field_cache {
  std::uint64_t type_key = 0;
  const field_info* field = nullptr;
};

}  // namespace MORTISE_NAMESPACE
