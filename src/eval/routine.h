// Bytecode in the linked form that the loop runs, and the objects that running code needs: modules,
// cells and functions.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <mortise/eval/code.h>
#include <mortise/eval/containers.h>
#include <mortise/state/frame.h>
#include <mortise/types/field_cache.h>

#include "src/eval/words.h"

namespace MORTISE_NAMESPACE::eval {

struct module : container {
  struct cached_builtin {
    value found;
    // The interpreter's counter at the time of the lookup.
    std::uint64_t table_changes = UINT64_MAX;
  };

  module(runtime& in, std::string_view called, value extended_by);

  // Returns the global's slot, adding a slot if there is none. Slots are never removed, because
  // linked code refers to them by number.
  std::size_t slot_of(std::string_view global);
  // Returns null if the global is missing or unbound.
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
  // Identifies the module in an attribute_cache. It differs from the key of every type, and of
  // every other module in the runtime.
  const std::uint64_t cache_key;
  value extension;
  std::vector<value> globals;
  // For each slot, the builtin that is used while the global is unbound.
  std::vector<cached_builtin> builtins;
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

// The result of the last lookup of one attribute name: a global of a module, or a method of a type.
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

// A linked instruction. Its register, constant and global operands are byte offsets, and its label
// is a byte offset from the step itself.
struct step {
  // Each opcode has one handler in the loop for each form.
  enum form : std::uint8_t {
    first,
    // Operand C is a constant; or a call or store_global has a nonzero mode; or a load_global is
    // followed by a step that replaces the global with one of its attributes.
    second,
    third,  // operand C is an immediate integer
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
  // The name that a `name` or `global` operand of an unlinked instruction refers to.
  const value& name_in(std::int32_t operand) const noexcept {
    return constants[constant_index(operand)];
  }

  const code source;
  code_info info;
  std::vector<step> steps;
  std::vector<value> constants;
  std::vector<attribute_cache> attributes;  // one for each constant
  std::vector<field_cache> fields;          // likewise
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
  // Calling the function fails after clear().
  void clear() noexcept;

  static constexpr const char* name = "function";
  static const object_type type;
  // The number of positional arguments that a call can pass without bind_arguments(). Negative if
  // every call needs binding.
  std::int32_t plain_argument_count;
  std::int32_t register_count;
  const ref<routine> body;
  // Cached from `body`, to save a load on each call.
  const step* const steps = body->steps.data();
  const value* const constants = body->constants.data();
  module* globals;  // the module that `owner` holds; null after clear()
  value owner;
  // The defaults of the last parameters. A keyword-only parameter that has no default is unbound
  // here.
  value_array defaults;
  value_array captures;  // cells
};

}  // namespace MORTISE_NAMESPACE::eval
