// Implements the ready-made result checks of checks.h.
#pragma once

#include <mortise/call/checks.h>

#include <array>
#include <charconv>
#include <system_error>

#include <mortise/base/impl/failure.h>
#include <mortise/base/thread.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// A check that could never fail would hide errors, so a result of the wrong kind is itself an
// error.
error wrong_result_kind(const datum& returned, std::string_view needed) {
  return fail(errc::type_mismatch, "this check needs ", needed, ", not ", describe(returned));
}

error failed_with_errno(std::string_view what, int number) {
  return {errc::call_failed,
          concat("returned ", what,
                 number != 0 ? concat(": ", std::generic_category().message(number)) : ""),
          number};
}

}  // namespace
}  // namespace MORTISE_NAMESPACE::detail

namespace MORTISE_NAMESPACE::checks {

result<void> negative(const ctype& type, const datum& returned, int errno_after) {
  if (returned.kind != value_kind::integer)
    return detail::wrong_result_kind(returned, "an integer");
  const detail::wide_integer number = returned.exact_integer();
  if (!number.is_negative && number.bits != detail::low_bits<uint128>(8 * type.size())) return {};
  return detail::failed_with_errno(
      detail::concat(number.is_negative ? static_cast<std::int64_t>(number.bits) : -1),
      errno_after);
}

result<void> null(const ctype& /*type*/, const datum& returned, int errno_after) {
  if (returned.kind != value_kind::pointer) return detail::wrong_result_kind(returned, "a pointer");
  if (returned.pointer.address != nullptr) return {};
  return detail::failed_with_errno("null", errno_after);
}

result<void> nonzero(const ctype& /*type*/, const datum& returned, int /*errno_after*/) {
  if (returned.kind != value_kind::integer)
    return detail::wrong_result_kind(returned, "an integer");
  const auto status = static_cast<std::int64_t>(returned.exact_integer().bits);
  if (returned.exact_integer().bits == 0) return {};
  return error{errc::call_failed, detail::concat("returned the status ", status), status};
}

result<void> last_error(const ctype& /*type*/, const datum& returned, int errno_after) {
  const bool is_pointer = returned.kind == value_kind::pointer;
  if (!is_pointer && returned.kind != value_kind::integer && returned.kind != value_kind::boolean)
    return detail::wrong_result_kind(returned, "an integer or a pointer");
  const auto address = is_pointer ? reinterpret_cast<std::intptr_t>(returned.pointer.address) : 0;
  if (is_pointer ? address != 0 && address != -1 : returned.exact_integer().bits != 0) return {};
  const std::uint32_t code = detail::this_system == system_kind::windows
                                 ? saved_last_error()
                                 : static_cast<std::uint32_t>(errno_after);
  return error{errc::call_failed,
               detail::concat("returned ",
                              !is_pointer    ? "0"
                              : address == 0 ? "null"
                                             : "INVALID_HANDLE_VALUE",
                              code != 0 ? ": " + last_error_message(code) : ""),
               code};
}

result<void> hresult(const ctype& /*type*/, const datum& returned, int /*errno_after*/) {
  if (returned.kind != value_kind::integer)
    return detail::wrong_result_kind(returned, "an integer");
  const auto status = static_cast<std::uint32_t>(returned.exact_integer().bits);
  if (status >> 31 == 0) return {};
  std::array<char, 8> digits{};
  std::to_chars(digits.begin(), digits.end(), status, 16);
  return error{
      errc::call_failed,
      detail::concat("returned the HRESULT 0x", std::string_view{digits.data(), digits.size()}),
      static_cast<std::int32_t>(status)};
}

}  // namespace MORTISE_NAMESPACE::checks
