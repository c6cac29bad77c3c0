#include <cmath>
#include <stdexcept>
#include <thread>

#include "test/eval/programs.h"

using enum exception_class;

namespace {

std::string events;

result<void> record(const value& subject, const frame_ref& where, trace_event event,
                    const value* argument) {
  constexpr const char* names[] = {"CALL",   "EXCEPTION",   "LINE",     "RETURN",
                                   "C_CALL", "C_EXCEPTION", "C_RETURN", "OPCODE"};
  // Those that both hooks get are noted once.
  if (is_true(subject) && event < trace_event::c_call) return {};
  events += std::string{events.empty() ? "" : ", "} + names[static_cast<int>(event)];
  if (event == trace_event::line) events += ' ' + std::to_string(where.line());
  if (event < trace_event::c_call && event != trace_event::line)
    events += ' ' + std::string{where.name()};
  if (event == trace_event::return_)
    events += '(' + (argument != nullptr ? shown(*argument) : "NULL") + ')';
  return {};
}

struct with_hooks : with_runtime {
  template <class... Arguments>
  std::string events_of(const value& called, const Arguments&... arguments) {
    events.clear();
    scope.thread().set_trace(&record, false).value();
    scope.thread().set_profile(&record, true).value();
    (void)vm(called, arguments...);
    return events;
  }
};

}  // namespace

TEST_CASE_FIXTURE(with_runtime, "functions call each other, loop, and build containers") {
  CHECK(shown(vm(define(fibonacci()), 20)) == "6765");
  CHECK(shown(vm(define(shuffling()), 7)) == "{'rest': ['two', (3, 4.5), (3, 4.5), 'two']}");
  const value total = define(summing());
  CHECK(shown(vm(total, range::make(vm, 10, 0, -3).value())) == "22");
  CHECK(shown(vm(total, range::make(vm, UINT64_MAX - 1, UINT64_MAX).value())) ==
        "18446744073709551614");
  CHECK(shown(vm(total, value::list({INT64_MAX, 1, 0.5}))) == "9.223372036854776e+18");
  CHECK(shown(vm(total, value::bytes("\1\2"))) == "3");
  CHECK(shown(vm(total, 5)) == "TypeError: 'int' object is not iterable");
}

TEST_CASE_FIXTURE(with_runtime, "each closure has its own cell") {
  const value counter = define(counting());
  const value first = vm(counter, 10).value();
  const value second = vm(counter, 100).value();
  CHECK(shown(vm(first)) == "11");
  CHECK(shown(vm(second, 5)) == "105");
  CHECK(shown(vm(first)) == "12");
}

TEST_CASE_FIXTURE(with_runtime, "arguments are bound by position, by name and spread") {
  // def show(a, b=2, *rest, key): return (a, b, key, rest)
  code_builder inner{"show", {{"a", "b", "key"}, 1, true}};
  inner.emit(make_tuple, 0, 0, 4);
  inner.emit(return_, {}, {}, 0);
  // def apply(items, names, keyword): return show(*items, NAMES=keyword)
  code_builder b = function_of("apply", {"items", "names", "keyword"});
  b.emit(move, 3, {}, b.constant(2));
  b.emit(unbind, {}, 4, 1);
  b.emit(make_function, b.child(finished(inner)), 3, 2);
  for (const auto& [to, from] : {std::pair{4, 0}, {5, 2}, {6, 1}}) b.emit(move, to, {}, from);
  b.emit(call, 3, 3, 3, 3);
  b.emit(return_, {}, {}, 3);
  const value apply = define(finished(b));
  const auto with = [&](std::initializer_list<value> items, const value& name) {
    return shown(vm(apply, value::list(items), value::list({name}), 9));
  };
  CHECK(with({1}, "key") == "(1, 2, 9, ())");
  CHECK(with({1, 5, 6, 7}, "key") == "(1, 5, 9, (6, 7))");
  CHECK(with({1}, "b") == "TypeError: show() missing 1 required keyword-only argument: 'key'");
  CHECK(with({1}, "a") == "TypeError: show() got multiple values for argument 'a'");
  CHECK(with({1}, "other") == "TypeError: show() got an unexpected keyword argument 'other'");
  CHECK(contains(with({1}, 3), "TypeError"));
  CHECK(shown(vm(apply, 1, 2, 3, 4)) ==
        "TypeError: apply() takes 3 positional arguments but 4 were given");
}

TEST_CASE_FIXTURE(with_runtime, "a C++ callable is a function in one line") {
  const value hypot = native("hypot", [](double x, double y) { return std::hypot(x, y); });
  CHECK(shown(vm(hypot, 3, 4)) == "5.0");
  CHECK_FAILS(vm(hypot, 3, "four"), type_mismatch, "hypot(): argument 2");
  CHECK(shown(vm(hypot, 3)) == "TypeError: hypot() takes 2 arguments, and got 1");
  CHECK(shown(vm(native("twice", [](const std::string& text) { return value::list({text, text}); }),
                 "a")) == "('a', 'a')");
  CHECK(shown(vm(
            native("count", [](runtime&, const call_arguments& given) { return given.all.size(); }),
            1, 2)) == "2");

  set("g", native("g", [] { throw std::runtime_error{"thrown"}; }));
  CHECK(shown(vm(define(calling("f", "g")))) == "RuntimeError: thrown");
}

