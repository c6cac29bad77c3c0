// One request for a wrapper: its place in the cache, and the compiler that the import used.
#pragma once

#include <string>
#include <string_view>

#include "src/cdecl/header_source.h"
#include "src/cdecl/wrapper_cache.h"

namespace MORTISE_NAMESPACE::detail {

class wrapper_build {
 public:
  // `what` tells the wrapper from all others for the same headers and libraries.
  static result<wrapper_build> begin(const header_source& source, const wrapper_request& request,
                                     std::string_view what);

  const cache_entry& cached() const noexcept { return cached_; }
  // Compiles the headers, followed by `code`. Fails if they have changed since their import.
  result<compiled_wrapper> compile(std::string_view code,
                                   std::span<const wrapper> linked = {}) const;

 private:
  wrapper_build(const header_source& source, const wrapper_request& request, cache_entry cached)
      : source_{&source}, libraries_{request.libraries}, cached_{std::move(cached)} {}

  const header_source* source_;
  std::span<const std::string> libraries_;
  cache_entry cached_;
};

// The symbol under which a wrapper has a function or a variable, and its declaration in C.
std::string exported_name(const definition& defined);
std::string exported_declaration(const definition& defined);

// macro_wrappers.cc
result<wrapper> build_macro(const definition& macro, const wrapper_request& request);

}  // namespace MORTISE_NAMESPACE::detail
