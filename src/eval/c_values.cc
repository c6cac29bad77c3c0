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
  const datum shown = given.inspect();
  std::string contents = given.to_string();
  std::string type = shown.kind == value_kind::integer ? "__int128"
                     : shown.kind == value_kind::real  ? "long double"
                                                       : "_Complex";
  if (shown.kind == value_kind::pointer) {
    type = shown.pointer.type->name();
    contents = given.is_null() ? "NULL" : contents.substr(contents.rfind(')') + 1);
  } else if (shown.kind == value_kind::data) {
    type = shown.data->type->name();
    if (contents.starts_with(type + ' ')) contents.erase(0, type.size() + 1);
  }
  return concat("<cdata '", type, "' ", contents, '>');
}

}  // namespace MORTISE_NAMESPACE::eval
