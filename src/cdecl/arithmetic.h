// C's arithmetic on constants, for one target.
//
// An operand that is not constant still has a type, which is all that sizeof and typeof need.
// It carries the reason, which is reported only if its value is asked for: `0 && 1 / 0` is fine.
#pragma once

#include <string_view>

#include "src/cdecl/lexer.h"

namespace MORTISE_NAMESPACE::detail {

struct operand {
  const ctype* type;
  const char* why_unknown = nullptr;  // null if the value is known
  uint128 bits = 0;                   // an integer, extended from its width, or an address
  long double real = 0;
  std::string_view string{};
  bool is_string = false;
  bool is_object = false;      // an lvalue: what is known is its address, in `bits`
  std::uint8_t bit_width = 0;  // if it is a bit-field
  bool is_variable = false;    // unknown only until run time, as a parameter is

  bool is_negative() const noexcept { return type->is_signed() && static_cast<int128>(bits) < 0; }
  bool is_true() const noexcept {
    return is_string || (type->kind() == type_kind::real ? real != 0 : bits != 0);
  }
};

class arithmetic {
 public:
  explicit arithmetic(scope& names) noexcept : names_{names} {}

  operand integer(scalar type, uint128 bits) const noexcept;
  operand size(std::size_t bytes) const noexcept;
  // What using an operand gives: an object's contents, or an array's or function's address.
  operand value_of(operand given) const;

  operand convert(operand given, const ctype& type) const;
  operand unary(token_kind operation, operand given) const;
  operand binary(token_kind operation, operand left, operand right) const;
  operand choose(operand condition, operand if_true, operand if_false) const;

 private:
  const ctype& promoted(const ctype& type) const noexcept;
  const ctype& common_type(const ctype& left, const ctype& right) const noexcept;
  operand on_integers(token_kind operation, const operand& left,
                      const operand& right) const noexcept;
  operand on_reals(token_kind operation, const operand& left, const operand& right) const noexcept;
  operand on_pointers(token_kind operation, operand left, operand right) const;
  operand shift(token_kind operation, const operand& left, const operand& right) const;

  scope& names_;
};

// `type`, with the value unknown for the reason that `cause` has.
operand unknown_like(const operand& cause, const ctype& type) noexcept;

}  // namespace MORTISE_NAMESPACE::detail
