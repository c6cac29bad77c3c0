// Text or bytes `%` values.
#include <cmath>

#include "src/script/builtins/builtin.h"
#include "src/script/builtins/formatting.h"
#include "src/script/builtins/scanning.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

class percent_formatter {
 public:
  percent_formatter(runtime& in, const value& pattern, const value& given)
      : in_{in},
        given_{given},
        rest_{bytes_of(pattern)},
        is_bytes_{is_bytes(pattern)},
        left_{as<tuple>(given) != nullptr ? as<tuple>(given)->items
                                          : std::span<const value>{&given, 1}} {}

  result<value> run() {
    for (made_.add(take_until(rest_, "%")); take_if(rest_, '%');
         made_.add(take_until(rest_, "%"))) {
      if (take_if(rest_, '%')) {
        made_.add('%');
      } else {
        MORTISE_TRY(conversion());
      }
    }
    if (!left_.empty() && !is_mapping())
      return fail(TypeError, "not all arguments converted during string formatting");
    return made_.finish(is_bytes_ ? tag::bytes : tag::text);
  }

 private:
  // To CPython, nearly anything with subscripts is one.
  bool is_mapping() const {
    return as<dict>(given_) != nullptr || as<list>(given_) != nullptr ||
           as<range>(given_) != nullptr || (is_bytes(given_) && !is_bytes_);
  }

  result<value> next_argument() {
    if (left_.empty()) return fail(TypeError, "not enough arguments for format string");
    return std::exchange(left_, left_.subspan(1))[0];
  }

  result<int128> take_number() {
    if (!take_if(rest_, '*')) {
      MORTISE_TRY_LET(count, take_count(rest_));
      return count.value_or(0);
    }
    MORTISE_TRY_LET(next, next_argument());
    MORTISE_TRY_LET(number, to_integer(next));
    if (number > INT32_MAX || number < -INT32_MAX)
      return unsupported("a width or precision this large");
    return number;
  }

  result<void> look_up_key() {
    if (!is_mapping()) return fail(TypeError, "format requires a mapping");
    const std::optional<std::string_view> word = take_enclosed(rest_, '(', ')');
    if (!word) return fail(ValueError, "incomplete format key");
    MORTISE_TRY_LET(key, is_bytes_ ? make_bytes(*word) : make_text(*word));
    MORTISE_TRY_LET(found, get_item(in_, given_, key));
    named_ = found;
    left_ = {&named_, 1};
    return {};
  }

  result<void> conversion() {
    if (take_if(rest_, '(')) MORTISE_TRY(look_up_key());
    const std::string_view flags = rest_.substr(0, rest_.find_first_not_of("-+ #0"));
    rest_.remove_prefix(flags.size());
    const auto has = [flags](char flag) { return flags.find(flag) != nowhere; };
    MORTISE_TRY_LET(width, take_number());
    layout form{.align = has('-') || width < 0 ? '<' : '>',
                .sign = has('+')   ? '+'
                        : has(' ') ? ' '
                                   : '-',
                .is_alternate = has('#'),
                .width = static_cast<std::size_t>(width < 0 ? -width : width)};
    if (take_if(rest_, '.')) {
      MORTISE_TRY_LET(precision, take_number());
      form.precision = static_cast<std::size_t>(std::max<int128>(precision, 0));
    }
    (void)(take_if(rest_, 'h') || take_if(rest_, 'l') || take_if(rest_, 'L'));
    if (rest_.empty()) return fail(ValueError, "incomplete format");
    form.type = std::exchange(rest_, rest_.substr(1))[0];
    MORTISE_TRY_LET(next, next_argument());
    if (std::string_view{"diuoxXeEfFgG"}.find(form.type) == nowhere) return add_as_text(next, form);
    if (has('0') && form.align == '>') {
      form.fill = "0";
      form.align = '=';
    }
    return add_as_number(next, form);
  }

  result<void> add_as_number(const value& next, const layout& form) {
    if (std::string_view{"eEfFgG"}.find(form.type) != nowhere) {
      MORTISE_TRY_LET(real, to_real(next));
      return add_real(made_, real, form);
    }
    const bool is_decimal = form.type == 'd' || form.type == 'i' || form.type == 'u';
    if (is_decimal && is_real(next) && std::isfinite(real_of(next)) &&
        std::fabs(real_of(next)) >= 0x1p63) {
      if (form.precision > 19) return unsupported("%d of so large a float, with a precision,");
      return add_real(made_, real_of(next),
                      {form.fill, form.align, form.sign, false, false, form.width, 0, 0, 'f'});
    }
    MORTISE_TRY_LET(whole, is_decimal && is_real(next) ? in_(int_type.as_value(), next) : next);
    if (const std::optional<int128> number = integer_of(whole))
      return add_integer(made_, *number, form);
    return fail(TypeError, '%', form.type, " format: ", is_decimal ? "a real number" : "an integer",
                " is required, not ", type_name(next));
  }

  result<value> character(const value& next) const {
    if ((is_bytes_ ? is_bytes(next) : is_text(next)) && length_of_string(next) == 1) return next;
    const std::optional<int128> number = integer_of(next);
    if (!number) return fail(TypeError, "%c requires an int or a single character");
    if (!is_bytes_) return character_for_format(*number);
    if (*number < 0 || *number > 255) return fail(OverflowError, "%c arg not in range(256)");
    return make_bytes(concat(static_cast<char>(*number)));
  }

  result<value> as_text(const value& next, char type) const {
    if (type == 'c') return character(next);
    if (is_bytes_ && (type == 's' || type == 'b')) {
      if (is_bytes(next)) return next;
      return fail(TypeError, "%b requires a bytes-like object, not '", type_name(next), '\'');
    }
    if (type == 's' || type == 'r' || type == 'a') return converted(next, is_bytes_ ? 'a' : type);
    return fail(ValueError, "unsupported format character ",
                *repr(value::bytes(std::string_view{&type, 1})));
  }

  result<void> add_as_text(const value& next, layout form) {
    MORTISE_TRY_LET(text, as_text(next, form.type));
    if (form.type == 'c') form.precision.reset();
    add_text(made_, bytes_of(text), form, is_bytes_);
    return {};
  }

  runtime& in_;
  const value& given_;
  std::string_view rest_;
  const bool is_bytes_;
  std::span<const value> left_;
  value named_;
  text_builder made_;
};

}  // namespace

result<value> format_with_percent(runtime& in, const value& pattern, const value& given) {
  return percent_formatter{in, pattern, given}.run();
}

}  // namespace MORTISE_NAMESPACE::script
