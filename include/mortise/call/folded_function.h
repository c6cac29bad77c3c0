// A function that takes a host's values, and whose signature is a template argument. Its steps are
// constants, so the compiler reduces each conversion to the checks of a hand-written binding.
//
// It is a basic_function, with the same rules and messages. A copy sliced to that base class still
// uses the folded code, but calls it through a pointer.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <mortise/call/function.h>

namespace MORTISE_NAMESPACE {
namespace detail {

template <class T>
concept scalar_word = std::is_scalar_v<T> && format_for<T>.is_scalar();

// Excludes record<>, which C++ would pass in the wrong registers.
template <class T>
concept cxx_struct =
    class_or_union<T> && !is_record<T> && std::is_trivially_copyable_v<T> &&
    format_for<T>.kind == word_kind::record && sizeof(T) <= passing_probe::largest_in_registers;

// The primary template covers signatures that cannot be folded. They use the run-time steps.
template <host Host, class Parts>
struct folded_thunk {
  static constexpr bool exists = false;
};

template <host Host, class Result, class... Parameters>
  requires((std::is_void_v<Result> || scalar_word<Result>) &&
           sizeof...(Parameters) <= loan_list::capacity &&
           ((scalar_word<Parameters> || cxx_struct<Parameters>) && ...))
struct folded_thunk<Host, signature_parts<false, Result, Parameters...>> {
  static constexpr bool exists = true;
  static constexpr const word_format& returns = format_for<Result>;

  MORTISE_ALWAYS_INLINE result_registers operator()(call_record& call, const call_layout& layout,
                                                    const typename Host::value* arguments,
                                                    std::size_t count, thread_block& thread,
                                                    typename Host::context in) const {
    return convert_and_call(call, layout, arguments, count, thread, in,
                            std::index_sequence_for<Parameters...>{});
  }
  MORTISE_FLATTEN static result_registers thunk(call_record& call, const call_layout& layout,
                                                const typename Host::value* arguments,
                                                std::size_t count, thread_block& thread,
                                                typename Host::context in) {
    return folded_thunk{}(call, layout, arguments, count, thread, in);
  }

 private:
  // For a struct, `word` is set to the address of the struct's bytes.
  template <class T, class View>
  MORTISE_ALWAYS_INLINE static bool take(const View& given, thread_block& thread,
                                         std::uint64_t& word) {
    word_step step = step_for<T>();
    step.format.takes_buffers = !std::is_pointer_v<T> || !std::is_pointer_v<Result>;
    keeper_for<T, borrower> keeper{thread};
    if constexpr (scalar_word<T>) {
      return to_word(step, given, keeper, word);
    } else {
      const unsigned char* bytes = nullptr;
      const bool is_taken = to_bytes(step, given, keeper, bytes);
      word = reinterpret_cast<std::uintptr_t>(bytes);
      return is_taken;
    }
  }
  template <class T>
  MORTISE_ALWAYS_INLINE static T from(std::uint64_t word) noexcept {
    if constexpr (scalar_word<T>) {
      return __builtin_bit_cast(T, static_cast<unsigned_of<sizeof(T)>>(word));
    } else {
      return load_struct<T>(reinterpret_cast<const unsigned char*>(word));
    }
  }

  template <std::size_t... Index>
  MORTISE_ALWAYS_INLINE static result_registers convert_and_call(
      call_record& call, const call_layout& layout, const typename Host::value* arguments,
      std::size_t count, thread_block& thread, typename Host::context in,
      std::index_sequence<Index...> /*indexes*/) {
    void* const address = call.address;
    [[maybe_unused]] std::uint64_t words[sizeof...(Index) + 1];
    if (rarely(count != sizeof...(Index)) || rarely(!can_begin_inline(thread)))
      return fall_back_to_loop<Host>(call, layout, arguments, count, in);
    call.begin_inline(thread);
    if (!(usually(take<Parameters>(
              view_of<Host>(in, arguments[Index], likely_kind(format_for<Parameters>)), thread,
              words[Index])) &&
          ...) ||
        (rarely(((std::is_pointer_v<Parameters> && words[Index] == 0) || ...)) &&
         layout.refuses_nulls))
      return fall_back_to_loop<Host>(call, layout, arguments, count, in);
    return enter(call, address, thread, from<Parameters>(words[Index])...);
  }

  MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_ALWAYS_INLINE static result_registers enter(
      call_record& call, void* address, thread_block& thread, Parameters... arguments) {
    call.leave(thread, call.function->keeps_lock);
    const auto function = reinterpret_cast<Result (*)(Parameters...)>(address);
    if constexpr (std::is_void_v<Result>) {
      function(arguments...);
      return {};
    } else {
      const std::uint64_t word =
          __builtin_bit_cast(unsigned_of<sizeof(Result)>, function(arguments...));
      return {word, __builtin_bit_cast(double, word)};
    }
  }
};

// Null if the signature has no folded form.
template <host Host, class Signature>
constexpr checked_thunk<Host> folded_thunk_for() noexcept {
  using folded = folded_thunk<Host, signature<Signature>>;
  if constexpr (folded::exists) {
    return &folded::thunk;
  } else {
    return nullptr;
  }
}

}  // namespace detail

template <class Signature, host Host = builtin_host>
class folded_function : public basic_function<Host>,
                        public detail::call_operators_for<Host, folded_function<Signature, Host>> {
  using plain = std::remove_pointer_t<Signature>;
  using folded = detail::folded_thunk<Host, detail::signature<plain>>;

 public:
  using context = typename Host::context;
  using value_type = typename Host::value;
  using detail::call_operators_for<Host, folded_function>::operator();

  // The caller must keep the code at `address` loaded. `name` is used in messages.
  static result<folded_function> from_address(void* address, std::string_view name = "function") {
    result<ref<detail::binding>> bound =
        detail::bind(name, address, type_of<plain>(), backend::automatic, {});
    if (!bound) return std::move(bound).error();
    return folded_function{*std::move(bound)};
  }

  // The binding's type must be `Signature`.
  explicit folded_function(ref<detail::binding> bound) noexcept
      : basic_function<Host>{std::move(bound), detail::folded_thunk_for<Host, plain>()} {}

  folded_function keeping_lock() const {
    return folded_function{detail::keeping_lock(this->bound())};
  }

  MORTISE_ALWAYS_INLINE result<value_type> call(std::span<const value_type> arguments,
                                                context in = detail::no_context<Host>()) const {
    if constexpr (folded::exists) {
      if (folded::returns.kind == detail::word_kind::pointer &&
          this->bound().layout->may_return_string)
        return basic_function<Host>::call(arguments, in);
      return detail::call_for_scalar<Host>(this->bound(), this->address(), folded{},
                                           folded::returns, arguments, in);
    } else {
      return basic_function<Host>::call(arguments, in);
    }
  }
  result<value_type> call(std::initializer_list<value_type> arguments,
                          context in = detail::no_context<Host>()) const {
    return call(std::span{arguments.begin(), arguments.size()}, in);
  }
};

}  // namespace MORTISE_NAMESPACE
