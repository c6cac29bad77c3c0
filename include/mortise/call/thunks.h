// The inner part of a checked call: from a host's values to the entry of C. enter_c() in
// checked_call.h calls the thunk that thunk_for() chose when the function was made.
//
// A *thunk* applies the conversion rule of value/words.h to each step, and calls C. A
// register_thunk keeps the words in registers; there is one for each host and each small number of
// integer and vector words. call_by_loop() is the thunk for every other signature, and writes the
// words to an argument frame (abi.h). The loop also takes over any call that a register_thunk
// cannot finish.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <mortise/call/binding.h>
#include <mortise/call/foreign_call.h>
#include <mortise/data/host_conversion.h>
#include <mortise/value/builtin_host.h>
#include <mortise/value/jumps.h>

namespace MORTISE_NAMESPACE::detail {

// The state of one checked call: a local variable of the caller.
struct call_record : foreign_call {
  MORTISE_IN_CALLERS_FRAME call_record(const binding& called, void* code) noexcept
      : function{&called}, address{code} {}

  const binding* function;
  void* address;
  // The next two members are set only if the result is not a scalar word.
  void* result_address;
  bool result_has_pins;  // false for a C++ object, which cannot keep anything alive
  // Before an invoker calls C, holds a small argument frame. Afterwards, holds the result's
  // registers, whether the frame was small or large.
  struct {
    register_image registers;
    std::uint64_t stack_words[small_frame_stack_words];
  } frame;
};

template <host Host>
using checked_thunk = result_registers (*)(call_record& call, const call_layout& layout,
                                           const typename Host::value* arguments, std::size_t count,
                                           thread_block& thread, typename Host::context in);

// Hidden visibility, or the loader would make every shared object use the first object's table of
// thunks, and those thunks use the first object's thread block.
template <host Host>
MORTISE_HIDDEN checked_thunk<Host> thunk_for(const call_layout& layout) noexcept;

// Converts an argument that the inline rule did not accept, and writes the argument to the frame.
// `missed` is the step that failed. Returns the next argument's first step, or null after refusing
// the call. `room` is null for the built-in host. Defined in impl/checked_call.ipp.
const step* convert_argument(call_record& call, const step& missed, const host_value& argument,
                             unsigned char* frame, scratch_room* room);
// Refuses the call, and returns false, if the thread's stack has no room for the arguments.
bool has_stack_for(call_record& call);
// Releases one reference to an object, and preserves errno.
void drop_after_call(void* kept) noexcept;

MORTISE_ALWAYS_INLINE inline result_registers enter_with_frame(call_record& call,
                                                               const call_layout& layout,
                                                               const void* frame,
                                                               thread_block& thread) {
  call.leave(thread, call.function->keeps_lock);
  return invoke(layout, call.address, frame, call.frame.registers);
}
// As enter_with_frame(), for the small frame in the call_record.
result_registers enter_with_registers(call_record& call, const call_layout& layout,
                                      thread_block& thread);

// Whether data of this type is passed for `...` by its address.
constexpr bool decays(const ctype& type) noexcept {
  return type.kind() == type_kind::array || type.kind() == type_kind::void_type;
}

// The C type of a value that is passed for `...`, or null if the value's kind alone does not decide
// it. An integer is always passed as a whole word, so that it is right for both `%d` and `%lld`.
template <class View>
MORTISE_ALWAYS_INLINE inline const ctype* plain_extra_type(const View& given) noexcept {
  if (std::int64_t number = 0; given.is_integer(number) || given.is_boolean(number))
    return &type_of<std::int64_t>();
  if (double number = 0; given.is_real(number)) return &type_of<double>();
  if (given.is_text()) return &type_of<const char*>();
  datum::pointer_data pointer{};
  typed_region* data = nullptr;
  const char* characters = nullptr;
  datum::buffer_data buffer{};
  const bool is_address = given.is_pointer(pointer) || given.is_null() ||
                          given.is_string(characters, pointer.owner) ||
                          (given.is_data(data) && decays(*data->type)) ||
                          (given.is_buffer(buffer) && decays(*buffer.type));
  return is_address ? &type_of<const void*>() : nullptr;
}

// The slow path for extra arguments of types not seen before, for a wrong number of arguments, and
// for a function with declared rules.
template <host Host>
MORTISE_NOINLINE MORTISE_DETAIL_ANY_TARGET result_registers bind_and_call(
    call_record& call, const call_layout& /*declared*/, const typename Host::value* arguments,
    std::size_t count, thread_block& thread, typename Host::context in) {
  result<ref<binding>> variation =
      bind_for_count(*call.function, host_adapter<Host>::erase(in, arguments), count);
  if (!variation) {
    call.refuse(std::move(variation).error());
    return {};
  }
  // The call owns a reference to the new binding until C returns, throws or calls longjmp.
  struct restorer {
    ~restorer() { drop_after_call(const_cast<binding*>(std::exchange(call.function, declared))); }
    call_record& call;
    const binding* declared;
  } const restore{call, std::exchange(call.function, variation->leak())};
  const jump_guard guard{&drop_after_call, const_cast<binding*>(call.function), call.id()};
  const call_layout& layout = *call.function->layout;
  return thunk_for<Host>(layout)(call, layout, arguments, count, thread, in);
}

// The thunk of a variadic function.
template <host Host>
MORTISE_NOINLINE MORTISE_FLATTEN MORTISE_DETAIL_ANY_TARGET result_registers call_with_extras(
    call_record& call, const call_layout& layout, const typename Host::value* arguments,
    std::size_t count, thread_block& thread, typename Host::context in) {
  variations* const known = call.function->extras;
  if (known == nullptr || count < layout.parameter_count) [[unlikely]]
    return bind_and_call<Host>(call, layout, arguments, count, thread, in);
  if (count != layout.parameter_count) {
    std::uint64_t key = 0;
    for (std::size_t index = layout.parameter_count; index != count; ++index) {
      const ctype* const type = plain_extra_type(view_of<Host>(in, arguments[index]));
      if (type == nullptr) [[unlikely]]
        return bind_and_call<Host>(call, layout, arguments, count, thread, in);
      key = variations::with_type(key, lookup_key(*type));
    }
    const binding* const variation = known->find(key);
    if (variation == nullptr) [[unlikely]]
      return bind_and_call<Host>(call, layout, arguments, count, thread, in);
    call.function = variation;
  }
  const call_layout& chosen = *call.function->layout;
  return thunk_for<Host>(chosen)(call, chosen, arguments, count, thread, in);
}

// The loop's keeper. Like borrower (value/loans.h), but also borrows an object that this thread has
// not borrowed before, and checks whether the loan list is full.
struct any_borrower {
  MORTISE_ALWAYS_INLINE bool keep(region& owner) const noexcept {
    const bool has_room =
        thread.loans->count.load(std::memory_order_relaxed) != loan_list::capacity;
    return (usually(has_room) && usually(borrower{thread}.keep(owner))) || borrow(owner);
  }

