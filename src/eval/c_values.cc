// The length and the printed form of C values.
#include "src/eval/c_values.h"

#include "src/eval/raising.h"

namespace MORTISE_NAMESPACE::eval {

std::optional<std::size_t> array_length(const value& given) noexcept {
  if (words_of(given).tag != tag::data) return std::nullopt;
  const typed_region& data = *given.inspect().data;
  if (!data.type->has_elements()) return std::nullopt;
  const std::size_t stride = data.type->element().size();
  return data.type->is_complete() || stride == 0 ? data.type->length() : data.size / stride;
}

std::string c_value_text(const value& given) {
  const datum inspected = given.inspect();
  std::string contents = given.to_string();
  std::string type = inspected.kind == value_kind::integer ? "__int128"
                     : inspected.kind == value_kind::real  ? "long double"
                                                           : "_Complex";
  if (inspected.kind == value_kind::pointer) {
    type = inspected.pointer.type->name();
    contents = given.is_null() ? "NULL" : contents.substr(contents.rfind(')') + 1);
  } else if (inspected.kind == value_kind::data) {
    type = inspected.data->type->name();
    if (contents.starts_with(type + ' ')) contents.erase(0, type.size() + 1);
  }
  return concat("<cdata '", type, "' ", contents, '>');
}

}  // namespace MORTISE_NAMESPACE::eval
