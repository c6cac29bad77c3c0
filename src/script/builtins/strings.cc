// str and bytes: making them, and converting between them.
#include <mortise/base/impl/memory.h>
#include <mortise/state/interpreter.h>

#include "src/script/builtins/builtin.h"
#include "src/script/builtins/formatting.h"
#include "src/script/ffi/ffi.h"
#include "src/script/numerals.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<std::string_view> codec_name(const invocation& call, std::size_t index,
                                    std::string_view otherwise) {
  MORTISE_TRY_LET(name, call.text(index, otherwise));
  if (contains_surrogate(name)) return fail(UnicodeEncodeError, "surrogates not allowed");
  if (name.find('\0') != std::string_view::npos) return fail(ValueError, "embedded null character");
  return name;
}

result<void> check_codec_names(const invocation& call) {
  for (const std::size_t index : {1U, 2U}) MORTISE_TRY(codec_name(call, index, {}));
  return {};
}

// The names of the encoding and of its error handler are the arguments from `first`.
result<value> recode(const invocation& call, const value& given, std::size_t first) {
  MORTISE_TRY_LET(encoding, codec_name(call, first, "utf-8"));
  MORTISE_TRY_LET(errors, codec_name(call, first + 1, "strict"));
  MORTISE_TRY_LET(codecs, interpreter::current()->codecs());
  const bool encodes = is_text(given);
  const result<std::string> made = encodes ? codecs.encode(bytes_of(given), encoding, errors)
                                           : codecs.decode(bytes_of(given), encoding, errors);
  if (made) return encodes ? make_bytes(*made) : make_text(*made);
  if (made.error().code() == errc::not_found)
    return unsupported("the encoding '", encoding, "' with errors='", errors, '\'');
  if (made.error().code() != errc::invalid_text) return made.error();
  return fail(encodes ? UnicodeEncodeError : UnicodeDecodeError, made.error().message());
}

result<value> recode_self(const invocation& call) { return recode(call, call.self, 0); }

result<value> make_str(const invocation& call) {
  if (call.has(0) && !call.has(1) && !call.has(2)) return converted(call[0], 's');
  MORTISE_TRY(check_codec_names(call));
  if (call.has(0) && !is_bytes(call[0]))
    return fail(TypeError, "decoding to str: need a bytes-like object, ", type_name(call[0]),
                " found");
  return recode(call, call.has(0) ? call[0] : value::bytes(""), 1);
}

result<value> bytes_from(const invocation& call) {
  MORTISE_TRY(check_codec_names(call));
  if (is_text(call[0])) {
    if (!call.has(1)) return fail(TypeError, "string argument without an encoding");
    return recode(call, call[0], 1);
  }
  if (call.has(1) || call.has(2)) return fail(TypeError, "encoding without a string argument");
  if (is_bytes(call[0])) return call[0];
  if (!call.has(0) || integer_of(call[0])) {
    MORTISE_TRY_LET(count, call.count(0));
    if (count < 0) return fail(ValueError, "negative count");
    constexpr char zero = 0;
    return make_string(tag::bytes, {&zero, 1}, static_cast<std::size_t>(count));
  }
  if (const datum shown = memory_of(call[0]).inspect();
      shown.kind == value_kind::data && shown.data->type->has_elements() &&
      shown.data->type->element().scalar() == scalar::plain_char)
    return make_bytes({reinterpret_cast<const char*>(shown.data->address), shown.data->size});
  const jump_safe<text_builder> kept;
  text_builder& made = *kept;
  MORTISE_TRY(for_each(call.in, call[0], [&](const value& item) -> result<void> {
    MORTISE_TRY_LET(byte, to_integer(item));
    if (byte < 0 || byte > 255) return fail(ValueError, "bytes must be in range(0, 256)");
    made.add(static_cast<char>(byte));
    return {};
  }));
  return made.finish(tag::bytes);
}

