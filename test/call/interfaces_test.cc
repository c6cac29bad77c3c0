// Prepared signatures, folded functions, structs in place, and the remembering of type checks.
#include <algorithm>
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include "test/call/fixture.h"
#include "test/support/stack_host.h"

using mortise::cdata;
using mortise::declarations;
using mortise::folded_function;
using mortise::type_of;
using mortise::value;

struct token {
  const char* text;
  int length;
};
MORTISE_STRUCT(token, text, length);

namespace {

template <class Signature>
void* address_of(Signature* code) {
  return reinterpret_cast<void*>(code);
}

template <class Signature>
mortise::function bind(Signature* code) {
  return mortise::function::from_address(address_of(code), type_of<Signature>()).value();
}

int subtract(int a, int b) { return a - b; }
int multiply(int a, int b) { return a * b; }
int is_given(const void* pointer) { return pointer != nullptr ? 1 : 0; }

// Each outcome as text, so that two ways of calling can be compared whole.
std::string text_of(const mortise::result<value>& outcome) {
  return outcome ? outcome->to_string() : outcome.error().message();
}

template <class T>
T same(T given) {
  return given;
}

}  // namespace

TEST_CASE("a prepared signature is called at any address") {
  for (const mortise::backend wanted : backends) {
    const auto signature =
        mortise::prepared_signature::make(type_of<int (*)(int, int)>(), wanted).value();
    for (const auto code : {subtract, multiply}) {
      CHECK(read_as<int>(signature.call(address_of(code), {7, 3})) == code(7, 3));
      int a = 9;
      int b = 4;
      int result = 0;
      void* const arguments[] = {&a, &b};
      signature.call_raw(address_of(code), &result, arguments);
      CHECK(result == code(a, b));
    }
    CHECK_FAILS(signature.call(address_of(subtract), {1, 0.5}), type_mismatch, "argument 2");
    CHECK_FAILS(signature.call(nullptr, {1, 2}), invalid_argument, "null");
  }
  CHECK_FAILS(mortise::prepared_signature::make(type_of<int>()), type_mismatch, "not a function");

  const auto print =
      mortise::prepared_signature::make(type_of<int(char*, size_t, const char*, ...)>()).value();
  char text[16];
  print.call(address_of(std::snprintf), {+text, sizeof text, "%d %s", 4, "x"}).value();
  CHECK(std::string{text} == "4 x");
}

TEST_CASE("functions of one type share one layout, and a later type at its address does not") {
  CHECK(bind(subtract).bound().layout.get() == bind(multiply).bound().layout.get());
  for (int round = 0; round < 200; ++round) {
    const bool is_real = round % 2 == 0;
    const mortise::ctype& number = is_real ? type_of<double>() : type_of<long long>();
    const auto made = mortise::function::from_address(
        is_real ? address_of(same<double>) : address_of(same<long long>),
        mortise::function_type(number, {number}).value());
    CHECK(read_as<double>(made.value()(round)) == round);
  }
}

TEST_CASE_TEMPLATE("a folded function does as a run-time one, with every kind of value", T, bool,
                   char, signed char, unsigned short, int, unsigned, long long, unsigned long long,
                   float, double, long double, const char*, const void*, int*, three_floats) {
  static int target = 0;
  const cdata cell = cdata::make(type_of<int>(), 5).value();
  const value given[] = {nullptr,
                         true,
                         0,
                         1,
                         -1,
                         127,
                         128,
                         -129,
                         65536,
                         INT_MAX,
                         INT_MIN - 1LL,
                         UINT_MAX,
                         LLONG_MIN,
                         ULLONG_MAX,
                         (1LL << 53) + 1,
                         0.1,
                         1e39,
                         HUGE_VAL,
                         "a",
                         value::bytes("a\0b"),
                         &target,
                         &std::as_const(target),
                         cell,
                         mortise::byref(cell).value(),
                         value::list({1, 2}),
                         cdata::copy_of(three_floats{1, 2, 3}).value()};
  const mortise::function plain = bind(same<T>);
  const auto folded = folded_function<T(T)>::from_address(address_of(same<T>)).value();
  const mortise::function& erased = folded;
  for (const value& each : given) {
    INFO(each.to_string());
    // A store takes the same values, and a field needs no call to check them.
    const bool is_stored = cdata::make(type_of<T>(), each).has_value();
    for (int round = 0; round < 2; ++round) {
      CHECK(plain(each).has_value() == is_stored);
      CHECK(text_of(folded(each)) == text_of(plain(each)));
      CHECK(text_of(erased(each)) == text_of(plain(each)));
    }
  }
  CHECK_FAILS(folded(), argument_count, "takes 1 argument, not 0");
}

