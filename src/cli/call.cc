// `mortise call`.
#include <algorithm>
#include <cctype>
#include <cstring>

#include "src/base/failure.h"
#include "src/cli/arguments.h"
#include "src/cli/commands.h"
#include "src/cli/json.h"
#include "src/data/select.h"

namespace mortise::cli {
namespace {

using detail::concat;

bool is_prototype(std::string_view text) {
  return text.find_first_of("( \t\n") != std::string_view::npos;
}

const declaration& function_named(const std::string& name, declarations& known) {
  if (is_prototype(name)) return known.add_prototype(name, "prototype").value();
  const result<const declaration&> found = known.find(name);
  if (!found && found.error().code() == errc::not_found) {
    throw exception{detail::fail(errc::not_found, found.error().message(),
                                 "; give its whole prototype, or its header with -i")};
  }
  if (found.value().kind != declaration_kind::function)
    throw exception{detail::fail(errc::type_mismatch, "'", name, "' is not a function")};
  return *found;
}

std::vector<value> read_arguments(const function& called, std::span<const std::string> words,
                                  const declarations& known) {
  const std::span<const ctype* const> parameters = called.type().parameters();
  std::vector<value> arguments;
  arguments.reserve(words.size());
  for (const std::string& word : words) {
    const std::size_t index = arguments.size();
    try {
      arguments.push_back(index < parameters.size() ? read_argument(*parameters[index], word, known)
                                                    : read_extra_argument(word, known));
    } catch (const exception& failure) {
      throw exception{detail::located_in(failure.error(), concat("argument ", index + 1))
                          .prefixed(called.name() + ": ")};
    }
  }
  return arguments;
}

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
  if (given.operands.size() < 2)
    throw usage_error{"call needs a library, and a function's name or prototype"};
  declarations known = read_declarations(given);
  const std::string& name = given.operands[1];
  const std::size_t version =
      is_prototype(name) ? name.size() : std::min(name.find('@'), name.size());
  const declaration& declared = function_named(name.substr(0, version), known);
  const function called =
      library::open(given.operands[0])
          .value()
          .function(version < name.size() ? name : declared.name, *declared.type, given.backend)
          .value();
  const std::vector<value> arguments =
      read_arguments(called, std::span{given.operands}.subspan(2), known);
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

}  // namespace mortise::cli
