// Memory, files and threads on Windows, which has no fork and no asynchronous signals. See
// impl/system.h.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_WINDOWS

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/system/windows.h>

namespace MORTISE_NAMESPACE::detail::os {
namespace {

// What a thread has asked to run at its exit, in the order of asking. Mortise has only a few hooks.
struct exit_handler {
  const std::atomic<std::uintptr_t>* key;
  thread_exit_hook::handler run;
};
constinit MORTISE_DETAIL_PER_THREAD per_thread<std::array<exit_handler, 4>> exit_handlers;

// A callback of FlsAlloc() would not do, since it also runs when a fiber is deleted.
void NTAPI on_thread_event(void* /*module*/, DWORD event, void* /*reserved*/) {
  // A handler may ask for a hook again.
  for (int round = 0; event == DLL_THREAD_DETACH && round < 4; ++round) {
    for (const exit_handler& each : std::exchange(exit_handlers(), {})) {
      if (each.key != nullptr && *each.key == 0) each.run();
    }
  }
}
// The loader calls these in the order of their sections' names. This one precedes the C runtime's.
MORTISE_USED __attribute__((section(".CRT$XLB"))) const PIMAGE_TLS_CALLBACK thread_event_callback =
    &on_thread_event;

void* function_of_ntdll(const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name));
}

}  // namespace

void* allocate_pages(std::size_t size) noexcept {
  const errno_guard guard;
  return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void free_pages(void* pages, std::size_t /*size*/) noexcept { VirtualFree(pages, 0, MEM_RELEASE); }

unsigned char* map_code_and_data(std::span<const unsigned char> code) noexcept {
  const errno_guard guard;
  auto* const pages = static_cast<unsigned char*>(allocate_pages(2 * code.size()));
  if (pages == nullptr) return nullptr;
  std::memcpy(pages, code.data(), code.size());
  if (DWORD before = 0; VirtualProtect(pages, code.size(), PAGE_EXECUTE_READ, &before) &&
                        FlushInstructionCache(GetCurrentProcess(), pages, code.size()))
    return pages;
  free_pages(pages, 2 * code.size());
  return nullptr;
}

void prefer_huge_pages(void* /*memory*/, std::size_t /*size*/) noexcept {}

std::size_t find_bytes(std::string_view whole, std::string_view part) {
  // For a short part, the worst case of the plain search is better than building the tables.
  if (part.size() <= 16 || whole.size() <= part.size() + 16) return whole.find(part);
  const auto found =
      std::search(whole.begin(), whole.end(), std::boyer_moore_searcher{part.begin(), part.end()});
  return found != whole.end() ? static_cast<std::size_t>(found - whole.begin())
                              : std::string_view::npos;
}

bool has_address_sanitizer() noexcept { return MORTISE_DETAIL_HAS_ASAN; }

std::FILE* open_for_reading(const std::string& path) {
  if (path == standard_input) {
    const int copy = _dup(0);
    return copy >= 0 && _setmode(copy, _O_BINARY) != -1 ? _fdopen(copy, "rb") : nullptr;
  }
  const std::optional<std::wstring> wide = to_wide(path);
  if (!wide) errno = EILSEQ;
  return wide ? _wfopen(wide->c_str(), L"rbN") : nullptr;
}

std::string describe_last_error(std::uint32_t code) {
  const errno_guard guard;
  wchar_t wide[1024];
  const DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS,
                                      nullptr, code, 0, wide, std::size(wide), nullptr);
  const std::string text = from_wide({wide, length});
  return length != 0 ? text.substr(0, text.find_last_not_of(". \r\n") + 1)
                     : "Windows error " + std::to_string(code);
}

stack_bounds own_stack() noexcept {
  // The last pages of the reservation are guards, and room for reporting an overflow.
  constexpr std::uintptr_t guard_size = 5 * 4096;
  MEMORY_BASIC_INFORMATION here{};
  if (VirtualQuery(__builtin_frame_address(0), &here, sizeof here) == 0) return {};
  const std::uintptr_t lowest = reinterpret_cast<std::uintptr_t>(here.AllocationBase) + guard_size;
  return {lowest, reinterpret_cast<std::uintptr_t>(here.BaseAddress) + here.RegionSize - lowest};
}

std::uintptr_t fiber_return_address() noexcept { return 0; }

bool thread_exit_hook::watch() noexcept {
  const auto is_own_or_free = [this](const exit_handler& each) {
    return each.key == &key_ || each.key == nullptr;
  };
  const auto place = std::ranges::find_if(exit_handlers(), is_own_or_free);
  if (key_ == removed || place == exit_handlers().end()) return false;
  *place = {&key_, run_};
  return true;
}

void thread_exit_hook::remove() noexcept { key_ = removed; }

// Only the atexit handlers that are registered by now will run later.
void run_before_exit(thread_exit_hook::handler handler) noexcept {
  static constinit std::atomic<bool> is_registered{false};
  if (!is_registered.exchange(true)) std::atexit(handler);
}

void static_mutex::lock() noexcept { AcquireSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_)); }
void static_mutex::unlock() noexcept {
  ReleaseSRWLockExclusive(reinterpret_cast<SRWLOCK*>(&state_));
}

bool is_unloading() noexcept {
  const auto is_process_exiting =
      reinterpret_cast<BOOLEAN(NTAPI*)()>(function_of_ntdll("RtlDllShutdownInProgress"));
  return module_containing(&thread_event_callback) != GetModuleHandleW(nullptr) &&
         is_process_exiting != nullptr && !is_process_exiting();
}

int disable_cancellation() noexcept { return 0; }
void restore_cancellation(int /*state*/) noexcept {}

// Most versions of Wine have a FlushProcessWriteBuffers() that does nothing.
bool can_fence_all_threads() noexcept {
  enum class host : std::uint8_t { untried, windows, wine };
  static constinit std::atomic<host> known{host::untried};
  if (known == host::untried) {
    const errno_guard guard;
    known = function_of_ntdll("wine_get_version") != nullptr ? host::wine : host::windows;
  }
  return known == host::windows;
}

void fence_all_threads() noexcept { FlushProcessWriteBuffers(); }

// The C runtime calls a handler either from raise() or on a thread of its own, so the handler
// interrupts nothing.
std::optional<bool> is_signal_return(const void* /*return_address*/) noexcept { return false; }
bool is_running_as_handler(int /*signal*/, const void* /*code*/) noexcept { return false; }
bool blocks_any_signal() noexcept { return false; }
void let_fault_end_process(int /*signal*/, std::string_view /*message*/) noexcept {}

fork_delay::fork_delay() noexcept = default;
fork_delay::~fork_delay() = default;
fork_watcher::fork_watcher(fork_stage /*stage*/, const fork_handlers& /*handlers*/) noexcept {}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
