#include "src/script/builtins/streams.h"

#include <cerrno>
#include <memory>

#include "src/script/builtins/formatting.h"
#include "src/script/session_state.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

struct stream : container {
  template <class Each>
  void visit(Each /*each*/) const {}
  void clear() noexcept {}

  static result<value> on_get_attribute(runtime& /*in*/, const value& self,
                                        std::string_view wanted) {
    return unsupported_attribute(self, wanted);
  }

  static constexpr const char* name = "TextIOWrapper";
  static const object_type type;
  bool is_for_errors;
};
constexpr object_type stream::type = type_for<stream>();

// A signal may be why it failed, and then its exception comes first.
error stream_failure(runtime& in, std::FILE* file) {
  const int cause = errno;
  std::clearerr(file);
  MORTISE_TRY(thread_state::current()->checkpoint());
  return os_error(in, cause);
}

// Without the lock, since the reader may be waiting for another of our threads.
result<void> write_text(runtime& in, bool is_for_errors, std::string_view text, bool flushes) {
  MORTISE_TRY_LET(state, session_state::current());
  result<std::string> encoded = std::string{};
  if (contains_surrogate(text)) {
    encoded = interpreter::current()->codecs()->encode(
        text, "utf-8", is_for_errors ? "backslashreplace" : "surrogateescape");
    if (!encoded) return fail(UnicodeEncodeError, encoded.error().message());
    text = *encoded;
  }
  std::FILE* const file = is_for_errors ? state.chosen.errors : state.chosen.output;
  bool is_written = false;
  {
    const detached waiting;
    if (is_for_errors) std::fflush(state.chosen.output);
    is_written = (text.empty() || std::fwrite(text.data(), 1, text.size(), file) == text.size()) &&
                 (!(flushes || is_for_errors) || std::fflush(file) == 0);
  }
  return is_written ? result<void>{} : stream_failure(in, file);
}

result<value> print(const invocation& call) {
  MORTISE_TRY_LET(separator, is_none(call[0]) ? std::string_view{" "} : call.text(0));
  MORTISE_TRY_LET(ending, is_none(call[1]) ? std::string_view{"\n"} : call.text(1));
  const stream* const to = as<stream>(call[2]);
  if (to == nullptr && !is_none(call[2]))
    return unsupported("printing to anything but sys.stdout and sys.stderr");
  text_builder line;
  for (const value& item : call.rest) {
    if (&item != call.rest.data()) line.add(separator);
    MORTISE_TRY_LET(text, converted(item, 's'));
    line.add(bytes_of(text));
  }
  line.add(ending);
  MORTISE_TRY_LET(whole, line.finish());
  MORTISE_TRY(
      write_text(call.in, to != nullptr && to->is_for_errors, bytes_of(whole), is_true(call[3])));
  return nullptr;
}

result<value> input(const invocation& call) {
  MORTISE_TRY_LET(prompt, call.has(0) ? str(call[0]) : std::string{});
  MORTISE_TRY(write_text(call.in, false, prompt, true));
  std::FILE* const file = session_state::current()->chosen.input;
  std::string line;
  {
    const detached waiting;
    for (int next = 0; !line.ends_with('\n') && (next = std::getc(file)) != EOF;)
      line += static_cast<char>(next);
  }
  if (line.empty() && !std::feof(file)) return stream_failure(call.in, file);
  if (line.empty()) {
    std::clearerr(file);
    return fail(EOFError, "EOF when reading a line");
  }
  return from_system_text(line.substr(0, line.size() - line.ends_with('\n')));
}

result<value> write_or_flush(const invocation& call) {
  MORTISE_TRY_LET(text, call.text(0));
  MORTISE_TRY(write_text(call.in, as<stream>(call.self)->is_for_errors, text, !call.has(0)));
  return call.has(0) ? value{length_of_string(call[0])} : value{};
}

constexpr builtin stream_builtins[] = {
    {"input", "prompt? /", &input},
    {"print", "*objects sep? end? file? flush?", &print},
};
constexpr builtin stream_members[] = {{"flush", "", &write_or_flush},
                                      {"write", "text /", &write_or_flush}};
constexpr builtin_table stream_methods = stream_members;

}  // namespace

constexpr builtin_table stream_functions = stream_builtins;
constinit type_object stream_type{{stream::name, "*rest", &refuse_construction},
                                  {{&stream_methods}}};

value make_stream(runtime& in, bool is_for_errors) {
  return adopt(new stream{{stream::type, in}, is_for_errors});
}

result<void> write_output(runtime& in, std::string_view text) {
  return write_text(in, false, text, false);
}

void write_diagnostic(std::string_view text) {
  if (const result<runtime&> in = runtime::current()) (void)write_text(*in, true, text, true);
}

}  // namespace MORTISE_NAMESPACE::script
