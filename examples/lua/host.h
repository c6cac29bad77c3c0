// Lua's values, as Mortise sees them. A value is an index into the context's stack.
#pragma once

#include <mortise/ffi.h>

#include <memory>

#if __has_include(<lua5.4/lua.hpp>)  // Debian keeps each version's headers apart.
#include <lua5.4/lua.hpp>
#else
#include <lua.hpp>
#endif
static_assert(LUA_VERSION_NUM == 504);

using namespace mortise;

struct place {
  lua_State* lua;
  struct machine* vm;
  const c_object* self = nullptr;  // in a metamethod, the value at index 1
};
using context = const place*;

inline result<void> make_room(context in, int count) {
  if (lua_checkstack(in->lua, count) != 0) return {};
  return error{errc::out_of_memory, "Lua's stack is full"};
}

// The index of the value that has just been pushed. A few more can be pushed without a check.
inline result<int> pushed(context in) {
  const int at = lua_gettop(in->lua);
  if (at > LUA_MINSTACK - 6) MORTISE_TRY(make_room(in, 6));
  return at;
}

struct lua_host {
  using context = ::context;
  using value = int;
  using pin = single_thread_attachment::handle;  // a key in Lua's registry
  // Lua raises with longjmp: from call(), and if memory runs out for a value that has no box.
  static constexpr bool may_longjmp = true;
  static constexpr std::size_t largest_embedded = c_heap::largest_in_slab;

  static datum inspect(context in, int at, value_kind likely = value_kind::other);
  static result<datum> convert(context in, int at, conversion_request& request);
  static result<int> make(context in, const datum& given);
  static result<int> make_embedded(context in, const ctype& type, std::size_t size, void*& bytes);
  static result<int> make_view(context in, int whole, const datum::buffer_data& part);
  static result<int> make_function(context in, auto called);
  static result<datum> share(context in, int at);
  static result<pin> make_pin(context in, int at);
  static result<int> pinned_value(context in, const pin& kept);
  static result<void> around_callback(context in, auto run);

  static bool is_callable(context in, int at) {
    return lua_isfunction(in->lua, at) || inspect(in, at).kind == value_kind::pointer;
  }
  // Mortise has just made the arguments and then the callee, so they are on top of the stack.
  static result<int> call(context in, int /*callee*/, std::span<const int> arguments) {
    lua_insert(in->lua, -1 - static_cast<int>(arguments.size()));
    lua_call(in->lua, static_cast<int>(arguments.size()), 1);
    return pushed(in);
  }
  // A list runs from 0 or 1 to its largest key, since a nil in it may be a null pointer. Names are
  // collected on the stack first, since lua_next would raise if a hook changed the table meanwhile.
  static result<void> for_each(context in, int table, auto&& each) {
    const int top = lua_gettop(in->lua);
    lua_Integer first = 1, last = 0;
    for (lua_pushnil(in->lua); make_room(in, 6) && lua_next(in->lua, table) != 0;) {
      const bool is_name = lua_type(in->lua, -2) == LUA_TSTRING;
      const lua_Integer index = lua_isinteger(in->lua, -2) != 0 ? lua_tointeger(in->lua, -2) : -1;
      first = is_name ? first : std::min(first, index);
      last = std::max(last, index);
      is_name ? lua_copy(in->lua, -2, -1) : lua_pop(in->lua, 1);
    }
    const int last_name = lua_gettop(in->lua);
    result<void> done = make_room(in, LUA_MINSTACK);
    if (first < 0 || last > INT32_MAX || (last_name != top && last >= first))
      done = error{errc::type_mismatch, "this table is neither a list nor all names"};
    for (lua_Integer index = first; done && index <= last; ++index, lua_settop(in->lua, top)) {
      lua_rawgeti(in->lua, table, index);
      done = each(std::string_view{}, top + 1);
    }
    for (int name = top + 1; done && name <= last_name; ++name, lua_settop(in->lua, last_name)) {
      lua_pushvalue(in->lua, name);
      lua_rawget(in->lua, table);
      done = each(inspect(in, name).string.view(), last_name + 1);
    }
    lua_settop(in->lua, top);
    return done;
  }
};

