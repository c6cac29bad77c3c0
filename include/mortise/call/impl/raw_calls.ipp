// call_raw: applies a layout's steps to objects in memory, with no checks.
//
// A call of a few words has one thunk, compiled for the sizes of those words. Any other call goes
// through two stages. The first stage loads the vector registers. The second passes them on
// untouched, and loads the integer registers and the stack. A call that is too large or too unusual
// for the stages fills a frame instead.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include <mortise/call/impl/layouts.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t max_pattern_words = 4;
// A *pattern* has a bit for each word: set for 8 bytes, clear for 4. This special pattern means
// that the sizes are read at run time.
constexpr unsigned any_sizes = ~0U;
// A raw_source with this size stands for the address of the result.
constexpr std::uint16_t result_address = 0;

// How the last stage handles the result: it returns a single word to its caller, and stores a pair
// of words itself.
struct left_to_caller {};
struct integer_pair {
  std::uint64_t first, second;
};
struct vector_pair {
  double first, second;
};

result_registers call_raw_by_loop(const call_layout& layout, void* const* arguments, void* result,
                                  void* address) {
  unsigned char* const frame = MORTISE_DETAIL_FRAME_FOR(layout);
  write_word(frame + 8 * result_address_register, 8, reinterpret_cast<std::uintptr_t>(result));
  for (const step& next : layout.steps) put_in_frame(next, arguments[next.argument], frame);
  register_image results;
  const result_registers returned = invoke(layout, address, frame, results);
  if (layout.result_word_size == 0) store_result_steps(layout, results, result);
  return returned;
}

// The upper half of a 4-byte argument's word is unspecified.
template <unsigned Pattern, std::size_t Bit>
MORTISE_ALWAYS_INLINE inline std::uint64_t load(const raw_source& source, void* const* arguments,
                                                [[maybe_unused]] void* result) {
  if (Pattern == any_sizes && Bit == 0 && rarely(source.size == result_address))
    return reinterpret_cast<std::uintptr_t>(result);
  const auto* const from =
      static_cast<const unsigned char*>(arguments[source.argument]) + source.offset;
  if constexpr (Pattern != any_sizes) {
    return load_word < std::uint64_t, (Pattern >> Bit & 1) != 0 ? 8 : 4, false > (from);
  } else if (usually(source.size % 4 == 0)) {
    return load_word<std::uint64_t, 4, false>(from) |
           load_word<std::uint64_t, 4, false>(from + source.size - 4) << 32;
  } else {
    const std::size_t last = source.size - 1U;
    const std::uint64_t word = usually(last < 2) ? from[0] | std::uint64_t{from[last]} << 8 * last
                                                 : read_bytewise(from, source.size);
    return (word ^ source.sign_bit) - source.sign_bit;
  }
}

template <class Returned, unsigned Pattern, class Integers, class Loaded, class Passed>
struct last_stage;

// Either passes on the `Passed` vector registers that the first stage loaded, or loads the `Loaded`
// vector registers itself.
template <class Returned, unsigned Pattern, std::size_t... Integer, std::size_t... Loaded,
          std::size_t... Passed>
struct last_stage<Returned, Pattern, std::index_sequence<Integer...>,
                  std::index_sequence<Loaded...>, std::index_sequence<Passed...>> {
  template <class Result>
  using prototype = c_prototype<Result, repeated<std::uint64_t, Integer>...,
                                repeated<double, Loaded>..., repeated<double, Passed>...>;

  MORTISE_DETAIL_ANY_PROTOTYPE static result_registers call(
      const call_layout& layout, [[maybe_unused]] void* const* arguments,
      [[maybe_unused]] void* result, void* address,
      [[maybe_unused]] repeated<double, Passed>... passed) {
    [[maybe_unused]] const std::uint64_t integers[] = {
        load<Pattern, Integer>(layout.raw_integers[Integer], arguments, result)..., 0};
    [[maybe_unused]] const double vectors[] = {
        __builtin_bit_cast(double, (load<Pattern, sizeof...(Integer) + Loaded>(
                                       layout.raw_vectors[Loaded], arguments, result)))...,
        0};
    if constexpr (is_positional) {
      return call_by_position(layout, address, integers[Integer]...);
    } else if constexpr (std::is_same_v<Returned, left_to_caller>) {
      if (!returns_both_kinds && layout.returns_real)
        return {0, reinterpret_cast<prototype<double>>(address)(integers[Integer]...,
                                                                vectors[Loaded]..., passed...)};
      return reinterpret_cast<prototype<result_registers>>(address)(integers[Integer]...,
                                                                    vectors[Loaded]..., passed...);
    } else {
      const auto [first, second] = reinterpret_cast<prototype<Returned>>(address)(
          integers[Integer]..., vectors[Loaded]..., passed...);
      auto* const to = static_cast<unsigned char*>(result);
      write_word(to, layout.result_steps[0].size, __builtin_bit_cast(std::uint64_t, first));
      write_word(to + layout.result_steps[1].offset, layout.result_steps[1].size,
                 __builtin_bit_cast(std::uint64_t, second));
      return {};
    }
  }
};

