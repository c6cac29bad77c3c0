// What a checked call adds to a bare one. A thread's first call, and a parameter's first pointer,
// take the long way, so most checks are made more than once.
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstring>
#include <cwchar>
#include <thread>

#include "test/call/fixture.h"
#include "test/support/stack_host.h"

using mortise::backend;
using mortise::cdata;
using mortise::type_of;
using mortise::value;

namespace {

template <class Check>
void twice_on_each_backend(Check check) {
  for (const backend wanted : backends) {
    INFO("back end ", static_cast<int>(wanted));
    check(wanted);
    check(wanted);
  }
}

mortise::function from_libc(const char* name, const mortise::ctype& signature) {
  return mortise::library::open("c").value().function(name, signature).value();
}

// Writes down what it is told, and spoils errno as a real lock might.
struct recorder final : mortise::attachment {
  void leave() noexcept override { note("leave "); }
  mortise::result<void> reenter() noexcept override {
    note("reenter ");
    if (is_closed) return mortise::error{mortise::errc::not_found, "the VM has closed"};
    return {};
  }
  mortise::result<void> enter() noexcept override { return reenter(); }
  void exit() noexcept override { leave(); }
  void note(const char* event) {
    events += event;
    errno = EINTR;
  }

  std::string events;
  bool is_closed = false;
};

}  // namespace

TEST_CASE("a wrong count, kind or range is an error before C is entered") {
  twice_on_each_backend([](backend wanted) {
    const mortise::function sum = BOUND(add, wanted);
    CHECK(read_as<int>(sum(INT_MAX, INT_MIN)) == -1);
    const int before = TYPED(entries)();
    CHECK_FAILS(sum(1), argument_count, "add(int, int): takes 2 arguments, not 1");
    CHECK_FAILS(sum(1, 2, 3), argument_count, "not 3");
    CHECK_FAILS(
        sum((1LL << 32) + 5, 1), out_of_range,
        "add(int, int): argument 1: 4294967301 does not fit in int (-2147483648 to 2147483647)");
    CHECK_FAILS(sum(1, INT_MIN - 1LL), out_of_range, "argument 2");
    CHECK_FAILS(sum(1, ULLONG_MAX), out_of_range, "argument 2");
    CHECK_FAILS(
        sum(1, 2.0), type_mismatch,
        "argument 2: int takes an integer (-2147483648 to 2147483647), not the real number 2.0");
    CHECK_FAILS(sum("1", 2), type_mismatch, "not the text \"1\"");
    CHECK_FAILS(sum(nullptr, 2), type_mismatch, "not null");
    CHECK_FAILS(BOUND(identity, wanted)(-1), out_of_range, "(0 to 18446744073709551615)");
    CHECK_FAILS(BOUND(half, wanted)(1e39), out_of_range, "overflows float");
    CHECK_FAILS(BOUND(half, wanted)(16777217), out_of_range, "exactly");
    CHECK_FAILS(BOUND(negate, wanted)(2), out_of_range, "(0 to 1)");
    CHECK(TYPED(entries)() == before);
  });
}

TEST_CASE("scalars go in and come out whole") {
  twice_on_each_backend([](backend wanted) {
    for (const unsigned long long number : {0ULL, 1ULL << 62, 1ULL << 63, ULLONG_MAX}) {
      CHECK(read_as<unsigned long long>(BOUND(identity, wanted)(number)) == number);
    }
    CHECK(read_as<float>(BOUND(half, wanted)(0.1)) == TYPED(half)(0.1F));
    CHECK(read_as<float>(BOUND(half, wanted)(3)) == 1.5F);
    CHECK(std::isinf(read_as<float>(BOUND(half, wanted)(HUGE_VAL))));
    CHECK(BOUND(negate, wanted)(false).value().to_string() == "true");
    CHECK(read_as<int>(BOUND(add, wanted)(cdata::make(type_of<short>(), 2).value(), true)) == 3);
    struct __attribute__((packed)) {
      unsigned bits : 3 = 5;
      int misaligned = 6;
    } awkward;
    CHECK(read_as<int>(BOUND(add, wanted)(awkward.bits, awkward.misaligned)) == 11);
    CHECK(read_as<int>(BOUND(add, wanted).call({2, 3})) == 5);
    const value arguments[] = {2, 3};
    CHECK(read_as<int>(BOUND(add, wanted).call(arguments)) == 5);
  });
}

