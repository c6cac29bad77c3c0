#include <mortise/data.h>
#include <mortise/types.h>
#ifndef _WIN32
#include <netinet/ip.h>
#include <sys/stat.h>
#endif

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "test/support/check.h"

using mortise::cdata;
using mortise::field;
using mortise::record;
using mortise::type_of;
using mortise::value;

struct rgb {
  std::uint8_t red, green, blue;
};
struct shape {
  char name[6];
  rgb fill;
  float corners[2][2];
  union {
    int sides;
    float radius;
  };
  const int id;
};
struct mixed_bits {
  std::uint8_t a : 3;
  std::uint32_t b : 20;
  std::int16_t c : 9;
  bool x : 1, y : 1, z : 1;
};
MORTISE_STRUCT(rgb, red, green, blue);
MORTISE_STRUCT(shape, name, fill, corners, sides, radius, id);
MORTISE_STRUCT(mixed_bits, a, b, c, x, y, z);
#ifndef _WIN32
MORTISE_STRUCT(iphdr, ihl, version, tos, tot_len, id, frag_off, ttl, protocol, check, saddr, daddr);
MORTISE_STRUCT(struct stat, st_size, st_mtim);
#endif

namespace {

template <class T>
T& contents(const cdata& data) {
  return *static_cast<T*>(data.address());
}

}  // namespace