template <unsigned Pattern, std::size_t... Vector>
MORTISE_DETAIL_ANY_PROTOTYPE result_registers vector_stage(const call_layout& layout,
                                                           void* const* arguments, void* result,
                                                           void* address) {
  using next_stage = result_registers (*)(const call_layout&, void* const*, void*, void*,
                                          repeated<double, Vector>...);
  return reinterpret_cast<next_stage>(layout.after_vectors.load(std::memory_order_relaxed))(
      layout, arguments, result, address,
      __builtin_bit_cast(
          double, (load<Pattern, Vector>(layout.raw_vectors[Vector], arguments, result)))...);
}

// Calls `make` with `index` as a compile-time constant. `index` must be below `Limit`.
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

unsigned pattern_of(std::span<const raw_source> words) {
  unsigned pattern = 0;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index].size != 4 && words[index].size != 8) return any_sizes;
    if (words[index].size == 8) pattern |= 1U << index;
  }
  return pattern;
}

// Each stage is compiled three times: for words all of 4 bytes, all of 8 bytes, and of any sizes.
template <std::size_t Limit, class Make>
void* pick_stage(std::span<const raw_source> words, Make make) {
  const unsigned pattern = pattern_of(words);
  return pick<Limit + 1>(words.size(), [&](auto count) {
    constexpr unsigned all_wide = (1U << count) - 1;
    using indexes = std::make_index_sequence<count>;
    if (pattern == 0) return make(std::integral_constant<unsigned, 0>{}, indexes{});
    if (pattern == all_wide) return make(std::integral_constant<unsigned, all_wide>{}, indexes{});
    return make(std::integral_constant<unsigned, any_sizes>{}, indexes{});
  });
}

template <class Returned, std::size_t Limit>
void* pick_integer_stage(std::span<const raw_source> words) {
  return pick_stage<Limit>(words, []<class Integers>(auto pattern, Integers) {
    return reinterpret_cast<void*>(
        &last_stage<Returned, pattern, Integers, std::index_sequence<>,
                    std::make_index_sequence<is_positional ? 0 : vector_registers>>::call);
  });
}

void* pick_vector_stage(std::span<const raw_source> words) {
  return pick_stage<vector_registers>(
      words, []<std::size_t... Vector>(auto pattern, std::index_sequence<Vector...>) {
        return reinterpret_cast<void*>(&vector_stage<pattern, Vector...>);
      });
}

template <std::size_t Integers, std::size_t Vectors>
constexpr auto single_stages = []<unsigned... Pattern>(
                                   std::integer_sequence<unsigned, Pattern...>) {
  return std::array{&last_stage<left_to_caller, Pattern, std::make_index_sequence<Integers>,
                                std::make_index_sequence<Vectors>, std::index_sequence<>>::call...};
}(std::make_integer_sequence<unsigned, 1U << (Integers + Vectors)>{});

// Returns null unless there are few words, each of 4 or 8 bytes.
void* pick_single_stage(std::span<const raw_source> integers, std::span<const raw_source> vectors) {
  if (integers.size() + vectors.size() > max_pattern_words || pattern_of(integers) == any_sizes ||
      pattern_of(vectors) == any_sizes)
    return nullptr;
  const unsigned pattern = pattern_of(integers) | pattern_of(vectors) << integers.size();
  return pick<max_pattern_words + 1>(integers.size(), [&](auto first) {
    return pick<max_pattern_words + 1 - first>(vectors.size(), [&](auto second) {
      return reinterpret_cast<void*>(single_stages<decltype(first)::value, second>[pattern]);
    });
  });
}

