#include "benchmarks/setting.h"

#include <mortise/cdecl.h>
#include <mortise/state.h>
#include <pthread.h>

#include <atomic>
#include <cstring>
#include <ctime>
#include <thread>
#include <vector>

namespace {

using mortise::value_kind;

const mortise::declarations& parsed_header() {
  // Never destroyed, since the light pointers of the second host hold no count on its types.
  static const auto* const header =
      new mortise::declarations{mortise::declarations::import("benchmarks/callees.h").value()};
  return *header;
}

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void time_contended(benchmark::State& state, const std::function<void(benchmark::State&)>& timed,
                    const std::function<bool()>& step) {
  struct alignas(128) {
    std::atomic<bool> has_started{false};
    std::atomic<bool> must_stop{false};
    bool is_right = true;
  } rival;
  std::thread thread{[&rival, own_step = step] {
    rival.has_started = true;
    while (!rival.must_stop) {
      if (!own_step()) rival.is_right = false;
    }
  }};
  while (!rival.has_started) std::this_thread::yield();
  clockid_t rival_clock{};
  pthread_getcpuclockid(thread.native_handle(), &rival_clock);
  const auto processor_seconds = [&] {
    return seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds_on(rival_clock);
  };

  const double started = seconds_on(CLOCK_MONOTONIC);
  const double used_before = processor_seconds();
  timed(state);
  const double used = processor_seconds() - used_before;
  const double elapsed = seconds_on(CLOCK_MONOTONIC) - started;
  rival.must_stop = true;
  thread.join();
  // Each thread must have had a core for nearly all the time.
  state.counters["overlapped"] = used > 1.9 * elapsed ? 1 : 0;
  if (!rival.is_right) state.counters["is_right"] = 0;
}

}  // namespace

const mortise::ctype& setting::type(const mortise::ctype& described) const {
  return is_parsed ? parsed_header().type(described.name()).value() : described;
}

const mortise::ctype& setting::signature(const char* symbol,
                                         const mortise::ctype& described) const {
  return is_parsed ? parsed_header().type(symbol).value() : described;
}

mortise::value setting::retyped(const mortise::value& described) const {
  const mortise::datum shown = described.inspect();
  if (shown.kind == value_kind::pointer) {
    return mortise::value::pointer(type(*shown.pointer.type),
                                   reinterpret_cast<std::uintptr_t>(shown.pointer.address))
        .value();
  }
  if (shown.kind != value_kind::data) return described;
  const mortise::cdata original = described.as<mortise::cdata>().value();
  const mortise::cdata copy = mortise::cdata::make(type(original.type())).value();
  std::memcpy(copy.address(), original.address(), original.size());
  return copy;
}

vm_value machine_for<second_host>::own(const mortise::value& given) const {
  const mortise::datum shown = given.inspect();
  if (shown.kind == value_kind::text || shown.kind == value_kind::bytes)
    return vm->make_string(shown.string.view());
  if (shown.kind != value_kind::list) return second_host::make(context(), shown).value();
  std::vector<vm_value> items;
  for (const mortise::value& item : given.items()) items.push_back(own(item));
  return vm->make_list(std::move(items));
}

void add_in_setting(const cell& place, const setting& where,
                    const std::function<void(benchmark::State&)>& timed,
                    const std::function<bool()>& step) {
  add_benchmark(place, [=](benchmark::State& state) {
    if (where.threads == thread_use::contended) {
      time_contended(state, timed, step);
    } else if (where.lock == lock_use::not_attached) {
      timed(state);
    } else {
      const mortise::interpreter interp = mortise::interpreter::create().value();
      const mortise::attached scope = interp.attach().value();
      timed(state);
    }
  });
}
