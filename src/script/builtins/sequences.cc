// list, tuple, range and slice, and the functions that order things.
#include <cmath>
#include <memory>
#include <numeric>

#include <mortise/value/jumps.h>

#include "src/script/builtins/builtin.h"

namespace MORTISE_NAMESPACE::script {
namespace {

value_array& own_items(const invocation& call) { return as_sequence(call.self)->items; }

result<value> none_after(result<void> done) {
  return done ? result<value>{nullptr} : std::move(done).error();
}

template <class Sequence>
result<value> make_sequence(const invocation& call) {
  if (std::is_same_v<Sequence, tuple> && as<tuple>(call[0]) != nullptr) return call[0];
  MORTISE_TRY_LET(items, call.has(0) ? items_of(call.in, call[0]) : value_array{});
  return Sequence::make(call.in, std::move(items));
}

result<value> make_range(const invocation& call) {
  MORTISE_TRY_LET(first, call.integer(0));
  MORTISE_TRY_LET(stop, call.integer(1, first));
  MORTISE_TRY_LET(step, call.integer(2, 1));
  return range::make(call.in, call.has(1) ? first : 0, stop, step);
}

result<value> make_slice(const invocation& call) {
  return adopt(new slice{{slice::type, call.in},
                         {call.has(1) ? call[0] : value{}, call[call.has(1) ? 1 : 0], call[2]}});
}

std::size_t clamped(int128 index, std::size_t size) {
  return static_cast<std::size_t>(std::clamp<int128>(index < 0 ? index + size : index, 0, size));
}

result<value> index_of(const invocation& call) {
  const value_array& items = own_items(call);
  MORTISE_TRY_LET(start, call.integer(1));
  MORTISE_TRY_LET(stop, call.integer(2, items.size()));
  for (std::size_t at = clamped(start, items.size()); at < clamped(stop, items.size()); ++at) {
    MORTISE_TRY_LET(is_same, are_equal(items[at], call[0]));
    if (is_same) return at;
  }
  return fail(ValueError, type_name(call.self), '.', call.name, "(x): x not in ",
              type_name(call.self));
}

result<value> count_of(const invocation& call) {
  std::size_t found = 0;
  for (const value& item : own_items(call)) {
    MORTISE_TRY_LET(is_same, are_equal(item, call[0]));
    found += is_same;
  }
  return found;
}

result<value> insert(const invocation& call) {
  MORTISE_TRY_LET(index, call.count(0));
  MORTISE_TRY_LET(alone, copy_of({&call[1], 1}));
  return none_after(
      own_items(call).splice(clamped(index, own_items(call).size()), 0, std::move(alone)));
}

result<value> pop(const invocation& call) {
  MORTISE_TRY_LET(given, call.count(0, -1));
  value_array& items = own_items(call);
  const int128 index = given < 0 ? int128{given} + items.size() : given;
  if (index < 0 || index >= items.size())
    return fail(IndexError, items.size() == 0 ? "pop from empty list" : "pop index out of range");
  return items.take(static_cast<std::size_t>(index));
}

result<value> remove(const invocation& call) {
  MORTISE_TRY_LET(index, index_of(call));
  own_items(call).take(words_of(index).payload);
  return nullptr;
}

// Where a NaN ends up depends on the algorithm.
result<void> refuse_nans(std::span<const value> keys, int depth = 0) {
  constexpr int deepest = 4;
  for (const value& key : keys) {
    if (is_real(key) && std::isnan(real_of(key))) return unsupported("sorting with a NaN");
    if (const sequence* const parts = as_sequence(key); parts != nullptr && depth < deepest)
      MORTISE_TRY(refuse_nans(parts->items, depth + 1));
  }
  return {};
}

// It is stable, and passes over what is in order already.
template <class Less>
void merge_sort(std::span<std::size_t> order, std::size_t* spare, const Less& is_less) {
  if (order.size() < 2) return;
  const std::span first = order.first(order.size() / 2);
  const std::span second = order.subspan(first.size());
  merge_sort(first, spare, is_less);
  merge_sort(second, spare, is_less);
  if (order.size() > 2 && !is_less(second.front(), first.back())) return;
  std::copy(spare, std::ranges::merge(first, second, spare, is_less).out, order.begin());
}

// After a failure the items are as they were.
result<void> sort_items(runtime& in, value_array& items, const value& key, bool is_reversed) {
  const jump_safe<value_array> kept_keys;
  value_array& own_keys = *kept_keys;
  for (const value& item : is_none(key) ? std::span<value>{} : items) {
    MORTISE_TRY_LET(made, in.call(key, {std::span{&item, 1}}));
    MORTISE_TRY(own_keys.push_back(std::move(made)));
  }
  const value_array& keys = is_none(key) ? items : own_keys;
  if (items.size() > 1) MORTISE_TRY(refuse_nans(keys));
  result<void> done;
  const auto is_less = [&](const value& a, const value& b) {
    if (!done) return false;
    result<bool> holds = compare(in, comparison::less, is_reversed ? b : a, is_reversed ? a : b);
    if (holds) return *holds;
    done = std::move(holds).error();
    return false;
  };
  if (std::ranges::is_sorted(keys, is_less)) return done;
  const std::unique_ptr<std::size_t[]> room{new (std::nothrow) std::size_t[2 * items.size()]};
  if (!room) return out_of_memory();
  const std::span order{room.get(), items.size()};
  std::iota(order.begin(), order.end(), 0);
  merge_sort(order, room.get() + items.size(),
             [&](std::size_t a, std::size_t b) { return is_less(keys[a], keys[b]); });
  MORTISE_TRY(std::move(done));
  value_array sorted;
  MORTISE_TRY(sorted.reserve(items.size()));
  for (const std::size_t index : order) MORTISE_TRY(sorted.push_back(std::move(items[index])));
  items = std::move(sorted);
  return {};
}

// The items of a list that is being sorted. The list looks empty meanwhile, as in CPython, and
// gets its items back even if a longjmp ends the sort.
struct taken_items {
  explicit taken_items(value from)
      : list{std::move(from)}, items{std::move(as_sequence(list)->items)} {}
  taken_items(const taken_items&) = delete;
  ~taken_items() { std::swap(as_sequence(list)->items, items); }

