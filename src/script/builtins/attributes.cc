// The attributes of builtin values. One that CPython has and we lack is refused, not missing.
#include "src/script/builtins/builtin.h"
#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

using answer = std::optional<result<value>>;

// It holds the method, and then the receiver.
struct bound_method : holder<2> {
  static result<value> on_call(runtime& in, const value& self, const call_arguments& arguments) {
    const auto& [method, receiver] = as<bound_method>(self)->held;
    const jump_safe<value_array> kept;
    value_array& all = *kept;
    MORTISE_TRY(all.push_back(receiver));
    for (const value& each : arguments.all) MORTISE_TRY(all.push_back(each));
    return in.call(method, {all, arguments.names});
  }
  static result<bool> on_equals(const container& self, const value& other) {
    const bound_method* const second = as<bound_method>(other);
    const auto is_same = [](const value& a, const value& b) {
      return words_of(a).tag == words_of(b).tag && words_of(a).payload == words_of(b).payload;
    };
    return second != nullptr &&
           std::ranges::equal(static_cast<const bound_method&>(self).held, second->held, is_same);
  }
  static result<std::uint64_t> on_hash(const container& self) {
    return hash(static_cast<const bound_method&>(self).held[0]);
  }

  static constexpr bool is_native = true;
  static constexpr const char* name = "builtin_function_or_method";
  static const object_type type;
};
constexpr object_type bound_method::type = type_for<bound_method>();

answer exception_attribute(runtime& in, const value& of, std::string_view name) {
  const exception& thrown = *as<exception>(of);
  const std::span<const value> items = thrown.items();
  value first = items.empty() ? value{} : items[0];
  if (name == "__traceback__") return make_traceback(in, of);
  if (name == "__suppress_context__") return thrown.hides_context;
  if (thrown.kind == StopIteration && name == "value") return first;
  if (thrown.kind == SystemExit && name == "code")
    return items.size() > 1 ? thrown.arguments : first;
  if (is_subclass(thrown.kind, OSError)) {
    if (name == "errno" || name == "strerror")
      return items.size() == 2 ? items[name != "errno"] : value{};
    if (name == "filename") return thrown.filename;
  }
  constexpr std::pair<exception_class, std::string_view> lacking[] = {
      {BaseException, " add_note with_traceback "},
      {OSError, " characters_written filename2 "},
      {ImportError, " msg name name_from path "},
      {NameError, " name "},
      {AttributeError, " name obj "},
      {SyntaxError, " end_lineno end_offset filename lineno msg offset print_file_and_line text "},
      {UnicodeError, " encoding end object reason start "}};
  for (const auto& [kind, names] : lacking) {
    if (is_subclass(thrown.kind, kind) && is_among(names, name))
      return unsupported_attribute(of, name);
  }
  return std::nullopt;
}

answer data_attribute(const value& of, std::string_view name) {
  const std::size_t part = name == "start" ? 0 : name == "stop" ? 1 : name == "step" ? 2 : 3;
  if (const range* const numbers = as<range>(of); numbers != nullptr && part < 3)
    return make_integer(part == 0 ? numbers->start : part == 1 ? numbers->stop : numbers->step);
  if (const slice* const bounds = as<slice>(of); bounds != nullptr && part < 3)
    return bounds->parts[part];
  if (name != "__name__") return std::nullopt;
  if (const builtin* const constructor = static_callable(of)) return constructor->name;
  const bound_method* const bound = as<bound_method>(of);
  if (const auto* const native = as<native_function>(bound != nullptr ? bound->held[0] : of))
    return native->name;
  return std::nullopt;
}

answer class_attribute(const value& of, const type_object& type, std::string_view name) {
  const builtin_table own =
      type.parts.class_methods != nullptr ? *type.parts.class_methods : builtin_table{};
  if (const auto found = std::ranges::find(own, name, &builtin::name); found != own.end())
    return make_native(*found);
  if (is_among(type.parts.lacking, name)) return unsupported_attribute(of, name);
  return std::nullopt;
}

}  // namespace

error unsupported_attribute(const value& of, std::string_view name) {
  return unsupported(
      "the attribute '", name, "' of ",
      is_type(of) ? repr(of).value_or({}) : concat("a '", type_name(of), "' object"));
}

answer builtin_attribute(runtime& in, const value& of, std::string_view name) {
  if (answer found = as<exception>(of) != nullptr ? exception_attribute(in, of, name)
                                                  : data_attribute(of, name))
    return found;
  if (name == "__class__" && as<exception>(of) != nullptr)
    return class_value(as<exception>(of)->kind);
  const value* const extension = extension_of(of);
  if (extension != nullptr && is_none(*extension) && name != "__getattr__" &&
      get_attribute(in, of, "__getattr__"))
    return unsupported("a module's __getattr__");
  if (is_dunder(name) && name != "__name__" && (extension == nullptr || is_none(*extension)))
    return unsupported_attribute(of, name);
  if (is_type(of)) {
    const auto* const type =
        as_class(of) ? nullptr : static_cast<const type_object*>(of.heap_object());
    if (const value* const method = type != nullptr ? type->find_method(name) : nullptr)
      return *method;
    if (answer found = type != nullptr ? class_attribute(of, *type, name) : std::nullopt)
      return found;
    return unsupported_attribute(of, name);
  }
  const type_object* const type = type_for_value(of);
  if (type == nullptr) return std::nullopt;
  if (const value* const method = type->find_method(name))
    return make_holder<bound_method>(in, {*method, of});
  return class_attribute(of, type == &bool_type ? int_type : *type, name);
}

}  // namespace MORTISE_NAMESPACE::script
