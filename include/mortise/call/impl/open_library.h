// The object that all handles to one opened library share. Any thread may use it.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include <mortise/base/impl/process.h>
#include <mortise/call/impl/loader.h>
#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

struct open_library : object {
  explicit open_library(std::vector<module_handle> opened)
      : object{table}, modules{std::move(opened)}, path{path_of(modules.front())} {}

  static constexpr object_operations table{"library", &delete_object<open_library>, nullptr,
                                           nullptr};
  bool is_program() const { return map_of(modules.front()).l_name[0] == '\0'; }

  // Keeps `provider` loaded. The running program's symbols include those of any library that was
  // opened with RTLD_GLOBAL, and such a library could otherwise be unloaded.
  void hold(const link_map& provider) const {
    module_handle handle = reopen(provider, is_kept ? RTLD_NODELETE : 0);
    const fork_delay delay;
    const std::scoped_lock held{lock};
    if (handle && std::ranges::find(providers, handle) == providers.end())
      providers.push_back(std::move(handle));
  }

  std::vector<const link_map*> all_modules() const {
    std::vector<const link_map*> all;
    const fork_delay delay;
    const std::scoped_lock held{lock};
    for (const std::vector<module_handle>* list : {&modules, &std::as_const(providers)}) {
      for (const module_handle& module : *list) all.push_back(&map_of(module));
    }
    return all;
  }

  std::vector<module_handle> modules;
  std::string path;
  mutable std::atomic<bool> is_kept{false};
  mutable std::mutex lock;  // guards `providers`
  mutable std::vector<module_handle> providers;
};

inline const open_library& as_library(const ref<object>& opened) {
  return static_cast<const open_library&>(*opened);
}

}  // namespace MORTISE_NAMESPACE::detail
