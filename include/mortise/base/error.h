// A failure: a code for programs to branch on, and a message for people.
//
// An error is one pointer wide, so that it fits beside a tag in a 16-byte result. Copies are
// independent, and may be passed to other threads.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE {

enum class errc : std::uint8_t {
  invalid_argument = 1,  // malformed input that no other code describes
  type_mismatch,         // a value of the wrong kind, or a pointer to the wrong type
  out_of_range,          // a number, index or length that does not fit
  argument_count,        // too few or too many arguments
  not_found,             // no such field, symbol or name
  incomplete_type,       // the size or the members are needed, and unknown
  invalid_type,          // a description that C does not allow
  syntax_error,          // text that is not a C declaration
  conflict,              // a name declared twice, differently
  read_only,             // a store into const data
  no_owner,              // nothing could keep a stored pointer's target alive
  load_failed,           // a library did not open
  call_failed,           // a function's result failed its check; see error::number()
  callback_failed,       // a C++ exception in a callback
  callback_released,     // C called a callback that has been released
  in_use,                // storage that views or pointers refer to cannot move
  unsupported,           // valid C that cannot be handled correctly
  limit_exceeded,        // past one of the documented limits
  out_of_memory,         // a size that the user chose could not be allocated
  closed,                // the interpreter has begun to close
  not_attached,          // the calling thread is not attached to that interpreter
  interrupted,           // an asynchronous exception, which is the thread's pending error
  recursion,             // past the recursion limit, or near the end of the stack
  raised,                // an exception in bytecode; see eval::exception_in()
  invalid_text,          // text or bytes that a codec cannot convert; see error::number()
  exception,             // the called function threw; see error::exception()
};

template <class T>
class result;

// Reference counting for an object that an error carries, such as a VM's exception. Any thread may
// call these functions.
struct payload_operations {
  void (*retain)(void* payload) noexcept;
  void (*release)(void* payload) noexcept;
};

class error {
 public:
  MORTISE_SLOW_PATH error(errc code, std::string message, std::int64_t number = 0)
      : record_{new record{code, std::move(message), number}} {}
  error(const error& other) : record_{other.record_ ? copy(*other.record_) : nullptr} {}
  constexpr error(error&& other) noexcept : record_{std::exchange(other.record_, nullptr)} {}
  error& operator=(error other) noexcept {
    std::swap(record_, other.record_);
    return *this;
  }
  constexpr ~error() {
    if (record_ != nullptr) [[unlikely]]
      destroy(record_);
  }

  errc code() const noexcept { return record_->code; }
  const std::string& message() const noexcept { return record_->message; }
  // With errc::call_failed, the errno or status that C reported. With errc::invalid_text, the
  // position of the invalid text.
  std::int64_t number() const noexcept { return record_->number; }

  // The C++ exception behind the error, or null.
  std::exception_ptr exception() const noexcept { return record_->thrown; }

  error caused_by(std::exception_ptr thrown) && noexcept {
    record_->thrown = std::move(thrown);
    return std::move(*this);
  }

  // The same error, with `prefix` before its message to say where it happened.
  error prefixed(std::string_view prefix) && {
    record_->message.insert(0, prefix);
    return std::move(*this);
  }

  // The same error, now holding a reference to `payload`. The error must not have a payload yet.
  MORTISE_DETAIL_ANY_TARGET error carrying(const payload_operations& kind,
                                           void* payload) && noexcept {
    kind.retain(payload);
    record_->payload_kind = &kind;
    record_->payload = payload;
    return std::move(*this);
  }
  // The error's payload, or null if the error carries no payload of this kind.
  void* payload(const payload_operations& kind) const noexcept {
    return record_->payload_kind == &kind ? record_->payload : nullptr;
  }

 private:
  friend class result<void>;

  struct record {
    errc code;
    std::string message;
    std::int64_t number;
    const payload_operations* payload_kind = nullptr;
    void* payload = nullptr;
    std::exception_ptr thrown{};
  };

  constexpr error() noexcept = default;
  MORTISE_SLOW_PATH MORTISE_DETAIL_ANY_TARGET static record* copy(const record& from) {
    auto* const made = new record{from};
    if (from.payload != nullptr) from.payload_kind->retain(from.payload);
    return made;
  }
  MORTISE_SLOW_PATH MORTISE_DETAIL_ANY_TARGET static void destroy(record* dead) noexcept {
    if (dead->payload != nullptr) dead->payload_kind->release(dead->payload);
    delete dead;
  }

  record* record_ = nullptr;  // null only once moved from, or in a successful result<void>
};

// The exception that result::value() throws on a failure, if exceptions are enabled.
class exception : public std::exception {
 public:
  explicit exception(mortise::error cause) noexcept : cause_{std::move(cause)} {}

  const mortise::error& error() const noexcept { return cause_; }
  errc code() const noexcept { return cause_.code(); }
  const char* what() const noexcept override { return cause_.message().c_str(); }

 private:
  mortise::error cause_;
};

namespace detail {

[[noreturn]] MORTISE_SLOW_PATH MORTISE_DETAIL_MAY_THROW inline void raise(const error& cause) {
#ifdef __cpp_exceptions
  throw exception{cause};
#else
  std::fprintf(stderr, "mortise: %s\n", cause.message().c_str());
  std::abort();
#endif
}

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
