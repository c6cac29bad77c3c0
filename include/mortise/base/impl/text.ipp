// Joins strings and numbers into text.
#pragma once

#include <mortise/base/impl/text.h>
#include <mortise/base/impl/utf8.h>

namespace MORTISE_NAMESPACE::detail {

void text_part::append_to(std::string& text, std::size_t max_bytes) const {
  switch (form_) {
    case form::sized:
      text += start_of({characters_, number_}, max_bytes);
      if (number_ > max_bytes) text += "...";
      break;
    case form::c_string: text += characters_; break;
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

std::string counted(std::size_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace MORTISE_NAMESPACE::detail
