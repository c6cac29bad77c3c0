#include <mortise/types.h>

#include <cstdlib>

#include "test/support/check.h"

using mortise::compatible;
using mortise::diff;
using mortise::field;
using mortise::struct_builder;
using mortise::type_of;
using mortise::type_ref;

namespace macro_form {
struct link {
  int weight;
  unsigned mark : 3;
  link* next;
};
}  // namespace macro_form
namespace partial_form {
struct link {
  int weight;
  unsigned mark : 3;
  link* next;
};
}  // namespace partial_form
namespace unrelated {
struct link {
  double x, y;
};
enum colour { cyan };
}  // namespace unrelated
namespace declared_form {
struct link;
}  // namespace declared_form
MORTISE_STRUCT(macro_form::link, weight, mark, next);
MORTISE_STRUCT(partial_form::link, next);
MORTISE_STRUCT(unrelated::link, x, y);
MORTISE_STRUCT(div_t, quot, rem);

namespace {

struct link : mortise::record<field<"weight", int>, mortise::bits<"mark", unsigned, 3>,
                              field<"next", link*>> {};

type_ref built_link(const mortise::ctype& weight = type_of<int>(), std::size_t width = 3,
                    const char* last = "next") {
  struct_builder builder{"link"};
  builder.add("weight", weight).add_bits("mark", type_of<unsigned>(), width);
  return builder.add(last, mortise::pointer_to(builder.type()).value()).finish().value();
}

bool agree(const mortise::ctype& a, const mortise::ctype& b) {
  const bool answer = compatible(a, b);
  CHECK(compatible(b, a) == answer);
  CHECK(compatible(a, b) == answer);  // from the cache
  CHECK(diff(a, b).empty() == answer);
  return answer;
}

}  // namespace

TEST_CASE("every way of describing a struct gives one type") {
  const type_ref built = built_link();
  const mortise::ctype* const forms[] = {
      &type_of<macro_form::link>(), &type_of<partial_form::link>(), &type_of<declared_form::link>(),
      &type_of<link>(), &*built};
  for (const mortise::ctype* a : forms) {
    for (const mortise::ctype* b : forms) CHECK_MESSAGE(agree(*a, *b), diff(*a, *b));
  }
}

TEST_CASE("a tag and a size in common do not make one type") {
  CHECK_FALSE(agree(type_of<macro_form::link>(), type_of<unrelated::link>()));
  CHECK_FALSE(agree(built_link(), type_of<unrelated::link>()));
}

TEST_CASE("a nameless struct matches by its members alone") {
  CHECK(agree(type_of<div_t>(), type_of<mortise::record<field<"quot", int>, field<"rem", int>>>()));
  CHECK_FALSE(
      agree(type_of<div_t>(), type_of<mortise::record<field<"rem", int>, field<"quot", int>>>()));
  CHECK_FALSE(agree(type_of<div_t>(), struct_builder{"other"}
                                          .add("quot", type_of<int>())
                                          .add("rem", type_of<int>())
                                          .finish()
                                          .value()));
}

// Each expectation is that of __builtin_types_compatible_p in C.
TEST_CASE("scalars and derived types follow C") {
  CHECK(agree(type_of<wchar_t*>(), type_of<__WCHAR_TYPE__*>()));
  CHECK(agree(type_of<char16_t>(), type_of<unsigned short>()));
  CHECK(agree(type_of<unrelated::colour>(), type_of<unsigned>()));
  CHECK(agree(type_of<int(*)[]>(), type_of<int(*)[3]>()));
  CHECK(agree(type_of<int(int)>(),
              mortise::function_type(type_of<int>(), {type_of<const int>()}).value()));
  CHECK_FALSE(agree(type_of<long>(), type_of<long long>()));
  CHECK_FALSE(agree(type_of<char>(), type_of<signed char>()));
  CHECK_FALSE(agree(type_of<char*>(), type_of<const char*>()));
  CHECK_FALSE(agree(type_of<int[2]>(), type_of<int[3]>()));
  CHECK_FALSE(agree(type_of<int[2]>(), type_of<const int[2]>()));
  CHECK_FALSE(agree(type_of<int(int)>(), type_of<int(int, ...)>()));
  CHECK_FALSE(agree(type_of<int>(), type_of<mortise::big_endian<int>>()));
}

TEST_CASE("diff says what differs, and where") {
  const type_ref original = built_link();
  CHECK(diff(original, built_link(type_of<float>())) ==
        "field 'weight': int in the first, float in the second");
  CHECK(diff(original, built_link(type_of<int>(), 4)) ==
        "field 'mark': at bit 32, 3 bits wide in the first, at bit 32, 4 bits wide in the second");
  CHECK(diff(original, built_link(type_of<int>(), 3, "link")) ==
        "field 'next' is only in the first\nfield 'link' is only in the second");
  CHECK(contains(diff(original, built_link(type_of<long>())),
                 "size 16 in the first, 24 in the second"));
  CHECK(diff(type_of<int (*)(char*)>(), type_of<int (*)(int*)>()) ==
        "pointee, parameter 1, pointee: char in the first, int in the second");
}

TEST_CASE("a cached answer does not survive the completion or death of a type") {
  struct_builder later{"link"};
  CHECK(agree(later.type(), type_of<link>()));
  later.add("other", type_of<char>()).finish().value();
  CHECK_FALSE(agree(later.type(), type_of<link>()));

  // These are likely to be made at one address.
  for (std::size_t length = 1; length < 50; ++length) {
    CHECK(compatible(mortise::array_of(type_of<int>(), 1 + length % 2).value(),
                     type_of<int[2]>()) == (length % 2 == 1));
  }
}

TEST_CASE("types that share their parts deeply are compared in linear time") {
  const auto doubling = [] {
    type_ref last = type_of<char>();
    for (int depth = 0; depth < 200; ++depth) {
      last = struct_builder("u", {.is_union = true}).add("a", last).add("b", last).finish().value();
    }
    return last;
  };
  CHECK(agree(doubling(), doubling()));
}
