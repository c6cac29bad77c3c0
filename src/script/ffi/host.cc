// A script's values, as Mortise sees them.
#include "src/script/builtins/streams.h"
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {

datum script_host::inspect_object(const value& given) {
  if (as_sequence(given) != nullptr || as<dict>(given) != nullptr)
    return datum::of_items(as<dict>(given) != nullptr);
  const native_function* const native = as<native_function>(given);
  const value stand_in = native != nullptr ? native->as_pointer() : memory_of(given);
  return (is_none(stand_in) ? given : stand_in).inspect();  // `given` keeps the stand-in alive.
}

result<std::string> system_text(const value& text) {
  if (!is_text(text)) return fail(TypeError, "expected str, not ", type_name(text));
  const auto bytes =
      interpreter::current()->codecs()->encode(bytes_of(text), "utf-8", "surrogateescape");
  return bytes ? bytes : fail(UnicodeEncodeError, bytes.error().message());
}

result<datum> script_host::convert(runtime* in, const value& given, conversion_request& request) {
  const ctype& wanted = request.wanted();
  const ctype& unit = wanted.is_arithmetic() ? wanted : wanted.element();
  const bool wants_wide_text = is_character(unit) && unit.size() > 1;
  if (may_need_conversion(given) && !wants_wide_text) {
    MORTISE_TRY_LET(bytes, system_text(given));
    MORTISE_TRY_LET(room, request.scratch(bytes.size() + 1));
    std::memcpy(room.data(), bytes.c_str(), room.size());
    return datum::of_string(value_kind::bytes, {room.data(), bytes.size(), nullptr, false});
  }
  if (wanted.kind() == type_kind::pointer && is_function(given))
    return error{errc::type_mismatch,
                 "C cannot call a script's function; pass an ffi.callback() of it"};
  return as_cffi_allows(inspect(in, given), wanted);
}

result<value> script_host::call(runtime* in, const value& callee,
                                std::span<const value> arguments) {
  if (in == nullptr) {
    MORTISE_TRY_LET(current, runtime::current());
    return current.call(callee, {arguments});
  }
  result<value> returned = in->call(callee, {arguments});
  if (returned || has_enclosing_call() || returned.error().code() == errc::closed) return returned;
  const std::string text = traceback_text(returned.error());  // No call will raise it.
  return error{errc::callback_failed, concat('\n', text.substr(0, text.size() - 1))};
}

void script_host::finaliser_failed(runtime* /*in*/, const error& failure) {
  if (failure.code() != errc::closed)
    write_diagnostic("Exception ignored in a destructor of ffi.gc():\n" + traceback_text(failure));
}

error script_host::about_part(runtime* /*in*/, error failure) {
  return as_error_about_part(std::move(failure));
}

}  // namespace MORTISE_NAMESPACE::script
