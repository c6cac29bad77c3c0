#include "test/support/process.h"

#include <doctest/doctest.h>
#include <pthread.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <sstream>

namespace {

// Returns the exit status, or 128 plus the signal.
int spawn_and_wait(char* const* words) {
#ifdef _WIN32
  const auto spawn = reinterpret_cast<LONG (*)(char* const*, int)>(reinterpret_cast<void*>(
      GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "__wine_unix_spawnvp")));
  REQUIRE_MESSAGE((spawn != nullptr), "the tests run Linux's programs, so they need Wine");
  return spawn(words, 1);
#else
  pid_t child = 0;
  REQUIRE(posix_spawnp(&child, words[0], nullptr, nullptr, words, environ) == 0);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
#endif
}

std::filesystem::path path_of(const std::string& text) {
  return is_windows ? std::filesystem::path{std::u8string{text.begin(), text.end()}}
                    : std::filesystem::path{text};
}

}  // namespace

#ifdef _WIN32
// MinGW's g++ frees a thread's thread_local objects before it runs their destructors, and doctest
// has such objects. So here those destructors never run.
extern "C" int __cxa_thread_atexit(void (*)(void*), void*, void*) { return 0; }
#endif

std::string setting(const char* name, const std::string& otherwise) {
  const char* const given = std::getenv(name);
  return given != nullptr ? given : otherwise;
}

std::string scratch_path(std::string_view name) {
  // Under Wine too, a path from the root is that of the build machine.
  static const std::string folder =
      setting("TEST_TMPDIR", "/tmp") + "/mortise-" + std::to_string(std::random_device{}());
  const std::string path =
      name.starts_with('/') ? std::string{name} : folder + '/' + std::string{name};
  std::filesystem::create_directories(path_of(path).parent_path());
  return path;
}

std::string write_file(std::string_view name, std::string_view contents) {
  std::string path = scratch_path(name);
  std::ofstream{path_of(path), std::ios::binary} << contents;
  return path;
}

std::string read_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream{path_of(path), std::ios::binary}.rdbuf();
  return contents.str();
}

finished_process run(const std::vector<std::string>& command) {
  const std::string output = write_file("process.out", "");
  const std::string errors = write_file("process.err", "");
  std::vector<const char*> words{"/bin/sh", "-c", R"(exec >"$0" 2>"$1"; shift; exec "$@")",
                                 output.c_str(), errors.c_str()};
  for (const std::string& word : command) words.push_back(word.c_str());
  words.push_back(nullptr);
  const int status = spawn_and_wait(const_cast<char* const*>(words.data()));
  REQUIRE_MESSAGE(status != 127, "cannot start ", command[0]);
  return {status, read_file(output), read_file(errors)};
}

std::vector<std::string> emulated(const std::vector<std::string>& command) {
  std::istringstream words{emulator};
  std::vector<std::string> all{std::istream_iterator<std::string>{words}, {}};
  all.insert(all.end(), command.begin(), command.end());
  return all;
}

std::string must_run(const std::vector<std::string>& command) {
  const finished_process done = run(command);
  REQUIRE_MESSAGE(done.status == 0, command[0], ": ", done.errors.substr(0, 4000));
  return done.output;
}

void on_stack_of(std::size_t size, std::function<void()> body) {
#ifdef _WIN32
  // With pthread_attr_setstacksize(), only the memory that is committed at once would change.
  const auto start = [](void* given) -> DWORD {
    return (*static_cast<std::function<void()>*>(given))(), 0;
  };
  const HANDLE thread =
      CreateThread(nullptr, size, start, &body, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  REQUIRE(thread != nullptr);
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
#else
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size);
  pthread_t thread;
  const auto start = [](void* given) -> void* {
    (*static_cast<std::function<void()>*>(given))();
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, start, &body) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
#endif
}
