#include "machine.h"

#include <algorithm>
#include <cerrno>

table_keys keys_of(lua_State* lua, int table) {
  table_keys found;
  for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
    const lua_Integer index = lua_isinteger(lua, -2) != 0 ? lua_tointeger(lua, -2) : -1;
    if (index >= 0) found.first = std::min(found.first, index);
    found.last = std::max(found.last, index);
    found.names += lua_type(lua, -2) == LUA_TSTRING ? 1 : 0;
    found.has_others |= index < 0 && lua_type(lua, -2) != LUA_TSTRING;
  }
  found.has_others |= found.names != 0 && found.last >= found.first;
  return found;
}

datum lua_host::inspect_object(machine* vm, int at) {
  lua_State* const lua = vm->lua;
  if (lua_checkstack(lua, 3) == 0) return datum::of_other("value that Lua's stack has no room for");
  switch (lua_type(lua, at)) {
    case LUA_TNONE:
    case LUA_TNIL: return {};
    case LUA_TBOOLEAN: return datum::of(lua_toboolean(lua, at) != 0);
    case LUA_TLIGHTUSERDATA:
      return datum::of_pointer(mortise::type_of<void*>(), lua_touserdata(lua, at));
    case LUA_TSTRING: {
      std::size_t size = 0;
      const char* const letters = lua_tolstring(lua, at, &size);
      return datum::of_string(value_kind::bytes, {letters, size, nullptr, false});
    }
    case LUA_TTABLE: {
      const table_keys keys = keys_of(lua, at);
      return keys.has_others ? datum::of_other("table that is neither a list nor all names")
                             : datum::of_items(keys.names != 0);
    }
    default: break;
  }
  // A C function stands for its box.
  const bool is_closure =
      lua_tocfunction(lua, at) == &call_closure && lua_getupvalue(lua, at, 1) != nullptr;
  const box* const own = vm->box_at(is_closure ? -1 : at);
  if (is_closure) lua_pop(lua, 1);
  if (own != nullptr && !own->stand_in.is_null()) return own->stand_in.inspect();
  if (const auto* const held = vm->held_at<mortise::value>(at)) return held->inspect();
  const bool is_freed = own != nullptr && std::holds_alternative<std::monostate>(own->held);
  return datum::of_other(is_freed ? "freed callback" : luaL_typename(lua, at));
}

result<int> lua_host::make_object(machine* vm, const datum& inspected) {
  lua_State* const lua = vm->lua;
  const bool is_nil =
      inspected.kind == value_kind::null ||
      (inspected.kind == value_kind::pointer && inspected.pointer.address == nullptr);
  if (lua_checkstack(lua, 1) == 0) return error{errc::out_of_memory, "Lua's stack is full"};
  if (inspected.kind == value_kind::real) {
    const result<double> rounded = mortise::value::of(inspected).as<double>();
    if (!rounded) return rounded.error();
    lua_pushnumber(lua, *rounded);
  } else if (is_nil || inspected.kind == value_kind::boolean) {
    is_nil ? lua_pushnil(lua) : lua_pushboolean(lua, static_cast<int>(inspected.integer));
  } else if (inspected.kind == value_kind::text || inspected.kind == value_kind::bytes) {
    return vm->protect({}, [&](lua_State* inner) {
      lua_pushlstring(inner, inspected.string.data, inspected.string.size);
    });
  } else {
    return vm->push_box(mortise::value::of(inspected));
  }
  return lua_gettop(lua);
}

lua_host::pin::pin(machine* owner, int entry) noexcept : vm{owner}, key{entry} { vm->retain(); }

lua_host::pin::~pin() {
  if (vm == nullptr) return;
  vm->drop_pin(key);
  vm->release();
}

result<lua_host::pin> lua_host::make_pin(machine* vm, int at) {
  int key = LUA_NOREF;
  const result<int> done = vm->protect({at}, [&](lua_State* lua) {
    key = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_pushnil(lua);
  });
  if (!done) return done.error();
  lua_pop(vm->lua, 1);
  vm->sweep_pins();
  return pin{vm, key};
}

