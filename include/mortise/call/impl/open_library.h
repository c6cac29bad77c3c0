// The object that all handles to one opened library share. Any thread may use it.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include <mortise/base/impl/system.h>
#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

using os::module_handle;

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
