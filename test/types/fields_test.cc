// Typed access to described structs and records. Nothing here needs the library's compiled code.
#include <mortise/types.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "test/support/check.h"

// With reflection the same cases run with no macro at all.
#ifdef TEST_REFLECTION
#define DESCRIBE_STRUCT(...)
#define DESCRIBE_ENUM(...)
#else
#define DESCRIBE_STRUCT MORTISE_STRUCT
#define DESCRIBE_ENUM MORTISE_ENUM
#endif

namespace fields_test {

enum class colour : std::uint8_t { red, green = 5, lime = 5 };
struct point {
  int x;
  float y;
};
struct shape {
  point corners[2];
  std::array<short, 3> sides;
  char name[4];
  colour fill;
  unsigned level : 3;
  int bias : 4;
  bool is_shown : 1;
  const int version;
  mortise::big_endian<std::uint16_t> port;
  void* user;
};
struct [[gnu::packed]] wire {
  char tag;
  std::uint32_t length;
  std::uint16_t sums[2];
  point at;
};
template <class First, class Second>
struct both {
  First first;
  Second second;
};
struct hides_in_padding {
  char listed;
  char forgotten;
  int last;
};
struct has_groups : point {
  struct {
    int a, b;
  };
  char listed, forgotten;
};
struct whole_groups : point {
  union {
    int whole;
    char bytes[4];
  };
  char tag;
  short rest[];
};
struct lacks_end {
  int listed;
  int forgotten[4];
};

}  // namespace fields_test

using namespace fields_test;
using namespace mortise;

DESCRIBE_ENUM(colour, colour::red, colour::green, colour::lime);
DESCRIBE_STRUCT(point, x, y);
DESCRIBE_STRUCT(shape, corners, sides, name, fill, level, bias, is_shown, version, port, user);
DESCRIBE_STRUCT(wire, tag, length, sums, at);
DESCRIBE_STRUCT((both<char, double>), first, second);
DESCRIBE_STRUCT(epoll_event, events, data);
DESCRIBE_STRUCT(tcphdr, source, dest, doff, syn);
MORTISE_STRUCT(struct stat, st_size, st_mtime);
MORTISE_STRUCT(hides_in_padding, listed, last);
MORTISE_STRUCT(lacks_end, listed);
MORTISE_STRUCT(has_groups, x, y, a, b, listed);
MORTISE_STRUCT(whole_groups, x, y, whole, bytes, tag, rest);

static_assert(is_fully_described<point> && is_fully_described<shape> && is_fully_described<wire> &&
              is_fully_described<both<char, double>> && is_fully_described<epoll_event>);
static_assert(is_fully_described<whole_groups> && !is_fully_described<has_groups>);
static_assert(!is_fully_described<hides_in_padding> && !is_fully_described<lacks_end> &&
              !is_fully_described<struct stat>);

namespace {

using header = record<field<"port", big_endian<std::uint16_t>>,
                      bits<"version", big_endian<unsigned>, 4>, bits<"offset", big_endian<int>, 12>,
                      field<"ratio", double>, field<"at", point>, field<"tag", char[3]>>;

constexpr header made_at_compile_time(double ratio) {
  header made;
  set<"port">(made, 0x1234).value();
  set<"version">(made, 9).value();
  made.set<"offset">(-7).value();
  set<"ratio">(made, ratio);
  set<"at">(made, point{1, 2});
  set<"tag">(made, std::array{'a', 'b', '\0'});
  return made;
}

constexpr int changed_at_compile_time() {
  shape item{};
  get<"corners">(item)[1].x = 30;
  set<"level">(item, 7).value();
  set<"port">(item, std::uint16_t{5});
  wire packed{};
  set<"length">(packed, 100U);
  int count = 0;
  for_each_field(item, [&](std::string_view /*name*/, auto&& /*member*/) { count += 1000; });
  return count + item.corners[1].x + static_cast<int>(get<"level">(item) + get<"length">(packed)) +
         item.port;
}

}  // namespace

