#include <mortise/base/impl/memory.h>
#include <mortise/script/compile.h>

#include "src/script/compiler/generator.h"
#include "src/script/compiler/lexer.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<code> parse_and_generate(source& from, source_kind kind) {
  std::deque<node> nodes;
  std::deque<scope> scopes;
  if (from.has_failed()) return from.fault();
  node* body = &parse(from, nodes);
  if (kind == source_kind::expression) {
    if (body->parts.size() != 1 || (*body)[0].kind != node_kind::expression)
      from.report({}, "expected one expression");
    if (!from.has_failed()) body = &(*body)[0][0];
  }
  if (from.has_failed()) return from.fault();
  const scope& module = resolve(from, *body, scopes);
  if (from.has_failed()) return from.fault();
  unit shared{from, kind};
  std::optional<code> made = generator{shared, module, nullptr, nullptr}.run(*body);
  if (!made) return from.fault();
  return *std::move(made);
}

}  // namespace

result<code> compile(std::string_view text, std::string_view file, source_kind kind) {
  const auto read_and_compile = [&] {
    source from{text, file};
    return compile(from, kind);
  };
  return mortise::detail::unless_out_of_memory(read_and_compile, &out_of_memory);
}

result<code> compile(source& from, source_kind kind) {
  return mortise::detail::unless_out_of_memory([&] { return parse_and_generate(from, kind); },
                                               &out_of_memory);
}

bool is_unfinished(std::string_view typed) {
  source from{typed, {}};
  if (from.has_failed()) return false;
  const std::vector<token> tokens = lexer{from}.run();
  if (from.has_failed()) return from.ends_early;
  const std::string_view lines = std::string_view{from.text()}.substr(0, from.text().size() - 1);
  const bool ends_in_blank_line =
      lines.find_first_not_of(" \t", lines.rfind('\n') + 1) == std::string_view::npos;
  return tokens[0].kind == token_kind::symbol &&
         is_among(" if while for try def class with ", tokens[0].text) && !ends_in_blank_line;
}

}  // namespace MORTISE_NAMESPACE::script
