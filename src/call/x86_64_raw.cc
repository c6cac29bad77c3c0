// The thunks behind call_raw on x86-64, compiled ahead of time for every general shape.
//
// A call passes through up to two stages. The first loads the vector registers; the second loads
// the integer registers and stack words, and passes the vectors on untouched. Each stage is
// chosen by the sizes of its words, and ends in a jump where it can. What is too large or too odd
// for the tables goes through an image of the whole frame.
#ifdef __x86_64__

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include <mortise/types/layout.h>

#include "src/base/failure.h"
#include "src/call/bound.h"
#include "src/call/call_as.h"
#include "src/call/frame.h"

namespace mortise::detail {
namespace {

constexpr std::size_t integer_registers = 6;
constexpr std::size_t most_patterned_vectors = 4;
constexpr std::size_t most_stack_alignment = 4096;

// A pattern says which words are 8 bytes (bit set) and which 4, under a leading 1 that gives
// their count.
constexpr unsigned all_wide = ~0U;
constexpr unsigned any_sizes = 0;  // to be read from the plan
// As a size: the word is the address of the result.
constexpr std::uint8_t result_address = 0;

constexpr std::size_t count_in(unsigned pattern) { return std::bit_width(pattern) - 1U; }

// What the last stage does about the result.
struct left_to_caller {};
struct integer_pair {
  std::uint64_t first, second;
};
struct vector_pair {
  double first, second;
};

template <unsigned Pattern, std::size_t Index, class Wide, class Narrow>
[[gnu::always_inline]] inline auto load(const word_source& source, void* const* arguments,
                                        void* result) {
  if constexpr (Pattern == any_sizes) {
    if (source.size == result_address) [[unlikely]]
      return std::bit_cast<Wide>(result);
  }
  const char* const from = static_cast<const char*>(arguments[source.argument]) + source.offset;
  if constexpr (Pattern == any_sizes) {
    // The ABI leaves the upper half of a 4-byte argument's word unspecified.
    return std::bit_cast<Wide>(load_word(from, source.size, source.size < 4 && source.is_signed));
  } else {
    std::conditional_t<(Pattern >> Index & 1) != 0, Wide, Narrow> word;
    std::memcpy(&word, from, sizeof word);
    return word;
  }
}

template <unsigned Pattern, std::size_t... Index>
result_registers vector_stage(const binding* self, void* const* arguments, void* result) {
  const bound_function& function = as_bound(self);
  return call_as<result_registers>(
      function.after_vectors, self, arguments, result,
      load<Pattern, Index, double, float>(function.vector_sources[Index], arguments, result)...);
}

[[gnu::always_inline]] inline void store_word(const word_source& where, std::uint64_t word,
                                              void* result) {
  unsigned char* const to = static_cast<unsigned char*>(result) + where.offset;
  if (where.size == 8) [[likely]] {
    std::memcpy(to, &word, 8);
  } else if (where.size == 4) {
    std::memcpy(to, &word, 4);
  } else {
    for (std::size_t at = 0; at < where.size; ++at, word >>= 8)
      to[at] = static_cast<unsigned char>(word);
  }
}

template <class Returned>
[[gnu::always_inline]] inline void store(const bound_function& function, Returned returned,
                                         void* result) {
  const auto [first, second] = returned;
  store_word(function.result_places[0], std::bit_cast<std::uint64_t>(first), result);
  store_word(function.result_places[1], std::bit_cast<std::uint64_t>(second), result);
}

// Declaring all eight vectors costs nothing: they stay where the first stage left them.
template <class Returned, unsigned Pattern, std::size_t... Index>
result_registers integer_stage(const binding* self, [[maybe_unused]] void* const* arguments,
                               void* result, double v0, double v1, double v2, double v3, double v4,
                               double v5, double v6, double v7) {
  const bound_function& function = as_bound(self);
  constexpr bool stores = !std::is_same_v<Returned, left_to_caller>;
  const auto returned = call_as_variadic<std::conditional_t<stores, Returned, result_registers>>(
      function.address,
      load<Pattern, Index, std::uint64_t, std::uint32_t>(function.integer_sources[Index], arguments,
                                                         result)...,
      v0, v1, v2, v3, v4, v5, v6, v7);
  if constexpr (stores) {
    store(function, returned, result);
    return {};
  } else {
    return returned;
  }
}

// The last stage for a few registers and a struct or two on the stack, which need not fill the
// other registers to get there: an array of more than two words goes on the stack anyway.
template <std::size_t Words, std::size_t... Index>
result_registers stack_stage(const binding* self, void* const* arguments, void* result, double v0,
                             double v1, double v2, double v3, double v4, double v5, double v6,
                             double v7) {
  const bound_function& function = as_bound(self);
  const word_source* const sources = function.integer_sources.data();
  const auto stack = [&]<std::size_t... Word>(std::index_sequence<Word...>) {
    return std::array{load<all_wide, 0, std::uint64_t, void>(sources[integer_registers + Word],
                                                             arguments, result)...};
  }(std::make_index_sequence<Words>{});
  return call_as_variadic<result_registers>(
      function.address,
      load<any_sizes, Index, std::uint64_t, void>(sources[Index], arguments, result)..., v0, v1, v2,
      v3, v4, v5, v6, v7, stack);
}

template <unsigned Pattern, std::size_t Count = count_in(Pattern)>
void* vector_thunk() {
  return []<std::size_t... Index>(std::index_sequence<Index...>) {
    return reinterpret_cast<void*>(&vector_stage<Pattern, Index...>);
  }(std::make_index_sequence<Count>{});
}

template <class Returned, unsigned Pattern, std::size_t Count = count_in(Pattern)>
void* integer_thunk() {
  return []<std::size_t... Index>(std::index_sequence<Index...>) {
    return reinterpret_cast<void*>(&integer_stage<Returned, Pattern, Index...>);
  }(std::make_index_sequence<Count>{});
}

// Calls `make` with `index`, which is below `Limit`, as a constant.
template <std::size_t Limit, class Make>
void* pick(std::size_t index, Make make) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    void* found = nullptr;
    (void)((index == Index &&
            (found = make(std::integral_constant<std::size_t, Index>{})) != nullptr) ||
           ...);
    return found;
  }(std::make_index_sequence<Limit>{});
}

