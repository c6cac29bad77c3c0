// C's type names, as far as a generated table needs them: a known name, followed by pointers,
// arrays and parameter lists.
#pragma once

#include <mortise/ffi/impl/type_names.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/types/builder.h>
#include <mortise/types/type_of.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

#define MORTISE_DETAIL_NAMED(...) {#__VA_ARGS__, &type_of<__VA_ARGS__>()}
constexpr std::pair<std::string_view, const ctype*> basic_type_names[] = {
    MORTISE_DETAIL_NAMED(void),
    MORTISE_DETAIL_NAMED(bool),
    MORTISE_DETAIL_NAMED(char),
    MORTISE_DETAIL_NAMED(signed char),
    MORTISE_DETAIL_NAMED(unsigned char),
    MORTISE_DETAIL_NAMED(short),
    MORTISE_DETAIL_NAMED(unsigned short),
    MORTISE_DETAIL_NAMED(int),
    MORTISE_DETAIL_NAMED(unsigned),
    MORTISE_DETAIL_NAMED(long),
    MORTISE_DETAIL_NAMED(unsigned long),
    MORTISE_DETAIL_NAMED(long long),
    MORTISE_DETAIL_NAMED(unsigned long long),
    MORTISE_DETAIL_NAMED(float),
    MORTISE_DETAIL_NAMED(double),
    MORTISE_DETAIL_NAMED(long double),
    MORTISE_DETAIL_NAMED(wchar_t),
    MORTISE_DETAIL_NAMED(char16_t),
    MORTISE_DETAIL_NAMED(char32_t),
    MORTISE_DETAIL_NAMED(int8_t),
    MORTISE_DETAIL_NAMED(uint8_t),
    MORTISE_DETAIL_NAMED(int16_t),
    MORTISE_DETAIL_NAMED(uint16_t),
    MORTISE_DETAIL_NAMED(int32_t),
    MORTISE_DETAIL_NAMED(uint32_t),
    MORTISE_DETAIL_NAMED(int64_t),
    MORTISE_DETAIL_NAMED(uint64_t),
    MORTISE_DETAIL_NAMED(intptr_t),
    MORTISE_DETAIL_NAMED(uintptr_t),
    MORTISE_DETAIL_NAMED(size_t),
    {"ptrdiff_t", &type_of<std::ptrdiff_t>()},
    {"ssize_t", &type_of<std::ptrdiff_t>()},
    {"_Bool", &type_of<bool>()}};
#undef MORTISE_DETAIL_NAMED

class type_name_reader {
 public:
  type_name_reader(const declaration_table& table, std::string_view text)
      : table_{table}, whole_{text}, rest_{text} {}

  result<type_ref> read_all() {
    MORTISE_TRY_LET(type, type_name());
    if (!peek().empty()) return unexpected();
    return std::move(type);
  }

