// The thunks behind checked calls of scalars on x86-64: one for each count of integers and reals.
//
// A thunk takes only values that need no conversion, on a thread with nothing to attend to.
// For anything else, errors too, it starts again in call_with_values(). That tries a second thunk,
// if there are few arguments, which leaves the thread's attachment around the call.
#include <array>
#include <utility>

#include "src/call/call_as.h"
#include "src/call/quick.h"

namespace mortise::detail {

#ifdef __x86_64__

namespace {

constexpr std::size_t most_mixed = 8;  // beyond this many scalars, only integers have thunks
// Beyond these many, one thunk serves every result, which keeps programs small.
constexpr std::size_t most_by_result = 12;
constexpr std::size_t most_mixed_by_result = 6;
constexpr std::size_t most_when_leaving = 4;

// The two commonest results need no rule.
enum class result_class : std::uint8_t { signed_int, real, other };

template <result_class Returns, class Integers, class Reals>
struct thunk;

template <result_class Returns, std::size_t... Integer, std::size_t... Real>
struct thunk<Returns, std::index_sequence<Integer...>, std::index_sequence<Real...>> {
  [[gnu::always_inline]] static bool take(const bound_function& function, const value* arguments,
                                          [[maybe_unused]] std::uint64_t* integers,
                                          [[maybe_unused]] double* reals) {
    [[maybe_unused]] const quick_check* const checks = checks_of(function);
    // With one kind of argument, the checks are in the arguments' own order.
    [[maybe_unused]] const auto given = [=](std::size_t index) -> const value_words& {
      constexpr bool is_in_order = sizeof...(Integer) == 0 || sizeof...(Real) == 0;
      return is_in_order ? value_access::words(arguments[index])
                         : words_at(arguments, checks[index]);
    };
    return (take_integer(checks[Integer], given(Integer), integers[Integer]) && ...) &&
           (take_real(checks[sizeof...(Integer) + Real], given(sizeof...(Integer) + Real),
                      reals[Real]) &&
            ...);
  }

  static value_words call(const binding* self, const value* arguments, std::size_t count,
                          thread_block* thread) {
    const bound_function& function = as_bound(self);
    std::uint64_t integers[sizeof...(Integer) + 1];
    double reals[sizeof...(Real) + 1];
    int* const errno_address = thread->undisturbed_errno;
    const bool is_quick = __builtin_expect(count == sizeof...(Integer) + sizeof...(Real), true) &&
                          __builtin_expect(errno_address != nullptr, true) &&
                          take(function, arguments, integers, reals);
    if (!is_quick) [[unlikely]]
      return call_with_values(self, arguments, count, thread);

    *errno_address = thread->saved_errno;
    thread->is_in_checked_call = true;
    const auto returned =
        call_as_variadic<result_registers>(function.address, integers[Integer]..., reals[Real]...);

    thread->is_in_checked_call = false;

    const int* const still_undisturbed = thread->undisturbed_errno;
    value_words words{tag::real, std::bit_cast<std::uint64_t>(returned.real)};
    if constexpr (Returns == result_class::other) {
      const quick_result& rule = function.scalar_result;
      words = {rule.tag, payload_of(rule, returned)};
      if (still_undisturbed == nullptr || needs_attention(rule, words.payload)) [[unlikely]]
        return finish_scalar(function, words.payload);
    } else {
      if constexpr (Returns == result_class::signed_int)
        words = {tag::integer,
                 static_cast<std::uint64_t>(static_cast<std::int32_t>(returned.integer))};
      // Without `function`, which then need not be kept across the call.
      if (still_undisturbed == nullptr) [[unlikely]]
        return finish_plain(words);
    }
    thread->saved_errno = *still_undisturbed;
    return words;
  }

