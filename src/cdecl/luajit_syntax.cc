#include "src/cdecl/luajit_syntax.h"

#include <mortise/base/impl/failure.h>

#include "src/cdecl/lexer.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// A type of the scope's own gets a hidden name. A type that was derived from one at run time is
// spelled out instead, since the scope cannot keep it alive.
result<std::string> spelling_of(scope& names, const ctype& type) {
  const arena* const owner = data_of(type).owner;
  if (owner == nullptr || owner == &*names.type_arena) {
    symbol& hidden = names.intern(concat("__type_", reinterpret_cast<std::uintptr_t>(&type)));
    if (hidden.ordinary == nullptr) {
      entry made;
      made.kind = declaration_kind::type_name;
      made.is_typedef = true;
      made.type = made.declared = &type;
      hidden.ordinary = &names.keep(made);
    }
    return std::string{hidden.name};
  }
  const bool is_pointer = type.kind() == type_kind::pointer;
  const bool is_derived = is_pointer || type.kind() == type_kind::array;
  if (!is_derived && &type.canonical() == &type)
    return fail(errc::unsupported, type.name(), " belongs to other declarations");
  MORTISE_TRY_LET(inner, spelling_of(names, is_derived ? type.element() : type.canonical()));
  const std::string length = type.is_complete() ? concat(type.length()) : "";
  return concat("__typeof__(", inner,
                is_pointer   ? " *"
                : is_derived ? concat('[', length, ']')
                             : "",
                type.is_const() && type.kind() != type_kind::array ? " const)" : ")");
}

// A name must not bring other text into the declaration.
result<std::string> spelling_of(scope& names, const text_parameter& given) {
  if (given.type != nullptr) return spelling_of(names, *given.type);
  if (given.name.data() == nullptr) return concat('(', given.number, ')');
  token word;
  lexer{names, given.name, {}}.next(word);
  if (word.kind == token_kind::identifier && word.text == given.name &&
      (word.name->word == keyword::none || word.name->is_recent_keyword))
    return std::string{given.name};
  return fail(errc::invalid_argument, "a string for $ must be a name, not '", given.name, '\'');
}

}  // namespace

result<std::string> translate_luajit(scope& names, std::string_view text,
                                     std::span<const text_parameter> parameters) {
  const symbol& complex = names.intern("complex");
  std::vector<std::pair<std::string_view, std::string_view>> changes;
  names.begin_question();
  lexer reader{names, text, {}};
  reader.allow_defines();
  int open_braces = 0;
  token before;
  token read;
  token after;
  for (reader.next(read); read.kind != token_kind::end; before = std::exchange(read, after)) {
    reader.next(after);
    open_braces += read.text == "{" ? 1 : read.text == "}" ? -1 : 0;
    // Where it cannot be a type, `complex` stays a name, as in `int complex;`.
    const bool is_complex = read.text == "complex" && complex.ordinary == nullptr &&
                            !is_among(" struct union enum ", before.text) &&
                            !(is_among(" ; = : ", after.text) || before.text == "*");
    if (read.text == "$") changes.emplace_back(read.text, read.text);
    if (read.text == "?" && before.text == "[" && after.text == "]")
      changes.emplace_back(read.text, " ");
    if (is_complex || read.text == "__complex") changes.emplace_back(read.text, "_Complex");
    if (read.text == "static" && open_braces > 0 && before.text != "[")
      changes.emplace_back(read.text, member_constant_word);
  }
  names.roll_back();

  std::string plain;
  const char* copied_to = text.data();
  for (const auto& [word, replacement] : changes) {
    if (word == "$" && parameters.empty())
      return fail(errc::argument_count, "the text has more $ than there are parameters");
    MORTISE_TRY_LET(spelled,
                    word == "$" ? spelling_of(names, parameters[0]) : std::string{replacement});
    if (word == "$") parameters = parameters.subspan(1);
    plain.append(copied_to, word.begin()).append(spelled);
    copied_to = word.begin() + word.size();
  }
  if (!parameters.empty())
    return fail(errc::argument_count, "there are more parameters than the text has $");
  return std::move(plain.append(copied_to, text.data() + text.size()));
}

}  // namespace MORTISE_NAMESPACE::detail
