// The part of a run-time function that is the same for every host: an address, a signature, and
// the code that was chosen for that signature when it was bound.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include <mortise/base/thread.h>
#include <mortise/data/storage.h>
#include <mortise/value/value.h>

namespace mortise {

// What makes the machine-level call. Both give the same results.
enum class backend : std::uint8_t {
  automatic,  // native where there is one
  native,     // thunks compiled into the library; x86-64 only
  libffi,
};

namespace detail {

// What C left in its first integer and first vector result register.
struct result_registers {
  std::uint64_t integer;
  double real;
};

// Its region is the function's address, so that a pointer to the function can pin it.
struct binding : region {
  using raw_thunk = result_registers (*)(const binding*, void* const* arguments, void* result);
  using checked_thunk = value_words (*)(const binding*, const value* arguments, std::size_t count,
                                        thread_block* thread);
  using region::region;

  raw_thunk raw = nullptr;
  checked_thunk checked = nullptr;   // for the built-in host; returns the words of a result<value>
  checked_thunk attached = nullptr;  // the same, but quicker on a thread that has an attachment
  // A thunk that jumps to its target cannot store the result, so the caller does: 4 or 8 bytes.
  std::uint8_t unstored_bytes = 0;
  bool unstored_is_real = false;
  bool is_scalar = false;  // every argument and the result has a quick rule
  backend used = backend::automatic;
  std::size_t fixed_count = 0;  // of the parameters; the rest were added to a variadic function
  type_ref signature;
  std::string name;
};

// Wherever a signature is asked for, a pointer to a function will do.
constexpr const ctype& function_in(const ctype& signature) noexcept {
  return signature.kind() == type_kind::pointer ? signature.element() : signature;
}

// `keeper`, which may be null, keeps the code in place.
result<ref<binding>> bind(std::string_view name, void* address, const ctype& signature,
                          backend wanted, ref<object> keeper);

ref<binding> keeping_lock(const binding& function);

result<ref<binding>> bind_extra(const binding& function, std::span<const type_ref> extra);

// Gives `function` itself unless there are extra arguments.
result<ref<binding>> bind_for(const ref<binding>& function, const host_value& arguments,
                              std::size_t count);

result<std::string> explain(const binding& function);

// `arguments` is the first of `count` values in an array.
result<loaded> call_checked(const binding& function, const host_value& arguments,
                            std::size_t count);

// Says in `failure` which function's result the host could not take.
error in_result_of(const binding& function, error failure);

MORTISE_DETAIL_ANY_PROTOTYPE [[gnu::always_inline]] inline void call_raw(
    const binding& function, void* result, void* const* arguments) noexcept {
  const result_registers returned = function.raw(&function, arguments, result);
  const std::uint64_t word = function.unstored_is_real
                                 ? __builtin_bit_cast(std::uint64_t, returned.real)
                                 : returned.integer;
  asm("" : "+r"(result));  // Or GCC warns of the wider store into a narrow or null result.
  if (function.unstored_bytes == 4) {
    std::memcpy(result, &word, 4);
  } else if (function.unstored_bytes == 8) {
    std::memcpy(result, &word, 8);
  }
}

}  // namespace detail
}  // namespace mortise
