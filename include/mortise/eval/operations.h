// The loop's operations on values, with Python's semantics, for native functions to use too.
//
// Data that is nested too deeply for the stack causes a RecursionError.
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
// Equality as containers test it: an object always equals itself, even a NaN.
result<bool> are_equal(const value& a, const value& b);
result<std::uint64_t> hash(const value& of);
bool is_true(const value& given) noexcept;

result<std::string> repr(const value& of);
result<std::string> str(const value& of);

result<int128> length(const value& of);
result<value> get_item(runtime& in, const value& from, const value& key);
result<void> set_item(runtime& in, const value& into, const value& key, const value& item);
result<void> delete_item(runtime& in, const value& from, const value& key);

// `name` must be text. A null `item` deletes the attribute.
result<value> get_attribute(runtime& in, const value& of, const value& name);
result<void> set_attribute(runtime& in, const value& of, const value& name, const value* item);

// If extend() or update() fails, the items already added remain. update() takes a dict or an
// iterable of pairs.
result<void> extend(runtime& in, list& to, const value& from);
result<void> update(runtime& in, dict& to, const value& from);

result<value> iterate(runtime& in, const value& over);
// Returns nullopt once the iterator is exhausted.
result<std::optional<value>> next(runtime& in, const value& iterator);
// Runs a checkpoint once every few thousand items, so that a loop over an endless iterator can be
// interrupted.
result<void> checkpoint_now_and_then(std::size_t items_done);
// Collects up to `most` items, running checkpoints periodically.
result<value_array> items_of(runtime& in, const value& iterable, std::size_t most = SIZE_MAX);

// Calls `each(item)`, which returns a result<void>, for every item, and stops at the first failure.
// Runs checkpoints periodically.
template <class Each>
result<void> for_each(runtime& in, const value& iterable, Each each) {
  result<value> made = iterate(in, iterable);
  if (!made) return std::move(made).error();
  // The iterator or `each` may call C code that leaves by longjmp.
  const jump_safe<value> iterator{*std::move(made)};
  for (std::size_t done = 1;; ++done) {
    result<std::optional<value>> item = next(in, *iterator);
    if (!item) return std::move(item).error();
    if (!*item) return {};
    if (result<void> used = each(**std::move(item)); !used) return used;
    if (result<void> passed = checkpoint_now_and_then(done); !passed) return passed;
  }
}

}  // namespace MORTISE_NAMESPACE::eval
