// The Lua module. It is loaded into this program, so that the sanitizers see it.
#include <cstdlib>
#include <lua5.4/lua.hpp>
#include <memory>
#include <sstream>

#include "test/headers/fixture.h"

namespace {

struct outcome {
  std::string printed;
  std::string failure;
  std::size_t allocations = 0;
};

struct allowance {
  std::size_t made = 0;
  std::size_t most = SIZE_MAX;
};

void* allocate(void* state, void* block, std::size_t before, std::size_t size) {
  auto& allowed = *static_cast<allowance*>(state);
  if (size == 0) {
    std::free(block);
    return nullptr;
  }
  const bool grows = block == nullptr || size > before;
  return grows && allowed.made++ >= allowed.most ? nullptr : std::realloc(block, size);
}

int print_to_string(lua_State* lua) {
  auto& printed = *static_cast<std::string*>(lua_touserdata(lua, lua_upvalueindex(1)));
  for (int at = 1, count = lua_gettop(lua); at <= count; ++at) {
    const char* const text = luaL_tolstring(lua, at, nullptr);
    printed.append(text).append(at == count ? "\n" : "\t");
  }
  return 0;
}

// Lua gets at most so many allocations once the script is loaded. The state is closed afterwards.
outcome run_lua(const std::string& path, const std::string& argument = {},
                std::size_t most = SIZE_MAX) {
  outcome made;
  allowance allowed;
  std::unique_ptr<lua_State, void (*)(lua_State*)> state{lua_newstate(&allocate, &allowed),
                                                         &lua_close};
  lua_State* const lua = state.get();
  luaL_openlibs(lua);
  lua_pushlightuserdata(lua, &made.printed);
  lua_pushcclosure(lua, &print_to_string, 1);
  lua_setglobal(lua, "print");
  REQUIRE(luaL_dostring(lua, "package.cpath = 'examples/lua/?.so'") == LUA_OK);
  REQUIRE_MESSAGE(luaL_loadfile(lua, path.c_str()) == LUA_OK, std::string{lua_tostring(lua, -1)});
  lua_pushstring(lua, argument.c_str());
  allowed = {0, most};
  const bool has_failed = lua_pcall(lua, 1, 0, 0) != LUA_OK;
  made.allocations = std::exchange(allowed, {}).made;
  if (has_failed) made.failure = luaL_tolstring(lua, -1, nullptr);
  state.reset();
  return made;
}

std::string output_of(const std::string& path, const std::string& argument = {}) {
  const outcome done = run_lua(path, argument);
  REQUIRE_MESSAGE(done.failure.empty(), done.failure);
  return done.printed;
}

}  // namespace

TEST_CASE("the examples drive SQLite and zlib") {
  CHECK(output_of("examples/lua/query.lua") == "TENON\t2\nDOWEL\tnil\n");
  CHECK(output_of("examples/lua/compress.lua") == "true\ttrue\n");
}

TEST_CASE("the same script prints the same under LuaJIT") {
  const std::string expected = must_run({"luajit", "test/lua/as_luajit.lua"});
  REQUIRE(expected.ends_with("end\n"));
  CHECK(output_of("test/lua/as_luajit.lua") == expected);
}

TEST_CASE("our own rules hold: conversions, pins, errors and threads") {
  CHECK(output_of("test/lua/own_rules.lua") == "end\nclosed\tpinned\nholder\n");
}

TEST_CASE("a header's inline functions and macros are there by name") {
  use_cache("cache");
  CHECK(output_of("test/lua/whole_header.lua", whole_library()) == "end\n");
}

TEST_CASE("exceptions, jumps and signals leave Lua's state whole") {
  CHECK(output_of("test/lua/control.lua") == "end\n");
}

TEST_CASE("it passes the corpus") {
  const std::string folder = scratch_path("corpus");
  must_run({"python3", "-B", "test/abi/corpus.py", "--seed", "8", "--types", "300", "--functions",
            "500", "--out", folder, "--cc", "gcc -O0"});
  write_file("corpus/expected.lua",
             must_run({"python3", "-B", "test/lua/json_to_lua.py", folder + "/expected.json"}));
  const std::string counts = output_of("test/lua/corpus.lua", folder);
  MESSAGE("layouts, calls, callbacks, refused: ", counts);
  int layouts = 0;
  int calls = 0;
  int callbacks = 0;
  std::istringstream{counts} >> layouts >> calls >> callbacks;
  CHECK(layouts == 300);
  CHECK(calls > 450);
  CHECK(callbacks > 120);
}

// What leaks shows under ASan.
TEST_CASE("wherever Lua runs out of memory, that is an error, and nothing is left behind") {
  const std::string script = write_file("hungry.lua", R"lua(
    local ffi = require "mortise"
    ffi.cdef "struct s { const char *name; struct s *next; int (*f)(struct s *); }; char *strchr(const char *, int);"
    local s = ffi.new("struct s", {name = "a" .. 1, f = function(p) return #ffi.string(p.name) end})
    s.next = ffi.gc(ffi.new("struct s", {next = s}), function() end)
    assert(not pcall(function() s.next.name = {} end))
    print(s.f(s), ffi.string(ffi.C.strchr(s.name, 49)), ffi.typeof(s))
  )lua");
  const outcome whole = run_lua(script);
  REQUIRE(whole.printed == "2\t1\tctype<struct s>\n");
  for (std::size_t most = 0; most < whole.allocations; ++most)
    CHECK_FALSE(run_lua(script, {}, most).failure.empty());
}
