// repr() and str(), as CPython writes them.
#include <algorithm>
#include <charconv>
#include <climits>
#include <cmath>
#include <cstdio>
#include <unordered_map>
#include <unordered_set>

#include <mortise/base/impl/memory.h>
#include <mortise/base/impl/utf8.h>

#include "src/eval/c_values.h"
#include "src/eval/machine.h"
#include "src/eval/strings.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

using mortise::detail::make_room;

// Data with shared parts can print as text of exponential length, so the length is limited.
constexpr std::size_t longest_text = std::size_t{1} << 30;
constexpr std::size_t shortest_cached_text = 1 << 12;

std::string integer_text(int128 number) {
  return number < 0 ? concat(static_cast<std::int64_t>(number))
                    : concat(static_cast<std::uint64_t>(number));
}

// Uses the fewest digits that parse back to the same number.
std::string real_text(double number) {
  if (std::isnan(number)) return "nan";
  char text[32];
  const std::string_view scientific{
      text, std::to_chars(text, text + sizeof text, number, std::chars_format::scientific).ptr};
  const std::size_t mark = scientific.find('e');
  const int exponent = mark != std::string_view::npos
                           ? std::stoi(std::string{scientific.substr(mark + 1)})
                           : INT_MAX;
  if (exponent < -4 || exponent >= 16) return std::string{scientific};
  const std::string_view fixed{
      text, std::to_chars(text, text + sizeof text, number, std::chars_format::fixed).ptr};
  return concat(fixed, fixed.find('.') == std::string_view::npos ? ".0" : "");
}

result<void> add_quoted(const value& string, std::string& out) {
  std::string_view rest = bytes_of(string);
  const bool has_apostrophe = rest.find('\'') != std::string_view::npos;
  const char quote = has_apostrophe && rest.find('"') == std::string_view::npos ? '"' : '\'';
  out += concat(is_bytes(string) ? "b" : "", quote);
  while (!rest.empty()) {
    const auto is_plain = [quote](char letter) {
      return letter >= ' ' && letter <= '~' && letter != '\\' && letter != quote;
    };
    const std::string_view plain{rest.begin(), std::ranges::find_if_not(rest, is_plain)};
    if (!make_room(out, plain.size())) return out_of_memory();
    out += plain;
    rest.remove_prefix(plain.size());
    if (rest.empty()) break;
    mortise::detail::utf8_step next = mortise::detail::read_utf8(rest, true);
    const bool is_byte = is_bytes(string) || next.fault != nullptr;
    if (is_byte) next = {static_cast<unsigned char>(rest[0]), 1};
    const char32_t character = next.character;
    if (const std::size_t place = std::u32string_view{U"\t\n\r\\"}.find(character);
        place != std::u32string_view::npos) {
      out += concat('\\', "tnr\\"[place]);
    } else if (is_printable(character) && (!is_byte || character < 0x80)) {
      if (rest[0] == quote) out += '\\';
      out += rest.substr(0, next.size);
    } else {
      out += mortise::detail::escape(character);
    }
    rest.remove_prefix(next.size);
  }
  out += quote;
  return {};
}

class printer {
 public:
  result<void> add(const value& printed) {
    if (text.size() > longest_text || !make_room(text, 0)) return out_of_memory();
    if (is_string(printed)) return add_quoted(printed, text);
    if (container* const held = as_container(printed)) return add_container(printed, *held);
    return add_text(scalar_text(printed));
  }

  result<void> add_text(std::string_view more) {
    if (!make_room(text, more.size())) return out_of_memory();
    text += more;
    return {};
  }

  std::string text;

 private:
  static std::string scalar_text(const value& printed) {
    if (is_none(printed)) return "None";
    if (words_of(printed).tag == tag::boolean) return is_true(printed) ? "True" : "False";
    if (const std::optional<int128> number = integer_of(printed)) return integer_text(*number);
    if (is_c_value(printed)) return cdata_repr(printed);
    return is_real(printed) ? real_text(real_of(printed)) : printed.to_string();
  }

  result<void> add_items(std::string_view before, std::span<const value> items,
                         std::string_view after) {
    text += before;
    for (const value& item : items) {
      if (&item != items.data()) text += ", ";
      MORTISE_TRY(add(item));
    }
    return add_text(after);
  }

  result<void> add_entries(const dict& table) {
    std::size_t position = 0;
    std::string_view before = "{";
    for (dict::entry next = table.next(position); next.key != nullptr;
         next = table.next(position)) {
      MORTISE_TRY(add_items(std::exchange(before, ", "), {next.key, 1}, ": "));
      MORTISE_TRY(add(*next.item));
    }
    text += table.size() == 0 ? "{}" : "}";
    return {};
  }

