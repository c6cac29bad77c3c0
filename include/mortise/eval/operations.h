// What the loop does to values, as Python does it, for native functions to do too.
//
// Data that is nested too deep for the stack gives a RecursionError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <mortise/eval/containers.h>
#include <mortise/value/jumps.h>

namespace MORTISE_NAMESPACE::eval {

// In the order of their opcodes.
enum class binary_operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
};

enum class unary_operator : std::uint8_t { negative, positive, invert, logical_not };

enum class comparison : std::uint8_t {
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  is,
  is_not,
  in,
  not_in,
};

result<value> binary(runtime& in, binary_operator op, const value& a, const value& b,
                     bool is_in_place = false);
result<value> unary(unary_operator op, const value& given);
result<bool> compare(runtime& owner, comparison op, const value& a, const value& b);
// As containers ask it: an object equals itself.
result<bool> are_equal(const value& a, const value& b);
result<std::uint64_t> hash(const value& of);
bool is_true(const value& given) noexcept;

result<std::string> repr(const value& of);
result<std::string> str(const value& of);

result<int128> length(const value& of);
result<value> get_item(runtime& in, const value& from, const value& key);
result<void> set_item(runtime& in, const value& into, const value& key, const value& item);
result<void> delete_item(runtime& in, const value& from, const value& key);

// `name` is text. A null `item` deletes.
result<value> get_attribute(runtime& in, const value& of, const value& name);
result<void> set_attribute(runtime& in, const value& of, const value& name, const value* item);

// These two keep what they added before a failure. A dict takes another, or pairs.
result<void> extend(runtime& in, list& to, const value& from);
result<void> update(runtime& in, dict& to, const value& from);

result<value> iterate(runtime& in, const value& over);
// Nothing, once it is exhausted.
result<std::optional<value>> next(runtime& in, const value& iterator);
// For a loop over an iterator, which may have no end.
result<void> checkpoint_now_and_then(std::size_t items_done);
// Up to `most` of them. It passes checkpoints on the way.
result<value_array> items_of(runtime& in, const value& iterable, std::size_t most = SIZE_MAX);

// Calls `each(value)`, which gives a result<void>, until one fails. It passes checkpoints too.
template <class Each>
result<void> for_each(runtime& in, const value& iterable, Each each) {
  result<value> made = iterate(in, iterable);
  if (!made) return std::move(made).error();
  const jump_safe<value> iterator{*std::move(made)};  // Its code may call C, which may jump.
  for (std::size_t done = 1;; ++done) {
    result<std::optional<value>> item = next(in, *iterator);
    if (!item) return std::move(item).error();
    if (!*item) return {};
    if (result<void> used = each(**std::move(item)); !used) return used;
    if (result<void> passed = checkpoint_now_and_then(done); !passed) return passed;
  }
}

}  // namespace MORTISE_NAMESPACE::eval
