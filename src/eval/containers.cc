// value_array, and the construction of lists, tuples, dicts and ranges.
#include <mortise/eval/containers.h>

#include <cstdlib>
#include <cstring>

#include <mortise/value/impl/large_blocks.h>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {

constexpr object_type list::type = type_for<list>();
constexpr object_type tuple::type = type_for<tuple>();
constexpr object_type range::type = type_for<range>();
constexpr object_type slice::type = type_for<slice>();

value_array::~value_array() {
  while (size_ != 0) first_[--size_].~value();
  mortise::detail::count_large_block(capacity_ * sizeof(value), 0);
  std::free(first_);
}

// A value holds no pointer to itself, so realloc() may move it.
result<void> value_array::reserve(std::size_t count) {
  if (count <= capacity_) return {};
  void* const moved = count <= PTRDIFF_MAX / sizeof(value)
                          ? std::realloc(static_cast<void*>(first_), count * sizeof(value))
                          : nullptr;
  if (moved == nullptr) return out_of_memory();
  first_ = static_cast<value*>(moved);
  mortise::detail::count_large_block(capacity_ * sizeof(value), count * sizeof(value));
  capacity_ = count;
  return {};
}

result<void> value_array::splice(std::size_t start, std::size_t count, value_array items) {
  const std::size_t wanted = size_ - count + items.size_;
  value_array removed;
  MORTISE_TRY(removed.reserve(count));
  if (wanted > capacity_) MORTISE_TRY(reserve(std::max(wanted, size_ + size_ / 2)));
  const auto move_bytes = [](value* to, const value* from, std::size_t values) {
    if (values != 0)
      std::memmove(static_cast<void*>(to), static_cast<const void*>(from), values * sizeof(value));
  };
  move_bytes(removed.first_, first_ + start, count);
  removed.size_ = count;
  move_bytes(first_ + start + items.size_, first_ + start + count, size_ - start - count);
  move_bytes(first_ + start, items.first_, items.size_);
  items.size_ = 0;
  size_ = wanted;
  return {};
}

value value_array::take(std::size_t index) noexcept {
  value taken = std::move(first_[index]);
  std::memmove(static_cast<void*>(first_ + index), static_cast<const void*>(first_ + index + 1),
               (--size_ - index) * sizeof(value));
  return taken;
}

result<value_array> copy_of(std::span<const value> items) {
  value_array made;
  MORTISE_TRY(made.reserve(items.size()));
  for (const value& item : items) MORTISE_TRY(made.push_back(item));
  return made;
}

result<value> range::make(runtime& in, int128 start, int128 stop, int128 step) {
  if (step == 0) return fail(ValueError, "range() arg 3 must not be zero");
  for (const int128 bound : {start, stop, step}) MORTISE_TRY(make_integer(bound));
  return adopt(new range{{type, in}, start, stop, step});
}

value sequence_like(runtime& in, const value& model, value_array items) {
  return as<list>(model) != nullptr ? list::make(in, std::move(items))
                                    : tuple::make(in, std::move(items));
}

result<value> dict_of(runtime& in, std::span<const value> keys_and_items) {
  value made = dict::make(in);
  for (std::size_t index = 0; index + 1 < keys_and_items.size(); index += 2)
    MORTISE_TRY(as<dict>(made)->set(keys_and_items[index], keys_and_items[index + 1]));
  return made;
}

}  // namespace MORTISE_NAMESPACE::eval
