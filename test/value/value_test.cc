#include <mortise/types.h>
#include <mortise/value.h>

#include <cfloat>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <thread>
#include <utility>
#include <vector>

#include "test/support/check.h"

using mortise::int128;
using mortise::uint128;
using mortise::value;
using mortise::value_kind;

TEST_CASE_TEMPLATE("an integer converts exactly when it fits", T, signed char, unsigned char, char,
                   short, unsigned short, int, unsigned, long, unsigned long, wchar_t) {
  constexpr int128 lowest = std::numeric_limits<T>::min();
  constexpr int128 highest = std::numeric_limits<T>::max();
  for (const int128 number : {lowest, int128{0}, highest}) {
    CHECK(value{number}.as<T>().value() == static_cast<T>(number));
    CHECK((value{static_cast<T>(number)}.template as<int128>().value() == number));
  }
  CHECK_FAILS(value{lowest - 1}.as<T>(), out_of_range, "does not fit");
  CHECK_FAILS(value{highest + 1}.as<T>(), out_of_range,
              "to " + std::to_string(static_cast<T>(highest)));
  CHECK_FAILS(value{1.0}.as<T>(), type_mismatch, "not the real number 1.0");
  CHECK_FAILS(value{}.as<T>(), type_mismatch, "not null");
}

TEST_CASE("64-bit integers are inline, and wider ones are boxed") {
  CHECK(value{UINT64_MAX}.heap_object() == nullptr);
  CHECK(value{INT64_MIN}.heap_object() == nullptr);
  CHECK((value{~uint128{}}.as<uint128>().value() == ~uint128{}));
  CHECK(value{~uint128{}}.to_string() == "340282366920938463463374607431768211455");
  CHECK_FAILS(value{~uint128{}}.as<int128>(), out_of_range, "");
  CHECK_FAILS(value{-1}.as<uint128>(), out_of_range, "");
  CHECK_FAILS(value{-1}.as<std::uint64_t>(), out_of_range, "-1 does not fit");
  CHECK_FAILS(value{UINT64_MAX}.as<std::int64_t>(), out_of_range,
              "18446744073709551615 does not fit");
}

TEST_CASE("booleans are 0 and 1, and nothing else") {
  CHECK(value{true}.kind() == value_kind::boolean);
  CHECK(value{true}.as<int>().value() == 1);
  CHECK(value{1}.as<bool>().value());
  CHECK_FAILS(value{2}.as<bool>(), out_of_range, "(0 to 1)");
  CHECK_FAILS(value{"yes"}.as<bool>(), type_mismatch, "boolean");
}

TEST_CASE("reals round to nearest, but do not overflow") {
  CHECK(value{0.1}.as<float>().value() == 0.1F);
  CHECK(value{1e-60}.as<float>().value() == 0.0F);
  CHECK(value{double{FLT_MAX}}.as<float>().value() == FLT_MAX);
  CHECK(std::isinf(value{HUGE_VAL}.as<float>().value()));
  CHECK(std::isnan(value{std::nan("")}.as<float>().value()));
  CHECK_FAILS(value{1e39}.as<float>(), out_of_range, "1e+39 overflows float");
  CHECK_FAILS(value{LDBL_MAX}.as<double>(), out_of_range, "overflows double");
}

TEST_CASE("an integer becomes a real only exactly") {
  CHECK(value{1LL << 53}.as<double>().value() == 0x1p53);
  CHECK(value{INT64_MIN}.as<float>().value() == -0x1p63F);
  CHECK(value{-(int128{1} << 100)}.as<double>().value() == -0x1p100);
  CHECK(value{UINT64_MAX}.as<long double>().value() == static_cast<long double>(UINT64_MAX));
  CHECK_FAILS(value{(1LL << 53) + 1}.as<double>(), out_of_range, "exactly");
  CHECK_FAILS(value{(1 << 24) + 1}.as<float>(), out_of_range, "exactly");
  CHECK_FAILS(value{UINT64_MAX}.as<double>(), out_of_range, "exactly");
}

TEST_CASE("long double and complex numbers keep every bit") {
  const long double third = 1.0L / 3;
  CHECK(value{third}.as<long double>().value() == third);
  const std::complex<long double> both{third, -LDBL_MAX};
  CHECK(value{both}.as<std::complex<long double>>().value() == both);
  CHECK(value{2}.as<std::complex<float>>().value() == std::complex<float>{2, 0});
  CHECK_FAILS(value{both}.as<std::complex<double>>(), out_of_range, "overflows");
  CHECK_FAILS((value{std::complex{1.0, 0.0}}.as<double>()), type_mismatch,
              "complex number 1.0+0.0i");
}

