// `mortise bench`.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <iomanip>
#include <memory>
#include <sstream>

#include "src/cli/commands.h"
#include "src/cli/named_call.h"
#ifndef MORTISE_NO_LIBFFI
#include "src/cli/plain_libffi.h"
#endif

namespace MORTISE_NAMESPACE::cli {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr auto shortest_batch = 1ms;
constexpr auto time_for_rounds = 500ms;

struct way {
  // Noise only ever adds time, so the least counts.
  double nanoseconds() const { return times.front(); }
  // The interquartile range.
  double spread() const { return times[times.size() * 3 / 4] - times[times.size() / 4]; }

  const char* path;
  const char* backend_name;
  std::function<void(std::size_t)> repeat;
  std::size_t batch = 1;
  std::vector<double> times{};  // of one call, in each round; sorted after the last
};

const char* name_of(backend used) { return used == backend::native ? "native" : "libffi"; }

// A list or wide text would be converted again in every call.
void convert_once(named_call& named) {
  const std::span<const ctype* const> parameters = named.called.type().parameters();
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const ctype& type = *parameters[index];
    value& argument = named.arguments[index];
    if (argument.inspect().has_items()) {
      const cdata made = cdata::make(type, argument).value();
      argument = type.is_arithmetic() ? made.load().value() : value{made};
    } else if (argument.kind() == value_kind::text && type.element().scalar() == scalar::wchar) {
      argument = cdata::make_wide_string(argument.as<std::string>().value()).value();
    }
  }
}

// The arguments and the result as C's own objects, for the paths that check nothing.
struct raw_call {
  explicit raw_call(const named_call& named) : exact{named.exact()} {
    for (const ctype* const type : exact.type().parameters()) {
      objects.push_back(cdata::make(*type, named.arguments[objects.size()]).value());
      arguments.push_back(objects.back().address());
    }
    // ffi_call writes a whole word for a narrow result.
    const ctype& returns = exact.type().element();
    objects.push_back(cdata::make(returns.size() < 8 ? type_of<std::int64_t>() : returns).value());
    returned = objects.back().address();
  }

  function exact;
  std::vector<cdata> objects;
  std::vector<void*> arguments;
  void* returned;
};

way checked_way(const named_call& named) {
  return {"call", name_of(named.called.backend()), [named](std::size_t count) {
            const std::span<const value> arguments = named.arguments;
            while (count-- != 0) (void)named.called.call(arguments).value();
          }};
}

way raw_way(const raw_call& call) {
  return {"call_raw", name_of(call.exact.backend()), [call](std::size_t count) {
            void* const* const arguments = call.arguments.data();
            void* const returned = call.returned;
            while (count-- != 0) call.exact.call_raw(returned, arguments);
          }};
}

way direct_way(const raw_call& call, const ctype& declared, const import_options& importing) {
  const auto loop = library::open(build_call_loop(call.exact.type(), declared, importing).value())
                        .value()
                        .function<call_loop>(call_loop_symbol)
                        .value();
  return {"direct", "c", [call, loop](std::size_t count) {
            loop(call.exact.address(), call.returned, call.arguments.data(), count);
          }};
}

way ffi_call_way([[maybe_unused]] const raw_call& call, [[maybe_unused]] const ctype& declared) {
#ifdef MORTISE_NO_LIBFFI
  throw exception{error{errc::unsupported, "this command was built without libffi"}};
#else
  const auto described = std::make_shared<plain_libffi>(call.exact.type(), declared);
  return {"ffi_call", "libffi", [call, described](std::size_t count) {
            described->repeat(call.exact.address(), call.returned, call.arguments, count);
          }};
#endif
}

// The other rows are still of use where there is no compiler, or libffi lacks a type.
void add_if_possible(std::vector<way>& ways, const char* path, const std::function<way()>& make) {
  try {
    ways.push_back(make());
  } catch (const exception& failure) {
    std::fputs(messages::concat("mortise: no row for ", path, ": ", failure.what(), '\n').c_str(),
               stderr);
  }
}

// A batch that is too short to time grows instead.
void time_batch(way& timed) {
  for (;; timed.batch *= 2) {
    const clock::time_point started = clock::now();
    timed.repeat(timed.batch);
    const std::chrono::duration<double, std::nano> taken = clock::now() - started;
    if (taken < shortest_batch) continue;
    return timed.times.push_back(taken.count() / static_cast<double>(timed.batch));
  }
}

std::string report(const std::vector<way>& ways, bool as_json) {
  const bool has_direct = ways[0].path == std::string_view{"direct"};
  std::ostringstream out;
  out << std::fixed << std::setprecision(1)
      << (as_json ? "[" : "path      backend        ns  overhead    spread\n");
  for (const way& each : ways) {
    std::ostringstream overhead;
    overhead << std::fixed << std::setprecision(1) << (as_json ? std::noshowpos : std::showpos)
             << each.nanoseconds() - ways[0].nanoseconds();
    if (as_json) {
      out << (&each == ways.data() ? "" : ", ") << R"({"path": ")" << each.path
          << R"(", "backend": ")" << each.backend_name << R"(", "nanoseconds": )"
          << each.nanoseconds() << R"(, "overhead": )" << (has_direct ? overhead.str() : "null")
          << R"(, "spread": )" << each.spread() << '}';
    } else {
      out << std::left << std::setw(10) << each.path << std::setw(7) << each.backend_name
          << std::right << std::setw(10) << each.nanoseconds() << std::setw(10)
          << (has_direct ? overhead.str() : "-") << std::setw(10) << each.spread() << '\n';
    }
  }
  return out.str() + (as_json ? "]\n" : "");
}

}  // namespace

std::string run_bench(const options& given) {
  call_sequence sequence{given};
  while (!sequence.is_at_last()) sequence.make(sequence.read_next(given.backend));
  std::vector<named_call> calls{sequence.read_next(given.backend)};
#ifndef MORTISE_NO_LIBFFI
  if (given.backend == backend::automatic && calls[0].called.backend() != backend::libffi)
    calls.push_back({sequence.read_next(backend::libffi).called, {}});
#endif
  // This refuses wrong arguments before any unchecked call, in the words of `mortise call`.
  sequence.make(calls[0]);
  // Every path gets the same memory, since a struct such as z_stream may point to itself.
  convert_once(calls[0]);
  calls.back().arguments = calls[0].arguments;

  const raw_call plain{calls[0]};
  const bool is_macro = calls[0].called.address() == nullptr;
  const ctype& declared = (is_macro ? plain.exact : calls[0].called).type();
  std::vector<way> ways;
  add_if_possible(ways, "direct", [&] { return direct_way(plain, declared, given.importing); });
  for (const named_call& each : calls)
    ways.insert(ways.end(), {raw_way(raw_call{each}), checked_way(each)});
  add_if_possible(ways, "ffi_call", [&] { return ffi_call_way(plain, declared); });

  const clock::time_point end = clock::now() + time_for_rounds;
  do {
    for (way& each : ways) time_batch(each);
  } while (clock::now() < end);
  for (way& each : ways) std::ranges::sort(each.times);
  return report(ways, given.as_json);
}

}  // namespace MORTISE_NAMESPACE::cli
