#include <system_error>

#include "src/script/builtins/builtin.h"
#include "src/script/builtins/streams.h"
#include "src/script/compiler/source.h"
#include "src/script/session_state.h"

namespace MORTISE_NAMESPACE::script {
namespace {

constinit module_definition<session_state> definition{"mortise.script"};

result<session_state&> state_in(std::uint64_t interpreter_id) {
  if (current_interpreter_id() == interpreter_id) return session_state::current();
  return error{errc::not_attached, "this thread is not attached to the session's interpreter"};
}

// The builtins are still there, so what ffi.gc() runs now can use them.
void release_modules() {
  const interpreter owner = *interpreter::current();
  session_state& state = *session_state::current();
  for (const auto remove_hook : {&interpreter::set_trace, &interpreter::set_profile})
    (void)(owner.*remove_hook)(nullptr, {}, {});
  std::exchange(state.frames, {});
  std::exchange(state.main, {});
  (void)owner.modules()->clear();
  runtime::current()->collect();
}

std::string_view source_line(std::string_view file, std::int32_t line) {
  const result<session_state&> state = session_state::current();
  if (!state) return {};
  const auto found = state->sources.find(file);
  return found != state->sources.end() ? line_of(found->second, line) : "";
}

}  // namespace

result<session_state&> session_state::current() {
  MORTISE_TRY_LET(owner, interpreter::current());
  if (session_state* const found = *owner.module_state(definition)) return *found;
  return error{errc::not_found, "this interpreter has no session"};
}

result<session> session::start(options chosen) {
  MORTISE_TRY_LET(in, runtime::current());
  const interpreter owner = *interpreter::current();
  MORTISE_TRY_LET(state, owner.add_module(definition, {}, session_state{std::move(chosen)}));
  in.set_dialect(python_dialect());
  MORTISE_TRY(install_builtins(*owner.builtins()));
  MORTISE_TRY(owner.set_importer(&load_module));
  MORTISE_TRY(owner.add_exit_handler(&release_modules));
  MORTISE_TRY_LET(main, in.make_module("__main__"));
  state.main = main;
  MORTISE_TRY(owner.modules()->set("__main__", main));
  return session{owner.id()};
}

result<value> session::run(std::string_view text, std::string_view file, source_kind kind) const {
  MORTISE_TRY_LET(state, state_in(interpreter_id_));
  return run_source(*runtime::current(), text, file, kind, state.main);
}

result<void> session::run_file(const std::string& path) const {
  MORTISE_TRY_LET(state, state_in(interpreter_id_));
  return script::run_file(*runtime::current(), path, state.main);
}

result<value> session::get(std::string_view name) const {
  MORTISE_TRY_LET(state, state_in(interpreter_id_));
  return get_attribute(*runtime::current(), state.main, name);
}

result<void> session::set(std::string_view name, const value& item) const {
  MORTISE_TRY_LET(state, state_in(interpreter_id_));
  return runtime::current()->define(state.main, name, item);
}

int session::report(const error& failure) const {
  if (!state_in(interpreter_id_)) {
    std::fprintf(stderr, "%s\n", failure.message().c_str());
    return 1;
  }
  const exception* const thrown = exception_in(failure);
  if (!is_raised(failure, SystemExit)) {
    write_diagnostic(traceback_text(failure));
    return 1;
  }
  if (thrown == nullptr || thrown->items().empty()) return 0;
  const value& status = thrown->items().size() == 1 ? thrown->items()[0] : thrown->arguments;
  if (is_none(status)) return 0;
  if (const std::optional<int128> number = integer_of(status))
    return *number > INT64_MAX ? 255 : static_cast<int>(*number & 255);
  if (const result<std::string> message = str(status)) write_diagnostic(*message);
  write_diagnostic("\n");
  return 1;
}

std::string traceback_text(const error& failure) {
  if (const std::string* const report = fault_report(failure)) return *report;
  const result<runtime&> in = runtime::current();
  return in ? as<exception>(to_exception(*in, failure))->format(&source_line)
            : failure.message() + '\n';
}

result<value> from_system_text(std::string_view bytes) {
  MORTISE_TRY_LET(owner, interpreter::current());
  MORTISE_TRY_LET(text, owner.codecs()->decode(bytes, "utf-8", "surrogateescape"));
  return make_text(text);
}

error os_error(runtime& in, int number, const value& file) {
  const value parts[] = {number, std::generic_category().message(number), file};
  return raise(exception::make(in, OSError, std::span{parts}.first(is_none(file) ? 2 : 3)));
}

}  // namespace MORTISE_NAMESPACE::script
