#include "src/script/compiler/parser.h"

namespace MORTISE_NAMESPACE::script {

node& parser::module() {
  node& made = make(node_kind::block, {});
  while (!is_at(token_kind::end)) statement(made);
  return made;
}

void parser::statement(node& block) {
  const position where = peek().where;
  if (!source_.can_nest(where)) return;
  node* made = nullptr;
  if (is_at("if")) {
    made = &if_statement();
  } else if (accept("while")) {
    made = &make(node_kind::while_, where, {&expression(), &suite(), else_suite()});
  } else if (accept("for")) {
    node& target = as_target(expressions(&parser::bitwise_or), stores);
    expect("in");
    made = &make(node_kind::for_, where, {&expressions(), &target, &suite(), else_suite()});
  } else if (is_at("try")) {
    made = &try_statement();
  } else if (is_at("def")) {
    made = &definition();
  } else {
    refuse_soft_keyword();
    return simple_statements(block);
  }
  block.parts.push_back(made);
}

// `match` and `type` are names too.
void parser::refuse_soft_keyword() {
  if (!is_at(token_kind::name)) return;
  if (peek().text == "type" && peek(1).kind == token_kind::name)
    source_.refuse(peek().where, "the 'type' statement");
  if (peek().text != "match") return;
  std::size_t last = 0;
  while (peek(last + 1).kind != token_kind::newline && peek(last + 1).kind != token_kind::end)
    ++last;
  if (is_at(":", last)) source_.refuse(peek().where, "the 'match' statement");
}

// simple_statements: simple_statement (';' simple_statement)* [';'] NEWLINE
void parser::simple_statements(node& block) {
  do block.parts.push_back(&simple_statement());
  while (accept(";") && !is_at(token_kind::newline));
  if (!accept(token_kind::newline)) reject_token();
}

node& parser::simple_statement() {
  const position where = peek().where;
  const auto maybe = [this](bool is_there) { return is_there ? &expression() : nullptr; };
  const bool is_alone = peek(1).kind == token_kind::newline || is_at(";", 1);
  if (accept("pass") || (is_alone && accept("..."))) return make(node_kind::pass, where);
  if (accept("break")) return make(node_kind::break_, where);
  if (accept("continue")) return make(node_kind::continue_, where);
  if (accept("return"))
    return make(node_kind::return_, where, {starts_expression() ? &expressions() : nullptr});
  if (accept("raise")) {
    node* const raised = maybe(starts_expression());
    return make(node_kind::raise, where, {raised, maybe(raised != nullptr && accept("from"))});
  }
  if (accept("assert")) return make(node_kind::assert_, where, {&expression(), maybe(accept(","))});
  if (accept("del"))
    return make(node_kind::delete_, where, {&as_target(expressions(&parser::bitwise_or), deletes)});
  if (is_at("global") || is_at("nonlocal")) {
    node& made = make(take().text == "global" ? node_kind::global : node_kind::nonlocal, where);
    do made.parts.push_back(&make_name(loads));
    while (accept(","));
    return made;
  }
  if (is_at("import")) return import_statement();
  return is_at("from") ? import_from() : expression_statement();
}

// expressions [operator '=' expressions | ('=' expressions)* | ':' annotation]
node& parser::expression_statement() {
  const position where = peek().where;
  node* last = &expressions();
  const bool is_single = last->kind != node_kind::tuple && last->kind != node_kind::list;
  if (is_single && accept(":")) return annotated(as_target(*last, stores));
  const std::string_view symbol = is_at(token_kind::symbol) ? peek().text : "";
  if (const binary_symbol* const found =
          symbol.ends_with('=') ? find_binary(symbol.substr(0, symbol.size() - 1)) : nullptr;
      found != nullptr && is_single) {
    take();
    return make(node_kind::augmented, where, {&as_target(*last, stores), &expressions()},
                static_cast<std::uint8_t>(found->op));
  }
  if (!is_at("=")) return make(node_kind::expression, where, {last});
  node& made = make(node_kind::assign, where, {nullptr});
  for (; accept("="); last = &expressions()) made.parts.push_back(&as_target(*last, stores));
  made.parts[0] = last;
  return made;
}

node& parser::annotated(node& target) {
  annotation();
  if (accept("=")) return make(node_kind::assign, target.where, {&expressions(), &target}, 1);
  if (target.kind != node_kind::name)
    source_.refuse(target.where, "an annotation of an attribute or item with no value");
  return make(node_kind::annotation, target.where, {&target});
}

node& parser::module_name() {
  node& made = make(node_kind::import, peek().where);
  if (is_at(".") || is_at("...")) source_.refuse(made.where, "a relative import");
  made.text = expect_name();
  if (is_at("."))
    source_.refuse(made.where, concat("importing from the package '", made.text, '\''));
  return made;
}

// 'import' NAME ['as' NAME], ...
node& parser::import_statement() {
  node& made = make(node_kind::block, take().where);
  do {
    node& module = module_name();
    if (!accept("as")) --next_;
    made.parts.push_back(&make(node_kind::assign, made.where, {&module, &make_name(stores)}));
  } while (accept(","));
  return made;
}

// 'from' NAME 'import' ['('] NAME ['as' NAME], ... [')']
node& parser::import_from() {
  const position where = take().where;
  node& made = make(node_kind::import_from, where, {&module_name()});
  expect("import");
  if (is_at("*")) source_.refuse(peek().where, "'import *'");
  if (made[0].text == "__future__" && peek().text == "annotations" && accept(token_kind::name))
    return make(node_kind::pass, where);
  const bool has_parentheses = accept("(");
  do {
    const std::string_view name = expect_name();
    if (!accept("as")) --next_;
    made.parts.emplace_back(&make(node_kind::keyword, where, {&make_name(stores)}))->text = name;
  } while (accept(",") && !(has_parentheses && is_at(")")));
  if (has_parentheses) expect(")");
  return made;
}

// suite: ':' (simple_statements | NEWLINE INDENT statement+ DEDENT)
node& parser::suite() {
  expect(":");
  node& made = make(node_kind::block, peek().where);
  if (!accept(token_kind::newline)) {
    simple_statements(made);
    return made;
  }
  if (!accept(token_kind::indent))
    source_.report(peek().where, concat("expected an indented block after line ", made.where.line),
                   IndentationError);
  while (!accept(token_kind::dedent) && !is_at(token_kind::end)) statement(made);
  return made;
}

node* parser::else_suite() { return accept("else") ? &suite() : nullptr; }

// 'if' expression suite ('elif' expression suite)* ['else' suite]
node& parser::if_statement() {
  node& made = make(node_kind::if_, take().where);
  do {
    made.parts.push_back(&expression());
    made.parts.push_back(&suite());
  } while (accept("elif"));
  made.parts.push_back(else_suite());
  return made;
}

// 'try' suite (handler+ ['else' suite] ['finally' suite] | 'finally' suite)
node& parser::try_statement() {
  const position where = take().where;
  node* made = &suite();
  if (is_at("except")) {
    made = &make(node_kind::try_, where, {made, nullptr});
    while (is_at("except")) {
      if (made->parts.size() > 2 && made->parts.back()->parts[0] == nullptr)
        source_.report(made->parts.back()->where, "default 'except:' must be last");
      made->parts.push_back(&handler());
    }
    made->parts[1] = else_suite();
  } else if (!is_at("finally")) {
    source_.report(peek().where, "expected 'except' or 'finally' block");
  }
  return accept("finally") ? make(node_kind::finally, where, {made, &suite()}) : *made;
}

// handler: 'except' [expression 'as' NAME | expression, ...] suite
node& parser::handler() {
  const position where = take().where;
  if (is_at("*")) source_.refuse(where, "'except*'");
  node* wanted = is_at(":") ? nullptr : &expression();
  node* const name = wanted != nullptr && accept("as") ? &make_name(stores) : nullptr;
  if (name == nullptr && is_at(",")) {
    wanted = &make(node_kind::tuple, where, {wanted});
    while (accept(",") && !is_at(":")) wanted->parts.push_back(&expression());
  }
  return make(node_kind::handler, where, {wanted, name, &suite()});
}

// 'def' NAME '(' parameters ')' ['->' expression] suite
node& parser::definition() {
  const position where = take().where;
  node& name = make_name(stores);
  if (is_at("[")) source_.refuse(peek().where, "a list of type parameters");
  expect("(");
  node& function = parameters(where, name.text, ")");
  if (accept("->")) annotation();
  function.parts[0] = &suite();
  return make(node_kind::assign, where, {&function, &name});
}

}  // namespace MORTISE_NAMESPACE::script
