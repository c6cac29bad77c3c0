// LuaJIT's FFI for stock Lua 5.4: `local ffi = require "mortise"`. docs/lua.md is its manual.
#include "host.h"
#include "prelude.h"

namespace {

using functions = ffi_functions<lua_host>;

// Pushes the value that a callback raised, or else the message with the place in the user's code.
[[gnu::noinline]] void push_failure(context in, const error& failure) {
  lua_settop(in->lua, 0);
  if (in->vm->ffi->exception_in(failure, in)) return;
  (void)protect(in, 0, [&] {
    lua_Debug place;
    int level = 2;
    while (lua_getstack(in->lua, level, &place) != 0 && lua_getinfo(in->lua, "S", &place) != 0 &&
           (*place.what == 'C' || std::string_view{place.source} == prelude_name))
      ++level;
    luaL_where(in->lua, level);
    lua_pushlstring(in->lua, failure.message().data(), failure.message().size());
    lua_concat(in->lua, 2);
  });
}

// What Lua calls. The first upvalue, the anchor, points to the machine until Lua closes. `Body`
// pushes its result, or else returns 0. Its error is raised once no C++ object is left.
template <result<int> (*Body)(context in), bool IsMetamethod = false>
[[gnu::flatten]] int entry(lua_State* lua) {
  place here{lua, *static_cast<machine**>(lua_touserdata(lua, lua_upvalueindex(1)))};
  if (here.vm == nullptr) return luaL_error(lua, "the FFI has been closed");
  if (IsMetamethod) here.self = static_cast<c_object*>(lua_touserdata(lua, 1));
  try {
    const result<int> made = Body(&here);
    if (made) return *made != 0 ? 1 : 0;
    push_failure(&here, made.error());
  } catch (const std::exception&) {
    lua_pushliteral(lua, "not enough memory");  // Lua has this string already.
  }
  return lua_error(lua);
}

inline std::span<const int> arguments(context in) {
  static constexpr int few[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const auto count = static_cast<std::size_t>(lua_gettop(in->lua));
  if (count <= std::size(few)) return {few, count};
  auto* const many = static_cast<int*>(lua_newuserdatauv(in->lua, count * sizeof(int), 0));
  for (int at = 1; at <= static_cast<int>(count); ++at) many[at - 1] = at;
  return {many, count};
}

// Passes the arguments to a function of the prelude's.
[[gnu::noinline]] result<int> in_prelude(context in, const char* name, int count) {
  lua_settop(in->lua, count);
  push_helper(in, name);
  lua_insert(in->lua, 1);
  lua_call(in->lua, count, 1);
  return 1;
}

result<int> call_listed(context in) {
  void* const listed = lua_touserdata(in->lua, lua_upvalueindex(2));
  return (*static_cast<const functions::entry*>(listed))(*in->vm->ffi, arguments(in), in);
}

result<int> call_bound(context in) {
  void* const bound = lua_touserdata(in->lua, lua_upvalueindex(2));
  const auto& called = *static_cast<const basic_function<lua_host>*>(bound);
  MORTISE_TRY(in->vm->call([&] { return called.call(arguments(in), in); }));
  return called.type().element().kind() == type_kind::void_type ? 0 : 1;
}

result<int> call_object(context in) {
  const datum callee = lua_host::inspect(in, 1, value_kind::data);
  if (type_in(callee) != nullptr) return functions::construct({*in->vm->ffi, arguments(in), in});
  const bool has_result = !returns_void(callee);
  MORTISE_TRY(in->vm->call([in] { return in->vm->ffi->call(1, arguments(in).subspan(1), in); }));
  return has_result ? 1 : 0;
}

result<int> get(context in) {
  return functions::get_by_key(1, 2, [in] { return in_prelude(in, "get_missing", 2); }, in);
}

result<int> set(context in) {
  const auto missing = [in] { return (void)in_prelude(in, "set_missing", 3), result<void>{}; };
  MORTISE_TRY(functions::set_by_key(*in->vm->ffi, 1, 2, 3, missing, in));
  return 0;
}

// Makes the first argument stand for the second, or with a third, for itself without its finaliser.
result<int> replace(context in) {
  luaL_argexpected(in->lua, object_at(in, 1) != nullptr, 1, "cdata");
  MORTISE_TRY_LET(held, lua_isnone(in->lua, 3) ? value::of(lua_host::inspect(in, 2))
                                               : in->vm->ffi->cancel_finaliser(1, in));
  return box(in, 1, held.is_null() ? static_cast<void*>(nullptr) : held);
}

// The argument's keys are the boxed userdata that are still alive.
result<int> sweep(context in) {
  for (lua_pushnil(in->lua); lua_next(in->lua, 1) != 0; lua_pop(in->lua, 1)) {
    if (const c_object* const alive = object_at(in, 2)) c_heap::mark(*alive);
  }
  in->vm->sweep();
  in->vm->for_each_dropped([in](int key) { luaL_unref(in->lua, LUA_REGISTRYINDEX, key); });
  return 0;
}

result<int> run_signal_handlers(context in) {
  const auto [hook, mask, count] = in->vm->hook_before_signal;
  lua_sethook(in->vm->main.lua, hook, mask, count);
  MORTISE_TRY(in->vm->run_signal_handlers());
  return 0;
}

void after_signal(lua_State* lua, lua_Debug* /*place*/) {
  lua_sethook(lua, nullptr, 0, 0);
  lua_rawgetp(lua, LUA_REGISTRYINDEX, prelude_name);
  lua_call(lua, 0, 0);
}

result<int> close_machine(context in) {
  in->vm->shut_down();
  *static_cast<machine**>(lua_touserdata(in->lua, 1)) = nullptr;
  in->vm->idle.clear();
  in->vm->destroy();
  return 0;
}

}  // namespace

int machine::call_function(lua_State* lua) { return entry<&call_bound>(lua); }

// Setting a hook is the one thing that Lua allows a signal handler.
void machine::on_signal() noexcept {
  if (const lua_Hook hook = lua_gethook(main.lua); hook != &after_signal)
    hook_before_signal = {hook, lua_gethookmask(main.lua), lua_gethookcount(main.lua)};
  lua_sethook(main.lua, &after_signal, LUA_MASKCOUNT, 1);
}

extern "C" [[gnu::visibility("default")]] int luaopen_mortise(lua_State* lua) {
  if (lua_rawgetp(lua, LUA_REGISTRYINDEX, prelude) == LUA_TTABLE) return 1;
  lua_settop(lua, 0);
  machine*& vm = *new (lua_newuserdatauv(lua, sizeof(machine*), 0)) machine* {};
  const auto push_function = [lua](lua_CFunction code, const void* second = nullptr) {
    lua_pushvalue(lua, 1);
    lua_pushlightuserdata(lua, const_cast<void*>(second));
    lua_pushcclosure(lua, code, 2);
  };
  const auto keep = [=](int i) { return lua_pushvalue(lua, i), luaL_ref(lua, LUA_REGISTRYINDEX); };
  lua_newtable(lua);  // Lua finalises the oldest last, so the machine outlasts all that is newer.
  push_function(&entry<&close_machine>);
  lua_setfield(lua, -2, "__gc");
  lua_setmetatable(lua, 1);
  vm = new machine;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  vm->main.lua = lua_tothread(lua, 2);
  push_function(&entry<&run_signal_handlers>);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, prelude_name);
  if (luaL_loadbuffer(lua, prelude, sizeof prelude - 1, prelude_name) != LUA_OK)
    return lua_error(lua);

  lua_newtable(lua);  // the userdata's metatable
  vm->metatable = lua_topointer(lua, -1);
  std::tie(vm->anchor_key, vm->metatable_key, vm->slab_key) = std::tuple{keep(1), keep(4), keep(1)};
  lua_newtable(lua);  // the functions that the prelude builds on
  functions::for_each([&](const functions::entry& listed) {
    push_function(&entry<&call_listed>, &listed);
    lua_setfield(lua, -2, listed.name);
  });
  constexpr luaL_Reg own[] = {{"call", &entry<&call_object>},   {"index", &entry<&get, true>},
                              {"newindex", &entry<&set, true>}, {"replace", &entry<&replace>},
                              {"sweep", &entry<&sweep>},        {}};
  lua_pushvalue(lua, 1);
  luaL_setfuncs(lua, own, 1);
  lua_call(lua, 2, 1);
  lua_pushvalue(lua, -1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, prelude);
  return 1;
}
