// The iterators that builtins make, and the functions that use up any.
#include <mortise/state/thread_state.h>

#include "src/script/builtins/builtin.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// Iterators can be wrapped in each other to any depth.
maybe_item next_inside(runtime& in, const value& iterator) {
  MORTISE_TRY(check_stack());
  return next(in, iterator);
}

// StopIteration from a function ends the iterator that called it.
maybe_item call_for_item(runtime& in, const value& callee, std::span<const value> arguments) {
  result<value> returned = in.call(callee, {arguments});
  if (returned) return *std::move(returned);
  if (!is_raised(returned.error(), StopIteration)) return std::move(returned).error();
  // CPython passes that very exception on, which shows only in its arguments and its events.
  const exception* const stop = exception_in(returned.error());
  if ((stop != nullptr && !stop->items().empty()) || thread_state::current()->is_traced())
    return unsupported("ending an iterator with a StopIteration that has arguments, or is traced,");
  return std::nullopt;
}

// It holds what it indexes, until it is exhausted.
template <bool IsReversedType>
struct by_index : holder<1> {
  static maybe_item on_next(runtime& in, container& given) {
    auto& self = static_cast<by_index&>(given);
    if (self.index < 0 || self.index >= length(self.held[0]).value_or(0)) {
      self.clear();
      return std::nullopt;
    }
    MORTISE_TRY_LET(key, make_integer(std::exchange(self.index, self.index + self.step)));
    MORTISE_TRY_LET(item, get_item(in, self.held[0], key));
    return std::move(item);
  }

  static constexpr const char* name = IsReversedType ? "reversed" : "iterator";
  static const object_type type;
  int128 index;
  int step;
};
template <bool IsReversedType>
constexpr object_type by_index<IsReversedType>::type = type_for<by_index>();

// It holds an iterator.
struct enumeration : holder<1> {
  static maybe_item on_next(runtime& in, container& given) {
    auto& self = static_cast<enumeration&>(given);
    MORTISE_TRY_LET(item, next_inside(in, self.held[0]));
    if (!item) return std::nullopt;
    MORTISE_TRY_LET(number, make_integer(self.number++));
    MORTISE_TRY_LET(pair, make_tuple(in, {number, *item}));
    return std::move(pair);
  }

  static constexpr const char* name = "enumerate";
  static const object_type type;
  int128 number;
};
constexpr object_type enumeration::type = type_for<enumeration>();

// It holds a function, until that has given the other value that it holds.
struct until_sentinel : holder<2> {
  static maybe_item on_next(runtime& in, container& given) {
    auto& self = static_cast<until_sentinel&>(given);
    if (is_none(self.held[0])) return std::nullopt;
    MORTISE_TRY_LET(item, call_for_item(in, self.held[0], {}));
    MORTISE_TRY_LET(is_end, item ? are_equal(self.held[1], *item) : true);
    if (!is_end) return std::move(item);
    self.clear();
    return std::nullopt;
  }

  static constexpr const char* name = "iterator";
  static const object_type type;
};
constexpr object_type until_sentinel::type = type_for<until_sentinel>();

// It holds a tuple of iterators, and for map() the function.
template <bool IsMap>
struct in_step : holder<2> {
  static maybe_item on_next(runtime& in, container& given) {
    auto& self = static_cast<in_step&>(given);
    if (!self.runs_code) {
      value_array items;
      return self.next_into(in, items);
    }
    const jump_safe<value_array> items;
    return self.next_into(in, *items);
  }

  maybe_item next_into(runtime& in, value_array& items) const {
    const value_array& sources = as<tuple>(held[0])->items;
    MORTISE_TRY(items.reserve(sources.size()));
    for (const value& source : sources) {
      MORTISE_TRY_LET(item, next_inside(in, source));
      if (!item) break;
      MORTISE_TRY(items.push_back(*std::move(item)));
    }
    if (items.size() == sources.size() && items.size() != 0)
      return IsMap ? call_for_item(in, held[1], items) : tuple::make(in, std::move(items));
    if (!is_strict) return std::nullopt;
    if (items.size() != 0)
      return fail(ValueError, name, "() argument ", items.size() + 1, " is shorter");
    for (std::size_t index = 1; index < sources.size(); ++index) {
      MORTISE_TRY_LET(item, next_inside(in, sources[index]));
      if (item) return fail(ValueError, name, "() argument ", index + 1, " is longer");
    }
    return std::nullopt;
  }

