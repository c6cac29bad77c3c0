// A session whose output a test can read.
#pragma once

#include <mortise/eval.h>
#include <mortise/script.h>
#include <mortise/state.h>

#include <cstdio>
#include <memory>
#include <optional>

#include "test/support/check.h"
#include "test/support/process.h"

struct with_session {
  explicit with_session(bool logs = false)
      : in{mortise::script::session::start({.folder = scratch_path("."),
                                            .output = file.get(),
                                            .errors = file.get(),
                                            .logs_foreign_calls = logs})
               .value()} {}
  with_session(const with_session&) = delete;
  ~with_session() { close(); }

  // What it printed, and then its error if it had one.
  std::string run(std::string_view source) {
    const mortise::result<mortise::value> done = in.run(source);
    return printed() + (done ? "" : done.error().message());
  }
  std::string printed() {
    std::fflush(file.get());
    const std::string all = read_file(path);
    return all.substr(std::exchange(seen, all.size()));
  }
  void close() {
    scope.reset();
    interp.close();
  }

  static inline int made = 0;
  const std::string path = scratch_path("output" + std::to_string(made++));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "wb"),
                                                             &std::fclose};
  std::size_t seen = 0;
  const mortise::interpreter interp = mortise::interpreter::create().value();
  std::optional<mortise::attached> scope = interp.attach().value();
  const mortise::script::session in;
};

inline std::string repeated(std::string_view part, std::size_t count) {
  std::string made;
  while (count-- != 0) made += part;
  return made;
}

#define CHECK_HAS(text, words)              \
  do {                                      \
    const std::string& checked_text = text; \
    INFO(checked_text.substr(0, 2000));     \
    CHECK(contains(checked_text, words));   \
  } while (false)
