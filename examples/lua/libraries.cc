// Libraries as tables of their symbols, and calls of their functions.
#include <algorithm>
#include <array>
#include <numeric>

#include "arguments.h"

namespace {

int results_of(const lua_function& called) {
  return called.type().element().kind() == type_kind::void_type ? 0 : 1;
}

[[gnu::always_inline]] inline result<int> call(machine* vm, const lua_function& called, int first,
                                               int results) {
  static constexpr auto places = [] {
    std::array<int, mortise::max_parameters + 2> all{};
    std::iota(all.begin(), all.end(), 1);
    return all;
  }();
  // Past the limit on arguments, one too many is enough to be refused.
  lua_State* const lua = vm->lua;
  const auto count = std::min<std::size_t>(lua_gettop(lua), places.size());
  // A finaliser may call C while another call's arguments are being converted.
  void* const outer = vm->waiting.load(std::memory_order_relaxed);
  vm->waiting.store(__builtin_thread_pointer(), std::memory_order_relaxed);
  const result<int> returned =
      called.call(std::span{places}.first(count).subspan(first - 1), {vm, lua});
  vm->waiting.store(outer, std::memory_order_relaxed);
  if (!returned) return returned.error();
  if (vm->has_deferred.load(std::memory_order_relaxed)) [[unlikely]] {
    vm->lua = lua;
    if (const result<void> done = vm->run_deferred(); !done) return done.error();
  }
  return results;
}

result<int> call_bound(machine* vm, box& self) {
  return call(vm, std::get<lua_function>(self.held), 1, self.results);
}

result<int> push_function(machine* vm, const lua_function& found) {
  LET(pointer, found.pointer());
  LET(at, vm->push_box(found));
  vm->box_at(at)->results = results_of(found);
  vm->box_at(at)->stand_in = *mortise::value::of(pointer.inspect()).unpinned();
  return vm->protect({at}, [](lua_State* lua) { lua_pushcclosure(lua, &call_closure, 1); });
}

// The first argument is a table, which keeps the functions and constants that have been found.
result<int> get_symbol(machine* vm, box& self) {
  if (!lua_istable(vm->lua, 1)) return wrong_argument(vm, 1, "a table");
  LET(name, text_at(vm, 2));
  LET(wanted, vm->declared.find(name));
  const auto& from = std::get<mortise::library>(self.held);
  if (wanted.kind == mortise::declaration_kind::variable) {
    LET(pointer, from.address_of<lua_host>(name, *wanted.type));
    return wanted.type->is_complete() ? one(mortise::get_part<lua_host>(pointer.inspect(), 0, vm))
                                      : one(vm, pointer.inspect());
  }
  if (wanted.value == nullptr && wanted.kind != mortise::declaration_kind::function)
    return error{errc::not_found, "'" + name + "' is a type; give its name to ffi.new or ffi.cast"};
  const auto bound = wanted.value == nullptr
                         ? std::optional{from.function<lua_host>(name, *wanted.type)}
                         : std::nullopt;
  if (bound && !*bound) return bound->error();
  LET(found, bound ? push_function(vm, **bound)
                   : lua_host::make(vm, mortise::value{*wanted.value}.inspect()));
  return one(vm->protect({found, 1, 2, found}, [](lua_State* lua) {
    lua_rawset(lua, 2);
    lua_settop(lua, 1);
  }));
}

result<int> set_symbol(machine* vm, box& self) {
  LET(name, text_at(vm, 2));
  LET(wanted, vm->declared.find(name));
  if (wanted.kind != mortise::declaration_kind::variable || !wanted.type->is_complete())
    return error{errc::read_only, "'" + name + "' is not a variable that can be set"};
  LET(pointer, std::get<mortise::library>(self.held).address_of<lua_host>(name, *wanted.type));
  return none(mortise::set_part<lua_host>(pointer.inspect(), 0, 3, vm));
}

// An empty table, so that every store comes to us. Behind it is the table of what has been found.
result<int> push_library(machine* vm, const mortise::library& opened) {
  opened.keep_open();
  LET(at, vm->push_box(opened));
  return vm->protect({at}, [](lua_State* lua) {
    for (int tables = 0; tables < 4; ++tables) lua_newtable(lua);  // Each with its metatable.
    for (const auto& [table, event, function] :
         {std::tuple{5, "__index", &entry<&get_symbol>}, {3, "__newindex", &entry<&set_symbol>}}) {
      lua_pushvalue(lua, 1);
      lua_pushcclosure(lua, function, 1);
      lua_setfield(lua, table, event);
    }
    lua_setmetatable(lua, 4);
    lua_setfield(lua, 3, "__index");
    lua_setmetatable(lua, 2);
  });
}

}  // namespace

result<int> load(machine* vm, box& /*module*/) {
  LET(name, text_at(vm, 1));
  LET(opened, mortise::library::open(name));
  if (lua_toboolean(vm->lua, 2) != 0) opened.make_global();
  return one(push_library(vm, opened));
}

result<int> process_library(machine* vm, box& /*module*/) {
  LET(opened, mortise::library::open());
  return one(push_library(vm, opened));
}

result<int> call_pointer(machine* vm) {
  const auto bind = [vm]() -> result<lua_function> {
    LET(pointer, mortise::basic_cpointer<lua_host>::from(argument(vm, 1)));
    return lua_function::from_pointer(pointer);
  };
  LET(bound, bind());
  const mortise::jump_safe<lua_function> called{std::move(bound)};
  return call(vm, *called, 2, results_of(*called));
}

[[gnu::flatten]] int call_closure(lua_State* lua) { return entry<&call_bound>(lua); }