result<value> to_hex(const invocation& call) {
  if (call.has(1)) return unsupported("hex() with bytes_per_sep");
  if (call.has(0)) MORTISE_TRY(length(call[0]));
  if (call.has(0) && (!is_string(call[0]) || bytes_of(call[0]).size() != 1))
    return fail(is_string(call[0]) || *length(call[0]) != 1 ? ValueError : TypeError,
                "sep must be one ASCII character");
  text_builder made;
  for (const char byte : bytes_of(call.self)) {
    if (call.has(0) && !made.view().empty()) made.add(bytes_of(call[0]));
    for (const int shift : {4, 0}) made.add("0123456789abcdef"[byte >> shift & 15]);
  }
  return made.finish();
}

result<value> from_hex(const invocation& call) {
  if (!is_string(call[0])) return fail(TypeError, "fromhex() argument must be str or bytes-like");
  const std::string_view text = bytes_of(call[0]);
  text_builder made;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_space(static_cast<unsigned char>(text[at]), false)) continue;
    const int high = digit_value(text[at]);
    const int low = ++at < text.size() ? digit_value(text[at]) : 16;
    if (high > 15 || low > 15)
      return fail(ValueError, "fromhex() needs pairs of hexadecimal digits");
    made.add(static_cast<char>(16 * high + low));
  }
  return made.finish(tag::bytes);
}

result<value> character_function(const invocation& call) {
  MORTISE_TRY_LET(number, call.integer(0));
  return character_for(number);
}

result<value> ordinal(const invocation& call) {
  if (!is_string(call[0]) || length_of_string(call[0]) != 1)
    return fail(TypeError, "ord() expected a character");
  std::string_view text = bytes_of(call[0]);
  return std::uint32_t{take_character(text)};
}

constexpr builtin string_builtins[] = {
    {"ascii", "object /", &convert<'a'>},
    {"chr", "i /", &character_function},
    {"format", "value format_spec? /", &format_function},
    {"ord", "c /", &ordinal},
    {"repr", "object /", &convert<'r'>},
};
constexpr builtin text_method_list[] = {
    {"encode", "encoding? errors?", &recode_self},
    {"format", "*args **keywords", &format_method},
};
constexpr builtin bytes_method_list[] = {
    {"decode", "encoding? errors?", &recode_self},
    {"hex", "sep? bytes_per_sep?", &to_hex},
};
constexpr builtin from_hex_method[] = {{"fromhex", "string /", &from_hex}};
constexpr builtin_table text_methods = text_method_list;
constexpr builtin_table bytes_methods = bytes_method_list;
constexpr builtin_table bytes_class_methods = from_hex_method;

}  // namespace

constexpr builtin_table string_functions = string_builtins;

constinit type_object str_type{
    {"str", "object? encoding? errors?", &make_str},
    {{&text_methods, &splitting_methods, &letter_methods, &text_letter_methods},
     nullptr,
     " expandtabs format_map maketrans translate "}};
constinit type_object bytes_type{{"bytes", "source? encoding? errors?", &bytes_from},
                                 {{&bytes_methods, &splitting_methods, &letter_methods},
                                  &bytes_class_methods,
                                  " expandtabs maketrans translate "}};

result<std::string_view> string_argument(const invocation& call, std::size_t index) {
  if (words_of(call[index]).tag == words_of(call.self).tag) return bytes_of(call[index]);
  return fail(TypeError, call.name, "() argument must be ", type_name(call.self), ", not ",
              type_name(call[index]));
}

result<value> string_like(const value& model, std::string_view contents) {
  return make_string(words_of(model).tag, contents);
}

result<value> character_for(int128 number) {
  if (number < 0 || number > 0x10ffff) return fail(ValueError, "chr() arg not in range(0x110000)");
  std::string text;
  mortise::detail::append_utf8(text, static_cast<char32_t>(number));
  return make_text(text);
}

result<std::string> ascii_repr(const value& of) {
  MORTISE_TRY_LET(text, repr(of));
  std::string made;
  for (std::string_view rest = text; !rest.empty();) {
    if (!mortise::detail::make_room(made, 0)) return out_of_memory();
    const char32_t character = take_character(rest);
    character < 0x80 ? made += static_cast<char>(character)
                     : made += mortise::detail::escape(character);
  }
  return made;
}

bool is_space(char32_t character, bool in_text) noexcept {
  return in_text ? has_any(character, space)
                 : character == ' ' || (character >= '\t' && character <= '\r');
}

}  // namespace MORTISE_NAMESPACE::script