result<int> lua_host::pinned_value(machine* vm, const pin& kept) {
  if (lua_checkstack(vm->lua, 1) == 0) return error{errc::out_of_memory, "Lua's stack is full"};
  lua_rawgeti(vm->lua, LUA_REGISTRYINDEX, kept.key);
  return lua_gettop(vm->lua);
}

namespace {

// A callback's error carries the value that was raised, so that the call of C raises that value.
struct raised_value {
  lua_host::pin pinned;
  std::atomic<int> count{0};
};
constexpr mortise::payload_operations raised_kind{
    [](void* held) noexcept { ++static_cast<raised_value*>(held)->count; },
    [](void* held) noexcept {
      if (--static_cast<raised_value*>(held)->count == 0) delete static_cast<raised_value*>(held);
    }};

}  // namespace

// It runs on the callback's own coroutine, which cannot yield.
result<int> lua_host::call(machine* vm, int callee, std::span<const int> arguments) {
  lua_State* const lua = vm->lua;
  const auto count = static_cast<int>(arguments.size());
  if (lua_checkstack(lua, count + 2) == 0) return error{errc::out_of_memory, "Lua's stack is full"};
  lua_pushvalue(lua, callee);
  for (const int at : arguments) lua_pushvalue(lua, at);
  const int status = lua_pcall(lua, count, 1, 0);
  vm->lua = lua;
  if (status == LUA_OK) return lua_gettop(lua);
  error failure{errc::callback_failed, error_text(lua)};
  result<pin> raised = make_pin(vm, lua_gettop(lua));
  if (!raised) return failure;
  return std::move(failure).carrying(raised_kind, new raised_value{*std::move(raised)});
}

result<datum> new_callback(machine* vm, int function, const ctype& pointer_type) {
  result<lua_host::pin> pin = lua_host::make_pin(vm, function);
  if (!pin) return pin.error();
  const auto kept = std::make_shared<lua_host::pin>(*std::move(pin));
  const auto handler = [kept](std::span<const int> arguments) {
    const result<int> callee = lua_host::pinned_value(kept->vm, *kept);
    mortise::set_saved_errno(errno);
    result<int> returned = callee ? lua_host::call(kept->vm, *callee, arguments) : callee;
    errno = mortise::saved_errno();
    return returned;
  };
  mortise::attachment* const before = mortise::exchange_attachment(vm);
  const result<lua_callback> made = lua_callback::make(pointer_type, handler, nullptr, vm);
  mortise::exchange_attachment(before);
  if (!made) return made.error();
  vm->callbacks.emplace(made->address(), machine::callback{*made, kept});
  return datum::of_pointer(pointer_type, made->address());
}

// One function has one callback of each type, however often it is passed.
result<datum> lua_host::as_callback(machine* vm, int at, const ctype& pointer_type) {
  if (!lua_isfunction(vm->lua, at)) return inspect(vm, at);
  const std::pair key{lua_topointer(vm->lua, at), &pointer_type.element()};
  if (const auto known = vm->callbacks_by_function.find(key);
      known != vm->callbacks_by_function.end()) {
    vm->callbacks.at(known->second).is_shared = true;
    return datum::of_pointer(pointer_type, known->second);
  }
  result<datum> made = new_callback(vm, at, pointer_type);
  if (made) vm->callbacks_by_function[key] = made->pointer.address;
  return made;
}

