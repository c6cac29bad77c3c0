// A user's program, which .ci/toolchains builds with other compilers and flags. It needs no test
// framework, since those compilers do not see the system's headers.
#include <mortise/mortise.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <vector>

struct point {
  double x;
  int y;
};
MORTISE_STRUCT(point, x, y);
MORTISE_STRUCT(ldiv_t, quot, rem);

// It is returned on the x87 stack, which the library's probe pops with assembly.
struct extended {
  long double number;
};
MORTISE_STRUCT(extended, number);

namespace {

using mortise::cdata;
using mortise::library;
using mortise::type_of;
using mortise::value;

#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__)

void expect(bool holds, const char* text) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", text);
  std::exit(1);
}

// Control-flow integrity refuses a plain call of a callback's address, so use a typed function.
template <class Signature, class Callback>
mortise::typed_function<Signature> caller_of(const Callback& callback) {
  return {callback.address(), {}};
}

void calls(const library& libc) {
  const auto typed = libc.function<long(long)>("labs").value();
  EXPECT(typed(-3) == 3);
  EXPECT(typed.checked()(-4).value() == 4);
  EXPECT(!libc.function<int(int)>("close").value().checked(mortise::checks::negative)(-1));
  EXPECT(mortise::library_function<int(int)>{libc, "abs"}(-5) == 5);

  for (const auto wanted : {mortise::backend::automatic, mortise::backend::libffi}) {
    const auto labs = libc.function("labs", type_of<long(long)>(), wanted).value();
    EXPECT(labs(-6).value().as<long>().value() == 6);
    EXPECT(!labs("text"));
    long number = -7;
    void* const arguments[] = {&number};
    labs.call_raw(&number, arguments);
    EXPECT(number == 7);

    const auto divide = libc.function("ldiv", type_of<ldiv_t(long, long)>(), wanted).value();
    EXPECT(divide(17, 5).value().as<ldiv_t>().value().rem == 2);
  }
}

void data(const library& libc) {
  using pair = mortise::record<mortise::field<"first", char>, mortise::field<"second", int>>;
  EXPECT(type_of<pair>().size() == 8);

  const cdata place = cdata::make(type_of<point>()).value();
  place.set("y", 8).value();
  EXPECT(place.get<int>("y").value() == 8);

  const auto copy = libc.function("strdup", type_of<char*(const char*)>()).value();
  const auto release = libc.function<void(void*)>("free").value();
  EXPECT(copy("text").value().as<mortise::cpointer>().value().adopt(release.get()).has_value());
}

void callbacks(const library& libc) {
  // Twice, since a thread's first callback takes a slower path.
  for (int round = 0; round < 2; ++round) {
    const mortise::callback<int(int, int)> add{[](int a, int b) { return a + b; }};
    EXPECT(caller_of<int(int, int)>(add)(2, 3) == 5);

    const mortise::callback<point(point)> flip{[](point p) { return point{-p.x, -p.y}; }};
    EXPECT(caller_of<point(point)>(flip)({1.5, 2}).y == -2);

    const mortise::callback<extended()> half{[] { return extended{0.5L}; }};
    EXPECT(caller_of<extended()>(half)().number == 0.5L);

    const auto twice = mortise::runtime_callback::make(
        type_of<int(int)>(),
        [](std::span<const value> given) { return value{2 * given[0].as<int>().value()}; });
    EXPECT(caller_of<int(int)>(twice.value())(21) == 42);
  }

  // More than the library has assembled trampolines for.
  std::vector<mortise::callback<int()>> many;
  many.reserve(3000);
  for (int index = 0; index < 3000; ++index) many.emplace_back([index] { return index; });
  for (int index = 0; index < 3000; ++index) EXPECT(caller_of<int()>(many[index])() == index);

  using comparison = int(const void*, const void*);
  const mortise::callback<comparison> compare{
      [](const void* a, const void* b) { return std::memcmp(a, b, 1); }};
  char letters[] = "cab";
  libc.function<void(void*, std::size_t, std::size_t, comparison*)>("qsort").value()(letters, 3, 1,
                                                                                     compare.get());
  EXPECT(std::string{letters} == "abc");
}

void parsed_declaration(const library& libc) {
  const auto c = mortise::declarations::parse("unsigned long strlen(const char *);").value();
  const auto length = libc.function("strlen", c.type("strlen").value()).value();
  EXPECT(length("four").value().as<int>().value() == 4);
}

void script() {
  const auto interpreter = mortise::interpreter::create().value();
  const auto attached = interpreter.attach().value();
  const auto python = mortise::script::session::start().value();
  python.set("twice", mortise::eval::native("twice", [](int x) { return 2 * x; })).value();
  const auto done = python.run(R"(
import ffi
ffi.cdef("int abs(int);")
c = ffi.dlopen("c")
answer = sum([twice(c.abs(-n)) for n in range(7)])
)");
  EXPECT(done || python.report(done.error()) == 0);
  EXPECT(python.evaluate("answer").value().as<int>().value() == 42);
  EXPECT(!python.run("1 / 0"));

  // A virtual call of a class that the library defines.
  mortise::attachment* const lock = mortise::current_attachment();
  lock->leave();
  EXPECT(lock->reenter().has_value());
}

}  // namespace

int main() {
  const library libc = library::open("c").value();
  calls(libc);
  data(libc);
  callbacks(libc);
  parsed_declaration(libc);
  script();
}
