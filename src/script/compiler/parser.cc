#include "src/script/compiler/parser.h"

#include <algorithm>

#include <mortise/script/compile.h>

namespace MORTISE_NAMESPACE::script {
namespace {

using enum binary_operator;

constexpr binary_symbol binary_symbols[] = {
    {"|", bit_or, 0},       {"^", bit_xor, 1}, {"&", bit_and, 2},       {"<<", shift_left, 3},
    {">>", shift_right, 3}, {"+", add, 4},     {"-", subtract, 4},      {"*", multiply, 5},
    {"/", divide, 5},       {"%", modulo, 5},  {"//", floor_divide, 5}, {"**", power, -1}};

struct foreign_symbol {
  std::string_view text;
  std::string_view construct;
};

// Wherever one of these is a surprise, it is Python that we lack.
constexpr foreign_symbol foreign_symbols[] = {
    {"class", "a class"},
    {"with", "the 'with' statement"},
    {"yield", "a generator ('yield')"},
    {"async", "'async'"},
    {"await", "'await', like all of async,"},
    {":=", "an assignment expression (':=')"},
    {"@", "'@', as a decorator or an operator,"},
    {"@=", "the operator '@='"},
    {"...", "the Ellipsis ('...') as a value"},
};

}  // namespace

const binary_symbol* find_binary(std::string_view text) noexcept {
  const auto* const found = std::ranges::find(binary_symbols, text, &binary_symbol::text);
  return found != std::end(binary_symbols) ? found : nullptr;
}

node& parse(source& from, std::deque<node>& nodes) { return parser{from, nodes}.module(); }

void parser::nesting::deepen() {
  const position where = parser_.peek().where;
  if (++parser_.depth_ > max_source_nesting)
    parser_.source_.report(
        where, concat("the expression is nested more than ", max_source_nesting, " deep"));
  parser_.source_.can_nest(where);
}

const token& parser::peek(std::size_t ahead) const noexcept {
  return source_.has_failed() ? tokens_.back()
                              : tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const token& parser::take() noexcept {
  const token& taken = peek();
  ++next_;
  return taken;
}

bool parser::is_at(std::string_view symbol, std::size_t ahead) const noexcept {
  return peek(ahead).kind == token_kind::symbol && peek(ahead).text == symbol;
}

bool parser::accept(token_kind kind) noexcept {
  if (!is_at(kind)) return false;
  ++next_;
  return true;
}

bool parser::accept(std::string_view symbol) noexcept {
  return is_at(symbol) && accept(token_kind::symbol);
}

void parser::expect(std::string_view symbol) {
  if (!accept(symbol)) reject_token(concat('\'', symbol, '\''));
}

std::string_view parser::expect_name() {
  if (!is_at(token_kind::name)) reject_token("a name");
  return take().text;
}

void parser::reject_token(std::string_view wanted) {
  const token& found = peek();
  for (const auto& [text, construct] : foreign_symbols) {
    if (is_at(text)) return source_.refuse(found.where, construct);
  }
  if (found.kind == token_kind::indent)
    return source_.report(found.where, "unexpected indent", IndentationError);
  source_.report(found.where,
                 concat("invalid syntax", wanted.empty() ? "" : "; expected ", wanted));
}

node& parser::make(node_kind kind, position where, std::vector<node*> parts, std::uint8_t op) {
  return nodes_.emplace_back(node{kind, where, std::move(parts), op});
}

node& parser::make_constant(position where, value given) {
  node& made = make(node_kind::constant, where);
  made.constant = std::move(given);
  return made;
}

node& parser::make_name(name_use use) {
  node& made = make(node_kind::name, peek().where);
  made.text = expect_name();
  return use == loads ? made : as_target(made, use);
}

node& parser::as_target(node& written, name_use use) {
  const std::string_view verb = use == stores ? "cannot assign to " : "cannot delete ";
  switch (written.kind) {
    case node_kind::name:
      if (written.text == "__debug__") source_.report(written.where, concat(verb, written.text));
      written.op = use;
      break;
    case node_kind::attribute:
    case node_kind::subscript: break;
    case node_kind::tuple:
    case node_kind::list: {
      std::size_t stars = 0;
      for (node* const item : written.parts) {
        const bool is_starred = item->kind == node_kind::starred && use == stores;
        if (is_starred && ++stars > 1)
          source_.report(item->where, "multiple starred expressions in assignment");
        as_target(is_starred ? (*item)[0] : *item, use);
      }
      break;
    }
    default:
      source_.report(written.where,
                     concat(verb, written.kind == node_kind::constant ? "a literal"
                                  : written.kind == node_kind::call   ? "a function call"
                                                                      : "this expression"));
  }
  return written;
}

}  // namespace MORTISE_NAMESPACE::script