// Each callback runs on a coroutine of its own, so that a longjmp or a fiber wrecks no other stack.
using coroutine = std::pair<lua_State*, lua_host::pin>;

struct machine final : single_thread_ffi<lua_host> {
  machine() : single_thread_ffi{&main, declarations{}, c_syntax::luajit} {}
  void on_signal() noexcept override;
  static int call_function(lua_State* lua);

  std::vector<std::unique_ptr<coroutine>> idle;
  place main{nullptr, this};  // Lua's main coroutine
  const void* metatable = nullptr;
  std::tuple<lua_Hook, int, int> hook_before_signal;
  int anchor_key = 0, metatable_key = 0, slab_key = 0;  // in the registry
};

// Runs `step()` with a copy of `argument` at index 1, and turns a Lua error into a result. Either
// the last value that the step pushed, or the error's value, is left on the stack.
template <class Step>
result<int> protect(context in, int argument, Step step) {
  MORTISE_TRY(make_room(in, LUA_MINSTACK));
  lua_pushcfunction(in->lua, [](lua_State* lua) {
    (*static_cast<Step*>(lua_touserdata(lua, 2)))();
    return 1;
  });
  argument != 0 ? lua_pushvalue(in->lua, argument) : lua_pushnil(in->lua);
  lua_pushlightuserdata(in->lua, &step);
  if (lua_pcall(in->lua, 2, 1, 0) == LUA_OK) return lua_gettop(in->lua);
  const bool is_text = lua_type(in->lua, -1) == LUA_TSTRING;
  return error{errc::callback_failed, is_text ? lua_tostring(in->lua, -1) : "a value was raised"};
}

// Pushes a function of the prelude's. They are kept in the userdata's metatable.
inline void push_helper(context in, const char* name) {
  lua_rawgeti(in->lua, LUA_REGISTRYINDEX, in->vm->metatable_key);
  lua_getfield(in->lua, -1, name);
  lua_remove(in->lua, -2);
}

inline c_object* object_at(context in, int at) {
  void* const found = lua_touserdata(in->lua, at);
  if (found == nullptr || lua_getmetatable(in->lua, at) == 0) return nullptr;
  const bool is_ours = lua_topointer(in->lua, -1) == in->vm->metatable;
  lua_pop(in->lua, 1);
  return is_ours ? static_cast<c_object*>(found) : nullptr;
}

inline c_object& push_object(context in, const c_object& held, int user_values = 0) {
  auto* const made = new (lua_newuserdatauv(in->lua, sizeof held, user_values)) c_object{held};
  lua_rawgeti(in->lua, LUA_REGISTRYINDEX, in->vm->metatable_key);
  lua_setmetatable(in->lua, -2);
  return *made;
}

// Tells the prelude that the userdata at `at`, or a new one if that is 0, is about to be boxed.
inline result<int> watch_box(context in, int at) {
  return protect(in, at, [=] {
    const auto lua_bytes = static_cast<std::size_t>(lua_gc(in->lua, LUA_GCCOUNT)) << 10;
    if (in->vm->heap->needs_collection(lua_bytes) && lua_gc(in->lua, LUA_GCISRUNNING) == 1)
      lua_gc(in->lua, LUA_GCCOLLECT);
    push_helper(in, "watch_box");
    at != 0 ? lua_pushvalue(in->lua, 1) : (void)push_object(in, {});
    lua_call(in->lua, 1, 1);
  });
}

[[gnu::noinline]] inline result<int> box(context in, int at, value held) {
  MORTISE_TRY_LET(boxed, watch_box(in, at));
  in->vm->heap->box(*object_at(in, boxed), std::move(held));
  return boxed;
}

