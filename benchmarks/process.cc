#include "benchmarks/process.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace {

std::string scratch(const char* ending) {
  return std::filesystem::temp_directory_path() /
         ("mortise-benchmark-" + std::to_string(getpid()) + ending);
}

}  // namespace

void time_command(std::vector<std::string> command, timing& best) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  const std::string output = scratch(".out");
  std::FILE* const kept = std::fopen(output.c_str(), "we");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, fileno(kept), STDOUT_FILENO);

  const auto started = std::chrono::steady_clock::now();
  pid_t child = 0;
  rusage used{};
  int status = posix_spawnp(&child, words[0], &files, nullptr, words.data(), environ);
  if (status == 0) wait4(child, &status, 0, &used);
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - started;
  posix_spawn_file_actions_destroy(&files);
  std::fclose(kept);
  std::ifstream{output} >> best.output;
  std::filesystem::remove(output);
  if (status != 0) throw std::runtime_error{command[0] + " failed"};
  best.nanoseconds = std::min(best.nanoseconds, taken.count());
  best.peak_mebibytes = std::min(best.peak_mebibytes, static_cast<double>(used.ru_maxrss) / 1024);
}

void time_script(std::vector<std::string> command, const std::string& source, timing& best) {
  std::ofstream{command.emplace_back(scratch(".in"))} << source;
  time_command(command, best);
  std::filesystem::remove(command.back());
}
