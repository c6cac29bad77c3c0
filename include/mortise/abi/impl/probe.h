// Finds out how an existing C++ struct travels by value, by passing one to code that the user's
// compiler made. Its description cannot tell us: it may leave members out.
#pragma once

#include <cstdint>

#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE::detail {

struct observed_passing {
  std::uint8_t integer_registers;  // with any that were skipped to align it
  std::uint8_t vector_registers;
  bool is_known;
  // These are for x86-64 alone.
  bool starts_in_vector;
  bool skips_first_word;  // which is padding, or an empty member
  bool fills_wide_vector;
  bool is_on_stack;
  bool returns_in_memory;
};

inline bool has_probe(const ctype& type) { return data_of(type.canonical()).probe != nullptr; }

// For a type that has_probe(). The answer is kept, and any thread may ask.
observed_passing observe_passing(const ctype& type);

}  // namespace MORTISE_NAMESPACE::detail