[[gnu::noinline]] inline datum inspect_object(context in, int at, int type) {
  if (type == LUA_TNIL || type == LUA_TNONE) return {};
  if (type == LUA_TBOOLEAN) return datum::of(lua_toboolean(in->lua, at) != 0);
  if (type == LUA_TLIGHTUSERDATA)
    return datum::of_pointer(type_of<void*>(), lua_touserdata(in->lua, at));
  if (const c_object* const own = object_at(in, at)) return own->inspect();
  const int top = lua_gettop(in->lua);
  datum found = datum::of_other(lua_typename(in->lua, type));
  if (type == LUA_TTABLE) {  // for_each() checks the other keys.
    lua_pushnil(in->lua);
    found = datum::of_items(lua_next(in->lua, at) != 0 && lua_type(in->lua, -2) == LUA_TSTRING);
  } else if (lua_tocfunction(in->lua, at) == &machine::call_function &&
             lua_getupvalue(in->lua, at, 3) != nullptr) {
    found = object_at(in, -1)->inspect();
  } else if (const auto* file =
                 static_cast<luaL_Stream*>(luaL_testudata(in->lua, at, LUA_FILEHANDLE))) {
    if (file->closef != nullptr) found = datum::of_pointer(type_of<void*>(), file->f);
  }
  lua_settop(in->lua, top);
  return found;
}

[[gnu::always_inline]] inline datum lua_host::inspect(context in, int at, value_kind likely) {
  if (likely == value_kind::data && at == 1 && in->self != nullptr) return in->self->inspect();
  const bool expects_object = likely == value_kind::data || likely == value_kind::pointer;
  if (const c_object* const own = expects_object ? object_at(in, at) : nullptr)
    return own->inspect();
  if (lua_isinteger(in->lua, at) != 0) return datum::of(std::int64_t{lua_tointeger(in->lua, at)});
  const int type = lua_type(in->lua, at);
  if (type == LUA_TNUMBER) return datum::of(lua_tonumber(in->lua, at));
  if (type != LUA_TSTRING) return inspect_object(in, at, type);
  std::size_t size = 0;
  const char* const letters = lua_tolstring(in->lua, at, &size);
  return datum::of_string(value_kind::bytes, {letters, size, nullptr, false});
}

// One function has one callback of each type, however often it is passed.
inline result<datum> lua_host::convert(context in, int at, conversion_request& request) {
  const datum given = inspect(in, at);
  if (given.kind != value_kind::other || !is_function_pointer(request.wanted()))
    return request.loosely(given);
  return in->vm->ffi->keep_callback(request.wanted(), at, lua_topointer(in->lua, at), in);
}

[[gnu::always_inline]] inline result<int> lua_host::make(context in, const datum& given) {
  const bool is_pointer = given.kind == value_kind::pointer;
  if (given.kind == value_kind::integer && !given.is_wide) {
    lua_pushinteger(in->lua, given.integer);
  } else if (given.kind == value_kind::real) {
    MORTISE_TRY_LET(rounded, given.is_wide ? mortise::value::of(given).as<double>() : given.real);
    lua_pushnumber(in->lua, rounded);
  } else if (given.kind == value_kind::null || (is_pointer && given.pointer.address == nullptr)) {
    lua_pushnil(in->lua);
  } else if (is_pointer && !given.pointer.owner && in->vm->ffi->is_lasting(*given.pointer.type)) {
    push_object(in, c_object::of_pointer(*given.pointer.type, given.pointer.address));
  } else if (given.is_string()) {
    lua_pushlstring(in->lua, given.string.data, given.string.size);
  } else if (given.kind == value_kind::boolean) {
    lua_pushboolean(in->lua, static_cast<int>(given.integer));
  } else {
    return box(in, 0, mortise::value::of(given));
  }
  return pushed(in);
}

// The bytes are in a slab, which is the userdata's user value. So a pin can keep the bytes alive
// without keeping the userdata, and a cycle of pins can be freed.
inline result<int> lua_host::make_embedded(context in, const ctype& type, std::size_t size,
                                           void*& bytes) {
  c_object& made = push_object(in, {}, 1);
  bytes = in->vm->heap->allocate(size, type.alignment(), [in](std::size_t slab_size) {
    void* const slab = lua_newuserdatauv(in->lua, slab_size, 0);
    lua_rawseti(in->lua, LUA_REGISTRYINDEX, in->vm->slab_key);
    return slab;
  });
  made = c_object::of_data(in->vm->ffi->lasting(type), bytes);
  lua_rawgeti(in->lua, LUA_REGISTRYINDEX, in->vm->slab_key);
  lua_setiuservalue(in->lua, -2, 1);
  return pushed(in);
}

