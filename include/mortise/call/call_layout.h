// The result of classifying a function type: a step for each word of a call, and the code that
// makes the call. impl/layouts.ipp makes layouts. A *frame* here is the argument frame of abi.h.
//
// A layout is immutable, but for the thunk that its first call_raw() chooses. It has no address, no
// host and no pointer to any type, so all functions, function pointers and callbacks of one type
// share one layout.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <mortise/abi.h>
#include <mortise/value/words.h>

namespace MORTISE_NAMESPACE::detail {

enum class step_form : std::uint8_t {
  integer_word,
  real_word,
  block,  // larger than a word, empty, or passed by reference
};

// Moves one word, or one block of bytes, of an argument or the result.
struct step : word_step {
  bool is_block() const noexcept { return form == step_form::block; }

  step_form form = step_form::integer_word;
  bool is_whole = false;              // the step's bytes are the whole argument
  bool is_reference = false;          // C gets the address of a copy of the bytes
  bool is_plain = false;              // the step's bytes need no widening
  std::uint32_t argument = 0;         // the argument's index
  std::uint32_t value_offset = 0;     // `argument` times 16, the size of most hosts' values
  std::uint32_t place = 0;            // the step's offset in a frame
  std::uint32_t reference_place = 0;  // if `is_reference`: the offset that gets `place`'s address
};

// The most words that a thunk keeps in registers, and the most of them that may be vector words.
inline constexpr std::size_t max_thunk_words = 6;
inline constexpr std::size_t max_thunk_vectors = 4;
// A *shape* is an index into the table of thunks in thunk_for().
constexpr std::uint8_t thunk_shape(std::size_t integers, std::size_t vectors) noexcept {
  return static_cast<std::uint8_t>(vectors * (max_thunk_words + 1) + integers);
}
// Two more shapes select call_by_loop(). A small frame is stored in the call_record, and a large
// frame is allocated on the stack.
inline constexpr std::uint8_t small_frame = thunk_shape(0, max_thunk_vectors + 1);
inline constexpr std::uint8_t large_frame = small_frame + 1;
inline constexpr std::size_t small_frame_stack_words = 16;

// One word of a step, in the form that the thunks of call_raw read.
struct raw_source {
  std::uint16_t argument = 0;
  std::uint16_t size = 0;
  std::uint32_t offset = 0;
  std::uint64_t sign_bit = 0;
};
inline constexpr std::size_t max_raw_words = 16;  // the integer registers, then the stack

// What decides among the thunks of call_raw.
enum class raw_result : std::uint8_t { other, word, integer_pair, vector_pair, integer_and_vector };
struct raw_shape {
  raw_result returns = raw_result::other;  // `other` also for any call that needs a frame
  std::uint8_t integers = 0;               // with the stack words
  std::uint8_t vectors = 0;
  const void* made_by = nullptr;  // identifies the copy of Mortise that made the layout
};

struct libffi_call;

// An *invoker* loads a frame into the registers and the stack, and calls C. This struct is what an
// invoker needs besides the frame. The native invokers' assembly fixes the members' order.
struct invocation {
  std::uint64_t stack_size = 0;
  std::uint64_t stack_alignment = 16;
  std::uint64_t x87_results = 0;
  libffi_call* libffi = nullptr;  // owned by the layout
};

struct call_layout : object {
  // Calls `address` with the frame's words. A result that is not one word is stored in `results`.
  using invoker = result_registers (*)(const invocation& how, void* address,
                                       const register_image* frame, register_image* results);
  using raw_thunk = result_registers (*)(const call_layout& layout, void* const* arguments,
                                         void* result, void* address);
  using object::object;

  mutable std::atomic<raw_thunk> raw{nullptr};
  std::uint32_t parameter_count = 0;
  // For a result that is returned whole in the first integer or vector register: its size, and
  // whether the register is a vector register.
  std::uint8_t result_word_size = 0;
  bool returns_real = false;
  bool returns_in_memory = false;
  bool is_microsoft = false;      // has Microsoft's convention, as every function on Windows does
  bool starts_with_real = false;  // its first word is in a vector register
  bool can_jump = false;          // a thunk may call C directly, with no invoker
  std::uint8_t shape = large_frame;
  bool takes_only_numbers = false;
  bool refuses_nulls = false;        // at least one parameter is declared nonnull
  bool may_return_argument = false;  // the result may point into an argument
  bool may_return_string = false;    // or into a string argument, which may have no owner
  bool has_plain_result = false;     // a scalar word, and `may_return_string` is false
  bool may_write_pointers = false;   // through one argument, into another
  word_step result;