TEST_CASE("a pointer keeps its pointee's type and constness") {
  int number = 0;
  const int* const to_const = &number;
  CHECK(value{&number}.as<int*>().value() == &number);
  CHECK(value{&number}.as<const int*>().value() == &number);
  CHECK(value{&number}.as<void*>().value() == &number);
  CHECK(value{static_cast<void*>(&number)}.as<int*>().value() == &number);
  CHECK_FAILS(value{&number}.as<unsigned*>(), type_mismatch,
              "expected unsigned int *, got a pointer of type int *");
  CHECK_FAILS(value{to_const}.as<int*>(), type_mismatch, "read-only");
  CHECK_FAILS(value{to_const}.as<void*>(), type_mismatch, "read-only");
  CHECK_FAILS(value{&number}.as<long>(), type_mismatch, "pointer");
  CHECK_FAILS(value{42}.as<void*>(), type_mismatch, "the integer 42");
  CHECK(value{nullptr}.as<int*>().value() == nullptr);
  CHECK(value{static_cast<int*>(nullptr)}.is_null());
  CHECK((value{&std::abort}.as<void (*)()>().value() == &std::abort));
}

TEST_CASE("a pointer keeps its run-time type alive") {
  const value made =
      value::pointer(mortise::pointer_to(mortise::clone(mortise::type_of<int>(), "cell")).value(),
                     0x10)
          .value();
  CHECK(value{made}.to_string() == "(cell *)0x10");
  CHECK(made.heap_object() == nullptr);
  CHECK_FAILS(value::pointer(mortise::type_of<int>(), 0), type_mismatch, "not a pointer");
}

TEST_CASE("text is an immutable copy, distinct from bytes") {
  std::string source = "abc";
  const value text = source;
  source[0] = 'x';
  CHECK(text.kind() == value_kind::text);
  CHECK(text.as<const char*>().value() == std::string{"abc"});
  CHECK_FAILS(text.as<char*>(), type_mismatch, "read-only");
  CHECK_FAILS(text.as<const int*>(), type_mismatch, "the text \"abc\"");
  CHECK(value{static_cast<const char*>(nullptr)}.is_null());

  const std::string with_nul{"a\0b", 3};
  CHECK(value::bytes(with_nul).kind() == value_kind::bytes);
  CHECK(value::bytes(with_nul).as<std::string>().value() == with_nul);
  CHECK(value::bytes(with_nul).as<const void*>().has_value());
  CHECK_FAILS(value{with_nul}.as<const char*>(), invalid_argument, "NUL");
  const value counted = value::bytes(with_nul);
  CHECK(std::string_view{counted.as<const char*>().value(), with_nul.size()} == with_nul);
}

TEST_CASE("a char* stays a pointer, and is copied on request") {
  char buffer[] = "abc";
  const value pointer = buffer;
  buffer[0] = 'x';
  CHECK(pointer.kind() == value_kind::pointer);
  CHECK(pointer.as<std::string>().value() == "xbc");
  CHECK(value{L"gr\u00fc\u00df \U0001F600"}.as<std::string>().value() ==
        "gr\u00fc\u00df \U0001F600");
  CHECK_FAILS(value{static_cast<char*>(nullptr)}.as<std::string>(), invalid_argument, "null");
  CHECK_FAILS(value{5}.as<std::string>(), type_mismatch, "the integer 5");
}

TEST_CASE("values print readably") {
  const value all = value::list(
      {nullptr, true, -3, 2.0, 0.1, "a\n\"b\"", value::bytes("\xff"), value::named({{"x", 1}})});
  CHECK(all.to_string() == R"([null, true, -3, 2.0, 0.1, "a\n\"b\"", b"\xff", {"x": 1}])");
}

TEST_CASE("a result<value> carries either, through copies") {
  mortise::result<value> outcome = value{"text"};
  const mortise::result<value> failed = mortise::error{mortise::errc::not_found, "gone"};
  CHECK(read_as<std::string>(outcome) == "text");
  outcome = failed;
  CHECK(std::move(outcome).error().message() == "gone");
  CHECK_FAILS(failed, not_found, "gone");
}

TEST_CASE("deeply nested lists are printed and freed without overflowing the stack") {
  value nested = 0;
  for (int depth = 0; depth < 1'000'000; ++depth) nested = value::list({nested});
  CHECK(contains(nested.to_string(), "[[...]]"));
}

TEST_CASE("a program's own object is destroyed once, by whichever thread is last") {
  static std::atomic<int> destroyed = 0;
  static constexpr mortise::object_operations operations{"widget",
                                                         [](mortise::object& dead) noexcept {
                                                           ++destroyed;
                                                           delete &dead;
                                                         },
                                                         nullptr, nullptr};
  {
    const value shared{mortise::ref<mortise::object>::adopt(new mortise::object{operations})};
    CHECK(shared.to_string() == "<widget>");
    CHECK_FAILS(shared.as<int>(), type_mismatch, "not a widget");

    const value list = value::list({shared, 1, shared});
    int visits = 0;
    list.heap_object()->operations->visit(
        *list.heap_object(), [](mortise::object&, void* count) { ++*static_cast<int*>(count); },
        &visits);
    CHECK(visits == 2);

    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([shared] { const std::vector<value> copies(10'000, shared); });
    }
  }
  CHECK(destroyed == 1);
}

TEST_CASE("a list prints only the start of a huge item") {
  const std::string printed = value::list({std::string(1 << 20, 'x'), 1}).to_string();
  CHECK(printed.size() < 70'000);
  CHECK(printed.ends_with("x\"..., ...]"));
}
