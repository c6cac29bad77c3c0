// All that binding a function works out in advance, and the back ends that use it.
//
// It is immutable once bound, but for the tags in its checks, which are atomic, and its
// variations, which have a lock.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <mortise/call/binding.h>

#include "src/call/plan.h"
#include "src/call/variadic.h"

namespace mortise::detail {

inline constexpr std::size_t most_thunk_integers = 16;  // six registers, then stack words
inline constexpr std::size_t most_thunk_vectors = 8;
inline constexpr std::size_t most_with_records = 16;  // arguments, where there is a struct

// A thread's reserve of stack is larger, so a call that needs only this much is not tested.
inline constexpr std::size_t most_untested_stack = 8192;

// Where a raw thunk finds one register or stack word.
struct word_source {
  std::uint16_t argument;
  std::uint8_t size;
  bool is_signed;
  std::uint32_t offset;
};

// When a built-in value can go to C as it is: it has this tag, and its payload is in range.
struct quick_check {
  // No value has the first. A pointer parameter remembers the last tag that the full rules took.
  mutable std::atomic<std::uintptr_t> tag{tag::failure};
  std::uint64_t low = 0;
  std::uint64_t span = ~std::uint64_t{};
  std::uint32_t value_offset = 0;  // in bytes, in the array of arguments
  bool is_float = false;

  std::size_t index() const noexcept { return value_offset / sizeof(value); }
};

// How a scalar result's registers become a built-in value, without a branch.
struct quick_result {
  std::uintptr_t tag = tag::null;
  std::uint64_t integer_mask = 0;
  std::uint64_t real_mask = 0;
  std::uint64_t sign_bit = 0;
  // If the payload, with its low bit set, has any of these, finish_scalar() has more to do.
  std::uint64_t attention = 0;
};

struct libffi_call;
struct libffi_deleter {
  void operator()(libffi_call* prepared) const noexcept;
};

struct bound_function : binding {
  using binding::binding;

  // For raw thunks.
  void* after_vectors = nullptr;  // the thunk for the integers, or else the function itself
  // Only those in use are set.
  std::array<word_source, most_thunk_integers> integer_sources;
  std::array<word_source, most_thunk_vectors> vector_sources;
  std::array<word_source, 2> result_places{};  // of the two registers that a thunk gets back

  // For checked calls.
  std::size_t parameter_count = 0;
  quick_result scalar_result;
  const ctype* const* parameter_types = nullptr;
  const ctype* record_result = nullptr;  // null unless a thunk makes one

  std::size_t stack_needed = 0;  // for copies of arguments
  bool keeps_lock = false;
  bool is_variadic_call = false;
  std::unique_ptr<variadic_cache> variations;  // null unless it takes extra arguments
  ref<binding> promoted;  // makes the raw call, where an extra argument must be widened first

  owned_plan plan;  // null unless a call has to follow it
  std::unique_ptr<libffi_call, libffi_deleter> libffi;
  ref<object> keeper;
};

// A function that can be called has a check for each parameter, in the same allocation. With a
// thunk for scalars, the integers' come first and then the reals'; otherwise they are in order.
inline const quick_check* checks_of(const bound_function& function) noexcept {
  return reinterpret_cast<const quick_check*>(&function + 1);
}

inline const bound_function& as_bound(const binding* function) noexcept {
  return *static_cast<const bound_function*>(function);
}

// What no back end could do with this function type.
result<void> check_signature(const ctype& signature);

// Sets `plan`. The ABI has a classifier.
result<void> keep_plan(bound_function& function);

// Each of these sets `raw` and what it needs.
result<void> prepare_thunks(bound_function& function);
result<void> prepare_libffi(bound_function& function);
// Gives libffi C's own types, and refuses those that it cannot describe. For any ABI.
result<void> prepare_portable_libffi(bound_function& function);

// Sets `checked` and what it needs.
void prepare_checks(bound_function& function);

// Null if there is no thunk for so many scalars.
binding::checked_thunk find_checked_thunk(const ctype& returns, std::size_t integers,
                                          std::size_t reals) noexcept;
binding::checked_thunk find_leaving_thunk(std::size_t integers, std::size_t reals) noexcept;
binding::checked_thunk find_record_thunk(bool returns_record, std::size_t count) noexcept;

// The checked call for any arguments, on which the thunks fall back.
value_words call_with_values(const binding* function, const value* arguments, std::size_t count,
                             thread_block* thread);
// The same, with no thunk tried first.
value_words call_without_thunk(const binding* function, const value* arguments, std::size_t count,
                               thread_block* thread);
// The rare ends of a checked thunk: the thread was disturbed, or the result is not a plain payload.
value_words finish_plain(value_words returned);
value_words finish_scalar(const bound_function& function, std::uint64_t payload);
// Likewise of one that left an attachment. `back` is what its reenter() gave.
value_words finish_return(const bound_function& function, std::uint64_t payload, result<void> back);

}  // namespace mortise::detail
