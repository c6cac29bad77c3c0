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

cdata data_of_argument(const named_call& made, std::size_t index) {
  return cdata::from(made.arguments[index].inspect()).value();
}

// What a buffer of `char` has, without the zeroes at its end. Nothing for any other data.
std::optional<std::string> characters_in(const cdata& data) {
  if (!data.type().has_elements() || data.type().element().scalar() != scalar::plain_char)
    return std::nullopt;
  const std::string all{static_cast<const char*>(data.address()), data.size()};
  return all.substr(0, all.find_last_not_of('\0') + 1);
}

std::string output_lines(const named_call& made) {
  std::string lines;
  for (const std::size_t index : made.outputs) {
    const cdata data = data_of_argument(made, index);
    const std::optional<std::string> characters = characters_in(data);
    const std::string_view name = made.called.type().traits().parameter(index).name;
    lines += concat("argument ", index + 1, name.empty() ? "" : concat(" (", name, ')'), ": ",
                    characters ? value{*characters}.to_string() : data.to_string(), '\n');
  }
  return lines;
}

std::string outputs_as_json(const named_call& made) {
  std::string members;
  for (const std::size_t index : made.outputs) {
    const cdata data = data_of_argument(made, index);
    const std::optional<std::string> characters = characters_in(data);
    members += concat(members.empty() ? "" : ", ", '"', index + 1,
                      "\": ", characters ? json_string(*characters) : to_json(data.load().value()));
  }
  return members.empty() ? "" : concat(R"(, "outputs": {)", members, '}');
}

std::string make_and_report(call_sequence& calls, const options& given) {
  const named_call next = calls.read_next(given.backend);
  const type_ref type = next.returns();
  const value returned = calls.make(next);
  const int number = saved_errno();
  if (!given.as_json)
    return concat(readable(type, returned), output_lines(next),
                  number != 0 ? concat("errno ", number, ": ", std::strerror(number), '\n') : "");
  const std::string result = !is_text(type)       ? to_json(returned)
                             : returned.is_null() ? "null"
                                                  : json_string(returned.as<std::string>().value());
  return concat(R"({"result": )", result, R"(, "errno": )", number, outputs_as_json(next), "}\n");
}

}  // namespace

std::string run_call(const options& given) {
  call_sequence calls{given};
  if (given.explains) {
    if (!calls.is_at_last()) throw usage_error{"--explain calls nothing, so it takes no --then"};
    const named_call next = calls.read_next(given.backend);
    const bool needs_types = !next.arguments.empty() || next.called.address() == nullptr;
    return (needs_types ? next.exact() : next.called).explain().value();
  }
  // Each report is printed before the next call, which may print too, or fail.
  while (!calls.is_at_last()) print_output(make_and_report(calls, given));
  return make_and_report(calls, given);
}

}  // namespace MORTISE_NAMESPACE::cli
