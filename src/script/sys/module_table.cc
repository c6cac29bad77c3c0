// sys.modules. The interpreter's table is no dict, so each use works on a copy, and writes it back.
#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

name_table modules() { return *interpreter::current()->modules(); }

result<value> copy_modules(runtime& in) {
  value made = dict::make(in);
  MORTISE_TRY_LET(names, modules().names());
  for (const std::string& name : names) {
    MORTISE_TRY_LET(module, in.admit(*modules().get(name)));
    MORTISE_TRY(as<dict>(made)->set(name, module));
  }
  return made;
}

result<void> write_back(const dict& copy) {
  std::size_t position = 0;
  for (dict::entry next; (next = copy.next(position)).key != nullptr;) {
    if (!is_text(*next.key)) return unsupported("a key of sys.modules that is no str");
    MORTISE_TRY(modules().set(bytes_of(*next.key), *next.item));
  }
  MORTISE_TRY_LET(names, modules().names());
  for (const std::string& name : names) {
    if (*copy.find(name) == nullptr) MORTISE_TRY(modules().erase(name));
  }
  return {};
}

struct module_table : holder<1> {
  static std::size_t on_length(const container& /*self*/) {
    return interpreter::current() ? modules().names()->size() : 0;
  }
  static result<std::string> on_repr(const container& /*self*/) {
    MORTISE_TRY_LET(in, runtime::current());
    MORTISE_TRY_LET(copy, copy_modules(in));
    return repr(copy);
  }
  static result<value> on_get_item(runtime& in, const value& /*self*/, const value& key) {
    MORTISE_TRY_LET(copy, copy_modules(in));
    return get_item(in, copy, key);
  }
  static result<void> on_set_item(runtime& in, const value& /*self*/, const value& key,
                                  const value* item) {
    MORTISE_TRY_LET(copy, copy_modules(in));
    MORTISE_TRY(item != nullptr ? set_item(in, copy, key, *item) : delete_item(in, copy, key));
    return write_back(*as<dict>(copy));
  }
  static result<value> on_iterate(runtime& in, const value& /*self*/) {
    MORTISE_TRY_LET(copy, copy_modules(in));
    return iterate(in, copy);
  }

  static constexpr const char* name = "module table";
  static const object_type type;
};
constexpr object_type module_table::type = type_for<module_table>();

result<value> as_dict_would(const invocation& call) {
  MORTISE_TRY_LET(copy, copy_modules(call.in));
  MORTISE_TRY_LET(method, get_attribute(call.in, copy, call.name));
  MORTISE_TRY_LET(returned, call.in.call(method, call.arguments));
  MORTISE_TRY(write_back(*as<dict>(copy)));
  return std::move(returned);
}

constexpr builtin methods[] = {
    {"copy", "*rest", &as_dict_would},   {"get", "*rest", &as_dict_would},
    {"items", "*rest", &as_dict_would},  {"keys", "*rest", &as_dict_would},
    {"pop", "*rest", &as_dict_would},    {"setdefault", "*rest", &as_dict_would},
    {"values", "*rest", &as_dict_would},
};
constexpr builtin_table table_methods = methods;

}  // namespace

constinit type_object module_table_type{
    {module_table::name, "*rest", &refuse_construction},
    {{&table_methods}, nullptr, " clear fromkeys popitem update "}};

value make_module_table(runtime& in) { return make_holder<module_table>(in, {}); }

result<value> copy_if_module_table(runtime& in, const value& given) {
  return as<module_table>(given) != nullptr ? copy_modules(in) : given;
}

}  // namespace MORTISE_NAMESPACE::script
