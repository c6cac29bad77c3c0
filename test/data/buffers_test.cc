#include <mortise/types.h>

#include <cstring>
#include <numeric>
#include <optional>

#include "test/support/check.h"
#include "test/support/process.h"
#include "test/support/stack_host.h"

using mortise::cdata;
using mortise::field;
using mortise::record;
using mortise::type_of;
using mortise::value;

namespace {

using message = record<field<"length", int>, field<"items", short[]>>;

cdata counting() { return cdata::make(type_of<int[5]>(), value::list({0, 1, 2, 3, 4})).value(); }

}  // namespace

TEST_CASE("from_buffer shares memory, and keeps it alive whatever is stored") {
  const cdata text_slot =
      cdata::from_buffer(type_of<const char*>(), cdata::make(type_of<char[16]>()).value(), 8)
          .value();
  text_slot.assign(std::string(30, 'x')).value();
  CHECK(read_as<std::string>(text_slot.load()).size() == 30);

  const cdata numbers = counting();
  cdata::from_buffer(type_of<int>(), numbers, 4).value().assign(9).value();
  CHECK(read_as<int>(numbers.get(1)) == 9);
  CHECK(cdata::from_buffer(type_of<int[]>(), numbers, 8).value().length() == 3);
  CHECK_FAILS(cdata::from_buffer(type_of<int>(), numbers, 2), invalid_argument, "aligned");
  CHECK_FAILS(cdata::from_buffer(type_of<int[2]>(), numbers, 16), out_of_range, "the buffer has 4");
  CHECK_FAILS(cdata::from_buffer(type_of<int>(), numbers, 21), out_of_range, "offset");
  CHECK_FAILS(cdata::from_buffer(type_of<char>(), value::bytes("ab")), read_only, "const type");
  CHECK(read_as<char>(
            cdata::from_buffer(type_of<const char>(), value::bytes("ab"), 1).value().load()) ==
        'b');

  int own[2]{};
  cdata::from_buffer(type_of<int[2]>(), std::as_writable_bytes(std::span{own}))
      .value()
      .set(1, 5)
      .value();
  CHECK(read_as<int>(cdata::from_address(type_of<int>(), &own[1]).value().load()) == 5);
  CHECK_FAILS(cdata::from_address(type_of<int>(), nullptr), invalid_argument, "null");
}

TEST_CASE("from_buffer_copy copies from anywhere, with the pins") {
  CHECK(read_as<int>(
            cdata::from_buffer_copy(type_of<short>(), value::bytes("\0\1\2"), 1).value().load()) ==
        0x0201);
  const cdata copy =
      cdata::from_buffer_copy(type_of<int*>(), cdata::make(type_of<int*>(), counting()).value())
          .value();
  CHECK(read_as<int*>(copy.load())[4] == 4);
}

TEST_CASE("a flexible array has the room that it was given") {
  const cdata made = cdata::make_flexible(type_of<message>(), 3).value();
  made.assign(value::list({3, value::list({7, 8, 9})})).value();
  CHECK(static_cast<message*>(made.address())->at<"items">()[2] == 9);
  CHECK(mortise::byref(made).value().contents().value().view("items").value().length() == 3);
  CHECK_FAILS(made.view("items").value().get(3), out_of_range, "3 elements");
  CHECK_FAILS(cdata::make_flexible(type_of<int>(), 1), type_mismatch, "no flexible array");
  CHECK_FAILS(cdata::make_flexible(type_of<int[]>(), SIZE_MAX), limit_exceeded, "overflows");
}

TEST_CASE("resize keeps the contents, and is refused while anything could be stranded") {
  const cdata made = cdata::make_flexible(type_of<message>(), 1).value();
  const value same = made;
  made.set("items", value::list({7})).value();
  made.resize(1004).value();
  CHECK(read_as<cdata>(same.as<cdata>().value().get("items")).length() == 500);
  CHECK(read_as<int>(made.view("items").value().get(0)) == 7);
  CHECK(read_as<int>(made.view("items").value().get(499)) == 0);
  for (const auto& refer :
       {+[](const cdata& to) { return to.get("items").value(); },
        +[](const cdata& to) { return value{mortise::byref(to).value()}; },
        +[](const cdata& to) { return value{cdata::make(type_of<void*>(), to).value()}; }}) {
    const value holder = refer(made);
    CHECK_FAILS(made.resize(8), in_use, "strand");
  }
  CHECK(made.resize(8).has_value());
  CHECK_FAILS(made.resize(3), out_of_range, "at least 4");
  CHECK_FAILS(made.resize(SIZE_MAX), out_of_memory, "");
  CHECK_FAILS(made.view("length").value().resize(8), no_owner, "");

  const cdata itself = cdata::make(type_of<void* [2]>()).value();
  itself.set(0, itself).value();
  CHECK_FAILS(itself.resize(64), in_use, "");
}

