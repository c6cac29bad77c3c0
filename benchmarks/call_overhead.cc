// The cost of one call into a shared library, by each of Mortise's paths and by its peers.
// Every call's result is compared with that of a direct call.
#include <mortise/mortise.h>

#include <array>
#include <cstring>
#include <memory>
#include <random>
#include <tuple>
#include <vector>

#include "benchmarks/call_plans.h"
#include "benchmarks/callee_types.h"
#include "benchmarks/digest.h"
#include "benchmarks/everyday.h"
#include "benchmarks/peers.h"
#include "benchmarks/table.h"

namespace {

using mortise::backend;

constexpr const char* calls = "call";
constexpr const char* shuffled = "6 shuffled";

template <class Result>
[[gnu::always_inline]] inline bool is_result(const mortise::result<mortise::value>& outcome,
                                             std::uint64_t expected) {
  if (!outcome) return false;
  if constexpr (std::is_void_v<Result>) {
    return true;
  } else {
    const mortise::result<Result> read = outcome->as<Result>();
    return read && digest(*read) == expected;
  }
}

const std::optional<call_plans>& plans() {
  static const std::optional<call_plans> opened = call_plans::open();
  return opened;
}

// Each step binds, and frees what it made.
void add_binding(const mortise::function& like, const ffi_cif* cif, const char* column) {
  constexpr const char* binding = "bind";
  if (plans()) {
    measure({binding, "libffi plan", column, true}, [cif, with = *plans()] {
      ffi_cif fresh;
      void* const plan = with.make(*cif, fresh);
      with.free(plan);
      return plan != nullptr;
    });
  }
  measure({binding, "Mortise", column}, [like] {
    return mortise::function::from_address(like.address(), like.type()).has_value();
  });
}

// One signature, for the call site that takes several.
struct any_call {
  std::shared_ptr<void> arguments;  // `addresses` points into it
  std::vector<void*> addresses;
  mortise::function function;
  ffi_cif* cif;
  void* plan;
  std::function<void(void*)> direct;
};

template <class Result, class... Parameters>
any_call add_shape(const mortise::library& callees, const char* name, const char* column,
                   std::type_identity<Result(Parameters...)> /*signature*/,
                   std::type_identity_t<Parameters>... arguments) {
  using signature = Result(Parameters...);
  const auto typed = callees.function<signature>(name).value();
  signature* const direct = typed.get();
  const std::uint64_t expected = digest_of_call<Result>([&] { return direct(arguments...); });
  const auto stored = std::make_shared<std::tuple<Parameters...>>(arguments...);
  const auto addresses = std::apply(
      [](auto&... each) { return std::array<void*, sizeof...(Parameters)>{&each...}; }, *stored);
  const std::array<mortise::value, sizeof...(Parameters)> values{value_of(arguments)...};
  const auto bind = [&](backend wanted) {
    return callees.function(name, mortise::type_of<signature>(), wanted).value();
  };

  measure({calls, "direct", column},
          [=] { return digest_of_call<Result>([&] { return direct(arguments...); }) == expected; });
  measure({calls, "typed function", column},
          [=] { return digest_of_call<Result>([&] { return typed(arguments...); }) == expected; });
  for (const backend wanted : {backend::automatic, backend::libffi}) {
    const mortise::function function = bind(wanted);
    const std::string suffix = wanted == backend::libffi ? ", libffi" : "";
    measure({calls, "call_raw" + suffix, column}, [=] {
      return digest_of_stored<Result>(
                 [&](void* room) { function.call_raw(room, addresses.data()); }) == expected;
    });
    measure({calls, "call(span)" + suffix, column},
            [=] { return is_result<Result>(function.call(values), expected); });
    if (wanted == backend::libffi) continue;
    measure({calls, "operator()", column},
            [=] { return is_result<Result>(function(arguments...), expected); });
  }
  ffi_cif* const cif = prepared_cif<Result, Parameters...>();
  static ffi_cif planned_cif;
  void* const plan = plans() ? plans()->make(*cif, planned_cif) : nullptr;
  if (plan != nullptr) {
    measure({calls, "libffi plan", column, true}, [=, invoke = plans()->invoke] {
      void** const unchanged = const_cast<void**>(addresses.data());
      return digest_of_stored<Result>(
                 [&](void* room) { invoke(plan, FFI_FN(direct), room, unchanged); }) == expected;
    });
  }
  add_binding(bind(backend::automatic), cif, column);
  measure({calls, "ffi_call", column, true}, [=] {
    auto fresh = addresses;  // libffi before 3.7 overwrites the entries of large structs.
    return digest_of_stored<Result>(
               [&](void* room) { ffi_call(cif, FFI_FN(direct), room, fresh.data()); }) == expected;
  });
  measure({calls, "ffcall", column, true}, [=] {
    return digest_of_stored<Result>([&](void* room) {
             call_with_ffcall<Result>(reinterpret_cast<void*>(direct), room, arguments...);
           }) == expected;
  });

  const auto call_directly = [=]([[maybe_unused]] void* room) {
    if constexpr (std::is_void_v<Result>) {
      direct(arguments...);
    } else {
      const Result result = direct(arguments...);
      std::memcpy(room, &result, sizeof result);
    }
  };
  return {stored,       {addresses.begin(), addresses.end()}, bind(backend::automatic), cif, plan,
          call_directly};
}

// One call site takes the shapes in an order too long for a branch predictor to learn.
void add_shuffled(std::vector<any_call> shapes) {
  struct site {
    std::vector<any_call> shapes;
    std::vector<std::uint32_t> expected;  // the first four bytes of each result
    std::array<std::uint8_t, 1 << 16> order;
  };
  const auto shared = std::make_shared<site>(site{std::move(shapes), {}, {}});
  std::mt19937 random{1};
  for (std::uint8_t& next : shared->order)
    next = static_cast<std::uint8_t>(random() % shared->shapes.size());
  for (const any_call& shape : shared->shapes) {
    std::array<std::uint32_t, 4> room{};
    shape.direct(room.data());
    shared->expected.push_back(room[0]);
  }
  const auto add = [&](const char* row, bool is_peer, auto call) {
    measure({calls, row, shuffled, is_peer}, [shared, call, at = std::uint16_t{}]() mutable {
      const std::size_t index = shared->order[at++];
      alignas(16) std::array<std::uint32_t, 4> room{};
      call(shared->shapes[index], room.data());
      return room[0] == shared->expected[index];
    });
  };
  add("direct", false, [](const any_call& shape, void* room) { shape.direct(room); });
  add("call_raw", false, [](const any_call& shape, void* room) {
    shape.function.call_raw(room, shape.addresses.data());
  });
  if (plans()) {
    add("libffi plan", true, [invoke = plans()->invoke](any_call& shape, void* room) {
      invoke(shape.plan, FFI_FN(shape.function.address()), room, shape.addresses.data());
    });
  }
  add("ffi_call", true, [](const any_call& shape, void* room) {
    std::array<void*, 12> fresh;
    std::ranges::copy(shape.addresses, fresh.begin());
    ffi_call(shape.cif, FFI_FN(shape.function.address()), room, fresh.data());
  });
}

}  // namespace

int main(int argc, char** argv) try {
  static const int pointee = 5;
  const auto callees = mortise::library::open("benchmarks/libcallees.so").value();
#define SHAPE(name, column, ...) \
  add_shape(                     \
      callees, #name, column, std::type_identity<decltype(name)> {} __VA_OPT__(, ) __VA_ARGS__)
  SHAPE(nothing, "void()");
  add_shuffled({SHAPE(add_ints, "2 ints", 2, 3), SHAPE(add_doubles, "2 doubles", 0.1, 2.25),
                SHAPE(add_mixed, "6 mixed", 1, 2.1, 3, 4.5F, &pointee, 6),
                SHAPE(add_twelve, "12 ints", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12),
                SHAPE(swap_pair, "16-byte struct", {1.1, 2.3}),
                SHAPE(add_quad, "32-byte struct", {1, 2, 3, 4})});
  add_field_benchmarks();
  auto* const direct = callees.function<decltype(add_ints)>("add_ints").value().get();
  add_data_benchmarks(direct);
  add_callback_benchmarks(direct);
  add_everyday_call_benchmarks(callees);
  add_everyday_data_benchmarks(direct);
  add_job_benchmarks();
  return run_benchmarks(argc, argv);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
