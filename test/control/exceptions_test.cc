// C++ exceptions from a callee, and callbacks that leave C by one.
#include <pthread.h>
#include <unistd.h>

#include <stdexcept>

#include "test/control/fixture.h"
#include "test/support/process.h"

using mortise::callback;
using mortise::cdata;
using mortise::type_of;
using mortise::value;

// In without_exceptions.cc.
mortise::result<value> call_without_exceptions(const mortise::function& called, int argument);

namespace {

template <class Thrown, class Outcome>
bool carries(const Outcome& outcome) {
  try {
    if (!outcome && outcome.error().exception())
      std::rethrow_exception(outcome.error().exception());
  } catch (const Thrown&) {
    return true;
  }
  return false;
}

struct wide {
  long words[8];
};

}  // namespace
MORTISE_STRUCT(wide, words);

TEST_CASE_FIXTURE(with_interpreter, "a callee's exception is the call's error, on every path") {
  void* const code = reinterpret_cast<void*>(&halve);
  const auto folded = mortise::folded_function<int(int)>::from_address(code, "halve").value();
  const auto prepared = mortise::prepared_signature::make(type_of<int(int)>()).value();
  const mortise::function native = bound(halve, "halve");
  const std::function<mortise::result<value>(int)> ways[] = {
      native,
      native.keeping_lock(),
      bound(halve, "halve", mortise::backend::libffi),
      folded,
      [&](int number) { return prepared.call(code, {number}); },
      [&](int number) { return call_without_exceptions(native, number); },
      [&](int number) -> mortise::result<value> {
        const auto done = mortise::typed_function<int(int)>{code, {}}.checked()(number);
        return done ? mortise::result<value>{*done} : done.error();
      }};
  for (const auto& way : ways) {
    CHECK_FAILS(way(3), exception, "the number is odd");
    CHECK(carries<std::invalid_argument>(way(3)));
    CHECK(is_as_before());
    CHECK(read_as<int>(way(8)) == 4);
  }
  CHECK_FAILS(native(3), exception, "halve(int): threw an exception: the number is odd");
  CHECK_FAILS(bound(+[] { throw 7; })(), exception, "no std::exception");
  CHECK_FAILS(bound(+[] { throw std::bad_alloc{}; })(), out_of_memory, "bad_alloc");
}

TEST_CASE("a call that throws releases its arguments, its result and its extra types") {
  const mortise::function large = bound(+[](int*) -> wide { throw std::runtime_error{"no"}; });
  const mortise::function variadic =
      bound(reinterpret_cast<int (*)(int, ...)>(reinterpret_cast<void*>(&halve)));
  const cdata argument = cdata::make(type_of<int[2]>()).value();
  CHECK(growth_over(500, [&] {
          CHECK_FAILS(large(argument), exception, "no");
          CHECK_FAILS(variadic(1, argument, 2.0L), exception, "odd");
        }) < 4096);
  CHECK(argument.resize(64).has_value());
}

TEST_CASE("call_raw lets an exception pass, as ffi_call does") {
  for (const mortise::backend wanted : {mortise::backend::automatic, mortise::backend::libffi}) {
    int number = 3;
    void* const arguments[] = {&number};
    CHECK_THROWS_AS(bound(halve, "halve", wanted).call_raw(&number, arguments),
                    std::invalid_argument);
  }
}

TEST_CASE("a callback's exception keeps its type") {
  const callback<int(int)> failing{halve};
  const auto outcome = bound(guarded)(failing, 3, 0);
  CHECK_FAILS(outcome, callback_failed, "the number is odd");
  CHECK(carries<std::invalid_argument>(outcome));
}

TEST_CASE("a thread that is cancelled in a call unwinds, and leaves its interpreter free") {
  const mortise::interpreter interp = mortise::interpreter::create({.has_own_lock = true}).value();
  const cdata argument = cdata::make(type_of<int[2]>()).value();
  const mortise::function cancel = bound(+[](int*) {
    pthread_cancel(pthread_self());
    pthread_testcancel();
  });
  bool has_gone_on = false;
  on_stack_of(1 << 20, [&] {
    const mortise::attached scope = interp.attach().value();
    (void)cancel(argument);
    has_gone_on = true;
  });
  CHECK_FALSE(has_gone_on);
  CHECK(argument.resize(64).has_value());
  CHECK(interp.attach().has_value());
}

TEST_CASE_FIXTURE(with_interpreter, "a callback can leave C when it fails") {
  const callback<void(int)> handler{[](int code) { halve(code); }};
  handler.leave_c_on_failure();
  for (const mortise::backend wanted : {mortise::backend::automatic, mortise::backend::libffi}) {
    const auto outcome = bound(give_up, "give_up", wanted)(handler, 3);
    CHECK_FAILS(outcome, callback_failed, "the number is odd");
    CHECK(carries<std::invalid_argument>(outcome));
    CHECK(is_as_before());
  }
  const hook_listener hook;
  handler.get()(3);  // With no checked call to go to, it returns.
  CHECK(hook_listener::heard.size() == 1);
}

TEST_CASE("a noreturn callback leaves C whether it fails or not") {
  const auto declared = mortise::declarations::parse(
                            "typedef void (*first)(int) __attribute__((noreturn));"
                            "_Noreturn void second(int); [[noreturn]] void third(int);"
                            "typedef void (__attribute__((__noreturn__)) *fourth)(int);")
                            .value();
  for (const char* name : {"first", "second", "third", "fourth"}) {
    const auto handler = mortise::runtime_callback::make(declared.type(name).value(),
                                                         [](std::span<const value> given) {
                                                           return halve(given[0].as<int>().value());
                                                         })
                             .value();
    CHECK_FAILS(bound(give_up)(handler, 3), callback_failed, "the number is odd");
    CHECK_FAILS(bound(give_up)(handler, 4), callback_failed, "declared noreturn");
  }
}

TEST_CASE("a noreturn callback leaves C, though its call is the last instruction of a function") {
  const std::string library = scratch_path("liblast.so");
  must_run({"gcc", "-O2", "-fno-align-functions", "-fno-toplevel-reorder", "-w", "-shared", "-fPIC",
            "-o", library, write_file("last.c", R"(
    typedef void (*fatal)(int) __attribute__((noreturn));
    int parse(fatal handler, int number) { if (number < 0) handler(number); return 2 * number; }
    int follows(void) { return 0; })")});
  const auto declared =
      mortise::declarations::parse(
          "typedef void (*fatal)(int) __attribute__((noreturn)); int parse(fatal, int);")
          .value();
  const auto handler =
      mortise::runtime_callback::make(declared.type("fatal").value(), [](std::span<const value>) {
        return halve(1);
      }).value();
  const mortise::function parse =
      mortise::library::open(library)->function("parse", declared.type("parse").value()).value();
  CHECK_FAILS(parse(handler, -1), callback_failed, "the number is odd");
}