TEST_CASE("a pointer is checked against its parameter, also after another was accepted") {
  const mortise::function put = BOUND(store);
  for (int round = 0; round < 3; ++round) {
    int target = 0;
    long wrong = 0;
    CHECK(put(&target, round).value().is_null());
    CHECK(target == round);
    CHECK_FAILS(put(&wrong, 1), type_mismatch,
                "argument 1: expected int *, got a pointer of type long *");
    CHECK_FAILS(put(&std::as_const(target), 1), type_mismatch, "read-only");
    CHECK_FAILS(put(reinterpret_cast<std::uintptr_t>(&target), 1), type_mismatch,
                "takes a pointer");
  }
}

TEST_CASE("a cdata is passed by its address, an array by its first element's, a pointer by value") {
  const cdata cell = cdata::make(type_of<int>()).value();
  const cdata array = cdata::make(type_of<int[2]>()).value();
  BOUND(store)(cell, 1).value();
  BOUND(store)(array, 2).value();
  BOUND(store)(cdata::make(type_of<int*>(), array.view(1).value()).value(), 3).value();
  CHECK(read_as<int>(cell.load()) == 1);
  CHECK(array.to_string() == "int[2] {2, 3}");
  CHECK_FAILS(BOUND(store)(cdata::make(type_of<float>()).value(), 1), type_mismatch,
              "a cdata of type float");
}

TEST_CASE("text goes only where C cannot write, and whole") {
  const mortise::function length = from_libc("strlen", type_of<std::size_t(const char*)>());
  const mortise::function wide_length = from_libc("wcslen", type_of<std::size_t(const wchar_t*)>());
  const mortise::function copy = from_libc("strcpy", type_of<char*(char*, const char*)>());
  for (int round = 0; round < 3; ++round) {
    CHECK(read_as<int>(length("four")) == 4);
    CHECK(read_as<int>(length(std::string(99, 'x'))) == 99);
    CHECK(read_as<int>(length(std::string_view{"not all of it"}.substr(0, 7))) == 7);
    CHECK(read_as<int>(wide_length("\u20ac\u20ac")) == 2);
    CHECK_FAILS(length(std::string{"a\0b", 3}), invalid_argument, "NUL");
    CHECK_FAILS(copy("literal", "x"), type_mismatch, "argument 1: C could write through char *");
    char buffer[8];
    CHECK(read_as<char*>(copy(buffer, "abc")) == +buffer);
  }
}

TEST_CASE("a pointer that is returned into an argument keeps it alive") {
  const mortise::function find = from_libc("strchr", type_of<char*(const char*, int)>());
  for (int round = 0; round < 3; ++round) {
    const std::string text = std::string(50, '-') + "tail";
    const value in_string = find(std::string{text}, 't').value();
    const value in_view = find(std::string_view{text}, 't').value();
    const value in_array = find(cdata::make(type_of<char[60]>(), text).value(), 't').value();
    for (const value& found : {in_string, in_view, in_array})
      CHECK(found.as<std::string>().value() == "tail");
    CHECK_FAILS(in_string.as<char*>(), type_mismatch, "read-only");
    CHECK(in_array.as<char*>().has_value());
    CHECK(find(text, '?').value().is_null());
  }
}

TEST_CASE("a returned pointer keeps its run-time type alive") {
  std::vector<value> results;
  {
    const auto to_letter = mortise::pointer_to(mortise::clone(type_of<char>(), "letter")).value();
    const mortise::function name =
        from_libc("strerror", mortise::function_type(to_letter, {type_of<int>()}).value());
    results = {name(EDOM).value(), name(EDOM).value()};
  }
  for (const value& result : results) {
    CHECK(result.to_string().starts_with("(letter *)0x"));
    CHECK(result.as<std::string>().value() == std::strerror(EDOM));
  }
}

