// Matches a call's arguments to a function's parameters.
#include <algorithm>

#include <mortise/eval/native.h>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {

using mortise::detail::counted;

namespace {

error too_many(std::string_view name, std::size_t least, std::size_t most, std::size_t given) {
  return fail(TypeError, name, "() takes ",
              least == most ? counted(most, "positional argument")
                            : concat("from ", least, " to ", most, " positional arguments"),
              " but ", given, given == 1 ? " was" : " were", " given");
}

error too_few(std::string_view name, std::string_view kind,
              std::span<const std::string_view> missing) {
  std::string listed;
  for (const std::string_view& each : missing) {
    const char* const before_last = missing.size() == 2 ? " and " : ", and ";
    listed += concat(listed.empty()             ? ""
                     : &each == &missing.back() ? before_last
                                                : ", ",
                     '\'', each, '\'');
  }
  return fail(TypeError, name, "() missing ",
              counted(missing.size(), concat("required ", kind, " argument")), ": ", listed);
}

}  // namespace

result<value_array> bind_arguments(runtime& in, const function& called,
                                   const call_arguments& arguments) {
  const std::string& name = called.body->source->name;
  if (called.globals == nullptr) return fail(RuntimeError, name, "() has been collected");
  const parameter_list& parameters = called.body->source->parameters;
  const std::size_t count = parameters.names.size();
  const std::size_t most = count - parameters.keyword_only;
  const std::span<const value> positional = arguments.positional();
  if (positional.size() > most && !parameters.takes_rest)
    return too_many(name, std::min(most, count - called.defaults.size()), most, positional.size());

  value_array bound;
  MORTISE_TRY(bound.reserve(count + 1));
  std::vector<bool> is_given(count);
  for (std::size_t index = 0; index < count; ++index) {
    is_given[index] = index < std::min(most, positional.size());
    MORTISE_TRY(bound.push_back(is_given[index] ? positional[index] : value{}));
  }
  for (std::size_t index = 0; index < arguments.names.size(); ++index) {
    const std::string_view keyword = bytes_of(arguments.names[index]);
    const auto place = static_cast<std::size_t>(std::ranges::find(parameters.names, keyword) -
                                                parameters.names.begin());
    if (place == count)
      return fail(TypeError, name, "() got an unexpected keyword argument '", keyword, '\'');
    if (is_given[place])
      return fail(TypeError, name, "() got multiple values for argument '", keyword, '\'');
    is_given[place] = true;
    bound[place] = arguments.keywords()[index];
  }
  const std::size_t first_default = count - called.defaults.size();
  std::vector<std::string_view> missing;
  for (std::size_t index = 0; index < count; ++index) {
    if (index == most && !missing.empty()) return too_few(name, "positional", missing);
    if (is_given[index]) continue;
    if (index < first_default || is_unbound(called.defaults[index - first_default])) {
      missing.emplace_back(parameters.names[index]);
    } else {
      bound[index] = called.defaults[index - first_default];
    }
  }
  if (!missing.empty())
    return too_few(name, count == most ? "positional" : "keyword-only", missing);
  if (parameters.takes_rest) {
    MORTISE_TRY_LET(rest, copy_of(positional.subspan(std::min(most, positional.size()))));
    MORTISE_TRY(bound.push_back(tuple::make(in, std::move(rest))));
  }
  return bound;
}

constexpr object_operations native_function::type{
    "builtin_function_or_method", &mortise::detail::delete_object<native_function>, nullptr,
    [](const object& self, std::string& out) {
      out += concat("<built-in function ", static_cast<const native_function&>(self).name, '>');
    }};

result<void> native_function::require_positional(const call_arguments& arguments,
                                                 std::size_t wanted) const {
  if (!arguments.names.empty()) return fail(TypeError, name, "() takes no keyword arguments");
  if (arguments.all.size() == wanted) return {};
  return fail(TypeError, name, "() takes ", counted(wanted, "argument"), ", and got ",
              arguments.all.size());
}

error native_function::about_argument(std::size_t index, error failure) const {
  return std::move(failure).prefixed(concat(name, "(): argument ", index + 1, ": "));
}

}  // namespace MORTISE_NAMESPACE::eval
