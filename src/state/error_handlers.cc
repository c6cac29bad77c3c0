// The codecs' built-in error handlers.
#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/memory.h>
#include <mortise/base/impl/utf8.h>

#include "src/state/codec_tables.h"

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

// The surrogateescape handler represents byte B as the code point `escaped_bytes + B`.
constexpr char32_t escaped_bytes = 0xdc00;

// The part of the input that could not be converted. Its units are characters when encoding, and
// bytes when decoding.
std::string_view part_of(const codec_fault& fault) {
  return fault.input.substr(0, fault.end).substr(std::min(fault.start, fault.end));
}

char32_t take_unit(const codec_fault& fault, std::string_view& rest) {
  const utf8_step next =
      fault.is_encoding ? read_utf8(rest, true) : utf8_step{static_cast<unsigned char>(rest[0]), 1};
  rest.remove_prefix(next.size);
  return next.character;
}

result<codec_repair> replace_each(const codec_fault& fault, std::string (*stand_in)(char32_t)) {
  codec_repair made{{}, fault.end};
  for (std::string_view rest = part_of(fault); !rest.empty();) {
    if (!make_room(made.replacement, 0)) return no_room_for_text();
    made.replacement += stand_in(take_unit(fault, rest));
  }
  return made;
}

result<codec_repair> replace(const codec_fault& fault) {
  if (!fault.is_encoding) return codec_repair{"\xef\xbf\xbd", fault.end};
  return replace_each(fault, [](char32_t /*unit*/) { return std::string{'?'}; });
}

result<codec_repair> backslash_replace(const codec_fault& fault) {
  return replace_each(fault, &escape);
}

result<codec_repair> xml_replace(const codec_fault& fault) {
  if (!fault.is_encoding) return fail(errc::type_mismatch, "xmlcharrefreplace cannot decode");
  return replace_each(fault, [](char32_t unit) { return concat("&#", unsigned{unit}, ';'); });
}

result<codec_repair> surrogate_escape(const codec_fault& fault) {
  codec_repair made{{}, fault.start, fault.is_encoding};
  for (std::string_view rest = part_of(fault); !rest.empty();) {
    const char32_t byte = take_unit(fault, rest) - (fault.is_encoding ? escaped_bytes : 0);
    if (byte < 0x80 || byte > 0xff) break;
    if (!make_room(made.replacement, 0)) return no_room_for_text();
    if (fault.is_encoding) {
      made.replacement += static_cast<char>(byte);
    } else {
      append_utf8(made.replacement, escaped_bytes + byte);
    }
    made.resume_at += fault.is_encoding ? 3 : 1;
  }
  if (made.resume_at == fault.start) return fault.to_error();
  return made;
}

struct named_handler {
  std::string_view name;
  result<codec_repair> (*handle)(const codec_fault& fault);
};

constexpr named_handler handlers[] = {
    {"strict", [](const codec_fault& fault) -> result<codec_repair> { return fault.to_error(); }},
    {"ignore",
     [](const codec_fault& fault) -> result<codec_repair> { return codec_repair{{}, fault.end}; }},
    {"replace", &replace},
    {"backslashreplace", &backslash_replace},
    {"xmlcharrefreplace", &xml_replace},
    {"surrogateescape", &surrogate_escape}};

}  // namespace

ref<codec_error_handler> builtin_error_handler(std::string_view name) {
  for (const named_handler& each : handlers) {
    if (each.name == name) return codec_error_handler::of(each.handle);
  }
  return {};
}

}  // namespace detail

error codec_fault::to_error() const {
  std::string_view part = detail::part_of(*this);
  return {errc::invalid_text,
          detail::concat(encoding, " cannot ", is_encoding ? "encode" : "decode",
                         part.empty() ? "" : ' ' + detail::escape(detail::take_unit(*this, part)),
                         " at byte ", start, ": ", reason),
          static_cast<std::int64_t>(start)};
}

}  // namespace MORTISE_NAMESPACE
