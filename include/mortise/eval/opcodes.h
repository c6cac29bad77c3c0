// The single list of opcodes, from which the enum, the verifier, the disassembler and the dispatch
// tables are generated.
//
// Each entry has the opcode's name, the kinds of its operands A, B and C, and its largest mode. The
// verifier checks only the operands and the mode. The contents of registers are checked at run
// time, where a wrong type raises TypeError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// clang-format off
#define MORTISE_OPCODES(X)                                                                          \
  X(nop, none, none, none, 0)                                                                       \
  /* Runs a checkpoint, as calls and taken jumps also do. */                                        \
  X(checkpoint, none, none, none, 0)                                                                \
  /* r[A] = C */                                                                                    \
  X(move, reg, none, any, 0)                                                                        \
  /* Unbinds C registers from r[B]. Except for the parameters, a frame's registers start with */    \
  /* unspecified contents. */                                                                       \
  X(unbind, none, span, count, 0)                                                                   \
  /* Raises UnboundLocalError if r[A], the variable named B, is unbound. */                         \
  X(require, reg, name, none, 0)                                                                    \
  /* r[A] = the global or builtin named B; the global B = r[A]; del the global B. */                \
  /* Mode 1 of store_global also clears r[A]. */                                                    \
  X(load_global, reg, global, none, 0)                                                              \
  X(store_global, reg, global, none, 1)                                                             \
  X(delete_global, none, global, none, 0)                                                           \
  /* r[A] = a new cell that holds the old r[A]. */                                                  \
  X(make_cell, reg, none, none, 0)                                                                  \
  /* r[A] = the contents of the cell r[B], or of the function's capture B. C names the */           \
  /* variable, for error messages. The stores copy r[A] into the cell. */                           \
  X(load_cell, reg, reg, name, 0)                                                                   \
  X(load_capture, reg, capture, name, 0)                                                            \
  X(store_cell, reg, reg, none, 0)                                                                  \
  X(store_capture, reg, capture, none, 0)                                                           \
  /* r[B] = a function made from child A. The C registers from r[B] hold the defaults of its */     \
  /* last C parameters. */                                                                          \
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
  /* Jumps to A if r[B] is true, or if r[B] op C holds. Mode 1 negates the condition. */            \
  X(jump_if, label, reg, none, 1)                                                                   \
  X(jump_if_less, label, reg, any, 1)                                                               \
  X(jump_if_less_equal, label, reg, any, 1)                                                         \
  X(jump_if_greater, label, reg, any, 1)                                                            \
  X(jump_if_greater_equal, label, reg, any, 1)                                                      \
  X(jump_if_equal, label, reg, any, 1)                                                              \
  /* Replaces the iterable r[B] with the state of a loop over it, in three registers. */            \
  X(begin_loop, none, triple, none, 0)                                                              \
  /* r[C] = the next item of the loop at r[B], and jumps to A. Falls through if no item is */       \
  /* left. Mode 1 falls through with an item, and jumps if none is left. */                         \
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
  /* Prepares a call of r[B].C. For a method, r[A] = the method and r[A+1] = r[B]. Otherwise */     \
  /* r[A] = the attribute, and r[A+1] is unbound. */                                                \
  X(load_method, pair, reg, name, 0)                                                                \
  /* r[A] = a collection made from the C registers from r[B], which are cleared. make_dict */       \
  /* takes alternating keys and items; make_text joins the str() of each value. */                  \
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
  /* Unpacks r[A] into C registers from r[B]. In mode N + 1, r[B+N] is the starred target, and */   \
  /* gets a list of the remaining items. */                                                         \
  X(unpack, reg, span, count, 65535)                                                                \
                                                                                                    \
  /* r[A] = r[B](r[B+1] ... r[B+C]). Clears r[B] to r[B+C], and may overwrite any register */       \
  /* above them. The mode is a sum of flags: */                                                     \
  /* 1: r[B+C] is not an argument, but a tuple of names for the arguments just before it. */        \
  /* 2: the first argument is a sequence of all the positional arguments. */                        \
  /* 4: r[B+1] is skipped if it is unbound, as load_method may leave it. */                         \
  X(call, reg, callee, count, 7)                                                                    \
  X(return_, none, none, any, 0)                                                                    \
  /* r[A] = the module named B; r[A] = the name C from the module r[B], or ImportError. */          \
  X(import, reg, name, none, 0)                                                                     \
  X(import_from, reg, reg, name, 0)                                                                 \
                                                                                                    \
  /* Raises r[A], an exception or an exception class. In mode 1, r[B] is the cause. */              \
  X(raise, reg, reg, none, 1)                                                                       \
  /* Resumes unwinding with r[A], or with the exception being handled. Fires no event. */           \
  X(reraise, reg, none, none, 0)                                                                    \
  X(reraise_handled, none, none, none, 0)                                                           \
  /* Jumps to A if the exception r[B] matches r[C], a class or a tuple of classes. Mode 1 */        \
  /* negates the condition. */                                                                      \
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
  none,    // unused; must be 0
  reg,     // a register
  any,     // a register or a constant
  pair,    // the first of two registers
  triple,  // the first of three registers
  span,    // the first of C registers; must be a valid register even if C is 0
  callee,  // the first of C + 1 registers
  count,
  name,     // a constant that is text
  global,   // a constant that is text, and names a global
  capture,  // an index into the running function's captures
  child,    // an index into this code's children
  label,    // the index of an instruction
};

// The flag bits in the mode of a `call` instruction.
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
