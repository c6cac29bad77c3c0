// Scratch files, threads, and other programs: compilers, above all, which are our oracles.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "test/support/system.h"

struct finished_process {
  int status;  // the exit status, or 128 + the signal
  std::string output;
  std::string errors;
};

// Runs a program of the build machine, even from Wine or qemu.
finished_process run(const std::vector<std::string>& command);
// Fails the test unless it succeeds. Gives its output.
std::string must_run(const std::vector<std::string>& command);

// The command that runs a program which was built for the same system as this test.
std::vector<std::string> emulated(const std::vector<std::string>& command);

// Runs `body` on a new thread, and waits for it.
void on_stack_of(std::size_t size, std::function<void()> body);

// An environment variable by which a person can vary a test.
std::string setting(const char* name, const std::string& otherwise);
inline unsigned setting(const char* name, unsigned otherwise) {
  return static_cast<unsigned>(std::stoul(setting(name, std::to_string(otherwise))));
}

// A path in a folder of this test's own.
std::string scratch_path(std::string_view name);
// Gives the scratch path.
std::string write_file(std::string_view name, std::string_view contents);
std::string read_file(const std::string& path);
