// C function pointers that call back into the program.
//
// Copies of a handle share one callback, which is released when the last copy and the last pin on
// it are destroyed. Releasing is safe even while the callback runs, on any thread. C may call the
// callback from any thread. The callback first enters the attachment that was current when it was
// created, if there was one.
//
// If the callback fails, throws or has been released, C receives the fallback value. The enclosing
// checked call returns the error; with no such call, the error goes to the hook installed by
// set_callback_error_hook().
#pragma once

#include <utility>

#include <mortise/call/callback_slot.h>
#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE::detail {

// The common base of typed and run-time callbacks.
class callback_handle {
 public:
  const ctype& type() const noexcept { return body_->pointer_type->element(); }
  void* address() const noexcept { return body_->address; }

  // The callback as a pointer that keeps it alive, for use in arguments and fields.
  datum inspect() const noexcept {
    return datum::of_pointer(*body_->pointer_type, address(), body_.get());
  }
  operator value() const { return value::of(inspect()); }

  // For a handler that C does not expect to return, such as libpng's error handler. From now on a
  // failure does not return the fallback: it unwinds through C, and the enclosing checked call
  // fails.
  void leave_c_on_failure() const noexcept { detail::leave_c_on_failure(*body_); }

  // Keeps `held` alive as long as the callback, where a cycle collector can see it. A callback
  // keeps one such object.
  void keep(ref<region> held) const noexcept { body_->pinned = std::move(held); }

 protected:
  explicit callback_handle(ref<callback_body> body) noexcept : body_{std::move(body)} {}

 private:
  ref<callback_body> body_;
};

}  // namespace MORTISE_NAMESPACE::detail
