// The methods of str and bytes that ask about letters, or change their case.
#include "src/script/builtins/builtin.h"
#include "src/script/builtins/characters.h"

namespace MORTISE_NAMESPACE::script {
namespace {

using enum letter_case;

// A capital sigma has a small form of its own at the end of a word.
bool ends_word(characters before, characters after) {
  const auto is_ignorable = [](char32_t each) { return has_any(each, case_ignorable); };
  before.take_while(true, is_ignorable);
  after.take_while(false, is_ignorable);
  return !before.rest.empty() && has_any(before.take_last(), cased) &&
         (after.rest.empty() || !has_any(after.take(), cased));
}

struct letter_place {
  char32_t character;
  bool is_first;
  bool follows_letter;
};

template <std::optional<letter_case> (*Choose)(letter_place)>
result<value> change_case(const invocation& call) {
  text_builder made;
  letter_place place{0, true, false};
  for (characters all{call.self}; !all.rest.empty();) {
    const char* const start = all.rest.data();
    place.character = all.take();
    const bool is_letter = all.has(place.character, cased);
    const std::optional<letter_case> wanted =
        all.is_text || is_letter ? Choose(place) : std::nullopt;
    if (place.character < 0x80) {
      constexpr int case_bit = 'a' ^ 'A';
      const int shown = !is_letter || !wanted                ? *start
                        : wanted == upper || wanted == title ? *start & ~case_bit
                                                             : *start | case_bit;
      made.add(static_cast<char>(shown));
    } else if (!wanted) {
      made.add({start, all.rest.begin()});
    } else {
      characters before{call.self};
      before.rest = {before.rest.begin(), start};
      const bool is_final_sigma =
          wanted == lower && place.character == U'Σ' && ends_word(before, all);
      made.add(is_final_sigma ? "ς" : in_case(place.character, *wanted));
    }
    place = {0, false, is_letter};
  }
  return made.finish(words_of(call.self).tag);
}

template <letter_case Wanted>
std::optional<letter_case> always(letter_place /*place*/) {
  return Wanted;
}
std::optional<letter_case> for_title(letter_place place) {
  return place.follows_letter ? lower : title;
}
std::optional<letter_case> for_sentence(letter_place place) {
  return place.is_first ? title : lower;
}
std::optional<letter_case> swapped(letter_place place) {
  if (!has_any(place.character, lowercase | uppercase)) return std::nullopt;
  return has_any(place.character, uppercase) ? lower : upper;
}

template <class Test>
bool holds_of_all(const value& string, Test test) {
  characters all{string};
  all.take_while(false, test);
  return all.rest.empty();
}

template <unsigned Properties>
result<value> all_have(const invocation& call) {
  const characters all{call.self};
  return !all.rest.empty() && holds_of_all(call.self, [&](char32_t each) {
    return Properties == space ? is_space(each, all.is_text) : all.has(each, Properties);
  });
}

// Whether it has letters with a case, and each is in the one for its place in a word.
template <unsigned AtStart, unsigned Inside>
result<value> is_in_case(const invocation& call) {
  bool has_letter = false;
  bool follows_letter = false;
  for (characters all{call.self}; !all.rest.empty(); has_letter |= follows_letter) {
    const char32_t next = all.take();
    const unsigned wanted = std::exchange(follows_letter, all.has(next, cased)) ? Inside : AtStart;
    if (follows_letter && !all.has(next, wanted)) return false;
  }
  return has_letter;
}

constexpr builtin shared[] = {
    {"capitalize", "", &change_case<&for_sentence>},
    {"lower", "", &change_case<&always<lower>>},
    {"swapcase", "", &change_case<&swapped>},
    {"title", "", &change_case<&for_title>},
    {"upper", "", &change_case<&always<upper>>},
    {"isalnum", "", &all_have<alphabetic | decimal | digit | numeric>},
    {"isalpha", "", &all_have<alphabetic>},
    {"isascii", "",
     [](const invocation& call) -> result<value> {
       if (is_text(call.self)) return length_of_string(call.self) == bytes_of(call.self).size();
       return holds_of_all(call.self, [](char32_t each) { return each < 0x80; });
     }},
    {"isdigit", "", &all_have<digit>},
    {"islower", "", &is_in_case<lowercase, lowercase>},
    {"isspace", "", &all_have<space>},
    {"istitle", "", &is_in_case<uppercase | titlecase, lowercase>},
    {"isupper", "", &is_in_case<uppercase, uppercase>},
};

constexpr builtin for_text[] = {
    {"casefold", "", &change_case<&always<folded>>},
    {"isdecimal", "", &all_have<decimal>},
    {"isidentifier", "",
     [](const invocation& call) -> result<value> { return is_name(bytes_of(call.self)); }},
    {"isnumeric", "", &all_have<numeric>},
    {"isprintable", "",
     [](const invocation& call) -> result<value> {
       return holds_of_all(call.self, &is_printable);
     }},
};

}  // namespace

constexpr builtin_table letter_methods = shared;
constexpr builtin_table text_letter_methods = for_text;

}  // namespace MORTISE_NAMESPACE::script
