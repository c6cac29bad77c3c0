#include "src/cli/named_call.h"

#include <algorithm>

#include "src/cli/arguments.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

bool is_prototype(std::string_view text) {
  return text.find_first_of("( \t\n") != std::string_view::npos;
}

const declaration& function_named(const std::string& name, declarations& known) {
  if (is_prototype(name)) return known.add_prototype(name, "prototype").value();
  const result<const declaration&> found = known.find(name);
  if (!found && found.error().code() == errc::not_found) {
    throw exception{messages::fail(errc::not_found, found.error().message(),
                                   "; give its whole prototype, or its header with -i")};
  }
  if (found.value().kind != declaration_kind::function)
    throw exception{messages::fail(errc::type_mismatch, "'", name, "' is not a function")};
  return *found;
}

// Empty unless the function is like execl, or like printf with a format that is given and valid.
std::vector<conversion> conversions_for(const function& called,
                                        std::span<const std::string> words) {
  const function_traits& traits = called.type().traits();
  if (traits.format == format_style::none || traits.format == format_style::scanf ||
      traits.format_parameter >= words.size())
    return {};
  if (traits.format == format_style::strings) {
    const std::size_t others = traits.format_parameter + traits.sentinel_from_end + 2;
    return {words.size() - std::min(others, words.size()), {.kind = conversion_kind::string}};
  }
  std::vector<conversion> found(words.size());
  found.resize(std::min(
      found.size(), read_format(words[traits.format_parameter], traits.format, found).value_or(0)));
  return found;
}

std::vector<value> read_arguments(const function& called, std::span<const std::string> words,
                                  const declarations& known) {
  const std::span<const ctype* const> parameters = called.type().parameters();
  const std::vector<conversion> formatted = conversions_for(called, words);
  std::vector<value> arguments;
  arguments.reserve(words.size());
  for (const std::string& word : words) {
    const std::size_t index = arguments.size();
    try {
      const std::size_t extra = index - parameters.size();
      arguments.push_back(index < parameters.size() ? read_argument(*parameters[index], word, known)
                          : extra < formatted.size() ? read_formatted(formatted[extra], word, known)
                                                     : read_extra_argument(word, known));
    } catch (const exception& failure) {
      throw exception{error_in_argument(failure.error(), index).prefixed(called.name() + ": ")};
    }
  }
  return arguments;
}

}  // namespace

named_call read_call(const options& given, backend wanted) {
  if (given.operands.size() < 2)
    throw usage_error{"this needs a library, and a function's name or prototype"};
  declarations known = read_declarations(given);
  const std::string& name = given.operands[1];
  const std::size_t version =
      is_prototype(name) ? name.size() : std::min(name.find('@'), name.size());
  const std::string declared{function_named(name.substr(0, version), known).name};
  const basic_ffi<builtin_host> ffi{std::move(known)};
  const library opened = library::open(given.operands[0]).value();
  const function called = ffi.function(opened, declared + name.substr(version), wanted).value();
  return {called, read_arguments(called, std::span{given.operands}.subspan(2), *ffi.parsed())};
}

}  // namespace MORTISE_NAMESPACE::cli
