// Lengths, subscripts and slices.
#include <algorithm>

#include <mortise/base/impl/memory.h>

#include "src/eval/c_values.h"
#include "src/eval/machine.h"
#include "src/eval/strings.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

// The indexes that a slice selects from a sequence of a given length.
struct stride {
  int128 start;
  int128 stop;
  int128 step;
  std::size_t count;

  std::size_t operator[](std::size_t index) const {
    return static_cast<std::size_t>(start + step * index);
  }
};

result<stride> stride_of(const slice& given, int128 length) {
  for (const value& part : given.parts) {
    if (!is_none(part) && !integer_of(part))
      return fail(TypeError, "slice indices must be integers or None");
    if (&part == given.parts && integer_of(given.parts[2]) == 0)
      return fail(ValueError, "slice step cannot be zero");
  }
  const int128 step = integer_of(given.parts[2]).value_or(1);
  const int128 lowest = step > 0 ? 0 : -1;
  const int128 highest = step > 0 ? length : length - 1;
  const auto bound = [&](const value& part, int128 otherwise) {
    const std::optional<int128> number = integer_of(part);
    return number ? std::clamp(*number < 0 ? *number + length : *number, lowest, highest)
                  : otherwise;
  };
  const int128 start = bound(given.parts[0], step > 0 ? lowest : highest);
  const int128 stop = bound(given.parts[1], step > 0 ? highest : lowest);
  return stride{start, stop, step, static_cast<std::size_t>(range::length_of(start, stop, step))};
}

result<int128> index_in(const value& from, const value& key, int128 length, bool changes = false) {
  const std::optional<int128> given = integer_of(key);
  if (!given)
    return is_text(from)
               ? fail(TypeError, "string indices must be integers, not '", type_name(key), '\'')
               : fail(TypeError, type_name(from), " indices must be integers or slices, not ",
                      type_name(key));
  const int128 index = *given < 0 ? *given + length : *given;
  if (index < 0 || index >= length)
    return fail(IndexError, is_text(from) ? "string" : type_name(from),
                changes ? " assignment" : "", " index out of range");
  return index;
}

result<value> slice_of_string(const value& from, const stride& taken) {
  const std::string_view contents = bytes_of(from);
  if (taken.step == 1) {
    if (taken.count == length_of_string(from)) return from;
    const std::size_t start = offset_of(from, taken[0]);
    return make_string(words_of(from).tag,
                       contents.substr(start, advance(from, start, taken.count) - start));
  }
  if (length_of_string(from) == contents.size()) {
    std::string made(taken.count, '\0');
    for (std::size_t index = 0; index < taken.count; ++index) made[index] = contents[taken[index]];
    return make_string(words_of(from).tag, made);
  }
  // UTF-8 is scanned from left to right. For a negative step, each character is appended reversed,
  // and the whole result is reversed at the end.
  const auto distance = static_cast<std::size_t>(taken.step > 0 ? taken.step : -taken.step);
  std::string made;
  std::size_t at =
      taken.count == 0 ? 0 : offset_of(from, taken[taken.step > 0 ? 0 : taken.count - 1]);
  for (std::size_t left = taken.count; left != 0; --left, at = advance(from, at, distance)) {
    const std::string_view character = contents.substr(at, advance(from, at, 1) - at);
    if (!mortise::detail::make_room(made, character.size())) return out_of_memory();
    taken.step > 0 ? made.append(character) : made.append(character.rbegin(), character.rend());
  }
  if (taken.step < 0) std::ranges::reverse(made);
  return make_string(words_of(from).tag, made);
}

result<value> slice_of(runtime& in, const value& from, const stride& taken) {
  if (is_string(from)) return slice_of_string(from, taken);
  if (const range* const numbers = as<range>(from)) {
    int128 step = 0;
    if (__builtin_mul_overflow(numbers->step, taken.step, &step))
      return make_integer(int128{1} << 64);
    return range::make(in, numbers->start + taken.start * numbers->step,
                       numbers->start + taken.stop * numbers->step, step);
  }
  value_array items;
  MORTISE_TRY(items.reserve(taken.count));
  for (std::size_t index = 0; index < taken.count; ++index)
    MORTISE_TRY(items.push_back(as_sequence(from)->items[taken[index]]));
  return sequence_like(in, from, std::move(items));
}

