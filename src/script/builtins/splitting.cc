// The methods of str and bytes that search, cut, join and pad.
#include "src/script/builtins/builtin.h"
#include "src/script/builtins/characters.h"

namespace MORTISE_NAMESPACE::script {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr bool from_start = false;
constexpr bool from_end = true;

std::size_t length_in(const value& model, std::string_view part) {
  return length_of_string(model) == bytes_of(model).size() ? part.size() : count_characters(part);
}

// What the arguments `start` and `end` leave. Nothing if they cross.
result<std::optional<std::string_view>> window_of(const invocation& call) {
  const int128 size = length_of_string(call.self);
  MORTISE_TRY_LET(start, is_none(call[1]) ? int128{0} : call.integer(1));
  MORTISE_TRY_LET(end, is_none(call[2]) ? size : call.integer(2));
  start = start < 0 ? std::max<int128>(start + size, 0) : start;
  end = std::clamp<int128>(end < 0 ? end + size : end, 0, size);
  if (start > end) return std::nullopt;
  const std::size_t first = offset_of(call.self, static_cast<std::size_t>(start));
  return bytes_of(call.self).substr(
      first, end == size ? nowhere : offset_of(call.self, static_cast<std::size_t>(end)) - first);
}

// Bytes can also be searched for the number of one.
result<value> needle_of(const invocation& call) {
  if (is_bytes(call.self) && integer_of(call[0])) {
    MORTISE_TRY_LET(alone, make_tuple(call.in, {call[0]}));
    return call.in(bytes_type.as_value(), alone);
  }
  MORTISE_TRY(string_argument(call, 0));
  return call[0];
}

template <bool FromEnd, bool MustFind>
result<value> find(const invocation& call) {
  MORTISE_TRY_LET(window, window_of(call));
  MORTISE_TRY_LET(needle, needle_of(call));
  const std::size_t at = !window   ? nowhere
                         : FromEnd ? find_last(*window, bytes_of(needle))
                                   : find_first(*window, bytes_of(needle));
  if (at != nowhere)
    return index_at(call.self,
                    static_cast<std::size_t>(window->data() - bytes_of(call.self).data()) + at);
  return MustFind ? fail(ValueError, "substring not found") : result<value>{-1};
}

result<value> count(const invocation& call) {
  MORTISE_TRY_LET(window, window_of(call));
  MORTISE_TRY_LET(needle, needle_of(call));
  const std::string_view wanted = bytes_of(needle);
  if (!window) return 0;
  if (wanted.empty()) return length_in(call.self, *window) + 1;
  std::size_t found = 0;
  for (std::size_t at = 0; (at = find_first(*window, wanted, at)) != nowhere; at += wanted.size())
    ++found;
  return found;
}

template <bool AtEnd>
result<value> has_affix(const invocation& call) {
  MORTISE_TRY_LET(window, window_of(call));
  const tuple* const several = as<tuple>(call[0]);
  for (const value& affix :
       several != nullptr ? several->items : std::span<const value>{&call[0], 1}) {
    if (words_of(affix).tag != words_of(call.self).tag)
      return fail(TypeError, call.name, " first arg must be ", type_name(call.self),
                  " or a tuple of ", type_name(call.self), ", not ", type_name(affix));
    if (window &&
        (AtEnd ? window->ends_with(bytes_of(affix)) : window->starts_with(bytes_of(affix))))
      return true;
  }
  return false;
}

template <bool AtEnd>
result<value> remove_affix(const invocation& call) {
  MORTISE_TRY_LET(affix, string_argument(call, 0));
  const std::string_view whole = bytes_of(call.self);
  if (!(AtEnd ? whole.ends_with(affix) : whole.starts_with(affix))) return call.self;
  return string_like(call.self,
                     whole.substr(AtEnd ? 0 : affix.size(), whole.size() - affix.size()));
}

result<value> replace(const invocation& call) {
  if (is_bytes(call.self) && !call.arguments.names.empty())
    return fail(TypeError, "bytes.replace() takes no keyword arguments");
  MORTISE_TRY_LET(old, string_argument(call, 0));
  MORTISE_TRY_LET(replacement, string_argument(call, 1));
  MORTISE_TRY_LET(left, call.count(2, -1));
  const std::string_view whole = bytes_of(call.self);
  text_builder made;
  std::size_t copied = 0;
  for (std::size_t at = 0; left != 0 && (at = find_first(whole, old, at)) != nowhere;
       left -= left > 0) {
    made.add(whole.substr(copied, at - copied));
    made.add(replacement);
    copied = at + old.size();
    if (at == whole.size()) break;
    at = old.empty() ? advance(call.self, at, 1) : copied;
  }
  made.add(whole.substr(copied));
  return made.finish(words_of(call.self).tag);
}

template <bool Starts, bool Ends>
result<value> strip(const invocation& call) {
  if (!is_none(call[0])) MORTISE_TRY(string_argument(call, 0));
  characters all{call.self};
  const auto goes = [&](char32_t asked) {
    if (is_none(call[0])) return is_space(asked, all.is_text);
    characters chosen{call[0]};
    chosen.take_while(from_start, [asked](char32_t each) { return each != asked; });
    return !chosen.rest.empty();
  };
  if (Starts) all.take_while(from_start, goes);
  if (Ends) all.take_while(from_end, goes);
  return all.rest.size() == bytes_of(call.self).size() ? call.self
                                                       : string_like(call.self, all.rest);
}

result<void> add_part(value_array& to, const value& model, std::string_view part) {
  MORTISE_TRY_LET(made, string_like(model, part));
  return to.push_back(std::move(made));
}

// The parts before and after the first or last separator. Nothing if there is none.
result<std::optional<std::pair<std::string_view, std::string_view>>> cut(std::string_view whole,
                                                                         std::string_view separator,
                                                                         bool at_last) {
  if (separator.empty()) return fail(ValueError, "empty separator");
  const std::size_t at = at_last ? find_last(whole, separator) : find_first(whole, separator);
  if (at == nowhere) return std::nullopt;
  return std::pair{whole.substr(0, at), whole.substr(at + separator.size())};
}

template <bool FromEnd>
result<value> split(const invocation& call) {
  MORTISE_TRY_LET(left, call.count(1, -1));
  characters all{call.self};
  value_array parts;
  if (is_none(call[0])) {
    const auto is_blank = [&](char32_t each) { return is_space(each, all.is_text); };
    for (; all.take_while(FromEnd, is_blank), !all.rest.empty(); left -= left > 0) {
      MORTISE_TRY(add_part(parts, call.self, all.take_while(FromEnd, [&](char32_t each) {
        return left == 0 || !is_blank(each);
      })));
    }
  } else {
    MORTISE_TRY_LET(separator, string_argument(call, 0));
    for (;; left -= left > 0) {
      MORTISE_TRY_LET(sides, cut(all.rest, separator, FromEnd));
      if (!sides || left == 0) break;
      MORTISE_TRY(add_part(parts, call.self, FromEnd ? sides->second : sides->first));
      all.rest = FromEnd ? sides->first : sides->second;
    }
    MORTISE_TRY(add_part(parts, call.self, all.rest));
  }
  if (FromEnd) std::ranges::reverse(parts);
  return list::make(call.in, std::move(parts));
}

template <bool FromEnd>
result<value> partition(const invocation& call) {
  MORTISE_TRY_LET(separator, string_argument(call, 0));
  const std::string_view whole = bytes_of(call.self);
  MORTISE_TRY_LET(sides, cut(whole, separator, FromEnd));
  value_array parts;
  for (const std::string_view part : {sides     ? sides->first
                                      : FromEnd ? ""
                                                : whole,
                                      sides ? separator : "",
                                      sides     ? sides->second
                                      : FromEnd ? whole
                                                : ""})
    MORTISE_TRY(add_part(parts, call.self, part));
  return tuple::make(call.in, std::move(parts));
}

result<value> split_lines(const invocation& call) {
  characters all{call.self};
  const std::u32string_view ends = all.is_text ? U"\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029" : U"\n\r";
  value_array lines;
  while (!all.rest.empty()) {
    const std::string_view line =
        all.take_while(from_start, [ends](char32_t each) { return ends.find(each) == nowhere; });
    if (!all.rest.empty() && all.take() == '\r' && all.rest.starts_with('\n')) all.take();
    MORTISE_TRY(
        add_part(lines, call.self,
                 is_true(call[0]) ? std::string_view{line.begin(), all.rest.begin()} : line));
  }
  return list::make(call.in, std::move(lines));
}

result<value> join(const invocation& call) {
  MORTISE_TRY_LET(parts, items_of(call.in, call[0]));
  text_builder made;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (words_of(parts[index]).tag != words_of(call.self).tag)
      return fail(TypeError, "sequence item ", index, ": expected ", type_name(call.self),
                  " instance, ", type_name(parts[index]), " found");
    if (index != 0) made.add(bytes_of(call.self));
    made.add(bytes_of(parts[index]));
  }
  return made.finish(words_of(call.self).tag);
}

