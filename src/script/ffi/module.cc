// The module itself, and its declarations.
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<value> declare(const invocation& call) {
  MORTISE_TRY_LET(text, call.text(0));
  MORTISE_TRY_LET(moved, with_defines_as_enums(text));
  MORTISE_TRY(ffi_state::of(call).declared.add(moved.empty() ? text : moved, "<cdef>"));
  return nullptr;
}

result<std::vector<std::string>> texts_in(const invocation& call, std::span<const value> given) {
  std::vector<std::string> made;
  for (const value& each : given) {
    if (!is_text(each)) return fail(TypeError, call.name, "() needs str, not ", type_name(each));
    MORTISE_TRY_LET(text, to_c(each));
    made.emplace_back(bytes_of(text));
  }
  return made;
}

// One str, or a list or tuple of them.
result<std::vector<std::string>> texts_in(const invocation& call, std::size_t index) {
  const sequence* const several = as_sequence(call[index]);
  return texts_in(call, several != nullptr
                            ? several->items
                            : std::span<const value>{&call[index], is_none(call[index]) ? 0U : 1U});
}

result<value> import_headers(const invocation& call) {
  MORTISE_TRY_LET(headers, texts_in(call, call.arguments.positional()));
  MORTISE_TRY_LET(folders, texts_in(call, 1));
  MORTISE_TRY_LET(definitions, texts_in(call, 2));
  MORTISE_TRY_LET(state, session_state::current());
  if (!state.chosen.folder.empty()) folders.push_back(state.chosen.folder);
  MORTISE_TRY(ffi_state::of(call).declared.add_headers(
      headers, {std::move(folders), std::move(definitions)}));
  return nullptr;
}

constexpr builtin functions[] = {
    {"callback", "cdecl python_callable error? * leaves_c?", &make_callback},
    {"cdef", "csource", &declare},
    {"dlopen", "name", &open_library},
    {"gc", "cdata destructor size?", &with_destructor},
    {"header", "name / *more include_dirs? defines?", &import_headers},
    {"typeof", "cdecl", &c_type_function},
    {"wrap", "function / * names? defaults? out? inout? errcheck? keep_lock?", &wrap_function},
};

}  // namespace

constexpr object_type ffi_state::type = type_for<ffi_state>();

result<value> ffi_state::on_get_attribute(runtime& /*in*/, const value& module,
                                          std::string_view wanted) {
  if (wanted == "buffer")
    return fail(AttributeError, "there is no ffi.buffer; use ffi.unpack() or bytes(p[0:n])");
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
  MORTISE_TRY(as<ffi_state>(state)->declared.add("typedef struct _IO_FILE FILE;", "<ffi>"));
  MORTISE_TRY_LET(module, in.make_module("ffi", state));
  for (const builtin_table table : {builtin_table{functions}, data_functions}) {
    for (const builtin& each : table)
      MORTISE_TRY(in.define(module, each.name, make_native(each, state)));
  }
  MORTISE_TRY(in.define(module, "NULL", static_cast<void*>(nullptr)));
  return std::move(module);
}

}  // namespace MORTISE_NAMESPACE::script
