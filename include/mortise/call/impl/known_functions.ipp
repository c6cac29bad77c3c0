// The lists of C library functions that take a format, take no null pointer, or return twice.
#pragma once

#include <mortise/call/impl/known_functions.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>
#include <mortise/types/builder.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// The last declared parameter of each function is its format, or the first of its strings.
constexpr const char* known_variadics[] = {
    "printf", "fprintf", "sprintf", "snprintf", "dprintf", "asprintf", "printf_unlocked",
    "fprintf_unlocked", "__printf_chk", "__fprintf_chk", "__sprintf_chk", "__snprintf_chk",
    "__dprintf_chk", "__asprintf_chk", "syslog", "wprintf", "fwprintf", "swprintf", "scanf",
    "fscanf", "sscanf", "wscanf", "fwscanf", "swscanf", "__isoc99_scanf", "__isoc99_fscanf",
    "__isoc99_sscanf", "__isoc99_wscanf", "__isoc99_fwscanf", "__isoc99_swscanf", "__isoc23_scanf",
    "__isoc23_fscanf", "__isoc23_sscanf", "__isoc23_wscanf", "__isoc23_fwscanf", "__isoc23_swscanf",
    "strfmon", "execl", "execlp", "execle",
    // Windows' own.
    "_snprintf", "_snwprintf", "_scprintf", "_scwprintf", "_cprintf", "wsprintfA", "wsprintfW",
    "printf_s", "fprintf_s", "sprintf_s", "swprintf_s", "_snprintf_s", "_execl", "_execlp",
    "_execle"};

constinit std::atomic<const void*> variadic_addresses[std::size(known_variadics)]{};
constinit std::atomic<bool> has_variadic_addresses{false};

// Returns the function's name in `known_variadics`, or an empty string. Addresses are compared too,
// since after a cast or an `asm` label only the address identifies the function.
std::string_view known_variadic(std::string_view name, const void* address) {
  if (std::ranges::count(known_variadics, name) != 0) return name;
  if (address == nullptr) return {};
  if (!has_variadic_addresses) {
    for (std::size_t index = 0; index < std::size(known_variadics); ++index)
      variadic_addresses[index] = os::global_symbol(known_variadics[index]);
    has_variadic_addresses = true;
  }
  const auto* const found =
      std::find(std::begin(variadic_addresses), std::end(variadic_addresses), address);
  return found != std::end(variadic_addresses) ? known_variadics[found - variadic_addresses] : "";
}

bool ends_in_text(const ctype& signature) {
  if (signature.parameters().empty()) return false;
  const ctype& last = *signature.parameters().back();
  return last.kind() == type_kind::pointer &&
         (is_byte(last.element()) || is_wide_character(last.element()));
}

// GCC knows that these functions take no null pointer, so a C library's headers need not say so.
bool takes_no_null(std::string_view name, const void* address) {
  static constexpr std::string_view names[] = {
      "puts",   "fputs",   "putc",    "fputc",  "fwrite", "printf", "fprintf", "scanf",
      "fscanf", "strlen",  "strcmp",  "strcpy", "strcat", "strchr", "strrchr", "strstr",
      "strspn", "strcspn", "strpbrk", "strdup", "atoi",   "atol",   "atof"};
  return std::ranges::count(names, name) != 0 &&
         os::is_c_library_function(std::string{name}.c_str(), address);
}

}  // namespace

bool is_known_to_return_twice(std::string_view name, const void* address) {
  static constexpr std::string_view names[] = {
      "setjmp",     "sigsetjmp", "savectx",          "vfork",
      "getcontext", "setjmpex",  "intrinsic_setjmp", "intrinsic_setjmpex"};
  name.remove_prefix(name.starts_with("__") ? 2 : name.starts_with('_') ? 1 : 0);
  return std::ranges::count(names, name) != 0 || os::returns_twice(address);
}

error returns_twice(std::string_view name) {
  return fail(errc::unsupported, "cannot bind ", name,
              ": it returns twice, and by the second time the call is over");
}

bool has_other_long_double(std::string_view name, const void* address, const ctype& signature) {
  const auto is_long = [](const ctype* type) {
    return type->element().scalar() == scalar::long_double;
  };
  return this_system == system_kind::windows &&
         (is_long(&signature.element()) || std::ranges::any_of(signature.parameters(), is_long)) &&
         os::is_c_library_function(std::string{name}.c_str(), address);
}

type_ref with_known_traits(const ctype& signature, std::string_view name, const void* address) {
  const std::span<const ctype* const> types = signature.parameters();
  const std::string_view variadic =
      signature.is_variadic() && ends_in_text(signature) ? known_variadic(name, address) : "";
  const bool refuses_null = takes_no_null(name, address);
  if (variadic.empty() && !refuses_null) return signature;

  function_traits traits = signature.traits();
  std::vector<parameter_traits> parameters;
  for (std::size_t index = 0; index < types.size(); ++index) {
    parameters.push_back(traits.parameter(index));
    parameters.back().is_nonnull |= refuses_null && types[index]->kind() == type_kind::pointer;
  }
  traits.parameters = parameters;
  if (!variadic.empty() && traits.format == format_style::none) {
    // On Windows, MinGW links a printf of the usual dialect into each program, and exports none.
    void* const module = this_system == system_kind::windows ? os::module_at(address) : nullptr;
    const bool is_microsoft =
        module != nullptr && os::find_symbol(module, os::symbol_name{variadic}) == address;
    using enum format_style;
    traits.format = variadic.find("exec") <= 1    ? strings
                    : variadic == "strfmon"       ? strfmon
                    : variadic.ends_with("scanf") ? (is_microsoft ? ms_scanf : scanf)
                                                  : (is_microsoft ? ms_printf : printf);
    traits.format_parameter = types.size() - 1;
  }
  if (traits.format == format_style::strings) {
    traits.has_sentinel = true;
    traits.sentinel_from_end = variadic.ends_with("execle") ? 1 : 0;
  }
  return *with_traits(signature, traits);
}

}  // namespace MORTISE_NAMESPACE::detail
