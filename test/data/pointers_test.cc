// Pointers and casts. Many of these dangle or overrun in ctypes; here AddressSanitizer watches.
#include <mortise/data.h>
#include <mortise/types.h>

#include <cmath>
#include <cstdlib>
#include <optional>

#include "test/support/check.h"

using mortise::byref;
using mortise::cast;
using mortise::cdata;
using mortise::cpointer;
using mortise::field;
using mortise::record;
using mortise::type_of;
using mortise::value;

namespace {

cdata make_int(int number) { return cdata::make(type_of<int>(), number).value(); }
cdata one_two_three() { return cdata::make(type_of<int[3]>(), value::list({1, 2, 3})).value(); }

struct node : record<field<"number", int>, field<"next", node*>> {};

}  // namespace

TEST_CASE("a pointer into owned memory keeps it alive, and checks its bounds") {
  const cpointer first = byref(one_two_three()).value();
  CHECK(read_as<int>(first.get(2)) == 3);
  first.set(1, 20).value();
  const cpointer end = (first + 3).value();
  CHECK(read_as<int>(end.get(-2)) == 20);
  CHECK((end - first).value() == 3);
  CHECK(first.array(2).value().to_string() == "int[2] {1, 20}");
  CHECK_FAILS(end.contents(), out_of_range, "has 0 left");
  CHECK_FAILS(first + 4, out_of_range, "12 bytes");
  CHECK_FAILS(first.get(-1), out_of_range, "12 bytes");
  CHECK_FAILS(first + PTRDIFF_MAX, out_of_range, "");
  CHECK_FAILS(first.array(4), out_of_range, "needs 16 bytes");
  CHECK_FAILS(end - byref(one_two_three()).value(), type_mismatch, "one array");
  CHECK(read_as<int>(byref(one_two_three(), 8).value().get(0)) == 3);
  CHECK_FAILS(byref(one_two_three(), 13), out_of_range, "");
}

TEST_CASE("a pointer from C has no bounds, but null, void and const are checked") {
  int numbers[] = {1, 2, 3};
  const cpointer first = value{numbers}.as<cpointer>().value();
  CHECK(read_as<int>(byref(first[1].value()).value().get(1)) == 3);
  CHECK_FAILS(value{static_cast<int*>(nullptr)}.as<cpointer>().value().contents(), invalid_argument,
              "null");
  CHECK_FAILS(value{static_cast<void*>(numbers)}.as<cpointer>().value().contents(), incomplete_type,
              "cast it");
  CHECK_FAILS(value{std::as_const(numbers)}.as<cpointer>().value().set(0, 1), read_only, "");
  CHECK_FAILS(byref(cdata::make(type_of<const int>()).value()).value().set(0, 1), read_only, "");
  CHECK_FAILS(value{5}.as<cpointer>(), type_mismatch, "expected a pointer");

  int* slot = nullptr;
  CHECK_FAILS(value{&slot}.as<cpointer>().value().set(0, make_int(1)), no_owner, "unpinned()");
}

TEST_CASE("a store through a pointer is pinned by its target") {
  const cdata pointers = cdata::make(type_of<int* [2]>()).value();
  {
    const cpointer through = byref(pointers).value();
    through.set(0, make_int(7)).value();
    through.set(1, make_int(8)).value();
  }
  CHECK(*static_cast<int**>(pointers.address())[0] == 7);
  CHECK(*static_cast<int**>(pointers.address())[1] == 8);
}

TEST_CASE("a derived struct's pins do not evict its base's") {
  using derived = record<mortise::extends<record<field<"a", int*>>>, field<"b", int*>>;
  const cdata made = cdata::make(type_of<derived>()).value();
  made.set("a", make_int(1)).value();
  made.set("b", make_int(2)).value();
  CHECK(*read_as<int*>(made.get("a")) == 1);
}

TEST_CASE("a list of a million nodes is built by walking it, and freed") {
  const cdata head = cdata::make(type_of<node>()).value();
  cdata last = head;
  for (int number = 1; number < 1'000'000; ++number) {
    last.set("next", cdata::make(type_of<node>()).value()).value();
    last = read_as<cpointer>(last.get("next")).contents().value();
  }
  last.set("number", 7).value();
  int count = 1;
  const node* at = static_cast<node*>(head.address());
  for (; at->get<"next">() != nullptr; at = at->get<"next">()) ++count;
  CHECK(count == 1'000'000);
  CHECK(at->get<"number">() == 7);
}

TEST_CASE("only a cast wraps, as C's does") {
  CHECK(read_as<int>(cast(type_of<signed char>(), 200)) == static_cast<signed char>(200));
  CHECK(read_as<unsigned>(cast(type_of<unsigned>(), -1)) == static_cast<unsigned>(-1));
  CHECK(read_as<int>(cast(type_of<int>(), -2.9)) == static_cast<int>(-2.9));
  CHECK(read_as<bool>(cast(type_of<bool>(), 256)));
  CHECK(read_as<float>(cast(type_of<float>(), (1LL << 60) + (1LL << 36) + 1)) ==
        static_cast<float>((1LL << 60) + (1LL << 36) + 1));
  CHECK(read_as<long>(cast(type_of<long>(), cast(type_of<void*>(), -1).value())) == -1);
  CHECK_FAILS(cast(type_of<int>(), HUGE_VAL), out_of_range, "");
  CHECK_FAILS(cast(type_of<int>(), "1"), type_mismatch, "");
  CHECK_FAILS(cast(type_of<node>(), 1), type_mismatch, "a number or a pointer");
}

TEST_CASE("a cast keeps its source alive, with its bounds, and text stays read-only") {
  const auto bytes =
      read_as<cpointer>(cast(type_of<unsigned char*>(), byref(one_two_three(), 4).value()));
  CHECK(read_as<int>(bytes.get(0)) == 2);
  CHECK_FAILS(bytes.get(8), out_of_range, "");

  const auto letters =
      read_as<cpointer>(cast(type_of<char*>(), value::bytes(std::string(40, 'x'))));
  CHECK(read_as<char>(letters.get(39)) == 'x');
  CHECK_FAILS(letters.set(0, 'y'), read_only, "");
  CHECK_FAILS(value{letters}.as<char*>(), type_mismatch, "read-only");
  CHECK_FAILS(cast(type_of<char*>(), byref(letters[1].value()).value()).value().as<char*>(),
              type_mismatch, "read-only");
}

TEST_CASE("adopted memory is released exactly once, after its last user and before its pins") {
  int released = 0;
  std::optional<cdata> view;
  {
    const auto release = [&](int** memory) {
      released += **memory;
      std::free(static_cast<void*>(memory));
    };
    const cpointer raw =
        value{static_cast<int**>(std::calloc(2, sizeof(int*)))}.as<cpointer>().value();
    const cpointer owned = raw.adopt(release, 2).value();
    CHECK_FAILS(owned.adopt(release), invalid_argument, "already has an owner");
    CHECK_FAILS(owned.get(2), out_of_range, "");
    owned.set(0, make_int(1)).value();
    view = owned[1].value();
  }
  CHECK(released == 0);
  view.reset();
  CHECK(released == 1);
  CHECK(value{std::malloc(8)}.as<cpointer>().value().adopt(&std::free).has_value());
  CHECK(value{static_cast<int*>(nullptr)}
            .as<cpointer>()
            .value()
            .adopt([&](void*) { ++released; })
            .value()
            .is_null());
  CHECK(released == 1);
}