result<void> machine::enter() noexcept {
  if (is_closed_) return error{errc::closed, "the Lua state is closed"};
  if (void* self = __builtin_thread_pointer(); !waiting.compare_exchange_strong(self, {})) {
    return error{errc::not_attached,
                 "Lua can be called back only on its own thread, while it is calling C"};
  }
  if (idle_coroutines_.empty()) {
    lua = main_thread;
    const result<int> made = protect({}, [this](lua_State* inner) {
      lua_State* const coroutine = lua_newthread(inner);
      lua_pushvalue(inner, -1);
      coroutines_[coroutine] = luaL_ref(inner, LUA_REGISTRYINDEX);
      idle_coroutines_.push_back(coroutine);
    });
    if (!made) {
      waiting = __builtin_thread_pointer();
      return made.error();
    }
    lua_pop(lua, 1);
  }
  lua = idle_coroutines_.back();
  idle_coroutines_.pop_back();
  lua_sethook(lua, lua_gethook(main_thread), lua_gethookmask(main_thread),
              lua_gethookcount(main_thread));
  return {};
}

void machine::exit() noexcept {
  constexpr std::size_t most_idle = 8;
  if (lua != main_thread && idle_coroutines_.size() < most_idle) {
    lua_settop(lua, 0);
    idle_coroutines_.push_back(lua);
  } else if (lua != main_thread) {
    drop_pin(coroutines_.extract(lua).mapped());
  }
  lua = main_thread;
  waiting = __builtin_thread_pointer();
}

// A longjmp has left the callback's coroutine in no state to be used. The collector frees it.
void machine::restore_frames(const frame_position& saved) noexcept {
  if (const auto own = coroutines_.extract(static_cast<lua_State*>(saved.top)))
    drop_pin(own.mapped());
  lua = main_thread;
  if (lua_checkstack(lua, 2) != 0) sweep_pins();
}

// Setting a hook is the one thing that Lua allows a signal handler. A signal that finds no free
// place merges with those that wait.
bool machine::defer_from_signal(deferred_call run, void* argument) noexcept {
  if (is_closed_) return true;
  run_deferred_ = run;
  for (std::atomic<void*>& place : deferred_) {
    if (void* none = nullptr; place.compare_exchange_strong(none, argument)) break;
  }
  if (lua_gethook(main_thread) != &after_signal)
    own_hook_ = {lua_gethook(main_thread), lua_gethookmask(main_thread),
                 lua_gethookcount(main_thread)};
  lua_sethook(main_thread, &after_signal, LUA_MASKCOUNT, 1);
  has_deferred = true;  // A coroutine has no such hook, so its next call of C looks here.
  return true;
}

void after_signal(lua_State* lua, lua_Debug* /*where*/) {
  lua_sethook(lua, nullptr, 0, 0);
  lua_rawgetp(lua, LUA_REGISTRYINDEX, reinterpret_cast<void*>(&after_signal));
  lua_call(lua, 0, 0);
}

result<void> machine::run_deferred() {
  if (!has_deferred.exchange(false)) return {};
  lua_State* const caller = lua;
  // Inside another callback too, each handler enters afresh and gets its own coroutine.
  attachment* const before = mortise::exchange_attachment(nullptr);
  lua_sethook(main_thread, own_hook_.function, own_hook_.mask, own_hook_.count);
  void* const outer = waiting.exchange(__builtin_thread_pointer());
  result<void> first;
  for (std::atomic<void*>& place : deferred_) {
    void* const argument = place.exchange(nullptr);
    const result<void> done = argument != nullptr ? run_deferred_.load()(argument) : result<void>{};
    if (first) first = done;
  }
  waiting = outer;
  lua = caller;
  mortise::exchange_attachment(before);
  return first;
}

void machine::release() noexcept {
  if (--count_ == 0) delete this;
}

result<int> machine::push_box(decltype(box::held) held) {
  const result<int> at = protect({}, [&](lua_State* lua) {
    if (sentinel_key != LUA_NOREF) renew_sentinel(lua);
    // It is as large as a box, so that Lua's collector counts that.
    new (lua_newuserdatauv(lua, sizeof(box), 0)) handle{};
    lua_rawgeti(lua, LUA_REGISTRYINDEX, metatable_key);
    lua_setmetatable(lua, 1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, boxes_key);
    lua_pushvalue(lua, 1);
    lua_pushboolean(lua, 1);
    lua_rawset(lua, 2);
    lua_settop(lua, 1);
  });
  if (at) handle::at(lua, *at) = {this, &boxes_.emplace_front(box{std::move(held)})};
  return at;
}

