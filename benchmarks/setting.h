// The circumstances in which a step is timed: its types, host, back end, lock and threads.
#pragma once

#include <mortise/call.h>

#include <functional>
#include <memory>
#include <string>

#include "benchmarks/second_host.h"
#include "benchmarks/table.h"

enum class lock_use { not_attached, dropped, kept };

// One column of a table.
struct setting {
  const char* table;
  const char* column;
  bool is_parsed = false;  // types come from parsing callees.h, and not from type_of<>
  bool has_second_host = false;
  lock_use lock = lock_use::not_attached;
  thread_use threads = thread_use::one;  // `contended` is for the built-in host, not attached
  mortise::backend backend = mortise::backend::automatic;

  cell place(const std::string& row) const {
    return {.table = table, .row = row, .column = column, .threads = threads};
  }

  // These take what was made with type_of<>, and give its counterpart in this setting.
  const mortise::ctype& type(const mortise::ctype& described) const;
  const mortise::ctype& signature(const char* symbol, const mortise::ctype& described) const;
  mortise::value retyped(const mortise::value& described) const;
};

// What a benchmark needs of a host beyond the `host` concept. Copies share one machine.
template <class Host>
struct machine_for;

template <>
struct machine_for<mortise::builtin_host> {
  struct scope {
    explicit scope(mortise::builtin_host::context /*none*/) {}
  };
  static mortise::builtin_host::context context() { return {}; }
  static mortise::value own(const mortise::value& given) { return given; }
};

template <>
struct machine_for<second_host> {
  using scope = small_vm::scope;
  small_vm* context() const { return vm.get(); }
  // The machine's own value for a built-in one.
  vm_value own(const mortise::value& given) const;

  std::shared_ptr<small_vm> vm = std::make_shared<small_vm>();
};

// Adds a benchmark that runs `timed` with the setting's lock. In a contended setting, a second
// thread repeats `step` meanwhile.
void add_in_setting(const cell& place, const setting& where,
                    const std::function<void(benchmark::State&)>& timed,
                    const std::function<bool()>& step);

template <class Step>
void measure_in(const cell& place, const setting& where, const Step& step) {
  add_in_setting(
      place, where,
      [step](benchmark::State& state) __attribute__((flatten)) { time_steps(state, step); }, step);
}
