// dict, and its views.
#include "src/script/builtins/builtin.h"
#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

enum class part : std::uint8_t { keys, values, items };

dict& own_dict(const invocation& call) { return *as<dict>(call.self); }

maybe_item shown_part(runtime& in, part shown, dict::entry found) {
  if (shown != part::items) return *(shown == part::keys ? found.key : found.item);
  MORTISE_TRY_LET(pair, make_tuple(in, {*found.key, *found.item}));
  return std::move(pair);
}

// It holds the dict, until it is exhausted.
struct view_iterator : holder<1> {
  static maybe_item on_next(runtime& in, container& given) {
    auto& self = static_cast<view_iterator&>(given);
    const dict* const table = as<dict>(self.held[0]);
    if (table == nullptr) return std::nullopt;
    MORTISE_TRY_LET(found, self.cursor.advance(*table));
    if (found.key != nullptr) return shown_part(in, self.shown, found);
    self.clear();
    return std::nullopt;
  }

  static constexpr const char* name = "iterator";
  static const object_type type;
  part shown;
  dict::cursor cursor;
};
constexpr object_type view_iterator::type = type_for<view_iterator>();

value iterate_over(runtime& in, const value& table, part shown, bool goes_back) {
  return make_holder<view_iterator>(in, {table}, shown, dict::cursor{*as<dict>(table), goes_back});
}

// It holds the dict.
template <part Shown>
struct view : holder<1> {
  static const value& table_of(const container& self) {
    return static_cast<const view&>(self).held[0];
  }

  static std::size_t on_length(const container& self) { return as<dict>(table_of(self))->size(); }
  static result<value> on_iterate(runtime& in, const value& self) {
    return iterate_over(in, table_of(*as<view>(self)), Shown, false);
  }
  static result<bool> on_contains(runtime& in, const value& self, const value& wanted) {
    if (Shown == part::values) return compare(in, comparison::in, wanted, *on_iterate(in, self));
    const tuple* const pair = as<tuple>(wanted);
    if (Shown == part::items && (pair == nullptr || pair->items.size() != 2)) return false;
    MORTISE_TRY_LET(
        found,
        as<dict>(table_of(*as<view>(self)))->find(Shown == part::keys ? wanted : pair->items[0]));
    if (Shown == part::keys || found == nullptr) return found != nullptr;
    return are_equal(*found, pair->items[1]);
  }
  static result<bool> on_equals(const container& self, const value& other) {
    if (Shown != part::values && acts_as_set(other))
      return unsupported("comparing a dict's keys or items as sets");
    return other.heap_object() == &self;
  }
  static result<std::uint64_t> on_hash(const container& self) {
    if (Shown == part::values) return reinterpret_cast<std::uintptr_t>(&self);
    return fail(TypeError, "unhashable type: '", name, '\'');
  }
  static result<std::string> on_repr(const container& given) {
    const auto& self = static_cast<const view&>(given);
    if (self.is_being_printed) return "...";
    MORTISE_TRY_LET(in, runtime::current());
    MORTISE_TRY_LET(items, items_of(in, iterate_over(in, self.held[0], Shown, false)));
    self.is_being_printed = true;
    const result<std::string> text = repr(list::make(in, std::move(items)));
    self.is_being_printed = false;
    return text ? concat(name, '(', *text, ')') : text;
  }
  static result<value> make(const invocation& call) {
    return make_holder<view>(call.in, {call.self});
  }

  static constexpr const char* name = Shown == part::keys     ? "dict_keys"
                                      : Shown == part::values ? "dict_values"
                                                              : "dict_items";
  static const object_type type;
  mutable bool is_being_printed = false;
};
template <part Shown>
constexpr object_type view<Shown>::type = type_for<view>();

result<void> fill(const invocation& call, dict& table) {
  MORTISE_TRY_LET(source, copy_if_module_table(call.in, call[0]));
  const jump_safe<value> from{std::move(source)};
  if (call.has(0)) MORTISE_TRY(update(call.in, table, *from));
  for (std::size_t index = 0; index < call.arguments.names.size(); ++index)
    MORTISE_TRY(table.set(call.arguments.names[index], call.arguments.keywords()[index]));
  return {};
}

