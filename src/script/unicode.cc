#include "src/script/unicode.h"

#include <algorithm>
#include <array>
#include <span>

#include <mortise/base/impl/utf8.h>

#include "src/script/unicode_tables.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// The first run starts after 0, so this is -1 before it.
constexpr std::ptrdiff_t run_of(char32_t character) {
  return std::ranges::upper_bound(property_starts, character) - property_starts - 1;
}

constexpr unsigned properties_of(char32_t character) {
  const std::ptrdiff_t run = run_of(character);
  return run >= 0 ? property_bits[run] : 0U;
}

constexpr auto first_properties = [] {
  std::array<std::uint16_t, 0x600> table{};  // Latin, Greek and Cyrillic
  for (char32_t each = 0; each < table.size(); ++each)
    table[each] = static_cast<std::uint16_t>(properties_of(each));
  return table;
}();

bool add_changed(char32_t character, std::span<const case_run> runs,
                 std::span<const case_expansion> expansions, std::string& to) {
  const auto number = static_cast<int>(character);
  if (const auto run = std::ranges::lower_bound(runs, number, {}, &case_run::last);
      run != runs.end() && run->first <= number && (number - run->first) % run->step == 0) {
    mortise::detail::append_utf8(to, static_cast<char32_t>(number + run->shift));
    return true;
  }
  const auto longer = std::ranges::lower_bound(expansions, character, {},
                                               [](const case_expansion& each) { return each[0]; });
  if (longer == expansions.end() || (*longer)[0] != character) return false;
  for (const char32_t part : std::span{*longer}.subspan(1)) {
    if (part != 0) mortise::detail::append_utf8(to, part);
  }
  return true;
}

using mortise::detail::is_continuation;

}  // namespace

bool has_any(char32_t character, unsigned properties) noexcept {
  return ((character < first_properties.size() ? first_properties[character]
                                               : properties_of(character)) &
          properties) != 0;
}

int decimal_value(char32_t character) noexcept {
  return static_cast<int>((character - property_starts[run_of(character)]) % 10);
}

std::string in_case(char32_t character, letter_case wanted) {
  using enum letter_case;
  std::string made;
  const bool has_changed =
      (wanted == title && add_changed(character, title_runs, title_expansions, made)) ||
      (wanted == folded && add_changed(character, casefold_runs, casefold_expansions, made)) ||
      (wanted == upper || wanted == title
           ? add_changed(character, upper_runs, upper_expansions, made)
           : add_changed(character, lower_runs, lower_expansions, made));
  if (!has_changed) mortise::detail::append_utf8(made, character);
  return made;
}

char32_t take_last_character(std::string_view& text) noexcept {
  std::size_t start = text.size() - 1;
  while (start != 0 && is_continuation(text[start])) --start;
  std::string_view last = text.substr(start);
  text = text.substr(0, start);
  return take_character(last);
}

bool is_name(std::string_view text) noexcept {
  if (text.empty() || !has_any(take_character(text), starts_name)) return false;
  while (!text.empty()) {
    if (!has_any(take_character(text), continues_name)) return false;
  }
  return true;
}

}  // namespace MORTISE_NAMESPACE::script
