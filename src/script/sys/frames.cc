// Frames and tracebacks as objects, and the hooks that sys.settrace() and sys.setprofile() install.
#include <vector>

#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

error not_modelled(const value& of, std::string_view wanted, std::string_view prefix) {
  const bool may_exist = wanted.starts_with(prefix) || wanted == "clear" || wanted == "replace";
  return may_exist ? unsupported_attribute(of, wanted) : missing_attribute(of, wanted);
}

// It holds its name and its file.
struct code_object : holder<2> {
  static result<value> on_get_attribute(runtime& /*in*/, const value& self,
                                        std::string_view wanted) {
    if (wanted == "co_name" || wanted == "co_filename")
      return as<code_object>(self)->held[wanted != "co_name"];
    return not_modelled(self, wanted, "co_");
  }

  static constexpr const char* name = "code";
  static const object_type type;
};
constexpr object_type code_object::type = type_for<code_object>();

struct frame_object : holder<3> {
  static constexpr std::size_t code = 0;
  static constexpr std::size_t back = 1;
  static constexpr std::size_t trace = 2;

  static result<value> on_get_attribute(runtime& /*in*/, const value& given,
                                        std::string_view wanted) {
    const frame_object& self = *as<frame_object>(given);
    if (wanted == "f_lineno") return self.shown.line();
    if (wanted == "f_code") return self.held[code];
    if (wanted == "f_back") return self.held[back];
    if (wanted == "f_trace") return self.held[trace];
    if (wanted == "f_trace_lines") return self.traces_lines;
    return not_modelled(given, wanted, "f_");
  }
  static result<void> on_set_attribute(runtime& /*in*/, const value& given,
                                       std::string_view changed, const value* item) {
    frame_object& self = *as<frame_object>(given);
    if (changed == "f_trace") {
      self.held[trace] = item != nullptr ? *item : value{};
    } else if (changed == "f_trace_lines" && item != nullptr &&
               words_of(*item).tag == tag::boolean) {
      self.traces_lines = is_true(*item);
    } else {
      return not_modelled(given, changed, "f_");
    }
    return {};
  }

  static constexpr const char* name = "frame";
  static const object_type type;
  frame_ref shown;
  bool traces_lines = true;
};
constexpr object_type frame_object::type = type_for<frame_object>();

// It holds the exception, whose traceback only grows.
struct traceback_object : holder<1> {
  static result<value> on_get_attribute(runtime& in, const value& given, std::string_view wanted) {
    const traceback_object& self = *as<traceback_object>(given);
    if (wanted == "tb_lineno") return as<exception>(self.held[0])->traceback[self.index].line;
    if (wanted != "tb_next") return not_modelled(given, wanted, "tb_");
    return self.index == 0 ? value{}
                           : make_holder<traceback_object>(in, {self.held[0]}, self.index - 1);
  }

  static result<bool> on_equals(const container& given, const value& other) {
    const auto& self = static_cast<const traceback_object&>(given);
    const traceback_object* const second = as<traceback_object>(other);
    return second != nullptr && second->index == self.index &&
           second->held[0].heap_object() == self.held[0].heap_object();
  }
  static result<std::uint64_t> on_hash(const container& self) {
    return static_cast<const traceback_object&>(self).index;
  }

  static constexpr const char* name = "traceback";
  static const object_type type;
  std::size_t index;
};
constexpr object_type traceback_object::type = type_for<traceback_object>();

// None if it has none yet.
value known_frame(const session_state& state, const frame_ref& wanted) {
  const auto found = state.frames.find(wanted.running());
  return found != state.frames.end() && as<frame_object>(found->second)->shown == wanted
             ? found->second
             : value{};
}

value code_for(runtime& in, session_state& state, const frame_ref& running) {
  value& known = state.codes[running.running()->code];
  const code_object* const own = as<code_object>(known);
  // Another function may have come to have that address.
  if (own == nullptr || bytes_of(own->held[0]) != running.name() ||
      bytes_of(own->held[1]) != running.file())
    known = make_holder<code_object>(in, {running.name(), running.file()});
  return known;
}

