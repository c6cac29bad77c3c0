// The dispatch loop. It contains only the fast paths: small integers, reals, lists and plain calls.
// Every other case, and every failure, goes to the machine's other members.
//
// While a hook is set, dispatch uses a second table whose entries all lead to the tracer. So
// without a hook, no test is needed between instructions.
#include "src/eval/machine.h"

// Computed goto is GNU C.
#pragma GCC diagnostic ignored "-Wpedantic"

namespace MORTISE_NAMESPACE::eval {
namespace {

MORTISE_ALWAYS_INLINE inline std::int64_t integer(const value& of) noexcept {
  return static_cast<std::int64_t>(words_of(of).payload);
}
MORTISE_ALWAYS_INLINE inline bool is_integer(const value& given) noexcept {
  return words_of(given).tag == tag::integer;
}
// Overloads for an immediate operand, which is stored in the step itself.
MORTISE_ALWAYS_INLINE inline std::int64_t integer(std::int32_t of) noexcept { return of; }
MORTISE_ALWAYS_INLINE inline bool is_integer(std::int32_t /*given*/) noexcept { return true; }
MORTISE_ALWAYS_INLINE inline bool to_real(std::int32_t given, double& real) noexcept {
  real = given;
  return true;
}

MORTISE_ALWAYS_INLINE inline value_words words_for(std::int64_t number) noexcept {
  return {tag::integer, static_cast<std::uint64_t>(number)};
}

// Makes reals move directly between memory and vector registers. A detour through an integer
// register would add latency to every step of a chain of arithmetic.
using stored_real [[gnu::may_alias]] = volatile double;

MORTISE_ALWAYS_INLINE inline void put_real(value& to, double number) noexcept {
  value_words& held = value_access::words_to_change(to);
  if ((held.tag & tag::counted) != 0) [[unlikely]]
    return put(to, {tag::real, __builtin_bit_cast(std::uint64_t, number)});
  held.tag = tag::real;
  reinterpret_cast<stored_real&>(held.payload) = number;
}

// Returns false if the slow path must handle the operation.
template <binary_operator Op>
MORTISE_ALWAYS_INLINE inline bool on_integers(std::int64_t a, std::int64_t b,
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

// An integer beyond 2^53 is left to the slow path, because it may not convert exactly.
MORTISE_ALWAYS_INLINE inline bool to_real(const value& given, double& real) noexcept {
  if (is_real(given)) [[likely]] {
    real = reinterpret_cast<const stored_real&>(words_of(given).payload);
    return true;
  }
  real = static_cast<double>(integer(given));
  return is_integer(given) && words_of(given).payload + (1ULL << 53) <= 1ULL << 54;
}

template <binary_operator Op>
MORTISE_ALWAYS_INLINE inline bool arithmetic(value& to, const value& a, const auto& b) noexcept {
  using enum binary_operator;
  if (Op != divide && __builtin_expect(is_integer(a), true) &&
      __builtin_expect(is_integer(b), true)) {
    std::int64_t made = 0;
    if (!on_integers<Op>(integer(a), integer(b), made)) [[unlikely]]
      return false;
    put(to, words_for(made));
    return true;
  }
  if (double x = 0, y = 0;
      Op <= divide && to_real(a, x) && to_real(b, y) && (Op != divide || y != 0)) {
    put_real(to, Op == add ? x + y : Op == subtract ? x - y : Op == multiply ? x * y : x / y);
    return true;
  }
  return false;
}

// Returns null unless `of` is a list and `key` is a non-negative index within its bounds.
MORTISE_ALWAYS_INLINE inline value* list_item(const value& of, const value& key) noexcept {
  sequence* const held = as<list>(of);
  const bool is_inside =
      held != nullptr && is_integer(key) && words_of(key).payload < held->items.size();
  return is_inside ? &held->items[words_of(key).payload] : nullptr;
}

// Returns null unless `of` is the module that the cache refers to, and the cached global is bound.
MORTISE_ALWAYS_INLINE inline const value* cached_global(const value& of,
                                                        const attribute_cache& cache) noexcept {
  const module* const found_module = as<module>(of);
  const bool is_known = found_module != nullptr && found_module->cache_key == cache.key &&
                        !is_unbound(found_module->globals[cache.slot]);
  return is_known ? &found_module->globals[cache.slot] : nullptr;
}

MORTISE_ALWAYS_INLINE inline value* in_cell(const value& holder) noexcept {
  cell* const found = as<cell>(holder);
  return found != nullptr ? &found->held : nullptr;
}

// Returns nullopt if the slow path must handle the comparison.
MORTISE_ALWAYS_INLINE inline std::optional<bool> compare_quickly(comparison op, const value& a,
                                                                 const value& b) noexcept {
  using enum comparison;
  if ((op == is || op == is_not) && is_none(b)) return is_none(a) == (op == is);
  if (op > not_equal || !is_integer(a) || !is_integer(b)) return std::nullopt;
  // For each comparison, bits 0, 1 and 2 are its results for a < b, a == b and a > b.
  constexpr unsigned truths[] = {0b001, 0b011, 0b100, 0b110, 0b010, 0b101};
  return (truths[static_cast<std::size_t>(op)] >>
              ((integer(a) >= integer(b)) + (integer(a) > integer(b))) &
          1) != 0;
}

template <class T>
MORTISE_ALWAYS_INLINE inline T& at_offset(T* first, std::int32_t bytes) noexcept {
  return *reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(first) +
                               static_cast<std::uintptr_t>(bytes));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): labels and operators are passed.
#define R(operand) at_offset(registers, pc->operand)
#define K at_offset(constants, pc->c)
#define GLOBAL at_offset(current->callee->globals->globals.data(), pc->b)
#define CACHE(step) at_offset(current->callee->body->attributes.data(), (step)->c)
#define FIELD_CACHE at_offset(current->callee->body->fields.data(), pc->c)
#define CAPTURE current->callee->captures[static_cast<std::size_t>(pc->b)]
#define IS_DUE (due.load(std::memory_order_relaxed) != 0)
#define DISPATCH goto* table[pc->handler]
#define NEXT goto* table[(++pc)->handler]
#define JUMP                    \
  do {                          \
    if (IS_DUE) [[unlikely]]    \
      goto checkpoint_and_jump; \
    pc = &at_offset(pc, pc->a); \
    DISPATCH;                   \
  } while (false)
#define JUMP_IF(condition)                    \
  do {                                        \
    if ((condition) != (pc->mode != 0)) JUMP; \
    NEXT;                                     \
  } while (false)

#define OPCODE(name) on_##name : on_##name##_second : on_##name##_third
#define SECOND_FORM(name) on_##name##_second : on_##name##_third
#define IN_THREE_FORMS(name, body, ...)                                                           \
  on_##name : body(R(c), __VA_ARGS__) on_##name##_second : body(K, __VA_ARGS__) on_##name##_third \
      : body(pc->c, __VA_ARGS__)
#define IN_BOTH_FORMS(name, body, ...) \
  on_##name : body(R(c), __VA_ARGS__) SECOND_FORM(name) : body(K, __VA_ARGS__)

#define MOVE(c, ...)        \
  put(R(a), copy_words(c)); \
  NEXT;
#define ARITHMETIC(c, op)                                        \
  if (arithmetic<binary_operator::op>(R(a), R(b), c)) [[likely]] \
    NEXT;                                                        \
  goto general;
#define COMPARE(c, op)                                                         \
  if (__builtin_expect(is_integer(R(b)), true) && is_integer(c)) [[likely]]    \
    JUMP_IF(integer(R(b)) op integer(c));                                      \
  if (double x = 0, y = 0; to_real(R(b), x) && to_real(c, y)) JUMP_IF(x op y); \
  goto general_jump;
#define COMPARISON(c, ...)                                                              \
  if (const auto holds = compare_quickly(static_cast<comparison>(pc->mode), R(b), c)) { \
    put(R(a), {tag::boolean, *holds});                                                  \
    NEXT;                                                                               \
  }                                                                                     \
  goto general;
#define LOAD_CELL(holder)                                                               \
  if (const value* const held = in_cell(holder); held != nullptr && !is_unbound(*held)) \
      [[likely]] {                                                                      \
    put(R(a), copy_words(*held));                                                       \
    NEXT;                                                                               \
  }                                                                                     \
  goto general;
#define STORE_CELL(holder)                              \
  if (value* const held = in_cell(holder)) [[likely]] { \
    put(*held, copy_words(R(a)));                       \
    NEXT;                                               \
  }                                                     \
  goto general;
#define GET_ITEM(c, ...)                                         \
  if (const value* const item = list_item(R(b), c)) [[likely]] { \
    put(R(a), copy_words(*item));                                \
    NEXT;                                                        \
  }                                                              \
  current->at = pc;                                              \
  returned = item_of(R(b), c);                                   \
  goto got_item;
#define SET_ITEM(c, ...)                                   \
  if (value* const item = list_item(R(b), c)) [[likely]] { \
    put(*item, copy_words(R(a)));                          \
    NEXT;                                                  \
  }                                                        \
  if (!is_c_value(R(b))) goto general;                     \
  current->at = pc;                                        \
  if (!set_c_item(R(b), c, R(a))) [[unlikely]]             \
    goto unwind;                                           \
  goto stored;
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
#ifndef __clang__  // GCC would merge the handlers' final jumps, which predict better apart.
[[gnu::optimize("no-crossjumping", "no-gcse", "no-tree-vectorize", "omit-frame-pointer")]]
#endif
result<value> machine::loop(activation& first) {
#define MORTISE_LABELS(name, ...) &&on_##name, &&on_##name##_second, &&on_##name##_third,
#define MORTISE_TRACER(name, ...) &&trace, &&trace, &&trace,
  static const void* const plain[] = {MORTISE_OPCODES(MORTISE_LABELS)};
  static const void* const traced[] = {MORTISE_OPCODES(MORTISE_TRACER)};

  thread_state& thread = thread_;
  const std::atomic<std::uint32_t>& due = thread.checkpoint_flag();
  activation* current = &first;
  const void* const* table = plain;
  const step* pc = nullptr;
  value* registers = nullptr;
  const value* constants = nullptr;
  value_words returned{};
  value* arguments = nullptr;
  std::int32_t count = 0;

begin_frame:
  if (!fire(trace_event::call, nullptr) || !checkpoint()) goto unwind;
  current->at = current->callee->steps;
enter_frame:
  pc = current->at;
  registers = current->registers;
  constants = current->callee->constants;
  table = thread.is_traced() ? traced : plain;
  DISPATCH;

// Reached after anything that may have set or removed a hook.
check_hooks:
  if (thread.is_traced() != (table == traced)) [[unlikely]] {
    table = table == plain ? traced : plain;
    resume_tracing(*current);
  }
  DISPATCH;

trace:
  current->at = pc;
  if (!trace_instruction(*current)) goto unwind;
  table = thread.is_traced() ? traced : plain;
  goto* plain[pc->handler];

unwind:
  current = unwind(current);
  if (current == nullptr) return raise(raised_);
  goto enter_frame;

OPCODE(nop):
  NEXT;

  IN_BOTH_FORMS(move, MOVE)
  IN_THREE_FORMS(add, ARITHMETIC, add)
  IN_THREE_FORMS(subtract, ARITHMETIC, subtract)
  IN_THREE_FORMS(multiply, ARITHMETIC, multiply)
  IN_THREE_FORMS(divide, ARITHMETIC, divide)
  IN_THREE_FORMS(floor_divide, ARITHMETIC, floor_divide)
  IN_THREE_FORMS(modulo, ARITHMETIC, modulo)
  IN_THREE_FORMS(shift_left, ARITHMETIC, shift_left)
  IN_THREE_FORMS(shift_right, ARITHMETIC, shift_right)
  IN_THREE_FORMS(bit_and, ARITHMETIC, bit_and)
  IN_THREE_FORMS(bit_or, ARITHMETIC, bit_or)
  IN_THREE_FORMS(bit_xor, ARITHMETIC, bit_xor)
  IN_THREE_FORMS(jump_if_less, COMPARE, <)
  IN_THREE_FORMS(jump_if_less_equal, COMPARE, <=)
  IN_THREE_FORMS(jump_if_greater, COMPARE, >)
  IN_THREE_FORMS(jump_if_greater_equal, COMPARE, >=)
  IN_THREE_FORMS(jump_if_equal, COMPARE, ==)
  IN_BOTH_FORMS(compare, COMPARISON)
  IN_BOTH_FORMS(get_item, GET_ITEM)
  IN_BOTH_FORMS(set_item, SET_ITEM)

got_item:
  if (returned.tag == tag::failure) [[unlikely]]
    goto unwind;
  put(R(a), returned);
stored:
  ++pc;
  goto check_hooks;

OPCODE(require):
  if (is_unbound(R(a))) [[unlikely]] goto general;
  NEXT;

OPCODE(unbind):
  for (value& each : std::span{&R(b), static_cast<std::size_t>(pc->c)}) put(each, unbound_words);
  NEXT;

OPCODE(load_cell): LOAD_CELL(R(b))
OPCODE(load_capture): LOAD_CELL(CAPTURE)
OPCODE(store_cell): STORE_CELL(R(b))
OPCODE(store_capture): STORE_CELL(CAPTURE)

// Also executes the following attribute load, which avoids taking a reference to the module.
SECOND_FORM(load_global):
  if (const value* const found = cached_global(GLOBAL, CACHE(pc + 1));
      found != nullptr && table == plain) [[likely]] {
    put(R(a), copy_words(*found));
    if ((++pc)->op() == opcode::load_method) put((&R(a))[1], unbound_words);
    NEXT;
  }
on_load_global: {
  const value* found = &GLOBAL;
  if (is_unbound(*found)) [[unlikely]] {
    const module::cached_builtin& builtin =
        current->callee->globals->builtins[static_cast<std::size_t>(pc->b) / sizeof(value)];
    if (builtin.table_changes != *runtime_.parts().table_changes) goto general;
    found = &builtin.found;
  }
  put(R(a), copy_words(*found));
  NEXT;
}

on_store_global:
  put(GLOBAL, copy_words(R(a)));
  NEXT;
SECOND_FORM(store_global):
  put(GLOBAL, take_words(R(a)));
  NEXT;

OPCODE(get_attribute):
  if (const value* const found = cached_global(R(b), CACHE(pc))) {
    put(R(a), copy_words(*found));
    NEXT;
  }
  if (!is_c_value(R(b))) goto general;
  current->at = pc;
  returned = field_of(R(b), K, FIELD_CACHE);
  goto got_item;

OPCODE(set_attribute):
  if (!is_c_value(R(b))) goto general;
  current->at = pc;
  if (!set_field(R(b), K, FIELD_CACHE, R(a))) [[unlikely]]
    goto unwind;
  goto stored;

OPCODE(load_method):
  if (const value* const found = cached_global(R(b), CACHE(pc))) {
    put(R(a), copy_words(*found));
    put((&R(a))[1], unbound_words);
    NEXT;
  }
  if (CACHE(pc).key != attribute_cache::key_for_type(R(b))) goto general;
  returned = copy_words(*CACHE(pc).method);
  put((&R(a))[1], pc->a == pc->b ? take_words(R(b)) : copy_words(R(b)));
  put(R(a), returned);
  NEXT;

OPCODE(jump):
  JUMP;

OPCODE(jump_if):
  if (words_of(R(b)).tag == tag::boolean || is_integer(R(b))) [[likely]]
    JUMP_IF(integer(R(b)) != 0);
  goto general_jump;

// For a range, the three state registers hold the next number, the count of numbers left, and the
// step. For a list or tuple, they hold the sequence and an index.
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

SECOND_FORM(call):
  if (pc->mode != call_has_receiver || pc->c == 0) goto general_call;
  count = pc->c - is_unbound((&R(b))[1]);
  arguments = &R(b) + 1 + (pc->c - count);
  goto plain_call;
on_call:
  count = pc->c;
  arguments = &R(b) + 1;
plain_call: {
  current->at = pc;
  function* const called = as<function>(R(b));
  if (called == nullptr) goto native_call;
  activation* const inner = current->inner;
  if (called->plain_argument_count != count || inner == nullptr ||
      called->register_count > current->chunk_end - arguments) [[unlikely]] {
    goto general_call;
  }
  inner->start(*called, arguments, current->chunk_end);
  if (!succeeded(thread.push_heap_frame(*inner))) [[unlikely]]
    goto unwind;
  current = inner;
  if (table != plain || IS_DUE) [[unlikely]]
    goto begin_frame;
  pc = called->steps;
  constants = called->constants;
  registers = arguments;
  DISPATCH;
}

native_call: {
  native_function* const called = as<native_function>(R(b));
  if (called == nullptr || table != plain) [[unlikely]]
    goto general_call;
  std::uintptr_t tags = 0;
  for (std::int32_t index = 0; index != count; ++index) tags |= words_of(arguments[index]).tag;
  if ((tags & tag::counted) == 0 && called->thunk != nullptr) [[likely]] {
    returned = called->thunk(*called, arguments, static_cast<std::size_t>(count));
  } else {
    returned = call_native(*called, {arguments, static_cast<std::size_t>(count)});
  }
  if (thread.running_frame() != current) [[unlikely]]
    stack_->follow_fiber(*current);
  if ((returned.tag & tag::counted) != 0) [[unlikely]] {
    returned = admit(returned);
    if (returned.tag == tag::failure) goto unwind;
  }
  if (pc->a != pc->b) put(R(b), {});
  put(R(a), returned);
  if (IS_DUE && !checkpoint()) [[unlikely]]
    goto unwind;
  if (!thread.is_traced()) [[likely]]
    NEXT;
  ++pc;
  goto check_hooks;
}

general_call: {
  current->at = pc;
  activation* const inner = call(*current);
  if (inner == nullptr) [[unlikely]]
    goto unwind;
  if (inner != current) {
    current = inner;
    goto begin_frame;
  }
  ++pc;
  goto check_hooks;
}

SECOND_FORM(return_):
  returned = copy_words(K);
  goto leave_frame;
on_return_:
  returned = take_words(R(c));
leave_frame:
  current->at = pc;
  if (table != plain && !fire_return(returned)) [[unlikely]] {
    current = pop_without_result(*current);
    goto unwind;
  }
  release_all(registers, registers + current->callee->register_count);
  thread.pop_heap_frame(*current);
  current = current->outer;
  if (current == nullptr) [[unlikely]]
    return value_access::adopt(returned);
  pc = current->at;
  registers = current->registers;
  constants = current->callee->constants;
  if (pc->a != pc->b) put(R(b), {});
  put(R(a), returned);
  ++pc;
  if (table == plain) [[likely]]
    DISPATCH;
  resume_tracing(*current);
  goto check_hooks;

OPCODE(checkpoint):
OPCODE(delete_global):
OPCODE(make_cell):
OPCODE(make_function):
OPCODE(power):
OPCODE(unary):
OPCODE(begin_loop):
OPCODE(delete_item):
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
  current->at = pc;
  if (!execute(*current)) [[unlikely]]
    goto unwind;
  ++pc;
  goto check_hooks;

OPCODE(jump_if_matches):
general_jump: {
  current->at = pc;
  const outcome decided = test_condition(*current);
  if (decided == outcome::failed) [[unlikely]]
    goto unwind;
  if ((decided == outcome::holds) == (pc->mode != 0)) {
    ++pc;
    goto check_hooks;
  }
}
checkpoint_and_jump:
  current->at = pc;
  if (!checkpoint()) [[unlikely]]
    goto unwind;
  pc = &at_offset(pc, pc->a);
  goto check_hooks;
}
// clang-format on

}  // namespace MORTISE_NAMESPACE::eval
