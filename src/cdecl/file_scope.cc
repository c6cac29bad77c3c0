// Declarations at file scope, and what declaring a name again means.
#include <mortise/types/compare.h>

#include "src/cdecl/header_source.h"
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

std::string first_difference(const ctype& earlier, const ctype& later) {
  return std::string{first_line(diff(earlier, later))};
}

}  // namespace

// external-declaration:
//     ";" | static-assertion | "asm" (...) ";"
//   | specifiers (declarator asm-label? attributes? ("=" initializer)?),* ";"
//   | specifiers declarator function-body
void parser::external_declaration() {
  while (word() == keyword::extension) advance();
  if (accept(';')) return;
  if (word() == keyword::static_assert_word) return static_assertion();
  if (word() == keyword::asm_word) {
    do advance();
    while (is(token_kind::identifier));
    if (is('(')) skip_brackets();
    return expect(';');
  }
  const specifiers given = declaration_specifiers(context::file);
  if (accept(';') || is(token_kind::end)) return;
  do {
    declarator named = read_declarator(given, context::file);
    attribute_specifiers(named.extra);
    const std::string_view label = word() == keyword::asm_word ? asm_label() : std::string_view{};
    attribute_specifiers(named.extra);
    const ctype& type = apply(given, named, context::file);
    const bool has_body = is('{') && type.kind() == type_kind::function;
    const bool is_over = has_body || is(',') || is(';') || is('=') || is(token_kind::end);
    if (!is_over) fail_expecting("';'");

    constant value;
    const token first_of_definition = current_;
    const bool is_constant = accept('=') && initializer(given, type, value);
    if (has_failed()) return;
    if (given.is_typedef) {
      declare_typedef(given, named, type);
      if (is_header() && !has_failed()) source_->typedefs.push_back(named.name);
    } else if (is_constant) {
      declare_constant(named.at, value);
    } else {
      declare_object(given, named, type, label);
    }
    if (has_body) skip_brackets();
    if (has_body || first_of_definition.kind == punctuator('='))
      end_definition(named, type, first_of_definition);
    if (has_body) return;
  } while (accept(','));
  if (!is(token_kind::end)) expect(';');  // The text's last may be left out.
}

// static-assertion: "_Static_assert" "(" constant-expression ("," string)? ")" ";"
void parser::static_assertion() {
  const token start = current_;
  advance();
  expect('(');
  const bool holds = integer_constant("the assertion").is_true();
  std::string_view message;
  if (accept(',')) message = quoted_literal().string;
  expect(')');
  if (!holds)
    fail_at(start, errc::invalid_type, "the static assertion fails", message.empty() ? "" : ": ",
            message);
  if (!is(token_kind::end)) expect(';');
}

// asm-label: "asm" "(" string ")"
std::string_view parser::asm_label() {
  advance();
  expect('(');
  const std::string_view label = quoted_literal().string;
  expect(')');
  return label;
}

// initializer: anything. Says whether it makes the name a constant, since it has no symbol.
bool parser::initializer(const specifiers& given, const ctype& type, constant& value) {
  if (given.is_typedef || type.kind() == type_kind::function) {
    fail_at(current_, errc::syntax_error, "only a variable can have an initializer");
  }
  const bool is_string = type.kind() == type_kind::array && is(token_kind::string);
  const bool is_scalar = (type.is_arithmetic() || type.kind() == type_kind::pointer) && !is('{');
  if ((given.is_constexpr || (given.is_static && type.is_const())) && (is_scalar || is_string)) {
    const token start = current_;
    const operand given_value = conditional_expression();
    // In a header it is then a static variable, which a wrapper can have.
    if (is_header() && !is_string && arithmetic_.value_of(given_value).why_unknown != nullptr)
      return false;
    value = to_constant(start, is_string ? given_value : arithmetic_.convert(given_value, type));
    if (is_string && type.is_complete()) {
      value.type = &type;
      value.string = value.string.substr(0, type.size());
    }
    return true;
  }
  if (is(',') || is(';')) fail_expecting("an initializer");
  while (!is(',') && !is(';') && !is(token_kind::end)) skip_brackets();
  return false;
}

void parser::fail_conflict(const token& at, const entry& earlier, std::string_view how) {
  if (has_failed()) return;
  // Within a header, the compiler saw no conflict, so the fault is ours and costs one name.
  is_fatal_ = earlier.change != names_.change();
  conflict_at_ = at.text.data();
  fail_at(at, errc::conflict, "'", earlier.name, "' conflicts with its declaration at ",
          earlier.file, ':', earlier.line, ": ", how);
}

