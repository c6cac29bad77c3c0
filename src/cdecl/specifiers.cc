// What comes before a declarator: the basic type, its qualifiers and its storage class.
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// The keywords of a basic type, which may come in any order.
struct type_words {
  keyword base = keyword::none;
  keyword sign = keyword::none;
  int shorts = 0;
  int longs = 0;
  bool is_complex = false;
  bool is_repeated = false;

  bool has_any() const {
    return base != keyword::none || sign != keyword::none || shorts != 0 || longs != 0;
  }

  void add(keyword word) {
    if (word == keyword::short_word) {
      ++shorts;
    } else if (word == keyword::long_word) {
      ++longs;
    } else if (word == keyword::complex_word) {
      is_complex = true;
    } else {
      keyword& slot = word == keyword::signed_word || word == keyword::unsigned_word ? sign : base;
      is_repeated |= std::exchange(slot, word) != keyword::none;
    }
  }

  // Nothing if they make no type. _Complex is left to the caller.
  std::optional<scalar> resolve() const {
    const bool is_unsigned = sign == keyword::unsigned_word;
    const bool has_size = shorts != 0 || longs != 0;
    const bool is_bare = !has_size && sign == keyword::none;
    const auto only_if = [](bool is_valid, scalar id) {
      return is_valid ? std::optional{id} : std::nullopt;
    };
    if (is_repeated || shorts > 1 || longs > 2 || (shorts != 0 && longs != 0)) return std::nullopt;
    switch (base) {
      case keyword::void_type: return only_if(is_bare, scalar::none);
      case keyword::bool_type: return only_if(is_bare, scalar::boolean);
      case keyword::float_type: return only_if(is_bare, scalar::float32);
      case keyword::double_type:
        return only_if(sign == keyword::none && shorts == 0 && longs < 2,
                       longs == 1 ? scalar::long_double : scalar::float64);
      case keyword::char_type:
        return only_if(!has_size, is_bare       ? scalar::plain_char
                                  : is_unsigned ? scalar::unsigned_char
                                                : scalar::signed_char);
      case keyword::int64_type:
        return only_if(!has_size,
                       is_unsigned ? scalar::unsigned_long_long : scalar::signed_long_long);
      case keyword::int128_type:
        return only_if(!has_size, is_unsigned ? scalar::unsigned_int128 : scalar::signed_int128);
      default: break;
    }
    if (!has_any()) return scalar::float64;  // _Complex alone
    if (shorts == 1) return is_unsigned ? scalar::unsigned_short : scalar::signed_short;
    if (longs == 1) return is_unsigned ? scalar::unsigned_long : scalar::signed_long;
    if (longs == 2) return is_unsigned ? scalar::unsigned_long_long : scalar::signed_long_long;
    return is_unsigned ? scalar::unsigned_int : scalar::signed_int;
  }
};

}  // namespace

bool parser::starts_type(const token& first) const {
  if (first.kind != token_kind::identifier) return false;
  const symbol& name = *first.name;
  if (name.ordinary != nullptr) {
    const auto is_named = [&name](const named_parameter& parameter) {
      return parameter.name == &name;
    };
    return name.ordinary->is_typedef &&
           (parameters_.empty() || std::ranges::none_of(parameters_, is_named));
  }
  return starts_declaration(name.word);
}

