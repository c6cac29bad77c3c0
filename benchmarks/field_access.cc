// The cost of record<>'s accessors, beside the same work on a plain struct.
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