 private:
  static bool is_name_letter(char letter) {
    return letter == '_' || (letter >= '0' && letter <= '9') ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
  }
  // The next word or punctuator, which is empty at the end.
  std::string_view peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (rest_.starts_with("...")) return rest_.substr(0, 3);
    const auto word = std::ranges::find_if_not(rest_, &is_name_letter) - rest_.begin();
    return rest_.substr(0, std::max<std::size_t>(static_cast<std::size_t>(word), 1));
  }
  bool accept(std::string_view wanted) {
    if (peek() != wanted) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }
  bool is_at_word() { return !peek().empty() && is_name_letter(rest_[0]); }
  // Returns whether one of the qualifiers was `const`.
  bool qualifiers() {
    bool is_const = false;
    for (bool is_this_one = false;
         (is_this_one = accept("const")) || accept("volatile") || accept("restrict");)
      is_const |= is_this_one;
    return is_const;
  }
  error unexpected() {
    return fail(errc::syntax_error, "cannot read the type '", whole_, "' at '", rest_,
                "'; without the parser, give such a type a typedef in the header");
  }

  // Joins the keywords of an integer type, in the order and the form of basic_type_names.
  std::string integer_keywords(bool& is_const) {
    std::string sign;
    std::string rank;
    bool has_int = false;
    for (; is_among(" signed unsigned char short long int double ", peek());
         is_const |= qualifiers()) {
      const std::string_view word = peek();
      accept(word);
      has_int |= word == "int";
      if (word != "int") (word.ends_with("signed") ? sign : rank) += concat(' ', word);
    }
    if (sign == " signed" && rank != " char") has_int = true, sign.clear();
    const std::string all = sign + rank;
    return !all.empty() ? all.substr(1) : has_int ? "int" : "";
  }

  result<type_ref> type_name() {
    bool is_const = qualifiers();
    std::string name = integer_keywords(is_const);
    for (bool needs_word = name.empty(); needs_word; needs_word = name.ends_with(' ')) {
      if (!is_at_word()) return unexpected();
      const std::string_view word = peek();
      accept(word);
      name += concat(word, is_among(" struct union enum ", word) ? " " : "");
    }
    is_const |= qualifiers();
    const auto* const basic = std::ranges::find_if(
        basic_type_names, [&](const auto& each) { return each.first == name; });
    result<const ctype&> base = table_.type(name);
    if (!base && basic == std::end(basic_type_names)) return base.error();
    const ctype& found = base ? *base : *basic->second;
    return declarator(is_const ? const_of(found) : type_ref{found});
  }

  // declarator: ("*" qualifiers)* ("(" declarator ")" | name)? suffixes
  result<type_ref> declarator(const type_ref& type) {
    if (++steps_ > max_nesting)
      return fail(errc::limit_exceeded, "a type's name can have at most ", max_nesting, " parts");
    if (accept("*")) {
      MORTISE_TRY_LET(pointer, pointer_to(*type));
      return declarator(qualifiers() ? const_of(*pointer) : pointer);
    }
    const std::string_view start = rest_;
    if (!accept("(") || peek() != "*") {
      rest_ = start;
      if (is_at_word()) accept(peek());  // a parameter's name
      return suffixes(*type);
    }
    // The suffixes after the brackets apply first.
    const std::string_view inner = rest_;
    for (int open = 1; open != 0; accept(peek())) {
      if (peek().empty()) return unexpected();
      open += peek() == "(" ? 1 : peek() == ")" ? -1 : 0;
    }
    MORTISE_TRY_LET(outer, suffixes(*type));
    const std::string_view after = std::exchange(rest_, inner);
    MORTISE_TRY_LET(whole, declarator(outer));
    if (!accept(")")) return unexpected();
    rest_ = after;
    return std::move(whole);
  }

  // suffixes: ("[" length? "]")* | "(" parameters ")"
  result<type_ref> suffixes(const ctype& type) {
    if (accept("(")) return parameters(type);
    if (!accept("[")) return type_ref{type};
    if (++steps_ > max_nesting) return unexpected();
    const std::string_view word = peek() == "]" ? "" : peek();
    MORTISE_TRY_LET(length, word.empty() || word == "?" ? std::size_t{0} : length_in(word));
    rest_.remove_prefix(word.size());
    if (!accept("]")) return unexpected();
    MORTISE_TRY_LET(element, suffixes(type));
    return word.empty() || word == "?" ? flexible_array_of(*element) : array_of(*element, length);
  }

  result<std::size_t> length_in(std::string_view word) {
    const int base = word.starts_with("0x") ? 16 : word.starts_with('0') ? 8 : 10;
    const char* const end = word.data() + word.size();
    std::size_t length = 0;
    const auto [stop, failure] =
        std::from_chars(word.data() + (base == 16 ? 2 : 0), end, length, base);
    if (stop == end && failure == std::errc{}) return length;
    MORTISE_TRY_LET(named, table_.evaluate(word));
    if (named.kind != constant_kind::integer || named.integer < 0 || named.integer > PTRDIFF_MAX)
      return unexpected();
    return static_cast<std::size_t>(named.integer);
  }

  result<type_ref> parameters(const ctype& returns) {
    std::vector<type_ref> all;
    bool is_variadic = false;
    for (bool has_more = peek() != ")"; has_more; has_more = !is_variadic && accept(",")) {
      is_variadic = accept("...");
      if (is_variadic) continue;
      MORTISE_TRY_LET(next, type_name());
      if (next->kind() != type_kind::void_type || !all.empty() || peek() != ")")
        all.push_back(next);
    }
    if (!accept(")")) return unexpected();
    return function_type(returns, all, is_variadic);
  }

  const declaration_table& table_;
  std::string_view whole_;
  std::string_view rest_;
  std::size_t steps_ = 0;
};

}  // namespace

result<type_ref> read_type_name(const declaration_table& table, std::string_view text) {
  return type_name_reader{table, text}.read_all();
}

}  // namespace MORTISE_NAMESPACE::detail
