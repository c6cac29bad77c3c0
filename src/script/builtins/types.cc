// Types as values, the functions that ask about objects, and the table of builtins.
#include <map>

#include <mortise/base/impl/lazy.h>

#include "src/script/builtins/builtin.h"
#include "src/script/builtins/streams.h"
#include "src/script/ffi/ffi.h"
#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<value> type_function(const invocation& call);

result<value> make_plain_object(const invocation& /*call*/) {
  static constexpr object_operations table{"object", &mortise::detail::delete_object<object>,
                                           nullptr, [](const object& self, std::string& out) {
                                             char address[32];
                                             std::snprintf(address, sizeof address, "%p",
                                                           static_cast<const void*>(&self));
                                             out += concat("<object object at ", address, '>');
                                           }};
  return adopt(new object{table});
}

constinit type_object type_type{{"type", "object / *rest", &type_function}, {.lacking = " mro "}};
constinit type_object base_type{{"object", "", &make_plain_object}};
constinit type_object none_type{
    {"NoneType", "", [](const invocation& /*call*/) -> result<value> { return nullptr; }}};
constinit type_object function_type{{"function", "*rest", &refuse_construction}};
constinit type_object native_type{{"builtin_function_or_method", "*rest", &refuse_construction}};
constinit type_object module_type{{"module", "*rest", &refuse_construction}};
constinit type_object cdata_type{{"cdata", "*rest", &refuse_construction}};

constexpr type_object* named_types[] = {
    &str_type,   &list_type,   &dict_type,     &bytes_type, &tuple_type,     &int_type,
    &float_type, &bool_type,   &range_type,    &slice_type, &enumerate_type, &zip_type,
    &map_type,   &filter_type, &reversed_type, &type_type,  &base_type};
constexpr type_object* other_types[] = {&none_type,   &function_type,    &native_type, &module_type,
                                        &keys_type,   &values_type,      &items_type,  &cdata_type,
                                        &stream_type, &module_table_type};

type_object* as_type(const value& given) {
  object* const held = given.heap_object();
  return held != nullptr && held->operations == &type_operations ? static_cast<type_object*>(held)
                                                                 : nullptr;
}

// It takes its receiver first.
struct method_function final : native_function {
  method_function(const type_object& of, const builtin& called)
      : native_function{std::string{called.name}}, owner{of}, wrapped{called} {}

  result<value> call(runtime& in, const call_arguments& arguments) override {
    if (arguments.positional().empty() || !owner.has_instance(arguments.all[0]))
      return fail(TypeError, owner.action.name, '.', name, "() needs a '", owner.action.name, '\'');
    return wrapped.call(in, arguments.all[0], {arguments.all.subspan(1), arguments.names});
  }

  const type_object& owner;
  const builtin& wrapped;
};

using method_key = std::pair<const type_object*, std::string_view>;

// Never destroyed: other threads may run scripts while the process exits.
const std::map<method_key, value>& all_methods() {
  static constinit mortise::detail::lazy<std::map<method_key, value>> all;
  return all.get([] {
    auto* const made = new std::map<method_key, value>;
    for (const std::span<type_object* const> types :
         {std::span<type_object* const>{named_types}, std::span<type_object* const>{other_types}}) {
      for (const type_object* type : types) {
        for (const builtin_table* table : type->parts.methods) {
          for (const builtin& each : table != nullptr ? *table : builtin_table{})
            made->emplace(method_key{type, each.name}, adopt(new method_function{*type, each}));
        }
      }
    }
    return made;
  });
}

result<value> class_of(const value& given) {
  if (const exception* const thrown = as<exception>(given)) return class_value(thrown->kind);
  type_object* const found = type_for_value(given);
  if (found == nullptr) return unsupported("the type of this ", type_name(given));
  return (found == &module_table_type ? dict_type : *found).as_value();
}

result<value> type_function(const invocation& call) {
  if (call.rest.size() == 2) return unsupported("making a class with type()");
  if (!call.rest.empty()) return fail(TypeError, "type() takes 1 or 3 arguments");
  return class_of(call[0]);
}

// `derived` is None for a type that we do not model, which is none of the builtins.
result<bool> derives(const value& derived, const value& base, std::string_view asker) {
  if (const tuple* const several = as<tuple>(base)) {
    MORTISE_TRY(check_stack());
    for (const value& each : several->items) {
      MORTISE_TRY_LET(holds, derives(derived, each, asker));
      if (holds) return true;
    }
    return false;
  }
  if (!is_type(base))
    return fail(TypeError, asker, "() arg 2 must be a type, a tuple of types, or a union");
  if (as_class(derived) && as_class(base)) return is_subclass(*as_class(derived), *as_class(base));
  return derived.heap_object() == base.heap_object() || as_type(base) == &base_type ||
         (as_type(derived) == &bool_type && as_type(base) == &int_type);
}

result<value> as_value(result<bool> holds) {
  return holds ? result<value>{*holds} : std::move(holds).error();
}

