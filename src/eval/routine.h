// Code as the loop runs it, and the objects that run: modules, cells and functions.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <mortise/eval/code.h>
#include <mortise/eval/containers.h>
#include <mortise/state/frame.h>

#include "src/eval/words.h"

namespace MORTISE_NAMESPACE::eval {

struct module : container {
  struct cached_builtin {
    value found;
    std::uint64_t table_changes = UINT64_MAX;  // when it was found
  };

  module(runtime& in, std::string_view called, value extended_by);

  // Adds one if there is none. Slots are never removed, since code has their numbers.
  std::size_t slot_of(std::string_view global);
  // Null if it has no value.
  const value* find(std::string_view global) const;

  template <class Each>
  void visit(Each each) const {
    for (const value& global : globals) each(global);
    for (const cached_builtin& builtin : builtins) each(builtin.found);
    each(extension);
  }
  void clear() noexcept;

  static constexpr const char* name = "module";
  static const object_type type;
  const std::string own_name;
  const std::uint64_t cache_key;  // no other module of its runtime has it, nor any type
  value extension;
  std::vector<value> globals;
  std::vector<cached_builtin> builtins;  // for each global, what stands in while it is unbound
  std::unordered_map<std::string, std::size_t> slots;
};

struct cell : container {
  template <class Each>
  void visit(Each each) const {
    each(held);
  }
  void clear() noexcept { held = unbound(); }

  static constexpr const char* name = "cell";
  static const object_type type;
  value held;
};

// What one name was last found as: a global of a module, or a method of a type.
struct attribute_cache {
  static std::uint64_t key_for_type(const value& of) noexcept {
    return words_of(of).tag == tag::other
               ? reinterpret_cast<std::uintptr_t>(of.heap_object()->operations)
               : words_of(of).tag;
  }

  std::uint64_t key = tag::failure;
  union {
    std::size_t slot = 0;
    const value* method;
  };
};

// An instruction whose registers, constants and globals are offsets in bytes, and whose label is
// one from the step itself.
struct step {
  // Each opcode has a handler for each of these.
  enum form : std::uint8_t {
    first,
    // C is a constant; a call or a store has a mode; or a global is loaded only for the next step
    // to take an attribute.
    second,
    third,  // C is itself an integer
    forms,
  };

  opcode op() const noexcept { return static_cast<opcode>(handler / forms); }

  std::uint16_t handler;
  std::uint16_t mode;
  std::int32_t a;
  std::int32_t b;
  std::int32_t c;
};

// Code that is linked to the globals of one module.
struct routine : object {
  static result<ref<routine>> link(runtime& in, const code& source, module& in_module);

  explicit routine(code of);

  const instruction& source_of(const step& linked) const noexcept {
    return source->instructions[static_cast<std::size_t>(&linked - steps.data())];
  }
  // The name in a `name` or `global` operand of the source.
  const value& name_in(std::int32_t operand) const noexcept {
    return constants[constant_index(operand)];
  }

  const code source;
  code_info info;
  std::vector<step> steps;
  std::vector<value> constants;
  std::vector<attribute_cache> attributes;  // one for each constant
  std::vector<ref<routine>> children;       // linked at first use
};

struct function : container {
  function(runtime& in, ref<routine> linked, module& of);

  template <class Each>
  void visit(Each each) const {
    each(owner);
    for (const value& held : defaults) each(held);
    for (const value& held : captures) each(held);
  }
  // After this a call fails.
  void clear() noexcept;

  static constexpr const char* name = "function";
  static const object_type type;
  std::int32_t plain_count;  // of arguments that need no binding; negative if there is none
  std::int32_t register_count;
  const ref<routine> body;
  // The body's, one load nearer.
  const step* const steps = body->steps.data();
  const value* const constants = body->constants.data();
  module* globals;  // `owner`; null once cleared
  value owner;
  value_array defaults;  // of the last parameters; unbound for a keyword-only one without
  value_array captures;  // cells
};

}  // namespace MORTISE_NAMESPACE::eval