TEST_CASE("strings, slices and spans") {
  CHECK(cdata::make_string("abc").value().size() == 4);
  CHECK(cdata::make_wide_string("\u20ac\u20ac").value().length() == 3);
  CHECK(read_as<std::string>(cdata::make_string("abc", 100).value().load()) == "abc");
  CHECK_FAILS(cdata::make_string("abc", 3), out_of_range, "with its NUL");

  const cdata numbers = counting();
  numbers.slice(1, 2).value().assign(value::list({10, 20})).value();
  CHECK(numbers.slice_copy(4, 3, -2).value().to_string() == "int[3] {4, 20, 0}");
  CHECK(numbers.slice(5, 0).value().length() == 0);
  CHECK_FAILS(numbers.slice(4, 2), out_of_range, "do not fit");
  CHECK_FAILS(numbers.slice(1, SIZE_MAX), out_of_range, "");
  CHECK_FAILS(numbers.slice_copy(1, 2, -2), out_of_range, "");

  const std::span<const int> all = numbers.span<const int>().value();
  CHECK(std::accumulate(all.begin(), all.end(), 0) == 37);
  CHECK(cdata::make(type_of<int[2][3]>()).value().span<int>().value().size() == 6);
  CHECK_FAILS(numbers.span<float>(), type_mismatch, "does not consist of float");
  CHECK_FAILS(cdata::make(type_of<const int[2]>()).value().span<int>(), read_only, "");
}

TEST_CASE("numpy reads a buffer's format to the right size and offsets") {
  using inner = record<mortise::packed, field<"c", char>, field<"w", wchar_t>,
                       field<"b", mortise::big_endian<short>>>;
  using outer =
      record<field<"flag", bool>, field<"grid", short[2][3]>, field<"inner", inner[2]>,
             field<"p", inner*>, mortise::bits<"bits", int, 3>, field<"long", long double>,
             field<"z", mortise::complex_float>, field<"zl", mortise::complex_long_double>,
             field<"u", mortise::union_record<field<"d", double>, field<"i", int>>>,
             field<"wide", mortise::int128>, field<"f", void (*)()>,
             field<"v", mortise::variant_bool>, field<"o", mortise::host_object>,
             field<"last", char>>;
  const mortise::buffer_description buffer = cdata::make(type_of<outer[2][4]>()).value().buffer();
  CHECK(buffer.shape == std::vector<std::size_t>{2, 4});
  CHECK(buffer.strides == std::vector{4 * sizeof(outer), sizeof(outer)});

  std::string expected = std::to_string(sizeof(outer));
  for (const mortise::field_info& member : type_of<outer>().fields()) {
    if (!member.is_bit_field)
      expected += ' ' + std::to_string(member.offset()) + ':' + std::to_string(member.type->size());
  }
  const char* const script = R"(import sys, numpy
t = getattr(numpy, "_core" if numpy.__version__ >= "2" else "core")._internal._dtype_from_pep3118(sys.argv[1])
print(t.itemsize, *(f"{at}:{item.itemsize}" for item, at in t.fields.values()), end=""))";
  CHECK(must_run({"/usr/bin/python3", "-c", script, buffer.format}) == expected);
}

TEST_CASE("a host's collector can visit its pins, through any number of pointers") {
  machine vm;
  const auto inner =
      machine::cdata::make(type_of<const char*>(), vm.push_string("inner"), &vm).value();
  const auto outer = machine::cdata::make(
                         type_of<record<field<"text", const char*>, field<"more", const char**>>>())
                         .value();
  outer.set("text", vm.push_string("outer"), &vm).value();
  outer.set("more", vm.push(inner), &vm).value();
  int keys = 0;
  outer.visit_pins([&](const stack_host::pin& pin) { keys += 1 << pin.key(); });
  CHECK(keys == 2 + 4);
}
