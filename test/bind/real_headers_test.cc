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

TEST_CASE("a check may capture, and a pointer with its destructor is an owning handle") {
  const sqlite3_bindings sqlite{library::open("sqlite3").value()};
  const sqlite3_int64 memory_before = sqlite.sqlite3_memory_used();
  {
    const auto open = sqlite.sqlite3_open.get()->with<out<1>>();
    auto db = own(std::get<1>(open(":memory:")), sqlite.sqlite3_close);
    const auto execute = sqlite.sqlite3_exec.get()->checked([&](int status) -> result<void> {
      if (status == SQLITE_OK) return {};
      return error{errc::call_failed, sqlite.sqlite3_errmsg(db), status};
    });
    CHECK(execute(db, "SELECT 1", nullptr, nullptr, nullptr).has_value());
    CHECK_FAILS(execute(db, "SELEKT", nullptr, nullptr, nullptr), call_failed,
                "sqlite3_exec: near");

    const auto allocate = sqlite.sqlite3_malloc.get()->checked(checks::null);
    CHECK_FAILS(own(allocate(0), sqlite.sqlite3_free), call_failed, "returned null");
    auto block = own(allocate(100), sqlite.sqlite3_free).value();
    block = own(allocate(200), sqlite.sqlite3_free).value();
    CHECK(sqlite.sqlite3_msize(block) >= 200);
    CHECK(sqlite.sqlite3_memory_used() > memory_before);
  }
  CHECK(sqlite.sqlite3_memory_used() == memory_before);
  CHECK(own(std::fopen("/dev/null", "r"), std::fclose).get() != nullptr);
}

TEST_CASE("a table takes one check for all its functions") {
  int judged = 0;
  const zlib_bindings original{library::open("z").value(), [&judged](int status) -> result<void> {
                                 ++judged;
                                 if (status >= 0) return {};
                                 return error{errc::call_failed, "zlib failed", status};
                               }};
  zlib_bindings z{library::open("c").value()};
  z = zlib_bindings{original};
  CHECK(z.deflateEnd.checked(nullptr).error().number() == Z_STREAM_ERROR);
  CHECK_THROWS_WITH(z.inflateEnd(nullptr), "inflateEnd: zlib failed");
  CHECK(z.inflateEnd.get().value()(nullptr) == Z_STREAM_ERROR);
  CHECK(std::string{z.zlibVersion()} == ZLIB_VERSION);
  CHECK(judged == 2);

  const auto refuse = [](const auto& /*returned*/) {
    return result<void>{error{errc::type_mismatch, "refused"}};
  };
  const zlib_bindings for_files{library::open("z").value(),
                                [&](gzFile file) { return refuse(file); }};
  CHECK_FAILS(for_files.gzopen.checked("/no/such", "r"), type_mismatch, "refused");
  CHECK(for_files.zlibVersion.checked().has_value());
  const zlib_bindings for_longs{library::open("z").value(),
                                [&](long number) { return refuse(number); }};
  CHECK_FALSE(for_longs.gztell.checked(nullptr).has_value());
  CHECK_FALSE(for_longs.inflateEnd.checked(nullptr).has_value());
  CHECK(for_longs.compressBound.checked(1).has_value());
  CHECK(zlib_bindings{library::open("z").value(), result_check{}}.inflateEnd(nullptr) < 0);

  const stat_bindings files{library::open("c").value(), checks::negative};
  CHECK(files.mkdir.checked("/", 0).error().number() == EEXIST);
  const zlib_bindings with_null{library::open("z").value(), checks::null};
  CHECK_FAILS(with_null.gzopen.checked("/no/such", "r"), call_failed,
              "gzopen: returned null: No such");
  CHECK(with_null.inflateEnd(nullptr) == Z_STREAM_ERROR);
}
