// The one list of opcodes. The enum, the verifier, the disassembler and the dispatch come from it.
//
// Each has its name, what its operands A, B and C are, and its largest mode. The verifier checks
// just those. What a register holds is checked while running, so a wrong type is a TypeError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// clang-format off
#define MORTISE_OPCODES(X)                                                                          \
  X(nop, none, none, none, 0)                                                                       \
  /* Attends to what is due, as calls and jumps also do. */                                         \
  X(checkpoint, none, none, none, 0)                                                                \
  /* r[A] = C */                                                                                    \
  X(move, reg, none, any, 0)                                                                        \
  /* Leaves C registers from r[B] with no value. A frame's other registers start unspecified. */    \
  X(unbind, none, span, count, 0)                                                                   \
  /* UnboundLocalError unless r[A], the variable named B, has a value. */                           \
  X(require, reg, name, none, 0)                                                                    \
  /* r[A] = the global or builtin named B; and the reverse, which in mode 1 empties r[A]. */        \
  X(load_global, reg, global, none, 0)                                                              \
  X(store_global, reg, global, none, 1)                                                             \
  X(delete_global, none, global, none, 0)                                                           \
  /* r[A] = a cell that holds what r[A] did. */                                                     \
  X(make_cell, reg, none, none, 0)                                                                  \
  /* r[A] = what the cell r[B], or the function's capture B, holds for the variable named C. */     \
  X(load_cell, reg, reg, name, 0)                                                                   \
  X(load_capture, reg, capture, name, 0)                                                            \
  X(store_cell, reg, reg, none, 0)                                                                  \
  X(store_capture, reg, capture, none, 0)                                                           \
  /* r[B] = a function of child A. Its last C parameters have the defaults from r[B] up. */         \
  X(make_function, child, span, count, 0)                                                           \
                                                                                                    \
  /* r[A] = r[B] op C. Mode 1 is the form `op=`, which changes a list or dict in place. */          \
  X(add, reg, reg, any, 1)                                                                          \
  X(subtract, reg, reg, any, 1)                                                                     \
  X(multiply, reg, reg, any, 1)                                                                     \
  X(divide, reg, reg, any, 1)                                                                       \
  X(floor_divide, reg, reg, any, 1)                                                                 \
  X(modulo, reg, reg, any, 1)                                                                       \
  X(power, reg, reg, any, 1)                                                                        \
  X(shift_left, reg, reg, any, 1)                                                                   \
  X(shift_right, reg, reg, any, 1)                                                                  \
  X(bit_and, reg, reg, any, 1)                                                                      \
  X(bit_or, reg, reg, any, 1)                                                                       \
  X(bit_xor, reg, reg, any, 1)                                                                      \
  /* r[A] = op r[B]; the mode is a unary_operator. */                                               \
  X(unary, reg, reg, none, 3)                                                                       \
  /* r[A] = r[B] op C; the mode is a comparison. */                                                 \
  X(compare, reg, reg, any, 9)                                                                      \
                                                                                                    \
  X(jump, label, none, none, 0)                                                                     \
  /* To A if r[B] is true, or if r[B] op C. Mode 1 jumps if not. */                                 \
  X(jump_if, label, reg, none, 1)                                                                   \
  X(jump_if_less, label, reg, any, 1)                                                               \
  X(jump_if_less_equal, label, reg, any, 1)                                                         \
  X(jump_if_greater, label, reg, any, 1)                                                            \
  X(jump_if_greater_equal, label, reg, any, 1)                                                      \
  X(jump_if_equal, label, reg, any, 1)                                                              \
  /* Turns r[B] into the state of a loop over it, which takes three registers. */                   \
  X(begin_loop, none, triple, none, 0)                                                              \
  /* r[C] = the loop's next item, and to A. With none left it goes on; mode 1 swaps those. */       \
  X(next_item, label, triple, reg, 1)                                                               \
                                                                                                    \
  /* r[A] = r[B][C]; r[B][C] = r[A]; del r[B][C] */                                                 \
  X(get_item, reg, reg, any, 0)                                                                     \
  X(set_item, reg, reg, any, 0)                                                                     \
  X(delete_item, none, reg, any, 0)                                                                 \
  /* r[A] = r[B].C; r[B].C = r[A]; del r[B].C */                                                    \
  X(get_attribute, reg, reg, name, 0)                                                               \
  X(set_attribute, reg, reg, name, 0)                                                               \
  X(delete_attribute, none, reg, name, 0)                                                           \
  /* For a call of r[B].C: r[A] = a method and r[A+1] = r[B]; or the attribute, and no value. */    \
  X(load_method, pair, reg, name, 0)                                                                \
  /* r[A] = one made of C registers from r[B], which it empties. A dict takes keys and items by */  \
  /* turns, and text is their str() joined. */                                                      \
  X(make_list, reg, span, count, 0)                                                                 \
  X(make_tuple, reg, span, count, 0)                                                                \
  X(make_dict, reg, span, count, 0)                                                                 \
  X(make_text, reg, span, count, 0)                                                                 \
  /* r[A] = slice(r[B], r[B+1], r[B+2]) */                                                          \
  X(make_slice, reg, triple, none, 0)                                                               \
  /* Appends r[B] to the list r[A]; mode 1 appends each of its items. */                            \
  X(append, reg, reg, none, 1)                                                                      \
  /* r[A] = tuple(r[B]) */                                                                          \
  X(to_tuple, reg, reg, none, 0)                                                                    \
  /* C registers from r[B] = r[A]. A mode of N + 1 makes the Nth a list of the rest. */             \
  X(unpack, reg, span, count, 65535)                                                                \
                                                                                                    \
  /* r[A] = r[B](r[B+1] ... r[B+C]). It empties those, and may change any register above them. */   \
  /* Mode 1: the last is not an argument, but a tuple that names the ones before it. */             \
  /* Mode 2 adds: the first is a sequence of the positional arguments. */                           \
  /* Mode 4 adds: the first is left out if it has no value, as load_method may leave it. */         \
  X(call, reg, callee, count, 7)                                                                    \
  X(return_, none, none, any, 0)                                                                    \
  /* r[A] = the module named B; r[A] = the name C from the module r[B], or ImportError. */          \
  X(import, reg, name, none, 0)                                                                     \
  X(import_from, reg, reg, name, 0)                                                                 \
                                                                                                    \
  /* Raises r[A], an exception or its class; in mode 1, from r[B]. */                               \
  X(raise, reg, reg, none, 1)                                                                       \
  /* Goes on unwinding with r[A], or with the exception being handled. No event is fired. */        \
  X(reraise, reg, none, none, 0)                                                                    \
  X(reraise_handled, none, none, none, 0)                                                           \
  /* To A if the exception r[B] is of the class, or one of the classes, r[C]. Mode 1: if not. */    \
  X(jump_if_matches, label, reg, reg, 1)
