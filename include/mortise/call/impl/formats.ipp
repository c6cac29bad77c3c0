// A parser for the format strings of printf, scanf and strfmon.
#pragma once

#include <mortise/call/formats.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include <mortise/base/impl/failure.h>
#include <mortise/base/platform.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

class format_reader {
  using enum conversion_kind;

 public:
  format_reader(std::string_view format, format_style style, std::span<conversion> found,
                bool was_wide)
      : rest_{format},
        style_{style},
        is_microsoft_{style >= format_style::ms_printf},
        was_wide_{was_wide},
        found_{found} {}

  result<std::size_t> read() {
    for (std::size_t at = 0; (at = rest_.find('%')) != std::string_view::npos;) {
      rest_.remove_prefix(at);
      start_ = rest_.data();
      rest_.remove_prefix(1);
      MORTISE_TRY(is_scanf(style_)                  ? read_scanf()
                  : style_ == format_style::strfmon ? read_strfmon()
                                                    : read_printf());
    }
    return needed_;
  }

 private:
  // "%" position? flag* width? ("." precision)? length? letter
  result<void> read_printf() {
    const std::size_t position = read_position();
    while (accept(is_microsoft_ ? "-+ #0" : has_sized_lengths() ? "-+ #0'" : "-+ #0'I") != 0) {
    }
    MORTISE_TRY(read_width());
    if (accept(".") != 0) MORTISE_TRY(read_width());
    const std::size_t length = read_length();
    const char letter = take();
    if (letter == '%' || (letter == 'm' && !is_microsoft_)) return {};
    MORTISE_TRY_LET(made, conversion_for(letter, length));
    if (made.kind == real && made.size == sizeof(float)) made.size = sizeof(double);
    made.is_output = letter == 'n';
    return add(position, made);
  }

  // "%" position? flag* width? "m"? length? (letter | "[" set "]")
  result<void> read_scanf() {
    const std::size_t position = read_position();
    bool is_skipped = false;
    while (const char flag = accept(has_sized_lengths() ? "*" : "*'I")) is_skipped |= flag == '*';
    const std::size_t width = read_number();
    const bool allocates = !is_microsoft_ && accept("m") != 0;
    const std::size_t length = read_length();
    const char letter = take();
    if (letter == '%') return {};
    if (letter == '[') {
      accept("^");
      const std::size_t end = rest_.find(']', 1);  // A leading ']' is a member of the set.
      if (end == std::string_view::npos) return not_understood();
      rest_.remove_prefix(end + 1);
    }
    MORTISE_TRY_LET(made, conversion_for(letter == '[' ? 's' : letter, length));
    if (made.kind == character) made.count = std::max<std::size_t>(width, 1);
    if (made.kind == string) made.count = width + 1;
    if (allocates) made = {.kind = pointer, .size = sizeof(void*)};
    made.is_output = true;
    return is_skipped ? result<void>{} : add(position, made);
  }

  // "%" ("=" fill | flag)* width? ("#" digits)? ("." digits)? "L"? ("i" | "n")
  result<void> read_strfmon() {
    while (const char flag = accept("=^+(!-#.0123456789")) {
      if (flag == '=') take();
    }
    const std::size_t size = accept("L") != 0 ? sizeof(long double) : sizeof(double);
    if (accept("in") != 0) return add(0, {.kind = real, .size = size});
    return take() == '%' ? result<void>{} : not_understood();
  }

  // `length` is the integer size that the length modifier selects, 0 if there is no modifier, or
  // `long_double_length`.
  result<conversion> conversion_for(char letter, std::size_t length) const {
    const auto is_among = [letter](std::string_view letters) {
      return letters.find(letter) != std::string_view::npos;
    };
    const std::size_t integer_size =
        length != 0 ? std::min(length, sizeof(long long)) : sizeof(int);
    // In Microsoft's wide functions, `s` and `c` are wide, and their capitals are narrow.
    const bool is_wide =
        length >= sizeof(long) ||
        (is_microsoft_ ? length == 0 && is_among("CS") != was_wide_ : is_among("CS"));
    const std::size_t character_size = is_wide ? sizeof(wchar_t) : 1;
    const std::size_t real_size = length == long_double_length
                                      ? (is_microsoft_ ? sizeof(double) : sizeof(long double))
                                  : length == sizeof(long) ? sizeof(double)
                                                           : sizeof(float);
    if (is_among("din")) return conversion{.kind = signed_integer, .size = integer_size};
    if (is_among("uoxXbB")) return conversion{.kind = unsigned_integer, .size = integer_size};
    if (is_among("aAeEfFgG")) return conversion{.kind = real, .size = real_size};
    if (is_among("cC")) return conversion{.kind = character, .size = character_size};
    if (is_among("sS")) return conversion{.kind = string, .size = character_size};
    if (letter == 'p') return conversion{.kind = pointer, .size = sizeof(void*)};
    return not_understood();
  }