  // Set only if a register_thunk applies: the integer registers' steps, then the vector registers'.
  // On Windows, one step for each position.
  step register_steps[max_thunk_words];
  mutable std::atomic<void*> after_vectors{nullptr};  // the second stage of `raw`, if it has two
  raw_shape raw_words;
  raw_source raw_integers[max_raw_words];
  raw_source raw_vectors[vector_registers];
  std::vector<step> steps;  // in the arguments' order
  std::vector<step> result_steps;
  std::size_t stack_needed = 0;  // bytes of stack for the copies of the arguments
  std::size_t frame_size = sizeof(register_image);
  std::size_t frame_alignment = alignof(register_image);
  invoker invoke = nullptr;
  invocation how;
};

inline unsigned char* aligned_frame(void* room, std::uintptr_t alignment) noexcept {
  return static_cast<unsigned char*>(room) +
         (-reinterpret_cast<std::uintptr_t>(room) & (alignment - 1));
}

// Allocates `layout`'s frame on the calling function's stack.
#define MORTISE_DETAIL_FRAME_FOR(layout)                                          \
  aligned_frame(__builtin_alloca((layout).frame_size + (layout).frame_alignment), \
                (layout).frame_alignment)

template <class Value>
MORTISE_ALWAYS_INLINE inline const Value& argument_for(const step& next,
                                                       const Value* arguments) noexcept {
  if constexpr (sizeof(Value) != 16) return arguments[next.argument];
  return *reinterpret_cast<const Value*>(reinterpret_cast<const char*>(arguments) +
                                         next.value_offset);
}

void copy_block(const step& next, const void* from, unsigned char* frame) noexcept;

// Copies one step's bytes into the frame. `from` points to an object of the parameter's type.
MORTISE_ALWAYS_INLINE inline void put_in_frame(const step& next, const void* from,
                                               unsigned char* frame) noexcept {
  if (next.is_block()) [[unlikely]]
    return copy_block(next, from, frame);
  std::uint64_t word = read_word(static_cast<const unsigned char*>(from) + next.offset, next.size);
  if (rarely(!next.is_plain)) {
    const auto narrow = __builtin_bit_cast(float, static_cast<std::uint32_t>(word));
    word = next.format.is_real() ? __builtin_bit_cast(std::uint64_t, double{narrow})
                                 : next.format.extend(word);
  }
  write_word(frame + next.place, 8, word);
}

MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_ALWAYS_INLINE inline result_registers invoke(
    const call_layout& layout, void* address, const void* frame, register_image& results) {
  return layout.invoke(layout.how, address, static_cast<const register_image*>(frame), &results);
}

// Calls C on Windows, with every word of the layout.
MORTISE_ALWAYS_INLINE inline result_registers call_by_position(const call_layout& layout,
                                                               void* code, auto... words) {
  if constexpr (sizeof...(words) == 0) {
    return call_by_position(layout, code, std::uint64_t{});
  } else if (layout.returns_real) {
    return {0, call_with_words<double>(code, layout.starts_with_real, words...)};
  } else {
    return {call_with_words<std::uint64_t>(code, layout.starts_with_real, words...), 0};
  }
}

// Stores a result that is larger than a word, unless C has already written it to memory.
MORTISE_ALWAYS_INLINE inline void store_result_steps(const call_layout& layout,
                                                     const register_image& results,
                                                     void* to) noexcept {
  for (const step& next : layout.result_steps) {
    const auto* const from = reinterpret_cast<const unsigned char*>(&results) + next.place;
    auto* const part = static_cast<unsigned char*>(to) + next.offset;
    if (rarely(next.is_block())) {
      std::memcpy(part, from, next.size);
    } else {
      write_word(part, next.size, read_word(from, 8));
    }
  }
}

// Only call_raw() refers to this, so a program that makes no raw call does not carry its thunks.
call_layout::raw_thunk choose_raw_thunk(const call_layout& layout) noexcept;

// A thunk that tail-calls C cannot store the result, so a result of one word is stored here.
MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_ALWAYS_INLINE inline void call_raw(const call_layout& layout,
                                                                        void* address, void* result,
                                                                        void* const* arguments) {
  call_layout::raw_thunk thunk = layout.raw.load(std::memory_order_acquire);
  if (rarely(thunk == nullptr)) thunk = choose_raw_thunk(layout);
  const result_registers returned = thunk(layout, arguments, result, address);
  // Without this barrier, GCC warns about the wider stores when the result is narrow or null.
  asm("" : "+r"(result));
  write_word(result, layout.result_word_size, returned.word(layout.returns_real));
}

}  // namespace MORTISE_NAMESPACE::detail
