// How the module's functions read their arguments and give their results.
#pragma once

#include "machine.h"

// Declares `name` as the value of a result, or returns its error.
#define LET(name, ...)                              \
  auto name##_result = (__VA_ARGS__);               \
  if (!name##_result) return name##_result.error(); \
  auto& name = *name##_result /* NOLINT(bugprone-macro-parentheses): a declarator */

inline datum argument(machine* vm, int at) { return lua_host::inspect(vm, at); }
inline bool is_given(machine* vm, int at) { return !lua_isnoneornil(vm->lua, at); }

// How a function ends: with the value on top of the stack, or with none.
inline result<int> one(const result<int>& pushed) { return pushed ? result<int>{1} : pushed; }
inline result<int> one(machine* vm, const datum& inspected) {
  return one(lua_host::make(vm, inspected));
}
inline result<int> none(const result<void>& done) { return done ? result<int>{0} : done.error(); }

inline error wrong_argument(machine* vm, int at, const char* wanted) {
  const bool is_float = argument(vm, at).kind == value_kind::real;
  return {errc::type_mismatch, "argument " + std::to_string(at) + " must be " + wanted + ", got " +
                                   (is_float ? "float" : luaL_typename(vm->lua, at))};
}

template <class Integer>
result<Integer> integer_at(machine* vm, int at) {
  if (lua_isinteger(vm->lua, at) == 0) return wrong_argument(vm, at, "an integer");
  return mortise::value::of(argument(vm, at)).as<Integer>();
}

// C text, with LuaJIT's `[?]` as C's `[]`.
inline result<std::string> text_at(machine* vm, int at) {
  if (lua_type(vm->lua, at) != LUA_TSTRING) return wrong_argument(vm, at, "a string");
  std::string text{argument(vm, at).string.view()};
  for (std::size_t mark = 0; (mark = text.find("[?]", mark)) != std::string::npos;)
    text[++mark] = ' ';
  return text;
}

// libraries.cc
result<int> load(machine* vm, box& module);
result<int> process_library(machine* vm, box& module);
// Calls the function pointer that is the first argument, with the rest.
result<int> call_pointer(machine* vm);
