// `mortise call`.
#include <cstring>

#include "src/cli/commands.h"
#include "src/cli/json.h"
#include "src/cli/named_call.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

using messages::concat;

bool is_text(const ctype& type) {
  return type.kind() == type_kind::pointer && type.element().scalar() == scalar::plain_char;
}

std::string readable(const ctype& type, const value& returned) {
  if (type.kind() == type_kind::void_type) return {};
  if (is_text(type) && !returned.is_null())
    return value{returned.as<std::string>().value()}.to_string() + '\n';
  if (!type.is_arithmetic()) return returned.to_string() + '\n';
  // As data, it prints an enumerator's name, and a float's own digits.
  return cdata::make(type, returned).value().to_string().substr(type.name().size() + 1) + '\n';
}

}  // namespace

std::string run_call(const options& given) {
  const auto [called, arguments] = read_call(given, given.backend);
  if (given.explains)
    return (arguments.empty() ? called : called.for_arguments(arguments).value()).explain().value();

  const value returned = called.call(arguments).value();
  const int number = saved_errno();
  const ctype& type = called.type().element();
  if (!given.as_json)
    return concat(readable(type, returned),
                  number != 0 ? concat("errno ", number, ": ", std::strerror(number), '\n') : "");
  const std::string result = !is_text(type)       ? to_json(returned)
                             : returned.is_null() ? "null"
                                                  : json_string(returned.as<std::string>().value());
  return concat(R"({"result": )", result, R"(, "errno": )", number, "}\n");
}

}  // namespace MORTISE_NAMESPACE::cli
