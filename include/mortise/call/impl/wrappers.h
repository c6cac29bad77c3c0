// Loads the wrappers of types/header_item.h.
#pragma once

#include <string>

#include <mortise/call/library.h>
#include <mortise/types/header_item.h>

namespace MORTISE_NAMESPACE::detail {

struct library_access {
  static library from(ref<object> opened) noexcept { return library{std::move(opened)}; }
  static const ref<object>& opened(const library& of) noexcept { return of.opened_; }
  static result<void> check_soname(const library& of, const char* soname) {
    return of.check_soname(soname);
  }
  static result<void*> find_code(const library& in, std::string_view name) {
    return in.find_code(name);
  }
};

struct loaded_wrapper {
  library provider;
  std::string symbol;
  type_ref signature{};  // only for a macro
};

// The wrapper uses the functions and variables of `from`, and stays loaded as long as `from` does.
// This fills in the request's libraries.
result<loaded_wrapper> load_wrapper(const library& from, const header_item& item,
                                    wrapper_request request = {});

}  // namespace MORTISE_NAMESPACE::detail
