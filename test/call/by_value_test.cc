// Each shape goes through each back end, raw and checked, and must give what a direct call does.
#include <algorithm>
#include <cstring>
#include <memory>

#include "test/call/fixture.h"

using mortise::backend;
using mortise::cdata;
using mortise::field;
using mortise::record;
using mortise::type_of;
using mortise::value;

namespace {

// The same layout as the builder would describe it, so that its members are classified, not probed.
mortise::type_ref rebuilt(const mortise::ctype& type) {
  if (!type.is_record()) return type;
  mortise::struct_builder builder{type.tag(),
                                  {.is_union = type.kind() == mortise::type_kind::union_type,
                                   .packed = type.alignment() == 1,
                                   .alignment = type.alignment()}};
  for (const mortise::field_info& member : type.members()) {
    if (member.is_bit_field) {
      builder.add_bits(member.name, *member.type, member.bit_width);
    } else {
      builder.add(member.name, *member.type);
    }
  }
  if (type.tag() == "deceptive") builder.add("left_out", type_of<int>());
  return builder.finish().value();
}

template <class T>
bool same(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, deceptive>) {
    return a.d == b.d && a.f == b.f && a.left_out == b.left_out;
  } else if constexpr (std::is_same_v<T, huge>) {
    return std::memcmp(&a, &b, sizeof a) == 0;
  } else {
    return cdata::copy_of(a).value().to_string() ==
           cdata::copy_of(b).value().to_string();  // without padding
  }
}

template <class Result, class... Parameters>
void check_call(const char* name, std::type_identity<Result(Parameters...)> /*signature*/,
                std::type_identity_t<Parameters>... arguments) {
  INFO(std::string{name});
  const Result expected = shapes().function<Result(Parameters...)>(name).value()(arguments...);
  const mortise::type_ref signatures[] = {
      type_of<Result(Parameters...)>(),
      mortise::function_type(rebuilt(type_of<Result>()), {rebuilt(type_of<Parameters>())...})
          .value()};
  for (const backend wanted : backends) {
    for (const mortise::ctype& signature : signatures) {
      INFO("back end ", static_cast<int>(wanted), ", ", signature.name());
      const auto bound = shapes().function(name, signature, wanted);
#ifdef __x86_64__
      if (wanted == backend::libffi && ((alignof(Parameters) > 16) || ...)) {
        CHECK_FAILS(bound, unsupported, "more than 16 bytes");
        continue;
      }
#endif
      CHECK(bound.value().backend() == wanted);
      CHECK(same(read_as<Result>((*bound)(arguments...)), expected));

      // Each in an allocation of its own, so that AddressSanitizer sees any access past it.
      const auto result = std::make_unique<Result>();
      const std::tuple copies{std::make_unique<Parameters>(arguments)...};
      std::apply(
          [&](const auto&... copy) {
            void* const addresses[] = {copy.get()..., nullptr};
            bound->call_raw(result.get(), addresses);
            CHECK((same(*copy, arguments) && ...));
          },
          copies);
      CHECK(same(*result, expected));
    }
  }
}

}  // namespace

