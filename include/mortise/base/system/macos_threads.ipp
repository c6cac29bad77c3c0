// What macOS adds to posix_threads.ipp. It has no fence on all threads.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_MACOS

#include <dlfcn.h>
#include <pthread.h>

#include <mortise/base/system/posix.h>

namespace MORTISE_NAMESPACE::detail::os {

int create_unnamed_file(const char* /*purpose*/) noexcept {
  std::FILE* const file = std::tmpfile();
  if (file == nullptr) return -1;
  const int number = dup(fileno(file));
  std::fclose(file);
  return number;
}

int create_pipe(int (&ends)[2]) noexcept { return pipe(ends); }

void prefer_huge_pages(void* /*memory*/, std::size_t /*size*/) noexcept {}

bool has_address_sanitizer() noexcept {
  return dlsym(RTLD_DEFAULT, "__asan_address_is_poisoned") != nullptr;
}

stack_bounds own_stack() noexcept {
  const std::size_t size = pthread_get_stacksize_np(pthread_self());
  return {reinterpret_cast<std::uintptr_t>(pthread_get_stackaddr_np(pthread_self())) - size, size};
}

std::uintptr_t fiber_return_address() noexcept { return 0; }

// The loader never unloads a library that has thread-local variables.
bool is_unloading() noexcept { return false; }

bool can_fence_all_threads() noexcept { return false; }
void fence_all_threads() noexcept {}

std::optional<bool> is_signal_return(const void* /*return_address*/) noexcept {
  return std::nullopt;
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