TEST_CASE("errno is saved after a call, and restored before the next") {
  twice_on_each_backend([](backend wanted) {
    const mortise::function fail = BOUND(fail_with, wanted);
    const mortise::function read = BOUND(read_errno, wanted);
    fail(EDOM).value();
    CHECK(mortise::saved_errno() == EDOM);
    errno = ENOENT;
    CHECK(read_as<int>(read()) == EDOM);
    mortise::set_saved_errno(0);
    CHECK(read_as<int>(read()) == 0);

    std::thread{[&] { fail(ERANGE).value(); }}.join();
    TYPED(fail_with)(EPERM);
    CHECK(mortise::saved_errno() == 0);
  });
  if (is_windows) return;  // Its C runtime has no functions of MinGW's long double.
  // This result is boxed, which allocates.
  const auto logarithm = mortise::library::open("m")
                             .value()
                             .function("logl", type_of<long double(long double)>())
                             .value();
  CHECK(std::isnan(read_as<long double>(logarithm(-1))));
  CHECK(mortise::saved_errno() == (has_musl ? 0 : EDOM));  // musl's maths sets no errno.
}

TEST_CASE("the attachment is told when a checked call leaves and comes back") {
  twice_on_each_backend([](backend wanted) {
    const mortise::function fail = BOUND(fail_with, wanted);
    fail(0).value();
    recorder vm;
    mortise::exchange_attachment(&vm);
    fail(EDOM).value();
    CHECK(vm.events == "leave reenter ");
    CHECK(mortise::saved_errno() == EDOM);
    CHECK(read_as<int>(BOUND(read_errno, wanted)()) == EDOM);

    vm.events.clear();
    CHECK_FALSE(fail("never enters C").has_value());
    int number = 0;
    void* const arguments[] = {&number};
    fail.call_raw(&number, arguments);
    TYPED(fail_with)(0);
    CHECK(vm.events.empty());

    // A call made while the thread is already away must not leave again.
    const auto nested = +[](int n) { return read_as<int>(BOUND(add)(n, n)); };
    CHECK(read_as<int>(BOUND(call_back, wanted)(nested, 4)) == 9);
    CHECK(vm.events == "leave reenter ");

    vm.is_closed = true;
    CHECK_FAILS(fail(0), not_found, "the VM has closed");
    CHECK(mortise::exchange_attachment(nullptr) == &vm);
  });
}

TEST_CASE("a callback's error is returned by the call that encloses it, and by no other") {
  const auto failing = +[](int) {
    mortise::set_callback_error({mortise::errc::not_found, "from the callback"});
    CHECK(BOUND(add)(1, 2).has_value());
    return 0;
  };
  twice_on_each_backend([=](backend wanted) {
    const mortise::function outer = BOUND(call_back, wanted);
    CHECK(read_as<int>(outer(+[](int n) { return n; }, 1)) == 2);
    CHECK_FAILS(outer(failing, 1), not_found, "from the callback");
    CHECK(BOUND(add, wanted)(1, 2).has_value());
  });
}

TEST_CASE("one function is called from many threads") {
  const mortise::function put = BOUND(store);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([put, thread] {
      int target = 0;
      int right = 0;
      for (int round = 0; round < 5000; ++round) {
        put(thread % 2 == 0 ? value{&target} : value{static_cast<void*>(&target)}, round).value();
        right += target == round ? 1 : 0;
      }
      CHECK(right == 5000);
    });
  }
}

TEST_CASE("a second host makes the same calls") {
  twice_on_each_backend([](backend wanted) {
    machine vm;
    const auto call = [&](const mortise::library& from, const char* name,
                          const mortise::ctype& signature,
                          std::vector<stack_host::value> arguments) {
      return from.function<stack_host>(name, signature, wanted).value().call(arguments, &vm);
    };
    const auto two = vm.push(std::int64_t{2});
    CHECK(vm.at<std::int64_t>(call(shapes(), "add", type_of<decltype(add)>(), {two, two})) == 4);
    CHECK_FAILS(call(shapes(), "add", type_of<decltype(add)>(), {two, vm.push(0.5)}), type_mismatch,
                "argument 2");
    CHECK_FAILS(call(shapes(), "conjugate", type_of<decltype(conjugate)>(), {two}), out_of_range,
                "the result: the machine has no such number");

    const auto colour = vm.push(machine::table{{"green", two}});
    CHECK(vm.at<machine::cdata>(call(shapes(), "invert", type_of<decltype(invert)>(), {colour}))
              .to_string() == "three_bytes {red = 255, green = 253, blue = 255}");

    const machine::pointer found = vm.at<machine::pointer>(
        call(mortise::library::open("c").value(), "strchr", type_of<char*(const char*, int)>(),
             {vm.push_string(std::string(30, '-') + "tail"), vm.push(std::int64_t{'t'})}));
    vm.stack.clear();
    CHECK(vm.registry.size() == 1);
    CHECK(std::strcmp(static_cast<const char*>(found.address), "tail") == 0);
  });
}