  value list;
  value_array items;
};

result<value> sort(const invocation& call) {
  const jump_safe<taken_items> taken{call.self};
  result<void> done = sort_items(call.in, taken->items, call[0], is_true(call[1]));
  if (done && own_items(call).begin() != nullptr)
    return fail(ValueError, "list modified during sort");
  return none_after(std::move(done));
}

result<value> sorted(const invocation& call) {
  MORTISE_TRY_LET(items, items_of(call.in, call[0]));
  const jump_safe<value_array> kept{std::move(items)};
  MORTISE_TRY(sort_items(call.in, *kept, call[1], is_true(call[2])));
  return list::make(call.in, std::move(*kept));
}

template <comparison Better>
result<value> extreme(const invocation& call) {
  struct search {
    std::optional<value> best;
    value best_key;
    value item;
  };
  const jump_safe<search> found;
  std::optional<value>& best = found->best;
  const auto consider = [&](value next) -> result<void> {
    const value& item = found->item = std::move(next);
    MORTISE_TRY_LET(key, is_none(call[1]) ? item : call.in.call(call[1], {std::span{&item, 1}}));
    MORTISE_TRY_LET(is_better, best ? compare(call.in, Better, key, found->best_key) : true);
    if (!is_better) return {};
    best = item;
    found->best_key = std::move(key);
    return {};
  };
  if (call.rest.empty()) {
    MORTISE_TRY(for_each(call.in, call[0], consider));
  } else if (call.has(2)) {
    return fail(TypeError, "Cannot specify a default for ", call.name,
                "() with multiple positional arguments");
  } else {
    for (const value& item : call.arguments.positional()) MORTISE_TRY(consider(item));
  }
  if (best) return *std::move(best);
  return call.has(2) ? call[2]
                     : result<value>{fail(ValueError, call.name, "() iterable argument is empty")};
}

result<value> length_function(const invocation& call) {
  MORTISE_TRY_LET(count, length(call[0]));
  if (count > INT64_MAX) return fail(OverflowError, "Python int too large to convert to C ssize_t");
  return static_cast<std::int64_t>(count);
}

constexpr builtin list_members[] = {
    {"count", "value /", &count_of},
    {"index", "value start? stop? /", &index_of},
    // A tuple has only those.
    {"append", "object /",
     [](const invocation& call) { return none_after(own_items(call).push_back(call[0])); }},
    {"clear", "",
     [](const invocation& call) -> result<value> {
       own_items(call) = {};
       return nullptr;
     }},
    {"copy", "", [](const invocation& call) { return call.in(list_type.as_value(), call.self); }},
    {"extend", "iterable /",
     [](const invocation& call) {
       return none_after(extend(call.in, *as<list>(call.self), call[0]));
     }},
    {"insert", "index object /", &insert},
    {"pop", "index? /", &pop},
    {"remove", "value /", &remove},
    {"reverse", "",
     [](const invocation& call) -> result<value> {
       std::ranges::reverse(own_items(call));
       return nullptr;
     }},
    {"sort", "* key? reverse?", &sort},
};
constexpr builtin_table list_methods = list_members;
constexpr builtin_table tuple_methods = list_methods.first(2);

constexpr builtin sequence_builtins[] = {
    {"len", "object /", &length_function},
    {"max", "first / *rest key? default?", &extreme<comparison::greater>},
    {"min", "first / *rest key? default?", &extreme<comparison::less>},
    {"sorted", "iterable / * key? reverse?", &sorted},
};

}  // namespace

constexpr builtin_table sequence_functions = sequence_builtins;

constinit type_object list_type{{"list", "iterable? /", &make_sequence<list>}, {{&list_methods}}};
constinit type_object tuple_type{{"tuple", "iterable? /", &make_sequence<tuple>},
                                 {{&tuple_methods}}};
constinit type_object range_type{{"range", "first stop? step? /", &make_range},
                                 {.lacking = " count index "}};
constinit type_object slice_type{{"slice", "first stop? step? /", &make_slice},
                                 {.lacking = " indices "}};

result<value> make_tuple(runtime& in, std::initializer_list<value> items) {
  MORTISE_TRY_LET(copied, copy_of({items.begin(), items.size()}));
  return tuple::make(in, std::move(copied));
}

}  // namespace MORTISE_NAMESPACE::script
