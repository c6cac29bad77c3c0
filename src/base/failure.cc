#include "src/base/failure.h"

#include "src/base/utf8.h"

namespace mortise::detail {

void text_part::append_to(std::string& text, std::size_t most) const {
  switch (form_) {
    case form::sized:
      text += start_of({letters_, number_}, most);
      if (number_ > most) text += "...";
      break;
    case form::c_string: text += letters_; break;
    case form::signed_number:
    case form::unsigned_number: {
      const bool is_negative = form_ == form::signed_number && number_ >> 63 != 0;
      if (is_negative) text += '-';
      text += std::to_string(is_negative ? 0 - number_ : number_);
    }
  }
}

std::string join(std::initializer_list<text_part> parts) {
  std::string text;
  for (const text_part& part : parts) part.append_to(text, SIZE_MAX);
  return text;
}

std::string join_message(std::initializer_list<text_part> parts) {
  std::string text;
  for (const text_part& part : parts) part.append_to(text, std::size_t{1} << 20);
  return text;
}

error join_error(errc code, std::initializer_list<text_part> parts) {
  return {code, join_message(parts)};
}

std::string counted(std::size_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace mortise::detail
