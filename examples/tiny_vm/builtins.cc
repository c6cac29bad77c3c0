// The functions that the language has without an FFI.
#include <ucontext.h>

#include <cstdio>

#include "examples/tiny_vm/vm.h"

namespace tiny {
namespace {

using mortise::errc;
using mortise::messages::concat;
using mortise::messages::fail;
using arguments = std::span<const handle>;

std::string text_of(cell shown) {
  if (const auto* const text = as<std::string>(&shown)) return *text;
  if (const auto* const foreign = as<mortise::value>(&shown)) return foreign->to_string();
  if (const auto* const truth = std::get_if<bool>(&shown)) return *truth ? "true" : "false";
  if (const auto* const integer = std::get_if<std::int64_t>(&shown)) return concat(*integer);
  if (const auto* const real = std::get_if<double>(&shown))
    return mortise::value{*real}.to_string();
  std::string inner;
  if (const auto* const own = as<list>(&shown)) {
    for (const cell& item : own->items) inner += concat(' ', text_of(item));
    return "(list" + inner + ')';
  }
  if (const auto* const own = as<record>(&shown)) {
    for (const auto& [name, item] : own->fields) inner += concat(' ', name, ' ', text_of(item));
    return "(record" + inner + ')';
  }
  return shown == cell{} ? "nil" : "function";
}

result<handle> print(stack& on, arguments given) {
  std::string line;
  for (handle each : given) line += (line.empty() ? "" : " ") + text_of(*each);
  std::puts(line.c_str());
  return on.push({});
}

template <class Operation>
result<handle> on_integers(stack& on, arguments given) {
  const auto* const a = given.size() == 2 ? std::get_if<std::int64_t>(given[0]) : nullptr;
  const auto* const b = a != nullptr ? std::get_if<std::int64_t>(given[1]) : nullptr;
  if (b == nullptr) return fail(errc::type_mismatch, "this needs two integers");
  const auto exact = Operation{}(mortise::int128{*a}, *b);
  if constexpr (std::is_same_v<decltype(exact), const bool>) {
    return on.push(exact);
  } else {
    return on.push(static_cast<std::int64_t>(exact));
  }
}

result<handle> make_list(stack& on, arguments given) {
  handle made = on.push_new(list{});
  for (handle each : given) as<list>(made)->items.push_back(*each);
  return made;
}

result<handle> make_record(stack& on, arguments given) {
  handle made = on.push_new(record{});
  for (; given.size() >= 2; given = given.subspan(2))
    as<record>(made)->fields.emplace_back(text_of(*given[0]), *given[1]);
  return made;
}

// Calls a function, and returns its error's message or else nil.
result<handle> failure_of(stack& on, arguments given) {
  if (given.empty()) return fail(errc::argument_count, "this needs a function");
  const result<handle> returned = on.call(given[0], given.subspan(1));
  return returned ? on.push({}) : on.push_new(returned.error().message());
}

struct fiber {
  explicit fiber(machine& vm) : values{vm} {}

  stack values;  // The first is the function, and the second what the fiber last yielded.
  std::vector<std::byte> memory = std::vector<std::byte>(256 << 10);
  mortise::fiber_state state{memory};
  ucontext_t own{};
  ucontext_t resumer{};
  result<void> outcome{};
  bool can_resume = true;
};
thread_local fiber* running_fiber = nullptr;

void run_fiber() {
  fiber& self = *running_fiber;
  const result<handle> returned = self.values.call(&self.values.cells[0], {});
  self.values.cells[1] = returned ? **returned : cell{};
  if (!returned) self.outcome = returned.error();
}

result<handle> resume(stack& on, fiber& resumed) {
  if (!std::exchange(resumed.can_resume, false))
    return fail(errc::invalid_argument, "this fiber is running, or has ended");
  auto& thread = *mortise::basic_thread_state<machine::state_host>::current();
  fiber* const outer = std::exchange(running_fiber, &resumed);
  thread.swap_fiber(resumed.state);
  swapcontext(&resumed.resumer, &resumed.own);
  thread.swap_fiber(resumed.state);
  running_fiber = outer;
  MORTISE_TRY(resumed.outcome);
  return on.push(resumed.values.cells[1]);
}

// Returns a function that resumes the fiber, until that yields or returns.
result<handle> make_fiber(stack& on, arguments given) {
  if (given.size() != 1) return fail(errc::argument_count, "a fiber needs one function");
  const auto made = std::make_shared<fiber>(on.vm);
  made->values.cells = {*given[0], {}};
  getcontext(&made->own);
  made->own.uc_stack = {
      .ss_sp = made->memory.data(), .ss_flags = 0, .ss_size = made->memory.size()};
  made->own.uc_link = &made->resumer;
  makecontext(&made->own, &run_fiber, 0);
  return on.push_new(
      native{[made](stack& caller, arguments /*none*/) { return resume(caller, *made); }});
}

result<handle> yield(stack& on, arguments given) {
  if (running_fiber == nullptr) return fail(errc::invalid_argument, "only a fiber can yield");
  fiber& self = *running_fiber;
  self.values.cells[1] = given.empty() ? cell{} : *given[0];
  self.can_resume = true;
  swapcontext(&self.own, &self.resumer);
  return on.push({});
}

}  // namespace

void define_builtins(machine& vm) {
  vm.define("nil", cell{});
  vm.define("+", &on_integers<std::plus<>>);
  vm.define("-", &on_integers<std::minus<>>);
  vm.define("<", &on_integers<std::less<>>);
  vm.define("list", &make_list);
  vm.define("record", &make_record);
  vm.define("print", &print);
  vm.define("failure", &failure_of);
  vm.define("fiber", &make_fiber);
  vm.define("yield", &yield);
  vm.define("collect", [](stack& on, arguments /*none*/) -> result<handle> {
    on.vm.collect();
    return on.push({});
  });
}

}  // namespace tiny
