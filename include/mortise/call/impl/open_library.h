// The object that all handles to one opened library share. Any thread may use it.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <mortise/base/impl/system.h>
#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

using os::module_handle;

struct variable_place {
  void* address;
  os::segment_facts segment;
  os::symbol_facts symbol;
};

struct open_library : object {
  explicit open_library(std::vector<module_handle> opened)
      : object{table}, modules{std::move(opened)}, path{os::path_of(modules.front().get())} {}

  static constexpr object_operations table{"library", &delete_object<open_library>, nullptr,
                                           nullptr};
  bool is_program() const { return os::is_running_program(modules.front().get()); }

  // Keeps `provider` loaded. The running program's symbols include those of any library that was
  // opened with RTLD_GLOBAL, and such a library could otherwise be unloaded.
  void hold(void* provider) const {
    module_handle handle =
        os::reopen(provider, is_kept ? os::reopen_as::permanent : os::reopen_as::another_handle);
    const os::fork_delay delay;
    const std::scoped_lock held{lock};
    if (handle && std::ranges::find(providers, handle) == providers.end())
      providers.push_back(std::move(handle));
  }

  std::vector<void*> all_modules() const {
    std::vector<void*> all;
    const os::fork_delay delay;
    const std::scoped_lock held{lock};
    for (const std::vector<module_handle>* list : {&modules, &std::as_const(providers)}) {
      for (const module_handle& module : *list) all.push_back(module.get());
    }
    return all;
  }

  // Finding a variable searches a whole symbol table, and a host does so at each read.
  std::optional<variable_place> known_variable(std::string_view symbol) const {
    const os::fork_delay delay;
    const std::scoped_lock held{lock};
    const auto found = variables.find(symbol);
    return found != variables.end() ? std::optional{found->second} : std::nullopt;
  }
  void note_variable(std::string_view symbol, const variable_place& place) const {
    const os::fork_delay delay;
    const std::scoped_lock held{lock};
    variables.emplace(symbol, place);
  }

  std::vector<module_handle> modules;
  std::string path;
  mutable std::atomic<bool> is_kept{false};
  mutable std::mutex lock;  // guards the members below
  mutable std::vector<module_handle> providers;
  mutable std::map<std::string, variable_place, std::less<>> variables;
};

inline const open_library& as_library(const ref<object>& opened) {
  return static_cast<const open_library&>(*opened);
}

}  // namespace MORTISE_NAMESPACE::detail
