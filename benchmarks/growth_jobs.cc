#include "benchmarks/growth_jobs.h"

#include <mortise/mortise.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace {

using namespace mortise;

std::string numbered(const char* stem, int number) { return stem + std::to_string(number); }

type_ref pointer(const ctype& type) { return pointer_to(type).value(); }

cdata array(const ctype& element, int size) {
  return cdata::make(array_of(element, static_cast<std::size_t>(size)).value()).value();
}

cdata texts(int size) {
  cdata made = array(type_of<const char*>(), size);
  for (int index = 0; index < size; ++index) made.set(index, numbered("text", index)).value();
  return made;
}

void chain_of_structs(int size) {
  type_ref before = type_of<int>();
  for (int index = 0; index < size; ++index) {
    struct_builder next{numbered("s", index)};
    before = next.add("self", pointer(next.type())).add("before", pointer(before)).finish().value();
  }
}

void structs_linked_both_ways(int size) {
  std::deque<struct_builder> all;
  type_ref before = type_of<int>();
  all.emplace_back("first");
  for (int index = 0; index < size; ++index, all.pop_front()) {
    const ctype& after = all.emplace_back(numbered("s", index)).type();
    before = all[0].add("before", pointer(before)).add("after", pointer(after)).finish().value();
  }
}

void fields_by_name(int size) {
  struct_builder wide{"wide"};
  for (int index = 0; index < size; ++index) wide.add(numbered("f", index), type_of<int>());
  const cdata data = cdata::make(wide.finish().value()).value();
  for (int index = 0; index < size; ++index) data.set(numbered("f", index), index).value();
}

void compare_wide_structs(int size) {
  std::string text = "struct wide {";
  for (int index = 0; index < size; ++index) text += numbered("int *f", index) + ';';
  const declarations first = declarations::parse(text + "};").value();
  const declarations second = declarations::parse(text + "};").value();
  if (!compatible(first.type("struct wide").value(), second.type("struct wide").value()))
    std::abort();
}

void declare_one_by_one(int size) {
  declarations known;
  for (int index = 0; index < size; ++index) {
    const std::string tag = numbered("struct s", index);
    known.add(mortise::messages::concat(tag, " { int a; }; int f", index, '(', tag, " *at);"))
        .value();
    known.type(tag + " *[2]").value();
  }
}

void declare_again_and_fail(int size) {
  declarations known;
  for (int index = 0; index < size; ++index) {
    known.add("struct point { int x, y; }; int draw(struct point *at);").value();
    if (known.add(numbered("struct s", index) + " { int *a[3]; broken")) std::abort();
  }
}

void fill_and_print(int size) {
  const cdata numbers = array(type_of<int>(), size);
  numbers.assign(value::list(std::vector<value>(numbers.length(), 7))).value();
  for (int index = 0; index < size; ++index)
    numbers.slice(static_cast<std::size_t>(index), 1).value().to_string();
}

void pin_and_replace(int size) {
  const cdata all = texts(size);
  for (int index = 0; index < size; ++index) all.set(index, numbered("other", index)).value();
  for (int index = 0; index < size; ++index) all.set(index, nullptr).value();
}

void pins_that_c_reversed(int size) {
  const cdata all = texts(size);
  const std::span<const char*> seen = all.span<const char*>().value();
  std::ranges::reverse(seen);
  for (int index = 0; index < size; ++index) {
    all.get(index).value();
    all.set(index, nullptr).value();
  }
}

void chain_of_pins(int size) {
  cdata last = array(type_of<void*>(), 1);
  for (int index = 0; index < size; ++index) {
    const cdata next = array(type_of<void*>(), 1);
    next.set(0, last).value();
    last = next;
  }
}

void live_callbacks(int size) {
  std::vector<callback<int()>> all;
  all.reserve(static_cast<std::size_t>(size));
  for (int index = 0; index < size; ++index) all.emplace_back([index] { return index; }).get()();
}

template <int Depth>
void release_callbacks(int size) {
  std::optional<callback<void(int)>> deep;
  deep.emplace([&](int left) {
    if (left != 0) return deep->get()(left - 1);
    for (int index = 0; index < size; ++index) callback<int()>{[] { return 0; }}.get()();
  });
  deep->get()(Depth);
}

void bind_signatures(int size) {
  for (int index = 1; index <= size; ++index) {
    const type_ref row = array_of(type_of<char>(), static_cast<std::size_t>(index)).value();
    prepared_signature::make(function_type(type_of<int>(), {pointer(row)}).value()).value();
  }
}

void live_interpreters(int size) {
  std::vector<interpreter> all;
  all.reserve(static_cast<std::size_t>(size));
  for (int index = 0; index < size; ++index)
    all.emplace_back(interpreter::create().value()).attach().value();
}

void pending_calls(int size) {
  const interpreter interp = interpreter::create().value();
  const attached scope = interp.attach().value();
  for (int index = 0; index < size; ++index) interp.add_pending_call([] {}).value();
  scope.thread().checkpoint().value();
}

constexpr growth_job jobs[] = {
    {"types: each points to itself and the one before", 5'000, &chain_of_structs},
    {"types: linked both ways", 5'000, &structs_linked_both_ways},
    {"types: set each of n fields by name", 20'000, &fields_by_name},
    {"types: compare structs of n fields", 20'000, &compare_wide_structs},
    {"declarations: add one by one", 10'000, &declare_one_by_one},
    {"declarations: add again, and fail", 10'000, &declare_again_and_fail},
    {"data: fill, slice and print", 50'000, &fill_and_print},
    {"pins: store, replace and clear", 30'000, &pin_and_replace},
    {"pins: read and clear after C moved them", 20'000, &pins_that_c_reversed},
    {"pins: a chain", 30'000, &chain_of_pins},
    {"calls: bind n signatures", 20'000, &bind_signatures},
    {"callbacks: n alive", 20'000, &live_callbacks},
    {"callbacks: make and release", 50'000, &release_callbacks<0>},
    {"callbacks: the same, 1,000 deep", 50'000, &release_callbacks<1000>},
    {"interpreters: n alive", 5'000, &live_interpreters},
    {"interpreters: n pending calls", 100'000, &pending_calls},
};

}  // namespace

std::span<const growth_job> growth_jobs() { return jobs; }