  result<void> add_container(const value& printed, const container& held) {
    MORTISE_TRY(check_stack());
    const bool can_hold_itself = as_sequence(printed) != nullptr || as<dict>(printed) != nullptr;
    if (const auto known = long_texts_.find(&held); known != long_texts_.end()) {
      const auto [start, size] = known->second;
      if (text.size() + size > longest_text || !make_room(text, size)) return out_of_memory();
      text.append(text, start, size);
      return {};
    }
    if (can_hold_itself && !open_.insert(&held).second) {
      ++cycles_met_;
      text += as<list>(printed) != nullptr   ? "[...]"
              : as<dict>(printed) != nullptr ? "{...}"
                                             : "(...)";
      return {};
    }
    const std::size_t start = text.size();
    const std::size_t cycles_before = cycles_met_;
    MORTISE_TRY(add_contents(printed, held));
    open_.erase(&held);
    if (text.size() - start >= shortest_cached_text && cycles_met_ == cycles_before)
      long_texts_[&held] = {start, text.size() - start};
    return {};
  }

  result<void> add_contents(const value& printed, const container& held) {
    if (const list* const items = as<list>(printed)) return add_items("[", items->items, "]");
    if (const tuple* const items = as<tuple>(printed))
      return add_items("(", items->items, items->items.size() == 1 ? ",)" : ")");
    if (const dict* const table = as<dict>(printed)) return add_entries(*table);
    if (const slice* const part = as<slice>(printed)) return add_items("slice(", part->parts, ")");
    if (const exception* const thrown = as<exception>(printed))
      return add_items(concat(name_of(thrown->kind), '('), thrown->items(), ")");
    if (const range* const numbers = as<range>(printed)) {
      text += concat("range(", integer_text(numbers->start), ", ", integer_text(numbers->stop),
                     numbers->step != 1 ? ", " + integer_text(numbers->step) : "", ')');
    } else if (type_of(held).repr != nullptr) {
      MORTISE_TRY_LET(own, type_of(held).repr(held));
      return add_text(own);
    } else if (const module* const found_module = as<module>(printed)) {
      text += concat("<module '", found_module->own_name, "'>");
    } else {
      const function* const made = as<function>(printed);
      char address[32];
      std::snprintf(address, sizeof address, "%p", static_cast<const void*>(&held));
      text += concat('<', type_name(printed), ' ',
                     made != nullptr ? made->body->source->name : "object", " at ", address, '>');
    }
    return {};
  }

  std::unordered_set<const container*> open_;
  // The offset and size within `text` of each container that printed as a long text, for reuse.
  // Containers that reach a cycle are left out, because their text depends on the path to them.
  std::unordered_map<const container*, std::pair<std::size_t, std::size_t>> long_texts_;
  std::size_t cycles_met_ = 0;
};

}  // namespace

std::string_view type_name(const value& of) noexcept {
  switch (words_of(of).tag) {
    case tag::null: return "NoneType";
    case tag::boolean: return "bool";
    case tag::integer:
    case tag::large_integer: return "int";
    case tag::real: return "float";
    case tag::text: return "str";
    case tag::bytes: return "bytes";
    default:
      if (const exception* const thrown = as<exception>(of)) return name_of(thrown->kind);
      return is_c_value(of) || of.heap_object() == nullptr ? "cdata"
                                                           : of.heap_object()->operations->name;
  }
}

result<std::string> repr(const value& of) {
  printer made;
  MORTISE_TRY(made.add(of));
  return std::move(made.text);
}

result<std::string> str(const value& of) {
  printer made;
  if (is_text(of)) {
    MORTISE_TRY(made.add_text(bytes_of(of)));
    return std::move(made.text);
  }
  const exception* const thrown = as<exception>(of);
  if (thrown == nullptr) return repr(of);
  MORTISE_TRY(check_stack());
  if (is_subclass(thrown->kind, OSError) && thrown->items().size() == 2) {
    MORTISE_TRY_LET(number, str(thrown->items()[0]));
    MORTISE_TRY_LET(reason, str(thrown->items()[1]));
    MORTISE_TRY_LET(file, repr(thrown->filename));
    const std::string_view parts[] = {"[Errno ", number, "] ", reason, ": ", file};
    for (const std::string_view part : std::span{parts}.first(is_none(thrown->filename) ? 4 : 6))
      MORTISE_TRY(made.add_text(part));
    return std::move(made.text);
  }
  if (is_subclass(thrown->kind, SyntaxError) && thrown->items().empty()) return "None";
  if (thrown->items().size() != 1)
    return thrown->items().empty() ? std::string{} : repr(thrown->arguments);
  return thrown->kind == KeyError ? repr(thrown->items()[0]) : str(thrown->items()[0]);
}

}  // namespace MORTISE_NAMESPACE::eval
