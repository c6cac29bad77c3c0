// What a declaration says about a function beyond its signature.
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <cwchar>

#include "test/call/fixture.h"

using mortise::cdata;
using mortise::type_of;
using mortise::value;

namespace {

template <class Signature>
mortise::function declared_as(const std::string& prototype, Signature* code) {
  mortise::declarations known;
  return mortise::function::from_address(reinterpret_cast<void*>(code),
                                         *known.add_prototype(prototype).value().type, "f")
      .value();
}

mortise::function from_libc(const char* name, const mortise::ctype& signature) {
  return mortise::library::open("c").value().function(name, signature).value();
}

int accept_anything(...) { return 0; }  // NOLINT(modernize-avoid-variadic-functions)

template <class T>
cdata new_data() {
  return cdata::make(type_of<T>()).value();
}

}  // namespace

TEST_CASE("a printf format gives the extra arguments their types") {
  const mortise::function ways[] = {
      bind_snprintf(),
      declared_as(
          "int f(char *, size_t, const char *, ...) __attribute__((format(gnu_printf, 3, 4)))",
          &snprintf)};
  const cdata buffer = new_data<char[200]>();
  for (const mortise::function& print : ways) {
    const auto printed = [&](const auto&... arguments) {
      print(buffer, 200, arguments...).value();
      return value{buffer}.as<std::string>().value();
    };
    char expected[200];
    std::snprintf(expected, sizeof expected, "%f %Lg %hhd %lu %zx %-*.*s| %c%c %ls %p %%", 3.0,
                  4.0L, -5, ~0UL, std::size_t{255}, 4, 2, "abc", 'x', 'y', L"wide", expected);
    CHECK(printed("%f %Lg %hhd %lu %zx %-*.*s| %c%c %ls %p %%", 3, 4, -5, ~0UL, 255, 4, 2, "abc",
                  "x", 'y', "wide", &expected[0]) == expected);
    if (!is_windows) CHECK(printed("%2$s %1$.1f %2$s", 1, "b") == "b 1.0 b");
    CHECK(printed(cdata::make_string("%.0f").value(), 7) == "7");
    CHECK(printed("%s", cdata::make(type_of<unsigned char[3]>(), "ab").value(), "unused") == "ab");

    CHECK_FAILS(print(buffer, 200, "%d", 1LL << 32), out_of_range, "argument 4");
    CHECK_FAILS(print(buffer, 200, "%u", -1), out_of_range, "argument 4");
    CHECK_FAILS(print(buffer, 200, "%d", 2.5), type_mismatch, "argument 4");
    CHECK_FAILS(print(buffer, 200, "%s", 5), type_mismatch, "argument 4");
    CHECK_FAILS(print(buffer, 200, "%s", new_data<int[2]>()), type_mismatch, "argument 4");
    CHECK_FAILS(print(buffer, 200, "%d %d", 1), argument_count, "needs 2 arguments");
    CHECK_FAILS(print(buffer, 200, "%s"), argument_count, "needs 1 argument");
    CHECK_FAILS(print(buffer, 200, "%n", "text"), type_mismatch, "%n writes");
    CHECK_FAILS(print(buffer, 200, "100%"), invalid_argument, "no conversion");
    CHECK_FAILS(print(buffer, 200, "%2$d", 1, 2), invalid_argument, "skips position 1");
    CHECK_FAILS(print(buffer, 200, "%1$d %d", 1, 2), invalid_argument, "only some");
    CHECK_FAILS(print(buffer, 200, "%1$d %1$s", 1), invalid_argument, "both %1$d and %1$s");
  }
}

TEST_CASE("a scanf format needs writable memory of the right type and size") {
  const mortise::function scan = from_libc("sscanf", type_of<int(const char*, const char*, ...)>());
  const cdata number = new_data<unsigned>();
  const cdata real = new_data<double>();
  const cdata word = new_data<char[6]>();
  CHECK(read_as<int>(scan("12 skip 2.5 ]WORLD", "%d %*s %lf %5[]A-Z]", number, real, word)) == 3);
  CHECK(value::list({number.load().value(), real.load().value()}).to_string() == "[12, 2.5]");
  CHECK(value{word}.as<std::string>().value() == "]WORL");
  CHECK_FAILS(scan("WORLD", "%5s", "hello"), type_mismatch, "argument 3");
  CHECK_FAILS(scan("WORLD", "%6s", word), out_of_range, "can write 7 bytes");
  CHECK_FAILS(scan("1", "%lld", number), type_mismatch, "8 bytes");
  CHECK_FAILS(scan("1", "%f", real), type_mismatch, "4 bytes");
  CHECK_FAILS(scan("1", "%d", 5), type_mismatch, "pointer");
  CHECK_FAILS(scan("1", "%d", static_cast<int*>(nullptr)), type_mismatch, "pointer");
  CHECK_FAILS(scan("1", "%d", new_data<const int>()), type_mismatch, "read-only");
}

