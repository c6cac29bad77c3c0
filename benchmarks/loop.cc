// The eval loop on bytecode that is written by hand, beside the same programs in Lua 5.4.
#include <mortise/eval.h>
#include <mortise/state.h>

#include <lua5.4/lua.hpp>
#include <memory>

#include "benchmarks/table.h"

using namespace mortise::eval;
using enum opcode;
using mortise::value;

namespace {

code_builder function_of_n(int registers) {
  code_builder made{"f", {{"n"}}};
  made.new_registers(registers);
  return made;
}

// if n < 2: return n
// return f(n - 1) + f(n - 2)
code fibonacci() {
  code_builder b = function_of_n(3);
  const label deeper = b.new_label();
  b.emit(jump_if_less, deeper, 0, b.constant(2), 1);
  b.emit(return_, {}, {}, 0);
  b.place(deeper);
  for (const int place : {1, 2}) {
    b.emit(load_global, place, b.constant("f"));
    b.emit(subtract, place + 1, 0, b.constant(place));
    b.emit(call, place, place, 1);
  }
  b.emit(add, 1, 1, 2);
  b.emit(return_, {}, {}, 1);
  return std::move(b).finish().value();
}

// total = start; i = 0
// while i < n: BODY; i += 1
// return total
template <class Body>
code while_loop(const value& start, Body body) {
  code_builder b = function_of_n(4);
  const label done = b.new_label();
  b.emit(move, 1, {}, b.constant(start));
  b.emit(move, 2, {}, b.constant(0));
  b.emit(load_global, 4, b.constant("items"));
  b.emit(jump_if_less, done, 2, 0, 1);
  const label again = b.here();
  body(b);
  b.emit(add, 2, 2, b.constant(1));
  b.emit(jump_if_less, again, 2, 0);
  b.place(done);
  b.emit(return_, {}, {}, 1);
  return std::move(b).finish().value();
}

std::string lua_loop(const std::string& start, const std::string& body) {
  return "local total, i, items = " + start + ", 0, items while i < n do " + body +
         " i = i + 1 end return total";
}

void add_program(const char* column, const code& ours, const std::string& in_lua, int n) {
  const std::shared_ptr<lua_State> lua{luaL_newstate(), &lua_close};
  const std::string source =
      "items = {} for i = 1, 1000 do items[i] = i - 1 end function f(n) " + in_lua + " end";
  if (luaL_dostring(lua.get(), source.c_str()) != LUA_OK)
    throw std::runtime_error{lua_tostring(lua.get(), -1)};
  const auto run_lua = [lua, n] {
    lua_settop(lua.get(), 0);
    lua_getglobal(lua.get(), "f");
    lua_pushinteger(lua.get(), n);
    lua_call(lua.get(), 1, 1);
    return lua_tonumber(lua.get(), -1);
  };
  const double expected = run_lua();
  measure({"program", "Lua 5.4", column, true}, [=] { return run_lua() == expected; });

  runtime& vm = runtime::current().value();
  const value module = vm.make_module("benchmark").value();
  const value f = vm.make_function(ours, module).value();
  const value items = list::make(vm, items_of(vm, range::make(vm, 0, 1000).value()).value());
  for (const auto& [name, global] : {std::pair{"f", f}, {"items", items}})
    mortise::eval::set_attribute(vm, module, name, &global).value();
  measure({"program", "Mortise", column},
          [=, &vm] { return vm(f, n)->as<double>().value() == expected; });
}

}  // namespace

int main(int argc, char** argv) {
  const auto scope = mortise::interpreter::create().value().attach().value();
  add_program("fib(15)", fibonacci(), "if n < 2 then return n end return f(n - 1) + f(n - 2)", 15);
  add_program("1,000 integers",
              while_loop(0,
                         [](code_builder& b) {
                           b.emit(multiply, 3, 2, 2);
                           b.emit(modulo, 3, 3, b.constant(7));
                           b.emit(add, 1, 1, 3);
                         }),
              lua_loop("0", "total = total + i * i % 7"), 1000);
  add_program("1,000 reals",
              while_loop(0.0,
                         [](code_builder& b) {
                           b.emit(multiply, 3, 1, b.constant(0.5));
                           b.emit(add, 1, 3, 2);
                         }),
              lua_loop("0.0", "total = total * 0.5 + i"), 1000);
  add_program("1,000 items",
              while_loop(0,
                         [](code_builder& b) {
                           b.emit(opcode::get_item, 3, 4, 2);
                           b.emit(add, 1, 1, 3);
                         }),
              "local total, i, items = 0, 1, items while i <= n do total = total + items[i] i = i "
              "+ 1 end return total",
              1000);
  return run_benchmarks(argc, argv);
}