// `wanted` is running. Its callers get their objects too.
value frame_for(runtime& in, session_state& state, frame_ref wanted) {
  std::vector<value> dropped;
  if (state.frames.size() >= state.frames_at_sweep) {
    std::erase_if(state.frames, [&](const auto& entry) {
      const bool goes = as<frame_object>(entry.second)->shown.has_returned();
      if (goes) dropped.push_back(entry.second);
      return goes;
    });
    state.frames_at_sweep = 2 * state.frames.size() + 64;
  }
  std::vector<frame_ref> missing;
  value made;
  for (; wanted && is_none(made = known_frame(state, wanted)); wanted = wanted.back())
    missing.push_back(wanted);
  for (; !missing.empty(); missing.pop_back()) {
    made =
        make_holder<frame_object>(in, {code_for(in, state, missing.back()), made}, missing.back());
    dropped.push_back(std::exchange(state.frames[missing.back().running()], made));
  }
  return made;
}

result<value> get_frame(const invocation& call) {
  MORTISE_TRY_LET(depth, call.count(0));
  MORTISE_TRY_LET(state, session_state::current());
  frame_ref found = thread_state::current()->top_frame();
  for (; found && depth > 0; --depth) found = found.back();
  if (!found) return fail(ValueError, "call stack is not deep enough");
  return frame_for(call.in, state, found);
}

result<void> install_hook(bool is_trace, const value& callee);

result<value> call_hook(const value& callee, const value& running, trace_event event,
                        const value* argument) {
  constexpr const char* names[] = {"call",   "exception",   "line",    "return",
                                   "c_call", "c_exception", "c_return"};
  MORTISE_TRY_LET(in, runtime::current());
  result<value> shown = argument != nullptr ? *argument : value{};
  if (const exception* const thrown = as<exception>(*shown);
      thrown != nullptr && event == trace_event::exception)
    shown = make_tuple(in, {class_value(thrown->kind), *argument, make_traceback(in, *argument)});
  return shown ? in(callee, running, names[static_cast<std::size_t>(event)], *shown) : shown;
}

// What it gives at a call hears of the rest of that frame's events. One that fails is removed.
result<void> on_trace(const value& callee, const frame_ref& where, trace_event event,
                      const value* argument) {
  MORTISE_TRY_LET(state, session_state::current());
  const value running = event == trace_event::call ? frame_for(*runtime::current(), state, where)
                                                   : known_frame(state, where);
  frame_object* const own = as<frame_object>(running);
  if (own == nullptr || event == trace_event::opcode ||
      (event == trace_event::line && !own->traces_lines))
    return {};
  const value listener = event == trace_event::call ? callee : own->held[frame_object::trace];
  if (is_none(listener)) return {};
  result<value> next = call_hook(listener, running, event, argument);
  if (next && is_none(*next)) return {};
  own->held[frame_object::trace] = next.value_or({});
  if (next) return {};
  MORTISE_TRY(install_hook(true, {}));
  return std::move(next).error();
}

result<void> on_profile(const value& callee, const frame_ref& where, trace_event event,
                        const value* argument) {
  MORTISE_TRY_LET(state, session_state::current());
  result<value> done =
      call_hook(callee, frame_for(*runtime::current(), state, where), event, argument);
  if (done) return {};
  MORTISE_TRY(install_hook(false, {}));
  return std::move(done).error();
}

constexpr std::string_view hook_key(bool is_trace) {
  return is_trace ? "sys.trace" : "sys.profile";
}

result<void> install_hook(bool is_trace, const value& callee) {
  MORTISE_TRY_LET(thread, thread_state::current());
  MORTISE_TRY(thread.dictionary()->set(hook_key(is_trace), callee));
  return is_trace ? thread.set_trace(is_none(callee) ? nullptr : &on_trace, callee)
                  : thread.set_profile(is_none(callee) ? nullptr : &on_profile, callee);
}

template <bool IsTrace>
result<value> set_hook(const invocation& call) {
  MORTISE_TRY(install_hook(IsTrace, call[0]));
  return nullptr;
}

template <bool IsTrace>
result<value> get_hook(const invocation& /*call*/) {
  return thread_state::current()->dictionary()->get(hook_key(IsTrace)).value_or({});
}

constexpr builtin frame_builtins[] = {
    {"_getframe", "depth? /", &get_frame},       {"getprofile", "", &get_hook<false>},
    {"gettrace", "", &get_hook<true>},           {"setprofile", "function /", &set_hook<false>},
    {"settrace", "function /", &set_hook<true>},
};

}  // namespace

constexpr builtin_table frame_functions = frame_builtins;

value make_traceback(runtime& in, const value& raised) {
  const std::size_t count = as<exception>(raised)->traceback.size();
  return count == 0 ? value{} : make_holder<traceback_object>(in, {raised}, count - 1);
}

}  // namespace MORTISE_NAMESPACE::script
