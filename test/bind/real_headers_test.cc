// These share structs, such as timespec and timeval, and are included together.
#include <string>

#include "ip_bindings.h"
#include "lua_bindings.h"
#include "png_bindings.h"
#include "sqlite3_bindings.h"
#include "stat_bindings.h"
#include "test/bind/agreement.h"
#include "test/support/check.h"
#include "videodev2_bindings.h"
#include "zlib_bindings.h"

using namespace mortise;

namespace {

template <class Bindings>
void check_against_parser(const std::vector<std::string>& headers, const char* sample) {
  declarations parsed;
  parsed.add_headers(headers, {.definitions = {"_GNU_SOURCE"}}).value();
  CHECK(declarations_of<Bindings>().find(sample).has_value());
  CHECK(disagreements(declarations_of<Bindings>(), parsed) == "");
}

}  // namespace

TEST_CASE("the compiler's types and values are those that C has") {
  check_against_parser<ip_bindings>({"netinet/ip.h"}, "struct iphdr");
  check_against_parser<lua_bindings>({"lua5.4/lua.h", "lua5.4/lauxlib.h"}, "luaL_Buffer");
  check_against_parser<png_bindings>({"png.h"}, "png_image_write_to_memory");
  check_against_parser<sqlite3_bindings>({"sqlite3.h"}, "struct sqlite3_index_orderby");
  check_against_parser<stat_bindings>({"sys/stat.h"}, "struct timespec");
  check_against_parser<videodev2_bindings>({"linux/videodev2.h"}, "VIDIOC_QUERYCAP");
  check_against_parser<zlib_bindings>({"zlib.h"}, "z_stream");
}

TEST_CASE("a table has its header's functions, and not the C library's") {
  CHECK_FAILS(declarations_of<zlib_bindings>().find("read"), not_found, "read");
  CHECK_FAILS(declarations_of<png_bindings>().find("fopen"), not_found, "fopen");
}

TEST_CASE("SQLite runs a query") {
  const sqlite3_bindings sqlite{library::open("sqlite3").value()};
  sqlite3* db = nullptr;
  REQUIRE(sqlite.sqlite3_open(":memory:", &db) == SQLITE_OK);
  sqlite3_stmt* query = nullptr;
  REQUIRE(sqlite.sqlite3_prepare_v2(db, "SELECT 6 * 7", -1, &query, nullptr) == SQLITE_OK);
  CHECK(sqlite.sqlite3_step(query) == SQLITE_ROW);
  CHECK(sqlite.sqlite3_column_int(query, 0) == 42);
  sqlite.sqlite3_finalize(query);
  CHECK(sqlite.sqlite3_close(db) == SQLITE_OK);
  CHECK(std::string{*sqlite.sqlite3_version} == sqlite.sqlite3_libversion());
}

TEST_CASE("zlib, libpng, Lua and libc answer") {
  const zlib_bindings zlib{library::open("z").value()};
  CHECK(zlib.crc32(0, reinterpret_cast<const Bytef*>("123456789"), 9) == 0xcbf43926);

  const png_bindings png{library::open("png").value()};
  CHECK(png.png_access_version_number() == PNG_LIBPNG_VER);

  const lua_bindings lua{library::open("lua5.4").value()};
  lua_State* const state = lua.luaL_newstate();
  REQUIRE(lua.luaL_loadstring(state, "return 6 * 7") == LUA_OK);
  lua.lua_callk(state, 0, 1, 0, nullptr);
  CHECK(lua.lua_tointegerx(state, -1, nullptr) == 42);
  lua.lua_close(state);

  const stat_bindings libc{library::open("c").value()};
  struct stat through_table{};
  struct stat direct{};
  REQUIRE(libc.stat("/", &through_table) == 0);
  REQUIRE(stat("/", &direct) == 0);
  CHECK(through_table.st_ino == direct.st_ino);
}

TEST_CASE("fields of nameless unions and bit-fields are reached by name") {
  v4l2_format format{};
  const cdata format_view = cdata::from_address(type_of<v4l2_format>(), &format).value();
  format_view.set("fmt.pix_mp.height", 640).value();
  CHECK(+format.fmt.pix_mp.height == 640);

  iphdr packet{};
  cdata::from_address(type_of<iphdr>(), &packet).value().set("version", 4).value();
  CHECK(+packet.version == 4);
  CHECK(+packet.ihl == 0);
}
