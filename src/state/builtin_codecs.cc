// The UTF-8, ASCII and Latin-1 codecs. Each fault covers the same range of input as in CPython.
#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/memory.h>
#include <mortise/base/impl/utf8.h>

#include "src/state/codec_tables.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr char32_t all_of_unicode = 0x110000;

struct encoding {
  std::string_view name;
  std::string_view aliases;
  char32_t end;  // one past the highest code point that the encoding can represent
  std::string_view reason;

  bool has(char32_t character) const { return character < end && !is_surrogate(character); }
};

constexpr encoding encodings[] = {
    {"utf-8", " utf_8 utf8 u8 utf cp65001 ", all_of_unicode, "surrogates not allowed"},
    {"ascii", " ascii us_ascii us 646 ansi_x3.4_1968 ", 0x80, "ordinal not in range(128)"},
    {"latin-1", " latin_1 latin1 latin l1 iso_8859_1 iso8859_1 8859 cp819 ", 0x100,
     "ordinal not in range(256)"}};

result<void> reserve_more(std::string& made, std::size_t more) {
  if (make_room(made, more)) return {};
  return fail(errc::out_of_memory, "there is no memory for the converted text");
}

// Appends the longest prefix of `input` that is the same in UTF-8 and in `other`. Returns the size
// of the prefix.
result<std::size_t> copy_common_start(const encoding& other, std::string_view input,
                                      std::string& made) {
  std::size_t size = 0;
  for (;;) {
    while (size < input.size() && static_cast<unsigned char>(input[size]) < 0x80) ++size;
    if (size == input.size() || other.end != all_of_unicode) break;
    const utf8_step next = read_utf8(input.substr(size), false);
    if (next.fault != nullptr) break;
    size += next.size;
  }
  MORTISE_TRY(reserve_more(made, size));
  made += input.substr(0, size);
  return size;
}

result<codec_repair> repair(const codec_fault& fault, codec_error_handler& on_fault) {
  MORTISE_TRY_LET(repaired, on_fault(fault));
  if (repaired.resume_at <= fault.start || repaired.resume_at > fault.input.size()) {
    return fail(errc::out_of_range, "an error handler must resume after ", fault.start,
                " and at most at ", fault.input.size(), ", not at ", repaired.resume_at);
  }
  if (repaired.is_bytes && !fault.is_encoding)
    return fail(errc::type_mismatch, "an error handler must give text when decoding");
  return std::move(repaired);
}

// Encodes `text` from offset `at` up to the first character that the encoding cannot represent, and
// returns the offset reached. Fails if the text is not UTF-8.
result<std::size_t> encode_run(const encoding& to, std::string_view text, std::size_t at,
                               std::string& bytes) {
  for (;;) {
    MORTISE_TRY_LET(copied, copy_common_start(to, text.substr(at), bytes));
    at += copied;
    if (at == text.size()) return at;
    const utf8_step next = read_utf8(text.substr(at), true);
    if (next.fault != nullptr)
      return fail(errc::invalid_argument, "the text is not UTF-8 at byte ", at, ": ", next.fault);
    if (!to.has(next.character)) return at;
    bytes += static_cast<char>(next.character);
    at += next.size;
  }
}

result<std::string> encode(const encoding& to, std::string_view text,
                           codec_error_handler& on_fault) {
  std::string bytes;
  for (std::size_t at = 0;;) {
    MORTISE_TRY_LET(start, encode_run(to, text, at, bytes));
    if (start == text.size()) return bytes;
    codec_fault fault{to.name, true, text, start, start, to.reason};
    while (fault.end < text.size()) {
      const utf8_step next = read_utf8(text.substr(fault.end), true);
      if (next.fault != nullptr || to.has(next.character)) break;
      fault.end += next.size;
    }
    MORTISE_TRY_LET(repaired, repair(fault, on_fault));
    if (repaired.is_bytes) {
      MORTISE_TRY(reserve_more(bytes, repaired.replacement.size()));
      bytes += repaired.replacement;
    } else {
      MORTISE_TRY_LET(taken, encode_run(to, repaired.replacement, 0, bytes));
      if (taken != repaired.replacement.size()) return fault.to_error();
    }
    at = repaired.resume_at;
  }
}

result<std::string> decode(const encoding& from, std::string_view bytes,
                           codec_error_handler& on_fault) {
  std::string text;
  for (std::size_t at = 0;;) {
    MORTISE_TRY_LET(copied, copy_common_start(from, bytes.substr(at), text));
    at += copied;
    if (at == bytes.size()) return text;
    utf8_step next{static_cast<unsigned char>(bytes[at]), 1};
    if (from.end == all_of_unicode) next = read_utf8(bytes.substr(at), false);
    if (next.fault == nullptr && from.has(next.character)) {
      append_utf8(text, next.character);
      at += next.size;
      continue;
    }
    const std::string_view reason = next.fault != nullptr ? next.fault : from.reason;
    MORTISE_TRY_LET(repaired,
                    repair({from.name, false, bytes, at, at + next.size, reason}, on_fault));
    MORTISE_TRY(reserve_more(text, repaired.replacement.size()));
    text += repaired.replacement;
    at = repaired.resume_at;
  }
}

}  // namespace

std::optional<codec> builtin_codec(std::string_view name) {
  for (const encoding& each : encodings) {
    if (!is_among(each.aliases, name)) continue;
    return codec{std::string{each.name},
                 [&each](std::string_view text, codec_error_handler& on_fault) {
                   return encode(each, text, on_fault);
                 },
                 [&each](std::string_view bytes, codec_error_handler& on_fault) {
                   return decode(each, bytes, on_fault);
                 }};
  }
  return std::nullopt;
}

}  // namespace MORTISE_NAMESPACE::detail
