// The loop. It has only the quick cases: small integers, reals, lists and plain calls. Everything
// else, and every failure, goes to the machine's other members.
//
// While a hook is set, dispatch goes through a table whose every entry is the tracer, so that an
// unset hook costs no test between instructions.
#include "src/eval/machine.h"

// Computed goto is GNU C.
#pragma GCC diagnostic ignored "-Wpedantic"

namespace mortise::eval {
namespace {

[[gnu::always_inline]] inline std::int64_t integer(const value& of) noexcept {
  return static_cast<std::int64_t>(words_of(of).payload);
}
[[gnu::always_inline]] inline bool is_integer(const value& given) noexcept {
  return words_of(given).tag == tag::integer;
}
[[gnu::always_inline]] inline value_words words_for(std::int64_t number) noexcept {
  return {tag::integer, static_cast<std::uint64_t>(number)};
}
[[gnu::always_inline]] inline value_words words_for(double number) noexcept {
  return {tag::real, __builtin_bit_cast(std::uint64_t, number)};
}

// False where the general rules must decide.
template <binary_operator Op>
[[gnu::always_inline]] inline bool on_integers(std::int64_t a, std::int64_t b,
                                               std::int64_t& made) noexcept {
  using enum binary_operator;
  if constexpr (Op == add) return !__builtin_add_overflow(a, b, &made);
  if constexpr (Op == subtract) return !__builtin_sub_overflow(a, b, &made);
  if constexpr (Op == multiply) return !__builtin_mul_overflow(a, b, &made);
  if constexpr (Op == floor_divide || Op == modulo) {
    if (b <= 0) return false;
    const std::int64_t rest = a % b;
    made = Op == modulo ? (rest < 0 ? rest + b : rest) : a / b - (rest < 0);
    return true;
  }
  if constexpr (Op == shift_left || Op == shift_right) {
    if (static_cast<std::uint64_t>(b) > 63) return false;
    made = Op == shift_left ? a << b : a >> b;
    return Op == shift_right || made >> b == a;
  }
  made = Op == bit_and ? a & b : Op == bit_or ? a | b : a ^ b;
  return Op >= bit_and;
}

// A large integer is left to the general rules, since it may not convert exactly.
[[gnu::always_inline]] inline bool to_real(const value& given, double& real) noexcept {
  real = real_of(given);
  if (is_real(given)) [[likely]]
    return true;
  real = static_cast<double>(integer(given));
  return is_integer(given) && words_of(given).payload + (1ULL << 53) <= 1ULL << 54;
}

template <binary_operator Op>
[[gnu::always_inline]] inline bool arithmetic(value& to, const value& a, const value& b) noexcept {
  using enum binary_operator;
  if (Op != divide && is_integer(a) && is_integer(b)) {
    std::int64_t made = 0;
    if (!on_integers<Op>(integer(a), integer(b), made)) [[unlikely]]
      return false;
    put(to, words_for(made));
    return true;
  }
  if (double x = 0, y = 0;
      Op <= divide && to_real(a, x) && to_real(b, y) && (Op != divide || y != 0)) {
    put(to, words_for(Op == add ? x + y : Op == subtract ? x - y : Op == multiply ? x * y : x / y));
    return true;
  }
  return false;
}

// Null unless the key is an index inside a list.
[[gnu::always_inline]] inline value* list_item(const value& of, const value& key) noexcept {
  list* const held = as<list>(of);
  const bool is_inside =
      held != nullptr && is_integer(key) && words_of(key).payload < held->items.size();
  return is_inside ? &held->items[words_of(key).payload] : nullptr;
}

template <class T>
[[gnu::always_inline]] inline T& at_offset(T* first, std::int32_t bytes) noexcept {
  return *reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(first) +
                               static_cast<std::uintptr_t>(bytes));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): labels and operators are passed.
#define R(operand) at_offset(registers, pc->operand)
#define K at_offset(constants, pc->c)
#define DISPATCH goto* table[pc->handler]
#define NEXT goto* table[(++pc)->handler]
#define JUMP                                     \
  do {                                           \
    if (thread.is_checkpoint_due()) [[unlikely]] \
      goto jump_late;                            \
    pc = &at_offset(pc, pc->a);                  \
    DISPATCH;                                    \
  } while (false)
#define JUMP_IF(condition)                    \
  do {                                        \
    if ((condition) != (pc->mode != 0)) JUMP; \
    NEXT;                                     \
  } while (false)

#define OPCODE(name) on_##name : on_##name##_second
#define IN_BOTH_FORMS(name, body, ...) \
  on_##name : body(R(c), __VA_ARGS__) on_##name##_second : body(K, __VA_ARGS__)

#define MOVE(c, ...)        \
  put(R(a), copy_words(c)); \
  NEXT;
#define ARITHMETIC(c, op)                                        \
  if (arithmetic<binary_operator::op>(R(a), R(b), c)) [[likely]] \
    NEXT;                                                        \
  goto general;
#define COMPARE(c, op)                                                         \
  if (is_integer(R(b)) && is_integer(c)) [[likely]]                            \
    JUMP_IF(integer(R(b)) op integer(c));                                      \
  if (double x = 0, y = 0; to_real(R(b), x) && to_real(c, y)) JUMP_IF(x op y); \
  goto general_jump;
#define GET_ITEM(c, ...)                                         \
  if (const value* const item = list_item(R(b), c)) [[likely]] { \
    put(R(a), copy_words(*item));                                \
    NEXT;                                                        \
  }                                                              \
  goto general;
#define SET_ITEM(c, ...)                                   \
  if (value* const item = list_item(R(b), c)) [[likely]] { \
    put(*item, copy_words(R(a)));                          \
    NEXT;                                                  \
  }                                                        \
  goto general;
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
#ifndef __clang__  // GCC would merge the handlers' last jumps, and those predict better apart.
[[gnu::optimize("no-crossjumping", "no-gcse", "no-tree-vectorize")]]
#endif
result<value> machine::run(activation& first) {
#define MORTISE_LABELS(name, ...) &&on_##name, &&on_##name##_second,
#define MORTISE_TRACER(name, ...) &&trace, &&trace,
  static const void* const plain[] = {MORTISE_OPCODES(MORTISE_LABELS)};
  static const void* const traced[] = {MORTISE_OPCODES(MORTISE_TRACER)};

  thread_state& thread = thread_;
  activation* now = &first;
  const void* const* table = plain;
  const step* pc = nullptr;
  value* registers = nullptr;
  const value* constants = nullptr;
  value_words returned{};

begin_frame:
  if (!fire(trace_event::call, nullptr) || !attend()) goto unwind;
  now->at = now->body().steps.data();
enter_frame:
  pc = now->at;
  registers = now->registers;
  constants = now->body().constants.data();
  table = thread.is_traced() ? traced : plain;
  DISPATCH;

// After anything that may have set or removed a hook.
go_on:
  if (thread.is_traced() != (table == traced)) [[unlikely]] {
    table = table == plain ? traced : plain;
    resume_tracing(*now);
  }
  DISPATCH;

trace:
  now->at = pc;
  if (!trace_instruction(*now)) goto unwind;
  table = thread.is_traced() ? traced : plain;
  goto* plain[pc->handler];

unwind:
  now = unwind(now);
  if (now == nullptr) return raise(raised_);
  goto enter_frame;

OPCODE(nop):
  NEXT;

  IN_BOTH_FORMS(move, MOVE)
  IN_BOTH_FORMS(add, ARITHMETIC, add)
  IN_BOTH_FORMS(subtract, ARITHMETIC, subtract)
  IN_BOTH_FORMS(multiply, ARITHMETIC, multiply)
  IN_BOTH_FORMS(divide, ARITHMETIC, divide)
  IN_BOTH_FORMS(floor_divide, ARITHMETIC, floor_divide)
  IN_BOTH_FORMS(modulo, ARITHMETIC, modulo)
  IN_BOTH_FORMS(shift_left, ARITHMETIC, shift_left)
  IN_BOTH_FORMS(shift_right, ARITHMETIC, shift_right)
  IN_BOTH_FORMS(bit_and, ARITHMETIC, bit_and)
  IN_BOTH_FORMS(bit_or, ARITHMETIC, bit_or)
  IN_BOTH_FORMS(bit_xor, ARITHMETIC, bit_xor)
  IN_BOTH_FORMS(jump_if_less, COMPARE, <)
  IN_BOTH_FORMS(jump_if_less_equal, COMPARE, <=)
  IN_BOTH_FORMS(jump_if_greater, COMPARE, >)
  IN_BOTH_FORMS(jump_if_greater_equal, COMPARE, >=)
  IN_BOTH_FORMS(jump_if_equal, COMPARE, ==)
  IN_BOTH_FORMS(get_item, GET_ITEM)
  IN_BOTH_FORMS(set_item, SET_ITEM)

OPCODE(require):
  if (is_unbound(R(a))) [[unlikely]] goto general;
  NEXT;

OPCODE(load_global): {
  const value& global = at_offset(now->callee->globals->globals.data(), pc->b);
  if (is_unbound(global)) [[unlikely]]
    goto general;
  put(R(a), copy_words(global));
  NEXT;
}

OPCODE(store_global):
  put(at_offset(now->callee->globals->globals.data(), pc->b), copy_words(R(a)));
  NEXT;

OPCODE(jump):
  JUMP;

OPCODE(jump_if):
  if (words_of(R(b)).tag == tag::boolean || is_integer(R(b))) [[likely]]
    JUMP_IF(integer(R(b)) != 0);
  goto general_jump;

// Over a range it has the next number, how many are left, and the step; over a list, an index.
OPCODE(next_item): {
  value* const state = &R(b);
  if (!is_integer(state[1])) goto general_jump;
  std::uint64_t& counter = value_access::words_to_change(state[1]).payload;
  if (is_integer(state[0])) {
    if (counter == 0) JUMP_IF(false);
    --counter;
    const std::int64_t number = integer(state[0]);
    value_access::words_to_change(state[0]).payload += words_of(state[2]).payload;
    put(R(c), words_for(number));
    JUMP_IF(true);
  }
  const sequence* const over = as_sequence(state[0]);
  if (over == nullptr) goto general_jump;
  if (counter >= over->items.size()) JUMP_IF(false);
  put(R(c), copy_words(over->items[counter++]));
  JUMP_IF(true);
}

on_call: {
  now->at = pc;
  function* const called = as<function>(R(b));
  value* const arguments = &R(b) + 1;
  activation* const inner = now->inner;
  if (called == nullptr || called->plain_count != pc->c || inner == nullptr ||
      called->register_count > now->room_end - arguments) [[unlikely]] {
    goto on_call_second;
  }
  inner->start(*called, arguments, now->room_end);
  if (!succeeded(thread.push_frame(*inner))) [[unlikely]]
    goto unwind;
  now = inner;
  if (table != plain || thread.is_checkpoint_due()) [[unlikely]]
    goto begin_frame;
  pc = called->body->steps.data();
  constants = called->body->constants.data();
  registers = arguments;
  DISPATCH;
}

on_call_second: {
  now->at = pc;
  activation* const inner = call(*now);
  if (inner == nullptr) [[unlikely]]
    goto unwind;
  if (std::exchange(now, inner) != inner) goto begin_frame;
  ++pc;
  goto go_on;
}

on_return__second:
  returned = copy_words(K);
  goto leave_frame;
on_return_:
  returned = {words_of(R(c)).tag, words_of(R(c)).payload};
  value_access::words_to_change(R(c)).tag = tag::null;
leave_frame:
  now->at = pc;
  if (table != plain && !fire_return(returned)) [[unlikely]] {
    now = abandon(*now);
    goto unwind;
  }
  release_all(registers, registers + now->callee->register_count);
  thread.pop_frame();
  now = now->outer;
  if (now == nullptr) [[unlikely]]
    return value_access::adopt(returned);
  pc = now->at;
  registers = now->registers;
  constants = now->body().constants.data();
  put(R(b), {});
  put(R(a), returned);
  ++pc;
  if (table == plain) [[likely]]
    DISPATCH;
  resume_tracing(*now);
  goto go_on;

OPCODE(checkpoint):
OPCODE(unbind):
OPCODE(delete_global):
OPCODE(make_cell):
OPCODE(load_cell):
OPCODE(load_capture):
OPCODE(store_cell):
OPCODE(store_capture):
OPCODE(make_function):
OPCODE(power):
OPCODE(unary):
OPCODE(compare):
OPCODE(begin_loop):
OPCODE(delete_item):
OPCODE(get_attribute):
OPCODE(set_attribute):
OPCODE(delete_attribute):
OPCODE(make_list):
OPCODE(make_tuple):
OPCODE(make_dict):
OPCODE(make_text):
OPCODE(make_slice):
OPCODE(append):
OPCODE(to_tuple):
OPCODE(unpack):
OPCODE(import):
OPCODE(import_from):
OPCODE(raise):
OPCODE(reraise):
OPCODE(reraise_handled):
general:
  now->at = pc;
  if (!execute(*now)) [[unlikely]]
    goto unwind;
  ++pc;
  goto go_on;

OPCODE(jump_if_matches):
general_jump: {
  now->at = pc;
  const outcome decided = decide(*now);
  if (decided == outcome::failed) [[unlikely]]
    goto unwind;
  if ((decided == outcome::holds) == (pc->mode != 0)) {
    ++pc;
    goto go_on;
  }
}
jump_late:
  now->at = pc;
  if (!attend()) [[unlikely]]
    goto unwind;
  pc = &at_offset(pc, pc->a);
  goto go_on;
}
// clang-format on

}  // namespace mortise::eval
