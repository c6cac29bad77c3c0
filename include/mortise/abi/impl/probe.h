// Finds out how an existing C++ struct is passed by value, by calling code that the user's compiler
// generated for the struct. The struct's description is not enough, since it may omit members.
#pragma once

#include <cstdint>

#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE::detail {

struct observed_passing {
  std::uint8_t integer_registers;  // including any that were skipped for alignment
  std::uint8_t vector_registers;
  bool is_known;
  // The remaining fields are used only on x86-64.
  bool starts_in_vector;
  bool skips_first_word;  // the first word is padding, or an empty member
  bool fills_wide_vector;
  bool is_on_stack;
  bool returns_in_memory;
};

inline bool has_probe(const ctype& type) { return data_of(type.canonical()).probe != nullptr; }

// Requires has_probe(type). The result is cached, and any thread may call this.
observed_passing observe_passing(const ctype& type);

}  // namespace MORTISE_NAMESPACE::detail
