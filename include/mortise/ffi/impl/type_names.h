// Reads a type's name where there is no parser.
#pragma once

#include <string_view>

#include <mortise/types/declaration_table.h>
#include <mortise/types/type_ref.h>

namespace MORTISE_NAMESPACE::detail {

result<type_ref> read_type_name(const declaration_table& table, std::string_view text);

}  // namespace MORTISE_NAMESPACE::detail
