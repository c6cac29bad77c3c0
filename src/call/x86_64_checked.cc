// The thunks behind checked calls of scalars on x86-64: one for each count of integers and reals.
//
// A thunk takes only values that need no conversion, on a thread with nothing to attend to.
// For anything else, errors too, it starts again in call_with_values().
#include <array>
#include <utility>

#include "src/call/call_as.h"
#include "src/call/quick.h"

namespace mortise::detail {

#ifdef __x86_64__

namespace {

constexpr std::size_t most_mixed = 8;  // beyond this many scalars, only integers have thunks

template <class Integers, class Reals>
struct thunk;

template <std::size_t... Integer, std::size_t... Real>
struct thunk<std::index_sequence<Integer...>, std::index_sequence<Real...>> {
  static value_words call(const binding* self, const value* arguments, std::size_t count,
                          thread_block* thread) {
    const bound_function& function = as_bound(self);
    [[maybe_unused]] const quick_check* const checks = function.thunk_checks.data();
    [[maybe_unused]] std::uint64_t integers[sizeof...(Integer) + 1];
    [[maybe_unused]] double reals[sizeof...(Real) + 1];
    int* const errno_address = thread->undisturbed_errno;
    const bool is_quick =
        count == sizeof...(Integer) + sizeof...(Real) && errno_address != nullptr &&
        (take_integer(checks[Integer], arguments, integers[Integer]) && ...) &&
        (take_real(checks[sizeof...(Integer) + Real], arguments, reals[Real]) && ...);
    if (!is_quick) [[unlikely]]
      return call_with_values(self, arguments, count, thread);

    *errno_address = thread->saved_errno;
    const auto returned =
        call_as<result_registers>(function.address, integers[Integer]..., reals[Real]...);
    thread->saved_errno = *errno_address;

    const quick_result& rule = function.scalar_result;
    const std::uint64_t payload = payload_of(rule, returned);
    if (((payload | 1) & rule.attention) != 0 || thread->callback_error != nullptr) [[unlikely]] {
      return finish_scalar(function, payload);
    }
    return {rule.tag, payload};
  }
};

template <std::size_t Integers, std::size_t Reals>
constexpr binding::checked_thunk thunk_for() {
  if constexpr (Reals == 0 || Integers + Reals <= most_mixed) {
    return &thunk<std::make_index_sequence<Integers>, std::make_index_sequence<Reals>>::call;
  } else {
    return nullptr;
  }
}

constexpr std::size_t row = most_thunk_vectors + 1;
constexpr auto thunks = []<std::size_t... Index>(std::index_sequence<Index...>) {
  return std::array{thunk_for<Index / row, Index % row>()...};
}(std::make_index_sequence<(most_thunk_integers + 1) * row>{});

}  // namespace

binding::checked_thunk find_checked_thunk(std::size_t integers, std::size_t reals) noexcept {
  return integers <= most_thunk_integers && reals < row ? thunks[integers * row + reals] : nullptr;
}

#else

binding::checked_thunk find_checked_thunk(std::size_t /*integers*/,
                                          std::size_t /*reals*/) noexcept {
  return nullptr;
}

#endif

}  // namespace mortise::detail
