// The signatures of everyday calls, and the columns that need their C++ types: the direct call,
// operator(), into() and the folded function. Every result is compared with that of a direct call.
#include <array>
#include <random>
#include <tuple>
#include <type_traits>

#include "benchmarks/callee_types.h"
#include "benchmarks/digest.h"
#include "benchmarks/everyday.h"
#include "benchmarks/everyday_rows.h"
#include "benchmarks/peers.h"

namespace {

using mortise::builtin_host;
using mortise::cdata;
using mortise::type_of;
using mortise::value;

template <class Result>
constexpr result_kind kind_of = std::is_same_v<Result, int>      ? result_kind::integer
                                : std::is_same_v<Result, float>  ? result_kind::single
                                : std::is_same_v<Result, double> ? result_kind::real
                                : std::is_pointer_v<Result>      ? result_kind::pointer
                                                                 : result_kind::pair;

// What C gets for an argument of operator(). A `value` here holds bytes.
template <class Parameter, class Argument>
Parameter native(const Argument& argument) {
  if constexpr (std::is_same_v<Argument, cdata>) {
    return static_cast<Parameter>(argument.address());
  } else if constexpr (std::is_same_v<Argument, value>) {
    return argument.inspect().string.data;
  } else {
    return static_cast<Parameter>(argument);
  }
}

// `Passed` is `Signature` with the extra arguments of a variadic function spelled out.
template <class Signature, class Passed = Signature>
struct callee;

template <class Signature, class Result, class... Parameters>
struct callee<Signature, Result(Parameters...)> {
  template <class... Arguments>
  everyday_call prepare(const Arguments&... arguments) const {
    const auto stored =
        std::make_shared<std::tuple<Parameters...>>(native<Parameters>(arguments)...);
    everyday_call call{
        .library = library,
        .symbol = symbol,
        .signature = &type_of<Signature>(),
        .extras = {},
        .values = {value_of(arguments)...},
        .native_arguments = stored,
        .addresses =
            std::apply([](auto&... each) { return std::vector<void*>{&each...}; }, *stored),
        .cif = nullptr,
        .kind = kind_of<Result>,
        .direct = [code = direct, stored] { return digest(std::apply(code, *stored)); }};
    if constexpr (type_of<Signature>().is_variadic()) {
      constexpr unsigned fixed = type_of<Signature>().parameters().size();
      call.cif = prepared_variadic_cif<fixed, Result, Parameters...>();
      for (const mortise::ctype* type :
           type_of<Result(Parameters...)>().parameters().subspan(fixed))
        call.extras.emplace_back(*type);
    } else {
      call.cif = prepared_cif<Result, Parameters...>();
    }
    return call;
  }

  // The arguments are as a C++ program would give them to operator(). For call(span) they are made
  // into values beforehand, so there a value holds the text and a cdata holds the struct.
  template <class... Arguments>
  everyday_call add(const char* row, const Arguments&... arguments) const {
    const everyday_call call = prepare(arguments...);
    const std::uint64_t expected = call.direct();
    measure(everyday_cell(row, "direct"),
            [expected, code = direct, ... passed = native<Parameters>(arguments)] {
              return digest(code(passed...)) == expected;
            });
    add_row(row, call);
    measure(everyday_cell(row, "operator()"), [=, called = function] {
      return digest_of_value<Result, builtin_host>(called(arguments...), {}) == expected;
    });
    const std::array<value, sizeof...(Arguments)> values{value_of(arguments)...};
    measure(everyday_cell(row, "folded"), [=, called = library.folded<Signature>(symbol).value()] {
      return digest_of_value<Result, builtin_host>(called.call(values), {}) == expected;
    });
    if constexpr (std::is_class_v<Result>) {
      measure(everyday_cell(row, "into()"), [=, called = function] {
        Result returned{};
        return called.into(returned, arguments...) && digest(returned) == expected;
      });
    }
    return call;
  }