TEST_CASE("a nonnull parameter refuses every form of null") {
  int target = 0;
  for (const char* prototype :
       {"int f(int *, int *) __attribute__((nonnull(2)))",
        "[[gnu::nonnull(2)]] int f(int *, int *)", "int f(int *a, int *_Nonnull b)",
        "int f(int *a, int b[static 1])",
        "int f(int *, int *) __attribute__((nonnull(2))); int f(int *a, int *b)",
        "typedef int t(int *, int *); t f __attribute__((nonnull(2)))"}) {
    INFO(std::string{prototype});
    const mortise::function called = declared_as(prototype, &accept_anything);
    for (int round = 0; round < 2; ++round) {
      CHECK(called(nullptr, &target).has_value());
      for (const value& null :
           {value{}, value{0}, value{static_cast<int*>(nullptr)}, value{new_data<int*>()}})
        CHECK_FAILS(called(&target, null), invalid_argument, "argument 2: it is declared nonnull");
    }
  }
  CHECK(declared_as("int f(int *, int *)", &accept_anything)(nullptr, nullptr).has_value());
  CHECK_FAILS(
      declared_as("int f(int *, ...) __attribute__((nonnull))", &accept_anything)(nullptr, 1),
      invalid_argument, "nonnull");
}

TEST_CASE("a sentinel must be there") {
  const auto last = declared_as("int f(int, ...) __attribute__((sentinel))", &accept_anything);
  CHECK(last(1, "a", nullptr).has_value());
  CHECK_FAILS(last(1, "a"), invalid_argument, "must end with a null pointer");
  CHECK_FAILS(last(0), invalid_argument, "must end with a null pointer");
  const auto earlier =
      declared_as("int f(int, ...) __attribute__((sentinel(1)))", &accept_anything);
  CHECK(earlier(1, nullptr, "a").has_value());
  CHECK_FAILS(earlier(1, "a", nullptr), invalid_argument, "and 1 more");
  CHECK_FAILS(from_libc(is_windows ? "_execl" : "execl",
                        type_of<int(const char*, const char*, ...)>())("/absent", "a", "b"),
              invalid_argument, "null pointer");
}

TEST_CASE("an array parameter refuses a shorter array, and gives an output its length") {
  const auto fill =
      declared_as("void f(int ends[2])", +[](int* ends) { ends[0] = 3, ends[1] = 4; });
  const cdata pair = new_data<int[2]>();
  for (int round = 0; round < 2; ++round) {
    CHECK(fill(pair).has_value());
    CHECK_FAILS(fill(new_data<int[1]>()), out_of_range, "declared with 2 elements");
    CHECK_FAILS(fill(new_data<int>()), out_of_range, "declared with 2 elements");
    CHECK_FAILS(fill(mortise::byref(pair, 4).value()), out_of_range, "room for 1");
  }
  const mortise::wrapped_function wrapped{fill};
  CHECK(wrapped.with_parameters({{.direction = mortise::direction::out}})
            .value()()
            .value()
            .outputs[0]
            .to_string() == "int[2] {3, 4}");
  CHECK_FAILS(wrapped.with_parameters({{.direction = mortise::direction::out, .length = 1}}),
              out_of_range, "declared with 2");
  const mortise::wrapped_function::named_argument named[] = {{"ends", pair}};
  CHECK(wrapped.call({}, named).has_value());

  const auto counted = declared_as("int f(int n, const char bytes[n])", &accept_anything);
  CHECK(counted(3, "ab").has_value());
  CHECK_FAILS(counted(4, "ab"), out_of_range, "declared with 4 elements");
}

TEST_CASE("a ready-made check reports no errno of an earlier call, and names the function") {
  const auto libc = mortise::library::open("c").value();
  const auto typed =
      libc.function<decltype(getenv)>("getenv").value().checked(mortise::checks::null);
  const auto wrapped =
      mortise::wrapped_function{from_libc("getenv", type_of<decltype(getenv)>())}.with_errcheck(
          mortise::checks::null);
  mortise::set_saved_errno(ENOENT);
  CHECK(typed("NO SUCH VARIABLE").error().message() == "getenv: returned null");
  mortise::set_saved_errno(ENOENT);
  CHECK(wrapped("NO SUCH VARIABLE").error().message() == "getenv: returned null");
}