unsigned pattern_of(std::span<const word_source> words) {
  unsigned pattern = 1U << words.size();
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index].size != 4 && words[index].size != 8) return any_sizes;
    if (words[index].size == 8) pattern |= 1U << index;
  }
  return pattern;
}

void* pick_vector_thunk(std::span<const word_source> words) {
  const unsigned pattern = pattern_of(words);
  if (pattern != any_sizes && words.size() <= most_patterned_vectors) {
    return pick<(2U << most_patterned_vectors) - 2>(pattern - 2,
                                                    [](auto at) { return vector_thunk<at + 2>(); });
  }
  return pick<most_thunk_vectors>(words.size() - 1,
                                  [](auto at) { return vector_thunk<any_sizes, at + 1>(); });
}

template <class Returned>
void* pick_integer_thunk(std::span<const word_source> words) {
  constexpr bool is_patterned = std::is_same_v<Returned, left_to_caller>;
  if constexpr (is_patterned) {
    const unsigned pattern = pattern_of(words);
    if (pattern != any_sizes && words.size() <= integer_registers) {
      return pick<(2U << integer_registers) - 1>(
          pattern - 1, [](auto at) { return integer_thunk<Returned, at + 1>(); });
    }
    // With words on the stack, only the two uniform patterns have thunks of their own.
    if (std::has_single_bit(pattern) ||
        (pattern != any_sizes && std::has_single_bit(pattern + 1))) {
      return pick<most_thunk_integers - integer_registers>(
          words.size() - integer_registers - 1, [pattern](auto at) {
            constexpr unsigned all_narrow = 2U << (integer_registers + at);
            return pattern == all_narrow ? integer_thunk<Returned, all_narrow>()
                                         : integer_thunk<Returned, 2 * all_narrow - 1>();
          });
    }
  }
  constexpr std::size_t most = is_patterned ? most_thunk_integers : integer_registers;
  return pick<most + 1>(words.size(),
                        [](auto at) { return integer_thunk<Returned, any_sizes, at>(); });
}