TEST_CASE_FIXTURE(with_runtime,
                  "globals fall back to the interpreter's builtins, as they are now") {
  const value f = define(calling("f", "answer"));
  const auto giving = [](int number) { return native("answer", [=] { return number; }); };
  CHECK(shown(vm(f)) == "NameError: name 'answer' is not defined");
  for (const int number : {1, 2}) {
    interp.builtins()->set("answer", giving(number)).value();
    CHECK(read_as<int>(vm(f)) == number);
  }
  const name_table others = interp.make_table().value();
  others.set("answer", giving(3)).value();
  CHECK(shown(vm(f)) == "2");
  interp.set_builtins(others).value();
  CHECK(shown(vm(f)) == "3");
  set("answer", giving(4));
  CHECK(shown(vm(f)) == "4");
}

TEST_CASE_FIXTURE(with_runtime, "imports go through the module table and the importer") {
  // from lib import x
  code_builder b = function_of("<module>");
  b.emit(import, 0, b.constant("lib"));
  b.emit(import_from, 0, 0, b.constant("x"));
  b.emit(return_, {}, {}, 0);
  const code importing = finished(b);
  CHECK(shown(vm.run(importing, main)) == "ModuleNotFoundError: No module named 'lib'");
  interp.set_importer([&](std::string_view name) { return vm.make_module(name); }).value();
  CHECK(shown(vm.run(importing, main)) == "ImportError: cannot import name 'x' from 'lib'");
  const value x = 42;
  eval::set_attribute(vm, interp.modules()->get("lib").value(), "x", &x).value();
  CHECK(shown(vm.run(importing, main)) == "42");
}

TEST_CASE_FIXTURE(with_runtime, "an exception keeps its traceback and context, also through C++") {
  define(raising());
  const value inner = define(calling("inner", "missing"));
  set("handle", native("handle", [&] { return vm(inner); }));
  CHECK(shown(vm(define(catching(LookupError)))) == "ValueError: bad");

  const result<value> failed = vm(define(catching(Exception)));
  CHECK_FAILS(failed, raised, "NameError");
  CHECK(exception_in(failed.error())->format() ==
        "Traceback (most recent call last):\n"
        "  File \"<bytecode>\", line 3, in f\n"
        "  File \"<bytecode>\", line 2, in g\n"
        "ValueError: bad\n"
        "\nDuring handling of the above exception, another exception occurred:\n\n"
        "Traceback (most recent call last):\n"
        "  File \"<bytecode>\", line 5, in f\n"
        "  File \"<bytecode>\", line 2, in inner\n"
        "NameError: name 'missing' is not defined\n");

  code_builder again = function_of("handle");
  again.emit(reraise_handled);
  CHECK(shown(vm(define(finished(again)))) == "RuntimeError: No active exception to reraise");
  CHECK(shown(vm(define(catching(Exception)))) == "ValueError: bad");
}

