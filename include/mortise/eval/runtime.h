// What the loop keeps in one interpreter: its collector, its stacks and its view of the builtins.
//
// The interpreter owns it, and frees it and all its objects when it closes. Only an attached
// thread may use it.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <mortise/eval/code.h>
#include <mortise/eval/objects.h>

namespace MORTISE_NAMESPACE::eval {

class dialect;
struct runtime_parts;

class runtime {
 public:
  // That of the calling thread's interpreter, made at first use.
  static result<runtime&> current();

  // For current() alone.
  explicit runtime(runtime_parts* parts) noexcept : parts_{parts} {}
  runtime(const runtime&) = delete;
  ~runtime();

  // A module's attributes are the globals of the code that is run in it.
  // The type of an `extension` answers for attributes that are not globals, and for every store.
  result<value> make_module(std::string_view name, const value& extension = {});
  // Sets a global.
  result<void> define(const value& module, std::string_view name, const value& item);
  result<value> make_function(const code& body, const value& module);
  // Calls it, with no arguments.
  result<value> run(const code& body, const value& module);

  result<value> call(const value& callee, const call_arguments& arguments);
  template <class... Arguments>
  result<value> operator()(const value& callee, const Arguments&... arguments) {
    const value all[] = {value{arguments}..., {}};
    return call(callee, {std::span{all, sizeof...(Arguments)}});
  }

  // A value from outside, as the loop can hold it: a value::list becomes a tuple, and a named one a
  // dict. Another interpreter's container is an error.
  result<value> admit(const value& given);

  // Frees the cycles that nothing else reaches, and gives the count of objects in them. It also
  // runs at the first checkpoint after the containers have doubled.
  std::size_t collect();
  std::size_t container_count() const noexcept;
  // Shows the collector a cdata or what a pointer points into, in case its pins make a cycle with
  // no container in it. If it has any, it then lives until the first collection after its last use.
  void watch(const datum& changed);

  // It must outlive the runtime, and be set before any code runs.
  void set_dialect(const dialect& rules) noexcept;

  runtime_parts& parts() const noexcept { return *parts_; }

 private:
  runtime_parts* parts_;  // owned
};

// What a module was made with, which may be None. Null for any other value.
const value* extension_of(const value& module) noexcept;
// Whether it is a function of bytecode.
bool is_function(const value& given) noexcept;

}  // namespace MORTISE_NAMESPACE::eval