// Null unless the stack has three or more whole words, and few registers are in use.
void* pick_stack_thunk(std::size_t registers, std::span<const word_source> words) {
  static constexpr std::size_t fewest_words = 3;
  if (words.size() < integer_registers + fewest_words) return nullptr;
  const std::span<const word_source> stack = words.subspan(integer_registers);
  if (std::ranges::any_of(stack, [](const word_source& word) { return word.size != 8; }))
    return nullptr;
  return pick<4>(registers, [&](auto used) {
    return pick<6>(stack.size() - fewest_words, [](auto more) {
      return []<std::size_t... Index>(std::index_sequence<Index...>) {
        return reinterpret_cast<void*>(
            &stack_stage<fewest_words + decltype(more)::value, Index...>);
      }(std::make_index_sequence<decltype(used)::value>{});
    });
  });
}

// Lists each word's source, and gives the count of integer and stack words, if thunks can take
// them.
std::optional<std::size_t> list_sources(bound_function& function, const call_plan& plan) {
  const std::size_t count =
      plan.stack_size != 0 ? integer_registers + plan.stack_size / 8 : plan.integer_registers;
  if (count > most_thunk_integers || plan.stack_alignment > 16) return std::nullopt;
  if (plan.stack_size != 0) std::fill_n(function.integer_sources.begin(), count, word_source{});
  if (plan.result_in_memory) function.integer_sources[0] = {0, result_address, false, 0};
  for (const piece& part : plan.arguments) {
    for (std::uint32_t at = 0; at < part.size; at += 8) {
      word_source& source =
          part.where == place::vector_register ? function.vector_sources[part.index]
          : part.where == place::stack
              ? function.integer_sources[integer_registers + (part.index + at) / 8]
              : function.integer_sources[part.index];
      source = {static_cast<std::uint16_t>(part.argument),
                static_cast<std::uint8_t>(std::min(8U, part.size - at)), part.is_signed,
                part.offset + at};
    }
  }
  if (plan.stack_size == 0) return count;
  // A word that the callee ignores repeats the first on the stack, which keeps a pattern uniform.
  for (std::size_t index = plan.result_in_memory ? 1 : 0; index < count; ++index) {
    word_source& source = function.integer_sources[index];
    if (source.size == 0) source = function.integer_sources[integer_registers];
  }
  return count;
}

bool returns_pair(const call_plan& plan) {
  return plan.result.size() == 2 && plan.result[0].where == plan.result[1].where;
}

void list_result_places(bound_function& function, const call_plan& plan) {
  for (const piece& part : plan.result) {
    const bool is_second =
        returns_pair(plan) ? part.index == 1 : part.where == place::vector_register;
    function.result_places[is_second ? 1 : 0] = {0, static_cast<std::uint8_t>(part.size), false,
                                                 part.offset};
  }
}

bool prepare_stages(bound_function& function, const call_plan& plan) {
  const std::optional<std::size_t> count = list_sources(function, plan);
  if (!count || (!plan.result.empty() && plan.result[0].where == place::x87_register)) return false;
  const std::span<const word_source> integers{function.integer_sources.data(), *count};

  const bool is_one_word = plan.result.size() == 1 && plan.result[0].offset == 0 &&
                           (plan.result[0].size == 4 || plan.result[0].size == 8);
  void* last = nullptr;
  if (plan.result.empty() || is_one_word) {
    const bool needs_nothing = integers.empty() && !function.is_variadic_call;
    last = needs_nothing ? function.address : pick_stack_thunk(plan.integer_registers, integers);
    if (last == nullptr) last = pick_integer_thunk<left_to_caller>(integers);
    function.unstored_bytes = static_cast<std::uint8_t>(is_one_word ? plan.result[0].size : 0);
    function.unstored_is_real = is_one_word && plan.result[0].where == place::vector_register;
  } else if (!returns_pair(plan)) {
    last = pick_integer_thunk<result_registers>(integers);
  } else if (plan.result[0].where == place::integer_register) {
    last = pick_integer_thunk<integer_pair>(integers);
  } else {
    last = pick_integer_thunk<vector_pair>(integers);
  }
  if (last == nullptr) return false;
  list_result_places(function, plan);
  function.after_vectors = last;
  void* const first =
      plan.vector_registers == 0
          ? last
          : pick_vector_thunk({function.vector_sources.data(), plan.vector_registers});
  function.raw = reinterpret_cast<binding::raw_thunk>(first);
  return true;
}