  // glibc treats `ll`, `q` and `L` as equivalent.
  static constexpr std::size_t long_double_length = 16;
  // On Windows, MinGW's own printf has Microsoft's `I32`, `I64` and `I` too.
  bool has_sized_lengths() const { return is_microsoft_ || this_system == system_kind::windows; }
  std::size_t read_length() {
    if (has_sized_lengths() && accept("I") != 0) {
      const bool is_narrow = rest_.starts_with("32");
      if (is_narrow || rest_.starts_with("64")) rest_.remove_prefix(2);
      return is_narrow ? 4 : 8;
    }
    switch (accept(is_microsoft_ ? "hlwLjzt" : "hlqLjzZt")) {
      case 'w': return sizeof(long);
      case 0: return 0;
      case 'h': return accept("h") != 0 ? sizeof(char) : sizeof(short);
      case 'l': return accept("l") != 0 ? long_double_length : sizeof(long);
      case 'q':
      case 'L': return long_double_length;
      default: return sizeof(std::size_t);
    }
  }

  result<void> read_width() {
    if (accept("*") != 0)
      return add(read_position(), {.kind = signed_integer, .size = sizeof(int)});
    read_number();
    return {};
  }

  // Returns the argument position before a "$", counted from 1. If there is none, returns 0 and
  // consumes nothing.
  std::size_t read_position() {
    const std::string_view before = rest_;
    const std::size_t position = read_number();
    if (position != 0 && !is_microsoft_ && accept("$") != 0) return position;
    rest_ = before;
    return 0;
  }

  std::size_t read_number() {
    std::uint32_t number = 0;
    const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return failure == std::errc::result_out_of_range ? UINT32_MAX : number;
  }

  // take() and accept() return the character that they consumed, or 0.
  char take() { return rest_.empty() ? '\0' : std::exchange(rest_, rest_.substr(1)).front(); }
  char accept(std::string_view letters) {
    return !rest_.empty() && letters.find(rest_.front()) != std::string_view::npos ? take() : '\0';
  }

  result<void> add(std::size_t position, conversion made) {
    made.text = text();
    if (std::exchange(has_positions_, position != 0) == (position == 0))
      return fail(errc::invalid_argument, "the format gives only some arguments a position");
    const std::size_t index = position != 0 ? position - 1 : needed_;
    needed_ = std::max(needed_, index + 1);
    if (index >= found_.size()) return {};
    const auto is_integer = [](const conversion& each) { return each.kind <= unsigned_integer; };
    conversion& earlier = found_[index];
    if (earlier.kind != unused &&
        (earlier.size != made.size || earlier.is_output != made.is_output ||
         (earlier.kind != made.kind && !(is_integer(earlier) && is_integer(made))))) {
      return fail(errc::invalid_argument, "the format uses one argument for both ", earlier.text,
                  " and ", made.text);
    }
    made.count = std::max(made.count, earlier.count);
    earlier = made;
    return {};
  }

  std::string_view text() const { return {start_, std::to_address(rest_.begin())}; }
  error not_understood() const {
    return fail(errc::invalid_argument, "the format has '", text(),
                "', which is no conversion that C defines");
  }

  std::string_view rest_;
  const format_style style_;
  const bool is_microsoft_;
  const bool was_wide_;
  const char* start_ = nullptr;  // the start of the conversion that is being read
  std::optional<bool> has_positions_;
  std::span<conversion> found_;
  std::size_t needed_ = 0;
};

}  // namespace
}  // namespace detail

result<std::size_t> read_format(std::string_view format, format_style style,
                                std::span<conversion> conversions, bool was_wide) {
  return detail::format_reader{format.substr(0, format.find('\0')), style, conversions, was_wide}
      .read();
}

}  // namespace MORTISE_NAMESPACE
