// One Lua state's side of the FFI: its declarations, its userdata, and its way into callbacks.
//
// Lua raises errors with longjmp, which would skip destructors. So whatever can raise runs inside
// protect(), and a function that Lua calls raises only after all its C++ objects have gone.
#pragma once

#include <mortise/call.h>
#include <mortise/cdecl.h>
#include <mortise/data.h>
#include <mortise/types.h>
#include <mortise/value.h>

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <variant>

// Debian keeps each version's headers apart.
#if __has_include(<lua5.4/lua.hpp>)
#include <lua5.4/lua.hpp>
#else
#include <lua.hpp>
#endif
static_assert(LUA_VERSION_NUM == 504);

using mortise::ctype;
using mortise::datum;
using mortise::errc;
using mortise::error;
using mortise::result;
using mortise::type_kind;
using mortise::value_kind;

class machine;

// The context of a conversion. Another fiber may have run Lua during a call of C, so a call names
// its coroutine again for the result.
struct lua_context {
  lua_context(machine* of, lua_State* caller = nullptr) noexcept : vm{of}, lua{caller} {}
  operator machine*() const noexcept { return vm; }

  machine* vm;
  lua_State* lua;
};

// A value is a place on the stack of `machine::lua`.
struct lua_host {
  using context = lua_context;
  using value = int;

  // An entry in Lua's registry. Any thread may drop it.
  class pin {
   public:
    pin(machine* owner, int entry) noexcept;
    pin(pin&& other) noexcept : vm{std::exchange(other.vm, nullptr)}, key{other.key} {}
    ~pin();

    machine* vm;
    const int key;
  };

  static datum inspect(machine* vm, int at);
  static result<int> make(lua_context in, const datum& inspected);
  template <class Each>
  static result<void> for_each(machine* vm, int table, Each&& each);
  static result<pin> make_pin(machine* vm, int at);
  static result<int> pinned_value(machine* vm, const pin& kept);
  static result<int> call(machine* vm, int callee, std::span<const int> arguments);
  static result<datum> as_callback(machine* vm, int at, const ctype& pointer_type);

  static datum inspect_object(machine* vm, int at);
  static result<int> make_object(machine* vm, const datum& inspected);
};

using lua_function = mortise::basic_function<lua_host>;
using lua_callback = mortise::basic_runtime_callback<lua_host>;

// What each of our userdata points to. The machine owns it.
struct box {
  // The value is a pointer, a cdata, or a number that Lua cannot hold.
  std::variant<std::monostate, mortise::value, mortise::type_ref, mortise::library, lua_function>
      held;
  mortise::value stand_in{};  // what C gets: a function's pointer, or data as ffi.gc() guards it
  std::uint64_t finaliser = 0;
  int results = 0;  // of a function
  bool is_seen = false;
};

// What each of our userdata is. Both are null once the machine has closed.
struct handle {
  machine* vm;
  box* own;
  static handle& at(lua_State* lua, int place) {
    return *static_cast<handle*>(lua_touserdata(lua, place));
  }
};

// It is each callback's home, and lets in only the thread that is waiting in a call of C.
class machine final : public mortise::attachment {
 public:
  struct callback {
    lua_callback made;
    std::shared_ptr<lua_host::pin> function;
    bool is_shared = false;  // Its function was passed more than once.
  };
  struct finaliser {
    lua_host::pin function;
    datum argument;  // Its guard keeps this alive.
  };

  void leave() noexcept override {}
  result<void> reenter() noexcept override { return {}; }
  result<void> enter() noexcept override;
  void exit() noexcept override;
  frame_position save_frames() noexcept override { return {lua}; }
  void restore_frames(const frame_position& saved) noexcept override;
  bool defer_from_signal(deferred_call run, void* argument) noexcept override;
  void retain() noexcept override { ++count_; }
  void release() noexcept override;