result<value> make_dict(const invocation& call) {
  const jump_safe<value> made{dict::make(call.in)};
  MORTISE_TRY(fill(call, *as<dict>(*made)));
  return std::move(*made);
}

result<value> from_keys(const invocation& call) {
  const jump_safe<value> made{dict::make(call.in)};
  MORTISE_TRY(for_each(call.in, call[0],
                       [&](const value& key) { return as<dict>(*made)->set(key, call[1]); }));
  return std::move(*made);
}

template <bool Keeps>
result<value> get(const invocation& call) {
  MORTISE_TRY_LET(found, own_dict(call).find(call[0]));
  if (found != nullptr) return *found;
  if (Keeps) MORTISE_TRY(own_dict(call).set(call[0], call[1]));
  return call[1];
}

result<value> pop_key(const invocation& call) {
  // CPython does not hash the key for an empty one.
  MORTISE_TRY_LET(erased,
                  own_dict(call).size() != 0 ? own_dict(call).erase(call[0]) : std::nullopt);
  if (erased) return *std::move(erased);
  return call.has(1) ? call[1] : result<value>{missing_key(call.in, call[0])};
}

result<value> pop_item(const invocation& call) {
  std::size_t position = SIZE_MAX;
  const dict::entry last = own_dict(call).previous(position);
  if (last.key == nullptr) return fail(KeyError, "popitem(): dictionary is empty");
  MORTISE_TRY_LET(pair, make_tuple(call.in, {*last.key, *last.item}));
  MORTISE_TRY(own_dict(call).erase(as<tuple>(pair)->items[0]));
  return std::move(pair);
}

constexpr builtin dict_members[] = {
    {"clear", "",
     [](const invocation& call) -> result<value> {
       own_dict(call).clear();
       return nullptr;
     }},
    {"copy", "", [](const invocation& call) { return call.in(dict_type.as_value(), call.self); }},
    {"get", "key default? /", &get<false>},
    {"items", "", &view<part::items>::make},
    {"keys", "", &view<part::keys>::make},
    {"pop", "key default? /", &pop_key},
    {"popitem", "", &pop_item},
    {"setdefault", "key default? /", &get<true>},
    {"update", "other? / **keywords",
     [](const invocation& call) -> result<value> {
       MORTISE_TRY(fill(call, own_dict(call)));
       return nullptr;
     }},
    {"values", "", &view<part::values>::make},
};
constexpr builtin from_keys_method[] = {{"fromkeys", "iterable value? /", &from_keys}};
constexpr builtin_table dict_methods = dict_members;
constexpr builtin_table dict_class_methods = from_keys_method;
constexpr type_parts view_parts{.lacking = " isdisjoint mapping "};

}  // namespace

constinit type_object dict_type{{"dict", "other? / **keywords", &make_dict},
                                {{&dict_methods}, &dict_class_methods}};
constinit type_object keys_type{{"dict_keys", "*rest", &refuse_construction}, view_parts};
constinit type_object values_type{{"dict_values", "*rest", &refuse_construction}, view_parts};
constinit type_object items_type{{"dict_items", "*rest", &refuse_construction}, view_parts};

bool acts_as_set(const value& given) noexcept {
  return as<view<part::keys>>(given) != nullptr || as<view<part::items>>(given) != nullptr;
}

std::optional<result<value>> reversed_dict(runtime& in, const value& given) {
  if (as<dict>(given) != nullptr) return iterate_over(in, given, part::keys, true);
  const part shown = as<view<part::keys>>(given) != nullptr ? part::keys
                     : acts_as_set(given)                   ? part::items
                                                            : part::values;
  if (!acts_as_set(given) && as<view<part::values>>(given) == nullptr) return std::nullopt;
  return iterate_over(in, static_cast<holder<1>*>(as_container(given))->held[0], shown, true);
}

}  // namespace MORTISE_NAMESPACE::script
