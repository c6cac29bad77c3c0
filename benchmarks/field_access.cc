// The cost of get<> and set<>, on a record<> and on a described struct, beside the same work on a
// plain struct; and of cdata's.
#include <mortise/data.h>
#include <mortise/types.h>

#include <array>
#include <cstdint>

#include "benchmarks/table.h"

namespace {

struct plain {
  int count;
  unsigned version : 4;
  std::uint16_t length;  // big-endian
};

struct [[gnu::packed]] packed_plain {
  char tag;
  int count;
};

}  // namespace

MORTISE_STRUCT(plain, count, version, length);
MORTISE_STRUCT(packed_plain, tag, count);

namespace {

using described =
    mortise::record<mortise::field<"count", int>, mortise::bits<"version", unsigned, 4>,
                    mortise::field<"length", mortise::big_endian<std::uint16_t>>>;

// Each step reads and writes one field of 256 objects in memory. `update` gives the old value.
template <class Object, class Update>
void add(const char* row, const char* column, Update update) {
  measure({"256 fields", row, column},
          [update, objects = std::array<Object, 256>{}, last = 0U]() mutable {
            const unsigned next = (last + 1) % 16;
            unsigned sum = 0;
            for (Object& object : objects) {
              sum += update(object, next);
              benchmark::DoNotOptimize(&object);
            }
            return sum == std::exchange(last, next) * objects.size();
          });
}

}  // namespace

void add_field_benchmarks() {
  add<plain>("plain C++", "int", [](plain& object, unsigned next) {
    return static_cast<unsigned>(std::exchange(object.count, static_cast<int>(next)));
  });
  add<described>("record<>", "int", [](described& object, unsigned next) {
    const int old = object.get<"count">();
    object.set<"count">(static_cast<int>(next));
    return static_cast<unsigned>(old);
  });
  const auto by_name = [](auto& object, unsigned next) {
    const int old = mortise::get<"count">(object);
    mortise::set<"count">(object, static_cast<int>(next));
    return static_cast<unsigned>(old);
  };
  add<plain>("described struct", "int", by_name);
  add<packed_plain>("plain C++", "packed", [](packed_plain& object, unsigned next) {
    const int old = object.count;
    object.count = static_cast<int>(next);
    return static_cast<unsigned>(old);
  });
  add<packed_plain>("described struct", "packed", by_name);
  add<plain>("plain C++", "bit-field", [](plain& object, unsigned next) {
    const unsigned old = object.version;
    object.version = next;
    return old;
  });
  add<described>("record<>", "bit-field", [](described& object, unsigned next) {
    const unsigned old = object.get<"version">();
    object.set<"version">(next).value();
    return old;
  });
  add<plain>("described struct", "bit-field", [](plain& object, unsigned next) {
    const unsigned old = mortise::get<"version">(object);
    mortise::set<"version">(object, next).value();
    return old;
  });
  add<plain>("plain C++", "for_each_field", [](plain& object, unsigned next) {
    return std::exchange(object.length, static_cast<std::uint16_t>(next)) + object.version +
           object.count;
  });
  add<plain>("described struct", "for_each_field", [](plain& object, unsigned next) {
    unsigned sum = 0;
    mortise::for_each_field(object,
                            [&](std::string_view /*name*/, auto&& member) { sum += member; });
    object.length = static_cast<std::uint16_t>(next);
    return sum;
  });
  add<plain>("plain C++", "from_bytes", [](plain& object, unsigned next) {
    plain copy;
    std::memcpy(&copy, &object, sizeof copy);
    object.count = static_cast<int>(next);
    return static_cast<unsigned>(copy.count);
  });
  add<plain>("described struct", "from_bytes", [](plain& object, unsigned next) {
    const plain copy = mortise::from_bytes<plain>(std::as_bytes(std::span{&object, 1})).value();
    object.count = static_cast<int>(next);
    return static_cast<unsigned>(copy.count);
  });
  add<plain>("plain C++", "big-endian", [](plain& object, unsigned next) -> unsigned {
    return __builtin_bswap16(
        std::exchange(object.length, __builtin_bswap16(static_cast<std::uint16_t>(next))));
  });
  add<described>("record<>", "big-endian", [](described& object, unsigned next) {
    const unsigned old = object.get<"length">();
    object.set<"length">(static_cast<std::uint16_t>(next));
    return old;
  });
}

void add_data_benchmarks(int (*add_ints)(int, int)) {
  using mortise::cdata;
  using mortise::type_of;
  const auto row = [](const char* name) { return cell{"cdata", name, "time"}; };
  measure(row("a direct call"), [add_ints] { return add_ints(2, 3) == 5; });

  const cdata data = cdata::make(type_of<described>(), mortise::value::list({5})).value();
  const auto is_five = [](const mortise::result<mortise::value>& read) {
    return read && read->as<int>().value_or(0) == 5;
  };
  measure(row("get by handle"),
          [=, count = mortise::field_handle::resolve(data.type(), "count").value()] {
            benchmark::ClobberMemory();
            return is_five(data.get(count));
          });
  measure(row("get by name"), [=] { return is_five(data.get("count")); });
  measure(row("make a small cdata"), [] { return cdata::make(type_of<described>()).has_value(); });

  // Both store into the same ten slots, so that only the count of pins differs.
  const mortise::value target = cdata::make(type_of<int>()).value();
  for (const std::size_t pins : {10, 1'000'000}) {
    const cdata pointers = cdata::make(mortise::array_of(type_of<int*>(), pins).value()).value();
    for (std::size_t index = 0; index < pins; ++index) pointers.set(index, target).value();
    measure(row(pins == 10 ? "pin among 10" : "pin among 1,000,000"),
            [=, next = 0U]() mutable { return pointers.set(next++ % 10, target).has_value(); });
  }
}