// An argument of this type goes on the stack, first and aligned, so it can stand for all that do.
template <std::size_t Size>
struct alignas(smaller(Size, most_stack_alignment)) stack_image {
  unsigned char bytes[Size];
};

// One copy serves every size of image.
template <class Returned>
[[gnu::noinline]] void store_from_image(const bound_function& function, Returned returned,
                                        void* result) {
  if constexpr (std::is_class_v<Returned>) {
    store(function, returned, result);
  } else {
    // Six bytes of each x87 number are padding, which must not carry away part of the stack.
    std::memset(result, 0, sizeof returned);
    for (std::size_t at = 0; at < sizeof returned; at += 16) {
      std::memcpy(static_cast<char*>(result) + at, reinterpret_cast<const char*>(&returned) + at,
                  10);
    }
  }
}

template <class Returned, std::size_t Size>
result_registers call_with_image(const binding* self, void* const* arguments, void* result) {
  const bound_function& function = as_bound(self);
  register_image registers;
  stack_image<Size> stack;
  fill_frame(*function.plan, arguments, result, registers, stack.bytes);
  const std::uint64_t* const word = registers.integers;
  const auto vector = [&registers](std::size_t index) {
    return std::bit_cast<double>(load_word(registers.vectors[index], 8, false));
  };
  const auto returned = call_as_variadic<Returned>(
      function.address, word[0], word[1], word[2], word[3], word[4], word[5], vector(0), vector(1),
      vector(2), vector(3), vector(4), vector(5), vector(6), vector(7), stack);
  store_from_image(function, returned, result);
  return {};
}

// 64 bytes, 256, 1024 and so on. Alignment can stretch the largest arguments to twice their size.
constexpr std::size_t image_size(std::size_t step) {
  return smaller(64UL << 2 * step, 2 * max_bytes_by_value);
}

template <class Returned>
void* pick_image_thunk(std::size_t step) {
  return pick<9>(step, [](auto at) {
    return reinterpret_cast<void*>(&call_with_image<Returned, image_size(at)>);
  });
}

}  // namespace

result<void> prepare_thunks(bound_function& function) {
  // The stages need no plan once they are chosen, so theirs takes no allocation.
  constexpr std::size_t most_staged = most_thunk_integers + most_thunk_vectors;
  const ctype& signature = *function.signature;
  if (signature.parameters().size() <= most_staged) {
    alignas(piece) unsigned char room[(most_staged + 1) * most_pieces * sizeof(piece)];
    call_plan plan{reinterpret_cast<piece*>(room)};
    MORTISE_TRY(plan_x86_64(signature.element(), signature.parameters(), plan));
    if (prepare_stages(function, plan)) return {};
  }
  MORTISE_TRY(keep_plan(function));
  const call_plan& plan = *function.plan;
  const bool is_pair = returns_pair(plan);
  list_result_places(function, plan);
  if (plan.stack_alignment > most_stack_alignment) {
    return fail(errc::limit_exceeded, "an argument is aligned to more than ", most_stack_alignment,
                " bytes; pass a pointer");
  }
  const std::size_t size = larger(plan.stack_size, plan.stack_alignment);
  const std::size_t step = (std::bit_width(larger(size, 64) - 1) - 5U) / 2;
  function.stack_needed = 2 * image_size(step);  // It is filled, and then copied.
  const place first = plan.result.empty() ? place::integer_register : plan.result[0].where;
  void* const thunk = first == place::x87_register
                          ? (is_pair ? pick_image_thunk<complex_long_double>(step)
                                     : pick_image_thunk<long double>(step))
                      : !is_pair                         ? pick_image_thunk<result_registers>(step)
                      : first == place::integer_register ? pick_image_thunk<integer_pair>(step)
                                                         : pick_image_thunk<vector_pair>(step);
  function.raw = reinterpret_cast<binding::raw_thunk>(thunk);
  return {};
}

}  // namespace mortise::detail

#endif
