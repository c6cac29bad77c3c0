#include "src/cdecl/expansion_rules.h"

#include <algorithm>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/macros.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::string_view statement_heads = " for if switch while ";

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

class expansion_reader {
 public:
  expansion_reader(const header_source& source, std::string_view expansion)
      : source_{source}, tokens_{tokens_of(names_, expansion)} {}

  result<expansion_facts> read() {
    const keyword first = tokens_.empty() ? keyword::none : word_of(tokens_[0]);
    if (starts_declaration(first) &&
        std::ranges::count(tokens_, punctuator(';'), &token::kind) == 0)
      return fail(errc::unsupported, "it is a declaration or an attribute, and does nothing");
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const token& next = tokens_[at];
      if (next.kind == token_kind::identifier) {
        MORTISE_TRY(read_name(at));
      } else if (next.kind == token_kind::string && mentions(next.text, argument_prefix) &&
                 std::ranges::none_of(open_,
                                      [this](std::size_t each) { return reports_failure(each); })) {
        return fail(errc::unsupported, "it uses how its argument is spelled, which a value lacks");
      } else if (next.kind == punctuator('(')) {
        open_.push_back(at);
      } else if (next.kind == punctuator(')') && !open_.empty()) {
        MORTISE_TRY(read_group(open_.back(), at));
        open_.pop_back();
      } else if (next.kind == punctuator('}')) {
        note_members_after(at);
      }
    }
    return std::move(facts_);
  }

 private:
  // These two also take a position outside the tokens, such as the one before the first.
  bool is(std::size_t at, char letter) const {
    return at < tokens_.size() && tokens_[at].kind == punctuator(letter);
  }
  std::string_view name_at(std::size_t at) const {
    const bool is_name = at < tokens_.size() && tokens_[at].kind == token_kind::identifier;
    return is_name ? tokens_[at].text : std::string_view{};
  }

  bool opens_call(std::size_t parenthesis) const {
    const std::string_view callee = name_at(parenthesis - 1);
    return !callee.empty() && word_of(tokens_[parenthesis - 1]) == keyword::none &&
           !is_among(statement_heads, callee) && callee != "else";
  }
  // An assertion quotes its condition, but only in a message that ends the program or is logged.
  bool reports_failure(std::size_t parenthesis) const {
    const std::string_view callee = name_at(parenthesis - 1);
    return mentions(callee, "assert") || mentions(callee, "fail");
  }

  result<void> read_name(std::size_t at) {
    if (is(at - 1, '.') || (at != 0 && tokens_[at - 1].kind == token_kind::arrow)) return {};
    const std::string_view name = tokens_[at].text;
    if (name == "return")
      return fail(errc::unsupported, "it returns from the function that uses it");
    if (name == "alloca" || name.starts_with("__builtin_alloca"))
      return fail(errc::unsupported, "it allocates on the stack of the function that uses it");
    if (name.ends_with("setjmp") || is_among(" getcontext vfork ", name))
      return fail(errc::unsupported, "it calls ", name, ", which returns twice");
    // A copy of a function that has no state is as good to call, but has another address.
    const definition* const named = source_.static_named(name);
    if (named != nullptr && (named->is_shared || !is(at + 1, '(')) &&
        std::ranges::count(facts_.shared, named) == 0)
      facts_.shared.push_back(named);
    return {};
  }

  result<void> read_group(std::size_t open, std::size_t close) {
    if (is_among(statement_heads, name_at(open - 1))) {
      if (open != 1 || close + 1 != tokens_.size()) return {};
      return fail(errc::unsupported, "it is only the head of a statement");
    }
    if (!name_at(open - 1).empty() || is(open - 1, ')')) note_members_after(close);
    if (!is(close + 1, '{')) return {};
    std::size_t before = open - 1;
    while (is(before, '(')) --before;
    const auto named =
        std::ranges::find(source_.types, name_at(close - 1), &spelled_type::spelling);
    const bool is_array = is(close - 1, ']') ||
                          (named != source_.types.end() && named->type->kind() == type_kind::array);
    if (name_at(before) == "sizeof" || !(is_array || is(before, '&'))) return {};
    facts_.points_to_literal = true;
    facts_.only_passes_literals &=
        std::ranges::any_of(open_, [this](std::size_t each) { return opens_call(each); });
    return {};
  }

  // `end` is the last token of a call or a literal.
  void note_members_after(std::size_t end) {
    for (std::size_t at = end + 1; is(at, ')') || is(at, '.'); at += is(at, '.') ? 2U : 1U) {
      const auto has_array = [name = name_at(at + 1)](const spelled_type& each) {
        const field_info* const member = each.type->field(name);
        return member != nullptr && member->type->kind() == type_kind::array;
      };
      facts_.names_temporary_array |= is(at, '.') && std::ranges::any_of(source_.types, has_array);
    }
  }

  const header_source& source_;
  scope names_{target::native};
  std::vector<token> tokens_;
  std::vector<std::size_t> open_;  // the positions of open parentheses
  expansion_facts facts_;
};

}  // namespace

result<expansion_facts> examine_expansion(const header_source& source, std::string_view expansion) {
  return expansion_reader{source, expansion}.read();
}

}  // namespace MORTISE_NAMESPACE::detail
