// Finds and opens the files that a library's name stands for.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <mortise/base/result.h>

struct link_map;

namespace MORTISE_NAMESPACE::detail {

struct module_closer {
  void operator()(void* handle) const noexcept;
};
using module_handle = std::unique_ptr<void, module_closer>;

// Returns at least one module, and may return more if the name leads to a linker script.
result<std::vector<module_handle>> open_modules(std::string_view name, bool binds_deeply);
result<module_handle> open_running_program();

const link_map& map_of(void* handle);
inline const link_map& map_of(const module_handle& module) { return map_of(module.get()); }
std::string path_of(const module_handle& module);
// Returns another handle to a module that is already loaded.
module_handle reopen(const link_map& module, int flags = 0);

}  // namespace MORTISE_NAMESPACE::detail
