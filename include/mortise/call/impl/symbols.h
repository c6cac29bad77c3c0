// What the dynamic loader's tables say about an address that dlsym returned.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

struct link_map;

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// "name", "name@VERSION", or "name@@VERSION", which is how nm prints the default version.
struct symbol_name {
  explicit symbol_name(std::string_view written);

  std::string plain;
  std::string version;
  bool has_version;
};

// Returns null if the address is in no module, as for thread-local storage.
const link_map* module_at(const void* address);
// Whether the module has symbol versions. If it has none, the loader lets any version match.
bool has_versions(const link_map& module);

struct segment_facts {
  bool is_mapped = false;  // false for thread-local storage
  bool is_writable = false;
  bool is_executable = false;
};
segment_facts segment_at(const void* address);

struct symbol_facts {
  bool is_variable = false;  // both are false if the tables do not say
  bool is_function = false;
  std::size_t size = 0;
};
// Describes the symbol at `address`. If several share the address, prefers the one with this name.
symbol_facts symbol_at(const void* address, const symbol_name& name);

// Returns the address that a library's own code uses for the variable defined at `definition`. A
// program that refers to the variable gets a copy of it at start-up, and from then on the library
// uses that copy.
void* variable_in_use(void* definition, const symbol_name& name);

}  // namespace MORTISE_NAMESPACE::detail