  mortise::library library;
  const char* symbol;
  mortise::function function = library.function(symbol, type_of<Signature>()).value();
  Signature* direct = reinterpret_cast<Signature*>(function.address());
};

#define CALLEE(name) (callee<decltype(name)>{callees, #name})

// One pointer argument is by turns null, a pointer from C and a cdata.
void add_alternating(const mortise::library& callees, const cdata& owned) {
  constexpr const char* row = "null, handle, cdata by turns";
  static widget foreign{31, 0, 0, nullptr, 0, 0, 0, 0};
  const auto used = CALLEE(use_optional_widget);
  const std::vector calls{used.prepare(nullptr, 3), used.prepare(&foreign, 3),
                          used.prepare(owned, 3)};
  const std::array expected{calls[0].direct(), calls[1].direct(), calls[2].direct()};
  const auto add = [&](const char* column, const auto& pointers, const auto& call) {
    measure(everyday_cell(row, column), [=, at = std::size_t{0}]() mutable {
      at = at == 2 ? 0 : at + 1;
      return call(pointers[at]) == expected[at];
    });
  };

  add("direct", std::array<widget*, 3>{nullptr, &foreign, native<widget*>(owned)},
      [code = used.direct](widget* pointer) { return digest(code(pointer, 3)); });
  call_order order(call_order_length);
  for (std::size_t at = 0; at < order.size(); ++at) order[at] = static_cast<std::uint8_t>(at % 3);
  add_row(row, calls, order);
  add("operator()", std::array<value, 3>{nullptr, &foreign, owned},
      [called = used.function](const value& pointer) {
        return digest_of_value<int, builtin_host>(called(pointer, 3), {});
      });
}

// One call site takes all the calls in random order.
void add_shuffled(const std::vector<everyday_call>& calls) {
  constexpr const char* row = "shuffled";
  call_order order(call_order_length);
  std::mt19937 random{1};
  for (std::uint8_t& next : order) next = static_cast<std::uint8_t>(random() % calls.size());
  std::vector<std::uint64_t> expected;
  expected.reserve(calls.size());
  for (const everyday_call& call : calls) expected.push_back(call.direct());
  measure(everyday_cell(row, "direct"), [=, at = std::size_t{0}]() mutable {
    const std::size_t index = order[at++ % call_order_length];
    return calls[index].direct() == expected[index];
  });
  add_row(row, calls, order);
}

}  // namespace

void add_everyday_call_benchmarks(const mortise::library& callees) {
  handle* const opened = CALLEE(open_handle).direct();
  const cdata owned = cdata::make(type_of<widget>(), value::list({21})).value();
  const cdata output = cdata::make(type_of<int>(), 7).value();
  const char* const text = "an everyday text";

  const std::vector<everyday_call> calls{
      CALLEE(add_ints).add(unit_row, 2, 3),
      CALLEE(use_handle).add("handle, int", opened, 3),
      CALLEE(use_widget).add("cdata, int", owned, 3),
      CALLEE(find_widget).add("cdata, int to pointer", owned, 21),
      CALLEE(next_handle).add("handle to handle", opened),
      CALLEE(first_letter).add("text", text),
      CALLEE(write_bytes)
          .add("int, bytes, size", 1, value::bytes(std::string_view{text}), std::size_t{16}),
      CALLEE(exchange_output).add("int, output", 7, output),
      CALLEE(add_doubles).add("2 ints for doubles", 2, 3),
      CALLEE(halve).add("float", 4.5F),
      CALLEE(add_narrow)
          .add("narrow ints", static_cast<signed char>(-5), static_cast<unsigned short>(60'000),
               true),
      CALLEE(add_point).add("8-byte struct", point{2, 3}),
      CALLEE(add_pairs).add("2 16-byte structs to 1", pair{1.1, 2.3}, pair{0.5, 4}),
      CALLEE(scale_handle).add("double, handle, int", 1.5, opened, 3),
      CALLEE(bind_text).add("handle, int, text, int, null", opened, 1, text, 16, nullptr)};
  callee<decltype(add_extras), double(int, long, double)>{callees, "add_extras"}.add(
      "variadic, 2 extras", 1, 2L, 0.25);
  add_alternating(callees, owned);
  add_shuffled(calls);
}