static_assert(changed_at_compile_time() == 10'142);
static_assert(get<"port">(made_at_compile_time(0)) == 0x1234 &&
              get<"offset">(made_at_compile_time(0)) == -7);
static_assert(made_at_compile_time(0.0) == made_at_compile_time(-0.0) &&
              made_at_compile_time(1) != made_at_compile_time(2));
static_assert(big_endian<int>{5} == big_endian<int>{5} && big_endian<float>{1.5F} == 1.5F &&
              big_endian<colour>{colour::red} != big_endian<colour>{colour::green});
static_assert(from_bytes<big_endian<std::uint16_t>>(std::string_view{"-\1\2"}, 1).value() == 0x102);
static_assert(enum_name(colour::lime) == "green" &&
              enum_from_name<colour>("lime").value() == colour::green);

TEST_CASE("get gives the member itself, or a copy where C++ has no reference") {
  shape item{{{1, 2}, {3, 4}}, {5, 6, 7}, "ab", colour::green, 6, -3, true, 9, 80, nullptr};
  CHECK(&get<"corners">(item) == &item.corners);
  CHECK(&get<"sides">(std::as_const(item)) == &item.sides);
  CHECK(&get<"version">(item) == &item.version);
  static_assert(std::is_same_v<decltype(get<"bias">(item)), int>);
  CHECK(get<"bias">(item) == -3);
  static_assert(std::is_same_v<decltype(get<"name">(shape{item})), std::array<char, 4>>);
  CHECK(get<"name">(shape{item})[1] == 'b');

  const wire packed{'t', 70'000, {1, 2}, {3, 4}};
  static_assert(std::is_same_v<decltype(get<"length">(packed)), std::uint32_t>);
  CHECK(&get<"tag">(packed) == &packed.tag);
  CHECK(get<"length">(packed) == 70'000);
  CHECK(get<"sums">(packed) == std::array<std::uint16_t, 2>{1, 2});
  CHECK(get<"at">(packed).x == 3);

  struct stat status{};
  CHECK(&get<"st_mtime">(status) == &status.st_mtime);
  both<char, double> pair{'a', 0.5};
  CHECK(&get<"second">(pair) == &pair.second);

  header bytes;
  get<"ratio">(bytes) = 0.25;
  CHECK(bytes.get<"ratio">() == 0.25);
}

TEST_CASE("set writes what plain C++ writes, and refuses what does not fit") {
  tcphdr ours{};
  tcphdr plain{};
  set<"doff">(ours, 15).value();
  set<"syn">(ours, true).value();
  set<"dest">(ours, std::uint16_t{443});
  plain.doff = 15;
  plain.syn = 1;
  plain.dest = 443;
  CHECK_FAILS(set<"doff">(ours, 16), out_of_range,
              "field 'doff': the value does not fit in unsigned short:4");
  CHECK_FAILS(set<"doff">(ours, -1), out_of_range, "doff");
  CHECK_FAILS(set<"doff">(ours, 0x10001), out_of_range, "doff");
  CHECK_FAILS(set<"source">(ours, 65'536), out_of_range, "source");
  CHECK(std::memcmp(&ours, &plain, sizeof ours) == 0);

  shape item{};
  CHECK(set<"bias">(item, -8).has_value());
  CHECK_FAILS(set<"bias">(item, 8), out_of_range, "bias");
  CHECK(+item.bias == -8);
  set<"is_shown">(item, true);
  set<"name">(item, std::array{'x', 'y', 'z', '\0'});
  CHECK(bool{item.is_shown});
  CHECK(std::string_view{item.name} == "xyz");

  wire packed{};
  set<"sums">(packed, std::array<std::uint16_t, 2>{8, 9});
  set<"at">(packed, point{1, 2});
  CHECK(packed.sums[1] + packed.at.x == 10);
}

TEST_CASE("for_each_field visits each field in order, and can change it") {
  point item{1, 2};
  std::string names;
  for_each_field(item, [&](std::string_view name, auto&& member) {
    names += name;
    member *= 10;
  });
  CHECK(item.x + item.y == 30);
  const auto note = [&](std::string_view name, auto&& /*member*/) {
    names.append(" ").append(name);
  };
  for_each_field(wire{}, note);
  for_each_field(header{}, note);
  CHECK(names == "xy tag length sums at port version offset ratio at tag");
}

TEST_CASE("from_bytes copies from any offset, and never reads past the end") {
  const point original{7, 0.5F};
  std::vector<std::byte> bytes(1 + sizeof original);
  std::memcpy(&bytes[1], &original, sizeof original);
  CHECK(from_bytes<point>(bytes, 1).value().y == original.y);
  CHECK_FAILS(from_bytes<point>(bytes, 2), out_of_range,
              "needs 8 bytes at offset 2, and the buffer has 9");
  CHECK_FAILS(from_bytes<point>(bytes, SIZE_MAX - 3), out_of_range, "needs 8 bytes");
  CHECK_FAILS(from_bytes<shape>(std::string{}), out_of_range, "needs");
  CHECK(from_bytes<header>(std::string(64, '\1')).value().get<"port">() == 257);
}

TEST_CASE("records compare by their fields, and not by their padding") {
  using padded = record<field<"a", char>, field<"b", float>>;
  padded first;
  padded second;
  static_cast<char*>(second.address())[1] = 1;
  CHECK(first == second);
  first.set<"b">(NAN);
  CHECK(first != padded{first});

  union_record<field<"whole", int>, field<"real", float>> shared;
  shared.set<"whole">(-1);
  CHECK(shared == decltype(shared){shared});
}

TEST_CASE("a described struct prints, and a described enum has names") {
  const shape item{
      {{1, 0.1F}, {3, 4}}, {5, 6, 7}, "a\n", colour::green, 6, -3, true, 9, 80, nullptr};
  CHECK(to_string(item).ends_with(
      R"(shape {corners = {{x = 1, y = 0.1}, {x = 3, y = 4.0}}, sides = {5, 6, 7}, name = "a\n", )"
      "fill = green, level = 6, bias = -3, is_shown = true, version = 9, port = 80, user = null}"));
  CHECK(contains(to_string(made_at_compile_time(0.5)),
                 "{port = 4660, version = 9, offset = -7, ratio = 0.5,"));
  CHECK(enum_name(static_cast<colour>(3)).empty());
  CHECK_FAILS(enum_from_name<colour>("blue"), not_found, "colour has no enumerator 'blue'");
}

TEST_CASE("std::array members, bit-fields and template types have the compiler's layout") {
  const field_info& sides = *type_of<shape>().field("sides");
  CHECK(sides.type->name() == "short[3]");
  CHECK(sides.offset() == offsetof(shape, sides));
  CHECK(type_of<shape>().field("bias")->bit_width == 4);
  CHECK(type_of<both<char, double>>().name().ends_with("both<char, double>"));
  CHECK(type_of<both<char, double>>().field("second")->offset() == alignof(double));
}
