// Built from include/ alone for each system: passes structs by value, calls a variadic function,
// and sorts through a callback. It prints one line, which ../CMakeLists.txt compares.
#include <mortise/implementation.h>

#include <cstdio>
#include <cstdlib>
#include <string>

struct point {
  float x, y;
};
struct box {
  point low, high;
  char name[5];
};
MORTISE_STRUCT(point, x, y);
MORTISE_STRUCT(box, low, high, name);
MORTISE_STRUCT(div_t, quot, rem);

namespace {

using mortise::cdata;
using mortise::type_of;
using mortise::value;

box moved(box given, point by) {
  given.high = {given.high.x + by.x, given.high.y + by.y};
  return given;
}

}  // namespace

int main() {
  const mortise::library libc = mortise::library::open("c").value();

  const auto divide = libc.function("div", type_of<div_t(int, int)>()).value();
  const div_t parts = divide(17, 5).value().as<div_t>().value();

  const auto move =
      mortise::function::from_address(reinterpret_cast<void*>(&moved), type_of<decltype(moved)>());
  const box grown =
      move.value()(box{{0, 0}, {1, 2}, "unit"}, point{0.5F, 4}).value().as<box>().value();

  using comparison = int(const void*, const void*);
  const auto compare = mortise::runtime_callback::make(
      type_of<int(const int*, const int*)>(), [](std::span<const value> given) {
        return value{*given[0].as<const int*>().value() - *given[1].as<const int*>().value()};
      });
  int numbers[] = {30, 10, 20};
  libc.function("qsort", type_of<void(void*, std::size_t, std::size_t, comparison*)>())
      .value()(&numbers[0], 3, sizeof(int),
               reinterpret_cast<comparison*>(compare.value().address()))
      .value();

  const cdata line = cdata::make(type_of<char[100]>()).value();
  libc.function("sprintf", type_of<int(char*, const char*, ...)>())
      .value()(line, "%.1f %s %.1f; %d r %d; %d %d %d", grown.high.x, &grown.name[0], grown.high.y,
               parts.quot, parts.rem, numbers[0], numbers[1], numbers[2])
      .value();
  std::puts(value{line}.as<std::string>().value().c_str());
}
