// The compiled routines behind c_values.h and basic_ffi.h, which are the same for every host.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <mortise/call/library.h>
#include <mortise/data/operators.h>
#include <mortise/types/declaration.h>

namespace MORTISE_NAMESPACE::detail {

inline result<value> data_as_value(result<ref<data_object>> made) {
  if (!made) return std::move(made).error();
  object* const data = made->leak();
  return value_access::adopt({tag::data, reinterpret_cast<std::uintptr_t>(data)});
}

// impl/parts.ipp

// A part of a C value, which stays valid whatever a store to it releases.
struct found_part : located_slot {
  value whole_value{};
};
// A host's buffer is shared, which may be slow, only if the load or the store could involve a pin.
result<found_part> find_any_part(const host_value& of, const selector& part, bool stores);
// Whether `of` has such a field, or has elements. Bounds are not checked.
bool has_part(const datum& of, const selector& part);
// Whether storing `item` may have closed a cycle of pins.
bool may_close_cycle(const datum& item) noexcept;
// Text names a field, and a number with an integer value selects an element.
result<selector> selector_for(const datum& key);

result<value> slice_of(const host_value& of, std::optional<int128> first,
                       std::optional<int128> last);
result<value> moved_pointer(const host_value& pointer, int128 count);
result<std::ptrdiff_t> pointer_distance(const host_value& to, const host_value& from);
// `steps` is the first of `count` values.
result<value> address_of_part(const host_value& of, const host_value& steps, std::size_t count);
result<int128> offset_of_part(const ctype& type, const host_value& steps, std::size_t count);
result<value> unpinned_pointer(const host_value& of);

// impl/memory.ipp

result<value> character_string(const ctype& type, int128 number);
// The code of a string's character, or of a single byte. Nothing for any other datum.
std::optional<char32_t> only_character(const datum& given) noexcept;
// `units` holds wide characters of `unit_size` bytes.
result<value> text_of_units(std::span<const std::byte> units, std::size_t unit_size);
// The string of a character, or the name of an enum's value.
result<value> scalar_string(const datum& of);
// Returns the changed memory's owner, which is null unless the copy could have moved pins.
result<value> copy_between(const host_value& to, const host_value& from, std::size_t size);
result<value> bytes_view(const host_value& of, std::optional<std::size_t> size);
result<value> view_of_memory(const ctype& type, const host_value& memory, bool must_be_writable);
result<value> typed_number(const ctype& type, const host_value& from);

// impl/creation.ipp

// `initial` may be null. It gives the length of a flexible array.
result<ref<data_object>> new_data(const ctype& type, const host_value* initial);
result<value> new_pointee(const ctype& pointer_type, const host_value* initial);
// `arguments` is the first of `count` values.
result<ref<data_object>> construct_data(const ctype& type, const host_value& arguments,
                                        std::size_t count);

// impl/symbols.ipp

inline bool is_callable(const declaration& declared) noexcept {
  return declared.kind == declaration_kind::function || declared.kind == declaration_kind::macro;
}

// A cdata with no address, which called_pointers takes for the macro.
result<value> macro_object(const library& from, const declaration& macro);

// Reads macros that are not constant, and keeps the bindings of those that it read most recently.
class macro_values {
 public:
  result<value> read(const library& from, const declaration& macro);

 private:
  ref<binding> recent_[64];
};

// The number or the pointer that a variable holds.
result<value> variable_value(const library& from, const declaration& variable);
// A pointer to a function or a variable.
result<value> symbol_pointer(const library& from, const result<const declaration&>& found);

// The bindings of the function pointers that were called most recently. They keep no code loaded.
class called_pointers {
 public:
  result<const binding&> find(const datum& pointer);
  // For a jump_guard on a reference to such a binding.
  static void release_abandoned(void* bound) noexcept;

 private:
  ref<binding> recent_[64];
};

}  // namespace MORTISE_NAMESPACE::detail
