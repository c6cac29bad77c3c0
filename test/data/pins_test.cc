// A target's count shows whether it is pinned; AddressSanitizer shows that the pin is real.
#include <mortise/data.h>
#include <mortise/types.h>

#include <cstring>
#include <optional>

#include "test/support/check.h"

using mortise::cdata;
using mortise::field;
using mortise::type_of;
using mortise::value;

struct cursor {
  int* at;
  const char* label;
  int own[2];
};
union word {
  int* pointer;
  long number;
  int half;
};
struct chain {
  chain* next;
};
MORTISE_STRUCT(cursor, at, label, own);
MORTISE_STRUCT(word, pointer, number, half);
MORTISE_STRUCT(chain, next);

namespace {

// How many counts there are on the storage, besides this handle's.
std::size_t pins_on(const cdata& root) { return root.inspect().data->count - 1; }

cdata make_int(int number) { return cdata::make(type_of<int>(), number).value(); }

}  // namespace

TEST_CASE("a stored pointer keeps its target alive") {
  const cdata holder = cdata::make(type_of<cursor>()).value();
  holder.set("at", make_int(7)).value();
  holder.set("label", std::string(100, 'x')).value();
  const auto& seen = *static_cast<const cursor*>(holder.address());
  CHECK(*seen.at == 7);
  CHECK(std::strlen(seen.label) == 100);
}

TEST_CASE("a pin goes when its pointer is wholly overwritten") {
  const cdata target = make_int(1);
  const cdata holder = cdata::make(type_of<word>()).value();
  int unowned = 0;
  for (const auto& [name, replacement] : {std::pair<const char*, value>{"pointer", nullptr},
                                          {"pointer", &unowned},
                                          {"pointer", make_int(2)},
                                          {"number", 5}}) {
    holder.set("pointer", target).value();
    CHECK(pins_on(target) == 1);
    holder.set(name, replacement).value();
    CHECK(pins_on(target) == 0);
  }
  holder.set("pointer", target).value();
  holder.set("half", 0).value();
  CHECK(pins_on(target) == 1);
  CHECK_FALSE(holder.set("pointer", 2.5).has_value());
  CHECK(pins_on(target) == 1);
  holder.assign(value::list({})).value();
  CHECK(pins_on(target) == 0);
}

TEST_CASE("pins belong to the root, and a copy has its own") {
  const cdata target = make_int(1);
  const cdata pair = cdata::make(type_of<cursor[2]>()).value();
  pair.view(0).value().set("at", target).value();
  CHECK(pins_on(target) == 1);
  pair.set(1, pair.get(0).value()).value();
  CHECK(pins_on(target) == 2);
  pair.view(0).value().set("at", nullptr).value();
  CHECK(pins_on(target) == 1);
  pair.set(1, pair.get(1).value()).value();
  CHECK(pins_on(target) == 1);
  CHECK(read_as<int*>(pair.view(1).value().get("at")) == target.address());
}

TEST_CASE("pins are kept at offsets that are not aligned") {
  using tight = mortise::record<mortise::packed, field<"tag", char>, field<"at", int*>>;
  const cdata target = make_int(1);
  const cdata many = cdata::make(type_of<tight[40]>()).value();
  for (int index = 0; index < 40; ++index) many.set(index, value::list({0, target})).value();
  CHECK(pins_on(target) == 40);
  many.set(3, value::list({})).value();
  CHECK(pins_on(target) == 39);
}

TEST_CASE("a pointer that is read back has an owner while it stays in its target") {
  const cdata buffer = cdata::make(type_of<int[4]>()).value();
  const cdata holder = cdata::make(type_of<cursor>(), value::list({buffer})).value();
  int*& at = static_cast<cursor*>(holder.address())->at;
  at += 4;
  {
    const value one_past = holder.get("at").value();
    CHECK(pins_on(buffer) == 2);
  }
  int elsewhere = 0;
  at = &elsewhere;
  const value moved = holder.get("at").value();
  CHECK(pins_on(buffer) == 1);
  CHECK(moved.as<int*>().value() == &elsewhere);
}

TEST_CASE("a pointer into its own root makes no cycle, but pins that root once copied out") {
  const cdata original = cdata::make(type_of<cursor>()).value();
  original.set("at", original.get("own").value()).value();
  CHECK(pins_on(original) == 0);
  original.assign(value::named({{"at", original.get("own").value()}})).value();
  CHECK(pins_on(original) == 0);
  const cdata copy = cdata::make(type_of<cursor>(), original).value();
  CHECK(pins_on(original) == 1);
}

TEST_CASE("a pointer to text never becomes writable, and cannot be read past its end") {
  const cdata slot =
      cdata::make(type_of<mortise::union_record<field<"in", const char*>, field<"out", char*>>>())
          .value();
  CHECK_FAILS(slot.set("out", "text"), type_mismatch, "read-only");
  slot.set("in", "text").value();
  CHECK_FAILS(slot.get("out").value().as<char*>(), type_mismatch, "read-only");

  slot.set("out", cdata::make(type_of<char[2]>(), value::bytes("ab")).value()).value();
  CHECK_FAILS(slot.get("out").value().as<std::string>(), out_of_range, "no NUL in the 2 bytes");
}

TEST_CASE("a host object is read back only if Mortise stored it") {
  const cdata slot = cdata::make(type_of<mortise::host_object>()).value();
  CHECK_FAILS(slot.load(), not_found, "no value");
  slot.assign(value::list({"kept"})).value();
  CHECK(cdata::make(type_of<mortise::host_object>(), slot.load().value())
            .value()
            .load()
            .value()
            .to_string() == R"(["kept"])");
  std::memset(slot.address(), 0x11, sizeof(void*));
  CHECK_FAILS(slot.load(), not_found, "no value");
}

TEST_CASE("a long linked list is freed without recursion") {
  const cdata tail = cdata::make(type_of<chain>()).value();
  std::optional<cdata> head = tail;
  for (int link = 0; link < 200'000; ++link)
    head = cdata::make(type_of<chain>(), value::list({*head})).value();
  CHECK(pins_on(tail) == 1);
  head.reset();
  CHECK(pins_on(tail) == 0);
}

TEST_CASE("data keeps its run-time type alive") {
  const cdata made =
      cdata::make(mortise::array_of(mortise::clone(type_of<int>(), "cell"), 2).value()).value();
  CHECK(made.view(1).value().to_string() == "cell 0");
}