void machine::renew_sentinel(lua_State* lua) const {
  lua_rawgeti(lua, LUA_REGISTRYINDEX, boxes_key);
  if (lua_rawgeti(lua, -1, 1) == LUA_TNIL) {
    lua_newuserdatauv(lua, 0, 0);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, sentinel_key);
    lua_setmetatable(lua, -2);
    lua_rawseti(lua, -3, 1);
  }
  lua_pop(lua, 2);
}

box* machine::box_at(int at) const {
  if (lua_type(lua, at) != LUA_TUSERDATA || lua_getmetatable(lua, at) == 0) return nullptr;
  const bool is_ours = lua_topointer(lua, -1) == metatable;
  lua_pop(lua, 1);
  return is_ours ? handle::at(lua, at).own : nullptr;
}

template <class Each>
void machine::for_each_userdata(Each each) {
  if (lua_rawgeti(lua, LUA_REGISTRYINDEX, boxes_key) == LUA_TTABLE) {
    for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) {
      if (lua_type(lua, -2) != LUA_TUSERDATA) continue;
      if (handle& found = handle::at(lua, -2); found.own != nullptr) each(found);
    }
  }
  lua_pop(lua, 1);
}

// `__gc` would come too soon, since another finaliser may use or revive the userdata after it.
// A weak key goes only when nothing can.
void machine::sweep_boxes() {
  for_each_userdata([](handle& each) { each.own->is_seen = true; });
  std::list<box> dead;
  for (auto next = boxes_.begin(); next != boxes_.end();) {
    const auto each = next++;
    if (!std::exchange(each->is_seen, false)) dead.splice(dead.end(), boxes_, each);
  }
  while (!dead.empty()) dead.pop_front();  // This can run Lua's code.
}

void machine::run_finaliser(std::uint64_t number) {
  const auto due = finalisers.extract(number);
  if (due.empty()) return;
  const int errno_before = mortise::saved_errno();
  lua_State* const caller = lua;
  const int top = lua_gettop(caller);
  if (lua_host::pinned_value(this, due.mapped().function) &&
      lua_host::make(this, due.mapped().argument) && lua_pcall(caller, 1, 0, 0) != LUA_OK) {
    lua_warning(caller, "error in a finaliser: ", 1);
    lua_warning(caller, error_text(caller), 0);
  }
  lua_settop(lua = caller, top);
  mortise::set_saved_errno(errno_before);
}

void machine::drop_pin(int key) {
  const std::scoped_lock held{mutex_};
  dropped_pins_.push_back(key);
}

void machine::sweep_pins() {
  const std::scoped_lock held{mutex_};
  for (const int key : std::exchange(dropped_pins_, {})) luaL_unref(lua, LUA_REGISTRYINDEX, key);
}

// The finalisers run first, from the newest, while all that they may use is whole.
void machine::close() {
  while (!finalisers.empty()) run_finaliser(finalisers.rbegin()->first);
  is_closed_ = true;
  for_each_userdata([](handle& each) { each = {}; });
  boxes_.clear();
  cycles.collect();
  callbacks.clear();
}

void push_failure(machine* vm, const error& failure) {
  lua_State* const lua = vm->lua;
  lua_settop(lua, 0);
  const auto* const raised = static_cast<raised_value*>(failure.payload(raised_kind));
  if (raised != nullptr && raised->pinned.vm == vm && lua_host::pinned_value(vm, raised->pinned))
    return;
  const result<int> pushed = vm->protect({}, [&](lua_State* inner) {
    luaL_where(inner, 2);
    lua_pushlstring(inner, failure.message().data(), failure.message().size());
    lua_concat(inner, 2);
  });
  if (!pushed) lua_rawgeti(lua, LUA_REGISTRYINDEX, vm->no_room_key);
}
