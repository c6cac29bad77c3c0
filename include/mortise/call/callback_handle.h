// C function pointers that call back into the program.
//
// Copies share one callback, which is released with the last of them and of any pins on it. That is
// safe while it runs, on any thread. C may call it from any thread; it first enters the attachment
// that was current when it was made, if there was one.
//
// When it fails, throws or has been released, C gets the fallback. The error is returned by the
// enclosing checked call, or else goes to the hook of set_callback_error_hook().
#pragma once

#include <utility>

#include <mortise/call/callback_slot.h>
#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE::detail {

// What typed and run-time callbacks share.
class callback_handle {
 public:
  const ctype& type() const noexcept { return body_->pointer_type->element(); }
  void* address() const noexcept { return body_->address; }

  // As a pointer that keeps the callback alive, for arguments and fields.
  datum inspect() const noexcept {
    return datum::of_pointer(*body_->pointer_type, address(), body_.get());
  }
  operator value() const { return value::of(inspect()); }

  // For a handler that C does not expect back, such as libpng's for errors. From now on a failure
  // does not return the fallback: it unwinds through C, and the enclosing checked call fails.
  void leave_c_on_failure() const noexcept { detail::leave_c_on_failure(*body_); }

 protected:
  explicit callback_handle(ref<callback_body> body) noexcept : body_{std::move(body)} {}

 private:
  ref<callback_body> body_;
};

}  // namespace MORTISE_NAMESPACE::detail