TEST_CASE("a folded function takes structs, keeps errno, and serves another host") {
  const auto weigh = +[](three_floats given, signed char by, large rest) {
    errno = EDOM;
    return given.z * static_cast<float>(by + rest.words[1]);
  };
  const auto folded = folded_function<decltype(weigh)>::from_address(address_of(weigh)).value();
  const three_floats floats{1, 2, 3};
  const large rest{{0, 10}};
  for (int round = 0; round < 2; ++round) {
    mortise::set_saved_errno(0);
    CHECK(read_as<float>(folded(floats, -2, rest)) == weigh(floats, -2, rest));
    CHECK(mortise::saved_errno() == EDOM);
    CHECK_FAILS(folded(rest, -2, rest), type_mismatch, "argument 1");
  }

  machine vm;
  const auto sum = shapes().folded<decltype(add), stack_host>("add").value();
  const stack_host::value two = vm.push(std::int64_t{2});
  CHECK(vm.at<std::int64_t>(sum.call({two, two}, &vm)) == TYPED(add)(2, 2));
  CHECK_FAILS(sum.call({two, vm.push(0.5)}, &vm), type_mismatch, "add(int, int): argument 2");
}

TEST_CASE("f(...) passes a C++ struct as a read-only copy") {
  const three_floats floats{1, 2, 3};
  const auto swap = +[](three_floats* to, const three_floats* from) {
    to->x = from->y;
    to->y = from->x;
  };
  const auto last = +[](const three_floats* given) { return &given->z; };
  const auto clear = +[](three_floats* given) { given->x = 0; };
  for (int round = 0; round < 2; ++round) {
    three_floats swapped = floats;
    bind(swap)(&swapped, swapped).value();
    CHECK((swapped.x == 2 && swapped.y == 1));
    const value kept = bind(last)(three_floats{4, 5, 6}).value();
    CHECK(*kept.as<const float*>().value() == 6);
    CHECK_FAILS(bind(clear)(floats), type_mismatch, "read-only");
    CHECK_FAILS(BOUND(add)(floats, 1), type_mismatch, "argument 1");
    CHECK_FAILS(BOUND(rotate)(three_bytes{}), type_mismatch, "three_bytes");
    CHECK_FAILS(BOUND(rotate)(floats, floats), argument_count, "not 2");
  }
  struct __attribute__((packed)) {
    unsigned bits : 3 = 5;
    int misaligned = 6;
  } awkward;
  const cdata cell = cdata::make(type_of<int>()).value();
  BOUND(store)(cell, awkward.bits).value();
  CHECK(read_as<int>(BOUND(add)(cell, awkward.misaligned)) == 11);
  const cdata text = cdata::make(type_of<char[8]>()).value();
  char letters[] = "abc";
  const auto shout = +[](char* to, const char* format, char* changed, unsigned number) {
    *changed = 'A';
    return std::snprintf(to, 8, "%s%u", format, number);
  };
  bind(shout)(text, "n", letters, awkward.bits).value();
  CHECK(std::string_view{static_cast<const char*>(text.address())} == "n5");
  CHECK(letters[0] == 'A');
}

TEST_CASE("as_parameter() stands in for a class that extends a callback") {
  struct nothing : mortise::callback<int()> {
    using callback::callback;
    static std::nullptr_t as_parameter() { return nullptr; }
  };
  const auto is_null = +[](int (*given)()) { return given == nullptr; };
  CHECK(read_as<bool>(bind(is_null)(nothing{[] { return 1; }})));
}

TEST_CASE("a result that goes into an object never points into freed memory") {
  const auto bump = +[](token given) { return token{given.text, given.length + 1}; };
  const cdata data = cdata::make(type_of<token>(), value::list({"pinned text", 0})).value();
  for (int round = 1; round <= 2; ++round) {
    bind(bump).into(data, data).value();
    CHECK(data.get<int>("length").value() == round);
    CHECK(data.get("text").value().inspect().pointer.owner != nullptr);
    CHECK(data.get<std::string>("text").value() == "pinned text");
  }

  const mortise::function lex = bind(+[](const char* text) { return token{text, 1}; });
  const mortise::function name =
      bind(+[](const token* of) { return token{reinterpret_cast<const char*>(of), 1}; });
  const std::string source = "word";
  token found{};
  lex.into(found, source).value();
  CHECK(found.text == source.c_str());
  CHECK_FAILS(lex.into(found, std::string_view{source}), no_owner, "argument 1");
  CHECK_FAILS(name.into(found, token{}), no_owner, "argument 1");
  lex.into(data, std::string_view{source}).value();
  CHECK(data.get<std::string>("text").value() == source);
}