  // What foreign_call does, where no callback has failed yet.
  static value_words leave_and_call(const binding* self, const value* arguments, std::size_t count,
                                    thread_block* thread) {
    const bound_function& function = as_bound(self);
    std::uint64_t integers[sizeof...(Integer) + 1];
    double reals[sizeof...(Real) + 1];
    attachment* const left = thread->attached;
    if (count != sizeof...(Integer) + sizeof...(Real) || left == nullptr || function.keeps_lock ||
        thread->errno_address == nullptr || thread->callback_error != nullptr ||
        !take(function, arguments, integers, reals)) [[unlikely]]
      return call_without_thunk(self, arguments, count, thread);

    const bool was_in_call = std::exchange(thread->is_in_checked_call, true);
    thread->attached = nullptr;
    left->leave();
    *thread->errno_address = thread->saved_errno;
    const auto returned =
        call_as_variadic<result_registers>(function.address, integers[Integer]..., reals[Real]...);
    thread->saved_errno = *thread->errno_address;
    thread->is_in_checked_call = was_in_call;
    thread->undisturbed_errno = nullptr;
    thread->attached = left;

    const quick_result& rule = function.scalar_result;
    const std::uint64_t payload = payload_of(rule, returned);
    if (result<void> back = left->reenter();
        !back || thread->callback_error != nullptr || needs_attention(rule, payload)) [[unlikely]]
      return finish_return(function, payload, std::move(back));
    return {rule.tag, payload};
  }
};

template <result_class Returns, std::size_t Integers, std::size_t Reals>
constexpr binding::checked_thunk thunk_for() {
  if constexpr (Integers + Reals > (Reals == 0 ? most_by_result : most_mixed_by_result) &&
                Returns != result_class::other) {
    return thunk_for<result_class::other, Integers, Reals>();
  } else if constexpr (Reals == 0 || Integers + Reals <= most_mixed) {
    return &thunk<Returns, std::make_index_sequence<Integers>,
                  std::make_index_sequence<Reals>>::call;
  } else {
    return nullptr;
  }
}

constexpr std::size_t row = most_thunk_vectors + 1;
template <result_class Returns>
constexpr auto thunks = []<std::size_t... Index>(std::index_sequence<Index...>) {
  return std::array{thunk_for<Returns, Index / row, Index % row>()...};
}(std::make_index_sequence<(most_thunk_integers + 1) * row>{});

template <std::size_t Integers, std::size_t Reals>
constexpr binding::checked_thunk leaving_thunk_for() {
  if constexpr (Integers + Reals <= most_when_leaving) {
    return &thunk<result_class::other, std::make_index_sequence<Integers>,
                  std::make_index_sequence<Reals>>::leave_and_call;
  } else {
    return nullptr;
  }
}

constexpr std::size_t leaving_row = most_when_leaving + 1;
constexpr auto leaving_thunks = []<std::size_t... Index>(std::index_sequence<Index...>) {
  return std::array{leaving_thunk_for<Index / leaving_row, Index % leaving_row>()...};
}(std::make_index_sequence<leaving_row * leaving_row>{});

}  // namespace

binding::checked_thunk find_leaving_thunk(std::size_t integers, std::size_t reals) noexcept {
  return integers + reals <= most_when_leaving ? leaving_thunks[integers * leaving_row + reals]
                                               : nullptr;
}

binding::checked_thunk find_checked_thunk(const ctype& returns, std::size_t integers,
                                          std::size_t reals) noexcept {
  if (integers > most_thunk_integers || reals >= row) return nullptr;
  const auto& table = returns.scalar() == scalar::signed_int ? thunks<result_class::signed_int>
                      : returns.scalar() == scalar::float64  ? thunks<result_class::real>
                                                             : thunks<result_class::other>;
  return table[integers * row + reals];
}

#else

binding::checked_thunk find_leaving_thunk(std::size_t /*integers*/,
                                          std::size_t /*reals*/) noexcept {
  return nullptr;
}

binding::checked_thunk find_checked_thunk(const ctype& /*returns*/, std::size_t /*integers*/,
                                          std::size_t /*reals*/) noexcept {
  return nullptr;
}

#endif

}  // namespace mortise::detail