  // Calls `step(lua)`, which may raise, on copies of those places. Gives the place of its result.
  template <class Step>
  result<int> protect(std::initializer_list<int> arguments, Step step);
  result<int> push_box(decltype(box::held) held);
  // Null unless it is one of ours.
  box* box_at(int at) const;
  template <class T>
  T* held_at(int at) const {
    box* const own = box_at(at);
    return own != nullptr ? std::get_if<T>(&own->held) : nullptr;
  }
  // The sentinel is garbage, so its finaliser runs after each collection. Lua may fail to call
  // that, so each new box also makes sure of the next sentinel. It can raise.
  void renew_sentinel(lua_State* lua) const;
  void sweep_boxes();
  result<void> run_deferred();
  void run_finaliser(std::uint64_t number);
  void drop_pin(int key);
  void sweep_pins();
  void close();

  // The running coroutine. Whoever gets control from Lua or from C sets it.
  lua_State* lua = nullptr;
  std::atomic<bool> has_deferred{false};
  std::atomic<void*> waiting{};  // the thread that may call back
  mortise::declarations declared;
  std::map<std::uint64_t, finaliser> finalisers;
  std::uint64_t finalisers_made = 0;
  mortise::cycle_collector cycles;
  // As in LuaJIT, a callback lasts until it is freed, since C may have kept it.
  std::map<void*, callback> callbacks;
  std::map<std::pair<const void*, const ctype*>, void*> callbacks_by_function;
  // These are of entries in Lua's registry.
  int boxes_key = LUA_NOREF;     // a weak table: our userdata are keys, and the sentinel is item 1
  int sentinel_key = LUA_NOREF;  // the sentinel's metatable
  int no_room_key = LUA_NOREF;   // the error for when no other can be made
  int metatable_key = LUA_NOREF;
  lua_State* main_thread = nullptr;
  const void* metatable = nullptr;

 private:
  ~machine() = default;

  template <class Each>
  void for_each_userdata(Each each);

  // Each callback runs on a coroutine of its own, so that a longjmp or a fiber leaves the others
  // whole. These are their entries in the registry, and those that no callback is using.
  std::map<lua_State*, int> coroutines_;
  std::vector<lua_State*> idle_coroutines_;
  std::list<box> boxes_;  // the newest first
  std::atomic<std::size_t> count_{1};
  std::atomic<bool> is_closed_{false};
  std::mutex mutex_;  // guards `dropped_pins_`
  std::vector<int> dropped_pins_;
  // Callbacks that were called as signal handlers, and the hook that was set before the first.
  std::atomic<deferred_call> run_deferred_{nullptr};
  std::atomic<void*> deferred_[16]{};
  struct {
    lua_Hook function;
    int mask;
    int count;
  } own_hook_{};
};

// Of the error on top of the stack.
inline const char* error_text(lua_State* lua) {
  return lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "an error that is no string";
}

result<datum> new_callback(machine* vm, int function, const ctype& pointer_type);
// Its address is the registry's key for a function that calls machine::run_deferred().
void after_signal(lua_State* lua, lua_Debug* /*where*/);
// A C function's closure. Its upvalue is its box.
int call_closure(lua_State* lua);
void push_failure(machine* vm, const error& failure);

// No exception may pass through Lua's C.
template <result<int> (*Body)(machine* vm, box& upvalue)>
[[gnu::always_inline]] inline result<int> unless_out_of_memory(machine* vm, box& upvalue) try {
  return Body(vm, upvalue);
} catch (const std::bad_alloc&) {
  return error{errc::out_of_memory, "out of memory"};
}

// What Lua calls. The first upvalue is any box, and `Body` gives the count of its results.
template <result<int> (*Body)(machine* vm, box& upvalue)>
int entry(lua_State* lua) {
  const auto [vm, upvalue] = handle::at(lua, lua_upvalueindex(1));
  if (vm == nullptr) return luaL_error(lua, "the FFI has been closed");
  vm->lua = lua;
  int count = -1;
  if (const result<int> done = unless_out_of_memory<Body>(vm, *upvalue)) [[likely]] {
    count = *done;
  } else {
    vm->lua = lua;
    push_failure(vm, done.error());
  }
  return count >= 0 ? count : lua_error(lua);
}

