// A C function whose signature the C++ compiler knows. Calling it is a plain indirect call. Its
// checked() form also saves errno, leaves the thread's attachment, and returns callbacks' errors.
//
// Each form is immutable and keeps its library open. Any number of threads may call it.
#pragma once

#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mortise/call/apply_check.h>
#include <mortise/call/foreign_call.h>
#include <mortise/types/type_of.h>
#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE {

// For with<>(): C writes a result through the pointer parameter at this index, counted from 0. The
// caller omits the argument for an `out`, and passes the initial value, not a pointer, for an
// `inout`.
template <std::size_t Index>
struct out {};
template <std::size_t Index>
struct inout {};

namespace detail {

// Calls `Function` with the addresses of its outputs, and returns a tuple: the C result, unless it
// is void, then each output in the parameters' order. If the function is checked, the tuple is
// wrapped in a result<>.
template <class Function, class Parameters, class... Modes>
class output_function {
  template <std::size_t Index>
  static constexpr bool is_out = (std::is_same_v<Modes, out<Index>> || ...);
  template <std::size_t Index>
  static constexpr bool is_output = is_out<Index> || (std::is_same_v<Modes, inout<Index>> || ...);
  template <std::size_t Index>
  using parameter = std::tuple_element_t<Index, Parameters>;
  template <std::size_t Index>
  using stored = std::conditional_t<is_output<Index>, std::remove_pointer_t<parameter<Index>>,
                                    parameter<Index>>;
  template <std::size_t Index>
  using given = std::conditional_t<is_out<Index>, std::tuple<>, std::tuple<stored<Index>>>;

  template <std::size_t... Index>
  static auto inputs_of(std::index_sequence<Index...>)
      -> decltype(std::tuple_cat(given<Index>{}...));
  using indexes = std::make_index_sequence<std::tuple_size_v<Parameters>>;
  using inputs = decltype(inputs_of(indexes{}));

 public:
  explicit output_function(Function function) : function_{std::move(function)} {}

  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const {
    static_assert(sizeof...(Arguments) == std::tuple_size_v<inputs>,
                  "mortise: give one argument for each parameter that is not an out<>");
    return call(inputs{std::forward<Arguments>(arguments)...}, indexes{});
  }

 private:
  template <std::size_t Index>
  static stored<Index> initial(const inputs& all) {
    constexpr std::size_t skipped = []<std::size_t... Earlier>(std::index_sequence<Earlier...>) {
      return (std::size_t{0} + ... + is_out<Earlier>);
    }(std::make_index_sequence<Index>{});
    if constexpr (is_out<Index>) {
      return {};
    } else {
      return std::get<Index - skipped>(all);
    }
  }
  template <std::size_t Index>
  static parameter<Index> passed(stored<Index>& slot) {
    if constexpr (is_output<Index>) {
      return &slot;
    } else {
      return slot;
    }
  }
  template <std::size_t Index>
  static auto as_output(const stored<Index>& slot) {
    if constexpr (is_output<Index>) {
      return std::tuple{slot};
    } else {
      return std::tuple{};
    }
  }

  template <std::size_t... Index>
  auto call(const inputs& all, std::index_sequence<Index...> /*indexes*/) const {
    static_assert((std::size_t{0} + ... +
                   (is_output<Index> && std::is_pointer_v<parameter<Index>>)) == sizeof...(Modes),
                  "mortise: each out<> or inout<> must name a different pointer parameter");
    std::tuple<stored<Index>...> slots{initial<Index>(all)...};
    const auto run = [&] { return function_(passed<Index>(std::get<Index>(slots))...); };
    const auto pack = [&](auto... returned) {
      return std::tuple_cat(std::tuple{returned...}, as_output<Index>(std::get<Index>(slots))...);
    };
    using returned = decltype(run());
    if constexpr (std::is_void_v<returned>) {
      run();
      return pack();
    } else if constexpr (!Function::is_checked) {
      return pack(run());
    } else if constexpr (std::is_same_v<returned, result<void>>) {
      returned outcome = run();
      return outcome ? result<decltype(pack())>{pack()} : std::move(outcome).error();
    } else {
      returned outcome = run();
      return outcome ? result<decltype(pack(*outcome))>{pack(*outcome)}
                     : std::move(outcome).error();
    }
  }

