// Each record is compared, byte for byte, with the struct that the compiler makes of it.
#include <arpa/inet.h>
#include <mortise/types.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "test/support/check.h"

using mortise::aligned;
using mortise::big_endian;
using mortise::bits;
using mortise::field;
using mortise::record;
using mortise::union_record;

namespace {

template <class T>
std::vector<int> bytes_of(const T& object) {
  const auto* const first = reinterpret_cast<const unsigned char*>(&object);
  return {first, first + sizeof object};
}

template <class T>
T& zeroed(T& object) {
  std::memset(static_cast<void*>(&object), 0, sizeof object);
  return object;
}

struct node : record<field<"value", int>, field<"next", node*>> {};

}  // namespace

TEST_CASE("a record's layout is a constant") {
  using header = record<field<"tag", char>, bits<"version", unsigned, 4>,
                        field<"length", big_endian<std::uint16_t>>>;
  static_assert(header::size == 4 && header::offset_of<"length"> == 2);
  static_assert(sizeof(header) == 4 && alignof(header) == 4 &&
                std::is_trivially_copyable_v<header>);

  header packet;
  packet.set<"length">(0x1234).value();
  std::uint16_t stored = 0;
  std::memcpy(&stored, static_cast<const char*>(packet.address()) + 2, 2);
  CHECK(stored == htons(0x1234));
  CHECK(packet.get<"length">() == 0x1234);
  CHECK(packet.get<"tag">() == 0);
}

TEST_CASE("bit-fields of mixed types share bytes") {
  struct native {
    std::uint8_t a : 3;
    std::uint32_t b : 20;
    std::uint16_t c : 9;
    std::int64_t d : 33;
    bool e : 1, f : 1;
  } expected;
  record<bits<"a", std::uint8_t, 3>, bits<"b", std::uint32_t, 20>, bits<"c", std::uint16_t, 9>,
         bits<"d", std::int64_t, 33>, bits<"e", bool, 1>, bits<"f", bool, 1>>
      made;
  zeroed(expected).a = 5;
  expected.b = 0xabcde;
  expected.c = 0x155;
  expected.d = -4000000000;
  expected.f = true;
  made.set<"a">(5).value();
  made.set<"b">(0xabcde).value();
  made.set<"c">(0x155).value();
  made.set<"d">(-4000000000).value();
  made.set<"f">(true);

  CHECK(bytes_of(made) == bytes_of(expected));
  CHECK(made.get<"b">() == 0xabcde);
  CHECK(made.get<"d">() == -4000000000);
  CHECK_FALSE(made.get<"e">());
  CHECK(made.get<"f">());
}

TEST_CASE("packed bit-fields straddle their units, up to nine bytes") {
  struct __attribute__((packed)) native {
    std::uint8_t a : 3;
    std::uint32_t b : 30;
    std::int64_t c : 64;
    std::int8_t d : 7;
  } expected;
  record<mortise::packed, bits<"a", std::uint8_t, 3>, bits<"b", std::uint32_t, 30>,
         bits<"c", std::int64_t, 64>, bits<"d", std::int8_t, 7>>
      made;
  zeroed(expected).b = 0x2aaaaaaa;
  expected.c = std::numeric_limits<std::int64_t>::min() + 5;
  expected.d = -64;
  made.set<"b">(0x2aaaaaaa).value();
  made.set<"c">(std::numeric_limits<std::int64_t>::min() + 5);
  made.set<"d">(-64).value();

  CHECK(bytes_of(made) == bytes_of(expected));
  CHECK(made.get<"c">() == std::numeric_limits<std::int64_t>::min() + 5);
  CHECK(made.get<"d">() == -64);
  CHECK(made.get<"a">() == 0);
}

// The bytes are those of CPython's BigEndianStructure.
TEST_CASE("big-endian bit-fields fill from the top") {
  record<bits<"a", big_endian<std::uint16_t>, 4>, bits<"b", big_endian<std::int16_t>, 12>> made;
  made.set<"a">(1).value();
  made.set<"b">(0x234).value();
  CHECK(bytes_of(made) == std::vector{0x12, 0x34});
  made.set<"b">(-2).value();
  CHECK(made.get<"a">() == 1);
  CHECK(made.get<"b">() == -2);
}

