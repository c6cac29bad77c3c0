#include <algorithm>
#include <set>

#include "src/script/compiler/parser.h"

namespace MORTISE_NAMESPACE::script {
namespace {

template <class Enum>
std::uint8_t as_op(Enum given) {
  return static_cast<std::uint8_t>(given);
}

}  // namespace

bool parser::starts_expression() const noexcept {
  if (is_at(token_kind::symbol))
    return is_among(" ( [ { + - ~ * not lambda None True False ... await yield ", peek().text);
  return peek().kind <= token_kind::string || is_at(token_kind::format_start);
}

// expressions: ['*'] item (',' ['*'] item)* [',']
node& parser::expressions(node& (parser::*item)()) {
  node& first = maybe_starred(item);
  if (!is_at(",")) {
    if (first.kind == node_kind::starred)
      source_.report(first.where, "can't use starred expression here");
    return first;
  }
  node& made = make(node_kind::tuple, first.where, {&first});
  while (accept(",") && starts_expression()) made.parts.push_back(&maybe_starred(item));
  return made;
}

node& parser::maybe_starred(node& (parser::*item)()) {
  if (!is_at("*")) return (this->*item)();
  const position where = take().where;
  return make(node_kind::starred, where, {&bitwise_or()});
}

// expression: 'lambda' parameters ':' expression | disjunction ['if' disjunction 'else' expression]
node& parser::expression() {
  nesting inside{*this};
  if (is_at("lambda")) {
    inside.deepen();
    node& made = parameters(take().where, "<lambda>", ":");
    made.parts[0] = &expression();
    return made;
  }
  node& chosen = disjunction();
  if (!accept("if")) return chosen;
  inside.deepen();
  node& test = disjunction();
  expect("else");
  return make(node_kind::conditional, chosen.where, {&test, &chosen, &expression()});
}

// Python does not run one either.
void parser::annotation() {
  const bool outer = std::exchange(is_in_annotation_, true);
  expression();
  is_in_annotation_ = outer;
}

// disjunction: conjunction ('or' conjunction)*;  conjunction: inversion ('and' inversion)*
node& parser::conjunction(bool is_and) {
  const std::string_view word = is_and ? "and" : "or";
  node& first = is_and ? inversion() : conjunction(true);
  if (!is_at(word)) return first;
  node& made = make(node_kind::conjunction, first.where, {&first}, is_and);
  while (accept(word)) made.parts.push_back(is_and ? &inversion() : &conjunction(true));
  return made;
}

// inversion: 'not' inversion | comparison
node& parser::inversion() {
  if (!is_at("not")) return comparison_chain();
  nesting inside{*this};
  inside.deepen();
  const position where = take().where;
  return make(node_kind::unary, where, {&inversion()}, as_op(unary_operator::logical_not));
}

// comparison: bitwise_or (operator bitwise_or)*
node& parser::comparison_chain() {
  const auto take_operator = [this]() -> std::optional<comparison> {
    constexpr std::string_view symbols[] = {"<", "<=", ">", ">=", "==", "!="};
    for (const std::string_view& symbol : symbols) {
      if (accept(symbol)) return static_cast<comparison>(&symbol - symbols);
    }
    if (accept("is")) return accept("not") ? comparison::is_not : comparison::is;
    const bool is_negated = is_at("in", 1) && accept("not");
    if (accept("in")) return is_negated ? comparison::not_in : comparison::in;
    return std::nullopt;
  };
  node& first = bitwise_or();
  node* made = nullptr;
  while (const std::optional<comparison> op = take_operator()) {
    if (made == nullptr) made = &make(node_kind::comparison, first.where, {&first});
    made->parts.push_back(&make(node_kind::link, first.where, {&bitwise_or()}, as_op(*op)));
  }
  return made != nullptr ? *made : first;
}

// arithmetic: factor (operator arithmetic)*, each operand binding tighter than its operator
node& parser::arithmetic(int precedence) {
  node& first = factor();
  node* made = nullptr;
  while (const binary_symbol* const symbol =
             is_at(token_kind::symbol) ? find_binary(peek().text) : nullptr) {
    if (symbol->precedence < precedence) break;
    take();
    if (made == nullptr) made = &make(node_kind::arithmetic, first.where, {&first});
    made->parts.push_back(&make(node_kind::link, first.where, {&arithmetic(symbol->precedence + 1)},
                                as_op(symbol->op)));
  }
  return made != nullptr ? *made : first;
}

// factor: ('-' | '+' | '~') factor | primary ['**' factor]
node& parser::factor() {
  nesting inside{*this};
  if (is_at("-") || is_at("+") || is_at("~")) {
    inside.deepen();
    const token& sign = take();
    const auto op = static_cast<unary_operator>(std::string_view{"-+~"}.find(sign.text));
    node& operand = factor();
    if (operand.kind == node_kind::constant) {
      if (result<value> folded = unary(op, operand.constant))
        return make_constant(sign.where, *std::move(folded));
    }
    return make(node_kind::unary, sign.where, {&operand}, as_op(op));
  }
  node& base = primary();
  if (!accept("**")) return base;
  inside.deepen();
  node& exponent = make(node_kind::link, base.where, {&factor()}, as_op(binary_operator::power));
  return make(node_kind::arithmetic, base.where, {&base, &exponent});
}

// primary: atom ('.' NAME | '(' arguments ')' | '[' key ']')*
node& parser::primary() {
  nesting inside{*this};
  for (node* made = &atom();;) {
    if (!is_at(".") && !is_at("(") && !is_at("[")) return *made;
    inside.deepen();
    if (accept(".")) {
      made = &make(node_kind::attribute, peek().where, {made});
      made->text = expect_name();
    } else if (accept("(")) {
      made = &call(*made);
    } else {
      take();
      made = &make(node_kind::subscript, made->where, {made, &subscript_key()});
      expect("]");
    }
  }
}

// arguments: (['*'] expression | NAME '=' expression), ...
node& parser::call(node& callee) {
  node& made = make(node_kind::call, callee.where, {&callee});
  std::vector<node*> keywords;
  std::set<std::string_view> names;
  while (!is_at(")")) {
    const position where = peek().where;
    if (is_at("**")) source_.refuse(where, "passing **keywords");
    if (is_at(token_kind::name) && is_at("=", 1)) {
      const std::string_view name = make_name(stores).text;
      take();
      if (!names.insert(name).second)
        source_.report(where, concat("keyword argument repeated: ", name));
      keywords.emplace_back(&make(node_kind::keyword, where, {&expression()}))->text = name;
    } else if (accept("*")) {
      made.parts.push_back(&make(node_kind::starred, where, {&expression()}));
    } else {
      if (!keywords.empty()) source_.report(where, "positional argument follows keyword argument");
      made.parts.push_back(&expression());
      if (is_at("for")) source_.refuse(where, "a generator expression", "use a list comprehension");
    }
    if (!accept(",")) break;
  }
  expect(")");
  made.parts.insert(made.parts.end(), keywords.begin(), keywords.end());
  return made;
}

// key: (slice | ['*'] expression), ...
node& parser::subscript_key() {
  node& first = maybe_starred(&parser::slice_or_expression);
  if (!is_at(",") && first.kind != node_kind::starred) return first;
  node& made = make(node_kind::tuple, first.where, {&first});
  while (accept(",") && !is_at("]"))
    made.parts.push_back(&maybe_starred(&parser::slice_or_expression));
  return made;
}

// slice: [expression] ':' [expression] [':' [expression]]
node& parser::slice_or_expression() {
  const position where = peek().where;
  node* const start = is_at(":") ? nullptr : &expression();
  if (!accept(":")) return *start;
  node* const stop = starts_expression() ? &expression() : nullptr;
  node* const step = accept(":") && starts_expression() ? &expression() : nullptr;
  return make(node_kind::slice, where, {start, stop, step});
}

node& parser::atom() {
  const token& first = peek();
  if (is_at(token_kind::name)) return make_name(loads);
  if (is_at(token_kind::string) || is_at(token_kind::format_start)) return strings();
  if (accept(token_kind::integer) || accept(token_kind::real)) {
    return is_none(first.constant) ? make(node_kind::huge_integer, first.where)
                                   : make_constant(first.where, first.constant);
  }
  if (accept("None") || (is_in_annotation_ && accept("..."))) return make_constant(first.where, {});
  if (accept("True") || accept("False")) return make_constant(first.where, first.text == "True");
  if (!is_at("(") && !is_at("[") && !is_at("{")) {
    reject_token();
    return make_constant(first.where, {});
  }
  nesting inside{*this};
  inside.deepen();
  return is_at("(") ? in_parentheses() : is_at("[") ? in_brackets() : in_braces();
}

node& parser::in_parentheses() {
  const position where = take().where;
  node& made = is_at(")") ? make(node_kind::tuple, where) : expressions();
  if (is_at("for")) source_.refuse(where, "a generator expression", "use a list comprehension");
  expect(")");
  return made;
}

node& parser::in_brackets() {
  node* made = &make(node_kind::list, take().where);
  while (!is_at("]")) {
    made->parts.push_back(&maybe_starred(&parser::expression));
    if (made->parts.size() == 1 && is_at("for")) made = &comprehension(*made);
    if (made->kind != node_kind::list || !accept(",")) break;
  }
  expect("]");
  return *made;
}

node& parser::in_braces() {
  node* made = &make(node_kind::dict, take().where);
  while (!is_at("}")) {
    if (is_at("**")) source_.refuse(peek().where, "unpacking with ** in a dict", "use |");
    made->parts.push_back(&maybe_starred(&parser::expression));
    if (made->parts.size() == 1 && (is_at(",") || is_at("}") || is_at("for")))
      source_.refuse(made->where, "a set");
    if (made->parts.back()->kind == node_kind::starred) reject_token();
    expect(":");
    made->parts.push_back(&expression());
    if (made->parts.size() == 2 && is_at("for")) made = &comprehension(*made);
    if (made->kind != node_kind::dict || !accept(",")) break;
  }
  expect("}");
  return *made;
}

// comprehension: entry ('for' targets 'in' disjunction | 'if' disjunction)+
node& parser::comprehension(node& entry) {
  if (entry[0].kind == node_kind::starred)
    source_.report(entry[0].where, "iterable unpacking cannot be used in comprehension");
  node& made = make(node_kind::comprehension, entry.where);
  nesting inside{*this};
  while (is_at("for") || is_at("if")) {
    if (!made.parts.empty()) inside.deepen();
    if (accept("if")) {
      made.parts.push_back(&make(node_kind::if_clause, entry.where, {&disjunction()}));
      continue;
    }
    take();
    node& target = as_target(expressions(&parser::bitwise_or), stores);
    expect("in");
    made.parts.push_back(&make(node_kind::for_clause, entry.where, {&disjunction(), &target}));
  }
  made.parts.push_back(&entry);
  return made;
}

// strings: (STRING | f-string)+
node& parser::strings() {
  node& made = make(node_kind::format, peek().where);
  const bool are_bytes = is_bytes(peek().constant);
  bool has_format = false;
  while (is_at(token_kind::string) || is_at(token_kind::format_start)) {
    if (is_bytes(peek().constant) != are_bytes)
      source_.report(made.where, "cannot mix bytes and nonbytes literals");
    has_format |= is_at(token_kind::format_start);
    is_at(token_kind::string) ? add_text(made, take()) : format_parts(made);
  }
  if (has_format) return made;
  std::string joined;
  for (const node* part : made.parts) joined += bytes_of(part->constant);
  return make_constant(made.where, are_bytes ? value::bytes(joined) : value{joined});
}

void parser::add_text(node& format, const token& text) {
  format.parts.push_back(&make_constant(text.where, text.constant));
}

void parser::format_parts(node& format) {
  for (take(); !accept(token_kind::format_end) && !source_.has_failed();) {
    if (is_at(token_kind::format_text)) {
      add_text(format, take());
    } else {
      node& next = field(format);
      format.parts.push_back(&next);
    }
  }
}

// field: '{' expressions ['='] ['!' letter] [':' specification] '}'
node& parser::field(node& format) {
  nesting inside{*this};
  inside.deepen();
  const position where = take().where;
  node& made = make(node_kind::field, where, {&expressions(), nullptr});
  const bool echoes = is_at(token_kind::field_echo);
  if (echoes) add_text(format, take());
  if (is_at(token_kind::field_conversion)) made.op = static_cast<std::uint8_t>(take().text[0]);
  if (is_at(token_kind::specification_start)) {
    made.parts[1] = &make(node_kind::format, where);
    format_parts(made[1]);
  } else if (echoes && made.op == 0) {
    made.op = 'r';
  }
  if (!accept(token_kind::field_end)) reject_token("'}'");
  return made;
}

// parameters: (NAME ['=' expression] | '*' [NAME]), ... closer
node& parser::parameters(position where, std::string_view name, std::string_view closer) {
  node& made = make(node_kind::function, where, {nullptr});
  made.text = name;
  std::set<std::string_view> names;
  bool is_after_star = false;
  bool is_after_default = false;
  bool needs_keyword = false;
  while (!is_at(closer)) {
    const position at = peek().where;
    if (is_at("**")) source_.refuse(at, "a **keywords parameter");
    if (is_at("/")) source_.refuse(at, "a positional-only parameter ('/')");
    const bool is_rest = !is_after_star && accept("*");
    is_after_star |= is_rest;
    needs_keyword = is_rest && !is_at(token_kind::name);
    if (!needs_keyword) {
      node& next = make(node_kind::parameter, at, {nullptr},
                        is_rest         ? the_rest
                        : is_after_star ? keyword_only
                                        : positional);
      next.text = make_name(stores).text;
      if (!names.insert(next.text).second)
        source_.report(at, concat("duplicate argument '", next.text, "' in function definition"));
      if (closer == ")" && accept(":")) annotation();
      if (!is_rest && accept("=")) next.parts[0] = &expression();
      if (next.op == positional && is_after_default && next.parts[0] == nullptr)
        source_.report(at, "parameter without a default follows parameter with a default");
      is_after_default |= next.parts[0] != nullptr;
      made.parts.push_back(&next);
    }
    if (!accept(",")) break;
  }
  if (needs_keyword) source_.report(peek().where, "named arguments must follow bare *");
  expect(closer);
  // The rest has the last register.
  if (const auto rest =
          std::ranges::find(made.parts.begin() + 1, made.parts.end(), the_rest, &node::op);
      rest != made.parts.end())
    std::rotate(rest, rest + 1, made.parts.end());
  return made;
}

}  // namespace MORTISE_NAMESPACE::script
