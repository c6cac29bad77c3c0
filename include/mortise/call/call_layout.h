// What classifying a function type gives: a step for each word of a call, and the code that makes
// the call.
//
// A layout is immutable. It has no address, no host and no pointer to any type, so every function,
// function pointer and callback of one type shares it.
#pragma once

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
  bool is_whole = false;  // its bytes are the whole argument
  bool is_reference = false;
  bool is_plain = false;  // its bytes need no widening
  std::uint32_t argument = 0;
  std::uint32_t value_offset = 0;     // `argument` times 16, the size of most hosts' values
  std::uint32_t place = 0;            // its offset in a frame
  std::uint32_t reference_place = 0;  // where the address of `place` goes, if it is a reference
};

// Thunks keep this many words in registers, of which so many may be vectors.
inline constexpr std::size_t most_thunk_words = 6;
inline constexpr std::size_t most_thunk_vectors = 4;
constexpr std::uint8_t thunk_shape(std::size_t integers, std::size_t vectors) noexcept {
  return static_cast<std::uint8_t>(vectors * (most_thunk_words + 1) + integers);
}
// Two more shapes stand for the loop: with the frame in the call's record, or on the stack.
inline constexpr std::uint8_t small_frame = thunk_shape(0, most_thunk_vectors + 1);
inline constexpr std::uint8_t large_frame = small_frame + 1;
inline constexpr std::size_t small_frame_stack_words = 16;

// One word of a step, in the form that the thunks of call_raw read.
struct raw_source {
  std::uint16_t argument = 0;
  std::uint16_t size = 0;
  std::uint32_t offset = 0;
  std::uint64_t sign_bit = 0;
};
inline constexpr std::size_t most_raw_words = 16;  // the integer registers, then the stack

struct libffi_call;

// What an invoker needs besides the frame. The native ones are assembly, so the order is fixed.
struct invocation {
  std::uint64_t stack_size = 0;
  std::uint64_t stack_alignment = 16;
  std::uint64_t x87_results = 0;
  libffi_call* libffi = nullptr;  // owned by the layout
};

struct call_layout : object {
  // Calls `address` with the frame's words. A result that is not one word goes to `results`.
  using invoker = result_registers (*)(const invocation& how, void* address,
                                       const register_image* frame, register_image* results);
  using raw_thunk = result_registers (*)(const call_layout& layout, void* const* arguments,
                                         void* result, void* address);
  using object::object;

  raw_thunk raw = nullptr;
  std::uint32_t parameter_count = 0;
  // A result that comes back whole in the first register of its kind: its size, and that kind.
  std::uint8_t result_word_size = 0;
  bool returns_real = false;
  bool returns_in_memory = false;
  bool can_jump = false;  // a thunk may go straight to C, with no invoker
  std::uint8_t shape = large_frame;
  bool takes_only_numbers = false;
  bool refuses_nulls = false;        // for some parameter
  bool may_return_argument = false;  // the result may point into an argument
  bool may_return_string = false;    // or into a string among them, which may have no owner
  bool has_plain_result = false;     // a scalar word that points into no such string
  word_step result;

  // Only if there is a thunk: the integer registers' steps, then the vector registers'.
  step register_steps[most_thunk_words];
  void* after_vectors = nullptr;  // the second stage of `raw`, if it has two
  raw_source raw_integers[most_raw_words];
  raw_source raw_vectors[vector_registers];
  std::vector<step> steps;  // in the arguments' order
  std::vector<step> result_steps;
  std::size_t stack_needed = 0;  // for copies of arguments
  std::size_t frame_size = sizeof(register_image);
  std::size_t frame_alignment = alignof(register_image);
  invoker invoke = nullptr;
  invocation how;
};

inline unsigned char* aligned_frame(void* room, std::uintptr_t alignment) noexcept {
  return static_cast<unsigned char*>(room) +
         (-reinterpret_cast<std::uintptr_t>(room) & (alignment - 1));
}

// Room for `layout`'s frame, in the calling function's own stack frame.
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

// Applies a step to an object of its parameter's type.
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

// Writes a result that is larger than a word, and is not in memory already.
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

// A thunk that jumps to C cannot store the result, so a result of one word is stored here.
MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_ALWAYS_INLINE inline void call_raw(const call_layout& layout,
                                                                        void* address, void* result,
                                                                        void* const* arguments) {
  const result_registers returned = layout.raw(layout, arguments, result, address);
  asm("" : "+r"(result));  // Or GCC warns of the wider stores into a narrow or null result.
  write_word(result, layout.result_word_size, returned.word(layout.returns_real));
}

}  // namespace MORTISE_NAMESPACE::detail
