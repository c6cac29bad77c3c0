// What the dynamic loader's tables say of an address that dlsym gave.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

struct link_map;

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// "name", "name@VERSION", or as nm prints the default, "name@@VERSION".
struct symbol_name {
  explicit symbol_name(std::string_view written);

  std::string plain;
  std::string version;
  bool has_version;
};

// Null if the address is in none, as for thread-local storage.
const link_map* module_at(const void* address);
// The loader lets any version match in one that has none.
bool has_versions(const link_map& module);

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
// Of the symbols at one address, the one with this name, or else any.
symbol_facts symbol_at(const void* address, const symbol_name& name);

// Where a library's own code finds the variable that it defines at `definition`. A program that
// names the variable gets a copy of it at start-up, and from then on the library uses that copy.
void* variable_in_use(void* definition, const symbol_name& name);

}  // namespace MORTISE_NAMESPACE::detail
