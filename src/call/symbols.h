// What the dynamic loader's tables say of an address that dlsym gave.
#pragma once

#include <cstddef>

namespace mortise::detail {

struct segment_facts {
  bool is_mapped = false;  // false of thread-local storage
  bool is_writable = false;
  bool is_executable = false;
};
segment_facts segment_at(const void* address);

struct symbol_facts {
  bool is_variable = false;  // both are false if the tables do not say
  bool is_function = false;
  std::size_t size = 0;
};
symbol_facts symbol_at(const void* address);

// Where a library's own code finds the variable that it defines at `definition`. A program that
// names the variable gets a copy of it at start-up, and from then on the library uses that copy.
void* variable_in_use(void* definition);

}  // namespace mortise::detail
