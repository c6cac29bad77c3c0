#include <mortise/types.h>

#include <cstdint>
#include <cstdio>

#include "test/support/check.h"

using mortise::type_kind;
using mortise::type_of;

namespace {

enum colour { red, green = 200 };
enum class tiny : std::int8_t { low = -1 };
struct only_declared;

template <class T>
using one = mortise::record<mortise::field<"a", char>, mortise::field<"b", int>, T>;
using first_row = mortise::record<mortise::field<"a", char>, mortise::field<"b", int>>;

struct self : mortise::record<mortise::field<"v", int>, mortise::field<"next", self*>> {};

}  // namespace

TEST_CASE_TEMPLATE("a scalar has the compiler's size and alignment", T, bool, char, signed char,
                   unsigned char, short, unsigned short, int, unsigned, long, unsigned long,
                   long long, unsigned long long, mortise::int128, wchar_t, char8_t, char16_t,
                   char32_t, float, double, long double, mortise::complex_float,
                   mortise::complex_double, mortise::complex_long_double, void*, int (*)(int),
                   colour, tiny) {
  CHECK(type_of<T>().size() == sizeof(T));
  CHECK(type_of<T>().alignment() == alignof(T));
  if constexpr (std::is_integral_v<T>) CHECK(type_of<T>().is_signed() == std::is_signed_v<T>);
}

TEST_CASE("descriptors can be read in constant expressions") {
  static_assert(type_of<int[2][3]>().size() == sizeof(int[2][3]));
  static_assert(type_of<int(char, double)>().parameters()[1]->size() == sizeof(double));
  static_assert(type_of<first_row>().field("b")->bit_offset == 32);
  CHECK(type_of<const int>().is_const());
}

TEST_CASE("derived types know their parts") {
  const mortise::ctype& matrix = type_of<const short[2][3]>();
  CHECK(matrix.kind() == type_kind::array);
  CHECK(matrix.length() == 2);
  CHECK(matrix.shape().size() == 2);
  CHECK(matrix.shape()[1] == 3);
  CHECK(matrix.is_const());
  CHECK(&matrix.item().canonical() == &type_of<short>());

  const mortise::ctype& printer = type_of<decltype(printf)>();
  CHECK(printer.kind() == type_kind::function);
  CHECK(printer.is_variadic());
  CHECK(printer.parameters()[0]->element().is_const());
  CHECK(&printer.element() == &type_of<int>());

  CHECK(&type_of<tiny>().element() == &type_of<signed char>());
  CHECK(type_of<tiny>().tag() == "tiny");
  CHECK(&type_of<self>().field("next")->type->element() == &type_of<self>());
}

TEST_CASE("incomplete types have no size") {
  for (const mortise::ctype* type :
       {&type_of<void>(), &type_of<int[]>(), &type_of<only_declared>(), &type_of<int()>()}) {
    CHECK_FALSE(type->is_complete());
    CHECK(type->size() == 0);
  }
  CHECK(type_of<only_declared*>().element().tag() == "only_declared");
}

TEST_CASE("names are spelt as in C") {
  CHECK(type_of<unsigned>().name() == "unsigned int");
  CHECK(type_of<const char* const*>().name() == "const char *const *");
  CHECK(type_of<int(*)[3]>().name() == "int (*)[3]");
  CHECK(type_of<int* [2][3]>().name() == "int *[2][3]");
  CHECK(type_of<void()>().name() == "void (void)");
  CHECK(type_of<void (*(int, void (*)(int)))(int)>().declaration("signal") ==
        "void (*signal(int, void (*)(int)))(int)");
  CHECK(type_of<int(const char*, ...)>().name() == "int (const char *, ...)");
}

// The expected formats are those of CPython's ctypes.
TEST_CASE("formats are those of PEP 3118") {
  using mortise::big_endian;
  using mortise::field;
  using mortise::record;
  CHECK(type_of<first_row>().format() == "T{<c:a:3x<i:b:}");
  CHECK(type_of<one<mortise::pack<1>>>().format() == "T{<c:a:<i:b:}");
  CHECK(type_of<one<mortise::pack<2>>>().format() == "T{<c:a:x<i:b:}");
  CHECK(type_of<one<mortise::aligned<16>>>().format() == "T{<c:a:3x<i:b:8x}");
  CHECK(type_of<record<field<"a", double>, field<"b", char>>>().format() == "T{<d:a:<c:b:7x}");
  CHECK(type_of<record<field<"a", big_endian<short>>, field<"b", big_endian<int>>>>().format() ==
        "T{>h:a:2x>i:b:}");
  CHECK(type_of<record<field<"m", short[2][3]>, field<"p", int*>>>().format() ==
        "T{(2,3)<h:m:4x&<i:p:}");
  CHECK(type_of<record<field<"x", char>, field<"s", first_row>>>().format() ==
        "T{<c:x:3xT{<c:a:3x<i:b:}:s:}");
  CHECK(type_of<int[2][3]>().format() == "<i");
  CHECK(type_of<int(*)[3]>().format() == "&(3)<i");
  CHECK(type_of<int (*)(int)>().format() == "X{}");
  CHECK(type_of<self>().format() == "T{<i:v:4x&B:next:}");
  CHECK(type_of<long>().format() == "<q");
  CHECK(type_of<void*>().format() == "<P");
}

TEST_CASE("a format keeps the size and offsets that ctypes loses") {
  using mortise::field;
  using mortise::record;
  using either = mortise::union_record<field<"d", double>, field<"c", char>>;
  CHECK(type_of<either>().format() == "(8)<B");
  CHECK(type_of<record<field<"u", either[2]>>>().format() == "T{(2,8)<B:u:}");
  CHECK(type_of<record<mortise::extends<first_row>, field<"c", char>>>().format() ==
        "T{<c:a:3x<i:b:<c:c:3x}");
  CHECK(type_of<record<mortise::bits<"a", int, 3>, mortise::bits<"b", int, 5>, field<"c", short>>>()
            .format() == "T{2x<h:c:}");
  CHECK(type_of<mortise::complex_double>().format() == "<Zd");
  CHECK(type_of<long double>().format() == "^g");
  CHECK(type_of<wchar_t>().format() == "<w");
}