result<value> is_instance(const invocation& call) {
  return as_value(derives(class_of(call[0]).value_or({}), call[1], call.name));
}

result<value> is_subclass_function(const invocation& call) {
  const tuple* const bases = as<tuple>(call[1]);
  if (!is_type(call[0]) && (bases == nullptr || bases->items.size() != 0))
    return fail(TypeError, "issubclass() arg 1 must be a class");
  return as_value(derives(call[0], call[1], call.name));
}

result<value> get_attribute_function(const invocation& call) {
  result<value> found = get_attribute(call.in, call[0], call[1]);
  return !found && call.has(2) && is_raised(found.error(), AttributeError) ? call[2]
                                                                           : std::move(found);
}

result<value> has_attribute(const invocation& call) {
  result<value> found = get_attribute(call.in, call[0], call[1]);
  return found || is_raised(found.error(), AttributeError) ? found.has_value() : std::move(found);
}

result<value> set_attribute_function(const invocation& call) {
  MORTISE_TRY(set_attribute(call.in, call[0], call[1], call.given[2]));
  return nullptr;
}

result<value> identity(const invocation& call) {
  if (call[0].heap_object() == nullptr) return unsupported("id() of a ", type_name(call[0]));
  return reinterpret_cast<std::uintptr_t>(call[0].heap_object());
}

result<value> quit(const invocation& call) {
  return raise(exception::make(call.in, SystemExit, {&call[0], 1}));
}

constexpr builtin object_functions[] = {
    {"callable", "object /",
     [](const invocation& call) -> result<value> { return is_callable(call[0]); }},
    {"delattr", "object name /", &set_attribute_function},
    {"getattr", "object name default? /", &get_attribute_function},
    {"hasattr", "object name /", &has_attribute},
    {"id", "object /", &identity},
    {"isinstance", "object types /", &is_instance},
    {"issubclass", "class types /", &is_subclass_function},
    {"setattr", "object name value /", &set_attribute_function},
    {"exit", "code?", &quit},
    {"quit", "code?", &quit},
};

}  // namespace

constexpr object_operations type_operations{
    "type", nullptr, nullptr, [](const object& self, std::string& out) {
      out += concat("<class '", static_cast<const type_object&>(self).action.name, "'>");
    }};

bool type_object::has_instance(const value& given) const noexcept {
  return type_name(given) == action.name ||
         (this == &int_type && words_of(given).tag == tag::boolean);
}

const value* type_object::find_method(std::string_view name) const {
  const auto found = all_methods().find({this == &bool_type ? &int_type : this, name});
  return found != all_methods().end() ? &found->second : nullptr;
}

result<value> refuse_construction(const invocation& call) {
  return unsupported("calling the type '", call.name, '\'');
}

type_object* type_for_value(const value& given) noexcept {
  const std::string_view name = type_name(given);
  const auto is_named = [name](const type_object* each) { return each->action.name == name; };
  if (const auto* found = std::ranges::find_if(named_types, is_named);
      found != std::end(named_types))
    return *found;
  const auto* const found = std::ranges::find_if(other_types, is_named);
  return found != std::end(other_types) ? *found : nullptr;
}

bool is_type(const value& given) noexcept { return as_type(given) != nullptr || as_class(given); }

bool is_callable(const value& given) noexcept {
  const container* const held = as_container(given);
  return is_function(given) || is_type(given) || as<native_function>(given) != nullptr ||
         is_function_pointer(given) || (held != nullptr && type_of(*held).call != nullptr);
}

const builtin* static_callable(const value& given) noexcept {
  const object* const held = given.heap_object();
  const bool is_one = held != nullptr && (held->operations == &type_operations ||
                                          held->operations == &intrinsic_operations);
  return is_one ? &static_cast<const callable_object*>(held)->action : nullptr;
}

result<void> install_builtins(const name_table& builtins) {
  // What the host has put there stands.
  const auto add = [&](std::string_view name, const value& item) -> result<void> {
    MORTISE_TRY_LET(is_taken, builtins.contains(name));
    return is_taken ? result<void>{} : builtins.set(name, item);
  };
  for (const builtin_table table :
       {builtin_table{object_functions}, number_functions, string_functions, sequence_functions,
        iterator_functions, stream_functions}) {
    for (const builtin& each : table) MORTISE_TRY(add(each.name, make_native(each)));
  }
  for (type_object* type : named_types) MORTISE_TRY(add(type->action.name, type->as_value()));
#define MORTISE_CLASS(name, base) name,
  for (const exception_class kind : {MORTISE_EXCEPTION_CLASSES(MORTISE_CLASS)}) {
    if (kind != InterpreterClosed && kind != UnsupportedError)
      MORTISE_TRY(add(name_of(kind), class_value(kind)));
  }
#undef MORTISE_CLASS
  MORTISE_TRY(add("IOError", class_value(OSError)));
  return add("__debug__", true);
}

}  // namespace MORTISE_NAMESPACE::script
