#include "src/script/builtins/signature.h"

namespace MORTISE_NAMESPACE::script {
namespace {

struct builtin_function final : native_function {
  builtin_function(const builtin& of, value given)
      : native_function{std::string{of.name}}, wrapped{of}, self{std::move(given)} {}

  result<value> call(runtime& in, const call_arguments& arguments) override {
    if (!in.owns(self)) MORTISE_TRY(in.admit(self));
    return wrapped.call(in, self, arguments);
  }

  const builtin& wrapped;
  const value self;
};

}  // namespace

result<int128> to_integer(const value& given) {
  if (const std::optional<int128> number = integer_of(given)) return *number;
  return fail(TypeError, '\'', type_name(given), "' object cannot be interpreted as an integer");
}

result<std::int64_t> invocation::count(std::size_t index, std::int64_t otherwise) const {
  MORTISE_TRY_LET(number, integer(index, otherwise));
  if (number > INT64_MAX)
    return fail(OverflowError, "Python int too large to convert to C ssize_t");
  return static_cast<std::int64_t>(number);
}

result<std::string_view> invocation::text(std::size_t index, std::string_view otherwise) const {
  if (!has(index)) return otherwise;
  if (is_text(*given[index])) return bytes_of(*given[index]);
  return fail(TypeError, name, "() argument must be str, not ", type_name(*given[index]));
}

result<value> builtin::call(runtime& in, const value& self, const call_arguments& arguments) const {
  invocation bound{in, self, name, arguments};
  const auto keyword_at = [&](std::size_t index) { return bytes_of(arguments.names[index]); };
  const auto rest =
      parameters.bind(name, arguments.all, arguments.names.size(), keyword_at, bound.given);
  if (!rest) return fail(TypeError, rest.error().message());
  bound.rest = *rest;
  return run(bound);
}

value make_native(const builtin& wrapped, value self) {
  return adopt(new builtin_function{wrapped, std::move(self)});
}

}  // namespace MORTISE_NAMESPACE::script