TEST_CASE("a struct result goes into the caller's own object") {
  for (const mortise::backend wanted : backends) {
    const mortise::function turn = BOUND(rotate, wanted);
    const three_floats expected = TYPED(rotate)({1, 2, 3});
    const auto is_expected = [&](const three_floats& given) {
      return given.x == expected.x && given.y == expected.y && given.z == expected.z;
    };
    three_floats floats{1, 2, 3};
    turn.into(floats, floats).value();
    CHECK(is_expected(floats));
    CHECK_FAILS(turn.into(floats, 5), type_mismatch, "argument 1");
    CHECK(floats.x == expected.x);

    const cdata data = cdata::copy_of(three_floats{1, 2, 3}).value();
    turn.into(data, data).value();
    CHECK(is_expected(*static_cast<const three_floats*>(data.address())));

    three_bytes other{};
    CHECK_FAILS(turn.into(other, floats), type_mismatch, "cannot go into three_bytes");
    CHECK_FAILS(BOUND(add, wanted).into(other, 1, 2), type_mismatch, "int cannot go into");
    const cdata fixed = cdata::make(type_of<const three_floats>()).value();
    CHECK_FAILS(turn.into(fixed, floats), read_only, "read-only");
  }
}

TEST_CASE("a result in memory may replace an argument that the callee reads") {
  const auto reversed = +[](const large* given) {
    large made{};
    std::ranges::reverse_copy(given->words, made.words);
    return made;
  };
  large object{{1, 2}};
  const large expected = reversed(&object);
  const cdata data = cdata::copy_of(object).value();
  bind(reversed).into(object, &object).value();
  bind(reversed).into(data, data).value();
  CHECK(std::memcmp(&object, &expected, sizeof expected) == 0);
  CHECK(std::memcmp(data.address(), &expected, sizeof expected) == 0);
}

TEST_CASE("a cdata pins the text that its result points into, and a C++ object sees the original") {
  const mortise::function name_of = BOUND(name_twice);
  std::string text(40, 'x');
  named object{};
  name_of.into(object, text).value();
  CHECK(object.name == TYPED(name_twice)(text.c_str()).name);

  const cdata data = cdata::make(type_of<named>()).value();
  name_of.into(data, text).value();
  text.assign(40, 'y');
  CHECK(data.get<std::string>("name").value() == std::string(39, 'x'));
}

TEST_CASE("a pair of types that was accepted is refused once a struct is completed differently") {
  declarations first = declarations::parse("struct s; int f(struct s*);").value();
  declarations second = declarations::parse("struct s { int a; };").value();
  const auto takes =
      mortise::function::from_address(address_of(is_given), first.type("f").value()).value();
  const cdata data = cdata::make(second.type("struct s").value()).value();
  const value pointer = mortise::byref(data).value();
  for (const value& each : {value{data}, pointer, value{data}, pointer})
    CHECK(takes(each).has_value());
  first.add("struct s { double b; };").value();
  CHECK_FAILS(takes(data), type_mismatch, "differs");
  CHECK_FAILS(takes(pointer), type_mismatch, "differs");
}

TEST_CASE("what was accepted says nothing of another length, constness or later type") {
  const auto bound = [](const mortise::ctype& type) {
    return mortise::function::from_address(address_of(is_given), type).value();
  };
  const auto array = [](const mortise::ctype& element, std::size_t length) {
    return cdata::make(mortise::array_of(element, length).value()).value();
  };
  const mortise::function row = bound(type_of<int(int(*)[3])>());
  const mortise::function item = bound(type_of<int(int*)>());
  for (int round = 0; round < 50; ++round) {
    CHECK(row(array(type_of<int>(), 3)).has_value());
    CHECK_FALSE(row(array(type_of<int>(), 2)).has_value());
    CHECK(row(array(mortise::array_of(type_of<int>(), 3).value(), 2)).has_value());
    CHECK_FALSE(row(array(mortise::array_of(type_of<int>(), 2).value(), 2)).has_value());
    CHECK(item(array(type_of<int>(), round + 1)).has_value());
    CHECK_FALSE(item(array(type_of<const int>(), 2)).has_value());
    CHECK_FALSE(item(array(type_of<float>(), 2)).has_value());
    // The same pointer type, into writable and then into read-only memory.
    CHECK(item(mortise::cast(type_of<int*>(), array(type_of<int>(), 2)).value()).has_value());
    CHECK_FALSE(item(mortise::cast(type_of<int*>(), "text").value()).has_value());
  }
}

TEST_CASE("a variadic function takes more lists of extra types than it remembers") {
  const auto print = bind(std::snprintf);
  for (unsigned pattern = 0; pattern < 1024; ++pattern) {
    char text[64];
    std::string format;
    std::string expected;
    std::vector<value> arguments{+text, sizeof text, nullptr};
    for (int bit = 0; bit < 10; ++bit) {
      const bool is_real = (pattern >> bit & 1) != 0;
      format += is_real ? "%.1f" : "%d";
      expected += std::to_string(bit) + (is_real ? ".5" : "");
      arguments.push_back(is_real ? value{bit + 0.5} : value{bit});
    }
    arguments[2] = format;
    print.call(arguments).value();
    CHECK(text == expected);
  }
}
