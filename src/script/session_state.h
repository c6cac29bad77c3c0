// What a session keeps in its interpreter. Only an attached thread may use it.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include <mortise/script/session.h>
#include <mortise/state/interpreter.h>

#include "src/script/common.h"

namespace MORTISE_NAMESPACE::script {

struct session_state {
  // That of the calling thread's interpreter.
  static result<session_state&> current();

  options chosen;
  value main{};
  std::map<std::string, std::string, std::less<>> sources{};  // by file, for tracebacks
  // Their objects, so that one frame or function always has the same one. Frames that have returned
  // are swept out whenever there are `frames_at_sweep`.
  std::unordered_map<const frame*, value> frames{};
  std::size_t frames_at_sweep = 0;
  std::unordered_map<const code_info*, value> codes{};
  value pointer_caller{};  // an ffi_state, which binds each function pointer only once
  const void* call_being_logged = nullptr;  // whose line still waits for its result
};

// python_dialect.cc
const dialect& python_dialect() noexcept;

// importer.cc
result<value> load_module(std::string_view name);
result<value> run_source(runtime& in, std::string_view text, std::string_view file,
                         source_kind kind, const value& module);
result<void> run_file(runtime& in, const std::string& path, const value& module);

// session.cc
std::string traceback_text(const error& failure);

// For text from the system, which need not be UTF-8. Other bytes become lone surrogates.
result<value> from_system_text(std::string_view bytes);
error os_error(runtime& in, int number, const value& file = {});

}  // namespace MORTISE_NAMESPACE::script
