// `mortise bench`.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <iomanip>
#include <sstream>

#include "src/cli/commands.h"
#include "src/cli/named_call.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr auto shortest_batch = 1ms;
constexpr auto time_for_rounds = 500ms;

struct way {
  const char* path;
  backend used;
  std::function<void(std::size_t)> repeat;
  std::size_t batch = 1;
  double nanoseconds = HUGE_VAL;
};

way checked_way(const named_call& named) {
  return {"call", named.called.backend(), [named](std::size_t count) {
            const std::span<const value> arguments = named.arguments;
            while (count-- != 0) (void)named.called.call(arguments).value();
          }};
}

way raw_way(const named_call& named) {
  const function exact = named.called.for_arguments(named.arguments).value();
  const ctype& returns = exact.type().element();
  std::vector<cdata> objects;  // the arguments, and then the result
  std::vector<void*> addresses;
  for (const ctype* type : exact.type().parameters())
    objects.push_back(cdata::make(*type, named.arguments[objects.size()]).value());
  objects.push_back(cdata::make(returns.is_complete() ? returns : type_of<char>()).value());
  addresses.reserve(objects.size());
  for (const cdata& each : objects) addresses.push_back(each.inspect().data->address);
  return {"call_raw", exact.backend(), [exact, objects, addresses](std::size_t count) {
            void* const* const arguments = addresses.data();
            void* const returned = addresses.back();
            while (count-- != 0) exact.call_raw(returned, arguments);
          }};
}

// Noise only ever adds time, so the least is kept. A batch that is too short to time grows instead.
void time_batch(way& timed) {
  for (;; timed.batch *= 2) {
    const clock::time_point started = clock::now();
    timed.repeat(timed.batch);
    const std::chrono::duration<double, std::nano> taken = clock::now() - started;
    if (taken < shortest_batch) continue;
    timed.nanoseconds =
        std::min(timed.nanoseconds, taken.count() / static_cast<double>(timed.batch));
    return;
  }
}

std::string report(const std::vector<way>& ways, bool as_json) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(1);
  for (const way& each : ways) {
    const char* const name = each.used == backend::native ? "native" : "libffi";
    if (as_json) {
      out << (&each == ways.data() ? "[" : ", ") << R"({"path": ")" << each.path
          << R"(", "backend": ")" << name << R"(", "nanoseconds": )" << each.nanoseconds << '}';
    } else {
      out << std::left << std::setw(10) << each.path << name << std::right << std::setw(10)
          << each.nanoseconds << " ns" << std::setw(8) << each.nanoseconds / ways[0].nanoseconds
          << "x\n";
    }
  }
  return out.str() + (as_json ? "]\n" : "");
}

}  // namespace

std::string run_bench(const options& given) {
  std::vector<named_call> calls{read_call(given, given.backend)};
  if (given.backend == backend::automatic && calls[0].called.backend() != backend::libffi)
    calls.push_back(read_call(given, backend::libffi));
  // This refuses wrong arguments before any unchecked call, in the words of `mortise call`.
  (void)calls[0].called.call(calls[0].arguments).value();

  std::vector<way> ways;
  for (const named_call& each : calls) ways.insert(ways.end(), {raw_way(each), checked_way(each)});
  const clock::time_point end = clock::now() + time_for_rounds;
  do {
    for (way& each : ways) time_batch(each);
  } while (clock::now() < end);
  return report(ways, given.as_json);
}

}  // namespace MORTISE_NAMESPACE::cli
