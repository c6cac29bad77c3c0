// An FFI over a generated table. This program must not link the parser.
#include <mortise/ffi.h>
#include <unistd.h>

#include "test/support/check.h"
#include "test/support/process.h"
#include "zlib_bindings.h"

using mortise::type_of;
using mortise::value;
using ffi_type = mortise::basic_ffi<mortise::builtin_host>;

TEST_CASE("a table gives symbols, constants and data, with no parser in the program") {
  ffi_type ffi{mortise::declarations_of<zlib_bindings>()};
  const mortise::library z = mortise::library::open("z").value();
  const zlib_bindings typed{z};
  const value arguments[] = {0, value::bytes("mortise"), 7};
  CHECK(read_as<unsigned long>(ffi.call(ffi.symbol(z, "crc32").value(), arguments)) ==
        typed.crc32(0, reinterpret_cast<const unsigned char*>("mortise"), 7));
  CHECK(read_as<int>(ffi.symbol(z, "Z_BEST_COMPRESSION")) == 9);
  CHECK_FAILS(ffi.symbol(z, "absent"), not_found, "absent");

  const value stream = ffi.make_pointee(ffi.type("z_stream *").value(), nullptr).value();
  ffi.set(stream, "avail_in", 5).value();
  CHECK(read_as<z_stream*>(mortise::result<value>{stream})->avail_in == 5);

  const std::string symbols = must_run({"nm", "-C", "/proc/" + std::to_string(getpid()) + "/exe"});
  CHECK(contains(symbols, "type_registry::"));
  CHECK_FALSE(contains(symbols, "detail::parser::"));
}

TEST_CASE("the names of types mean what they do to the compiler") {
  mortise::type_registry types{mortise::declarations_of<zlib_bindings>()};
#define CHECK_NAME(...) \
  CHECK(mortise::diff(types.type(#__VA_ARGS__).value(), type_of<__VA_ARGS__>()) == "")
  CHECK_NAME(long unsigned int);
  CHECK_NAME(signed);
  CHECK_NAME(signed char const* const*);
  CHECK_NAME(long double[2][0x10]);
  CHECK_NAME(uint8_t[010]);
  CHECK_NAME(const Bytef*);
  CHECK_NAME(struct z_stream_s* [3]);
  CHECK_NAME(int(*)[4]);
  CHECK_NAME(int (*[2])(const char* format, ...));
  CHECK_NAME(void (*(*)(int, void (*)(int)))(void));
#undef CHECK_NAME
  CHECK(types.type("char[Z_BEST_COMPRESSION]").value().size() == 9);
  CHECK_FALSE(types.type("short[]").value().is_complete());
  CHECK_FAILS(types.type("struct absent *"), not_found, "absent");
  for (const char* bad :
       {"", "int (*", "int[2", "int[1 + 1]", "int int *)", "struct { int a; }", "short long"})
    CHECK_MESSAGE(!types.type(bad), bad);
  CHECK_FALSE(types.type("int" + std::string(100'000, '*')).has_value());
}
