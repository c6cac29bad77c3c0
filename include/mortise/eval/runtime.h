// The loop's state in one interpreter: its collector, its stacks and its view of the builtins.
//
// The interpreter owns the runtime. When the interpreter closes, it frees the runtime and the
// runtime's objects. Only an attached thread may use a runtime.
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
  // The runtime of the calling thread's interpreter, created at first use.
  static result<runtime&> current();

  // Only current() should call this.
  explicit runtime(runtime_parts* parts) noexcept : parts_{parts} {}
  runtime(const runtime&) = delete;
  ~runtime();

  // A module's attributes are the globals of the code that runs in the module. If there is an
  // `extension`, its type handles reads of attributes that are not globals, and all attribute
  // stores.
  result<value> make_module(std::string_view name, const value& extension = {});
  // Sets a global.
  result<void> define(const value& module, std::string_view name, const value& item);
  result<value> make_function(const code& body, const value& module);
  // Makes a function of `body` and calls the function with no arguments.
  result<value> run(const code& body, const value& module);

  result<value> call(const value& callee, const call_arguments& arguments);
  template <class... Arguments>
  result<value> operator()(const value& callee, const Arguments&... arguments) {
    const value all[] = {value{arguments}..., {}};
    return call(callee, {std::span{all, sizeof...(Arguments)}});
  }

  // Converts a value from outside the loop to a form that the loop can hold: a value::list becomes
  // a tuple, and a list of named values becomes a dict. Fails for another interpreter's container.
  result<value> admit(const value& given);
  // Whether the value is one of this runtime's containers, which admit() would return as it is.
  bool owns(const value& given) const noexcept;

  // Frees unreachable cycles, and returns how many objects they contained. A collection also runs
  // automatically, at the first checkpoint after the number of containers has doubled.
  std::size_t collect();
  std::size_t container_count() const noexcept;
  // Registers a cdata, or the cdata that a pointer points into, with the collector, in case its
  // pins form a cycle that includes no container. If the cdata holds pins, it then stays alive
  // until the first collection after its last use.
  void watch(const datum& changed);

  // `rules` must outlive the runtime, and must be set before any code runs.
  void set_dialect(const dialect& rules) noexcept;

  runtime_parts& parts() const noexcept { return *parts_; }

 private:
  runtime_parts* parts_;  // owned
};

// The extension that was passed to make_module(), which may be None. Returns null if the value is
// not a module.
const value* extension_of(const value& module) noexcept;
// Whether the value is a bytecode function.
bool is_function(const value& given) noexcept;

}  // namespace MORTISE_NAMESPACE::eval
