// The path for ABIs that have no classifier, which no tested machine takes for a struct by itself.
#include <mortise/call/impl/layouts.h>
#include "test/call/fixture.h"

using mortise::field;
using mortise::record;
using mortise::type_of;

namespace {

mortise::result<mortise::ref<mortise::detail::call_layout>> portable_layout(
    const mortise::ctype& type) {
  return layout_for(type, mortise::detail::passing::portable);
}

template <class Parameter>
auto prepare_with() {
  return portable_layout(type_of<int(Parameter)>());
}

}  // namespace

TEST_CASE("libffi is given the structs that it can describe") {
  using floats = record<field<"v", float[3]>>;
  const auto turn = portable_layout(type_of<floats(floats)>()).value();
  three_floats argument{1, 2, 3};
  three_floats result{};
  void* const arguments[] = {&argument};
  call_raw(*turn, shapes().symbol("rotate").value(), &result, arguments);
  CHECK(result.x == TYPED(rotate)(argument).x);
  CHECK(result.z == TYPED(rotate)(argument).z);
  CHECK(prepare_with<three_bytes>().has_value());
}

TEST_CASE("the shapes that libffi cannot describe are refused") {
  CHECK_FAILS(prepare_with<number>(), unsupported, "cannot describe number");
  CHECK_FAILS(prepare_with<bit_fields>(), unsupported, "bit-field");
  CHECK_FAILS(prepare_with<tight>(), unsupported, "packed");
  CHECK_FAILS((prepare_with<record<mortise::aligned<16>, field<"x", int>>>()), unsupported,
              "aligned");
  CHECK_FAILS(prepare_with<record<>>(), unsupported, "empty");
  CHECK_FAILS(prepare_with<mortise::int128>(), unsupported, "__int128");
  CHECK(prepare_with<record<field<"bytes", char[65536]>>>().has_value());
  CHECK_FAILS((prepare_with<record<field<"bytes", char[65537]>>>()), unsupported, "too many");
  CHECK_FAILS(prepare_with<deceptive>(), unsupported, "not listed");
}

TEST_CASE("a struct of one real is refused where libffi misplaces it on RISC-V") {
  using lone = record<field<"x", double>>;
  using pair = record<field<"v", float[2]>>;
  CHECK(portable_layout(type_of<int(pair, pair, pair, double, lone, pair)>()).has_value());
  CHECK_FAILS(portable_layout(type_of<int(pair, pair, pair, double, lone, lone)>()), unsupported,
              "after 8 other reals");
}
