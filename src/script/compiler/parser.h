// Recursive descent over Python's grammar. After a fault every token is `end`, so all loops stop.
#pragma once

#include "src/script/compiler/lexer.h"
#include "src/script/compiler/syntax.h"

namespace MORTISE_NAMESPACE::script {

class parser {
 public:
  parser(source& of, std::deque<node>& nodes)
      : source_{of}, tokens_{lexer{of}.run()}, nodes_{nodes} {}

  node& module();

 private:
  // Counts toward the limit on nesting while it lives.
  class nesting {
   public:
    explicit nesting(parser& of) noexcept : parser_{of}, outer_{of.depth_} {}
    nesting(const nesting&) = delete;
    ~nesting() { parser_.depth_ = outer_; }
    void deepen();

   private:
    parser& parser_;
    std::size_t outer_;
  };

  // parser.cc
  const token& peek(std::size_t ahead = 0) const noexcept;
  const token& take() noexcept;
  bool is_at(token_kind kind) const noexcept { return peek().kind == kind; }
  bool is_at(std::string_view symbol, std::size_t ahead = 0) const noexcept;
  bool accept(token_kind kind) noexcept;
  bool accept(std::string_view symbol) noexcept;
  void expect(std::string_view symbol);
  std::string_view expect_name();
  void reject_token(std::string_view wanted = {});
  node& make(node_kind kind, position where, std::vector<node*> parts = {}, std::uint8_t op = 0);
  node& make_constant(position where, value given);
  node& make_name(name_use use);
  node& as_target(node& written, name_use use);

  // parse_expressions.cc
  bool starts_expression() const noexcept;
  node& expressions(node& (parser::*item)() = &parser::expression);
  node& maybe_starred(node& (parser::*item)());
  node& expression();
  void annotation();
  node& disjunction() { return conjunction(false); }
  node& conjunction(bool is_and);
  node& inversion();
  node& comparison_chain();
  node& bitwise_or() { return arithmetic(0); }
  node& arithmetic(int precedence);
  node& factor();
  node& primary();
  node& call(node& callee);
  node& subscript_key();
  node& slice_or_expression();
  node& atom();
  node& in_parentheses();
  node& in_brackets();
  node& in_braces();
  node& comprehension(node& entry);
  node& strings();
  void format_parts(node& format);
  void add_text(node& format, const token& text);
  node& field(node& format);
  node& parameters(position where, std::string_view name, std::string_view closer);

  // parse_statements.cc
  void statement(node& block);
  void simple_statements(node& block);
  node& simple_statement();
  node& expression_statement();
  node& annotated(node& target);
  node& import_statement();
  node& import_from();
  node& module_name();
  node& suite();
  node* else_suite();
  node& if_statement();
  node& try_statement();
  node& handler();
  node& definition();
  void refuse_soft_keyword();

  source& source_;
  const std::vector<token> tokens_;
  std::deque<node>& nodes_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
  bool is_in_annotation_ = false;
};

struct binary_symbol {
  std::string_view text;
  binary_operator op;
  int precedence;
};
// Null if there is none.
const binary_symbol* find_binary(std::string_view text) noexcept;

}  // namespace MORTISE_NAMESPACE::script