#define CHECK_CALL(name, ...) \
  check_call(#name, std::type_identity<decltype(name)> {} __VA_OPT__(, ) __VA_ARGS__)

TEST_CASE("unions, bit-fields, packing and arrays travel as the compiler passes them") {
  CHECK_CALL(read_union, {.l = 77});
  CHECK_CALL(read_bit_fields, {1, 2, 3, 0.5});
  CHECK_CALL(read_tight, {1, 1234});
  CHECK_CALL(read_nested_array, {{{1, 2}}});
}

TEST_CASE("a struct takes the last registers, or goes on the stack whole") {
  CHECK_CALL(fill_last_register, 1, 2, 3, 4, 5, 6.5, {7, 8.25});
  CHECK_CALL(run_out_midway, 1, 2, 3, 4, 5, 6, {7, 8.25}, 6.5);
}

TEST_CASE("small structs are returned in each mix of registers") {
  CHECK_CALL(swap_classes, {1.5F, 4.25F, -7});
  CHECK_CALL(swap_back, {-7, 2.5});
  CHECK_CALL(invert, {1, 2, 3});
  CHECK_CALL(rotate, {1, 2, 3});
  CHECK_CALL(halve, {5}, 2);
}

TEST_CASE("long double, complex and 128-bit numbers") {
  CHECK_CALL(make_x87, 2);
  CHECK_CALL(add_long_doubles, 1.0L / 3, 2, {1e-15L});
  CHECK_CALL(conjugate, (mortise::complex_long_double{1.0L / 3, 2.0L}));
  CHECK_CALL(scale, (mortise::complex_float{1.5F, -2.0F}), (mortise::complex_double{0.0, 3.0}));
  CHECK_CALL(multiply_wide, -3, 1, mortise::int128{1} << 100, 5, -(mortise::int128{1} << 70));
}

TEST_CASE("narrow integers are extended, and a narrow result touches nothing beyond itself") {
  CHECK_CALL(widen, -1, 255, -300, 65535, true);
  CHECK_CALL(minus_three);
  for (const backend wanted : backends) {
    signed char bytes[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    BOUND(minus_three, wanted).call_raw(bytes, nullptr);
    CHECK(bytes[0] == -3);
    CHECK(std::ranges::count(bytes, 1) == 7);
  }
}

TEST_CASE("large and over-aligned structs go through memory") {
  CHECK_CALL(add_aligned, 1, {2});
  CHECK(read_as<int>(BOUND(misalignment)(0, over_aligned{})) == 0);
  CHECK_CALL(reverse, 10, {{1, 2, 3, 4, 5}});
  huge filled{};
  for (std::size_t at = 0; at < sizeof filled.bytes; ++at)
    filled.bytes[at] = static_cast<unsigned char>(at % 251);
  CHECK_CALL(checksum, filled);
}

TEST_CASE("a description that leaves a member out is still passed rightly") {
  CHECK_CALL(deceive, {1.5, 2.5F, 41});
  // The same struct inside one that is described in full.
  using wrapped = record<field<"inner", deceptive>>;
  const auto bound = shapes().function("deceive", type_of<wrapped(wrapped)>()).value();
  wrapped argument;
  argument.set<"inner">(deceptive{1.5, 2.5F, 41});
  CHECK(same(read_as<wrapped>(bound(argument)).get<"inner">(), TYPED(deceive)({1.5, 2.5F, 41})));
}

TEST_CASE("a struct argument may be a list, whose text lives through the call") {
  CHECK(read_as<int>(BOUND(total_length)(value::list({std::string(40, 'x'), 3}))) == 120);
  CHECK_FAILS(BOUND(invert)(value::named({{"green", 300}})), out_of_range,
              "invert(three_bytes): argument 1, field 'green': 300 does not fit in unsigned char "
              "(0 to 255)");
  CHECK_FAILS(BOUND(invert)(tight{}), type_mismatch, "not a cdata of type const tight");
}

namespace {
struct undescribed {
  double x;
};
struct only_declared;
}  // namespace

TEST_CASE("what a signature cannot do is refused when it is bound") {
  const auto bind = [](const mortise::ctype& parameter) {
    return shapes().function(
        "add", mortise::function_type(type_of<int>(), {type_of<int>(), parameter}).value());
  };
  CHECK_FAILS(bind(type_of<only_declared>()), incomplete_type, "cannot bind add: argument 2");
  CHECK_FAILS(bind(type_of<undescribed*>().element()), incomplete_type, "MORTISE_STRUCT");
  CHECK_FAILS(bind(type_of<mortise::big_endian<int>>()), unsupported, "big-endian");
  CHECK_FAILS(bind(type_of<record<field<"bytes", char[(1 << 20) - 3]>>>()), limit_exceeded,
              "1 MiB");
  CHECK(bind(type_of<record<field<"bytes", char[(1 << 20) - 4]>>>()).has_value());
  CHECK_FAILS(shapes().function("add", type_of<int>()), type_mismatch,
              "int is not a function type");
  CHECK_FAILS(mortise::function::from_address(nullptr, type_of<int()>()), invalid_argument, "null");
#if defined(__x86_64__) && !defined(_WIN32)
  using four_floats = float __attribute__((vector_size(16)));
  CHECK_FAILS(bind(type_of<four_floats>()), unsupported, "vector register");
  CHECK_FAILS(bind(type_of<record<mortise::bits<"", int, 4>, field<"f", float>>>()), unsupported,
              "GCC and Clang");
#endif
}