TEST_CASE("bytes with a NUL pass for counted characters, and text does not") {
  const auto last = declared_as(
      "int f(const char *, int)",
      +[](const char* bytes, int count) { return int{bytes[count - 1]}; });
  const std::string with_nul{"\x01\0\x02", 3};
  for (int round = 0; round < 2; ++round) {
    CHECK(read_as<int>(last(value::bytes(with_nul), 3)) == 2);
    CHECK_FAILS(last(with_nul, 3), invalid_argument, "NUL");
  }
}

TEST_CASE("an __int128 that meets one free register is refused" * doctest::skip(!is_system_v)) {
  using split = long(long, long, long, long, long, mortise::int128);
  CHECK_FAILS(mortise::prepared_signature::make(type_of<split>()), unsupported,
              "one register is left");
}

#ifndef _WIN32
TEST_CASE("the C library's functions are known by their address too, and in their wide forms") {
  const cdata narrow = new_data<char[20]>();
  const cdata wide = new_data<wchar_t[20]>();
  const mortise::function print =
      declared_as("int f(char *, size_t, const char *, ...)", &snprintf);
  CHECK_FAILS(print(narrow, 20, "%s", 5), type_mismatch, "argument 4");

  const mortise::function print_wide = from_libc("swprintf", type_of<decltype(swprintf)>());
  print_wide(wide, 20, cdata::make_wide_string("%.1f %s").value(), 3, "").value();
  CHECK(value{wide}.as<std::string>().value() == "3.0 ");
  CHECK_FAILS(print_wide(wide, 20, "%s", 5), type_mismatch, "argument 4");
  CHECK_FAILS(from_libc("swscanf", type_of<decltype(swscanf)>())("WORLD", "%5s", "hello"),
              type_mismatch, "argument 3");

  from_libc("strfmon", type_of<long(char*, size_t, const char*, ...)>())(narrow, 20, "%=*#3.1n%%",
                                                                         3)
      .value();
  CHECK(contains(value{narrow}.as<std::string>().value(), has_musl ? "3.0%" : "**3.0%"));
  CHECK_FAILS(from_libc(is_windows ? "_execl" : "execl",
                        type_of<int(const char*, const char*, ...)>())("/", "a", 5, nullptr),
              type_mismatch, "argument 3");
  CHECK_FAILS(from_libc("puts", type_of<int(const char*)>())(nullptr), invalid_argument, "null");
}
#endif

TEST_CASE("sscanf's %s with no width needs room for the input's longest word") {
  const mortise::function scan = from_libc("sscanf", type_of<decltype(sscanf)>());
  CHECK(read_as<int>(scan("abc de fgh", "%s", new_data<char[4]>())) == 1);
  CHECK_FAILS(scan("abcd e", "%s", new_data<char[4]>()), out_of_range, "can write 5 bytes");
  CHECK(read_as<int>(scan("abc:12345", "%[a-z]", new_data<char[4]>())) == 1);
  CHECK_FAILS(scan("a b c:1", "%[^:]", new_data<char[4]>()), out_of_range, "can write 6 bytes");
  CHECK_FAILS(scan("]-]-", "%[]-]", new_data<char[4]>()), out_of_range, "can write 5 bytes");
}

TEST_CASE("fscanf's %s needs a width, since its input is not known") {
  const mortise::function scan = from_libc("fscanf", type_of<decltype(fscanf)>());
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input{std::tmpfile(), &std::fclose};
  std::fputs("abcdefgh", input.get());
  REQUIRE(std::fseek(input.get(), 0, SEEK_SET) == 0);
  for (const char* format : {"%s", "%[a-z]"})
    CHECK_FAILS(scan(input.get(), format, new_data<char[4]>()), out_of_range, "give it a width");
  CHECK(read_as<int>(scan(input.get(), "%3s", new_data<char[4]>())) == 1);
}

TEST_CASE("the access attribute gives a pointer its length, and an output its size") {
  const mortise::function fill = declared_as(
      "void *f(void *to, int, size_t) __attribute__((access(write_only, 1, 3)))", &memset);
  CHECK(fill(new_data<int[2]>(), 0, 8).has_value());
  CHECK_FAILS(fill(new_data<int[2]>(), 0, 9), out_of_range, "has room for 8");
  const mortise::wrapped_function wrapped =
      mortise::wrapped_function{fill}
          .with_parameters({{.direction = mortise::direction::out}, {}, {}})
          .value();
  const cdata output = wrapped(7, 300).value().outputs[0].as<cdata>().value();
  CHECK(output.length() == 300);
  CHECK(output.get<int>(299).value() == 7);

  const mortise::function wide = declared_as("int f(const wchar_t s[static 4])", &accept_anything);
  CHECK(wide("ééé").has_value());
  CHECK_FAILS(wide("éé"), out_of_range, "has room for 3");
}
