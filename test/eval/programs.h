// Bytecode written by hand. The Python above each is what it stands for, line by line.
#pragma once

#include <mortise/eval.h>
#include <mortise/state.h>

#include <string>
#include <vector>

#include "test/support/check.h"

using namespace mortise;
using namespace mortise::eval;
// In a namespace of their own, since the C library has a raise() too.
namespace opcodes {
using enum opcode;
}
using namespace opcodes;

struct with_runtime {
  const interpreter interp = interpreter::create().value();
  const attached scope = interp.attach().value();
  runtime& vm = runtime::current().value();
  const value main = vm.make_module("main").value();

  void set(const char* name, const value& global) const {
    eval::set_attribute(vm, main, name, &global).value();
  }
  // Makes it a global too.
  value define(const code& body) const {
    const value made = vm.make_function(body, main).value();
    set(body->name.c_str(), made);
    return made;
  }
};

inline code_builder function_of(const char* name, std::vector<std::string> parameters = {},
                                int registers = 8) {
  code_builder made{name, {std::move(parameters)}};
  made.new_registers(registers);
  made.at_line(2);
  return made;
}

inline code finished(code_builder& made) { return std::move(made).finish().value(); }

inline std::string shown(const result<value>& outcome) {
  return outcome ? repr(*outcome).value() : outcome.error().message();
}

// def NAME():
//   return CALLEE()
inline code calling(const char* name, const char* callee) {
  code_builder b = function_of(name);
  b.emit(load_global, 0, b.constant(callee));
  b.emit(call, 0, 0, 0);
  b.emit(return_, {}, {}, 0);
  return finished(b);
}

// def fib(n):
//   if n < 2: return n
//   return fib(n - 1) + fib(n - 2)
inline code fibonacci() {
  code_builder b = function_of("fib", {"n"}, 3);
  const label deeper = b.new_label();
  b.emit(jump_if_less, deeper, 0, b.constant(2), 1);
  b.emit(return_, {}, {}, 0);
  b.place(deeper);
  b.at_line(3);
  for (const int place : {1, 2}) {
    b.emit(load_global, place, b.constant("fib"));
    b.emit(subtract, place + 1, 0, b.constant(place));
    b.emit(call, place, place, 1);
  }
  b.emit(add, 1, 1, 2);
  b.emit(return_, {}, {}, 1);
  return finished(b);
}

// def total(items):
//   for item in items:
//     sum += item          # from 0
//   return sum
inline code summing() {
  code_builder b = function_of("total", {"items"});
  const label done = b.new_label();
  b.emit(move, 1, {}, b.constant(0));
  b.emit(move, 3, {}, 0);
  b.emit(begin_loop, {}, 3);
  b.emit(next_item, done, 3, 2, 1);
  const label body = b.here();
  b.at_line(3);
  b.emit(add, 1, 1, 2, 1);
  b.at_line(2);
  b.restart_line();
  b.emit(next_item, body, 3, 2);
  b.place(done);
  b.at_line(4);
  b.emit(return_, {}, {}, 1);
  return finished(b);
}

// def g():
//   raise ValueError("bad")
inline code raising() {
  code_builder b = function_of("g");
  b.emit(move, 0, {}, b.constant(class_value(exception_class::ValueError)));
  b.emit(move, 1, {}, b.constant("bad"));
  b.emit(call, 0, 0, 1);
  b.emit(opcode::raise, 0);
  return finished(b);
}

// def f():
//   try:
//     g()
//   except CAUGHT:
//     return handle()
inline code catching(exception_class caught) {
  code_builder b = function_of("f");
  const label handler = b.new_label();
  const label unmatched = b.new_label();
  b.emit(nop);
  b.at_line(3);
  const label start = b.here();
  b.emit(load_global, 1, b.constant("g"));
  b.emit(call, 1, 1, 0);
  b.emit(return_, {}, {}, b.constant({}));
  b.place(handler);
  b.at_line(4);
  b.emit(move, 1, {}, b.constant(class_value(caught)));
  b.emit(jump_if_matches, unmatched, 0, 1, 1);
  b.at_line(5);
  b.emit(load_global, 1, b.constant("handle"));
  b.emit(call, 1, 1, 0);
  b.emit(return_, {}, {}, 1);
  b.place(unmatched);
  b.at_line(4);
  b.emit(reraise, 0);
  b.add_handler(start, handler, handler, 0);
  b.add_handling(handler, unmatched, 0);
  return finished(b);
}

// def counter(count):
//   def bump(by=1): nonlocal count; count += by; return count
//   return bump
inline code counting() {
  code_builder inner = function_of("bump", {"by"});
  const int count = inner.capture({true, 0});
  inner.emit(load_capture, 1, count, inner.constant("count"));
  inner.emit(add, 1, 1, 0, 1);
  inner.emit(store_capture, 1, count);
  inner.emit(return_, {}, {}, 1);
  code_builder b = function_of("counter", {"count"});
  b.emit(make_cell, 0);
  b.emit(move, 1, {}, b.constant(1));
  b.emit(make_function, b.child(finished(inner)), 1, 1);
  b.emit(return_, {}, {}, 1);
  return finished(b);
}

// def shuffle(n):
//   first, *rest = [n, "two", (3, 4.5)]
//   table = {"rest": rest, first: f"{n}!"}; table["rest"].extend(rest[::-1]); del table[n]
//   return table
inline code shuffling() {
  code_builder b = function_of("shuffle", {"n"});
  b.emit(move, 1, {}, 0);
  b.emit(move, 2, {}, b.constant("two"));
  b.emit(move, 3, {}, b.constant(value::list({3, 4.5})));
  b.emit(make_list, 1, 1, 3);
  b.emit(unpack, 1, 1, 2, 2);
  b.emit(move, 3, {}, b.constant("rest"));
  b.emit(move, 4, {}, 2);
  b.emit(move, 5, {}, 1);
  b.emit(move, 6, {}, 0);
  b.emit(move, 7, {}, b.constant("!"));
  b.emit(make_text, 6, 6, 2);
  b.emit(make_dict, 3, 3, 4);
  b.emit(opcode::get_item, 4, 3, b.constant("rest"));
  b.emit(unbind, {}, 5, 2);
  b.emit(move, 7, {}, b.constant(-1));
  b.emit(make_slice, 5, 5);
  b.emit(opcode::get_item, 5, 2, 5);
  b.emit(append, 4, 5, {}, 1);
  b.emit(opcode::delete_item, {}, 3, 0);
  b.emit(return_, {}, {}, 3);
  return finished(b);
}

// def spin():
//   while True: pass
inline code spinning() {
  code_builder b = function_of("spin");
  b.emit(jump, b.here());
  return finished(b);
}
