// The cost of calling a callback of two ints through its C function pointer.
#include <mortise/call.h>

#include <cstring>

#include "benchmarks/peers.h"
#include "benchmarks/table.h"

namespace {

using signature = int(int, int);

// `owner` keeps the callback alive.
void add(const char* row, void* address, const mortise::value& owner, bool is_peer = false) {
  measure({"callback", row, "2 ints", is_peer},
          [pointer = reinterpret_cast<signature*>(address), owner] { return pointer(2, 3) == 5; });
}

int int_at(const void* address) { return *static_cast<const int*>(address); }

}  // namespace

void add_callback_benchmarks(int (*add_ints)(int, int)) {
  using mortise::runtime_callback;
  add("direct", reinterpret_cast<void*>(add_ints), {});

  const mortise::callback<signature> typed{[](int a, int b) { return a + b; }};
  add("typed", typed.address(), typed);

  const auto raw =
      runtime_callback::make_raw(mortise::type_of<signature>(), [](void* result,
                                                                   void* const* arguments) {
        *static_cast<int*>(result) = int_at(arguments[0]) + int_at(arguments[1]);
      }).value();
  add("run-time, raw", raw.address(), raw);

  const auto with_values =
      runtime_callback::make(mortise::type_of<signature>(), [](std::span<const mortise::value>
                                                                   arguments) {
        return mortise::value{arguments[0].as<int>().value() + arguments[1].as<int>().value()};
      }).value();
  add("run-time, values", with_values.address(), with_values);

  void* code = nullptr;
  auto* const closure = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &code));
  const auto handler = [](ffi_cif* /*cif*/, void* result, void** arguments, void* /*data*/) {
    *static_cast<ffi_sarg*>(result) = int_at(arguments[0]) + int_at(arguments[1]);
  };
  ffi_prep_closure_loc(closure, prepared_cif<int, int, int>(), handler, nullptr, code);
  add("ffi_closure", code, {}, true);
}
