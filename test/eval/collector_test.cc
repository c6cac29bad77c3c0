#include <mortise/call.h>
#include <mortise/types.h>

#include <memory>
#include <optional>
#include <thread>

#include "test/eval/programs.h"

struct link_node {
  link_node* next;
  int (*hook)(int);
};
MORTISE_STRUCT(link_node, next, hook);

namespace {

// def churn(rounds):
//   for _ in rounds: a = []; a.append({0: a}); note()
code churning() {
  code_builder b = function_of("churn", {"rounds"});
  const label test = b.new_label();
  b.emit(begin_loop, {}, 0);
  b.emit(jump, test);
  const label body = b.here();
  b.emit(make_list, 4, 4, 0);
  b.emit(move, 6, {}, 4);
  b.emit(make_dict, 5, 5, 2);
  b.emit(append, 4, 5);
  b.emit(load_global, 5, b.constant("note"));
  b.emit(call, 5, 5, 0);
  b.place(test);
  b.emit(next_item, body, 0, 3);
  b.emit(return_, {}, {}, b.constant({}));
  return finished(b);
}

// A list that holds itself and a count on `token`.
value cycle_with(runtime& vm, const std::shared_ptr<int>& token) {
  value made = list::make(vm);
  as<list>(made)->items.push_back(made).value();
  as<list>(made)->items.push_back(native("token", [token] {})).value();
  return made;
}

}  // namespace

TEST_CASE_FIXTURE(with_runtime, "making cycles without end keeps the heap's size flat") {
  std::size_t most = 0;
  set("note", native("note", [&] { most = std::max(most, vm.container_count()); }));
  vm(define(churning()), range::make(vm, 0, 50'000).value()).value();
  CHECK(most < 1100);
}

TEST_CASE_FIXTURE(with_runtime, "a cycle lives while anything outside the heap holds it") {
  const auto token = std::make_shared<int>();
  std::optional<value> held = value::list({cycle_with(vm, token)});
  CHECK(vm.collect() == 0);
  CHECK(token.use_count() == 2);
  held.reset();
  CHECK(vm.collect() == 1);
  CHECK(token.use_count() == 1);
}

TEST_CASE_FIXTURE(with_runtime, "a cycle through a cdata's pins and a callback is found") {
  struct calling_host : builtin_host {
    static result<value> call(context, const value& callee, std::span<const value> arguments) {
      return runtime::current()->call(callee, {arguments});
    }
  };
  const std::size_t before = vm.container_count();
  {
    // The module has the struct, which has the callback, which has the module's function.
    const value module = vm.make_module("brief").value();
    const value fib = vm.make_function(fibonacci(), module).value();
    const cdata node = cdata::make(type_of<link_node>()).value();
    node.set("hook", basic_runtime_callback<calling_host>::make_from_value(type_of<int(int)>(), fib,
                                                                           nullptr, {})
                         .value())
        .value();
    const value data = node;
    eval::set_attribute(vm, module, "fib", &fib).value();
    eval::set_attribute(vm, module, "node", &data).value();
    CHECK(vm.collect() == 0);
    CHECK(static_cast<link_node*>(node.address())->hook(10) == 55);
  }
  CHECK(vm.container_count() == before + 2);
  vm.collect();
  CHECK(vm.container_count() == before);
}

TEST_CASE_FIXTURE(with_runtime, "a cycle of nothing but cdata is found once it is watched") {
  int released = 0;
  {
    const cdata first = cdata::make(type_of<link_node>()).value();
    const cdata second = cdata::make(type_of<link_node>()).value();
    first.set("next", second).value();
    second.set("next", first).value();
    const std::shared_ptr<int> token{&released, [](int* count) { ++*count; }};
    second.set("hook", callback<int(int)>{[token](int) { return 0; }}).value();
    vm.watch(first.inspect());
    vm.collect();
    CHECK(static_cast<link_node*>(first.address())->next->next == first.address());
  }
  CHECK(released == 0);
  vm.collect();
  CHECK(released == 1);
}

TEST_CASE_FIXTURE(with_runtime, "a container that another thread drops is freed under the lock") {
  std::optional<value> held = list::make(vm);
  const std::size_t before = vm.container_count();
  std::thread{[&] { held.reset(); }}.join();
  CHECK(vm.container_count() == before);
  scope.thread().checkpoint().value();
  CHECK(vm.container_count() == before - 1);
}

TEST_CASE("closing frees every cycle, and leaves the host's results readable") {
  const auto token = std::make_shared<int>();
  value kept;
  std::optional<error> failure;
  {
    with_runtime host;
    host.set("global", cycle_with(host.vm, token));
    host.interp.builtins()->set("builtin", cycle_with(host.vm, token)).value();
    host.interp.dictionary()->set("entry", cycle_with(host.vm, token)).value();
    host.interp.modules()->set("main", host.main).value();
    kept = host.vm(host.define(shuffling()), 1).value();
    failure = host.vm(host.define(raising())).error();
  }
  CHECK(token.use_count() == 1);
  CHECK(shown(kept) == "{'rest': ['two', (3, 4.5), (3, 4.5), 'two']}");
  CHECK(contains(exception_in(*failure)->format(), "line 2, in g"));
}

TEST_CASE_FIXTURE(with_runtime,
                  "deeply nested data is an error to print or compare, and is freed") {
  const auto nested = [&] {
    value made = tuple::make(vm);
    for (int depth = 0; depth < 200'000; ++depth)
      made = tuple::make(vm, copy_of({&made, 1}).value());
    return made;
  };
  const value first = nested();
  CHECK_FAILS(repr(first), raised, "RecursionError");
  CHECK_FAILS(hash(first), raised, "RecursionError");
  CHECK_FAILS(eval::compare(vm, comparison::less, first, nested()), raised, "RecursionError");
  CHECK(vm.collect() == 0);
}

TEST_CASE(
    "at the close, a destructor can still use the runtime, and what it held is collected too") {
  const auto token = std::make_shared<int>();
  std::string cleaned;
  {
    with_runtime host;
    const value inner = cycle_with(host.vm, token);
    const std::shared_ptr<runtime> cleaner{
        &host.vm, [&cleaned, inner](runtime* vm) {
          CHECK(&runtime::current().value() == vm);
          const value module = vm->make_module("late").value();
          cleaned = shown((*vm)(vm->make_function(summing(), module).value(), value::list({1, 2})));
        }};
    host.define(fibonacci());
    host.set("cleaner", native("cleaner", [cleaner] {}));
  }
  CHECK(cleaned == "3");
  CHECK(token.use_count() == 1);
}