void parser::declare_typedef(const specifiers& given, const declarator& named, const ctype& type) {
  symbol& name = *named.name;
  if (named.extra.specified_alignment != 0)
    return fail_at(named.at, errc::invalid_type, "_Alignas cannot apply to a typedef");
  const bool is_unclear = named.extra.is_alignment_replaced ||
                          (named.extra.alignment != 0 && type.is_record() && !type.is_complete());
  if (!named.extra.unsupported.empty() || is_unclear) {
    const std::string reason = lexer_.explain(
        named.at, is_unclear
                      ? "GCC and Clang align this typedef differently"
                      : concat("the attribute '", named.extra.unsupported, "' is not supported"));
    names_.bind(name, name.ordinary,
                set_aside_entry(named.at, names_.type_arena->copy(reason), true));
    return;
  }
  if (given.nameless == &type.canonical() && type.tag().empty())
    name_untagged_type(*given.nameless, name.name);
  if (named.extra.is_transparent) names_.transparent_unions.insert(&type.canonical());
  const ctype* aligned = named.extra.alignment != 0
                             ? &make_realigned(*names_.type_arena, type, named.extra.alignment)
                             : &type;

  if (const entry* const earlier = name.ordinary; earlier != nullptr && !earlier->is_guess) {
    if (earlier->kind == declaration_kind::set_aside) return;
    const bool is_same = earlier->is_typedef && compatible(*earlier->type, type) &&
                         earlier->type->alignment() == aligned->alignment();
    if (names_.firm(earlier) != nullptr) {
      if (is_same) return;
      const bool differs_in_alignment = earlier->is_typedef && compatible(*earlier->type, type);
      return fail_conflict(named.at, *earlier,
                           !earlier->is_typedef   ? "that is not a typedef"
                           : differs_in_alignment ? "the alignments differ"
                                                  : first_difference(*earlier->type, type));
    }
    // The built-in wchar_t knows that it is for text, which the header's `int` does not.
    if (is_same && type.kind() == type_kind::integer) aligned = earlier->type;
  }
  entry made = entry_at(named.at, declaration_kind::type_name,
                        &make_typedef(*names_.type_arena, *aligned, name.name));
  if (made.reason = names_.why_unusable(type); !made.reason.empty()) {
    made.kind = declaration_kind::set_aside;
    made.type = nullptr;
  }
  names_.bind(name, name.ordinary, made);
}

std::string parser::why_set_aside(const specifiers& given, const declarator& named) const {
  if (!named.extra.unsupported.empty())
    return concat("the attribute '", named.extra.unsupported, "' is not supported");
  const bool is_new = names_.firm(named.name->ordinary) == nullptr;
  if ((given.is_static || given.is_inline) && is_new && declares_intrinsics(named.at.file->name))
    return std::string{intrinsic_reason};
  if (given.is_constexpr || (given.is_static && !(is_header() && is_new))) {
    return concat("'", named.name->name, "' is static, so no library has a symbol for it",
                  is_header() ? "" : "; put it in a header, and import that");
  }
  return {};
}

void parser::declare_object(const specifiers& given, const declarator& named, const ctype& type,
                            std::string_view label) {
  symbol& name = *named.name;
  const bool is_function = type.kind() == type_kind::function;
  const declaration_kind kind =
      is_function ? declaration_kind::function : declaration_kind::variable;
  const entry* const earlier = names_.firm(name.ordinary);
  const ctype* best = &type;
  name.is_weak |= named.extra.is_weak;
  require_usable(named.at, type);
  const definition* defined = earlier != nullptr ? definition_in(*earlier) : nullptr;
  // C carries `static` over to later declarations. And for Clang, a fortified C library overloads
  // its own functions, only to check their arguments.
  if ((defined != nullptr && defined->kind == header_item::form::static_object) ||
      (earlier != nullptr && earlier->kind == kind && named.extra.is_overload)) {
    if (is_function) last_function_ = earlier;
    return;
  }
  if (earlier != nullptr && earlier->kind != declaration_kind::set_aside) {
    if (earlier->kind != kind) fail_conflict(named.at, *earlier, "that is another kind of name");
    if (!has_failed() && !compatible(*earlier->type, type))
      fail_conflict(named.at, *earlier, first_difference(*earlier->type, type));
    if (earlier->symbol != name.name) {
      if (!label.empty() && label != earlier->symbol)
        fail_conflict(named.at, *earlier, "the asm labels differ");
      label = earlier->symbol;
    }
    // Each may know something that the other does not: parameters, or a length.
    if (is_function ? !earlier->type->is_unprototyped() : earlier->type->is_complete())
      best = earlier->type;
    if (is_function && !has_failed())
      best = &with_traits_of(*best, best == &type ? *earlier->type : type);
  }
  if (has_failed()) return;

  if (earlier != nullptr && earlier->kind == declaration_kind::set_aside) {
    // It stays so: C carries `static` and attributes over to later declarations.
  } else if (const std::string reason = why_set_aside(given, named); !reason.empty()) {
    entry made =
        set_aside_entry(named.at, names_.type_arena->copy(lexer_.explain(named.at, reason)), false);
    made.declared = &type;
    names_.bind(name, name.ordinary, made);
  } else if (earlier == nullptr || best != earlier->type ||
             (!label.empty() && label != earlier->symbol)) {
    const std::string_view linked_as = label.empty() ? name.name : label;
    if (is_header() && earlier == nullptr && (given.is_static || given.is_inline))
      defined = &begin_definition(given, name, type);
    if (linked_as != name.name || defined != nullptr)
      best = &make_renamed(*names_.type_arena, *best, {name.name, linked_as, defined});
    entry made = entry_at(named.at, kind, best);
    made.symbol = linked_as;
    names_.bind(name, name.ordinary, made);
  }
  if (is_function) last_function_ = name.ordinary;
}

void parser::declare_constant(const token& at, const constant& value, bool needs_parentheses) {
  if (is_query_) fail_at(at, errc::invalid_argument, "a name cannot be declared here");
  if (has_failed()) return;
  symbol& name = *at.name;
  if (const entry* const earlier = names_.firm(name.ordinary)) {
    const constant* const known = earlier->value;
    if (known == nullptr) return fail_conflict(at, *earlier, "that is another kind of name");
    if (!have_same_value(*known, value)) fail_conflict(at, *earlier, "the values differ");
    return;
  }
  entry made = entry_at(at, declaration_kind::constant, value.type);
  made.value = &names_.keep(value);
  made.needs_parentheses = needs_parentheses;
  names_.bind(name, name.ordinary, made);
}

}  // namespace MORTISE_NAMESPACE::detail