// specifiers: (storage-class | qualifier | type-word | named-type | alignas | attribute)+
parser::specifiers parser::declaration_specifiers(context where) {
  const token start = current_;
  specifiers found;
  type_words words;
  bool is_const = false;
  bool is_atomic = false;
  for (bool goes_on = true; goes_on;) {
    const keyword meaning = word();
    const bool has_type = found.type != nullptr || words.has_any();
    if (meaning >= keyword::void_type && meaning <= keyword::complex_word) {
      words.add(meaning);
    } else if (meaning == keyword::const_word) {
      is_const = true;
    } else if (meaning == keyword::atomic_word && peek().kind != punctuator('(')) {
      is_atomic = true;
    } else if (meaning >= keyword::typedef_word && meaning <= keyword::storage) {
      if (where != context::file && current_.text != "register" && current_.text != "_Noreturn") {
        fail_at(current_, errc::syntax_error, "'", current_.text, "' cannot be used here");
      }
      found.extra.of_function.is_noreturn |= current_.text == "_Noreturn";
      found.is_typedef |= meaning == keyword::typedef_word;
      found.is_static |= meaning == keyword::static_word;
      found.is_inline |= current_.text.find("inline") != std::string_view::npos;
      found.is_thread_local |= is_among(" _Thread_local __thread thread_local ", current_.text);
      found.is_constexpr |= meaning == keyword::constexpr_word;
    } else if (meaning == keyword::unsupported_type) {
      fail_at(current_, errc::unsupported, "'", current_.text, "' is not supported");
    } else if (meaning == keyword::alignas_word) {
      alignment_specifier(found.extra);
      continue;
    } else if (meaning != keyword::ignored && meaning != keyword::extension) {
      // Once there is a type, a typedef's name is the declarator's own.
      if (meaning == keyword::none && has_type && !is('[')) break;
      if (starts_attribute()) {
        has_type&& is('[') ? type_attributes(found.extra) : read_attributes(found.extra);
      } else if (const ctype* const named = named_type(found)) {
        words.is_repeated |= has_type;
        found.type = named;
      } else {
        goes_on = false;
      }
      continue;
    }
    advance();
  }

  if (found.type == nullptr && !words.has_any() && !words.is_complex) {
    if (is_name()) {
      const bool is_tag = current_.name->tag != nullptr;
      const token_kind next = peek().kind;
      fail_at(
          current_, errc::not_found, "'", current_.text, "' is not the name of a type",
          is_tag ? concat("; write '", current_.name->tag->name, "'")
          : where == context::file && next == punctuator('(')
              ? "; a function needs its result type, and a macro needs the header to be imported"
              : "");
    } else if (where != context::file || !is(';')) {  // Attributes may stand alone.
      fail_expecting("a type");
    }
  }
  const std::optional<scalar> id = words.resolve();
  if (!id || (found.type != nullptr && words.has_any()))
    fail_at(start, errc::syntax_error, "these words do not make a type");
  if (found.type == nullptr) found.type = &names_.basic(id.value_or(scalar::signed_int));
  if (words.base == keyword::int128_type && facts_of(names_.machine).pointer_size != 8) {
    fail_at(start, errc::unsupported, facts_of(names_.machine).triple, " has no __int128");
  }
  if (words.is_complex) {
    if (found.type->kind() != type_kind::real) {
      fail_at(start, errc::unsupported, "only reals can be complex, not ", found.type->name());
    } else {
      found.type = &names_.basic(complex_of(found.type->scalar()));
    }
  }
  if (is_atomic) found.type = &atomic_of(*found.type);
  if (is_const || found.is_constexpr) found.type = &names_.const_of(*found.type);
  return found;
}

// named-type: typedef-name | tagged-specifier | typeof-specifier | "_Atomic" "(" type-name ")"
const ctype* parser::named_type(specifiers& found) {
  switch (word()) {
    case keyword::struct_word:
    case keyword::union_word:
    case keyword::enum_word: return &tagged_specifier(found);
    case keyword::typeof_word:
    case keyword::typeof_unqual_word: return &typeof_specifier();
    case keyword::atomic_word: return &atomic_of(typeof_specifier());
    case keyword::none: {
      if (!is(token_kind::identifier) || current_.name->ordinary == nullptr ||
          !current_.name->ordinary->is_typedef)
        return nullptr;
      const ctype* const type = current_.name->ordinary->declared;
      advance();
      return type;
    }
    default: return nullptr;
  }
}

// typeof-specifier: ("typeof" | "typeof_unqual") "(" (type-name | expression) ")"
const ctype& parser::typeof_specifier() {
  const nesting level{*this};
  const token start = current_;
  const bool drops_const = word() == keyword::typeof_unqual_word;
  advance();
  expect('(');
  const ctype& type = starts_type(current_) ? type_name() : *expression().type;
  expect(')');
  if (!drops_const || !type.is_const())
    return data_of(type).rename != nullptr
               ? make_typedef(*names_.type_arena, type, data_of(type).name)
               : type;
  if (type.kind() == type_kind::array)
    fail_at(start, errc::unsupported, "typeof_unqual of a const array is not supported");
  return type.canonical();
}

// What the hardware can update in one step is aligned to its size.
const ctype& parser::atomic_of(const ctype& type) {
  const bool is_raised =
      type.size() > type.alignment() && type.size() <= 16 && is_valid_alignment(type.size());
  if (type.kind() == type_kind::array || type.kind() == type_kind::function) return type;
  type_data data = is_raised ? realigned_data(type, type.size()) : variant_data(type);
  data.is_atomic = true;
  data.is_raised_by_atomic |= is_raised;
  return names_.type_arena->add(data);
}

// type-name: specifiers abstract-declarator
const ctype& parser::type_name() {
  const specifiers given = declaration_specifiers(context::type_name);
  declarator abstract = read_declarator(given, context::type_name);
  attribute_specifiers(abstract.extra);
  const ctype& type = apply(given, abstract, context::type_name);
  return abstract.extra.alignment != 0
             ? make_realigned(*names_.type_arena, type, abstract.extra.alignment)
             : type;
}

}  // namespace MORTISE_NAMESPACE::detail
