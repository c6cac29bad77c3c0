// The ready-made checks, by name.
#pragma once

#include <mortise/ffi/wrapping.h>

#include <algorithm>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE {

result<const ready_check&> find_check(std::string_view name, const ctype& returns) {
  static constexpr ready_check all[] = {
      {"negative", &checks::negative, true},
      {"null", &checks::null, true},
      {"nonzero", &checks::nonzero, false},
      {"last_error", &checks::last_error, detail::this_system != system_kind::windows},
      {"hresult", &checks::hresult, false}};
  const ready_check* const found = std::ranges::find(all, name, &ready_check::name);
  if (found == std::end(all)) {
    return detail::fail(errc::type_mismatch,
                        "a ready-made check is 'negative', 'null', 'nonzero', ",
                        "'last_error' or 'hresult', not '", name, '\'');
  }
  const bool is_pointer = returns.kind() == type_kind::pointer;
  if (name == "null"         ? is_pointer
      : name == "last_error" ? is_pointer || returns.is_integral()
                             : returns.is_integral() && returns.kind() != type_kind::boolean)
    return *found;
  return detail::fail(errc::type_mismatch, "the check '", name, "' cannot judge a result of type ",
                      returns.name());
}

}  // namespace MORTISE_NAMESPACE
