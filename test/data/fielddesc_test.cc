#include <mortise/data.h>

#include <algorithm>
#include <cfloat>
#include <climits>
#include <complex>
#include <cstring>
#include <cwchar>

#include "test/support/check.h"
#include "test/support/stack_host.h"

using mortise::value;
using table = mortise::fielddesc_table<mortise::builtin_host>;

namespace {

// Memory is deliberately misaligned. `parts` is 2 for a complex number.
template <class T>
void check_number(char code, T number, bool has_swapped, std::size_t parts = 1) {
  INFO(code);
  const auto& entry = *table::find(code);
  CHECK(entry.size == sizeof(T));
  CHECK(entry.alignment == alignof(T));

  unsigned char storage[sizeof(T) + 1];
  unsigned char* const memory = storage + 1;
  CHECK_FALSE(entry.set({}, memory, number).value());
  T stored;
  std::memcpy(&stored, memory, sizeof stored);
  CHECK((stored == number));
  CHECK((read_as<T>(entry.get({}, memory)) == number));
  CHECK_FAILS(entry.set({}, memory, value::list({})), type_mismatch, "a list");

  REQUIRE((entry.get_swapped != nullptr) == has_swapped);
  if (!has_swapped) return;
  entry.set_swapped({}, memory, number).value();
  CHECK((read_as<T>(entry.get_swapped({}, memory)) == number));
  for (std::size_t at = 0; at < sizeof(T); at += sizeof(T) / parts)
    std::reverse(memory + at, memory + at + sizeof(T) / parts);
  std::memcpy(&stored, memory, sizeof stored);
  CHECK((stored == number));
}

}  // namespace

TEST_CASE("the table has each of ctypes' format characters, for any host") {
  static_assert(table::find('i')->size == sizeof(int));
  static_assert(table::find('x') == nullptr);
  std::string codes;
  for (const auto& entry : mortise::fielddesc_table<stack_host>::entries()) codes += entry.code;
  CHECK(codes == "bBhHiIlLqQ?vcufdgFDGzZPO");
}

TEST_CASE("every number survives a round trip, in each byte order that it has") {
  check_number<signed char>('b', SCHAR_MIN, true);
  check_number<unsigned char>('B', UCHAR_MAX, true);
  check_number<short>('h', SHRT_MIN + 1, true);
  check_number<unsigned short>('H', USHRT_MAX - 1, true);
  check_number<int>('i', INT_MIN + 1, true);
  check_number<unsigned>('I', UINT_MAX - 1, true);
  check_number<long>('l', LONG_MIN + 1, true);
  check_number<unsigned long>('L', ULONG_MAX - 1, true);
  check_number<long long>('q', LLONG_MAX, true);
  check_number<unsigned long long>('Q', ULLONG_MAX - 2, true);
  check_number<bool>('?', true, true);
  check_number<mortise::variant_bool>('v', mortise::variant_bool::yes, false);
  check_number<char>('c', 'x', true);
  check_number<wchar_t>('u', static_cast<wchar_t>(is_windows ? 0xfffd : 0x1f600), false);
  check_number<float>('f', 0.1F, true);
  check_number<double>('d', 0.1, true);
  check_number<long double>('g', 1 + LDBL_EPSILON, false);
  check_number<mortise::complex_float>('F', mortise::complex_float{0.1F, -2.5F}, true, 2);
  check_number<mortise::complex_double>('D', mortise::complex_double{0.1, -2.5}, true, 2);
  check_number<mortise::complex_long_double>(
      'G', mortise::complex_long_double{1 + LDBL_EPSILON, LDBL_MAX}, false, 2);
}

TEST_CASE("every integer store is range-checked, and writes nothing if it fails") {
  for (const char code : std::string{"bBhHiIlLqQ?vcu"}) {
    INFO(code);
    const auto& entry = *table::find(code);
    unsigned char memory[8]{};
    for (const auto setter : {entry.set, entry.set_swapped}) {
      if (setter == nullptr) continue;
      const mortise::int128 beyond = mortise::int128{1} << 8 * entry.size;
      CHECK_FAILS(setter({}, memory, beyond), out_of_range, "does not fit");
      CHECK_FAILS(setter({}, memory, -beyond / 2 - 1), out_of_range, "does not fit");
    }
    CHECK(std::ranges::count(memory, 0) == 8);
  }
}

TEST_CASE("any bits but zero read as true") {
  const unsigned char memory[] = {2, 0};
  CHECK(read_as<bool>(table::find('?')->get({}, memory)));
  CHECK(read_as<bool>(table::find('v')->get({}, memory)));
  CHECK_FALSE(read_as<bool>(table::find('?')->get({}, memory + 1)));
}

TEST_CASE("a character takes a string of one") {
  wchar_t wide = 0;
  table::find('u')->set({}, &wide, "\u20ac").value();
  CHECK(wide == L'\u20ac');
  char narrow = 0;
  table::find('c')->set({}, &narrow, value::bytes("\xff")).value();
  CHECK(narrow == '\xff');
  CHECK_FAILS(table::find('c')->set({}, &narrow, "\u20ac"), out_of_range, "one character");
  CHECK_FAILS(table::find('u')->set({}, &wide, "ab"), out_of_range, "one character");
}

TEST_CASE("a pointer's setter returns the pin that keeps its target") {
  const char* narrow = nullptr;
  const auto narrow_pin =
      table::find('z')->set({}, static_cast<void*>(&narrow), std::string{"text"}).value();
  CHECK(std::strcmp(narrow, "text") == 0);
  CHECK(read_as<std::string>(table::find('z')->get({}, static_cast<void*>(&narrow))) == "text");

  const wchar_t* wide = nullptr;
  const auto wide_pin = table::find('Z')->set({}, static_cast<void*>(&wide), "t\u20acxt").value();
  CHECK(std::wcscmp(wide, L"t\u20acxt") == 0);
  CHECK_FAILS(table::find('Z')->set({}, static_cast<void*>(&wide), "a\xff"), invalid_argument,
              "not valid UTF-8 at position 1");

  void* plain = static_cast<void*>(&wide);
  CHECK_FALSE(table::find('P')->set({}, static_cast<void*>(&plain), nullptr).value());
  CHECK(table::find('P')->get({}, static_cast<void*>(&plain)).value().is_null());

  mortise::host_object anything{};
  CHECK_FAILS(table::find('O')->get({}, &anything), not_found, "empty");
  const auto object_pin = table::find('O')->set({}, &anything, value::list({1, 2})).value();
  CHECK(table::find('O')->get({}, &anything).value().to_string() == "[1, 2]");
}
