// With -DMORTISE_NO_LIBFFI, these take the place of libffi.ipp and libffi_closure.ipp.
#pragma once

#ifdef MORTISE_NO_LIBFFI

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/callback_shape.h>
#include <mortise/call/impl/libffi.h>

namespace MORTISE_NAMESPACE::detail {

static_assert(has_classifier, "mortise: this ABI has no native back end, so it needs libffi");

inline error no_libffi() {
  return fail(errc::unsupported,
              "Mortise was built with MORTISE_NO_LIBFFI; use the native back end");
}

result<void> prepare_stand_ins(call_layout& /*layout*/, const call_plan& /*plan*/) {
  return no_libffi();
}

result<void> prepare_c_types(call_layout& /*layout*/, const ctype& /*signature*/,
                             const declared_arity& /*arity*/) {
  return no_libffi();
}

void closure_freer::operator()(void* /*closure*/) const noexcept {}

}  // namespace MORTISE_NAMESPACE::detail

#endif