result<void> set_slice(runtime& in, list& into, const slice& key, const value& given) {
  MORTISE_TRY(stride_of(key, 0));
  // Collecting the items can run code that changes the list, so the list's length is read
  // afterwards.
  MORTISE_TRY_LET(items, items_of(in, given));
  MORTISE_TRY_LET(taken, stride_of(key, into.items.size()));
  if (taken.step == 1) return into.items.splice(taken[0], taken.count, std::move(items));
  if (items.size() != taken.count)
    return fail(ValueError, "attempt to assign sequence of size ", items.size(),
                " to extended slice of size ", taken.count);
  for (std::size_t index = 0; index < taken.count; ++index)
    std::swap(into.items[taken[index]], items[index]);
  return {};
}

result<void> delete_slice(list& from, const slice& key) {
  MORTISE_TRY_LET(taken, stride_of(key, from.items.size()));
  if (taken.step == 1) return from.items.splice(taken[0], taken.count, {});
  value_array kept;
  MORTISE_TRY(kept.reserve(from.items.size() - taken.count));
  for (std::size_t index = 0; index < from.items.size(); ++index) {
    const int128 distance = index - taken.start;
    const bool is_deleted = distance % taken.step == 0 && distance / taken.step >= 0 &&
                            distance / taken.step < taken.count;
    if (!is_deleted) MORTISE_TRY(kept.push_back(std::move(from.items[index])));
  }
  from.items = std::move(kept);
  return {};
}

}  // namespace

result<int128> length(const value& of) {
  if (is_string(of)) return length_of_string(of);
  if (const sequence* const held = as_sequence(of)) return held->items.size();
  if (const dict* const held = as<dict>(of)) return held->size();
  if (const range* const held = as<range>(of)) return held->length();
  if (const container* const held = as_container(of); held != nullptr && type_of(*held).length)
    return type_of(*held).length(*held);
  if (const std::optional<std::size_t> count = array_length(of.inspect())) return *count;
  return fail(TypeError, "object of type '", type_name(of), "' has no len()");
}

result<value> get_item(runtime& in, const value& from, const value& key) {
  if (const dict* const table = as<dict>(from)) {
    MORTISE_TRY_LET(found, table->find(key));
    return found != nullptr ? result<value>{*found} : missing_key(in, key);
  }
  if (!is_string(from) && as_sequence(from) == nullptr && as<range>(from) == nullptr)
    return dialect_of(in).get_item(in, from, key);
  const result<int128> count = length(from);
  if (const slice* const part = as<slice>(key)) {
    MORTISE_TRY_LET(taken, stride_of(*part, *count));
    return slice_of(in, from, taken);
  }
  MORTISE_TRY_LET(index, index_in(from, key, *count));
  if (const range* const numbers = as<range>(from))
    return make_integer(numbers->start + index * numbers->step);
  if (const sequence* const held = as_sequence(from))
    return held->items[static_cast<std::size_t>(index)];
  const std::size_t start = offset_of(from, static_cast<std::size_t>(index));
  return item_of_string(from, start, advance(from, start, 1));
}

result<void> set_item(runtime& in, const value& into, const value& key, const value& item) {
  if (dict* const table = as<dict>(into)) return table->set(key, item);
  list* const held = as<list>(into);
  if (held == nullptr) return dialect_of(in).set_item(in, into, key, &item);
  if (const slice* const part = as<slice>(key)) return set_slice(in, *held, *part, item);
  MORTISE_TRY_LET(index, index_in(into, key, held->items.size(), true));
  held->items[static_cast<std::size_t>(index)] = item;
  return {};
}

result<void> delete_item(runtime& in, const value& from, const value& key) {
  if (dict* const table = as<dict>(from)) {
    MORTISE_TRY_LET(erased, table->erase(key));
    return erased ? result<void>{} : missing_key(in, key);
  }
  list* const held = as<list>(from);
  if (held == nullptr) return dialect_of(in).set_item(in, from, key, nullptr);
  if (const slice* const part = as<slice>(key)) return delete_slice(*held, *part);
  MORTISE_TRY_LET(index, index_in(from, key, held->items.size(), true));
  return held->items.splice(static_cast<std::size_t>(index), 1, {});
}

}  // namespace MORTISE_NAMESPACE::eval
