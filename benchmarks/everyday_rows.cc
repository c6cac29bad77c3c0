#include "benchmarks/everyday_rows.h"

#include <span>
#include <type_traits>

#include "benchmarks/digest.h"
#include "benchmarks/setting.h"

namespace {

using enum lock_use;
using enum thread_use;
using mortise::builtin_host;

constexpr setting unit{"everyday", "checked"};
// U again, in the second phase.
constexpr setting second_unit{.table = "two threads", .column = "type_of", .threads = two};

// Each is a column of checked calls.
constexpr setting settings[] = {
    unit,
    {.table = "everyday", .column = "libffi back end", .backend = mortise::backend::libffi},
    {.table = "one thread", .column = "parsed", .is_parsed = true},
    {.table = "one thread", .column = "attached", .lock = dropped},
    {.table = "one thread", .column = "lock kept", .lock = kept},
    {.table = "one thread", .column = "second host", .has_second_host = true},
    second_unit,
    {.table = "two threads", .column = "parsed", .is_parsed = true, .threads = two},
    {.table = "two threads",
     .column = "parsed, attached",
     .is_parsed = true,
     .lock = dropped,
     .threads = two},
    {.table = "two threads",
     .column = "second host, parsed, attached",
     .is_parsed = true,
     .has_second_host = true,
     .lock = dropped,
     .threads = two},
    {.table = "two threads", .column = "contended", .threads = contended},
    {.table = "two threads",
     .column = "contended, parsed",
     .is_parsed = true,
     .threads = contended},
};

cell cell_in(const setting& where, const char* row) {
  cell place = where.place(row);
  place.base = (where.threads == one ? unit : second_unit).place(unit_row).name();
  return place;
}

// Calls `use` with a null pointer to the C++ type of the result.
template <class Use>
[[gnu::always_inline]] inline auto with_result_type(result_kind kind, Use use) {
  switch (kind) {
    case result_kind::integer: return use(static_cast<int*>(nullptr));
    case result_kind::single: return use(static_cast<float*>(nullptr));
    case result_kind::real: return use(static_cast<double*>(nullptr));
    case result_kind::pointer: return use(static_cast<const void**>(nullptr));
    default: return use(static_cast<pair*>(nullptr));
  }
}

// Each way of calling has a type with `kind`, `expected` and `run(read)`. That makes the call, and
// passes `read` a function from the result's type to its digest.

template <bool IsPeer>
struct unchecked_call {
  explicit unchecked_call(const everyday_call& call)
      : kept{std::make_shared<everyday_call>(call)},
        function{call.library.function(call.symbol, *call.signature).value()},
        kind{call.kind},
        expected{call.direct()} {
    if (!call.extras.empty()) function = function.with_extra(call.extras).value();
  }

  template <class Read>
  [[gnu::always_inline]] std::uint64_t run(Read read) const {
    alignas(16) unsigned char room[16];
    if constexpr (IsPeer) {
      // No struct here is larger than 16 bytes, so libffi leaves the addresses as they are.
      ffi_call(cif, FFI_FN(code), room, addresses);
    } else {
      function.call_raw(room, addresses);
    }
    return read([&]<class Result>(Result*) {
      Result result;
      std::memcpy(&result, room, sizeof result);
      return digest(result);
    });
  }

  std::shared_ptr<everyday_call> kept;
  mortise::function function;
  result_kind kind;
  std::uint64_t expected;
  void* code = function.address();
  ffi_cif* cif = kept->cif;
  void** addresses = kept->addresses.data();
};

template <class Host>
struct checked_call {
  checked_call(const everyday_call& call, const setting& where)
      : function{call.library
                     .function<Host>(call.symbol, where.signature(call.symbol, *call.signature),
                                     where.backend)
                     .value()},
        kind{call.kind},
        expected{call.direct()} {
    if (where.lock == lock_use::kept) function = function.keeping_lock();
    for (const mortise::value& each : call.values)
      values->push_back(machine.own(where.retyped(each)));
    arguments = *values;
  }

  template <class Read>
  [[gnu::always_inline]] std::uint64_t run(Read read) const {
    const auto in = machine.context();
    [[maybe_unused]] const typename machine_for<Host>::scope temporaries{in};
    const mortise::result<typename Host::value> outcome = function.call(arguments, in);
    return read([&]<class Result>(Result*) { return digest_of_value<Result, Host>(outcome, in); });
  }

  using value_list = std::vector<typename Host::value>;
  machine_for<Host> machine;
  std::shared_ptr<value_list> values = std::make_shared<value_list>();
  std::span<const typename Host::value> arguments;
  mortise::basic_function<Host> function;
  result_kind kind;
  std::uint64_t expected;
};

template <class Call>
void measure_repeated(const cell& place, const setting& where, const Call& call) {
  with_result_type(call.kind, [&]<class Result>(Result*) {
    measure_in(place, where, [call] {
      return call.run([](auto digest_as) { return digest_as(static_cast<Result*>(nullptr)); }) ==
             call.expected;
    });
  });
}

template <class Call>
void measure_in_order(const cell& place, const setting& where, const std::vector<Call>& calls,
                      const std::shared_ptr<const call_order>& order) {
  measure_in(place, where, [calls, order, next = order->data(), at = std::size_t{0}]() mutable {
    const Call& call = calls[next[at++ % call_order_length]];
    return call.run([&](auto digest_as) { return with_result_type(call.kind, digest_as); }) ==
           call.expected;
  });
}

// Without an order, the cell repeats the only call.
template <class Call, class... Arguments>
void add_cell(const cell& place, const setting& where, std::span<const everyday_call> calls,
              const std::shared_ptr<const call_order>& order, const Arguments&... arguments) {
  std::vector<Call> prepared;
  for (const everyday_call& call : calls) {
    prepared.emplace_back(call, arguments...);
    // Calls of one function share its binding, and so whatever the binding caches.
    if (prepared.back().function.address() == prepared.front().function.address())
      prepared.back().function = prepared.front().function;
  }
  if (order) {
    measure_in_order(place, where, prepared, order);
  } else {
    measure_repeated(place, where, prepared.front());
  }
}

void add_cells(const char* row, std::span<const everyday_call> calls,
               const std::shared_ptr<const call_order>& order) {
  cell peer = everyday_cell(row, "ffi_call");
  peer.is_peer = true;
  const cell raw = everyday_cell(row, "call_raw");
  add_cell<unchecked_call<true>>(peer, unit, calls, order);
  add_cell<unchecked_call<false>>(raw, unit, calls, order);
  for (const setting& where : settings) {
    if (where.has_second_host) {
      add_cell<checked_call<second_host>>(cell_in(where, row), where, calls, order, where);
    } else {
      add_cell<checked_call<builtin_host>>(cell_in(where, row), where, calls, order, where);
    }
  }
  add_quotient({"ffi_call divided by", row, "checked"}, peer, unit.place(row));
  add_quotient({"ffi_call divided by", row, "call_raw"}, peer, raw);
}

}  // namespace

cell everyday_cell(const char* row, const char* column) {
  return cell_in({unit.table, column}, row);
}

void add_row(const char* row, const everyday_call& call) { add_cells(row, {&call, 1}, nullptr); }

void add_row(const char* row, const std::vector<everyday_call>& calls, const call_order& order) {
  add_cells(row, calls, std::make_shared<const call_order>(order));
}
