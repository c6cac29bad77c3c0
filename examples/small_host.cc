// A host with its own values, whose functions are plain C++. Mortise gives it modules, frames, a
// recursion limit, a profiler and a time limit. Nothing of the FFI is linked.
#include <mortise/state.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <variant>

namespace {

struct small_host {
  using value = std::variant<long, std::string>;
};
using value = small_host::value;
using interpreter = mortise::basic_interpreter<small_host>;
using thread_state = mortise::basic_thread_state<small_host>;
using mortise::result;
using mortise::trace_event;

// What every function of this host does around its body.
template <class Body>
result<long> call(thread_state& thread, const mortise::code_info& code, Body body) {
  mortise::frame frame{code};
  if (result<void> pushed = thread.push_frame(frame); !pushed) return pushed.error();
  result<void> ready = thread.checkpoint();
  if (ready) ready = thread.fire(trace_event::call);
  result<long> returned = ready ? body() : ready.error();
  thread.pop_frame();
  return returned;
}

result<long> fib(thread_state& thread, long n) {
  static constexpr mortise::code_info code{"fib", __FILE__};
  return call(thread, code, [&]() -> result<long> {
    if (n < 2) return n;
    result<long> first = fib(thread, n - 1);
    if (!first) return first;
    const result<long> second = fib(thread, n - 2);
    return second ? *first + *second : second;
  });
}

// A native module, with state of its own in each interpreter.
struct profile {
  long calls = 0;
};
constinit mortise::module_definition<profile> profiler{"profiler"};

result<void> count_call(const value& /*subject*/, const mortise::frame_ref& /*where*/,
                        trace_event /*event*/, const value* /*argument*/) {
  ++interpreter::current().value().module_state(profiler).value()->calls;
  return {};
}

result<value> load_module(std::string_view name) {
  if (name != profiler.name()) return mortise::error{mortise::errc::not_found, "no such module"};
  const interpreter in = interpreter::current().value();
  value module = "<module profiler>";
  in.add_module(profiler, module).value();
  in.set_profile(&count_call, module).value();
  return module;
}

}  // namespace

int main() {
  const interpreter interp = interpreter::create().value();
  const auto attached = interp.attach().value();
  thread_state& thread = attached.thread();

  interp.set_importer(&load_module).value();
  interp.import_module("profiler").value();
  const long answer = fib(thread, 20).value();
  std::printf("fib(20) = %ld, in %ld calls\n", answer,
              interp.module_state(profiler).value()->calls);

  std::printf("fib(5000): %s\n", fib(thread, 5000).error().message().c_str());

  const std::jthread watchdog{[&, id = thread.id()] {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    interp.set_async_exception(id, "time is up");
  }};
  if (!fib(thread, 90))
    std::printf("fib(90) raised: %s\n", std::get<std::string>(thread.take_error().value()).c_str());

  interp.add_exit_handler([] { std::puts("closing"); }).value();
  interp.close();
}
