#include "test/support/process.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

std::string setting(const char* name, const std::string& otherwise) {
  const char* const given = std::getenv(name);
  return given != nullptr ? given : otherwise;
}

std::string scratch_path(std::string_view name) {
  static const std::filesystem::path folder = [] {
    std::string pattern = setting("TEST_TMPDIR", "/tmp") + "/mortise-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    return pattern;
  }();
  std::filesystem::create_directories((folder / name).parent_path());
  return folder / name;
}

std::string write_file(std::string_view name, std::string_view contents) {
  std::string path = scratch_path(name);
  std::ofstream{path, std::ios::binary} << contents;
  return path;
}

std::string read_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream{path, std::ios::binary}.rdbuf();
  return contents.str();
}

finished_process run(const std::vector<std::string>& command) {
  const std::string output = write_file("process.out", "");
  const std::string errors = write_file("process.err", "");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors.c_str(), O_WRONLY, 0);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  REQUIRE_MESSAGE(failure == 0, "cannot start ", command[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(output),
          read_file(errors)};
}

std::string must_run(const std::vector<std::string>& command) {
  const finished_process done = run(command);
  REQUIRE_MESSAGE(done.status == 0, command[0], ": ", done.errors.substr(0, 4000));
  return done.output;
}

void on_stack_of(std::size_t size, std::function<void()> body) {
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
}
