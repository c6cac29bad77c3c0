// The codecs' ready-made error handlers.
#include "src/base/failure.h"
#include "src/base/utf8.h"
#include "src/state/codec_tables.h"

namespace mortise {
namespace detail {
namespace {

constexpr char32_t escaped_bytes = 0xdc00;  // surrogateescape's stand-in for a byte is this plus it

// Its characters when encoding, and its bytes when decoding.
std::u32string units_of(const codec_fault& fault) {
  std::u32string units;
  for (std::string_view rest =
           fault.input.substr(0, fault.end).substr(std::min(fault.start, fault.end));
       !rest.empty();) {
    const utf8_step next = fault.is_encoding ? read_utf8(rest, true)
                                             : utf8_step{static_cast<unsigned char>(rest[0]), 1};
    units += next.character;
    rest.remove_prefix(next.size);
  }
  return units;
}

result<codec_repair> replace(const codec_fault& fault) {
  return codec_repair{fault.is_encoding ? std::string(units_of(fault).size(), '?') : "\xef\xbf\xbd",
                      fault.end};
}

result<codec_repair> backslash_replace(const codec_fault& fault) {
  codec_repair made{{}, fault.end};
  for (const char32_t unit : units_of(fault)) made.replacement += escape(unit);
  return made;
}

result<codec_repair> xml_replace(const codec_fault& fault) {
  if (!fault.is_encoding) return fail(errc::type_mismatch, "xmlcharrefreplace cannot decode");
  codec_repair made{{}, fault.end};
  for (const char32_t unit : units_of(fault)) made.replacement += concat("&#", unsigned{unit}, ';');
  return made;
}

result<codec_repair> surrogate_escape(const codec_fault& fault) {
  codec_repair made{{}, fault.start, fault.is_encoding};
  for (const char32_t unit : units_of(fault)) {
    const char32_t byte = fault.is_encoding ? unit - escaped_bytes : unit;
    if (byte < 0x80 || byte > 0xff) break;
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
  const std::u32string units = detail::units_of(*this);
  return {errc::invalid_text,
          detail::concat(encoding, " cannot ", is_encoding ? "encode" : "decode",
                         units.empty() ? "" : ' ' + detail::escape(units[0]), " at byte ", start,
                         ": ", reason),
          static_cast<std::int64_t>(start)};
}

}  // namespace mortise
