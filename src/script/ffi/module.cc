// The module itself, and its declarations.
#include "src/script/ffi/ffi.h"
#include "src/script/numerals.h"

namespace mortise::script {
namespace {

std::string_view take_word(std::string_view& line, std::string_view letters) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  const std::string_view word = line.substr(0, line.find_first_not_of(letters));
  line.remove_prefix(word.size());
  return word;
}

// cffi takes `#define NAME INTEGER`, and an enumerator means the same. Any other line stays.
void move_define(std::string_view& line, std::string& enums) {
  constexpr std::string_view letters =
      "-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string_view rest = line;
  if (take_word(rest, "#") != "#" || take_word(rest, letters) != "define") return;
  const std::string_view name = take_word(rest, letters);
  const std::string_view number = take_word(rest, letters);
  take_word(rest, {});
  const std::string_view digits = number.substr(number.starts_with('-'));
  if (digits.empty() || digit_value(digits[0]) > 9 || digits.find('-') != std::string_view::npos ||
      !(rest.empty() || rest.starts_with("//") || rest.starts_with("/*")))
    return;
  enums += concat("enum { ", name, " = ", number, " };");
  line = rest;
}

result<value> declare(const invocation& call) {
  MORTISE_TRY_LET(text, call.text(0));
  std::string enums;
  std::string others;
  while (!text.empty()) {
    std::string_view line = mortise::detail::first_line(text);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    move_define(line, enums);
    enums += '\n';
    others += concat(line, '\n');
  }
  for (const std::string* part : {&enums, &others})
    MORTISE_TRY(ffi_state::of(call).declared.add(*part, "<cdef>"));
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
    {"callback", "cdecl python_callable error?", &make_callback},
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

}  // namespace mortise::script
