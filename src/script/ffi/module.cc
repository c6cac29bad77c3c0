// The module itself, its declarations and its libraries.
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// A library is a module whose attributes are looked up at first use. It holds the ffi_state.
struct library_extension : holder<1> {
  // Null unless the value is a library.
  static const library* in_value(const value& given) {
    const value* const extension = extension_of(given);
    const auto* const own = extension != nullptr ? as<library_extension>(*extension) : nullptr;
    return own != nullptr ? &own->opened : nullptr;
  }
  static error about_symbol(const type_registry& all, std::string_view symbol, const error& cause) {
    const bool is_absent = cause.code() == errc::not_found || !all.find(symbol);
    return is_absent ? fail(AttributeError, cause.message()) : cause;
  }
  static result<basic_ffi<script_host>&> ffi_of(const value& module) {
    ffi_state* const state = as<ffi_state>(as<library_extension>(*extension_of(module))->held[0]);
    if (state == nullptr) return fail(RuntimeError, "the library has been collected");
    return state->ffi;
  }
  static result<value> on_get_attribute(runtime& in, const value& module, std::string_view wanted) {
    MORTISE_TRY_LET(ffi, ffi_of(module));
    result<value> found = ffi.symbol(*in_value(module), wanted, &in);
    if (found && !ffi.is_variable(wanted)) MORTISE_TRY(in.define(module, wanted, *found));
    return found ? found : about_symbol(ffi, wanted, found.error());
  }
  static result<void> on_set_attribute(runtime& in, const value& module, std::string_view changed,
                                       const value* item) {
    MORTISE_TRY_LET(ffi, ffi_of(module));
    if (item == nullptr) return fail(AttributeError, '\'', changed, "' cannot be deleted");
    const result<void> done = ffi.set_symbol(*in_value(module), changed, *item, &in);
    return done ? done : about_symbol(ffi, changed, done.error());
  }

  static constexpr const char* name = "library";
  static const object_type type;
  library opened;
};
constexpr object_type library_extension::type = type_for<library_extension>();

struct cffi_adapter {
  using host = script_host;
  using invocation = script::invocation;
  static constexpr auto ffi = &ffi_state::of;
  static constexpr auto declaring_ffi = &ffi_state::of;
  static constexpr auto type = &type_argument;
  static constexpr auto as_buffer = &make_buffer;
  static const library* library_in(const invocation& call) {
    return library_extension::in_value(call[0]);
  }
  static runtime* context(const invocation& call) { return &call.in; }
  static runtime* lasting_context(const invocation& /*call*/) { return nullptr; }
  static result<value> as_list(const invocation& call, const value& array) {
    value_array items;
    MORTISE_TRY(items.reserve(array_length(array.inspect()).value_or(0)));
    const auto append = [&](std::size_t /*index*/, value item) {
      (void)items.push_back(std::move(item));
    };
    MORTISE_TRY(c_operations::for_each_element(array, append, &call.in));
    return list::make(call.in, std::move(items));
  }
  static error no_such_field(const invocation& /*call*/, const error& cause) {
    return fail(KeyError, cause.message());
  }
};

result<value> open_library(const invocation& call) {
  MORTISE_TRY_LET(flags, call.count(1));
  MORTISE_TRY_LET(name, is_text(call[0]) ? system_text(call[0]) : std::string{});
  const value given = is_text(call[0]) ? value::bytes(name) : call[0];
  MORTISE_TRY_LET(opened, open_for_dlopen(given.inspect(), flags));
  opened.keep_open();
  return call.in.make_module(opened.path(),
                             make_holder<library_extension>(call.in, {call.self}, opened));
}

result<value> declare(const invocation& call) {
  MORTISE_TRY_LET(text, call.text(0));
  MORTISE_TRY_LET(pack,
                  is_none(call[2]) ? std::size_t{is_true(call[1])} : call[2].as<std::size_t>());
  MORTISE_TRY(ffi_state::of(call).declare(text, {pack}));
  return nullptr;
}

// `given` is several str, or one list or tuple of them, or None.
result<std::vector<std::string>> texts_in(std::span<const value> given) {
  if (given.size() == 1 && as_sequence(given[0]) != nullptr) given = as_sequence(given[0])->items;
  std::vector<std::string> made;
  for (const value& each : given.size() == 1 && is_none(given[0]) ? given.first(0) : given) {
    MORTISE_TRY_LET(text, system_text(each));
    made.push_back(std::move(text));
  }
  return made;
}

result<value> import_headers(const invocation& call) {
  MORTISE_TRY_LET(headers, texts_in(call.arguments.positional()));
  MORTISE_TRY_LET(folders, texts_in({&call[1], 1}));
  MORTISE_TRY_LET(definitions, texts_in({&call[2], 1}));
  MORTISE_TRY_LET(state, session_state::current());
  if (!state.chosen.folder.empty()) folders.push_back(state.chosen.folder);
  MORTISE_TRY(ffi_state::of(call).import_headers(headers, {folders, definitions}));
  return nullptr;
}

result<value> get_windows_error(const invocation& call) {
  if (facts_of(target::native).system != system_kind::windows)
    return fail(AttributeError, "ffi.getwinerror() is only for Windows");
  MORTISE_TRY_LET(given, call.count(0, -1));
  const std::uint32_t code = given == -1 ? saved_last_error() : static_cast<std::uint32_t>(given);
  const value parts[] = {code, last_error_message(code)};
  MORTISE_TRY_LET(both, copy_of(parts));
  return tuple::make(call.in, std::move(both));
}

constexpr builtin module_builtins[] = {
    {"callback", "cdecl python_callable error? onerror? * leaves_c?", &make_callback},
    {"cdef", "csource * packed? pack?", &declare},
    {"dlopen", "name flags?", &open_library},
    {"getwinerror", "code?", &get_windows_error},
    {"header", "name / *more include_dirs? defines?", &import_headers},
    {"typeof", "cdecl", &type_function},
    {"wrap", "function / * names? defaults? out? inout? errcheck? keep_lock?", &wrap_function},
};

}  // namespace

constexpr object_type ffi_state::type = type_for<ffi_state>();

result<value> ffi_state::on_get_attribute(runtime& /*in*/, const value& module,
                                          std::string_view wanted) {
  return wanted == "errno" ? result<value>{saved_errno()} : missing_attribute(module, wanted);
}

result<void> ffi_state::on_set_attribute(runtime& /*in*/, const value& /*module*/,
                                         std::string_view changed, const value* item) {
  if (changed != "errno" || item == nullptr)
    return fail(AttributeError, "only ffi.errno can be set");
  MORTISE_TRY_LET(number, item->as<int>());
  set_saved_errno(number);
  return {};
}

result<value> make_ffi_module(runtime& in) {
  const value state = make_holder<ffi_state>(in, {dict::make(in)});
  MORTISE_TRY_LET(module, in.make_module("ffi", state));
  for (const builtin_table table :
       {builtin_table{module_builtins}, {cffi_functions<cffi_adapter>::all<builtin>}}) {
    for (const builtin& each : table)
      MORTISE_TRY(in.define(module, each.name, make_native(each, state)));
  }
  for (const auto& [name, flag] : dlopen_flags()) MORTISE_TRY(in.define(module, name, flag));
  MORTISE_TRY(in.define(module, "NULL", static_cast<void*>(nullptr)));
  return std::move(module);
}

}  // namespace MORTISE_NAMESPACE::script