template <class Step>
result<int> machine::protect(std::initializer_list<int> arguments, Step step) {
  lua_State* const caller = lua;
  if (lua_checkstack(lua, LUA_MINSTACK) == 0)
    return error{errc::out_of_memory, "Lua's stack is full"};
  lua_pushcfunction(lua, [](lua_State* inner) {
    Step& run = *static_cast<Step*>(lua_touserdata(inner, -1));
    lua_pop(inner, 1);
    run(inner);
    return 1;
  });
  for (const int at : arguments) lua_pushvalue(lua, at);
  lua_pushlightuserdata(lua, &step);
  const int status = lua_pcall(lua, static_cast<int>(arguments.size()) + 1, 1, 0);
  lua = caller;
  if (status == LUA_OK) return lua_gettop(lua);
  // A hook can raise too, as lua5.4's does for Ctrl-C.
  error failure{status == LUA_ERRMEM ? errc::out_of_memory : errc::interrupted, error_text(lua)};
  lua_pop(lua, 1);
  return failure;
}

// These two are inline for plain numbers, so that those stay in registers.
[[gnu::always_inline]] inline datum lua_host::inspect(machine* vm, int at) {
  if (lua_isinteger(vm->lua, at) != 0) return datum::of(std::int64_t{lua_tointeger(vm->lua, at)});
  if (lua_type(vm->lua, at) == LUA_TNUMBER) return datum::of(lua_tonumber(vm->lua, at));
  return inspect_object(vm, at);
}

[[gnu::always_inline]] inline result<int> lua_host::make(lua_context in, const datum& inspected) {
  machine* const vm = in.vm;
  if (in.lua != nullptr) vm->lua = in.lua;
  lua_State* const lua = vm->lua;
  const bool is_number =
      inspected.kind == value_kind::integer || inspected.kind == value_kind::real;
  const int at = lua_gettop(lua) + 1;
  if (!is_number || inspected.is_wide || (at > LUA_MINSTACK && lua_checkstack(lua, 1) == 0))
    return make_object(vm, inspected);
  inspected.kind == value_kind::real ? lua_pushnumber(lua, inspected.real)
                                     : lua_pushinteger(lua, inspected.integer);
  return at;
}

// A list runs from 0 or 1 to its largest key, since a nil in it may be a null pointer.
struct table_keys {
  lua_Integer first = 1;
  lua_Integer last = 0;
  int names = 0;
  bool has_others = false;
};
table_keys keys_of(lua_State* lua, int table);

template <class Each>
result<void> lua_host::for_each(machine* vm, int table, Each&& each) {
  lua_State* const lua = vm->lua;
  if (lua_checkstack(lua, LUA_MINSTACK) == 0)
    return error{errc::out_of_memory, "Lua's stack is full"};
  const int top = lua_gettop(lua);
  const table_keys keys = keys_of(lua, table);
  result<void> done;
  for (lua_Integer index = keys.first; done && index <= keys.last; ++index, lua_settop(lua, top)) {
    lua_rawgeti(lua, table, index);
    done = each(std::string_view{}, top + 1);
  }
  // The names are listed first, since lua_next would raise if `each` let a hook change the table.
  if (lua_checkstack(lua, keys.names + LUA_MINSTACK) == 0)
    return error{errc::out_of_memory, "Lua's stack is full"};
  for (lua_pushnil(lua);
       keys.names != 0 && lua_gettop(lua) <= top + keys.names && lua_next(lua, table) != 0;)
    lua_copy(lua, -2, -1);
  const int listed = std::min(lua_gettop(lua), top + keys.names);
  for (int name = top + 1; done && name <= listed; ++name) {
    lua_settop(lua, listed);
    lua_pushvalue(lua, name);
    lua_rawget(lua, table);
    done = each(inspect(vm, name).string.view(), listed + 1);
  }
  lua_settop(lua, top);
  return done;
}

static_assert(mortise::host<lua_host>);