TEST_CASE("a call with structs checks their types, and keeps errno and a callback's error") {
  const auto scale = +[](three_floats given, float by) {
    if (by == 0) mortise::set_callback_error({mortise::errc::not_found, "from the callback"});
    errno += 1;
    return three_floats{given.x * by, given.y * by, given.z * by};
  };
  const auto first = +[](three_floats given, float by) {
    if (by == 0) mortise::set_callback_error({mortise::errc::not_found, "from the callback"});
    errno += 1;
    return given.x * by;
  };
  const auto bind = []<class Signature>(Signature* target) {
    return mortise::function::from_address(reinterpret_cast<void*>(target),
                                           mortise::type_of<Signature>())
        .value();
  };
  const cdata given = cdata::copy_of(three_floats{1, 2, 3}).value();
  const cdata other = cdata::copy_of(three_bytes{1, 2, 3}).value();
  for (int round = 0; round < 2; ++round) {
    CHECK(bind(scale)(given, 2.0).value().as<three_floats>().value().z == 6);
    CHECK(bind(first)(given, 0.5).value().as<float>().value() == 0.5F);
    for (const mortise::function& each : {bind(scale), bind(first)}) {
      mortise::set_saved_errno(40);
      CHECK(each(given, 1.0).has_value());
      CHECK(mortise::saved_errno() == 41);
      CHECK_FAILS(each(given, 0.0), not_found, "from the callback");
      CHECK_FAILS(each(other, 1.0), type_mismatch, "argument 1");
      CHECK_FAILS(each(given, 1e300), out_of_range, "argument 2");
      CHECK_FAILS(each(given), argument_count, "2 arguments");
    }
  }
}

TEST_CASE("a refusal offers text only for a pointer that takes it") {
  CHECK_FAILS(BOUND(name_twice)(42), type_mismatch, "a cdata, text or null");
  CHECK_FAILS(cdata::make(mortise::type_of<char*>(), 42), type_mismatch, "a cdata or null");
}

TEST_CASE("a returned struct keeps the text that it points into, at every call") {
  const mortise::function name_of = BOUND(name_twice);
  for (int round = 0; round < 3; ++round) {
    std::string text(40, 'x');
    const cdata made = name_of(text).value().as<cdata>().value();
    text.assign(40, 'y');
    CHECK(made.get("name").value().as<std::string>().value() == std::string(39, 'x'));
  }
}

TEST_CASE("an integer passes for a real, and held text for a C string, by the usual rules") {
  const auto libm = mortise::library::open("m").value();
  const auto wide = libm.function("fabs", mortise::type_of<double(double)>()).value();
  const auto narrow = mortise::function::from_address(reinterpret_cast<void*>(&fabsf),
                                                      mortise::type_of<float(float)>())
                          .value();
  constexpr long long exact = 1LL << 53;
  CHECK(read_as<double>(wide(-exact)) == static_cast<double>(exact));
  CHECK(read_as<double>(wide(2 * exact)) == static_cast<double>(2 * exact));
  CHECK_FAILS(wide(exact + 1), out_of_range, "exact");
  CHECK(read_as<double>(narrow(-(1 << 24))) == 1 << 24);
  CHECK_FAILS(narrow((1 << 24) + 1), out_of_range, "exact");

  const auto libc = mortise::library::open("c").value();
  const auto length = libc.function("strlen", mortise::type_of<std::size_t(const char*)>()).value();
  CHECK(read_as<int>(length(mortise::value{"hello"})) == 5);
  CHECK_FAILS(length(std::string{"a\0b", 3}), invalid_argument, "NUL");
  CHECK_FAILS(length(7), type_mismatch, "argument 1");
}
