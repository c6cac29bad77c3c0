// The callees as a Lua module, written by hand as Lua's manual would have it.
#include <lua5.4/lauxlib.h>

#include "benchmarks/callees.h"

static int call_add_ints(lua_State* lua) {
  lua_pushinteger(lua, add_ints((int)luaL_checkinteger(lua, 1), (int)luaL_checkinteger(lua, 2)));
  return 1;
}

static int call_add_doubles(lua_State* lua) {
  lua_pushnumber(lua, add_doubles(luaL_checknumber(lua, 1), luaL_checknumber(lua, 2)));
  return 1;
}

static int call_add_four(lua_State* lua) {
  lua_pushnumber(lua, add_four((int)luaL_checkinteger(lua, 1), luaL_checknumber(lua, 2),
                               luaL_checkinteger(lua, 3), luaL_checknumber(lua, 4)));
  return 1;
}

int luaopen_by_hand(lua_State* lua) {
  const luaL_Reg functions[] = {{"add_ints", call_add_ints},
                                {"add_doubles", call_add_doubles},
                                {"add_four", call_add_four},
                                {NULL, NULL}};
  luaL_newlib(lua, functions);
  return 1;
}
