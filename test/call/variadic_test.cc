// Extra arguments, beside the same calls made directly.
#include <cstdio>

#include "test/call/fixture.h"

using mortise::backend;
using mortise::cdata;
using mortise::type_of;
using mortise::value;

#define CHECK_FORMAT(format, ...)                                                \
  do {                                                                           \
    char expected[200];                                                          \
    char actual[200];                                                            \
    std::snprintf(expected, sizeof expected, format __VA_OPT__(, ) __VA_ARGS__); \
    print(actual, sizeof actual, format __VA_OPT__(, ) __VA_ARGS__).value();     \
    CHECK(std::string{actual} == expected);                                      \
  } while (false)

TEST_CASE("extra arguments take their types from their values, and are never narrowed") {
  for (const backend wanted : backends) {
    const mortise::function print = bind_snprintf(wanted);
    int target = 0;
    CHECK_FORMAT("none");
    CHECK_FORMAT("none, again");
    CHECK_FORMAT("%d %hhd %c %u %d", -1, static_cast<signed char>(-2), 'x', 4000000000U, true);
    CHECK_FORMAT("%ld %llu %lld", -1L, ~0ULL, 1LL << 40);
    CHECK_FORMAT("%a %a %La", 0.1F, 0.1, 0.1L);
    CHECK_FORMAT("%s %p %p", "text", static_cast<void*>(&target), static_cast<void*>(nullptr));
    CHECK_FORMAT("%d %g %d %g %d %g %d %g %g %g %g %g %g %d", 1, 2.0, 3, 4.0, 5, 6.0, 7, 8.0, 9.0,
                 10.0, 11.0, 12.0, 13.0, 14);
    CHECK(read_as<double>(
              BOUND(sum, wanted)(2, 1.5F, cdata::make(type_of<float>(), 2.25).value())) == 3.75);
  }
}

TEST_CASE("a call with too few, too many or untypable arguments is refused") {
  const mortise::function add_all = BOUND(sum);
  CHECK_FAILS(add_all(), argument_count, "sum(int, ...): takes at least 1 argument, not 0");
  CHECK_FAILS(add_all(1, value::list({1})), type_mismatch,
              "argument 2: no parameter gives the type of a list");
  CHECK_FAILS(add_all(1, std::string{"a\0b", 3}), invalid_argument, "argument 2");
  CHECK_FAILS(add_all(1.5, 1.0), type_mismatch, "argument 1");

  std::vector<value> many{0};
  for (int count = 1; count < 1024; ++count) {  // More shapes than are cached.
    many.emplace_back(0.5);
    many[0] = count;
    if (count < 50 || count == 1023) CHECK(read_as<double>(add_all.call(many)) == count / 2.0);
  }
  many.emplace_back(0.5);
  CHECK_FAILS(add_all.call(many), limit_exceeded, "at most 1024");
}

TEST_CASE("stated extra types are checked as themselves, then promoted") {
  for (const backend wanted : backends) {
    const mortise::function add_floats =
        BOUND(sum, wanted).with_extra({type_of<float>(), type_of<float>()}).value();
    CHECK(read_as<double>(add_floats(2, 0.1, 2.25)) == TYPED(sum)(2, 0.1F, 2.25F));
    CHECK_FAILS(add_floats(2, 1e39, 0), out_of_range, "overflows float");

    int count = 2;
    float numbers[] = {1.5F, 2.25F};
    void* const arguments[] = {&count, &numbers[0], &numbers[1]};
    double result = 0;
    add_floats.call_raw(&result, arguments);
    CHECK(result == 3.75);

    char text[16];
    bind_snprintf(wanted)
        .with_extra({type_of<short>()})
        .value()(text, sizeof text, "%d", -5)
        .value();
    CHECK(std::string{text} == "-5");
  }
  CHECK_FAILS(BOUND(add).with_extra({type_of<int>()}), type_mismatch, "not variadic");
}

TEST_CASE("a function declared with no argument types takes them from the values") {
  const auto declared =
      mortise::declarations::parse(
          "long long llabs(), _abs64(); double ldexp(); size_t strlen(); int abs();")
          .value();
  for (const backend wanted : backends) {
    const auto bind = [&](const char* name) {
      return mortise::library::open("m")
          .value()
          .function(name, declared.type(name).value(), wanted)
          .value();
    };
    CHECK(read_as<long long>(bind(is_windows ? "_abs64" : "llabs")(-(1LL << 40))) == 1LL << 40);
    CHECK(read_as<long>(bind(is_windows ? "_abs64" : "llabs")(-1)) == 1);
    CHECK(read_as<int>(bind("abs")(-7)) == 7);
    CHECK(read_as<double>(bind("ldexp")(1.5F, 4)) == 24);
    CHECK(read_as<int>(bind("strlen")("four")) == 4);
  }
}