  thread_block& thread;
};

// Applies the rule to one step, and writes to the frame. Returns false if the rule declines.
template <class View>
MORTISE_ALWAYS_INLINE inline bool apply_step(const step& next, const View& given,
                                             const any_borrower& keeper, unsigned char* frame) {
  std::uint64_t word = 0;
  if (usually(next.form == step_form::integer_word)) {
    if (!to_integer_word(next, given, keeper, word)) return false;
  } else if (double real = 0; next.form == step_form::real_word) {
    if (!to_vector_word(next, given, keeper, real)) return false;
    word = __builtin_bit_cast(std::uint64_t, real);
  } else {
    const unsigned char* bytes = nullptr;
    if (!to_bytes(next, given, keeper, bytes)) return false;
    copy_block(next, bytes, frame);
    return true;
  }
  write_word(frame + next.place, 8, word);
  return true;
}

template <host Host, bool IsLarge>
MORTISE_NOINLINE MORTISE_FLATTEN result_registers
call_by_loop(call_record& call, const call_layout& layout, const typename Host::value* arguments,
             std::size_t count, thread_block& thread, typename Host::context in) {
  if (rarely(count != layout.parameter_count))
    return bind_and_call<Host>(call, layout, arguments, count, thread, in);
  auto* frame = reinterpret_cast<unsigned char*>(&call.frame);
  if constexpr (IsLarge) {
    if (!has_stack_for(call)) return {};
    frame = MORTISE_DETAIL_FRAME_FOR(layout);
  }
  call.begin(thread);
  if (layout.returns_in_memory)
    write_word(frame + 8 * result_address_register, 8,
               reinterpret_cast<std::uintptr_t>(call.result_address));

  // The built-in host's values need no scratch memory, so its loop can end in a tail call.
  [[maybe_unused]] std::conditional_t<is_builtin<Host>, bool, scratch_room> scratch;
  scratch_room* room = nullptr;
  if constexpr (!is_builtin<Host>) room = &scratch;
  const step* const end = layout.steps.data() + layout.steps.size();
  for (const step* next = layout.steps.data(); next != end;) {
    const typename Host::value& argument = argument_for(*next, arguments);
    if (usually(apply_step(*next, view_of<Host>(in, argument, likely_kind(next->format)),
                           any_borrower{thread}, frame))) {
      ++next;
    } else {
      next = convert_argument(call, *next, host_adapter<Host>::erase(in, &argument), frame, room);
      if (next == nullptr) return {};
    }
  }
  if constexpr (IsLarge) return enter_with_frame(call, layout, frame, thread);
  return enter_with_registers(call, layout, thread);
}

// Restarts a register_thunk's call in call_by_loop(), from the first argument. Besides wrong
// arguments, the causes include a thread's first call, a nested call, a new pair of types, and an
// object's first loan. Only an argument that the rule declines goes to the compiled conversions.
template <class Host>
MORTISE_NOINLINE result_registers fall_back_to_loop(call_record& call, const call_layout& layout,
                                                    const typename Host::value* arguments,
                                                    std::size_t count, typename Host::context in) {
  thread_block& thread = this_thread();
  call.cancel_inline(thread);
  if (layout.shape == large_frame)
    return call_by_loop<Host, true>(call, layout, arguments, count, thread, in);
  return call_by_loop<Host, false>(call, layout, arguments, count, thread, in);
}

// On Windows a thunk's words are all counted as integers, so each also goes where a real would.
inline void put_at_position(call_record& call, std::size_t position, std::uint64_t word) noexcept {
  if (position < positional_registers) {
    write_word(call.frame.registers.vectors[position], 8, word);
  } else {
    call.frame.stack_words[position - positional_registers] = word;
  }
}

// `Keeper` is borrower, or numbers_only if the signature takes only numbers and has `can_jump` set.
template <host Host, class Keeper, class Integers, class Vectors>
struct register_thunk;

template <host Host, class Keeper, std::size_t... Integer, std::size_t... Vector>
struct register_thunk<Host, Keeper, std::index_sequence<Integer...>,
                      std::index_sequence<Vector...>> {
  static constexpr std::size_t integer_count = sizeof...(Integer);
  static constexpr std::size_t word_count = integer_count + sizeof...(Vector);
  static constexpr bool takes_only_numbers = std::is_same_v<Keeper, numbers_only>;

  template <class Result>
  using prototype =
      c_prototype<Result, repeated<std::uint64_t, Integer>..., repeated<double, Vector>...>;

  template <std::size_t Position, class Word>
  MORTISE_ALWAYS_INLINE static bool take(const call_layout& layout,
                                         const typename Host::value* arguments,
                                         thread_block& thread, typename Host::context in,
                                         Word& word) {
    const step& next = layout.register_steps[Position];
    constexpr bool is_in_order =
        takes_only_numbers && (integer_count == 0 || integer_count == word_count);
    const value_kind likely = !takes_only_numbers || is_positional ? likely_kind(next.format)
                              : Position < integer_count           ? value_kind::integer
                                                                   : value_kind::real;
    const auto given = view_of<Host>(
        in, is_in_order ? arguments[Position] : argument_for(next, arguments), likely);
    Keeper keeper{thread};
    if constexpr (is_positional && Position < integer_count) {
      return usually(to_word(next, given, keeper, word));
    } else if constexpr (Position < integer_count) {
      return usually(to_integer_word(next, given, keeper, word));
    } else {
      return usually(to_vector_word(next, given, keeper, word));
    }
  }

  MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_FLATTEN static result_registers call(
      call_record& call, const call_layout& layout,
      [[maybe_unused]] const typename Host::value* arguments, std::size_t count,
      thread_block& thread, typename Host::context in) {
    const std::size_t wanted = takes_only_numbers ? word_count : layout.parameter_count;
    if (rarely(count != wanted) || rarely(!can_begin_inline(thread)))
      return fall_back_to_loop<Host>(call, layout, arguments, count, in);
    [[maybe_unused]] std::uint64_t integers[integer_count + 1];
    [[maybe_unused]] double vectors[sizeof...(Vector) + 1];
    call.begin_inline(thread);
    if (!(take<Integer>(layout, arguments, thread, in, integers[Integer]) && ...) ||
        !(take<integer_count + Vector>(layout, arguments, thread, in, vectors[Vector]) && ...))
      return fall_back_to_loop<Host>(call, layout, arguments, layout.parameter_count, in);

    if (takes_only_numbers || usually(layout.can_jump)) {
      // With an attachment that cannot be left inline, the words outlive a call in this frame. A
      // built-in value's thunk must stay a leaf, so it leaves that to the invoker.
      if constexpr (!has_builtin_values<Host>) call.leave(thread, call.function->keeps_lock);
      if (!has_builtin_values<Host> ||
          usually(call.leave_inline(thread, [&call] { return call.function->keeps_lock; }))) {
        if constexpr (is_positional)
          return call_by_position(layout, call.address, integers[Integer]...);
        if (!returns_both_kinds && layout.returns_real)
          return {0, reinterpret_cast<prototype<double>>(call.address)(integers[Integer]...,
                                                                       vectors[Vector]...)};
        return reinterpret_cast<prototype<result_registers>>(call.address)(integers[Integer]...,
                                                                           vectors[Vector]...);
      }
    }
    // The call needs an invoker, or the attachment cannot be left inline.
    if constexpr (is_positional) (put_at_position(call, Integer, integers[Integer]), ...);
    ((call.frame.registers.integers[Integer] = integers[Integer]), ...);
    (std::memcpy(call.frame.registers.vectors[Vector], &vectors[Vector], sizeof(double)), ...);
    return enter_with_registers(call, layout, thread);
  }
};

template <host Host, class Keeper, std::size_t Shape>
constexpr checked_thunk<Host> thunk_of_shape() noexcept {
  constexpr std::size_t integers = Shape % (max_thunk_words + 1);
  constexpr std::size_t vectors = Shape / (max_thunk_words + 1);
  if constexpr (Shape >= small_frame || integers + vectors > max_thunk_words ||
                (is_positional && vectors != 0)) {
    return &call_by_loop < Host, Shape == large_frame > ;
  } else {
    return &register_thunk<Host, Keeper, std::make_index_sequence<integers>,
                           std::make_index_sequence<vectors>>::call;
  }
}

template <host Host>
checked_thunk<Host> thunk_for(const call_layout& layout) noexcept {
  static constexpr auto thunks = []<std::size_t... Shape>(std::index_sequence<Shape...>) {
    return std::array{std::array{thunk_of_shape<Host, borrower, Shape>(),
                                 thunk_of_shape<Host, numbers_only, Shape>()}...};
  }(std::make_index_sequence<large_frame + 1>{});
  return thunks[layout.shape][layout.takes_only_numbers && layout.can_jump];
}

template <class Host>
checked_thunk<Host> thunk_for(const binding& function) noexcept {
  if (function.has_declared_rules) return &bind_and_call<Host>;
  return function.extras != nullptr ? &call_with_extras<Host> : thunk_for<Host>(*function.layout);
}

template <host Host>
MORTISE_HIDDEN MORTISE_DETAIL_ANY_TARGET result_registers
choose_and_call(call_record& call, const call_layout& layout, const typename Host::value* arguments,
                std::size_t count, thread_block& thread, typename Host::context in) {
  return thunk_for<Host>(*call.function)(call, layout, arguments, count, thread, in);
}

// A function's thunk. Each shared object may have its own copy of Mortise, and a thunk and its
// caller must use the same copy's thread block. So a call from any shared object other than the one
// that chose the thunk goes through choose_and_call(), which chooses again.
template <host Host>
class chosen_thunk {
 public:
  explicit chosen_thunk(const binding& function, checked_thunk<Host> folded = nullptr) noexcept
      : thunk_{folded != nullptr && !function.has_declared_rules ? folded
                                                                 : thunk_for<Host>(function)} {}

  MORTISE_ALWAYS_INLINE checked_thunk<Host> get() const noexcept {
    return usually(chooser_ == &choose_and_call<Host>) ? thunk_ : &choose_and_call<Host>;
  }

 private:
  checked_thunk<Host> thunk_;
  checked_thunk<Host> chooser_ = &choose_and_call<Host>;
};

// The built-in host's thunks are compiled once, in the library. These two templates do not use the
// `host` concept, since only some compilers would include the constraint in the mangled names.
extern template checked_thunk<builtin_host> thunk_for<builtin_host>(const binding&) noexcept;
extern template result_registers fall_back_to_loop<builtin_host>(call_record&, const call_layout&,
                                                                 const value*, std::size_t,
                                                                 builtin_host::context);

}  // namespace MORTISE_NAMESPACE::detail