TEST_CASE("a store that does not fit is refused, and changes nothing") {
  enum class level : std::uint8_t { low, high = 4 };
  record<bits<"u", unsigned, 4>, bits<"s", int, 4>, field<"byte", std::uint8_t>,
         field<"real", float>, field<"flag", bool>, bits<"level", level, 2>>
      made;
  CHECK_FAILS(made.set<"u">(16), out_of_range, "field 'u'");
  CHECK_FAILS(made.set<"u">(-1), out_of_range, "unsigned int:4");
  CHECK_FAILS(made.set<"s">(8), out_of_range, "");
  CHECK_FAILS(made.set<"s">(-9), out_of_range, "");
  CHECK_FAILS(made.set<"byte">(256), out_of_range, "");
  CHECK_FAILS(made.set<"byte">(std::int8_t{-1}), out_of_range, "");
  CHECK_FAILS(made.set<"real">(1e39), out_of_range, "");
  CHECK_FAILS(made.set<"real">((1 << 24) + 1), out_of_range, "");
  enum unscoped { hundred = 100 };
  CHECK_FAILS(made.set<"u">(hundred), out_of_range, "");
  CHECK_FAILS(made.set<"flag">(2), out_of_range, "");
  CHECK_FAILS(made.set<"level">(level::high), out_of_range, "");
  CHECK(bytes_of(made) == bytes_of(decltype(made){}));

  CHECK(made.set<"u">(15).has_value());
  CHECK(made.set<"s">(-8).has_value());
  CHECK(made.set<"real">(1 << 30).has_value());
  static_assert(std::is_void_v<decltype(made.set<"real">(short{}))>);
}

TEST_CASE("options pack and align as the compiler's do") {
#pragma pack(push, 2)
  struct packed_to_2 {
    char a;
    double b;
  };
#pragma pack(pop)
  struct member_options {
    char a;
    __attribute__((packed)) int b;
    alignas(32) char c;
    int : 0;
    char d;
  };
  using first = record<mortise::pack<2>, field<"a", char>, field<"b", double>>;
  using second = record<field<"a", char>, field<"b", int, mortise::packed>,
                        field<"c", char, aligned<32>>, bits<"", int, 0>, field<"d", char>>;
  static_assert(first::size == sizeof(packed_to_2) &&
                first::offset_of<"b"> == offsetof(packed_to_2, b));
  static_assert(second::size == sizeof(member_options) &&
                second::alignment == alignof(member_options));
  static_assert(second::offset_of<"b"> == offsetof(member_options, b));
  static_assert(second::offset_of<"d"> == offsetof(member_options, d));
  // CPython's size for these fields under its "ms" layout.
  static_assert(record<mortise::ms_layout, bits<"a", std::uint8_t, 3>, bits<"b", std::uint32_t, 5>,
                       bits<"c", std::uint16_t, 9>>::size == 12);

  first misaligned;
  misaligned.set<"b">(2.5);
  CHECK(misaligned.get<"b">() == 2.5);
}

TEST_CASE("fields of bases, anonymous members and unions are a record's own") {
  struct native {
    struct {
      double weight;
      char tag;
    } base;
    char extra;
    union {
      float real;
      std::uint32_t raw;
    };
  };
  using base = record<field<"weight", double>, field<"tag", char>>;
  using derived =
      record<mortise::extends<base>, field<"extra", char>,
             mortise::anonymous<union_record<field<"real", float>, field<"raw", std::uint32_t>>>>;
  static_assert(derived::size == sizeof(native) &&
                derived::offset_of<"extra"> == offsetof(native, extra));
  static_assert(derived::offset_of<"raw"> == offsetof(native, raw));

  derived made;
  made.set<"tag">('x');
  made.set<"real">(1.5F);
  CHECK(made.get<"tag">() == 'x');
  CHECK(made.get<"raw">() == __builtin_bit_cast(std::uint32_t, 1.5F));
  CHECK(mortise::type_of<derived>().base() == &mortise::type_of<base>());
}

TEST_CASE("arrays and nested records are copied, or reached in place") {
  record<field<"grid", short[2][3]>, field<"ports", big_endian<std::uint16_t>[2]>,
         field<"head", node>>
      made;
  made.at<"grid">()[1][2] = 7;
  made.at<"ports">()[1] = 80;
  made.at<"head">().set<"next">(&made.at<"head">());
  CHECK(made.get<"grid">()[1][2] == 7);
  CHECK(bytes_of(made.get<"ports">()) == std::vector{0, 0, 0, 80});
  CHECK(made.get<"head">().get<"next">() == &made.at<"head">());

  made.set<"grid">(std::array<std::array<short, 3>, 2>{{{1, 2, 3}, {4, 5, 6}}});
  made.set<"head">(node{});
  CHECK(std::as_const(made).at<"grid">()[1][0] == 4);
  CHECK(made.get<"head">().get<"next">() == nullptr);
}

TEST_CASE("a flexible array adds alignment but no size") {
  struct native {
    char count;
    int items[];
  };
  using flexible = record<field<"count", char>, field<"items", int[]>>;
  CHECK(flexible::size == sizeof(native));
  CHECK(flexible::offset_of<"items"> == offsetof(native, items));
}