TEST_CASE("new data is zeroed and aligned, whatever its size") {
  for (const std::size_t alignment : {1, 16, 64, 4096}) {
    for (const std::size_t size : {1, 200, 100'000}) {
      const auto type = mortise::struct_builder("s", {.alignment = alignment})
                            .add("bytes", mortise::array_of(type_of<char>(), size).value())
                            .finish()
                            .value();
      const cdata made = cdata::make(type).value();
      CHECK(reinterpret_cast<std::uintptr_t>(made.address()) % alignment == 0);
      CHECK(std::ranges::count(made.bytes(), std::byte{}) == type->size());
    }
  }
}

TEST_CASE("data that cannot exist is refused") {
  CHECK_FAILS(cdata::make(type_of<void>()), incomplete_type, "void");
  CHECK_FAILS(cdata::make(type_of<int[]>()), incomplete_type, "int[]");
  CHECK_FAILS(cdata::make(mortise::array_of(type_of<char>(), 1ULL << 59).value()), out_of_memory,
              "cannot allocate");
}

#ifndef _WIN32
TEST_CASE("fields are where C reads them") {
  const cdata packet = cdata::make(type_of<iphdr>()).value();
  packet.set("version", 4).value();
  packet.set("ihl", 5).value();
  packet.set("daddr", 0xffffffffU).value();
  contents<iphdr>(packet).ttl = 64;
  CHECK(+contents<iphdr>(packet).version == 4);
  CHECK(+contents<iphdr>(packet).ihl == 5);
  CHECK(contents<iphdr>(packet).daddr == 0xffffffffU);
  CHECK(read_as<int>(packet.get("ttl")) == 64);

  CHECK_FAILS(packet.set("version", 16), out_of_range,
              "field 'version': 16 does not fit in unsigned int:4 (0 to 15)");
  CHECK(read_as<int>(packet.get("version")) == 4);
  CHECK_FAILS(packet.get("versoin"), not_found,
              "no described field 'versoin'; it has ihl, version");
  CHECK_FAILS(packet.view("version"), type_mismatch, "bit-field");
  CHECK_FAILS(packet.get(0), type_mismatch, "not an array");
}
#endif

TEST_CASE("bit-fields leave their neighbours alone, and signed ones extend") {
  const cdata made =
      cdata::make(type_of<mixed_bits>(), value::list({5, 0xabcde, -256, false, true})).value();
  mixed_bits expected;
  std::memset(&expected, 0, sizeof expected);
  expected.a = 5;
  expected.b = 0xabcde;
  expected.c = -256;
  expected.y = true;
  CHECK(std::ranges::equal(made.bytes(), std::as_bytes(std::span{&expected, 1})));
  CHECK(made.to_string() ==
        "mixed_bits {a = 5, b = 703710, c = -256, x = false, y = true, z = false}");
  CHECK_FAILS(made.set("c", 256), out_of_range, "(-256 to 255)");
}

TEST_CASE("big-endian fields agree with a record's") {
  using mortise::big_endian;
  using wire =
      record<mortise::bits<"a", big_endian<std::uint16_t>, 4>,
             mortise::bits<"b", big_endian<std::int16_t>, 12>, field<"c", big_endian<float>>,
             field<"d", big_endian<mortise::complex_float>>>;
  const cdata made =
      cdata::make(type_of<wire>(), value::list({1, -3, 2.5, value::list({1, 2})})).value();
  CHECK(contents<wire>(made).get<"a">() == 1);
  CHECK(contents<wire>(made).get<"b">() == -3);
  CHECK(contents<wire>(made).get<"c">() == 2.5F);
  CHECK(contents<unsigned char[8]>(made)[4] == 0x40);  // the sign and exponent of 2.5F
  CHECK(read_as<int>(made.get("b")) == -3);
  CHECK(read_as<std::complex<float>>(made.get("d")) == std::complex<float>{1, 2});
}

TEST_CASE("a view shares its base's storage, and keeps it alive") {
  std::optional<cdata> base = cdata::make(type_of<shape>()).value();
  const cdata row = base->view("corners").value().view(1).value();
  const cdata fill = read_as<cdata>(base->get("fill"));
  row.set(0, 1.5).value();
  base->set("fill.green", 7).value();
  CHECK(contents<shape>(*base).corners[1][0] == 1.5F);
  CHECK(row.is_view());
  CHECK_FALSE(base->is_view());

  base.reset();
  CHECK(read_as<float>(row.get(0)) == 1.5F);
  CHECK(read_as<int>(fill.get("green")) == 7);
}

TEST_CASE("elements are bounds-checked") {
  const cdata array = cdata::make(type_of<int[3]>(), value::list({1, 2})).value();
  CHECK(array.length() == 3);
  CHECK(read_as<int>(array.get(1)) == 2);
  CHECK(read_as<int>(array.get(2)) == 0);
  CHECK_FAILS(array.get(3), out_of_range, "index 3 is outside int[3]");
  CHECK_FAILS(array.set(-1, 0), out_of_range, "index -1");
  CHECK_FAILS(array.get("x"), type_mismatch, "not a struct");

  const cdata header =
      cdata::make(type_of<record<field<"count", int>, field<"items", int[]>>>()).value();
  CHECK_FAILS(header.view("items").value().get(0), out_of_range, "0 elements");
  CHECK_FAILS(header.set("items", value::list({1})), out_of_range, "at most 0 items");
}

TEST_CASE("a handle reaches its field in any data of a compatible type") {
  const auto green = mortise::field_handle::resolve(type_of<shape>(), "fill.green").value();
  const cdata made = cdata::make(type_of<shape>()).value();
  made.set(green, 9).value();
  CHECK(contents<shape>(made).fill.green == 9);
  CHECK_FAILS(made.set(green, 300), out_of_range,
              "field 'fill.green': 300 does not fit in unsigned char (0 to 255)");
  CHECK_FAILS(cdata::make(type_of<rgb>()).value().get(green), type_mismatch, "is for shape");
  CHECK_FAILS(mortise::field_handle::resolve(type_of<shape>(), "fill.alpha"), not_found, "'alpha'");

  using bytes =
      record<field<"red", std::uint8_t>, field<"green", std::uint8_t>, field<"blue", std::uint8_t>>;
  using extended = record<mortise::extends<bytes>, field<"alpha", int>>;
  const auto blue = mortise::field_handle::resolve(type_of<rgb>(), "blue").value();
  CHECK(read_as<int>(
            cdata::make(type_of<extended>(), value::named({{"blue", 3}})).value().get(blue)) == 3);
}

TEST_CASE("aggregates are assigned from nested lists or names, as C initialises them") {
  const value corners = value::list({value::list({1, 2}), value::list({3.5})});
  const cdata listed =
      cdata::make(type_of<shape>(), value::list({"box", value::list({1, 2, 3}), corners, 4, 77}))
          .value();
  const shape& seen = contents<shape>(listed);
  CHECK(std::strcmp(seen.name, "box") == 0);
  CHECK(seen.fill.blue == 3);
  CHECK(seen.corners[1][0] == 3.5F);
  CHECK(seen.sides == 4);
  CHECK(seen.id == 77);

  listed.set("fill", value::named({{"green", 8}})).value();
  CHECK(listed.view("fill").value().to_string() == "rgb {red = 0, green = 8, blue = 0}");
  listed.set("fill", cdata::copy_of(rgb{4, 5, 6}).value()).value();
  CHECK(read_as<rgb>(listed.get("fill")).blue == 6);

  using nested =
      record<mortise::bits<"", int, 3>,
             mortise::anonymous<mortise::union_record<field<"i", int>, field<"f", float>>>,
             field<"last", char>>;
  const cdata with_anonymous =
      cdata::make(type_of<nested>(), value::list({value::list({5}), 'z'})).value();
  CHECK(contents<nested>(with_anonymous).get<"i">() == 5);
  CHECK(contents<nested>(with_anonymous).get<"last">() == 'z');
}

TEST_CASE("an assignment that fails changes nothing, and says where") {
  const cdata made =
      cdata::make(type_of<shape>(), value::named({{"name", "keep"}, {"radius", 2}})).value();
  const std::string before = made.to_string();
  CHECK_FAILS(made.assign(value::list({"new", value::list({1, 300})})), out_of_range,
              "field 'fill', field 'green': 300");
  CHECK_FAILS(made.set("corners", value::list({value::list({1, "x"})})), type_mismatch,
              "field 'corners', element 0, element 1: float takes");
  CHECK_FAILS(made.set("fill", value::list({1, 2, 3, 4})), out_of_range, "at most 3 items");
  CHECK_FAILS(made.assign(value::named({{"sides", 1}, {"radius", 2}})), invalid_argument,
              "share storage");
  CHECK_FAILS(made.assign(value::named({{"name", "new"}, {"nope", 2}})), not_found, "'nope'");
  CHECK_FAILS(made.set("fill", 5), type_mismatch, "a list or a named list");
  CHECK_FAILS(made.set("fill", made), type_mismatch, "not a cdata of type shape");
  CHECK(made.to_string() == before);
}

TEST_CASE("an assignment may read from what it replaces") {
  const cdata rows =
      cdata::make(type_of<int[2][1]>(), value::list({value::list({1}), value::list({2})})).value();
  rows.assign(value::list({rows.get(1).value(), rows.get(0).value()})).value();
  CHECK(rows.to_string() == "int[2][1] {{2}, {1}}");
}

TEST_CASE("const data refuses stores") {
  CHECK_FAILS(cdata::make(type_of<shape>()).value().set("id", 1), read_only, "field 'id'");
  const cdata frozen = cdata::make(type_of<const rgb>(), value::list({1})).value();
  CHECK_FAILS(frozen.set("red", 2), read_only, "read-only");
  CHECK_FAILS(frozen.view("red").value().assign(2), read_only, "read-only");
  CHECK_FAILS(value{frozen}.as<rgb*>(), type_mismatch, "read-only");
  CHECK(value{frozen}.as<const rgb*>().value()->red == 1);
}

TEST_CASE("text in a character array needs room for its NUL, and bytes do not") {
  const cdata made = cdata::make(type_of<shape>()).value();
  const std::string raw{"\1\0\2\0\3\4", 6};
  made.set("name", value::bytes("\1\0\2\0\3\4")).value();
  CHECK(std::memcmp(contents<shape>(made).name, raw.data(), 6) == 0);
  made.set("name", value::bytes("sixsix")).value();
  CHECK(read_as<std::string>(made.get("name")) == "sixsix");
  made.set("name", "ab").value();
  CHECK(std::memcmp(contents<shape>(made).name, "ab\0\0\0", 6) == 0);
  CHECK_FAILS(made.set("name", "sixsix"), out_of_range, "7 elements with its NUL");
  CHECK_FAILS(made.set("name", raw), invalid_argument, "NUL");

  const cdata wide = cdata::make(type_of<wchar_t[3]>(), "\u00e9\u20ac").value();
  CHECK(contents<wchar_t[3]>(wide)[1] == L'\u20ac');
  CHECK(read_as<std::string>(wide.load()) == "\u00e9\u20ac");
}

#ifndef _WIN32
TEST_CASE("the fields of an undescribed member are an error, not a guess") {
  const cdata status = cdata::make(type_of<struct stat>()).value();
  CHECK_FAILS(status.get("st_mtim.tv_sec"), incomplete_type, "MORTISE_STRUCT must be visible");
  CHECK(status.to_string() == "struct stat {st_size = 0, st_mtim = {16 bytes}}");
}
#endif

TEST_CASE("data prints readably, and briefly") {
  const mortise::enumerator constants[] = {{"off", 0}, {"on", 1}};
  const auto type =
      mortise::struct_builder{"lamp"}
          .add("state", mortise::enum_type("state", type_of<int>(), constants).value())
          .add("watts", type_of<float>())
          .add("label", type_of<const char*>())
          .add("next", type_of<void*>())
          .add("code", type_of<char[4]>())
          .finish()
          .value();
  CHECK(cdata::make(type, value::list({1, 0.1, "desk", nullptr, "ab"})).value().to_string() ==
        R"(struct lamp {state = on, watts = 0.1, label = "desk", next = null, code = "ab"})");
  CHECK(cdata::make(type_of<int[1000][1000][100]>()).value().to_string().size() < 100'000);
}

TEST_CASE("printing stops after 64 elements, or 1,024 characters") {
  CHECK(cdata::make(type_of<int[64]>()).value().to_string().ends_with("0, 0}"));
  CHECK(cdata::make(type_of<int[65]>()).value().to_string().ends_with("0, ...}"));
  CHECK(cdata::make_string(std::string(1024, 'x')).value().to_string().ends_with("x\""));
  CHECK(cdata::make_string(std::string(1025, 'x')).value().to_string().ends_with("x\"..."));
}

TEST_CASE("get<T>() converts, and says which part did not fit") {
  const cdata made = cdata::make(type_of<record<field<"x", int>>>(), value::list({300})).value();
  CHECK(made.get<long>("x").value() == 300);
  CHECK_FAILS(made.get<signed char>("x"), out_of_range, "field 'x'");
  CHECK_FAILS(made.get<int>("y"), not_found, "no field 'y'");
}

TEST_CASE("small data starts afresh in memory that other data has had, on any thread") {
  const auto churn = [] {
    for (int round = 0; round < 3; ++round) {
      std::vector<value> held;
      for (int count = 0; count < 20; ++count) {
        const cdata made = cdata::make(type_of<const char* [4]>()).value();
        CHECK(std::ranges::count(made.bytes(), std::byte{}) == 32);
        CHECK_FALSE(made.is_read_only());
        made.set(count % 4, count % 2 == 0 ? value{"pinned"} : value{}).value();
        held.emplace_back(made);
        held.emplace_back(cdata::make(type_of<const int>()).value());
      }
    }
  };
  churn();
  std::thread{churn}.join();
}

TEST_CASE("each of many fields with names alike is found, again and again") {
  std::vector<std::string> names;
  for (int number = 0; number < 2000; ++number) {
    const std::string digits = std::to_string(number);
    names.push_back("f" + digits);
    names.push_back("port" + digits + "_mode");
    // These differ only where a hint does not look.
    names.push_back("some_" + digits + "_very_long_name_of_a_field");
  }
  mortise::struct_builder builder{"wide"};
  for (const std::string& name : names) builder.add(name, type_of<int>());
  const cdata wide = cdata::make(builder.finish().value()).value();
  const auto* const stored = static_cast<const int*>(wide.address());
  for (int index = 0; const std::string& name : names) {
    for (int round = 0; round < 2; ++round) {
      wide.set(name, index + round).value();
      REQUIRE(stored[index] == index + round);
      REQUIRE(wide.get<int>(name).value() == index + round);
    }
    ++index;
  }
  CHECK_FAILS(wide.get("some_19x9_very_long_name_of_a_field"), not_found, "no field");
  CHECK_FAILS(wide.get(""), not_found, "no field");
}