// As in a format specification; '=' pads with zeros, after any sign.
template <char Align>
result<value> pad(const invocation& call) {
  MORTISE_TRY_LET(width, call.count(0));
  MORTISE_TRY_LET(
      fill, call.has(1) ? string_argument(call, 1) : std::string_view{Align == '=' ? "0" : " "});
  if (call.has(1) && length_of_string(call[1]) != 1)
    return fail(TypeError, "The fill character must be exactly one character long");
  const std::string_view whole = bytes_of(call.self);
  const auto padding =
      static_cast<std::size_t>(std::max<int128>(int128{width} - length_of_string(call.self), 0));
  const std::size_t before = Align == '<'   ? 0
                             : Align == '^' ? padding / 2 + (padding % 2 != 0 && width % 2 != 0)
                                            : padding;
  const std::size_t sign = Align == '=' && (whole.starts_with('-') || whole.starts_with('+'));
  text_builder made;
  made.add(whole.substr(0, sign));
  made.add(fill, before);
  made.add(whole.substr(sign));
  made.add(fill, padding - before);
  return made.finish(words_of(call.self).tag);
}

constexpr builtin splitting_members[] = {
    {"center", "width fillchar? /", &pad<'^'>},
    {"count", "sub start? end? /", &count},
    {"endswith", "suffix start? end? /", &has_affix<from_end>},
    {"find", "sub start? end? /", &find<from_start, false>},
    {"index", "sub start? end? /", &find<from_start, true>},
    {"join", "iterable /", &join},
    {"ljust", "width fillchar? /", &pad<'<'>},
    {"lstrip", "chars? /", &strip<true, false>},
    {"partition", "sep /", &partition<from_start>},
    {"removeprefix", "prefix /", &remove_affix<from_start>},
    {"removesuffix", "suffix /", &remove_affix<from_end>},
    {"replace", "old new / count?", &replace},
    {"rfind", "sub start? end? /", &find<from_end, false>},
    {"rindex", "sub start? end? /", &find<from_end, true>},
    {"rjust", "width fillchar? /", &pad<'>'>},
    {"rpartition", "sep /", &partition<from_end>},
    {"rsplit", "sep? maxsplit?", &split<from_end>},
    {"rstrip", "chars? /", &strip<false, true>},
    {"split", "sep? maxsplit?", &split<from_start>},
    {"splitlines", "keepends?", &split_lines},
    {"startswith", "prefix start? end? /", &has_affix<from_start>},
    {"strip", "chars? /", &strip<true, true>},
    {"zfill", "width /", &pad<'='>},
};

}  // namespace

constexpr builtin_table splitting_methods = splitting_members;

}  // namespace MORTISE_NAMESPACE::script