  Function function_;
};

// Wraps a typed function's `keeper` in an object that also holds the function's name for messages.
ref<object> named_code(std::string_view name, ref<object> keeper);

template <class... Extra>
constexpr void require_c_types() noexcept {
  static_assert(((copyable_in_c<Extra> && !is_record<Extra>) && ...),
                "mortise: an extra argument must have a C type");
}

template <class Parts, bool IsChecked, class Check = result_check>
class typed_call;

template <bool IsVariadic, class Result, class... Parameters, bool IsChecked, class Check>
class typed_call<signature_parts<IsVariadic, Result, Parameters...>, IsChecked, Check> {
  template <class OtherCheck>
  using checked_form =
      typed_call<signature_parts<IsVariadic, Result, Parameters...>, true, OtherCheck>;
  template <class, bool, class>
  friend class typed_call;

 public:
  static constexpr bool is_checked = IsChecked;
  using pointer =
      std::conditional_t<IsVariadic, Result (*)(Parameters..., ...), Result (*)(Parameters...)>;

  // `keeper`, which may be null, keeps the function's code loaded.
  typed_call(void* address, ref<object> keeper) noexcept
      : pointer_{reinterpret_cast<pointer>(address)}, keeper_{std::move(keeper)} {
    static_assert(!(is_record<Result> || ... || is_record<Parameters>),
                  "mortise: C++ would pass a record<> in the wrong registers; pass a pointer, or "
                  "bind a run-time function with type_of<Signature>()");
  }

  // The pointer is valid as long as the library stays open.
  pointer get() const noexcept { return pointer_; }

  auto operator()(Parameters... arguments) const { return call(arguments...); }

  template <class... Extra>
    requires(IsVariadic && sizeof...(Extra) != 0)
  auto operator()(Parameters... arguments, Extra... extra) const {
    require_c_types<Extra...>();
    return call(arguments..., extra...);
  }

  // Returns a function whose calls return a result<>. `check`, if given, tests what C returned.
  checked_form<result_check> checked(result_check check = nullptr) const {
    return {reinterpret_cast<void*>(pointer_), keeper_, check, keeps_lock_};
  }
  // As above, with any callable, which may capture. The callable takes either what C returned or
  // the parameters of a result_check, and returns a result<void>. Threads that share the function
  // share the callable.
  template <class Callable>
    requires(!std::is_convertible_v<Callable, result_check>)
  checked_form<Callable> checked(Callable check) const {
    return {reinterpret_cast<void*>(pointer_), keeper_, std::move(check), keeps_lock_};
  }
  // Returns a copy whose calls do not release the attachment's lock. Use it for a C function that
  // is quick, or that uses the VM.
  typed_call keeping_lock() const
    requires IsChecked
  {
    typed_call made = *this;
    made.keeps_lock_ = true;
    return made;
  }
  // Returns a function with output parameters, as in with<out<1>>().
  template <class... Modes>
  auto with() const {
    return output_function<typed_call, std::tuple<Parameters...>, Modes...>{*this};
  }

 private:
  typed_call(void* address, ref<object> keeper, Check check, bool keeps_lock)
      : pointer_{reinterpret_cast<pointer>(address)},
        keeper_{std::move(keeper)},
        check_{std::move(check)},
        keeps_lock_{keeps_lock} {}

  bool has_check() const noexcept {
    if constexpr (std::is_same_v<Check, result_check>) return check_ != nullptr;
    return true;
  }

  template <class... Arguments>
  MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_ALWAYS_INLINE auto call_pointer(
      Arguments... arguments) const {
    if constexpr (IsChecked && std::is_void_v<Result>) {
      return pointer_(arguments...), no_result{};
    } else {
      return pointer_(arguments...);
    }
  }

  template <class... Arguments>
  MORTISE_DETAIL_ANY_TARGET auto call(Arguments... arguments) const {
    if constexpr (!IsChecked) {
      return call_pointer(arguments...);
    } else {
      thread_block& thread = this_thread();
      // A stale errno would be reported as the cause of a failure.
      if (has_check()) thread.saved = {};
      const foreign_call foreign;
      const auto returned = foreign.catching(keeper_.get(), [&] {
        foreign.begin(thread);
        foreign_call::leave(thread, keeps_lock_);
        return call_pointer(arguments...);
      });
      result<void> done = foreign.return_from_c(thread) ? result<void>{} : foreign.end(thread);
      if (done && has_check()) {
        done = apply_check(check_, returned, saved_errno());
        if (!done) done = with_name_of(keeper_.get(), std::move(done).error());
      }
      if constexpr (std::is_void_v<Result>) {
        return done;
      } else {
        return done ? result<Result>{returned} : std::move(done).error();
      }
    }
  }

  pointer pointer_;
  ref<object> keeper_;
  Check check_{};
  bool keeps_lock_ = false;
};

}  // namespace detail

template <class Signature>
class typed_function
    : public detail::typed_call<detail::signature<std::remove_pointer_t<Signature>>, false> {
 public:
  using typed_function::typed_call::typed_call;
};

}  // namespace MORTISE_NAMESPACE