TEST_CASE_FIXTURE(with_runtime,
                  "recursion stops at the limit, with headroom, and takes no C++ stack") {
  const value endless = define(calling("g", "g"));
  const result<value> failed = vm(endless);
  CHECK(exception_in(failed.error())->traceback.size() == 1000);
  CHECK(
      contains(exception_in(failed.error())->format(), "[Previous line repeated 997 more times]"));

  // The deepest frame's handler still makes a call.
  std::size_t handled_at = 0;
  set("probe", native("probe", [&] { return handled_at = scope.thread().recursion_depth(); }));
  define(calling("handle", "probe"));
  const value f = define(catching(RecursionError));
  set("g", f);
  vm(f).value();
  CHECK(handled_at == 1001);

  interp.set_recursion_limit(300'000).value();
  set("g", endless);
  CHECK(exception_in(vm(endless).error())->traceback.size() == 300'000);
  set("g", native("g", [&] { return vm(endless); }));
  CHECK(contains(shown(vm(endless)), "RecursionError"));
  CHECK(scope.thread().recursion_depth() == 0);
}

TEST_CASE_FIXTURE(with_runtime,
                  "an empty loop hands the lock over, and can be interrupted or closed") {
  const value spin = define(spinning());
  const auto stopped_by = [&](auto stop) {
    std::thread other;
    interp
        .add_pending_call([&] {
          other = std::thread{[&] {
            const attached own = interp.attach().value();
            stop();
          }};
        })
        .value();
    result<value> outcome = vm(spin);
    const detached away;
    other.join();
    return outcome;
  };
  const std::uint64_t id = scope.thread().id();
  CHECK(shown(stopped_by([&] {
          interp.set_async_exception(id, class_value(KeyboardInterrupt));
        })) == "KeyboardInterrupt");
  CHECK(shown(stopped_by([&] { interp.set_async_exception(id, "stop"); })) == "RuntimeError: stop");
  CHECK(shown(stopped_by([&] {
          interp.add_pending_call([]() -> result<void> { return eval::raise(OSError, "pending"); })
              .value();
        })) == "OSError: pending");
  CHECK_FAILS(stopped_by([&] { interp.close(); }), closed, "is closed");

  set("g", spin);
  CHECK_FAILS(vm(define(catching(BaseException))), closed, "is closed");
}

TEST_CASE_FIXTURE(with_hooks, "the events are those that CPython 3.14 gives") {
  const value f = define(calling("f", "g"));
  code_builder one = function_of("g");
  one.emit(return_, {}, {}, one.constant(1));
  define(finished(one));
  CHECK(events_of(f) == "CALL f, LINE 2, CALL g, LINE 2, RETURN g(1), RETURN f(1)");
  CHECK(events_of(define(summing()), value::list({1, 2})) ==
        "CALL total, LINE 2, LINE 3, LINE 2, LINE 3, LINE 2, LINE 4, RETURN total(3)");

  set("g", native("g", [] { return 1; }));
  CHECK(events_of(f) == "CALL f, LINE 2, C_CALL, C_RETURN, RETURN f(1)");
  set("g", native("g", []() -> result<void> { return eval::raise(ValueError, "bad"); }));
  CHECK(events_of(f) == "CALL f, LINE 2, C_CALL, C_EXCEPTION, EXCEPTION f, RETURN f(NULL)");

  define(raising());
  CHECK(events_of(f) ==
        "CALL f, LINE 2, CALL g, LINE 2, EXCEPTION g, RETURN g(NULL), EXCEPTION f, RETURN f(NULL)");
  set("handle", native("handle", [] { return 0; }));
  CHECK(events_of(define(catching(ValueError))) ==
        "CALL f, LINE 2, LINE 3, CALL g, LINE 2, EXCEPTION g, RETURN g(NULL), EXCEPTION f, LINE 4, "
        "LINE 5, "
        "C_CALL, C_RETURN, RETURN f(0)");
}

TEST_CASE_FIXTURE(with_runtime,
                  "a hook that is set mid-line starts at the next, and can ask for opcodes") {
  set("g", native("g", [&] {
        scope.thread().running_frame()->traces_opcodes = true;
        return scope.thread().set_trace(&record, false);
      }));
  events.clear();
  vm(define(calling("f", "g"))).value();
  CHECK(events == "OPCODE, RETURN f(None)");
}

TEST_CASE_FIXTURE(with_runtime, "a hook's failure is raised in the frame, at any event") {
  static int left;
  set("handle", native("handle", [] { return 0; }));
  define(raising());
  const value f = define(catching(ValueError));
  const auto fail_when_due = [](const value&, const frame_ref&, trace_event,
                                const value*) -> result<void> {
    return left-- == 0 ? eval::raise(OSError, "hook") : result<void>{};
  };
  scope.thread().set_trace(fail_when_due, {}).value();
  scope.thread().set_profile(fail_when_due, {}).value();
  int failures = 0;
  for (left = failures; shown(vm(f)) == "OSError: hook"; left = ++failures)
    CHECK(scope.thread().recursion_depth() == 0);
  CHECK(failures == 17);

  // Each pass of `while True: pass` is a line event.
  left = 5;
  CHECK(shown(vm(define(spinning()))) == "OSError: hook");
}

TEST_CASE_FIXTURE(with_runtime, "one interpreter's containers are an error in another") {
  value own = list::make(vm);
  const value total = define(summing());
  const interpreter other = interpreter::create().value();
  const attached inner = other.attach().value();
  runtime& second = runtime::current().value();
  const value module = second.make_module("other").value();
  const value same_code = second.make_function(summing(), module).value();
  CHECK_FAILS(second(same_code, own), raised, "belongs to interpreter");
  CHECK_FAILS(second(same_code, value::list({own})), raised, "belongs to interpreter");
  CHECK_FAILS(second(total, value::list({})), raised, "belongs to interpreter");
  CHECK_FAILS(second(native("leak", [&] { return own; })), raised, "belongs to interpreter");
  CHECK_FAILS(eval::set_attribute(second, module, "x", &own), raised, "belongs to interpreter");
  other.builtins()->set("leaked", total).value();
  CHECK_FAILS(second.run(calling("f", "leaked"), module), raised, "belongs to interpreter");
  CHECK_FAILS(vm(total, value::list({})), not_attached, "not attached");
}

TEST_CASE_FIXTURE(with_runtime, "raising an earlier exception again makes no circle of contexts") {
  const value earlier = eval::exception::make(vm, KeyError);
  const value later = eval::exception::make(vm, ValueError);
  as<eval::exception>(later)->context = earlier;
  set("g", native("g", [&]() -> result<void> { return eval::raise(later); }));
  set("handle", native("handle", [&]() -> result<void> { return eval::raise(earlier); }));
  CHECK(shown(vm(define(catching(ValueError)))) == "KeyError");
  CHECK(shown(as<eval::exception>(earlier)->context) == "ValueError()");
  CHECK(is_none(as<eval::exception>(later)->context));
}
