// Iterators, and the operations that consume an iterable.
#include "src/eval/machine.h"
#include "src/eval/strings.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

using maybe_item = result<std::optional<value>>;

// An iterator over a list, tuple, range, dict, text or bytes.
struct iterator : container {
  static maybe_item on_next(runtime& /*in*/, container& self) {
    return static_cast<iterator&>(self).advance_by_one();
  }
  maybe_item advance_by_one();

  template <class Each>
  void visit(Each each) const {
    each(source);
  }
  void clear() noexcept { source = {}; }

  static constexpr const char* name = "iterator";
  static const object_type type;
  value source;  // None once exhausted, so that items appended to a list later are not yielded
  dict::cursor cursor;
  std::size_t position = 0;
};

constexpr object_type iterator::type = type_for<iterator>();

maybe_item iterator::advance_by_one() {
  if (const sequence* const held = as_sequence(source);
      held != nullptr && position < held->items.size())
    return held->items[position++];
  if (const range* const numbers = as<range>(source);
      numbers != nullptr && position < numbers->length())
    return *make_integer(numbers->start + numbers->step * position++);
  if (is_string(source) && position < bytes_of(source).size()) {
    const std::size_t start = std::exchange(position, advance(source, position, 1));
    MORTISE_TRY_LET(item, item_of_string(source, start, position));
    return item;
  }
  if (const dict* const table = as<dict>(source)) {
    MORTISE_TRY_LET(found, cursor.advance(*table));
    if (found.key != nullptr) return *found.key;
  }
  source = {};
  return std::nullopt;
}

}  // namespace

result<value> iterate(runtime& in, const value& over) {
  if (const container* const held = as_container(over);
      held != nullptr && type_of(*held).next != nullptr)
    return over;
  if (!is_string(over) && as_sequence(over) == nullptr && as<dict>(over) == nullptr &&
      as<range>(over) == nullptr)
    return dialect_of(in).iterate(in, over);
  const dict* const table = as<dict>(over);
  return adopt(new iterator{
      {iterator::type, in}, over, table != nullptr ? dict::cursor{*table, false} : dict::cursor{}});
}

result<std::optional<value>> next(runtime& in, const value& iterator) {
  container* const held = as_container(iterator);
  if (held != nullptr && type_of(*held).next != nullptr) return type_of(*held).next(in, *held);
  return fail(TypeError, '\'', type_name(iterator), "' object is not an iterator");
}

result<void> checkpoint_now_and_then(std::size_t items_done) {
  constexpr std::size_t items_between = 4096;
  if (items_done % items_between != 0) return {};
  MORTISE_TRY_LET(thread, thread_state::current());
  return thread.checkpoint();
}

result<void> extend(runtime& in, list& to, const value& from) {
  if (const sequence* const held = as_sequence(from); held != nullptr && held != &to) {
    for (const value& item : held->items) MORTISE_TRY(to.items.push_back(item));
    return {};
  }
  if (as_sequence(from) != nullptr || as<range>(from) != nullptr) {
    MORTISE_TRY_LET(items, items_of(in, from));
    return to.items.splice(to.items.size(), 0, std::move(items));
  }
  return for_each(in, from, [&](value item) { return to.items.push_back(std::move(item)); });
}

result<void> update(runtime& in, dict& to, const value& from) {
  if (const dict* const table = as<dict>(from)) {
    std::size_t position = 0;
    for (dict::entry next; table != &to && (next = table->next(position)).key != nullptr;)
      MORTISE_TRY(to.set(*next.key, *next.item));
    return {};
  }
  return for_each(in, from, [&](const value& pair) -> result<void> {
    MORTISE_TRY_LET(parts, items_of(in, pair));
    if (parts.size() == 2) return to.set(parts[0], parts[1]);
    return fail(ValueError, "a dict's update needs pairs, not ", parts.size(), " items");
  });
}

result<value_array> items_of(runtime& in, const value& iterable, std::size_t most) {
  if (const sequence* const held = as_sequence(iterable))
    return copy_of({held->items.begin(), std::min(held->items.size(), most)});
  MORTISE_TRY_LET(made, iterate(in, iterable));
  const jump_safe<std::pair<value, value_array>> kept{std::move(made), value_array{}};
  auto& [source, items] = *kept;
  if (const range* const numbers = as<range>(iterable))
    MORTISE_TRY(items.reserve(static_cast<std::size_t>(std::min<int128>(numbers->length(), most))));
  while (items.size() < most) {
    MORTISE_TRY_LET(item, next(in, source));
    if (!item) break;
    MORTISE_TRY(items.push_back(*std::move(item)));
    MORTISE_TRY(checkpoint_now_and_then(items.size()));
  }
  return std::move(items);
}

}  // namespace MORTISE_NAMESPACE::eval
