// Joins the parts of an error message.
#pragma once

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::detail {

std::string join_message(std::initializer_list<text_part> parts) {
  std::string text;
  for (const text_part& part : parts) part.append_to(text, std::size_t{1} << 20);
  return text;
}

MORTISE_NOINLINE error join_error(errc code, std::initializer_list<text_part> parts) {
  return {code, join_message(parts)};
}

}  // namespace MORTISE_NAMESPACE::detail
