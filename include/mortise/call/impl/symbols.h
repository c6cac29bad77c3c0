// What the dynamic loader's tables say about an address that dlsym returned.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

// The name by which programs ask for the module: its DT_SONAME, or else its file's name.
std::string_view soname_of(const link_map& module);

// A word of a module that the loader sets to the address of a function or an ordinary variable.
struct symbol_reference {
  const char* name;
  std::uintptr_t* slot;
  std::uintptr_t addend;
  bool is_required;  // The module does not define the symbol, and the reference is not weak.
};
std::vector<symbol_reference> references_in(const link_map& module);

struct segment_facts {
  bool is_mapped = false;  // false for thread-local storage
  bool is_writable = false;
  bool is_executable = false;
  // If the address is in this thread's own storage: some address in the module that it is for.
  const void* thread_local_to = nullptr;
};
segment_facts segment_at(const void* address);

struct symbol_facts {
  bool is_variable = false;  // both are false if the tables do not say
  bool is_function = false;
  std::size_t size = 0;
};
// Describes the symbol at `address`. If several share the address, prefers the one with this name.
symbol_facts symbol_at(const void* address, const symbol_name& name);
symbol_facts thread_local_symbol(const segment_facts& segment, const symbol_name& name);

// Returns the address that a library's own code uses for the variable defined at `definition`. A
// program that refers to the variable gets a copy of it at start-up, and from then on the library
// uses that copy.
void* variable_in_use(void* definition, const symbol_name& name);

}  // namespace MORTISE_NAMESPACE::detail