inline result<int> lua_host::make_view(context in, int whole, const datum::buffer_data& part) {
  push_object(in, c_object::of_part(*object_at(in, whole), part), 1);
  lua_pushvalue(in->lua, whole);
  lua_setiuservalue(in->lua, -2, 1);
  return pushed(in);
}

inline result<datum> lua_host::share(context in, int at) {
  const c_object& base = object_at(in, at)->base();
  if (!base.is_unshared()) return base.inspect();
  const int own = lua_gettop(in->lua) + 1;
  for (lua_pushvalue(in->lua, at); object_at(in, own) != &base; lua_replace(in->lua, own))
    lua_getiuservalue(in->lua, own, 1);
  lua_getiuservalue(in->lua, own, 1);
  MORTISE_TRY(watch_box(in, own));
  MORTISE_TRY(in->vm->heap->share<lua_host>(*object_at(in, own), own + 1, in));
  lua_settop(in->lua, own - 1);
  return base.inspect();
}

// The closure's upvalues are the anchor, the function and, unless it is a macro, its pointer.
result<int> lua_host::make_function(context in, auto called) {
  auto& kept = in->vm->keep(std::move(called));
  const ctype& pointer_type = in->vm->ffi->intern(*pointer_to(kept.type()).value());
  lua_rawgeti(in->lua, LUA_REGISTRYINDEX, in->vm->anchor_key);
  lua_pushlightuserdata(in->lua, &kept);
  if (kept.address()) push_object(in, c_object::of_pointer(pointer_type, kept.address()));
  lua_pushcclosure(in->lua, &machine::call_function, kept.address() ? 3 : 2);
  return pushed(in);
}

inline result<lua_host::pin> lua_host::make_pin(context in, int at) {
  int key = LUA_NOREF;
  MORTISE_TRY(protect(in, at, [&] {
    in->vm->for_each_dropped([in](int old) { luaL_unref(in->lua, LUA_REGISTRYINDEX, old); });
    lua_pushvalue(in->lua, 1);
    key = luaL_ref(in->lua, LUA_REGISTRYINDEX);
  }));
  lua_pop(in->lua, 1);
  return pin{*in->vm, key};
}

inline result<int> lua_host::pinned_value(context in, const pin& kept) {
  if (kept.owner() != in->vm) return error{errc::type_mismatch, "this is another state's value"};
  lua_rawgeti(in->lua, LUA_REGISTRYINDEX, kept.number());
  return pushed(in);
}

[[gnu::noinline]] result<void> lua_host::around_callback(context in, auto run) {
  lua_State* const main = in->lua;
  if (const int top = in->vm->idle.empty() ? lua_gettop(main) : -1; top >= 0) {
    const result<int> made = protect(in, 0, [main] { lua_newthread(main); });
    result<pin> kept = made ? make_pin(in, *made) : made.error();
    if (kept) in->vm->idle.emplace_back(new coroutine{lua_tothread(main, *made), *std::move(kept)});
    if (lua_settop(main, top); !kept) return kept.error();
  }
  std::unique_ptr<coroutine> own = std::move(in->vm->idle.back());
  in->vm->idle.pop_back();
  const jump_guard guard{[](void* lost) noexcept { delete static_cast<coroutine*>(lost); },
                         own.get()};
  const place inner{own->first, in->vm};
  in = &inner;
  if (lua_gethook(main) != lua_gethook(in->lua))
    lua_sethook(in->lua, lua_gethook(main), lua_gethookmask(main), lua_gethookcount(main));
  result<void> done;
  if (const result<int> ran = protect(in, 0, [&] { done = run(in); }); !ran)
    done = basic_ffi<lua_host>::with_exception(ran.error(), lua_gettop(in->lua), in);
  lua_settop(in->lua, 0);
  if (in->vm->idle.size() < 8) in->vm->idle.push_back(std::move(own));
  return done;
}
