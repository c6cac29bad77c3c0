// The loop's values, which are mortise::values. Null is Python's None. Booleans, integers from
// -2^63 to 2^64 - 1, reals, text and bytes act as Python's bool, int, float, str and bytes. The
// other values are objects, each described by an object_type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <mortise/value/string_object.h>
#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE::eval {

class runtime;
class heap;

// Valid until the call returns. The keyword arguments come last in `all`, one for each of `names`.
struct call_arguments {
  std::span<const value> all;
  std::span<const value> names{};

  std::span<const value> positional() const noexcept {
    return all.first(all.size() - names.size());
  }
  std::span<const value> keywords() const noexcept { return all.last(names.size()); }
};

// An object that belongs to one interpreter. Only an attached thread may use it, but any thread may
// release a reference to it.
struct container : object {
  container(const object_operations& type, runtime& in);

  heap* const owner_heap;
  // Scratch space for the collector: how many references come from the objects that it examines.
  std::uintptr_t explained_counts = 0;
};

// Frees a container through its type's `free`, under its interpreter's lock.
void destroy_container(object& dead) noexcept;

// The operations of one type of container. All but `free` may be null.
struct object_type : object_operations {
  void (*free)(container& dead) noexcept = nullptr;
  result<value> (*call)(runtime& in, const value& self, const call_arguments& arguments) = nullptr;
  // Only an iterator has this. Returns nullopt once the iterator is exhausted.
  result<std::optional<value>> (*next)(runtime& in, container& self) = nullptr;
  std::size_t (*length)(const container& self) = nullptr;
  // If this is null, an object equals only itself.
  result<bool> (*equals)(const container& self, const value& other) = nullptr;
  result<std::uint64_t> (*hash)(const container& self) = nullptr;
  result<std::string> (*repr)(const container& self) = nullptr;
  // If the object is a module's extension, `self` is the module. A null `item` means deletion.
  result<value> (*get_attribute)(runtime& in, const value& self, std::string_view name) = nullptr;
  result<void> (*set_attribute)(runtime& in, const value& self, std::string_view name,
                                const value* item) = nullptr;
  result<value> (*get_item)(runtime& in, const value& self, const value& key) = nullptr;
  result<void> (*set_item)(runtime& in, const value& self, const value& key,
                           const value* item) = nullptr;
  result<value> (*iterate)(runtime& in, const value& self) = nullptr;
  result<bool> (*contains)(runtime& in, const value& self, const value& part) = nullptr;
  // If true, calling the object fires the c_call, c_return and c_exception events.
  bool is_native = false;
};

// Builds the object_type of `Container`, which must have a `name`, and `visit` and `clear` members
// for the values that it holds. A static member `on_call` becomes the type's `call`, and likewise
// for the other operations.
template <class Container>
constexpr object_type type_for() noexcept {
  object_type made{{Container::name, &destroy_container,
                    [](const object& self, object_visitor each, void* state) {
                      static_cast<const Container&>(self).visit(
                          [=](const value& held) MORTISE_DETAIL_ANY_TARGET {
                            if (object* const target = held.heap_object()) each(*target, state);
                          });
                    },
                    nullptr, [](object& self) noexcept { static_cast<Container&>(self).clear(); }},
                   [](container& dead) noexcept { delete static_cast<Container*>(&dead); }};
#define MORTISE_DETAIL_SLOT(slot) \
  if constexpr (requires { &Container::on_##slot; }) made.slot = &Container::on_##slot
  MORTISE_DETAIL_SLOT(call);
  MORTISE_DETAIL_SLOT(next);
  MORTISE_DETAIL_SLOT(length);
  MORTISE_DETAIL_SLOT(equals);
  MORTISE_DETAIL_SLOT(hash);
  MORTISE_DETAIL_SLOT(repr);
  MORTISE_DETAIL_SLOT(get_attribute);
  MORTISE_DETAIL_SLOT(set_attribute);
  MORTISE_DETAIL_SLOT(get_item);
  MORTISE_DETAIL_SLOT(set_item);
  MORTISE_DETAIL_SLOT(iterate);
  MORTISE_DETAIL_SLOT(contains);
#undef MORTISE_DETAIL_SLOT
  made.is_native = requires { requires Container::is_native; };
  return made;
}

inline const mortise::detail::value_words& words_of(const value& of) noexcept {
  return mortise::detail::value_access::words(of);
}

// Returns null unless the value is a `Container`.
template <class Container>
Container* as(const value& given) noexcept {
  auto* const held = reinterpret_cast<object*>(words_of(given).payload);
  const bool is_one =
      words_of(given).tag == mortise::detail::tag::other && held->operations == &Container::type;
  return is_one ? static_cast<Container*>(held) : nullptr;
}

inline container* as_container(const value& given) noexcept {
  auto* const held = reinterpret_cast<object*>(words_of(given).payload);
  const bool is_one = words_of(given).tag == mortise::detail::tag::other &&
                      held->operations->destroy == &destroy_container;
  return is_one ? static_cast<container*>(held) : nullptr;
}

inline const object_type& type_of(const container& held) noexcept {
  return static_cast<const object_type&>(*held.operations);
}

// Takes over the initial reference to a new object.
inline value adopt(object* made) noexcept { return value{ref<object>::adopt(made)}; }

inline bool is_none(const value& given) noexcept {
  return words_of(given).tag == mortise::detail::tag::null;
}

// The number in an int or a bool, or nullopt for any other value.
inline std::optional<int128> integer_of(const value& given) noexcept {
  namespace tag = mortise::detail::tag;
  const auto [kind, payload] = words_of(given);
  if (kind == tag::integer || kind == tag::boolean) return static_cast<std::int64_t>(payload);
  if (kind == tag::large_integer) return payload;
  return std::nullopt;
}
// Fails with OverflowError outside -2^63 to 2^64 - 1.
result<value> make_integer(int128 number);

inline bool is_text(const value& given) noexcept {
  return words_of(given).tag == mortise::detail::tag::text;
}
inline bool is_bytes(const value& given) noexcept {
  return words_of(given).tag == mortise::detail::tag::bytes;
}
inline bool is_string(const value& given) noexcept { return is_text(given) || is_bytes(given); }
inline bool is_real(const value& given) noexcept {
  return words_of(given).tag == mortise::detail::tag::real;
}
inline double real_of(const value& given) noexcept {
  return __builtin_bit_cast(double, words_of(given).payload);
}
// Whether the value is a pointer, a cdata, or a C number that none of the loop's types can hold.
inline bool is_c_value(const value& given) noexcept {
  namespace tag = mortise::detail::tag;
  const std::uintptr_t kind = words_of(given).tag;
  return kind >= tag::first_pointer || kind == tag::owned_pointer || kind == tag::data ||
         kind == tag::boxed_number;
}

// The value must be text or bytes.
inline const mortise::detail::string_object& string_of(const value& given) noexcept {
  return static_cast<const mortise::detail::string_object&>(*given.heap_object());
}
inline std::string_view bytes_of(const value& given) noexcept { return string_of(given).view(); }

// Python's name for the value's type, such as "int" or "list".
std::string_view type_name(const value& of) noexcept;

}  // namespace MORTISE_NAMESPACE::eval
