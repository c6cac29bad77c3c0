// A target's count shows whether it is pinned; AddressSanitizer shows that the pin is real.
#include <mortise/data.h>
#include <mortise/types.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "test/support/check.h"
#include "test/support/memory.h"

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
  long long number;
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

TEST_CASE("a pin follows a pointer that C has moved or copied") {
  const cdata first = make_int(1);
  const cdata second = make_int(2);
  const cdata pair = cdata::make(type_of<int* [3]>(), value::list({first, second})).value();
  auto* const seen = static_cast<int**>(pair.address());
  std::swap(seen[0], seen[1]);
  CHECK(read_as<mortise::cpointer>(pair.get(1)).get(1).error().code() ==
        mortise::errc::out_of_range);
  const cdata copy = pair.slice_copy(1, 1, 1).value();
  CHECK(pins_on(first) == 2);
  copy.set(0, nullptr).value();

  pair.set(0, nullptr).value();
  CHECK(pins_on(first) == 1);
  CHECK(pins_on(second) == 0);
  seen[2] = seen[1];
  pair.set(1, nullptr).value();
  CHECK(pins_on(first) == 1);
  pair.set(2, nullptr).value();
  CHECK(pins_on(first) == 0);
}

TEST_CASE("a large array that C has shuffled keeps each target until its own slot is cleared") {
  constexpr std::size_t count = 5000;
  const cdata array = cdata::make(mortise::array_of(type_of<cursor>(), count).value()).value();
  std::vector<cdata> targets;
  for (std::size_t index = 0; index < count; ++index)
    array.view(index)
        .value()
        .set("at", targets.emplace_back(make_int(static_cast<int>(index))))
        .value();
  auto* const seen = static_cast<cursor*>(array.address());
  std::shuffle(seen, seen + count, std::mt19937{1});
  for (std::size_t index = 0; index < count; ++index) {
    REQUIRE(pins_on(targets[static_cast<std::size_t>(*seen[index].at)]) >= 1);
    array.view(index).value().set("at", nullptr).value();
  }
  CHECK(std::ranges::none_of(targets, &pins_on));
}

TEST_CASE("few overwritten targets wait for release in a large array, if they are costly") {
  const cdata slots = cdata::make(type_of<char* [100'000]>()).value();
  int waiting = 0;
  int most = 0;
  char target = 0;
  for (int round = 0; round < 1000; ++round) {
    most = std::max(most, ++waiting);
    slots.set(0, value{&target}.as<mortise::cpointer>()->adopt([&](void*) { --waiting; }).value())
        .value();
    slots.set(0, nullptr).value();
  }
  CHECK(most <= 65);
  CHECK(growth_over(100, [&] {
          slots.set(0, cdata::make(type_of<char[1 << 20]>()).value()).value();
        }) < 4 << 20);
}

TEST_CASE("a trailing array of one holds a whole string where C owns the memory") {
  using entry = mortise::record<field<"kind", char>, field<"name", char[1]>>;
  char memory[] = "-whole";
  const cdata foreign = cdata::from_address(type_of<entry>(), memory).value();
  CHECK(read_as<std::string>(foreign.get("name")) == "whole");
  CHECK(value{cdata::from_address(type_of<char[3]>(), memory).value()}.as<std::string>().value() ==
        "-wh");
}