// clang-format on

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::eval {

enum class opcode : std::uint8_t {
#define MORTISE_DETAIL_NAME(name, ...) name,
  MORTISE_OPCODES(MORTISE_DETAIL_NAME)
#undef MORTISE_DETAIL_NAME
};

// A constant's operand is the complement of its index, so it is negative.
enum class operand_kind : std::uint8_t {
  none,    // 0
  reg,     // a register
  any,     // a register or a constant
  pair,    // the first of two registers
  triple,  // likewise of three
  span,    // the first of C registers; a register even if C is 0
  callee,  // the first of C + 1 registers
  count,
  name,     // a constant that is text
  global,   // likewise
  capture,  // of the running function
  child,    // of this code
  label,    // the index of an instruction
};

// What the modes of a call are made of.
inline constexpr std::uint16_t call_has_names = 1;
inline constexpr std::uint16_t call_has_spread = 2;
inline constexpr std::uint16_t call_has_receiver = 4;

constexpr std::size_t constant_index(std::int32_t operand) noexcept {
  return ~static_cast<std::uint32_t>(operand);
}

struct opcode_info {
  std::string_view name;
  operand_kind operands[3];
  std::uint16_t largest_mode;
};

inline constexpr opcode_info opcode_table[] = {
#define MORTISE_DETAIL_INFO(name, a, b, c, mode) \
  {#name, {operand_kind::a, operand_kind::b, operand_kind::c}, mode},
    MORTISE_OPCODES(MORTISE_DETAIL_INFO)
#undef MORTISE_DETAIL_INFO
};
inline constexpr std::size_t opcode_count = sizeof opcode_table / sizeof opcode_table[0];

}  // namespace MORTISE_NAMESPACE::eval