// Fills in the layout's raw sources, one for each word. Returns the number of integer and stack
// words, or nullopt if the stages cannot handle the call.
std::optional<std::size_t> list_sources(call_layout& layout, const call_plan& plan) {
  const std::size_t count =
      plan.stack_size != 0 ? integer_registers + plan.stack_size / 8 : plan.integer_registers;
  const auto needs_frame = [](const step& each) {
    return each.is_reference || each.format.kind == word_kind::promoted_float32 ||
           each.place % 8 != 0 || (each.size > 8 && each.place < sizeof(register_image));
  };
  if (count > max_raw_words || plan.stack_alignment > 16 || layout.how.libffi != nullptr ||
      layout.is_microsoft != is_positional ||
      (plan.result_in_memory && result_address_register != 0) ||
      std::ranges::any_of(layout.steps, needs_frame))
    return std::nullopt;
  constexpr std::size_t vectors = offsetof(register_image, vectors);
  std::optional<raw_source> filler;
  for (const step& each : layout.steps) {
    for (std::uint32_t at = 0; at < each.size; at += 8) {
      const std::size_t place = each.place + at;
      raw_source& source =
          is_positional     ? layout.raw_integers[position_at(place)]
          : place < vectors ? layout.raw_integers[place / 8]
          : place < sizeof(register_image)
              ? layout.raw_vectors[(place - vectors) / 16]
              : layout.raw_integers[integer_registers + (place - sizeof(register_image)) / 8];
      filler = source = {static_cast<std::uint16_t>(each.argument),
                         static_cast<std::uint16_t>(std::min(8U, each.size - at)), each.offset + at,
                         each.is_plain ? 0 : each.format.sign_bit};
    }
  }
  // A word that the callee ignores is loaded from another word's source, which keeps the pattern
  // uniform.
  for (std::size_t index = plan.result_in_memory ? 1 : 0; index < count; ++index) {
    if (layout.raw_integers[index].size == 0) layout.raw_integers[index] = *filler;
  }
  return count;
}

bool returns_in(const call_plan& plan, place first, place second) {
  return plan.result.size() == 2 && plan.result[0].where == first &&
         plan.result[1].where == second && plan.result[0].size <= 8 && plan.result[0].offset == 0;
}

raw_result raw_result_of(const call_layout& layout, const call_plan& plan) {
  using enum place;
  if (layout.can_jump) return raw_result::word;
  if (returns_in(plan, integer_register, integer_register)) return raw_result::integer_pair;
  if (returns_in(plan, vector_register, vector_register)) return raw_result::vector_pair;
  return returns_both_kinds && returns_in(plan, integer_register, vector_register)
             ? raw_result::integer_and_vector
             : raw_result::other;
}

void* pick_last_stage(raw_result returns, std::span<const raw_source> integers) {
  switch (returns) {
    case raw_result::word: return pick_integer_stage<left_to_caller, max_raw_words>(integers);
    case raw_result::integer_pair:
      return pick_integer_stage<integer_pair, integer_registers>(integers);
    case raw_result::vector_pair:
      return pick_integer_stage<vector_pair, integer_registers>(integers);
    case raw_result::integer_and_vector:
      return pick_integer_stage<result_registers, integer_registers>(integers);
    default: return nullptr;
  }
}

// Returns null if the call needs a frame.
void* pick_thunk(const call_layout& layout) {
  const raw_shape& shape = layout.raw_words;
  const std::span<const raw_source> integers{layout.raw_integers, shape.integers};
  const std::span<const raw_source> vectors{layout.raw_vectors, shape.vectors};
  if (void* const single =
          shape.returns == raw_result::word ? pick_single_stage(integers, vectors) : nullptr)
    return single;
  void* const last = pick_last_stage(shape.returns, integers);
  layout.after_vectors.store(last, std::memory_order_relaxed);
  return last == nullptr || vectors.empty() ? last : pick_vector_stage(vectors);
}

constexpr char this_copy = 0;

}  // namespace

MORTISE_COLD void prepare_raw_calls(call_layout& layout, const call_plan& plan) {
  const std::optional<std::size_t> count =
      has_classifier ? list_sources(layout, plan) : std::nullopt;
  layout.raw_words = {count ? raw_result_of(layout, plan) : raw_result::other,
                      static_cast<std::uint8_t>(count.value_or(0)),
                      static_cast<std::uint8_t>(count ? plan.vector_registers : 0), &this_copy};
}

MORTISE_SLOW_PATH call_layout::raw_thunk choose_raw_thunk(const call_layout& layout) noexcept {
  // A plug-in must not leave its code in a layout that may outlast it.
  if (layout.raw_words.made_by != &this_copy) return &call_raw_by_loop;
  void* const picked = pick_thunk(layout);
  const auto thunk =
      picked != nullptr ? reinterpret_cast<call_layout::raw_thunk>(picked) : &call_raw_by_loop;
  layout.raw.store(thunk, std::memory_order_release);
  return thunk;
}

}  // namespace MORTISE_NAMESPACE::detail