  static result<value> make(const invocation& call) {
    if (IsMap && call.rest.empty())
      return fail(TypeError, "map() must have at least two arguments.");
    value_array sources;
    for (const value& iterable : call.rest) {
      MORTISE_TRY_LET(source, iterate(call.in, iterable));
      MORTISE_TRY(sources.push_back(std::move(source)));
    }
    const bool runs_code =
        IsMap || std::ranges::any_of(sources, [](const value& source) {
          return type_name(source) != "iterator" || as<until_sentinel>(source) != nullptr;
        });
    return make_holder<in_step>(
        call.in, {tuple::make(call.in, std::move(sources)), IsMap ? call[0] : value{}},
        is_true(call[IsMap ? 1 : 0]), runs_code);
  }

  static constexpr const char* name = IsMap ? "map" : "zip";
  static const object_type type;
  bool is_strict;
  bool runs_code;  // which may call C, and so be skipped by a longjmp
};
template <bool IsMap>
constexpr object_type in_step<IsMap>::type = type_for<in_step>();

// It holds the test, or None, and an iterator.
struct selection : holder<2> {
  static maybe_item on_next(runtime& in, container& given) {
    const auto& [test, source] = static_cast<selection&>(given).held;
    const jump_safe<value> item;
    for (std::size_t done = 1;; ++done) {
      MORTISE_TRY_LET(found, next_inside(in, source));
      if (!found) return std::nullopt;
      *item = *std::move(found);
      MORTISE_TRY_LET(verdict, is_none(test) ? *item : call_for_item(in, test, {&*item, 1}));
      if (!verdict) return std::nullopt;
      if (is_true(*verdict)) return std::move(*item);
      MORTISE_TRY(checkpoint_now_and_then(done));
    }
  }

  static constexpr const char* name = "filter";
  static const object_type type;
};
constexpr object_type selection::type = type_for<selection>();

result<value> make_enumerate(const invocation& call) {
  MORTISE_TRY_LET(start, call.integer(1));
  MORTISE_TRY_LET(source, iterate(call.in, call[0]));
  return make_holder<enumeration>(call.in, {source}, start);
}

result<value> make_filter(const invocation& call) {
  MORTISE_TRY_LET(source, iterate(call.in, call[1]));
  return make_holder<selection>(call.in, {call[0], source});
}

result<value> make_reversed(const invocation& call) {
  const value& given = call[0];
  if (std::optional<result<value>> made = reversed_dict(call.in, given)) return *std::move(made);
  if (as<list>(given) != nullptr || as<range>(given) != nullptr ||
      (is_c_value(given) && length(given)))
    return index_iterator(call.in, given, true);
  if (!is_string(given) && as<tuple>(given) == nullptr)
    return fail(TypeError, '\'', type_name(given), "' object is not reversible");
  // Indexing text is slow unless it is ASCII.
  MORTISE_TRY_LET(items, call.in(tuple_type.as_value(), given));
  return make_holder<by_index<true>>(call.in, {items}, *length(items) - 1, -1);
}

result<value> iterate_function(const invocation& call) {
  if (!call.has(1)) return iterate(call.in, call[0]);
  if (!is_callable(call[0])) return fail(TypeError, "iter(v, w): v must be callable");
  return make_holder<until_sentinel>(call.in, {call[0], call[1]});
}

result<value> next_function(const invocation& call) {
  MORTISE_TRY_LET(item, next(call.in, call[0]));
  if (item) return *std::move(item);
  return call.has(1) ? call[1] : result<value>{raise(StopIteration, {})};
}

// any() looks for a true one, and all() for a false one.
template <bool Sought>
result<value> has_one(const invocation& call) {
  MORTISE_TRY_LET(made, iterate(call.in, call[0]));
  const jump_safe<value> source{std::move(made)};
  for (std::size_t done = 1;; ++done) {
    MORTISE_TRY_LET(item, next(call.in, *source));
    if (!item || is_true(*item) == Sought) return item.has_value() == Sought;
    MORTISE_TRY(checkpoint_now_and_then(done));
  }
}

constexpr builtin iterator_builtins[] = {
    {"all", "iterable /", &has_one<false>},
    {"any", "iterable /", &has_one<true>},
    {"iter", "object sentinel? /", &iterate_function},
    {"next", "iterator default? /", &next_function},
};

}  // namespace

constexpr builtin_table iterator_functions = iterator_builtins;

constinit type_object enumerate_type{{"enumerate", "iterable start?", &make_enumerate}};
constinit type_object filter_type{{"filter", "function iterable /", &make_filter}};
constinit type_object map_type{{"map", "function / *iterables strict?", &in_step<true>::make}};
constinit type_object reversed_type{{"reversed", "sequence /", &make_reversed}};
constinit type_object zip_type{{"zip", "*iterables strict?", &in_step<false>::make}};

result<value> index_iterator(runtime& in, const value& indexed, bool goes_back) {
  MORTISE_TRY_LET(count, length(indexed));
  return make_holder<by_index<false>>(in, {indexed}, goes_back ? count - 1 : 0, goes_back ? -1 : 1);
}

}  // namespace MORTISE_NAMESPACE::script
